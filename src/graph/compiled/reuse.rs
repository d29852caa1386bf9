//! Compiled stances, weapons and variants.

use super::Symbol;
use crate::graph::expression::{Condition, Formula, Scope};

/// Chooses a character's stance from its variables.
#[derive(Debug)]
pub(crate) struct Linking {
    pub stances: Vec<Symbol>,
    pub default: u16,
    /// The value of the tag variable that names the weapon.
    pub weapon: Formula,
    pub drawn: Condition,
    /// For each value of `weapon`, its stowed and its drawn stances, the best match first.
    pub options: Vec<[Vec<StanceOption>; 2]>,
}

#[derive(Debug)]
pub(crate) struct StanceOption {
    pub style: Condition,
    pub stance: u16,
}

impl Linking {
    /// Whether a weapon that has a stance is drawn.
    pub fn is_armed(&self, scope: &Scope) -> bool {
        let weapon = self.options.get(self.weapon.whole(scope) as usize);
        self.drawn.holds(scope) && weapon.is_some_and(|[_, drawn]| !drawn.is_empty())
    }

    pub fn stance(&self, scope: &Scope) -> u16 {
        let weapon = self.options.get(self.weapon.whole(scope) as usize);
        let options = weapon.map_or(&[][..], |both| &both[usize::from(self.drawn.holds(scope))]);
        let best = options.iter().find(|option| option.style.holds(scope));
        best.map_or(self.default, |option| option.stance)
    }
}

/// Meshes are given as indices into the graph's mesh sets.
#[derive(Debug)]
pub(crate) struct Variant {
    pub name: Symbol,
    /// Everything that some variant shows and another may not.
    pub optional: usize,
    /// The first whose condition holds shows.
    pub bodies: Vec<(Condition, usize)>,
    /// All whose condition holds show.
    pub shown: Vec<(Condition, usize)>,
    /// Shares of [`Self::FULL_TINT`].
    pub tint: [u32; 3],
    pub scale: f32,
    /// The tag variables that the variant sets at a spawn: each one's word, and its value.
    pub style: Vec<(u16, u32)>,
    /// An index, or `NONE`.
    pub profile: u16,
}

impl Variant {
    pub const FULL_TINT: u32 = 1 << 16;

    /// A character's own tint times this one's, as opaque RGBA.
    #[inline]
    pub fn tinted(&self, own: [u8; 3]) -> [u8; 4] {
        let channel =
            |i: usize| ((self.tint[i] * u32::from(own[i]) + Self::FULL_TINT / 2) >> 16) as u8;
        [channel(0), channel(1), channel(2), u8::MAX]
    }

    #[inline(always)]
    pub fn hidden_parts(&self, mesh_sets: &[u64], scope: &Scope) -> u64 {
        let body = self.bodies.iter().find(|(condition, _)| condition.holds(scope));
        let mut hidden = mesh_sets[self.optional] & !body.map_or(0, |&(_, set)| mesh_sets[set]);
        for (condition, set) in &self.shown {
            hidden &= if condition.holds(scope) { !mesh_sets[*set] } else { u64::MAX };
        }
        hidden
    }
}
