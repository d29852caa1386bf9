//! The battle on a canvas. The scripts in `site/` own the page, its input and the frame loop.

mod canvas;
mod checks;
mod game;
mod loader;
mod stopwatch;
mod viewer;

use wasm_bindgen::prelude::*;

/// A failure reaches the page as a thrown `Error`.
type Outcome<T = ()> = Result<T, JsError>;

/// Has a panic throw its message. The browser would say only "unreachable".
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
