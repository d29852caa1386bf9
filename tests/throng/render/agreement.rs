//! Every way of drawing one frame gives the same picture.

use std::sync::{Arc, LazyLock};

use throng::asset::{Asset, AssetBuilder, ClipOptions};
use throng::glam::Vec3;
use throng::program::{Frame, Instance, Program, Sample};
use throng::render::View;
use throng::{Placement, bestiary, import, wgpu};

use super::studio::{self, Picture, Studio};
use crate::support::gpu::Gpu;

/// The share of pixels that may differ, where rounding moves an edge across a pixel's centre.
const EDGES: f32 = 0.001;

static ASSETS: LazyLock<[Arc<Asset>; 2]> = LazyLock::new(|| {
    let model = import::from_glb(&bestiary::glb("infantry").unwrap(), "infantry").unwrap().model;
    let animations = model.animations.len();
    let mut builder = AssetBuilder::new(model).unwrap();
    for animation in (0..animations).step_by(40) {
        builder.add_clip(animation, ClipOptions::default()).unwrap();
    }
    [builder.build().unwrap(), studio::build(studio::squares(&[Vec3::Y]))]
});

/// A hundred characters on hills, all around the camera of [`view`].
fn crowd() -> Frame {
    let ground = studio::ground(|x, z| (x * 0.2).sin() + (z * 0.13).cos());
    let (mut program, mut frame) = (Program::new(), Frame::new());
    let batch = &mut frame.begin(&*ASSETS, 1)[0];
    for slot in 0..100 {
        let mut instance = Instance::new(slot, usize::from(slot % 13 == 0));
        let (x, z) = ((slot % 10) as f32 * 2.5 - 11.0, 8.0 - (slot / 10) as f32 * 3.0);
        instance.placement = Placement::new(Vec3::new(x, ground.height_at(x, z), z), slot as f32);
        instance.placement.scale = 0.8 + (slot % 4) as f32 * 0.2;
        let asset = &ASSETS[instance.asset];
        let mut pose = program.begin(asset);
        match asset.clips().nth(slot as usize % 7) {
            Some((clip, _)) => pose.sample(&[Sample::new(clip, slot as f32 * 0.01, 1.0)]),
            None => pose.rest(),
        }
        pose.finish().unwrap();
        batch.push(&instance, &program).unwrap();
    }
    frame.set_ground(Some(ground));
    frame
}

fn view() -> View {
    studio::view(Vec3::new(0.0, 5.0, 4.0), Vec3::new(0.0, 1.5, -4.0))
}

/// The usual picture of the crowd, checked to be well filled with characters.
fn usual(studio: &mut Studio) -> Picture {
    let mut nobody = Frame::new();
    nobody.set_ground(crowd().ground().cloned());
    let picture = studio.shoot(&crowd(), &view());
    assert!(picture.difference(&studio.shoot(&nobody, &view()), 8) > 0.15);
    picture
}

#[test]
fn culling_evaluator_and_skinning_path_leave_the_picture_alone() {
    let mut studio = Studio::new();
    let (expected, frame) = (usual(&mut studio), crowd());
    let with_bounds = studio.outputs;
    for way in 1..8 {
        let mut view = view();
        view.culling = way & 1 == 0;
        studio.on_cpu = way & 2 != 0;
        studio.outputs = if way & 4 == 0 { with_bounds } else { with_bounds.with_vertices() };
        let difference = studio.shoot(&frame, &view).difference(&expected, 2);
        assert!(difference <= EDGES, "way {way:03b} differs in {difference} of the picture");
    }
}

#[test]
fn a_crowd_split_into_chunks_looks_the_same() {
    let expected = usual(&mut Studio::new());
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 4 << 20, ..Default::default() };
    let mut studio = Studio::on(Gpu::with_limits(limits), wgpu::TextureFormat::Rgba8UnormSrgb);
    studio.outputs = studio.outputs.with_vertices();
    assert!(studio.shoot(&crowd(), &view()).difference(&expected, 2) <= EDGES);
    assert!(studio.chunks > 1);
}

#[test]
fn simplified_meshes_keep_the_outline() {
    let (mut studio, mut frame, mut full) = (Studio::new(), crowd(), view());
    frame.set_ground(None);
    full.mesh_error = 0.0;
    let (simplified, full) = (studio.shoot(&frame, &view()), studio.shoot(&frame, &full));
    let covered =
        |picture: &Picture| picture.depths.iter().filter(|&&depth| depth > 0.0).count() as f32;
    assert!(simplified.depths != full.depths, "nothing was simplified");
    assert!((covered(&simplified) / covered(&full) - 1.0).abs() < 0.08);
}

#[test]
fn pictures_that_share_a_submit_are_both_right_and_a_discarded_one_does_no_harm() {
    let views = [view(), studio::view(Vec3::new(9.0, 9.0, 9.0), Vec3::ZERO)];
    let frames = [crowd(), studio::at_rest(&ASSETS[1], &[studio::standing_at(0, Vec3::ZERO)])];
    let mut studio = Studio::new();
    let mut discarded = studio.gpu.encoder();
    studio.record(&mut discarded, &frames[0], &views[1]).unwrap();
    drop(discarded);

    let mut encoder = studio.gpu.encoder();
    let exposures = [0, 1].map(|i| studio.record(&mut encoder, &frames[i], &views[i]).unwrap());
    studio.gpu.run(encoder);
    for (i, exposure) in exposures.into_iter().enumerate() {
        assert!(
            studio.develop(exposure).difference(&studio.shoot(&frames[i], &views[i]), 2) <= EDGES
        );
    }
}

#[test]
fn a_target_that_does_not_encode_srgb_gets_the_same_bytes() {
    let plain = usual(&mut Studio::on(Gpu::new(), wgpu::TextureFormat::Rgba8Unorm));
    assert!(plain.difference(&usual(&mut Studio::new()), 2) <= EDGES);
}

#[test]
fn a_far_crowd_takes_few_triangles_and_does_not_thin_out() {
    let place = |slot: u32| {
        let at = Vec3::new((slot % 25) as f32 - 12.0, (slot / 25) as f32 - 8.0, 0.0) * 3.3;
        let mut instance = Instance::new(slot, 0);
        instance.placement = Placement::new(at, slot as f32);
        instance
    };
    let frame = studio::at_rest(&ASSETS[0], &(0..400).map(place).collect::<Vec<_>>());
    // A pixel is half a metre here, so that a character is four pixels tall.
    let (mut studio, mut view) = (Studio::new(), studio::view(Vec3::Z * 88.0, Vec3::ZERO));
    view.shadow_distance = 0.0;
    let [far, near] = [1.0, 0.25].map(|mesh_error| {
        view.mesh_error = mesh_error;
        let covered = studio.shoot(&frame, &view).depths.iter().filter(|&&it| it > 0.0).count();
        (covered as f32, studio.triangles())
    });
    assert!(far.1 * 2 < near.1 && (0.85..1.5).contains(&(far.0 / near.0)), "{far:?} {near:?}");
}
