//! Faces, measured on the vertices that each morph target moves.

use throng::{Detail, Spawn};

use super::models::{MORPHS, biped, node};
use super::*;

const FACE: &str = r#"
variables = { hurt = false, pleased = false, talking = false, alarm = 0.0 }
layers = [{ pose = "" }, { slot = "action" }]
montages.grin = { clip = "stand", slot = "action", blend_in = 0, blend_out = 0 }
clips.stand = { curves = { beam = [[0, 0], [1, 1]] } }
profiles.sour = { faces = ["frown"] }
profiles.moody = { faces = ["frown", "smile"] }

[face]
curves = { beam = { smile = 0.8 } }
rules = [{ when = "hurt", expression = "pain" }, { when = "pleased", expression = "smile" }]
weights = { angry = "alarm" }
talk = { rate = 5 }
expressions.pain = { curves = { frown = 0.5, angry = 1 }, blink = false, pulse = { curve = "aa", weight = 0.4, rate = 2 } }
"#;

/// The weight of one of the face's morph targets, read from its vertex.
fn shown_at(actor: &Actor, morph: &str, detail: &Detail) -> f32 {
    let index = MORPHS.iter().position(|own| *own == morph).unwrap();
    let face = &actor.crowd.library().asset(actor.kind).unwrap().meshes()[1].source;
    (actor.vertices("face", detail)[index].x - face.positions[index].x) / 0.1
}

fn shown(actor: &Actor, morph: &str) -> f32 {
    shown_at(actor, morph, &Detail::default())
}

#[track_caller]
fn assert_shows(actor: &Actor, expected: &[(&str, f32)]) {
    for &(morph, weight) in expected {
        assert!((shown(actor, morph) - weight).abs() < 2e-3, "{morph} is {}", shown(actor, morph));
    }
}

fn series(actor: &mut Actor, morph: &str, seconds: f32) -> Vec<f32> {
    (0..(seconds / DT) as usize).map(|_| shown(actor.step(DT), morph)).collect()
}

/// The frames in which a series rises past a level.
fn rises(series: &[f32], level: f32) -> Vec<usize> {
    (1..series.len()).filter(|&i| series[i - 1] < level && series[i] >= level).collect()
}

#[test]
fn the_first_rule_that_holds_wins_and_expressions_fade_into_each_other() {
    let mut actor = Actor::new(FACE);
    assert_shows(actor.set("pleased", true).step(DT), &[("smile", 1.0), ("frown", 0.0)]);
    assert_shows(actor.set("hurt", true).run(0.1), &[("smile", 0.5), ("frown", 0.25)]);
    assert_shows(actor.run(0.2), &[("smile", 0.0), ("frown", 0.5), ("Angry", 1.0)]);
    assert_eq!(actor.character().trace().expressions, [("pain", 1.0)]);
}

#[test]
fn a_scripted_expression_wins_for_its_duration_and_may_be_a_bare_curve() {
    let mut actor = Actor::new(FACE);
    let beam = actor.crowd.library().expression(actor.kind, "beam").unwrap();
    assert!(actor.set("hurt", true).step(DT).character_mut().express(beam, 1.0).unwrap());
    assert_shows(actor.run(0.95), &[("smile", 0.8), ("frown", 0.0)]);
    assert_shows(actor.run(0.3), &[("smile", 0.0), ("frown", 0.5)]);
    let error = actor.crowd.library().expression(actor.kind, "pian").unwrap_err().to_string();
    assert!(error.contains("did you mean `pain`"), "{error}");
    assert!(actor.character_mut().express(beam, f32::NAN).is_err());
}

#[test]
fn a_scripted_expression_fades_to_its_weight_and_keeps_it_through_a_snapshot() {
    let mut actor = Actor::new(FACE);
    let smile = actor.crowd.library().expression(actor.kind, "smile").unwrap();
    actor.set("hurt", true).step(DT).character_mut().express_weighted(smile, 0.3, 2.0).unwrap();
    let snapshot = actor.step(DT).crowd.snapshot();
    actor.crowd.restore(&snapshot).unwrap();
    assert_shows(actor.run(1.0), &[("smile", 0.3), ("frown", 0.0)]);
    for weight in [-0.1, 1.1, f32::NAN] {
        assert!(actor.character_mut().express_weighted(smile, weight, 1.0).is_err());
    }
    assert_shows(actor.run(0.5), &[("smile", 0.3)]);
    assert_shows(actor.run(0.8), &[("smile", 0.0), ("frown", 0.5)]);
    actor.character_mut().express(smile, 1.0).unwrap();
    assert_shows(actor.run(0.5), &[("smile", 1.0)]);
}

