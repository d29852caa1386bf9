//! A game server: root motion and hit tests, with no GPU crate and no evaluator.
//!
//! `cargo run --example server --no-default-features`

mod common;

use std::f32::consts::PI;

use throng::blueprint::{Blueprint, Source};
use throng::glam::Vec3;
use throng::{Crowd, EventKind, Placement, Ray, Spawn, Step};

const TICK: f32 = 1.0 / 30.0;
/// How near the attacker comes before it punches, in metres.
const REACH: f32 = 0.9;

fn main() -> throng::Result<()> {
    let mut crowd = Crowd::new();
    let blueprint = Blueprint::parse(include_str!("common/boxer.toml"), "boxer.toml")?;
    let boxer = crowd.add(Source::new("boxer", blueprint, common::model())?)?;
    let library = crowd.library();
    let (walking, fist) = (library.variable(boxer, "walking")?, library.socket(boxer, "fist")?);
    let (punch, flinch) = (library.montage(boxer, "punch")?, library.montage(boxer, "flinch")?);

    let goal = Vec3::new(-0.25, 0.0, 4.0);
    let attacker = crowd.spawn(boxer, Spawn::at(Placement::IDENTITY))?;
    let victim = crowd.spawn(boxer, Spawn::at(Placement::new(goal, PI)))?;
    crowd.character_mut(attacker)?.set(walking, true)?;

    let (mut step, mut hits) = (Step::new(), Vec::new());
    for _ in 0..150 {
        crowd.update(TICK, &mut step)?;

        // The crowd moves nobody. A real server would take off what its collisions forbid.
        for (id, motion) in step.root_motions() {
            let mut character = crowd.character_mut(id)?;
            character.set_placement(motion.apply(character.as_ref().placement()))?;
        }

        let mut character = crowd.character_mut(attacker)?;
        let gap = goal.z - character.as_ref().placement().position.z;
        if character.as_ref().get(walking)? && gap < REACH {
            character.set(walking, false)?;
            character.play(punch)?;
        }

        for event in step.events().filter(|e| e.kind == EventKind::Notify && e.name == "impact") {
            // Only the joints that the fist and the nearby capsules hang from are posed.
            let striker = crowd.character(event.character)?;
            let forward = striker.placement().rotation * Vec3::Z;
            let from = Vec3::from(striker.socket(fist)?.translation) - 0.3 * forward;
            let ray = Ray::new(from, forward).within(0.4);
            if let Some(hit) = crowd.raycast_among(ray, |other| other.id() != event.character) {
                crowd.character_mut(hit.character)?.play(flinch)?;
                hits.push(hit);
            }
        }
    }

    let walked = crowd.character(attacker)?.placement().position.z;
    assert!((goal.z - REACH..goal.z - REACH + 0.1).contains(&walked), "it walked {walked} m");
    let [hit] = hits[..] else { panic!("one punch made {} hits", hits.len()) };
    let joint = crowd.library().asset(boxer)?.rig().joint(hit.joint)?.name;
    assert_eq!((hit.character, joint), (victim, "chest"));
    println!("walked {walked:.2} m, and hit the {joint} at {:.2}", hit.point);
    Ok(())
}
