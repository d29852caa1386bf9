//! The bytes behind buffers and their views, fetched and decompressed when first needed.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::schema::Document;
use super::{item, meshopt};
use crate::import::Folder;
use crate::import::budget::Budget;
use crate::import::text::Whole;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

type Fetched = OnceCell<Result<Vec<u8>, String>>;

pub(super) struct Buffers<'a> {
    pub document: &'a Document,
    pub budget: Budget,
    binary: Option<&'a [u8]>,
    folder: &'a Folder,
    buffers: Vec<Fetched>,
    decompressed: Vec<Fetched>,
    files_read: RefCell<BTreeSet<PathBuf>>,
}

impl<'a> Buffers<'a> {
    pub fn new(
        document: &'a Document,
        binary: Option<&'a [u8]>,
        folder: &'a Folder,
        file_bytes: usize,
    ) -> Self {
        Self {
            document,
            budget: Budget::new(file_bytes),
            binary,
            folder,
            buffers: vec![OnceCell::new(); document.buffers.len()],
            decompressed: vec![OnceCell::new(); document.buffer_views.len()],
            files_read: Default::default(),
        }
    }

    /// A view's bytes, and its stride or 0.
    pub fn view(&self, index: Whole) -> Result<(&[u8], usize), String> {
        let view = item("buffer view", &self.document.buffer_views, index)?;
        let bytes = match view.extensions.khr.as_ref().or(view.extensions.ext.as_ref()) {
            None => self.range(view.buffer, view.byte_offset, view.byte_length),
            Some(packed) => fetched(&self.decompressed[index.0], || {
                let bytes = self.range(packed.buffer, packed.byte_offset, packed.byte_length)?;
                meshopt::decode(packed, bytes, &self.budget)
            }),
        };
        let bytes = bytes.map_err(|cause| format!("buffer view {}: {cause}", index.0))?;
        Ok((bytes, view.byte_stride.0))
    }

    fn range(&self, buffer: Whole, offset: Whole, length: Whole) -> Result<&[u8], String> {
        let (bytes, Whole(offset), Whole(length)) = (self.buffer(buffer)?, offset, length);
        bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            let (buffer, held) = (&self.document.buffers[buffer.0], bytes.len());
            let file = buffer.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
            let name = file.map_or("its buffer".into(), |file| format!("\"{file}\""));
            format!("{name} is cut off: it has {held} bytes, not {length} from byte {offset}")
        })
    }

    fn buffer(&self, index: Whole) -> Result<&[u8], String> {
        match (&item("buffer", &self.document.buffers, index)?.uri, self.binary) {
            (Some(uri), _) => fetched(&self.buffers[index.0], || self.fetch(uri)),
            (None, Some(binary)) if index.0 == 0 => Ok(binary),
            (None, _) => Err("it has neither a uri nor a GLB chunk".into()),
        }
        .map_err(|cause| format!("buffer {}: {cause}", index.0))
    }

    /// The bytes in a data URI, or of the file that a relative URI names.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>, String> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (kind, payload) = data.split_once(',').ok_or("its data URI has no comma")?;
            let mut bytes: Vec<u8> = percent_decode_str(payload).collect();
            if !kind.ends_with(";base64") {
                return Ok(bytes);
            }
            bytes.retain(|byte| !byte.is_ascii_whitespace());
            return BASE64.decode(bytes).map_err(|error| format!("its base64 is broken: {error}"));
        }
        if uri.contains("://") {
            return Err(format!("\"{uri}\" is not fetched; put the file beside the model"));
        }
        // Exporters that do not escape leave a literal `%` in the name.
        let unescaped = percent_decode_str(uri).decode_utf8().unwrap_or(uri.into());
        let literal = self.folder.find(&unescaped).is_err() && self.folder.find(uri).is_ok();
        self.read_file(if literal { uri } else { &unescaped })
    }

    pub fn into_files_read(self) -> Vec<PathBuf> {
        self.files_read.into_inner().into_iter().collect()
    }

    /// A file adds to the budget once, however often it is named.
    fn read_file(&self, written: &str) -> Result<Vec<u8>, String> {
        let bytes = self.folder.read(written)?;
        let real = self.folder.files.real(&self.folder.find(written)?).unwrap_or_default();
        if self.files_read.borrow_mut().insert(real) {
            self.budget.grant(bytes.len());
        }
        self.budget.spend(bytes.len(), 1)?;
        Ok(bytes)
    }
}

fn fetched(
    cell: &Fetched,
    fetch: impl FnOnce() -> Result<Vec<u8>, String>,
) -> Result<&[u8], String> {
    cell.get_or_init(fetch).as_deref().map_err(String::clone)
}
