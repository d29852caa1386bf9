//! The benchmark's results, as a table or as JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::bandwidth;
use crate::adapter::Gpu;
use crate::failure::{Outcome, printable};

#[derive(Serialize)]
pub struct Report {
    pub adapter: Option<Adapter>,
    pub results: Vec<Measurement>,
    /// For each workload that ran on both.
    crossovers: Vec<Crossover>,
}

#[derive(Serialize)]
pub struct Adapter {
    pub name: String,
    pub software: bool,
    bytes_per_second: f64,
}

/// The averages for one frame of a whole crowd.
#[derive(Default, Serialize)]
pub struct Measurement {
    pub workload: String,
    pub count: usize,
    pub backend: &'static str,
    pub skinned: bool,
    pub threads: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<Kernel>,
    /// The optional instructions compiled into the GPU kernel.
    pub kernel_instructions: Vec<String>,
    pub dispatches: usize,
    pub upload_bytes: u64,
    pub written_bytes: u64,
    /// The size of the GPU's palette buffers.
    pub palette_bytes: u64,
    /// The mean share of the characters whose graphs were stepped in a frame.
    pub stepped: f64,
    /// Whether `ms` holds each stage's `median` or its `mean`.
    pub average: &'static str,
    pub ms: Stages,
    /// Whether `ms.evaluate` comes from the GPU's own timestamps.
    pub timestamps: bool,
    /// `ms.evaluate` over the time that the GPU's memory needs for the results alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor_ratio: Option<f64>,
    pub max_error: f32,
}

#[derive(Clone, Copy, Serialize)]
pub struct Kernel {
    pub threads: u32,
    pub radix: u32,
}

#[derive(Default, Serialize)]
pub struct Stages {
    /// The crowd's update, and writing the frame.
    pub update: f64,
    /// The CPU's time in encoding the frame.
    pub upload: f64,
    pub evaluate: f64,
    /// The wall time of all of them, one after another.
    pub frame: f64,
}

#[derive(Serialize)]
struct Crossover {
    workload: String,
    /// The smallest size tried from which on the GPU's frame is always the shorter.
    gpu_faster_from: Option<usize>,
}

impl Adapter {
    pub fn measure(gpu: &Gpu) -> Outcome<Self> {
        Ok(Self {
            name: gpu.name(),
            software: gpu.is_software(),
            bytes_per_second: bandwidth::measure(gpu)?,
        })
    }
}

impl Measurement {
    pub fn compare_with_floor(&mut self, adapter: Option<&Adapter>) {
        let floor = |adapter: &Adapter| self.written_bytes as f64 / adapter.bytes_per_second * 1e3;
        self.floor_ratio = adapter
            .filter(|_| self.backend == "gpu")
            .map(|adapter| self.ms.evaluate / floor(adapter));
    }

    /// The backend, with the kernel's shape if that was chosen.
    pub fn evaluator(&self) -> String {
        self.kernel.map_or(self.backend.into(), |Kernel { threads, radix }| {
            format!("gpu {threads}/{radix}")
        })
    }
}

impl Report {
    pub fn new(adapter: Option<Adapter>, results: Vec<Measurement>) -> Self {
        let crossovers =
            results.chunk_by(|a, b| a.workload == b.workload).filter_map(crossover).collect();
        Self { adapter, results, crossovers }
    }

    pub fn print(&self, json: bool) -> Outcome {
        let out = &mut io::stdout().lock();
        if json {
            return Ok(crate::json::write_line(out, self)?);
        }
        if let Some(Adapter { name, software, bytes_per_second }) = &self.adapter {
            writeln!(
                out,
                "adapter: {}, copying {:.0} GB/s",
                printable(name),
                bytes_per_second / 1e9
            )?;
            if *software {
                writeln!(
                    out,
                    "This adapter is SOFTWARE: it runs on the CPU, and its times say nothing about a GPU."
                )?;
            }
        }
        for results in self.results.chunk_by(|a, b| a.workload == b.workload) {
            print_table(out, results)?;
        }
        if !self.crossovers.is_empty() {
            writeln!(out)?;
        }
        self.crossovers.iter().try_for_each(|Crossover { workload, gpu_faster_from }| {
            match gpu_faster_from {
                Some(count) => writeln!(
                    out,
                    "{}: the GPU's frame is the shorter from {count} characters",
                    printable(workload)
                ),
                None => writeln!(
                    out,
                    "{}: the GPU does not overtake the CPU at these sizes",
                    printable(workload)
                ),
            }
        })?;
        Ok(())
    }
}

