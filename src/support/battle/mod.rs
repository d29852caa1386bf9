//! The battle: the whole bestiary at war, written as a game would be, on the public API alone.
//!
//! The game decides who goes where and who hits whom. It tells each character's graph through
//! variables and montages, and takes back root motion and events. It touches a pose only
//! through the overrides of a ragdoll.

mod army;
mod combat;
mod effects;
mod handles;
mod jostle;
mod kinds;
mod melee;
mod ragdoll;
mod riders;
#[cfg(test)]
mod tests;
mod unit;
mod weapons;
mod wounded;

use std::collections::HashMap;

use glam::Vec3;

use super::orbit::Orbit;
use super::random::Random;
use crate::program::HeightField;
use crate::render::Streak;
use crate::{CharacterId, Crowd, Kind, Library, Placement, Result, Spawn, Step, bestiary};
use army::Armies;
use effects::Effects;
use kinds::UnitKind;
use unit::{Enemy, Orders, Unit, UnitType};

/// Seconds between a unit's decisions. Its graph smooths the variables in between.
const THINK_INTERVAL: f32 = 0.13;
/// Seconds that a wiped-out squad lies still, and then takes to sink out of sight.
const CORPSE_TIMES: (f32, f32) = (4.0, 1.5);
/// The update period from each distance to the camera on, in metres.
pub const UPDATE_PERIODS: [(f32, u32); 3] = [(40.0, 4), (100.0, 10), (200.0, 20)];

/// Two armies, and the game logic that plays them.
pub struct Battle {
    /// One for each [`UnitType`].
    unit_kinds: Vec<UnitKind>,
    armies: Armies,
    units: Vec<Unit>,
    unit_of: HashMap<CharacterId, usize>,
    attacks: Vec<melee::Attack>,
    /// The units whose weapons are alight.
    flaming: Vec<usize>,
    /// The units that are on their mounts.
    riders: Vec<usize>,
    wounded: Vec<wounded::Wounded>,
    /// Scratch: the units at the front of one lane.
    crowded: Vec<usize>,
    /// Scratch: where each unit is after this step.
    placements: Vec<(CharacterId, Placement)>,
    effects: Effects,
    random: Random,
    /// The ground in the middle of the field.
    middle: Vec3,
}

impl std::fmt::Debug for Battle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Battle").finish_non_exhaustive()
    }
}

impl Battle {
    /// Loads the bestiary into `crowd`.
    pub fn new(crowd: &mut Crowd) -> Result<Self> {
        let kinds = bestiary::NAMES.iter().map(|name| crowd.add(bestiary::source(name)?));
        let kinds: Vec<Kind> = kinds.collect::<Result<_>>()?;
        Self::with_kinds(crowd.library(), &kinds)
    }

    /// A battle of monsters that are already loaded, in the order of [`bestiary::NAMES`].
    pub fn with_kinds(library: &Library, kinds: &[Kind]) -> Result<Self> {
        Ok(Self::of(kinds::find(library, kinds)?, 0))
    }

    fn of(unit_kinds: Vec<UnitKind>, seed: u64) -> Self {
        Self {
            unit_kinds,
            armies: Armies::default(),
            units: Vec::new(),
            unit_of: HashMap::new(),
            attacks: Vec::new(),
            flaming: Vec::new(),
            riders: Vec::new(),
            wounded: Vec::new(),
            crowded: Vec::new(),
            placements: Vec::new(),
            effects: Effects::default(),
            random: Random::new(seed),
            middle: Vec3::ZERO,
        }
    }

    /// Spawns a squad's members at their posts, replacing its dead ones.
    fn field(&mut self, crowd: &mut Crowd, ground: &HeightField, squad: usize) -> Result<()> {
        for index in self.armies.squads[squad].members.clone() {
            let (unit_type, orders) =
                (self.armies.squads[squad].type_of(index), self.armies.orders(squad, index));
            let (unit_kind, mut random) =
                (&self.unit_kinds[unit_type as usize], Random::new(self.random.bits()));
            let post_offset = random.vector(1.0).with_y(0.0) * 0.45;
            let post = orders.post + post_offset;
            let yaw = orders.onward.x.atan2(orders.onward.z) + random.range(-0.3..0.3);
            let at = Placement::new(post.with_y(ground.height_at(post.x, post.z)), yaw);
            let (variant, scale) = unit_kind.variant(squad, &mut random);
            let id =
                crowd.spawn(unit_kind.kind, Spawn::at(at).seed(random.bits()).variant(variant))?;
            let mut unit = Unit::new(id, unit_type, squad, Placement { scale, ..at }, random);
            unit.post_offset = post_offset;
            unit.mount = self.armies.squads[squad].mount_of(index);
            let reinforcing = index < self.units.len();
            unit_kind.behaviour.on_spawn(&mut unit, reinforcing, &mut crowd.character_mut(id)?)?;
            self.unit_of.insert(id, index);
            if reinforcing {
                let fallen = std::mem::replace(&mut self.units[index], unit).id;
                self.unit_of.remove(&fallen);
                crowd.despawn(fallen)?;
            } else {
                self.units.push(unit);
            }
            self.seat(crowd, index)?;
        }
        Ok(())
    }

