//! Twists and gazes.

use throng::Placement;

use super::*;

const LOOKING: &str = r#"
variables = { aim = 0.0, point = [0, 1.7, 10], looking = true, fighting = false }
layers = [{ pose = "walk" }]
steps = [
  { type = "twist", yaw = "aim" },
  { type = "gaze", target = "point", weight = "looking", blocked_by = "fighting" },
]
"#;

/// A joint's yaw to the right and its pitch, in degrees.
fn facing(actor: &Actor, joint: &str) -> [f32; 2] {
    let forward = actor.matrix(joint).transform_vector3(Vec3::Z).normalize();
    [(-forward.x).atan2(forward.z), forward.y.asin()].map(f32::to_degrees)
}

#[track_caller]
fn assert_faces(actor: &Actor, joint: &str, [yaw, pitch]: [f32; 2]) {
    let found = facing(actor, joint);
    assert!((found[0] - yaw).abs() < 0.1 && (found[1] - pitch).abs() < 0.1, "{joint}: {found:?}");
}

/// Far from the head, at a yaw and a pitch.
fn toward(yaw: f32, pitch: f32) -> Vec3 {
    let (yaw, pitch) = (yaw.to_radians(), pitch.to_radians());
    Vec3::Y * 1.7
        + 100.0 * Vec3::new(-yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos())
}

#[test]
fn a_twist_is_spread_over_the_spine_clamped_and_leaves_the_legs_alone() {
    let (mut actor, mut plain) = (Actor::new(LOOKING), Actor::new(LOOKING));
    actor.set("looking", false).set("aim", 40.0).run(0.2);
    assert_faces(&actor, "spine", [20.0, 0.0]);
    assert_faces(&actor, "chest", [40.0, 0.0]);
    assert_eq!(actor.matrix("foot_l"), plain.run(0.2).matrix("foot_l"));
    assert_faces(actor.set("aim", -150.0).run(2.0), "chest", [-70.0, 0.0]);
}

#[test]
fn a_twist_covers_half_of_its_way_in_its_half_life_and_then_costs_nothing() {
    let mut actor = Actor::new(LOOKING);
    assert_faces(
        actor.set("looking", false).step(DT).set("aim", 40.0).run(0.1),
        "chest",
        [20.0, 0.0],
    );
    assert!(actor.program().contains("turn"));
    assert!(!actor.set("aim", 0.0).run(2.0).program().contains("turn"));
}

#[test]
fn the_head_takes_half_of_a_gaze_and_leads() {
    let mut actor = Actor::new(LOOKING);
    actor.step(DT).set("point", toward(60.0, 0.0)).run(0.1);
    assert_faces(&actor, "neck", [15.0, 0.0]);
    assert_faces(&actor, "head", [15.0 + 22.5, 0.0]);
    assert_faces(actor.run(2.0), "neck", [30.0, 0.0]);
    assert_faces(&actor, "head", [60.0, 0.0]);
}

#[test]
fn a_gaze_is_clamped_and_given_up_past_its_limit() {
    let mut actor = Actor::new(LOOKING);
    for (asked, expected) in [
        ([100.0, 50.0], [70.0, 30.0]),
        ([-120.0, -60.0], [-70.0, -25.0]),
        ([130.0, 10.0], [0.0; 2]),
    ] {
        assert_faces(actor.set("point", toward(asked[0], asked[1])).run(2.0), "head", expected);
    }
}

#[test]
fn the_twist_is_subtracted_first_and_the_head_never_rolls() {
    let mut actor = Actor::new(LOOKING);
    actor.set("aim", 60.0).set("point", toward(128.0, 20.0)).run(2.0);
    assert_faces(&actor, "head", [128.0, 20.0]);
    assert!(actor.matrix("head").x_axis.y.abs() < 1e-3);
    let steps = actor.character().trace().steps;
    let [yaw, pitch] = steps[1].angles.unwrap();
    assert!(steps[1].name == "gaze" && (yaw - 68.0).abs() < 0.1 && (pitch - 20.0).abs() < 0.1);
}

#[test]
fn a_blocking_tag_or_no_gaze_returns_the_head_forward() {
    for (variable, value) in [("fighting", true), ("looking", false)] {
        let mut actor = Actor::new(LOOKING);
        assert_faces(actor.set("point", toward(50.0, 10.0)).step(DT), "head", [50.0, 10.0]);
        assert!(facing(actor.set(variable, value).step(DT), "head")[0] > 40.0);
        assert_faces(actor.run(2.0), "head", [0.0; 2]);
    }
}

#[test]
fn a_target_is_a_point_of_the_world() {
    let mut actor = Actor::new(&LOOKING.replace("walk", ""));
    let point = Vec3::new(14.0, 4.0, -5.0);
    actor.place(Placement { scale: 2.0, ..Placement::new(Vec3::new(10.0, 0.0, -7.0), 2.0) });
    actor.set("point", point).run(1.0);
    let forward = actor.matrix("head").transform_vector3(Vec3::Z).normalize();
    assert_close(forward, (point - actor.position("head")).normalize(), 0.01);
    let mut targets = Vec::new();
    actor.character().targets(&mut targets).unwrap();
    assert_eq!((targets[1].step, targets[1].at), ("gaze", point));
    assert_close(targets[1].from, actor.position("head"), 1e-5);
}

#[test]
fn joints_can_have_their_own_shares_and_speeds() {
    let text = r#"
layers = [{ pose = "" }]
steps = [{ type = "twist", yaw = 50, joints = [{ joint = "pelvis", share = 0.2, smooth = 0 }, "spine", "chest"] }]
"#;
    let actor = Actor::new(text);
    for (joint, yaw) in [("pelvis", 10.0), ("spine", 30.0), ("chest", 50.0)] {
        assert_faces(&actor, joint, [yaw, 0.0]);
    }
}
