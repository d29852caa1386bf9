//! Keeps the mesh entities that stand for each character in Bevy's renderer.
//!
//! Bevy extracts a mesh again whenever it moves. These are not the character's children, and their
//! boxes have slack, so they move only when the character is about to leave its box.

use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoAutoAabb, NoCpuCulling, RenderLayers};
use bevy::ecs::system::SystemParam;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::math::Vec3A;
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use throng::{Character, CharacterId};

use super::Look;
use super::view_changes::ViewChanges;
use crate::{InCrowd, Throng, ThrongSettings};

/// A box is made this many times as large as its character, and is shrunk if it gets twice that.
const SLACK: f32 = 1.25;
/// A coarser mesh is taken only when its error is this share of what is allowed, so that a
/// character at a boundary does not flip between two.
const HYSTERESIS: f32 = 0.85;

/// Marks the entities that this module owns.
#[derive(Component)]
pub(super) struct CharacterMesh;

/// What is drawn in each slot.
#[derive(Resource, Default)]
pub(super) struct Drawn {
    slots: Vec<Option<Draw>>,
    /// How many characters have no meshes.
    pub hidden: usize,
    frame: u32,
}

impl Drawn {
    pub fn shows(&self, slot: u32) -> bool {
        matches!(self.slots.get(slot as usize), Some(Some(draw)) if !draw.meshes.is_empty())
    }
}

/// One character's meshes.
struct Draw {
    id: CharacterId,
    /// None if it cannot be drawn at all.
    look: Option<Arc<Look>>,
    /// One for each of the look's surfaces, or none while it is hidden.
    meshes: Vec<Entity>,
    /// The center of their box, and half of its side.
    center: Vec3,
    half_size: f32,
    /// The character's drawn scale when the box last moved.
    scale: f32,
    level: usize,
    /// The last frame in which the character existed.
    seen: u32,
    /// Its meshes must be spawned again.
    is_stale: bool,
}

impl Draw {
    fn is_of(&self, id: CharacterId, look: Option<&Arc<Look>>) -> bool {
        !self.is_stale
            && self.id == id
            && self.look.as_ref().map(Arc::as_ptr) == look.map(Arc::as_ptr)
    }

    /// Moves the box if the character's sphere does not suit it. Returns whether it did.
    #[inline]
    fn fit(&mut self, character: &Character, radius: f32) -> bool {
        let position = character.placement().position;
        let reach = (position - self.center).abs().max_element() + radius;
        if reach <= self.half_size && self.half_size <= 2.0 * SLACK * radius {
            return false;
        }
        self.center = position;
        self.half_size = SLACK * radius;
        self.scale = character.drawn_placement().scale;
        true
    }

    /// Takes the coarsest level whose error is `allowed`, in world units. Returns whether that is another.
    #[inline]
    fn choose_level(&mut self, allowed: f32) -> bool {
        let errors = self.look.as_ref().map_or(&[][..], |look| &look.errors);
        let (allowed, old) = (allowed / self.scale, self.level);
        while self.level > 0 && errors[self.level] > allowed {
            self.level -= 1;
        }
        while errors.get(self.level + 1).is_some_and(|&next| next < HYSTERESIS * allowed) {
            self.level += 1;
        }
        self.level != old
    }

    fn transform(&self) -> Transform {
        Transform::from_translation(self.center).with_scale(Vec3::splat(self.half_size))
    }

    fn spawn_meshes(&mut self, commands: &mut Commands, style: Option<Style>) {
        let (Some(look), transform) = (&self.look, self.transform()) else { return };
        let (visibility, layers, casts_none, receives_none) =
            style.unwrap_or((&InheritedVisibility::VISIBLE, None, false, false));
        for surface in look.surfaces.iter().filter(|_| visibility.get()) {
            let mut entity = commands.spawn((
                CharacterMesh,
                Mesh3d(surface.levels[self.level].clone()),
                MeshMaterial3d(surface.material.clone()),
                MeshTag::new(self.id.index() as u32),
                (transform, GlobalTransform::from(transform), InheritedVisibility::VISIBLE),
                (Aabb { center: Vec3A::ZERO, half_extents: Vec3A::ONE }, NoAutoAabb, NoCpuCulling),
            ));
            if let Some(layers) = layers {
                entity.insert(layers.clone());
            }
            entity.insert_if(NotShadowCaster, || casts_none);
            entity.insert_if(NotShadowReceiver, || receives_none);
            self.meshes.push(entity.id());
        }
    }

    fn despawn_meshes(self, commands: &mut Commands) {
        self.meshes.into_iter().for_each(|entity| commands.entity(entity).try_despawn());
    }
}

/// What meshes take from their character's entity.
type Style<'a> = (&'a InheritedVisibility, Option<&'a RenderLayers>, bool, bool);
type StyleQuery = (
    &'static InheritedVisibility,
    Option<&'static RenderLayers>,
    Has<NotShadowCaster>,
    Has<NotShadowReceiver>,
);
type Restyled = Or<(
    Changed<InheritedVisibility>,
    Changed<RenderLayers>,
    Added<NotShadowCaster>,
    Added<NotShadowReceiver>,
)>;

