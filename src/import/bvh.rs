//! Biovision Hierarchy files: a skeleton, and a row of numbers for each frame of one clip.
//!
//! The file's units and axes are kept. A position channel replaces that part of its joint's offset,
//! and rotation channels apply in the order listed, each about the axes that the last one turned.

use glam::Vec3;

use super::{Loaded, text};
use crate::asset::{Animation, Interpolation, Node, Track, Values, within_limit};
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::math::{Transform, rotation_about};

/// One number of a row, with the axis that it acts on.
#[derive(Clone, Copy)]
enum Channel {
    Position(usize),
    Rotation(usize),
    Scale(usize),
}

/// The clip is called `name`. A key takes less than the import budget grants for its text.
pub(super) fn import(bytes: &[u8], name: &str) -> Result<Loaded> {
    let text = text::decode(bytes)?;
    let mut reader = Reader::new(text.trim_end_matches(['\0', '\u{1a}']));
    let mut loaded = Loaded::default();
    let channels = hierarchy(&mut reader, &mut loaded.model.nodes)?;
    let (frames, frame_time) = motion_header(&mut reader)?;
    let width: usize = channels.iter().map(Vec::len).sum();
    if width == 0 {
        return Ok(loaded);
    }
    let rows = rows(&mut reader, frames, width)?;
    if reader.peek().is_some() {
        let cause = format!("what follows the {frames} frames that `Frames:` counts is left out");
        loaded.warnings.push(reader.diagnostic(cause));
    }
    if frames > 0 {
        let times: Vec<f32> = (0..frames).map(|frame| (frame as f64 * frame_time) as f32).collect();
        let tracks = tracks(&loaded.model.nodes, &channels, &times, &rows);
        loaded.model.animations.push(Animation::new(name, tracks));
    }
    Ok(loaded)
}

/// Reads up to `MOTION`, and returns each node's channels.
fn hierarchy(reader: &mut Reader, nodes: &mut Vec<Node>) -> Result<Vec<Vec<Channel>>> {
    reader.expect("HIERARCHY")?;
    let mut channels: Vec<Vec<Channel>> = Vec::new();
    // The innermost joint whose brace is open.
    let mut open: Option<usize> = None;
    loop {
        let wanted = match open {
            Some(_) => "`OFFSET`, `CHANNELS`, `JOINT`, `End Site` or `}`",
            None => "`ROOT` or `MOTION`",
        };
        let word = reader.word(wanted)?;
        let name = match (word.to_ascii_uppercase().as_str(), open) {
            ("MOTION", None) if !nodes.is_empty() => return Ok(channels),
            ("ROOT", None) | ("JOINT", Some(_)) => reader.name().to_owned(),
            ("END", Some(parent)) => {
                reader.name();
                // An end site's name is cut short, so that nested ones cannot multiply a long one.
                format!("{}_end", nodes[parent].name.chars().take(128).collect::<String>())
            }
            ("OFFSET", Some(node)) => {
                let offset = [reader.number()?, reader.number()?, reader.number()?];
                nodes[node].rest.translation = offset.into();
                continue;
            }
            ("CHANNELS", Some(node)) => {
                channels[node] = channel_list(reader)?;
                continue;
            }
            ("}", Some(node)) => {
                open = nodes[node].parent;
                continue;
            }
            _ => return Err(reader.unexpected(word, wanted)),
        };
        reader.expect("{")?;
        within_limit("nodes", nodes.len() + 1, limits::NODES).map_err(|e| reader.diagnostic(e))?;
        nodes.push(Node::new(name, open, Transform::IDENTITY));
        channels.push(Vec::new());
        open = Some(nodes.len() - 1);
    }
}

fn channel_list(reader: &mut Reader) -> Result<Vec<Channel>> {
    const WANTED: &str = "a channel such as `Xposition` or `Zrotation`";
    let count: usize = reader.parse("a count of channels")?;
    let channel = |_| {
        let word = reader.word(WANTED)?;
        let lower = word.to_ascii_lowercase();
        let found = lower.split_at_checked(1).and_then(|(axis, kind)| {
            let axis = "xyz".find(axis)?;
            match kind {
                "position" => Some(Channel::Position(axis)),
                "rotation" => Some(Channel::Rotation(axis)),
                "scale" => Some(Channel::Scale(axis)),
                _ => None,
            }
        });
        found.ok_or_else(|| reader.unexpected(word, WANTED))
    };
    (0..count).map(channel).collect()
}

/// The number of frames, and the seconds between two.
fn motion_header(reader: &mut Reader) -> Result<(usize, f64)> {
    reader.expect("Frames")?;
    reader.expect(":")?;
    let frames: usize = reader.parse("a count of frames")?;
    ["Frame", "Time", ":"].into_iter().try_for_each(|word| reader.expect(word))?;
    let frame_time: f64 = reader.parse("the seconds of a frame")?;
    if frames > 1 && !(frame_time.is_finite() && frame_time > 0.0) {
        return Err(reader.diagnostic(format!("a frame cannot last {frame_time} seconds")).into());
    }
    Ok((frames, if frames > 1 { frame_time } else { 0.0 }))
}

