//! How each kind of monster behaves: what it asks of its graph, and when.

mod charger;
mod corrupted;
mod flyer;
mod infantry;
mod officer;
mod titan;

use super::handles::Handle;
use super::melee::Goal;
use super::unit::{Impact, Orders, Unit};
use crate::program::HeightField;
use crate::support::random::Random;
use crate::{CharacterMut, Error, Kind, Library, Montage, Result, Socket, Variant};

/// In metres a second, each second.
pub const GRAVITY: f32 = 14.0;

pub trait Behaviour: Send {
    /// Arms a new unit. One that is `reinforcing` joins a battle under way, and makes an entrance.
    fn on_spawn(&self, _: &mut Unit, _reinforcing: bool, _: &mut CharacterMut) -> Result<()> {
        Ok(())
    }

    /// Decides what a living unit does next. Called several times a second.
    fn think(&self, unit: &mut Unit, orders: &Orders, body: &mut CharacterMut) -> Result<()>;

    /// Reacts to a hit, whose damage the unit has already taken.
    fn on_hit(&self, unit: &mut Unit, impact: &Impact, body: &mut CharacterMut) -> Result<()>;

    /// Has a unit that was only wounded get up again.
    fn get_up(&self, _: &mut Unit, _: &mut CharacterMut) -> Result<()> {
        Ok(())
    }

    /// Reacts to one of its clips' notifies.
    fn on_notify(&self, _: &mut Unit, _name: &str, _: &mut CharacterMut) -> Result<()> {
        Ok(())
    }

    /// Whether the unit needs [`Self::travel`] in this step. Most move by root motion alone.
    fn travels(&self, unit: &Unit) -> bool {
        unit.flight.is_some()
    }

    /// Moves it in whatever way root motion does not, each step.
    fn travel(&self, _: &mut Unit, _: &HeightField, _dt: f32, _: &mut CharacterMut) -> Result<()> {
        Ok(())
    }
}

/// One kind of monster, ready to spawn.
pub struct UnitKind {
    pub kind: Kind,
    pub behaviour: Box<dyn Behaviour>,
    pub muzzle: Socket,
    /// For a kind whose blows are warped.
    pub goal: Option<Goal>,
    /// Its half of a maul, if it can be a victim.
    pub mauled: Option<Montage>,
    /// Each with its scale.
    variants: Vec<(Variant, f32)>,
}

/// The monsters' handles. Both `kinds` and the result are in the order of
/// [`UnitType`](super::unit::UnitType).
pub fn find(library: &Library, kinds: &[Kind]) -> Result<Vec<UnitKind>> {
    let &[infantry, officer, charger, flyer, corrupted, titan] = kinds else {
        return Err(Error::Argument("the battle needs all six built-in monsters".into()));
    };
    Ok(vec![
        UnitKind::find::<infantry::Infantry>(library, infantry)?,
        UnitKind::find::<officer::Officer>(library, officer)?,
        UnitKind::find::<charger::Charger>(library, charger)?,
        UnitKind::find::<flyer::Flyer>(library, flyer)?,
        UnitKind::find::<corrupted::Corrupted>(library, corrupted)?,
        UnitKind::find::<titan::Titan>(library, titan)?,
    ])
}

impl UnitKind {
    fn find<B: Behaviour + Handle + 'static>(library: &Library, kind: Kind) -> Result<Self> {
        let name = &library.info(kind)?.name;
        let variants = &library.info(kind)?.blueprint.variants;
        let variants =
            variants.iter().map(|(name, look)| Ok((library.variant(kind, name)?, look.scale)));
        Ok(Self {
            kind,
            behaviour: Box::new(B::find(library, kind, name)?),
            muzzle: library.socket(kind, "muzzle")?,
            goal: Goal::find(library, kind, name).ok(),
            mauled: library.montage(kind, "mauled").ok(),
            variants: variants.collect::<Result<_>>()?,
        })
    }

    /// A variant and its scale. Most members of a squad look alike.
    pub fn variant(&self, squad: usize, random: &mut Random) -> (Variant, f32) {
        let mut squad = Random::new(squad as u64);
        let chooser = if random.chance(0.75) { &mut squad } else { random };
        self.variants[(chooser.unit().powi(2) * self.variants.len() as f32) as usize]
    }
}

/// Moves a unit that is falling freely, and says whether it has come down.
fn fall(unit: &mut Unit, ground: &HeightField, dt: f32) -> bool {
    let Some(velocity) = &mut unit.flight else { return true };
    velocity.y -= GRAVITY * dt;
    unit.position += *velocity * dt;
    let floor = ground.height_at(unit.position.x, unit.position.z);
    if unit.position.y <= floor {
        (unit.position.y, unit.flight) = (floor, None);
    }
    unit.flight.is_none()
}
