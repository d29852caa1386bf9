//! Cooked files: the same kind as their source, and harmless whatever they hold.

use std::sync::LazyLock;

use throng::asset::Asset;
use throng::blueprint::{CookOptions, Source};
use throng::glam::Vec3;
use throng::program::Outputs;
use throng::{CompiledKind, Crowd, Error, Ray, cpu};

use super::damage::{mutate, reseal};
use super::dressed::with_source;
use super::driver::{run, tick};
use crate::evaluators::worst_difference;
use crate::import::builder::assert_mentions;
use crate::support::allocations::peak_bytes;
use crate::support::alone::alone;
use crate::support::random::Random;

static FULL: LazyLock<Vec<u8>> = LazyLock::new(|| with_source(|source| cook(source, false)));

pub fn cook(source: Source, server: bool) -> Vec<u8> {
    let mut options = CookOptions::default();
    options.server = server;
    source.cook(options).unwrap_or_else(|error| panic!("{error}")).0
}

fn open(bytes: &[u8]) -> CompiledKind {
    CompiledKind::from_cooked(bytes, "puppet.throng").unwrap_or_else(|error| panic!("{error}"))
}

fn from_source() -> CompiledKind {
    with_source(CompiledKind::new).unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(bytes: &[u8]) -> String {
    match CompiledKind::from_cooked(bytes, "puppet.throng") {
        Err(error @ Error::Input(_)) => error.to_string(),
        other => panic!("{} bytes gave {:?}", bytes.len(), other.map(drop)),
    }
}

/// Everything that a host sees while a few characters play, with their vertices apart.
pub fn played(kind: &CompiledKind, ticks: u64) -> (Vec<String>, Vec<Vec3>) {
    let (mut crowd, mut evaluator) = (Crowd::new(), cpu::Evaluator::new());
    let (mut told, mut vertices) = (Vec::new(), Vec::new());
    crowd.add_compiled(kind);
    for seed in 0..ticks {
        let seen = tick(&mut crowd, 6, seed);
        let outputs = Outputs::default().with_vertices().with_bounds();
        for pose in evaluator.evaluate(&seen.frame, outputs).unwrap().iter() {
            vertices.extend(pose.vertices().iter().flat_map(|own| [own.position, own.normal]));
            told.push(format!("{:?} {:?}", pose.bounds(), pose.palette()));
        }
        let above = |own: throng::Character| own.placement().position + Vec3::Y * 9.0;
        let hit = |own| crowd.raycast(Ray::new(above(own), Vec3::NEG_Y).with_radius(0.5));
        let hits: Vec<_> =
            crowd.characters().map(hit).map(|hit| hit.map(|own| own.point)).collect();
        told.push(format!("{:?} {:?} {hits:?} {:?}", seen.events, seen.motions, crowd.snapshot()));
    }
    (told, vertices)
}

#[test]
fn a_cooked_kind_and_a_servers_play_bit_for_bit_as_their_source() {
    let expected = played(&from_source(), 150);
    for montage in ["climb", "sidestep", "spin", "nod"] {
        let started = format!("kind: MontageStarted, name: \\\"{montage}");
        assert!(expected.0.iter().any(|line| line.contains(&started)), "{montage} never plays");
    }
    assert!(played(&open(&FULL), 150) == expected);
    assert!(played(&open(&with_source(|source| cook(source, true))), 150) == expected);
}

#[test]
fn a_cooked_kind_shares_the_meshes_and_textures_of_its_source() {
    let (cooked, source) = (open(&FULL), from_source());
    let [cooked, source] = [cooked.asset(), source.asset()];
    assert!(std::ptr::eq(cooked.meshes(), source.meshes()));
    assert!(
        (0..2).all(|index| std::ptr::eq(
            cooked.texture(index).unwrap(),
            source.texture(index).unwrap()
        ))
    );
    // This way its textures are decompressed only now.
    let mut crowd = Crowd::new();
    let kind = crowd.add(Source::from_cooked(&FULL, "puppet.throng").unwrap()).unwrap();
    let late = crowd.library().asset(kind).unwrap().texture(1).unwrap();
    assert!(std::ptr::eq(late, source.texture(1).unwrap()));
    assert_eq!(cooked.materials(), source.materials());
    let clips = |asset: &Asset| -> Vec<_> {
        asset
            .clips()
            .map(|(_, own)| (own.name().to_owned(), own.bytes(), own.duration(), own.max_error()))
            .collect()
    };
    assert_eq!(clips(cooked), clips(source));
}

#[test]
fn cooking_gives_the_same_bytes_from_any_folder_on_any_threads_and_from_a_cooked_file() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert!(pool.install(|| with_source(|source| cook(source, false))) == *FULL);
    let again = |server| cook(Source::from_cooked(&FULL, "other.throng").unwrap(), server);
    assert!(again(false) == *FULL);
    assert!(again(true) == with_source(|source| cook(source, true)));
}

