//! What a snapshot holds: the state of characters, in terms of their blueprints' names.
//!
//! This module is the definition of format 1. The order of fields and the codes of variants are fixed
//! for good. Whatever can be worked out from the rest, such as a blend space's weights, is left out.
//!
//! To grow it, add a variant with the next code, or a field at the end of a record. Snapshots from
//! before read that field as blank (0, false, empty or `None`), which must mean what they meant.

mod procedural;
mod sleep;

use glam::Vec3;

use super::wire::{Damage, Reader, Wire, Writer, choices, records};
use crate::graph::options::{Curve, RootMotionPolicy};
use crate::{EventKind, limits};
pub(crate) use procedural::{
    BlendArc, ExpressionState, Face, Inertia, Offset, Override, Procedural, Step, StrideOffset,
    WeightOffset,
};
pub(crate) use sleep::{Asleep, Mover, Schedule, Sleep};

/// One of several things that may share a name: the name, and how many such come before it.
pub(crate) type Nth<'a> = (&'a str, usize);

/// The places of a group. Only a kind's last group has fewer.
pub(crate) const GROUP_PLACES: usize = 128;

/// Stops and ends can each begin a fade past a blueprint's cap, but never this many.
pub(crate) const MOST_BLENDS: usize = 8 * limits::BLENDS;

fn finite(number: &f32) -> bool {
    number.is_finite()
}

fn share(number: &f32) -> bool {
    (0.0..=1.0).contains(number)
}

/// A share that has been through a fade's curve, which can round to just over 1.
fn faded(number: &f32) -> bool {
    (0.0..=1.0 + 8.0 * f32::EPSILON).contains(number)
}

/// May be infinite.
fn lasting(seconds: &f32) -> bool {
    *seconds >= 0.0
}

fn bounded(seconds: &f32) -> bool {
    (0.0..=f32::MAX).contains(seconds)
}

fn clock(seconds: &f64) -> bool {
    (0.0..=f64::MAX).contains(seconds)
}

/// Far from overflowing, when it is multiplied by any time.
fn rate(rate: &f64) -> bool {
    rate.abs() <= 1e200
}

