//! `throng cook`: a kind in one file that loads quickly and needs no other.

use std::io::{self, Write};
use std::path::PathBuf;

use throng::blueprint::CookOptions;

use crate::failure::{Failure, Outcome, printable, warn};
use crate::{files, source};

/// Writes a kind as one .throng file, which needs no other and loads many times faster.
#[derive(clap::Args)]
pub struct Args {
    /// A model file, a blueprint, a cooked file or a built-in monster.
    source: PathBuf,
    /// The file to write, in place of any that is there. Its name ends in .throng.
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Leaves out what only drawing needs: materials, textures and detail levels.
    #[arg(long)]
    server: bool,
}

pub fn run(args: Args) -> Outcome {
    if !files::has_extension(&args.out, "throng") {
        return Err(Failure::Usage("--out must end in .throng".into()));
    }
    files::check_destination(&args.out)?;
    let mut options = CookOptions::default();
    options.server = args.server;
    let (bytes, warnings) = source::open(&args.source)?.cook(options)?;
    warnings.iter().for_each(warn);
    files::replace(&args.out, &bytes).map_err(|error| Failure::file(&args.out, error))?;
    let out = args.out.to_string_lossy();
    Ok(writeln!(io::stdout(), "wrote {}: {} bytes", printable(&out), bytes.len())?)
}
