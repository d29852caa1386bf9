//! Vertices, normals and morph targets, worked out on paper.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_ROOT;

use throng::asset::*;
use throng::cpu::SkinnedVertex;
use throng::program::*;

use super::*;

/// A chain whose inverse binds are the identity, so joint `n` lifts a vertex by `n`.
fn with_vertex(
    joints: usize,
    influences: &[(u16, f32)],
    edit: impl FnOnce(&mut Model),
) -> Arc<Asset> {
    let (mut model, mut mesh) = (chain(joints), Mesh::default());
    (mesh.skin, mesh.positions, mesh.normals) =
        (Some(0), vec![Vec3::X], vec![Vec3::new(1.0, 1.0, 0.0)]);
    mesh.influences = influences.to_vec();
    model.meshes.push(mesh);
    edit(&mut model);
    let clips = model.animations.len();
    let mut builder = AssetBuilder::new(model).unwrap();
    (0..clips)
        .for_each(|animation| _ = builder.add_clip(animation, ClipOptions::default()).unwrap());
    builder.build().unwrap()
}

/// The vertex from the reference, after checking that SIMD agrees.
fn skinned(asset: &Arc<Asset>, write: impl FnOnce(&mut ProgramBuilder)) -> SkinnedVertex {
    let (frame, outputs) = (
        frame_of(asset, &[(Instance::new(0, 0), &program(asset, write))]),
        Outputs::default().with_vertices(),
    );
    assert!(
        worst_difference(&frame, Evaluator::new().evaluate(&frame, outputs).unwrap(), outputs)
            < 1e-6
    );
    Evaluator::reference().evaluate(&frame, outputs).unwrap().get(0).unwrap().vertices()[0]
}

#[test]
fn weights_that_do_not_sum_to_one_are_renormalised() {
    let asset = with_vertex(3, &[(1, 0.1), (2, 0.3)], |_| {});
    assert_near(skinned(&asset, |pose| pose.rest()).position, [1.0, 1.75, 0.0]);
    assert!(asset.warnings().is_empty());
}

#[test]
fn eight_influences_count_and_lighter_ones_are_dropped_with_a_warning() {
    let influences: Vec<_> =
        (0..10).map(|joint| (joint, if joint < 2 { 0.5 } else { 1.0 })).collect();
    let asset = with_vertex(10, &influences, |_| {});
    assert_near(skinned(&asset, |pose| pose.rest()).position, [1.0, 5.5, 0.0]);
    assert!(asset.warnings()[0].cause.contains("more than 8 influences"));
}

#[test]
fn a_vertex_with_no_usable_weight_follows_its_first_joint_with_a_warning() {
    let asset = with_vertex(3, &[(2, f32::NAN), (1, 0.0)], |_| {});
    assert_near(skinned(&asset, |pose| pose.rest()).position, [1.0, 2.0, 0.0]);
    assert!(asset.warnings()[0].cause.contains("zero or NaN"));
}

#[test]
fn normals_stay_perpendicular_under_uneven_mirrored_and_zero_scale() {
    let fifth = 0.2_f32.sqrt();
    let cases = [
        ([2.0, 1.0, 1.0], [fifth, 2.0 * fifth, 0.0]),
        ([-1.0, 1.0, 1.0], [-HALF_ROOT, HALF_ROOT, 0.0]),
        ([0.0, 1.0, 1.0], [1.0, 0.0, 0.0]),
        ([0.0; 3], [0.0, 1.0, 0.0]),
    ];
    for (scale, normal) in cases {
        let track = linear(0, &[0.0], Values::Scale(vec![scale.into()]));
        let asset = with_vertex(2, &[(0, 1.0)], |model| {
            model.animations.push(Animation::new("", vec![track]))
        });
        assert_near(skinned(&asset, |pose| pose.sample(&at(&asset, 0, 0.0))).normal, normal);
    }
}

#[test]
fn morph_weights_blend_with_their_clips_and_apply_before_skinning() {
    let asset = with_vertex(2, &[(1, 1.0)], |model| {
        let mut target = MorphTarget::default();
        target.positions = vec![Vec3::X];
        model.meshes[0].morph_targets.push(target);
        model.nodes[1].rest.rotation = about_z(90.0);
        model.animations.push(Animation::new(
            "",
            vec![linear(0, &[0.0, 1.0], Values::Morph(0, vec![0.0, 1.0]))],
        ));
    });
    let vertex = skinned(&asset, |pose| {
        pose.rest();
        pose.sample(&at(&asset, 0, 0.8));
        pose.blend(Blend::new(BlendMode::Override, 0.5));
        pose.morph(0, 0.25);
    });
    assert_near(vertex.position, [0.0, 2.65, 0.0]);
}

#[test]
fn only_active_morph_targets_are_in_a_program() {
    let asset = with_vertex(1, &[(0, 1.0)], |model| {
        model.meshes[0].morph_targets = vec![MorphTarget::default(); 256]
    });
    let program = program(&asset, |pose| {
        pose.rest();
        pose.morph(200, 0.5);
    });
    assert_eq!(program.display(&asset).to_string(), "rest\nmorph 200  x0.50\n");
}

#[test]
fn a_dropped_joint_follows_its_parent_as_at_rest() {
    let asset = with_vertex(3, &[(2, 1.0)], |model| {
        model.meshes[0].positions = vec![Vec3::X * 0.01, Vec3::ZERO];
        (model.meshes[0].normals, model.meshes[0].influences) =
            (Vec::new(), vec![(2, 1.0), (0, 1.0)]);
        model.animations.push(still(&[(0, about_z(90.0)), (2, about_z(90.0))]));
    });
    let posed = program(&asset, |pose| pose.sample(&at(&asset, 0, 0.0)));
    for (detail, expected) in
        [(JointDetail::Full, [-2.01, 0.0, 0.0]), (JointDetail::Medium, [-2.0, 0.01, 0.0])]
    {
        let mut instance = Instance::new(0, 0);
        instance.detail = detail;
        let mut evaluator = Evaluator::new();
        let poses = evaluator
            .evaluate(&frame_of(&asset, &[(instance, &posed)]), Outputs::default().with_vertices())
            .unwrap();
        assert_near(poses.get(0).unwrap().vertices()[0].position, expected);
    }
}
