//! Shows a clip, or a small graph, on the inspected character. It has a clock of its own.
//!
//! A kind's asset holds only the clips that its graph plays. Any other, and one that an unsaved edit
//! has changed, is compiled on another thread into an asset of its own, and its pose is copied over.

use egui::Ui;

use super::model_cache::ModelCache;
use super::pose_copy;
use crate::asset::{Asset, ClipId};
use crate::blueprint::{Additive, Blueprint, Clip, Layer, LayerBlend, Reference};
use crate::import::LoadOptions;
use crate::inspector::job::Job;
use crate::inspector::live::Live;
use crate::program::{Blend, BlendMode, Program, Sample};
use crate::{Character, CharacterId, Crowd, Kind, Library, Placement, Result, Spawn, Step};

/// The name of the clip in the blueprint that is compiled for it.
const CLIP: &str = "clip";

pub struct Preview {
    /// Whether an open clip shows on the character.
    pub is_on: bool,
    pub is_playing: bool,
    pub speed: f32,
    /// Seconds into the open clip.
    pub time: f32,
    /// Whether an additive clip is added to the rest pose, and not to the character's own.
    pub adds_to_rest: bool,
    /// The clip that was last open.
    clip: String,
    /// What the page asks for in this frame.
    wanted: Option<Wanted>,
    /// Why the last frame had no pose.
    pub problem: Option<String>,
    model: ModelCache,
    /// The last blueprint that was to be compiled, and the id of the running asset then.
    asked: Option<(Blueprint, u64)>,
    job: Option<Job<Result<Built>>>,
    built: Option<Result<Built>>,
}

enum Wanted {
    Clip,
    Graph(Box<Blueprint>, Vec<(String, f32)>),
}

/// A crowd of one character, whose kind is what is previewed.
struct Built {
    crowd: Crowd,
    kind: Kind,
    id: CharacterId,
}

impl Preview {
    pub fn new(model: ModelCache) -> Self {
        Self {
            is_on: true,
            is_playing: true,
            speed: 1.0,
            time: 0.0,
            adds_to_rest: false,
            clip: String::new(),
            wanted: None,
            problem: None,
            model,
            asked: None,
            job: None,
            built: None,
        }
    }

    /// Shows a clip in this frame. One that was not the last to be open plays from its start.
    pub fn show_clip(&mut self, clip: &str) {
        if self.clip != clip {
            (self.clip, self.time, self.is_playing) = (clip.into(), 0.0, true);
            (self.asked, self.job, self.built, self.problem) = (None, None, None, None);
        }
        self.wanted = self.is_on.then_some(Wanted::Clip);
    }

    /// Shows a blueprint for the kind's model in this frame, with these numbers in its variables.
    /// It is compiled again whenever it changes.
    pub fn play(&mut self, blueprint: Blueprint, values: &[(&str, f32)]) {
        let values = values.iter().map(|&(name, value)| (name.into(), value)).collect();
        self.show_clip("");
        self.wanted = Some(Wanted::Graph(Box::new(blueprint), values));
    }

    /// The character that runs the blueprint last given to [`play`](Self::play), and its library.
    pub fn player(&self) -> Option<(Character<'_>, &Library)> {
        let Built { crowd, id, .. } = self.built.as_ref()?.as_ref().ok()?;
        Some((crowd.character(*id).ok()?, crowd.library()))
    }

