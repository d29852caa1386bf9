//! A clip's notifies, sounds, windows and markers, as four tracks that are edited alike.

use crate::blueprint::{Auto, Clip, Mark, Marks, Window};

use super::edit_context::EditContext;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Track {
    Notifies,
    Sounds,
    Windows,
    Markers,
}

impl Track {
    pub const ALL: [Self; 4] = [Self::Notifies, Self::Sounds, Self::Windows, Self::Markers];

    /// What one of its marks is called.
    pub fn noun(self) -> &'static str {
        ["notify", "sound", "window", "marker"][self as usize]
    }

    /// Its key in a clip's table.
    pub fn key(self) -> &'static str {
        ["notifies", "sounds", "windows", "markers"][self as usize]
    }

    /// Those that a clip lists.
    pub fn spans(self, clip: &Clip) -> Vec<Span> {
        let marks = match self {
            Self::Notifies => clip.notifies.as_slice(),
            Self::Sounds => &clip.sounds,
            Self::Markers => clip.markers.as_slice(),
            Self::Windows => {
                let span = |it: &Window| Span { name: it.name.clone(), from: it.from, to: it.to };
                return clip.windows.iter().map(span).collect();
            }
        };
        marks.iter().map(|it| Span { name: it.name.clone(), from: it.at, to: it.at }).collect()
    }

    /// Its marks, if they can be placed automatically.
    fn measurable(self, clip: &mut Clip) -> Option<&mut Marks> {
        match self {
            Self::Notifies => Some(&mut clip.notifies),
            Self::Markers => Some(&mut clip.markers),
            Self::Sounds | Self::Windows => None,
        }
    }

    pub fn can_be_automatic(self) -> bool {
        self.measurable(&mut Clip::default()).is_some()
    }
}

/// A window, or with both ends the same, any other mark.
#[derive(Clone, PartialEq)]
pub struct Span {
    pub name: String,
    pub from: f32,
    pub to: f32,
}

impl EditContext<'_> {
    pub fn is_automatic(&mut self, clip: &str, track: Track) -> bool {
        matches!(
            self.blueprint.clips.get_mut(clip).and_then(|clip| track.measurable(clip)),
            Some(Marks::Auto(_))
        )
    }

    pub fn make_automatic(&mut self, clip: &str, track: Track) {
        if let Some(marks) = track.measurable(self.blueprint.clips.entry(clip.into()).or_default())
        {
            *marks = Marks::Auto(Auto::Auto);
        }
    }

    /// A track as it is written, or if it is automatic, as it was measured.
    pub fn marks(&mut self, clip: &str, track: Track) -> Vec<Span> {
        let blueprint = match self.is_automatic(clip, track) {
            true => self.checker.measured(self.live),
            false => &*self.blueprint,
        };
        blueprint.clips.get(clip).map(|clip| track.spans(clip)).unwrap_or_default()
    }

    /// Writes a track out, if it differs from what [`Self::marks`] gives.
    pub fn set_marks(&mut self, clip: &str, track: Track, spans: Vec<Span>) {
        if spans == self.marks(clip, track) {
            return;
        }
        let clip = self.blueprint.clips.entry(clip.into()).or_default();
        let marks: Vec<Mark> = spans.iter().map(|span| Mark::new(&span.name, span.from)).collect();
        let window = |span: Span| {
            let mut window = Window::default();
            (window.name, window.from, window.to) = (span.name, span.from, span.to);
            window
        };
        match track {
            Track::Notifies => clip.notifies = marks.into(),
            Track::Sounds => clip.sounds = marks,
            Track::Markers => clip.markers = marks.into(),
            Track::Windows => clip.windows = spans.into_iter().map(window).collect(),
        }
    }
}