    /// A unit's orders, with an enemy if it is near enough to the front to have one.
    fn orders(&mut self, index: usize) -> Orders {
        let mut orders = self.armies.orders(self.units[index].squad, index);
        let unit = &self.units[index];
        let gap = |enemy: &Unit| {
            (enemy.position - unit.position).with_y(0.0).length() - enemy.radius() - unit.radius()
        };
        let sight = unit.weapon.ballistics().range.max(30.0);
        let enemy = unit
            .enemy
            .map(|enemy| &self.units[enemy])
            .filter(|enemy| enemy.is_alive() && gap(enemy) < sight);
        orders.enemy = enemy.map(|enemy| Enemy {
            aim_point: enemy.aim_point(),
            distance: gap(enemy),
            can_be_mauled: gap(enemy) < 1.6 && self.can_maul(unit, enemy),
        });
        // Whoever fights hand to hand keeps looking for someone nearer.
        let brawls = unit.weapon.ballistics().range < 10.0
            || orders.enemy.is_some_and(|enemy| enemy.distance < 6.0);
        let mut random = Random::new(self.random.bits());
        if orders.enemy.is_none() || brawls || random.chance(0.01) {
            let other = self.armies.choose_enemy(unit, &mut random);
            let beats = |enemy: Enemy| {
                other.is_some_and(|other| {
                    self.units[other].is_alive() && gap(&self.units[other]) < enemy.distance - 1.0
                })
            };
            if !brawls || orders.enemy.is_none_or(beats) {
                self.units[index].enemy = other;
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
        for front in self.armies.front_units() {
            self.crowded.clear();
            self.crowded.extend(front);
            jostle::jostle(&mut self.units, &mut self.crowded, dt);
        }
        self.placements.clear();
        for unit in &mut self.units {
            unit.yaw -= unit.steering.to_radians() * dt;
            let behaviour = &self.unit_kinds[unit.unit_type as usize].behaviour;
            if behaviour.travels(unit) {
                behaviour.travel(unit, ground, dt, &mut crowd.character_mut(unit.id)?)?;
            }
            if unit.flight.is_none() {
                let sinking =
                    (self.armies.squads[unit.squad].fallen_for - CORPSE_TIMES.0) / CORPSE_TIMES.1;
                unit.settle(ground, 1.6 * unit.radius() * sinking.max(0.0), dt);
            }
            self.placements.push((unit.id, unit.placement()));
        }
        crowd.set_placements(&self.placements)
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
            if squad.fallen_for > CORPSE_TIMES.0 + CORPSE_TIMES.1 {
                self.armies.send_in(index, 8.0);
                self.field(crowd, ground, index)?;
            }
        }
        Ok(())
    }
}

/// What the host of the battle calls.
impl Battle {
    /// The half-width of the field that `count` characters need, in metres.
    pub fn radius(count: usize) -> f32 {
        army::radius(count)
    }

    /// Forgets its characters, who have been despawned, and spawns `count` new ones.
    pub fn populate(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        count: usize,
        seed: u64,
    ) -> Result<()> {
        *self = Self::of(std::mem::take(&mut self.unit_kinds), seed);
        self.middle.y = ground.height_at(0.0, 0.0);
        self.armies = Armies::deploy(count, &mut self.random);
        (0..self.armies.squads.len()).try_for_each(|squad| self.field(crowd, ground, squad))
    }

    /// Before the crowd's update: sets variables and starts montages.
    pub fn direct(&mut self, crowd: &mut Crowd, dt: f32) -> Result<()> {
        self.armies.march(dt);
        for index in 0..self.units.len() {
            let unit = &mut self.units[index];
            unit.until_action -= dt;
            unit.until_think -= dt;
            if unit.until_think <= 0.0 && unit.is_alive() {
                unit.until_think = THINK_INTERVAL * unit.random.range(0.8..1.2);
                let orders = self.orders(index);
                let unit = &mut self.units[index];
                let mut body = crowd.character_mut(unit.id)?;
                self.unit_kinds[unit.unit_type as usize]
                    .behaviour
                    .think(unit, &orders, &mut body)?;
                self.start_attack(crowd, index)?;
            }
        }
        self.aim_attacks(crowd)
    }

    /// After the crowd's update: answers events and moves bodies.
    pub fn react(
        &mut self,
        crowd: &mut Crowd,
        step: &Step,
        ground: &HeightField,
        dt: f32,
    ) -> Result<()> {
        self.follow_attacks(crowd);
        self.move_bodies(crowd, step, ground, dt)?;
        self.carry_riders(crowd)?;
        self.raise_wounded(crowd, dt)?;
        step.events().try_for_each(|event| self.on_event(crowd, ground, &event))?;
        self.effects.advance(dt);
        self.land_shots(crowd)?;
        for &index in &self.flaming {
            let ((from, way), unit_type) =
                (self.muzzle(crowd, index)?, self.units[index].unit_type);
            let reach = if unit_type == UnitType::Flyer { 16.0 } else { 6.0 };
            self.effects.flame(from, way * reach, unit_type.is_legion(), &mut self.random);
        }
        self.reinforce(crowd, ground, dt)
    }

    /// Where the camera starts.
    pub fn viewpoint(&self) -> Orbit {
        let distance = (8.0 + 2.0 * (self.units.len() as f32).sqrt()).min(38.0);
        Orbit { target: self.middle + Vec3::Y * 0.12 * distance, yaw: 62.0, pitch: 13.0, distance }
    }

    /// The tracers and flashes that show just now.
    pub fn streaks(&self) -> &[Streak] {
        &self.effects.streaks
    }
}
