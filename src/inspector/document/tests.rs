use crate::blueprint::{Layer, Node, Player, Position, StateMachine, Transition, Variable, Window};
use std::fs;

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;

const TEXT: &str = r#"# A guard.
format = 1

[nodes.move]   # the legs
type = "blend_space"
axes = [{ input = "turn" }, { input = "speed" }]
samples = [
  { clip = "Walk", at = [0,   1.0] }, # slow
  { clip = "Run", at = [0, 4] }, { clip = 'Dash', at = [0, 6] }
]

# Decides.
[nodes.brain]
type = "state_machine"
states.idle = "Idle"
states."on the move".pose = "move"
states."on the move".tags = "busy"
transitions = [
  # Setting off.
  { from = "idle", to = "on the move", when = "speed > 0", crossfade = 0.2 },
  { from = "on the move", to = "idle" },  # at once
]

[[layers]]
pose = "brain"

[[layers]]
slot = "attack" # on top
"#;

fn open(bytes: impl AsRef<[u8]>) -> (TempDir, Document) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("guard.toml");
    fs::write(&path, bytes).unwrap();
    (folder, Document::open(&path).unwrap())
}

fn change(document: &mut Document, change: impl FnOnce(&mut Blueprint)) {
    let mut blueprint = document.blueprint().clone();
    change(&mut blueprint);
    document.edit(&blueprint).unwrap();
}

/// Checks that an edit of [`TEXT`] comes to these replacements and no more.
#[track_caller]
fn check(edit: impl FnOnce(&mut Blueprint), replacements: &[(&str, &str)]) {
    let (_folder, mut document) = open(TEXT);
    change(&mut document, edit);
    let expected =
        replacements.iter().fold(TEXT.to_owned(), |text, (old, new)| text.replace(old, new));
    assert_eq!(document.contents.files[0].text, expected);
}

/// The child's text after an edit.
fn overridden(parent: &str, child: &str, edit: impl FnOnce(&mut Blueprint)) -> String {
    let (folder, _) = open(format!("format = 1\n{parent}"));
    let path = folder.path().join("child.toml");
    let top = "extends = 'guard.toml'\n";
    fs::write(&path, format!("{top}{child}")).unwrap();
    let mut document = Document::open(&path).unwrap();
    change(&mut document, edit);
    assert!(!document.contents.files[1].has_unsaved_edits());
    document.contents.files[0].text[top.len()..].trim().into()
}

#[test]
fn an_entry_outlasts_its_last_dotted_key() {
    let (_folder, mut document) = open("format = 1\nprofiles.proud.clips.wave = 'Salute'\n");
    change(&mut document, |blueprint| blueprint.profiles["proud"].clips.clear());
    assert_eq!(document.blueprint().profiles["proud"], Default::default());
}

#[test]
fn a_child_can_delete_its_last_step_and_one_that_its_parent_has_placed() {
    let legs = "steps = [{ type = 'legs' }]\n";
    let text = overridden(legs, "[[steps]]\ntype = 'gaze'\n", |blueprint| blueprint.steps.clear());
    assert_eq!(text, "steps = []");
    let text = overridden(&format!("{legs}layout.top.legs = [1, 2]\n"), "", |blueprint| {
        blueprint.steps.clear();
        blueprint.layout.clear();
    });
    assert_eq!(text.replace('\n', ""), "steps = []");
}

#[test]
fn a_child_switches_between_a_crossfade_and_inertializing() {
    let switch = |crossfade, inertialize| {
        move |blueprint: &mut Blueprint| {
            let linking = blueprint.linking.as_mut().unwrap();
            (linking.crossfade, linking.inertialize) = (crossfade, inertialize);
        }
    };
    let text = overridden("linking.crossfade = 0.5", "", switch(None, Some(0.5)));
    assert_eq!(text, "[linking]\ninertialize = 0.5");
    let text = overridden("linking.inertialize = 0.5", "", switch(Some(0.25), None));
    assert_eq!(text, "[linking]\ncrossfade = 0.25");
}

