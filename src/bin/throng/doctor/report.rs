//! What `throng doctor` found, as text or as JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::compare::{Errors, Evaluated, TOLERANCE};
use crate::adapter::Gpu;
use crate::failure::{Outcome, printable};
use crate::{bench, json};

#[derive(Serialize)]
pub struct Report {
    /// Whether every check passed.
    pub ok: bool,
    adapter: Adapter,
    tolerance: f32,
    pub checks: Vec<Check>,
    /// Left out after a failed check.
    benchmark: Option<bench::Report>,
}

#[derive(Serialize)]
pub struct Adapter {
    name: String,
    api: String,
    driver: String,
    device_type: String,
    software: bool,
    timestamps: bool,
}

#[derive(Serialize)]
pub struct Check {
    name: &'static str,
    ok: bool,
    /// The worst of `errors`. JSON has null for one that is not finite.
    max_error: Option<f32>,
    errors: Option<Errors>,
    /// The time to compile any new kernel that the check needed, and to run its frame.
    compile_ms: Option<f64>,
    /// Why the check could not run.
    failure: Option<String>,
}

impl Adapter {
    pub fn of(gpu: &Gpu) -> Self {
        let info = gpu.adapter.get_info();
        Self {
            name: info.name,
            api: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            device_type: format!("{:?}", info.device_type),
            software: gpu.is_software(),
            timestamps: gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
        }
    }
}

impl Check {
    pub fn new(name: &'static str, outcome: Outcome<Evaluated>) -> Self {
        let found = outcome.as_ref().ok();
        let max_error = found.map(|found| found.errors.worst());
        Self {
            name,
            ok: max_error.is_some_and(|error| error < TOLERANCE),
            max_error,
            errors: found.map(|found| found.errors),
            compile_ms: found.map(|found| found.compile_ms),
            failure: outcome.err().map(|failure| failure.to_string()),
        }
    }
}

impl Report {
    pub fn new(adapter: Adapter) -> Self {
        Self { ok: true, adapter, tolerance: TOLERANCE, checks: Vec::new(), benchmark: None }
    }

    pub fn add(&mut self, check: Check) {
        self.ok &= check.ok;
        self.checks.push(check);
    }

    /// Adds the benchmark, whose large crowd is one more check.
    pub fn add_benchmark(&mut self, benchmark: bench::Report) {
        let errors = benchmark.results.iter().map(|result| result.max_error.abs());
        let max_error = errors.max_by(f32::total_cmp);
        let ok = max_error.is_some_and(|error| error < TOLERANCE);
        let name = "benchmark";
        self.add(Check { name, ok, max_error, errors: None, compile_ms: None, failure: None });
        self.benchmark = Some(benchmark);
    }

    pub fn failures(&self) -> usize {
        self.checks.iter().filter(|check| !check.ok).count()
    }

    pub fn print_adapter(&self) -> Outcome {
        let Adapter { name, api, driver, device_type, .. } = &self.adapter;
        let mut out = io::stdout().lock();
        writeln!(out, "adapter: {} ({device_type})", printable(name))?;
        Ok(writeln!(out, "driver:  {}, through {api}\n", printable(driver))?)
    }

    /// Prints the JSON, or the text that follows [`Self::print_adapter`].
    pub fn print(&self, json: bool) -> Outcome {
        let mut out = io::stdout().lock();
        if json {
            return Ok(json::write_line(&mut out, self)?);
        }
        writeln!(out, "{:<26}{:<8}{:>10}{:>12}", "check", "result", "max error", "compile ms")?;
        for Check { name, ok, max_error, compile_ms, failure, .. } in &self.checks {
            let result = if *ok { "ok" } else { "WRONG" };
            let error = max_error.map_or("-".into(), |error| format!("{error:.1e}"));
            let time = compile_ms.map_or("-".into(), |time| format!("{time:.0}"));
            match failure {
                Some(failure) => writeln!(out, "{name:<26}FAILED: {}", printable(failure))?,
                None => writeln!(out, "{name:<26}{result:<8}{error:>10}{time:>12}")?,
            }
        }
        writeln!(
            out,
            "Errors are shares of the model's diagonal, over palettes, vertices, bounds and previous \
             palettes. The limit is {TOLERANCE:e}.\n"
        )?;
        self.benchmark.as_ref().map_or(Ok(()), |benchmark| benchmark.print(false))
    }
}
