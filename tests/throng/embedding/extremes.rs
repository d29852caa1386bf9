//! Long random sequences of calls, with reloads, restores and extreme finite values.

use std::sync::Arc;

use throng::blueprint::VariableType;
use throng::cpu::Evaluator;
use throng::glam::{Mat4, Vec2, Vec3};
use throng::program::{Frame, HeightField, Outputs, Plane};
use throng::*;

use super::driver::meddle;
use super::puppet;
use crate::graph::generate;
use crate::support::ledger::Ledger;
use crate::support::random::Random;

fn size(random: &mut Random) -> f32 {
    random.pick(&[0.0, 1e-45, 1e-20, 1e-4, 1.0, 3e3, 1e9, 1e20, f32::MAX])
}

fn number(random: &mut Random) -> f32 {
    size(random) * random.pick(&[1.0, -1.0])
}

fn vector(random: &mut Random) -> Vec3 {
    Vec3::new(number(random), number(random), number(random))
}

/// Makes one call with extreme arguments, which may be refused.
fn push_to_an_extreme(crowd: &mut Crowd, id: CharacterId, random: &mut Random) -> Result<()> {
    let (library, kind) = (crowd.library(), crowd.character(id)?.kind());
    let info = library.info(kind)?;
    let variable = &info.variables[random.below(info.variables.len())];
    let montage = &info.montages[random.below(info.montages.len())];
    let (slot, montage) =
        (library.slot(kind, &montage.slot)?, library.montage(kind, &montage.name)?);
    let [a, b] = [size(random), size(random)];
    match (random.below(10), variable.ty) {
        (0..=2, VariableType::Float) => {
            let variable = library.variable(kind, &variable.name)?;
            crowd.character_mut(id)?.set(variable, number(random))
        }
        (0..=2, VariableType::Vector) => {
            let variable = library.variable(kind, &variable.name)?;
            crowd.character_mut(id)?.set(variable, vector(random))
        }
        (0..=2, VariableType::Int) => {
            let variable = library.variable(kind, &variable.name)?;
            crowd.character_mut(id)?.set(variable, random.pick(&[i32::MIN, i32::MAX]))
        }
        (0..=4, _) => {
            let request = Request::new(montage);
            let requests = [
                request.speed(number(random)).repeat(u32::MAX),
                request.speed(number(random)).start(a),
                request.blend_in(a).blend_out(b),
                request.duration(a).weight(b.min(1.0)),
            ];
            crowd.character_mut(id)?.play(random.pick(&requests)).map(drop)
        }
        (5, _) if random.chance(0.5) => {
            crowd.character_mut(id)?.set_update_period(random.pick(&[1, 4, 20, 1_024]))
        }
        (5, _) if random.chance(0.5) => crowd.character_mut(id)?.slow(a, b),
        (5, _) => crowd.character_mut(id)?.slow_slot(slot, a, b),
        (6, _) => {
            let placement =
                Placement { position: vector(random), rotation: random.rotation(6.0), scale: a };
            crowd.character_mut(id)?.set_placement(placement)
        }
        (7, _) => {
            let joint = library.socket(kind, "arm")?;
            let (translation, scale) = (vector(random), vector(random));
            let target = Transform { translation, rotation: random.rotation(6.0), scale };
            crowd.character_mut(id)?.override_joint(joint, target, a.min(1.0))
        }
        (8, _) => {
            let plane = Plane { point: vector(random), normal: vector(random) };
            crowd.character_mut(id)?.set_foot_planes(&[plane; 2])
        }
        _ => {
            let heights = (0..4).map(|_| number(random)).collect();
            let ground = HeightField::new(Vec2::splat(number(random)), a, 2, heights)?;
            crowd.set_ground(random.chance(0.7).then(|| Arc::new(ground)));
            Ok(())
        }
    }
}

