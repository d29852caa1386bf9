//! Cooked files: a blueprint and the slow work on its model, in one file that needs no other.
//!
//! ```text
//! "THRC"  format (1 byte)  records::Kind  CRC-32 of all before it
//! ```
//!
//! The [`records`] use the encoding of snapshots. The graph is not stored: loading compiles the
//! blueprint again, against the model's [outline](crate::asset::cooked). [`read`] trusts nothing, and
//! reaches no importer, so a program that calls only it links none.

mod clips;
mod looks;
mod read;
mod records;
mod values;
mod write;

use std::path::Path;

pub(crate) use looks::Textures;

use super::compile::compile_watching;
use super::{Blueprint, Source};
use crate::graph::compiled::Symbols;
use crate::graph::snapshot::wire::{self, Damage};
use crate::import::COOKED_START;
use crate::{Diagnostic, Error, Result, limits};

/// The format that is written. Every earlier one must stay readable.
const FORMAT: u8 = 1;

/// How a source is [cooked](Source::cook).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CookOptions {
    /// Leaves out what only drawing needs: materials, textures, texture coordinates, colours,
    /// tangents and detail levels. Poses, skinned vertices and hit tests are the same.
    pub server: bool,
}

impl Source {
    /// Does all the slow work of loading, and gives the bytes of a `.throng` file, with the warnings
    /// about the source. The same source always gives the same bytes.
    ///
    /// The file holds the clips that the blueprint plays, and needs no other file. It works on all
    /// of rayon's threads.
    ///
    /// ```no_run
    /// use throng::CompiledKind;
    /// use throng::blueprint::{CookOptions, Source};
    ///
    /// let source = Source::load("grunt.toml", &Default::default())?;
    /// let (bytes, _warnings) = source.cook(CookOptions::default())?;
    /// let grunt = CompiledKind::from_cooked(&bytes, "grunt.throng")?;
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn cook(mut self, options: CookOptions) -> Result<(Vec<u8>, Vec<Diagnostic>)> {
        self.blueprint.layout.clear();
        let (blueprint, is_bare) = (self.blueprint.clone(), self.is_bare);
        let file = blueprint.origin.file.clone().unwrap_or_else(|| self.name.as_str().into());
        if !options.server && self.model.cooked.as_ref().is_some_and(|own| own.is_for_server) {
            let problem =
                Diagnostic::new("", "it was cooked for a server, and has nothing to draw with");
            return Err(problem.with_mend("cook its source instead").in_file(&file).into());
        }
        let watch = write::Unpacked::of;
        let (compiled, unpacked) = compile_watching(self, &mut Symbols::default(), watch)?;
        let kind = write::kind(&blueprint, is_bare, unpacked, &compiled, options);
        let mut bytes = wire::encode(&kind, [&COOKED_START[..], &[FORMAT]].concat());
        drop(kind);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());

        // A file that would be refused or misread must never be shipped.
        let cause = match Self::from_cooked(&bytes, "") {
            Ok(read) if read.blueprint == blueprint => return Ok((bytes, compiled.info.warnings)),
            Ok(_) => "its blueprint has a value that a file cannot hold".to_owned(),
            Err(error) => error.to_string().trim_start_matches([':', ' ']).to_owned(),
        };
        Err(Diagnostic::new("", format!("it cannot be cooked: {cause}")).in_file(&file).into())
    }

    /// Opens the bytes of a cooked file. Messages call it `name`.
    ///
    /// Its `model` is only an outline, with names and nodes but no vertices or motion, and a change
    /// to that is refused. [`CompiledKind::from_cooked`](crate::CompiledKind::from_cooked) opens and
    /// compiles in one call.
    pub fn from_cooked(bytes: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        Self::open_cooked(bytes, name.as_ref(), Textures::Later)
    }

    pub(crate) fn open_cooked(bytes: &[u8], name: &Path, textures: Textures) -> Result<Self> {
        open(bytes)
            .and_then(|kind| read::source(kind, name, textures))
            .map_err(|error| error.in_file(name))
    }

    /// Whether its model came from a cooked file.
    pub fn is_cooked(&self) -> bool {
        self.model.cooked.is_some()
    }
}

fn open(bytes: &[u8]) -> Result<records::Kind<'_>> {
    let refuse = |cause: &str, mend: &str| Err(Diagnostic::new("", cause).with_mend(mend).into());
    if !bytes.starts_with(COOKED_START) {
        return refuse("it is not a cooked file", "make one with `throng cook`");
    }
    if bytes.len() > limits::FILE_BYTES {
        let cause = format!("it is over the limit of {} MiB a file", limits::FILE_BYTES >> 20);
        return refuse(&cause, "use smaller textures, or fewer clips");
    }
    if cfg!(target_endian = "big") {
        return refuse("cooked files need a little-endian CPU", "load its source");
    }
    let sealed = bytes
        .split_last_chunk()
        .filter(|(sealed, sum)| crc32fast::hash(sealed).to_le_bytes() == **sum);
    match sealed.and_then(|(sealed, _)| sealed.get(COOKED_START.len()..)) {
        None => Err(damaged("", "its checksum is wrong, so it was cut off or changed")),
        Some([FORMAT, contents @ ..]) => {
            wire::decode(contents).map_err(|damage| damaged("", damage))
        }
        Some([format, ..]) if *format > FORMAT => {
            refuse(&format!("it has format {format}, and this release reads up to {FORMAT}"), NEWER)
        }
        Some(_) => Err(damaged("", "its header is impossible")),
    }
}

const NEWER: &str = "use a newer Throng, or cook it again with this one";

fn damaged(place: impl Into<String>, damage: &str) -> Error {
    match damage {
        wire::UNKNOWN => Diagnostic::new(place, damage).with_mend(NEWER).into(),
        _ => Diagnostic::new(place, format!("it is damaged: {damage}"))
            .with_mend("cook it again")
            .into(),
    }
}

/// Reads each of `items`, and names the first that is damaged.
fn each<T, R>(
    what: &str,
    items: Vec<T>,
    mut read: impl FnMut(T) -> Result<R, Damage>,
) -> Result<Vec<R>> {
    let named =
        |(index, item)| read(item).map_err(|damage| damaged(format!("{what} {index}"), damage));
    items.into_iter().enumerate().map(named).collect()
}

/// The variant that a stored code stands for, among `all` in the order of their codes.
fn decode<T: Copy>(all: &[T], code: u8) -> Result<T, Damage> {
    all.get(usize::from(code)).copied().ok_or(wire::UNKNOWN)
}

fn encode<T: PartialEq>(all: &[T], value: T) -> u8 {
    all.iter().position(|known| *known == value).expect("every variant has a code") as u8
}

impl Blueprint {
    /// The keys that change a model's meshes and animations, as text to compare.
    pub(super) fn model_keys(&self) -> String {
        let sockets: Vec<_> =
            self.attachments.values().map(|own| self.sockets.get(&own.socket)).collect();
        let mirrored = self.clips.iter().filter(|(_, clip)| clip.mirror);
        let mirrored: Vec<_> =
            mirrored.map(|(name, clip)| (name, &clip.animation, &clip.additive)).collect();
        serde_json::to_string(&(&self.hide, &self.outfits, &self.attachments, sockets, mirrored))
            .unwrap_or_default()
    }
}
