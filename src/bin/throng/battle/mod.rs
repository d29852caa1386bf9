//! The battle: the whole bestiary at war, written as a game would be.
//!
//! The game decides who goes where and who hits whom. It tells each character's graph through
//! variables and montages, and takes back root motion and events. It never touches a pose.

mod army;
mod combat;
mod effects;
mod handles;
mod jostle;
mod kinds;
#[cfg(test)]
mod tests;
mod unit;
mod weapons;

use std::collections::HashMap;

use throng::glam::Vec3;
use throng::program::HeightField;
use throng::render::Streak;
use throng::{CharacterId, Crowd, Placement, Result, Spawn, Step};

use crate::failure::Outcome;
use crate::scene::{Director, Orbit, Random};
use army::Armies;
use effects::Effects;
use kinds::Role;
use unit::{Breed, Foe, Orders, Unit};

/// Seconds between a unit's thoughts. The graph smooths whatever it is told in between.
const THOUGHT: f32 = 0.13;
/// Seconds that a wiped-out squad lies still, and then takes to sink out of sight.
const MOURNING: (f32, f32) = (4.0, 1.5);

pub struct Battle {
    /// One for each [`Breed`].
    roles: Vec<Role>,
    armies: Armies,
    units: Vec<Unit>,
    unit_of: HashMap<CharacterId, usize>,
    /// The units whose weapons are alight.
    flaming: Vec<usize>,
    /// Scratch: the units at the front of one lane.
    crowded: Vec<usize>,
    effects: Effects,
    random: Random,
    /// The ground in the middle of the field.
    middle: Vec3,
}

impl Battle {
    /// Loads the bestiary into `crowd`.
    pub fn new(crowd: &mut Crowd) -> Outcome<Self> {
        Ok(Self::of(kinds::load(crowd)?, 0))
    }

    fn of(roles: Vec<Role>, seed: u64) -> Self {
        Self {
            roles,
            armies: Armies::default(),
            units: Vec::new(),
            unit_of: HashMap::new(),
            flaming: Vec::new(),
            crowded: Vec::new(),
            effects: Effects::default(),
            random: Random::new(seed),
            middle: Vec3::ZERO,
        }
    }

    /// Spawns a squad's members at their posts, in place of any who came before.
    fn field(&mut self, crowd: &mut Crowd, ground: &HeightField, squad: usize) -> Result<()> {
        for index in self.armies.squads[squad].members.clone() {
            let (breed, orders) =
                (self.armies.squads[squad].breed_of(index), self.armies.orders(squad, index));
            let (role, mut random) = (&self.roles[breed as usize], Random::new(self.random.bits()));
            let straying = random.vector(1.0).with_y(0.0) * 0.45;
            let post = orders.post + straying;
            let yaw = orders.onward.x.atan2(orders.onward.z) + random.range(-0.3..0.3);
            let at = Placement::new(post.with_y(ground.height_at(post.x, post.z)), yaw);
            let (variant, scale) = role.variant(squad, &mut random);
            let id = crowd.spawn(role.kind, Spawn::at(at).seed(random.bits()).variant(variant))?;
            let mut unit = Unit::new(id, breed, squad, Placement { scale, ..at }, random);
            unit.straying = straying;
            let reinforcing = index < self.units.len();
            role.behaviour.enlist(&mut unit, reinforcing, &mut crowd.character_mut(id)?)?;
            self.unit_of.insert(id, index);
            if reinforcing {
                let fallen = std::mem::replace(&mut self.units[index], unit).id;
                self.unit_of.remove(&fallen);
                crowd.despawn(fallen)?;
            } else {
                self.units.push(unit);
            }
        }
        Ok(())
    }

    /// A unit's orders, with a foe if it is near enough to the front to have one.
    fn orders(&mut self, index: usize) -> Orders {
        let mut orders = self.armies.orders(self.units[index].squad, index);
        let unit = &self.units[index];
        let gap = |foe: &Unit| {
            (foe.position - unit.position).with_y(0.0).length() - foe.girth() - unit.girth()
        };
        let sight = unit.weapon.ballistics().range.max(30.0);
        let foe =
            unit.foe.map(|foe| &self.units[foe]).filter(|foe| foe.is_alive() && gap(foe) < sight);
        orders.foe = foe.map(|foe| Foe { heart: foe.heart(), distance: gap(foe) });
        // Whoever fights hand to hand keeps looking for someone nearer.
        let brawls = unit.weapon.ballistics().range < 10.0
            || orders.foe.is_some_and(|foe| foe.distance < 6.0);
        let mut random = Random::new(self.random.bits());
        if orders.foe.is_none() || brawls || random.chance(0.01) {
            let other = self.armies.choose_foe(unit, &mut random);
            let beats = |foe: Foe| {
                other.is_some_and(|other| {
                    self.units[other].is_alive() && gap(&self.units[other]) < foe.distance - 1.0
                })
            };
            if !brawls || orders.foe.is_none_or(beats) {
                self.units[index].foe = other;
            }
        }
        orders
    }

