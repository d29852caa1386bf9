//! What a blueprint with animation sets gets for free: a slot to play them in, and a ready state
//! machine for the standard names.
//!
//! Both are added as ordinary blueprint entries, so they are checked, traced and drawn like any other.

use crate::blueprint::{
    Blueprint, Layer, Names, Node, SetPlayer, State, StateMachine, Transition, Trigger, Variable,
};

/// Where sets play on request.
pub(super) const SET_SLOT: &str = "sets";
/// The node of the ready machine.
const MACHINE: &str = "standard";

/// The states that last while a condition holds, the strongest first, each with the sets to show
/// where its own is missing. Every list ends in `Idle`.
const LASTING: [(&str, &str, &[&str]); 19] = [
    (
        "FlyBackward",
        "flying && speed > 0.2 && backward",
        &["Fly", "FlyIdle", "WalkBackward", "Walk"],
    ),
    ("FlyFast", "flying && speed > 0.2 && running", &["Fly", "FlyIdle", "Run", "Walk"]),
    ("Fly", "flying && speed > 0.2", &["FlyFast", "FlyIdle", "Walk", "Run"]),
    ("FlyIdle", "flying", &["Fly"]),
    (
        "SwimBackward",
        "swimming && speed > 0.2 && backward",
        &["Swim", "SwimIdle", "WalkBackward", "Walk"],
    ),
    ("SwimFast", "swimming && speed > 0.2 && running", &["Swim", "SwimIdle", "Run", "Walk"]),
    ("Swim", "swimming && speed > 0.2", &["SwimFast", "SwimIdle", "Walk", "Run"]),
    ("SwimIdle", "swimming", &["Swim"]),
    ("Fall", "falling", &["Jump"]),
    ("JumpRun", "jumping && speed > 0.2 && running", &["JumpWalk", "Jump", "Fall", "Run", "Walk"]),
    ("JumpWalk", "jumping && speed > 0.2", &["Jump", "JumpRun", "Fall", "Walk", "Run"]),
    ("Jump", "jumping", &["JumpWalk", "Fall"]),
    (
        "CrouchWalkBackward",
        "crouching && speed > 0.2 && backward",
        &["CrouchWalk", "WalkBackward", "Walk", "Run"],
    ),
    ("CrouchWalk", "crouching && speed > 0.2", &["Walk", "Run"]),
    ("Crouch", "crouching", &[]),
    ("WalkBackward", "speed > 0.2 && backward", &["Walk", "Run"]),
    ("Run", "speed > 0.2 && running", &["Walk"]),
    ("Walk", "speed > 0.2", &["Run"]),
    ("Idle", "true", &[]),
];

/// The sets that play once, each with its trigger.
const GESTURES: [(&str, &str); 5] = [
    ("Hurt", "hurt"),
    ("Alerted", "alerted"),
    ("Roar", "roar"),
    ("Search", "search"),
    ("Eat", "eat"),
];

const FLAGS: [&str; 9] = [
    "running",
    "backward",
    "crouching",
    "jumping",
    "falling",
    "swimming",
    "flying",
    "sleeping",
    "dead",
];

pub(super) fn complete(blueprint: &mut Blueprint) {
    if blueprint.sets.is_empty() {
        return;
    }
    if blueprint.layers.is_empty() {
        blueprint.layers.push(Layer { pose: Some(MACHINE.into()), ..Layer::default() });
    }
    let wants_machine = any_layer(blueprint, |layer| layer.pose.as_deref() == Some(MACHINE));
    if wants_machine && !blueprint.nodes.contains_key(MACHINE) {
        add_machine(blueprint);
    }
    let wants_slot = blueprint.sets.values().any(|set| set.slot.is_none());
    if wants_slot && !any_layer(blueprint, |layer| layer.slot.as_deref() == Some(SET_SLOT)) {
        blueprint.layers.push(Layer { slot: Some(SET_SLOT.into()), ..Layer::default() });
    }
}

fn any_layer(blueprint: &Blueprint, holds: impl Fn(&Layer) -> bool) -> bool {
    let nested = blueprint.nodes.values().flat_map(|node| match node {
        Node::Layers(stack) => stack.layers.as_slice(),
        _ => &[],
    });
    blueprint.layers.iter().chain(nested).any(holds)
}

