//! Describes a character's inertial offsets, steps, hidden parts and face.

use bytemuck::Zeroable;
use glam::Vec3;

use super::super::saved::{self, Nth};
use super::Names;
use crate::asset::JointId;
use crate::blueprint::compiled::procedural::{Action, Face, FaceState, Footwork, Placed, PoseStep};
use crate::graph::{procedural, tape};
use crate::program::InertialOffsets;

/// Minus zero is not blank, so that a replay has the same bits.
fn is_blank(record: &impl bytemuck::Pod) -> bool {
    bytemuck::bytes_of(record).iter().all(|&byte| byte == 0)
}

impl<'a> Names<'a> {
    pub(super) fn procedural(
        &self,
        words: &[u32],
        offsets: Option<&InertialOffsets>,
    ) -> saved::Procedural<'a> {
        let (compiled, own) = (&self.graph.procedural, procedural::own(self.graph, words));
        let hidden = compiled.parts.iter().filter(|part| own[part.at] != 0);
        saved::Procedural {
            inertia: offsets.map(|offsets| saved::Inertia {
                duration: offsets.duration(),
                left: procedural::time_left(self.graph, words),
                joints: self.offsets(offsets),
                strides: self.stride_offsets(offsets),
            }),
            steps: compiled.steps.iter().map(|step| self.step(step, own)).collect(),
            hidden: hidden.map(|part| self.of(part.name)).collect(),
            face: compiled.face.as_ref().map(|face| self.face(face, own)),
        }
    }

    fn joint(&self, joint: JointId) -> Nth<'a> {
        let rig = self.graph.asset.rig();
        saved::nth(rig.joints().map(|joint| rig.name(joint)), joint.index()).unwrap_or_default()
    }

    fn offsets(&self, offsets: &InertialOffsets) -> Vec<saved::Offset<'a>> {
        let all = self.graph.asset.rig().joints().map(|joint| (joint, offsets.joint(joint)));
        let describe = |(joint, vectors): (JointId, [Vec3; 6])| {
            let [translation, rotation, scale, translation_rate, rotation_rate, scale_rate] =
                vectors;
            let joint = self.joint(joint);
            saved::Offset {
                joint,
                translation,
                rotation,
                scale,
                translation_rate,
                rotation_rate,
                scale_rate,
            }
        };
        all.filter(|(_, vectors)| !is_blank(vectors)).map(describe).collect()
    }

    fn stride_offsets(&self, offsets: &InertialOffsets) -> Vec<saved::StrideOffset<'a>> {
        let all = self.graph.asset.strides.iter().zip(&offsets.strides);
        let offset = all.filter(|(_, own)| !is_blank(*own)).map(|(leg, own)| {
            let [offset, rate] = own.map(Into::into);
            saved::StrideOffset { ankle: self.joint(leg.ankle), offset, rate }
        });
        offset.collect()
    }

    fn step(&self, step: &PoseStep, own: &[u32]) -> saved::Step<'a> {
        let mut footwork = Footwork::zeroed();
        let (mut planes, mut turns, mut overrides) = (Vec::new(), Vec::new(), Vec::new());
        match &step.action {
            Action::Legs(legs) => {
                footwork = tape::read(own, legs.at);
                let given = procedural::planes(legs, own).unwrap_or_default();
                planes.extend(given.iter().map(|plane| (plane.point, plane.normal)));
            }
            Action::Turn(turn) => {
                let all =
                    turn.joints.iter().map(|it| (it.joint, tape::read::<[f32; 2]>(own, it.at)));
                let turned = all.filter(|(_, angles)| !is_blank(angles));
                turns.extend(turned.map(|(joint, angles)| (self.joint(joint), angles)));
            }
            Action::Override(step) => {
                overrides.extend(step.joints.iter().filter_map(|&(joint, at)| {
                    let Placed { weight, translation, rotation, scale } = tape::read(own, at);
                    let joint = (weight > 0.0).then(|| self.joint(joint))?;
                    Some(saved::Override { joint, weight, translation, rotation, scale })
                }))
            }
        }
        let Footwork { stretch, direction, slope } = footwork;
        let (name, weight) = (self.of(step.name), procedural::weight(step, own));
        saved::Step {
            name,
            weight,
            stretch,
            direction,
            slope: slope.into(),
            planes,
            turns,
            overrides,
        }
    }

    fn face(&self, face: &Face, own: &[u32]) -> saved::Face<'a> {
        let FaceState { clock, blink_left, mood, mood_left, talking, visemes } =
            tape::read(own, face.at);
        let all = face.expressions.iter().zip(procedural::wearings(face, own));
        let worn = all.filter(|(_, wearing)| !is_blank(*wearing)).map(|(expression, wearing)| {
            let (name, weight) = (self.of(expression.name), wearing.weight);
            saved::Worn { name, weight, scripted: wearing.scripted }
        });
        saved::Face { clock, blink_left, mood, mood_left, talking, visemes, worn: worn.collect() }
    }
}
