//! The renderer on a device that is lost or out of memory.

use throng::glam::Vec3;
use throng::render::{Renderer, Target};
use throng::{Error, wgpu};

use super::studio::{Studio, at_rest, build, ground, squares, standing_at, view};

#[test]
fn a_lost_device_is_an_error() {
    let mut frame = at_rest(&build(squares(&[Vec3::ZERO])), &[standing_at(0, Vec3::ZERO)]);
    frame.set_ground(Some(ground(|_, _| -1.0)));
    let view = view(Vec3::Z * 6.0, Vec3::ZERO);
    for has_drawn in [false, true] {
        let mut studio = Studio::new();
        if has_drawn {
            studio.shoot(&frame, &view);
        }
        let Studio { gpu, evaluator, renderer, outputs, .. } = &mut studio;
        let mut encoder = gpu.encoder();
        let output = evaluator.encode(&mut encoder, &frame, *outputs).unwrap();
        gpu.device.destroy();
        gpu.device.poll(wgpu::PollType::Poll).ok();
        let prepared = renderer.prepare(&mut encoder, &view, &output, &[]);
        assert!(matches!(prepared, Err(Error::DeviceLost)), "{prepared:?}");
        let target = Target::new(wgpu::TextureFormat::Rgba8Unorm);
        let made = Renderer::new(&gpu.device, &gpu.queue, target);
        assert!(matches!(made, Err(Error::DeviceLost)), "{made:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a software driver that reports running out of memory"]
fn running_out_of_gpu_memory_in_drawing_is_an_error_and_the_next_picture_is_right() {
    use throng::render::Streak;

    use crate::support::alone::{alone, assert_runs_out_safely, with_spare_memory};

    alone("running_out_of_gpu_memory_in_drawing", || {
        let mut studio = Studio::new();
        assert_runs_out_safely(&studio.gpu);
        let frame = at_rest(&build(squares(&[Vec3::ZERO])), &[standing_at(0, Vec3::ZERO)]);
        let view = view(Vec3::Z * 6.0, Vec3::ZERO);
        let expected = studio.shoot(&frame, &view);
        let Studio { gpu, evaluator, renderer, outputs, .. } = &mut studio;

        // Three shadow maps of this size take 805 MB.
        let mut target = Target::new(wgpu::TextureFormat::Rgba8Unorm);
        target.shadow_size = 8192;
        let made = with_spare_memory(48 << 20, || Renderer::new(&gpu.device, &gpu.queue, target));
        assert!(matches!(made, Err(Error::OutOfMemory(_))), "{made:?}");

        // These take 120 MB.
        let streaks = vec![Streak::new(Vec3::ZERO, Vec3::X, 0.1, Vec3::ONE); 3_000_000];
        let mut encoder = gpu.encoder();
        let output = evaluator.encode(&mut encoder, &frame, *outputs).unwrap();
        let prepare = || renderer.prepare(&mut encoder, &view, &output, &streaks);
        let prepared = with_spare_memory(48 << 20, prepare);
        assert!(matches!(prepared, Err(Error::OutOfMemory(_))), "{prepared:?}");
        gpu.run(encoder);
        assert_eq!(studio.shoot(&frame, &view).difference(&expected, 0), 0.0);
    });
}
