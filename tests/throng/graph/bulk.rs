//! Moving a whole crowd, and setting its periods and shared poses by distance.

use std::sync::Arc;

use throng::cpu::Evaluator;
use throng::glam::{Vec2, Vec3};
use throng::program::{Frame, HeightField, Outputs};
use throng::{CharacterId, Crowd, Detail, DetailLevel, Placement, Spawn, Step};

use super::*;

/// Characters that turn as they walk, standing along +X, 1 apart.
fn line(count: u32) -> (Crowd, Vec<CharacterId>) {
    let mut crowd = Crowd::new();
    let kind = add(&mut crowd, "root_motion.joint = 'root'\nlayers = [{ pose = 'Arc' }]").unwrap();
    let spawn = |index| {
        let placement = Placement::new(Vec3::X * index as f32, index as f32);
        crowd.spawn(kind, Spawn::at(placement).update_period(1 + index % 9)).unwrap()
    };
    let ids = (0..count).map(spawn).collect();
    (crowd, ids)
}

fn placements(crowd: &Crowd) -> Vec<Placement> {
    crowd.characters().map(|character| character.placement()).collect()
}

#[test]
fn root_motion_and_the_ground_move_everyone_as_single_calls_would() {
    let ((mut crowd, _), mut step) = (line(300), Step::new());
    let ground = Arc::new(
        HeightField::new(Vec2::splat(-9.0), 400.0, 2, vec![0.0, 80.0, 40.0, 0.0]).unwrap(),
    );
    crowd.set_ground(Some(Arc::clone(&ground)));
    let mut expected = placements(&crowd);
    for _ in 0..30 {
        crowd.update(0.02, &mut step).unwrap();
        assert_eq!(step.root_motions().count(), 300);
        for (id, motion) in step.root_motions() {
            let moved = &mut expected[id.index()];
            *moved = motion.apply(*moved);
            moved.position.y = ground.height_at(moved.position.x, moved.position.z);
        }
        crowd.apply_root_motion(&step);
        crowd.stand_on_ground();
        assert_eq!(placements(&crowd), expected);
    }
}

#[test]
fn a_newcomer_does_not_get_the_root_motion_of_the_one_it_replaces() {
    let ((mut crowd, ids), mut step) = (line(1), Step::new());
    crowd.update(0.1, &mut step).unwrap();
    let kind = crowd.character(ids[0]).unwrap().kind();
    crowd.despawn(ids[0]).unwrap();
    crowd.spawn(kind, Spawn::default()).unwrap();
    crowd.apply_root_motion(&step);
    assert_eq!(placements(&crowd), [Placement::IDENTITY]);
}

#[test]
fn placements_are_set_all_together_or_not_at_all() {
    let (mut crowd, ids) = line(3);
    let (before, there) = (placements(&crowd), Placement::new(Vec3::Y, 2.0));
    assert!(
        crowd.set_placements(&[(ids[0], there), (ids[1], Placement::new(Vec3::NAN, 0.0))]).is_err()
    );
    crowd.despawn(ids[2]).unwrap();
    assert!(crowd.set_placements(&[(ids[0], there), (ids[2], there)]).is_err());
    assert_eq!(placements(&crowd), before[..2]);
    crowd.set_placements(&[(ids[1], there)]).unwrap();
    assert_eq!(placements(&crowd), [before[0], there]);
}

#[test]
fn periods_follow_the_distance_to_the_nearest_point() {
    let (mut crowd, ids) = line(10);
    let periods =
        |crowd: &Crowd| crowd.characters().map(|own| own.update_period()).collect::<Vec<_>>();
    let bands = [(1.5, 4), (3.0, 20)];
    crowd.set_update_periods(&[Vec3::ZERO, Vec3::X * 9.0], &bands).unwrap();
    assert_eq!(periods(&crowd), [1, 1, 4, 20, 20, 20, 20, 4, 1, 1]);
    crowd.set_update_periods(&[], &bands).unwrap();
    for bad in [&[(1.0, 0)][..], &[(1.0, 1025)], &[(2.0, 2), (1.0, 4)], &[(f32::NAN, 2)]] {
        assert!(crowd.set_update_periods(&[Vec3::ZERO], bad).is_err(), "{bad:?}");
    }
    assert!(crowd.set_update_periods(&[Vec3::INFINITY], &bands).is_err());
    assert!(crowd.character_mut(ids[0]).unwrap().set_update_period(0).is_err());
    assert_eq!(periods(&crowd), [20; 10]);
}

#[test]
fn a_shared_level_shows_the_heaviest_clip_of_the_whole_body() {
    let text = "layers = [{ pose = 'move' }, { pose = 'D', mask = 'upper' }, { slot = 'action' }]
        masks.upper.from = 'spine'
        nodes.move = { type = 'blend_space', axes = [{ input = '0.7' }], samples = [{ clip = 'A', at = 0 }, { clip = 'Rise', at = 1 }] }
        montages.swing = { clip = 'E', slot = 'action', blend_in = 0.2 }";
    let mut detail = Detail::default();
    detail.levels.push(DetailLevel::new(0.0));
    detail.levels[0].shared = true;
    for period in [1, 20] {
        let (mut solo, mut frame) =
            (Solo::spawned(text, |_, _, spawn| spawn.update_period(period)), Frame::new());
        let mut spine = |solo: &Solo| {
            solo.crowd.write_frame(&detail, &mut frame).unwrap();
            let mut evaluator = Evaluator::new();
            evaluator.evaluate(&frame, Outputs::default()).unwrap().get(0).unwrap().palette()[2]
                .rows[1]
                .w
        };
        assert_near(spine(solo.run(0.2)), 1.4);
        assert_near(spine(solo.run(0.3)), 2.0);
        assert_near(solo.lift("spine"), 8.0);
        assert_near(spine(solo.play("swing").run(0.3)), 16.0);
    }
}
