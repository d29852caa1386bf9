//! Sockets, velocities, capsules and rays.

use throng::glam::Quat;
use throng::*;

use super::*;

const RESTING: &str = "layers = [{ pose = '' }]\n";

fn joint_name<'a>(actor: &'a Actor, hit: &Hit) -> &'a str {
    actor.crowd.library().asset(actor.kind).unwrap().rig().joint(hit.joint).unwrap().name
}

#[test]
fn a_socket_is_in_world_space_at_its_variants_size() {
    let mut actor = Actor::new(&format!(
        "{RESTING}variants.big.scale = 2\nsockets.tip = {{ joint = 'hand_l', at = [0.2, 0, 0] }}"
    ));
    actor.place(Placement::new(Vec3::new(5.0, 1.0, 0.0), std::f32::consts::FRAC_PI_2));
    assert_close(actor.position("tip"), [5.0, 4.0, -2.0], 1e-5);
    assert!(actor.crowd.library().palette_index(actor.socket("hand_l")).is_err());
    let other = actor::add(&mut actor.crowd, RESTING, models::biped()).unwrap();
    let foreign = actor.crowd.library().socket(other, "hand_l").unwrap();
    assert!(matches!(actor.character().socket(foreign), Err(Error::WrongKind)));
}

#[test]
fn a_hand_on_a_spinning_chest_has_the_velocity_of_its_circle() {
    let mut actor = Actor::new("layers = [{ pose = 'spin' }]");
    actor.place(Placement::new(Vec3::splat(50_000.0), 0.0)).run(0.25);
    // The chest turns at 2 radians a second, and the hand is 0.8 out.
    let tangent = Quat::from_rotation_y(0.5) * Vec3::NEG_Z;
    assert_close(actor.velocity("hand_l").linear, tangent * 1.6, 0.02);
    assert_close(actor.velocity("hand_l").angular, Vec3::Y * 2.0, 0.02);
    actor.character_mut().slow(0.5, 9.0).unwrap();
    assert_close(actor.velocity("hand_l").linear, tangent * 0.8, 0.02);
}

#[test]
fn a_velocity_includes_a_turn_in_progress() {
    let mut actor = Actor::new(&format!(
        "{RESTING}variables.aim = 0.0\nsteps = [{{ type = 'twist', yaw = 'aim' }}]"
    ));
    actor.step(DT).set("aim", -60.0).run(0.1);
    let rate = 30_f32.to_radians() * std::f32::consts::LN_2 / 0.1;
    assert_close(actor.velocity("hand_l").angular, Vec3::Y * rate, 0.03);
}

#[test]
fn fitted_capsules_follow_the_limbs_and_leave_the_gaps_open() {
    let actor = Actor::new(RESTING);
    let shoot =
        |x: f32, y: f32| actor.crowd.raycast(Ray::new(Vec3::new(x, y, -5.0), Vec3::Z * 3.0));
    for (x, y, joint) in [
        (0.15, 0.8, "thigh_l"),
        (-0.15, 0.3, "shin_r"),
        (0.65, 1.5, "forearm_l"),
        (0.0, 1.88, "head"),
    ] {
        let hit = shoot(x, y).unwrap();
        assert_eq!(joint_name(&actor, &hit), joint);
        // Each box is 0.08 from its middle to a side, and 0.113 to an edge.
        assert!(
            (-0.12..-0.08).contains(&hit.point.z)
                && (hit.distance - hit.point.z - 5.0).abs() < 1e-5
        );
        assert_close(hit.normal, Vec3::NEG_Z, 0.02);
    }
    assert!([(0.0, 0.5), (0.6, 1.2), (0.0, 2.1)].iter().all(|&(x, y)| shoot(x, y).is_none()));
}

#[test]
fn capsules_in_the_blueprint_take_the_place_of_fitted_ones() {
    let given = "capsules = [{ joint = 'spine', to = 'head', radius = 0.5 }, { joint = 'head', from = [0, 20, 0], radius = 1 }]";
    let mut actor = Actor::new(&format!("{RESTING}{given}"));
    actor.place(Placement { scale: 2.0, ..Placement::IDENTITY });
    let cast =
        |from: [f32; 3], along: [f32; 3]| actor.crowd.raycast(Ray::new(from.into(), along.into()));
    assert_close(cast([0.6, 3.0, 9.0], [0.0, 0.0, -1.0]).unwrap().point, [0.6, 3.0, 0.8], 1e-4);
    assert_close(cast([0.0, 9.0, 0.0], [0.0, -1.0, 0.0]).unwrap().point, [0.0, 4.4, 0.0], 1e-4);
    assert_close(cast([0.0, 1.0, 3.0], [0.0, 1.0, -1.0]).unwrap().point, [0.0, 3.0, 1.0], 1e-4);
    assert_close(cast([9.0, 43.4, 0.0], [-1.0, 0.0, 0.0]).unwrap().point, [2.0, 43.4, 0.0], 1e-3);
    assert_eq!(cast([0.5, 3.0, 0.0], [1.0, 0.0, 0.0]).unwrap().distance, 0.0);
    assert!(cast([0.3, 0.6, 9.0], [0.0, 0.0, -1.0]).is_none());
    let mut capsules = Vec::new();
    actor.character().capsules(&mut capsules).unwrap();
    assert_eq!(capsules.iter().map(|capsule| capsule.radius).collect::<Vec<_>>(), [1.0, 2.0]);
}

