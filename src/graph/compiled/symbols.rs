//! Names as numbers, so that handles and events carry no strings and outlive a reload.

use indexmap::IndexSet;

/// A name of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

/// Why a request was refused, and the other names that need no blueprint.
const BUILT_IN: [&str; 6] = ["", "blocked", "outranked", "no clip", "stopped", "partner"];

impl Symbol {
    pub const EMPTY: Self = Self(0);
    pub const BLOCKED: Self = Self(1);
    pub const OUTRANKED: Self = Self(2);
    pub const NO_CLIP: Self = Self(3);
    pub const STOPPED: Self = Self(4);
    pub const PARTNER: Self = Self(5);
}

/// Every name of a kind. A reload adds to them, so a symbol never changes its meaning.
#[derive(Clone, Debug)]
pub(crate) struct Symbols(IndexSet<String>);

impl Default for Symbols {
    fn default() -> Self {
        Self(BUILT_IN.map(String::from).into())
    }
}

impl Symbols {
    pub fn intern(&mut self, name: &str) -> Symbol {
        self.find(name).unwrap_or_else(|| Symbol(self.0.insert_full(name.to_owned()).0 as u32))
    }

    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.0.get_index_of(name).map(|index| Symbol(index as u32))
    }

    pub fn all(&self) -> impl Iterator<Item = Symbol> {
        (0..self.0.len() as u32).map(Symbol)
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        &self.0[symbol.0 as usize]
    }
}
