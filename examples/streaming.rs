//! Kinds stream in and out on a worker thread while 10,000 characters play.
//!
//! `cargo run --release --example streaming` prints the median and the worst frame on the CPU.
//! With `-- --gpu`, a frame also encodes its poses for a GPU.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use throng::blueprint::{CookOptions, Source};
use throng::glam::Vec3;
use throng::program::{Frame, Outputs};
use throng::{CompiledKind, Crowd, Detail, Kind, Placement, Spawn, Step, bestiary, gpu, wgpu};

const RESIDENTS: u64 = 10_000;
/// How many kinds come and go, how many are there at once, and how many characters each has.
const VISITS: usize = 12;
const AT_ONCE: usize = 3;
const VISITORS: u64 = 50;
/// The first frames grow the crowd's and the frame's buffers, and are not counted.
const WARM_UP: usize = 30;
const FRAMES_BETWEEN_LOADS: usize = 10;

enum Job {
    /// Bytes from the game's archive.
    Open(Vec<u8>),
    /// Content that was not cooked, such as a mod's.
    Compile(Box<Source>),
    /// Freeing megabytes takes time too.
    Free(CompiledKind),
}

fn work(jobs: Receiver<Job>, done: Sender<throng::Result<CompiledKind>>) {
    for job in jobs {
        // Sending fails only once the game has ended.
        match job {
            Job::Open(bytes) => _ = done.send(CompiledKind::from_cooked(&bytes, "visitor.throng")),
            Job::Compile(source) => _ = done.send(CompiledKind::new(*source)),
            Job::Free(kind) => drop(kind),
        }
    }
}

/// A build step would do this, with `throng cook`.
fn prepare_visits() -> throng::Result<Vec<Job>> {
    let (charger, _) = bestiary::source("charger")?.cook(CookOptions::default())?;
    let (flyer, _) = bestiary::source("flyer")?.cook(CookOptions::default())?;
    let titan = bestiary::source("titan")?;
    let visit = |number| match number % 6 {
        3 => Job::Compile(Box::new(titan.clone())),
        0 | 2 | 5 => Job::Open(charger.clone()),
        _ => Job::Open(flyer.clone()),
    };
    Ok((0..VISITS).map(visit).collect())
}

fn spawn(crowd: &mut Crowd, kind: Kind, count: u64) -> throng::Result<()> {
    (0..count).try_for_each(|seed| {
        let position = Vec3::new((seed % 100) as f32, 0.0, (seed / 100) as f32) * 2.0;
        crowd.spawn(kind, Spawn::at(Placement::new(position, 0.0)).seed(seed)).map(drop)
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    // The worker gets a core of its own, so no frame waits for a thread that it has displaced.
    let cores = std::thread::available_parallelism()?.get();
    rayon::ThreadPoolBuilder::new().num_threads((cores - 1).max(1)).build_global()?;
    let (mut crowd, mut step, mut frame) = (Crowd::new(), Step::new(), Frame::new());
    let infantry = crowd.add(bestiary::source("infantry")?)?;
    spawn(&mut crowd, infantry, RESIDENTS)?;
    let speed = crowd.library().variable::<f32>(infantry, "speed")?;
    let mut gpu = std::env::args().any(|arg| arg == "--gpu").then(Gpu::new).transpose()?;

    let mut visits = prepare_visits()?;
    let ((jobs, waiting), (done, loaded)) = (mpsc::channel(), mpsc::channel());
    let worker = std::thread::spawn(|| work(waiting, done));
    let (mut guests, mut arrivals, mut times) = (VecDeque::new(), 0, Vec::new());
    for number in 0.. {
        let start = Instant::now();
        let is_worker_idle = visits.len() + arrivals == VISITS;
        if number >= WARM_UP && number % FRAMES_BETWEEN_LOADS == 0 && is_worker_idle {
            let Some(visit) = visits.pop() else { break };
            jobs.send(visit)?;
        }
        if let Ok(compiled) = loaded.try_recv() {
            let kind = crowd.add_compiled(&compiled?);
            spawn(&mut crowd, kind, VISITORS)?;
            guests.push_back(kind);
            arrivals += 1;
        }
        let leaving = guests.drain(..guests.len().saturating_sub(AT_ONCE)).next();
        let removed = leaving.map(|kind| crowd.remove(kind)).transpose()?;

        // The residents keep changing speed, so each runs its graph in every frame.
        crowd.par_characters_mut(|mut character| {
            let phase = character.as_ref().id().index() as f32 + number as f32 / 60.0;
            match character.as_ref().kind() == infantry {
                true => character.set(speed, 2.5 + phase.sin()),
                false => Ok(()),
            }
        })?;
        crowd.update(1.0 / 60.0, &mut step)?;
        crowd.apply_root_motion(&step);
        crowd.write_frame(&Detail::default(), &mut frame)?;
        gpu.iter_mut().try_for_each(|gpu| gpu.encode(&frame))?;
        // The frame has let go of the removed kind, so the worker drops the last of it.
        removed.into_iter().try_for_each(|kind| jobs.send(Job::Free(kind)))?;
        times.extend((number >= WARM_UP).then(|| start.elapsed().as_secs_f64() * 1e3));
        gpu.iter_mut().try_for_each(Gpu::finish)?;
    }
    drop(jobs);
    worker.join().expect("the worker does not panic");

    assert_eq!(crowd.library().kinds().len(), 1 + AT_ONCE);
    assert_eq!(frame.len() as u64, RESIDENTS + AT_ONCE as u64 * VISITORS);
    times.sort_by(f64::total_cmp);
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("{VISITS} kinds came and {} went in {} frames", VISITS - AT_ONCE, times.len());
    println!("median {median:.2} ms, worst {worst:.2} ms: {:.2} times the median", worst / median);
    Ok(())
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    evaluator: gpu::Evaluator,
    commands: Option<wgpu::CommandBuffer>,
}

impl Gpu {
    fn new() -> Result<Self, Box<dyn Error>> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle().with_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let mut evaluator = gpu::Evaluator::new(&device)?;
        // No kind that arrives later then waits for a kernel to be compiled.
        evaluator.compile_ahead(Outputs::default()).run()?;
        Ok(Self { device, queue, evaluator, commands: None })
    }

    fn encode(&mut self, frame: &Frame) -> throng::Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.evaluator.encode(&mut encoder, frame, Outputs::default())?;
        self.commands = Some(encoder.finish());
        Ok(())
    }

    /// The device's own time is not counted.
    fn finish(&mut self) -> Result<(), wgpu::PollError> {
        self.queue.submit(self.commands.take());
        self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)
    }
}
