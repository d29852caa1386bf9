//! Updates the crowd, and hands its events and root motion to Bevy.

use std::sync::Arc;

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use throng::{EventKind, RequestId};

use crate::Throng;
use crate::placement::placement_of;

/// Something that happened to a character in an update. See [`throng::Event`].
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ThrongMessage {
    /// Whom it happened to. A despawn ends windows and montages, so the entity may be gone.
    pub entity: Entity,
    /// What happened.
    pub kind: EventKind,
    /// The notify, sound, window, montage, state or stance.
    pub name: Arc<str>,
    /// More about it, as its [`EventKind`] says. May be empty.
    pub detail: Arc<str>,
    /// The weight of the clip or montage that it came from.
    pub weight: f32,
    /// Whether that was on its way out.
    pub fading_out: bool,
    /// The request that it stems from.
    pub request: Option<RequestId>,
    /// That request's [cause](throng::Request::cause), or 0.
    pub cause: u32,
}

impl ThrongMessage {
    /// Whether it is of this kind and has this name.
    pub fn is(&self, kind: EventKind, name: &str) -> bool {
        self.kind == kind && *self.name == *name
    }
}

/// Has a character's root motion move its `Transform`.
///
/// A game with collisions leaves this off, and applies what it can of [`Throng::step`] itself.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct ApplyRootMotion;

pub(crate) fn update(
    throng: ResMut<Throng>,
    time: Res<Time>,
    mut messages: MessageWriter<ThrongMessage>,
    mut names: Local<HashSet<Arc<str>>>,
) -> Result {
    let Throng { crowd, step, roster, .. } = throng.into_inner();
    crowd.update(time.delta_secs(), step)?;
    let mut intern = |name: &str| Arc::clone(names.get_or_insert_with(name, |name| name.into()));
    messages.write_batch(step.events().filter_map(|event| {
        let living = roster.member(event.character).map(|member| member.entity);
        Some(ThrongMessage {
            entity: living.or_else(|| roster.departed.get(&event.character).copied())?,
            kind: event.kind,
            name: intern(event.name),
            detail: intern(event.detail),
            weight: event.weight,
            fading_out: event.fading_out,
            request: event.request,
            cause: event.cause,
        })
    }));
    roster.departed.clear();
    Ok(())
}

pub(crate) fn apply_root_motion(
    throng: Res<Throng>,
    mut transforms: Query<&mut Transform, With<ApplyRootMotion>>,
) {
    if transforms.is_empty() {
        return;
    }
    for (id, motion) in throng.step.root_motions() {
        let Some(Ok(mut transform)) = throng.entity(id).map(|own| transforms.get_mut(own)) else {
            continue;
        };
        // Root motion is in the character's own frame, so this holds under a parent too.
        let moved = placement_of(&transform).map(|placement| motion.apply(placement));
        if let Some(moved) = moved.filter(|moved| moved.position.is_finite()) {
            let (translation, rotation) = (moved.position, moved.rotation);
            transform.set_if_neq(Transform { translation, rotation, scale: transform.scale });
        }
    }
}
