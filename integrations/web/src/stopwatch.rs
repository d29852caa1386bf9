//! Times the stages of a frame by the browser's clock, since `std::time` has none here.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;

    /// The page's table of stage times.
    #[wasm_bindgen(typescript_type = "{ record(stage: string, milliseconds: number): void }")]
    pub type StageTimes;

    #[wasm_bindgen(method)]
    pub fn record(this: &StageTimes, stage: &str, milliseconds: f64);
}

pub struct Stopwatch<'a> {
    times: &'a StageTimes,
    since: f64,
}

impl<'a> Stopwatch<'a> {
    pub fn start(times: &'a StageTimes) -> Self {
        Self { times, since: now() }
    }

    /// Records the time since the last stage ended.
    pub fn end(&mut self, stage: &str) {
        self.times.record(stage, now() - self.since);
        self.since = now();
    }
}
