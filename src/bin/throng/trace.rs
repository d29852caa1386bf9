//! `throng trace`: what one character's graph decides, a line for each step.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use throng::blueprint::{VariableInfo, VariableType};
use throng::trace::{Trace, TracedClip, TracedRequest, TracedState, TracedStep};
use throng::{Character, Crowd, Event, Placement, RootMotion, Step};

use crate::failure::{Outcome, printable};
use crate::json::{number, placement};
use crate::script::{self, Script};
use crate::source;

/// Prints what a blueprint's graph decides, step by step
#[derive(clap::Args)]
pub struct Args {
    /// A blueprint, a model file or a built-in monster's name
    source: PathBuf,
    /// How long to run for
    #[arg(long, value_name = "S", value_parser = script::seconds)]
    seconds: f64,
    #[command(flatten)]
    script: script::Args,
    /// Prints a line of JSON for each step
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut crowd = Crowd::new();
    let kind = source::load(&mut crowd, &args.source)?;
    let declared = crowd.library().info(kind)?.variables.clone();
    let mut out = BufWriter::new(io::stdout().lock());
    Script::new(crowd, kind, &args.script)?.advance_to(args.seconds, |time, character, step| {
        match args.json {
            true => crate::json::write_line(&mut out, &as_json(time, character, step, &declared))?,
            false => as_text(time, character, step)
                .iter()
                .try_for_each(|line| writeln!(out, "{}", printable(line)))?,
        }
        Ok(())
    })?;
    Ok(out.flush()?)
}

fn root_motion(step: &Step) -> RootMotion {
    step.root_motions().next().map(|(_, motion)| motion).unwrap_or_default()
}

fn motion_json(motion: RootMotion) -> Value {
    json!({
        "translation": motion.translation.to_array().map(number),
        "rotation": motion.rotation().to_array().map(number),
    })
}

fn as_json(time: f64, character: Character, step: &Step, declared: &[VariableInfo]) -> Value {
    fn table<'a>(entries: impl Iterator<Item = (&'a str, Value)>) -> Map<String, Value> {
        entries.map(|(name, value)| (name.to_owned(), value)).collect()
    }
    let (trace, motion) = (character.trace(), root_motion(step));
    let variable = |&(name, ref text): &(_, String)| {
        // A tag is a string even if it is called `1` or `true`.
        let is_tag = declared.iter().any(|it| it.name == name && it.ty == VariableType::Tag);
        let parsed = serde_json::from_str(text).ok().filter(|_| !is_tag);
        (name, parsed.unwrap_or_else(|| text.as_str().into()))
    };
    // A machine can run twice, and then the one that is not on its way out is told.
    let is_told = |state: &&TracedState| {
        !state.fading_out
            || trace.states.iter().all(|it| it.machine != state.machine || it.fading_out)
    };
    let layers = trace.layers.iter();
    let layers = layers.map(
        |layer| json!({"name": layer.name, "weight": number(layer.weight), "mask": layer.mask}),
    );
    let owner = trace.requests.iter().find(|request| Some(request.id) == trace.displacement_owner);
    json!({
        "time": (time * 1e9).round() / 1e9,
        "states": table(trace.states.iter().filter(is_told).map(|state| (state.machine, state.state.into()))),
        "clips": trace.clips.iter().map(clip_json).collect::<Value>(),
        "events": step.events().map(event_json).collect::<Value>(),
        "root_motion": motion_json(motion),
        "placement": placement(character.placement()),
        "requests": trace.requests.iter().map(request_json).collect::<Value>(),
        "displacement_owner": owner.map(|request| request.montage),
        "layers": layers.collect::<Value>(),
        "blend_spaces": table(trace.blend_spaces.iter().map(|&(name, at)| (name, json!(at.map(number))))),
        "variables": table(trace.variables.iter().map(variable)),
        "curves": table(trace.curves.iter().map(|&(name, value)| (name, number(value)))),
        "tags": trace.tags,
        "stance": character.stance(),
        "meshes": trace.meshes,
        "inertializing": number(trace.inertializing),
        "steps": trace.steps.iter().map(step_json).collect::<Value>(),
        "expressions": table(trace.expressions.iter().map(|&(name, weight)| (name, number(weight)))),
    })
}

