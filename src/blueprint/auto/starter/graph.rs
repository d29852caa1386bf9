//! Writes a starter's variables, masks, state machine, layers and montages.

use super::samples::{self, SAME_DIRECTION, Sample};
use super::text::{Text, key, list, quoted};
use crate::asset::{Animation, Values};
use crate::blueprint::auto::measure::{markers, rounded, steps};
use crate::blueprint::auto::roles::{self, Roles};
use crate::blueprint::auto::{clip_name, masks};
use crate::import::analysis::{self, Gait, Humanoid, Skeleton, Words};

/// Whether a clip is more than a pose. Mixamo gives a character two frames of its T pose.
pub(super) fn has_motion(clip: &Animation) -> bool {
    clip.duration() > 0.1
}

/// The animation for each part of the graph.
struct Clips {
    idle: Option<usize>,
    jump: Option<usize>,
    fall: Option<usize>,
    land: Option<usize>,
    attack: Option<usize>,
    hit: Option<usize>,
    death: Option<usize>,
}

impl Clips {
    fn choose(skeleton: &Skeleton, roles: &Roles, samples: &[Sample]) -> Self {
        let [jump, fall, land, attack, death] =
            [roles::JUMP, roles::FALL, roles::LAND, roles::ATTACK, roles::DEATH]
                .map(|role| roles.best(role));
        let land = land.filter(|_| jump.or(fall).is_some());
        let mut taken = vec![jump, fall, land, attack, death];
        taken.extend(samples.iter().map(|sample| Some(sample.travel.clip)));
        // The flinch is stored as a difference, so it can serve nothing else.
        let hit = roles.best(roles::HIT).filter(|&hit| !taken.contains(&Some(hit)));
        taken.push(hit);
        let animations = &skeleton.model.animations;
        let calmest_spare = || {
            let spare = (0..animations.len()).filter(|&clip| !taken.contains(&Some(clip)));
            let turn = |clip: usize| mean_turn(skeleton, &animations[clip]);
            spare.min_by_key(|&clip| (!has_motion(&animations[clip]), (turn(clip) * 100.0) as u32))
        };
        let slowest = samples.first().map(|sample| sample.travel.clip);
        let idle = roles.best(roles::IDLE).or_else(calmest_spare).or(slowest);
        Self { idle, jump, fall, land, attack, hit, death }
    }
}

/// How far a clip turns the joints that it keys from rest, in radians on average.
fn mean_turn(skeleton: &Skeleton, clip: &Animation) -> f32 {
    let (mut sum, mut count) = (0.0, 0_u32);
    for track in &clip.tracks {
        let Values::Rotation(keys) = &track.values else { continue };
        let rest = skeleton.locals[track.node].rotation;
        let turns = track.times.iter().map(|&time| track.sample(keys, time).angle_between(rest));
        sum += turns.sum::<f32>() / track.times.len() as f32;
        count += 1;
    }
    sum / count.max(1) as f32
}

/// The states and transitions of the locomotion machine, each as its TOML.
#[derive(Default)]
struct Machine {
    states: Vec<String>,
    transitions: Vec<String>,
}

impl Machine {
    fn transition(&mut self, from: &[&str], to: &str, when: &str, rest: &str) {
        let from = match from {
            [only] => quoted(only),
            several => list(several.iter().map(|state| quoted(state))),
        };
        self.transitions.push(format!("from = {from}, to = \"{to}\", when = \"{when}\", {rest}"));
    }
}

pub(super) struct Graph<'a> {
    skeleton: &'a Skeleton<'a>,
    text: &'a mut Text,
    legs: Vec<analysis::Leg>,
    samples: Vec<Sample>,
    clips: Clips,
    /// The tops of the upper body, if an attack can leave the legs to walk.
    upper: Vec<String>,
}

impl<'a> Graph<'a> {
    pub fn new(skeleton: &'a Skeleton, text: &'a mut Text) -> Self {
        let (legs, roles) = (analysis::legs(skeleton), Roles::new(skeleton.model));
        let samples = samples::place(skeleton, &legs, roles.travels());
        let clips = Clips::choose(skeleton, &roles, &samples);
        let upper =
            Humanoid::of(skeleton).map(|_| masks::tops(skeleton, "upper")).unwrap_or_default();
        Self { skeleton, text, legs, samples, clips, upper }
    }

    pub fn write(mut self) {
        self.variables();
        self.masks();
        self.blend_space();
        self.machine();
        self.clips.attack.into_iter().for_each(|clip| self.attack(clip));
        self.clips.hit.into_iter().for_each(|clip| self.hit(clip));
    }