#[track_caller]
fn assert_poses_are_finite(crowd: &Crowd, random: &mut Random, place: &str) {
    let (mut frame, mut detail) = (Frame::new(), Detail::default());
    if random.chance(0.3) {
        detail = Detail::seen_from(random.vector(30.0));
        detail.volumes.push(Mat4::from_scale(Vec3::splat(0.01)));
    }
    crowd.write_frame(&detail, &mut frame).unwrap_or_else(|error| panic!("{place}: {error}"));
    for character in crowd.characters() {
        let written = character.write_program(&mut program::Program::new());
        written.unwrap_or_else(|error| panic!("{place}: {character:?}: {error}"));
    }
    let mut evaluator = Evaluator::new();
    let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices()).unwrap();
    for (pose, instance) in poses.iter().zip(frame.instances()) {
        let is_finite = pose.palette().iter().all(|own| own.rows.iter().all(|row| row.is_finite()))
            && pose.vertices().iter().all(|own| own.position.is_finite() && own.normal.is_finite());
        if !is_finite {
            let character =
                crowd.characters().find(|own| own.id().index() == instance.slot as usize).unwrap();
            let mut program = program::Program::new();
            character.write_program(&mut program).unwrap();
            let program = program.display(crowd.library().asset(character.kind()).unwrap());
            panic!("{place}: {character:?} is not finite:\n{program}");
        }
    }
    let ray = Ray::new(random.vector(20.0), random.vector(1.0)).with_radius(size(random));
    assert!(crowd.raycast(ray).is_none_or(|hit| hit.distance >= 0.0), "{place}");
}

/// Runs a kind, which `source` gives in one version or another.
fn run(seed: u64, rounds: u32, mut source: impl FnMut(&mut Random) -> blueprint::Source) {
    let (mut crowd, mut step, mut ledger) = (Crowd::new(), Step::new(), Ledger::default());
    let random = &mut Random::new(seed);
    let kind = crowd.add(source(random)).unwrap();
    let mut saved = crowd.snapshot();
    for round in 0..rounds {
        let place = format!("seed {seed}, round {round}");
        meddle(&mut crowd, 12, random);
        let ids: Vec<CharacterId> = crowd.characters().map(|own| own.id()).collect();
        for _ in 0..3 {
            let outcome = push_to_an_extreme(&mut crowd, random.pick(&ids), random);
            assert!(matches!(outcome, Ok(()) | Err(Error::Argument(_))), "{place}: {outcome:?}");
        }
        let restored = match random.below(30) {
            0 => crowd.reload(kind, source(random)).map(|_| saved = crowd.snapshot()),
            1 => crowd.restore_with_events(&saved),
            2..=5 => {
                saved = crowd.snapshot();
                crowd.restore(&saved)
            }
            6..=10 => {
                let other = crowd.snapshot_character(random.pick(&ids)).unwrap();
                crowd.restore_character_with_events(random.pick(&ids), &other)
            }
            _ => Ok(()),
        };
        restored.unwrap_or_else(|error| panic!("{place}: {error}"));
        let dt = if random.chance(0.03) { size(random) } else { random.range(0.0..0.1) };
        crowd.update(dt, &mut step).unwrap();
        ledger.note(&step);
        assert!(step.events().all(|event| event.weight.is_finite()), "{place}");
        for (id, motion) in step.root_motions() {
            assert!(motion.translation.is_finite() && motion.yaw.is_finite(), "{place}: {id:?}");
        }
        assert_poses_are_finite(&crowd, random, &place);
    }
    ledger.close(&mut crowd);
}

#[test]
fn no_sequence_of_calls_breaks_a_character_with_every_feature() {
    let edits = [
        ("speed > 0.5", "speed > 1"),
        (r#"["fists", "club"]"#, r#"["club", "fists"]"#),
        ("[\"arm\"]\nspace = \"mesh\"", "[\"arm\"]\nspace = 'local'"),
    ];
    for seed in 0..6 {
        run(seed, 300, |random| {
            let edits: Vec<_> = edits.into_iter().filter(|_| random.chance(0.5)).collect();
            puppet::source("puppet", &puppet::edited(&edits), puppet::model())
        });
    }
}

#[test]
fn no_sequence_of_calls_breaks_a_random_graph() {
    for seed in 0..10 {
        run(seed, 120, |random| {
            let text = format!("format = 1\n{}", generate::blueprint(random));
            puppet::source("random", &text, crate::graph::model())
        });
    }
}
