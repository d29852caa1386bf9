//! Notices the changes to cameras and lights that Bevy does not apply to meshes which it culls on the GPU.
//!
//! Bevy decides whether a view has such a mesh only when one of them is new.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

type IsView = Or<(With<Camera3d>, With<DirectionalLight>, With<PointLight>, With<SpotLight>)>;
type View = (Entity, Option<&'static RenderLayers>, Option<&'static Camera>);

#[derive(SystemParam)]
pub(super) struct ViewChanges<'w, 's> {
    views: Query<'w, 's, View, IsView>,
    /// Each view's layers in the last frame, and whether it had no pixels, as in a minimised window.
    last: Local<'s, EntityHashMap<(RenderLayers, bool)>>,
}

impl ViewChanges<'_, '_> {
    /// Whether a view has other layers than at the last call, or has got its pixels back.
    pub fn any(&mut self) -> bool {
        let mut has_changed = false;
        self.last.retain(|&entity, _| self.views.contains(entity));
        for (entity, layers, camera) in &self.views {
            let layers = layers.cloned().unwrap_or_default();
            let size = camera.and_then(Camera::physical_target_size);
            let is_empty = size.is_some_and(|size| size.min_element() == 0);
            if let Some((old, was_empty)) = self.last.insert(entity, (layers.clone(), is_empty)) {
                has_changed |= old != layers || (was_empty && !is_empty);
            }
        }
        has_changed
    }
}
