//! A blueprint that extends another.

use super::biped::replaced;
use super::*;
use crate::inspector::document::{self, Document};

const CHILD: &str = "# A captain.\nformat = 1\nextends = \"base.toml\"\n";

fn captain() -> Session {
    Session::biped(CHILD, &[("base.toml", GUARD)])
}

fn texts(session: &Session) -> [String; 2] {
    ["guard.toml", "base.toml"].map(|name| session.read(name))
}

#[test]
fn an_edit_of_an_inherited_value_is_an_override_that_can_be_reverted() {
    let mut session = captain();
    session.click("Montages page");
    assert!(session.shows("From base.toml; edits override it in guard.toml"));
    session.pick("Clip", "Run");
    session.fill("Speed", "2");
    session.save();
    let swing = "\n[montages.swing]\nclip = \"Run\"\nspeed = 2\n";
    assert_eq!(texts(&session), [format!("{CHILD}{swing}"), GUARD.into()]);
    session.click("Play montage swing");
    session.play(2);
    assert_eq!(session.weight_of("Run"), 1.0);

    session.tap("Overrides: 2");
    session.click("Revert montages.swing.clip");
    assert_eq!(session.save(), format!("{CHILD}\n[montages.swing]\nspeed = 2\n"));
    session.click("Settings page");
    session.tap("Revert montages.swing.speed");
    assert_eq!(session.save(), CHILD);
}

#[test]
fn an_inherited_slot_is_overridden_with_its_default() {
    let base = format!("{GUARD}\n[slots]\narm = {{ time_scale = \"speed\" }}\n");
    let mut session = Session::biped(CHILD, &[("base.toml", &base)]);
    session.click("input arm");
    session.fill("Time scale", "1");
    assert_eq!(session.save(), format!("{CHILD}\n[slots.arm]\ntime_scale = 1\n"));
}

#[test]
fn an_inherited_list_is_copied_before_it_is_changed() {
    let mut session = captain();
    session.click("input arm");
    session.fill("Weight", "0.5");
    session.save();
    let layers = "layers = [\n  { pose = \"brain\" },\n  { slot = \"arm\", mask = \"top\", weight = 0.5 },\n]\n";
    assert_eq!(texts(&session), [format!("{CHILD}{layers}"), GUARD.into()]);
}

#[test]
fn an_inherited_entry_is_renamed_or_deleted_only_in_its_own_file() {
    let child = format!("{CHILD}montages.swing.speed = 2\nprofiles.proud.clips.swing = \"Run\"\n");
    let mut session = Session::biped(&child, &[("base.toml", GUARD)]);
    session.click("Montages page");
    session.fill("Name", "chop");
    assert!(session.shows("`montages.swing` comes from base.toml. To rename it there"));
    session.click("Delete");
    assert!(session.shows("To remove it there") && session.shows("montage swing"));
    session.save();
    assert_eq!(texts(&session), [&*child, GUARD]);

    session.pick("Edits go to", "base.toml");
    session.fill("Name", "chop");
    session.fill("Speed", "3");
    session.fill("Priority", "1");
    session.save();
    let base =
        guard_with(&[("swing = {", "chop = {"), ("\"arm\" }\n", "\"arm\", priority = 1 }\n")]);
    assert_eq!(texts(&session), [child.replace("swing", "chop").replace('2', "3"), base]);
    assert!(!session.shows("Not reloaded"));

    (0..3).for_each(|_| session.click("Undo"));
    session.save();
    assert_eq!(texts(&session), [&*child, GUARD]);
}

#[test]
fn saving_from_a_field_still_tells_why_its_edit_was_refused() {
    let base = guard_with(&[("slot = \"arm\" }\n", "slot = \"arm\", cause = \"anger\" }\n")]);
    let mut session = Session::biped(CHILD, &[("base.toml", &base)]);
    session.click("Montages page");
    session.fill("Speed", "2");
    session.window.get_all_by_label("Cause").last().unwrap().focus();
    session.settle();
    session.press(Modifiers::COMMAND, Key::A);
    session.press(Modifiers::NONE, Key::Backspace);
    assert!(!session.shows("To remove it there"));
    session.press(Modifiers::COMMAND, Key::S);
    assert!(session.shows("To remove it there"));
    assert_eq!(texts(&session), [format!("{CHILD}\n[montages.swing]\nspeed = 2\n"), base]);
}

