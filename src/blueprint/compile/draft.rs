//! Checks a blueprint again and again while it is edited, against a model that is read once.

use std::path::PathBuf;

use super::{Compiler, finish_model, sizes_fit, standard};
use crate::asset::{AssetBuilder, Model};
use crate::blueprint::load::{load_model, own_assets};
use crate::blueprint::report::{Report, WARNING};
use crate::blueprint::{Blueprint, Source, auto, expression};
use crate::graph::compiled::Symbols;
use crate::graph::expression::functions::HELPERS;
use crate::import::{LoadOptions, Loaded};
use crate::{Diagnostic, Error, Result};

/// The names that any expression can read.
pub const BUILT_IN: &[&str] = &expression::BUILT_IN;

/// The name of each function that an expression can call, and how it is written.
pub fn functions() -> impl Iterator<Item = (&'static str, String)> {
    let helpers = HELPERS
        .iter()
        .map(|own| (own.name, format!("{}({})", own.name, own.parameters.join(", "))));
    helpers.chain(expression::SPECIAL.map(|(name, usage)| (name, usage.replace('`', ""))))
}

/// What the compiler makes of a blueprint.
#[derive(Default)]
pub struct Findings {
    pub mistakes: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The blueprint, with each `"auto"` and each curve of a joint measured.
    pub measured: Option<Blueprint>,
    /// Of each of the model's animations, in seconds.
    pub durations: Vec<f32>,
}

impl Findings {
    pub fn add(&mut self, error: Error) {
        let found = match error {
            Error::Input(found) => found,
            other => vec![Diagnostic::new("", other.to_string())],
        };
        for found in found {
            match found.cause.strip_prefix(WARNING).map(String::from) {
                Some(cause) => self.warnings.push(Diagnostic { cause, ..found }),
                None => self.mistakes.push(found),
            }
        }
    }
}

/// A model with its clip files joined, and with no textures.
pub struct DraftModel {
    loaded: Loaded,
    finished: Option<Finished>,
}

/// The model with the mirror images, outfits and attachments of the last blueprint.
struct Finished {
    model_keys: String,
    builder: Option<AssetBuilder>,
    found: Error,
    files: Vec<PathBuf>,
}

impl DraftModel {
    /// Reads the model and the clip files that a blueprint names.
    pub fn load(blueprint: &Blueprint, options: &LoadOptions) -> Result<Self> {
        let mut own = Self::inputs(blueprint);
        own.sets.clone_from(&blueprint.sets);
        own.origin.files = options.files.fresh();
        let assets = options.assets.clone().or_else(|| own_assets(&own));
        let mut loaded = load_model(&own, assets.as_deref())?;
        auto::complete(&mut own, &mut loaded, assets.as_deref())?;
        Ok(Self::of_loaded(loaded))
    }

    pub fn new(model: Model, files: Vec<PathBuf>) -> Self {
        Self::of_loaded(Loaded { model, files, ..Loaded::default() })
    }

    fn of_loaded(mut loaded: Loaded) -> Self {
        loaded.warnings.clear();
        loaded.model.textures.clear();
        loaded.model.materials.clear();
        loaded.model.meshes.iter_mut().for_each(|mesh| mesh.material = None);
        Self { loaded, finished: None }
    }

    /// The keys of a blueprint that decide what [`load`](Self::load) reads.
    pub fn inputs(blueprint: &Blueprint) -> Blueprint {
        let Blueprint { model, assets, clip_files, turn, origin, .. } = blueprint;
        Blueprint {
            model: model.clone(),
            assets: assets.clone(),
            clip_files: clip_files.clone(),
            turn: *turn,
            origin: origin.clone(),
            ..Blueprint::default()
        }
    }

    /// Every file that has been read.
    pub fn files(&self) -> &[PathBuf] {
        self.finished.as_ref().map_or(&self.loaded.files, |finished| &finished.files)
    }

    /// Runs every check of the compiler, and packs nothing.
    pub fn check(&mut self, mut blueprint: Blueprint) -> Findings {
        let spans = self.loaded.model.animations.iter().map(|animation| animation.span());
        let mut findings = Findings {
            durations: spans.map(|(start, end)| end - start).collect(),
            ..Findings::default()
        };
        auto::adopt_sets(&mut blueprint, &self.loaded);
        if let Err(error) = self.measure(&mut blueprint) {
            findings.add(error);
            return findings;
        }
        findings.warnings.append(&mut self.loaded.warnings);
        standard::complete(&mut blueprint);
        let mut report = Report::new(&blueprint.origin);
        let finished = sizes_fit(&blueprint, &mut report).then(|| self.finish(&blueprint));
        finished.iter().for_each(|finished| findings.add(finished.found.clone()));
        match finished.and_then(|finished| finished.builder.clone()) {
            Some(builder) => {
                let symbols = &mut Symbols::default();
                let compiler = Compiler::new(&blueprint, builder, report, symbols);
                let outcome = Compiler { only_checks: true, ..compiler }.run(String::new());
                outcome.err().into_iter().for_each(|error| findings.add(error));
            }
            None => findings.add(report.into_error()),
        }
        findings.measured = Some(blueprint);
        findings
    }

    /// Joins a blueprint to a copy of the model.
    pub fn source(&mut self, mut blueprint: Blueprint) -> Result<Source> {
        self.measure(&mut blueprint)?;
        self.loaded.warnings.clear();
        let (name, warnings, files, retargeted) = Default::default();
        let model = self.loaded.model.clone();
        Ok(Source { name, blueprint, model, warnings, files, retargeted, is_bare: false })
    }

    fn measure(&mut self, blueprint: &mut Blueprint) -> Result<()> {
        // The model has these already.
        (blueprint.clip_files, blueprint.turn) = (Vec::new(), 0.0);
        auto::complete(blueprint, &mut self.loaded, None)
    }

    fn finish(&mut self, blueprint: &Blueprint) -> &Finished {
        let model_keys = blueprint.model_keys();
        self.finished.take_if(|finished| finished.model_keys != model_keys);
        self.finished.get_or_insert_with(|| {
            let mut origin = blueprint.origin.clone();
            origin.mistakes.clear();
            let (mut loaded, mut report) = (self.loaded.clone(), Report::new(&origin));
            finish_model(blueprint, &mut loaded, &mut report);
            let builder =
                AssetBuilder::new(loaded.model).map_err(|error| report.absorb("model", error));
            Finished {
                model_keys,
                builder: builder.ok(),
                found: report.into_error(),
                files: loaded.files,
            }
        })
    }
}
