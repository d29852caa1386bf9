//! Evaluates frames on the CPU.
//!
//! [`Evaluator`] is the fast way, with SIMD and threads. [`Evaluator::reference`] gives the plain
//! definition of each instruction, which the others are tested against. A [`Poser`] finds single
//! joints of single characters.

mod feet;
mod poser;
mod poses;
mod reach;
mod reference;
mod simd;
mod steps;

use std::sync::Arc;

pub use poser::{Moments, Poser};
pub use poses::{PaletteMatrix, Pose, Poses, SkinnedVertex};
use poses::{Place, Results};
#[cfg(feature = "inspector")]
pub(crate) use reference::Machine as ReferenceMachine;
use simd::SkinPlan;

use crate::error::Result;
use crate::program::{Frame, Outputs};

/// A thread takes no fewer characters than this, so that sharing them out costs little.
const CHARACTERS_A_JOB: usize = 32;

/// Poses frames on rayon's current thread pool, with the widest SIMD that the CPU has.
///
/// ```
/// use throng::cpu::Evaluator;
/// use throng::program::{Frame, Outputs};
///
/// # let frame = Frame::new();
/// let mut evaluator = Evaluator::new();
/// for pose in evaluator.evaluate(&frame, Outputs::default().with_vertices())?.iter() {
///     println!("{} matrices, {} vertices", pose.palette().len(), pose.vertices().len());
/// }
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Evaluator {
    plain: bool,
    poses: Poses,
    /// For each of the last skinned frame's assets, with the id of its geometry.
    skin_plans: Vec<(u64, Arc<SkinPlan>)>,
}

impl Evaluator {
    /// The fast evaluator.
    pub fn new() -> Self {
        Self::default()
    }

    /// The reference evaluator: scalar, several times slower, and the same bits on every CPU.
    pub fn reference() -> Self {
        Self { plain: true, ..Self::default() }
    }

    /// Poses every character of `frame`. It fails only if the results do not fit in memory.
    pub fn evaluate(&mut self, frame: &Frame, outputs: Outputs) -> Result<&Poses> {
        if outputs.vertices && !self.plain {
            self.plan_skinning(frame);
        }
        let (places, results) = self.poses.lay_out(frame, outputs)?;
        let job = |places: &[Place], results: Results| {
            if self.plain {
                reference::evaluate(frame, places, results);
            } else {
                simd::evaluate(frame, &self.skin_plans, places, results);
            }
        };
        share_out(places, results, &job);
        Ok(&self.poses)
    }

    fn plan_skinning(&mut self, frame: &Frame) {
        if self
            .skin_plans
            .iter()
            .map(|(id, _)| *id)
            .eq(frame.assets().iter().map(|asset| asset.geometry.id()))
        {
            return;
        }
        let mut known: rustc_hash::FxHashMap<_, _> = self.skin_plans.drain(..).collect();
        self.skin_plans.extend(frame.assets().iter().map(|asset| {
            let id = asset.geometry.id();
            (id, Arc::clone(known.entry(id).or_insert_with(|| Arc::new(SkinPlan::new(asset)))))
        }));
    }
}

fn share_out(places: &[Place], mut results: Results, job: &(impl Fn(&[Place], Results) + Sync)) {
    if places.len() < 2 * CHARACTERS_A_JOB || rayon::current_num_threads() == 1 {
        return job(places, results);
    }
    let (left, right) = places.split_at(places.len() / 2);
    let left_results = results.split_off(left);
    rayon::join(|| share_out(left, left_results, job), || share_out(right, results, job));
}
