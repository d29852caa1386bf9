//! Guesses what clips are for from their names.

use crate::asset::Model;
use crate::import::analysis::{Words, bare_name};

/// The words that name a role, the surest first.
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
    "kicking",
    "stab",
    "stabbing",
    "shooting",
    "firing",
];
pub(super) const HIT: Role =
    &["hit", "hitreact", "hurt", "flinch", "damage", "damaged", "impact", "react", "reaction"];
pub(super) const DEATH: Role = &["death", "die", "dying", "dead", "defeat"];
pub(super) const JUMP: Role = &["jump", "jumping", "leap"];
pub(super) const FALL: Role = &["fall", "falling", "airborne"];
pub(super) const LAND: Role = &["land", "landing"];

const STRAFE: Role = &["strafe", "strafing"];
/// Ways to travel on foot, slowest first, each with a typical speed in body heights a second.
const GAITS: [(Role, f32); 5] = [
    (&["walk", "walking"], 0.7),
    (STRAFE, 1.2),
    (&["jog", "jogging", "trot"], 1.5),
    (&["run", "running", "gallop"], 2.2),
    (&["sprint", "sprinting"], 3.2),
];
/// For creatures that have none of those.
const OFF_FOOT: Role = &["fly", "flying", "flap", "swim", "swimming", "crawl", "slither", "move"];
const FAST: Role = &["fast", "quick"];

/// Each with its bearing in degrees.
const DIRECTIONS: [(Role, f32); 3] = [
    (&["left", "l"], -90.0),
    (&["right", "r"], 90.0),
    (&["back", "backward", "backwards", "bwd"], 180.0),
];

/// Words that do not make a clip any more special.
const FILLER: [&str; 20] = [
    "a", "b", "c", "loop", "cycle", "h", "melee", "anim", "root", "armature", "forward", "fwd",
    "front", "in", "place", "strafe", "normal", "slow", "standard", "basic",
];

/// The role that a state, node or montage of this name plays.
pub(super) fn named(name: &str) -> Option<Role> {
    let (words, gaits) = (Words::new(name), GAITS.map(|(gait, _)| gait));
    let roles = [IDLE, ATTACK, HIT, DEATH, OFF_FOOT].into_iter().chain(gaits);
    roles.chain([LAND, FALL, JUMP]).find(|role| words.has(role))
}

/// A clip that moves the character.
#[derive(Clone, Copy)]
pub(super) struct Travel {
    pub clip: usize,
    /// What its name suggests, for where its feet tell nothing.
    pub heights_a_second: f32,
    /// In degrees to the right of forward, by its name.
    pub bearing: f32,
    /// Whether its name says neither walk nor run.
    pub is_strafe: bool,
}

impl Travel {
    pub fn is_forward(&self) -> bool {
        self.bearing == 0.0 && !self.is_strafe
    }
}

pub(super) struct Roles {
    /// Each clip's words. One of no length has none.
    names: Vec<Words>,
}

impl Roles {
    pub fn new(model: &Model) -> Self {
        let names = model
            .animations
            .iter()
            .map(|clip| Words::new(if clip.duration() > 0.0 { bare_name(&clip.name) } else { "" }));
        Self { names: names.collect() }
    }

    /// How many of a clip's words are neither filler nor in one of `known`.
    fn extra_words(&self, clip: usize, known: &[Role]) -> usize {
        let is_known =
            |word: &&str| FILLER.contains(word) || known.iter().any(|role| role.contains(word));
        self.names[clip].iter().filter(|word| !is_known(word)).count()
    }

