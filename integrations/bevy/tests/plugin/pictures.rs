//! Where characters are drawn, their shadows, and that no change to the crowd loses a frame.

use bevy::camera::visibility::RenderLayers;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;
use bevy_throng::*;
use throng::asset::{Material, Model};
use throng::bestiary;

use crate::studio::{Picture, Studio};
use crate::support::{BOXER, Game, kind_of};
use crate::{boxer, reference};

/// Rounding may move an edge across this many pixel centers.
const EDGE_PIXELS: usize = 12;
/// A point of the boxer's chest.
const CHEST: Vec3 = Vec3::new(0.0, 1.15, 0.14);

fn monster(studio: &mut Studio, name: &str) -> Handle<ThrongKind> {
    studio.add_kind(ThrongKind::new(bestiary::source(name).unwrap()).unwrap())
}

/// Checks that the next frame is the CPU evaluator's, and returns it.
#[track_caller]
fn checked_picture(studio: &mut Studio) -> Picture {
    let picture = studio.next_picture();
    let difference = picture.difference(&reference::picture(studio));
    assert!(difference <= EDGE_PIXELS, "{difference} pixels differ from the CPU evaluator's");
    picture
}

#[test]
fn each_character_is_where_the_cpu_has_it_casts_a_shadow_and_is_gone_after_a_despawn() {
    let eye = Transform::from_xyz(0.0, 9.0, 9.0).looking_at(Vec3::ZERO, Vec3::Y);
    let mut studio = Studio::new(eye);
    let mut settings = ThrongSettings::full_detail();
    settings.reserved_characters = 100;
    studio.app().insert_resource(settings);
    let ground = studio.add(Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(50.0))));
    let white = studio.add(StandardMaterial::default());
    studio.spawn((Mesh3d(ground), MeshMaterial3d(white)));
    let [officer, charger] = ["officer", "charger"].map(|name| monster(&mut studio, name));

    let overhead = Transform::from_xyz(30.0, 30.0, 0.0).looking_at(Vec3::ZERO, Vec3::Y);
    let cascades =
        CascadeShadowConfigBuilder { num_cascades: 2, maximum_distance: 25.0, ..default() };
    let sun = DirectionalLight { shadow_maps_enabled: true, illuminance: 3e3, ..default() };
    let lamp = PointLight { shadow_maps_enabled: true, intensity: 5e7, range: 90.0, ..default() };
    for is_sun in [true, false] {
        let light = match is_sun {
            true => studio.spawn((sun, cascades.build(), overhead)),
            false => studio.spawn((lamp, overhead)),
        };
        let empty = studio.settle();
        let turned = Transform::from_xyz(2.0, 0.0, -2.0).with_rotation(Quat::from_rotation_y(2.0));
        let parent = studio.spawn((turned.with_scale(Vec3::splat(1.3)), Visibility::Inherited));
        let warlord = ThrongCharacter::new(officer.clone()).variant("warlord");
        let green = ThrongCharacter::new(officer.clone()).tint(LinearRgba::GREEN);
        let characters = [
            studio.spawn((warlord, Transform::from_xyz(-1.0, 0.0, 3.0))),
            studio.spawn((green, ChildOf(parent))),
            studio.spawn((ThrongCharacter::new(charger.clone()), ApplyRootMotion)),
            // This one is far outside the picture, between it and the light.
            studio.spawn_at(&charger, Transform::from_xyz(22.0, 20.0, 1.0)),
        ];
        studio.entity(characters[2]).insert(Transform::from_xyz(-1.5, 0.0, -4.0));
        studio.settle();
        characters.into_iter().for_each(|own| studio.throng().set(own, "speed", 2.0).unwrap());
        studio.set_paused(false);
        studio.frames(15);
        studio.set_paused(true);

        let mut picture = checked_picture(&mut studio);
        for (index, character) in characters.into_iter().enumerate() {
            studio.entity(character).insert(NotShadowCaster);
            let shadowless = studio.next_picture();
            assert!(picture.difference(&shadowless) > 100, "character {index} casts no shadow");
            studio.entity(character).despawn();
            picture = checked_picture(&mut studio);
            assert_eq!(picture.difference(&shadowless) > 100, index != 3, "character {index}");
        }
        assert_eq!(picture.difference(&empty), 0);
        studio.entity(light).despawn();
    }
}

/// The boxer in one colour, whatever the light.
fn painted(color: Vec3) -> ThrongKind {
    let (mut model, mut material): (Model, _) = (boxer::model(), Material::default());
    material.base_color = color.extend(1.0).into();
    (material.unlit, material.double_sided) = (true, true);
    model.materials.push(material);
    model.meshes[0].material = Some(0);
    kind_of(BOXER, model)
}

