//! `throng pose`: one character's joints and skinned vertices, from a real evaluator.

mod nodes;
mod print;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use throng::asset::{Asset, AssetBuilder, ClipId, ClipOptions};
use throng::blueprint::Source;
use throng::program::{Frame, Instance, Outputs, Program, Sample};
use throng::{Crowd, Detail, cpu, gpu};

use crate::adapter::{Backend, Gpu, unless_unusable};
use crate::failure::{Failure, Outcome, printable, warn};
use crate::names::find_clip;
use crate::render::solo::stored_clip;
use crate::script::{self, Script};
use crate::source;
use nodes::WatchedNodes;
use print::Posed;

/// Nothing is printed while a graph runs, so a longer run would look like a hang.
const MOST_STEPS: f64 = 1e7;

/// Prints one character's joints and skinned vertices.
#[derive(clap::Args)]
pub struct Args {
    /// A model file, a blueprint, or a built-in monster's name.
    source: PathBuf,
    /// Skips the graph and samples this clip, by name or index, on its file's own time axis.
    #[arg(long, value_name = "NAME|INDEX")]
    clip: Option<String>,
    /// A time in seconds. Repeat it for several poses.
    #[arg(long = "time", value_name = "T", default_value = "0", allow_negative_numbers = true)]
    times: Vec<f64>,
    #[command(flatten)]
    script: script::Args,
    /// The evaluator. By default the GPU, or the CPU if there is no adapter that runs the kernel.
    #[arg(long)]
    backend: Option<Backend>,
    /// Prints a line of JSON for each time.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    if let Some(time) = args.times.iter().find(|time| !time.is_finite()) {
        return Err(Failure::Usage(format!("--time must be finite, not {time}")));
    }
    if args.clip.is_some() && args.script.has_cues() {
        return Err(Failure::Usage(
            "--clip skips the graph, so --at, --follow, --variant, --profile and --period can do nothing"
                .into(),
        ));
    }
    let mut source = source::open(&args.source)?;
    let names: Vec<String> = source.model.nodes.iter().map(|node| node.name.clone()).collect();
    let nodes = WatchedNodes::add_to(&mut source.model);
    let skips_graph = args.clip.is_some() || (source.is_bare && !args.script.has_cues());
    let (asset, frames) =
        if skips_graph { sample_clip(&args, source)? } else { run_graph(&args, source)? };

    let mut evaluator = Evaluator::new(args.backend)?;
    let mut out = BufWriter::new(io::stdout().lock());
    for (frame, &time) in frames.iter().zip(&args.times) {
        let mut posed = evaluator
            .pose(frame, |backend, pose| Posed::new(time, backend, &asset, &nodes, &names, pose))?;
        let placement = frame.instances().next().map(|instance| instance.placement);
        posed.placement = placement.filter(|_| args.script.follow);
        if args.json { posed.write_json(&mut out)? } else { posed.write_table(&mut out)? }
    }
    Ok(out.flush()?)
}

/// A frame for each time, in the order they were given.
fn run_graph(args: &Args, source: Source) -> Outcome<(Arc<Asset>, Vec<Frame>)> {
    let mut order: Vec<usize> = (0..args.times.len()).collect();
    order.sort_by(|&a, &b| args.times[a].total_cmp(&args.times[b]));
    if args.times[order[0]] < 0.0 {
        return Err(Failure::Usage(
            "a blueprint runs from time 0, so --time cannot be less".into(),
        ));
    }
    if args.times.iter().any(|time| time / args.script.dt() > MOST_STEPS) {
        let cause = format!("--time is more than {MOST_STEPS} steps away (give a longer --dt)");
        return Err(Failure::Usage(cause));
    }
    let mut crowd = Crowd::new();
    let kind = source::add(&mut crowd, source)?;
    let asset = crowd.library().asset(kind)?.clone();
    let mut script = Script::new(crowd, kind, &args.script)?;
    let mut frames = vec![Frame::new(); order.len()];
    for index in order {
        script.advance_to(args.times[index], |_, _, _| Ok(()))?;
        script.crowd.write_frame(&Detail::default(), &mut frames[index])?;
    }
    Ok((asset, frames))
}

/// A frame for each time, of `--clip` or else of the rest pose.
fn sample_clip(args: &Args, source: Source) -> Outcome<(Arc<Asset>, Vec<Frame>)> {
    let (clip, asset) = match &args.clip {
        Some(name) if source.is_cooked() => cooked_clip(args, source, name)?,
        _ => packed_clip(args, source)?,
    };
    let frames =
        args.times.iter().map(|&time| frame(&asset, clip, time)).collect::<Outcome<_>>()?;
    Ok((asset, frames))
}

