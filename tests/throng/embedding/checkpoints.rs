//! A crowd that is rolled back to a checkpoint goes on exactly as it did from there.

use throng::program::Frame;
use throng::support::hills;
use throng::*;

use super::driver::{advance, run, tick};
use super::{frame_of, puppet};
use crate::graph::{add, generate};
use crate::support::allocations::allocations;
use crate::support::random::Random;

fn saved(crowd: &Crowd) -> Checkpoint {
    let mut checkpoint = Checkpoint::new();
    crowd.save_checkpoint(&mut checkpoint);
    checkpoint
}

fn stagger_periods(crowd: &mut Crowd) {
    crowd.set_update_periods(&[glam::Vec3::ZERO], &[(5.0, 4), (12.0, 20)]).unwrap();
}

/// Before each true tick, `client` plays wrong ones, and is rolled back a few ticks. It keeps one
/// frame throughout, and must agree with a `server` that plays only the true ones.
#[track_caller]
fn assert_rolls_back(mut server: Crowd, mut client: Crowd, population: usize, ticks: u64) {
    let play = |crowd: &mut Crowd, seed| {
        let seen = tick(crowd, population, seed);
        stagger_periods(crowd);
        seen
    };
    let (mut history, mut kept): ([Checkpoint; 3], _) = (Default::default(), Frame::new());
    for now in 0..ticks {
        client.save_checkpoint(&mut history[now as usize % 3]);
        for wrong in 0..now % 3 {
            tick(&mut client, 2 * population, 1_000 + now + wrong);
            client.write_frame(&Detail::default(), &mut kept).unwrap();
        }
        let from = now.saturating_sub(now / 3 % 3);
        client.restore_checkpoint(&history[from as usize % 3]).unwrap();
        (from..now).for_each(|seed| _ = play(&mut client, seed));
        assert!(client.snapshot() == server.snapshot(), "the state before tick {now} differs");
        client.write_frame(&Detail::default(), &mut kept).unwrap();
        assert!(kept == frame_of(&server), "a frame kept a wrong program before tick {now}");
        assert!(play(&mut client, now) == play(&mut server, now), "tick {now} differs");
    }
}

#[test]
fn a_client_that_guesses_wrong_and_rolls_back_agrees_with_its_server_bit_for_bit() {
    let two_kinds = || {
        let mut crowd = puppet::stage(puppet::BLUEPRINT);
        puppet::add(&mut crowd, "twin", &puppet::edited(&[("speed > 0.5", "speed > 1")]));
        crowd
    };
    assert_rolls_back(two_kinds(), two_kinds(), 150, 40);
}

#[test]
fn random_graphs_roll_back_bit_for_bit() {
    for seed in 0..10 {
        let text = generate::blueprint(&mut Random::new(seed));
        let [mut server, mut client] = [Crowd::new(), Crowd::new()];
        add(&mut server, &text).and(add(&mut client, &text)).unwrap();
        assert_rolls_back(server, client, 12, 40);
    }
}

#[test]
fn it_brings_back_characters_whose_blocks_have_been_freed() {
    let (mut crowd, mut step) = (puppet::stage(puppet::BLUEPRINT), Step::new());
    run(&mut crowd, 200, 0..10);
    let (checkpoint, snapshot, mut kept) = (saved(&crowd), crowd.snapshot(), frame_of(&crowd));
    let expected = kept.clone();
    for id in crowd.characters().map(|character| character.id()).collect::<Vec<_>>() {
        crowd.despawn(id).unwrap();
    }
    advance(&mut crowd, 0.1, &mut step);
    run(&mut crowd, 30, 10..20);
    crowd.write_frame(&Detail::default(), &mut kept).unwrap();
    crowd.restore_checkpoint(&checkpoint).unwrap();
    crowd.write_frame(&Detail::default(), &mut kept).unwrap();
    assert!(crowd.snapshot() == snapshot && kept == expected);
}

#[test]
fn rays_find_characters_where_the_checkpoint_had_them() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    let kind = crowd.library().kinds().next().unwrap();
    let id = crowd.spawn(kind, Spawn::at(Placement::IDENTITY)).unwrap();
    let ray = Ray::new(glam::Vec3::Y * 9.0, glam::Vec3::NEG_Y).with_radius(0.5);
    let checkpoint = saved(&crowd);
    crowd.set_placements(&[(id, Placement::new(glam::Vec3::X * 50.0, 0.0))]).unwrap();
    assert!(crowd.raycast(ray).is_none());
    crowd.restore_checkpoint(&checkpoint).unwrap();
    assert_eq!(crowd.raycast(ray).map(|hit| hit.character), Some(id));
}

