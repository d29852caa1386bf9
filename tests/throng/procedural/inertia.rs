//! Inertialized switches of selections, machines, montages and stances.

use throng::program::Frame;
use throng::*;

use super::*;
use crate::support::allocations::allocations;
use crate::support::random::Random;

const SELECT: &str = r#"
variables = { pose = { int = 0 } }
layers = [{ pose = "base" }, { slot = "action" }]
nodes.base = { type = "select", input = "pose", inertialize = 0.3, cases = { 0 = "sway", 1 = "dance", 2 = "walk" } }
montages.wave = { clip = "wave", slot = "action", inertialize = 0.3 }
"#;

const MACHINE: &str = r#"
variables = { pose = { int = 0 } }
layers = [{ pose = "base" }]
[nodes.base]
type = "state_machine"
states = { calm = "sway", wild = "dance" }
transitions = [{ from = "calm", to = "wild", when = "pose == 1", inertialize = 0.3 }]
"#;

const STANCES: &str = r#"
variables = { pose = { int = 0 }, stance = ["calm", "wild"] }
event_graph = { update = ["stance = pose == 1 ? 'wild' : 'calm'"] }
layers = [{ pose = "@body" }]
linking = { weapon = "stance", inertialize = 0.3 }
stances = { calm = { poses = { body = "sway" } }, wild = { poses = { body = "dance" } } }
"#;

