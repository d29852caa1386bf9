//! Maps, factors, wrap modes and flat shading, on flat squares.

use std::f32::consts::PI;

use throng::asset::{Model, Texture, TextureMap, Wrap};
use throng::glam::{Quat, Vec2, Vec3};
use throng::program::Instance;

use super::studio::squares;
use super::surfaces::{BLACK, LEFT, RIGHT, colors, hue};

const RED_BLUE: [[u8; 4]; 2] = [[255, 0, 0, 255], [0, 0, 255, 255]];

/// Adds a texture of one row.
fn add_texture(model: &mut Model, texels: &[[u8; 4]]) -> usize {
    let mut texture = Texture::default();
    (texture.width, texture.height, texture.nearest) = (texels.len() as u32, 1, true);
    texture.rgba = texels.concat();
    model.textures.push(texture);
    model.textures.len() - 1
}

fn add_map(model: &mut Model, texel: [u8; 4]) -> Option<TextureMap> {
    Some(TextureMap::new(add_texture(model, &[texel])))
}

fn seen<const N: usize>(model: Model, points: [Vec3; N]) -> [[u8; 3]; N] {
    colors(model, Instance::new(0, 0), 6.0, points)
}

/// The colour of a square in the middle of the picture.
fn square(change: impl FnOnce(&mut Model)) -> [u8; 3] {
    let mut model = squares(&[Vec3::ZERO]);
    model.materials[0].base_color = [0.3, 0.3, 0.3, 1.0];
    change(&mut model);
    seen(model, [Vec3::ZERO])[0]
}

fn is_like(a: [u8; 3], b: [u8; 3]) -> bool {
    (0..3).all(|channel| a[channel].abs_diff(b[channel]) <= 3)
}

#[test]
fn a_texture_repeats_mirrors_or_clamps() {
    let cases = [
        (Wrap::Repeat, [0, 2, 0, 2]),
        (Wrap::MirroredRepeat, [0, 2, 2, 0]),
        (Wrap::Clamp, [0, 2, 2, 2]),
    ];
    for (wrap, wanted) in cases {
        let mut model = squares(&[Vec3::ZERO]);
        model.materials[0].texture = Some(add_texture(&mut model, &RED_BLUE));
        model.textures[0].wrap[0] = wrap;
        model.meshes[0].uvs.iter_mut().for_each(|uv| uv.x *= 2.0);
        let stripes = seen(model, [-0.75, -0.25, 0.25, 0.75].map(|x| Vec3::X * x));
        assert_eq!(stripes.map(hue), wanted.map(Some), "{wrap:?}");
    }
}

#[test]
fn alpha_that_equals_the_cutoff_is_drawn() {
    let mut model = squares(&[LEFT, RIGHT]);
    for (material, alpha) in model.materials.iter_mut().zip([0.3, 0.299]) {
        (material.base_color[3], material.alpha_cutoff) = (alpha, 0.3);
    }
    assert_eq!(seen(model, [LEFT, RIGHT]).map(|color| color != BLACK), [true, false]);
}

#[test]
fn a_normal_map_lights_as_the_same_normals_in_the_mesh_do() {
    let tilted = |normal: Vec3| square(|model| model.meshes[0].normals = vec![normal; 4]);
    let mapped = |rotation: Quat, mirror: f32| {
        square(|model| {
            // (0.48, 0.6, 0.64): to the right and to the top of the image.
            model.materials[0].normal_map = add_map(model, [189, 204, 209, 255]);
            (model.nodes[0].rest.rotation, model.nodes[0].rest.scale.x) = (rotation, mirror);
        })
    };
    let wanted =
        [(0.48, 0.6), (-0.48, -0.6), (-0.48, 0.6)].map(|(x, y)| tilted(Vec3::new(x, y, 0.64)));
    let found = [
        mapped(Quat::IDENTITY, 1.0),
        mapped(Quat::from_rotation_z(PI), 1.0),
        mapped(Quat::IDENTITY, -1.0),
    ];
    assert!(!is_like(wanted[0], wanted[1]) && !is_like(wanted[1], wanted[2]), "{wanted:?}");
    assert!((0..3).all(|case| is_like(found[case], wanted[case])), "{found:?} {wanted:?}");
}

#[test]
fn a_flat_shaded_mesh_ignores_its_normals() {
    let bent = |flat_shaded| {
        square(|model| {
            model.meshes[0].normals = vec![Vec3::new(0.0, -0.9, 0.1); 4];
            model.meshes[0].flat_shaded = flat_shaded;
        })
    };
    let plain = square(|_| ());
    assert!(is_like(bent(true), plain) && !is_like(bent(false), plain));
}

#[test]
fn maps_multiply_their_factors() {
    let by_factors =
        square(|model| (model.materials[0].metallic, model.materials[0].roughness) = (1.0, 0.4));
    let by_map = square(|model| {
        (model.materials[0].metallic, model.materials[0].roughness) = (1.0, 0.8);
        model.materials[0].metallic_roughness_map = add_map(model, [0, 128, 255, 255]);
    });
    let occluded = |strength| {
        square(|model| {
            model.materials[0].occlusion_map = add_map(model, [0, 255, 255, 255]);
            model.materials[0].occlusion_strength = strength;
        })
    };
    let plain = square(|_| ());
    assert!(is_like(by_factors, by_map) && !is_like(by_map, plain), "{by_factors:?} {by_map:?}");
    assert!(is_like(occluded(0.0), plain) && occluded(1.0)[2] + 5 < plain[2]);
}

#[test]
fn an_emissive_map_can_use_the_second_coordinates() {
    let glowing = |uses_second_uvs| {
        square(|model| {
            let mut map = TextureMap::new(add_texture(model, &RED_BLUE));
            map.uses_second_uvs = uses_second_uvs;
            let material = &mut model.materials[0];
            (material.base_color, material.emissive) = ([0.0, 0.0, 0.0, 1.0], [1.0; 3]);
            material.emissive_map = Some(map);
            model.meshes[0].uvs = vec![Vec2::splat(0.25); 4];
            model.meshes[0].second_uvs = vec![Vec2::splat(0.75); 4];
        })
    };
    assert_eq!([false, true].map(glowing).map(hue), [Some(0), Some(2)]);
}
