use egui::pos2;

use super::boxer::BOXER;
use super::*;

const GUARDING: [f32; 2] = [0.25, 0.0];
const RESTING: [f32; 2] = [0.0, 0.0];

/// The point of a lane at a time of `Jab`, and at a value from 0 to 1.
fn in_lane(session: &Session, lane: &str, time: f32, value: f32) -> Pos2 {
    session.rect(lane).lerp_inside([time / 2.0, 0.9 - 0.8 * value])
}

fn scrub(session: &mut Session, time: f32) {
    let x = in_lane(session, "notify track", time, 0.0).x;
    session.click_at(pos2(x, session.rect("Ruler").center().y), 1);
}

#[test]
fn an_unused_clip_is_previewed_on_one_character_and_nothing_else_changes() {
    let mut session = Session::boxers(BOXER);
    let before = session.host().crowd.snapshot();
    session.open_clip("Jab");
    scrub(&mut session, 1.5);
    session.assert_hands(0, [0.0, 0.75], RESTING);
    assert!((session.drawn(0)[1].y - (1.1 + 0.15)).abs() < 2e-3, "its morph target shows");
    session.assert_hands(1, GUARDING, GUARDING);
    assert_eq!(session.host().crowd.snapshot(), before);

    session.click("Frame back");
    session.play(10);
    session.assert_hands(0, [0.0, 0.75 - 0.5 / 30.0], RESTING);
    session.click("Preview");
    session.assert_hands(0, GUARDING, GUARDING);
    session.fill("Clip time", "0.5");
    session.assert_hands(0, [0.0, 0.25], RESTING);
    session.click("Pose graph");
    session.assert_hands(0, GUARDING, GUARDING);
    assert_eq!(session.save(), BOXER);
}

#[test]
fn the_preview_plays_by_its_own_clock_while_the_game_is_paused() {
    let mut session = Session::boxers(BOXER);
    session.click("Playing");
    session.open_clip("Jab");
    scrub(&mut session, 0.0);
    session.click("Play the clip");
    let start = session.drawn(0)[0].z;
    session.window.run_steps(30);
    session.assert_hands(0, [0.0, start + 0.25], RESTING);
    session.click("Stop the clip");
    let end = session.drawn(0)[0].z;
    session.window.run_steps(30);
    session.assert_hands(0, [0.0, end], RESTING);
}

#[test]
fn marks_are_placed_at_the_pose_that_shows() {
    let mut session = Session::boxers(BOXER);
    session.open_clip("Jab");
    scrub(&mut session, 1.2);
    session.click("Add notify");
    session.fill("Name", "hit");
    session.click("Add window");
    session.drag("end of window window", in_lane(&session, "window track", 1.8, 0.5));
    session.assert_hands(0, [0.0, 0.9], RESTING);
    session.click("notify hit");
    session.assert_hands(0, [0.0, 0.6], RESTING);
    let added = session.save().strip_prefix(BOXER).unwrap().to_owned();
    let expected = r#"clips.Jab = { notifies = [{ name = "hit", at = 1.2 }], windows = [{ name = "window", from = 1.2, to = 1.8 }] }"#;
    assert_eq!(added.parse::<toml::Table>().unwrap(), expected.parse().unwrap());
}

#[test]
fn a_clip_is_mirrored_or_made_additive_and_shows_so_before_it_is_saved() {
    let text = format!("{BOXER}\n[clips.Jab]\n# Not used yet.\nsounds = []\n");
    let mut session = Session::boxers(&text);
    session.open_clip("Jab");
    scrub(&mut session, 1.0);
    session.click("swaps left and right");
    session.assert_hands(0, RESTING, [0.0, 0.5]);
    session.click("first frame");
    session.assert_hands(0, GUARDING, [0.25, 0.5]);
    session.click("the rest pose");
    session.assert_hands(0, RESTING, [0.0, 0.5]);
    assert_eq!(session.save(), format!("{text}mirror = true\nadditive = {{}}\n"));

    // Less the guard's pose, the hands are a quarter lower.
    session.click("a clip");
    session.choose("Reference", "Guard");
    session.assert_hands(0, [-0.25, 0.0], [-0.25, 0.5]);
}

