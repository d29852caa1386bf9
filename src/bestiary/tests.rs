//! What an animator would check of the generated clips, measured on the imported models.

use std::sync::LazyLock;

use glam::{Affine3A, Vec3};

use super::skeleton::{PELVIS, ROOT};
use super::{NAMES, glb};
use crate::asset::{Animation, Model, Values};
use crate::import;
use crate::math::{Bounds, Transform};

static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    NAMES.iter().map(|name| import::from_glb(&glb(name).unwrap(), name).unwrap().model).collect()
});

fn models() -> impl Iterator<Item = (&'static str, &'static Model)> {
    NAMES.iter().copied().zip(&*MODELS)
}

fn diagonal(model: &Model) -> f32 {
    Bounds::around(model.meshes.iter().flat_map(|mesh| mesh.positions.clone())).diagonal()
}

/// Each node's matrix at each of the clip's frames, travel included.
fn frames(model: &Model, clip: &Animation) -> Vec<Vec<Affine3A>> {
    let last = (clip.span().1 * 30.0).round() as usize;
    let pose = |frame| model.scene_matrices(&clip.local_pose(&model.nodes, frame as f32 / 30.0));
    (0..=last).map(pose).collect()
}

/// Where every `nth` vertex is, given each node's matrix.
fn skinned(model: &Model, matrices: &[Affine3A], nth: usize) -> impl Iterator<Item = Vec3> {
    let binds = model.skins[0].joints.iter();
    let palette: Vec<_> = binds.map(|&(node, bind)| matrices[node] * bind).collect();
    let vertices = model.meshes.iter().flat_map(|m| m.positions.iter().zip(m.influences.chunks(4)));
    vertices.step_by(nth).map(move |(&position, influences)| {
        let moved = |&(joint, weight): &(u16, f32)| {
            palette[usize::from(joint)].transform_point3(position) * weight
        };
        influences.iter().map(moved).sum()
    })
}

/// Where every eleventh vertex is at nine moments of a clip, played on the spot.
fn outline(model: &Model, clip: &Animation) -> Vec<Vec3> {
    let mut outline = Vec::new();
    for moment in 0..9 {
        let mut pose = clip.local_pose(&model.nodes, clip.span().1 * moment as f32 / 8.0);
        pose[ROOT].translation = Vec3::ZERO;
        outline.extend(skinned(model, &model.scene_matrices(&pose), 11));
    }
    outline
}

#[test]
fn generating_twice_gives_the_same_bytes() {
    assert!(glb("officer").unwrap() == glb("officer").unwrap());
}

#[test]
fn any_two_clips_differ_by_a_hundredth_of_the_diagonal() {
    let mut twins = Vec::new();
    for (name, model) in models() {
        let (clips, least) = (&model.animations, 0.01 * diagonal(model));
        let outlines: Vec<_> = clips.iter().map(|clip| outline(model, clip)).collect();
        for (a, b) in (0..clips.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if outlines[a].iter().zip(&outlines[b]).all(|(p, q)| p.distance(*q) < least) {
                twins.push((name, &clips[a].name, &clips[b].name));
            }
        }
    }
    assert_eq!(twins, []);
}

#[test]
fn a_walking_foot_stays_where_it_was_put_down() {
    let gaits =
        ["walk", "jog", "run", "sprint", "shamble", "lope", "trot", "gallop", "turn", "pivot"];
    let mut measured = 0;
    for (name, model) in models() {
        let is_gait = |clip: &&Animation| clip.name.split('_').any(|word| gaits.contains(&word));
        let is_toe =
            |&node: &usize| ["toe_", "claw_"].iter().any(|t| model.nodes[node].name.contains(t));
        let rest: Vec<Transform> = model.nodes.iter().map(|node| node.rest).collect();
        let rest = model.scene_matrices(&rest);
        for clip in model.animations.iter().filter(is_gait) {
            let frames = frames(model, clip);
            for toe in (0..model.nodes.len()).filter(is_toe) {
                let down =
                    |at: &[Vec3]| at.iter().all(|at| (at.y - rest[toe].translation.y).abs() < 2e-4);
                let path: Vec<Vec3> =
                    frames.iter().map(|pose| pose[toe].translation.into()).collect();
                let slides: Vec<f32> =
                    path.windows(2).filter(|at| down(at)).map(|at| at[0].distance(at[1])).collect();
                let place = format!("{name} {} {}", clip.name, model.nodes[toe].name);
                assert!(!slides.is_empty(), "{place} never rests on the ground");
                assert!(slides.iter().all(|&slide| slide < 0.005), "{place} slides: {slides:?}");
                measured += 1;
            }
        }
    }
    assert!(measured > 400, "only {measured} feet were measured");
}

#[test]
fn the_dead_rest_on_the_ground() {
    let (mut deaths, mut misplaced) = (0, Vec::new());
    for (name, model) in models() {
        let is_death = |clip: &&Animation| {
            let is_in_air = ["die_struck", "die_falling"].contains(&clip.name.as_str());
            !is_in_air && ["die_", "fall_", "collapse"].iter().any(|word| clip.name.contains(word))
        };
        let pelvis = model.nodes[PELVIS].rest.translation.y;
        for clip in model.animations.iter().filter(is_death) {
            let lowest = |matrices: &Vec<Affine3A>| {
                skinned(model, matrices, 1).map(|own| own.y).fold(f32::MAX, f32::min)
            };
            let frames = frames(model, clip);
            let heights: Vec<f32> = frames.iter().rev().step_by(10).map(lowest).collect();
            if heights[0].abs() > 0.025 * pelvis || heights.iter().any(|&own| own < -0.05 * pelvis)
            {
                misplaced.push((name, &clip.name, heights));
            }
            deaths += 1;
        }
    }
    assert_eq!((deaths, misplaced), (45, Vec::new()));
}

#[test]
fn no_joint_flips_between_two_frames() {
    let mut flips = Vec::new();
    for (name, model) in models() {
        for (clip, track) in
            model.animations.iter().flat_map(|c| c.tracks.iter().map(move |t| (c, t)))
        {
            let Values::Rotation(keys) = &track.values else { continue };
            let fastest = keys.windows(2).map(|k| k[0].angle_between(k[1])).fold(0.0, f32::max);
            if fastest > 75f32.to_radians() {
                flips.push((
                    name,
                    &clip.name,
                    &model.nodes[track.node].name,
                    fastest.to_degrees() as u32,
                ));
            }
        }
    }
    assert_eq!(flips, []);
}
