//! `throng schema`

use std::io::{self, Write};

use throng::blueprint::Blueprint;

use crate::failure::Outcome;

/// Prints the JSON Schema of the blueprint format, for editors
#[derive(clap::Args)]
pub struct Args {
    /// The schema is JSON with or without this
    #[arg(long, hide = true)]
    json: bool,
}

pub fn run(_: Args) -> Outcome {
    Ok(writeln!(io::stdout().lock(), "{}", Blueprint::schema())?)
}