#[test]
fn a_ground_that_was_set_since_acts_as_if_it_were_set_after_the_restore() {
    let [mut rolled, mut plain] = [(); 2].map(|()| puppet::stage(puppet::BLUEPRINT));
    for crowd in [&mut rolled, &mut plain] {
        crowd.set_ground(Some(hills::generate(30.0, 1.0).unwrap().into()));
        run(crowd, 20, 0..5);
        stagger_periods(crowd);
        (0..30).for_each(|_| advance(crowd, 0.02, &mut Step::new()));
        crowd.stand_on_ground();
    }
    let (checkpoint, ground) = (saved(&rolled), hills::generate(30.0, 3.0).unwrap());
    rolled.set_ground(Some(ground.clone().into()));
    run(&mut rolled, 20, 5..10);
    rolled.restore_checkpoint(&checkpoint).unwrap();
    plain.set_ground(Some(ground.into()));
    rolled.stand_on_ground();
    plain.stand_on_ground();
    assert!(rolled.snapshot() == plain.snapshot());
}

#[test]
fn it_is_refused_by_another_crowd_and_once_its_characters_kind_has_changed() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    let kind = crowd.library().kinds().next().unwrap();
    run(&mut crowd, 5, 0..5);
    let checkpoint = saved(&crowd);
    let mut other = puppet::stage(puppet::BLUEPRINT);
    assert!(matches!(other.restore_checkpoint(&checkpoint), Err(Error::Argument(_))));
    assert!(matches!(crowd.restore_checkpoint(&Checkpoint::new()), Err(Error::Argument(_))));

    crowd.reload(kind, puppet::source("puppet", puppet::BLUEPRINT, puppet::model())).unwrap();
    let (before, later) = (crowd.snapshot(), saved(&crowd));
    assert!(matches!(crowd.restore_checkpoint(&checkpoint), Err(Error::StaleHandle)));
    assert!(crowd.snapshot() == before);
    let removed = crowd.remove(kind).unwrap();
    crowd.add_compiled(&removed);
    assert!(matches!(crowd.restore_checkpoint(&later), Err(Error::StaleHandle)));
}

#[test]
fn kinds_that_have_no_characters_in_it_can_come_and_go() {
    let (mut crowd, spawn) = (Crowd::new(), Spawn::at(Placement::IDENTITY));
    let [leaving, staying] =
        ["a", "b"].map(|name| puppet::add(&mut crowd, name, puppet::BLUEPRINT));
    let [left, stayed] = [leaving, staying].map(|kind| crowd.spawn(kind, spawn).unwrap());
    crowd.despawn(left).unwrap();
    let checkpoint = saved(&crowd);
    crowd.remove(leaving).unwrap();
    let grown = puppet::edited(&[("[variables]\n", "[variables]\nfirst = 2.5\n")]);
    let added = ["c", "d"].map(|name| puppet::add(&mut crowd, name, &grown));
    run(&mut crowd, 20, 0..5);

    crowd.restore_checkpoint(&checkpoint).unwrap();
    assert_eq!(crowd.characters().map(|own| own.id()).collect::<Vec<_>>(), [stayed]);
    assert_eq!(crowd.character(stayed).unwrap().kind(), staying);
    for kind in added {
        let (id, first) =
            (crowd.spawn(kind, spawn).unwrap(), crowd.library().variable(kind, "first"));
        assert_eq!(crowd.character(id).unwrap().get::<f32>(first.unwrap()).unwrap(), 2.5);
    }
    run(&mut crowd, 20, 5..10);
}

#[test]
fn saving_and_restoring_allocate_nothing_once_they_have_the_memory() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    run(&mut crowd, 60, 0..10);
    let mut checkpoint = saved(&crowd);
    let count = allocations(|| {
        crowd.save_checkpoint(&mut checkpoint);
        crowd.restore_checkpoint(&checkpoint).unwrap();
    });
    assert_eq!(count, 0);
}
