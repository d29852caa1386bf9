//! The renderer, judged by its pictures.

mod agreement;
mod scenery;
mod studio;
mod surfaces;