#[test]
fn a_character_with_no_face_says_so() {
    let mut actor = Actor::new(r#"layers = [{ pose = "walk" }]"#);
    let happy = actor.crowd.library().expression(actor.kind, "happy").unwrap();
    assert!(!actor.character_mut().express(happy, 1.0).unwrap());
    assert!(!actor.character_mut().set_visemes([1.0; 5]).unwrap());
    let refusal = Actor::new(r#"layers = [{ pose = "walk" }]"#).character_mut().express(happy, 1.0);
    assert!(matches!(refusal, Err(throng::Error::WrongKind)));
}

#[test]
fn clip_curves_and_variables_drive_morph_targets() {
    let mut actor = Actor::new(FACE);
    assert_shows(actor.set("alarm", 0.3).play("grin").run(0.5), &[("smile", 0.4), ("Angry", 0.3)]);
    let faceless =
        "layers = [{ pose = 'stand' }]\nclips.stand = { curves = { frown = [[0, 0.7]] } }";
    assert_shows(Actor::new(faceless).step(DT), &[("frown", 0.7)]);
}

#[test]
fn each_character_blinks_on_its_own_timing() {
    let mut actor = Actor::new(FACE);
    let blinks = [1, 2, 1].map(|seed| {
        rises(&series(actor.respawn(Spawn::default().seed(seed)), "blink", 20.0), 0.99)
    });
    assert!(blinks[0] != blinks[1] && blinks[0] == blinks[2]);
    for frames in &blinks {
        let is_spaced = |pair: &[usize]| (2.0..6.3).contains(&((pair[1] - pair[0]) as f32 * DT));
        assert!(frames.len() >= 3 && frames.windows(2).all(is_spaced), "{frames:?}");
    }
}

#[test]
fn a_row_can_suppress_blinking_and_pulse() {
    let mut actor = Actor::new(FACE);
    assert!(series(actor.set("hurt", true), "blink", 10.0).iter().all(|shut| shut.abs() < 1e-4));
    let pulse = series(&mut actor, "aa", 3.02);
    assert_eq!(rises(&pulse, 0.2).len(), 6);
    assert!((pulse.into_iter().fold(0.0, f32::max) - 0.4).abs() < 0.01);
}

#[test]
fn the_mouth_flaps_while_talking_unless_the_host_gives_visemes() {
    let mut actor = Actor::new(FACE);
    let flaps = rises(&series(actor.set("talking", true).run(0.2), "aa", 2.02), 0.3).len();
    assert!((9..=11).contains(&flaps), "{flaps}");
    assert!(actor.character_mut().set_visemes([0.25, 0.0, 0.0, 0.0, 0.0]).unwrap());
    assert!(series(actor.run(0.2), "aa", 0.5).iter().all(|open| (open - 0.25).abs() < 1e-3));
    actor.character_mut().set_visemes([0.0; 5]).unwrap();
    assert_shows(actor.set("talking", false).run(0.2), &[("aa", 0.0)]);
}

#[test]
fn a_profile_gives_the_faces_worn_at_rest() {
    let mut actor = Actor::new(FACE);
    let [sour, moody] =
        ["sour", "moody"].map(|name| actor.crowd.library().profile(actor.kind, name).unwrap());
    assert_shows(&actor, &[("frown", 0.0)]);
    assert_shows(actor.respawn(Spawn::default().profile(sour)), &[("frown", 1.0)]);
    actor.respawn(Spawn::default().profile(moody));
    let smiles: Vec<bool> = (0..30).map(|_| shown(actor.step(5.0), "smile") > 0.5).collect();
    assert!(smiles.contains(&true) && smiles.contains(&false));
}

#[test]
fn a_profile_rests_with_other_faces_in_company_also_between_its_turns() {
    let shy = r#"
        [profiles.shy]
        faces = "frown"
        faces_when = [{ when = "friends > 5", faces = [] }, { when = "friends > 0", faces = "smile" }]"#;
    let text = FACE.replace("alarm = 0.0", "alarm = 0.0, friends = 0") + shy;
    for period in [1, 15] {
        let mut actor = Actor::new(&text);
        let shy = actor.crowd.library().profile(actor.kind, "shy").unwrap();
        actor.respawn(Spawn::default().profile(shy));
        actor.character_mut().set_update_period(period).unwrap();
        assert_shows(actor.run(0.5), &[("frown", 1.0), ("smile", 0.0)]);
        assert_shows(actor.set("friends", 2.0).run(0.6), &[("frown", 0.0), ("smile", 1.0)]);
        assert_shows(actor.set("friends", 9.0).run(0.6), &[("frown", 0.0), ("smile", 0.0)]);
        assert_shows(actor.set("hurt", true).run(0.6), &[("frown", 0.5)]);
    }
}

#[test]
fn a_models_own_expressions_are_curves() {
    let (mut model, mut happy) = (biped(), throng::asset::Expression::default());
    (happy.name, happy.suppresses_blink) = ("happy".into(), true);
    happy.targets.push((node(&model, "face"), 0, 0.6));
    model.expressions.push(happy);
    let mut actor = Actor::of("layers = [{ pose = '' }]\nface = { rest = 'happy' }", model);
    assert_shows(&actor, &[("smile", 0.6)]);
    assert!(series(&mut actor, "blink", 7.0).iter().all(|shut| shut.abs() < 1e-4));
}

#[test]
fn a_distant_face_is_still_and_a_program_lists_only_the_active_targets() {
    let mut actor = Actor::new(FACE);
    actor.set("pleased", true).step(DT);
    assert!(shown_at(&actor, "smile", &Detail::seen_from(Vec3::X * 50.0)).abs() < 1e-4);
    let program = actor.program();
    assert!(program.contains("smile") && !program.contains("frown"), "{program}");
}