    /// Applies root motion and the game's own, and keeps walkers on the ground.
    fn move_bodies(
        &mut self,
        crowd: &mut Crowd,
        step: &Step,
        ground: &HeightField,
        dt: f32,
    ) -> Result<()> {
        for (id, motion) in step.root_motions() {
            if let Some(unit) = self.unit_of.get(&id).map(|&index| &mut self.units[index]) {
                unit.position += unit.rotation() * motion.translation;
                unit.yaw += motion.yaw;
            }
        }
        for press in self.armies.presses() {
            self.crowded.clear();
            self.crowded.extend(press);
            jostle::jostle(&mut self.units, &mut self.crowded, dt);
        }
        for unit in &mut self.units {
            let mut body = crowd.character_mut(unit.id)?;
            unit.yaw -= unit.steering.to_radians() * dt;
            self.roles[unit.breed as usize].behaviour.travel(unit, ground, dt, &mut body)?;
            if unit.flight.is_none() {
                let sinking = (self.armies.squads[unit.squad].fallen_for - MOURNING.0) / MOURNING.1;
                unit.settle(ground, 1.6 * unit.girth() * sinking.max(0.0), dt);
            }
            body.set_placement(unit.placement())?;
        }
        Ok(())
    }

    /// Sends each wiped-out squad in again, once it is out of sight.
    fn reinforce(&mut self, crowd: &mut Crowd, ground: &HeightField, dt: f32) -> Result<()> {
        for index in 0..self.armies.squads.len() {
            let squad = &mut self.armies.squads[index];
            let members = &self.units[squad.members.clone()];
            if squad.survivors > 0 || members.iter().any(|unit| unit.flight.is_some()) {
                continue;
            }
            squad.fallen_for += dt;
            if squad.fallen_for > MOURNING.0 + MOURNING.1 {
                self.armies.send_in(index, 8.0);
                self.field(crowd, ground, index)?;
            }
        }
        Ok(())
    }
}

impl Director for Battle {
    fn radius(&self, count: usize) -> f32 {
        army::radius(count)
    }

    fn populate(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        count: usize,
        seed: u64,
    ) -> Outcome {
        *self = Self::of(std::mem::take(&mut self.roles), seed);
        self.middle.y = ground.height_at(0.0, 0.0);
        self.armies = Armies::muster(count, &mut self.random);
        Ok((0..self.armies.squads.len()).try_for_each(|squad| self.field(crowd, ground, squad))?)
    }

    fn direct(&mut self, crowd: &mut Crowd, dt: f32) -> Outcome {
        self.armies.march(dt);
        for index in 0..self.units.len() {
            let unit = &mut self.units[index];
            unit.until_deed -= dt;
            unit.until_thought -= dt;
            if unit.until_thought <= 0.0 && unit.is_alive() {
                unit.until_thought = THOUGHT * unit.random.range(0.8..1.2);
                let orders = self.orders(index);
                let unit = &mut self.units[index];
                let mut body = crowd.character_mut(unit.id)?;
                self.roles[unit.breed as usize].behaviour.think(unit, &orders, &mut body)?;
            }
        }
        Ok(())
    }

    fn react(&mut self, crowd: &mut Crowd, step: &Step, ground: &HeightField, dt: f32) -> Outcome {
        self.move_bodies(crowd, step, ground, dt)?;
        step.events().try_for_each(|event| self.answer(crowd, ground, &event))?;
        self.effects.advance(dt);
        self.land_shots(crowd)?;
        for &index in &self.flaming {
            let ((from, way), breed) = (self.muzzle(crowd, index)?, self.units[index].breed);
            let reach = if breed == Breed::Flyer { 16.0 } else { 6.0 };
            self.effects.flame(from, way * reach, breed.is_legion(), &mut self.random);
        }
        Ok(self.reinforce(crowd, ground, dt)?)
    }

    fn viewpoint(&self) -> Orbit {
        let distance = (8.0 + 2.0 * (self.units.len() as f32).sqrt()).min(38.0);
        Orbit { target: self.middle + Vec3::Y * 0.12 * distance, yaw: 62.0, pitch: 13.0, distance }
    }

    fn streaks(&self) -> &[Streak] {
        &self.effects.streaks
    }
}
