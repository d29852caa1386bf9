//! A restored crowd goes on exactly as the one that was saved.

use throng::cpu::Evaluator;
use throng::program::Outputs;
use throng::{CharacterId, Crowd, Error, Placement, Spawn, Step};

use super::driver::{advance, run, tick};
use super::{frame_of, puppet};
use crate::graph::{add, generate};
use crate::support::random::Random;

/// Runs `original`, while `copy` is restored from it before every few steps and must keep up.
#[track_caller]
fn assert_replays(mut original: Crowd, mut copy: Crowd, population: usize, ticks: u64) {
    for seed in 0..ticks {
        if seed % 3 == 0 {
            let snapshot = original.snapshot();
            copy.restore(&snapshot).unwrap_or_else(|error| panic!("before tick {seed}: {error}"));
            assert!(copy.snapshot() == snapshot, "tick {seed} is saved differently once restored");
            assert!(frame_of(&copy) == frame_of(&original), "tick {seed} is posed differently");
        }
        let [expected, found] = [&mut original, &mut copy].map(|c| tick(c, population, seed));
        assert_eq!(found.events, expected.events, "in tick {seed}");
        assert!(found == expected, "tick {seed} differs");
    }
    assert!(copy.snapshot() == original.snapshot());
}

#[test]
fn another_crowd_replays_frames_events_root_motion_and_new_ids_bit_for_bit() {
    let two_kinds = || {
        let mut crowd = puppet::stage(puppet::BLUEPRINT);
        puppet::add(&mut crowd, "twin", &puppet::edited(&[("speed > 0.5", "speed > 1")]));
        crowd
    };
    assert_replays(two_kinds(), two_kinds(), 300, 120);
}

#[test]
fn random_graphs_replay_bit_for_bit() {
    for seed in 0..25 {
        let text = generate::blueprint(&mut Random::new(seed));
        let [mut original, mut copy] = [Crowd::new(), Crowd::new()];
        add(&mut original, &text).and(add(&mut copy, &text)).unwrap();
        assert_replays(original, copy, 20, 60);
    }
}

#[cfg(feature = "bestiary")]
#[test]
fn the_built_in_monsters_replay_bit_for_bit() {
    let mut crowd = Crowd::new();
    for name in throng::bestiary::NAMES {
        crowd.add(throng::bestiary::source(name).unwrap()).unwrap();
    }
    for round in 0..8 {
        let (snapshot, seeds) = (crowd.snapshot(), 15 * round..15 * (round + 1));
        let expected = run(&mut crowd, 90, seeds.clone());
        crowd.restore(&snapshot).unwrap();
        assert!(run(&mut crowd, 90, seeds) == expected, "round {round} differs");
    }
}

#[test]
fn poses_in_the_middle_of_inertialized_switches_come_back_exactly() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    run(&mut crowd, 200, 0..30);
    assert!(crowd.characters().any(|character| character.trace().inertializing > 0.0));
    let (before, snapshot) = (frame_of(&crowd), crowd.snapshot());
    run(&mut crowd, 200, 30..40);
    crowd.restore(&snapshot).unwrap();
    let (outputs, mut evaluators) =
        (Outputs::default().with_vertices(), [(); 2].map(|()| Evaluator::new()));
    let [first, second] = &mut evaluators;
    let expected = first.evaluate(&before, outputs).unwrap();
    let found = second.evaluate(&frame_of(&crowd), outputs).unwrap();
    assert!(found.iter().zip(expected.iter()).all(|(a, b)| a.vertices() == b.vertices()));
}

#[test]
fn ids_are_as_they_were_when_it_was_saved() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    let (kind, spawn) = (crowd.library().kinds().next().unwrap(), Spawn::at(Placement::IDENTITY));
    let [kept, lost] = [(); 2].map(|()| crowd.spawn(kind, spawn).unwrap());
    let snapshot = crowd.snapshot();
    crowd.despawn(lost).unwrap();
    let later = [(); 2].map(|()| crowd.spawn(kind, spawn).unwrap());
    crowd.restore(&snapshot).unwrap();
    assert_eq!(
        crowd.characters().map(|character| character.id()).collect::<Vec<_>>(),
        [kept, lost]
    );
    assert!(later.iter().all(|&id| matches!(crowd.character(id), Err(Error::StaleHandle))));
    assert_eq!(CharacterId::from_bits(lost.to_bits()), Some(lost));
    assert_eq!(CharacterId::from_bits(0), None);
}

