//! The corrupted shamble up in a mob. At the front they break ranks and rush the legion.

use glam::Vec3;

use super::{Behaviour, fall};
use crate::program::HeightField;
use crate::support::battle::handles::{Aim, Death, Legs, handles};
use crate::support::battle::unit::{Enemy, Impact, Orders, Unit};
use crate::support::battle::weapons::Weapon::*;
use crate::{CharacterMut, Montage, Result, Tag, Variable};

handles! {
    Corrupted {
        legs: Legs,
        aim: Aim,
        death: Death,
        aiming mounted: Variable<bool>,
        weapon: Variable<Tag>,
        claws rifle pistol flamethrower: Tag,
        fire flinch hesitate howl reload lunge pounce maul evade arrive: Montage,
        hit_chest hit_head hit_belly hit_left_leg hit_right_leg: Montage,
    }
}

/// How far from a foe its scythe connects, in metres.
const REACH: f32 = 0.75;
/// A pounce strikes in the air, and carries on a little.
const POUNCE_REACH: f32 = 0.9;

impl Corrupted {
    /// Shoots from the saddle, and leaves the steering to its mount.
    fn ride(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        let ballistics = unit.weapon.ballistics();
        let target = orders.enemy.filter(|enemy| enemy.distance < ballistics.range);
        body.set(self.aiming, target.is_some())?;
        self.aim.at(unit, body, target.map(|enemy| enemy.aim_point))?;
        let fires = target.is_some() && unit.acts(ballistics.pause);
        if fires { unit.play(body, &[self.fire]) } else { Ok(()) }
    }

    fn attack(
        &self,
        unit: &mut Unit,
        enemy: Enemy,
        rushing: bool,
        body: &mut CharacterMut,
    ) -> Result<()> {
        let ballistics = unit.weapon.ballistics();
        if !unit.acts(ballistics.pause) {
            return Ok(());
        }
        let pounces = rushing
            && matches!(unit.weapon, Claws | Pistol)
            && (2.0..4.5).contains(&enemy.distance);
        match unit.random.below(100) {
            0..60 if unit.weapon == Claws && enemy.can_be_mauled => {
                unit.strike(self.maul, REACH, true)
            }
            _ if enemy.distance < Claws.ballistics().range => unit.strike(self.lunge, REACH, false),
            _ if pounces => unit.strike(self.pounce, POUNCE_REACH, false),
            0..9 => unit.play(body, &[self.hesitate, self.howl, self.evade]),
            9..15 => unit.play(body, &[self.reload]),
            15..30 => {
                unit.post_offset = unit.random.vector(1.0).with_y(0.0) * 1.3;
                Ok(())
            }
            _ if enemy.distance < ballistics.range => unit.play(body, &[self.fire]),
            _ => Ok(()),
        }
    }
}

impl Behaviour for Corrupted {
    fn on_spawn(&self, unit: &mut Unit, reinforcing: bool, body: &mut CharacterMut) -> Result<()> {
        let [claws, rifle] = [(Claws, self.claws), (Rifle, self.rifle)];
        let arsenal = [
            claws,
            claws,
            rifle,
            rifle,
            rifle,
            (Pistol, self.pistol),
            (Flamethrower, self.flamethrower),
        ];
        let rides = unit.mount.is_some();
        let (weapon, tag) = if rides { rifle } else { unit.random.pick(&arsenal) };
        unit.weapon = weapon;
        unit.post_offset *= 2.0;
        body.set(self.weapon, tag)?;
        body.set(self.mounted, rides)?;
        if reinforcing && !rides { unit.play(body, &[self.arrive]) } else { Ok(()) }
    }

    fn think(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        if unit.mount.is_some() {
            return self.ride(unit, orders, body);
        }
        let prey = orders.enemy.filter(|_| orders.queue <= 1 && unit.weapon != Rifle);
        let velocity = match prey {
            Some(enemy) => {
                let keep = if unit.weapon == Flamethrower { 5.0 } else { 0.3 };
                let place = unit.position.move_towards(enemy.aim_point, enemy.distance - keep);
                unit.seek(place + unit.post_offset * 0.3, Vec3::ZERO, 4.0)
            }
            None => unit.seek(orders.post + unit.post_offset, orders.march, 4.0),
        };
        let facing = orders.enemy.map_or(orders.onward, |enemy| enemy.aim_point - unit.position);
        self.legs.steer(unit, body, velocity, facing)?;
        body.set(self.aiming, orders.enemy.is_some())?;
        match orders.enemy {
            Some(enemy) => {
                unit.until_action = unit.until_action.min(3.0);
                self.aim.at(unit, body, Some(enemy.aim_point))?;
                self.attack(unit, enemy, prey.is_some(), body)
            }
            None if unit.acts(6.0) && unit.random.chance(0.5) => {
                unit.play(body, &[self.howl, self.hesitate])
            }
            None => Ok(()),
        }
    }

    fn on_hit(&self, unit: &mut Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()> {
        if !unit.is_alive() {
            return self.death.die(body, impact.body_part);
        }
        let staggers =
            [self.hit_chest, self.hit_head, self.hit_belly, self.hit_left_leg, self.hit_right_leg];
        let reels = unit.mount.is_none() && (impact.push.length() > 2.0 || unit.random.chance(0.4));
        unit.play(body, &[if reels { staggers[impact.body_part as usize] } else { self.flinch }])
    }

    /// It is in the air only when it has been thrown from its mount.
    fn travel(
        &self,
        unit: &mut Unit,
        ground: &HeightField,
        dt: f32,
        body: &mut CharacterMut,
    ) -> Result<()> {
        fall(unit, ground, dt);
        body.set(self.mounted, false)
    }
}
