//! Load times and sizes, from source and cooked: `cargo bench --bench loading -- [SOURCE...]`.
//!
//! A source is a file, or by default a built-in monster's blueprint and GLB. Every load starts with
//! the bytes in memory or in the system's cache, runs on one core, and shares nothing with another.

use std::error::Error;
use std::time::Instant;

use throng::blueprint::{CookOptions, Source};
use throng::{CompiledKind, Crowd, bestiary};

const RUNS: usize = 5;
/// A kind is added this many times to one crowd.
const ADDS: usize = 1_000;

/// The median milliseconds of `load`.
fn time(load: impl Fn() -> throng::Result<CompiledKind>) -> throng::Result<f64> {
    let once = |_| {
        let start = Instant::now();
        load().map(|_kind| start.elapsed().as_secs_f64() * 1e3)
    };
    let mut times = (0..RUNS).map(once).collect::<throng::Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[RUNS / 2])
}

fn row(path: &std::path::Path) -> Result<String, Box<dyn Error>> {
    let source = || Source::load(path, &Default::default());
    let mut for_server = CookOptions::default();
    for_server.server = true;
    let (full, server) = (source()?.cook(CookOptions::default())?.0, source()?.cook(for_server)?.0);

    let from_source = time(|| CompiledKind::new(source()?))?;
    let from_full = time(|| CompiledKind::from_cooked(&full, path))?;
    let from_server = time(|| CompiledKind::from_cooked(&server, path))?;

    let (kind, mut crowd) = (CompiledKind::new(source()?)?, Crowd::new());
    let add = |_| {
        let start = Instant::now();
        crowd.add_compiled(&kind);
        start.elapsed().as_secs_f64() * 1e6
    };
    let slowest_add = (0..ADDS).map(add).fold(0.0, f64::max);
    let sizes = kind.info().files.iter().map(|file| Ok(file.metadata()?.len() as usize));
    let sizes = [sizes.sum::<std::io::Result<usize>>()?, full.len(), server.len()];
    let [source_size, full_size, server_size] = sizes.map(|bytes| bytes as f64 / 1e6);
    Ok(format!(
        "| {} | {from_source:.1} | {from_full:.2} | {:.0} | {from_server:.2} | {source_size:.2} | \
         {full_size:.2} | {server_size:.2} | {slowest_add:.0} |",
        kind.info().name,
        from_source / from_full,
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut sources: Vec<_> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    if sources.is_empty() {
        sources = bestiary::NAMES.iter().map(|&name| name.to_owned()).collect();
    }
    println!(
        "| kind | source, ms | cooked, ms | times faster | server's, ms | source, MB | cooked, MB \
         | server's, MB | slowest add, µs |\n|{}",
        " --- |".repeat(9)
    );
    let folder = tempfile::tempdir()?;
    for name in sources {
        let Ok(blueprint) = bestiary::blueprint(&name) else {
            println!("{}", row(name.as_ref())?);
            continue;
        };
        let path = folder.path().join(&name).with_extension("toml");
        std::fs::write(&path, blueprint)?;
        std::fs::write(path.with_extension("glb"), bestiary::glb(&name)?)?;
        println!("{}", row(&path)?);
    }
    Ok(())
}
