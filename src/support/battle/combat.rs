//! Turns the animation's events into shots and melee hits, and those into damage.
//!
//! The clips say when a gun fires or a claw connects. The game decides what comes of it.

use glam::Vec3;

use super::Battle;
use super::effects::Shot;
use super::unit::{BodyPart, Impact, UnitType};
use super::weapons::Weapon;
use crate::program::HeightField;
use crate::{Crowd, Event, EventKind, Ray, Result};

impl Battle {
    pub(super) fn on_event(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        event: &Event,
    ) -> Result<()> {
        let Some(&index) = self.unit_of.get(&event.character) else { return Ok(()) };
        let unit = &mut self.units[index];
        let weapon = unit.weapon;
        match (event.kind, event.name) {
            (EventKind::WindowEnd, "flame") => self.flaming.retain(|&other| other != index),
            _ if !unit.is_alive() => {}
            (EventKind::Notify, "shot") => self.shoot(crowd, ground, index, weapon)?,
            (EventKind::Notify, "release") => self.shoot(crowd, ground, index, Weapon::Grenade)?,
            (EventKind::Notify, "impale") if !event.fading_out => self.maul(crowd, index, 1.0)?,
            (EventKind::Notify, "fling") if !event.fading_out => self.maul(crowd, index, 2.0)?,
            (EventKind::Notify, on_notify) => {
                let unit_kind = &self.unit_kinds[unit.unit_type as usize];
                unit_kind.behaviour.on_notify(
                    unit,
                    on_notify,
                    &mut crowd.character_mut(event.character)?,
                )?;
            }
            (EventKind::WindowBegin, "damage") => self.strike(crowd, index)?,
            (EventKind::WindowBegin, "flame") => {
                self.flaming.push(index);
                self.strike(crowd, index)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Where a unit's weapon ends, and the way that it points.
    pub(super) fn muzzle(&self, crowd: &Crowd, index: usize) -> Result<(Vec3, Vec3)> {
        let unit = &self.units[index];
        let muzzle =
            crowd.character(unit.id)?.socket(self.unit_kinds[unit.unit_type as usize].muzzle)?;
        Ok((muzzle.translation.into(), muzzle.transform_vector3(Vec3::Z).normalize_or_zero()))
    }

    fn shoot(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        index: usize,
        weapon: Weapon,
    ) -> Result<()> {
        let ballistics = weapon.ballistics();
        let Some(enemy) = self.units[index].enemy.filter(|_| ballistics.speed > 0.0) else {
            return Ok(());
        };
        let (from, _) = self.muzzle(crowd, index)?;
        let (aim_point, radius) = (self.units[enemy].aim_point(), self.units[enemy].radius());
        let mark = self.random.chance(ballistics.accuracy).then_some(enemy);
        let spread = if mark.is_some() {
            Vec3::new(0.35, 1.5, 0.35) * radius.min(1.0)
        } else {
            Vec3::new(2.5, 1.0, 4.0)
        };
        let mut to = aim_point - Vec3::Y * 0.2 + self.random.vector(1.0) * spread;
        if ballistics.blast > 0.0 && self.units[enemy].unit_type != UnitType::Flyer {
            to.y = ground.height_at(to.x, to.z) + 0.3;
        }
        let legion = self.units[index].unit_type.is_legion();
        self.effects.shots.push(Shot { weapon, legion, from, to, mark, age: 0.0 });
        Ok(())
    }

    /// Resolves the shots that have arrived.
    pub(super) fn land_shots(&mut self, crowd: &mut Crowd) -> Result<()> {
        let mut searched = 0;
        while let Some(shot) = self.effects.land(&mut searched) {
            let (Some(mark), ballistics) = (shot.mark, shot.weapon.ballistics()) else { continue };
            if ballistics.blast > 0.0 {
                self.blast(crowd, mark, shot.to, ballistics.blast, ballistics.damage)?;
            } else {
                self.pierce(crowd, &shot)?;
            }
        }
        Ok(())
    }

    /// Casts the last few metres of a shot against the crowd's hit capsules.
    fn pierce(&mut self, crowd: &mut Crowd, shot: &Shot) -> Result<()> {
        let way = (shot.to - shot.from).normalize_or_zero();
        let ray = Ray::new(shot.to - way * 5.0, way).within(8.0);
        let unit = |id| self.unit_of.get(&id).copied();
        let is_enemy = |index: usize| self.units[index].unit_type.is_legion() != shot.legion;
        let hit = crowd.raycast_among(ray, |character| unit(character.id()).is_some_and(is_enemy));
        let Some((index, hit)) = hit.and_then(|hit| Some((unit(hit.character)?, hit))) else {
            return Ok(());
        };
        // A reload may renumber joints, so the name is looked up each time.
        let rig = crowd
            .library()
            .asset(self.unit_kinds[self.units[index].unit_type as usize].kind)?
            .rig();
        let body_part = BodyPart::of_joint(rig.joint(hit.joint)?.name);
        let damage = shot.weapon.ballistics().damage;
        self.hurt(crowd, index, &Impact { damage, body_part, point: hit.point, push: way })
    }

    /// A melee hit. A giant's also hits everyone around its enemy.
    fn strike(&mut self, crowd: &mut Crowd, index: usize) -> Result<()> {
        let unit = &self.units[index];
        let Some(enemy) = unit.enemy else { return Ok(()) };
        let (radius, forward, aim_point) =
            (unit.radius(), unit.forward(), self.units[enemy].aim_point());
        if unit.unit_type == UnitType::Flyer {
            return self.blast(crowd, enemy, aim_point, 4.0, 2.0);
        }
        if radius > 1.0 {
            return self.blast(
                crowd,
                enemy,
                unit.position + forward * radius,
                2.5 + radius * 0.6,
                3.0,
            );
        }
        let reach =
            if self.flaming.contains(&index) { unit.weapon.ballistics().range } else { 2.2 };
        if (aim_point - unit.position).with_y(0.0).length() > reach + self.units[enemy].radius() {
            return Ok(());
        }
        let body_part =
            self.units[index].random.pick(&[BodyPart::Chest, BodyPart::Head, BodyPart::Belly]);
        let damage = Weapon::Claws.ballistics().damage;
        // A moment of hit-stop gives the blow its weight.
        crowd.character_mut(self.units[index].id)?.slow(0.1, 0.07)?;
        self.hurt(
            crowd,
            enemy,
            &Impact { damage, body_part, point: aim_point - forward * radius, push: forward * 2.5 },
        )
    }

    /// Hurts and hurls those of `mark`'s squad who are within `radius` of `centre`.
    fn blast(
        &mut self,
        crowd: &mut Crowd,
        mark: usize,
        centre: Vec3,
        radius: f32,
        damage: f32,
    ) -> Result<()> {
        for index in self.armies.squads[self.units[mark].squad].members.clone() {
            let unit = &self.units[index];
            let away = (unit.position - centre).with_y(0.0);
            let force = 1.0 - (away.length() - unit.radius()).max(0.0) / radius;
            if force > 0.0 {
                let push = away.normalize_or(Vec3::X) * force * 2.4 * radius;
                self.hurt(
                    crowd,
                    index,
                    &Impact {
                        damage: damage * force,
                        body_part: BodyPart::Chest,
                        point: centre,
                        push,
                    },
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn hurt(&mut self, crowd: &mut Crowd, index: usize, impact: &Impact) -> Result<()> {
        let unit = &mut self.units[index];
        if !unit.is_alive() {
            return Ok(());
        }
        unit.health -= impact.damage * if impact.body_part == BodyPart::Head { 2.0 } else { 1.0 };
        if !unit.is_alive() {
            unit.steering = 0.0;
            self.armies.squads[unit.squad].survivors -= 1;
            self.note_fall(index, impact.body_part);
        }
        let unit = &mut self.units[index];
        self.unit_kinds[unit.unit_type as usize].behaviour.on_hit(
            unit,
            impact,
            &mut crowd.character_mut(unit.id)?,
        )
    }
}
