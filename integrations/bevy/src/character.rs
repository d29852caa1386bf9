//! The component that makes an entity a character, and how it joins and leaves the crowd.

use std::borrow::Cow;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::transform::helper::TransformHelper;
use throng::{Kind, Library, Spawn};

use crate::placement::placement_of;
use crate::{InCrowd, Throng, ThrongKind};

/// Makes an entity an animated character, which stands at its `Transform` and faces +Z.
///
/// It joins the crowd once its kind has loaded. Inserting another starts a new character, and so
/// does enabling an entity that was `Disabled`.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform, Visibility)]
#[must_use]
pub struct ThrongCharacter {
    kind: Handle<ThrongKind>,
    seed: Option<u64>,
    variant: Option<Cow<'static, str>>,
    profile: Option<Cow<'static, str>>,
    tint: LinearRgba,
}

impl ThrongCharacter {
    /// A character of the kind's first variant, seeded by its entity.
    pub fn new(kind: Handle<ThrongKind>) -> Self {
        Self { kind, seed: None, variant: None, profile: None, tint: LinearRgba::WHITE }
    }

    /// Decides all its random picks and timings. Give one where runs must repeat.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Its meshes, tint and size. A name that the kind lacks is logged and left out.
    pub fn variant(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { variant: Some(name.into()), ..self }
    }

    /// Its own clips, in place of its variant's profile. A name that the kind lacks is logged and
    /// left out.
    pub fn profile(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { profile: Some(name.into()), ..self }
    }

    /// Multiplies its variant's tint.
    pub fn tint(self, tint: impl Into<LinearRgba>) -> Self {
        Self { tint: tint.into(), ..self }
    }

    /// What it is.
    pub fn kind(&self) -> &Handle<ThrongKind> {
        &self.kind
    }

    /// Adds its seed, variant, profile and tint to `spawn`.
    fn describe(&self, spawn: Spawn, entity: Entity, library: &Library, kind: Kind) -> Spawn {
        let report = |error: &throng::Error| error!("entity {entity}: {error}");
        let tint =
            self.tint.to_f32_array_no_alpha().map(|own| if own > 0.0 { own.min(1.0) } else { 0.0 });
        let spawn = spawn.seed(self.seed.unwrap_or(entity.to_bits())).tint(tint);
        let variant = self.variant.as_ref().map(|name| library.variant(kind, name));
        let profile = self.profile.as_ref().map(|name| library.profile(kind, name));
        let variant = variant.and_then(|found| found.inspect_err(report).ok());
        let profile = profile.and_then(|found| found.inspect_err(report).ok());
        let spawn = variant.map_or(spawn, |variant| spawn.variant(variant));
        profile.map_or(spawn, |profile| spawn.profile(profile))
    }
}

/// Spawns the characters whose kinds have loaded.
pub(crate) fn join(
    mut commands: Commands,
    mut throng: ResMut<Throng>,
    waiting: Query<(Entity, &ThrongCharacter, &Transform, Has<ChildOf>), Without<InCrowd>>,
    hierarchy: TransformHelper,
) {
    for (entity, character, own, is_child) in &waiting {
        let Some(kind) = throng.kind(&character.kind) else { continue };
        // The entity's `GlobalTransform` has not been propagated yet.
        let global = is_child.then(|| hierarchy.compute_global_transform(entity).ok()).flatten();
        let placement = placement_of(&global.map_or(*own, |global| global.compute_transform()));
        let spawn = Spawn::at(placement.unwrap_or_default());
        let spawn = character.describe(spawn, entity, throng.crowd.library(), kind);
        throng.remove(entity);
        match throng.crowd.spawn(kind, spawn) {
            Ok(id) => {
                throng.roster.insert(entity, id, placement.is_some());
                commands.entity(entity).try_insert(InCrowd(id));
            }
            Err(error) => error_once!("entity {entity} cannot join the crowd: {error}"),
        }
    }
}

/// Despawns a character as soon as its entity loses it, so that no ray gives a dead entity.
pub(crate) fn leave(
    discard: On<Discard<ThrongCharacter>>,
    mut commands: Commands,
    mut throng: ResMut<Throng>,
) {
    throng.remove(discard.entity);
    commands.entity(discard.entity).try_remove::<InCrowd>();
}

/// Despawns a character when its entity is disabled.
pub(crate) fn disable(
    added: On<Add<Disabled>>,
    mut commands: Commands,
    mut throng: ResMut<Throng>,
) {
    if throng.remove(added.entity) {
        commands.entity(added.entity).try_remove::<InCrowd>();
    }
}
