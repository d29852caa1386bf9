//! Keeps bodies apart where they crowd at the front. Further back, the formations do that.

use glam::Vec3;

use super::unit::{Unit, UnitType};

/// The fastest that one body pushes another aside, in metres a second.
const SHOVE: f32 = 2.5;

/// Pushes apart those of `crowded`, indices among `units`, that overlap. The lighter gives way.
pub fn jostle(units: &mut [Unit], crowded: &mut Vec<usize>, dt: f32) {
    // Others can pass between a titan's legs.
    crowded.retain(|&index| units[index].is_alive() && units[index].unit_type != UnitType::Titan);
    crowded.retain(|&index| units[index].mount.is_none());
    for (count, &a) in crowded.iter().enumerate() {
        for &b in &crowded[..count] {
            let apart = (units[a].position - units[b].position).with_y(0.0);
            let room = units[a].radius() + units[b].radius();
            if apart.length_squared() < room * room {
                let push = apart.normalize_or(Vec3::X) * (room - apart.length()).min(SHOVE * dt);
                let [weight_a, weight_b] = [a, b].map(|index| units[index].radius().powi(3));
                units[a].position += push * weight_b / (weight_a + weight_b);
                units[b].position -= push * weight_a / (weight_a + weight_b);
            }
        }
    }
}
