//! Update periods: a character that sleeps between turns against one that is stepped in every update.

use throng::asset::{Model, Values};
use throng::cpu::Evaluator;
use throng::glam::Vec3;
use throng::program::{Frame, Outputs};
use throng::{CharacterId, Crowd, Detail, EventKind, Kind, Placement, Spawn, Step, Variable};

use super::generate::{Controls, blueprint};
use super::*;
use crate::support::crowds::{self, frame_of};
use crate::support::ledger::Ledger;
use crate::support::random::Random;

const DT: f32 = 1.0 / 60.0;

/// The usual model, but its lettered clips rise by 1 and fall again, so a pose shows their times.
fn bobbing_model() -> Model {
    let mut model = model();
    for track in model.animations[..5].iter_mut().flat_map(|animation| &mut animation.tracks) {
        let Values::Translation(lifts) = &track.values else { unreachable!() };
        let times = [0.0, track.times[1] / 2.0, track.times[1]];
        let values = Values::Translation(vec![lifts[0], lifts[0] + Vec3::Y, lifts[0]]);
        *track = super::model::track(track.node, &times, values);
    }
    model
}

/// A random blueprint with an unused variable `tick`, and by chance more that runs on time.
fn timed_blueprint(random: &mut Random) -> String {
    let mut text = blueprint(random).replace("x = 0, y = 0,", "x = 0, y = 0, tick = false,");
    let extras = [
        "idle_breaks = { clips = ['D', 'E'], slot = 'three', wait = 0.5, spread = 2 }\n",
        "event_graph.update = ['y = damp(y, flag ? 1 : 0.4, 0.03)']\n",
        "settings.time_scale = 'pick == 2 ? 0.7 : 1'\n",
    ];
    text.extend(extras.into_iter().filter(|_| random.chance(0.3)));
    let changes = [
        ("random() < 0.1", "state_time >= 1.5 && !flag"),
        ("'x > y'", "\"curve('k') > 0.5 || ended('m0')\""),
        ("weight = 'y'", "weight = 'flag ? y : 0', fade = 0.4"),
        ("to = 's1', when = 'pick == 1', crossfade", "to = 's1', when = 'pick == 1', inertialize"),
        ("curves.k = [[0, 1]]", "curves.k = [[0.1, 0], [0.2, 1], [0.4, 1]]"),
    ];
    for (from, to) in changes.into_iter().filter(|_| random.chance(0.6)) {
        text = text.replace(from, to);
    }
    text
}

struct Troop {
    crowd: Crowd,
    kind: Kind,
    ids: Vec<CharacterId>,
    controls: Controls,
    step: Step,
    frame: Frame,
}

impl Troop {
    fn new(text: &str, periods: impl IntoIterator<Item = u32>) -> Self {
        let mut crowd = Crowd::new();
        let kind = crowds::add(&mut crowd, text, bobbing_model()).unwrap();
        let [x, y] = ["x", "y"].map(|name| crowd.library().variable::<f32>(kind, name).unwrap());
        let spawn = |(seed, period)| {
            let id = crowd.spawn(kind, Spawn::default().seed(seed).update_period(period)).unwrap();
            let mut character = crowd.character_mut(id).unwrap();
            character.set(x, (seed % 7) as f32 * 0.21 - 0.7).unwrap();
            character.set(y, 1.0 - (seed % 3) as f32 * 0.27).unwrap();
            id
        };
        let ids = (0..).zip(periods).map(spawn).collect();
        let controls = Controls::new(crowd.library(), kind);
        Self { crowd, kind, ids, controls, step: Step::new(), frame: Frame::new() }
    }

    /// Gives each character its random orders, updates, moves everyone and writes the frame.
    fn advance(&mut self, mut random: Random, dt: f32, moves_floats: bool) {
        let slot = self.crowd.library().slot(self.kind, "one").unwrap();
        for &id in &self.ids {
            let character = &mut self.crowd.character_mut(id).unwrap();
            if random.chance(0.05) {
                self.controls.meddle(character, &mut random, false);
            }
            if moves_floats && random.chance(0.1) {
                self.controls.move_inputs(character, &mut random);
            }
            let (scale, seconds) = (random.pick(&[0.0, 0.5, 2.0]), random.range(0.05..0.7));
            match random.below(500) {
                0 => character.slow(scale, seconds).unwrap(),
                1 => character.slow_slot(slot, scale, seconds).unwrap(),
                _ => {}
            }
        }
        self.crowd.update(dt, &mut self.step).unwrap();
        self.crowd.apply_root_motion(&self.step);
        self.crowd.write_frame(&Detail::default(), &mut self.frame).unwrap();
    }

    /// Changes a boolean of each character, so that none sleeps through the next update.
    fn keep_awake(&mut self) {
        let tick: Variable<bool> = self.crowd.library().variable(self.kind, "tick").unwrap();
        self.crowd.par_characters_mut(|mut own| own.set(tick, !own.as_ref().get(tick)?)).unwrap();
    }

