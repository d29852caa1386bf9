//! Looks up a blueprint's names once, so that play uses only handles.

use glam::Vec3;

use super::unit::{BodyPart, Unit};
use crate::{CharacterMut, Kind, Library, Montage, Result, Tag, Trigger, Variable};

/// Something that a blueprint has by name.
pub trait Handle: Sized {
    fn find(library: &Library, kind: Kind, name: &str) -> Result<Self>;
}

macro_rules! found_by {
    ($($lookup:ident: $($handle:ty),+;)+) => {$($(
        impl Handle for $handle {
            fn find(library: &Library, kind: Kind, name: &str) -> Result<Self> {
                library.$lookup(kind, name)
            }
        }
    )+)+};
}

found_by! {
    variable: Variable<f32>, Variable<i32>, Variable<bool>, Variable<Vec3>, Variable<Tag>, Variable<Trigger>;
    montage: Montage;
    tag: Tag;
}

/// Declares a struct of handles, each found by its field's name.
macro_rules! handles {
    ($(#[$doc:meta])* $name:ident { $($($field:ident)+: $handle:ty,)+ }) => {
        $(#[$doc])*
        pub struct $name { $($(pub $field: $handle,)+)+ }

        impl $crate::support::battle::handles::Handle for $name {
            fn find(library: &$crate::Library, kind: $crate::Kind, _: &str) -> $crate::Result<Self> {
                use $crate::support::battle::handles::Handle;
                Ok(Self { $($($field: Handle::find(library, kind, stringify!($field))?,)+)+ })
            }
        }
    };
}
pub(super) use handles;

handles! {
    /// The locomotion of a biped.
    Legs {
        speed direction turn: Variable<f32>,
    }
}

impl Legs {
    /// Stops it walking and turning.
    pub fn halt(&self, unit: &mut Unit, body: &mut CharacterMut) -> Result<()> {
        unit.steering = 0.0;
        body.set(self.speed, 0.0)?;
        body.set(self.turn, 0.0)
    }

    /// Asks for `velocity` over the ground, while turning to look along `facing`.
    pub fn steer(
        &self,
        unit: &mut Unit,
        body: &mut CharacterMut,
        velocity: Vec3,
        facing: Vec3,
    ) -> Result<()> {
        let turn = unit.turn_toward(facing, 160.0);
        // Standing and sprinting clips turn by root motion. In between, the game turns the body.
        let speed = velocity.length();
        unit.steering = if (0.2..4.2).contains(&speed) { turn } else { 0.0 };
        body.set(self.speed, speed / unit.scale)?;
        body.set(self.direction, unit.bearing(velocity))?;
        body.set(self.turn, turn)
    }
}

handles! {
    /// Where a weapon points.
    Aim {
        aim_yaw aim_pitch: Variable<f32>,
    }
}

impl Aim {
    /// Points at `target`, or else straight ahead.
    pub fn at(&self, unit: &Unit, body: &mut CharacterMut, target: Option<Vec3>) -> Result<()> {
        let line = target.map_or(unit.forward(), |target| target - unit.aim_point());
        body.set(self.aim_yaw, unit.bearing(line))?;
        body.set(self.aim_pitch, line.y.atan2(line.with_y(0.0).length()).to_degrees())
    }
}

handles! {
    /// A biped's death, which depends on where it was hit.
    Death {
        dead: Variable<bool>,
        wound: Variable<Tag>,
        chest head belly left_leg right_leg: Tag,
    }
}

impl Death {
    pub fn die(&self, body: &mut CharacterMut, body_part: BodyPart) -> Result<()> {
        let wounds = [self.chest, self.head, self.belly, self.left_leg, self.right_leg];
        body.set(self.wound, wounds[body_part as usize])?;
        body.set(self.dead, true)
    }
}
