//! Carries inertial offsets, steps, hidden parts and the face over. What is not saved is 0, at rest.

use glam::Vec3;

use super::restore::Restorer;
use super::saved::{self, Nth};
use crate::asset::JointId;
use crate::graph::compiled::procedural::{
    Action, ExpressionState, FaceState, Legs, LegsState, OverrideState,
};
use crate::graph::winding::BlendArc;
use crate::graph::{procedural, words};
use crate::program::{InertialOffsets, Plane, WeightOffset};

impl Restorer<'_> {
    pub(super) fn procedural(&mut self, saved: &saved::Procedural) {
        let parts = &self.graph.procedural.parts;
        for name in &saved.hidden {
            if let Some(part) = self.require("part", parts.iter().map(|part| part.name), (name, 0))
            {
                self.keep(parts[part].at, 1_u32);
            }
        }
        saved.steps.iter().for_each(|step| self.step(step));
        saved.face.iter().for_each(|face| self.face(face));
        saved.inertia.iter().for_each(|inertia| self.inertia(inertia));
    }

    /// Arcs follow the montage instances in node state, so this comes after those.
    pub(super) fn arcs(&mut self, saved: &[saved::BlendArc]) {
        if self.graph.procedural.winding.is_none() {
            return;
        }
        let known = saved.iter().filter_map(|&saved::BlendArc { joint, relative, axis, angle }| {
            Some(BlendArc { joint: self.joint(joint)?.0.into(), relative, axis, angle })
        });
        let known: Vec<BlendArc> = known.collect();
        self.new.header.append_arcs(&known, &mut self.new.nodes);
    }

    fn keep(&mut self, at: usize, record: impl bytemuck::Pod) {
        words::write(procedural::own_mut(self.graph, &mut self.new.words), at, record);
    }

    fn joint(&mut self, name: Nth) -> Option<JointId> {
        let rig = self.graph.asset.rig();
        let found = saved::position(rig.joints().map(|joint| rig.name(joint)), name);
        if found.is_none() {
            self.mismatch("joint", name.0);
        }
        rig.joints().nth(found?)
    }

    fn inertia(&mut self, saved: &saved::Inertia) {
        let Some(at) = self.graph.procedural.inertia else { return };
        let asset = &self.graph.asset;
        let mut joints = vec![[Vec3::ZERO; 6]; asset.rig().len()];
        for own in &saved.joints {
            let Some(joint) = self.joint(own.joint) else { continue };
            joints[joint.index()] = [
                own.translation,
                own.rotation,
                own.scale,
                own.translation_rate,
                own.rotation_rate,
                own.scale_rate,
            ];
        }
        let mut offsets = InertialOffsets::default();
        offsets.set(asset, saved.duration, joints.into_iter());
        for own in &saved.strides {
            let ankle = self.joint(own.ankle);
            if let Some(leg) = asset.strides.iter().position(|leg| Some(leg.ankle) == ankle) {
                offsets.strides[leg] = [own.offset, own.rate].map(Into::into);
            }
        }
        offsets.weights = self.weight_offsets("morph target", &saved.weights, asset.weight_names());
        offsets.curves =
            self.weight_offsets("curve", &saved.curves, self.graph.morph_curve_names());
        self.new.offsets = Some(offsets.into());
        self.keep(at, saved.left);
    }

    /// An offset for each of `names`, or none if none was saved.
    fn weight_offsets<'n>(
        &mut self,
        what: &'static str,
        saved: &[saved::WeightOffset<'n>],
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Vec<WeightOffset> {
        let count = if saved.is_empty() { 0 } else { names.clone().count() };
        let mut offsets = vec![WeightOffset::default(); count];
        for &saved::WeightOffset { name, offset, rate } in saved {
            match saved::position(names.clone(), name) {
                Some(index) => offsets[index] = WeightOffset { offset, rate },
                None => self.mismatch(what, name.0),
            }
        }
        offsets
    }

    fn step(&mut self, saved: &saved::Step) {
        let steps = &self.graph.procedural.steps;
        let names = steps.iter().map(|step| step.name);
        let Some(index) = self.require("step", names, (saved.name, 0)) else { return };
        let action = &steps[index].action;
        self.keep(steps[index].at, saved.weight);
        if let Action::Legs(legs) = action {
            self.legs(legs, saved);
        }
        for &(joint, angles) in &saved.turns {
            let turned = if let Action::Turn(turn) = action { &turn.joints[..] } else { &[] };
            self.keep_for(joint, turned.iter().map(|own| (own.joint, own.at)), angles);
        }
        for own in &saved.overrides {
            let saved::Override { joint, weight, translation, rotation, scale, released } = *own;
            let weight = if released { -weight } else { weight };
            let listed = if let Action::Override(step) = action { &step.joints[..] } else { &[] };
            self.keep_for(
                joint,
                listed.iter().copied(),
                OverrideState { weight, translation, rotation, scale },
            );
        }
    }

    /// Keeps a joint's record, if a step has a place for that joint among `places`.
    fn keep_for(
        &mut self,
        name: Nth,
        mut places: impl Iterator<Item = (JointId, usize)>,
        record: impl bytemuck::Pod,
    ) {
        match self.joint(name).and_then(|joint| places.find(|place| place.0 == joint)) {
            Some((_, at)) => self.keep(at, record),
            None => self.mismatch("such step for the joint", name.0),
        }
    }

    fn legs(&mut self, legs: &Legs, saved: &saved::Step) {
        let saved::Step { stretch, direction, slope, .. } = *saved;
        self.keep(legs.at, LegsState { stretch, direction, slope: slope.into() });
        if ![0, legs.feet.len()].contains(&saved.planes.len()) {
            return self.mismatch("such number of legs in the step", saved.name);
        }
        for (foot, &(point, normal)) in saved.planes.iter().enumerate() {
            self.keep(legs.planes_at + foot * words::words_in::<Plane>(), Plane { point, normal });
        }
    }

    fn face(&mut self, saved: &saved::Face) {
        let Some(face) = &self.graph.procedural.face else { return self.mismatch("table", "face") };
        let saved::Face { clock, blink_left, mood, mood_left, talking, visemes, .. } = *saved;
        let scripted_weight = saved.scripted_weight.unwrap_or(1.0);
        let state =
            FaceState { clock, blink_left, mood, mood_left, talking, visemes, scripted_weight };
        self.keep(face.at, state);
        for &saved::ExpressionState { name, weight, scripted } in &saved.worn {
            let names = face.expressions.iter().map(|expression| expression.name);
            if let Some(index) = self.require("expression", names, (name, 0)) {
                let own = procedural::own_mut(self.graph, &mut self.new.words);
                procedural::expression_states_mut(face, own)[index] =
                    ExpressionState { weight, scripted };
            }
        }
    }
}
