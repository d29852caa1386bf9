//! Hot reload: what carries over, what ends, and what a broken blueprint leaves alone.

use throng::blueprint::{Blueprint, Source};
use throng::{Crowd, Error, EventKind, Result, Step};

use super::driver::{advance, meddle, run};
use super::{frame_of, puppet};
use crate::graph::{Solo, add, assert_near, generate, model};
use crate::support::ledger::Ledger;
use crate::support::random::Random;

const FIGHTER: &str = "variables = { speed = 0.0, ammo = { int = 3 } }
clips.B.windows = [{ name = 'dust', from = 0.1, to = 1.9 }]
clips.D.windows = [{ name = 'damage', from = 0.1, to = 0.9 }]
montages.swing = { clip = 'D', slot = 'arms' }
masks.arm.from = 'arm'
layers = [{ pose = 'gait' }, { slot = 'arms', mask = 'arm' }]
[nodes.gait]
type = 'state_machine'
states = { idle = 'A', move = 'B' }
transitions = [{ from = 'idle', to = 'move', when = 'speed > 1', crossfade = 0 }]
";

fn source(text: &str) -> Result<Source> {
    Source::new("renamed", Blueprint::parse(&format!("format = 1\n{text}"), "test.toml")?, model())
}

fn reload(solo: &mut Solo, text: &str) {
    solo.crowd.reload(solo.kind, source(text).unwrap()).unwrap_or_else(|error| panic!("{error}"));
}

/// Half a second into moving and swinging, with both windows open.
fn fighter() -> Solo {
    let mut solo = Solo::new(FIGHTER);
    solo.set("speed", 2.0).set("ammo", 7).play("swing").run(0.5).events();
    solo
}

#[test]
fn variables_states_times_montages_and_handles_carry_over() {
    let mut solo = fighter();
    let (speed, swing) = (solo.variable::<f32>("speed"), solo.montage("swing"));
    let grown = FIGHTER
        .replace("{ speed", "{ luck = 0.0, speed")
        .replace("idle = 'A', move = 'B'", "move = 'B', idle = 'A'")
        .replace(
            "montages.swing",
            "montages.kick = { clip = 'Kick', slot = 'arms' }\nmontages.swing",
        );
    reload(&mut solo, &format!("event_graph.spawn = ['luck = 4', 'ammo = 1']\n{grown}"));
    assert_eq!((solo.character().get(speed).unwrap(), solo.get::<i32>("ammo")), (2.0, 7));
    assert_eq!((solo.get::<f32>("luck"), solo.state()), (4.0, "move"));
    assert!(solo.character().is_playing(swing).unwrap());
    assert_eq!(solo.crowd.library().info(solo.kind).unwrap().name, "test");
    assert_near(solo.time("B"), 0.5);
    assert!(solo.step(0.01).events().is_empty());
    assert_eq!(solo.run(0.5).events(), ["window_end damage", "montage_ended swing"]);
}

#[test]
fn a_removed_montage_ends_with_its_windows_and_its_handle_is_stale_until_it_is_back() {
    let mut solo = fighter();
    let (swing, waiting) = (solo.montage("swing"), solo.request("swing", |request| request));
    reload(&mut solo, &FIGHTER.replace("montages.swing", "montages.slash"));
    solo.assert_lifts([2.0; 4]);
    assert!(matches!(solo.character_mut().play(swing), Err(Error::StaleHandle)));
    assert_eq!(solo.step(0.01).event(EventKind::RequestRefused).request, Some(waiting));
    let expected = ["window_end damage", "montage_interrupted swing", "request_refused swing"];
    assert_eq!(solo.events(), expected);
    reload(&mut solo, FIGHTER);
    assert!(solo.character_mut().play(swing).is_ok());
}

#[test]
fn a_machine_whose_state_is_removed_leaves_it_and_starts_again() {
    let mut solo = fighter();
    reload(&mut solo, &FIGHTER.replace("move", "dash").replace("> 1", "> 5"));
    solo.assert_lifts([1.0, 1.0, 1.0, 8.0]);
    assert_eq!(
        solo.step(0.01).events(),
        ["state_exited move", "window_end dust", "state_entered idle"]
    );
}

#[test]
fn a_variable_of_another_type_starts_afresh_and_its_old_handle_is_stale() {
    let mut solo = fighter();
    let ammo = solo.variable::<i32>("ammo");
    reload(&mut solo, &FIGHTER.replace("{ int = 3 }", "0.5"));
    assert!(matches!(solo.character().get(ammo), Err(Error::StaleHandle)));
    assert_eq!(solo.get::<f32>("ammo"), 0.5);
}