records! {
    struct Crowd<'a> {
        /// Each is an encoded [`Group`], so that they can be written and read in parallel.
        groups: Vec<&'a [u8]>,
        /// The ids that nobody has. The last is the next to be reused.
        retired: Vec<Identity>,
        /// Events that the next update will report.
        events: Vec<Event<'a>>,
        attachments: Vec<Attachment<'a>>,
        pairs: Vec<Pair>,
    }

    /// A character that follows another's socket. Both go by the indices of their ids.
    struct Attachment<'a> {
        character: u32,
        parent: u32,
        socket: &'a str,
        position: Vec3,
        rotation: [f32; 4] where |own| crate::math::is_rotation(glam::Quat::from_array(*own)),
        handle: Option<&'a str>,
    }

    /// Neighbours in the order of events and frames.
    struct Group<'a> {
        kind: Nth<'a>,
        places: Vec<Place<'a>>,
    }

    #[derive(Clone, Copy)]
    struct Identity {
        index: u32,
        /// Odd for a living character.
        generation: u32,
        /// Changes whenever evaluators must forget the last pose at this index.
        epoch: u32,
    }

    struct Event<'a> {
        /// An index and a generation.
        character: (u32, u32),
        kind: EventKind,
        name: &'a str,
        detail: &'a str,
        weight: f32 where finite,
        fading_out: bool,
        request: u32,
        cause: u32,
    }

    struct Character<'a> {
        placement: Placement where |saved| saved.restored().is_valid(),
        /// What its own tint takes away from white.
        shade: [u8; 3],
        seed: u64,
        steps: u32,
        started: bool,
        variant: &'a str,
        profile: Option<&'a str>,
        stance: Option<&'a str>,
        /// The host's time scale.
        pace: Option<TimeScale>,
        /// Time until its next idle break, if it is standing.
        idle_left: Option<f32> where |left| left.iter().all(lasting),
        last_fidget: Option<&'a str>,
        variables: Vec<(&'a str, Value<'a>)> where |all| all.iter().all(|(_, own)| own.is_finite()),
        /// Those that are not 0.
        curves: Vec<(&'a str, f32)> where |all| all.iter().all(|(_, value)| finite(value)),
        /// The tags that its states hold.
        tags: Vec<&'a str>,
        /// The montages that ended in the last step, and whether by interruption.
        endings: Vec<(&'a str, bool)>,
        /// The montages whose `when` held in the last step.
        conditions: Vec<&'a str>,
        /// The host's time scale for each slot that has one.
        slot_paces: Vec<(&'a str, TimeScale)>,
        /// The state of each sync group that has a member.
        echoes: Vec<SyncGroupState<'a>>,
        root: Node<'a>,
        /// Its montage instances.
        plays: Vec<MontageInstance<'a>> where |all| all.len() <= MOST_BLENDS,
        /// What the host has asked for since the last step.
        requests: Vec<MontageInstance<'a>> where |all| {
            all.len() <= limits::REQUESTS && all.iter().all(|play| play.progress.is_none())
        },
        stops: Vec<Nth<'a>>,
        procedural: Procedural<'a>,
        sleep: Sleep<'a>,
        schedule: Schedule,
    }

    #[derive(Clone, Copy)]
    struct Placement {
        position: Vec3,
        rotation: [f32; 4],
        scale: f32,
    }

    struct TimeScale {
        scale: f32 where bounded,
        left: f32 where lasting,
    }

    /// Where a sync group's leader is.
    struct SyncGroupState<'a> {
        group: &'a str,
        clip: &'a str,
        time: f64 where clock,
        rate: f64 where rate,
        looping: bool,
    }

    /// A clip that is playing.
    struct Player<'a> {
        clip: Nth<'a>,
        time: f64 where clock,
        /// Whether the layers above it cover it.
        hidden: bool,
        /// Those that are open.
        windows: Vec<Nth<'a>>,
        rate: f64 where rate,
        /// The weight that shows, while its blend space glides.
        shown: f32 where share,
    }

    struct Space<'a> {
        at: [f32; 2] where |at| at.iter().all(finite),
        players: Vec<Player<'a>> where |all| all.len() <= 3,
        /// Seconds left of a glide from the weights that show to those at `at`.
        glide: f32 where bounded,
        /// The samples that show only until the glide ends.
        trailing: Vec<Player<'a>> where |all| all.len() <= 3,
    }

    /// A state machine, a selection or a linked pose.
    struct Switch<'a> {
        name: &'a str,
        /// Only a machine has one.
        clock: Option<Clock>,
        leaving: Vec<(Fade, Branch<'a>)>,
        current: Branch<'a>,
    }

    struct Clock {
        state_time: f64 where clock,
        /// Left out where it is not known.
        time_left: Option<f32> where |left| left.iter().all(bounded),
    }

    struct Branch<'a> {
        name: Nth<'a>,
        node: Node<'a>,
    }

    struct Fade {
        from: f32 where faded,
        elapsed: f32 where lasting,
        duration: f32 where bounded,
        curve: Curve,
    }

    struct Layer<'a> {
        name: Nth<'a>,
        /// Only if an expression drives it.
        weight: Option<f32> where |weight| weight.iter().all(share),
        node: Node<'a>,
        /// The weight that it is heading for, and the seconds that it would take from 0 to 1.
        moving: Option<(f32, f32)> where |moving| {
            moving.iter().all(|(target, fade)| share(target) && bounded(fade) && *fade > 0.0)
        },
    }

    /// A request, from when it is made until it has faded out.
    struct MontageInstance<'a> {
        id: u32 where |id| *id != 0,
        cause: u32,
        montage: Nth<'a>,
        slot: &'a str,
        mask: Option<&'a str>,
        /// The boolean that it lasts while.
        during: Option<&'a str>,
        priority: i16,
        root_motion: RootMotionPolicy,
        weight: f32 where share,
        speed: f32 where finite,
        /// The plays left. 0 uses the clip's default, as does a blend time that is left out.
        repeat: u32,
        blend_in: Option<f32> where |time| time.iter().all(bounded),
        blend_out: Option<f32> where |time| time.iter().all(bounded),
        /// What is left of its duration, if it has one.
        left: Option<f32> where |time| time.iter().all(bounded),
        /// Where it will start, until it has.
        start: f32 where bounded,
        /// The clip that it will start with, if that is settled.
        picked: Option<Nth<'a>>,
        progress: Option<Progress<'a>>,
    }

    /// How far a montage that has started has got.
    struct Progress<'a> {
        player: Player<'a>,
        age: f32 where lasting,
        shown: f32 where faded,
        /// Present once the end event has fired.
        leaving: Option<Fade>,
        /// That of its slot.
        time_scale: f32 where bounded,
        /// How far its warp has carried the character in the world, if that has a limit.
        warped: Vec3,
    }

    /// Requests of two characters that start and are interrupted together.
    struct Pair {
        /// The bits of their ids.
        characters: [u64; 2] where |both| both[0] != both[1],
        requests: [u32; 2],
        has_started: bool,
    }
}

