//! What holds for random graphs, under random inputs and step sizes.

use std::collections::HashMap;

use throng::EventKind::Notify;
use throng::program::Frame;
use throng::{CharacterId, Crowd, Detail, Placement, Spawn, Step};

use super::generate::{Controls, SHORTEST_FADE, blueprint, step_length};
use super::*;
use crate::support::ledger::Ledger;
use crate::support::random::Random;

/// Drives a character of each of many random kinds, and calls `check` after each step.
fn drive<S: Default>(
    moves_inputs: bool,
    mut check: impl FnMut(&mut Solo, f32, &mut S),
    finish: impl Fn(Solo, S),
) {
    for seed in 0..60 {
        println!("seed {seed}");
        let random = &mut Random::new(seed);
        let mut solo = Solo::seeded(&blueprint(random), seed);
        let (controls, mut state) = (Controls::new(solo.crowd.library(), solo.kind), S::default());
        solo.set("y", 0.5);
        for _ in 0..400 {
            if moves_inputs {
                controls.move_inputs(&mut solo.character_mut(), random);
            }
            controls.meddle(&mut solo.character_mut(), random, false);
            let dt = step_length(random);
            check(solo.step(dt), dt, &mut state);
        }
        finish(solo, state);
    }
}

#[test]
fn weights_sum_to_1_and_the_program_is_valid() {
    let check = |solo: &mut Solo, _, (): &mut ()| {
        let trace = solo.trace();
        let sum = |layer| {
            trace
                .clips
                .iter()
                .filter(|clip| clip.layer == layer)
                .map(|clip| clip.weight)
                .sum::<f32>()
        };
        assert!(
            (sum(0) - 1.0).abs() < 1e-5 && (sum(3) - trace.layers[3].weight).abs() < 1e-5,
            "{trace:#?}"
        );
        assert!([1, 2, 4].into_iter().all(|slot| sum(slot) <= 1.0 + 1e-5));
        assert!(
            trace.clips.iter().all(|clip| clip.weight >= 0.0 && (0.0..=2.0).contains(&clip.time))
        );
        assert!(solo.joint("arm").is_finite() && solo.placement.position.is_finite());
    };
    drive(true, check, |_, ()| ());
}

#[test]
fn the_pose_is_what_the_traced_weights_say_whatever_is_left_out_as_hidden() {
    let lift = |clip: &str| match clip {
        "Stride" | "Arc" => 0.0,
        "Pose" => 32.0,
        letter => f32::from(1_u8 << (letter.as_bytes()[0] - b'A')),
    };
    let check = |solo: &mut Solo, _, (): &mut ()| {
        let (trace, blueprint) =
            (solo.trace(), &solo.crowd.library().info(solo.kind).unwrap().blueprint);
        let reaches_legs = |mask: Option<&str>| mask.is_none_or(|mask| mask == "lower");
        let mut expected = 0.0;
        for (index, _) in
            trace.layers.iter().enumerate().filter(|(_, layer)| reaches_legs(layer.mask))
        {
            let own_mask = |source: &str| {
                blueprint.montages.get(source).and_then(|montage| montage.mask.as_deref())
            };
            let clips = trace
                .clips
                .iter()
                .filter(|clip| clip.layer == index && reaches_legs(own_mask(clip.source)));
            expected += clips.map(|clip| clip.weight * (lift(clip.clip) - expected)).sum::<f32>();
        }
        assert!(
            (solo.lift("legs") - expected).abs() < 5e-3,
            "not {expected}:\n{}\n{trace:#?}",
            solo.program()
        );
    };
    drive(true, check, |_, ()| ());
}

#[test]
fn no_weight_moves_faster_than_the_live_blends_allow() {
    type Weights = (HashMap<(usize, String), f32>, usize);
    let check = |solo: &mut Solo, dt: f32, before: &mut Option<Weights>| {
        let trace = solo.trace();
        let mut now = HashMap::new();
        trace.clips.iter().for_each(|clip| {
            *now.entry((clip.layer, clip.clip.to_owned())).or_default() += clip.weight
        });
        let leaving = trace.clips.iter().filter(|clip| clip.fading_out).count();
        if let Some((before, was_leaving)) = before.replace((now.clone(), leaving)) {
            // A fade moves weight in proportion to what it started with, and a montage has its own.
            let allowed = (1 + leaving.max(was_leaving)) as f32 * 2.0 * dt / SHORTEST_FADE + 1e-4;
            for key in now.keys().chain(before.keys()) {
                let moved = now.get(key).unwrap_or(&0.0) - before.get(key).unwrap_or(&0.0);
                assert!(
                    moved.abs() <= allowed,
                    "{key:?} moved {moved} in {dt} s: {before:?} {now:?}"
                );
            }
        }
    };
    drive(false, check, |_, _| ());
}

#[test]
fn every_window_state_and_montage_that_began_ends_once() {
    let note = |solo: &mut Solo, _, ledger: &mut Ledger| ledger.note(&solo.step);
    drive(true, note, |mut solo, ledger: Ledger| ledger.close(&mut solo.crowd));
}

