//! The reference evaluator against poses worked out on paper, on a chain of joints along +Y.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_ROOT;

use throng::asset::*;
use throng::program::*;

use super::*;

/// A chain of three, with a clip of each animation as `options` say, and one mask.
fn rigged(
    animations: Vec<(Animation, Option<Additive>)>,
    mask: [f32; 3],
) -> (Arc<Asset>, Option<MaskId>) {
    let mut model = chain(3);
    model.animations = animations.iter().map(|(animation, _)| animation.clone()).collect();
    let mut builder = AssetBuilder::new(model).unwrap();
    for (index, (_, additive)) in animations.into_iter().enumerate() {
        let mut options = ClipOptions::default();
        options.additive = additive;
        builder.add_clip(index, options).unwrap();
    }
    let mask = builder.add_mask(&mask).unwrap();
    (builder.build().unwrap(), Some(mask))
}

/// Clip 1 blended onto clip 0.
fn layered(asset: &Asset, time: f32, blend: Blend) -> Vec<Affine3A> {
    let write = |pose: &mut ProgramBuilder| {
        pose.sample(&at(asset, 0, 0.0));
        pose.sample(&at(asset, 1, time));
        pose.blend(blend);
    };
    matrices(asset, &program(asset, write))
}

#[test]
fn a_turned_parent_carries_its_children() {
    let (asset, _) =
        rigged(vec![(still(&[(0, about_z(90.0)), (1, about_z(90.0))]), None)], [0.0; 3]);
    let pose = matrices(&asset, &program(&asset, |pose| pose.sample(&at(&asset, 0, 0.0))));
    assert_near(pose[1].translation, [-1.0, 0.0, 0.0]);
    assert_near(pose[2].translation, [-1.0, -1.0, 0.0]);
}

#[test]
fn a_mix_weighs_translations_and_takes_rotations_the_short_way() {
    let moved = |x: f32, degrees: f32| {
        let mut animation = still(&[(1, about_z(degrees))]);
        animation.tracks.push(linear(0, &[0.0], Values::Translation(vec![Vec3::X * x])));
        (animation, None)
    };
    let (asset, _) = rigged(vec![moved(2.0, 170.0), moved(6.0, -170.0)], [0.0; 3]);
    let samples = [
        Sample::new(at(&asset, 0, 0.0)[0].clip, 0.0, 3.0),
        Sample::new(at(&asset, 1, 0.0)[0].clip, 0.0, 3.0),
    ];
    assert_near(
        matrices(&asset, &program(&asset, |pose| pose.sample(&samples)))[2].translation,
        [4.0, 0.0, 0.0],
    );
}

#[test]
fn an_override_counts_layer_weight_times_mask_weight_and_nothing_outside_the_mask() {
    let both = still(&[(0, about_z(90.0)), (1, about_z(90.0))]);
    let (asset, mask) = rigged(vec![(still(&[]), None), (both, None)], [0.0, 0.625, 1.0]);
    let pose = layered(&asset, 0.0, Blend::new(BlendMode::Override, 0.8).with_mask(mask));
    assert_near(pose[1].translation, [0.0, 1.0, 0.0]);
    assert_near(pose[2].translation, [-HALF_ROOT, 1.0 + HALF_ROOT, 0.0]);
}

#[test]
fn an_additive_layer_turns_after_the_base_adds_translation_and_multiplies_scale() {
    let quarter_about_x = Quat::from_rotation_x(90_f32.to_radians());
    let tracks = vec![
        linear(
            0,
            &[0.0, 1.0],
            Values::Rotation(vec![about_z(30.0), about_z(30.0) * quarter_about_x]),
        ),
        linear(0, &[0.0, 1.0], Values::Translation(vec![Vec3::X, Vec3::X * 5.0])),
        linear(0, &[0.0, 1.0], Values::Scale(vec![Vec3::splat(2.0), Vec3::splat(6.0)])),
    ];
    let additive = Some(Additive::new(Reference::FirstFrame, Space::Local));
    let (asset, _) = rigged(
        vec![(still(&[(0, about_z(90.0))]), None), (Animation::new("", tracks), additive)],
        [0.0; 3],
    );
    // Half of each: 45° about the joint's own X, 2 along X, and twice the size.
    let pose = layered(&asset, 1.0, Blend::new(BlendMode::Additive, 0.5));
    assert_near(pose[1].translation, [2.0 - 2.0 * HALF_ROOT, 0.0, 2.0 * HALF_ROOT]);
}

