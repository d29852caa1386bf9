//! A kind's whole model, which the crowd does not keep, for checks and previews of unsaved edits.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::blueprint::draft::DraftModel;
use crate::blueprint::{Blueprint, Source};
use crate::import::LoadOptions;
use crate::inspector::job::Job;
use crate::inspector::live::Live;
use crate::inspector::provenance::Provenance;
use crate::inspector::watch::{Stamp, stamp};
use crate::{Error, Result};

/// The model is read by the first job that needs it, and again only when its files have changed.
#[derive(Clone, Default)]
pub struct ModelCache(Arc<Mutex<Option<Cached>>>);

struct Cached {
    from: ModelSource,
    /// The id of the running asset when the files were last looked at.
    version: u64,
    stamps: Vec<(PathBuf, Stamp)>,
    model: DraftModel,
}

#[derive(PartialEq)]
enum ModelSource {
    /// The keys of the blueprint that name the model's files.
    Named(Box<Blueprint>),
    File(PathBuf),
    #[cfg(feature = "bestiary")]
    BuiltIn(String),
}

impl ModelSource {
    fn of(live: &Live, draft: &Blueprint) -> Result<Self> {
        let lacks = |cause: &str| Err(Error::Argument(cause.into()));
        match Provenance::of(live.info) {
            Provenance::Blueprint(_) => Ok(Self::Named(Box::new(DraftModel::inputs(draft)))),
            Provenance::Model(path) => Ok(Self::File(path.to_owned())),
            #[cfg(feature = "bestiary")]
            Provenance::BuiltIn(name) => Ok(Self::BuiltIn(name.to_owned())),
            Provenance::Cooked(_) => lacks("a cooked kind has only the clips that its graph plays"),
            Provenance::Code => {
                lacks("a kind that was built in code keeps only the clips that its graph plays")
            }
        }
    }

    fn load(&self, draft: &Blueprint, options: &LoadOptions) -> Result<DraftModel> {
        let source = match self {
            Self::Named(_) => return DraftModel::load(draft, options),
            Self::File(path) => Source::load(path, options)?,
            #[cfg(feature = "bestiary")]
            Self::BuiltIn(name) => crate::bestiary::source(name)?,
        };
        Ok(DraftModel::new(source.model, source.files))
    }
}

impl ModelCache {
    /// Runs `work` on another thread, with the model that `draft` names and with the draft.
    pub fn start<T: Send + 'static>(
        &self,
        live: &Live,
        draft: &Blueprint,
        options: &LoadOptions,
        work: impl FnOnce(&mut DraftModel, Blueprint) -> Result<T> + Send + 'static,
    ) -> Job<Result<T>> {
        let (from, version) = (ModelSource::of(live, draft), live.asset.id);
        let (cache, mut draft, options) = (self.clone(), draft.clone(), options.clone());
        Job::start(move || {
            let (from, mut cache) = (from?, cache.0.lock().unwrap_or_else(PoisonError::into_inner));
            let is_current = |own: &Cached| {
                own.from == from
                    && (own.version == version
                        || own.stamps.iter().all(|(path, known)| stamp(path) == *known))
            };
            let cached = match cache.take().filter(is_current) {
                Some(cached) => Cached { version, ..cached },
                None => Cached {
                    model: from.load(&draft, &options)?,
                    from,
                    version,
                    stamps: Vec::new(),
                },
            };
            let Cached { model, stamps, .. } = cache.insert(cached);
            draft.origin.files = options.files.fresh();
            let outcome = work(model, draft);
            for path in model.files() {
                if stamps.iter().all(|(known, _)| known != path) {
                    stamps.push((path.clone(), stamp(path)));
                }
            }
            outcome
        })
    }
}
