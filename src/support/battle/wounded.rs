//! The fallen who are only wounded, and get up again if their squad holds out.

use super::Battle;
use super::unit::{BodyPart, UnitType};
use crate::{CharacterId, Crowd, Result};

/// The health that a unit gets up with.
const HEALTH: f32 = 2.0;

pub struct Wounded {
    /// An index among the units, which a reinforcement may have taken over.
    unit: usize,
    id: CharacterId,
    /// Seconds until it tries to get up.
    wait: f32,
}

impl Battle {
    /// Decides whether a unit that has just fallen will get up. Those hit in the belly lie face
    /// down, which is how the infantry's `get_up` starts.
    pub(super) fn note_fall(&mut self, index: usize, body_part: BodyPart) {
        let unit = &mut self.units[index];
        if unit.unit_type == UnitType::Infantry && body_part == BodyPart::Belly {
            let wait = unit.random.range(3.0..5.0);
            self.wounded.push(Wounded { unit: index, id: unit.id, wait });
        }
    }

    pub(super) fn raise_wounded(&mut self, crowd: &mut Crowd, dt: f32) -> Result<()> {
        self.wounded.iter_mut().for_each(|wounded| wounded.wait -= dt);
        for wounded in self.wounded.extract_if(.., |wounded| wounded.wait <= 0.0) {
            let unit = &mut self.units[wounded.unit];
            let squad = &mut self.armies.squads[unit.squad];
            if unit.id == wounded.id && squad.survivors > 0 {
                squad.survivors += 1;
                unit.health = HEALTH;
                let behaviour = &self.unit_kinds[unit.unit_type as usize].behaviour;
                behaviour.get_up(unit, &mut crowd.character_mut(unit.id)?)?;
            }
        }
        Ok(())
    }
}