#[test]
fn each_notify_fires_once_a_crossing() {
    for seed in 0..40 {
        let random = &mut Random::new(seed);
        // Sixteenths add up exactly, so steps often land on a mark.
        let at = random.below(16) as f64 / 16.0;
        let mut solo = Solo::new(&format!(
            "variables.rate = 1
             clips.A.notifies = [{{ name = 'n', at = {at} }}]
             nodes.n = {{ type = 'clip', clip = 'A', speed = 'rate', start = 0.03125 }}
             layers = [{{ pose = 'n' }}]"
        ));
        let mut position = 0.03125 - at;
        for _ in 0..300 {
            let rate = random.pick(&[1.0, 1.0, -1.0, 0.0, 2.0, -0.5]);
            let dt = random.pick(&[0.0, 1.0 / 1024.0, 0.03125, 0.03125, 0.0625, 0.25, 1.0, 3.5]);
            let next = position + f64::from(rate * dt);
            let crossings = if rate > 0.0 {
                next.floor() - position.floor()
            } else {
                position.ceil() - next.ceil()
            };
            assert_eq!(
                solo.set("rate", rate).step(dt).heard(Notify).len() as f64,
                crossings,
                "seed {seed}"
            );
            position = next;
        }
    }
}

#[test]
fn at_constant_weights_root_motion_does_not_depend_on_the_step_size() {
    for seed in 0..30 {
        let random = &mut Random::new(seed);
        let [x, weight, speed] = [0.0..2.0, 0.0..1.0, -1.5..1.5].map(|range| random.range(range));
        let mut solo = Solo::new(&format!(
            "root_motion.joint = 'root'
             clips.Arc.markers = [{{ name = 'l', at = 0.1 }}, {{ name = 'r', at = 0.4 }}]
             clips.Stride.markers = [{{ name = 'l', at = 0.3 }}, {{ name = 'r', at = 0.9 }}]
             nodes.top = {{ type = 'clip', clip = '{}', speed = {speed} }}
             layers = [{{ pose = 'space' }}, {{ pose = 'top', weight = {weight} }}]
             [nodes.space]
             type = 'blend_space'
             axes = [{{ input = {x} }}]
             samples = [{{ clip = 'Stride', at = 0 }}, {{ clip = 'Arc', at = 1 }}, {{ clip = 'Side', at = 2 }}]",
            random.pick(&["Arc", "Side", "A"])
        ));
        let fine = solo.run(6.0).placement;
        let mut left = 6.0_f32;
        solo.respawn(0);
        while left > 0.0 {
            let dt = step_length(random).min(left);
            left -= dt;
            solo.step(dt);
        }
        let [uneven, at_once] = [solo.placement, solo.respawn(0).step(6.0).placement];
        for other in [uneven, at_once] {
            assert!(
                other.position.distance(fine.position) < 1e-3,
                "seed {seed}: {other:?} {fine:?}"
            );
            assert!(other.rotation.abs_diff_eq(fine.rotation, 1e-4));
        }
    }
}

/// Everything that each character did, by its seed, with every bit of every number.
fn history(text: &str, threads: usize, backwards: bool) -> Vec<String> {
    const COUNT: usize = 300;
    let mut crowd = Crowd::new();
    let kind = solo::add(&mut crowd, text).unwrap();
    let controls = Controls::new(crowd.library(), kind);
    let order = (0..COUNT).map(|index| if backwards { COUNT - 1 - index } else { index });
    let mut spawn =
        |seed| (crowd.spawn(kind, Spawn::at(Placement::IDENTITY).seed(seed as u64)).unwrap(), seed);
    let seeds: HashMap<CharacterId, usize> = order.map(&mut spawn).collect();
    let (mut step, mut frame, mut histories) =
        (Step::new(), Frame::new(), vec![String::new(); COUNT]);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        for tick in 0..40 {
            let drive = |mut character: throng::CharacterMut| {
                let random =
                    &mut Random::new((seeds[&character.as_ref().id()] * 1000 + tick) as u64);
                controls.move_inputs(&mut character, random);
                controls.meddle(&mut character, random, backwards);
                Ok(())
            };
            crowd.par_characters_mut(drive).unwrap();
            crowd.update(step_length(&mut Random::new(tick as u64)), &mut step).unwrap();
            for event in step.events() {
                histories[seeds[&event.character]] +=
                    &format!("{:?}", (event.kind, event.name, event.weight, event.request));
            }
            step.root_motions()
                .for_each(|(id, motion)| histories[seeds[&id]] += &format!("{motion:?}"));
            if backwards {
                crowd.write_frame(&Detail::default(), &mut frame).unwrap();
            }
        }
    });
    crowd.characters().for_each(|character| {
        histories[seeds[&character.id()]] += &format!("{:?}", character.trace())
    });
    histories
}

#[test]
fn characters_are_bit_identical_for_any_thread_count_spawn_order_and_order_of_requests() {
    for seed in 0..5 {
        let text = blueprint(&mut Random::new(seed));
        let plain = history(&text, 1, false);
        assert_ne!(plain[0], plain[1]);
        assert!(plain == history(&text, 3, true), "seed {seed}");
    }
}