fn print_table(out: &mut impl Write, results: &[Measurement]) -> io::Result<()> {
    let Measurement { workload, threads, skinned, average, stepped, .. } = &results[0];
    let output = if *skinned { "palettes and vertices" } else { "palettes" };
    writeln!(
        out,
        "\n{}: {output}, CPU threads: {threads}, {:.0}% stepped, {average} ms a frame",
        printable(workload),
        stepped * 100.0
    )?;
    writeln!(
        out,
        "     count  evaluator     update    upload  evaluate     frame  dispatches  B/character  x floor  max error"
    )?;
    for result in results {
        let Measurement {
            count,
            dispatches,
            ms: Stages { update, upload, evaluate, frame },
            max_error,
            ..
        } = result;
        let floor = result.floor_ratio.map_or("-".into(), |ratio| format!("{ratio:.1}"));
        let (evaluator, bytes) = (result.evaluator(), result.upload_bytes.div_ceil(*count as u64));
        write!(
            out,
            "{count:>10}  {evaluator:<10}{update:>10.3}{upload:>10.3}{evaluate:>10.3}{frame:>10.3}"
        )?;
        writeln!(out, "{dispatches:>12}{bytes:>13}{floor:>9}{max_error:>11.1e}")?;
    }
    if let Some(on_gpu) = results.iter().rfind(|result| result.backend == "gpu") {
        let used = on_gpu.kernel_instructions.join(", ");
        writeln!(
            out,
            "Optional instructions in the kernel: {}.",
            if used.is_empty() { "none" } else { &used }
        )?;
    }
    if results.iter().any(|result| result.backend == "gpu" && !result.timestamps) {
        writeln!(
            out,
            "The adapter gave no usable timestamps, so its evaluate is the wait after submitting."
        )?;
    }
    Ok(())
}

/// From one workload's results, or none if it did not run on both.
fn crossover(results: &[Measurement]) -> Option<Crossover> {
    let best = |count: usize, backend: &str| {
        let runs =
            results.iter().filter(|result| (result.count, result.backend) == (count, backend));
        runs.map(|result| result.ms.frame).min_by(f64::total_cmp)
    };
    let comparisons = results.iter().map(|result| {
        Some((result.count, best(result.count, "gpu")? < best(result.count, "cpu")?))
    });
    let mut comparisons: Vec<(usize, bool)> = comparisons.collect::<Option<_>>()?;
    comparisons.sort_unstable();
    let gpu_faster_from = comparisons
        .iter()
        .rev()
        .take_while(|(_, gpu_won)| *gpu_won)
        .last()
        .map(|(count, _)| *count);
    Some(Crossover { workload: results[0].workload.clone(), gpu_faster_from })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gpu_overtakes_where_it_stays_ahead() {
        let race = |(count, gpu, cpu)| {
            [("gpu", gpu), ("cpu", cpu)].map(|(backend, frame)| Measurement {
                count,
                backend,
                ms: Stages { frame, ..Stages::default() },
                ..Measurement::default()
            })
        };
        let results: Vec<_> =
            [(10, 1.0, 2.0), (100, 3.0, 2.0), (1_000, 4.0, 9.0), (10_000, 5.0, 90.0)]
                .into_iter()
                .flat_map(race)
                .collect();
        assert_eq!(crossover(&results).unwrap().gpu_faster_from, Some(1_000));
        assert_eq!(crossover(&results[..4]).unwrap().gpu_faster_from, None);
        assert!(crossover(&results[..1]).is_none());
    }
}
