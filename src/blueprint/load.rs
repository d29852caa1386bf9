//! Finds the blueprint and the model that a path stands for.

use std::path::Path;

use super::report::Report;
use super::{Blueprint, Layer, Montage, Node, Select};
use crate::asset::Model;
use crate::import::{self, files};
use crate::{Diagnostic, Result};

/// Everything that the compiler needs.
pub(crate) struct Source {
    pub name: String,
    pub blueprint: Blueprint,
    pub model: Model,
    pub warnings: Vec<Diagnostic>,
}

impl Source {
    /// Reads a blueprint and its model, or a bare model, which gets a blueprint that plays its clips.
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let import::Loaded { model, warnings, .. } = import::load(path)?;
            let mut blueprint = clip_player(&model);
            blueprint.origin.file = Some(path.to_owned());
            return Ok(Self { name, blueprint, model, warnings });
        }
        let blueprint = Blueprint::parse_what_fits(&import::read_text(path)?, path)?;
        let mut report = Report::new(&blueprint.origin);
        match blueprint.model.as_deref().map(|model| files::resolve(files::folder_of(path), model))
        {
            None => report.error("", "it names no model", "add `model = \"monster.glb\"`"),
            Some(file) if !file.exists() => {
                let cause = format!("no such file: {}", file.display());
                report.error("model", cause, "the path starts from the blueprint's folder");
            }
            Some(file) => match import::load(file) {
                Ok(import::Loaded { model, warnings, .. }) => {
                    return Ok(Self { name, blueprint, model, warnings });
                }
                Err(error) => report.absorb("model", error),
            },
        }
        Err(report.into_error())
    }
}

/// Loops the animation that the integer `clip` picks, and has a montage for each.
fn clip_player(model: &Model) -> Blueprint {
    const BLEND: f32 = 0.2;
    let mut blueprint = Blueprint::default();
    let mut select = Select { input: "clip".into(), crossfade: Some(BLEND), ..Select::default() };
    for (index, animation) in model.animations.iter().enumerate() {
        let by_index = format!("#{index}");
        let is_usable = !animation.name.is_empty()
            && !animation.name.starts_with(['#', '@'])
            && model.animations.iter().filter(|other| other.name == animation.name).count() == 1;
        let name = if is_usable { &animation.name } else { &by_index };
        let (clip, slot) = (name.as_str().into(), "clips".into());
        let montage =
            Montage { clip, slot, blend_in: BLEND, blend_out: BLEND, ..Montage::default() };
        blueprint.montages.insert(name.clone(), montage);
        select.cases.insert(index.to_string(), name.clone());
    }
    blueprint.variables.insert("clip".into(), 0.into());
    blueprint.nodes.insert("#clips".into(), Node::Select(select));
    blueprint.layers = vec![
        Layer { name: Some("base".into()), pose: Some("#clips".into()), ..Layer::default() },
        Layer { slot: Some("clips".into()), ..Layer::default() },
    ];
    blueprint
}
