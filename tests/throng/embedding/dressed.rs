//! The puppet with everything that a cooked file can hold. The cooked fixture was made from it, so
//! keep it as it is.

use serde_json::json;
use throng::asset::{
    Animation, Expression, ExpressionOverride, Interpolation, Material, Model, Texture, TextureMap,
    Track, Values, Wrap,
};
use throng::blueprint::{Blueprint, Source};
use throng::glam::{Quat, Vec2, Vec3};

use super::puppet;
use crate::import::builder::{Gltf, write};

const MORE: &str = r#"
[clips.Jab]
root_motion = false

[clips.Climb]
root_motion = { vertical = true, recenter = true }

[clips.OtherSide]
animation = "Side"
mirror = true

[clips.Nod]
animation = "Look"
additive = { reference = { clip = "Idle", at = 0.5 } }

[montages.climb]
clip = "Climb"
slot = "action"
warp = { target = "velocity", max_distance = 3 }

[montages.sidestep]
clip = "OtherSide"
slot = "action"

[montages.spin]
clip = "Spin"
slot = "action"

[montages.nod]
clip = "Nod"
slot = "flinch"

[[steps]]
type = "reach"
joints = ["thigh_l", "shin_l", "foot_l"]
socket = "grip"
weight = "guarding"

[sockets]
grip = { joint = "arm", at = [0, -0.3, 0] }

[attachments]
flag = { socket = "grip", model = "extra.glb" }

[outfits]
belt = { model = "extra.glb" }
"#;

fn texture(side: u32, wrap: Wrap) -> Texture {
    let mut texture = Texture::default();
    (texture.width, texture.height, texture.wrap) = (side, side / 2, [wrap, Wrap::Repeat]);
    texture.rgba = (0..2 * side * side)
        .map(|byte| if byte % 4 == 3 { 255 } else { (byte / 24 * 40) as u8 })
        .collect();
    texture
}

/// Keys of every sort: steps, uneven times, splines, scales, weights, and a joint that winds.
fn animations() -> [Animation; 2] {
    use Interpolation::{Cubic, Linear, Step};
    let uneven = || vec![0.0, 0.137, 0.5001, 1.0];
    let turns = [0.0, 2.0, 4.0, 6.0].map(Quat::from_rotation_y);
    let rise = [Vec3::X, Vec3::new(1.0, 0.7, 0.2), Vec3::new(1.0, 1.5, 0.2)];
    let climb = vec![
        Track::new(0, Linear, vec![0.0, 0.5, 1.0], Values::Translation(rise.into())),
        Track::new(
            4,
            Linear,
            vec![0.0, 1.0],
            Values::Scale(vec![Vec3::ONE, Vec3::new(1.0, 1.5, 1.0)]),
        ),
        Track::new(11, Cubic, vec![0.0, 1.0], Values::Morph(2, vec![0.0, 0.0, 1.0, 0.0, 1.0, 0.0])),
    ];
    let spin = vec![
        Track::new(2, Linear, uneven(), Values::Rotation(turns.into())),
        Track::new(3, Step, uneven(), Values::Rotation(turns.into())),
        Track::new(
            3,
            Step,
            uneven(),
            Values::Translation([0.5, 0.6, 0.4, 0.5].map(|y| Vec3::Y * y).into()),
        ),
        Track::new(0, Linear, vec![0.0, 1.0], Values::Expression(0, vec![0.0, 1.0])),
    ];
    [Animation::new("Climb", climb), Animation::new("Spin", spin)]
}

pub fn model() -> Model {
    let (mut model, mut material, mut grin) =
        (puppet::model(), Material::default(), Expression::default());
    (material.texture, material.normal_map, material.roughness) =
        (Some(0), Some(TextureMap::new(1)), 0.5);
    (model.materials, model.textures) =
        (vec![material], vec![texture(32, Wrap::Clamp), texture(6, Wrap::MirroredRepeat)]);
    let body = &mut model.meshes[0];
    body.material = Some(0);
    body.uvs = body.positions.iter().map(|own| Vec2::new(own.x + own.z, own.y)).collect();
    body.colors = vec![[1.0, 0.8, 0.6, 1.0]; body.positions.len()];
    (grin.name, grin.targets, grin.override_blink) =
        ("grin".into(), vec![(11, 2, 0.8)], ExpressionOverride::Block);
    model.expressions.push(grin);
    model.animations.extend(animations());
    model
}

/// Gives `work` the source while the file of its attachment and outfit exists.
pub fn with_source<T>(work: impl FnOnce(Source) -> T) -> T {
    let (folder, mut extra) = (tempfile::tempdir().unwrap(), Gltf::rising());
    (extra.json["nodes"][0]["name"], extra.json["nodes"][1]["name"]) =
        (json!("root"), json!("pelvis"));
    write(&folder, "extra.glb", extra.glb());
    let text = [puppet::BLUEPRINT, MORE].concat();
    let blueprint = Blueprint::parse(&text, folder.path().join("puppet.toml"));
    work(
        blueprint
            .and_then(|own| Source::new("puppet", own, model()))
            .unwrap_or_else(|e| panic!("{e}")),
    )
}
