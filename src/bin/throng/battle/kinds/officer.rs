//! An officer urges its squad on from the last row, and fights when the enemy gets that far.

use throng::glam::{Quat, Vec3};
use throng::program::HeightField;
use throng::{CharacterMut, Montage, Result, Tag, Variable};

use super::Behaviour;
use crate::battle::handles::{Death, Legs, handles};
use crate::battle::unit::{Impact, Orders, Unit};
use crate::battle::weapons::Weapon;

handles! {
    Officer {
        legs: Legs,
        death: Death,
        pace course aim_yaw: Variable<f32>,
        holstered watching: Variable<bool>,
        gaze: Variable<Vec3>,
        weapon: Variable<Tag>,
        staff: Tag,
        rally order fire melee guard evade recoil victory flinch: Montage,
    }
}

impl Behaviour for Officer {
    fn on_spawn(&self, unit: &mut Unit, _: bool, body: &mut CharacterMut) -> Result<()> {
        if unit.random.chance(0.5) {
            unit.weapon = Weapon::Staff;
            body.set(self.weapon, self.staff)?;
        }
        Ok(())
    }

    fn think(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        let duel =
            orders.enemy.filter(|enemy| enemy.distance < 6.0 && unit.weapon != Weapon::Staff);
        let post =
            duel.map_or(orders.post, |enemy| enemy.aim_point.move_towards(unit.aim_point(), 1.6));
        let velocity = unit.seek(post, orders.march, 5.2);
        let facing = duel.map_or(orders.onward, |enemy| enemy.aim_point - unit.position);
        self.legs.steer(unit, body, velocity, facing)?;
        unit.steering = body.as_ref().get(self.legs.turn)?;
        body.set(self.holstered, orders.queue > 6)?;
        body.set(self.watching, orders.enemy.is_some())?;
        body.set(self.gaze, orders.enemy.map_or(Vec3::ZERO, |enemy| enemy.aim_point))?;
        body.set(
            self.aim_yaw,
            orders.enemy.map_or(0.0, |enemy| 0.6 * unit.bearing(enemy.aim_point - unit.position)),
        )?;
        match orders.enemy {
            Some(enemy) if enemy.distance < 1.8 && unit.acts(1.2) => unit.play(body, &[self.melee]),
            Some(_) if unit.weapon == Weapon::Staff && unit.acts(3.5) => {
                unit.play(body, &[self.fire])
            }
            Some(_) if unit.acts(3.0) => unit.play(body, &[self.rally, self.order]),
            None if unit.acts(9.0) => {
                unit.play(body, &[self.rally, self.order, self.order, self.victory])
            }
            _ => Ok(()),
        }
    }

    fn travels(&self, unit: &Unit) -> bool {
        unit.is_alive()
    }

    /// Its gaits play on the spot, so the game moves it, at the pace that its graph has eased into.
    fn travel(
        &self,
        unit: &mut Unit,
        _: &HeightField,
        dt: f32,
        body: &mut CharacterMut,
    ) -> Result<()> {
        if unit.is_alive() {
            let way = Quat::from_rotation_y(-body.as_ref().get(self.course)?.to_radians())
                * unit.forward();
            unit.position += way * body.as_ref().get(self.pace)? * unit.scale * dt;
        }
        Ok(())
    }

    fn on_hit(&self, unit: &mut Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()> {
        match impact.push.length() {
            _ if !unit.is_alive() => self.death.die(body, impact.body_part),
            3.0.. => unit.play(body, &[self.recoil]),
            2.0.. => unit.play(body, &[self.guard, self.evade]),
            _ => unit.play(body, &[self.flinch]),
        }
    }
}
