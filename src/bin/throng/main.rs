//! The `throng` program: parses the command line, runs one command and reports how it went.

mod adapter;
mod failure;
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
}

#[derive(Subcommand)]
enum Command {
    Pose(pose::Args),
    Trace(trace::Args),
    Schema(schema::Args),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Pose(args) => pose::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Schema(args) => schema::run(args),
        }
    }
}

fn main() -> ExitCode {
    let outcome = Cli::parse().command.map_or(Ok(()), Command::run);
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