#[test]
fn one_character_is_replicated_under_another_id_and_leaves_its_neighbours_alone() {
    let [mut server, mut client] = [(); 2].map(|()| puppet::stage(puppet::BLUEPRINT));
    run(&mut client, 5, 100..110);
    let [proxy, neighbour] = [1, 2].map(|index| client.characters().nth(index).unwrap().id());
    for seed in 0..150 {
        tick(&mut server, 4, seed);
        let (id, mut step) = (server.characters().next().unwrap().id(), Step::new());
        let untouched = client.snapshot_character(neighbour).unwrap();
        client.restore_character(proxy, &server.snapshot_character(id).unwrap()).unwrap();
        assert_eq!(client.snapshot_character(neighbour).unwrap(), untouched);
        advance(&mut server, 0.05, &mut step);
        advance(&mut client, 0.05, &mut step);
        assert_eq!(client.character(proxy).unwrap().trace(), server.character(id).unwrap().trace());
        assert_eq!(
            client.snapshot_character(proxy).unwrap(),
            server.snapshot_character(id).unwrap()
        );
    }
}

#[test]
fn a_snapshot_outlives_a_blueprint_that_has_been_reordered_and_has_grown() {
    let grown = puppet::edited(&[
        ("[variables]\n", "[variables]\nfirst = 2.5\nearly = 'trigger'\n"),
        (r#"["fists", "club"]"#, r#"["club", "fists"]"#),
        ("[masks]\n", "[masks]\nhead = { from = 'head' }\n"),
        (
            r#"states = { idle = "idle", move = "move","#,
            r#"states = { move = "move", idle = "idle","#,
        ),
        ("[montages]\n", "[montages]\nwave = { clip = 'Yawn', slot = 'extra', when = 'early' }\n"),
        ("[[layers]]\nname", "[[layers]]\nslot = 'extra'\nmask = 'head'\n[[layers]]\nname"),
    ]);
    let (mut old, mut new) = (puppet::stage(puppet::BLUEPRINT), Crowd::new());
    puppet::add(&mut new, "added first", puppet::BLUEPRINT);
    let kind = puppet::add(&mut new, "puppet", &grown);
    run(&mut old, 150, 0..40);
    new.restore(&old.snapshot()).unwrap();
    let first = new.library().variable::<f32>(kind, "first").unwrap();
    assert_eq!(new.len(), old.len());
    for (found, expected) in new.characters().zip(old.characters()) {
        assert_eq!((found.id(), found.get(first).unwrap()), (expected.id(), 2.5));
        let [found, expected] = [found, expected].map(|character| {
            let trace = character.trace();
            let clips = trace.clips.iter().map(|clip| (clip.clip, clip.time, clip.weight));
            let states = trace.states.iter().map(|state| state.state);
            (clips.collect::<Vec<_>>(), states.collect::<Vec<_>>(), character.stance(), trace.steps)
        });
        assert_eq!(found, expected);
    }
    run(&mut new, 150, 40..50);
}

#[test]
fn a_snapshot_is_smaller_than_the_state_and_the_same_on_any_number_of_threads() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    run(&mut crowd, 500, 0..30);
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| crowd.snapshot())
    });
    assert!(one == four);
    let state: usize = crowd.characters().map(|character| character.state_bytes()).sum();
    println!("{} characters: {state} bytes of state, {} saved", crowd.len(), one.len());
    assert!(one.len() < state);
}

/// `scripts/test-web` runs the same replay under WebAssembly.
#[cfg(all(feature = "bestiary", target_arch = "x86_64"))]
#[test]
fn a_long_replay_has_the_same_hash_on_every_platform() {
    assert_eq!(super::driver::long_replay_hash(), super::driver::LONG_REPLAY_HASH);
}
