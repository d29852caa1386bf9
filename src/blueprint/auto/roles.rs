//! Guesses what clips are for from their names.

use crate::asset::Model;
use crate::import::analysis::{Words, bare_name};

/// The words that give a role away, the surest first.
pub(super) type Role = &'static [&'static str];

pub(super) const IDLE: Role =
    &["idle", "idling", "survey", "stand", "standing", "breathing", "hover"];
pub(super) const ATTACK: Role = &[
    "attack",
    "attacking",
    "slash",
    "chop",
    "swing",
    "punch",
    "punching",
    "bite",
    "headbut",
    "headbutt",
    "kick",
    "shoot",
    "fire",
    "spit",
    "throw",
];
pub(super) const HIT: Role =
    &["hit", "hitreact", "hurt", "flinch", "damage", "damaged", "impact", "react"];
pub(super) const DEATH: Role = &["death", "die", "dying", "dead", "defeat"];

/// Ways to travel on foot, slowest first, each with a typical speed in body heights a second.
pub(super) const GAITS: [(Role, f32); 5] = [
    (&["walk", "walking"], 0.7),
    (&["strafe", "strafing"], 1.2),
    (&["jog", "jogging", "trot"], 1.5),
    (&["run", "running", "gallop"], 2.2),
    (&["sprint", "sprinting"], 3.2),
];
/// For creatures that have none of those.
const OFF_FOOT: Role = &["fly", "flying", "flap", "swim", "swimming", "crawl", "slither", "move"];

/// Each with its bearing in degrees.
const DIRECTIONS: [(Role, f32); 3] = [
    (&["left", "l"], -90.0),
    (&["right", "r"], 90.0),
    (&["back", "backward", "backwards", "bwd"], 180.0),
];

/// Words that do not make a clip any more special.
const FILLER: [&str; 16] = [
    "a", "b", "c", "loop", "cycle", "h", "melee", "anim", "root", "armature", "forward", "fwd",
    "front", "in", "place", "strafe",
];

/// The role that a state, node or montage of this name plays.
pub(super) fn named(name: &str) -> Option<Role> {
    let (words, gaits) = (Words::new(name), GAITS.map(|(gait, _)| gait));
    [IDLE, ATTACK, HIT, DEATH, OFF_FOOT].into_iter().chain(gaits).find(|role| words.has(role))
}

/// A clip that moves the character.
pub(super) struct Stride {
    pub clip: usize,
    /// What its name suggests, for where its feet tell nothing.
    pub heights_a_second: f32,
    pub bearing: f32,
}

pub(super) struct Roles {
    /// Each clip's words. One of no length has none.
    names: Vec<Words>,
}

impl Roles {
    pub fn new(model: &Model) -> Self {
        let names = model.animations.iter().map(|clip| {
            let (start, end) = clip.span();
            Words::new(if end > start { bare_name(&clip.name) } else { "" })
        });
        Self { names: names.collect() }
    }

    /// How many of a clip's words are neither filler nor in one of `known`.
    fn oddness(&self, clip: usize, known: &[Role]) -> usize {
        let is_known =
            |word: &&str| FILLER.contains(word) || known.iter().any(|role| role.contains(word));
        self.names[clip].iter().filter(|word| !is_known(word)).count()
    }

    /// The clip with the surest word, and then with the plainest name.
    pub fn best(&self, role: Role) -> Option<usize> {
        let rank = |clip: usize| {
            let words = &self.names[clip];
            let sureness = role.iter().position(|word| words.has(&[word]))?;
            let is_other = role == IDLE && (words.has(HIT) || words.has(ATTACK));
            let is_special =
                words.has(&["block", "pose", "enter", "exit", "start", "end", "rm", "to"]);
            (!is_other).then_some((is_special, sureness, self.oddness(clip, &[role]), clip))
        };
        (0..self.names.len()).filter_map(rank).min().map(|(.., clip)| clip)
    }

    /// The plainest clip for each gait and direction.
    pub fn strides(&self) -> Vec<Stride> {
        let mut known: Vec<Role> = GAITS.map(|(gait, _)| gait).into();
        known.extend(DIRECTIONS.map(|(words, _)| words));
        let stride = |clip: usize| {
            let words = &self.names[clip];
            let &(_, heights_a_second) = GAITS.iter().rfind(|(gait, _)| words.has(gait))?;
            Some(Stride { clip, heights_a_second, bearing: bearing(words) })
        };
        let mut strides: Vec<Stride> = (0..self.names.len()).filter_map(stride).collect();
        let plainest = strides.iter().map(|stride| self.oddness(stride.clip, &known)).min();
        strides.retain(|stride| Some(self.oddness(stride.clip, &known)) == plainest);
        let kind =
            |stride: &Stride| (stride.bearing.abs(), stride.bearing, stride.heights_a_second);
        strides.sort_by(|a, b| kind(a).partial_cmp(&kind(b)).unwrap_or(std::cmp::Ordering::Equal));
        strides.dedup_by_key(|stride| kind(stride));
        if strides.is_empty() {
            strides.extend(self.best(OFF_FOOT).map(|clip| Stride {
                clip,
                heights_a_second: 2.0,
                bearing: 0.0,
            }));
        }
        strides
    }
}

fn bearing(words: &Words) -> f32 {
    let [left, right, back] =
        DIRECTIONS.map(|(names, degrees)| words.has(names).then_some(degrees));
    match (left.or(right), back, words.has(&["forward", "fwd"])) {
        (Some(side), Some(_), _) => side * 1.5,
        (Some(side), None, true) => side * 0.5,
        (side, back, _) => side.or(back).unwrap_or(0.0),
    }
}
