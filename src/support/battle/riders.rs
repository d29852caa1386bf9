//! The corrupted who ride chargers. The crowd keeps each in its saddle, so the game only seats them
//! and throws them off.

use glam::Vec3;

use super::Battle;
use crate::{Attach, Crowd, Result};

/// How far above its mount's feet a rider's are, in metres. Its enemies aim by that.
const STIRRUP_HEIGHT: f32 = 1.0;

impl Battle {
    /// Attaches a unit to its mount, if it has one.
    pub(super) fn seat(&mut self, crowd: &mut Crowd, index: usize) -> Result<()> {
        let rider = &self.units[index];
        let Some(mount) = rider.mount.map(|mount| &self.units[mount]) else { return Ok(()) };
        let [rider_kind, mount_kind] =
            [rider, mount].map(|unit| self.unit_kinds[unit.unit_type as usize].kind);
        let saddle = crowd.library().socket(mount_kind, "saddle")?;
        let pelvis = crowd.library().socket(rider_kind, "pelvis")?;
        self.riders.push(index);
        crowd.attach(rider.id, Attach::to(mount.id, saddle).by(pelvis))
    }

    /// Tells the game where each rider has been carried. One falls off when it or its mount dies.
    pub(super) fn carry_riders(&mut self, crowd: &mut Crowd) -> Result<()> {
        for &index in &self.riders {
            let Some(mount) = self.units[index].mount.map(|at| &self.units[at]) else { continue };
            let (position, yaw, is_alive) = (mount.position, mount.yaw, mount.is_alive());
            let rider = &mut self.units[index];
            (rider.position, rider.yaw) = (position + Vec3::Y * STIRRUP_HEIGHT, yaw);
            if !(is_alive && rider.is_alive()) {
                crowd.detach(rider.id)?;
                rider.mount = None;
                rider.position = crowd.character(rider.id)?.placement().position;
                let side = rider.random.pick(&[-2.5, 2.5]);
                rider.flight = Some(rider.rotation() * Vec3::new(side, 3.0, 0.0));
            }
        }
        self.riders.retain(|&index| self.units[index].mount.is_some());
        Ok(())
    }
}
