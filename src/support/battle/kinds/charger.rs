//! A charger trots along with its pack until it sees a foe, then commits to a charge.

use glam::Vec3;

use super::Behaviour;
use crate::program::HeightField;
use crate::support::battle::handles::handles;
use crate::support::battle::unit::{Impact, Orders, Unit};
use crate::{CharacterMut, Montage, Result, Trigger, Variable};

handles! {
    #[allow(non_snake_case, reason = "animation sets have capitalised standard names")]
    Charger {
        speed turn: Variable<f32>,
        normal: Variable<Vec3>,
        charging dead: Variable<bool>,
        struck: Variable<Trigger>,
        melee flinch Roar Search: Montage,
    }
}

impl Behaviour for Charger {
    fn think(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()> {
        let Some(enemy) = orders.enemy.filter(|_| orders.queue <= 1) else {
            let velocity = unit.seek(orders.post, orders.march, 3.4);
            let ahead = velocity.dot(orders.onward);
            let turn = unit.turn_toward(
                if ahead > 0.0 { velocity + orders.onward } else { orders.onward },
                50.0,
            );
            unit.steering = if ahead == 0.0 { 0.0 } else { turn };
            body.set(self.speed, ahead.max(-0.9))?;
            body.set(self.turn, turn)?;
            // Between foes it runs on for a moment, since the next may be just ahead.
            if unit.random.chance(0.2) {
                body.set(self.charging, false)?;
            }
            let idles = ahead == 0.0 && unit.acts(4.0);
            return if idles {
                unit.play(body, &[self.Roar, self.Search, self.Search])
            } else {
                Ok(())
            };
        };
        let line = enemy.aim_point - unit.position;
        let (faces, charging) =
            (unit.bearing(line).abs() < 30.0, body.as_ref().get(self.charging)?);
        let walks = faces && !charging && enemy.distance > 1.0;
        unit.steering = if walks { unit.bearing(line) } else { 0.0 };
        body.set(self.turn, (3.0 * unit.bearing(line)).clamp(-50.0, 50.0))?;
        body.set(self.speed, if walks { 2.5 } else { 0.0 })?;
        if charging && enemy.distance < 1.8 {
            body.fire(self.struck)?;
        }
        let in_sight = if charging {
            unit.bearing(line).abs() < 80.0 && enemy.distance >= 1.8
        } else {
            faces && enemy.distance > 7.0
        };
        body.set(self.charging, in_sight)?;
        if enemy.distance < 1.8 && unit.acts(2.0) { unit.play(body, &[self.melee]) } else { Ok(()) }
    }

    fn on_hit(&self, unit: &mut Unit, _: &Impact, body: &mut CharacterMut) -> Result<()> {
        if unit.is_alive() { unit.play(body, &[self.flinch]) } else { body.set(self.dead, true) }
    }

    fn travels(&self, _: &Unit) -> bool {
        true
    }

    /// Tells the graph the slope under its feet.
    fn travel(
        &self,
        unit: &mut Unit,
        ground: &HeightField,
        _: f32,
        body: &mut CharacterMut,
    ) -> Result<()> {
        body.set(self.normal, ground.normal_at(unit.position.x, unit.position.z))
    }

    fn on_spawn(&self, unit: &mut Unit, reinforcing: bool, body: &mut CharacterMut) -> Result<()> {
        if reinforcing { unit.play(body, &[self.Roar]) } else { Ok(()) }
    }
}
