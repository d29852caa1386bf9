//! Writes a first blueprint for a model: commented, and working as it stands.

use std::path::Path;

use glam::{EulerRot, Quat};

use super::measure::{direction, markers, rounded, steps};
use super::roles::{self, Roles, Stride};
use super::{clip_name, masks, turn};
use crate::Result;
use crate::asset::{AssetBuilder, Model};
use crate::blueprint::Mark;
use crate::import::Loaded;
use crate::import::analysis::{self, Gait, Humanoid, Skeleton, Words};

/// The text of a blueprint for a loaded model, which it names by the path `model`, and whose
/// other files it looks for under `assets`, if given.
///
/// Idle, locomotion, attack, hit and death are guessed from the clips' names, and masks from the
/// rig. Sync markers and blend samples are measured from the feet.
///
/// ```no_run
/// let loaded = throng::import::load("art/wolf.glb", &Default::default())?;
/// let text = throng::blueprint::starter(loaded, "art/wolf.glb", None)?;
/// std::fs::write("wolf.toml", text).unwrap();
/// # Ok::<(), throng::Error>(())
/// ```
pub fn starter(mut loaded: Loaded, model: &str, assets: Option<&str>) -> Result<String> {
    // What could never be packed gets no blueprint.
    let packable = AssetBuilder::new(loaded.model.clone()).map(drop);
    packable.map_err(|error| error.in_file(Path::new(model)))?;
    let mut text = Text(String::new());
    text.line(
        "# A starter blueprint, guessed from the model. Times are seconds and angles degrees.",
    );
    text.line("# Check it with `throng inspect`, and watch it with `throng view`.");
    text.line(format!("format = 1\nmodel = {}", quoted(model)));
    assets.into_iter().for_each(|assets| text.line(format!("assets = {}", quoted(assets))));
    text.face_forward(&mut loaded.model);
    text.suggestions(&loaded.model);
    if loaded.sets.is_empty() {
        Starter::new(&Skeleton::new(&loaded.model), &mut text).write();
    } else {
        let names: Vec<_> = loaded.sets.iter().map(|set| quoted(&set.name)).collect();
        text.line(format!("\n# The model brings these animation sets: {}.", names.join(", ")));
        text.line(
            "# Those with standard names make a ready state machine; the rest play on request.",
        );
        text.line("[[layers]]\npose = \"standard\"");
    }
    Ok(text.0)
}

/// A TOML string on one line, which is safe in a comment too.
fn quoted(name: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04X}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("\"{}\"", name.chars().map(escaped).collect::<String>())
}

/// A quoted name as a key, which is bare where it can be.
fn key(quoted: &str) -> &str {
    let inner = &quoted[1..quoted.len() - 1];
    let is_bare = inner.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_bare { inner } else { quoted }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

struct Text(String);

impl Text {
    fn line(&mut self, line: impl AsRef<str>) {
        self.0.extend([line.as_ref(), "\n"]);
    }

    fn face_forward(&mut self, model: &mut Model) {
        let skeleton = Skeleton::new(model);
        let facing = Humanoid::of(&skeleton).map_or(Quat::IDENTITY, |body| body.facing(&skeleton));
        let degrees = -facing.to_euler(EulerRot::YXZ).0.to_degrees().round();
        let degrees = if degrees == -180.0 { 180.0 } else { degrees };
        if degrees != 0.0 {
            self.line(format!("turn = {degrees}  # so that it faces +Z"));
            turn(model, degrees);
        }
    }

    fn suggestions(&mut self, model: &Model) {
        let props = model.meshes.iter().filter(|mesh| mesh.skin.is_none() && mesh.primitive == 0);
        let props: Vec<_> = props.map(|mesh| quoted(&model.nodes[mesh.node].name)).collect();
        if !props.is_empty() && !model.skins.is_empty() {
            self.line(format!("\n# Rigid meshes that can be left out:\n# hide = {}", list(props)));
        }
        self.line("\n# Clips from other files, or folders of them, are retargeted to this rig:");
        self.line("# clip_files = [\"Walking.glb\", \"more_clips\"]");
    }

    fn marks(&mut self, key: &str, marks: &[Mark]) {
        let mark = |mark: &Mark| format!("{{ name = {}, at = {:?} }}", quoted(&mark.name), mark.at);
        if !marks.is_empty() {
            self.line(format!("{key} = {}", list(marks.iter().map(mark))));
        }
    }
}

/// A clip's place in the locomotion blend space.
struct Sample {
    clip: usize,
    gait: Gait,
    degrees: f32,
    speed: f32,
}

struct Starter<'a> {
    skeleton: &'a Skeleton<'a>,
    text: &'a mut Text,
    legs: Vec<analysis::Leg>,
    roles: Roles,
    samples: Vec<Sample>,
    /// The tops of the upper body, if an attack can leave the legs to walk.
    upper: Vec<String>,
}