    fn events(&self) -> Vec<String> {
        let describe = |event: throng::Event| {
            let throng::Event { character, kind, name, detail, request, .. } = event;
            format!("{} {kind:?} {name} {detail} {request:?}", character.index())
        };
        self.step.events().map(describe).collect()
    }

    /// Each character's root motion in the last update, as x, z and yaw.
    fn motions(&self) -> Vec<Vec3> {
        let mut motions = vec![Vec3::ZERO; self.ids.len()];
        for (id, motion) in self.step.root_motions() {
            motions[id.index()] = motion.translation.with_y(motion.yaw);
        }
        motions
    }

    /// How high each character's arm is drawn.
    fn drawn_heights(&self) -> Vec<f32> {
        let mut evaluator = Evaluator::reference();
        let poses = evaluator.evaluate(&self.frame, Outputs::default()).unwrap();
        poses.iter().map(|pose| pose.palette().last().unwrap().rows[1].w).collect()
    }

    /// How high queries find it.
    fn queried_heights(&self) -> Vec<f32> {
        let arm = self.crowd.library().socket(self.kind, "arm").unwrap();
        self.crowd.characters().map(|own| own.socket(arm).unwrap().translation.y).collect()
    }
}

#[track_caller]
fn assert_all_near(found: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near && found.len() == expected.len(), "{what}: {found:?}, not {expected:?}");
}

#[test]
fn events_root_motion_and_poses_are_those_of_a_character_that_never_sleeps() {
    let periods = [1, 2, 5, 20, 20, 64];
    let (mut stepped, mut events) = (0, 0);
    let seeds = std::env::var("THRONG_SEEDS").map_or(40, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let random = &mut Random::new(seed);
        let text = timed_blueprint(random);
        let (mut sleepers, mut control) = (Troop::new(&text, periods), Troop::new(&text, [1; 6]));
        for update in 0..500 {
            let dt = if seed % 2 == 0 { DT } else { random.range(0.004..0.0175) };
            let orders = random.bits();
            control.keep_awake();
            control.advance(Random::new(orders), dt, false);
            sleepers.advance(Random::new(orders), dt, false);

            let at = format!("seed {seed}, update {update}");
            assert_eq!(control.step.stepped(), periods.len());
            assert_eq!(sleepers.events(), control.events(), "{at}");
            let motions = [&sleepers, &control].map(|troop| troop.motions());
            let [found, expected] = motions.each_ref().map(|own| bytemuck::cast_slice(own));
            assert_all_near(found, expected, 2e-5, &format!("root motion at {at}"));
            if update % 3 == 0 {
                let expected = control.drawn_heights();
                assert_all_near(
                    &sleepers.drawn_heights(),
                    &expected,
                    5e-3,
                    &format!("pose at {at}"),
                );
                assert_all_near(
                    &sleepers.queried_heights(),
                    &expected,
                    5e-3,
                    &format!("query at {at}"),
                );
            }
            stepped += sleepers.step.stepped();
            events += sleepers.step.events().count();
        }
    }
    let share = stepped as f32 / (seeds as usize * 500 * periods.len()) as f32;
    println!("stepped {share}, {events} events");
    assert!(share < 0.7 && events > 100 * seeds as usize, "stepped {share}, {events} events");
}

#[test]
fn with_changing_floats_events_still_pair_up_and_queries_find_the_drawn_pose() {
    for seed in 0..20 {
        let random = &mut Random::new(seed);
        let mut troop = Troop::new(&timed_blueprint(random), [3, 8, 20, 20, 100]);
        let mut ledger = Ledger::default();
        for update in 0..300 {
            let dt = if update % 50 == 49 { random.pick(&[0.0, 1e-7, 0.3, 4.7]) } else { DT };
            troop.advance(Random::new(random.bits()), dt, true);
            ledger.note(&troop.step);
            let at = format!("seed {seed}, update {update}");
            assert_all_near(&troop.queried_heights(), &troop.drawn_heights(), 5e-3, &at);
        }
        ledger.close(&mut troop.crowd);
    }
}