#[test]
fn moved_samples_uncovered_layers_and_tints_show_with_no_step() {
    let space = "variables.x = 1
nodes.s = { type = 'blend_space', axes = [{ input = 'x' }], samples = [{ clip = 'A', at = 0 }, { clip = 'B', at = 2 }] }
variants.red.tint = [1, 0, 0]
layers = [{ pose = 's' }, { pose = 'E' }]";
    let mut solo = Solo::new(space);
    solo.run(0.2).assert_lifts([16.0; 4]);
    let edited = space.replace("at = 2", "at = 4").replace(", { pose = 'E' }", "");
    reload(&mut solo, &edited.replace("[1, 0, 0]", "[0, 0, 1]"));
    solo.assert_lifts([1.25; 4]);
    assert_eq!(frame_of(&solo.crowd).instances().next().unwrap().tint, [0, 0, 255, 255]);
}

#[test]
fn a_broken_blueprint_changes_nothing() {
    let mut solo = fighter();
    let (before, frame) = (solo.crowd.snapshot(), frame_of(&solo.crowd));
    let broken = source(&FIGHTER.replace("speed > 1", "sped > 1")).unwrap();
    let error = solo.crowd.reload(solo.kind, broken).unwrap_err();
    assert!(error.to_string().contains("sped"), "{error}");
    let foreign = add(&mut Crowd::new(), FIGHTER).unwrap();
    assert!(matches!(solo.crowd.reload(foreign, source(FIGHTER).unwrap()), Err(Error::WrongKind)));
    assert!(solo.crowd.snapshot() == before && frame_of(&solo.crowd) == frame);
}

#[test]
fn reloading_the_same_blueprint_changes_nothing_that_follows() {
    let [mut reloaded, mut left] = [(); 2].map(|()| puppet::stage(puppet::BLUEPRINT));
    let kind = reloaded.library().kinds().next().unwrap();
    // A reload works weights out again, which can round their last bit the other way.
    let unweighed = |event: &String| {
        event.split(", ").filter(|field| !field.starts_with("weight")).collect::<String>()
    };
    for round in 0..6 {
        let seeds = 10 * round..10 * (round + 1);
        let [found, expected] = [&mut reloaded, &mut left].map(|c| run(c, 150, seeds.clone()));
        for (found, expected) in found.iter().zip(&expected) {
            assert!(found.events.iter().map(unweighed).eq(expected.events.iter().map(unweighed)));
        }
        for (found, expected) in reloaded.characters().zip(left.characters()) {
            assert!(found.placement().position.distance(expected.placement().position) < 1e-5);
        }
        reloaded.reload(kind, puppet::source("", puppet::BLUEPRINT, puppet::model())).unwrap();
    }
}

#[test]
fn a_model_with_other_joints_and_shorter_clips_takes_over() {
    let (mut crowd, mut model) = (puppet::stage(puppet::BLUEPRINT), puppet::model());
    let kind = crowd.library().kinds().next().unwrap();
    run(&mut crowd, 150, 0..30);
    model.nodes[0].name = "origin".into();
    model.skins[0].joints.push((model.nodes.len(), Default::default()));
    model.nodes.push(throng::asset::Node::new("tail", Some(1), Default::default()));
    let times = model.animations[0].tracks.iter_mut().flat_map(|track| &mut track.times);
    times.for_each(|time| *time /= 8.0);
    let blueprint = puppet::edited(&[(r#""root""#, "'origin'")]);
    crowd.reload(kind, puppet::source("", &blueprint, model)).unwrap();
    assert!(frame_of(&crowd).assets()[0].rig().find("tail").is_some());
    let clips = crowd.characters().flat_map(|character| character.trace().clips);
    assert!(clips.filter(|clip| clip.clip == "Idle").all(|clip| clip.time <= 0.25));
    run(&mut crowd, 150, 30..40);
}

#[test]
fn whatever_began_ends_once_across_reloads_of_random_graphs() {
    for seed in 0..8 {
        let (random, mut crowd) = (&mut Random::new(seed), Crowd::new());
        let kind = add(&mut crowd, &generate::blueprint(random)).unwrap();
        let (mut ledger, mut step) = (Ledger::default(), Step::new());
        for tick in 1..100 {
            meddle(&mut crowd, 30, random);
            if tick % 12 == 0 {
                // Drawing from few blueprints, and editing them, leaves some of each graph in the next.
                let text = generate::blueprint(&mut Random::new(seed + random.bits() % 2));
                let edits = [("'cc'", "'cd'"), ("= 'B'", "= 'D'"), ("s1", "s9"), ("m2", "m9")];
                let (old, new) = random.pick(&edits);
                crowd.reload(kind, source(&text.replace(old, new)).unwrap()).unwrap();
                assert_eq!(frame_of(&crowd).len(), crowd.len());
            }
            advance(&mut crowd, 0.07, &mut step);
            ledger.note(&step);
        }
        ledger.close(&mut crowd);
    }
}
