//! The legs that an IK step plants, and the way that their knees bend.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Quat, Vec3};

use super::cooked::MeasuredLegs;
use super::packed::{read_slice, words_in};
use super::{Clip, JointId, Rig};
use crate::error::{Error, Result};
use crate::limits;
use crate::math::Transform;

/// IK straightens a leg no further than this share of its length, unless the clip does. The knee's
/// speed is unbounded at full reach, which is the snap that this avoids.
pub(crate) const STRAIGHTEST_LEG: f32 = 0.985;
/// The pelvis sinks by no more than this share of a leg's length.
pub(crate) const DEEPEST_SINK: f32 = 0.6;
/// A knee nearer than this share of the thigh to the line from hip to ankle, about 15 degrees of
/// bend, may be locked past straight. So it does not tell which way the knee bends.
pub(crate) const LOCKED_KNEE: f32 = 0.13;
/// Nearer than this share, about 3 degrees, a knee is straight.
const STRAIGHT_KNEE: f32 = 0.03;
/// Each clip's knees are measured at this many moments.
const MOMENTS: u16 = 12;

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
            pole: Vec3::Z,
            foot_height: rig.rest_matrix(leg.ankle).translation.y,
        }
    }

    /// The hip's rotation in model space, and in the hip's space the knee's offset from the line
    /// from hip to ankle, as a share of the thigh.
    fn bend(&self, rig: &Rig, local: impl Fn(JointId) -> Transform) -> (Quat, Vec3) {
        let lineage = |joint| rig.lineage(Some(joint)).map(&local);
        let [hip, knee, ankle] = self.joints().map(|joint| {
            let matrix =
                lineage(joint).fold(Affine3A::IDENTITY, |below, own| own.to_affine() * below);
            Vec3::from(matrix.translation)
        });
        let rotation =
            lineage(self.joints()[0]).fold(Quat::IDENTITY, |below, own| own.rotation * below);
        let (thigh, axis) = ((knee - hip).normalize_or_zero(), (ankle - hip).normalize_or_zero());
        let rotation = rotation.normalize();
        (rotation, rotation.conjugate() * (thigh - axis * thigh.dot(axis)))
    }

    /// The way that the clips bend the knee. If they hardly do, that is the way it is bent at rest,
    /// unless it is straight or locked backwards there, and then it is forwards.
    fn find_pole(&self, rig: &Rig, clips: &[Clip]) -> Vec3 {
        let (rest_rotation, at_rest) = self.bend(rig, |joint| rig.rest(joint));
        let mut sum = Vec3::ZERO;
        for clip in clips.iter().filter(|clip| clip.additive().is_none()) {
            let packed = clip.packed(rig);
            for moment in 0..=MOMENTS {
                let time = clip.duration() * f32::from(moment) / f32::from(MOMENTS);
                let at = packed.interval(time * clip.rate);
                let (_, bend) = self.bend(rig, |joint| packed.sample(rig, joint, at));
                sum += bend * (bend.length() - LOCKED_KNEE).max(0.0);
            }
        }
        let forwards = rest_rotation.conjugate() * Vec3::Z;
        let is_backwards = at_rest.dot(forwards) < -0.7 * at_rest.length();
        let is_bent = at_rest.length() > if is_backwards { LOCKED_KNEE } else { STRAIGHT_KNEE };
        sum.normalize_or(if is_bent { at_rest.normalize() } else { forwards })
    }
}

/// Gives each leg of `sets`, which are packed in `words`, its pole, from `known` if it is there.
pub(super) fn aim_knees(
    rig: &Rig,
    sets: &[Legs],
    clips: &[Clip],
    known: &[MeasuredLegs],
    words: &mut [u32],
) {
    for set in sets {
        let known =
            known.iter().find(|own| own.are(read_slice(&words[set.address as usize..], set.count)));
        for index in 0..set.count {
            let start = set.address as usize + index * words_in::<PackedLeg>();
            let mut leg: PackedLeg = read_slice(&words[start..], 1)[0];
            leg.pole = known.map_or_else(|| leg.find_pole(rig, clips), |own| own.poles[index]);
            words[start..][..words_in::<PackedLeg>()].copy_from_slice(bytemuck::cast_slice(&[leg]));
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
