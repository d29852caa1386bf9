//! Child entities that follow a socket of their parent.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use bevy::math::Affine3A;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use throng::{Attach, Character, CharacterId, Crowd};

use crate::{InCrowd, Throng};

/// Keeps the `Transform` of a character's child on one of the character's sockets or joints.
///
/// A child that is a character itself is [attached](Crowd::attach), so the two are drawn together at
/// any level of detail. A name that the parent lacks is logged, and the child stays where it is.
#[derive(Component, Clone, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct OnSocket {
    /// The socket or joint.
    pub name: Cow<'static, str>,
    /// Where the child is in the socket's space.
    pub offset: Transform,
}

impl OnSocket {
    /// At the socket, with its axes.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), offset: Transform::IDENTITY }
    }

    /// The same, but at `offset` in the socket's space.
    #[must_use]
    pub fn with_offset(self, offset: Transform) -> Self {
        Self { offset, ..self }
    }

    /// Where the child is in the space of its parent's entity.
    fn local(&self, crowd: &Crowd, parent: Character) -> throng::Result<Affine3A> {
        let socket = parent.socket(crowd.library().socket(parent.kind(), &self.name)?)?;
        Ok(parent.placement().to_affine().inverse() * socket * self.offset.compute_affine())
    }

    /// None if the parent lacks the socket, which [`follow`] reports.
    fn attach(&self, crowd: &Crowd, parent: CharacterId) -> Option<Attach> {
        let socket = crowd.library().socket(crowd.character(parent).ok()?.kind(), &self.name);
        Some(Attach::to(parent, socket.ok()?).offset(self.offset.translation, self.offset.rotation))
    }
}

/// Errors that come back in every frame, each of which is logged once.
#[derive(Default)]
pub(crate) struct Logged(Mutex<HashSet<String>>);

impl Logged {
    fn report(&self, error: &throng::Error) {
        if self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(error.to_string()) {
            error!("an entity cannot follow its socket: {error}");
        }
    }
}

pub(crate) fn follow(
    throng: Res<Throng>,
    mut followers: Query<(&OnSocket, &ChildOf, &mut Transform)>,
    logged: Local<Logged>,
) {
    let logged = &*logged;
    followers.par_iter_mut().for_each(|(on_socket, child_of, mut transform)| {
        let Ok(parent) = throng.character(child_of.parent()) else { return };
        match on_socket.local(&throng.crowd, parent) {
            Ok(local) => _ = transform.set_if_neq(decompose(local)),
            Err(error) => logged.report(&error),
        }
    });
}

/// A joint that is scaled to nothing has no rotation, and hides its child.
fn decompose(matrix: Affine3A) -> Transform {
    let transform = GlobalTransform::from(matrix).compute_transform();
    if transform.is_finite() {
        return transform;
    }
    let position = Some(Vec3::from(matrix.translation)).filter(|own| own.is_finite());
    Transform::from_translation(position.unwrap_or_default()).with_scale(Vec3::ZERO)
}

pub(crate) fn attach_riders(
    throng: ResMut<Throng>,
    riders: Query<(&InCrowd, Ref<OnSocket>, Option<&ChildOf>)>,
    characters: Query<&InCrowd>,
    mut dismounted: RemovedComponents<OnSocket>,
    logged: Local<Logged>,
) {
    let crowd = &mut throng.into_inner().crowd;
    for &InCrowd(id) in dismounted.read().filter_map(|entity| characters.get(entity).ok()) {
        _ = crowd.detach(id);
    }
    for (&InCrowd(id), on_socket, child_of) in &riders {
        let Ok(current) = crowd.attachment(id) else { continue };
        let parent = child_of.and_then(|own| characters.get(own.parent()).ok()).map(InCrowd::id);
        if current.map(|own| own.parent) == parent && !on_socket.is_changed() {
            continue;
        }
        let changed = match parent.and_then(|parent| on_socket.attach(crowd, parent)) {
            Some(attach) => crowd.attach(id, attach),
            None => crowd.detach(id),
        };
        changed.unwrap_or_else(|error| logged.report(&error));
    }
}
