//! The armies' squads and formations.
//!
//! The field is cut into lanes. In each, both sides queue their squads behind the front. When a
//! squad is wiped out the rest move up, and it comes back at the rear, so the advance never ends.

use std::ops::Range;

use glam::Vec3;

use super::unit::{Orders, Unit, UnitType};
use crate::support::random::Random;

const LANE_WIDTH: f32 = 10.0;
/// Half the gap between the two sides' first rows.
const FRONT: f32 = 6.5;
/// Fighters in a typical squad, and the ground that it takes up from front to back.
const SQUAD: (usize, f32) = (15, 7.5);
/// The chargers in a pack. Each has a rider.
const PACK: usize = 3;
const FIGHTERS_TO_A_FLYER: usize = 700;

pub struct Squad {
    /// The unit type of most of its members.
    pub unit_type: UnitType,
    /// Its members' indices among the units.
    pub members: Range<usize>,
    pub survivors: usize,
    /// Seconds since its last member fell.
    pub fallen_for: f32,
    lane: usize,
    /// How far its first row is from the middle of that gap, and how fast that shrinks.
    line: f32,
    speed: f32,
    /// How many squads are ahead of it.
    queue: usize,
}

impl Squad {
    /// How many stand abreast, how far apart, and the squad's depth.
    fn formation(&self) -> (usize, f32, f32) {
        match self.unit_type {
            UnitType::Titan => (1, 0.0, 14.0),
            UnitType::Charger => (PACK, 3.0, 6.5),
            _ => (5, 1.8, SQUAD.1),
        }
    }

    /// An officer leads each squad of infantry from the middle of its last row.
    pub fn type_of(&self, unit: usize) -> UnitType {
        let leads =
            self.unit_type == UnitType::Infantry && unit - self.members.start == SQUAD.0 - 3;
        match self.mount_of(unit) {
            Some(_) => UnitType::Corrupted,
            None if leads => UnitType::Officer,
            None => self.unit_type,
        }
    }

    /// The unit that a member starts out riding. Riders come after their chargers.
    pub fn mount_of(&self, unit: usize) -> Option<usize> {
        let rides = self.unit_type == UnitType::Charger && unit - self.members.start >= PACK;
        rides.then(|| unit - PACK)
    }
}

#[derive(Default)]
pub struct Armies {
    pub squads: Vec<Squad>,
    /// For each lane, the blight's and the legion's squads from front to rear.
    queues: Vec<[Vec<usize>; 2]>,
    flyers: Range<usize>,
}

/// How many lanes make a field of `count` half again as wide as it is deep.
fn lanes(count: usize) -> usize {
    ((count as f32 / SQUAD.0 as f32 * 1.3).sqrt() as usize).max(1)
}

/// The half-width of the field, with room at the rear for reinforcements.
pub fn radius(count: usize) -> f32 {
    lanes(count) as f32 * LANE_WIDTH * 0.5 + 30.0
}

impl Armies {
    /// Squads for exactly `count` fighters, filled from the front and the middle outwards.
    pub fn deploy(count: usize, random: &mut Random) -> Self {
        let (lanes, flyers) =
            (lanes(count), (count / 2 / SQUAD.0).min(count.div_ceil(FIGHTERS_TO_A_FLYER)));
        let mut armies =
            Self { queues: vec![Default::default(); lanes], flyers: 0..flyers, ..Self::default() };
        for flyer in 0..flyers {
            armies.raise(UnitType::Flyer, 1, (lanes / 2 + flyer * lanes / flyers) % lanes, random);
        }
        for place in 0.. {
            let (rank, order, legion) = (place / 2 / lanes, place / 2 % lanes, place % 2 == 0);
            let lane =
                if order % 2 == 0 { lanes / 2 + order / 2 } else { lanes / 2 - order.div_ceil(2) };
            let (unit_type, size) = match legion {
                true if rank % 5 == 1 && (lane + rank / 5 * 2) % 5 == lanes / 2 % 5 => {
                    (UnitType::Titan, 1)
                }
                true => (UnitType::Infantry, SQUAD.0),
                false if (order + 2 * rank) % 7 == 2 => (UnitType::Charger, 2 * PACK),
                false => (UnitType::Corrupted, SQUAD.0),
            };
            match size.min(count - armies.strength()) {
                0 => break,
                size => armies.raise(unit_type, size, lane, random),
            }
        }
        armies
    }

    fn strength(&self) -> usize {
        self.squads.last().map_or(0, |squad| squad.members.end)
    }

