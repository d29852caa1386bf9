//! Variables, montages, messages, root motion, sockets, rays and periods, with no renderer.

use std::f32::consts::FRAC_PI_2;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_throng::*;
use throng::{EventKind, Ray};

use crate::boxer;
use crate::support::{BOXER, DT, Game, Heard, assert_near, kind_of, server};

/// Where the boxer's fist hangs.
const FIST: Vec3 = Vec3::new(-0.25, 0.7, 0.0);

/// The boxer, but with a chest that does not sway.
fn ring() -> (App, Handle<ThrongKind>) {
    let (mut app, mut model) = (server(None), boxer::model());
    model.animations[0].tracks[0].node = 2;
    let extras = "[variables]\nmood = ['calm', 'angry']\nstartled = 'trigger'\nstarts = 0.0";
    let blueprint = BOXER.replace("[variables]", extras)
        + "[event_graph]\nupdate = ['starts = starts + (startled && angry ? 1 : 0)']
           [variants]\nsmall = {}\nlarge = { scale = 2 }";
    let kind = app.add_kind(kind_of(&blueprint, model));
    (app, kind)
}

fn position(app: &mut App, entity: Entity) -> Vec3 {
    app.entity(entity).get::<GlobalTransform>().unwrap().translation()
}

fn heard(app: &mut App) -> Vec<ThrongMessage> {
    std::mem::take(&mut app.world_mut().resource_mut::<Heard>().0)
}

#[test]
fn a_character_is_one_entity_and_is_driven_by_names() {
    let (mut app, kind) = ring();
    let boxer = app.spawn_at(&kind, Transform::IDENTITY);
    let early = app.throng().set(boxer, "walking", true).unwrap_err();
    assert!(early.to_string().contains("not in the crowd"), "{early}");
    app.update();
    assert!(app.entity(boxer).contains::<InCrowd>() && !app.entity(boxer).contains::<Children>());

    app.throng().set_tag(boxer, "mood", "angry").unwrap();
    app.throng().fire(boxer, "startled").unwrap();
    app.frames(3);
    assert_eq!(app.throng().get::<f32>(boxer, "starts").unwrap(), 1.0);
    let misspelt = app.throng().play(boxer, "pnuch").unwrap_err().to_string();
    assert!(misspelt.contains("no montage `pnuch`") && misspelt.contains("punch"), "{misspelt}");
    assert!(app.throng().set(boxer, "walking", 1.0).is_err());
}

#[test]
fn an_observer_sets_variables_before_the_first_update() {
    let (mut app, kind) = ring();
    app.add_observer(|added: On<Add<InCrowd>>, mut throng: ResMut<Throng>| {
        throng.set_tag(added.entity, "mood", "angry").unwrap();
        throng.fire(added.entity, "startled").unwrap();
    });
    let boxer = app.spawn_at(&kind, Transform::IDENTITY);
    app.update();
    assert_eq!(app.throng().get::<f32>(boxer, "starts").unwrap(), 1.0);
}

#[test]
fn events_arrive_as_messages_with_their_entity_also_after_a_despawn() {
    let (mut app, kind) = ring();
    let [bystander, boxer] = [(); 2].map(|()| app.spawn_at(&kind, Transform::IDENTITY));
    app.update();
    heard(&mut app);
    let request = app.throng().play(boxer, "punch").unwrap();
    app.frames(14);
    let started = heard(&mut app);
    assert!(started.len() == 1 && started[0].is(EventKind::MontageStarted, "punch"), "{started:?}");
    assert_eq!((started[0].entity, started[0].request), (boxer, Some(request)));
    // The notify is 0.3 s into the clip.
    app.frames(3);
    let [impact] = &heard(&mut app)[..] else { panic!("there is one notify") };
    assert!(impact.is(EventKind::Notify, "impact") && &*impact.detail == "Punch");

    // The newcomer takes the slot in the same frame.
    app.entity(boxer).despawn();
    app.spawn_at(&kind, Transform::IDENTITY);
    app.throng().play(bystander, "punch").unwrap();
    app.update();
    app.throng().stop(bystander, "punch").unwrap();
    app.update();
    let ended =
        heard(&mut app).into_iter().filter(|own| own.is(EventKind::MontageInterrupted, "punch"));
    assert_eq!(ended.map(|own| own.entity).collect::<Vec<_>>(), [boxer, bystander]);
    assert_eq!(app.throng().crowd().len(), 2);
}

