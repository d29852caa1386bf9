//! Textures, normal maps, the prepass, motion vectors and deferred shading.

use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::material::OpaqueRendererMethod;
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy_throng::*;
use throng::asset::{Material, Model, Texture, TextureMap};

use crate::boxer;
use crate::reference::{Posed, pose};
use crate::studio::{SIDE, Studio};
use crate::support::{BOXER, Game, kind_of};

/// The panel of the boxer that nothing hides from -X.
const ARM: usize = 3;

/// The boxer with `material`, whose textures cover each panel. Each texture is one row.
fn dressed(mut material: Material, textures: &[&[[u8; 4]]]) -> Model {
    let mut model = boxer::model();
    material.double_sided = true;
    model.materials.push(material);
    for texels in textures {
        let mut texture = Texture::default();
        (texture.width, texture.height, texture.nearest) = (texels.len() as u32, 1, true);
        texture.rgba = texels.concat();
        model.textures.push(texture);
    }
    model.meshes[0].material = Some(0);
    // U runs down a panel's length, and V across it.
    model.meshes[0].uvs = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X].repeat(6);
    model
}

/// The point of the arm that is at `u` along its length, and its axes along U and V.
fn on_arm(boxer: &Posed, u: f32) -> [Vec3; 3] {
    let [origin, across, _, along] = boxer.positions.as_chunks::<4>().0[ARM];
    let (along, across) = (along - origin, across - origin);
    [origin + along * u + across * 0.5, along.normalize(), across.normalize()]
}

fn posed_boxer(studio: &mut Studio) -> Posed {
    pose(studio.throng().crowd()).remove(0)
}

#[test]
fn the_prepass_has_mapped_normals_and_motion_vectors_but_none_for_a_teleport() {
    let mut studio = Studio::from_the_side(Vec3::new(0.0, 1.0, 0.5), 3.0);
    let camera = studio.camera;
    studio.entity(camera).insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    let mut material = Material::default();
    (material.normal_map, material.normal_scale) = (Some(TextureMap::new(0)), 2.0);
    let mut model = dressed(material, &[&[[166, 153, 246, 255]]]);
    // The arm's front then faces the camera.
    model.meshes[0].indices.as_chunks_mut::<3>().0.iter_mut().for_each(|own| own.swap(0, 1));
    let kind = studio.add_kind(kind_of(BOXER, model));
    let boxer = studio.spawn_at(&kind, Transform::from_rotation(Quat::from_rotation_y(0.4)));
    studio.settle();
    studio.throng().play(boxer, "punch").unwrap();
    studio.frames(7);

    for teleports in [false, true] {
        let [before, ..] = on_arm(&posed_boxer(&mut studio), 0.8);
        studio.entity(boxer).get_mut::<Transform>().unwrap().translation +=
            Vec3::new(0.0, 0.03, 0.1);
        if teleports {
            studio.throng().teleport(boxer).unwrap();
        }
        studio.next_picture();
        let [point, along_u, along_v] = on_arm(&posed_boxer(&mut studio), 0.8);
        let (pixel, [normals, motions]) = (studio.pixel_of(point), studio.prepass());

        // Green is toward the top of the image, which is against V.
        let texel = Vec3::new(166.0, 153.0, 246.0) / 127.5 - 1.0;
        let front = along_u.cross(along_v) * -along_u.cross(along_v).x.signum();
        let expected =
            ((along_u * texel.x - along_v * texel.y) * 2.0 + front * texel.z).normalize();
        let normal = normals.at(pixel) * 2.0 - 1.0;
        assert!(normal.abs_diff_eq(expected, 0.02), "{normal} is not {expected}");

        let moved = if teleports { Vec2::ZERO } else { pixel - studio.pixel_of(before) };
        let motion = motions.at(pixel).truncate() * SIDE as f32;
        assert!(motion.abs_diff_eq(moved, 0.2), "{motion} is not {moved}");
    }

    // A flat-shaded triangle ignores its vertices' normals.
    let mut model = dressed(Material::default(), &[]);
    model.meshes[0].flat_shaded = true;
    model.meshes[0].normals = vec![Vec3::new(1.0, 1.0, 0.0); 24];
    let flat = studio.add_kind(kind_of(BOXER, model));
    studio.entity(boxer).insert(ThrongCharacter::new(flat));
    studio.settle();
    let [point, ..] = on_arm(&posed_boxer(&mut studio), 0.8);
    let normal = studio.prepass()[0].at(studio.pixel_of(point)) * 2.0 - 1.0;
    assert!(normal.abs_diff_eq(Quat::from_rotation_y(0.4) * Vec3::NEG_X, 0.02), "{normal}");
}

#[test]
fn textures_cut_outs_and_moved_maps_show_in_forward_and_deferred_shading() {
    const RED: [u8; 4] = [255, 0, 0, 255];
    const BLACK: [u8; 4] = [0, 0, 0, 255];
    const BLUE: [u8; 4] = [0, 0, 255, 255];

    let mut studio = Studio::from_the_side(Vec3::new(0.0, 1.0, 0.0), 2.0);
    studio.app().insert_resource(ClearColor(LinearRgba::GREEN.into()));
    studio.app().insert_resource(GlobalAmbientLight { brightness: 500.0, ..default() });
    let (mut material, mut glow) = (Material::default(), TextureMap::new(1));
    glow.transform = Affine2::from_translation(Vec2::X / 3.0);
    (material.texture, material.alpha_cutoff) = (Some(0), 0.5);
    (material.emissive_map, material.emissive) = (Some(glow), [0.0, 0.0, 0.5]);
    let model = dressed(material, &[&[RED, BLACK, [255, 255, 255, 0]], &[BLACK, BLACK, BLUE]]);
    let kind = studio.add_kind(kind_of(BOXER, model));
    let boxer = studio.spawn_at(&kind, Transform::IDENTITY);
    studio.settle();
    // The arm then has only the background behind it.
    studio.throng().play(boxer, "punch").unwrap();
    studio.frames(14);
    studio.set_paused(true);
    let posed = posed_boxer(&mut studio);
    let thirds = [0.2, 0.5, 0.85].map(|u| studio.pixel_of(on_arm(&posed, u)[0]));

    for is_deferred in [false, true] {
        if is_deferred {
            let (camera, kind) = (studio.camera, studio.throng().kind(&kind).unwrap());
            studio.entity(camera).insert((DepthPrepass, DeferredPrepass));
            let handle = studio.throng().materials(kind).next().unwrap().clone();
            let mut materials = studio.app().world_mut().resource_mut::<Assets<ThrongMaterial>>();
            materials.get_mut(&handle).unwrap().base.opaque_render_method =
                OpaqueRendererMethod::Deferred;
        }
        let picture = studio.settle();
        let [red, glowing, hole] = thirds.map(|pixel| picture.at(pixel));
        assert!(red.x > 0.1 && red.y.max(red.z) < 0.05, "{red}");
        assert!(glowing.abs_diff_eq(Vec3::Z * 0.5, 0.05), "{glowing}");
        assert!(hole.abs_diff_eq(Vec3::Y, 0.01), "{hole}");
    }
}
