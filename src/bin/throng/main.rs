//! The `throng` program: parses the command line, runs one command and reports how it went.

mod adapter;
mod battle;
mod bench;
mod cli;
mod cook;
mod doctor;
mod draw;
mod failure;
mod inspect;
mod json;
mod names;
mod new;
mod pose;
mod render;
mod scene;
mod scenes;
mod schema;
mod script;
mod source;
mod trace;
mod view;

use std::process::ExitCode;

use cli::Cli;
use throng::support::{files, transitions};

fn main() -> ExitCode {
    // SAFETY: no other thread has been started.
    unsafe { adapter::keep_mesa_quiet() };
    let outcome = Cli::parse_or_exit().run();
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
