//! Sets up a close-up of one character: how long its move lasts, and a camera that holds all of it.

use throng::glam::Vec3;
use throng::program::Frame;
use throng::{Bounds, Crowd, Detail, Montage};

use super::image_file::ImageFile;
use super::solo::{self, Playback, Solo, stored_clip};
use super::{Capture, DEFAULT_SECONDS};
use crate::draw::Size;
use crate::failure::{Failure, Outcome};
use crate::scene::{STEP, Scene, shown_bounds};
use crate::script::Cues;
use crate::source;

/// A montage that is still playing after this many seconds is cut off.
const LONGEST_MONTAGE: f32 = 8.0;

#[derive(clap::Args, Default)]
#[group(id = "close_up")]
#[command(next_help_heading = "One character, close up (any of these asks for it)")]
pub struct Args {
    /// Shows one character, with nothing driving it
    #[arg(long)]
    solo: bool,
    /// Plays this clip with no graph
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["play", "at"])]
    clip: Option<String>,
    /// Plays this montage or set from the first frame
    #[arg(long, value_name = "NAME")]
    play: Option<String>,
    #[command(flatten)]
    cues: Cues,
}

impl Args {
    pub fn is_asked_for(&self) -> bool {
        self.solo || self.clip.is_some() || self.play.is_some() || !self.cues.is_empty()
    }
}

pub fn set_up(args: &super::Args, image_file: ImageFile, size: Size) -> Outcome<Capture> {
    let ([source], None | Some(1)) = (&args.scene.sources[..], args.scene.count) else {
        return Err(Failure::Usage("a close-up needs one SOURCE, and no --count".into()));
    };
    let mut crowd = Crowd::new();
    let mut opened = source::open(source)?;
    if let Some(clip) = &args.close_up.clip {
        solo::keep_clip(&mut opened, clip);
    }
    let kind = source::add(&mut crowd, opened)?;
    let start = args.scene.time.unwrap_or(0.0);
    let playback = match (&args.close_up.clip, &args.close_up.play) {
        (Some(clip), _) => Playback::Clip(stored_clip(crowd.library(), kind, source, clip)?),
        (_, Some(montage)) => Playback::Montage(crowd.library().montage(kind, montage)?, start),
        _ => Playback::Graph,
    };
    let solo = Solo::new(&crowd, kind, &args.close_up.cues, playback)?;
    let mut scene = Scene::new(crowd, Box::new(solo), args.scene.layout(1, 0.0))?;
    let seconds = match (args.seconds, playback) {
        (Some(seconds), _) => seconds,
        (None, Playback::Clip(clip)) => scene.crowd.library().asset(kind)?.clip(clip)?.duration(),
        (None, Playback::Montage(montage, _)) => montage_length(&mut scene, montage, start)?,
        (None, Playback::Graph) => DEFAULT_SECONDS,
    };
    let (frames, interval) = image_file.frames(seconds);
    let orbit = args.camera.adjust(scene.viewpoint(), None);
    let mut capture = Capture { scene, orbit, follows: true, frames, interval };
    if let Some(bounds) = measure_bounds(&mut capture, start)? {
        capture.orbit = args.camera.adjust(orbit.framing(bounds, size.to_vec2()), None);
    }
    rewind(&mut capture.scene, start)?;
    Ok(capture)
}

fn rewind(scene: &mut Scene, time: f32) -> Outcome {
    scene.resize(1)?;
    scene.play(time)
}

fn montage_length(scene: &mut Scene, montage: Montage, start: f32) -> Outcome<f32> {
    rewind(scene, start)?;
    let mut length = 0.0;
    loop {
        scene.advance(STEP)?;
        length += STEP;
        let playing =
            scene.crowd.characters().next().map_or(Ok(false), |solo| solo.is_playing(montage))?;
        if !playing || length >= LONGEST_MONTAGE {
            return Ok(length);
        }
    }
}

/// The box around the character in all the frames, relative to where it stands in each.
fn measure_bounds(capture: &mut Capture, start: f32) -> Outcome<Option<Bounds>> {
    rewind(&mut capture.scene, start)?;
    let (mut frame, mut min, mut max) = (Frame::new(), Vec3::MAX, Vec3::MIN);
    for index in 0..capture.frames {
        capture.advance_to(index)?;
        capture.scene.write_frame(&Detail::default(), &mut frame)?;
        if let Some(shown) = shown_bounds(&frame)? {
            (min, max) =
                (min.min(shown.min - capture.origin()), max.max(shown.max - capture.origin()));
        }
    }
    Ok(Some(Bounds { min, max }).filter(|bounds| bounds.diagonal().is_normal()))
}

#[cfg(test)]
mod tests {
    use clap::{Args as _, Command, FromArgMatches};

    use super::*;
    use crate::render;

    #[test]
    fn a_target_is_as_high_over_a_character_on_a_hill_as_was_asked() {
        let line = "render titan --solo --hills 4 --target 0,2,0 --out a.png".split(' ');
        let matches = render::Args::augment_args(Command::new("render")).get_matches_from(line);
        let args = render::Args::from_arg_matches(&matches).unwrap();
        let capture = set_up(&args, ImageFile::Still, Size::HD).unwrap();
        assert_ne!(capture.origin().y, 0.0);
        assert_eq!(capture.orbit.target, Vec3::Y * 2.0);
    }
}
