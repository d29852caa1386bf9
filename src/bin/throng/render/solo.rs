//! One character alone, doing only what the command line tells it.

use std::path::Path;
use std::sync::Arc;

use throng::asset::{Asset, Clip, ClipId};
use throng::blueprint::{self, KindInfo, Source};
use throng::glam::{Quat, Vec3};
use throng::program::{Blend, BlendMode, Frame, HeightField, Program, Sample};
use throng::{CharacterId, Crowd, Kind, Library, Montage, Placement, Spawn, Step};

use crate::failure::{Failure, Outcome, printable};
use crate::names::find_clip;
use crate::scene::{Controller, ModelBounds, Orbit, STEP};
use crate::script::{Action, Cues};

/// What the character plays.
#[derive(Clone, Copy)]
pub enum Playback {
    /// The graph, with the actions of `--at`.
    Graph,
    /// The same, with a montage that starts at this time.
    Montage(Montage, f32),
    /// A clip with no graph, looping from time 0.
    Clip(ClipId),
}

/// Has the animation that `--clip` names stored even if the blueprint does not use it, by giving it
/// a montage. A name that fits none is left for [`stored_clip`] to report.
pub fn keep_clip(source: &mut Source, name: &str) {
    const KEPT: &str = "#shown";
    let Source { blueprint, model, .. } = source;
    let names: Vec<&str> = model.animations.iter().map(|animation| &*animation.name).collect();
    let Ok(index) = find_clip(blueprint, &names, name) else { return };
    let described = blueprint.clips.get(name);
    let (mut montage, mut layer) = (blueprint::Montage::default(), blueprint::Layer::default());
    montage.clip = described.map_or(format!("#{index}"), |_| name.to_owned()).as_str().into();
    montage.slot = KEPT.into();
    layer.slot = Some(KEPT.into());
    if described.is_some_and(|clip| clip.additive.is_some()) {
        layer.blend = blueprint::LayerBlend::Additive;
    }
    blueprint.montages.insert(KEPT.into(), montage);
    blueprint.layers.push(layer);
}

/// The clip that `--clip` names in the kind that was read from `source`.
pub fn stored_clip(library: &Library, kind: Kind, source: &Path, name: &str) -> Outcome<ClipId> {
    let (KindInfo { animations, blueprint, .. }, asset) =
        (library.info(kind)?, library.asset(kind)?);
    let names: Vec<&str> = animations.iter().map(|animation| &*animation.name).collect();
    let found = find_clip(blueprint, &names, name).map_err(|cause| Failure::file(source, cause))?;
    // An animation may be stored whole, as a difference and mirrored, under several names.
    let entry = blueprint.clips.get(name);
    let wanted = entry.map_or((false, false), |clip| (clip.additive.is_some(), clip.mirror));
    let misfits = |&clip: &ClipId| {
        let way = |it: &Clip| (it.additive().is_some(), it.name() != names[found]);
        asset.clip(clip).is_ok_and(|it| way(it) != wanted)
    };
    let stored = animations[found].clips.iter().copied().min_by_key(misfits);
    let missing = || Failure::file(source, format!("it does not store `{}`", printable(name)));
    stored.ok_or_else(missing)
}

pub struct Solo {
    kind: Kind,
    asset: Arc<Asset>,
    model_bounds: ModelBounds,
    spawn: Spawn,
    playback: Playback,
    /// The earliest first.
    actions: Vec<(f64, Action)>,
    /// How many of `actions` have been taken.
    taken: usize,
    time: f64,
    /// How far root motion has lifted the character above the ground.
    altitude: f32,
    character: Option<CharacterId>,
}

