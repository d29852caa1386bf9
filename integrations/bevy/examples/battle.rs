//! The built-in infantry hold a line against the corrupted. It needs no files.

use bevy::prelude::*;
use bevy_throng::throng::{EventKind, Ray, bestiary};
use bevy_throng::*;

#[derive(Component)]
struct Fighter {
    start: Transform,
    is_horde: bool,
    wounds: u32,
    /// Seconds until it attacks again, or until a dead one is replaced.
    wait: f32,
}

const FATAL_WOUNDS: u32 = 4;

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin))
        .insert_resource(ClearColor(Color::srgb(0.6, 0.7, 0.8)))
        .insert_resource(GlobalAmbientLight { brightness: 900.0, ..default() })
        .add_systems(Startup, setup)
        .add_systems(Update, (fight, strike).chain())
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) -> Result {
    for (name, count, is_horde) in [("infantry", 90, false), ("corrupted", 300, true)] {
        // A game would use `assets.load("infantry.toml")`.
        let kind = assets.add(ThrongKind::new(bestiary::source(name)?)?);
        let forward = if is_horde { Vec3::NEG_Z } else { Vec3::Z };
        for index in 0..count {
            let (file, rank, luck) = (index % 30, index / 30, (index as f32 * 12.9).sin());
            let across = Vec3::X * (file as f32 * 1.5 + luck * 0.3);
            let place = across - forward * (3.0 + rank as f32 * 2.0 + luck * 0.5);
            let start = Transform::from_translation(place).looking_to(-forward, Vec3::Y);
            let fighter = Fighter { start, is_horde, wounds: 0, wait: 1.0 + luck };
            commands.spawn((ThrongCharacter::new(kind.clone()), start, ApplyRootMotion, fighter));
        }
    }
    let ground = assets.add(Plane3d::new(Vec3::Y, Vec2::splat(500.0)).into());
    let earth = StandardMaterial { perceptual_roughness: 1.0, ..Color::srgb(0.4, 0.4, 0.3).into() };
    commands.spawn((Mesh3d(ground), MeshMaterial3d(assets.add(earth))));
    let sun = DirectionalLight { shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(-2.0, 4.0, -3.0).looking_at(Vec3::ZERO, Vec3::Y)));
    let eye = Transform::from_xyz(-6.0, 4.5, -3.0).looking_at(Vec3::new(6.0, 0.5, 1.0), Vec3::Y);
    commands.spawn((Camera3d::default(), eye));
    Ok(())
}

fn fight(
    (mut commands, mut throng, time): (Commands, ResMut<Throng>, Res<Time>),
    mut fighters: Query<(Entity, &mut Fighter, &Transform, &ThrongCharacter), With<InCrowd>>,
) -> Result {
    for (entity, mut own, at, character) in &mut fighters {
        let ahead = Ray::new(at.translation + Vec3::Y, *at.back()).with_radius(0.4).within(1.0);
        let is_blocked = throng.raycast_among(ahead, |other| other != entity).is_some();
        throng.set(entity, "speed", if own.is_horde && !is_blocked { 3.2 } else { 0.0 })?;
        throng.set(entity, "aiming", !own.is_horde)?;
        own.wait -= time.delta_secs();
        if own.wait < 0.0 && (own.wounds >= FATAL_WOUNDS || at.translation.z < -15.0) {
            own.wounds = 0;
            commands.entity(entity).insert((character.clone(), own.start));
        } else if own.wait < 0.0 && (is_blocked || !own.is_horde) {
            own.wait = 1.6;
            throng.play(entity, if is_blocked { "melee" } else { "fire" })?;
        }
    }
    Ok(())
}

fn strike(
    (mut throng, mut messages): (ResMut<Throng>, MessageReader<ThrongMessage>),
    mut fighters: Query<(&mut Fighter, &Transform)>,
) -> Result {
    for message in messages.read() {
        let reach = match (message.kind, &*message.name) {
            (EventKind::Notify, "shot") => 6.0,
            (EventKind::WindowBegin, "damage") => 2.0,
            _ => continue,
        };
        let (own, at) = fighters.get(message.entity)?;
        let ray = Ray::new(at.translation + Vec3::Y, *at.back()).with_radius(0.2).within(reach);
        let is_foe = |other| fighters.get(other).is_ok_and(|it| it.0.is_horde != own.is_horde);
        let Some((victim, _)) = throng.raycast_among(ray, is_foe) else { continue };
        let (mut wounded, _) = fighters.get_mut(victim)?;
        wounded.wounds += 1;
        throng.play(victim, "flinch")?;
        if wounded.wounds == FATAL_WOUNDS {
            wounded.wait = 5.0;
            throng.set(victim, "dead", true)?;
        }
    }
    Ok(())
}
