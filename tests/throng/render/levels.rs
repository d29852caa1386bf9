//! How many triangles a picture takes, and what its mesh levels keep.

use throng::asset::MorphTarget;
use throng::glam::Vec3;

use super::studio::{Studio, at_rest, build, ground, squares, standing_at, view};

#[test]
fn a_character_is_drawn_only_into_the_shadow_maps_that_its_shadow_falls_in() {
    let instances =
        [0, 1, 2].map(|slot| standing_at(slot, Vec3::new(1.0 + slot as f32 * 2.0, 1.0, 4.0)));
    let mut frame = at_rest(&build(squares(&[Vec3::ZERO])), &instances);
    frame.set_ground(Some(ground(|_, _| 0.0)));
    // The sun is behind the camera, so the squares lie between it and every cascade.
    let mut view = view(Vec3::new(3.0, 2.0, 10.0), Vec3::new(3.0, 1.0, 0.0));
    view.light.to_sun = Vec3::new(0.0, 1.0, 1.0);
    let mut studio = Studio::new();
    let culled = studio.shoot(&frame, &view);
    assert_eq!(studio.triangles(), 3 * 2 * 2, "the picture and the nearest cascade");

    view.culling = false;
    assert_eq!(studio.shoot(&frame, &view).difference(&culled, 0), 0.0);
    assert_eq!(studio.triangles(), 3 * 2 * 4, "the picture and three cascades");
}

#[test]
fn a_part_that_only_a_morph_opens_shows_from_afar() {
    let mut model = squares(&[Vec3::ZERO]);
    let mesh = &mut model.meshes[0];
    // At rest, a third triangle has all its corners in the middle of the square.
    mesh.positions.extend([Vec3::ZERO; 3]);
    mesh.uvs.clear();
    mesh.indices.extend([4, 5, 6]);
    let mut target = MorphTarget::default();
    target.positions = vec![Vec3::ZERO; 4];
    target.positions.extend([Vec3::new(-1.0, 1.0, 0.0), Vec3::new(1.0, 1.0, 0.0), Vec3::Y * 4.0]);
    target.rest_weight = 1.0;
    mesh.morph_targets.push(target);
    let frame = at_rest(&build(model), &[standing_at(0, Vec3::ZERO)]);
    let mut studio = Studio::new();
    for distance in [15.0, 50.0] {
        let view = view(Vec3::Z * distance, Vec3::ZERO);
        assert_ne!(studio.shoot(&frame, &view).color(&view, Vec3::Y * 2.0), [0; 3], "{distance}");
    }
}
