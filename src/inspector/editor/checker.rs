//! Runs the compiler's checks on the draft whenever it changes, on another thread.

use std::sync::Arc;

use egui::Ui;

use super::completions::Words;
use super::model_cache::ModelCache;
use crate::Result;
use crate::blueprint::Blueprint;
use crate::blueprint::draft::Findings;
use crate::import::LoadOptions;
use crate::inspector::job::Job;
use crate::inspector::live::Live;
use crate::inspector::provenance::Provenance;

#[derive(Default)]
pub struct Checker {
    model: ModelCache,
    /// The draft as it was last seen, and the id of the running asset then.
    seen: Option<(Blueprint, u64)>,
    /// Whether the draft has changed since the last check began.
    is_due: bool,
    job: Option<Job<Result<Findings>>>,
    /// From the last check that ended.
    pub findings: Arc<Findings>,
    /// From the draft as it is now.
    pub words: Arc<Words>,
}

impl Checker {
    pub fn new(model: ModelCache) -> Self {
        Self { model, ..Self::default() }
    }

    /// Takes the results of a check that has ended, and starts the next if one is due. Only one
    /// runs at a time, so quick typing skips drafts.
    pub fn follow(&mut self, ui: &Ui, live: &Live, draft: &Blueprint, options: &LoadOptions) {
        if self
            .seen
            .as_ref()
            .is_none_or(|(seen, version)| seen != draft || *version != live.asset.id)
        {
            self.seen = Some((draft.clone(), live.asset.id));
            self.words = Arc::new(Words::new(draft, live));
            self.is_due =
                matches!(Provenance::of(live.info), Provenance::Blueprint(path) if path.exists());
        }
        if let Some(outcome) = Job::take_finished(&mut self.job) {
            // The count of mistakes has been drawn already.
            ui.request_repaint();
            self.findings = Arc::new(outcome.unwrap_or_else(|error| {
                let mut findings = Findings::default();
                findings.add(error);
                findings
            }));
        }
        if self.job.is_none() && std::mem::take(&mut self.is_due) {
            self.job =
                Some(self.model.start(live, draft, options, |model, draft| Ok(model.check(draft))));
        }
        if self.is_busy() {
            ui.request_repaint();
        }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// The draft with its automatic values measured, or until it has been checked, what is running.
    pub fn measured<'a>(&'a self, live: &'a Live) -> &'a Blueprint {
        self.findings.measured.as_ref().unwrap_or(&live.info.blueprint)
    }
}
