//! Procedural steps, and boxes and cards that stay where they were put.

use egui::vec2;

use super::biped::replaced;
use super::*;

fn add_step(session: &mut Session, of_type: &str) {
    session.click("Add step");
    session.click_at(
        session.window.get_by_role_and_label(egui::Role::Button, of_type).rect().center(),
        1,
    );
}

fn running_steps(session: &Session) -> Vec<&str> {
    session.trace().steps.iter().map(|step| step.name).collect()
}

#[test]
fn a_step_of_each_type_is_added_edited_ordered_and_deleted() {
    let mut session = Session::biped(GUARD, &[]);
    add_step(&mut session, "legs");
    session.tap("Name the legs, in place of finding them");
    session.fill("Stride", "1.5");
    add_step(&mut session, "twist");
    session.fill("Yaw", "speed * 10");
    session.tap("Add joint");
    session.tap("Pick joint 1");
    session.click_joint("spine");
    add_step(&mut session, "gaze");
    session.tap("to a point");
    session.tap("Add joint");
    session.pick("joint 1", "head");
    session.tap("tune");
    session.tap("Set Share");
    session.fill("Down", "40");
    add_step(&mut session, "reach");
    session.fill("Name", "salute");
    session.tap("a socket");
    session.pick("Socket", "head");
    session.fill("At x", "0.25");
    session.tap("aligned");
    add_step(&mut session, "override");
    session.tap("local");
    let lines = [
        r#"{ type = "legs", legs = [["thigh", "shin", "foot"]], stride = 1.5 }"#,
        r#"{ type = "twist", yaw = "speed * 10", joints = ["spine"] }"#,
        r#"{ type = "gaze", target = "position + facing", joints = [{ joint = "head", share = 0.3 }], down = 40 }"#,
        r#"{ type = "reach", joints = ["arm", "forearm", "hand"], name = "salute", socket = "head", at = [0.25, 0, 0], rotation = true }"#,
        r#"{ type = "override", joints = "root", space = "local" }"#,
    ];
    let with_steps = |lines: &[&str]| {
        let lines: String = lines.iter().map(|line| format!("  {line},\n")).collect();
        guard_with(&[("\"top\" }]\n", &format!("\"top\" }}]\nsteps = [\n{lines}]\n"))])
    };
    assert_eq!(session.save(), with_steps(&lines));
    session.set("speed", "2");
    session.play(120);
    assert_eq!(running_steps(&session), ["legs", "twist", "gaze", "salute", "override"]);
    assert!((session.trace().steps[1].angles.unwrap()[0] - 20.0).abs() < 0.1);

    session.drag("step override", session.rect("step legs").center());
    session.click("step gaze");
    session.press(Modifiers::NONE, Key::Delete);
    assert_eq!(session.save(), with_steps(&[lines[4], lines[0], lines[1], lines[3]]));
    assert_eq!(running_steps(&session), ["override", "legs", "twist", "salute"]);
}

/// Where one widget is from another.
fn offset(session: &Session, from: &str, to: &str) -> egui::Vec2 {
    session.rect(to).min - session.rect(from).min
}

#[test]
fn a_moved_box_stays_through_renaming_and_closing_and_disturbs_nobody() {
    let mut session = Session::guards(1).alone();
    session.double_click("node brain");
    let moved = offset(&session, "box idle", "box move") + vec2(40.0, 60.0);
    session.shift_drag("box move", vec2(40.0, 60.0));
    assert_eq!(offset(&session, "box idle", "box move"), moved);

    let asset = |session: &Session| {
        session.window.state().crowd.library().asset(session.character().kind()).unwrap().id
    };
    let before = asset(&session);
    let text = session.save();
    assert!(
        text.strip_prefix(GUARD).unwrap().starts_with("\n[layout]\nbrain = { \"@entry\" = ["),
        "{text}"
    );
    assert_eq!(asset(&session), before, "the kind was reloaded");
    let cook = |session: &Session| {
        Source::load(session.path(), &Default::default())
            .unwrap()
            .cook(Default::default())
            .unwrap()
            .0
    };
    assert_eq!(cook(&session), cook(&Session::guards(1)));

    session.click("box move");
    session.fill("Name", "go");
    session.click_at(session.rect("Canvas").right_bottom() - vec2(9.0, 9.0), 1);
    session.fill("Name", "mind");
    let text = session.save();
    assert!(text.contains("[layout]\nmind = {") && !text.contains("move = ["), "{text}");

    // Closing saves a move that is the only unsaved edit.
    session.shift_drag("box go", vec2(30.0, 0.0));
    let mut session = session.reopen();
    session.double_click("node mind");
    assert_eq!(offset(&session, "box idle", "box go"), moved + vec2(30.0, 0.0));
    assert!(!session.folder.path().join("guard.edited1.toml").exists());

    session.click("box go");
    session.click("Delete");
    assert!(!session.save().contains("go = "));
    session.click("Tidy");
    assert!(!session.save().contains("layout"));
}

#[test]
fn a_moved_card_takes_its_inputs_along_and_follows_its_node() {
    let text = guard_with(&[(
        "\n[variables]",
        "steps = [{ type = \"override\", joints = \"head\" }]\n\n[variables]",
    )]);
    let mut session = Session::guard(&text);
    let offsets = |session: &Session, brain: &str| {
        [brain, "node move", "step override"].map(|label| offset(session, "node Final pose", label))
    };
    let zoom = session.rect("node brain").height() / 18.0;
    let by = vec2(0.0, 50.0) * zoom;
    let moved = offsets(&session, "node brain").map(|offset| offset + by);
    session.shift_drag("node brain", by);
    session.shift_drag("step override", by);
    let layout = "\n[layout]\n\"\" = { \"/brain\" = [-244, 68], \"@step override\" = [316, 50] }\n";
    assert_eq!(session.save(), format!("{text}{layout}"));

    session.click("node brain");
    session.fill("Name", "mind");
    assert_eq!(session.save(), format!("{text}{layout}").replace("brain", "mind"));
    let mut session = session.reopen();
    assert!(offsets(&session, "node mind").iter().zip(moved).all(|(a, b)| (*a - b).length() < 1.0));

    session.click("step override");
    session.click("Delete");
    assert!(session.save().ends_with(&replaced(
        layout,
        &[("brain", "mind"), (", \"@step override\" = [316, 50]", "")]
    )));
}

#[test]
fn a_dragged_point_previews_a_blend_space_that_the_graph_is_not_in() {
    let space = r#"
[nodes.mix]
type = "blend_space"
axes = [{ input = "2 + 2" }]
samples = [{ clip = "Guard", at = 0 }, { clip = "Jab", at = 4 }]
"#;
    let text = format!("{}{space}", super::boxer::BOXER);
    let mut session = Session::boxers(&text);
    session.double_click("node mix");
    let (guard, jab) = (session.rect("sample Guard").center(), session.rect("sample Jab").center());
    // Only `Guard` raises the right hand, by 0.25.
    let raised = |session: &Session, nth| session.drawn(nth)[3].y - 1.0;
    for along in [0.25, 0.75] {
        session.drag("preview point", guard.lerp(jab, along));
        assert!(
            (raised(&session, 0) - 0.25 * (1.0 - along)).abs() < 2e-3,
            "{}",
            raised(&session, 0)
        );
        assert!((raised(&session, 1) - 0.25).abs() < 2e-3);
    }
    session.click("Preview");
    assert!((raised(&session, 0) - 0.25).abs() < 2e-3);
    assert_eq!(session.save(), text);
}