    /// Stops at a time of the open clip.
    pub fn scrub(&mut self, time: f32) {
        (self.time, self.is_playing, self.is_on) = (time, false, true);
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// The length of a clip that has been compiled to be previewed.
    pub fn duration(&self, clip: &str) -> Option<f32> {
        let (asset, stored) = self.built_clip().filter(|_| clip == self.clip)?;
        Some(asset.own_clip(stored).duration())
    }

    /// The pose that the page has asked for in this frame, as a program for the character's asset.
    pub fn pose(
        &mut self,
        ui: &Ui,
        live: &Live,
        draft: &Blueprint,
        options: &LoadOptions,
    ) -> Option<Program> {
        self.built = Job::take_finished(&mut self.job).or(self.built.take());
        let dt = ui.input(|input| input.stable_dt).clamp(0.0, 0.25);
        let outcome = match self.wanted.take()? {
            Wanted::Clip => self.clip_pose(dt, live, draft, options),
            Wanted::Graph(blueprint, values) => {
                self.compile(*blueprint, live, draft, options);
                self.graph_pose(dt, &values, live)
            }
        };
        if self.is_playing || self.is_busy() {
            ui.request_repaint();
        }
        self.problem = outcome.as_ref().err().map(|error| match error {
            crate::Error::Input(found) if !found.is_empty() => found[0].cause.clone(),
            other => other.to_string(),
        });
        outcome.ok()?
    }

    fn compile(
        &mut self,
        blueprint: Blueprint,
        live: &Live,
        draft: &Blueprint,
        options: &LoadOptions,
    ) {
        let asked = (blueprint, live.asset.id);
        if self.job.is_some() || self.asked.as_ref() == Some(&asked) {
            return;
        }
        let blueprint = self.asked.insert(asked).0.clone();
        self.job = Some(self.model.start(live, draft, options, move |model, _| {
            let mut crowd = Crowd::new();
            let kind = crowd.add(model.source(blueprint)?)?;
            let id = crowd.spawn(kind, Spawn::at(Placement::IDENTITY))?;
            Ok(Built { crowd, kind, id })
        }));
    }

    fn built_clip(&self) -> Option<(&Asset, ClipId)> {
        let Built { crowd, kind, .. } = self.built.as_ref()?.as_ref().ok()?;
        Some((crowd.library().asset(*kind).ok()?, crowd.library().stored_clip(*kind, CLIP)?))
    }

    fn clip_pose(
        &mut self,
        dt: f32,
        live: &Live,
        draft: &Blueprint,
        options: &LoadOptions,
    ) -> Result<Option<Program>> {
        let wanted = playing_only(draft, &self.clip);
        let stored = live.library.stored_clip(live.character.kind(), &self.clip);
        let running = stored.filter(|_| wanted == playing_only(&live.info.blueprint, &self.clip));
        if running.is_none() {
            self.compile(wanted, live, draft, options);
            self.built
                .iter()
                .try_for_each(|built| built.as_ref().map(drop).map_err(Clone::clone))?;
        }
        let found = running.map(|clip| (live.asset, clip)).or_else(|| self.built_clip());
        let Some((asset, clip)) = found else { return Ok(None) };
        let duration = asset.own_clip(clip).duration();
        let time = match self.is_playing && duration > 0.0 {
            true => (self.time + dt * self.speed).rem_euclid(duration),
            false => self.time.min(duration),
        };
        let program = self.sample(asset, Sample::new(clip, time, 1.0), live)?;
        let program =
            if running.is_some() { program } else { carried_over(&program, asset, live)? };
        self.time = time;
        Ok(Some(program))
    }

    /// A program for `asset` that shows one moment of one of its clips.
    fn sample(&self, asset: &Asset, sample: Sample, live: &Live) -> Result<Program> {
        let (mut program, mut own) = (Program::new(), Program::new());
        let additive = asset.own_clip(sample.clip).additive();
        let mut builder = if additive.is_some() && !self.adds_to_rest {
            live.character.write_program(&mut own)?;
            let below =
                own.character(live.asset, live.character.drawn_placement(), live.library.ground())?;
            pose_copy::begin_with(&mut program, asset, &below)
        } else {
            program.begin(asset)
        };
        if additive.is_some() && self.adds_to_rest {
            builder.rest();
        }
        builder.sample(&[sample]);
        if let Some(space) = additive {
            builder.blend(Blend::new(BlendMode::Additive, 1.0).with_space(space));
        }
        builder.finish()?;
        Ok(program)
    }

    fn graph_pose(
        &mut self,
        dt: f32,
        values: &[(String, f32)],
        live: &Live,
    ) -> Result<Option<Program>> {
        let Some(built) = &mut self.built else { return Ok(None) };
        let Built { crowd, kind, id } = built.as_mut().map_err(|error| error.clone())?;
        for (name, value) in values {
            // The blueprint that declares it may still be compiling.
            if let Ok(variable) = crowd.library().variable::<f32>(*kind, name) {
                crowd.character_mut(*id)?.set(variable, *value)?;
            }
        }
        crowd.update(dt, &mut Step::new())?;
        let mut program = Program::new();
        crowd.character(*id)?.write_program(&mut program)?;
        carried_over(&program, crowd.library().asset(*kind)?, live).map(Some)
    }
}

/// The pose of a program for `asset`, as one for the character's own asset.
fn carried_over(program: &Program, asset: &Asset, live: &Live) -> Result<Program> {
    let (from, mut copy) = (program.character(asset, Placement::IDENTITY, None)?, Program::new());
    pose_copy::begin_with(&mut copy, live.asset, &from).finish()?;
    Ok(copy)
}

/// A blueprint that plays one of another's clips. It has only the keys that decide the clip's pose.
fn playing_only(blueprint: &Blueprint, name: &str) -> Blueprint {
    let plain = |name: &str| {
        let own = blueprint.clips.get(name);
        let animation = own.and_then(|own| own.animation.clone()).unwrap_or_else(|| name.into());
        Clip {
            animation: Some(animation),
            mirror: own.is_some_and(|own| own.mirror),
            ..Clip::default()
        }
    };
    let (own, mut clip) = (blueprint.clips.get(name), plain(name));
    let mut small =
        Blueprint { root_motion: blueprint.root_motion.clone(), ..Blueprint::default() };
    clip.root_motion = own.and_then(|own| own.root_motion.clone());
    clip.additive = own.and_then(|own| own.additive.clone());
    if let Some(Additive { reference: Reference::Pose { clip: other, .. } }) = &mut clip.additive {
        small.clips.insert("reference".into(), plain(other));
        *other = "reference".into();
    }
    let blend = if clip.additive.is_some() { LayerBlend::Additive } else { LayerBlend::Override };
    small.layers.push(Layer { pose: Some(CLIP.into()), blend, ..Layer::default() });
    small.clips.insert(CLIP.into(), clip);
    small
}
