use throng::glam::{Vec2, Vec3};

use super::*;

/// Clicks the guard who stands nearest to the camera.
fn pick_a_guard(session: &mut Session) -> throng::CharacterId {
    let viewer = session.window.state();
    let camera = viewer.orbit.camera(Vec2::new(1280.0, 720.0), &viewer.scene.ground);
    let places = viewer
        .scene
        .crowd
        .characters()
        .map(|it| (it.id(), it.placement().position + Vec3::Y * 0.5));
    let (id, place) = places
        .min_by(|a, b| a.1.distance(camera.eye).total_cmp(&b.1.distance(camera.eye)))
        .unwrap();
    session.click_at(camera.project(place).unwrap().to_array().into(), 1);
    id
}

#[test]
fn a_clicked_character_is_inspected_and_keeps_the_value_that_it_is_given() {
    let mut session = Session::guards(4);
    assert!(!session.shows("Pose graph"));
    let id = pick_a_guard(&mut session);
    assert_eq!(session.character().id(), id);
    session.set("speed", "4.5");
    session.play(600);
    assert_eq!(session.trace().variables[0], ("speed", "4.5".into()));
    session.click("Release speed");
    session.play(600);
    assert_ne!(session.trace().variables[0].1, "4.5");

    session.click("Alone");
    assert_eq!(session.viewer().scene.crowd.len(), 1);
    session.click("Close");
    assert!(session.viewer().scene.crowd.len() == 4 && !session.shows("Pose graph"));
}

#[test]
fn scrubbing_shows_the_past_and_playing_goes_on_from_the_present() {
    let mut session = Session::guards(1).alone();
    session.play(20);
    let (then, past) = (session.trace().clips[0].time, format!("{:?}", session.trace()));
    session.set("speed", "3");
    session.play(45);
    let present = session.trace().states[0].time;

    session.fill("Scrub", "-0.755");
    assert!(session.viewer().playback.paused);
    assert_eq!(format!("{:?}", session.trace()), past);
    session.click("Back");
    assert!((then - session.trace().clips[0].time - 1.0 / 60.0).abs() < 1e-6);

    session.click("Paused");
    session.play(1);
    assert_eq!(session.trace().states[0].state, "move");
    assert!((session.trace().states[0].time - present - 1.0 / 60.0).abs() < 1e-6);
}

#[test]
fn the_tabs_and_markings_follow_a_montage() {
    let mut session = Session::guards(1).alone();
    session.click("Scene");
    for marking in ["Skeleton", "Hit capsules", "IK targets"] {
        session.click(marking);
    }
    session.click("Montages");
    session.click("Play swing");
    session.play(6);
    session.click("Program");
    assert!(session.shows("sample Swing 0.10"));
    session.click("Montages");
    session.click("Stop swing");
    session.play(1);
    assert!(session.shows("No montage is playing."));
}

#[test]
fn a_transition_shows_its_progress_for_as_long_as_it_lasts() {
    let percentages = |session: &Session| -> Vec<String> {
        let texts = session.window.output().shapes.iter().filter_map(|it| match &it.shape {
            egui::Shape::Text(text) => Some(text.galley.text().to_owned()),
            _ => None,
        });
        texts.filter(|text| text.ends_with('%')).collect()
    };
    let mut session = Session::guards(1).alone();
    session.double_click("node brain");
    session.set("speed", "3");
    assert_eq!(percentages(&session), [""; 0]);
    // The crossfade takes 30 steps.
    session.play(6);
    assert_eq!(percentages(&session), ["20%"]);
    session.play(18);
    assert_eq!(percentages(&session), ["80%"]);
    session.play(7);
    assert_eq!(percentages(&session), [""; 0]);
}
