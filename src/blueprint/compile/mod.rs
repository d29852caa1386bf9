//! Checks a blueprint against its model and turns its names into indices.
//!
//! A mistake is reported and replaced by something harmless, so one run finds them all. Each file
//! here adds the methods for one part of the format to [`Compiler`].

mod clips;
#[cfg(feature = "inspector")]
pub(crate) mod draft;
mod layers;
mod machine;
mod masks;
mod mesh_files;
mod meshes;
mod mirrors;
mod montages;
mod nodes;
mod outfits;
mod players;
mod procedural;
mod program_size;
mod stances;
mod standard;
mod usage;
mod variables;
mod variants;
mod warps;

use std::collections::HashMap;

use indexmap::IndexSet;

#[cfg(feature = "inspector")]
pub(crate) use masks::MaskJoints;

use super::report::Report;
use super::{Blueprint, KindInfo, Source};
use crate::asset::{AssetBuilder, JointId};
use crate::graph::compiled::{Graph, Mask, Symbol, Symbols, Timeline};
use crate::graph::expression::Vocabulary;
use crate::graph::winding::Winding;
use crate::import::Loaded;
use crate::{Result, limits};

pub(crate) struct Compiled {
    pub graph: Graph,
    pub info: KindInfo,
}

pub(crate) fn compile(source: Source, symbols: &mut Symbols) -> Result<Compiled> {
    Ok(compile_watching(source, symbols, |_| ())?.0)
}

/// Compiles a source whose model is cooked. Unlike [`compile`], it reaches no importer.
pub(crate) fn compile_cooked(source: Source, symbols: &mut Symbols) -> Result<Compiled> {
    Ok(compile_with(source, symbols, check_cooked, |_| ())?.0)
}

/// Also gives what `watch` makes of the finished model, before the blueprint adds to its asset.
pub(super) fn compile_watching<T>(
    source: Source,
    symbols: &mut Symbols,
    watch: fn(&AssetBuilder) -> T,
) -> Result<(Compiled, T)> {
    let finish = if source.is_cooked() { check_cooked } else { finish_model };
    compile_with(source, symbols, finish, watch)
}

/// Makes every change that a blueprint asks of its model. A cooked file holds the result, so
/// whatever reads files, vertices or keys belongs here or in the asset's builder.
fn finish_model(blueprint: &Blueprint, loaded: &mut Loaded, report: &mut Report) {
    mirrors::add(blueprint, &mut loaded.model, report);
    outfits::add(blueprint, loaded, report);
    procedural::attach(blueprint, loaded, report);
    meshes::remove(blueprint.hide.as_slice(), &mut loaded.model, report);
}

fn check_cooked(blueprint: &Blueprint, loaded: &mut Loaded, report: &mut Report) {
    if loaded.model.cooked.as_ref().is_none_or(|own| own.model_keys != blueprint.model_keys()) {
        let cause = "`hide`, `outfits`, `attachments` and `mirror` cannot be changed once cooked";
        report.error("", cause, "change the source, and cook it again");
    }
}

fn compile_with<T>(
    source: Source,
    symbols: &mut Symbols,
    finish: fn(&Blueprint, &mut Loaded, &mut Report),
    watch: fn(&AssetBuilder) -> T,
) -> Result<(Compiled, T)> {
    let Source { name, mut blueprint, model, warnings, files, .. } = source;
    // A moved box must not change the fingerprint.
    blueprint.layout.clear();
    standard::complete(&mut blueprint);
    let mut report = Report::new(&blueprint.origin);
    if !sizes_fit(&blueprint, &mut report) {
        return Err(report.into_error());
    }
    let mut loaded = Loaded { model, warnings, files, ..Loaded::default() };
    finish(&blueprint, &mut loaded, &mut report);
    let Loaded { model, mut warnings, files, .. } = loaded;
    let asset = match AssetBuilder::new(model) {
        Ok(asset) => asset,
        Err(error) => {
            report.absorb("model", error);
            return Err(report.into_error());
        }
    };
    let watched = watch(&asset);
    let mut compiled = Compiler::new(&blueprint, asset, report, symbols).run(name)?;
    let packing = compiled.graph.asset.warnings().iter().cloned();
    warnings.extend(packing.map(|found| match &blueprint.origin.file {
        Some(file) => found.in_file(file),
        None => found,
    }));
    compiled.info.warnings.extend(warnings);
    compiled.info.files = files;
    // The kind must not keep a host's files alive.
    compiled.info.blueprint.origin.files = Default::default();
    Ok((compiled, watched))
}

