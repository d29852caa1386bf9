//! What each weapon does.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weapon {
    Claws,
    Pistol,
    Rifle,
    Sniper,
    Cannon,
    Flamethrower,
    Grenade,
    Staff,
    Spit,
    SiegeGun,
}

pub struct Ballistics {
    /// In metres.
    pub range: f32,
    /// Seconds between pulls of the trigger.
    pub pause: f32,
    pub damage: f32,
    /// The share of shots that are aimed to hit.
    pub accuracy: f32,
    /// In metres a second.
    pub speed: f32,
    /// The radius of its glow.
    pub calibre: f32,
    /// The radius of its burst, or 0.
    pub blast: f32,
}

impl Weapon {
    pub fn ballistics(self) -> Ballistics {
        let (range, pause, damage, accuracy, speed, calibre, blast) = match self {
            Self::Claws => (1.2, 1.3, 2.0, 1.0, 0.0, 0.0, 0.0),
            Self::Pistol => (32.0, 1.2, 1.0, 0.16, 45.0, 0.05, 0.0),
            Self::Rifle => (42.0, 1.9, 1.0, 0.11, 60.0, 0.045, 0.0),
            Self::Sniper => (60.0, 3.2, 3.0, 0.35, 120.0, 0.04, 0.0),
            Self::Cannon => (48.0, 4.5, 2.0, 0.3, 30.0, 0.17, 1.8),
            Self::Flamethrower => (8.0, 2.0, 2.0, 1.0, 0.0, 0.0, 0.0),
            Self::Grenade => (24.0, 2.0, 2.5, 0.5, 14.0, 0.1, 2.6),
            Self::Staff => (40.0, 3.5, 2.5, 0.5, 26.0, 0.2, 1.6),
            Self::Spit => (48.0, 3.0, 3.0, 0.7, 30.0, 0.42, 3.6),
            Self::SiegeGun => (90.0, 4.0, 4.5, 0.7, 48.0, 0.42, 4.0),
        };
        Ballistics { range, pause, damage, accuracy, speed, calibre, blast }
    }
}