    /// The clip with the surest word, and then with the plainest name. A creature that only swims
    /// or flies does so to idle too.
    pub fn best(&self, role: Role) -> Option<usize> {
        let rank = |clip: usize| {
            let words = &self.names[clip];
            let is_landing = words.has(JUMP) && words.has(&["toidle"]);
            let is_air_loop = words.has(JUMP) && words.has(&["idle", "loop"]) && !is_landing;
            let sureness = role.iter().position(|word| words.has(&[word]));
            let is_implied = (role == FALL && is_air_loop) || (role == LAND && is_landing);
            let sureness = sureness.or(is_implied.then_some(role.len()))?;
            let starts = words.has(&["start", "up"]);
            let is_special = match role {
                JUMP => is_air_loop || !starts,
                _ => words.has(&["block", "pose", "enter", "exit", "start", "end", "rm", "to"]),
            };
            let length = (self.extra_words(clip, &[role]), words.iter().count());
            let rank = (is_special, sureness, length, clip);
            (!is_for_another_role(words, role)).then_some(rank)
        };
        let best = (0..self.names.len()).filter_map(rank).min().map(|(.., clip)| clip);
        if best.is_none() && role == IDLE && self.on_foot().is_empty() {
            return self.best(OFF_FOOT);
        }
        best
    }

    /// The plainest clip for each gait and direction: by bearing, and then from slow to fast.
    pub fn travels(&self) -> Vec<Travel> {
        let on_foot = self.on_foot();
        let Some(gentle) = self.best(OFF_FOOT).filter(|_| on_foot.is_empty()) else {
            return on_foot;
        };
        let is_fast = |&clip: &usize| self.names[clip].has(OFF_FOOT) && self.names[clip].has(FAST);
        let fast = (0..self.names.len()).filter(is_fast).find(|&clip| clip != gentle);
        let travel = |(clip, heights_a_second)| Travel {
            clip,
            heights_a_second,
            bearing: 0.0,
            is_strafe: false,
        };
        [(gentle, 2.0)].into_iter().chain(fast.map(|clip| (clip, 4.0))).map(travel).collect()
    }

    fn on_foot(&self) -> Vec<Travel> {
        let mut known: Vec<Role> = GAITS.map(|(gait, _)| gait).into();
        known.extend(DIRECTIONS.map(|(words, _)| words));
        known.extend([FAST, &["standing"]]);
        let travel = |clip: usize| {
            let words = &self.names[clip];
            let &(gait, heights_a_second) = GAITS.iter().rfind(|(gait, _)| words.has(gait))?;
            let loops = ![JUMP, FALL, LAND, DEATH].iter().any(|role| words.has(role));
            let is_strafe = gait == STRAFE;
            loops.then(|| Travel { clip, heights_a_second, bearing: bearing(words), is_strafe })
        };
        let mut travels: Vec<Travel> = (0..self.names.len()).filter_map(travel).collect();
        let plainest = travels.iter().map(|own| self.extra_words(own.clip, &known)).min();
        travels.retain(|own| Some(self.extra_words(own.clip, &known)) == plainest);
        let kind = |own: &Travel| (own.bearing.abs(), own.bearing, own.heights_a_second);
        travels.sort_by(|a, b| kind(a).partial_cmp(&kind(b)).unwrap_or(std::cmp::Ordering::Equal));
        travels.dedup_by_key(|own| kind(own));
        travels
    }
}

/// Whether a name with a word of `role` means something else, as `Falling Idle` is no idle.
fn is_for_another_role(words: &Words, role: Role) -> bool {
    let is_travel = !words.has(&["idle"]) && GAITS.iter().any(|(gait, _)| words.has(gait));
    let others: &[Role] = match role {
        IDLE if is_travel => return true,
        IDLE => &[HIT, ATTACK, DEATH, JUMP, FALL, LAND],
        JUMP => &[HIT, ATTACK, DEATH, FALL, LAND, &["toidle"]],
        FALL => &[HIT, ATTACK, DEATH, LAND, &["over", "flat", "down", "back"]],
        LAND => &[HIT, ATTACK, DEATH],
        OFF_FOOT => &[HIT, DEATH],
        _ => &[],
    };
    others.iter().any(|other| words.has(other))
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