/// A checksum of what decides when a character needs an update.
fn fingerprint(blueprint: &Blueprint, timelines: &[Timeline]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&serde_json::to_vec(blueprint).unwrap_or_default());
    for timeline in timelines {
        let marks = timeline.marks.iter().map(|mark| mark.time);
        let markers = timeline.markers.iter().map(|marker| marker.time);
        let travel = timeline.velocity.iter().flat_map(|own| own.to_array().map(f64::from));
        for number in marks.chain(markers).chain(travel).chain([timeline.duration]) {
            hasher.update(&number.to_le_bytes());
        }
    }
    hasher.finalize()
}

/// Refuses tables that are too long before any time is spent on them.
fn sizes_fit(blueprint: &Blueprint, report: &mut Report) -> bool {
    let tables = [
        ("variables", blueprint.variables.len(), limits::ENTRIES),
        ("masks", blueprint.masks.len(), limits::MASKS),
        ("clips", blueprint.clips.len(), limits::CLIPS),
        ("nodes", blueprint.nodes.len(), limits::GRAPH_NODES),
        ("slots", blueprint.slots.len(), limits::SIGNALS),
        ("montages", blueprint.montages.len(), limits::ENTRIES),
        ("sets", blueprint.sets.len(), limits::ENTRIES),
        ("stances", blueprint.stances.len(), limits::CHOICES),
        ("weapons", blueprint.weapons.len(), limits::ENTRIES),
        ("variants", blueprint.variants.len(), limits::ENTRIES),
        ("profiles", blueprint.profiles.len(), limits::ENTRIES),
    ];
    !tables.map(|(key, count, limit)| report.within(key, key, count, limit)).contains(&false)
}

struct Compiler<'a> {
    blueprint: &'a Blueprint,
    report: Report<'a>,
    symbols: &'a mut Symbols,
    asset: AssetBuilder,
    vocabulary: Vocabulary,
    /// The joint whose mask weights decide each clip's share of root motion.
    root_joint: Option<JointId>,
    masks: Vec<Mask>,
    clips: clips::Clips,
    nodes: nodes::Nodes,
    slots: Vec<layers::PlacedSlot>,
    sync_groups: IndexSet<Symbol>,
    /// Each stance's line of descent, itself first.
    lineages: Vec<Vec<usize>>,
    mesh_sets: meshes::MeshSets,
    /// The joints of each name.
    joints: HashMap<String, Vec<JointId>>,
    /// Whether it ends with its report as an error, before any clip or mesh is packed.
    only_checks: bool,
}

impl<'a> Compiler<'a> {
    fn new(
        blueprint: &'a Blueprint,
        asset: AssetBuilder,
        mut report: Report<'a>,
        symbols: &'a mut Symbols,
    ) -> Self {
        let mut joints = HashMap::<_, Vec<_>>::new();
        for joint in asset.rig().joints() {
            joints.entry(asset.rig().name(joint).to_owned()).or_default().push(joint);
        }
        Self {
            vocabulary: variables::vocabulary(blueprint, &mut report),
            clips: clips::Clips::new(asset.model()),
            nodes: nodes::Nodes::new(),
            root_joint: None,
            only_checks: false,
            masks: Vec::new(),
            slots: Vec::new(),
            sync_groups: IndexSet::new(),
            lineages: Vec::new(),
            mesh_sets: meshes::MeshSets::default(),
            blueprint,
            report,
            symbols,
            asset,
            joints,
        }
    }

