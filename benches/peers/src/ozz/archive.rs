//! Writes a figure as ozz's little-endian archives, since the crate has no builder.

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};

use half::f16;

use crate::protocol::{Clip, Joint};

#[derive(Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn tagged(tag: &str, version: u32) -> Self {
        let mut bytes = Self([&[1], tag.as_bytes(), &[0]].concat());
        bytes.words([version]);
        bytes
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.0.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    fn halves(&mut self, halves: impl IntoIterator<Item = u16>) {
        self.0.extend(halves.into_iter().flat_map(u16::to_le_bytes));
    }
}

pub fn skeleton(joints: &[Joint]) -> Vec<u8> {
    let names: String = (0..joints.len()).map(|joint| format!("j{joint}\0")).collect();
    let mut bytes = Bytes::tagged("ozz-skeleton", 2);
    bytes.words([joints.len() as u32, names.len() as u32]);
    bytes.0.extend(names.bytes());
    bytes.halves(joints.iter().map(|joint| joint.parent.map_or(u16::MAX, |parent| parent as u16)));
    for four in joints.chunks(4) {
        for axis in 0..3 {
            bytes.words(
                (0..4).map(|lane| {
                    four.get(lane).map_or(0.0, |joint| joint.translation[axis]).to_bits()
                }),
            );
        }
        let rotation_and_scale = [0.0_f32, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];
        bytes.words(rotation_and_scale.into_iter().flat_map(|part| [part.to_bits(); 4]));
    }
    bytes.0
}

pub fn animation(clip: &Clip, joints: &[Joint]) -> Vec<u8> {
    let last_frame = clip.rotations[0].len() - 1;
    let vector = |value: [f32; 3]| value.map(|part| f16::from_f32(part).to_bits());
    let resting = |joint: usize| {
        joints.get(joint).filter(|_| !clip.additive).map_or([0.0; 3], |joint| joint.translation)
    };
    // A track that does not move keeps only its first and last keys, as ozz's optimiser leaves it.
    let channel = |keys: &dyn Fn(usize) -> Vec<[u16; 3]>, still: &dyn Fn(usize) -> [u16; 3]| {
        let track = |joint| match keys(joint) {
            keys if keys.is_empty() => vec![(0, still(joint)), (last_frame, still(joint))],
            keys => keys.into_iter().enumerate().collect(),
        };
        sorted((0..joints.len().next_multiple_of(4)).map(track).collect())
    };
    let channels = [
        channel(
            &|joint| {
                clip.translations.get(joint).into_iter().flatten().map(|&key| vector(key)).collect()
            },
            &|joint| vector(resting(joint)),
        ),
        channel(
            &|joint| {
                clip.rotations.get(joint).into_iter().flatten().map(|&key| rotation(key)).collect()
            },
            &|_| rotation([0.0, 0.0, 0.0, 1.0]),
        ),
        channel(&|_| Vec::new(), &|_| vector([1.0; 3])),
    ];
    let mut bytes = Bytes::tagged("ozz-animation", 7);
    bytes.words([clip.duration.to_bits(), joints.len() as u32, 0, last_frame as u32 + 1]);
    bytes.words(channels.iter().map(|keys| keys.len() as u32).chain([0; 6]));
    bytes.words((0..=last_frame).map(|frame| (frame as f32 / last_frame as f32).to_bits()));
    for keys in channels {
        bytes.0.extend(keys.iter().map(|key| key.frame as u8));
        bytes.halves(keys.iter().map(|key| key.back));
        bytes.words([1.0_f32.to_bits()]);
        bytes.halves(keys.iter().flat_map(|key| key.value));
    }
    bytes.0
}

struct Key {
    frame: usize,
    /// How many keys back its track's previous one is.
    back: u16,
    value: [u16; 3],
}

/// All tracks' keys in the order that playback needs them: by the frame of the key before.
fn sorted(tracks: Vec<Vec<(usize, [u16; 3])>>) -> Vec<Key> {
    let mut keys = Vec::new();
    for (track, own) in tracks.iter().enumerate() {
        keys.extend(
            own.iter().enumerate().map(|(index, &key)| {
                (index.checked_sub(1).map(|before| own[before].0), track, key)
            }),
        );
    }
    keys.sort_unstable();
    let mut latest = vec![None; tracks.len()];
    let keys = keys.into_iter().enumerate().map(|(place, (_, track, (frame, value)))| {
        let back = latest[track].replace(place).map_or(0, |before: usize| (place - before) as u16);
        Key { frame, back, value }
    });
    keys.collect()
}

/// The largest component's index and sign, then the other three in 15 bits each.
fn rotation(parts: [f32; 4]) -> [u16; 3] {
    let largest = (0..4)
        .fold(0, |best, index| if parts[index].abs() > parts[best].abs() { index } else { best });
    let others = (0..4)
        .filter(|&index| index != largest)
        .map(|index| ((parts[index] + FRAC_1_SQRT_2) / SQRT_2 * 32767.0).round() as u64);
    let head = largest as u64 | u64::from(parts[largest] < 0.0) << 2;
    let packed = others.zip([3, 18, 33]).fold(head, |packed, (part, shift)| packed | part << shift);
    [0, 16, 32].map(|shift| (packed >> shift) as u16)
}
