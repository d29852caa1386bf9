//! Montages, slots, masks, stances, profiles and the other tables.

use super::biped::replaced;
use super::*;

const SWING: &str = "swing = { clip = \"Swing\", slot = \"arm\" }\n";

/// The guard, with something that refers to the montage, its slot and its mask in each way.
fn entangled() -> String {
    let rest = r#"block = { clip = "Idle", slot = "arm", mask = "top", interrupted_by = ["swing", "block"] }
cheer = { clip = "Run", slot = "all", when = "ended('swing') && speed > 1" }  # after it

[slots]
all = { group = "arm" }

[stances]
calm = { montages = { swing = "Walk", cheer = "Idle" } }

[profiles]
proud = { clips = { swing = "Run", cheer = "Idle" } }
"#;
    guard_with(&[("\"top\" }]", "\"top\" }, { slot = \"all\" }]")]) + rest
}

#[test]
fn a_new_montage_is_saved_and_played_with_one_click() {
    let mut session = Session::guards(1).alone();
    session.click("Montages page");
    session.click("Add montage");
    session.fill("Name", "dash");
    session.pick("Clip", "Run");
    session.tap("Save and play");
    session.await_reload();
    session.play(10);
    let dash = "dash = { clip = \"Run\", slot = \"arm\", blend_in = 0.1, blend_out = 0.2 }\n";
    assert_eq!(session.read("guard.toml"), format!("{GUARD}{dash}"));
    assert_eq!(session.trace().requests[0].montage, "dash");
    session.click("Stop montage dash");
    session.play(30);
    assert!(session.trace().requests.is_empty());
}

#[test]
fn new_entries_are_named_at_once_and_a_page_keeps_its_selection_on_the_way_back() {
    let mut session = Session::biped(GUARD, &[]);
    let name = |session: &mut Session, name: &str| {
        session.window.event(egui::Event::Text(name.into()));
        session.press(Modifiers::NONE, Key::Enter);
    };
    session.click("Montages page");
    session.click("Add slot");
    name(&mut session, "body");
    session.tap("New mask");
    name(&mut session, "trunk");
    session.click_joint("spine");
    session.click("Montages page");
    session.click("Add montage");
    name(&mut session, "shrug");
    let edits = [
        ("\"top\" }]", "\"top\" }, { slot = \"body\", mask = \"trunk\" }]"),
        ("\"head\" }", "\"head\" }\ntrunk = { from = \"spine\" }"),
    ];
    let shrug = "shrug = { clip = \"Idle\", slot = \"body\", blend_in = 0.1, blend_out = 0.2 }\n";
    assert_eq!(session.save(), guard_with(&edits) + shrug);
}

#[test]
fn a_new_entry_is_scrolled_into_view() {
    let many = (0..60).map(|index| format!("m{index} = {{ clip = \"Run\", slot = \"arm\" }}\n"));
    let mut session = Session::guard(&format!("{GUARD}{}", String::from_iter(many)));
    session.click("Montages page");
    let window = session.window.ctx.content_rect();
    assert!(!window.contains_rect(session.rect("montage m59")));
    session.click("Add montage");
    session.window.run_steps(30);
    assert!(window.contains_rect(session.rect("montage montage")));
}