#[test]
fn root_motion_moves_only_the_transforms_that_ask_for_it() {
    let (mut app, kind) = ring();
    let turned =
        Transform::from_rotation(Quat::from_rotation_y(FRAC_PI_2)).with_scale(Vec3::splat(2.0));
    let parent = app.spawn(turned);
    let walkers = [turned, Transform::IDENTITY, turned].map(|own| app.spawn_at(&kind, own));
    app.entity(walkers[0]).insert(ApplyRootMotion);
    app.entity(walkers[1]).insert((ApplyRootMotion, ChildOf(parent)));
    app.update();
    walkers.into_iter().for_each(|own| app.throng().set(own, "walking", true).unwrap());
    app.frames(20);
    let starts = walkers.map(|own| position(&mut app, own));
    app.frames(50);
    // The clip covers 1.5 m a second along +Z, which is +X for these, at twice the size.
    let travels = [Vec3::X * 3.0 * 50.0 * DT, Vec3::X * 3.0 * 50.0 * DT, Vec3::ZERO];
    for ((walker, start), travel) in walkers.into_iter().zip(starts).zip(travels) {
        assert_near(position(&mut app, walker), start + travel);
        assert_near(app.throng().character(walker).unwrap().placement().position, start + travel);
    }
}

#[test]
fn a_child_follows_a_socket_in_the_same_frame() {
    let (mut app, kind) = ring();
    let boxer = app.spawn(ThrongCharacter::new(kind).variant("large"));
    let glove = app.spawn((OnSocket::new("fist"), ChildOf(boxer)));
    let offset = Transform::from_xyz(0.0, -0.1, 0.0);
    let spike = app.spawn((OnSocket::new("fist").with_offset(offset), ChildOf(boxer)));
    let lost =
        app.spawn((OnSocket::new("tail"), ChildOf(boxer), Transform::from_xyz(0.0, 1.0, 0.0)));
    app.update();
    assert_near(position(&mut app, glove), 2.0 * FIST);

    // Half way through the punch the arm points along +Z from the shoulder.
    app.throng().play(boxer, "punch").unwrap();
    app.frames(14);
    let moved = Transform::from_xyz(10.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(FRAC_PI_2));
    app.entity(boxer).insert(moved);
    app.update();
    assert_near(position(&mut app, glove), moved * (2.0 * Vec3::new(-0.25, 1.4, 0.7)));
    assert_near(position(&mut app, spike), moved * (2.0 * Vec3::new(-0.25, 1.4, 0.8)));
    assert_near(
        app.throng().socket(boxer, "fist").unwrap().translation(),
        position(&mut app, glove),
    );
    assert_near(position(&mut app, lost), Vec3::new(10.0, 1.0, 0.0));
}

#[test]
fn a_character_on_a_socket_is_attached_until_it_is_taken_off() {
    let (mut app, kind) = ring();
    let mount = app.spawn_at(&kind, Transform::from_xyz(5.0, 0.0, 0.0));
    let rider = app.spawn((ThrongCharacter::new(kind), OnSocket::new("fist"), ChildOf(mount)));
    let carrier = |app: &mut App| {
        let throng = app.throng();
        let link = throng.crowd().attachment(throng.character(rider).unwrap().id()).unwrap();
        link.and_then(|link| throng.entity(link.parent))
    };
    app.update();
    assert_eq!(carrier(&mut app), Some(mount));
    assert_near(position(&mut app, rider), Vec3::X * 5.0 + FIST);
    assert_near(app.throng().character(rider).unwrap().placement().position, Vec3::X * 5.0 + FIST);

    app.entity(rider).remove::<(OnSocket, ChildOf)>().insert(Transform::from_xyz(0.0, 0.0, 9.0));
    app.update();
    assert_eq!(carrier(&mut app), None);
    assert_near(app.throng().character(rider).unwrap().placement().position, Vec3::Z * 9.0);
}

