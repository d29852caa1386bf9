//! `throng inspect`: checks sources, and reports what they hold.

mod print;
mod report;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::failure::Outcome;
use report::Inspected;

/// Checks a model or a blueprint, and reports what it holds.
#[derive(clap::Args)]
pub struct Args {
    /// Model files, blueprints or built-in monsters. Of several, it also tells what they share.
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Prints a line of JSON for each source.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let sources = args.sources.iter().map(|path| Inspected::load(path));
    let sources = sources.collect::<Outcome<Vec<_>>>()?;
    let mut out = BufWriter::new(io::stdout().lock());
    for index in 0..sources.len() {
        let report = report::of(&sources, index);
        if args.json {
            crate::json::write_line(&mut out, &report)?;
        } else {
            print::report(&mut out, &report)?;
        }
        if !args.json && index + 1 < sources.len() {
            writeln!(out)?;
        }
    }
    Ok(out.flush()?)
}
