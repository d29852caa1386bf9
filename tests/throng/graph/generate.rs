//! Random blueprints, and random things to do to their characters.

use throng::{CharacterMut, Kind, Library, Montage, Request, Tag, Trigger, Variable};

use crate::support::random::Random;

const CLIPS: [&str; 7] = ["A", "B", "C", "D", "Pose", "Stride", "Arc"];
const MONTAGES: usize = 4;
/// No crossfade or blend is shorter, nor any curve more than twice as steep as a straight line.
pub const SHORTEST_FADE: f32 = 0.25;

const PREAMBLE: &str = "root_motion.joint = 'root'
variables = { x = 0, y = 0, flag = false, pick = { int = 0 }, poke = 'trigger', weapon = ['s0', 's1'] }
masks = { upper.from = 'spine', ramp.ramp = ['spine', 'arm'], lower.exclude = 'spine' }
slots = { one.group = 'g', two.group = 'g' }
linking = { weapon = 'weapon', crossfade = 0.3 }
clips.A = { windows = [{ name = 'a', from = 0, to = 1 }], markers = [{ name = 'l', at = 0.1 }, { name = 'r', at = 0.5 }] }
clips.B = { windows = [{ name = 'b', from = 0.2, to = 1.5 }], markers = [{ name = 'r', at = 0 }, { name = 'l', at = 1.2 }] }
clips.C = { windows = [{ name = 'c', from = 0.1, to = 0.3 }, { name = 'cc', from = 0.3, to = 0.5 }], curves.k = [[0, 1]] }
clips.D = { windows = [{ name = 'd', from = 0.5, to = 0.6 }], notifies = [{ name = 'n', at = 0.3 }] }
";

fn fade(random: &mut Random, key: &str) -> String {
    format!("{key} = {}", random.range(SHORTEST_FADE..1.0))
}

fn curve(random: &mut Random) -> &'static str {
    random.pick(&[
        "curve = 'linear'",
        "curve = 'smooth'",
        "curve = 'ease_in'",
        "curve = 'ease_out'",
    ])
}

struct Nodes<'a> {
    random: &'a mut Random,
    written: Vec<String>,
}

impl Nodes<'_> {
    /// Writes a node with no empty poses and no stacks, so that its weights sum to 1.
    fn pose(&mut self, depth: usize, links: bool) -> String {
        let node = match self.random.below(if depth == 0 { 3 } else { 7 }) {
            0 if links => return "@p".into(),
            0 | 1 => {
                format!("type = 'clip', clip = '{}', {}", self.random.pick(&CLIPS), self.playback())
            }
            2 => self.space(),
            3 => {
                let (yes, no) = (self.pose(depth - 1, links), self.pose(depth - 1, links));
                let fade = fade(self.random, "crossfade");
                format!(
                    "type = 'select', input = 'flag', cases = {{ true = '{yes}', false = '{no}' }}, {fade}"
                )
            }
            _ => self.machine(depth, links),
        };
        self.written.push(format!("nodes.n{} = {{ {node} }}\n", self.written.len()));
        format!("n{}", self.written.len() - 1)
    }

    fn playback(&mut self) -> String {
        let speed = self.random.pick(&["1", "1", "2.5", "-1", "'y'"]);
        let more =
            self.random.pick(&["start = 'random'", "sync = 'feet'", "sync = 'feet'", "start = 0"]);
        format!("speed = {speed}, looping = {}, {more}", self.random.chance(0.8))
    }

    fn space(&mut self) -> String {
        let sample = |index| {
            let at = [index as f32 * 0.3 - 0.6, self.random.range(-1.0..1.0)];
            format!("{{ clip = '{}', at = {at:?} }}, ", self.random.pick(&CLIPS))
        };
        let samples: String = (0..5).map(sample).collect();
        let axes = "{ input = 'x', wrap = [-1, 1], smooth = 0.1 }, { input = 'y' }";
        format!("type = 'blend_space', axes = [{axes}], samples = [{samples}], {}", self.playback())
    }

    fn machine(&mut self, depth: usize, links: bool) -> String {
        let count = 2 + self.random.below(3);
        let states: String = (0..count)
            .map(|state| format!("s{state} = '{}', ", self.pose(depth - 1, links)))
            .collect();
        let transition = |index: usize| {
            let random = &mut *self.random;
            let from = if index < count { "*".into() } else { format!("s{}", random.below(count)) };
            let rules =
                ["flag", "poke", "x > y", "state_time > 0.3", "time_left < 0.2", "random() < 0.1"];
            let when =
                if index < count { format!("pick == {index}") } else { random.pick(&rules).into() };
            let (fade, curve, restart) =
                (fade(random, "crossfade"), curve(random), random.chance(0.2));
            format!(
                "{{ from = '{from}', to = 's{}', when = '{when}', {fade}, {curve}, restart = {restart} }}, ",
                index % count
            )
        };
        let transitions: String = (0..2 * count).map(transition).collect();
        format!("type = 'state_machine', states = {{ {states} }}, transitions = [{transitions}]")
    }
}

