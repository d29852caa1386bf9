//! Detail levels: who is posed, how finely and how often.

use throng::asset::JointDetail;
use throng::cpu::Evaluator;
use throng::glam::Mat4;
use throng::glam::camera::rh::proj::directx;
use throng::program::{Frame, Outputs};
use throng::*;

use super::*;

/// Characters at these places, after the actor's own at the origin.
fn crowd_at(text: &str, places: impl IntoIterator<Item = Vec3>) -> Actor {
    let mut actor = Actor::new(text);
    for (place, seed) in places.into_iter().zip(1..) {
        actor.crowd.spawn(actor.kind, Spawn::at(Placement::new(place, 0.0)).seed(seed)).unwrap();
    }
    actor
}

fn palettes(evaluator: &mut Evaluator, frame: &Frame) -> Vec<Vec<cpu::PaletteMatrix>> {
    evaluator
        .evaluate(frame, Outputs::default())
        .unwrap()
        .iter()
        .map(|pose| pose.palette().to_vec())
        .collect()
}

#[test]
fn only_characters_that_can_touch_a_view_or_a_shadow_volume_are_posed() {
    let places = [
        [0.0, 0.0, -9e4],
        [0.0, 0.0, 50.0],
        [21.0, 0.0, -20.0],
        [40.0, 0.0, -20.0],
        [100.0, 0.0, 0.0],
    ];
    let actor = crowd_at(EVERYTHING, places.map(Vec3::from));
    let posed =
        |detail: &Detail| actor.frame(detail).instances().map(|own| own.slot).collect::<Vec<_>>();
    let mut detail = Detail::default();
    detail.volumes.push(directx::perspective_infinite_reverse(90_f32.to_radians(), 1.0, 0.1));
    assert_eq!(posed(&detail), [0, 1, 3]);
    detail
        .volumes
        .push(Mat4::from_scale(Vec3::splat(0.1)) * Mat4::from_translation(Vec3::X * -100.0));
    assert_eq!(posed(&detail), [0, 1, 3, 5]);
}

#[test]
fn levels_go_by_distance_in_a_characters_own_size() {
    let mut actor = Actor::new(EVERYTHING);
    let size = actor.crowd.library().asset(actor.kind).unwrap().diagonal();
    let level = |actor: &Actor, sizes: f32| {
        let instance =
            actor.frame(&Detail::seen_from(Vec3::X * sizes * size)).instances().next().unwrap();
        (instance.detail, instance.held)
    };
    actor.set("point", Vec3::new(0.0, 1.7, 9.0)).step(DT).step(DT);
    assert_eq!(level(&actor, 11.0), (JointDetail::Full, false));
    assert_eq!(level(&actor, 13.0), (JointDetail::Medium, false));
    assert_eq!(level(&actor, 31.0), (JointDetail::Low, true));
    actor.place(Placement { scale: 3.0, ..Placement::IDENTITY });
    assert_eq!(level(&actor, 31.0), (JointDetail::Full, false));
}

#[test]
fn leg_ik_fades_out_toward_the_level_that_has_none() {
    let mut actor = Actor::new(
        "layers = [{ pose = 'stand' }]\nsteps = [{ type = 'legs' }]\nsockets.heel.joint = 'foot_l'",
    );
    actor.crowd.set_ground(Some(feet::slope(30.0)));
    let (library, heel) = (actor.crowd.library(), actor.socket("heel"));
    let (size, index) =
        (library.asset(actor.kind).unwrap().diagonal(), library.palette_index(heel).unwrap());
    let lift = |sizes: f32| {
        let frame = actor.frame(&Detail::seen_from(Vec3::X * sizes * size));
        palettes(&mut Evaluator::new(), &frame)[0][index].rows[1].w - models::ANKLE
    };
    assert!(
        lift(23.0) > 0.09
            && (lift(27.0) - lift(23.0) / 2.0).abs() < 1e-3
            && lift(31.0).abs() < 1e-3
    );
    assert!((actor.position("heel").y - models::ANKLE - lift(0.0)).abs() < 1e-4);
}

#[test]
fn distant_characters_take_turns_and_each_new_pose_is_current() {
    let mut actor = crowd_at("layers = [{ pose = 'dance' }]", [Vec3::ZERO; 39]);
    let (mut detail, mut level) = (Detail::default(), DetailLevel::new(0.0));
    level.period = 4;
    detail.levels.push(level);
    let mut evaluator = Evaluator::new();
    let mut before = palettes(&mut evaluator, &actor.run(0.05).frame(&detail));
    for _ in 0..8 {
        let now = palettes(&mut evaluator, &actor.step(DT).frame(&detail));
        let current = &palettes(&mut Evaluator::new(), &actor.frame(&Detail::default()))[0];
        let changed: Vec<_> =
            now.iter().zip(&before).filter(|(now, before)| now != before).collect();
        assert_eq!(changed.len(), 10);
        assert!(changed.iter().all(|(now, _)| *now == current));
        assert_eq!(palettes(&mut Evaluator::new(), &actor.frame(&detail)), now);
        before = now;
    }
}

#[test]
fn a_held_character_moves_with_its_placement_and_a_new_one_never_shows_its_pose() {
    let (mut actor, far) =
        (Actor::new("layers = [{ pose = 'dance' }]"), Detail::seen_from(Vec3::X * 1e3));
    actor.run(0.05).frame(&far);
    let moved = Placement::new(Vec3::Z, 1.0);
    assert_eq!(actor.place(moved).frame(&far).instances().next().unwrap().placement, moved);
    actor.respawn(Spawn::default()).step(0.1).step(0.1).step(0.1);
    let hand = |detail: &Detail| palettes(&mut Evaluator::new(), &actor.frame(detail))[0][6];
    assert_eq!(hand(&far), hand(&Detail::default()));
}

#[test]
fn events_root_motion_and_poses_never_depend_on_the_detail_that_was_written() {
    let text = format!("root_motion.joint = 'pelvis'\n{EVERYTHING}");
    let history = |detail: Option<Detail>| {
        let (mut actor, mut log) = (Actor::new(&text), Vec::new());
        actor.crowd.set_ground(Some(feet::slope(10.0)));
        for frame in 0..100 {
            actor.set("pose", frame / 47 % 2).set("yaw", frame as f32).step(DT);
            log.push(format!(
                "{:?}",
                (actor.step.events().collect::<Vec<_>>(), actor.step.root_motions().next())
            ));
            detail.iter().for_each(|detail| _ = actor.frame(detail));
        }
        assert!(actor.character().trace().inertializing > 0.0);
        (log, palettes(&mut Evaluator::new(), &actor.frame(&Detail::default())))
    };
    let never_written = history(None);
    assert_eq!(history(Some(Detail::default())), never_written);
    assert_eq!(history(Some(Detail::seen_from(Vec3::X * 1e3))), never_written);
}

#[test]
fn a_detail_that_makes_no_sense_is_refused() {
    let spoil: [fn(&mut Detail); 5] = [
        |detail| detail.eye.x = f32::NAN,
        |detail| detail.volumes.push(Mat4::NAN),
        |detail| detail.volumes.resize(limits::VOLUMES + 1, Mat4::IDENTITY),
        |detail| detail.levels.reverse(),
        |detail| detail.levels[0].period = 0,
    ];
    let actor = Actor::new(EVERYTHING);
    for spoil in spoil {
        let mut detail = Detail::seen_from(Vec3::ZERO);
        spoil(&mut detail);
        assert!(matches!(
            actor.crowd.write_frame(&detail, &mut Frame::new()),
            Err(Error::Argument(_))
        ));
    }
}
