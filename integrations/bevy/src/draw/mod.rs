//! Draws the crowd through Bevy's mesh pipeline.
//!
//! Each character has a hidden mesh entity for each of its materials. That entity only tells Bevy
//! what to draw and roughly where: the vertex shader finds the character's pose and placement in
//! Throng's buffers, by the slot in its `MeshTag`.

mod entities;
mod gpu;
mod look;
mod materials;
mod meshes;
mod skinning;
mod view_changes;
mod views;

use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::light::SimulationLightSystems;
use bevy::pbr::check_entities_needing_specialization;
use bevy::prelude::*;
use bevy::render::{GpuResourceAppExt, Render, RenderApp, RenderSystems};
pub(crate) use look::{Look, LookAssets, LookSource};
pub use skinning::{Skinning, ThrongMaterial};

use crate::ThrongSystems;

pub(crate) fn add_to(app: &mut App) {
    skinning::add_shader(app);
    let sync_entities = entities::sync
        .after(VisibilitySystems::VisibilityPropagate)
        .before(VisibilitySystems::CheckVisibility)
        .before(check_entities_needing_specialization::<ThrongMaterial>);
    let write_frame = views::write_frame.after(SimulationLightSystems::UpdateLightFrusta);
    app.add_plugins(MaterialPlugin::<ThrongMaterial>::default())
        .init_resource::<entities::Drawn>()
        .init_resource::<gpu::Work>()
        .add_systems(
            PostUpdate,
            (sync_entities, write_frame)
                .chain()
                .in_set(ThrongSystems::Draw)
                .after(CameraUpdateSystems),
        );
    app.sub_app_mut(RenderApp)
        .init_resource::<gpu::Work>()
        .init_gpu_resource::<gpu::Gpu>()
        .add_systems(ExtractSchedule, gpu::extract)
        // Bevy builds bind groups after this, so a buffer that grows is bound in the same frame.
        .add_systems(Render, gpu::evaluate.in_set(RenderSystems::PrepareResources));
}