    fn clip(&self, index: usize) -> String {
        quoted(&clip_name(self.skeleton.model, index))
    }

    /// A node's name, which must not hide a clip's.
    fn node(&self, name: &str) -> String {
        let is_taken = self.skeleton.model.animations.iter().any(|clip| clip.name == name);
        if is_taken { self.node(&format!("{name}_node")) } else { name.to_owned() }
    }

    fn has_directions(&self) -> bool {
        let differs = |own: &Sample| (own.degrees - self.samples[0].degrees).abs() > SAME_DIRECTION;
        self.samples.iter().any(differs)
    }

    fn variables(&mut self) {
        let Clips { jump, fall, death, .. } = self.clips;
        let variables = [
            (
                !self.samples.is_empty(),
                "speed = 0.0  # over the ground, in the model's units a second",
            ),
            (
                self.has_directions(),
                "direction = 0.0  # of travel, against facing: -90 is left, 90 is right",
            ),
            (jump.is_some(), "jumping = false  # from take-off until it lands or falls"),
            (fall.is_some(), "falling = false"),
            (death.is_some(), "dead = false"),
        ];
        self.text.line("\n# What the game sets.\n[variables]");
        variables.iter().filter(|own| own.0).for_each(|(_, line)| self.text.line(line));
    }

    fn masks(&mut self) {
        self.text.line("\n# Each takes its joints with all below them. `from = \"auto\"` guesses again.\n[masks]");
        for part in ["upper", "lower", "head", "left_arm", "right_arm"] {
            let tops =
                if part == "upper" { self.upper.clone() } else { masks::tops(self.skeleton, part) };
            if !tops.is_empty() {
                let tops = list(tops.iter().map(|top| quoted(top)));
                self.text.line(format!("{part} = {{ from = {tops} }}"));
            }
        }
    }

    /// The line that takes a clip's travel out of its pose, if it travels.
    fn root_motion(&self, gait: &Gait) -> Option<String> {
        let joint = masks::joint_name(self.skeleton, gait.root_joint?)?;
        Some(format!("root_motion = {{ joint = {} }}  # it travels", quoted(&joint)))
    }

    fn blend_space(&mut self) {
        if self.samples.is_empty() {
            return;
        }
        self.text.line(
            "\n# Markers keep blended clips in step. They and the notifies lie where feet land;",
        );
        self.text
            .line("# `markers = \"auto\"` and `notifies = \"auto\"` measure that at each load.");
        for Sample { travel, gait, .. } in &self.samples {
            self.text.line(format!("[clips.{}]", key(&self.clip(travel.clip))));
            self.text.marks("markers", &markers(gait, &self.legs));
            self.text.marks("notifies", &steps(gait));
            self.root_motion(gait).into_iter().for_each(|line| self.text.line(line));
            self.text.line("");
        }
        self.text.line("# Each sample lies where its feet do not slide; `at = \"auto\"` measures that at each load.");
        self.text.line(format!("[nodes.{}]\ntype = \"blend_space\"", self.node("move")));
        let has_directions = self.has_directions();
        let around =
            if has_directions { "{ input = \"direction\", wrap = [-180, 180] }, " } else { "" };
        self.text.line(format!("axes = [{around}{{ input = \"speed\" }}]\nsamples = ["));
        for Sample { travel, degrees, speed, guess, .. } in &self.samples {
            let at = if has_directions {
                format!("[{degrees}, {speed:?}]")
            } else {
                format!("{speed:?}")
            };
            let note = guess.map(|why| format!("  # a guess: {why}")).unwrap_or_default();
            self.text.line(format!("  {{ clip = {}, at = {at} }},{note}", self.clip(travel.clip)));
        }
        self.text.line("]");
    }

    /// Writes a node that plays a clip once, and returns its quoted name.
    fn play_once(&mut self, name: &str, clip: usize) -> String {
        let (node, clip) = (self.node(name), self.clip(clip));
        self.text
            .line(format!("\n[nodes.{node}]\ntype = \"clip\"\nclip = {clip}\nlooping = false"));
        quoted(&node)
    }