fn furthest(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

/// Steps both, of which only `actor` switches. Each joint must be where the other's is, and
/// each limb as fast.
#[track_caller]
fn assert_carries_on(actor: &mut Actor, unswitched: &mut Actor) {
    assert!(furthest(&actor.step(DT).positions(), &unswitched.step(DT).positions()) < 1e-4);
    // A velocity is measured over a millisecond, in half of which the decay's acceleration of up
    // to 300 a second squared adds this much.
    for end in ["hand_l", "hand_r", "head", "foot_l", "foot_r"] {
        assert_close(actor.velocity(end).linear, unswitched.velocity(end).linear, 0.15);
    }
    assert!(actor.character().trace().inertializing > 0.25);
}

#[test]
fn a_switch_keeps_position_and_velocity_plays_only_its_target_and_ends_on_it() {
    for text in [SELECT, MACHINE, STANCES] {
        let [mut actor, mut unswitched, mut cut] = [
            text,
            text,
            &text
                .replace("inertialize = 0.3", "crossfade = 0")
                .replace("\"action\", crossfade", "\"action\", blend_in"),
        ]
        .map(Actor::new);
        unswitched.run(0.25);
        assert_carries_on(actor.run(0.25).set("pose", 1), &mut unswitched);
        assert!(unswitched.velocity("hand_l").linear.length() > 0.5);
        assert!(
            furthest(&actor.positions(), &cut.run(0.25).set("pose", 1).step(DT).positions()) > 0.5
        );
        for _ in 1..18 {
            let clips: Vec<_> =
                actor.character().trace().clips.iter().map(|clip| clip.clip.to_owned()).collect();
            assert_eq!(clips, ["dance"]);
            assert_ne!(actor.positions(), cut.positions());
            actor.step(DT);
            cut.step(DT);
        }
        assert_eq!(actor.program(), cut.program());
        assert_eq!(actor.positions(), cut.positions());
    }
}

#[test]
fn a_switch_in_the_middle_of_another_carries_on_from_what_was_shown() {
    let [mut actor, mut unswitched] = [SELECT; 2].map(Actor::new);
    unswitched.run(0.25).set("pose", 1).run(0.1);
    assert_carries_on(
        actor.run(0.25).set("pose", 1).run(0.1).set("pose", 2).play("wave"),
        &mut unswitched,
    );
}

#[test]
fn a_montage_starts_and_ends_with_no_pop() {
    let (mut actor, mut plain) = (Actor::new(SELECT), Actor::new(SELECT));
    let mut before = actor.step(DT).play("wave").positions();
    for _ in 0..90 {
        let now = actor.step(DT).positions();
        assert!(furthest(&before, &now) < 0.13, "{} in a frame", furthest(&before, &now));
        before = now;
    }
    assert_eq!(before, plain.step(DT).run(1.5).positions());
}

#[test]
fn a_new_switch_every_frame_for_a_minute_never_pops_or_strays() {
    let (mut actor, mut random, mut pose) = (Actor::new(SELECT), Random::new(4), 0);
    let mut unswitched = Actor::new(SELECT);
    actor.step(DT);
    for _ in 0..3600 {
        unswitched.crowd.restore(&actor.crowd.snapshot()).unwrap();
        pose = (pose + 1 + random.below(2) as i32) % 3;
        assert_carries_on(actor.set("pose", pose), &mut unswitched);
        let hand = actor.position("hand_l");
        assert!(hand.x > -0.2, "the hand strayed to {hand}");
    }
    assert!(!actor.run(0.3).program().contains("inertial"));
}

#[test]
fn hit_stop_holds_the_decay() {
    let mut actor = Actor::new(SELECT);
    let held = actor.run(0.25).set("pose", 1).run(0.1).positions();
    actor.character_mut().slow(0.0, 1.0).unwrap();
    assert_eq!(actor.set("pose", 1).run(0.5).positions(), held);
    assert_eq!(actor.velocity("hand_l").linear, Vec3::ZERO);
    assert!(furthest(&actor.set("pose", 2).run(0.25).positions(), &held) < 1e-4);
}

#[test]
fn a_new_character_in_an_old_seat_has_no_offsets() {
    let mut actor = Actor::new(SELECT);
    actor.run(0.25).set("pose", 1).step(DT).respawn(Spawn::default());
    assert_eq!(actor.program(), Actor::new(SELECT).program());
}

#[test]
fn a_kept_frame_is_not_changed_by_later_switches() {
    let mut actor = Actor::new(SELECT);
    let frame = actor.run(0.25).set("pose", 1).step(DT).frame(&Detail::default());
    let palette = || {
        let mut evaluator = cpu::Evaluator::new();
        evaluator.evaluate(&frame, Default::default()).unwrap().get(0).unwrap().palette().to_vec()
    };
    let before = palette();
    (0..50).for_each(|pose| _ = actor.set("pose", pose % 3).step(DT));
    assert_eq!(palette(), before);
}

#[test]
fn a_steady_frame_with_switches_steps_levels_and_queries_allocates_nothing() {
    let mut actor = Actor::new(EVERYTHING);
    actor.crowd.set_ground(Some(feet::slope(10.0)));
    let at = |index| Spawn::at(Placement::new(Vec3::Z * 4.0 * index as f32, 0.0)).seed(index);
    let ids: Vec<_> =
        (1..60).map(|index| actor.crowd.spawn(actor.kind, at(index)).unwrap()).collect();
    let (pose, grip) =
        (actor.crowd.library().variable(actor.kind, "pose").unwrap(), actor.socket("grip"));
    let (detail, mut frame) = (Detail::seen_from(Vec3::ZERO), Frame::new());
    let mut run = |frames: std::ops::Range<usize>| {
        for count in frames {
            for (index, &id) in ids.iter().enumerate() {
                actor
                    .crowd
                    .character_mut(id)
                    .unwrap()
                    .set(pose, ((count + index) / 10 % 3) as i32)
                    .unwrap();
            }
            actor.step(DT).crowd.write_frame(&detail, &mut frame).unwrap();
            actor.character().velocity(grip).unwrap();
            actor.crowd.raycast(Ray::new(Vec3::new(0.0, 1.0, -5.0), Vec3::Z)).unwrap();
        }
    };
    run(0..120);
    assert_eq!(allocations(|| run(120..240)), 0);
}

#[test]
fn a_kind_that_uses_none_of_this_has_no_state_for_it() {
    let plain = r#"layers = [{ pose = "walk" }]"#;
    let bytes =
        |more: &str| Actor::new(&format!("{plain}\n{more}")).step(DT).character().state_bytes();
    assert_eq!(bytes(r#"sockets.grip = { joint = "hand_l" }"#), bytes(""));
    assert!(bytes(r#"steps = [{ type = "legs" }]"#) > bytes(""));
    assert_eq!(Actor::new(plain).step(DT).program().lines().count(), 1);
}