#[test]
fn growing_the_crowd_adding_a_kind_and_moving_far_lose_no_frame() {
    let mut studio = Studio::from_the_side(Vec3::new(0.0, 8.0, 8.0), 17.0);
    let place = |index: usize| Vec3::new(0.0, (index / 32) as f32 * 2.0, (index % 32) as f32 * 0.5);
    let mut kinds = vec![(studio.add_kind(painted(Vec3::X)), Vec3::X)];
    let mut crowd = vec![(studio.spawn_at(&kinds[0].0, Transform::IDENTITY), place(0), Vec3::X)];
    studio.settle();
    let check = |studio: &mut Studio, crowd: &[(Entity, Vec3, Vec3)]| {
        let picture = studio.next_picture();
        for (index, &(_, position, color)) in crowd.iter().enumerate() {
            let found = picture.at(studio.pixel_of(position + CHEST));
            assert!(found.abs_diff_eq(color, 0.01), "{index} of {} is {found}", crowd.len());
        }
    };
    for count in [2, 4, 8, 16, 32, 64, 128, 256] {
        if count == 32 {
            kinds.push((studio.add_kind(painted(Vec3::Y)), Vec3::Y));
        }
        for index in crowd.len()..count {
            let (kind, color) = &kinds[index % kinds.len()];
            let entity = studio.spawn_at(kind, Transform::from_translation(place(index)));
            crowd.push((entity, place(index), *color));
        }
        check(&mut studio, &crowd);
    }

    // Each of these takes effect in the next frame, and so does undoing it.
    let gone = Transform::from_xyz(0.0, 0.0, 500.0);
    studio.entity(crowd[0].0).insert(gone);
    studio.entity(crowd[1].0).insert(Visibility::Hidden);
    studio.entity(crowd[2].0).get_mut::<Transform>().unwrap().scale = Vec3::ZERO;
    crowd[..3].iter_mut().for_each(|own| own.2 = Vec3::ZERO);
    check(&mut studio, &crowd);
    for (entity, position, color) in &mut crowd[..3] {
        studio
            .entity(*entity)
            .insert((Transform::from_translation(*position), Visibility::Inherited));
        *color = Vec3::X;
    }
    check(&mut studio, &crowd);

    let (camera, color) = (studio.camera, crowd[3].2);
    studio.entity(crowd[3].0).insert(RenderLayers::layer(1));
    for (layers, color) in [(&[0][..], Vec3::ZERO), (&[0, 1], color)] {
        studio.entity(camera).insert(RenderLayers::from_layers(layers));
        crowd[3].2 = color;
        check(&mut studio, &crowd);
    }

    let mut assets = studio.app().world_mut().resource_mut::<Assets<ThrongKind>>();
    assets.insert(&kinds[0].0, painted(Vec3::Z)).unwrap();
    crowd.iter_mut().filter(|own| own.2 == Vec3::X).for_each(|own| own.2 = Vec3::Z);
    check(&mut studio, &crowd);
}

#[test]
fn a_far_character_gets_a_simpler_mesh_of_the_same_shape_and_loses_no_frame() {
    let eye_at = |distance| Transform::from_xyz(distance, 1.0, 0.0).looking_at(Vec3::Y, Vec3::Y);
    let mut studio = Studio::new(eye_at(4.0));
    studio.app().insert_resource(GlobalAmbientLight { brightness: 3e3, ..default() });
    studio.set_paused(true);
    let empty = studio.settle();
    let charger = monster(&mut studio, "charger");
    studio.spawn_at(&charger, Transform::IDENTITY);
    studio.settle();
    let look = |studio: &mut Studio| {
        let covered = studio.next_picture().difference(&empty);
        let world = studio.app().world_mut();
        let drawn: Vec<Mesh3d> = world.query::<&Mesh3d>().iter(world).cloned().collect();
        let meshes = world.resource::<Assets<Mesh>>();
        let indices = drawn.iter().map(|own| meshes.get(own).unwrap().indices().unwrap().len());
        (covered as f32, indices.sum::<usize>() / 3)
    };
    let (_, near_triangles) = look(&mut studio);
    let camera = studio.camera;
    studio.entity(camera).insert(eye_at(60.0));
    let (covered, triangles) = look(&mut studio);
    studio.app().insert_resource(ThrongSettings::full_detail());
    let (fully_covered, all_triangles) = look(&mut studio);

    assert!(near_triangles == all_triangles && triangles < all_triangles / 3, "{triangles}");
    assert!((0.7..1.3).contains(&(covered / fully_covered)), "{covered} of {fully_covered}");
}
