use super::*;

#[test]
fn scrubbing_shows_the_past_and_playing_goes_on_from_the_present() {
    let mut session = Session::guards(1).alone();
    session.play(20);
    let (then, past) = (session.trace().clips[0].time, format!("{:?}", session.trace()));
    session.set("speed", "3");
    session.play(45);
    let present = session.trace().states[0].time;

    assert!(session.shows("Playing") && !session.shows("Paused"));
    session.fill("Scrub", "-0.755");
    assert!(session.host().paused.unwrap());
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