#[test]
fn a_renamed_automatic_mask_keeps_its_joints() {
    let named = |name: &str, from: &str| {
        let (layer, mask) = (format!("mask = \"{name}\""), format!("{name} = {{ from = {from} }}"));
        guard_with(&[("mask = \"top\"", &layer), ("top = { from = \"head\" }", &mask)])
    };
    let mut session = Session::biped(&named("upper", r#""auto""#), &[]);
    session.click("Masks page");
    session.fill("Name", "trunk");
    assert_eq!(session.save(), named("trunk", r#"["head", "arm"]"#));
}

#[test]
fn every_key_of_a_montage_has_a_field() {
    let mut session = Session::guards(1).alone();
    session.click("Montages page");
    session.tap("Add to Clip");
    session.pick("Clip 2", "Walk");
    session.pick("Mask", "top");
    for label in ["smooth", "looping", "hold", "Set Duration", "these", "own", "warp"] {
        session.tap(label);
    }
    session.pick("Interrupted by", "swing");
    ["Set Warp from", "Set Warp to", "Set Furthest"]
        .into_iter()
        .for_each(|label| session.tap(label));
    session.tap("looping");
    let fields = [
        ("Blend in", "0.05"),
        ("Blend out", "0.25"),
        ("Weight", "0.5"),
        ("Speed", "1.5"),
        ("Start", "0.125"),
        ("Repeat", "2"),
        ("When", "speed > 9"),
        ("While", "speed >= 0"),
        ("Blocked by", "max(speed, 1) > 20, doubled > 50"),
        ("Tags", "busy"),
        ("Priority", "3"),
        ("Facing", "90"),
        ("Warp from", "0.25"),
        ("Cause", "anger"),
    ];
    fields.into_iter().for_each(|(label, text)| session.fill(label, text));
    let swing = "swing = { clip = [\"Swing\", \"Walk\"], slot = \"arm\", mask = \"top\", curve = \"smooth\", \
        looping = false, hold = true, duration = 1, interrupted_by = [\"swing\"], root_motion = \"own\", \
        warp = { target = \"position + facing\", from = 0.25, to = 0.5, max_distance = 4, facing = 90 }, \
        blend_in = 0.05, blend_out = 0.25, weight = 0.5, speed = 1.5, start = 0.125, repeat = 2, \
        when = \"speed > 9\", while = \"speed >= 0\", blocked_by = [\"max(speed, 1) > 20\", \"doubled > 50\"], \
        tags = \"busy\", priority = 3, cause = \"anger\" }\n";
    assert_eq!(session.save(), guard_with(&[(SWING, swing)]));
    session.tap("inertialize");
    let inertial = [
        ("0.05, blend_out = 0.25", "0, blend_out = 0"),
        ("\"anger\"", "\"anger\", inertialize = 0.25"),
    ];
    assert_eq!(session.save(), guard_with(&[(SWING, &replaced(swing, &inertial))]));
    assert!(!session.shows("Not reloaded"));
}

#[test]
fn a_renamed_montage_slot_or_mask_is_renamed_wherever_it_is_named() {
    let mut session = Session::guard(&entangled());
    session.click("Montages page");
    session.fill("Name", "chop");
    session.click("slot arm");
    session.fill("Name", "limb");
    session.tap("Open the mask");
    session.fill("Name", "upper");
    let expected =
        entangled().replace("swing", "chop").replace("\"arm\"", "\"limb\"").replace("top", "upper");
    assert_eq!(session.save(), expected);
    assert!(!session.shows("Not reloaded"));
}

#[test]
fn a_deleted_montage_mask_or_slot_leaves_nothing_that_names_it() {
    let mut session = Session::guard(&entangled());
    session.click("Montages page");
    session.click("Delete");
    session.click("Masks page");
    session.press(Modifiers::NONE, Key::Delete);
    let gone = [
        (SWING, ""),
        ("\"swing\", ", ""),
        ("ended('swing')", "false"),
        ("swing = \"Walk\", ", ""),
        ("swing = \"Run\", ", ""),
        ("top = { from = \"head\" }\n", ""),
        (", mask = \"top\"", ""),
        (", mask = \"top\"", ""),
    ];
    let expected = replaced(&entangled(), &gone);
    assert_eq!(session.save(), expected);
    session.click("Montages page");
    session.click("slot arm");
    session.click("Delete");
    let block = "block = { clip = \"Idle\", slot = \"arm\", interrupted_by = [\"block\"] }\n";
    assert_eq!(session.save(), replaced(&expected, &[("{ slot = \"arm\" }, ", ""), (block, "")]));
    assert!(!session.shows("Not reloaded"));
}

#[test]
fn montages_of_two_slots_in_one_group_cut_each_other_short() {
    let mut session = Session::guards(1).alone();
    session.click("Montages page");
    session.click("Add slot");
    session.fill("Name", "body");
    session.pick("Group", "arm");
    session.click("Add montage");
    let added = "montage = { clip = \"Idle\", slot = \"body\", blend_in = 0.1, blend_out = 0.2 }\n\n\
        [slots]\nbody = { group = \"arm\" }\n";
    assert_eq!(
        session.save(),
        guard_with(&[("\"top\" }]", "\"top\" }, { slot = \"body\" }]")]) + added
    );
    for name in ["swing", "montage"] {
        session.click(&format!("Play montage {name}"));
        session.play(15);
        assert!(session.trace().requests.iter().map(|own| own.montage).eq([name]));
    }
}

/// The joints that have weight in the running mask, by name.
fn masked(session: &Session, mask: &str) -> Vec<(String, f32)> {
    let (library, kind) = (session.window.state().crowd.library(), session.character().kind());
    let weights = library.mask_weights(library.mask(kind, mask).unwrap()).unwrap();
    let rig = library.asset(kind).unwrap().rig();
    let mut all: Vec<_> =
        rig.joints().map(|own| (rig.name(own).to_owned(), weights[own.index()])).collect();
    all.retain(|own| own.1 > 0.0);
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

#[test]
fn a_mask_is_made_by_clicking_joints_in_the_scene_and_in_the_tree() {
    let mut session = Session::biped(GUARD, &[]);
    let check = |session: &mut Session, keys: &str, joints: &[(&str, f32)]| {
        let mask = format!("\"head\" }}\nmask = {{ {keys} }}");
        assert_eq!(
            session.save(),
            guard_with(&[("\"top\" }", "\"mask\" }"), ("\"head\" }", &mask)])
        );
        assert!(
            masked(session, "mask").iter().map(|own| (&*own.0, own.1)).eq(joints.iter().copied())
        );
    };
    session.click("input arm");
    session.tap("New mask");
    session.click_joint("spine");
    session.click_joint("forearm");
    check(
        &mut session,
        "from = \"spine\", exclude = \"forearm\"",
        &[("arm", 1.0), ("head", 1.0), ("spine", 1.0)],
    );

    // No key comes after `exclude`, so a joint below an excluded one needs the mask to be spelt anew.
    session.click("joint hand");
    let keys = "from = [\"head\", \"hand\"], exclude = [], joints = [\"spine\", \"arm\"]";
    check(&mut session, keys, &[("arm", 1.0), ("hand", 1.0), ("head", 1.0), ("spine", 1.0)]);

    session.click("joint spine");
    session.click("Ramp");
    session.click_joint("shin");
    session.click("joint thigh");
    session.fill("weight of head", "0.25");
    let keys = "from = [], exclude = [], joints = [], ramp = [\"thigh\", \"shin\"], weights = { head = 0.25 }";
    check(&mut session, keys, &[("foot", 1.0), ("head", 0.25), ("shin", 1.0), ("thigh", 0.5)]);
}

#[test]
fn a_ramp_leaves_the_rest_of_a_mask_that_only_excludes() {
    let mut session =
        Session::biped(&guard_with(&[("from = \"head\"", "exclude = \"spine\"")]), &[]);
    session.click("Masks page");
    for label in ["Ramp", "joint arm", "joint hand"] {
        session.click(label);
    }
    let mask = "joints = \"root\", from = \"thigh\", ramp = [\"arm\", \"hand\"]";
    let [saved, expected] = [session.save(), guard_with(&[("from = \"head\"", mask)])]
        .map(|text| crate::blueprint::Blueprint::parse(&text, "guard.toml").unwrap().masks);
    assert_eq!(saved, expected);
}

#[test]
fn a_stance_supplies_a_clip_and_a_linked_pose() {
    let mut session = Session::guards(1).alone();
    session.click("Stances page");
    session.click("Add stance");
    session.fill("New link", "rest");
    session.pick("pose for rest", "Idle");
    session.click("Add stance");
    session.pick("Parent", "stance");
    session.fill("Name", "armed");
    session.pick("Add clip for", "swing");
    session.pick("clip for swing", "Run");
    session.pick("Add replacement for", "Idle");
    session.pick("replacement for Idle", "Walk");
    session.click("Linking");
    session.pick("Default", "armed");
    session.click("stance stance");
    session.fill("Name", "calm");
    session.click("Pose graph");
    session.click("input idle");
    session.pick("Pose", "@rest");
    let added = "\n[stances]\ncalm = { poses = { rest = \"Idle\" } }\n\
        armed = { parent = \"calm\", montages = { swing = \"Run\" }, replace = { Idle = \"Walk\" } }\n\n\
        [linking]\ndefault = \"armed\"\n";
    assert_eq!(session.save(), guard_with(&[("\"Idle\"", "\"@rest\"")]) + added);
    session.play(30);
    assert_eq!(session.weight_of("Walk"), 1.0);
    session.click("Montages page");
    session.click("Play montage swing");
    session.play(2);
    assert_eq!(session.weight_of("Run"), 1.0);
}

#[test]
fn a_weapon_brings_the_variable_that_names_it() {
    let text = format!("{GUARD}\n[stances]\ncalm = {{}}\narmed = {{}}\n");
    let mut session = Session::guard(&text);
    session.click("Stances page");
    session.click("Add weapon");
    session.tap("Add stowed stance");
    let added = "\n[weapons]\nweapon = { drawn = [\"armed\"], stowed = [\"calm\"] }\n\n[linking]\nweapon = \"weapon_held\"\n";
    let declared = ("doubled = 0.0\n", "doubled = 0.0\nweapon_held = [\"unarmed\", \"weapon\"]\n");
    assert_eq!(session.save(), replaced(&text, &[declared]) + added);
    assert!(!session.shows("Not reloaded"));
}

#[test]
fn a_profile_gets_clips_and_faces_and_a_variant_follows_its_name() {
    let mut session = Session::biped(GUARD, &[]);
    session.click("Face page");
    session.click("Add expression");
    session.fill("curve smile", "0.5");
    session.click("Add rule");
    session.fill("rule 1", "speed > 1");
    session.click("Profiles page");
    session.click("Add profile");
    session.pick("Add clip for", "swing");
    session.pick("clip for swing", "Walk");
    session.pick("Faces", "frown");
    session.tap("Add condition");
    session.pick("faces of condition 1", "expression");
    session.fill("condition 1", "speed < 0");
    session.click("Add variant");
    session.pick("Profile", "profile");
    session.click("profile profile");
    session.fill("Name", "proud");
    session.click("Face page");
    session.fill("Name", "grin");
    let added = r#"
[face]
expressions = { grin = { curves = { smile = 0.5 } } }
rules = [
  { when = "speed > 1", expression = "grin" },
]

[profiles]
proud = { clips = { swing = "Walk" }, faces = "frown", faces_when = [{ when = "speed < 0", faces = "grin" }] }

[variants]
variant = { profile = "proud" }
"#;
    assert_eq!(session.save(), format!("{GUARD}{added}"));
    let mut session = session.reopen();
    session.click("Montages page");
    session.click("Play montage swing");
    session.play(2);
    assert_eq!(session.weight_of("Walk"), 1.0);
}

#[test]
fn a_socket_and_root_motion_take_their_joints_from_the_scene() {
    let mut session = Session::biped(GUARD, &[]);
    session.click("Sockets page");
    session.click("Add socket");
    session.click("Pick Joint");
    session.click_joint("hand");
    session.click_joint("foot");
    session.fill("At z", "0.25");
    session.click("Settings page");
    session.click("Root motion");
    session.click("montages");
    session.fill("Time scale", "speed > 8 ? 0 : 1");
    let added = "\n[sockets]\nsocket = { joint = \"hand\", at = [0, 0, 0.25] }\n\n\
        [root_motion]\njoint = \"root\"\nmode = \"montages\"\n\n[settings]\ntime_scale = \"speed > 8 ? 0 : 1\"\n";
    assert_eq!(session.save(), format!("{GUARD}{added}"));
    assert!(!session.shows("Not reloaded"));
}

#[test]
fn looking_at_every_table_edits_nothing() {
    let text = entangled() + "\n[face]\n[sockets]\ngrip = { joint = 'hand' }\n[variants.plain]\n";
    let mut session = Session::biped(&text, &[]);
    let visits =
        ["Montages page", "montage block", "slot all", "Masks page", "Stances page", "Linking"];
    let more = [
        "Profiles page",
        "variant plain",
        "Idle breaks",
        "Sockets page",
        "Face page",
        "Settings page",
    ];
    visits.into_iter().chain(more).for_each(|label| session.click(label));
    assert_eq!(session.save(), text);
}
