//! A titan plods up its lane shelling the enemy, and sheds plates and legs as it is worn down.

use glam::Vec3;

use super::Behaviour;
use crate::support::battle::handles::{Aim, handles};
use crate::support::battle::unit::{Impact, Orders, Unit};
use crate::support::battle::weapons::Weapon;
use crate::{CharacterMut, Montage, Result, Variable};

handles! {
    Titan {
        aim: Aim,
        speed turn: Variable<f32>,
        dead: Variable<bool>,
        fore_armour_l fore_armour_r aft_armour_l aft_armour_r: Variable<f32>,
        fore_leg_l fore_leg_r mid_leg_l mid_leg_r aft_leg_l aft_leg_r: Variable<f32>,
        fire flinch melee roar: Montage,
    }
}

/// The damage that breaks a plate, and a leg.
const TOUGHNESS: (f32, f32) = (9.0, 70.0);

impl Titan {
    /// Wears down the part nearest to the blow that is still there: on each side, plates go first.
    fn wear(&self, unit: &Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()> {
        let (plates, legs) = match unit.bearing(impact.point - unit.position) < 0.0 {
            true => (
                [self.fore_armour_l, self.aft_armour_l],
                [self.fore_leg_l, self.mid_leg_l, self.aft_leg_l],
            ),
            false => (
                [self.fore_armour_r, self.aft_armour_r],
                [self.fore_leg_r, self.mid_leg_r, self.aft_leg_r],
            ),
        };
        // It can spare one leg on each side, and its seed decides which.
        let leg = legs[unit.squad % legs.len()];
        for (part, toughness) in
            [(plates[0], TOUGHNESS.0), (plates[1], TOUGHNESS.0), (leg, TOUGHNESS.1)]
        {
            let damage = body.as_ref().get(part)?;
            if damage < 1.0 {
                return body.set(part, (damage + impact.damage / toughness).min(1.0));
            }
        }
        Ok(())
    }
}

impl Behaviour for Titan {
    fn on_spawn(&self, unit: &mut Unit, _: bool, _: &mut CharacterMut) -> Result<()> {
        unit.weapon = Weapon::SiegeGun;
        Ok(())
    }

    fn think(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        let gap = orders.post - unit.position;
        let speed = orders.march.length() + 0.4 * gap.dot(orders.onward);
        let speed = if speed.abs() > 0.6 { speed.clamp(-1.0, 1.4) } else { 0.0 };
        let turn = unit.turn_toward(orders.onward * 8.0 + Vec3::X * gap.x, 14.0);
        unit.steering = if speed == 0.0 {
            0.0
        } else {
            0.5 * unit.bearing(orders.onward * 8.0 + Vec3::X * gap.x)
        };
        body.set(self.speed, speed)?;
        body.set(self.turn, turn)?;
        self.aim.at(unit, body, orders.enemy.map(|enemy| enemy.aim_point))?;
        match orders.enemy {
            Some(enemy) if enemy.distance < 3.0 && unit.acts(3.0) => unit.play(body, &[self.melee]),
            Some(_) if unit.acts(unit.weapon.ballistics().pause) => unit.play(body, &[self.fire]),
            None if speed == 0.0 && unit.acts(6.0) && unit.random.chance(0.4) => {
                unit.play(body, &[self.roar])
            }
            _ => Ok(()),
        }
    }

    fn on_hit(&self, unit: &mut Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()> {
        self.wear(unit, impact, body)?;
        body.set(self.dead, !unit.is_alive())?;
        if impact.damage > 1.0 { unit.play(body, &[self.flinch]) } else { Ok(()) }
    }
}