    fn raise(&mut self, unit_type: UnitType, size: usize, lane: usize, random: &mut Random) {
        let members = self.strength()..self.strength() + size;
        self.squads.push(Squad {
            unit_type,
            members,
            survivors: 0,
            fallen_for: 0.0,
            lane,
            line: 0.0,
            speed: 0.0,
            queue: 0,
        });
        self.send_in(self.squads.len() - 1, random.range(0.0..3.5));
    }

    /// Puts a squad at full strength, `slack` metres behind the last of its lane.
    pub fn send_in(&mut self, index: usize, slack: f32) {
        let Squad { unit_type, lane, .. } = self.squads[index];
        let queue = &mut self.queues[lane][usize::from(unit_type.is_legion())];
        let last = queue.last().map(|&last| &self.squads[last]);
        let line = slack + last.map_or(FRONT, |last| last.line + last.formation().2);
        let squad = &mut self.squads[index];
        (squad.line, squad.queue) = (line, queue.len());
        (squad.survivors, squad.fallen_for) = (squad.members.len(), 0.0);
        if unit_type != UnitType::Flyer {
            queue.push(index);
        }
    }

    /// Drops the fallen from each queue, and moves the rest up.
    pub fn march(&mut self, dt: f32) {
        for queue in self.queues.iter_mut().flatten() {
            queue.retain(|&squad| self.squads[squad].survivors > 0);
            let mut limit = FRONT;
            for (place, &squad) in queue.iter().enumerate() {
                let squad = &mut self.squads[squad];
                let pace: f32 = match squad.line - limit {
                    // A squad waits for a gap to open, so that an advance ripples to the rear.
                    gap if gap <= 0.0 || (gap < 1.2 && squad.speed == 0.0) => 0.0,
                    ..5.0 => 1.3,
                    ..12.0 => 3.0,
                    _ => 5.0,
                };
                squad.speed = if squad.unit_type == UnitType::Titan { pace.min(1.3) } else { pace };
                squad.line -= squad.speed * dt;
                squad.queue = place;
                limit = squad.line + squad.formation().2;
            }
        }
    }

    /// For each lane, the units of the two squads nearest the front on each side.
    pub fn front_units(&self) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        self.queues.iter().map(|sides| {
            let squads = sides.iter().flat_map(|queue| queue.iter().take(2));
            squads.flat_map(|&squad| self.squads[squad].members.clone())
        })
    }

    /// The orders of the unit with this index, leaving its enemy to the caller.
    pub fn orders(&self, squad: usize, unit: usize) -> Orders {
        let squad = &self.squads[squad];
        let (files, spacing, _) = squad.formation();
        let number = unit - squad.members.start;
        let (row, file) = (number / files, (number % files) as f32 - (files - 1) as f32 / 2.0);
        let x = (squad.lane as f32 - (self.queues.len() - 1) as f32 / 2.0) * LANE_WIDTH
            + file * spacing;
        let onward = if squad.unit_type.is_legion() { Vec3::Z } else { Vec3::NEG_Z };
        let setback = match squad.unit_type {
            UnitType::Flyer => -squad.line - FRONT,
            UnitType::Titan => 5.0,
            _ => row as f32 * spacing,
        };
        // The front winds, so that the ranks are not straight lines. The blight rushes the legion's first
        // row, so that is what is put in the middle of the field.
        let middle = Vec3::new(x, 0.0, FRONT + 5.0 * (x / 23.0).sin());
        let post = middle - onward * (squad.line + setback);
        Orders { post, march: onward * squad.speed, onward, queue: squad.queue, row, enemy: None }
    }

    /// Someone for `unit` to fight: mostly of the nearest enemy squads, in its lane or the next.
    pub fn choose_enemy(&self, unit: &Unit, random: &mut Random) -> Option<usize> {
        let (legion, range) = (unit.unit_type.is_legion(), unit.weapon.ballistics().range);
        if legion && range > 45.0 && !self.flyers.is_empty() && random.chance(0.3) {
            return Some(random.below(self.flyers.len()));
        }
        let ahead = if unit.unit_type == UnitType::Flyer { 20.0 * unit.forward().x } else { 0.0 };
        let own = (unit.position.x + ahead) / LANE_WIDTH + self.queues.len() as f32 / 2.0;
        let lane = ((own + random.range(-0.6..0.6)) as usize).min(self.queues.len() - 1);
        let queue = &self.queues[lane][usize::from(!legion)];
        let depth = (random.unit().powi(3) * range / 16.0) as usize;
        let members = &self.squads[*queue.get(depth).or(queue.last())?].members;
        Some(members.start + random.below(members.len()))
    }
}
