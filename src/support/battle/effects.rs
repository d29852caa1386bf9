//! Shots in flight, flames and bursts, and the streaks that show them.

use glam::Vec3;

use super::weapons::Weapon;
use crate::render::Streak;
use crate::support::random::Random;

const BURST_SECONDS: f32 = 0.45;

/// The colour of a side's fire.
fn glow(legion: bool, weapon: Weapon) -> Vec3 {
    match (legion, weapon) {
        (false, _) => Vec3::new(0.35, 2.6, 0.08),
        (true, Weapon::Cannon | Weapon::Staff | Weapon::SiegeGun) => Vec3::new(0.3, 1.6, 6.0),
        (true, _) => Vec3::new(5.0, 0.9, 0.1),
    }
}

pub struct Shot {
    pub weapon: Weapon,
    pub legion: bool,
    pub from: Vec3,
    pub to: Vec3,
    /// The unit that it is aimed to hit, unless it is a miss.
    pub mark: Option<usize>,
    pub age: f32,
}

impl Shot {
    fn flight_time(&self) -> f32 {
        self.from.distance(self.to) / self.weapon.ballistics().speed
    }

    /// Slow shots arc, as if under a third of gravity; a grenade under all of it.
    fn at(&self, age: f32) -> Vec3 {
        let (whole, gravity) =
            (self.flight_time(), if self.weapon == Weapon::Grenade { 9.8 } else { 3.3 });
        let age = age.clamp(0.0, whole);
        self.from.lerp(self.to, age / whole.max(1e-3))
            + Vec3::Y * 0.5 * gravity * age * (whole - age)
    }
}

struct Burst {
    at: Vec3,
    radius: f32,
    color: Vec3,
    age: f32,
}

#[derive(Default)]
pub struct Effects {
    pub shots: Vec<Shot>,
    pub streaks: Vec<Streak>,
    bursts: Vec<Burst>,
}

impl Effects {
    /// Advances every effect, and rebuilds the streaks.
    pub fn advance(&mut self, dt: f32) {
        self.streaks.clear();
        for shot in &mut self.shots {
            shot.age += dt;
            let (calibre, color) =
                (shot.weapon.ballistics().calibre, glow(shot.legion, shot.weapon));
            self.streaks.push(Streak::new(
                shot.at(shot.age - 0.03),
                shot.at(shot.age),
                calibre,
                color,
            ));
            if shot.age < 0.07 {
                self.streaks.push(Streak::new(
                    shot.from,
                    shot.at(0.006),
                    0.1 + 2.0 * calibre,
                    color,
                ));
            }
        }
        self.bursts.iter_mut().for_each(|burst| burst.age += dt);
        self.bursts.retain(|burst| burst.age < BURST_SECONDS);
        for burst in &self.bursts {
            burst.draw(&mut self.streaks);
        }
    }

    /// Takes out a shot that has arrived, which leaves a burst or sparks behind.
    pub fn land(&mut self, first: &mut usize) -> Option<Shot> {
        *first += self.shots[*first..].iter().position(|shot| shot.age >= shot.flight_time())?;
        let shot = self.shots.swap_remove(*first);
        let radius = shot.weapon.ballistics().blast.max(0.3);
        self.bursts.push(Burst {
            at: shot.to,
            radius,
            color: glow(shot.legion, shot.weapon),
            age: 0.0,
        });
        Some(shot)
    }

    /// Draws a jet that widens, cools and flickers along `reach`.
    pub fn flame(&mut self, from: Vec3, reach: Vec3, legion: bool, random: &mut Random) {
        const PUFFS: u8 = 7;
        let hot = glow(legion, Weapon::Flamethrower) * 0.6;
        for puff in 0..PUFFS {
            let along = (f32::from(puff) + random.unit() * 0.5) / f32::from(PUFFS);
            let width = reach.length() * (0.012 + 0.085 * along);
            let at = from + reach * along + (random.vector(1.0) * 0.5 + Vec3::Y * along) * width;
            let color = hot * Vec3::new(1.0, 1.0 - 0.55 * along, 1.0 - along) * (1.0 - 0.7 * along);
            self.streaks.push(Streak::new(at, at + reach / f32::from(PUFFS), width, color));
        }
    }
}

impl Burst {
    fn draw(&self, streaks: &mut Vec<Streak>) {
        let life = self.age / BURST_SECONDS;
        let (size, color) = (self.radius * life.sqrt(), self.color * (1.0 - life).powi(2));
        streaks.push(Streak::new(self.at, self.at, 0.7 * size, color * 0.6));
        // Seeded by its place, so that its sparks keep their directions from frame to frame.
        let mut random = Random::new(self.at.x.to_bits().into());
        for _ in 0..(4.0 * self.radius) as usize {
            let way = random.vector(1.0);
            let way = way.with_y(way.y.abs() + 0.3) * size * 1.3;
            streaks.push(Streak::new(
                self.at + way * 0.65,
                self.at + way,
                0.03 * self.radius,
                color,
            ));
        }
    }
}
