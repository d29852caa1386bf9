//! Puts each character where its entity is.

use bevy::prelude::*;
use throng::Placement;

use crate::{InCrowd, Throng};

/// None if the transform has no size or is not finite. A character has one scale: that of Y.
#[inline]
pub(crate) fn placement_of(transform: &Transform) -> Option<Placement> {
    let Transform { translation: position, mut rotation, scale } = *transform;
    if !rotation.is_normalized() {
        rotation = Quat::from_vec4(Vec4::from(rotation).try_normalize()?);
    }
    let scale = scale.y.abs();
    (position.is_finite() && scale.is_normal()).then_some(Placement { position, rotation, scale })
}

type Placed<'a> = (&'a InCrowd, &'a Transform, &'a GlobalTransform, Has<ChildOf>);

pub(crate) fn place(throng: ResMut<Throng>, moved: Query<Placed, Changed<GlobalTransform>>) {
    let Throng { crowd, roster, teleports, .. } = throng.into_inner();
    for (&InCrowd(id), own, global, is_child) in &moved {
        let placement = match is_child {
            true => placement_of(&global.compute_transform()),
            false => placement_of(own),
        };
        let (Some(member), Ok(mut character)) = (roster.member_mut(id), crowd.character_mut(id))
        else {
            continue;
        };
        member.is_placed = placement.is_some_and(|own| character.set_placement(own).is_ok());
    }
    for id in teleports.drain(..) {
        if let Ok(mut character) = crowd.character_mut(id) {
            // The crowd has accepted this placement already.
            _ = character.teleport(character.as_ref().placement());
        }
    }
}
