//! The infantry keep their ranks: the first row kneels, the others fire over it.

use std::ops::Range;

use glam::Vec3;

use super::{Behaviour, fall};
use crate::program::HeightField;
use crate::support::battle::handles::{Aim, Death, Legs, handles};
use crate::support::battle::unit::{Enemy, Impact, Orders, Unit};
use crate::support::battle::weapons::Weapon::{self, *};
use crate::{CharacterMut, Montage, Result, Tag, Trigger, Variable};

handles! {
    Infantry {
        legs: Legs,
        aim: Aim,
        death: Death,
        aiming sighted gripping braced holstered airborne: Variable<bool>,
        climb shove_direction: Variable<f32>,
        shoved: Variable<Trigger>,
        posture weapon: Variable<Tag>,
        stand guard crouch limp: Tag,
        pistol rifle sniper cannon flamethrower: Tag,
        fire flinch reload tend stow draw throw melee recoil arrive victory daze get_up: Montage,
        wave_on halt flank point cheer taunt radio wipe shrug salute: Montage,
        stand_dodge stand_duck stand_kick stand_trip: Montage,
        guard_dodge guard_duck guard_kick guard_trip: Montage,
        crouch_dodge crouch_duck crouch_kick crouch_trip: Montage,
    }
}

/// The heights that reinforcements drop from.
const DROP: Range<f32> = 10.0..24.0;
/// Seconds that getting up takes.
const RISING: f32 = 1.8;
const ARSENAL: [Weapon; 10] =
    [Rifle, Rifle, Rifle, Rifle, Rifle, Pistol, Sniper, Sniper, Cannon, Flamethrower];

impl Infantry {
    fn arm(&self, unit: &mut Unit, weapon: Weapon, body: &mut CharacterMut) -> Result<()> {
        unit.weapon = weapon;
        let tag = match weapon {
            Pistol => self.pistol,
            Sniper => self.sniper,
            Cannon => self.cannon,
            Flamethrower => self.flamethrower,
            _ => self.rifle,
        };
        body.set(self.weapon, tag)
    }

    /// A dodge, a duck, a kick and a trip, for the posture that the body is in.
    fn footwork(&self, body: &CharacterMut) -> Result<[Montage; 4]> {
        Ok(match body.as_ref().get(self.posture)? {
            posture if posture == self.stand => {
                [self.stand_dodge, self.stand_duck, self.stand_kick, self.stand_trip]
            }
            posture if posture == self.crouch => {
                [self.crouch_dodge, self.crouch_duck, self.crouch_kick, self.crouch_trip]
            }
            _ => [self.guard_dodge, self.guard_duck, self.guard_kick, self.guard_trip],
        })
    }

    fn fight(&self, unit: &mut Unit, enemy: Enemy, body: &mut CharacterMut) -> Result<()> {
        let ballistics = unit.weapon.ballistics();
        if !unit.acts(ballistics.pause.min(0.3 * enemy.distance + 0.8)) {
            return Ok(());
        }
        body.set(self.braced, false)?;
        let [dodge, duck, kick, _] = self.footwork(body)?;
        match unit.random.below(100) {
            _ if enemy.distance < 1.5 => unit.play(body, &[self.melee, self.melee, kick]),
            0..4 => unit.play(body, &[self.stow]),
            4..12 => unit.play(body, &[self.reload]),
            12..16 if enemy.distance < Grenade.ballistics().range => unit.play(body, &[self.throw]),
            16..21 => unit.play(body, &[dodge, duck]),
            21..32 => {
                unit.post_offset = unit.random.vector(1.0).with_y(0.0) * 1.2;
                Ok(())
            }
            _ if enemy.distance < ballistics.range => unit.play(body, &[self.fire]),
            _ => Ok(()),
        }
    }

    /// Passes the time behind the lines.
    fn wait(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        if !unit.acts(5.0) {
            return Ok(());
        }
        body.set(self.holstered, orders.queue > 6 && unit.random.chance(0.2))?;
        let around = unit.aim_point()
            + unit.forward() * 2.0
            + unit.random.vector(1.0) * Vec3::new(3.0, 0.8, 0.0);
        self.aim.at(unit, body, Some(around))?;
        match unit.random.below(20) {
            0..4 => {
                unit.play(body, &[self.wave_on, self.halt, self.flank, self.point, self.salute])
            }
            4..8 => unit.play(body, &[self.cheer, self.taunt, self.radio, self.wipe, self.shrug]),
            8..10 => unit.play(body, &[self.tend, self.reload, self.stow]),
            10 if orders.march == Vec3::ZERO => unit.play(body, &[self.victory]),
            _ => Ok(()),
        }
    }
}

