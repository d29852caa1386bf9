//! Runs the `throng` program as a user does.

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// The command, to run in `folder` with no display.
pub fn throng(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.args(line.split_whitespace()).current_dir(folder).env("DISPLAY", "");
    command.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    command
}

/// Checks the exit status and a part of standard error, and returns standard output.
#[track_caller]
pub fn expect(command: &mut Command, status: i32, wanted: &str) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(message.contains(wanted), "`{wanted}` is not in: {message}");
    String::from_utf8(output.stdout).unwrap()
}

/// What a command that succeeds prints with `--json`.
#[track_caller]
pub fn json_lines(folder: &TempDir, line: &str) -> Vec<Value> {
    let printed = expect(throng(folder, line).arg("--json"), 0, "");
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
