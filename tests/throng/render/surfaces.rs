//! Materials, tints and hidden parts, on flat squares.

use throng::asset::{AssetBuilder, Model, Texture};
use throng::glam::Vec3;
use throng::program::Instance;

use super::studio::{Studio, at_rest, build, squares, standing_at, view};

pub const BLACK: [u8; 3] = [0; 3];
pub const LEFT: Vec3 = Vec3::new(-1.5, 0.0, 0.0);
pub const RIGHT: Vec3 = Vec3::new(1.5, 0.0, 0.0);

/// The colours at `points` of one character, seen from `z` along that axis.
pub fn colors<const N: usize>(
    model: Model,
    instance: Instance,
    z: f32,
    points: [Vec3; N],
) -> [[u8; 3]; N] {
    let view = view(Vec3::Z * z, Vec3::ZERO);
    let picture = Studio::new().shoot(&at_rest(&build(model), &[instance]), &view);
    points.map(|point| picture.color(&view, point))
}

/// The channel that is much stronger than the others, if there is one.
pub fn hue(color: [u8; 3]) -> Option<usize> {
    (0..3).find(|&c| color[c] > color[(c + 1) % 3].max(color[(c + 2) % 3]).saturating_add(60))
}

#[test]
fn a_texture_is_upright_and_its_alpha_cuts_holes() {
    let mut texture = Texture::default();
    (texture.width, texture.height, texture.nearest) = (2, 2, true);
    texture.rgba =
        [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 255, 0]].concat();
    let mut model = squares(&[Vec3::ZERO]);
    model.textures.push(texture);
    (model.materials[0].texture, model.materials[0].alpha_cutoff) = (Some(0), 0.5);
    let quarters =
        [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|(x, y)| Vec3::new(x, y, 0.0));
    let found = colors(model, Instance::new(0, 0), 6.0, quarters);
    assert_eq!(found.map(hue), [Some(0), Some(1), Some(2), None]);
    assert_eq!(found[3], BLACK);
}

#[test]
fn tint_colours_only_what_vertex_alpha_lets_it() {
    let mut model = squares(&[LEFT, RIGHT]);
    model.meshes[1].colors = vec![[1.0, 1.0, 1.0, 0.0]; 4];
    let mut instance = Instance::new(0, 0);
    instance.tint = [0, 255, 0, 255];
    let [tinted, untinted] = colors(model, instance, 6.0, [LEFT, RIGHT]);
    assert_eq!((hue(tinted), hue(untinted)), (Some(1), None));
    assert_ne!(untinted, BLACK);
}

#[test]
fn only_double_sided_materials_show_from_behind() {
    let mut model = squares(&[LEFT, RIGHT]);
    model.materials[1].double_sided = true;
    let found = colors(model, Instance::new(0, 0), -6.0, [LEFT, RIGHT]);
    assert_eq!(found.map(|color| color != BLACK), [false, true]);
}

#[test]
fn a_mirrored_mesh_is_not_inside_out() {
    let mut model = squares(&[LEFT, RIGHT]);
    model.nodes[1].rest.scale.x = -1.0;
    let [plain, mirrored] = colors(model, Instance::new(0, 0), 6.0, [LEFT, RIGHT]);
    assert!(plain != BLACK && (0..3).all(|c| plain[c].abs_diff(mirrored[c]) < 8), "{mirrored:?}");
}

#[test]
fn an_unlit_material_ignores_the_sun() {
    let mut model = squares(&[Vec3::ZERO]);
    (model.materials[0].unlit, model.materials[0].double_sided) = (true, true);
    let [sunny, shady] =
        [6.0, -6.0].map(|z| colors(model.clone(), Instance::new(0, 0), z, [Vec3::ZERO])[0]);
    assert!(sunny != BLACK && (0..3).all(|c| sunny[c].abs_diff(shady[c]) <= 1));
}

#[test]
fn each_character_hides_its_own_parts() {
    let mut builder = AssetBuilder::new(squares(&[LEFT, RIGHT])).unwrap();
    builder.set_part(0, 3).unwrap();
    builder.set_part(1, 63).unwrap();
    let mut instances = [standing_at(0, Vec3::Y * 1.5), standing_at(1, Vec3::Y * -1.5)];
    (instances[0].hidden_parts, instances[1].hidden_parts) = (1 << 3, 1 << 63);
    let view = view(Vec3::Z * 9.0, Vec3::ZERO);
    let picture = Studio::new().shoot(&at_rest(&builder.build().unwrap(), &instances), &view);
    let shown = |instance: Instance| {
        [LEFT, RIGHT].map(|side| picture.color(&view, instance.placement.position + side) != BLACK)
    };
    assert_eq!(instances.map(shown), [[false, true], [true, false]]);
}