impl Solo {
    pub fn new(crowd: &Crowd, kind: Kind, cues: &Cues, playback: Playback) -> Outcome<Self> {
        let library = crowd.library();
        let mut actions = cues.actions(library, kind)?;
        if let Playback::Montage(montage, time) = playback {
            let place = actions.partition_point(|(other, _)| *other <= time.into());
            actions.insert(
                place,
                (time.into(), Box::new(move |character| character.play(montage).map(drop))),
            );
        }
        let asset = library.asset(kind)?.clone();
        let (model_bounds, spawn) = (ModelBounds::of(&asset)?, cues.spawn(library, kind)?);
        Ok(Self {
            kind,
            asset,
            model_bounds,
            spawn,
            playback,
            actions,
            taken: 0,
            time: 0.0,
            altitude: 0.0,
            character: None,
        })
    }

    /// Where the clip is, in seconds from its first key. Its very end shows before it loops.
    fn clip_time(&self, clip: &Clip) -> f32 {
        let (time, duration) = (self.time as f32, clip.duration());
        if time <= duration + STEP * 0.1 || duration == 0.0 { time } else { time % duration }
    }

    /// Where a clip's own travel has taken the character.
    fn carried_by(&self, clip: &Clip, scale: f32) -> Placement {
        let root = clip.root_at(self.clip_time(clip));
        Placement {
            position: Vec3::new(root.x, root.y, root.z) * scale,
            rotation: Quat::from_rotation_y(root.yaw),
            scale,
        }
    }
}

impl Controller for Solo {
    fn radius(&self, _: usize) -> f32 {
        self.model_bounds.size.length() * 10.0
    }

    fn populate(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        _: usize,
        seed: u64,
    ) -> Outcome {
        let id = crowd.spawn(self.kind, self.spawn.seed(seed))?;
        crowd.character_mut(id)?.teleport(self.model_bounds.stand(Placement::IDENTITY, ground))?;
        (self.character, self.taken, self.time) = (Some(id), 0, 0.0);
        self.altitude = 0.0;
        Ok(())
    }

    fn direct(&mut self, crowd: &mut Crowd, dt: f32) -> Outcome {
        let now = self.time + f64::from(STEP) * 0.01;
        while let Some((_, action)) = self.actions.get(self.taken).filter(|(time, _)| *time <= now)
            && let Some(id) = self.character
        {
            action(&mut crowd.character_mut(id)?)?;
            self.taken += 1;
        }
        self.time += f64::from(dt);
        Ok(())
    }

    fn react(&mut self, crowd: &mut Crowd, step: &Step, ground: &HeightField, _: f32) -> Outcome {
        let Some(id) = self.character else { return Ok(()) };
        let mut character = crowd.character_mut(id)?;
        let stood = character.as_ref().placement();
        let placement = match self.playback {
            Playback::Clip(clip) => self.carried_by(self.asset.clip(clip)?, stood.scale),
            _ => step.root_motions().fold(stood, |at, (_, motion)| motion.apply(at)),
        };
        self.altitude = match self.playback {
            Playback::Clip(_) => placement.position.y,
            _ => self.altitude + (placement.position.y - stood.position.y),
        };
        let mut placement = self.model_bounds.stand(placement, ground);
        placement.position.y += self.altitude;
        Ok(character.set_placement(placement)?)
    }

    fn viewpoint(&self) -> Orbit {
        let size = self.model_bounds.size;
        Orbit {
            target: Vec3::Y * size.y * 0.5,
            yaw: -35.0,
            pitch: 10.0,
            distance: size.length() * 1.5,
        }
    }

    fn override_frame(&self, frame: &mut Frame) -> Outcome {
        let (Playback::Clip(clip), Some(mut instance)) = (self.playback, frame.instances().next())
        else {
            return Ok(());
        };
        let mut program = Program::new();
        let mut pose = program.begin(&self.asset);
        pose.rest();
        let stored = self.asset.clip(clip)?;
        pose.sample(&[Sample::new(clip, self.clip_time(stored), 1.0)]);
        pose.blend(match stored.additive() {
            Some(space) => Blend::new(BlendMode::Additive, 1.0).with_space(space),
            None => Blend::default(),
        });
        pose.finish()?;
        (instance.asset, instance.held) = (0, false);
        Ok(frame.begin(std::slice::from_ref(&self.asset), 1)[0].push(&instance, &program)?)
    }
}
