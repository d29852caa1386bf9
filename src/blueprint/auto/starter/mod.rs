//! Writes a first blueprint for a model: commented, and working as it stands.

mod facing;
mod graph;
mod samples;
mod text;

use std::path::{Path, PathBuf};

use super::clip_files::holds_clips;
use super::complete;
use crate::asset::{AssetBuilder, Model};
use crate::blueprint::{Blueprint, ClipFile};
use crate::import::analysis::Skeleton;
use crate::import::{FileSystem, Loaded, files};
use crate::{Diagnostic, Error, Result};
use graph::Graph;
use text::{Text, list, quoted};

/// How many folders deep clips are looked for.
const FOLDER_DEPTH: usize = 3;

/// The text of a blueprint for a loaded model, which it names by the path `model`, and whose
/// other files it looks for under `assets`, if given.
///
/// Idle, locomotion, jump, fall, attack, hit and death are guessed from the clips' names, and masks
/// from the rig. Sync markers and blend samples are measured from the feet.
///
/// ```no_run
/// let loaded = throng::import::load("art/wolf.glb", &Default::default())?;
/// let text = throng::blueprint::starter(loaded, "art/wolf.glb", None)?;
/// std::fs::write("wolf.toml", text).unwrap();
/// # Ok::<(), throng::Error>(())
/// ```
pub fn starter(loaded: Loaded, model: &str, assets: Option<&str>) -> Result<String> {
    let starter = Starter { assets: assets.map(str::to_owned), ..Starter::new(model) };
    starter.write(loaded).map(|(text, _)| text)
}

/// The files that a [`starter`] blueprint names. Their paths start from its `folder`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Starter {
    /// Where the blueprint will lie. By default it is the current folder.
    pub folder: PathBuf,
    /// The model's file.
    pub model: String,
    /// Another folder that the model's textures and buffers may lie under.
    pub assets: Option<String>,
    /// Files of clips, or folders with such files in or under them.
    pub clip_files: Vec<String>,
}

impl Starter {
    /// For a model that brings its own clips.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), ..Self::default() }
    }

    /// Reads the clip files, and gives the blueprint's text with every warning: the model's own,
    /// and then those about the clips.
    pub fn write(&self, mut loaded: Loaded) -> Result<(String, Vec<Diagnostic>)> {
        let clip_files: Vec<String> =
            self.clip_files.iter().flat_map(|written| self.with_subfolders(written)).collect();
        self.add_clips(&clip_files, &mut loaded)?;
        let Loaded { mut model, mut warnings, sets, files, .. } = loaded;
        let file = files.first().map_or(Path::new(&self.model), PathBuf::as_path);
        // What could never be packed gets no blueprint.
        AssetBuilder::new(model.clone()).map_err(|error| error.in_file(file))?;

        let mut text = Text::default();
        text.line(
            "# A starter blueprint, guessed from the model. Times are seconds and angles degrees.",
        );
        text.line("# Check it with `throng inspect`, and watch it with `throng view`.");
        text.line(format!("format = 1\nmodel = {}", quoted(&self.model)));
        self.assets.iter().for_each(|assets| text.line(format!("assets = {}", quoted(assets))));
        let degrees = facing::turn_forward(&mut model);
        if degrees != 0.0 {
            text.line(format!("turn = {degrees}  # so that it faces +Z"));
        }
        suggest_hiding(&model, &mut text);
        text.line("\n# Clips from other files, or folders of them, are retargeted to this rig:");
        text.line(match clip_files.is_empty() {
            true => "# clip_files = [\"Walking.fbx\", \"more_clips\"]".into(),
            false => format!("clip_files = {}", list(clip_files.iter().map(|file| quoted(file)))),
        });
        if sets.is_empty() {
            Graph::new(&Skeleton::new(&model), &mut text).write();
        } else {
            let names: Vec<_> = sets.iter().map(|set| quoted(&set.name)).collect();
            text.line(format!("\n# The model brings these animation sets: {}.", names.join(", ")));
            text.line(
                "# Those with standard names make a ready state machine; the rest play on request.",
            );
            text.line("[[layers]]\npose = \"standard\"");
        }
        if !model.animations.iter().any(graph::has_motion) {
            let problem =
                Diagnostic::new("", "it has no clips that move, so the starter stands still");
            warnings.push(problem.with_mend("give files of clips with `--clips`").in_file(file));
        }
        Ok((text.0, warnings))
    }

    /// A blueprint's folder of clips stands for the files directly in it, so each is listed.
    fn with_subfolders(&self, written: &str) -> Vec<String> {
        let top = FileSystem::default().resolve(&self.folder, written);
        let clips = FileSystem::default().under(&top, FOLDER_DEPTH, holds_clips);
        let below = |clip: &PathBuf| {
            let parts = clip.parent()?.strip_prefix(&top).ok()?.iter().map(|part| part.to_str());
            let top = Some(written.trim_end_matches('/'));
            Some([top].into_iter().chain(parts).collect::<Option<Vec<_>>>()?.join("/"))
        };
        let mut folders: Vec<String> = clips.iter().filter_map(below).collect();
        folders.sort();
        folders.dedup();
        if folders.is_empty() { vec![written.to_owned()] } else { folders }
    }

    /// Joins the clips to the model as loading the blueprint will.
    fn add_clips(&self, clip_files: &[String], loaded: &mut Loaded) -> Result<()> {
        let mut blueprint = Blueprint::default();
        let file = self.folder.join(format!("{}.toml", files::stem(Path::new(&self.model))));
        blueprint.origin.file = Some(file);
        blueprint.clip_files = clip_files.iter().cloned().map(ClipFile::Path).collect();
        let assets =
            self.assets.as_ref().map(|assets| FileSystem::default().resolve(&self.folder, assets));
        complete(&mut blueprint, loaded, assets.as_deref()).map_err(|error| match error {
            // The blueprint does not exist yet, so its keys are no help.
            Error::Input(mut found) => {
                let in_blueprint = found.iter_mut().filter(|own| own.file == blueprint.origin.file);
                in_blueprint.for_each(|own| *own = Diagnostic::new("", &own.cause));
                Error::Input(found)
            }
            other => other,
        })
    }
}

fn suggest_hiding(model: &Model, text: &mut Text) {
    let props = model.meshes.iter().filter(|mesh| mesh.skin.is_none() && mesh.primitive == 0);
    let props: Vec<_> = props.map(|mesh| quoted(&model.nodes[mesh.node].name)).collect();
    if !props.is_empty() && !model.skins.is_empty() {
        text.line(format!("\n# Rigid meshes that can be left out:\n# hide = {}", list(props)));
    }
}
