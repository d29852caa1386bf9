//! A two-bone limb, and the way that it bends.

use glam::{Affine3A, Vec3};

use crate::asset::{Asset, JointId, Rig};
use crate::error::{Error, Result};
use crate::math::Transform;

/// The sine of about 15 degrees. An elbow that is bent by less may be locked past straight, so it
/// does not tell which way the limb bends.
pub(crate) const LOCKED_ELBOW: f32 = 0.25;
/// The sine of about 3 degrees. An elbow that is bent by less is straight.
const STRAIGHT_ELBOW: f32 = 0.06;
/// The middle of a left shoulder's or hip's range in model space: outwards, down and forwards.
const MIDDLE_OF_RANGE: Vec3 = Vec3::new(1.0, -0.8, 1.0);
/// Each clip's elbow is measured at this many moments.
const MOMENTS: u16 = 12;

/// An arm, a leg or any other two bones of one [`Asset`], which a program can have
/// [reach](super::ProgramBuilder::reach) for a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limb {
    /// The asset that it was measured in, or 0.
    pub(super) asset: u64,
    /// Its shoulder, elbow and wrist.
    pub(crate) joints: [JointId; 3],
    /// Whether the wrist is outside the limb, as in a rig that was exported with its IK controls.
    pub(crate) is_loose: bool,
    /// The way that the lower bone folds from straight, in the space of the elbow's parent.
    pub(super) fold: Vec3,
    /// The middle of the directions that it can point in, in the space of the shoulder's parent.
    pub(super) middle: Vec3,
}

impl Limb {
    /// The limb of these joints. It follows the elbow through every clip, so make it once.
    ///
    /// The elbow must be below the shoulder. The wrist is below the elbow, or else outside the limb.
    pub fn new(asset: &Asset, shoulder: JointId, elbow: JointId, wrist: JointId) -> Result<Self> {
        let joints = [shoulder, elbow, wrist];
        if joints.iter().any(|joint| joint.index() >= asset.rig().len()) {
            return Err(Error::WrongKind);
        }
        let mut limb = Self::at_rest(asset.rig(), joints).map_err(Error::Argument)?;
        limb.follow_clips(asset);
        Ok(limb)
    }

    /// The limb as far as the rig tells. An error is the cause of the refusal.
    pub(crate) fn at_rest(rig: &Rig, joints: [JointId; 3]) -> Result<Self, String> {
        let [shoulder, elbow, wrist] = joints;
        let not_below =
            |lower, upper| Err(format!("`{}` is not below `{}`", rig.name(lower), rig.name(upper)));
        if elbow == shoulder || !rig.is_under(elbow, shoulder) {
            return not_below(elbow, shoulder);
        }
        let is_loose = !rig.is_under(wrist, shoulder) && !rig.is_under(shoulder, wrist);
        if wrist == elbow || !(is_loose || rig.is_under(wrist, elbow)) {
            return not_below(wrist, elbow);
        }
        let position = |joint| Vec3::from(rig.rest_matrix(joint).translation);
        for [from, to] in [[shoulder, elbow], [elbow, wrist]] {
            if position(from) == position(to) {
                let [from, to] = [from, to].map(|joint| rig.name(joint));
                return Err(format!("the bone from `{from}` to `{to}` has no length"));
            }
        }
        let in_parent = |joint, direction: Vec3| {
            let parent = rig.parent(joint).map_or(Affine3A::IDENTITY, |own| rig.rest_matrix(own));
            (parent.matrix3.inverse() * direction).normalize_or(Vec3::Z)
        };
        let side = if position(shoulder).x + position(wrist).x < 0.0 { -1.0 } else { 1.0 };
        let middle = in_parent(shoulder, MIDDLE_OF_RANGE.with_x(side));

        let usual = in_parent(elbow, usual_fold(position(shoulder), position(wrist)));
        let flex = flex(rig, joints, |joint| rig.rest(joint));
        let is_backwards = flex.dot(usual) < -0.7 * flex.length();
        let is_bent = flex.length() > if is_backwards { LOCKED_ELBOW } else { STRAIGHT_ELBOW };
        let fold = if is_bent { flex.normalize() } else { usual };
        Ok(Self { asset: 0, joints, is_loose, fold, middle })
    }

    /// Has it bend the way that the clips of `asset` bend it, if any does.
    pub(crate) fn follow_clips(&mut self, asset: &Asset) {
        let (rig, mut sum) = (asset.rig(), Vec3::ZERO);
        for (id, clip) in asset.clips().filter(|(_, clip)| clip.additive().is_none()) {
            let packed = asset.packed_clip(id.0.into());
            for moment in 0..=MOMENTS {
                let time = clip.duration() * f32::from(moment) / f32::from(MOMENTS);
                let at = packed.interval(time * clip.rate);
                let flex = flex(rig, self.joints, |joint| packed.sample(rig, joint, at));
                sum += flex * (flex.length() - LOCKED_ELBOW).max(0.0);
            }
        }
        self.fold = sum.normalize_or(self.fold);
        self.asset = asset.id;
    }

    /// Whether reaching moves `joint`.
    pub(crate) fn moves(&self, rig: &Rig, joint: JointId) -> bool {
        let [shoulder, _, wrist] = self.joints;
        rig.is_under(joint, shoulder) || rig.is_under(joint, wrist)
    }
}

/// The model-space way that a straight limb folds when nothing else tells: a leg's shin backwards,
/// and an arm's forearm forwards, or up if the arm points that way already.
fn usual_fold(shoulder: Vec3, wrist: Vec3) -> Vec3 {
    let along = (wrist - shoulder).normalize_or_zero();
    if along.y < -0.7 && wrist.y < 0.3 * shoulder.y {
        Vec3::NEG_Z
    } else if along.z.abs() > 0.7 {
        Vec3::Y
    } else {
        Vec3::Z
    }
}

/// The part of the lower bone's direction that is across the upper, in the space of the elbow's
/// parent. Its length is the sine of the bend.
fn flex(rig: &Rig, joints: [JointId; 3], local: impl Fn(JointId) -> Transform) -> Vec3 {
    let matrix = |joint| {
        rig.lineage(joint).fold(Affine3A::IDENTITY, |below, own| local(own).to_affine() * below)
    };
    let [shoulder, elbow, wrist] = joints.map(|joint| matrix(Some(joint)).translation);
    let to_parent = matrix(rig.parent(joints[1])).matrix3.inverse();
    let [upper, lower] =
        [elbow - shoulder, wrist - elbow].map(|bone| (to_parent * bone).normalize_or_zero());
    Vec3::from(lower - upper * upper.dot(lower))
}