pub(crate) enum Place<'a> {
    /// A free place, with its rank among its kind's. The next spawn takes the lowest.
    Vacant(usize),
    Taken(Box<(Identity, Character<'a>)>),
}

pub(crate) enum Value<'a> {
    Bool(bool),
    Float(f32),
    Int(i32),
    Vector(Vec3),
    Tag(&'a str),
    /// Whether it has been fired for the next step.
    Trigger(bool),
}

/// A running node, with those that run inside it.
pub(crate) enum Node<'a> {
    /// A node with no state.
    Still,
    Clip(Player<'a>),
    Space(Space<'a>),
    Switch(Box<Switch<'a>>),
    Layers(Vec<Layer<'a>>),
}

choices! {
    Place<'a> { 0 => Vacant(turn), 1 => Taken(character), }
    Value<'a> {
        0 => Bool(truth), 1 => Float(number), 2 => Int(number), 3 => Vector(axes), 4 => Tag(name),
        5 => Trigger(fired),
    }
    Node<'a> { 0 => Still, 1 => Clip(player), 2 => Space(space), 3 => Switch(switch), 4 => Layers(layers), }
    Curve { 0 => Linear, 1 => Smooth, 2 => EaseIn, 3 => EaseOut, }
    RootMotionPolicy { 0 => Blend, 1 => Own, 2 => Ignore, }
    EventKind {
        0 => Notify, 1 => Sound, 2 => WindowBegin, 3 => WindowEnd, 4 => MontageStarted,
        5 => MontageEnded, 6 => MontageInterrupted, 7 => RequestRefused, 8 => StateEntered,
        9 => StateExited, 10 => StanceLinked, 11 => BlendDelayed, 12 => Detached,
    }
}

/// Something in a saved node that has an end event.
pub(crate) enum Running<'s, 'a> {
    Player(&'s Player<'a>),
    State { machine: &'a str, state: &'a str },
}

impl<'a> Node<'a> {
    /// Calls `see` with each clip and machine state in the node, in the order of their end events.
    pub fn each_running(&self, see: &mut dyn FnMut(Running<'_, 'a>)) {
        match self {
            Self::Still => {}
            Self::Clip(player) => see(Running::Player(player)),
            Self::Space(space) => space.players.iter().map(Running::Player).for_each(see),
            Self::Switch(switch) => {
                switch.leaving.iter().for_each(|(_, branch)| branch.node.each_running(see));
                if switch.clock.is_some() {
                    see(Running::State { machine: switch.name, state: switch.current.name.0 });
                }
                switch.current.node.each_running(see);
            }
            Self::Layers(layers) => layers.iter().for_each(|layer| layer.node.each_running(see)),
        }
    }
}

impl From<crate::Placement> for Placement {
    fn from(crate::Placement { position, rotation, scale }: crate::Placement) -> Self {
        Self { position, rotation: rotation.to_array(), scale }
    }
}

impl Placement {
    pub fn restored(self) -> crate::Placement {
        let rotation = glam::Quat::from_array(self.rotation);
        crate::Placement { position: self.position, rotation, scale: self.scale }
    }
}

impl Value<'_> {
    fn is_finite(&self) -> bool {
        !matches!(self, Self::Float(number) if !number.is_finite())
    }
}

/// The name at `index` of `names`, and how many before it are the same.
pub(crate) fn nth<T: PartialEq>(
    names: impl Iterator<Item = T> + Clone,
    index: usize,
) -> Option<(T, usize)> {
    let name = names.clone().nth(index)?;
    let earlier = names.take(index).filter(|other| *other == name).count();
    Some((name, earlier))
}

/// Undoes [`nth`]. If fewer now have the name, the last of them serves.
pub(crate) fn position<T: PartialEq>(
    names: impl Iterator<Item = T>,
    (name, earlier): (T, usize),
) -> Option<usize> {
    let same = names.enumerate().filter(|(_, other)| *other == name);
    same.take(earlier.saturating_add(1)).last().map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    /// Fields are saved with no names, so nothing else would notice two of one type change places.
    #[test]
    fn every_released_record_and_choice_has_only_grown_at_its_end() {
        let plain =
            |line: &str| line.replace("<'a>", "").replace("'a", "").replace([' ', '\n'], "");
        let all =
            [super::RECORDS, super::procedural::RECORDS, super::sleep::RECORDS, super::CHOICES]
                .concat();
        let current: Vec<String> = all.into_iter().map(plain).collect();
        let released = include_str!("../../../../tests/fixtures/format-1/snapshot-layout.txt");
        for line in released.lines() {
            assert!(current.iter().any(|now| now.starts_with(&plain(line))), "changed: {line}");
        }
    }
}