fn brain(blueprint: &mut Blueprint) -> &mut StateMachine {
    let Node::StateMachine(machine) = &mut blueprint.nodes["brain"] else { panic!() };
    machine
}

fn samples(blueprint: &mut Blueprint) -> &mut Vec<crate::blueprint::Sample> {
    let Node::BlendSpace(space) = &mut blueprint.nodes["move"] else { panic!() };
    &mut space.samples
}

fn add_a_state(blueprint: &mut Blueprint) {
    let mut transition = Transition::default();
    (transition.from, transition.to) = ("*".into(), "dead".into());
    brain(blueprint).states.insert("dead".into(), "Die".into());
    brain(blueprint).transitions.push(transition);
}

const WITH_A_STATE: [(&str, &str); 2] = [
    ("\"busy\"\n", "\"busy\"\nstates.dead = \"Die\"\n"),
    ("# at once\n", "# at once\n  { from = \"*\", to = \"dead\" },\n"),
];

#[test]
fn a_changed_number_is_all_that_changes() {
    check(|b| samples(b)[0].at = Position::Axes(vec![0.0, 1.3]), &[("1.0]", "1.3]")]);
}

#[test]
fn new_entries_follow_their_neighbours_and_leave_out_defaults() {
    check(add_a_state, &WITH_A_STATE);
    check(
        |b| brain(b).transitions[1].priority = 2,
        &[("to = \"idle\" }", "to = \"idle\", priority = 2 }")],
    );
    let sample = crate::blueprint::Sample::new("Crawl", &[0.0, 0.5]);
    check(
        |b| samples(b).push(sample),
        &[("6] }\n", "6] },\n  { clip = \"Crawl\", at = [0, 0.5] }\n")],
    );
}

#[test]
fn new_tables_become_sections_where_their_like_are() {
    let layer = Layer { slot: Some("face".into()), ..Layer::default() };
    check(
        |b| b.layers.insert(1, layer),
        &[("\"brain\"\n", "\"brain\"\n\n[[layers]]\nslot = \"face\"\n")],
    );
    let player = Player { clip: "Die".into(), ..Player::default() };
    let section = "once\n]\n\n[nodes.die]\ntype = \"clip\"\nclip = \"Die\"\n";
    check(|b| drop(b.nodes.insert("die".into(), Node::Clip(player))), &[("once\n]\n", section)]);
    check(
        |b| b.event_graph.update.push("a = 1".into()),
        &[("top\n", "top\n\n[event_graph]\nupdate = [\"a = 1\"]\n")],
    );
}

#[test]
fn removing_takes_only_the_entry_and_its_comma() {
    check(|b| drop(samples(b).remove(1)), &[("{ clip = \"Run\", at = [0, 4] }, ", "")]);
    check(|b| drop(samples(b).remove(2)), &[(", { clip = 'Dash', at = [0, 6] }", "")]);
    check(|b| brain(b).transitions[0].crossfade = None, &[(", crossfade = 0.2", "")]);
    check(
        |b| drop(brain(b).transitions.remove(1)),
        &[("  { from = \"on the move\", to = \"idle\" },  # at once\n", "")],
    );
    check(|b| drop(b.layers.remove(0)), &[("\n[[layers]]\npose = \"brain\"\n", "")]);
}

#[test]
fn a_key_is_renamed_wherever_it_is_spelt() {
    check(
        |b| drop(brain(b).states.replace_index(1, "going".into())),
        &[("states.\"on the move\"", "states.going")],
    );
    check(|b| drop(b.nodes.replace_index(0, "a.b".into())), &[("nodes.move", "nodes.\"a.b\"")]);
}

#[test]
fn line_ends_and_encodings_are_kept() {
    let expected =
        WITH_A_STATE.iter().fold(TEXT.to_owned(), |text, (old, new)| text.replace(old, new));
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let (_folder, mut document) = open(encode(TEXT));
        change(&mut document, add_a_state);
        document.save(&mut Vec::new()).unwrap();
        assert_eq!(fs::read(document.path()).unwrap(), encode(&expected));
    }
}