#[test]
fn a_servers_file_has_nothing_to_draw_with() {
    let bytes = with_source(|source| cook(source, true));
    let kind = open(&bytes);
    assert!(bytes.len() < FULL.len());
    assert!(kind.asset().materials().is_empty() && kind.asset().texture(0).is_none());
    let body = &kind.asset().meshes()[0].source;
    assert!(body.uvs.is_empty() && body.colors.is_empty() && body.tangents.is_empty());
    let again = Source::from_cooked(&bytes, "puppet.throng").unwrap().cook(Default::default());
    assert_mentions(&again.unwrap_err().to_string(), &["puppet.throng", "for a server"]);
}

#[test]
fn a_running_kind_reloads_from_a_cooked_file() {
    let mut crowd = Crowd::new();
    let kind = crowd.add_compiled(&from_source());
    run(&mut crowd, 10, 0..10);
    let (before, swing) = (crowd.len(), crowd.library().montage(kind, "swing").unwrap());
    crowd.reload(kind, Source::from_cooked(&FULL, "puppet.throng").unwrap()).unwrap();
    assert_eq!((crowd.len(), crowd.library().montage(kind, "swing").unwrap()), (before, swing));
    run(&mut crowd, 10, 10..20);
}

#[test]
fn a_change_that_cooked_data_cannot_follow_is_refused() {
    let changed = |change: Change| {
        let mut source = Source::from_cooked(&FULL, "puppet.throng").unwrap();
        change(&mut source);
        CompiledKind::new(source).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(changed(|own| own.blueprint.montages["swing"].blend_in = 0.3), Ok(()));
    assert_eq!(changed(|own| _ = own.blueprint.montages.shift_remove("spin")), Ok(()));
    type Change = fn(&mut Source);
    let refusals: [(Change, &str); 5] = [
        (|own| own.model.nodes[1].rest.translation.y = 2.0, "a cooked model cannot be changed"),
        (|own| own.model.meshes.truncate(4), "a cooked model cannot be changed"),
        (|own| own.blueprint.hide = "hat".into(), "`hide`"),
        (|own| own.blueprint.root_motion = None, "is not in the cooked file in this form"),
        (|own| own.blueprint.clips["Jab"].mirror = true, "`mirror`"),
    ];
    for (change, cause) in refusals {
        assert_mentions(&changed(change).unwrap_err(), &["puppet.throng", cause]);
    }
}

#[test]
fn damage_is_refused_by_name() {
    for at in 0..FULL.len() {
        let mut flipped = FULL.clone();
        flipped[at] ^= 1 << (at % 8);
        let cause = if at < 4 { "not a cooked file" } else { "checksum" };
        assert_mentions(&refusal(&flipped), &["puppet.throng", cause]);
        assert_mentions(&refusal(&FULL[..at]), &["puppet.throng", cause]);
    }
    for length in (8..FULL.len()).step_by(97) {
        let mut cut = FULL[..length].to_vec();
        reseal(&mut cut);
        assert_mentions(&refusal(&cut), &["puppet.throng", "damaged"]);
    }
    let mut newer = FULL.clone();
    newer[4] = 2;
    reseal(&mut newer);
    assert_mentions(&refusal(&newer), &["puppet.throng", "format 2", "newer Throng"]);
}

#[test]
fn a_size_that_a_cooked_file_declares_takes_no_memory() {
    alone("a_size_that_a_cooked_file_declares_takes_no_memory", || {
        let huge = &[0xff, 0xff, 0xff, 0xff, 0x0f][..];
        // Each has one field: the name, the blueprint's array, or the list of nodes.
        let forged = [
            ([&[1], huge].concat(), "ends too soon"),
            ([&[8], huge, &[4, 0x1f, 0, 1, 0, 0]].concat(), "claims more than it can hold"),
            ([&[16], huge, &[0; 64]].concat(), "longer than the limit"),
        ];
        let peak = peak_bytes(|| {
            for (contents, cause) in forged {
                let mut bytes = [b"THRC\x01", &contents[..], &[0; 4]].concat();
                reseal(&mut bytes);
                assert_mentions(&refusal(&bytes), &[cause]);
            }
        });
        assert!(peak < 1 << 16, "refusing them took {peak} bytes");
    });
}

/// `THRONG_FORGERIES` sets how many are tried.
#[test]
fn a_forgery_with_the_right_checksum_is_refused_or_harmless() {
    let rounds = std::env::var("THRONG_FORGERIES").map_or(400, |count| count.parse().unwrap());
    let outputs = Outputs::default().with_vertices().with_bounds();
    #[cfg(feature = "gpu")]
    let gpu = crate::support::gpu::Gpu::new();
    #[cfg(feature = "gpu")]
    let mut on_gpu = gpu.evaluator();
    let (random, mut accepted) = (&mut Random::new(3), 0);
    for round in 0..rounds {
        let mut bytes = FULL.clone();
        (0..=random.below(2)).for_each(|_| mutate(&mut bytes, random));
        reseal(&mut bytes);
        let kind = match CompiledKind::from_cooked(&bytes, "forged.throng") {
            Ok(kind) => kind,
            Err(error) => {
                assert_mentions(&error.to_string(), &["forged.throng"]);
                continue;
            }
        };
        accepted += 1;
        let mut crowd = Crowd::new();
        let kind = crowd.add_compiled(&kind);
        let frame = play_every_montage(&mut crowd, kind, round);
        crowd.raycast(Ray::new(Vec3::new(0.0, 1.0, -5.0), Vec3::Z));
        worst_difference(&frame, cpu::Evaluator::new().evaluate(&frame, outputs).unwrap(), outputs);
        #[cfg(feature = "gpu")]
        if accepted % 4 == 0 {
            gpu.evaluate(&mut on_gpu, &frame, outputs);
        }
    }
    assert!(accepted > rounds / 8, "only {accepted} got as far as running");
}

/// It looks up no name, since a forgery may have changed any.
fn play_every_montage(crowd: &mut Crowd, kind: throng::Kind, seed: u64) -> throng::program::Frame {
    let (info, mut step) = (crowd.library().info(kind).unwrap().clone(), throng::Step::new());
    for (own, montage) in (seed..).zip(&info.montages) {
        let id = crowd.spawn(kind, throng::Spawn::default().seed(own)).unwrap();
        let library = crowd.library();
        let (montage, velocity) =
            (library.montage(kind, &montage.name), library.variable(kind, "velocity"));
        let mut character = crowd.character_mut(id).unwrap();
        character.play(montage.unwrap()).unwrap();
        velocity
            .into_iter()
            .for_each(|it| character.set(it, Vec3::new((own % 3) as f32, 0.0, 2.0)).unwrap());
    }
    for dt in [0.0, 0.11, 0.07 * (seed % 9) as f32] {
        crowd.update(dt, &mut step).unwrap();
        crowd.apply_root_motion(&step);
    }
    super::frame_of(crowd)
}

/// The file is never written again: whatever changes, it must open, and play as its source does.
#[test]
fn a_cooked_file_of_format_1_plays_as_its_source() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/cooked-1/puppet.throng");
    let (fixture, source) = (open(&std::fs::read(path).unwrap()), from_source());
    assert_eq!(fixture.asset().textures(), source.asset().textures());
    assert_eq!(fixture.asset().materials(), source.asset().materials());
    let (found, expected) = (played(&fixture, 150).1, played(&source, 150).1);
    assert_eq!(found.len(), expected.len());
    // Each stores its clips to within 5e-4 of the model's size, which is 3 m at most.
    let positions = found.iter().zip(&expected).step_by(2);
    assert!(positions.into_iter().all(|(found, expected)| found.distance(*expected) < 3e-3));
}
