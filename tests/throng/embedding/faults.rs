//! Every call that fails leaves every bit of the crowd's state as it was.

use throng::glam::{Quat, Vec2, Vec3};
use throng::program::{HeightField, Plane};
use throng::*;

use super::driver::run;
use super::{frame_of, puppet};

/// A busy crowd of puppets, with a second kind whose names are all the same.
fn crowd() -> (Crowd, CharacterId, [Kind; 2]) {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    run(&mut crowd, 10, 0..20);
    let twin = puppet::add(&mut crowd, "twin", puppet::BLUEPRINT);
    let first = crowd.characters().next().unwrap();
    let (id, kind) = (first.id(), first.kind());
    (crowd, id, [kind, twin])
}

#[track_caller]
fn assert_all_fail(
    crowd: &mut Crowd,
    calls: impl FnOnce(&mut Crowd) -> Vec<Result<()>>,
    is_right: fn(&Error) -> bool,
) {
    let (snapshot, frame) = (crowd.snapshot(), frame_of(crowd));
    for (index, result) in calls(crowd).into_iter().enumerate() {
        assert!(result.as_ref().is_err_and(is_right), "call {index} gave {result:?}");
    }
    assert!(crowd.snapshot() == snapshot && frame_of(crowd) == frame);
}

#[test]
fn a_stale_handle_is_an_error_even_when_its_slot_has_been_reused() {
    let (mut crowd, id, [kind, _]) = crowd();
    let saved = crowd.snapshot_character(id).unwrap();
    crowd.despawn(id).unwrap();
    assert_eq!(crowd.spawn(kind, Spawn::default()).unwrap().index(), id.index());
    let calls = |crowd: &mut Crowd| {
        vec![
            crowd.character(id).map(drop),
            crowd.character_mut(id).map(drop),
            crowd.despawn(id),
            crowd.snapshot_character(id).map(drop),
            crowd.restore_character(id, &saved),
            crowd.despawn(CharacterId::from_bits(u64::MAX).unwrap()),
        ]
    };
    assert_all_fail(&mut crowd, calls, |error| matches!(error, Error::StaleHandle));
}

#[test]
fn a_handle_of_another_kind_or_crowd_is_an_error() {
    let ((mut crowd, id, [kind, twin]), (abroad, _, [foreign, _])) = (crowd(), crowd());
    let own = crowd.library();
    let (swing, weapon) =
        (own.montage(kind, "swing").unwrap(), own.variable(kind, "weapon").unwrap());
    for (other, is_abroad) in [(twin, false), (foreign, true)] {
        let calls = |crowd: &mut Crowd| -> Result<Vec<Result<()>>> {
            let names = if is_abroad { abroad.library() } else { crowd.library() };
            let (speed, startle) =
                (names.variable(other, "speed")?, names.variable(other, "startle")?);
            let (jab, slot) = (names.montage(other, "jab")?, names.slot(other, "action")?);
            let (mask, club) = (names.mask(other, "arm")?, names.tag(other, "club")?);
            let (plate, arm) = (names.part(other, "plate")?, names.socket(other, "arm")?);
            let (happy, large) =
                (names.expression(other, "happy")?, names.variant(other, "large")?);
            let spawned = crowd.spawn(kind, Spawn::default().variant(large)).map(drop);
            let mut puppet = crowd.character_mut(id)?;
            Ok(vec![
                spawned,
                puppet.set(speed, 1.0),
                puppet.set(weapon, club),
                puppet.fire(startle),
                puppet.play(jab).map(drop),
                puppet.play(Request::new(swing).mask(mask)).map(drop),
                puppet.stop(jab),
                puppet.slow_slot(slot, 0.0, 1.0),
                puppet.set_hidden(plate, true),
                puppet.override_joint(arm, Transform::IDENTITY, 1.0),
                puppet.express(happy, 1.0).map(drop),
                puppet.as_ref().socket(arm).map(drop),
                puppet.as_ref().is_playing(jab).map(drop),
            ])
        };
        assert_all_fail(
            &mut crowd,
            |crowd| calls(crowd).unwrap(),
            |e| matches!(e, Error::WrongKind),
        );
    }
    let calls = |crowd: &mut Crowd| {
        vec![
            crowd.spawn(foreign, Spawn::default()).map(drop),
            crowd.library().info(foreign).map(drop),
            crowd.library().asset(foreign).map(drop),
            crowd.library().montage(foreign, "jab").map(drop),
        ]
    };
    assert_all_fail(&mut crowd, calls, |error| matches!(error, Error::WrongKind));
}

