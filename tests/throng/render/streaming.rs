//! What kinds cost on the device as they are added, shared and removed.
#![cfg(not(target_os = "macos"))]

use throng::asset::{Animation, Interpolation, Model, Texture, Track, Values};
use throng::blueprint::{Blueprint, Source};
use throng::glam::{Quat, Vec3};
use throng::program::Frame;
use throng::*;

use super::studio::{self, Picture, Studio};
use crate::support::allocations::{live_bytes, peak_bytes};
use crate::support::alone::alone;
use crate::support::random::Random;

/// A square of its own colour, with this many vertices, texels and keys in a swaying clip.
fn model(seed: u64, size: usize) -> Model {
    let (random, mut model) = (&mut Random::new(seed), studio::squares(&[Vec3::ZERO]));
    let mesh = &mut model.meshes[0];
    mesh.positions.resize_with(size, || random.vector(1.0));
    mesh.uvs.resize(size, Default::default());
    let mut texture = Texture::default();
    (texture.width, texture.height) = (16, size as u32 / 16);
    texture.rgba = [seed as u8, 255 - seed as u8, (seed >> 8) as u8, 255].repeat(size / 16 * 16);
    model.textures.push(texture);
    model.materials[0].texture = Some(0);
    let times = (0..size / 4).map(|key| key as f32 / 30.0).collect();
    let keys = (0..size / 4).map(|_| Quat::from_rotation_z(random.range(0.0..0.1))).collect();
    let track = Track::new(0, Interpolation::Linear, times, Values::Rotation(keys));
    model.animations.push(Animation::new("sway", vec![track]));
    model
}

/// Each `variable` gives another blueprint.
fn compiled(model: Model, variable: &str) -> CompiledKind {
    let text = format!("format = 1\nvariables.{variable} = 0\nlayers = [{{ pose = 'sway' }}]");
    let blueprint = Blueprint::parse(&text, "square.toml").unwrap();
    CompiledKind::new(Source::new("square", blueprint, model).unwrap()).unwrap()
}

struct Game {
    crowd: Crowd,
    step: Step,
    frame: Frame,
    studio: Studio,
}

impl Game {
    fn new() -> Self {
        Self { crowd: Crowd::new(), step: Step::new(), frame: Frame::new(), studio: Studio::new() }
    }

    /// Adds a kind, with one character at `x`.
    fn add(&mut self, compiled: &CompiledKind, x: f32) -> Kind {
        let kind = self.crowd.add_compiled(compiled);
        self.crowd.spawn(kind, Spawn::at(Placement::new(Vec3::X * x, 0.0))).unwrap();
        kind
    }

    fn write_frame(&mut self) {
        self.crowd.update(1.0 / 60.0, &mut self.step).unwrap();
        self.crowd.write_frame(&Detail::default(), &mut self.frame).unwrap();
    }

    fn draw(&mut self) -> Picture {
        self.write_frame();
        self.studio.shoot(&self.frame, &studio::view(Vec3::Z * 12.0, Vec3::ZERO))
    }

    /// Poses and uploads, and draws nothing.
    fn prepare(&mut self) {
        self.write_frame();
        let Studio { gpu, evaluator, renderer, outputs, .. } = &mut self.studio;
        let (mut encoder, mut view) = (gpu.encoder(), studio::view(Vec3::Z * 12.0, Vec3::ZERO));
        view.shadow_distance = 0.0;
        let output = evaluator.encode(&mut encoder, &self.frame, *outputs).unwrap();
        renderer.prepare(&mut encoder, &view, &output, &[]).unwrap();
        gpu.run(encoder);
    }

    /// The device's bytes in use, once uploads have arrived.
    fn gpu_bytes(&mut self) -> usize {
        (0..2).for_each(|_| self.prepare());
        self.studio.gpu.allocated_bytes()
    }
}

const LARGE: usize = 16_000;
/// The least that a large model's vertices take on the device: 48 bytes to skin and 32 to shade.
const LARGE_BYTES: usize = 80 * LARGE;

