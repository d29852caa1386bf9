//! The game's state for one fighter. Its animation state is in its graph.

use glam::{Quat, Vec3};

use super::melee::Blow;
use super::ragdoll::Ragdoll;
use super::weapons::Weapon;
use crate::program::HeightField;
use crate::support::random::Random;
use crate::{CharacterId, CharacterMut, Placement, Result};

/// The monsters, in the order of [`crate::bestiary::NAMES`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UnitType {
    Infantry,
    Officer,
    Charger,
    Flyer,
    Corrupted,
    Titan,
}

impl UnitType {
    /// Whether it fights for the legion, which marches toward +Z, or for the blight.
    pub fn is_legion(self) -> bool {
        matches!(self, Self::Infantry | Self::Officer | Self::Titan)
    }

    /// Its health when fresh, and how high and how far from its middle its body is, in metres.
    fn build(self) -> (f32, f32, f32) {
        match self {
            Self::Infantry => (4.0, 1.3, 0.4),
            Self::Officer => (9.0, 1.3, 0.4),
            Self::Charger => (17.0, 1.3, 1.3),
            Self::Flyer => (70.0, 3.5, 2.0),
            Self::Corrupted => (6.0, 1.25, 0.4),
            Self::Titan => (300.0, 5.0, 4.2),
        }
    }
}

/// Where on a body a hit lands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyPart {
    Chest,
    Head,
    Belly,
    LeftLeg,
    RightLeg,
}

impl BodyPart {
    pub fn of_joint(name: &str) -> Self {
        let is = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
        match is(&["thigh", "shin", "foot", "toe"]) {
            true if name.ends_with("_l") => Self::LeftLeg,
            true => Self::RightLeg,
            false if is(&["head", "neck", "jaw"]) => Self::Head,
            false if is(&["pelvis", "spine1", "spine2", "tail"]) => Self::Belly,
            false => Self::Chest,
        }
    }
}

pub struct Impact {
    pub damage: f32,
    pub body_part: BodyPart,
    /// Where it lands, in the world.
    pub point: Vec3,
    /// The speed that it would give a man-sized body.
    pub push: Vec3,
}

/// What a unit's squad asks of it, and whom it should fight.
pub struct Orders {
    /// Its place in the formation.
    pub post: Vec3,
    /// The formation's velocity.
    pub march: Vec3,
    /// Toward the enemy.
    pub onward: Vec3,
    /// How many squads stand between its own and the front.
    pub queue: usize,
    /// Its row in the squad, from the front.
    pub row: usize,
    pub enemy: Option<Enemy>,
}

#[derive(Clone, Copy)]
pub struct Enemy {
    pub aim_point: Vec3,
    /// The horizontal gap between the two bodies' surfaces.
    pub distance: f32,
    /// Whether it is near enough for a paired move, and stands as that needs.
    pub can_be_mauled: bool,
}

pub struct Unit {
    pub id: CharacterId,
    pub unit_type: UnitType,
    pub squad: usize,
    pub position: Vec3,
    /// In radians about +Y.
    pub yaw: f32,
    /// Its variant's size.
    pub scale: f32,
    pub health: f32,
    pub weapon: Weapon,
    /// An index among the units.
    pub enemy: Option<usize>,
    /// What it has just decided to strike that enemy with.
    pub blow: Option<Blow>,
    /// Degrees a second to the right, by which the game turns it.
    pub steering: f32,
    /// Its velocity while it is off the ground.
    pub flight: Option<Vec3>,
    /// The unit that it rides.
    pub mount: Option<usize>,
    /// Its body, while it has been knocked down.
    pub ragdoll: Option<Box<Ragdoll>>,
    /// How far from its post it has chosen to stand.
    pub post_offset: Vec3,
    /// Seconds until it next thinks, and until it is ready for another action.
    pub until_think: f32,
    pub until_action: f32,
    pub random: Random,
    tilt: Quat,
    walking: bool,
    turning: bool,
}

