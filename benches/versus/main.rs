//! Throng's side of `scripts/bench-peers`, which builds the peers and passes their paths.
//!
//! In each round Throng plays a frame and evaluates it, then the peer evaluates the same clips at the
//! same times and weights. Both sides' poses are compared before any time counts.

mod protocol;

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use clap::Parser;
use protocol::{Answer, Clip, Figure, Joint, Play, Turn};
use serde::Serialize;
use throng::Crowd;
use throng::asset::{Animation, Asset, Model, Values};
use throng::cpu::{Evaluator, Pose};
use throng::glam::{Affine3A, Mat4, Vec3};
use throng::program::{Frame, Outputs};
use throng::support::deviation;
use throng::support::workload::{self, Horde, Workload};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Characters whose poses are compared.
const CHECKED: usize = 256;
/// The most that the sides may differ by, as a share of the diagonal. ozz keeps translations in 16-bit
/// floats and neither peer normalises the base layer before covering it, so they cannot agree exactly.
const SAME_POSE: f32 = 5e-3;
/// The frames of `horde` differ in cost, so each of its rounds is the mean of this many.
const HORDE_FRAMES: usize = 60;
/// The clips that `combat.toml` makes additive start here.
const FIRST_ADDITIVE: usize = 28;

#[derive(Parser)]
struct Args {
    #[arg(long)]
    ozz: Option<PathBuf>,
    #[arg(long)]
    bevy: Option<PathBuf>,
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Frames to take the minimum of. Bevy, being slow, gets a quarter as many
    #[arg(long, default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    #[arg(long)]
    json: bool,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// Minima for one character.
#[derive(Serialize)]
struct Row {
    workload: &'static str,
    peer: &'static str,
    peer_ns: f64,
    throng_ns: f64,
    update_ns: f64,
    max_error: f32,
}

struct Peer(Child);

impl Peer {
    fn start(program: &Path, figure: &Figure) -> Outcome<Self> {
        let mut peer =
            Self(Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        peer.send(figure)?;
        Ok(peer)
    }

    fn send(&mut self, message: &impl Serialize) -> Outcome {
        Ok(writeln!(
            self.0.stdin.as_mut().ok_or("no pipe")?,
            "{}",
            serde_json::to_string(message)?
        )?)
    }

    fn ask(&mut self, turn: &Turn) -> Outcome<Answer> {
        self.send(turn)?;
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().ok_or("no pipe")?).read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

fn describe(model: &Model, has_additives: bool) -> Figure {
    let upper = |node| {
        std::iter::successors(Some(node), |&node: &usize| model.nodes[node].parent)
            .any(|node| model.nodes[node].name == "spine")
    };
    let joints = model.skins[0].joints.iter().map(|&(node, inverse_bind)| Joint {
        parent: model.nodes[node].parent,
        translation: model.nodes[node].rest.translation.into(),
        inverse_bind: Mat4::from(inverse_bind).to_cols_array(),
        upper: upper(node),
    });
    let clips = model.animations.iter().enumerate().map(|(index, animation)| {
        clip(animation, model.nodes.len(), has_additives && index >= FIRST_ADDITIVE)
    });
    let mesh = &model.meshes[0];
    let [positions, normals] = [&mesh.positions, &mesh.normals]
        .map(|vectors| vectors.iter().map(Vec3::to_array).collect());
    Figure {
        joints: joints.collect(),
        clips: clips.collect(),
        positions,
        normals,
        influences: mesh.influences.clone(),
    }
}

fn clip(animation: &Animation, joints: usize, additive: bool) -> Clip {
    let duration = animation.tracks[0].times.iter().copied().fold(0.0, f32::max);
    let mut clip = Clip {
        duration,
        additive,
        translations: vec![Vec::new(); joints],
        rotations: vec![Vec::new(); joints],
    };
    for track in &animation.tracks {
        match &track.values {
            Values::Translation(keys) => clip.translations[track.node].extend(
                keys.iter().map(|&key| if additive { key - keys[0] } else { key }.to_array()),
            ),
            Values::Rotation(keys) => clip.rotations[track.node].extend(
                keys.iter()
                    .map(|&key| if additive { keys[0].inverse() * key } else { key }.to_array()),
            ),
            _ => unreachable!("the figure keys nothing else"),
        }
    }
    clip
}

fn plays(crowd: &Crowd) -> Outcome<Vec<[Vec<Play>; 3]>> {
    let of_character = |character: throng::Character| {
        let mut layers = [const { Vec::new() }; 3];
        for clip in character.trace().clips.iter().filter(|clip| clip.weight > 0.0) {
            layers[clip.layer].push(Play {
                clip: clip.clip.trim_start_matches("clip").parse()?,
                time: clip.time as f32,
                weight: clip.weight,
            });
        }
        Ok(layers)
    };
    crowd.characters().map(of_character).collect()
}

/// What [`Answer::points`] holds, from our own pose.
fn points(asset: &Asset, model: &Model, pose: Pose) -> Vec<Vec3> {
    if !pose.vertices().is_empty() {
        return pose.vertices().iter().map(|vertex| vertex.position).collect();
    }
    let joints = model.skins[0].joints.iter().zip(asset.skin_palette(0).unwrap_or_default());
    joints
        .map(|((_, inverse_bind), &entry)| {
            (Affine3A::from(pose.palette()[entry as usize]) * inverse_bind.inverse())
                .translation
                .into()
        })
        .collect()
}

fn seconds<T>(work: impl FnOnce() -> throng::Result<T>) -> Outcome<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

fn race(
    name: &'static str,
    peer_name: &'static str,
    program: &Path,
    count: usize,
    rounds: u32,
) -> Outcome<Row> {
    let (model, skin) = (workload::figure(false), name == "skin");
    let mut workload =
        if name == "single" { Workload::single(count)? } else { Workload::combat(count)? };
    let mut peer = Peer::start(program, &describe(&model, name != "single"))?;
    let outputs = if skin { Outputs::default().with_vertices() } else { Outputs::default() };
    let (mut frame, mut evaluator, mut unskinned) =
        (Frame::new(), Evaluator::new(), Evaluator::new());

    workload.advance(&mut frame)?;
    let answer = peer.ask(&Turn { characters: plays(&workload.crowd)?, skin, checked: CHECKED })?;
    let (asset, poses) = (&frame.assets()[0], evaluator.evaluate(&frame, outputs)?);
    let pairs = poses
        .iter()
        .zip(&answer.points)
        .flat_map(|(pose, theirs)| points(asset, &model, pose).into_iter().zip(theirs));
    let errors = pairs.map(|(ours, &theirs)| ours.distance(theirs.into()).abs() / asset.diagonal());
    let max_error = errors.max_by(f32::total_cmp).ok_or("the peer sent no poses")?;
    if max_error.is_nan() || max_error > SAME_POSE {
        return Err(format!("{peer_name} differs from Throng by {max_error:e} on {name}").into());
    }

    let mut least = [f64::MAX; 4];
    for _ in 0..rounds {
        let times = [
            seconds(|| workload.advance(&mut frame))?,
            seconds(|| evaluator.evaluate(&frame, outputs))?,
            if skin { seconds(|| unskinned.evaluate(&frame, Outputs::default()))? } else { 0.0 },
            peer.ask(&Turn { characters: plays(&workload.crowd)?, skin, checked: 0 })?.seconds,
        ];
        least.iter_mut().zip(times).for_each(|(least, time)| *least = least.min(time));
    }
    peer.0.wait()?;
    let [update_ns, whole_ns, before_skinning_ns, peer_ns] =
        least.map(|seconds| (seconds * 1e9 / count as f64).round());
    Ok(Row {
        workload: name,
        peer: peer_name,
        peer_ns,
        throng_ns: whole_ns - before_skinning_ns,
        update_ns,
        max_error,
    })
}

/// Throng's update of `horde` beside the peer's time for `combat`, since no peer runs a graph.
fn horde(combat: &Row, count: usize, rounds: u32) -> Outcome<Row> {
    let (mut horde, mut frame) = (Horde::new(count, Default::default())?, Frame::new());
    horde.advance(&mut frame)?;
    let mut least = f64::MAX;
    for _ in 0..rounds {
        least =
            least.min(seconds(|| (0..HORDE_FRAMES).try_for_each(|_| horde.advance(&mut frame)))?);
    }
    let update_ns = (least * 1e9 / (count * HORDE_FRAMES) as f64).round();

    let mut indices = 0..;
    frame.retain(|_| indices.next() < Some(CHECKED));
    let (mut simd, mut reference) = (Evaluator::new(), Evaluator::reference());
    let found = simd.evaluate(&frame, Outputs::default())?;
    let poses = found.iter().zip(reference.evaluate(&frame, Outputs::default())?.iter());
    let errors = (frame.instances().zip(poses)).map(|(instance, (found, expected))| {
        deviation(&frame.assets()[instance.asset], found, expected)
    });
    let max_error = errors.max_by(f32::total_cmp).ok_or("the horde has no poses")?;
    Ok(Row { workload: "horde", throng_ns: update_ns, update_ns, max_error, ..*combat })
}

fn main() -> Outcome {
    let args = Args::parse();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let peers = [
        ("ozz-animation-rs", &args.ozz, &["single", "combat", "skin"][..], args.rounds),
        ("bevy_animation", &args.bevy, &["single", "combat"][..], args.rounds.div_ceil(4)),
    ];
    let mut rows = Vec::new();
    for (peer, program, workloads, rounds) in peers {
        for (workload, program) in workloads.iter().zip(program.iter().cycle()) {
            rows.push(race(workload, peer, program, args.count as usize, rounds)?);
            // It comes straight after the time that it is compared with, while the machine is as fast.
            if (*workload, peer) == ("combat", peers[0].0) {
                rows.push(horde(&rows[rows.len() - 1], args.count as usize, rounds.div_ceil(4))?);
            }
        }
    }
    if rows.is_empty() {
        eprintln!("no peer was given: run scripts/bench-peers");
    } else if args.json {
        println!("{}", serde_json::to_string(&rows)?);
    } else {
        println!(
            "Least ns a character, one thread, {} characters. skin is the skinning alone,\n\
             and horde is the update alone, beside the peer's combat.\n",
            args.count
        );
        println!("workload  peer                  peer    throng   ratio    update  difference");
        for Row { workload, peer, peer_ns, throng_ns, update_ns, max_error } in rows {
            println!(
                "{workload:<10}{peer:<17}{peer_ns:>9}{throng_ns:>10}{:>8.1}{update_ns:>10}{max_error:>12.1e}",
                peer_ns / throng_ns
            );
        }
    }
    Ok(())
}
