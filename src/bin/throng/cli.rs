//! The commands, and the choice between them.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::failure::{Outcome, printable};
use crate::{bench, cook, doctor, inspect, names, new, pose, render, schema, source, trace, view};

/// Full animation graphs for crowds.
#[derive(Parser)]
#[command(version, override_usage = "throng [OPTIONS] [SOURCE]...\n       throng <COMMAND>")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Another folder that models' own files may lie under; for a server model, the pack's Common
    #[arg(long, global = true, value_name = "DIR")]
    assets: Option<PathBuf>,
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
    Cook(cook::Args),
    Doctor(doctor::Args),
    Inspect(inspect::Args),
    New(new::Args),
    Pose(pose::Args),
    Trace(trace::Args),
    Schema(schema::Args),
}

impl Cli {
    /// Reads the command line. On bad usage it says so, and exits with status 2.
    pub fn parse_or_exit() -> Self {
        let mut parser = Self::command();
        let matches = parser.get_matches_mut();
        if let Some(mistake) = misplaced(&parser, &matches).or_else(|| misspelt(&parser, &matches))
        {
            parser.error(ErrorKind::InvalidSubcommand, mistake).exit();
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    pub fn run(self) -> Outcome {
        if let Some(folder) = self.assets {
            source::use_assets(folder)?;
        }
        match self.command.unwrap_or(Command::View(self.view)) {
            Command::View(args) => view::run(args),
            Command::Render(args) => render::run(args),
            Command::Bench(args) => bench::run(args),
            Command::Cook(args) => cook::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Inspect(args) => inspect::run(args),
            Command::New(args) => new::run(args),
            Command::Pose(args) => pose::run(args),
            Command::Trace(args) => trace::run(args),
            Command::Schema(args) => schema::run(args),
        }
    }
}

/// An argument of `view` that comes before a command would do nothing.
fn misplaced(parser: &clap::Command, matches: &ArgMatches) -> Option<String> {
    let command = matches.subcommand_name()?;
    let is_given = |arg: &&Arg| {
        matches.ids().any(|id| id == arg.get_id())
            && matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    let stray = parser.get_arguments().filter(|arg| !arg.is_global_set()).find(is_given)?;
    Some(format!("`{stray}` must come after `{command}`"))
}

/// A misspelt command parses as the first source of `view`.
fn misspelt(parser: &clap::Command, matches: &ArgMatches) -> Option<String> {
    let first = matches.get_one::<PathBuf>("sources")?;
    let word = first.to_str().filter(|_| source::built_in(first).is_err())?;
    let commands: Vec<&str> = parser.get_subcommands().map(clap::Command::get_name).collect();
    let meant = names::nearest(word, &commands)?;
    Some(format!("there is no command `{}` (did you mean `{meant}`?)", printable(word)))
}