impl Unit {
    pub fn new(
        id: CharacterId,
        unit_type: UnitType,
        squad: usize,
        at: Placement,
        mut random: Random,
    ) -> Self {
        Self {
            id,
            unit_type,
            squad,
            position: at.position,
            yaw: at.rotation.to_euler(glam::EulerRot::YXZ).0,
            scale: at.scale,
            health: unit_type.build().0,
            weapon: Weapon::Claws,
            enemy: None,
            blow: None,
            steering: 0.0,
            flight: None,
            mount: None,
            ragdoll: None,
            post_offset: Vec3::ZERO,
            until_think: random.range(0.0..0.9),
            until_action: random.range(0.3..2.5),
            random,
            tilt: Quat::IDENTITY,
            walking: false,
            turning: false,
        }
    }

    pub fn is_alive(&self) -> bool {
        self.health > 0.0
    }

    /// The share of its health that it has left.
    pub fn health_share(&self) -> f32 {
        self.health / self.unit_type.build().0
    }

    /// What its enemies aim at.
    pub fn aim_point(&self) -> Vec3 {
        self.position + Vec3::Y * self.unit_type.build().1 * self.scale
    }

    pub fn radius(&self) -> f32 {
        self.unit_type.build().2 * self.scale
    }

    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw)
    }

    pub fn forward(&self) -> Vec3 {
        self.rotation() * Vec3::Z
    }

    pub fn placement(&self) -> Placement {
        Placement { position: self.position, rotation: self.tilt * self.rotation(), scale: 1.0 }
    }

    /// Puts it on the ground, or `depth` under it. The dead come to lie along the slope.
    pub fn settle(&mut self, ground: &HeightField, depth: f32, dt: f32) {
        let Vec3 { x, z, .. } = self.position;
        self.position.y = ground.height_at(x, z) - depth;
        if !self.is_alive() {
            let slope = Quat::from_rotation_arc(Vec3::Y, ground.normal_at(x, z));
            self.tilt = self.tilt.lerp(slope, (4.0 * dt).min(1.0));
        } else if self.tilt != Quat::IDENTITY {
            self.tilt = self.tilt.rotate_towards(Quat::IDENTITY, 0.3 * dt);
        }
    }

    /// How many degrees to its right `line` points, as blueprints count them.
    pub fn bearing(&self, line: Vec3) -> f32 {
        ((self.yaw - line.x.atan2(line.z)).to_degrees() + 180.0).rem_euclid(360.0) - 180.0
    }

    /// A rate of turn that brings it round to `line`. Once it stands still, it ignores small errors.
    pub fn turn_toward(&mut self, line: Vec3, fastest: f32) -> f32 {
        let error = self.bearing(line);
        self.turning = self.walking || error.abs() > if self.turning { 6.0 } else { 28.0 };
        if self.turning { (3.0 * error).clamp(-fastest, fastest) } else { 0.0 }
    }

    /// The velocity that takes it to `place` and keeps it there, while that moves at `march`.
    pub fn seek(&mut self, place: Vec3, march: Vec3, fastest: f32) -> Vec3 {
        let gap = (place - self.position).with_y(0.0);
        let slack = if self.walking { 0.35 } else { 0.9 } * self.radius() / 0.4;
        self.walking = gap.length() > slack || (self.walking && march != Vec3::ZERO);
        let velocity = (march + gap * 0.8).try_normalize().filter(|_| self.walking);
        velocity.map_or(Vec3::ZERO, |way| way * (march + gap * 0.8).length().clamp(0.9, fastest))
    }

    /// Whether it is ready for an action. If so, it rests for about `pause` seconds afterwards.
    pub fn acts(&mut self, pause: f32) -> bool {
        let ready = self.until_action <= 0.0;
        if ready {
            self.until_action = pause * self.random.range(0.7..1.5);
        }
        ready
    }

    /// Decides on a blow whose clip connects at `reach` from its enemy's surface.
    pub fn strike(&mut self, montage: crate::Montage, reach: f32, is_paired: bool) -> Result<()> {
        self.blow = Some(Blow { montage, reach, is_paired });
        Ok(())
    }

    /// Plays one of `montages`. A refusal by the graph is not an error.
    pub fn play(&mut self, body: &mut CharacterMut, montages: &[crate::Montage]) -> Result<()> {
        body.play(self.random.pick(montages)).map(drop)
    }
}