fn step_json(step: &TracedStep) -> Value {
    json!({
        "name": step.name, "weight": number(step.weight), "stride": step.stride.map(number),
        "yaw": step.angles.map(|[yaw, _]| number(yaw)), "pitch": step.angles.map(|[_, pitch]| number(pitch)),
    })
}

/// What follows the layers, leaving out whatever changes nothing.
fn procedural_text(trace: &Trace) -> impl Iterator<Item = String> {
    let inertia =
        (trace.inertializing > 0.0).then(|| format!("inertializing {:.2}s", trace.inertializing));
    let steps = trace.steps.iter().filter_map(|step| match (step.angles, step.stride) {
        (Some([0.0, 0.0]), _) => None,
        (Some([yaw, pitch]), _) => Some(format!("{} yaw {yaw:.1} pitch {pitch:.1}", step.name)),
        _ if step.weight == 0.0 => None,
        (_, Some(stride)) if stride != 1.0 => {
            Some(format!("{} x{:.2} stride {stride:.2}", step.name, step.weight))
        }
        _ => Some(format!("{} x{:.2}", step.name, step.weight)),
    });
    let face = trace.expressions.iter().map(|(name, weight)| format!("face {name} x{weight:.2}"));
    inertia.into_iter().chain(steps).chain(face)
}

fn clip_json(clip: &TracedClip) -> Value {
    json!({
        "clip": clip.clip, "layer": clip.layer, "time": number(clip.time as f32), "weight": number(clip.weight),
        "source": clip.source, "visible": clip.visible, "fading_out": clip.fading_out,
    })
}

fn event_json(event: Event) -> Value {
    json!({
        "kind": event.kind.as_str(), "name": event.name, "detail": event.detail, "weight": number(event.weight),
        "fading_out": event.fading_out, "request": event.request.map(u32::from),
    })
}

fn request_json(request: &TracedRequest) -> Value {
    json!({
        "id": u32::from(request.id), "montage": request.montage, "slot": request.slot, "layer": request.layer,
        "mask": request.mask, "weight": number(request.weight), "priority": request.priority,
        "root_motion": request.root_motion, "cause": request.cause, "waiting": request.waiting,
        "time_left": request.progress.map(|own| number(own.time_left)),
        "travel_left": request.progress.map(|own| motion_json(own.travel_left)),
    })
}

/// A line for the step, and an indented one for each event.
fn as_text(time: f64, character: Character, step: &Step) -> Vec<String> {
    let (trace, motion) = (character.trace(), root_motion(step));
    let Trace { states, clips, requests, curves, displacement_owner, .. } = &trace;
    let mut parts = vec![format!("{time:7.3}")];
    parts.extend(states.iter().map(|state| format!("{}={}", state.machine, state.state)));
    parts.extend(character.stance().map(|stance| format!("stance={stance}")));
    parts.extend(clips.iter().map(|clip| {
        let covered = if clip.visible { "" } else { " hidden" };
        format!("[{}] {} {:.2}s x{:.2}{covered}", clip.layer, clip.clip, clip.time, clip.weight)
    }));
    parts.extend(requests.iter().map(|request| {
        let mask = request.mask.map(|mask| format!("/{mask}")).unwrap_or_default();
        let owns = if *displacement_owner == Some(request.id) { " owns displacement" } else { "" };
        let waits = if request.waiting { " waiting" } else { "" };
        format!("<{} in {}{mask}{owns}{waits}>", request.montage, request.slot)
    }));
    parts.extend(
        curves
            .iter()
            .filter(|curve| curve.1 != 0.0)
            .map(|(name, value)| format!("{name}={value:.2}")),
    );
    parts.extend(procedural_text(&trace));
    if motion != RootMotion::default() {
        let (offset, yaw) = (motion.translation, motion.yaw.to_degrees());
        let rise = if offset.y == 0.0 { String::new() } else { format!(" y {:.3}", offset.y) };
        parts.push(format!("moved x {:.3}{rise} z {:.3} yaw {yaw:.1}", offset.x, offset.z));
    }
    if character.placement() != Placement::IDENTITY {
        parts.push(script::whereabouts(character.placement()));
    }
    let events = step.events().map(|event| {
        let detail =
            if event.detail.is_empty() { String::new() } else { format!(" ({})", event.detail) };
        format!("           {} {}{detail}", event.kind.as_str(), event.name)
    });
    [parts.join("  ")].into_iter().chain(events).collect()
}
