//! What the user tells the inspected character to do. Orders go by name, so they outlast a reload,
//! and they are given after the game's own, so they win.

use crate::blueprint::{VariableInfo, VariableType};
use crate::{Character, CharacterId, Crowd, Library, Result, Value};
use glam::Vec3;
use indexmap::IndexMap;

/// A value of a variable.
#[derive(Clone, Debug, PartialEq)]
pub enum VariableValue {
    Float(f32),
    Int(i32),
    Bool(bool),
    Vector(Vec3),
    Tag(String),
}

impl VariableValue {
    /// A variable's value now. A trigger has none.
    pub fn read(
        library: &Library,
        character: Character,
        VariableInfo { name, ty, .. }: &VariableInfo,
    ) -> Option<Self> {
        fn get<T: Value>((library, character): (&Library, Character), name: &str) -> Option<T> {
            character.get(library.variable(character.kind(), name).ok()?).ok()
        }
        let live = (library, character);
        match ty {
            VariableType::Float => get(live, name).map(Self::Float),
            VariableType::Int => get(live, name).map(Self::Int),
            VariableType::Bool => get(live, name).map(Self::Bool),
            VariableType::Vector => get(live, name).map(Self::Vector),
            _ => character
                .trace()
                .variables
                .iter()
                .find(|it| it.0 == name)
                .map(|it| Self::Tag(it.1.clone())),
        }
    }

    fn write(&self, crowd: &mut Crowd, id: CharacterId, name: &str) -> Result<()> {
        fn set<T: Value>(crowd: &mut Crowd, id: CharacterId, name: &str, value: T) -> Result<()> {
            let variable = crowd.library().variable(crowd.character(id)?.kind(), name)?;
            crowd.character_mut(id)?.set(variable, value)
        }
        match *self {
            Self::Float(value) => set(crowd, id, name, value),
            Self::Int(value) => set(crowd, id, name, value),
            Self::Bool(value) => set(crowd, id, name, value),
            Self::Vector(value) => set(crowd, id, name, value),
            Self::Tag(ref tag) => {
                let tag = crowd.library().tag(crowd.character(id)?.kind(), tag)?;
                set(crowd, id, name, tag)
            }
        }
    }
}

pub enum Order {
    Fire(String),
    Play(String),
    Stop(String),
}

impl Order {
    fn give(&self, crowd: &mut Crowd, id: CharacterId) -> Result<()> {
        let (library, kind) = (crowd.library(), crowd.character(id)?.kind());
        match self {
            Self::Fire(name) => {
                library.variable(kind, name).and_then(|it| crowd.character_mut(id)?.fire(it))
            }
            Self::Play(name) => library
                .montage(kind, name)
                .and_then(|it| crowd.character_mut(id)?.play(it))
                .map(drop),
            Self::Stop(name) => {
                library.montage(kind, name).and_then(|it| crowd.character_mut(id)?.stop(it))
            }
        }
    }
}

#[derive(Default)]
pub struct Orders {
    /// Variables that keep the user's value at every step.
    pub held: IndexMap<String, VariableValue>,
    /// For the next step only.
    pub once: Vec<Order>,
    /// The variables that have been written over.
    overridden: IndexMap<String, Overridden>,
}

struct Overridden {
    /// The last value that the game gave it.
    own: VariableValue,
    written: VariableValue,
}

impl Orders {
    /// An order that names what a reload has taken away is dropped.
    pub fn give(&mut self, crowd: &mut Crowd, id: CharacterId) {
        self.overridden.retain(|name, Overridden { own, written }| {
            let Some(found) = current(crowd, id, name) else { return false };
            if found != *written {
                *own = found;
            }
            let is_held = self.held.contains_key(name);
            if !is_held {
                _ = own.write(crowd, id, name);
            }
            is_held
        });
        self.held.retain(|name, value| {
            let Some(own) = current(crowd, id, name) else { return false };
            let is_written = value.write(crowd, id, name).is_ok();
            let written = if is_written { value.clone() } else { own.clone() };
            let own = self.overridden.swap_remove(name).map_or(own, |before| before.own);
            self.overridden.insert(name.clone(), Overridden { own, written });
            is_written
        });
        for order in self.once.drain(..) {
            _ = order.give(crowd, id);
        }
    }

    /// Whether the character has a value that is not the game's.
    pub fn holds_any(&self) -> bool {
        !self.overridden.is_empty()
    }

    /// Gives each held variable the game's last value again.
    pub fn give_back(&mut self, crowd: &mut Crowd, id: CharacterId) {
        self.held.clear();
        self.once.clear();
        self.give(crowd, id);
    }
}

fn current(crowd: &Crowd, id: CharacterId, name: &str) -> Option<VariableValue> {
    let (library, character) = (crowd.library(), crowd.character(id).ok()?);
    let variables = &library.info(character.kind()).ok()?.variables;
    VariableValue::read(library, character, variables.iter().find(|it| it.name == name)?)
}
