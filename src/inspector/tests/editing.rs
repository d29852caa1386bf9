use egui::vec2;

use super::*;

fn in_the_machine() -> Session {
    let mut session = Session::guards(1).alone();
    session.double_click("node brain");
    session
}

#[test]
fn a_new_state_a_transition_and_a_moved_sample_reach_the_file_and_the_crowd() {
    let mut session = in_the_machine();
    session.drag("box move", session.rect("Canvas").right_bottom() - vec2(70.0, 30.0));
    session.fill("Name", "charge");
    session.choose("Pose", "Swing");
    session.click("move to charge");
    session.fill("Rule", "speed > 6");
    session.fill("Priority", "2");
    session.drag("box charge", session.rect("box idle").center());
    session.fill("Rule", "speed < 1");
    session.click("inertialize");

    session.double_click("box move");
    let (walk, run) = (session.rect("sample Walk").center(), session.rect("sample Run").center());
    session.drag("sample Run", walk.lerp(run, 0.5));
    session.set("speed", "2");
    session.play(60);
    assert!((session.weight_of("Run") - 0.25).abs() < 1e-4, "nothing changes before it is saved");

    let transitions = r#"<= 0.2" },
  { from = "move", to = "charge", when = "speed > 6", crossfade = 0.2, priority = 2 },
  { from = "charge", to = "idle", when = "speed < 1", inertialize = 0.2 },"#;
    let expected = [
        (r#"move = "move" }"#, r#"move = "move", charge = "Swing" }"#),
        (r#"<= 0.2" },"#, transitions),
        ("at = 5.0", "at = 3"),
    ];
    // The new state was put in a place, so the machine's boxes are kept.
    assert_eq!(
        session.save().split_once("\n[layout]\nbrain = {").unwrap().0,
        guard_with(&expected)
    );
    session.play(1);
    assert!((session.weight_of("Run") - 0.5).abs() < 1e-4);
    session.set("speed", "7");
    session.play(30);
    assert_eq!((session.trace().states[0].state, session.weight_of("Swing")), ("charge", 1.0));
}

#[test]
fn renaming_and_deleting_a_state_carry_its_transitions_along() {
    let mut session = in_the_machine();
    session.click("box idle");
    session.fill("Name", "at ease");
    let renamed =
        [("idle = ", "\"at ease\" = "), ("\"idle\"", "\"at ease\""), ("\"idle\"", "\"at ease\"")];
    assert_eq!(session.save(), guard_with(&renamed));
    session.press(Modifiers::NONE, Key::Delete);
    let text = session.save();
    assert!(
        text.contains("states = { move = \"move\" }\ntransitions = [\n  # Setting off.\n]\n"),
        "{text}"
    );
    session.play(1);
    assert_eq!(session.trace().states[0].state, "move");

    session.press(Modifiers::COMMAND, Key::Z);
    session.click("Undo");
    assert_eq!(session.save(), GUARD);
    session.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(session.save(), guard_with(&renamed));
}

#[test]
fn a_conduit_and_an_alias_can_be_added_and_joined_up() {
    let mut session = in_the_machine();
    session.click("Add conduit");
    session.fill("Rule", "speed < 0");
    session.click("Add alias");
    session.drag("box alias", session.rect("box conduit").center());
    session.fill("Rule", "true");
    session.drag("box conduit", session.rect("box move").center());
    session.fill("Rule", "true");
    session.save();
    session.play(5);
    assert_eq!(session.trace().states[0].state, "idle");
    session.set("speed", "-1");
    session.play(1);
    assert!(session.trace().clips.iter().any(|clip| clip.clip == "Walk"));
}

#[test]
fn a_new_node_is_wired_in_by_dragging_and_deleting_it_unwires_it() {
    let mut session = Session::guards(1).alone();
    session.click("Add node");
    session.click("Clip");
    session.choose("Clip", "Run");
    session.drag("node clip", session.rect("input idle").center());
    let node = "\n[nodes.clip]\ntype = \"clip\"\nclip = \"Run\"\n\n[montages]";
    assert_eq!(
        session.save(),
        guard_with(&[("idle = \"Idle\"", "idle = \"clip\""), ("\n[montages]", node)])
    );
    session.play(1);
    assert_eq!(session.weight_of("Run"), 1.0);
    session.click("Delete");
    assert_eq!(session.save(), guard_with(&[("idle = \"Idle\"", "idle = \"\"")]));
}

#[test]
fn marks_are_added_dragged_and_deleted_on_the_timeline() {
    let mut session = Session::guards(1).alone();
    session.click("Clips");
    session.choose("Clip", "Swing");
    let lane = session.rect("notify track");
    let at = |time: f32, y: f32| Pos2::new(lane.min.x + lane.width() * time, y);
    session.drag("end of window damage", at(0.6, session.rect("window track").center().y));
    session.click_at(at(0.5, lane.center().y), 2);
    session.fill("Name", "whoosh");
    session.drag("notify whoosh", at(0.25, lane.center().y));
    let notifies = "to = 0.6 }]\nnotifies = [\n  { name = \"whoosh\", at = 0.25 },\n]";
    assert_eq!(session.save(), guard_with(&[("to = 0.9 }]", notifies)]));
    session.click("Montages");
    session.click("Play swing");
    session.play(20);
    session.click("Events");
    assert!(session.shows("whoosh") && session.shows("window_begin"));
    session.click("window damage");
    session.click("Delete");
    assert!(session.save().contains("windows = []\n"));
}

#[test]
fn an_edited_assignment_takes_effect_as_it_is_made() {
    let mut session = Session::guards(1).alone();
    session.set("speed", "2");
    session.click("Save each edit");
    session.click("Event graph");
    session.fill("Each step 1", "doubled = speed * 3");
    session.await_reload();
    session.play(1);
    assert_eq!(fs::read_to_string(session.path()).unwrap(), guard_with(&[("* 2", "* 3")]));
    assert_eq!(session.trace().variables[1], ("doubled", "6.0".into()));
}

#[test]
fn looking_at_everything_edits_nothing() {
    let mut session = Session::guards(1).alone();
    session.set("speed", "1.2345");
    session.play(5);
    for label in ["input arm", "input brain", "node move", "node brain", "input idle"] {
        session.click(label);
    }
    session.double_click("node brain");
    session.click("idle to move");
    session.double_click("box move");
    session.click("sample Walk");
    session.double_click("sample Walk");
    for label in ["Event graph", "Layers", "Montages", "Events", "Program", "Scene"] {
        session.click(label);
    }
    assert_eq!(session.save(), GUARD);
}

#[test]
#[cfg(feature = "bestiary")]
fn the_infantry_is_readable_and_can_be_given_files_to_edit() {
    let mut session = Session::crowd(TempDir::new().unwrap(), "infantry".into(), 1).alone();
    let layers: Vec<String> =
        session.trace().layers.iter().map(|layer| layer.name.into()).collect();
    let rows: Vec<Rect> =
        layers.iter().map(|name| session.rect(&format!("input {name}"))).collect();
    assert_eq!(rows.len(), 17);
    assert!(
        rows.iter().all(|row| row.height() >= 14.0 && session.rect("Canvas").contains_rect(*row))
    );
    assert!(rows.windows(2).all(|pair| pair[0].max.y <= pair[1].min.y + 0.01));
    assert!(session.rect(&layers[16]).max.y <= 720.0, "the table of layers needs no scrolling");

    session.click("unfold legs");
    assert!(session.shows("input sprint") && session.shows("node stagger"));

    let folder = session.folder.path().to_str().unwrap().to_owned();
    session.fill("It is built in. To edit it, write its files into the folder", &folder);
    session.click("Write files");
    session.await_reload();
    session.click("Clips");
    session.click_at(
        session.window.get_by_role_and_label(egui::Role::ComboBox, "Clip").rect().center(),
        1,
    );
    session.fill("Search", "guard_walk_front");
    session.click("automatic marker");
    assert!(session.save().contains("guard_walk_front = { markers = \"auto\" }"));
    assert!(session.shows("marker left") && session.shows("marker right"));
}