#[test]
fn a_reference_pose_plus_its_difference_is_the_clip_in_either_space() {
    let reference = still(&[(0, about_z(40.0)), (1, Quat::from_rotation_x(0.7))]);
    let clip = still(&[(0, about_z(90.0)), (1, about_z(-90.0))]);
    for space in [Space::Local, Space::Mesh] {
        let additive = Some(Additive::new(Reference::Pose { animation: 0, time: 0.0 }, space));
        let (asset, _) =
            rigged(vec![(reference.clone(), None), (clip.clone(), additive)], [0.0; 3]);
        let pose = layered(&asset, 0.0, Blend::new(BlendMode::Additive, 1.0).with_space(space));
        assert_near(pose[2].translation, [-1.0, 1.0, 0.0]);
    }
}

#[test]
fn a_mesh_space_override_keeps_its_aim_while_the_pelvis_sways() {
    let (asset, mask) = rigged(
        vec![(still(&[(0, about_z(90.0)), (2, about_z(90.0))]), None), (still(&[]), None)],
        [0.0, 1.0, 0.0],
    );
    let pose = layered(&asset, 0.0, Blend::default().with_space(Space::Mesh).with_mask(mask));
    assert_near(pose[2].translation, [-1.0, 1.0, 0.0]);
    // The joint outside the mask keeps its local quarter turn.
    assert_near(pose[2].y_axis, [-1.0, 0.0, 0.0]);
}

#[test]
fn a_mesh_space_additive_turns_about_the_models_axes() {
    let pitch = (
        still(&[(1, Quat::from_rotation_x(90_f32.to_radians()))]),
        Some(Additive::new(Reference::Rest, Space::Mesh)),
    );
    let (asset, mask) = rigged(
        vec![(still(&[(0, Quat::from_rotation_y(90_f32.to_radians()))]), None), pitch],
        [0.0, 1.0, 0.0],
    );
    let pose = layered(
        &asset,
        0.0,
        Blend::new(BlendMode::Additive, 1.0).with_space(Space::Mesh).with_mask(mask),
    );
    assert_near(pose[2].translation, [0.0, 1.0, 1.0]);
}

#[test]
fn turns_along_a_chain_add_up_about_the_models_axes() {
    let (asset, _) = rigged(vec![(still(&[(0, Quat::from_rotation_y(1.0))]), None)], [0.0; 3]);
    let joints: Vec<_> = asset.rig().joints().collect();
    let write = |pose: &mut ProgramBuilder| {
        pose.sample(&at(&asset, 0, 0.0));
        pose.turn(&[(joints[0], about_z(45.0)), (joints[1], about_z(45.0))]);
    };
    assert_near(
        matrices(&asset, &program(&asset, write))[2].translation,
        [-HALF_ROOT - 1.0, HALF_ROOT, 0.0],
    );
}

#[test]
fn a_joint_overridden_in_mesh_space_goes_where_the_host_says() {
    let mut base = still(&[(0, about_z(90.0))]);
    base.tracks.push(linear(0, &[0.0], Values::Scale(vec![Vec3::splat(2.0)])));
    let (asset, _) = rigged(vec![(base, None)], [0.0; 3]);
    let write = |pose: &mut ProgramBuilder| {
        pose.sample(&at(&asset, 0, 0.0));
        pose.override_joint(
            asset.rig().find("j1").unwrap(),
            Transform::from_translation(Vec3::new(3.0, 4.0, 5.0)),
            Space::Mesh,
            1.0,
        );
    };
    assert_near(matrices(&asset, &program(&asset, write))[2].translation, [3.0, 6.0, 5.0]);
}

#[test]
fn a_copy_brings_back_a_pose_from_under_the_top() {
    let (asset, _) = rigged(vec![(still(&[(0, about_z(90.0))]), None)], [0.0; 3]);
    let write = |pose: &mut ProgramBuilder| {
        pose.sample(&at(&asset, 0, 0.0));
        pose.rest();
        pose.copy(0);
        pose.blend(Blend::new(BlendMode::Override, 0.5));
        pose.blend(Blend::default());
    };
    assert_near(
        matrices(&asset, &program(&asset, write))[1].translation,
        [-HALF_ROOT, HALF_ROOT, 0.0],
    );
}
