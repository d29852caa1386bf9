//! Kinds from text, and frames from crowds.

use throng::asset::Model;
use throng::blueprint::{Blueprint, Source};
use throng::program::Frame;
use throng::{Crowd, Detail, Kind, Result};

/// Adds the kind `test`. The text needs no `format`, and starts on line 2.
pub fn add(crowd: &mut Crowd, text: &str, model: Model) -> Result<Kind> {
    let blueprint = Blueprint::parse(&format!("format = 1\n{text}"), "test.toml")?;
    crowd.add(Source::new("test", blueprint, model)?)
}

/// Everyone, in full detail.
pub fn frame_of(crowd: &Crowd) -> Frame {
    let mut frame = Frame::new();
    crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    frame
}
