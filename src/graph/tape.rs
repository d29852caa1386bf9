//! The records of running nodes, and the tape of words that holds them.
//!
//! Records carry no node ids. They lie in the order of a walk from the root, so the graph says what
//! comes next:
//!
//! | node | records |
//! | --- | --- |
//! | clip | [`Player`] |
//! | blend space | [`Point`], then a [`Player`] for each sample with weight |
//! | switch | [`Head`], a machine's [`Clock`], each branch that is fading out as a [`Fade`] with its length and its records, then the current branch's records |
//! | layers | for each: its weight if that is driven, and unless that is 0 its pose's records |
//!
//! The character's montages follow the root's records.

use bytemuck::{Pod, Zeroable};

use super::fade::Fade;
use super::montages::Play;
use crate::blueprint::compiled::{Layer, Weight};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Player {
    /// Seconds into the clip. Double precision keeps a loop in phase for years.
    pub time: f64,
    /// Its share of its node.
    pub weight: f32,
    /// The windows that it has begun, by bit.
    pub windows: u16,
    /// An index into its node's takes.
    pub take: u8,
    /// Not 0 if some of it shows in the pose.
    pub visible: u8,
}

/// Where in a blend space a character is, in the axes' own units.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Point {
    pub at: [f32; 2],
    pub players: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Head {
    pub branch: u16,
    pub fades: u16,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Clock {
    pub state_time: f64,
    pub time_left: f32,
}

impl Clock {
    /// A state's clip is not known until it has played for a step.
    pub const ENTERED: Self = Self { state_time: 0.0, time_left: f32::MAX };
}

pub(crate) const fn words_in<T>() -> usize {
    size_of::<T>() / 4
}

#[inline]
pub(crate) fn push<T: Pod>(tape: &mut Vec<u32>, record: T) {
    tape.extend_from_slice(bytemuck::cast_slice(&[record]));
}

/// Appends a blank record, and `N` of another type, to be filled in.
#[inline(always)]
pub(super) fn grow<A: Pod, B: Pod, const N: usize>(tape: &mut Vec<u32>) -> (&mut A, &mut [B; N]) {
    let start = tape.len();
    tape.extend(std::iter::repeat_n(0, words_in::<A>() + N * words_in::<B>()));
    let (first, rest) = tape[start..].split_at_mut(words_in::<A>());
    let (first, rest) = (bytemuck::cast_slice_mut(first), bytemuck::cast_slice_mut(rest));
    (bytemuck::from_bytes_mut(first), bytemuck::from_bytes_mut(rest))
}

#[inline(always)]
pub(super) fn records_mut<T: Pod>(words: &mut [u32], at: usize, count: usize) -> &mut [T] {
    bytemuck::cast_slice_mut(&mut words[at..][..count * words_in::<T>()])
}

#[inline]
pub(crate) fn read<T: Pod>(words: &[u32], at: usize) -> T {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[at..at + words_in::<T>()]))
}

#[inline]
pub(crate) fn write<T: Pod>(words: &mut [u32], at: usize, record: T) {
    words[at..at + words_in::<T>()].copy_from_slice(bytemuck::cast_slice(&[record]));
}

/// The records of the root node, and the `plays` montages after them.
#[inline]
pub(crate) fn split(tape: &[u32], plays: u16) -> (Reader<'_>, &[Play]) {
    let (nodes, montages) = tape.split_at(tape.len() - usize::from(plays) * words_in::<Play>());
    (Reader(nodes), Reader(montages).take_all(plays.into()))
}

/// The records still to be read. A node that is given none starts afresh.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reader<'a>(pub &'a [u32]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn take<T: Pod>(&mut self) -> Option<T> {
        let record;
        (record, self.0) = self.0.split_at_checked(words_in::<T>())?;
        Some(read(record, 0))
    }

    #[inline]
    pub fn take_weight(&mut self, layer: &Layer) -> f32 {
        match layer.weight {
            Weight::Fixed(weight) => weight,
            Weight::Driven { .. } => self.take().unwrap_or(0.0),
        }
    }

    #[inline(always)]
    pub fn take_all<T: Pod>(&mut self, count: usize) -> &'a [T] {
        let records;
        (records, self.0) = self.0.split_at(count * words_in::<T>());
        bytemuck::cast_slice(records)
    }

    /// Takes the next `count` branches that are fading out, each with its records.
    #[inline]
    pub fn take_fades(
        &mut self,
        count: u16,
    ) -> impl Iterator<Item = (Fade, Self)> + Clone + use<'a> {
        let mut start = *self;
        for _ in 0..count {
            self.take_fade();
        }
        (0..count).map_while(move |_| start.take_fade())
    }

    fn take_fade(&mut self) -> Option<(Fade, Self)> {
        let (fade, length) = (self.take()?, self.take::<u32>()?);
        let records;
        (records, self.0) = self.0.split_at_checked(length as usize)?;
        Some((fade, Self(records)))
    }
}
