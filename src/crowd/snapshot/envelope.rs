//! What surrounds a snapshot's contents: a signature, a version, and a checksum of it all.

use crate::graph::snapshot::wire::{self, Damage, Wire};
use crate::{Diagnostic, Error, Result};

const SIGNATURE: &[u8; 4] = b"THRS";
/// The format that is written. Every earlier one must stay readable.
const FORMAT: u8 = 1;

/// What a snapshot is of.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Crowd = 0,
    Character = 1,
}

pub(super) fn seal<'a>(subject: Subject, contents: &impl Wire<'a>) -> Vec<u8> {
    let mut bytes = wire::encode(contents, [&SIGNATURE[..], &[FORMAT, subject as u8]].concat());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(super) fn open<'a, T: Wire<'a>>(subject: Subject, bytes: &'a [u8]) -> Result<T> {
    let Some((sealed, checksum)) =
        bytes.split_last_chunk().filter(|_| bytes.starts_with(SIGNATURE))
    else {
        return Err(refusal("these bytes are not a snapshot").into());
    };
    if crc32fast::hash(sealed) != u32::from_le_bytes(*checksum) {
        return Err(damaged("its checksum is wrong"));
    }
    let mistake = match (sealed.get(SIGNATURE.len()..).unwrap_or_default(), subject) {
        ([FORMAT, found, contents @ ..], _) if *found == subject as u8 => {
            return wire::decode(contents).map_err(damaged);
        }
        ([FORMAT, 1, ..], Subject::Crowd) => {
            refusal("it is of one character").with_mend("use `restore_character`")
        }
        ([FORMAT, 0, ..], Subject::Character) => {
            refusal("it is of a whole crowd").with_mend("use `restore`")
        }
        ([format, ..], _) if *format > FORMAT => {
            refusal(format!("it has format {format}, and this release reads up to {FORMAT}"))
                .with_mend("use a newer Throng")
        }
        _ => return Err(damaged("its header is impossible")),
    };
    Err(mistake.into())
}

pub(in crate::crowd) fn refusal(cause: impl Into<String>) -> Diagnostic {
    Diagnostic::new("snapshot", cause)
}

pub(in crate::crowd) fn damaged(damage: Damage) -> Error {
    match damage {
        wire::UNKNOWN => refusal(damage).with_mend("use a newer Throng").into(),
        _ => refusal(format!("it is damaged: {damage}")).into(),
    }
}
