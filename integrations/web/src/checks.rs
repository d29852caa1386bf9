//! What the page's Check button measures.

use throng::program::{Frame, Outputs};
use throng::support::{deviation, replay};
use throng::{cpu, gpu};
use wasm_bindgen::prelude::*;

use crate::Outcome;
use crate::canvas::Canvas;

/// A frame's results, on their way back from the GPU.
#[wasm_bindgen]
pub struct PoseCheck {
    frame: Frame,
    outputs: Outputs,
    read_back: gpu::ReadBack,
}

impl PoseCheck {
    pub(crate) fn start(
        canvas: &Canvas,
        evaluator: &mut gpu::Evaluator,
        frame: Frame,
        outputs: Outputs,
    ) -> Outcome<Self> {
        let mut encoder = canvas.encoder();
        let read_back = evaluator.encode(&mut encoder, &frame, outputs)?.read_back(&mut encoder)?;
        canvas.queue.submit([encoder.finish()]);
        Ok(Self { frame, outputs, read_back })
    }
}

#[wasm_bindgen]
impl PoseCheck {
    /// How many characters are compared.
    #[wasm_bindgen(getter)]
    pub fn characters(&self) -> usize {
        self.frame.len()
    }

    /// The worst distance from either CPU evaluator's result, as a share of a model's diagonal, once
    /// the GPU's results have arrived.
    pub fn deviation(&mut self) -> Outcome<Option<f32>> {
        let Some(found) = self.read_back.poses()? else { return Ok(None) };
        let mut deviations = Vec::new();
        for mut evaluator in [cpu::Evaluator::reference(), cpu::Evaluator::new()] {
            let expected = evaluator.evaluate(&self.frame, self.outputs)?;
            let pairs = self.frame.instances().zip(found.iter().zip(expected.iter()));
            deviations.extend(pairs.map(|(instance, (found, expected))| {
                deviation(&self.frame.assets()[instance.asset], found, expected)
            }));
        }
        // A NaN without its sign sorts above every number, so it is not lost.
        Ok(Some(deviations.into_iter().map(f32::abs).max_by(f32::total_cmp).unwrap_or(0.0)))
    }
}

/// Plays the long replay of the library's tests, and gives its hash.
#[wasm_bindgen(js_name = replayHash)]
pub fn replay_hash() -> u32 {
    replay::long_replay_hash()
}

/// The hash that those tests hold native builds to.
#[wasm_bindgen(js_name = nativeReplayHash)]
pub fn native_replay_hash() -> u32 {
    replay::LONG_REPLAY_HASH
}