#[test]
fn a_kind_is_drawn_the_same_whatever_came_and_went_before_it() {
    let kinds: Vec<_> = (0..6).map(|seed| compiled(model(40 * seed, LARGE / 4), "a")).collect();
    let (mut used, mut fresh) = (Game::new(), Game::new());
    let added: Vec<Kind> = kinds[..5].iter().map(|kind| used.add(kind, 3.0)).collect();
    used.draw();
    added[..4].iter().for_each(|&kind| _ = used.crowd.remove(kind).unwrap());
    used.draw();
    used.add(&kinds[5], -3.0);

    fresh.add(&kinds[4], 3.0);
    (0..2).for_each(|_| fresh.write_frame());
    fresh.add(&kinds[5], -3.0);
    let (found, expected) = (used.draw(), fresh.draw());
    assert!(expected.depths.iter().filter(|&&depth| depth > 0.0).count() > 500);
    assert_eq!(found.difference(&expected, 0), 0.0);
}

#[test]
fn kinds_of_one_model_share_it_on_the_device_and_a_removed_kind_gives_its_memory_back() {
    let mut game = Game::new();
    game.add(&compiled(model(0, LARGE), "a"), 0.0);
    let one = game.gpu_bytes();
    (0..8).for_each(|nth| _ = game.add(&compiled(model(0, LARGE), &format!("v{nth}")), 0.0));
    let shared = game.gpu_bytes();
    assert!(shared < one + LARGE_BYTES / 4, "{one} bytes became {shared}");

    let others: Vec<Kind> =
        (1..7).map(|seed| game.add(&compiled(model(seed, LARGE), "a"), 0.0)).collect();
    assert!(game.gpu_bytes() > shared + 5 * LARGE_BYTES);
    // The one that stays is at the far end of the buffers.
    others[..5].iter().for_each(|&kind| _ = game.crowd.remove(kind).unwrap());
    let two = game.gpu_bytes();
    assert!(two < shared + 2 * LARGE_BYTES, "{shared} bytes became {two}");
}

#[test]
fn adding_or_removing_a_kind_uploads_no_other() {
    alone("adding_or_removing_a_kind_uploads_no_other", || {
        let mut game = Game::new();
        (0..4).for_each(|seed| _ = game.add(&compiled(model(seed, LARGE), "a"), 0.0));
        game.prepare();
        let small = game.add(&compiled(model(9, 64), "a"), 0.0);
        // Whatever is uploaded is first laid out on the host.
        let adding = peak_bytes(|| game.prepare());
        game.crowd.remove(small).unwrap();
        let removing = peak_bytes(|| game.prepare());
        assert!(adding.max(removing) < LARGE_BYTES / 4, "{adding} and {removing} bytes");
    });
}

#[test]
fn a_thousand_adds_and_removes_keep_host_and_gpu_memory_flat() {
    alone("a_thousand_adds_and_removes_keep_host_and_gpu_memory_flat", || {
        let (mut game, random) = (Game::new(), &mut Random::new(3));
        let (mut living, mut used) = (Vec::new(), Vec::with_capacity(10));
        for seed in 1..=1_000 {
            let mut model = model(seed, 64 << random.below(4));
            // Palettes come in many sizes too.
            let more = studio::squares(&vec![Vec3::Y; 1 + random.below(6)]);
            model.nodes.extend(more.nodes.into_iter().skip(1));
            model.materials.extend(more.materials.into_iter().skip(1));
            model.meshes.extend(more.meshes.into_iter().skip(1));
            living.push(game.add(&compiled(model, &format!("v{seed}")), 0.0));
            if living.len() > 6 {
                game.crowd.remove(living.swap_remove(random.below(living.len()))).unwrap();
            }
            game.prepare();
            if seed % 100 == 0 {
                used.push([game.gpu_bytes(), live_bytes()]);
            }
        }
        // Which six are living differs from one sample to the next. A leak of 200 bytes a kind shows.
        for (which, name) in ["GPU", "host"].into_iter().enumerate() {
            let most = |samples: &[[usize; 2]]| samples.iter().map(|own| own[which]).max().unwrap();
            let (early, late) = (most(&used[..4]), most(&used[4..]));
            println!("{name} memory: at most {early} bytes in the first 400 adds, then {late}");
            assert!(late < early + 200 * 600, "{name} memory grows: {used:?}");
        }
    });
}