/// Layer 0 is a pose at full weight, 1 and 2 are slots of one group, 3 is a pose and 4 a slot.
pub fn blueprint(random: &mut Random) -> String {
    let mut nodes = Nodes { random, written: Vec::new() };
    let [base, upper, linked] =
        [(3, true), (2, true), (1, false)].map(|(depth, links)| nodes.pose(depth, links));
    let mut text = PREAMBLE.to_owned() + &nodes.written.concat();
    text += &format!(
        "stances = {{ s0.poses.p = '{linked}', s1 = {{ parent = 's0', replace.A = 'B' }} }}\n"
    );
    text += &format!("settings.max_blends = {}\n", random.pick(&[1, 3, 16]));
    let mask = random.pick(&["upper", "ramp", "lower"]);
    text += &format!(
        "layers = [{{ pose = '{base}' }}, {{ slot = 'one' }}, {{ slot = 'two', mask = 'upper' }}, \
         {{ pose = '{upper}', mask = '{mask}', weight = 'y' }}, {{ slot = 'three', mask = 'lower' }}]\n"
    );
    for montage in 0..MONTAGES {
        let (clips, slot) = (
            [(); 2].map(|()| random.pick(&["A", "B", "C", "D", "Arc"])),
            random.pick(&["one", "one", "two", "three"]),
        );
        let (fades, curve) =
            (["blend_in", "blend_out"].map(|key| fade(random, key)).join(", "), curve(random));
        let more = random.pick(&[
            "repeat = 2",
            "looping = true",
            "hold = true",
            "speed = -1",
            "while = 'flag'",
            "mask = 'ramp'",
            "root_motion = 'own'",
            "when = 'poke'",
            "duration = 0.7",
        ]);
        text += &format!(
            "montages.m{montage} = {{ clip = {clips:?}, slot = '{slot}', {fades}, {curve}, {more} }}\n"
        );
    }
    text
}

/// Zero, tiny, usual, or longer than any clip.
pub fn step_length(random: &mut Random) -> f32 {
    random.pick(&[0.0, 1e-7, 0.004, 1.0 / 60.0, 1.0 / 60.0, 1.0 / 60.0, 0.05, 0.11, 0.11, 4.7])
}

/// The handles of a random blueprint.
pub struct Controls {
    floats: [Variable<f32>; 2],
    flag: Variable<bool>,
    pick: Variable<i32>,
    poke: Variable<Trigger>,
    weapon: Variable<Tag>,
    stances: [Tag; 2],
    montages: [Montage; MONTAGES],
}

impl Controls {
    pub fn new(library: &Library, kind: Kind) -> Self {
        Self {
            floats: ["x", "y"].map(|name| library.variable(kind, name).unwrap()),
            flag: library.variable(kind, "flag").unwrap(),
            pick: library.variable(kind, "pick").unwrap(),
            poke: library.variable(kind, "poke").unwrap(),
            weapon: library.variable(kind, "weapon").unwrap(),
            stances: ["s0", "s1"].map(|name| library.tag(kind, name).unwrap()),
            montages: std::array::from_fn(|index| {
                library.montage(kind, &format!("m{index}")).unwrap()
            }),
        }
    }

    pub fn move_inputs(&self, character: &mut CharacterMut, random: &mut Random) {
        if random.chance(0.4) {
            character.set(random.pick(&self.floats), random.range(-1.5..1.5)).unwrap();
        }
    }

    /// Flips some switches and makes some requests, in either order.
    pub fn meddle(&self, character: &mut CharacterMut, random: &mut Random, backwards: bool) {
        let changed = match random.below(10) {
            0 => character.set(self.flag, random.chance(0.6)),
            1 | 2 => character.set(self.pick, random.below(6) as i32),
            3 => character.fire(self.poke),
            4 => character.set(self.weapon, random.pick(&self.stances)),
            _ => Ok(()),
        };
        changed.unwrap();
        let count = random.pick(&[0, 0, 0, 0, 0, 0, 1, 3]);
        let mut asks = [(); 3].map(|()| {
            (random.pick(&self.montages), random.below(5), random.range(0.3..1.5).min(1.0))
        });
        if backwards {
            asks[..count].reverse();
        }
        for &(montage, rank, weight) in &asks[..count] {
            match rank {
                0 => character.stop(montage).unwrap(),
                _ => {
                    _ = character
                        .play(Request::new(montage).priority(rank as i16 / 4).weight(weight))
                        .unwrap()
                }
            }
        }
    }
}
