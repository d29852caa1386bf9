//! What the user tells the inspected character to do. Orders go by name, so they outlast a reload,
//! and they are given after the scene's own, so they win.

use indexmap::IndexMap;
use throng::blueprint::{VariableInfo, VariableType};
use throng::glam::Vec3;
use throng::{CharacterId, Crowd, Result, Value};

use super::live::Live;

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
    pub fn read(live: &Live, VariableInfo { name, ty, .. }: &VariableInfo) -> Option<Self> {
        fn get<T: Value>(live: &Live, name: &str) -> Option<T> {
            live.character.get(live.library.variable(live.character.kind(), name).ok()?).ok()
        }
        match ty {
            VariableType::Float => get(live, name).map(Self::Float),
            VariableType::Int => get(live, name).map(Self::Int),
            VariableType::Bool => get(live, name).map(Self::Bool),
            VariableType::Vector => get(live, name).map(Self::Vector),
            _ => live
                .trace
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
}

impl Orders {
    /// An order that names what a reload has taken away is dropped.
    pub fn give(&mut self, crowd: &mut Crowd, id: CharacterId) {
        self.held.retain(|name, setting| setting.write(crowd, id, name).is_ok());
        for order in self.once.drain(..) {
            let _ = order.give(crowd, id);
        }
    }
}
