//! `throng bench`: times the GPU evaluator against the CPU one, stage by stage.

mod accuracy;
mod bandwidth;
mod chart;
mod measure;
mod report;
mod subject;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use measure::Candidate;
use report::Adapter;
pub use report::Report;
use subject::{Name, Subject};
use throng::gpu::Tuning;
use throng::support::workload::HordeOptions;

use crate::adapter::{Backend, Gpu, unless_unusable};
use crate::failure::{Failure, Outcome};
use crate::files::{self, check_destination, has_extension};
use crate::scene;

/// Times the GPU evaluator against the CPU one
#[derive(clap::Args)]
pub struct Args {
    /// Models, blueprints or built-in monsters to play, in place of a workload
    #[arg(conflicts_with = "workload")]
    source: Vec<PathBuf>,
    /// What to run [default: combat]
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    workload: Vec<Name>,
    /// Crowd sizes
    #[arg(long, value_delimiter = ',', value_name = "N", default_values = ["1000", "10000"])]
    count: Vec<NonZeroUsize>,
    /// Try sizes from 10 to 100,000 (to 10,000 when skinning)
    #[arg(long, conflicts_with = "count")]
    sweep: bool,
    /// Time only this evaluator
    #[arg(long)]
    backend: Option<Backend>,
    /// Also time the reference evaluator
    #[arg(long)]
    reference: bool,
    /// Time every shape of the GPU kernel, to choose between them
    #[arg(long)]
    tune: bool,
    /// Also skin every vertex
    #[arg(long)]
    skin: bool,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Frames to take the median of [default: 11], or for horde the mean [default: 60]
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroUsize>,
    /// In horde, update every character in every frame
    #[arg(long)]
    every_frame: bool,
    /// In horde, share poses between all but the nearest characters
    #[arg(long)]
    shared: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a chart of frame time against crowd size
    #[arg(long, value_name = "FILE.svg")]
    out: Option<PathBuf>,
}

const SWEEP: [usize; 9] = [10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000];

impl Args {
    fn backend(&self) -> Option<Backend> {
        self.backend.or(self.tune.then_some(Backend::Gpu))
    }

    fn subjects(&self) -> Vec<Subject> {
        let subject = |name| Subject {
            name,
            sources: self.source.clone(),
            skin: self.skin || name == Some(Name::Skin),
            horde: HordeOptions { every_frame: self.every_frame, shared: self.shared },
        };
        match self.workload.is_empty() {
            true => vec![subject(self.source.is_empty().then_some(Name::Combat))],
            false => self.workload.iter().map(|&name| subject(Some(name))).collect(),
        }
    }

    fn frames(&self, subject: &Subject) -> usize {
        self.frames.map_or(if subject.is_uneven() { 60 } else { 11 }, NonZeroUsize::get)
    }

    fn counts(&self, subject: &Subject) -> Vec<usize> {
        match self.sweep {
            true => SWEEP.into_iter().filter(|&count| !subject.skin || count <= 10_000).collect(),
            false => self.count.iter().map(|count| count.get()).collect(),
        }
    }

    fn candidates<'a>(&self, gpu: Option<&'a Gpu>) -> Vec<Candidate<'a>> {
        let shapes =
            [64, 128, 256].into_iter().flat_map(|threads| [2, 4, 64].map(|radix| (threads, radix)));
        let tuned = shapes.map(|shape| {
            let mut tuning = Tuning::default();
            (tuning.threads, tuning.radix) = shape;
            Some(tuning)
        });
        let tunings: Vec<_> = if self.tune { tuned.collect() } else { vec![None] };
        let on_gpu = gpu
            .into_iter()
            .flat_map(|gpu| tunings.iter().map(move |&tuning| Candidate::Gpu(gpu, tuning)));
        let on_cpu = (self.backend != Some(Backend::Gpu)).then_some(Candidate::Cpu);
        on_gpu.chain(on_cpu).chain(self.reference.then_some(Candidate::Reference)).collect()
    }

    fn check(&self) -> Outcome {
        self.count.iter().try_for_each(|count| scene::check_count(count.get()))?;
        if self.tune && self.backend == Some(Backend::Cpu) {
            return Err(Failure::Usage(
                "--tune compares GPU kernels, so it cannot go with --backend cpu".into(),
            ));
        }
        if (self.every_frame || self.shared) && !self.workload.contains(&Name::Horde) {
            return Err(Failure::Usage("--every-frame and --shared need --workload horde".into()));
        }
        match &self.out {
            Some(out) if has_extension(out, "svg") => Ok(check_destination(out)?),
            Some(_) => Err(Failure::Usage("the chart is an SVG, so --out must end in .svg".into())),
            None => Ok(()),
        }
    }
}

pub fn run(args: Args) -> Outcome {
    args.check()?;
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(args.threads.map_or(0, usize::from)).build();
    let threads =
        threads.map_err(|error| Failure::Run(format!("cannot start the threads: {error}")))?;
    let gpu = Gpu::for_backend(args.backend())?;
    let report = threads.install(|| measure_all(&args, gpu.as_ref()))?;
    // Neither result is lost because the other cannot be written.
    let charted = args.out.iter().try_for_each(|out| {
        files::replace(out, chart::svg(&report).as_bytes())
            .map_err(|error| Failure::file(out, error))
    });
    charted.and(report.print(args.json))
}

/// Times `combat` on both evaluators, for `throng doctor`.
pub fn short(gpu: &Gpu) -> Outcome<Report> {
    let count = if gpu.is_software() { 300 } else { 10_000 };
    let subject = Subject { name: Some(Name::Combat), ..Subject::default() };
    let (adapter, mut running) = (Adapter::measure(gpu)?, subject.start(count)?);
    let mut results = Vec::new();
    for candidate in [Candidate::Gpu(gpu, None), Candidate::Cpu] {
        let mut result = candidate.measure(&subject, &mut running, count, 5)?;
        result.compare_with_floor(Some(&adapter));
        results.push(result);
    }
    Ok(Report::new(Some(adapter), results))
}

fn measure_all(args: &Args, gpu: Option<&Gpu>) -> Outcome<Report> {
    let (subjects, candidates) = (args.subjects(), args.candidates(gpu));
    let sizes = subjects
        .iter()
        .flat_map(|subject| args.counts(subject).into_iter().map(move |count| (subject, count)));
    let progress =
        ProgressBar::new(sizes.clone().map(|(_, count)| (count * candidates.len()) as u64).sum());
    progress.set_style(
        ProgressStyle::with_template("{bar:30} {msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar()),
    );

    let adapter = gpu.map(Adapter::measure).transpose()?;
    let mut results = Vec::new();
    let mut is_gpu_usable = true;
    for (subject, count) in sizes {
        let mut running = subject.start(count)?;
        for candidate in &candidates {
            progress.set_message(format!("{count} characters on the {}", candidate.backend()));
            let on_gpu = matches!(candidate, Candidate::Gpu(..));
            if on_gpu && !is_gpu_usable {
                continue;
            }
            let measured = candidate.measure(subject, &mut running, count, args.frames(subject));
            let Some(mut result) = unless_unusable(args.backend(), measured)? else {
                is_gpu_usable = false;
                continue;
            };
            result.compare_with_floor(adapter.as_ref());
            results.push(result);
            progress.inc(count as u64);
        }
    }
    progress.finish_and_clear();
    Ok(Report::new(adapter, results))
}