    fn machine(&mut self) {
        let mut machine = Machine::default();
        let idle = self.clips.idle.map_or(quoted(""), |clip| self.clip(clip));
        machine.states.push(format!("idle = {idle}"));
        let slowest = self.samples.iter().map(|sample| sample.speed).reduce(f32::min);
        let moving = slowest.map(|speed| rounded(0.2 * speed));
        if let Some(moving) = moving {
            machine.states.push(format!("move = \"{}\"", self.node("move")));
            machine.transition(&["idle"], "move", &format!("speed > {moving}"), "crossfade = 0.2");
            machine.transition(
                &["move"],
                "idle",
                &format!("speed <= {moving}"),
                "crossfade = 0.25",
            );
        }
        self.air_states(&mut machine, moving);
        if let Some(clip) = self.clips.death {
            machine.states.push(format!("dead = {}", self.play_once("die", clip)));
            machine.transition(&["*"], "dead", "dead", "crossfade = 0.1, priority = 10");
            machine.transition(&["dead"], "idle", "!dead", "crossfade = 0.3");
        }
        let node = self.node("locomotion");
        self.text.line(format!("\n[nodes.{node}]\ntype = \"state_machine\"\nentry = \"idle\""));
        self.text.line(format!("states = {{ {} }}\ntransitions = [", machine.states.join(", ")));
        machine.transitions.iter().for_each(|own| self.text.line(format!("  {{ {own} }},")));
        self.text.line(
            "]\n\n# Layers fold from first to last. A slot is where the game plays montages.",
        );
        self.text.line(format!("[[layers]]\npose = \"{node}\""));
    }

    /// Jumping, falling and landing. `moving` is the speed above which it is in the state `move`.
    fn air_states(&mut self, machine: &mut Machine, moving: Option<f32>) {
        const TAKE_OFF: &str = "crossfade = 0.1, priority = 1";
        let Clips { jump, fall, land, .. } = self.clips;
        let on_ground = [Some("idle"), moving.map(|_| "move"), land.map(|_| "land")];
        let on_ground: Vec<&str> = on_ground.into_iter().flatten().collect();
        let (mut in_air, mut has_landed) = (Vec::new(), Vec::new());
        if let Some(clip) = jump {
            let gait = Gait::of(self.skeleton, &self.legs, &self.skeleton.model.animations[clip]);
            if let Some(line) = self.root_motion(&gait) {
                self.text.line(format!("\n[clips.{}]\n{line}", key(&self.clip(clip))));
            }
            machine.states.push(format!("jump = {}", self.play_once("jump", clip)));
            machine.transition(&on_ground, "jump", "jumping", TAKE_OFF);
            in_air.push("jump");
            has_landed.push("!jumping");
        }
        if let Some(clip) = fall {
            machine.states.push(format!("fall = {}", self.clip(clip)));
            machine.transition(&on_ground, "fall", "falling", TAKE_OFF);
            if jump.is_some() {
                let when = "falling || (jumping && time_left < 0.2)";
                machine.transition(&["jump"], "fall", when, "crossfade = 0.2");
            }
            in_air.push("fall");
            has_landed.push("!falling");
        }
        if in_air.is_empty() {
            return;
        }
        let has_landed = has_landed.join(" && ");
        if let Some(moving) = moving {
            let when = format!("{has_landed} && speed > {moving}");
            machine.transition(&in_air, "move", &when, "crossfade = 0.15");
        }
        machine.transition(
            &in_air,
            land.map_or("idle", |_| "land"),
            &has_landed,
            "crossfade = 0.1",
        );
        if let Some(clip) = land {
            machine.states.push(format!("land = {}", self.play_once("land", clip)));
            let or_moves = moving.map(|speed| format!(" || speed > {speed}")).unwrap_or_default();
            machine.transition(
                &["land"],
                "idle",
                &format!("time_left < 0.2{or_moves}"),
                "crossfade = 0.2",
            );
        }
    }

    fn attack(&mut self, clip: usize) {
        self.text.line("\n[[layers]]\nslot = \"attack\"");
        let needs_legs =
            Words::new(&self.skeleton.model.animations[clip].name).has(&["kick", "spin"]);
        if !self.upper.is_empty() && !needs_legs {
            self.text.line("mask = \"upper\"  # the legs go on walking");
        }
        self.montage("attack", &self.clip(clip), [0.1, 0.2]);
    }

    fn hit(&mut self, clip: usize) {
        let clip = self.clip(clip);
        self.text.line("\n# A flinch is added to the pose, so it never cuts an attack short.");
        self.text.line("[[layers]]\nslot = \"hit\"\nblend = \"additive\"");
        self.text.line(format!(
            "\n[clips.{}]\nadditive = {{ reference = \"first_frame\" }}",
            key(&clip)
        ));
        self.montage("hit", &clip, [0.05, 0.1]);
    }

    fn montage(&mut self, name: &str, clip: &str, [blend_in, blend_out]: [f32; 2]) {
        self.text.line(format!("\n[montages.{name}]\nclip = {clip}\nslot = \"{name}\""));
        self.text.line(format!("blend_in = {blend_in}\nblend_out = {blend_out}"));
        if self.clips.death.is_some() {
            self.text.line("while = \"!dead\"");
        }
    }
}
