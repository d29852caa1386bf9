//! Compiles what follows the layers: steps, the face, and the places on the body.

mod attachments;
mod body;
mod face;
mod legs;
mod reach;
mod turns;

use std::collections::HashSet;

pub(super) use attachments::attach;

use super::Compiler;
use crate::asset::JointId;
use crate::blueprint::report::{child, item};
use crate::blueprint::{self as format, Blueprint, Node};
use crate::graph::compiled::procedural::{Action, OverrideState, Overrides, PoseStep, Procedural};
use crate::graph::expression::{Formula, VariableType};
use crate::limits;

/// The step being compiled.
struct Site<'p> {
    place: String,
    /// What its fields' names start with.
    field: String,
    procedural: &'p mut Procedural,
}

impl Site<'_> {
    fn at(&self, key: &str) -> String {
        child(&self.place, key)
    }

    /// Makes room in the state for `count` of a record.
    fn add_field<T>(&mut self, name: &str, count: usize) -> usize {
        self.procedural.add_field(child(&self.field, name), count * size_of::<T>() / 4)
    }
}

impl Compiler<'_> {
    pub(super) fn procedural(&mut self) -> Procedural {
        let mut procedural = Procedural::default();
        if inertializes(self.blueprint) {
            procedural.inertia = Some(procedural.add_field("inertia".into(), 1));
        }
        procedural.sockets = self.sockets();
        self.steps(&mut procedural);
        self.parts(&mut procedural);
        self.face(&mut procedural);
        procedural.given_capsules = self.capsules();
        procedural
    }

    fn steps(&mut self, procedural: &mut Procedural) {
        let steps = &self.blueprint.steps;
        if !self.report.within("steps", "steps", steps.len(), limits::STEPS) {
            return;
        }
        let (mut names, mut planted) = (HashSet::new(), Vec::new());
        for (index, step) in steps.iter().enumerate() {
            let place = item("", "steps", index);
            let (given, usual, weight, fade) = match step {
                format::PoseStep::Legs(own) => (&own.name, "legs", &own.weight, own.fade),
                format::PoseStep::Twist(own) => (&own.name, "twist", &own.weight, 0.0),
                format::PoseStep::Gaze(own) => (&own.name, "gaze", &own.weight, 0.0),
                format::PoseStep::Override(own) => (&own.name, "override", &own.weight, own.fade),
                format::PoseStep::Reach(own) => (&own.name, "reach", &own.weight, own.fade),
            };
            let name = given.as_deref().unwrap_or(usual);
            if !names.insert(name) {
                let cause = format!("an earlier step is also called `{name}`");
                self.report.error(&place, cause, "give this one a `name` of its own");
            }
            let mut site = Site { place, field: child("steps", name), procedural };
            let mut weight = self.weight(&site.at("weight"), weight);
            let fade = self.report.not_negative(&site.at("fade"), fade);
            let at = site.add_field::<f32>("weight", 1);
            let action = match step {
                format::PoseStep::Legs(own) => self.legs(&mut site, own, &mut planted),
                format::PoseStep::Twist(own) => {
                    self.turn(&mut site, own, &turns::TWIST, &mut weight)
                }
                format::PoseStep::Gaze(own) => self.turn(&mut site, own, &turns::GAZE, &mut weight),
                format::PoseStep::Override(own) => self.overrides(&mut site, own),
                format::PoseStep::Reach(own) => self.reach(&mut site, own),
            };
            let name = self.symbols.intern(name);
            procedural.steps.extend(action.map(|action| PoseStep {
                name,
                weight: weight.into(),
                fade,
                at,
                action,
            }));
        }
        let overridden = procedural.overrides().map(|step| step.joints.len()).sum();
        self.report.within("steps", "overridden joints", overridden, limits::OVERRIDES);
    }

    /// The three axes of a vector expression.
    pub(super) fn vector(&mut self, place: &str, text: &str) -> Option<[Formula; 3]> {
        let vector = self.checker(place).of_type(text, VariableType::Vector)?;
        Some([0, 1, 2].map(|axis| vector.axis(axis).into()))
    }

    /// The joints, unless a name is unknown.
    fn all_joints<'n>(
        &mut self,
        place: &str,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Option<Vec<JointId>> {
        let found: Vec<_> = names.into_iter().map(|name| self.joint(place, name)).collect();
        found.into_iter().collect()
    }

    fn overrides(&mut self, site: &mut Site, written: &format::Overrides) -> Option<Action> {
        let mut joints = self.all_joints(&site.at("joints"), written.joints.as_slice())?;
        if joints.is_empty() {
            let mend = "list the `joints` that the host will place";
            self.report.error(&site.place, "the step overrides no joint", mend);
        }
        joints.sort();
        joints.dedup();
        let rig = self.asset.rig();
        for (earlier, step) in site.procedural.named_overrides() {
            let Some(&(joint, _)) =
                step.joints.iter().find(|own| joints.binary_search(&own.0).is_ok())
            else {
                continue;
            };
            let (joint, earlier) = (rig.name(joint), self.symbols.name(earlier));
            let cause = format!(
                "the step `{earlier}` also lists `{joint}`, and `override_joint` sets only the first"
            );
            self.report.warn(&site.at("joints"), cause, "name the step with `override_joint_in`");
            break;
        }
        let with_field =
            |joint| (joint, site.add_field::<OverrideState>(&child("joints", rig.name(joint)), 1));
        let joints = joints.into_iter().map(with_field).collect();
        Some(Action::Override(Overrides { space: written.space, joints }))
    }
}

fn inertializes(blueprint: &Blueprint) -> bool {
    let of_node = |node: &Node| match node {
        Node::Select(select) => select.inertialize.is_some(),
        Node::StateMachine(machine) => {
            machine.transitions.iter().any(|way| way.inertialize.is_some())
        }
        Node::Clip(_) | Node::Set(_) | Node::BlendSpace(_) | Node::Layers(_) => false,
    };
    blueprint.nodes.values().any(of_node)
        || blueprint.montages.values().any(|montage| montage.inertialize.is_some())
        || blueprint.linking.as_ref().is_some_and(|linking| linking.inertialize.is_some())
}
