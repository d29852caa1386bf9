//! The examples in the manual.

use throng::Crowd;
use throng::asset::{Animation, Node};
use throng::blueprint::{Blueprint, Source};

use super::*;

/// The contents of a page's code blocks in one language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_reference_s_examples_add_up_to_a_blueprint_with_no_warnings() {
    let clips = "idle walk run back crouch fall land stagger swing draw roll wave salute stretch \
                 shoot flourish aim_up aim_down brace_up brace_down";
    let mut model = model();
    let tracks = model.animations[0].tracks.clone();
    model.animations = clips.split(' ').map(|name| Animation::new(name, tracks.clone())).collect();
    for name in ["spare_shield", "plate", "tunic", "plume"] {
        let mut mesh = model.meshes[0].clone();
        (mesh.name, mesh.node) = (name.into(), model.nodes.len());
        model.nodes.push(Node::new(name, None, Default::default()));
        model.meshes.push(mesh);
    }
    let text = blocks(include_str!("../../../docs/blueprint.md"), "toml").concat();
    let mut crowd = Crowd::new();
    let blueprint = Blueprint::parse(&text, "blueprint.md").unwrap();
    let kind = crowd.add(Source::new("soldier", blueprint, model).unwrap()).unwrap();
    assert_eq!(crowd.library().info(kind).unwrap().warnings, []);
    let mut solo = Solo::of(crowd, kind, Default::default());
    assert_eq!(solo.set("airborne", true).run(0.5).set("airborne", false).run(0.1).state(), "land");
}

#[test]
fn the_page_on_expressions_has_a_working_event_graph() {
    let mut solo =
        Solo::new(&blocks(include_str!("../../../docs/expressions.md"), "toml").concat());
    assert_near(
        solo.set("velocity", throng::glam::Vec3::Z * 2.8).step(0.1).get::<f32>("stride"),
        2.0,
    );
}

#[cfg(feature = "bestiary")]
mod tutorial {
    use std::collections::HashMap;
    use std::f32::consts::PI;
    use std::path::Path;

    use throng::glam::Vec3;
    use throng::program::Frame;
    use throng::support::Starter;
    use throng::{Crowd, Detail, EventKind, Placement, Result, Spawn, Step};

    use super::blocks;
    use crate::import::bodies::Body;
    use crate::import::builder::write;

    /// The part that starts from a folder of clips, and the part that is written by hand.
    fn parts() -> (&'static str, &'static str) {
        include_str!("../../../docs/tutorial.md").split_once("\n## A blueprint by hand").unwrap()
    }

    /// The first part's own code. It gives each fighter's health.
    fn brawl(path: &Path) -> Result<Vec<i32>> {
        let mut crowd = Crowd::new();
        let hero = crowd.load(path)?;
        let attack = crowd.library().montage(hero, "attack")?;
        let hit = crowd.library().montage(hero, "hit")?;
        let dead = crowd.library().variable::<bool>(hero, "dead")?;

        // Pairs face each other, so fighter `n` has the rival `n ^ 1`.
        let mut fighters = Vec::new();
        for n in 0..200_u32 {
            let (pair, side) = (n / 2, (n % 2) as f32);
            let at = Vec3::new((pair % 10) as f32 * 2.0, 0.0, (pair / 10) as f32 * 4.0 + side);
            fighters.push(crowd.spawn(hero, Spawn::at(Placement::new(at, side * PI)))?);
        }
        let number: HashMap<_, usize> = fighters.iter().copied().zip(0..).collect();

        let (mut step, mut frame) = (Step::new(), Frame::new());
        let mut health = vec![3; fighters.len()];
        for tick in 0..600 {
            for (n, &id) in fighters.iter().enumerate() {
                if (tick + 37 * n) % 90 == 0 {
                    crowd.character_mut(id)?.play(attack)?;
                }
            }
            crowd.update(1.0 / 60.0, &mut step)?;
            for event in step.events() {
                if event.kind == EventKind::WindowBegin && event.name == "damage" {
                    let rival = number[&event.character] ^ 1;
                    health[rival] -= 1;
                    let mut victim = crowd.character_mut(fighters[rival])?;
                    victim.play(hit)?;
                    victim.set(dead, health[rival] <= 0)?;
                }
            }
            crowd.write_frame(&Detail::default(), &mut frame)?;
        }
        Ok(health)
    }

