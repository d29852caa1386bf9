//! Blends keep the way round that they began with.

use std::f32::consts::TAU;

use throng::asset::{Animation, Interpolation, Model, Track, Values};
use throng::glam::Quat;

use super::*;

/// The biped with `whirl`, which turns its pelvis once about `axis` in a second, leaning a little.
fn whirler(axis: Vec3) -> Model {
    let mut model = models::biped();
    let times: Vec<f32> = (0..=30).map(|key| key as f32 / 30.0).collect();
    let turn = |time: &f32| Quat::from_axis_angle(axis, time * TAU) * Quat::from_rotation_z(0.1);
    let turns = Values::Rotation(times.iter().map(turn).collect());
    let track = Track::new(models::node(&model, "pelvis"), Interpolation::Linear, times, turns);
    model.animations.push(Animation::new("whirl", vec![track]));
    model
}

fn pelvis(actor: &Actor) -> Quat {
    Quat::from_affine3a(&actor.matrix("pelvis")).normalize()
}

/// The most degrees that the pelvis turns in a step, over a second.
fn fastest_turn(actor: &mut Actor) -> f32 {
    let turns = (0..60).map(|_| pelvis(actor).angle_between(pelvis(actor.step(DT))).to_degrees());
    turns.fold(0.0, f32::max)
}

const MONTAGE: &str = "layers = [{ pose = 'stand' }, { slot = 'all' }]
montages.whirl = { clip = 'whirl', slot = 'all', looping = true, blend_in = 0, blend_out = 0.4 }";

fn stopped_after(seconds: f32, axis: Vec3) -> Actor {
    let mut actor = Actor::of(MONTAGE, whirler(axis));
    let whirl = actor.crowd.library().montage(actor.kind, "whirl").unwrap();
    actor.play("whirl").run(seconds).character_mut().stop(whirl).unwrap();
    actor
}

#[test]
fn a_spin_fades_out_without_a_snap_whenever_it_is_stopped() {
    for axis in [Vec3::Y, Vec3::NEG_X] {
        for stop in 1..=24 {
            let fastest = fastest_turn(&mut stopped_after(stop as f32 * 0.05, axis));
            assert!(fastest < 16.0, "{fastest} degrees in a step, stopped at {stop} about {axis}");
        }
    }
}

#[test]
fn a_spin_that_is_stopped_past_half_a_turn_goes_on_round_and_one_before_goes_back() {
    // Halfway through the fade the clip has turned 72 degrees more, and half of its turn shows.
    for (stop, expected) in [(0.4, (144.0 + 72.0) / 2.0), (0.6, (216.0 + 72.0 - 360.0) / 2.0)] {
        let forwards = pelvis(stopped_after(stop, Vec3::Y).run(0.2)) * Vec3::Z;
        let yaw = forwards.x.atan2(forwards.z).to_degrees();
        assert!((yaw - expected).abs() < 1.0, "{yaw} degrees, not {expected}");
    }
}

#[test]
fn a_crossfade_over_several_turns_is_smooth_either_way_and_at_any_period() {
    let text = "variables.go = false\nlayers = [{ pose = 'n' }]
        nodes.fast = { type = 'clip', clip = 'whirl', speed = 3 }
        nodes.n = { type = 'select', input = 'go', cases = { false = 'stand', true = 'fast' }, crossfade = 0.9 }";
    let [mut often, mut seldom] = [1, 20].map(|period| {
        let mut actor = Actor::of(text, whirler(Vec3::Y));
        actor.character_mut().set_update_period(period).unwrap();
        actor
    });
    for go in [true, false] {
        let fastest = fastest_turn(often.run(0.3).set("go", go));
        assert!(fastest < 36.0, "{fastest} degrees in a step, where the clip turns 18");
        assert!((fastest_turn(seldom.run(0.3).set("go", go)) - fastest).abs() < 0.1);
    }
}

#[test]
fn the_way_round_is_drawn_and_restored() {
    let mut actor = stopped_after(0.4, Vec3::Y);
    let snapshot = actor.run(0.15).crowd.snapshot();
    let drawn = actor.run(0.05).vertices("plate", &throng::Detail::default());
    // The chest has turned 108 degrees, where the shorter arc would give -72.
    let middle = actor.matrix("chest").transform_point3(Vec3::new(0.0, 0.05, 0.3));
    assert_close(drawn.iter().sum::<Vec3>() / 8.0, middle, 1e-4);
    assert!(middle.x > 0.25 && middle.z < 0.0, "{middle}");
    actor.crowd.restore(&snapshot).unwrap();
    assert_eq!(actor.run(0.05).vertices("plate", &throng::Detail::default()), drawn);
    assert!(actor.program().contains("pelvis") && !actor.run(0.3).program().contains("pelvis"));
}
