//! Turns the animation's events into shots and blows, and those into wounds.
//!
//! The clips say when a gun fires or a claw connects. The game decides what comes of it.

use throng::glam::Vec3;
use throng::program::HeightField;
use throng::{Crowd, Event, EventKind, Ray, Result};

use super::Battle;
use super::effects::Shot;
use super::unit::{Blow, Breed, Spot};
use super::weapons::Weapon;

impl Battle {
    pub(super) fn answer(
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
            (EventKind::Notify, cue) => {
                let role = &self.roles[unit.breed as usize];
                role.behaviour.cue(unit, cue, &mut crowd.character_mut(event.character)?)?;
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
        let muzzle = crowd.character(unit.id)?.socket(self.roles[unit.breed as usize].muzzle)?;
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
        let Some(foe) = self.units[index].foe.filter(|_| ballistics.speed > 0.0) else {
            return Ok(());
        };
        let (from, _) = self.muzzle(crowd, index)?;
        let (heart, girth) = (self.units[foe].heart(), self.units[foe].girth());
        let mark = self.random.chance(ballistics.accuracy).then_some(foe);
        let spread = if mark.is_some() {
            Vec3::new(0.35, 1.5, 0.35) * girth.min(1.0)
        } else {
            Vec3::new(2.5, 1.0, 4.0)
        };
        let mut to = heart - Vec3::Y * 0.2 + self.random.vector(1.0) * spread;
        if ballistics.blast > 0.0 && self.units[foe].breed != Breed::Flyer {
            to.y = ground.height_at(to.x, to.z) + 0.3;
        }
        let legion = self.units[index].breed.is_legion();
        self.effects.shots.push(Shot { weapon, legion, from, to, mark, age: 0.0 });
        Ok(())
    }

    /// Settles the shots that have arrived.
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
        let is_enemy = |index: usize| self.units[index].breed.is_legion() != shot.legion;
        let hit = crowd.raycast_among(ray, |character| unit(character.id()).is_some_and(is_enemy));
        let Some((index, hit)) = hit.and_then(|hit| Some((unit(hit.character)?, hit))) else {
            return Ok(());
        };
        // A joint's number does not outlast a reload, so the rig is asked each time.
        let rig = crowd.library().asset(self.roles[self.units[index].breed as usize].kind)?.rig();
        let spot = Spot::of_joint(rig.joint(hit.joint)?.name);
        let damage = shot.weapon.ballistics().damage;
        self.hurt(crowd, index, &Blow { damage, spot, point: hit.point, push: way })
    }

    /// A blow at close quarters. Those of giants fall on everyone around their foe.
    fn strike(&mut self, crowd: &mut Crowd, index: usize) -> Result<()> {
        let unit = &self.units[index];
        let Some(foe) = unit.foe else { return Ok(()) };
        let (girth, forward, heart) = (unit.girth(), unit.forward(), self.units[foe].heart());
        if unit.breed == Breed::Flyer {
            return self.blast(crowd, foe, heart, 4.0, 2.0);
        }
        if girth > 1.0 {
            return self.blast(crowd, foe, unit.position + forward * girth, 2.5 + girth * 0.6, 3.0);
        }
        let reach =
            if self.flaming.contains(&index) { unit.weapon.ballistics().range } else { 2.2 };
        if (heart - unit.position).with_y(0.0).length() > reach + self.units[foe].girth() {
            return Ok(());
        }
        let spot = self.units[index].random.pick(&[Spot::Chest, Spot::Head, Spot::Belly]);
        let damage = Weapon::Claws.ballistics().damage;
        // A moment of hit-stop gives the blow its weight.
        crowd.character_mut(self.units[index].id)?.slow(0.1, 0.07)?;
        self.hurt(
            crowd,
            foe,
            &Blow { damage, spot, point: heart - forward * girth, push: forward * 2.5 },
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
            let force = 1.0 - (away.length() - unit.girth()).max(0.0) / radius;
            if force > 0.0 {
                let push = away.normalize_or(Vec3::X) * force * 2.4 * radius;
                self.hurt(
                    crowd,
                    index,
                    &Blow { damage: damage * force, spot: Spot::Chest, point: centre, push },
                )?;
            }
        }
        Ok(())
    }

    fn hurt(&mut self, crowd: &mut Crowd, index: usize, blow: &Blow) -> Result<()> {
        let unit = &mut self.units[index];
        if !unit.is_alive() {
            return Ok(());
        }
        unit.health -= blow.damage * if blow.spot == Spot::Head { 2.0 } else { 1.0 };
        if !unit.is_alive() {
            unit.steering = 0.0;
            self.armies.squads[unit.squad].survivors -= 1;
        }
        self.roles[unit.breed as usize].behaviour.suffer(
            unit,
            blow,
            &mut crowd.character_mut(unit.id)?,
        )
    }
}
