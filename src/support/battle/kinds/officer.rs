//! An officer urges its squad on from the last row, and fights when the enemy gets that far.

use glam::{Quat, Vec3};

use super::Behaviour;
use crate::program::HeightField;
use crate::support::battle::handles::{Death, Legs, handles};
use crate::support::battle::ragdoll::{Ragdoll, RagdollJoints};
use crate::support::battle::unit::{Impact, Orders, Unit};
use crate::support::battle::weapons::Weapon;
use crate::{CharacterMut, Montage, Result, Tag, Variable};

handles! {
    Officer {
        legs: Legs,
        death: Death,
        joints: RagdollJoints,
        pace course aim_yaw: Variable<f32>,
        holstered watching limp: Variable<bool>,
        gaze: Variable<Vec3>,
        weapon: Variable<Tag>,
        staff: Tag,
        rally order fire melee guard evade recoil victory flinch rise_back rise_face: Montage,
    }
}

/// Seconds that it lies as a ragdoll, and then takes to get up.
const DOWN: [f32; 2] = [2.2, 2.0];
/// How far toward its head its pelvis lies from its placement, as it starts to get up.
const PELVIS_LYING: f32 = 0.58;

impl Officer {
    fn knock_down(&self, unit: &mut Unit, push: Vec3, body: &mut CharacterMut) -> Result<()> {
        let ragdoll = Ragdoll::new(&self.joints, body, push)?;
        unit.ragdoll.insert(Box::new(ragdoll)).show(&self.joints, body)?;
        body.set(self.limp, true)?;
        unit.until_think = DOWN[0] + DOWN[1];
        body.set(self.watching, false)?;
        body.set(self.aim_yaw, 0.0)?;
        self.legs.halt(unit, body)
    }

    /// Moves its ragdoll on. When that has lain long enough, the graph takes over from its pose.
    fn tumble(
        &self,
        unit: &mut Unit,
        ground: &HeightField,
        dt: f32,
        body: &mut CharacterMut,
    ) -> Result<()> {
        let Some(mut ragdoll) = unit.ragdoll.take() else { return Ok(()) };
        // The dead are sunk into the ground before they are replaced.
        let depth = ground.height_at(unit.position.x, unit.position.z) - unit.position.y;
        ragdoll.advance(ground, if unit.is_alive() { 0.0 } else { depth }, dt);
        unit.position = ragdoll.pelvis();
        if ragdoll.age < DOWN[0] || !unit.is_alive() {
            ragdoll.show(&self.joints, body)?;
            unit.ragdoll = Some(ragdoll);
            return Ok(());
        }
        let headward = (ragdoll.rotation() * Vec3::Y).with_y(0.0).normalize_or(unit.forward());
        let (forward, rise) = match (ragdoll.rotation() * Vec3::Z).y > 0.0 {
            true => (-headward, self.rise_back),
            false => (headward, self.rise_face),
        };
        unit.position -= headward * PELVIS_LYING * unit.scale;
        unit.yaw = forward.x.atan2(forward.z);
        body.set(self.limp, false)?;
        unit.play(body, &[rise])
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
            Some(enemy) if enemy.distance < 1.8 && unit.acts(1.2) => {
                unit.strike(self.melee, 0.8, false)
            }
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
        unit.is_alive() || unit.ragdoll.is_some()
    }

    /// Its gaits play on the spot, so the game moves it, at the pace that its graph has eased into.
    fn travel(
        &self,
        unit: &mut Unit,
        ground: &HeightField,
        dt: f32,
        body: &mut CharacterMut,
    ) -> Result<()> {
        if unit.ragdoll.is_some() {
            self.tumble(unit, ground, dt, body)?;
        } else if unit.is_alive() {
            let way = Quat::from_rotation_y(-body.as_ref().get(self.course)?.to_radians())
                * unit.forward();
            unit.position += way * body.as_ref().get(self.pace)? * unit.scale * dt;
        }
        Ok(())
    }

    fn on_hit(&self, unit: &mut Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()> {
        match impact.push.length() {
            _ if !unit.is_alive() => self.death.die(body, impact.body_part),
            _ if unit.ragdoll.is_some() => Ok(()),
            force if unit.random.chance(force / 4.0) => {
                self.knock_down(unit, impact.push.clamp_length(3.0, 6.0), body)
            }
            3.0.. => unit.play(body, &[self.recoil]),
            2.0.. => unit.play(body, &[self.guard, self.evade]),
            _ => unit.play(body, &[self.flinch]),
        }
    }
}
