//! Damaged snapshots, including those whose checksum is right.

use throng::{Crowd, Error, Step};

use super::driver::run;
use super::{frame_of, puppet};
use crate::support::allocations::peak_bytes;
use crate::support::alone::alone;
use crate::support::random::Random;

/// Gives a snapshot the checksum of what it now holds.
pub fn reseal(bytes: &mut [u8]) {
    let (contents, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(contents).to_le_bytes();
}

fn busy_crowd(population: usize, seed: u64) -> Crowd {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    run(&mut crowd, population, seed..seed + 60);
    crowd
}

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let mut crowd = busy_crowd(2, 0);
    let whole = crowd.snapshot();
    let flips = (0..8 * whole.len()).map(|bit| {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        bytes
    });
    let cuts = (0..whole.len()).map(|length| whole[..length].to_vec());
    let resealed_cuts = cuts.clone().skip(4).map(|mut bytes| {
        reseal(&mut bytes);
        bytes
    });
    for bytes in flips.chain(cuts).chain(resealed_cuts) {
        assert!(matches!(crowd.restore(&bytes), Err(Error::Input(_))), "{} bytes", bytes.len());
    }
    assert!(crowd.snapshot() == whole);
}

/// Overwrites a few bytes with something that is likely to be an extreme of whatever is there.
pub fn mutate(bytes: &mut [u8], random: &mut Random) {
    let floats = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, -1.0, 1e-40, 0.0, 1.0];
    let patch = match random.below(7) {
        0 => random.pick(&floats).to_le_bytes().to_vec(),
        1 => random.pick(&[f64::MAX, f64::NAN, -1.0, 1e9]).to_le_bytes().to_vec(),
        2 => [vec![0xff; random.below(9)], vec![0x0f]].concat(),
        3 => bytes[random.below(bytes.len() - 20)..][..random.below(20)].to_vec(),
        4 => vec![random.bits() as u8],
        _ => vec![random.below(12) as u8],
    };
    let at = 6 + random.below(bytes.len() - 6);
    bytes[at..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = new);
}

#[test]
fn absurd_contents_under_a_right_checksum_are_refused_or_harmless() {
    let (random, mut step, mut accepted) = (&mut Random::new(1), Step::new(), 0);
    for seed in 0..20 {
        let mut crowd = busy_crowd(3, 100 * seed);
        let (whole, id) = (crowd.snapshot(), crowd.characters().next().unwrap().id());
        let one = crowd.snapshot_character(id).unwrap();
        for round in 0..1_500 {
            let mut bytes = [&whole, &one][round % 2].clone();
            (0..=random.below(2)).for_each(|_| mutate(&mut bytes, random));
            reseal(&mut bytes);
            let restored = if round % 2 == 0 {
                crowd.restore(&bytes)
            } else {
                crowd.restore_character(id, &bytes)
            };
            if restored.is_err() {
                assert!(crowd.snapshot() == whole);
                continue;
            }
            accepted += 1;
            for dt in [0.0, 0.02, 0.4] {
                frame_of(&crowd).len();
                crowd.characters().for_each(|character| drop(character.trace()));
                crowd.update(dt, &mut step).unwrap();
                step.events().for_each(drop);
            }
            crowd.restore(&whole).unwrap();
        }
    }
    assert!(accepted > 1_000, "only {accepted} got as far as running");
}

#[test]
fn a_declared_size_takes_no_memory_and_deep_nesting_no_stack() {
    alone("a_declared_size_takes_no_memory_and_deep_nesting_no_stack", || {
        let mut crowd = busy_crowd(1, 0);
        let id = crowd.characters().next().unwrap().id();
        let sealed = |subject: u8, contents: &[&[u8]]| {
            let mut bytes = [b"THRS\x01", &[subject][..], &contents.concat(), &[0; 4]].concat();
            reseal(&mut bytes);
            bytes
        };
        let huge = &[0xff, 0xff, 0xff, 0xff, 0x0f][..];
        let empty_group = b"\x0a\x01\x01\x06puppet\x00";
        let crowds = [
            (sealed(0, &[&[1], huge]), "ends too soon"),
            (sealed(0, &[&[2], huge, &[0; 64]]), "ends too soon"),
            // A seventh field, which a later release may give the crowd's record.
            (sealed(0, &[&[64, 1]]), "use a newer Throng"),
            // One retired id, with the highest index there is.
            (sealed(0, &[&[2, 1, 1], huge]), "a gap"),
            (sealed(0, &[&[1, 0x80, 0x20], &empty_group.repeat(4_096)]), "more kinds"),
        ];
        // It has only its fields 0 and 18: a placement, and a root of layers in layers without end.
        let placement = bytemuck::cast_slice(&[0.0_f32, 0.0, 0.0, 1.0, 1.0]);
        let start = b"\x01\x06puppet\x81\x80\x10\x06";
        let nested = sealed(1, &[start, placement, &[4, 1, 4].repeat(100_000)]);
        let peak = peak_bytes(|| {
            for (bytes, cause) in &crowds {
                let error = crowd.restore(bytes).unwrap_err().to_string();
                assert!(error.contains(cause), "{error}");
            }
            let error = crowd.restore_character(id, &nested).unwrap_err().to_string();
            assert!(error.contains("nested too deeply"), "{error}");
        });
        assert!(peak < 1 << 20, "refusing them took {peak} bytes");
    });
}