#[test]
fn a_clip_whose_root_motion_is_turned_off_and_on_keeps_its_joint() {
    let text = format!("{GUARD}\n[clips.Run]\nroot_motion = {{ joint = \"root\" }}\n");
    let mut session = Session::guard(&text);
    session.open_clip("Run");
    (0..2).for_each(|_| session.click("moves the character"));
    assert_eq!(session.save(), text);
}

#[test]
fn a_copy_of_a_clip_leaves_the_original_alone() {
    let mut session = Session::boxers(BOXER);
    session.open_clip("Jab");
    session.click("swaps left and right");
    session.click("swaps left and right");
    session.fill("Copy's name", "Cross");
    session.click("Make mirrored");
    scrub(&mut session, 2.0);
    session.assert_hands(0, RESTING, [0.0, 1.0]);
    assert_eq!(
        session.save(),
        format!("{BOXER}\n[clips.Cross]\nanimation = \"Jab\"\nmirror = true\n")
    );
    session.click("Delete");
    assert_eq!(session.save(), BOXER);
}

fn jab_with(curve: &str) -> String {
    format!("{BOXER}\n[clips.Jab]\ncurves.power = {curve}  # by hand\n")
}

#[test]
fn keys_of_a_curve_are_added_dragged_typed_and_deleted() {
    let mut session = Session::boxers(&jab_with("[[0, 0], [2, 0]]"));
    session.open_clip("Jab");
    session.click_at(in_lane(&session, "lane of power", 1.0, 0.5), 2);
    assert_eq!(session.save(), jab_with("[[0, 0], [1, 0.5], [2, 0]]"));
    session.drag("key 1 of power", in_lane(&session, "lane of power", 1.5, 1.0));
    session.assert_hands(0, [0.0, 0.75], RESTING);
    // It stops at its neighbour.
    session.drag("key 0 of power", in_lane(&session, "lane of power", 1.9, 0.0));
    session.fill("Value", "-3");
    session.click("key 2 of power");
    session.press(Modifiers::NONE, Key::Delete);
    assert_eq!(session.save(), jab_with("[[1.5, -3], [1.5, 1]]"));
}

#[test]
fn a_stroke_replaces_the_keys_under_it_with_as_few_as_it_needs() {
    let mut session = Session::boxers(&jab_with("[[0, 0], [0.9, 0.1], [2, 0]]"));
    session.open_clip("Jab");
    let stroke = [(0.5, 0.0), (0.75, 0.5), (1.0, 1.0), (1.25, 0.5), (1.5, 0.0)];
    let points = stroke.map(|(time, value)| in_lane(&session, "lane of power", time, value));
    session.window.hover_at(points[0]);
    session.window.drag_at(points[0]);
    points.iter().for_each(|&point| session.window.hover_at(point));
    session.window.drop_at(points[4]);
    session.settle();
    assert_eq!(session.save(), jab_with("[[0, 0], [0.5, 0], [1, 1], [1.5, 0], [2, 0]]"));
    session.click("Undo");
    assert_eq!(session.save(), jab_with("[[0, 0], [0.9, 0.1], [2, 0]]"));
}

#[test]
fn a_curve_is_made_from_a_joint_and_turned_into_keys() {
    let mut session = Session::boxers(BOXER);
    session.open_clip("Jab");
    session.click("Follow a joint");
    session.fill("Name", "reach");
    session.choose("Joint", "hand_l");
    session.click("z");
    let curve = |session: &mut Session| {
        let added: toml::Table = session.save().strip_prefix(BOXER).unwrap().parse().unwrap();
        added["clips"]["Jab"]["curves"]["reach"].to_string()
    };
    assert_eq!(curve(&mut session), r#"{ joint = "hand_l", measure = "z" }"#);
    session.click("Turn into keys");
    assert_eq!(curve(&mut session), "[[0, 0], [2, 1]]");
    assert!(session.shows("key 1 of reach"));
}

#[test]
fn the_clips_tab_is_lit_when_a_clip_is_opened_from_the_graph() {
    use egui_kittest::kittest::NodeT;
    let mut session = Session::boxers(BOXER);
    session.double_click("node Guard");
    let is_lit =
        |tab| session.window.get_by_label(tab).accesskit_node().toggled() == Some(true.into());
    assert!(session.shows("Ruler") && is_lit("Clips") && !is_lit("Pose graph"));
}
