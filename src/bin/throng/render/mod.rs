//! `throng render`: the viewer's picture with no window, as a still, a strip of frames or a GIF.

mod close_up;
mod image_file;
pub mod solo;

use std::io;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use throng::glam::Vec3;

use crate::adapter::{Backend, Gpu};
use crate::draw::{self, CameraOptions, Offscreen, SceneOptions, Settings, Size, seconds};
use crate::failure::Outcome;
use crate::scene::{Orbit, Scene};
use crate::{files, json, scenes};
use image_file::ImageFile;

/// How many characters there are unless `--count` says.
pub const CROWD: usize = 1000;
/// How long a crowd plays before its picture, unless `--time` says.
const CROWD_TIME: f32 = 5.0;
/// The length of a GIF or a strip, unless `--seconds`, a clip or a montage sets it.
const DEFAULT_SECONDS: f32 = 2.0;

#[derive(clap::Args)]
#[group(id = "render")]
pub struct Args {
    #[command(flatten)]
    scene: SceneOptions,
    /// The file to write: .png or .gif
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Each frame's size [default: 1280x720, and less for a strip or a .gif]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// The length of a .gif or a strip [default: that of the clip or montage, or else 2]
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<f32>,
    /// Lays this many evenly spaced frames side by side in the .png
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..=120))]
    strip: Option<u32>,
    /// Prints what was drawn as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    close_up: close_up::Args,
    #[command(flatten)]
    camera: CameraOptions,
    #[command(flatten)]
    settings: Settings,
}

impl Args {
    /// One picture of a crowd.
    pub fn still(
        scene: SceneOptions,
        size: Option<Size>,
        camera: CameraOptions,
        settings: Settings,
        out: &Path,
    ) -> Self {
        let close_up = close_up::Args::default();
        Self {
            scene,
            out: out.into(),
            size,
            seconds: None,
            strip: None,
            json: false,
            close_up,
            camera,
            settings,
        }
    }

    fn frame_size(&self, image_file: ImageFile) -> Size {
        let (width, height) = match (image_file, self.close_up.is_asked_for()) {
            (ImageFile::Still, _) => return self.size.unwrap_or(Size::HD),
            (ImageFile::Strip(_), true) => (300, 360),
            (ImageFile::Gif, true) => (480, 480),
            (_, false) => (640, 360),
        };
        self.size.unwrap_or(Size { width, height })
    }
}

/// A scene at its first frame, and the camera and frames to capture it with.
struct Capture {
    scene: Scene,
    orbit: Orbit,
    /// Whether the orbit's target is relative to the scene's only character.
    follows: bool,
    frames: u32,
    /// Seconds between frames.
    interval: f32,
}

impl Capture {
    fn of_crowd(args: &Args, image_file: ImageFile) -> Outcome<Self> {
        let mut scene = scenes::scene(&args.scene.sources, args.scene.layout(CROWD, 1.0))?;
        let orbit = args.camera.adjust(scene.viewpoint(), Some(&scene.ground));
        scene.observer = Some(orbit.camera(Size::HD.to_vec2(), &scene.ground).eye);
        scene.play(args.scene.time.unwrap_or(CROWD_TIME))?;
        let (frames, interval) = image_file.frames(args.seconds.unwrap_or(DEFAULT_SECONDS));
        Ok(Self { scene, orbit, follows: false, frames, interval })
    }

    /// Plays on to a frame, from the one before it.
    fn advance_to(&mut self, frame: u32) -> Outcome {
        if frame > 0 { self.scene.play(self.interval) } else { Ok(()) }
    }

    /// The point that the orbit's target is measured from just now.
    fn origin(&self) -> Vec3 {
        let followed = self.scene.crowd.characters().next().filter(|_| self.follows);
        followed.map_or(Vec3::ZERO, |character| character.placement().position)
    }
}

pub fn run(args: Args) -> Outcome {
    let image_file = ImageFile::choose(&args.out, args.strip, args.seconds)?;
    files::check_destination(&args.out)?;
    let size = args.frame_size(image_file);
    let mut capture = if args.close_up.is_asked_for() {
        close_up::set_up(&args, image_file, size)?
    } else {
        Capture::of_crowd(&args, image_file)?
    };
    draw::warn_of_the_invisible(capture.scene.crowd.library());
    let mut offscreen = Offscreen::new(Gpu::open()?, size)?;
    // A close-up is for judging a character, so it leaves nothing out.
    let detail_levels = args.settings.detail_levels && !capture.follows;
    let mut settings = Settings { detail_levels, ..args.settings };
    let progress = match capture.frames {
        1 => ProgressBar::hidden(),
        frames => ProgressBar::new(frames.into()).with_finish(ProgressFinish::AndClear),
    };
    let pictures = (0..capture.frames).progress_with(progress).map(|frame| {
        capture.advance_to(frame)?;
        let orbit = Orbit { target: capture.origin() + capture.orbit.target, ..capture.orbit };
        offscreen.capture(&mut capture.scene, orbit, &mut settings)
    });
    image_file.write(&args.out, size, pictures)?;
    if args.json {
        let summary = serde_json::json!({
            "out": args.out.to_string_lossy(),
            "size": [size.width, size.height],
            "backend": settings.backend.unwrap_or(Backend::Gpu).name(),
            "frames": capture.frames,
            "characters": capture.scene.crowd.len(),
            "triangles": offscreen.triangles,
        });
        json::write_line(&mut io::stdout().lock(), &summary)?;
    }
    Ok(())
}
