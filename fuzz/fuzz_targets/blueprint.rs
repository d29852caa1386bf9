//! A blueprint: parsed, compiled against a small biped, and run for a moment.

#![no_main]

use throng::asset::{Animation, Interpolation, Model, Node, Skin, Track, Values};
use throng::blueprint::{Blueprint, Source};
use throng::glam::{Affine3A, Quat, Vec3};
use throng::{CompiledKind, Transform};

fn biped() -> Model {
    let mut model = Model::default();
    let mut add = |name: String, parent, offset| {
        model.nodes.push(Node::new(name, parent, Transform::from_translation(offset)));
        Some(model.nodes.len() - 1)
    };
    let hips = add("hips".into(), None, Vec3::Y);
    let spine = add("spine".into(), hips, Vec3::Y * 0.5);
    add("head".into(), spine, Vec3::Y * 0.2);
    for (side, x) in [("l", 0.1), ("r", -0.1)] {
        for (mut above, bones) in
            [(hips, ["thigh", "shin", "foot"]), (spine, ["arm", "forearm", "hand"])]
        {
            for bone in bones {
                above = add(format!("{bone}_{side}"), above, Vec3::new(x, -0.3, 0.0));
            }
        }
    }
    let mut skin = Skin::default();
    skin.joints.extend((0..model.nodes.len()).map(|node| (node, Affine3A::IDENTITY)));
    model.skins.push(skin);
    for (name, seconds) in [("idle", 2.0), ("walk", 1.0), ("run", 0.5), ("hit", 0.2), ("pose", 0.0)]
    {
        let swing = Values::Rotation(vec![Quat::from_rotation_x(-0.5), Quat::from_rotation_x(0.5)]);
        let track = Track::new(3, Interpolation::Linear, vec![0.0, seconds], swing);
        model.animations.push(Animation::new(name, vec![track]));
    }
    model
}

fn run(mut blueprint: Blueprint) -> throng::Result<()> {
    // These would have it read whatever paths the fuzzer makes up.
    blueprint.clip_files.clear();
    blueprint.attachments.clear();
    blueprint.outfits.clear();
    blueprint.assets = None;
    let mut entries = blueprint.sets.values().flat_map(|set| &set.animations);
    if entries.any(|entry| entry.animation.contains('.')) {
        return Ok(());
    }
    throng_fuzz::play(&CompiledKind::new(Source::new("fuzz", blueprint, biped())?)?)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Blueprint::parse(text, "fuzz.toml").and_then(run);
});
