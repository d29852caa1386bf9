//! Everything compiled that follows a kind's layers: inertialization, steps, a face and a body.
//!
//! Their state is the last of a character's words. Each `at` here counts from the first of those,
//! and a kind that uses none of this has none.

mod capsules;
mod face;
mod steps;

use std::ops::Range;
use std::sync::OnceLock;

use glam::Affine3A;

pub(crate) use capsules::{Capsule, Capsules, REGIONS, Region};
pub(crate) use face::{
    Blink, Expression, ExpressionState, Face, FaceState, Morphs, RestFaces, Talk, VISEMES,
};
pub(crate) use steps::{
    Action, Goal, Legs, LegsState, OverrideState, Overrides, PoseStep, Reach, ReachGoal, Turn,
    TurnJoint,
};

use super::{Graph, Symbol};
use crate::asset::{Asset, JointId};
use crate::graph::bounds::KindBounds;
use crate::graph::expression::Condition;
use crate::graph::winding::Winding;

#[derive(Debug, Default)]
pub(crate) struct Procedural {
    /// The state's words, by names that outlive a compilation. All zeros is a valid state.
    pub fields: Vec<(String, Range<usize>)>,
    /// The word with the seconds left of the live offsets, if any switch inertializes.
    pub inertia: Option<usize>,
    /// Set once the clips are packed, if blends of them can pass half a turn.
    pub winding: Option<Winding>,
    pub steps: Vec<PoseStep>,
    pub face: Option<Face>,
    /// The word of each clip curve that moves morph targets, among all of a character's words.
    pub curve_morphs: Vec<(usize, Morphs)>,
    pub parts: Vec<Part>,
    /// Those of the blueprint, then one for each joint with a name of its own.
    pub sockets: Vec<Socket>,
    pub given_capsules: Vec<Capsule>,
    /// Worked out by the first query that needs them.
    pub capsules: OnceLock<Capsules>,
    /// Worked out by the first query or culled frame.
    pub bounds: OnceLock<KindBounds>,
}

impl Procedural {
    /// How many words each character has for it.
    #[inline]
    pub fn words(&self) -> usize {
        self.fields.last().map_or(0, |(_, words)| words.end)
    }

    /// Makes room in the state, and says where.
    pub fn add_field(&mut self, name: String, words: usize) -> usize {
        let start = self.words();
        self.fields.push((name, start..start + words));
        start
    }

    pub fn legs(&self) -> impl Iterator<Item = &Legs> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Legs(legs) => Some(legs),
            _ => None,
        })
    }

    pub fn reaches(&self) -> impl Iterator<Item = &Reach> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Reach(reach) => Some(&**reach),
            _ => None,
        })
    }

    /// Finds which way each reaching limb bends, once the clips are packed.
    pub fn measure_limbs(&mut self, asset: &Asset) {
        for step in &mut self.steps {
            if let Action::Reach(reach) = &mut step.action {
                reach.limb.follow_clips(asset);
            }
        }
    }

    pub fn overrides(&self) -> impl Iterator<Item = &Overrides> {
        self.named_overrides().map(|(_, overrides)| overrides)
    }

    pub fn named_overrides(&self) -> impl Iterator<Item = (Symbol, &Overrides)> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Override(overrides) => Some((step.name, overrides)),
            _ => None,
        })
    }
}

impl Graph {
    /// The name of each curve that moves morph targets.
    pub(crate) fn morph_curve_names(&self) -> impl Iterator<Item = &str> + Clone {
        let (curves, first) = (&self.vocabulary.curves, self.vocabulary.curve_word(0));
        self.procedural.curve_morphs.iter().map(move |(word, _)| curves[word - first].as_str())
    }

    pub(crate) fn capsules(&self) -> &Capsules {
        self.procedural.capsules.get_or_init(|| Capsules::new(self))
    }
}

#[derive(Debug)]
pub(crate) struct Part {
    pub name: Symbol,
    /// An index into the graph's mesh sets.
    pub meshes: usize,
    pub hidden: Condition,
    /// Not 0 while the host hides it.
    pub at: usize,
}

#[derive(Debug)]
pub(crate) struct Socket {
    pub name: Symbol,
    pub joint: JointId,
    pub offset: Affine3A,
    /// Its matrix in the palette. A joint that no socket names has none.
    pub palette_index: Option<usize>,
}
