//! The events of an update.

use super::compiled::Symbol;

/// What an [`Event`](crate::Event) tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A clip crossed a notify. The detail is the clip.
    #[doc(alias("AnimNotify", "AnimationEvent"))]
    Notify,
    /// A clip crossed a sound, or an entry of a set began or looped. The detail is the clip.
    Sound,
    /// A clip entered a window. The detail is the clip.
    #[doc(alias("AnimNotifyState", "NotifyBegin"))]
    WindowBegin,
    /// A window that began is over, for whatever reason. The detail is the clip.
    #[doc(alias("NotifyEnd"))]
    WindowEnd,
    /// A request was granted. The detail is the clip that was picked.
    MontageStarted,
    /// A montage reached its end, its duration, or the end of its condition.
    MontageEnded,
    /// A montage was stopped, or something took its place, which the detail then names. The detail
    /// is `partner` if the other half of a [paired move](crate::Crowd::play_paired) was interrupted.
    MontageInterrupted,
    /// A request will not play. The detail is `blocked`, `outranked`, `no clip`, `stopped` or `partner`.
    RequestRefused,
    /// The detail is the state's machine.
    StateEntered,
    /// The detail is the state's machine.
    StateExited,
    /// The character took another stance.
    StanceLinked,
    /// The named node or montage must wait to change, since the cap of live blends is reached.
    BlendDelayed,
    /// The character is no longer [attached](crate::Crowd::attach) to the named socket, since its
    /// parent was despawned or a reload took a socket away.
    Detached,
}

impl EventKind {
    /// Its name in snake case, as traces print it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Notify => "notify",
            Self::Sound => "sound",
            Self::WindowBegin => "window_begin",
            Self::WindowEnd => "window_end",
            Self::MontageStarted => "montage_started",
            Self::MontageEnded => "montage_ended",
            Self::MontageInterrupted => "montage_interrupted",
            Self::RequestRefused => "request_refused",
            Self::StateEntered => "state_entered",
            Self::StateExited => "state_exited",
            Self::StanceLinked => "stance_linked",
            Self::BlendDelayed => "blend_delayed",
            Self::Detached => "detached",
        }
    }
}

/// An [`Event`](crate::Event) without its character, and with symbols for names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GraphEvent {
    pub kind: EventKind,
    pub fading_out: bool,
    pub name: Symbol,
    pub detail: Symbol,
    pub weight: f32,
    /// The id of the request that it stems from, or 0.
    pub request: u32,
    pub cause: u32,
}

impl GraphEvent {
    /// The template for events of a clip that has left the pose.
    pub const GONE: Self = Self {
        weight: 0.0,
        fading_out: true,
        ..Self::new(EventKind::WindowEnd, Symbol::EMPTY, Symbol::EMPTY)
    };

    pub const fn new(kind: EventKind, name: Symbol, detail: Symbol) -> Self {
        Self { kind, fading_out: false, name, detail, weight: 1.0, request: 0, cause: 0 }
    }
}
