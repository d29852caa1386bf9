//! Blows that connect. A warp carries the attacker to its foe, and a paired move holds both.
//!
//! The clips say how far a blow reaches. The game only keeps telling the graph where that is from
//! the foe, who may be moving.

use glam::Vec3;

use super::handles::handles;
use super::unit::{BodyPart, Impact, Unit};
use super::{Battle, THINK_INTERVAL};
use crate::{CharacterId, Crowd, Montage, Result, Variable};

handles! {
    /// What the warps of a blueprint read.
    Goal {
        goal: Variable<Vec3>,
        goal_yaw: Variable<f32>,
    }
}

/// A blow that a unit has decided to strike at its enemy.
#[derive(Clone, Copy)]
pub struct Blow {
    pub montage: Montage,
    /// How far from the foe's surface its clip connects, in metres at a scale of 1.
    pub reach: f32,
    /// Whether the foe plays its `mauled` along with it.
    pub is_paired: bool,
}

/// A blow that is under way.
pub struct Attack {
    blow: Blow,
    /// The attacker's and the foe's indices among the units, and their characters.
    units: [usize; 2],
    ids: [CharacterId; 2],
    /// The way from the foe to where the attacker is to stand.
    side: Vec3,
}

impl Battle {
    /// Whether `foe` has a clip for being mauled, and stands facing the attacker, as that needs.
    pub(super) fn can_maul(&self, attacker: &Unit, foe: &Unit) -> bool {
        self.unit_kinds[foe.unit_type as usize].mauled.is_some()
            && foe.flight.is_none()
            && foe.bearing(attacker.position - foe.position).abs() < 45.0
    }

    /// Starts the blow that a unit has just decided on, if any.
    pub(super) fn start_attack(&mut self, crowd: &mut Crowd, index: usize) -> Result<()> {
        let unit = &mut self.units[index];
        let Some((blow, enemy)) = unit.blow.take().zip(unit.enemy) else { return Ok(()) };
        let (unit, foe) = (&self.units[index], &self.units[enemy]);
        let mut side = (unit.position - foe.position).with_y(0.0).normalize_or(foe.forward());
        match self.unit_kinds[foe.unit_type as usize].mauled.filter(|_| blow.is_paired) {
            Some(mauled) => {
                side = foe.forward();
                crowd.play_paired((unit.id, blow.montage), (foe.id, mauled))?;
            }
            None => _ = crowd.character_mut(unit.id)?.play(blow.montage)?,
        }
        self.attacks.push(Attack { blow, units: [index, enemy], ids: [unit.id, foe.id], side });
        Ok(())
    }

    /// Tells each attacker where to arrive, before an update.
    pub(super) fn aim_attacks(&self, crowd: &mut Crowd) -> Result<()> {
        for Attack { blow, units, ids, side } in &self.attacks {
            let [unit, foe] = units.map(|index| &self.units[index]);
            let goal = self.unit_kinds[unit.unit_type as usize].goal.as_ref();
            let Some(goal) = goal.filter(|_| [unit.id, foe.id] == *ids) else { continue };
            let mut body = crowd.character_mut(unit.id)?;
            body.set(goal.goal, foe.position + *side * (foe.radius() + blow.reach * unit.scale))?;
            body.set(goal.goal_yaw, (-side.x).atan2(-side.z).to_degrees())?;
        }
        Ok(())
    }

    /// After an update, forgets the blows that were refused or are over. Those in the rest neither
    /// think nor steer.
    pub(super) fn follow_attacks(&mut self, crowd: &Crowd) {
        self.attacks.retain(|Attack { blow, units, ids, .. }| {
            let is_playing = crowd.character(ids[0]).and_then(|own| own.is_playing(blow.montage));
            let goes_on = is_playing.unwrap_or(false);
            for &index in units.iter().take(1 + usize::from(blow.is_paired)).filter(|_| goes_on) {
                let unit = &mut self.units[index];
                unit.until_think = unit.until_think.max(THINK_INTERVAL);
                unit.steering = 0.0;
            }
            goes_on
        });
    }

    /// One of the two wounds of a maul, by the unit at `index`.
    pub(super) fn maul(&mut self, crowd: &mut Crowd, index: usize, damage: f32) -> Result<()> {
        let attack = self.attacks.iter().find(|own| own.units[0] == index && own.blow.is_paired);
        let Some(&Attack { units: [_, victim], ids, side, .. }) = attack else { return Ok(()) };
        // Both get the hit-stop, so that they stay in step.
        ids.into_iter().try_for_each(|id| crowd.character_mut(id)?.slow(0.1, 0.07))?;
        let point = self.units[victim].aim_point();
        self.hurt(crowd, victim, &Impact { damage, body_part: BodyPart::Chest, point, push: -side })
    }
}
