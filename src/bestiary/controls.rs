//! The control rig: the values that an animator sets, from which a pose is solved.
//!
//! Every control is 0 at rest, so motions are combined by adding their controls.

use glam::Vec3;

use super::recipe::{MIRROR, opposite};
use super::skeleton::Skeleton;

/// What can be set on a joint or a chain, written as a suffix of its name.
#[derive(Clone, Copy)]
pub(super) enum Channel {
    /// Pitch, yaw and roll in degrees. The yaw of a knee or elbow swings it around its limb.
    Turn,
    /// An offset in metres. On a hand or foot it moves the limb's target.
    Move,
    /// Added to the scale.
    Grow,
    /// How far a hand is turned against the chest instead of its forearm.
    Level,
    /// How far the left hand leaves its own target for its `Hold`.
    Grip,
    /// A place in the right hand's space.
    Hold,
    /// When in a gait's cycle a foot lands.
    Phase,
}

/// Each [`Channel`]'s suffix, and what its value is multiplied by on the other side of the body.
const CHANNELS: [(&str, Vec3); 7] = [
    ("", Vec3::new(1.0, -1.0, -1.0)),
    ("@", MIRROR),
    ("*", Vec3::ONE),
    (".level", Vec3::ONE),
    (".grip", Vec3::ONE),
    (".hold", MIRROR),
    (".phase", Vec3::ONE),
];

/// The numbers that drive the root and the feet.
#[derive(Clone, Copy)]
pub(super) enum Gait {
    /// Metres a second.
    Speed,
    /// Degrees to the left of facing.
    Heading,
    /// Degrees a second to the left.
    Spin,
    /// Steps that each foot takes in the clip.
    Cycles,
    /// The share of a cycle that a foot is down.
    Duty,
    /// How high a foot swings, in metres.
    Lift,
    /// How far a heel peels up before its foot leaves, in degrees.
    Peel,
}

/// Each [`Gait`] number's name, and its sign in a mirror.
const GAIT: [(&str, f32); 7] = [
    ("speed", 1.0),
    ("heading", -1.0),
    ("spin", -1.0),
    ("cycles", 1.0),
    ("duty", 1.0),
    ("lift", 1.0),
    ("peel", 1.0),
];

/// One control, and its counterpart in a mirror.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Control {
    index: usize,
    opposite: usize,
    reflection: Vec3,
}

impl Control {
    pub fn find(skeleton: &Skeleton, word: &str) -> Option<Self> {
        if let Some(index) = GAIT.iter().position(|&(name, _)| name == word) {
            return Some(Self { index, opposite: index, reflection: Vec3::splat(GAIT[index].1) });
        }
        let (name, suffix) = word.split_at(word.find(['@', '*', '.']).unwrap_or(word.len()));
        let channel = CHANNELS.iter().position(|&(known, _)| known == suffix)?;
        let index = |name: &str| {
            let chains = skeleton.chains.iter().map(|chain| &chain.name);
            let mut handles = skeleton.joints.iter().map(|joint| &joint.name).chain(chains);
            Some(slot(handles.position(|handle| handle == name)?, channel))
        };
        let (index, opposite) = (index(name)?, index(&opposite(name))?);
        Some(Self { index, opposite, reflection: CHANNELS[channel].1 })
    }
}

fn slot(handle: usize, channel: usize) -> usize {
    GAIT.len() + handle * CHANNELS.len() + channel
}

/// Every control's value at one moment.
pub(super) struct Controls(Vec<Vec3>);

impl Controls {
    pub fn at_rest(skeleton: &Skeleton) -> Self {
        Self(vec![Vec3::ZERO; slot(skeleton.joints.len() + skeleton.chains.len(), 0)])
    }

    pub fn add(&mut self, control: Control, value: Vec3, mirrored: bool) {
        if mirrored {
            self.0[control.opposite] += value * control.reflection;
        } else {
            self.0[control.index] += value;
        }
    }

    /// A channel of a joint, or of a chain: chains are numbered after the joints.
    pub fn get(&self, handle: usize, channel: Channel) -> Vec3 {
        self.0[slot(handle, channel as usize)]
    }

    pub fn gait(&self, number: Gait) -> f32 {
        self.0[number as usize].x
    }
}
