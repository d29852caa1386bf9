//! Files in the released formats. They are never written again: whatever changes, they must open.

use std::fmt::Write;

use throng::glam::Vec3;
use throng::{Character, EventKind, Library, Spawn, Step};

use super::driver::run;
use super::puppet;

fn path(name: &str) -> String {
    format!("{}/tests/fixtures/format-1/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A line of what a host can read of a character.
fn describe(character: Character, library: &Library) -> String {
    let (trace, position) = (character.trace(), character.placement().position);
    let mut line = format!("{:x} at {position:.2}", character.id().to_bits());
    let mut add = |name: &str, value: f32| write!(line, ", {name} {value:.2}").unwrap();
    trace.states.iter().for_each(|state| add(state.state, state.time as f32));
    trace.clips.iter().for_each(|clip| add(clip.clip, clip.time as f32));
    trace.requests.iter().for_each(|request| add(request.montage, request.weight));
    trace
        .steps
        .iter()
        .for_each(|step| add(step.name, step.angles.map_or(step.weight, |own| own[0])));
    add("inertializing", trace.inertializing);
    let kind = character.kind();
    for name in ["speed", "mood", "aim", "stare"] {
        add(name, character.get(library.variable(kind, name).unwrap()).unwrap());
    }
    add("swings", character.get::<i32>(library.variable(kind, "swings").unwrap()).unwrap() as f32);
    let talking: bool = character.get(library.variable(kind, "talking").unwrap()).unwrap();
    add("talking", talking.into());
    add("smile", character.curve(library.curve(kind, "smile").unwrap()).unwrap());
    format!("{line}, {}, {}\n", character.stance().unwrap(), trace.meshes.join(" "))
}

/// Each line's facts, sorted, since a blend space may list its samples in any order.
fn facts(text: &str) -> Vec<Vec<&str>> {
    let mut lines: Vec<Vec<_>> = text.lines().map(|line| line.split(", ").collect()).collect();
    lines.iter_mut().for_each(|facts| facts.sort_unstable());
    lines
}

#[test]
fn a_crowd_of_format_1_is_as_it_was_when_it_was_saved() {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    crowd.restore(&std::fs::read(path("crowd.snapshot")).unwrap()).unwrap();
    let record = std::fs::read_to_string(path("crowd.txt")).unwrap();
    let found: String = crowd.characters().map(|own| describe(own, crowd.library())).collect();
    assert_eq!(facts(&found), facts(&record));
    run(&mut crowd, 40, 0..20);
}

/// It had walked for a second with a club and no plate, swung for 0.3 s, and been asked to flinch.
#[test]
fn a_character_of_format_1_carries_on_where_it_was() {
    let (mut crowd, mut step) = (puppet::stage(puppet::BLUEPRINT), Step::new());
    let kind = crowd.library().kinds().next().unwrap();
    let id = crowd.spawn(kind, Spawn::default()).unwrap();
    crowd.restore_character(id, &std::fs::read(path("character.snapshot")).unwrap()).unwrap();
    let (character, library) = (crowd.character(id).unwrap(), crowd.library());
    assert_eq!(
        character.get(library.variable::<Vec3>(kind, "velocity").unwrap()).unwrap(),
        Vec3::Z * 1.5
    );
    assert_eq!(character.placement().position, Vec3::new(1.0, 0.0, 2.0));
    assert_eq!((character.stance(), character.drawn_placement().scale), (Some("club"), 1.5));
    assert_eq!(character.trace().meshes, ["body", "hat"]);
    assert_eq!(character.trace().states[0].state, "move");

    crowd.update(0.15, &mut step).unwrap();
    let told = step.events().filter(|event| event.request.is_some());
    let told: Vec<_> = told.map(|event| (event.kind, event.name, event.cause)).collect();
    assert_eq!(
        told,
        [(EventKind::MontageStarted, "flinch", 0), (EventKind::WindowEnd, "damage", 42)]
    );
}
