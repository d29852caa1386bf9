use super::*;

#[test]
fn a_changed_buffer_of_the_model_is_reloaded() {
    let mut session = Session::guard(GUARD);
    write_model(session.folder.path(), 3.0);
    let buffer =
        fs::File::options().write(true).open(session.folder.path().join("guard.bin")).unwrap();
    buffer.set_modified(std::time::UNIX_EPOCH).unwrap();
    session.await_reload();
    session.play(120);
    assert!((session.trace().clips[0].time - 2.0).abs() < 0.05);
}

#[test]
fn a_montage_that_is_edited_away_ends_with_its_events() {
    let mut session = Session::guards(1).alone();
    session.click("Montages");
    session.click("Play swing");
    session.play(20);
    fs::write(session.path(), guard_with(&[("swing = {", "strike = {")])).unwrap();
    session.await_reload();
    session.play(1);
    assert!(session.shows("Play strike"));
    session.click("Events");
    assert!(session.shows("window_end") && session.shows("montage_interrupted"));
}

#[test]
fn a_broken_file_shows_its_errors_while_the_old_one_plays() {
    let mut session = Session::guards(1).alone();
    for (mistake, told) in
        [(("\"Idle\"", "\"Idel\""), "guard.toml:29"), (("[masks]", "[masks"), "guard.toml:13")]
    {
        fs::write(session.path(), guard_with(&[mistake])).unwrap();
        session.await_reload();
        session.play(5);
        assert!(session.shows(told));
        assert_eq!(session.weight_of("Idle"), 1.0);
    }
    fs::write(session.path(), guard_with(&[("\"Idle\"", "\"Run\"")])).unwrap();
    session.await_reload();
    session.play(1);
    assert!(!session.shows("Not reloaded") && session.shows("node Run") && session.shows("Save"));
    assert_eq!(session.weight_of("Run"), 1.0);
}

#[test]
fn edits_that_an_outside_change_overtakes_are_neither_forced_nor_lost() {
    let mut session = Session::guards(1).alone();
    session.click("input arm");
    session.fill("Weight", "0.5");
    let theirs = guard_with(&[("# A guard.", "# Their guard.")]);
    fs::write(session.path(), &theirs).unwrap();
    assert_eq!(session.save(), theirs);
    session.click("Keep them in a copy");
    let copy = fs::read_to_string(session.folder.path().join("guard.edited1.toml")).unwrap();
    assert_eq!(copy, guard_with(&[("\"top\" }", "\"top\", weight = 0.5 }")]));

    session.fill("Weight", "0.25");
    let Session { window, folder } = session;
    drop(window);
    let rescued = fs::read_to_string(folder.path().join("guard.edited2.toml")).unwrap();
    assert_eq!(rescued, theirs.replace("\"top\" }", "\"top\", weight = 0.25 }"));
}
