//! Builds the monsters one at a time, so that the page can show progress in between.

use throng::{CompiledKind, Crowd, bestiary};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

use crate::Outcome;
use crate::canvas::Canvas;
use crate::game::Game;
use crate::viewer::Viewer;

/// The monsters built so far.
#[wasm_bindgen]
#[derive(Default)]
pub struct Loader {
    crowd: Crowd,
}

#[wasm_bindgen]
impl Loader {
    /// One with no monsters yet.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// The monsters to add, in order.
    pub fn names() -> Vec<String> {
        bestiary::NAMES.iter().map(|&name| name.into()).collect()
    }

    /// Generates and compiles a monster.
    pub fn add(&mut self, name: &str) -> Outcome {
        self.crowd.add_compiled(&CompiledKind::new(bestiary::source(name)?)?);
        Ok(())
    }

    /// Opens the GPU, for a battle that has nobody in it yet.
    pub async fn finish(self, canvas: HtmlCanvasElement) -> Outcome<Viewer> {
        Viewer::new(Game::new(self.crowd)?, Canvas::open(canvas).await?)
    }
}