    fn run(mut self, name: String) -> Result<Compiled> {
        let blueprint = self.blueprint;
        let (event_threshold, max_blends) = self.settings();
        self.describe_clips();
        self.compile_masks();
        let linking = self.linking();
        let root = self.root();
        let slots = self.slots();
        let mut requests = self.montages();
        let at_spawn = self.assignments("spawn", &blueprint.event_graph.spawn);
        let each_step = self.assignments("update", &blueprint.event_graph.update);
        let time_scale = self.number("settings.time_scale", &blueprint.settings.time_scale).into();
        let variants = self.variants();
        let profiles = self.profiles();
        let mut procedural = self.procedural();
        let max_blends = self.blends_that_fit(root, &procedural, max_blends);
        self.check_stances();
        self.check_unused_nodes();
        self.connect_signals(&mut requests.montages);
        let (mesh_sets, mesh_names) = (self.assign_parts(), self.mesh_names());
        if self.report.has_errors() || self.only_checks {
            return Err(self.report.into_error());
        }
        let mut info = self.info(name, root, &requests.montages);
        let winding =
            self.asset.measured().and_then(|own| own.winding.as_ref()).map(Winding::of_measured);
        let asset = match self.asset.build() {
            Ok(asset) => asset,
            Err(error) => {
                self.report.absorb("model", error);
                return Err(self.report.into_error());
            }
        };
        for timeline in &mut self.clips.timelines {
            let clip = asset.own_clip(timeline.clip);
            (timeline.travels, timeline.velocity) = (clip.travels(), clip.steady_velocity());
            timeline.find_sync_intervals();
        }
        procedural.measure_limbs(&asset);
        let warp_records = warps::finish(&mut requests.montages, &self.clips, &asset);
        procedural.winding = winding.unwrap_or_else(|| Winding::new(&asset));
        info.warnings = self.report.into_warnings();
        let mut graph = Graph {
            dependencies: Default::default(),
            fingerprint: fingerprint(blueprint, &self.clips.timelines),
            root_motion: blueprint.root_motion.as_ref().map(|root| root.mode).unwrap_or_default(),
            travels: self.clips.timelines.iter().any(|timeline| timeline.travels)
                || requests.montages.iter().any(|montage| montage.warp.is_some()),
            warp_records,
            vocabulary: self.vocabulary,
            timelines: self.clips.timelines,
            masks: self.masks,
            nodes: self.nodes.all,
            node_names: self.nodes.names,
            sync_groups: self.sync_groups.into_iter().collect(),
            montages: requests.montages,
            automatic: requests.automatic,
            any_automatic: requests.any_automatic,
            idle_breaks: requests.idle_breaks,
            asset,
            at_spawn,
            each_step,
            root,
            slots,
            linking,
            variants,
            profiles,
            mesh_sets,
            procedural,
            mesh_names,
            event_threshold,
            max_blends,
            time_scale,
        };
        graph.analyse();
        Ok(Compiled { graph, info })
    }

    fn settings(&mut self) -> (f32, u16) {
        let settings = &self.blueprint.settings;
        let threshold = self.report.unit("settings.event_threshold", settings.event_threshold);
        (threshold, self.cap("settings.max_blends", settings.max_blends) as u16)
    }

    fn cap(&mut self, place: &str, cap: u32) -> u32 {
        if !(1..=limits::BLENDS).contains(&(cap as usize)) {
            let cause = format!("{cap} is outside the limit of 1 to {}", limits::BLENDS);
            self.report.error(place, cause, "write a number in that range");
        }
        cap
    }

    fn joint(&mut self, place: &str, name: &str) -> Option<JointId> {
        match self.joints.get(name).map(Vec::as_slice) {
            Some(&[joint]) => return Some(joint),
            Some(several) => {
                let cause = format!("{} joints are called `{name}`", several.len());
                self.report.error(place, cause, "give them different names in the model");
            }
            None => {
                let rig = self.asset.rig();
                self.report.unknown(
                    place,
                    "joint",
                    name,
                    rig.joints().map(|joint| rig.name(joint)),
                );
            }
        }
        None
    }
}
