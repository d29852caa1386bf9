//! Whatever is drawn is hit where it is drawn, and posed when only that place is in view.

use std::sync::Arc;

use throng::asset::{Animation, Interpolation, Model, Track, Values};
use throng::glam::{Mat4, Vec2};
use throng::program::HeightField;
use throng::*;

use super::*;

/// The biped, with clips that lift, swell or hurl its pelvis, and a face that can leave its head.
fn model() -> Model {
    let mut model = models::biped();
    let pelvis = models::node(&model, "pelvis");
    let clips = [
        ("hop", pelvis, 0.5, Values::Translation(vec![Vec3::Y, Vec3::Y * 3.0])),
        ("dash", pelvis, 0.1, Values::Translation(vec![Vec3::Y, Vec3::Y * 3.0])),
        ("lie", pelvis, 0.1, Values::Translation(vec![Vec3::NEG_Y; 2])),
        ("swell", pelvis, 0.5, Values::Scale(vec![Vec3::ONE, Vec3::splat(2.0)])),
        ("burst", pelvis, 0.1, Values::Scale(vec![Vec3::ONE, Vec3::splat(3.0)])),
        ("gape", models::node(&model, "face"), 0.5, Values::Morph(0, vec![0.0, 90.0])),
    ];
    for (name, node, seconds, values) in clips {
        let track = Track::new(node, Interpolation::Linear, vec![0.0, seconds], values);
        model.animations.push(Animation::new(name, vec![track]));
    }
    model
}

/// Only the clips that a blueprint names are kept, so that no other widens its bounds.
fn actor(text: &str) -> Actor {
    let mut model = model();
    model.animations.retain(|clip| text.contains(&clip.name));
    Actor::of(text, model)
}

/// Runs for a second, and returns how far from its origin a vertex got.
#[track_caller]
fn furthest_while_hit_and_seen(actor: &mut Actor) -> f32 {
    let (mut furthest, mut capsules) = (0.0_f32, Vec::new());
    for frame in 0..20 {
        actor.step(0.05).character().capsules(&mut capsules).unwrap();
        for capsule in &capsules {
            let tip = capsule.to + capsule.to.normalize() * capsule.radius * 0.95;
            let ray = Ray::new(tip, Vec3::X).within(0.0);
            assert!(actor.crowd.raycast(ray).is_some(), "frame {frame} misses {tip}");
        }
        let vertices =
            ["body", "face"].map(|mesh| actor.vertices(mesh, &Detail::default())).concat();
        let vertex = vertices.into_iter().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap();
        // A volume of 2 cm about the vertex, whose faces look along and across the way to it.
        let outward = Mat4::from_quat(glam::Quat::from_rotation_arc(vertex.normalize(), Vec3::X));
        let magnify = Mat4::from_translation(Vec3::Z * 0.5) * Mat4::from_scale(Vec3::splat(100.0));
        let mut detail = Detail::default();
        detail.volumes.push(magnify * outward * Mat4::from_translation(-vertex));
        assert_eq!(actor.frame(&detail).len(), 1, "frame {frame} culls {vertex}");
        furthest = furthest.max(vertex.length());
    }
    furthest
}

#[track_caller]
fn assert_held_beyond_its_clips(actor: &mut Actor) {
    let (furthest, radius) = (
        furthest_while_hit_and_seen(actor),
        actor.crowd.library().asset(actor.kind).unwrap().radius(),
    );
    assert!(furthest > radius, "it reaches {furthest}, which {radius} holds anyway");
}

#[test]
fn bounds_hold_stacked_additive_layers() {
    for clip in ["hop", "swell", "gape"] {
        let layer = |name| format!("{{ name = '{name}', pose = '{clip}', blend = 'additive' }}");
        let [a, b, c] = ["a", "b", "c"].map(layer);
        assert_held_beyond_its_clips(&mut actor(&format!(
            "layers = [{{ pose = 'inner' }}, {a}]\nclips.{clip}.additive = {{}}
            nodes.inner = {{ type = 'layers', layers = [{{ pose = 'sway' }}, {b}, {c}] }}"
        )));
    }
}

#[test]
fn bounds_hold_inertial_overshoot() {
    for clip in ["dash", "burst"] {
        assert_held_beyond_its_clips(&mut actor(&format!(
            "layers = [{{ pose = 'm' }}]\n[nodes.m]\ntype = 'state_machine'
            states = {{ a = '{clip}', b = 'sway' }}
            transitions = [{{ from = 'a', to = 'b', when = 'state_time > 0.03', inertialize = 3 }}]"
        )));
    }
}

#[test]
fn bounds_hold_strong_morphs() {
    assert_held_beyond_its_clips(&mut actor(
        "layers = [{ pose = '' }]\nface.weights = { smile = '60' }",
    ));
    assert!(furthest_while_hit_and_seen(&mut actor("layers = [{ pose = 'gape' }]")) > 7.0);
}

#[test]
fn bounds_hold_an_override_under_a_scaled_one() {
    let mut actor = actor(
        "layers = [{ pose = '' }]
        steps = [{ type = 'override', joints = ['chest', 'head'], space = 'local' }]",
    );
    let scaled = Transform { scale: Vec3::splat(4.0), ..Transform::IDENTITY };
    for (joint, target) in [("chest", scaled), ("head", Transform::from_translation(Vec3::Y * 9.0))]
    {
        let joint = actor.socket(joint);
        actor.character_mut().override_joint(joint, target, 1.0).unwrap();
    }
    assert_held_beyond_its_clips(&mut actor);
}

#[test]
fn bounds_hold_a_pelvis_that_sinks() {
    let mut actor = actor("layers = [{ pose = 'lie' }]\nsteps = [{ type = 'legs' }]");
    let ground = HeightField::new(Vec2::ZERO, 1.0, 2, vec![-0.44; 4]).unwrap();
    actor.crowd.set_ground(Some(Arc::new(ground)));
    // The ankles are 1.9 down in the clip.
    assert!(furthest_while_hit_and_seen(&mut actor) > 2.35);
}
