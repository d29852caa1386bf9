//! A flyer makes pass after pass over the front, spitting at whoever lies ahead.

use glam::{FloatExt, Vec3};

use super::{Behaviour, fall};
use crate::program::HeightField;
use crate::support::battle::handles::{Aim, handles};
use crate::support::battle::unit::{Impact, Orders, Unit};
use crate::support::battle::weapons::Weapon;
use crate::{CharacterMut, Montage, Result, Variable};

handles! {
    Flyer {
        aim: Aim,
        velocity: Variable<Vec3>,
        turn: Variable<f32>,
        wounds: Variable<i32>,
        aiming grasping dead grounded: Variable<bool>,
        fire melee roar swipe snatch evade recoil flinch: Montage,
    }
}

const AIRSPEED: f32 = 11.0;
/// The height that it keeps over its foe, and that which it climbs to between passes.
const ALTITUDE: (f32, f32) = (5.0, 10.0);

impl Behaviour for Flyer {
    fn on_spawn(&self, unit: &mut Unit, _: bool, body: &mut CharacterMut) -> Result<()> {
        unit.weapon = Weapon::Spit;
        unit.position += Vec3::Y * ALTITUDE.1 - unit.forward() * unit.random.range(30.0..70.0);
        unit.flight = Some(unit.forward() * AIRSPEED);
        body.teleport(unit.placement())
    }

    fn think(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        let home = (orders.post - unit.position).with_y(0.0);
        let enemy =
            orders.enemy.filter(|enemy| unit.bearing(enemy.aim_point - unit.position).abs() < 70.0);
        let line = enemy.map_or(home, |enemy| enemy.aim_point - unit.position);
        let diving = enemy.is_some();
        if orders.enemy.is_some() && !diving {
            // It has overflown this one.
            unit.enemy = None;
        }
        // It flies on past the front until it has room to come round again.
        let returning = home.length() > 26.0 || (unit.steering != 0.0 && home.length() > 12.0);
        unit.steering = if returning { (1.5 * unit.bearing(home)).clamp(-35.0, 35.0) } else { 0.0 };
        unit.post_offset.y = if diving { ALTITUDE.0 } else { ALTITUDE.1 };
        body.set(self.turn, unit.steering)?;
        body.set(self.aiming, diving)?;
        body.set(self.grasping, diving && line.length() < 16.0)?;
        self.aim.at(unit, body, enemy.map(|enemy| enemy.aim_point))?;
        match diving {
            false if unit.random.chance(0.04) => {
                unit.play(body, &[self.roar, self.roar, self.swipe, self.swipe, self.evade])
            }
            _ if !diving || !unit.acts(2.0) => Ok(()),
            true if line.length() < 10.0 => unit.play(body, &[self.snatch, self.melee]),
            _ => unit.play(body, &[self.fire]),
        }
    }

    fn on_hit(&self, unit: &mut Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()> {
        body.set(self.dead, !unit.is_alive())?;
        body.set(self.wounds, body.as_ref().get(self.wounds)? + 1)?;
        unit.play(body, &[if impact.push.length() > 3.0 { self.recoil } else { self.flinch }])
    }

    fn travels(&self, _: &Unit) -> bool {
        true
    }

    fn travel(
        &self,
        unit: &mut Unit,
        ground: &HeightField,
        dt: f32,
        body: &mut CharacterMut,
    ) -> Result<()> {
        if !unit.is_alive() {
            body.set(self.turn, 0.0)?;
            body.set(self.velocity, Vec3::ZERO)?;
            return body.set(self.grounded, fall(unit, ground, dt));
        }
        let ahead = unit.position + unit.forward() * AIRSPEED;
        let rise = ground.height_at(ahead.x, ahead.z) + unit.post_offset.y.max(ALTITUDE.0)
            - unit.position.y;
        let climb = unit
            .flight
            .map_or(0.0, |velocity| velocity.y)
            .lerp(rise.clamp(-5.0, 4.0), (2.0 * dt).min(1.0));
        // It trades height for speed.
        let velocity = unit.forward() * (AIRSPEED - 1.2 * climb) + Vec3::Y * climb;
        unit.position += velocity * dt;
        unit.flight = Some(velocity);
        body.set(self.velocity, velocity)
    }
}
