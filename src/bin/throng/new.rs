//! `throng new`: a working starter blueprint for a model, or a built-in monster's own files.

use std::io::{self, Write};
use std::path::PathBuf;

use throng::support::starter_files::StarterFiles;

use crate::failure::{Failure, Outcome, printable, warn};
use crate::source;

/// Writes a starter blueprint for a model, or a built-in monster's .glb and blueprint.
#[derive(clap::Args)]
pub struct Args {
    /// A model file, or a built-in monster's name.
    source: PathBuf,
    /// The folder to write in. It is made if need be, and nothing in it is overwritten.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A file of clips for the model, or a folder of them. It may be repeated.
    #[arg(long, value_name = "PATH")]
    clips: Vec<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let files = match source::built_in(&args.source)? {
        Some(_) if !args.clips.is_empty() => {
            let cause =
                "--clips needs a model file; add `clip_files` to a built-in monster's blueprint";
            return Err(Failure::Usage(cause.into()));
        }
        Some(name) => StarterFiles::of_built_in(name, &args.out)?,
        None => StarterFiles::of_model(&args.source, &args.clips, &args.out, &source::options())?,
    };
    files.warnings.iter().for_each(warn);
    let mut out = io::stdout().lock();
    for path in files.write()? {
        writeln!(out, "wrote {}", printable(&path.to_string_lossy()))?;
    }
    Ok(())
}
