//! Ground, shadows, sky and streaks, and what the renderer refuses.

use throng::glam::{Vec2, Vec3};
use throng::program::{Frame, Outputs};
use throng::render::{Renderer, Streak, Target};
use throng::{Error, wgpu};

use super::studio::{Picture, SIZE, Studio, at_rest, build, ground, squares, standing_at, view};

#[test]
fn a_caster_outside_the_picture_darkens_the_ground_inside_it() {
    let mut view = view(Vec3::new(0.0, 6.0, 6.0), Vec3::ZERO);
    view.light.to_sun = Vec3::new(0.0, 1.0, -1.0);
    let caster = view.light.to_sun * 25.0;
    assert!(view.camera.project(caster - Vec3::Y).is_none_or(|at| at.y < 0.0));

    let (mut studio, asset) = (Studio::new(), build(squares(&[Vec3::ZERO])));
    let [open, shaded] = [&[][..], &[standing_at(0, caster)]].map(|instances| {
        let mut frame = at_rest(&asset, instances);
        frame.set_ground(Some(ground(|_, _| 0.0)));
        studio.shoot(&frame, &view)
    });
    assert!(shaded.color(&view, Vec3::ZERO)[1] < open.color(&view, Vec3::ZERO)[1] - 30);
    assert_eq!(shaded.color(&view, Vec3::X * 2.0), open.color(&view, Vec3::X * 2.0));
    let holds_caster = |volume: throng::glam::Mat4| {
        let clip = volume.project_point3(caster);
        clip.truncate().abs().max_element() < 1.0 && (0.0..1.0).contains(&clip.z)
    };
    assert!(view.shadow_volumes().any(holds_caster));
}

#[test]
fn the_ground_is_drawn_at_the_heights_that_feet_are_planted_on() {
    let field = ground(|x, z| (x * 0.4).sin() * (z * 0.3).cos());
    let mut frame = Frame::new();
    frame.set_ground(Some(field.clone()));
    let view = view(Vec3::new(3.0, 7.0, 5.0), Vec3::ZERO);
    let picture = Studio::new().shoot(&frame, &view);
    let world_from_clip = view.camera.clip_from_world().inverse();
    for (index, &depth) in picture.depths.iter().enumerate() {
        let pixel = Vec2::new(index as f32 % SIZE.x, (index as f32 / SIZE.x).floor()) + 0.5;
        let clip = (pixel / SIZE * 2.0 - 1.0) * Vec2::new(1.0, -1.0);
        let point = world_from_clip.project_point3(clip.extend(depth));
        let gap = point.y - field.height_at(point.x, point.z);
        assert!(gap.abs() < 0.03, "the ground at {point} is off by {gap}");
    }
}

#[test]
fn an_empty_frame_shows_a_blue_sky() {
    let mut view = view(Vec3::ZERO, Vec3::new(0.0, 1.0, -1.0));
    (view.sky, view.light.clouds) = (true, 0.0);
    let picture = Studio::new().shoot(&Frame::new(), &view);
    let [red, green, blue] = picture.color(&view, view.camera.target);
    assert!(red < green && green < blue);
    assert_eq!(picture.depths[Picture::index(SIZE / 2.0)], 0.0);
}

#[test]
fn a_streak_glows_between_its_ends_unless_something_is_in_front() {
    let mut studio = Studio::new();
    studio.streaks = vec![Streak::new(Vec3::X * -3.0, Vec3::X * 3.0, 0.2, Vec3::X * 4.0)];
    let view = view(Vec3::Z * 9.0, Vec3::ZERO);
    let picture =
        studio.shoot(&at_rest(&build(squares(&[Vec3::Z])), &[standing_at(0, Vec3::ZERO)]), &view);
    let [red, green, _] = picture.color(&view, Vec3::X * 2.5);
    assert!(red > 200 && green == 0);
    assert_eq!(picture.color(&view, Vec3::X * 3.5), [0; 3]);
    let [hidden, beside] = [0.0, 0.5].map(|y| picture.color(&view, Vec3::Y * y)[0]);
    assert!(hidden.abs_diff(beside) < 8);
}

#[test]
fn mistakes_are_errors_and_the_next_picture_is_right() {
    let frame = at_rest(&build(squares(&[Vec3::ZERO])), &[standing_at(0, Vec3::ZERO)]);
    let good = view(Vec3::Z * 6.0, Vec3::ZERO);
    let mut dark = good;
    dark.light.to_sun = Vec3::ZERO;
    let mut studio = Studio::new();
    let (expected, with_bounds) = (studio.shoot(&frame, &good), studio.outputs);
    for (view, outputs) in [
        (view(Vec3::NAN, Vec3::ZERO), with_bounds),
        (view(Vec3::ONE, Vec3::ONE), with_bounds),
        (dark, with_bounds),
        (good, Outputs::default()),
    ] {
        let mut encoder = studio.gpu.encoder();
        studio.outputs = outputs;
        assert!(matches!(studio.record(&mut encoder, &frame, &view), Err(Error::Argument(_))));
        studio.gpu.run(encoder);
    }
    studio.outputs = with_bounds;
    assert_eq!(studio.shoot(&frame, &good).difference(&expected, 0), 0.0);

    use wgpu::TextureFormat::{Depth32Float, Rgba8Uint, Rgba8Unorm, Rgba32Float};
    for (color, samples) in [(Depth32Float, 1), (Rgba8Uint, 1), (Rgba32Float, 1), (Rgba8Unorm, 16)]
    {
        let mut target = Target::new(color);
        (target.samples, target.shadow_size) = (samples, 256);
        let refused = Renderer::new(&studio.gpu.device, &studio.gpu.queue, target);
        assert!(matches!(refused, Err(Error::Argument(_))), "{target:?}");
    }
}
