//! The values that a cooked file has besides a snapshot's. None lets a few bytes claim much memory.

use std::borrow::Cow;

use bytemuck::Pod;

use crate::graph::snapshot::wire::{Damage, Reader, Wire, Writer};
use crate::limits;

/// A string that is spelt out wherever it is used.
pub(crate) struct Text(pub String);

impl<'a> Wire<'a> for Text {
    fn put(&self, writer: &mut Writer<'a>) {
        writer.slice(self.0.as_bytes());
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        let text = str::from_utf8(Wire::take(reader)?).map_err(|_| "a name is not text")?;
        Ok(Self(text.to_owned()))
    }
}

/// A list of large records, with no more items than a model may have nodes.
pub(crate) struct List<T>(pub Vec<T>);

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for List<T> {
    fn put(&self, writer: &mut Writer<'a>) {
        self.0.put(writer);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        match usize::take(reader)? {
            length @ ..=limits::NODES => (0..length).map(|_| T::take(reader)).collect(),
            _ => Err("a list is longer than the limit on nodes"),
        }
    }
}

/// Plain items in bulk: their count, their bytes, and padding.
///
/// Bytes that are fewer than the items take are an LZ4 block. Padding keeps that from expanding
/// more than [`MOST_EXPANSION`] times.
pub(crate) struct Array<T>(pub Vec<T>);

const MOST_EXPANSION: usize = 64;

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<'a, T: Pod> Wire<'a> for Array<T> {
    fn put(&self, writer: &mut Writer<'a>) {
        Packed::new(bytemuck::cast_slice(&self.0)).put_items(size_of::<T>(), writer);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        let Packed { length, stored } = Packed::take_items(size_of::<T>(), reader)?;
        unpack(&stored, length).map(Self)
    }
}

/// An [`Array`] of bytes that is left as it is stored, to [`unpack`] only if it is needed.
pub(crate) struct Packed<'a> {
    /// In bytes, once it is unpacked.
    pub length: usize,
    pub stored: Cow<'a, [u8]>,
}

impl<'a> Packed<'a> {
    pub fn new(plain: &'a [u8]) -> Self {
        let block = lz4_flex::block::compress(plain);
        // A small saving is not worth the time to decompress.
        let stored = if block.len() < plain.len() / 4 * 3 { block.into() } else { plain.into() };
        Self { length: plain.len(), stored }
    }

    fn put_items(&self, item_size: usize, writer: &mut Writer) {
        (self.length / item_size).put(writer);
        writer.slice(&self.stored);
        writer.slice(&vec![
            0;
            self.length.div_ceil(MOST_EXPANSION).saturating_sub(self.stored.len())
        ]);
    }

    fn take_items(item_size: usize, reader: &mut Reader<'a>) -> Result<Self, Damage> {
        let (count, (stored, padding)): (usize, (&[u8], &[u8])) = Wire::take(reader)?;
        let most = (stored.len() + padding.len()).saturating_mul(MOST_EXPANSION);
        let length = count.checked_mul(item_size).filter(|&length| length <= most);
        Ok(Self {
            length: length.ok_or("an array claims more than it can hold")?,
            stored: stored.into(),
        })
    }
}

impl<'a> Wire<'a> for Packed<'a> {
    fn put(&self, writer: &mut Writer<'a>) {
        self.put_items(1, writer);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        Self::take_items(1, reader)
    }
}

/// The items of an array, which take `length` bytes.
pub(super) fn unpack<T: Pod>(stored: &[u8], length: usize) -> Result<Vec<T>, Damage> {
    if stored.len() == length {
        return Ok(bytemuck::pod_collect_to_vec(stored));
    }
    let items = bytemuck::try_zeroed_vec(length / size_of::<T>());
    let mut items = items.map_err(|()| "an array does not fit in memory")?;
    match lz4_flex::block::decompress_into(stored, bytemuck::cast_slice_mut(&mut items)) {
        Ok(written) if written == length => Ok(items),
        _ => Err("an array does not decompress"),
    }
}
