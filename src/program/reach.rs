//! Writes and checks the instruction that puts a limb's end on a point.

use glam::{Quat, Vec3};

use super::encoding::{Head, PackedReach};
use super::{Limb, Needs, ProgramBuilder};
use crate::asset::JointId;
use crate::math::is_rotation;

/// Where a [`Limb`] puts its wrist.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reach {
    /// The joint whose space `position` and `rotation` are in. With none they are in the world's.
    pub joint: Option<JointId>,
    /// The point to reach for.
    pub position: Vec3,
    /// The wrist's rotation. With none, the wrist turns with the lower bone.
    pub rotation: Option<Quat>,
    /// The share of their turns that the joints make, from 0 to 1.
    pub weight: f32,
}

impl Reach {
    /// All the way to a point of the world.
    pub fn to(position: Vec3) -> Self {
        Self { joint: None, position, rotation: None, weight: 1.0 }
    }

    /// All the way to a point in the space of one of the character's own joints.
    pub fn on(joint: JointId, position: Vec3) -> Self {
        Self { joint: Some(joint), ..Self::to(position) }
    }
}

impl ProgramBuilder<'_> {
    /// Bends a limb's elbow and swings its shoulder, so that its wrist is on a point.
    ///
    /// Bones keep their lengths, so the limb points at a target that is out of reach.
    ///
    /// ```
    /// # use throng::asset::{Asset, JointId};
    /// use throng::glam::Vec3;
    /// use throng::program::{Limb, Program, Reach};
    ///
    /// # fn grip(asset: &Asset, [shoulder, elbow, wrist, rifle]: [JointId; 4]) -> throng::Result<()> {
    /// let arm = Limb::new(asset, shoulder, elbow, wrist)?;
    /// let mut program = Program::new();
    /// let mut pose = program.begin(asset);
    /// pose.rest();
    /// pose.reach(&arm, Reach::on(rifle, Vec3::Z * 0.3));
    /// pose.finish()
    /// # }
    /// ```
    pub fn reach(&mut self, limb: &Limb, reach: Reach) {
        let (rig, [shoulder, elbow, wrist]) = (self.asset.rig(), limb.joints);
        let rotation = reach.rotation.unwrap_or(Quat::IDENTITY);
        let usable =
            reach.position.is_finite() && is_rotation(rotation) && reach.weight.is_finite();
        let last = limb.joints.into_iter().chain(reach.joint).max();
        let valid = self.require(limb.asset == self.asset.id, "a limb is not of this asset")
            && self
                .require(usable, "a reach is not finite, or its rotation is not a unit quaternion")
            && self.require(
                reach.joint.is_none_or(|joint| !limb.moves(rig, joint)),
                "a limb reaches for a joint that it moves",
            );
        let head = Head::word(Head::REACH, limb.is_loose.into(), shoulder.index());
        if !(valid && reach.weight > 0.0 && self.begin_step(head, Needs::REACH, last)) {
            return;
        }
        self.program.reads_placement |= reach.joint.is_none();
        let above_all = reach.joint.and_then(|joint| {
            let is_above =
                |&above: &JointId| rig.is_under(joint, above) && rig.is_under(wrist, above);
            rig.lineage(rig.parent(shoulder)).find(is_above)
        });
        let word = |joint: Option<JointId>| joint.map_or(PackedReach::NO_JOINT, |own| own.0.into());
        let weight = reach.weight.min(1.0);
        self.operands(&[PackedReach {
            elbow: elbow.0.into(),
            wrist: wrist.0.into(),
            anchor: word(reach.joint),
            above_all: word(above_all),
            weight,
            rotation_weight: if reach.rotation.is_some() { weight } else { 0.0 },
            position: reach.position,
            rotation: rotation.normalize().to_array(),
            fold: limb.fold,
            middle: limb.middle,
        }]);
    }
}