#[test]
fn undo_and_redo_give_back_the_same_text() {
    let (_folder, mut document) = open(TEXT);
    change(&mut document, add_a_state);
    let edited = document.contents.files[0].text.clone();
    document.undo().unwrap();
    assert!(
        document.contents.files[0].text == TEXT
            && !document.has_unsaved_edits()
            && !document.can_undo()
    );
    document.redo().unwrap();
    assert_eq!(
        (&document.contents.files[0].text, brain(&mut document.contents.blueprint).states.len()),
        (&edited, 3)
    );
}

#[test]
fn saving_never_overwrites_a_change_made_outside() {
    let (folder, mut document) = open(TEXT);
    change(&mut document, add_a_state);
    let theirs = TEXT.replace("guard", "Guard");
    fs::write(document.path(), &theirs).unwrap();
    assert!(
        document
            .save(&mut Vec::new())
            .unwrap_err()
            .to_string()
            .contains("something else has changed it")
    );
    assert_eq!(fs::read_to_string(document.path()).unwrap(), theirs);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(
        fs::read_to_string(document.save_aside().remove(0).unwrap()).unwrap(),
        document.contents.files[0].text
    );
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, target) = open(TEXT);
    let link = folder.path().join("link.toml");
    symlink(target.path(), &link).unwrap();
    fs::set_permissions(target.path(), fs::Permissions::from_mode(0o640)).unwrap();
    let mut document = Document::open(&link).unwrap();
    change(&mut document, add_a_state);
    document.save(&mut Vec::new()).unwrap();
    assert!(link.is_symlink() && target.is_outdated());
    assert_eq!(fs::metadata(target.path()).unwrap().permissions().mode() & 0o777, 0o640);
}

/// One of many kinds of edit, at a place that `at` picks.
fn tamper(blueprint: &mut Blueprint, kind: u8, at: usize, name: String) {
    let (layers, nodes) = (blueprint.layers.len(), blueprint.nodes.len());
    let mut window = Window::default();
    window.name.clone_from(&name);
    match (kind, blueprint.nodes.get_index_mut(at % nodes.max(1)).map(|entry| entry.1)) {
        (0, _) => blueprint.layers.insert(at % (layers + 1), Layer::default()),
        (1, _) if layers > 0 => drop(blueprint.layers.remove(at % layers)),
        (2, _) if layers > 0 => blueprint.layers[at % layers].mask = Some(name),
        (3, _) if layers > 0 => blueprint.layers.swap(0, at % layers),
        (4, Some(_)) => drop(blueprint.nodes.shift_remove_index(at % nodes)),
        (5, Some(_)) => drop(blueprint.nodes.replace_index(at % nodes, name)),
        (6, _) => blueprint.clips.entry(name).or_default().windows.push(window),
        (7, _) => drop(blueprint.variables.insert(name, Variable::Float(at as f32 / 7.0))),
        (8, _) => blueprint
            .stances
            .values_mut()
            .for_each(|s| drop(s.montages.insert(name.clone(), "x".into()))),
        (_, Some(Node::BlendSpace(space))) => {
            space.samples.retain(|sample| sample.clip.len() % 3 != at % 3)
        }
        (_, Some(Node::StateMachine(machine))) => {
            machine.states.values_mut().for_each(|s| *s = name.as_str().into())
        }
        (_, Some(node)) => *node = Node::StateMachine(StateMachine::default()),
        (_, None) => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    /// An edit fails unless the new text reads back as the edited blueprint.
    #[test]
    fn any_edit_with_any_names_can_be_written(
        is_large in prop::bool::weighted(0.2),
        edits in prop::collection::vec((0..12u8, 0..1000usize, "[a-c\"'\\\\.#=\\]\n\r\u{7f}é ]{0,4}"), 1..8),
    ) {
        let (_folder, mut document) = open(if is_large { crate::bestiary::blueprint("infantry").unwrap() } else { TEXT });
        for (kind, at, name) in edits {
            change(&mut document, |blueprint| tamper(blueprint, kind, at, name));
        }
    }
}
