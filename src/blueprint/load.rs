//! Finds the blueprint and the model that a path stands for.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::report::Report;
use super::{Blueprint, Layer, Montage, Node, Select, auto, compile};
use crate::asset::Model;
use crate::graph::compiled::Symbols;
use crate::import::{self, LoadOptions, Loaded, Retargeted, files};
use crate::{Diagnostic, Result, limits};

/// A blueprint with its model, ready to be [added to a crowd](crate::Crowd::add).
///
/// The clips of its `clip_files` have joined the model, and each `"auto"` has become a plain value.
/// Later changes to its fields are checked when it is added, but nothing is read or measured again.
///
/// ```no_run
/// use throng::blueprint::Source;
/// use throng::import::LoadOptions;
///
/// let source = Source::load("grunt.toml", &LoadOptions::default())?;
/// println!("{} clips", source.model.animations.len());
/// let grunt = throng::Crowd::new().add(source)?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// What the kind will be called.
    pub name: String,
    /// Its names are checked when it is added to a crowd.
    pub blueprint: Blueprint,
    /// With every clip that the blueprint can name.
    pub model: Model,
    /// What was odd about the files.
    pub warnings: Vec<Diagnostic>,
    /// Every file that it was read from, the one that was asked for first.
    pub files: Vec<PathBuf>,
    /// Which joint drives which, for each file of clips.
    pub(crate) retargeted: Vec<Retargeted>,
    /// Whether it is a model alone, with a blueprint made up to play its clips.
    pub is_bare: bool,
}

impl Source {
    /// A blueprint for a model in memory. The blueprint's own `model` is not read.
    pub fn new(name: &str, blueprint: Blueprint, model: Model) -> Result<Self> {
        let assets = own_assets(&blueprint);
        Self::complete(name, blueprint, Loaded { model, ..Loaded::default() }, assets.as_deref())
    }

    /// Reads a blueprint (`.toml`) and its model, a cooked file (`.throng`), a server model with
    /// its animation sets, or a bare model.
    pub fn load(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        let (path, name) = (path.as_ref(), files::stem(path.as_ref()));
        let (files, assets) = (options.files.fresh(), options.assets.as_deref());
        if files::has_extension(path, "throng") {
            return Self::from_cooked(&files.read(path)?, path);
        }
        if files::has_extension(path, "toml") {
            let read_text = |file: &Path| files.read_text(file);
            let blueprint =
                Blueprint::parse_what_fits(&read_text(path)?, path, files.clone(), &read_text)?;
            let assets = options.assets.clone().or_else(|| own_assets(&blueprint));
            let mut loaded = load_model(&blueprint, assets.as_deref())?;
            loaded.files.insert(0, path.to_owned());
            loaded.files.extend_from_slice(&blueprint.origin.parents);
            return Self::complete(&name, blueprint, loaded, assets.as_deref());
        }
        let loaded = import::load_from(&files, path, assets)?;
        let is_bare = loaded.sets.is_empty();
        let mut blueprint = if is_bare { clip_player(&loaded.model) } else { Blueprint::default() };
        blueprint.origin.file = Some(path.to_owned());
        blueprint.origin.files = files;
        Ok(Self { is_bare, ..Self::complete(&name, blueprint, loaded, assets)? })
    }

    fn complete(
        name: &str,
        mut blueprint: Blueprint,
        mut loaded: Loaded,
        assets: Option<&Path>,
    ) -> Result<Self> {
        auto::adopt_sets(&mut blueprint, &loaded);
        auto::complete(&mut blueprint, &mut loaded, assets)?;
        ask_for_mesh_files(&mut blueprint);
        let Loaded { model, warnings, files, retargeted, .. } = loaded;
        let source = Self {
            name: name.to_owned(),
            blueprint,
            model,
            warnings,
            files,
            retargeted,
            is_bare: false,
        };
        if !source.blueprint.origin.mistakes.is_empty() {
            // This fails, and tells the other mistakes along with these.
            compile(source.clone(), &mut Symbols::default())?;
        }
        Ok(source)
    }
}

/// The compiler reads the files of attachments and outfits. A host is asked for them now, so that one call asks
/// for everything, and only their bytes are kept.
fn ask_for_mesh_files(blueprint: &mut Blueprint) {
    if blueprint.origin.files.is_disk() {
        return;
    }
    blueprint.origin.files = blueprint.origin.files.fresh();
    let attached = blueprint.attachments.values().filter_map(|own| own.model.as_ref());
    let worn = blueprint.outfits.values().map(|own| &own.model);
    for file in
        attached.take(limits::PARTS).chain(worn.take(limits::PARTS)).collect::<IndexSet<_>>()
    {
        // The compiler reports a failure, at its place in the blueprint.
        _ = blueprint.origin.load(file);
    }
}

pub(super) fn own_assets(blueprint: &Blueprint) -> Option<PathBuf> {
    Some(blueprint.origin.resolve(blueprint.assets.as_deref()?))
}

pub(super) fn load_model(blueprint: &Blueprint, assets: Option<&Path>) -> Result<Loaded> {
    let (origin, mut report) = (&blueprint.origin, Report::new(&blueprint.origin));
    match blueprint.model.as_deref().map(|model| origin.resolve(model)) {
        None => report.error("", "it names no model", "add `model = \"monster.glb\"`"),
        Some(file) if !origin.files.exists(&file) => {
            let cause = format!("no such file: {}", file.display());
            report.error("model", cause, "the path starts from the blueprint's folder");
        }
        Some(file) => match import::load_from(&origin.files, &file, assets) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => report.absorb("model", error),
        },
    }
    Err(report.into_error())
}

/// Loops the animation that the integer `clip` picks, and has a montage for each.
fn clip_player(model: &Model) -> Blueprint {
    const BLEND: f32 = 0.2;
    let mut blueprint = Blueprint::default();
    let mut select = Select { input: "clip".into(), crossfade: Some(BLEND), ..Select::default() };
    for index in 0..model.animations.len() {
        let name = auto::clip_name(model, index);
        let (clip, slot) = (name.as_str().into(), "clips".into());
        let montage =
            Montage { clip, slot, blend_in: BLEND, blend_out: BLEND, ..Montage::default() };
        blueprint.montages.insert(name.clone(), montage);
        select.cases.insert(index.to_string(), name);
    }
    blueprint.variables.insert("clip".into(), 0.into());
    blueprint.nodes.insert("#clips".into(), Node::Select(select));
    blueprint.layers = vec![
        Layer { name: Some("base".into()), pose: Some("#clips".into()), ..Layer::default() },
        Layer { slot: Some("clips".into()), ..Layer::default() },
    ];
    blueprint
}
