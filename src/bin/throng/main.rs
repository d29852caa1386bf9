//! The `throng` program: parses the command line, runs one command and reports how it went.

mod adapter;
mod failure;
mod inspect;
mod new;
mod pose;
mod schema;
mod script;
mod source;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Outcome;

/// Full animation graphs for crowds.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Another folder that models' own files may lie under; for a server model, the pack's Common
    #[arg(long, global = true, value_name = "DIR")]
    assets: Option<std::path::PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Inspect(inspect::Args),
    New(new::Args),
    Pose(pose::Args),
    Trace(trace::Args),
    Schema(schema::Args),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Inspect(args) => inspect::run(args),
            Self::New(args) => new::run(args),
            Self::Pose(args) => pose::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Schema(args) => schema::run(args),
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    if let Some(folder) = cli.assets {
        source::ASSETS.get_or_init(|| folder);
    }
    let outcome = cli.command.map_or(Ok(()), Command::run);
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
