//! The `throng` program: parses the command line, runs one command and reports how it went.

mod adapter;
mod battle;
mod bench;
mod cast;
mod draw;
mod failure;
mod files;
mod inspect;
mod inspector;
mod names;
mod new;
mod pose;
mod render;
mod scene;
mod schema;
mod script;
mod source;
mod trace;
mod view;
mod viewport;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Outcome;

/// Full animation graphs for crowds.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Another folder that models' own files may lie under; for a server model, the pack's Common
    #[arg(long, global = true, value_name = "DIR")]
    assets: Option<std::path::PathBuf>,
    /// With no command, the arguments are those of `view`.
    #[command(flatten)]
    view: view::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Shows the crowd in a window, or with no display writes throng.png (the default command)
    View(view::Args),
    /// Draws the crowd, or one character close up, into a .png or .gif file
    Render(render::Args),
    Bench(bench::Args),
    Inspect(inspect::Args),
    New(new::Args),
    Pose(pose::Args),
    Trace(trace::Args),
    Schema(schema::Args),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::View(args) => view::run(args),
            Self::Render(args) => render::run(args),
            Self::Bench(args) => bench::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::New(args) => new::run(args),
            Self::Pose(args) => pose::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Schema(args) => schema::run(args),
        }
    }
}

fn main() -> ExitCode {
    // SAFETY: no other thread has been started.
    unsafe { adapter::keep_mesa_quiet() };
    let Cli { command, assets, view } = Cli::parse();
    if let Some(folder) = assets {
        source::ASSETS.get_or_init(|| folder);
    }
    let outcome = command.unwrap_or(Command::View(view)).run();
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