#[test]
fn a_restore_between_turns_and_any_number_of_threads_give_the_same_bits() {
    let pools =
        [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let mut slept = 0;
    for seed in 0..8 {
        let random = &mut Random::new(seed);
        let text = timed_blueprint(random);
        let periods = || [1, 4, 20, 20, 45].into_iter().cycle().take(140);
        let (mut original, mut replay) =
            (Troop::new(&text, periods()), Troop::new(&text, periods()));
        // The two clocks differ, as those of a server and a client that joins late do.
        replay.advance(Random::new(1), 1234.5, true);
        for update in 0..120 {
            if update % 37 == 0 {
                replay.crowd.restore(&original.crowd.snapshot()).unwrap();
                assert!(replay.crowd.snapshot() == original.crowd.snapshot());
                assert!(frame_of(&replay.crowd) == frame_of(&original.crowd));
            }
            let orders = random.bits();
            pools[0].install(|| original.advance(Random::new(orders), DT, true));
            pools[1].install(|| replay.advance(Random::new(orders), DT, true));
            let at = format!("seed {seed}, update {update}");
            assert!(replay.step.events().eq(original.step.events()), "{at}");
            assert!(replay.step.root_motions().eq(original.step.root_motions()), "{at}");
            assert_eq!(replay.step.stepped(), original.step.stepped(), "{at}");
            assert!(replay.frame == original.frame, "{at}");
            slept += 140 - original.step.stepped();
        }
        assert!(replay.crowd.snapshot() == original.crowd.snapshot(), "seed {seed}");
    }
    assert!(slept > 20_000, "only {slept} updates were slept through");
}

const WALKER: &str = "root_motion.joint = 'root'
variables = { speed = 0.0, pace = 0.0, crouched = false }
event_graph.update = ['pace = damp(pace, speed, 0.1)']
layers = [{ pose = 'move' }, { pose = 'D', mask = 'upper', weight = 'pace / 4' }, { slot = 'action' }]
masks.upper.from = 'spine'
nodes.move = { type = 'blend_space', axes = [{ input = 'pace' }], samples = [
  { clip = 'A', at = 0 }, { clip = 'B', at = 1 }, { clip = 'C', at = 2 }, { clip = 'Stride', at = 3 }] }
montages.swing = { clip = 'E', slot = 'action' }";

#[test]
fn a_float_waits_for_one_period_at_most_and_all_else_for_none() {
    for wait in 0..20 {
        let mut solo = Solo::spawned(WALKER, |_, _, spawn| spawn.update_period(20));
        (0..10 + wait).for_each(|_| _ = solo.step(DT));
        let is_stepped = |solo: &mut Solo| solo.step(DT).step.stepped() == 1;
        assert!(
            !is_stepped(&mut solo) && !is_stepped(solo.set("speed", 0.0).set("crouched", false))
        );
        solo.set("speed", 2.0);
        assert!((0..20).any(|_| is_stepped(&mut solo)) && solo.trace().blend_spaces[0].1[0] > 0.0);

        assert!(is_stepped(solo.set("crouched", true)));
        assert_eq!(solo.play("swing").step(DT).heard(EventKind::MontageStarted), ["swing"]);
        assert_eq!(
            solo.step(DT).step(DT).stop("swing").step(DT).heard(EventKind::MontageInterrupted),
            ["swing"]
        );
        solo.step(DT).step(DT).character_mut().teleport(Placement::IDENTITY).unwrap();
        assert!(is_stepped(&mut solo));
    }
}

#[test]
fn a_damped_variable_covers_the_time_since_its_input_was_set() {
    let mut solo = Solo::spawned(WALKER, |_, _, spawn| spawn.update_period(20));
    solo.run(0.33).set("speed", 2.0);
    for tenths in 1..8 {
        assert_near(solo.run(0.1).get::<f32>("pace"), 2.0 - 2.0 * 0.5_f64.powi(tenths));
    }
}

#[test]
fn weights_that_follow_a_float_glide_and_never_jump_at_a_turn() {
    let largest_change = |period| {
        let mut solo = Solo::spawned(WALKER, |_, _, spawn| spawn.update_period(period));
        let (mut lifts, mut largest) = ([1.0; 2], 0.0_f32);
        for update in 0..240 {
            solo.set("speed", [0.0, 2.0, 0.5, 3.0][update / 60]).step(DT);
            let now = ["legs", "arm"].map(|joint| solo.lift(joint));
            largest = largest.max((now[0] - lifts[0]).abs()).max((now[1] - lifts[1]).abs());
            lifts = now;
        }
        (largest, solo.run(2.0).lift("arm"))
    };
    let ((sleeping, ends_at), (awake, expected)) = (largest_change(20), largest_change(1));
    assert!(sleeping <= awake, "a jump of {sleeping}, against {awake} at period 1");
    assert_near(ends_at, expected.into());
}

#[test]
fn turns_are_spread_evenly_over_the_period() {
    let mut crowd = Crowd::new();
    let kind = add(&mut crowd, WALKER).unwrap();
    let speed = crowd.library().variable::<f32>(kind, "speed").unwrap();
    (0..1000).for_each(|_| _ = crowd.spawn(kind, Spawn::default().update_period(20)).unwrap());
    let mut step = Step::new();
    for update in 0..50 {
        crowd.par_characters_mut(|mut own| own.set(speed, update as f32 / 100.0)).unwrap();
        crowd.update(DT, &mut step).unwrap();
        assert!(update < 2 || (45..=55).contains(&step.stepped()), "{}", step.stepped());
    }
}

#[test]
fn a_blueprint_that_has_grown_wakes_the_characters_that_it_restores() {
    let text = "layers = [{ pose = 'A' }]";
    let mut before = Solo::spawned(text, |_, _, spawn| spawn.update_period(1000));
    let mut after =
        Solo::new(&format!("{text}\nclips.A.notifies = [{{ name = 'new', at = 0.6 }}]"));
    after.crowd.restore(&before.run(0.5).crowd.snapshot()).unwrap();
    assert_eq!(after.character().update_period(), 1000);
    assert_near(after.time("A"), 0.5);
    assert_eq!(after.run(0.11).heard(EventKind::Notify), ["new"]);
}