fn add_machine(blueprint: &mut Blueprint) {
    let flags = FLAGS.map(|name| (name, Variable::Bool(false)));
    let triggers = GESTURES.map(|(_, name)| (name, Variable::Trigger(Trigger::Trigger)));
    for (name, variable) in
        [("speed", Variable::Float(0.0))].into_iter().chain(flags).chain(triggers)
    {
        blueprint.variables.entry(name.into()).or_insert(variable);
    }
    let mut builder = Builder { blueprint, machine: StateMachine::default() };
    let lasting = builder.lasting_states();
    builder.death_and_sleep(&lasting);
    builder.gestures(&lasting);
    builder.link(&lasting, "settle", "true", 0);
    let Builder { blueprint, machine } = builder;
    blueprint.nodes.insert(MACHINE.into(), Node::StateMachine(machine));
}

struct Builder<'a> {
    blueprint: &'a mut Blueprint,
    machine: StateMachine,
}

impl Builder<'_> {
    fn has(&self, set: &str) -> bool {
        self.blueprint.sets.get(set).is_some_and(|set| !set.animations.is_empty())
    }

    /// Adds a state named after its set. With no such set it shows the rest pose.
    fn add_state(&mut self, set: &str) {
        let mut pose = String::new();
        if self.has(set) {
            pose = format!("{MACHINE}.{set}");
            let is_gait = set.contains("Walk") || set.contains("Run");
            let sync = (is_gait && !set.starts_with("Jump")).then(|| MACHINE.to_owned());
            self.blueprint
                .nodes
                .insert(pose.clone(), Node::Set(SetPlayer { set: set.into(), sync }));
        }
        self.machine.states.insert(set.into(), State::Pose(pose));
    }

    fn link(&mut self, from: &[&str], to: &str, when: &str, priority: i32) {
        let (from, when) = (Names::from_iter(from.iter().copied()), Some(when.to_owned()));
        let transition =
            Transition { from, to: to.into(), when, priority, ..Transition::default() };
        self.machine.transitions.push(transition);
    }

    /// Adds the lasting states, and the conduit `settle`, which leads to the one that fits.
    fn lasting_states(&mut self) -> Vec<&'static str> {
        self.machine.conduits.insert("settle".into(), "true".into());
        let any_lasting = LASTING.iter().rev().map(|row| row.0).find(|set| self.has(set));
        let idle = any_lasting.unwrap_or("Idle");
        let mut states = vec![idle];
        self.add_state(idle);
        for (own, when, fallbacks) in LASTING {
            let set =
                [own].iter().chain(fallbacks).copied().find(|set| self.has(set)).unwrap_or(idle);
            if !states.contains(&set) {
                states.push(set);
                self.add_state(set);
            }
            self.link(&["settle"], set, when, 0);
        }
        states
    }

    fn death_and_sleep(&mut self, lasting: &[&str]) {
        if let Some(&death) = ["Death", "Laydown"].iter().find(|set| self.has(set)) {
            self.add_state(death);
            let pose = self.machine.states.shift_remove(death).unwrap_or("".into());
            self.machine.states.insert("Death".into(), pose);
            self.link(&["*"], "Death", "dead", 3);
            self.link(&["Death"], "settle", "!dead", 0);
        }
        let lying: Vec<&str> =
            ["Laydown", "Sleep"].into_iter().filter(|set| self.has(set)).collect();
        let Some(first) = lying.first() else { return };
        lying.iter().for_each(|set| self.add_state(set));
        self.link(lasting, first, "sleeping", 1);
        if self.has("Wake") {
            self.add_once("Wake");
        }
        self.link(&lying, if self.has("Wake") { "Wake" } else { "settle" }, "!sleeping", 0);
        if let [laydown, sleep] = lying[..] {
            self.link(&[laydown], sleep, "time_left <= 0", 0);
        }
    }

    /// Adds a state that gives way to a lasting one when its clip ends.
    fn add_once(&mut self, set: &str) {
        self.add_state(set);
        self.link(&[set], "settle", "time_left <= 0", 0);
    }

    fn gestures(&mut self, lasting: &[&str]) {
        if self.has("Spawn") {
            self.add_once("Spawn");
            self.machine.entry = Some("Spawn".into());
        }
        let gestures: Vec<_> = GESTURES.into_iter().filter(|(set, _)| self.has(set)).collect();
        gestures.iter().for_each(|(set, _)| self.add_once(set));
        let living = self.machine.states.keys().filter(|state| *state != "Death").cloned();
        let living: Vec<String> = living.collect();
        let living: Vec<&str> = living.iter().map(String::as_str).collect();
        for (set, trigger) in gestures {
            let (from, priority) = if set == "Hurt" { (&living[..], 2) } else { (lasting, 1) };
            self.link(from, set, trigger, priority);
        }
    }
}