#[derive(SystemParam)]
pub(super) struct Styles<'w, 's> {
    all: Query<'w, 's, StyleQuery>,
    characters: Query<'w, 's, &'static InCrowd>,
    changed: Query<'w, 's, &'static InCrowd, Restyled>,
    lost_layers: RemovedComponents<'w, 's, RenderLayers>,
    now_casting: RemovedComponents<'w, 's, NotShadowCaster>,
    now_receiving: RemovedComponents<'w, 's, NotShadowReceiver>,
    view_changes: ViewChanges<'w, 's>,
}

impl Styles<'_, '_> {
    fn mark_changed(&mut self, drawn: &mut Drawn) {
        if self.view_changes.any() {
            drawn.slots.iter_mut().flatten().for_each(|draw| draw.is_stale = true);
        }
        let removed = self.lost_layers.read().chain(self.now_casting.read());
        let removed = removed.chain(self.now_receiving.read());
        let removed = removed.filter_map(|entity| self.characters.get(entity).ok());
        for character in removed.chain(&self.changed) {
            if let Some(Some(draw)) = drawn.slots.get_mut(character.id().index()) {
                draw.is_stale = true;
            }
        }
    }
}

/// A camera, for the choice of meshes. What it allows is an error in world units.
struct Eye {
    position: Vec3,
    allowed: f32,
    allowed_by_distance: f32,
}

impl Eye {
    fn new(camera: &Camera, transform: &GlobalTransform, pixels: f32) -> Option<Self> {
        let (projection, height) = (camera.clip_from_view(), camera.physical_viewport_size()?.y);
        let size = pixels * 2.0 / (projection.y_axis.y.abs() * height as f32);
        let is_orthographic = projection.w_axis.w == 1.0;
        let (allowed, allowed_by_distance) =
            if is_orthographic { (size, 0.0) } else { (0.0, size) };
        Some(Self { position: transform.translation(), allowed, allowed_by_distance })
    }

    #[inline]
    fn allowed_at(&self, position: Vec3, radius: f32) -> f32 {
        let distance = (self.position.distance(position) - radius).max(0.0);
        self.allowed + self.allowed_by_distance * distance
    }
}

type Cameras<'w, 's> = Query<
    'w,
    's,
    (&'static Camera, &'static GlobalTransform),
    (With<Camera3d>, Without<CharacterMesh>),
>;

pub(super) fn sync(
    mut commands: Commands,
    (throng, settings): (Res<Throng>, Res<ThrongSettings>),
    drawn: ResMut<Drawn>,
    mut styles: Styles,
    cameras: Cameras,
    mut meshes: Query<(&mut Transform, &mut GlobalTransform, &mut Mesh3d), With<CharacterMesh>>,
) {
    let drawn = drawn.into_inner();
    styles.mark_changed(drawn);
    let active = cameras.iter().filter(|(camera, _)| camera.is_active);
    let eyes: Vec<Eye> =
        active.filter_map(|(camera, at)| Eye::new(camera, at, settings.mesh_error)).collect();
    drawn.frame = drawn.frame.wrapping_add(1);
    drawn.hidden = 0;
    for character in throng.crowd.characters() {
        let (id, radius) = (character.id(), character.bounding_radius());
        let member = throng.roster.member(id);
        let look = throng.look(character.kind()).filter(|_| member.is_none_or(|own| own.is_placed));
        if drawn.slots.len() <= id.index() {
            drawn.slots.resize_with(id.index() + 1, || None);
        }
        let slot = &mut drawn.slots[id.index()];
        if let Some(outdated) = slot.take_if(|draw| !draw.is_of(id, look)) {
            outdated.despawn_meshes(&mut commands);
        }
        let is_new = slot.is_none();
        let draw = slot.get_or_insert_with(|| Draw {
            id,
            look: look.cloned(),
            meshes: Vec::new(),
            center: Vec3::ZERO,
            half_size: -1.0,
            scale: 1.0,
            level: 0,
            seen: 0,
            is_stale: false,
        });
        draw.seen = drawn.frame;
        let has_moved = draw.fit(&character, radius);
        let allowed = eyes.iter().map(|eye| eye.allowed_at(character.placement().position, radius));
        let has_new_level = draw.choose_level(allowed.reduce(f32::min).unwrap_or(0.0));
        if is_new {
            let style = member.and_then(|member| styles.all.get(member.entity).ok());
            draw.spawn_meshes(&mut commands, style);
        } else if (has_moved || has_new_level)
            && let Some(look) = look
        {
            for (&entity, surface) in draw.meshes.iter().zip(&look.surfaces) {
                let Ok((mut local, mut global, mut mesh)) = meshes.get_mut(entity) else {
                    draw.is_stale = true;
                    continue;
                };
                *local.bypass_change_detection() = draw.transform();
                global.set_if_neq(draw.transform().into());
                if mesh.0 != surface.levels[draw.level] {
                    mesh.0 = surface.levels[draw.level].clone();
                }
            }
        }
        drawn.hidden += usize::from(draw.meshes.is_empty());
    }
    for slot in &mut drawn.slots {
        if let Some(gone) = slot.take_if(|draw| draw.seen != drawn.frame) {
            gone.despawn_meshes(&mut commands);
        }
    }
}