#[test]
fn rays_give_the_nearest_living_entity() {
    let (mut app, kind) = ring();
    let line =
        [5.0, 10.0, 15.0, 20.0].map(|z| app.spawn_at(&kind, Transform::from_xyz(0.0, 0.0, z)));
    app.update();
    let ray = Ray::new(Vec3::Y * 1.1, Vec3::Z);
    let (entity, hit) = app.throng().raycast(ray).unwrap();
    // The chest's capsule has a radius of 0.2.
    assert!(entity == line[0] && (hit.distance - 4.8).abs() < 1e-3, "{hit:?}");
    assert_eq!(app.throng().raycast_among(ray, |own| own != line[0]).unwrap().0, line[1]);

    app.entity(line[0]).despawn();
    assert_eq!(app.throng().raycast(ray).unwrap().0, line[1]);
    app.entity(line[1]).remove::<ThrongCharacter>();
    app.entity(line[2]).get_mut::<Transform>().unwrap().scale = Vec3::ZERO;
    app.update();
    assert!(!app.entity(line[1]).contains::<InCrowd>());
    assert_eq!(app.throng().raycast(ray).unwrap().0, line[3]);
    app.entity(line[3]).get_mut::<Transform>().unwrap().translation.x = f32::NAN;
    app.update();
    assert_eq!(app.throng().raycast(ray), None);
}

#[test]
fn a_disabled_entity_is_out_of_the_crowd_until_it_is_enabled() {
    let (mut app, kind) = ring();
    let boxer = app.spawn_at(&kind, Transform::from_xyz(0.0, 0.0, 5.0));
    let hit = |app: &mut App| {
        app.update();
        app.throng().raycast(Ray::new(Vec3::Y * 1.1, Vec3::Z)).map(|(entity, _)| entity)
    };
    assert_eq!(hit(&mut app), Some(boxer));
    app.entity(boxer).insert(Disabled);
    assert_eq!((hit(&mut app), app.throng().crowd().len()), (None, 0));
    app.entity(boxer).remove::<Disabled>();
    assert_eq!(hit(&mut app), Some(boxer));
}

#[test]
fn periods_follow_the_cameras_or_whatever_is_marked() {
    let (mut app, kind) = ring();
    let line = [0.0, 40.0, 100.0].map(|x| app.spawn_at(&kind, Transform::from_xyz(x, 0.0, 0.0)));
    let periods = |app: &mut App| {
        app.frames(8);
        line.map(|own| app.throng().character(own).unwrap().update_period())
    };
    assert_eq!(periods(&mut app), [1, 1, 1]);
    app.spawn(Camera3d::default());
    assert_eq!(periods(&mut app), [1, 4, 20]);
    app.entity(line[2]).insert(ThrongFocus);
    assert_eq!(periods(&mut app), [20, 20, 1]);
    app.insert_resource(ThrongSettings::full_detail());
    assert_eq!(periods(&mut app), [1, 1, 1]);
    app.throng().character_mut(line[0]).unwrap().set_update_period(7).unwrap();
    assert_eq!(periods(&mut app), [7, 1, 1]);
}

#[test]
fn a_kind_lasts_as_long_as_its_asset() {
    let (mut app, kind) = ring();
    let boxer = app.spawn(ThrongCharacter::new(kind.clone()).variant("no such variant"));
    app.update();
    app.throng().set(boxer, "walking", true).unwrap();
    app.entity(boxer).insert(ThrongCharacter::new(kind.clone()));
    app.update();
    assert!(!app.throng().get::<bool>(boxer, "walking").unwrap(), "it is a new character");
    assert_eq!(app.throng().crowd().len(), 1);

    let asset = app.world_mut().resource_mut::<Assets<ThrongKind>>().remove(&kind);
    app.update();
    assert!(asset.is_some() && !app.entity(boxer).contains::<InCrowd>());
    app.world_mut().resource_mut::<Assets<ThrongKind>>().insert(&kind, asset.unwrap()).unwrap();
    app.update();
    assert_eq!(app.throng().crowd().len(), 1);

    drop(kind);
    app.entity(boxer).despawn();
    app.frames(2);
    assert_eq!(app.throng().crowd().library().kinds().len(), 0);
}
