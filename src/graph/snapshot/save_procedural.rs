//! Describes a character's inertial offsets, steps, hidden parts and face.

use bytemuck::Zeroable;
use glam::Vec3;

use super::save::Saver;
use super::saved::{self, Nth};
use crate::asset::JointId;
use crate::graph::compiled::procedural::{
    Action, Face, FaceState, LegsState, OverrideState, PoseStep,
};
use crate::graph::winding::{Arcs, BlendArc};
use crate::graph::{State, procedural, words};
use crate::program::{InertialOffsets, WeightOffset};

/// Minus zero is not blank, so that a replay has the same bits.
fn is_blank(record: &impl bytemuck::Pod) -> bool {
    bytemuck::bytes_of(record).iter().all(|&byte| byte == 0)
}

/// Those of `offsets` that are not 0. `names` has one for each.
fn weight_offsets<'a>(
    offsets: &[WeightOffset],
    names: impl Iterator<Item = &'a str> + Clone,
) -> Vec<saved::WeightOffset<'a>> {
    let moving = offsets.iter().enumerate().filter(|(_, own)| **own != WeightOffset::default());
    let describe = |(index, &WeightOffset { offset, rate })| saved::WeightOffset {
        name: saved::nth(names.clone(), index).unwrap_or_default(),
        offset,
        rate,
    };
    moving.map(describe).collect()
}

impl<'a> Saver<'a> {
    pub(super) fn procedural(
        &self,
        state: State,
        offsets: Option<&InertialOffsets>,
    ) -> saved::Procedural<'a> {
        let words = state.words;
        let (compiled, own) = (&self.graph.procedural, procedural::own(self.graph, words));
        let hidden = compiled.parts.iter().filter(|part| own[part.at] != 0);
        saved::Procedural {
            inertia: offsets.map(|offsets| saved::Inertia {
                duration: offsets.duration(),
                left: procedural::time_left(self.graph, words),
                joints: self.offsets(offsets),
                strides: self.stride_offsets(offsets),
                weights: weight_offsets(&offsets.weights, self.graph.asset.weight_names()),
                curves: weight_offsets(&offsets.curves, self.graph.morph_curve_names()),
            }),
            steps: compiled.steps.iter().map(|step| self.step(step, own)).collect(),
            hidden: hidden.map(|part| self.name(part.name)).collect(),
            face: compiled.face.as_ref().map(|face| self.face(face, own)),
            arcs: self.arcs(state.header.arcs_in(state.nodes)),
        }
    }

    fn arcs(&self, arcs: Arcs) -> Vec<saved::BlendArc<'a>> {
        let save = |BlendArc { relative, axis, angle, joint }| saved::BlendArc {
            joint: self.joint(JointId(joint as u16)),
            relative,
            axis,
            angle,
        };
        arcs.into_iter().filter(BlendArc::is_used).map(save).collect()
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
        let mut legs_state = LegsState::zeroed();
        let (mut planes, mut turns, mut overrides) = (Vec::new(), Vec::new(), Vec::new());
        match &step.action {
            Action::Legs(legs) => {
                legs_state = words::read(own, legs.at);
                let given = procedural::planes(legs, own).unwrap_or_default();
                planes.extend(given.iter().map(|plane| (plane.point, plane.normal)));
            }
            Action::Turn(turn) => {
                let all =
                    turn.joints.iter().map(|it| (it.joint, words::read::<[f32; 2]>(own, it.at)));
                let turned = all.filter(|(_, angles)| !is_blank(angles));
                turns.extend(turned.map(|(joint, angles)| (self.joint(joint), angles)));
            }
            Action::Reach(_) => {}
            Action::Override(step) => {
                overrides.extend(step.joints.iter().filter_map(|&(joint, at)| {
                    let OverrideState { weight, translation, rotation, scale } =
                        words::read(own, at);
                    let joint = (weight != 0.0).then(|| self.joint(joint))?;
                    let (weight, released) = (weight.abs(), weight < 0.0);
                    Some(saved::Override { joint, weight, translation, rotation, scale, released })
                }))
            }
        }
        let LegsState { stretch, direction, slope } = legs_state;
        let (name, weight) = (self.name(step.name), procedural::weight(step, own));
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
        let FaceState { clock, blink_left, mood, mood_left, talking, visemes, scripted_weight } =
            words::read(own, face.at);
        let all = face.expressions.iter().zip(procedural::expression_states(face, own));
        let worn = all.filter(|(_, expression_state)| !is_blank(*expression_state)).map(
            |(expression, expression_state)| {
                let (name, weight) = (self.name(expression.name), expression_state.weight);
                saved::ExpressionState { name, weight, scripted: expression_state.scripted }
            },
        );
        let worn: Vec<_> = worn.collect();
        let is_scripted = worn.iter().any(|own| own.scripted > 0.0);
        let scripted_weight = (is_scripted && scripted_weight != 1.0).then_some(scripted_weight);
        saved::Face { clock, blink_left, mood, mood_left, talking, visemes, worn, scripted_weight }
    }
}