impl Behaviour for Infantry {
    fn on_spawn(&self, unit: &mut Unit, reinforcing: bool, body: &mut CharacterMut) -> Result<()> {
        let weapon = unit.random.pick(&ARSENAL);
        self.arm(unit, weapon, body)?;
        body.set(self.gripping, true)?;
        if reinforcing {
            unit.position.y += unit.random.range(DROP);
            unit.flight = Some(Vec3::ZERO);
            body.teleport(unit.placement())?;
        }
        Ok(())
    }

    fn think(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        let hobbled = unit.health_share() < 0.3;
        let (posture, fastest) = match (orders.queue, orders.row) {
            _ if hobbled => (self.limp, 1.3),
            (0, 0) => (self.crouch, 3.2),
            (0, _) | (1, 0) => (self.guard, 4.0),
            _ => (self.stand, 6.2),
        };
        body.set(self.posture, posture)?;
        let velocity = unit.seek(orders.post + unit.post_offset, orders.march, fastest);
        let facing = match orders.enemy {
            _ if velocity.length() > 4.0 => velocity,
            Some(enemy) => enemy.aim_point - unit.position,
            None => orders.onward,
        };
        self.legs.steer(unit, body, velocity, facing)?;
        let Some(enemy) = orders.enemy else {
            // It keeps its weapon up for a moment, in case another foe shows.
            if unit.random.chance(0.1) {
                body.set(self.aiming, false)?;
                body.set(self.braced, false)?;
            }
            return self.wait(unit, orders, body);
        };
        unit.until_action = unit.until_action.min(4.0);
        body.set(self.holstered, false)?;
        body.set(self.aiming, true)?;
        body.set(
            self.sighted,
            matches!(unit.weapon, Rifle | Sniper | Pistol) || velocity == Vec3::ZERO,
        )?;
        self.aim.at(unit, body, Some(enemy.aim_point))?;
        self.fight(unit, enemy, body)
    }

    fn on_hit(&self, unit: &mut Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()> {
        let force = impact.push.length();
        if force > 4.5 {
            unit.flight = Some(impact.push * 0.6 + Vec3::Y * force * 0.9);
            body.set(self.airborne, true)?;
        }
        if !unit.is_alive() {
            return self.death.die(body, impact.body_part);
        }
        if force > 2.0 {
            body.set(self.shove_direction, unit.bearing(impact.push))?;
            return body.fire(self.shoved);
        }
        body.set(self.braced, unit.random.chance(0.25))?;
        let [.., trip] = self.footwork(body)?;
        let jolt = if unit.random.chance(0.85) {
            self.flinch
        } else {
            unit.random.pick(&[trip, self.recoil, self.daze])
        };
        unit.play(body, &[jolt])
    }

    fn get_up(&self, unit: &mut Unit, body: &mut CharacterMut) -> Result<()> {
        self.legs.halt(unit, body)?;
        unit.until_think = RISING;
        body.set(self.death.dead, false)?;
        unit.play(body, &[self.get_up])
    }

    /// With its hand over its shoulder, it changes the weapon in it.
    fn on_notify(&self, unit: &mut Unit, name: &str, body: &mut CharacterMut) -> Result<()> {
        if name != "stowed" {
            return Ok(());
        }
        let weapon = unit.random.pick(&ARSENAL);
        self.arm(unit, weapon, body)?;
        unit.play(body, &[self.draw])
    }

    fn travel(
        &self,
        unit: &mut Unit,
        ground: &HeightField,
        dt: f32,
        body: &mut CharacterMut,
    ) -> Result<()> {
        let Some(Vec3 { y: climb, .. }) = unit.flight else { return Ok(()) };
        let landed = fall(unit, ground, dt);
        body.set(self.climb, climb)?;
        body.set(self.airborne, !landed)?;
        if landed && climb < -15.0 { unit.play(body, &[self.arrive]) } else { Ok(()) }
    }
}
