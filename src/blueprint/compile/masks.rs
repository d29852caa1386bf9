//! Masks: a weight for each joint, and the classes of joints that coverage is reckoned in.

use indexmap::IndexSet;

use super::Compiler;
use crate::asset::{JointId, Rig};
use crate::blueprint::report::child;
use crate::blueprint::{self as format, Names};
use crate::graph::compiled::{Mask, MaskCoverage, NONE};

impl Compiler<'_> {
    pub(super) fn compile_masks(&mut self) {
        let masks = &self.blueprint.masks;
        let weights: Vec<Vec<f32>> =
            masks.iter().map(|(name, mask)| self.weights(&child("masks", name), mask)).collect();
        let classes = classes(&weights, self.asset.rig().len());
        for (name, weights) in masks.keys().zip(&weights) {
            let classes_where = |holds: fn(f32) -> bool| {
                let joints = weights.iter().zip(&classes).filter(|(weight, _)| holds(**weight));
                joints.fold(0, |bits, (_, class)| bits | class)
            };
            let coverage = MaskCoverage {
                touches: classes_where(|weight| weight > 0.0),
                fills: !classes_where(|weight| weight < 1.0),
                root: weights[self.root_joint.map_or(0, JointId::index)],
            };
            match self.asset.add_mask(weights) {
                Ok(id) => self.masks.push(Mask { id, name: self.symbols.intern(name), coverage }),
                Err(error) => self.report.absorb(&child("masks", name), error),
            }
        }
    }

    /// The index of the mask called `name`, or `NONE`.
    pub(super) fn mask_index(&mut self, place: &str, name: Option<&String>) -> u16 {
        let (place, known) = (child(place, "mask"), self.blueprint.masks.keys());
        let index = name.and_then(|name| self.report.find(&place, "mask", name, known));
        index.map_or(NONE, |index| index as u16)
    }

    pub(super) fn mask(&mut self, place: &str, name: Option<&String>) -> Option<Mask> {
        let index = self.mask_index(place, name);
        self.masks.get(usize::from(index)).copied()
    }

    fn weights(&mut self, place: &str, mask: &format::Mask) -> Vec<f32> {
        let mut all_known = true;
        let mut find = |compiler: &mut Self, key: &str, names: &[String]| {
            let place = child(place, key);
            let joints: Vec<_> =
                names.iter().filter_map(|name| compiler.joint(&place, name)).collect();
            all_known &= joints.len() == names.len();
            joints
        };
        let [from, alone, excluded] =
            [("from", &mask.from), ("joints", &mask.joints), ("exclude", &mask.exclude)]
                .map(|(key, names): (_, &Names)| find(self, key, names.as_slice()));
        let ends = find(self, "ramp", mask.ramp.as_ref().map_or(&[], |ends| ends));
        let mut single = Vec::new();
        for (name, &weight) in &mask.weights {
            let key = child("weights", name);
            let weight = self.report.unit(&child(place, &key), weight);
            single.extend(find(self, &key, std::slice::from_ref(name)).pop().zip(Some(weight)));
        }

        let rig = self.asset.rig();
        let joints = MaskJoints { from, alone, ends, single, excluded };
        let (weights, is_chain) = joints.weights(rig);
        if let [first, last] = joints.ends[..]
            && !is_chain
        {
            let cause = format!("`{}` is not below `{}`", rig.name(last), rig.name(first));
            self.report.error(&child(place, "ramp"), cause, "name the joint nearer the root first");
            all_known = false;
        }
        if all_known && weights.iter().all(|&weight| weight == 0.0) {
            let mend = "give it `from` or `joints`, and exclude less than that";
            self.report.error(place, "the mask selects nothing", mend);
        }
        weights
    }
}

/// The joints that the keys of a mask name.
pub(crate) struct MaskJoints {
    pub from: Vec<JointId>,
    pub alone: Vec<JointId>,
    /// Those of its ramp.
    pub ends: Vec<JointId>,
    pub single: Vec<(JointId, f32)>,
    pub excluded: Vec<JointId>,
}

impl MaskJoints {
    /// Each joint's weight, and whether the ends of any ramp are those of a chain.
    pub fn weights(&self, rig: &Rig) -> (Vec<f32>, bool) {
        let Self { from, alone, ends, single, excluded } = self;
        let only_excludes =
            !excluded.is_empty() && [from.len(), alone.len(), ends.len(), single.len()] == [0; 4];
        let mut weights = vec![f32::from(only_excludes); rig.len()];
        fill_below(rig, from.iter().map(|&top| (top, 1.0)), &mut weights);
        alone.iter().for_each(|joint| weights[joint.index()] = 1.0);
        let is_chain = match ends[..] {
            [first, last] => ramp(rig, first, last, &mut weights),
            _ => true,
        };
        single.iter().for_each(|&(joint, weight)| weights[joint.index()] = weight);
        fill_below(rig, excluded.iter().map(|&top| (top, 0.0)), &mut weights);
        (weights, is_chain)
    }
}

/// Gives each joint the weight of the nearest of `tops` at or above it, if there is one.
fn fill_below(rig: &Rig, tops: impl Iterator<Item = (JointId, f32)>, weights: &mut [f32]) {
    let mut given = vec![None; rig.len()];
    tops.for_each(|(top, weight)| given[top.index()] = Some(weight));
    for joint in rig.joints() {
        let nearest = given[joint.index()].or_else(|| given[rig.parent(joint)?.index()]);
        given[joint.index()] = nearest;
        weights[joint.index()] = nearest.unwrap_or(weights[joint.index()]);
    }
}

/// Whether `first` and `last` are the ends of a chain.
fn ramp(rig: &Rig, first: JointId, last: JointId, weights: &mut [f32]) -> bool {
    let upwards: Vec<_> = rig.lineage(Some(last)).collect();
    let Some(top) = upwards.iter().position(|&joint| joint == first) else { return false };
    let steps = (1..).zip(upwards[..=top].iter().rev());
    fill_below(rig, steps.map(|(step, &joint)| (joint, step as f32 / (top + 1) as f32)), weights);
    true
}

/// Each joint's class, as a bit. Classes past the last share its bit, which only hides less.
fn classes(masks: &[Vec<f32>], joints: usize) -> Vec<u64> {
    let mut known = IndexSet::new();
    let class = |joint: usize| {
        let treatment = masks.iter().map(|mask| (mask[joint] > 0.0, mask[joint] < 1.0));
        1 << known.insert_full(treatment.collect::<Vec<_>>()).0.min(63)
    };
    (0..joints).map(class).collect()
}