#[test]
fn a_displaced_value_is_not_offered_as_the_inherited_one() {
    let fading = guard_with(&[("slot = \"arm\" }\n", "slot = \"arm\", blend_in = 0.5 }\n")]);
    let middle = "format = 1\nextends = \"first.toml\"\nmontages.swing.inertialize = 0.2\n";
    let child = format!("{CHILD}montages.swing.blend_in = 0.1\n");
    let session = Session::biped(&child, &[("base.toml", middle), ("first.toml", &fading)]);
    let document = Document::open(&session.path()).unwrap();
    let path = ["montages", "swing"].map(|key| document::Step::Key(key.into()));
    let overrides = document.inheritance().overrides(&path);
    let listed = Vec::from_iter(overrides.iter().map(|own| (&*own.text, own.inherited.as_deref())));
    assert_eq!(listed, [("montages.swing.blend_in = 0.1", None)]);
}

#[test]
fn the_middle_of_a_chain_overrides_its_parent_and_keeps_its_own_paths() {
    let middle = "format = 1\nextends = \"../base.toml\"\n";
    let mut session = Session::biped(CHILD, &[("base.toml", GUARD)]);
    fs::create_dir(session.folder.path().join("shared")).unwrap();
    fs::write(session.folder.path().join("shared/middle.toml"), middle).unwrap();
    session.click("Settings page");
    session.fill("Extends", "missing.toml");
    assert!(session.shows("no such file"));
    session.fill("Extends", "shared/middle.toml");
    session.pick("Edits go to", "shared/middle.toml");
    session.click("Masks page");
    session.click("joint arm");
    assert_eq!(session.save(), replaced(CHILD, &[("base", "shared/middle")]));
    let mask = "\n[masks.top]\nfrom = [\"head\", \"arm\"]\n";
    assert_eq!(
        [session.read("shared/middle.toml"), session.read("base.toml")],
        [format!("{middle}{mask}"), GUARD.into()]
    );
    assert!(!session.shows("Not reloaded"));
}

#[test]
fn a_changed_parent_joins_unsaved_overrides() {
    let mut session = captain();
    session.click("Montages page");
    session.fill("Speed", "2");
    let theirs = format!("{GUARD}kick = {{ clip = \"Run\", slot = \"arm\" }}\n");
    fs::write(session.folder.path().join("base.toml"), &theirs).unwrap();
    session.await_reload();
    assert!(session.shows("montage kick") && !session.shows("Something else"));
    session.save();
    assert_eq!(texts(&session), [format!("{CHILD}\n[montages.swing]\nspeed = 2\n"), theirs]);
}

#[test]
fn edits_of_two_files_are_neither_half_saved_nor_lost() {
    let mut session = captain();
    let edit_both = |session: &mut Session| {
        session.click("Montages page");
        for (file, field) in [("guard.toml", "Speed"), ("base.toml", "Priority")] {
            session.pick("Edits go to", file);
            session.fill(field, "2");
        }
    };
    let edited = |base: &str| {
        [
            format!("{CHILD}\n[montages.swing]\nspeed = 2\n"),
            replaced(base, &[("\"arm\" }\n", "\"arm\", priority = 2 }\n")]),
        ]
    };
    edit_both(&mut session);
    let theirs = guard_with(&[("# A guard.", "# Their guard.")]);
    fs::write(session.folder.path().join("base.toml"), &theirs).unwrap();
    session.save();
    assert_eq!(texts(&session), [CHILD, &*theirs]);
    assert!(session.shows("Something else has changed base.toml"));
    session.click("Keep them in a copy");
    assert_eq!(
        ["guard.edited1.toml", "base.edited1.toml"].map(|name| session.read(name)),
        edited(GUARD)
    );

    edit_both(&mut session);
    let session = session.reopen();
    assert_eq!(
        ["guard.edited2.toml", "base.edited2.toml"].map(|name| session.read(name)),
        edited(&theirs)
    );
    assert_eq!(texts(&session), [CHILD, &*theirs]);
}