#[test]
fn a_number_that_is_not_finite_and_a_negative_step_are_errors() {
    let (mut crowd, id, [kind, _]) = crowd();
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let calls = |crowd: &mut Crowd| -> Result<Vec<Result<()>>> {
            let (names, vector, at) =
                (crowd.library(), Vec3::new(1.0, 2.0, bad), Placement::IDENTITY);
            let (speed, velocity) =
                (names.variable(kind, "speed")?, names.variable(kind, "velocity")?);
            let (swing, slot) =
                (Request::new(names.montage(kind, "swing")?), names.slot(kind, "action")?);
            let (arm, mut step) = (names.socket(kind, "arm")?, Step::new());
            let mut results = vec![
                crowd.update(bad, &mut step),
                crowd.update(-1e-9, &mut step),
                crowd.spawn(kind, Spawn::at(Placement::new(vector, 0.0))).map(drop),
                crowd.spawn(kind, Spawn::at(at).tint(vector.into())).map(drop),
                crowd.write_frame(&Detail::seen_from(vector), &mut Default::default()),
            ];
            let mut puppet = crowd.character_mut(id)?;
            let planes = [Vec3::ZERO, vector].map(|point| Plane { point, normal: Vec3::Y });
            let requests =
                [swing.speed(bad), swing.weight(bad), swing.start(bad), swing.blend_in(bad)];
            results.extend(requests.map(|request| puppet.play(request).map(drop)));
            results.extend([
                puppet.set(speed, bad),
                puppet.set(velocity, vector),
                puppet.set_placement(Placement { scale: bad, ..at }),
                puppet.teleport(Placement { rotation: Quat::from_xyzw(bad, 0.0, 0.0, 1.0), ..at }),
                puppet.set_tint(vector.into()),
                puppet.slow(bad, 1.0),
                puppet.slow_slot(slot, bad, 1.0),
                puppet.set_foot_planes(&planes),
                puppet.override_joint(arm, Transform { scale: vector, ..Transform::IDENTITY }, 1.0),
                puppet.override_joint(arm, Transform::IDENTITY, bad),
                puppet.set_visemes([0.5, 0.0, 0.0, 0.0, bad]).map(drop),
            ]);
            Ok(results)
        };
        assert_all_fail(
            &mut crowd,
            |crowd| calls(crowd).unwrap(),
            |e| matches!(e, Error::Argument(_)),
        );
    }
}

#[test]
fn ground_that_is_not_finite_or_not_a_grid_is_an_error() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for field in [
            HeightField::new(Vec2::splat(bad), 1.0, 2, vec![0.0; 4]),
            HeightField::new(Vec2::ZERO, bad, 2, vec![0.0; 4]),
            HeightField::new(Vec2::ZERO, 1.0, 2, vec![0.0, 0.0, 0.0, bad]),
        ] {
            assert!(matches!(field, Err(Error::Argument(_))), "{field:?}");
        }
    }
    for (spacing, columns, count) in [(0.0, 2, 4), (1.0, 0, 4), (1.0, 2, 2), (1.0, 2, 5)] {
        let field = HeightField::new(Vec2::ZERO, spacing, columns, vec![0.0; count]);
        assert!(matches!(field, Err(Error::Argument(_))), "{field:?}");
    }
}

#[test]
fn adding_a_kind_or_failing_to_does_not_disturb_those_that_run() {
    let (mut crowd, ..) = crowd();
    let before = crowd.snapshot();
    let broken =
        puppet::source("broken", &puppet::edited(&[("aim * 20", "am * 20")]), puppet::model());
    assert!(crowd.add(broken).is_err());
    let late = puppet::add(&mut crowd, "late", puppet::BLUEPRINT);
    assert!(crowd.snapshot() == before && crowd.library().kinds().len() == 3);
    run(&mut crowd, 40, 20..30);
    assert!(crowd.characters().any(|character| character.kind() == late));
}

#[test]
fn an_empty_crowd_is_saved_and_restored() {
    let (mut crowd, id, _) = crowd();
    crowd.restore(&Crowd::new().snapshot()).unwrap();
    assert!(crowd.is_empty() && frame_of(&crowd).is_empty() && crowd.character(id).is_err());
    run(&mut crowd, 5, 0..5);
}