#[test]
fn a_ray_that_is_short_backward_or_not_finite_hits_nothing() {
    let (actor, from) = (Actor::new(RESTING), Vec3::new(0.0, 1.1, -5.0));
    assert!(actor.crowd.raycast(Ray::new(from, Vec3::Z).within(5.0)).is_some());
    for ray in [
        Ray::new(from, Vec3::Z).within(4.8),
        Ray::new(from, Vec3::Z).within(f32::NAN),
        Ray::new(from, Vec3::NEG_Z),
        Ray::new(from, Vec3::ZERO),
        Ray::new(from, Vec3::NAN),
        Ray::new(Vec3::INFINITY, Vec3::Z),
    ] {
        assert_eq!(actor.crowd.raycast(ray), None, "{ray:?}");
    }
}

#[test]
fn a_ray_finds_the_right_character_and_joint_among_ten_thousand_and_poses_few() {
    let text = "layers = [{ pose = 'dance' }]\nnodes.dance = { type = 'clip', clip = 'walk', start = 'random' }";
    let mut actor = Actor::new(text);
    let at = |index: u64| Vec3::new((index % 100) as f32, 0.0, (index / 100) as f32) * 2.5;
    let spawn = |index| Spawn::at(Placement::new(at(index), 0.0)).seed(index);
    let ids: Vec<_> =
        (1..10_000).map(|index| actor.crowd.spawn(actor.kind, spawn(index)).unwrap()).collect();
    actor.step(DT);
    for (index, joint) in [(17, "forearm_l"), (5_050, "forearm_r"), (9_998, "head")] {
        let matrix =
            actor.crowd.character(ids[index]).unwrap().socket(actor.socket(joint)).unwrap();
        let along = [Vec3::X, Vec3::NEG_X, Vec3::Y][index / 4_000] * 0.15;
        let (middle, mut posed) = (matrix.transform_point3(along), 0);
        let ray = Ray::new(middle + Vec3::new(0.0, 12.0, -16.0), Vec3::new(0.0, -3.0, 4.0));
        let count = |_: Character| {
            posed += 1;
            true
        };
        let hit = actor.crowd.raycast_among(ray, count).unwrap();
        assert_eq!((hit.character, joint_name(&actor, &hit)), (ids[index], joint));
        assert!(hit.point.distance(middle) < 0.15 && posed <= 20, "{hit:?} after posing {posed}");
    }
    // Down a row of a hundred, it stops at the first, or the first that it may hit.
    let row = Ray::new(Vec3::new(2.5, 1.1, -9.0), Vec3::Z);
    assert_eq!(actor.crowd.raycast(row).unwrap().character, ids[0]);
    assert_eq!(
        actor.crowd.raycast_among(row, |other| other.id() != ids[0]).unwrap().character,
        ids[100]
    );
}

#[test]
fn rays_follow_characters_that_move_arrive_leave_or_are_restored() {
    let mut actor = Actor::new(RESTING);
    let hit = |actor: &Actor, x: f32| {
        actor.crowd.raycast(Ray::new(Vec3::new(x, 1.1, -5.0), Vec3::Z)).map(|hit| hit.character)
    };
    let (first, saved) = (actor.id, actor.crowd.snapshot_character(actor.id).unwrap());
    assert_eq!(hit(&actor, 0.0), Some(first));
    actor.place(Placement::new(Vec3::X * 50.0, 0.0));
    assert_eq!([hit(&actor, 0.0), hit(&actor, 50.0)], [None, Some(first)]);
    actor.crowd.restore_character(first, &saved).unwrap();
    assert_eq!([hit(&actor, 0.0), hit(&actor, 50.0)], [Some(first), None]);
    let second =
        actor.crowd.spawn(actor.kind, Spawn::at(Placement::new(Vec3::X * 90.0, 0.0))).unwrap();
    assert_eq!(hit(&actor, 90.0), Some(second));
    actor.crowd.despawn(second).unwrap();
    assert_eq!(hit(&actor, 90.0), None);
}