    #[test]
    fn a_character_and_a_folder_of_clips_end_in_one_survivor_of_each_pair() {
        let (folder, body) = (tempfile::tempdir().unwrap(), Body::mixamo());
        let mut clip = body.walk(body.file());
        clip.json["animations"][0]["name"] = "mixamo.com".into();
        let listed = blocks(parts().0, "text")[0].split_once("anims/").unwrap().1;
        for name in listed.trim_end().split_terminator(".fbx") {
            write(&folder, &format!("anims/{}.glb", name.trim()), clip.glb());
        }
        write(&folder, "hero.glb", body.file().glb());
        let mut starter = Starter::new("hero.glb");
        starter.folder = folder.path().to_owned();
        starter.clip_files.push("anims".into());
        let (text, warnings) = starter.write(body.file().load()).unwrap();
        assert_eq!(warnings, []);
        let health =
            brawl(&write(&folder, "hero.toml", text + blocks(parts().0, "toml")[0])).unwrap();
        assert!(health.chunks(2).all(|pair| (pair[0] > 0) != (pair[1] > 0)), "{health:?}");
    }

    /// The second part's own code. It gives the blows struck and the distance walked.
    fn game(path: &Path) -> Result<(u32, f32)> {
        let mut crowd = Crowd::new();
        let ghoul = crowd.load(path)?;
        let speed = crowd.library().variable::<f32>(ghoul, "speed")?;
        let strike = crowd.library().montage(ghoul, "strike")?;
        let id = crowd.spawn(ghoul, Spawn::at(Placement::IDENTITY).seed(7))?;

        crowd.character_mut(id)?.set(speed, 2.0)?;
        crowd.character_mut(id)?.play(strike)?;

        let (mut step, mut frame, mut blows) = (Step::new(), Frame::new(), 0);
        for _ in 0..120 {
            crowd.update(1.0 / 60.0, &mut step)?;
            for event in step.events() {
                if event.kind == EventKind::WindowBegin && event.name == "damage" {
                    blows += 1;
                }
            }
            for (id, motion) in step.root_motions() {
                let mut ghoul = crowd.character_mut(id)?;
                ghoul.set_placement(motion.apply(ghoul.as_ref().placement()))?;
            }
            crowd.write_frame(&Detail::default(), &mut frame)?;
        }
        Ok((blows, crowd.character(id)?.placement().position.z))
    }

    #[test]
    fn it_works_after_every_step_and_ends_in_a_monster_that_fights() {
        let folder = tempfile::tempdir().unwrap();
        let (path, steps) = (folder.path().join("ghoul.toml"), blocks(parts().1, "toml"));
        std::fs::write(
            folder.path().join("corrupted.glb"),
            throng::bestiary::glb("corrupted").unwrap(),
        )
        .unwrap();
        for count in 1..=steps.len() {
            std::fs::write(&path, steps[..count].join("\n")).unwrap();
            let mut crowd = Crowd::new();
            let kind = crowd.load(&path).unwrap();
            assert_eq!(crowd.library().info(kind).unwrap().warnings, []);
        }
        let (blows, walked) = game(&path).unwrap();
        assert!(blows == 1 && (3.4..4.4).contains(&walked), "{blows} blows, {walked} m");
    }

    #[test]
    fn its_code_is_the_code_tested_here() {
        let squeezed = |code: &str| code.split_whitespace().collect::<String>();
        for (part, path) in [(parts().0, "\"hero/hero.toml\""), (parts().1, "\"ghoul.toml\"")] {
            let code = blocks(part, "rust")[0].replace(path, "path");
            assert!(squeezed(include_str!("docs.rs")).contains(&squeezed(&code)));
        }
    }
}