impl<'a> Starter<'a> {
    fn new(skeleton: &'a Skeleton, text: &'a mut Text) -> Self {
        let (legs, roles) = (analysis::legs(skeleton), Roles::new(skeleton.model));
        let mut samples = Vec::<Sample>::new();
        for Stride { clip, heights_a_second, bearing } in roles.strides() {
            let gait = Gait::of(skeleton, &legs, &skeleton.model.animations[clip]);
            let height = Some(skeleton.height()).filter(|height| height.is_normal()).unwrap_or(1.0);
            let (degrees, speed) = match gait.speed() {
                0.0 => (bearing, rounded(heights_a_second * height)),
                speed => (direction(&gait), rounded(speed)),
            };
            let is_apart = |other: &Sample| {
                (other.degrees - degrees).abs() > 20.0 || (other.speed - speed).abs() > 0.05 * speed
            };
            if samples.iter().all(is_apart) {
                samples.push(Sample { clip, gait, degrees, speed });
            }
        }
        let upper =
            Humanoid::of(skeleton).map(|_| masks::tops(skeleton, "upper")).unwrap_or_default();
        Self { skeleton, text, legs, roles, samples, upper }
    }

    fn clip(&self, index: usize) -> String {
        quoted(&clip_name(self.skeleton.model, index))
    }

    /// A node's name, which must not hide a clip's.
    fn node(&self, name: &str) -> String {
        let is_taken = self.skeleton.model.animations.iter().any(|clip| clip.name == name);
        if is_taken { self.node(&format!("{name}_node")) } else { name.to_owned() }
    }

    fn turns(&self) -> bool {
        self.samples.iter().any(|sample| (sample.degrees - self.samples[0].degrees).abs() > 20.0)
    }

    fn write(mut self) {
        let [attack, hit, death] =
            [roles::ATTACK, roles::HIT, roles::DEATH].map(|role| self.roles.best(role));
        let mut taken: Vec<_> = self.samples.iter().map(|sample| Some(sample.clip)).collect();
        let hit = hit.filter(|_| !taken.contains(&hit) && ![attack, death].contains(&hit));
        taken.extend([attack, hit, death]);
        let spare =
            || (0..self.skeleton.model.animations.len()).find(|&clip| !taken.contains(&Some(clip)));
        let idle = self
            .roles
            .best(roles::IDLE)
            .or_else(spare)
            .or(self.samples.first().map(|sample| sample.clip));
        self.variables(death.is_some());
        self.masks();
        self.locomotion();
        self.machine(idle, death);
        attack.into_iter().for_each(|clip| self.attack(clip, death.is_some()));
        hit.into_iter().for_each(|clip| self.hit(clip, death.is_some()));
    }

    fn variables(&mut self, dies: bool) {
        self.text.line("\n# What the game sets.\n[variables]");
        if !self.samples.is_empty() {
            self.text.line("speed = 0.0  # over the ground, in the model's units a second");
        }
        if self.turns() {
            self.text
                .line("direction = 0.0  # of travel, against facing: -90 is left, 90 is right");
        }
        if dies {
            self.text.line("dead = false");
        }
    }

    fn masks(&mut self) {
        self.text.line("\n# Each takes its joints with all below them. `from = \"auto\"` guesses again.\n[masks]");
        for part in ["upper", "lower", "head", "left_arm", "right_arm"] {
            let tops =
                if part == "upper" { self.upper.clone() } else { masks::tops(self.skeleton, part) };
            if !tops.is_empty() {
                self.text.line(format!(
                    "{part} = {{ from = {} }}",
                    list(tops.iter().map(|top| quoted(top)))
                ));
            }
        }
    }

