//! The legs that an IK step plants, and what is known of them at rest.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::{JointId, Rig};
use crate::error::{Error, Result};
use crate::limits;

/// The three joints of a two-bone leg.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leg {
    /// Below the pelvis.
    pub hip: JointId,
    /// Below the hip.
    pub knee: JointId,
    /// Below the knee, or elsewhere in a rig whose feet are IK controls of their own.
    pub ankle: JointId,
}

impl Leg {
    /// The leg of these joints.
    pub fn new(hip: JointId, knee: JointId, ankle: JointId) -> Self {
        Self { hip, knee, ankle }
    }
}

/// A set of legs under one pelvis, of one [`Asset`](super::Asset).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LegsId(pub(crate) u16);

/// Where a set of legs is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Legs {
    pub pelvis: JointId,
    pub address: u32,
    pub count: usize,
    pub last_joint: JointId,
    /// Where its legs start among the asset's strides, if those were measured.
    pub strides: Option<usize>,
}

/// A leg as the evaluators read it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedLeg {
    pub hip: u32,
    pub knee: u32,
    pub ankle: u32,
    /// One of the `ANKLE_` constants.
    pub ankle_mount: u32,
    /// The way a straight knee bends, in the hip's space.
    pub pole: Vec3,
    /// How high the ankle is at rest, in model space.
    pub foot_height: f32,
}

impl PackedLeg {
    pub const ANKLE_ON_KNEE: u32 = 0;
    pub const ANKLE_ON_PELVIS: u32 = 1;
    pub const ANKLE_FREE: u32 = 2;

    /// Its hip, knee and ankle.
    pub fn joints(&self) -> [JointId; 3] {
        [self.hip, self.knee, self.ankle].map(|joint| JointId(joint as u16))
    }

    fn new(rig: &Rig, pelvis: JointId, leg: Leg) -> Self {
        let [hip, knee, ankle] = [leg.hip, leg.knee, leg.ankle]
            .map(|joint| Vec3::from(rig.rest_matrix(joint).translation));
        let bend = (knee - hip).reject_from_normalized((ankle - hip).normalize_or(Vec3::NEG_Y));
        let bent = bend.length() > 0.03 * knee.distance(hip);
        let hip_rotation = rig
            .lineage(Some(leg.hip))
            .fold(Quat::IDENTITY, |below, joint| rig.rest(joint).rotation * below);
        Self {
            hip: leg.hip.0.into(),
            knee: leg.knee.0.into(),
            ankle: leg.ankle.0.into(),
            ankle_mount: match (rig.is_under(leg.ankle, leg.knee), rig.is_under(leg.ankle, pelvis))
            {
                (true, _) => Self::ANKLE_ON_KNEE,
                (false, true) => Self::ANKLE_ON_PELVIS,
                (false, false) => Self::ANKLE_FREE,
            },
            pole: hip_rotation.inverse() * if bent { bend.normalize() } else { Vec3::Z },
            foot_height: ankle.y,
        }
    }
}

/// Checks `legs` and appends them to `words`.
pub(super) fn pack(rig: &Rig, pelvis: JointId, legs: &[Leg], words: &mut Vec<u32>) -> Result<Legs> {
    let refuse = |cause: String| Err(Error::Argument(cause));
    if !(1..=limits::LEGS).contains(&legs.len()) {
        return refuse(format!(
            "{} legs are outside the limit of 1 to {}",
            legs.len(),
            limits::LEGS
        ));
    }
    let mut joints: Vec<JointId> =
        legs.iter().flat_map(|leg| [leg.hip, leg.knee, leg.ankle]).collect();
    joints.push(pelvis);
    joints.sort();
    let last_joint = joints[joints.len() - 1];
    if last_joint.index() >= rig.len() {
        return Err(Error::WrongKind);
    }
    if let Some(twice) = joints.windows(2).find(|pair| pair[0] == pair[1]) {
        return refuse(format!("joint \"{}\" has two places in the legs", rig.name(twice[0])));
    }
    for (lower, upper) in legs.iter().flat_map(|leg| [(leg.hip, pelvis), (leg.knee, leg.hip)]) {
        if !rig.is_under(lower, upper) {
            return refuse(format!(
                "joint \"{}\" is not below \"{}\"",
                rig.name(lower),
                rig.name(upper)
            ));
        }
    }
    let address = words.len() as u32;
    for &leg in legs {
        words.extend_from_slice(bytemuck::cast_slice(&[PackedLeg::new(rig, pelvis, leg)]));
    }
    Ok(Legs { pelvis, address, count: legs.len(), last_joint, strides: None })
}