/// A cooked file has a clip only as its blueprint plays it.
fn cooked_clip(args: &Args, source: Source, name: &str) -> Outcome<(Option<ClipId>, Arc<Asset>)> {
    let mut crowd = Crowd::new();
    let kind = source::add(&mut crowd, source)?;
    let (library, asset) = (crowd.library(), crowd.library().asset(kind)?);
    let clip = stored_clip(library, kind, &args.source, name)?;
    if asset.clip(clip)?.additive().is_some() {
        let cause = format!("it stores `{}` only as a difference", printable(name));
        return Err(Failure::file(&args.source, cause));
    }
    Ok((Some(clip), asset.clone()))
}

/// The model alone, with `--clip` as its source has it.
fn packed_clip(args: &Args, source: Source) -> Outcome<(Option<ClipId>, Arc<Asset>)> {
    let Source { blueprint, mut model, warnings, .. } = source;
    warnings.iter().for_each(warn);
    let in_source = |cause: &dyn std::fmt::Display| Failure::file(&args.source, cause);
    let names: Vec<&str> = model.animations.iter().map(|clip| clip.name.as_str()).collect();
    let animation = args.clip.as_deref().map(|name| find_clip(&blueprint, &names, name));
    let animation = animation.transpose().map_err(|cause| in_source(&cause))?;
    let entry = args.clip.as_ref().and_then(|name| blueprint.clips.get(name));
    let pack = || {
        if let Some(index) = animation.filter(|_| entry.is_some_and(|clip| clip.mirror)) {
            model.animations[index] = throng::import::mirrored(&model, index)?;
        }
        let mut builder = AssetBuilder::new(model)?;
        let clip = animation.map(|index| builder.add_clip(index, ClipOptions::default()));
        Ok::<_, throng::Error>((clip.transpose()?, builder.build()?))
    };
    let (clip, asset) = pack().map_err(|error| in_source(&error))?;
    asset.warnings().iter().for_each(|found| warn(in_source(found)));
    Ok((clip, asset))
}

fn frame(asset: &Arc<Asset>, clip: Option<ClipId>, time: f64) -> Outcome<Frame> {
    let (mut frame, mut program) = (Frame::new(), Program::new());
    let mut builder = program.begin(asset);
    match clip {
        None => builder.rest(),
        Some(clip) => {
            let stored = asset.clip(clip)?;
            let time = (time as f32 - stored.start()).clamp(0.0, stored.duration());
            builder.sample(&[Sample::new(clip, time, 1.0)]);
        }
    }
    builder.finish()?;
    frame.begin(std::slice::from_ref(asset), 1)[0].push(&Instance::new(0, 0), &program)?;
    Ok(frame)
}

struct Evaluator {
    asked: Option<Backend>,
    /// None if the CPU evaluator is used.
    on_gpu: Option<(Gpu, gpu::Evaluator)>,
    on_cpu: cpu::Evaluator,
}

impl Evaluator {
    fn new(asked: Option<Backend>) -> Outcome<Self> {
        let open = |gpu: Gpu| {
            let evaluator = gpu::Evaluator::new(&gpu.device).map_err(Failure::from);
            unless_unusable(asked, evaluator.map(|evaluator| (gpu, evaluator)))
        };
        let on_gpu = Gpu::for_backend(asked)?.map_or(Ok(None), open)?;
        Ok(Self { asked, on_gpu, on_cpu: cpu::Evaluator::new() })
    }

    /// Evaluates a frame of one character, and lends its pose to `read`.
    fn pose<T>(&mut self, frame: &Frame, read: impl FnOnce(Backend, cpu::Pose) -> T) -> Outcome<T> {
        let outputs = Outputs::default().with_vertices();
        let no_pose = || Failure::Run("the evaluator returned no pose".into());
        if let Some((gpu, evaluator)) = &mut self.on_gpu {
            let mut evaluate = || {
                let mut encoder = gpu.encoder();
                let mut results =
                    evaluator.encode(&mut encoder, frame, outputs)?.read_back(&mut encoder)?;
                gpu.run(encoder)?;
                results.poses()?.ok_or_else(no_pose)
            };
            if let Some(poses) = unless_unusable(self.asked, evaluate())? {
                return Ok(read(Backend::Gpu, poses.get(0).ok_or_else(no_pose)?));
            }
            self.on_gpu = None;
        }
        Ok(read(Backend::Cpu, self.on_cpu.evaluate(frame, outputs)?.get(0).ok_or_else(no_pose)?))
    }
}