/// The numbers of every frame. A frame may take several lines, but must end where a line does.
fn rows(reader: &mut Reader, frames: usize, width: usize) -> Result<Vec<f32>> {
    let mut numbers = Vec::new();
    for frame in 0..frames {
        reader.peek();
        let line = reader.line;
        for _ in 0..width {
            if reader.peek().is_none() {
                let cause = format!("the file is cut off after {frame} of its {frames} frames");
                return Err(reader.diagnostic(cause).into());
            }
            numbers.push(reader.number()?);
        }
        if reader.peek().is_some() && !reader.starts_line {
            let cause =
                format!("frame {frame} does not have one number for each of {width} channels");
            return Err(Diagnostic::new("", cause).at(line, 1).into());
        }
    }
    Ok(numbers)
}

fn tracks(nodes: &[Node], channels: &[Vec<Channel>], times: &[f32], rows: &[f32]) -> Vec<Track> {
    let (mut tracks, mut column) = (Vec::new(), 0);
    for (node, channels) in channels.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        let frames = rows.chunks_exact(rows.len() / times.len());
        let locals: Vec<Transform> =
            frames.map(|row| local(nodes[node].rest, channels, &row[column..])).collect();
        column += channels.len();
        let mut add = |values| {
            tracks.push(Track::new(node, Interpolation::Linear, times.to_vec(), values));
        };
        if channels.iter().any(|channel| matches!(channel, Channel::Position(_))) {
            add(Values::Translation(locals.iter().map(|local| local.translation).collect()));
        }
        if channels.iter().any(|channel| matches!(channel, Channel::Rotation(_))) {
            add(Values::Rotation(locals.iter().map(|local| local.rotation).collect()));
        }
        if channels.iter().any(|channel| matches!(channel, Channel::Scale(_))) {
            add(Values::Scale(locals.iter().map(|local| local.scale).collect()));
        }
    }
    tracks
}

fn local(mut local: Transform, channels: &[Channel], numbers: &[f32]) -> Transform {
    for (&channel, &number) in channels.iter().zip(numbers) {
        match channel {
            Channel::Position(axis) => local.translation[axis] = number,
            Channel::Rotation(axis) => {
                local.rotation *= rotation_about(Vec3::AXES[axis], number.to_radians());
            }
            Channel::Scale(axis) => local.scale[axis] = number,
        }
    }
    local
}

/// Splits text into words. A brace or a colon is a word of its own.
struct Reader<'a> {
    rest: &'a str,
    /// Of the last word that was read or peeked at, from 1.
    line: usize,
    /// In bytes, from 1.
    column: usize,
    /// The length of the word at `column`, once it has been read.
    read: usize,
    /// Whether `rest` starts at the first word of a line.
    starts_line: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, column: 1, read: 0, starts_line: true }
    }

    fn peek(&mut self) -> Option<&'a str> {
        self.column += std::mem::take(&mut self.read);
        let trimmed = self.rest.trim_start();
        for byte in self.rest[..self.rest.len() - trimmed.len()].bytes() {
            self.column += 1;
            if byte == b'\n' {
                (self.line, self.column) = (self.line + 1, 1);
                self.starts_line = true;
            }
        }
        self.rest = trimmed;
        let ends_word = |letter: char| letter.is_whitespace() || matches!(letter, '{' | '}' | ':');
        let length = trimmed.find(ends_word).unwrap_or(trimmed.len());
        trimmed.get(..length.max(1))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.read += length;
        self.starts_line = false;
        taken
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str> {
        match self.peek() {
            Some(word) => Ok(self.take(word.len())),
            None => Err(self.diagnostic(format!("the file is cut off before {wanted}")).into()),
        }
    }

    /// The rest of the line, up to a brace. Names may hold spaces and colons.
    fn name(&mut self) -> &'a str {
        self.take(self.rest.find(['\n', '{']).unwrap_or(self.rest.len())).trim()
    }

    fn expect(&mut self, keyword: &str) -> Result<()> {
        let wanted = format!("`{keyword}`");
        let word = self.word(&wanted)?;
        if word.eq_ignore_ascii_case(keyword) {
            Ok(())
        } else {
            Err(self.unexpected(word, &wanted))
        }
    }

    fn parse<T: std::str::FromStr>(&mut self, wanted: &str) -> Result<T> {
        let word = self.word(wanted)?;
        word.parse().map_err(|_| self.unexpected(word, wanted))
    }

    fn number(&mut self) -> Result<f32> {
        let word = self.word("a number")?;
        let number = word.parse().ok().filter(|number: &f32| number.is_finite());
        number.ok_or_else(|| self.unexpected(word, "a number"))
    }

    fn unexpected(&self, word: &str, wanted: &str) -> Error {
        let shown: String = word.chars().take(24).collect();
        self.diagnostic(format!("expected {wanted}, but found `{shown}`")).into()
    }

    fn diagnostic(&self, cause: String) -> Diagnostic {
        Diagnostic::new("", cause).at(self.line, self.column)
    }
}
