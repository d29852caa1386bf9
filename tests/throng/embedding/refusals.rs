//! A snapshot that does not fit is refused by name, and changes nothing.

use throng::{Crowd, Error, Result};

use super::driver::run;
use super::puppet;

#[track_caller]
fn assert_refused(crowd: &mut Crowd, restore: impl FnOnce(&mut Crowd) -> Result<()>, cause: &str) {
    let before = crowd.snapshot();
    let error = restore(crowd).expect_err(cause);
    assert!(matches!(error, Error::Input(_)) && error.to_string().contains(cause), "{error}");
    assert!(crowd.snapshot() == before, "refusing for `{cause}` changed the crowd");
}

#[test]
fn each_name_or_type_that_has_gone_is_named() {
    let mut saved = puppet::stage(puppet::BLUEPRINT);
    run(&mut saved, 300, 0..60);
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("stare", "glare")], "float variable `stare`"),
        (&[("aim = 0.0", "aim = { int = 0 }")], "float variable `aim`"),
        (&[("club", "mace")], "`weapon`"),
        (&[("down", "floored")], "state or case `down`"),
        (
            &[
                ("locomotion]", "gait]"),
                (r#"pose = "locomotion""#, "pose = 'gait'\nname = 'locomotion'"),
            ],
            "node `locomotion`",
        ),
        (&[(r#"name = "hold""#, "name = 'grip'")], "layer `hold`"),
        (&[("\nguard =", "\nblock =")], "montage `guard`"),
        (&[(r#"clip = "Fall""#, "clip = 'Yawn'")], "clip `Fall`"),
        (&[("damage", "harm")], "window `damage`"),
        (&[(r#"slot = "flinch""#, "slot = 'wince'")], "slot `flinch`"),
        (&[("large", "huge")], "variant `large`"),
        (&[("timid", "shy")], "profile `timid`"),
        (&[("plate = {}", "armour = { meshes = 'plate' }")], "part `plate`"),
        (&[("happy", "glad")], "expression `happy`"),
        (&[(r#"type = "gaze""#, "type = 'gaze'\nname = 'look'")], "step `gaze`"),
    ];
    for (changes, cause) in cases {
        let mut crowd = Crowd::new();
        puppet::add(&mut crowd, "other", puppet::BLUEPRINT);
        run(&mut crowd, 3, 0..3);
        puppet::add(&mut crowd, "puppet", &puppet::edited(changes));
        assert_refused(&mut crowd, |crowd| crowd.restore(&saved.snapshot()), cause);
    }
}

#[test]
fn a_snapshot_of_another_kind_subject_or_release_says_so() {
    let (mut saved, mut crowd) = (puppet::stage(puppet::BLUEPRINT), Crowd::new());
    puppet::add(&mut crowd, "other", puppet::BLUEPRINT);
    let [from, id] = [&mut saved, &mut crowd].map(|crowd| {
        run(crowd, 3, 0..3);
        crowd.characters().next().unwrap().id()
    });
    let (whole, one) = (saved.snapshot(), saved.snapshot_character(from).unwrap());
    let mut newer = whole.clone();
    newer[4] = 2;
    super::damage::reseal(&mut newer);
    assert_refused(&mut crowd, |crowd| crowd.restore(&whole), "no kind `puppet`");
    assert_refused(&mut crowd, |crowd| crowd.restore_character(id, &one), "`puppet`, not `other`");
    assert_refused(&mut crowd, |crowd| crowd.restore(&one), "use `restore_character`");
    assert_refused(&mut crowd, |crowd| crowd.restore_character(id, &whole), "a whole crowd");
    assert_refused(&mut crowd, |crowd| crowd.restore(&newer), "format 2");
    assert_refused(&mut crowd, |crowd| crowd.restore(b"glTF and so on"), "not a snapshot");
}
