//! The IK instruction, on a biped whose legs are 1 long and whose ankles are 0.1 high.

use throng::asset::*;
use throng::glam::Vec2;
use throng::program::*;

use super::*;

const ANKLE_HEIGHT: f32 = 0.1;

/// Nodes: a scaled root, the pelvis, then hip, knee and ankle on each side. Knees bend toward +Z.
fn biped(bend: f32, free_ankles: bool) -> (Arc<Asset>, LegsId) {
    let (mut model, drop) = (chain(8), (0.25 - bend * bend).sqrt());
    let mut place = |node: usize, parent: usize, at: Vec3| {
        model.nodes[node] = Node::new("", Some(parent), Transform::from_translation(at * 100.0))
    };
    place(1, 0, Vec3::Y * (2.0 * drop + ANKLE_HEIGHT));
    for (hip, side) in [(2, 0.2), (5, -0.2)] {
        place(hip, 1, Vec3::X * side);
        place(hip + 1, hip, Vec3::new(0.0, -drop, bend));
        match free_ankles {
            true => place(hip + 2, 0, Vec3::new(side, ANKLE_HEIGHT, 0.0)),
            false => place(hip + 2, hip + 1, Vec3::new(0.0, -drop, -bend)),
        }
    }
    model.nodes[0].rest.scale = Vec3::splat(0.01);
    let mut builder = AssetBuilder::new(model).unwrap();
    let joint = |node| builder.rig().anchor(node).unwrap().0;
    let legs = [2, 5].map(|hip| Leg::new(joint(hip), joint(hip + 1), joint(hip + 2)));
    let legs = builder.add_legs(joint(1), &legs).unwrap();
    (builder.build().unwrap(), legs)
}

fn planted((asset, legs): &(Arc<Asset>, LegsId), planes: [Plane; 2]) -> Vec<Affine3A> {
    let write = |pose: &mut ProgramBuilder| {
        pose.rest();
        pose.plant_feet(*legs, Footing::on(Ground::Planes(&planes)));
    };
    matrices(asset, &program(asset, write))
}

fn level(height: f32) -> Plane {
    Plane { point: Vec3::Y * height, normal: Vec3::Y }
}

#[test]
fn on_flat_ground_nothing_changes_even_with_straight_legs() {
    for bend in [0.0, 0.1] {
        let biped = biped(bend, false);
        let rest = matrices(&biped.0, &program(&biped.0, |pose| pose.rest()));
        assert!(
            planted(&biped, [level(0.0); 2])
                .iter()
                .zip(rest)
                .all(|(planted, rest)| planted.abs_diff_eq(rest, 1e-5))
        );
    }
}

#[test]
fn on_a_step_the_pelvis_sinks_bones_keep_their_lengths_and_knees_bend_forward() {
    for (bend, free_ankles) in [(0.0, false), (0.15, false), (0.15, true)] {
        let pose = planted(&biped(bend, free_ankles), [level(0.2), level(-0.25)]);
        for (hip, ground) in [(2, 0.2), (5, -0.25)] {
            let [hip, knee, ankle] = [hip, hip + 1, hip + 2].map(|node| pose[node].translation);
            assert!(
                (ankle.y - ground - ANKLE_HEIGHT).abs() < 0.002 && ankle.z.abs() < 0.005,
                "{ankle}"
            );
            assert!(
                (hip.distance(knee) - 0.5).abs() < 1e-4
                    && (knee.distance(ankle) - 0.5).abs() < 1e-4
            );
            assert!(knee.z >= -1e-4);
        }
    }
}

#[test]
fn on_a_slope_the_sole_lies_on_the_ground_wherever_the_character_stands() {
    let ((asset, legs), rise) = (biped(0.15, false), 30_f32.to_radians().tan());
    let field = HeightField::new(
        Vec2::splat(-10.0),
        20.0,
        2,
        vec![-10.0 * rise, 10.0 * rise, -10.0 * rise, 10.0 * rise],
    )
    .unwrap();
    let program = program(&asset, |pose| {
        pose.rest();
        pose.plant_feet(legs, Footing::on(Ground::Field));
    });
    let ankles = [4, 7].map(|node| asset.rig().anchor(node).unwrap().0);
    for yaw in [0.0, 1.0, 2.5] {
        let placement = Placement { scale: 2.0, ..Placement::new(Vec3::new(0.0, 0.0, 3.0), yaw) };
        for ankle in
            Poser::new().joints(&asset, &program, placement, Some(&field), &ankles).unwrap()
        {
            let sole = (placement.to_affine() * *ankle)
                .transform_point3(Vec3::NEG_Y * ANKLE_HEIGHT * 100.0);
            assert!((sole.y - sole.x * rise).abs() < 0.01, "{sole}");
        }
    }
}

#[test]
fn unreachable_and_degenerate_ground_gives_no_nan() {
    let upright = Plane { point: Vec3::X, normal: Vec3::X };
    for planes in [
        [level(1.0), level(-1e6)],
        [level(50.0), Plane { normal: Vec3::ZERO, ..upright }],
        [upright, Plane { normal: Vec3::NEG_Y, ..upright }],
    ] {
        assert!(planted(&biped(0.0, false), planes).iter().all(Affine3A::is_finite));
    }
}

#[test]
fn a_stride_that_was_not_measured_cannot_be_scaled() {
    let ((asset, legs), mut program) = (biped(0.1, false), Program::new());
    let (mut pose, mut footing) = (program.begin(&asset), Footing::on(Ground::Flat));
    footing.stride_scale = 1.5;
    pose.rest();
    pose.plant_feet(legs, footing);
    assert!(pose.finish().unwrap_err().to_string().contains("not measured"));
}

#[test]
fn legs_that_are_not_chains_are_refused() {
    let mut builder = AssetBuilder::new(chain(4)).unwrap();
    let [pelvis, hip, knee, ankle] = builder.rig().joints().collect::<Vec<_>>()[..] else {
        unreachable!()
    };
    let error = builder.add_legs(pelvis, &[Leg::new(knee, hip, ankle)]).unwrap_err();
    assert_eq!(error.to_string(), "joint \"j1\" is not below \"j2\"");
}