    fn locomotion(&mut self) {
        if self.samples.is_empty() {
            return;
        }
        self.text.line(
            "\n# Markers keep blended clips in step. They and the notifies lie where feet land;",
        );
        self.text
            .line("# `markers = \"auto\"` and `notifies = \"auto\"` measure that at each load.");
        for Sample { clip, gait, .. } in &self.samples {
            self.text.line(format!("[clips.{}]", key(&self.clip(*clip))));
            self.text.marks("markers", &markers(gait, &self.legs));
            self.text.marks("notifies", &steps(gait));
            if let Some(joint) =
                gait.carrier.and_then(|node| masks::joint_name(self.skeleton, node))
            {
                self.text
                    .line(format!("root_motion = {{ joint = {} }}  # it travels", quoted(&joint)));
            }
            self.text.line("");
        }
        self.text.line("# Each sample lies where its feet do not slide; `at = \"auto\"` measures that at each load.");
        self.text.line(format!("[nodes.{}]\ntype = \"blend_space\"", self.node("move")));
        let around =
            if self.turns() { "{ input = \"direction\", wrap = [-180, 180] }, " } else { "" };
        self.text.line(format!("axes = [{around}{{ input = \"speed\" }}]\nsamples = ["));
        for Sample { clip, gait, degrees, speed } in &self.samples {
            let at =
                if self.turns() { format!("[{degrees}, {speed:?}]") } else { format!("{speed:?}") };
            let note =
                if gait.speed() == 0.0 { "  # a guess: no foot could be measured" } else { "" };
            self.text.line(format!("  {{ clip = {}, at = {at} }},{note}", self.clip(*clip)));
        }
        self.text.line("]");
    }

    fn machine(&mut self, idle: Option<usize>, death: Option<usize>) {
        let mut states =
            vec![format!("idle = {}", idle.map_or(quoted(""), |clip| self.clip(clip)))];
        let mut transitions = Vec::new();
        if let Some(slowest) = self.samples.iter().map(|sample| sample.speed).reduce(f32::min) {
            let moving = rounded(0.2 * slowest);
            states.push(format!("move = \"{}\"", self.node("move")));
            transitions.push(format!(
                "from = \"idle\", to = \"move\", when = \"speed > {moving}\", crossfade = 0.2"
            ));
            transitions.push(format!(
                "from = \"move\", to = \"idle\", when = \"speed <= {moving}\", crossfade = 0.25"
            ));
        }
        if let Some(clip) = death {
            let (node, clip) = (self.node("die"), self.clip(clip));
            self.text
                .line(format!("\n[nodes.{node}]\ntype = \"clip\"\nclip = {clip}\nlooping = false"));
            states.push(format!("dead = \"{node}\""));
            transitions.push(
                "from = \"*\", to = \"dead\", when = \"dead\", crossfade = 0.1, priority = 10"
                    .into(),
            );
            transitions
                .push("from = \"dead\", to = \"idle\", when = \"!dead\", crossfade = 0.3".into());
        }
        let node = self.node("locomotion");
        self.text.line(format!("\n[nodes.{node}]\ntype = \"state_machine\"\nentry = \"idle\""));
        self.text.line(format!("states = {{ {} }}\ntransitions = [", states.join(", ")));
        transitions.iter().for_each(|transition| self.text.line(format!("  {{ {transition} }},")));
        self.text.line(
            "]\n\n# Layers fold from first to last. A slot is where the game plays montages.",
        );
        self.text.line(format!("[[layers]]\npose = \"{node}\""));
    }

    fn attack(&mut self, clip: usize, dies: bool) {
        self.text.line("\n[[layers]]\nslot = \"attack\"");
        let needs_legs =
            Words::new(&self.skeleton.model.animations[clip].name).has(&["kick", "spin"]);
        if !self.upper.is_empty() && !needs_legs {
            self.text.line("mask = \"upper\"  # the legs go on walking");
        }
        self.montage("attack", &self.clip(clip), [0.1, 0.2], dies);
    }

    fn hit(&mut self, clip: usize, dies: bool) {
        let clip = self.clip(clip);
        self.text.line("\n# A flinch is added to the pose, so it never cuts an attack short.");
        self.text.line("[[layers]]\nslot = \"hit\"\nblend = \"additive\"");
        self.text.line(format!(
            "\n[clips.{}]\nadditive = {{ reference = \"first_frame\" }}",
            key(&clip)
        ));
        self.montage("hit", &clip, [0.05, 0.1], dies);
    }

    fn montage(&mut self, name: &str, clip: &str, [blend_in, blend_out]: [f32; 2], dies: bool) {
        self.text.line(format!("\n[montages.{name}]\nclip = {clip}\nslot = \"{name}\""));
        self.text.line(format!("blend_in = {blend_in}\nblend_out = {blend_out}"));
        if dies {
            self.text.line("while = \"!dead\"");
        }
    }
}
