//! Models, and the immutable assets that are packed from them.

mod animation;
mod check;
mod model;

pub(crate) use animation::Key;
pub use animation::{Animation, Interpolation, Track, Values};
pub use model::{Expression, Material, Mesh, Model, MorphTarget, Node, Skin, Texture};
