//! Clips: finds their animations, checks their marks, and adds each to the asset when first used.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::nodes::Context;
use super::{Compiler, mirrors};
use crate::asset::{self, Animation, ClipId, ClipOptions, JointId, Model, Space};
use crate::blueprint::format::animation_of;
use crate::blueprint::report::{child, item};
use crate::blueprint::{self as format, ClipRootMotion, Reference};
use crate::graph::compiled::{Mark, Marked, Marker, Timeline, TimelineId, Window};
use crate::graph::expression::bit;
use crate::import::mirror::other_side;
use crate::limits;

/// A time this far past a clip's end is taken as its end, since people round durations.
const ROUNDING: f64 = 0.01;

pub(super) struct Clips {
    pub timelines: Vec<Timeline>,
    /// Each timeline's animation, and whether it is additive.
    pub sources: Vec<(usize, bool)>,
    /// The timelines whose height is taken out as root motion.
    pub vertical: HashSet<TimelineId>,
    animations: HashMap<String, Vec<usize>>,
    /// The mirror image of each animation that has one. They come after the model's own.
    pub mirrors: HashMap<usize, usize>,
    /// The blueprint's entries. None stands for one whose mistake has been reported.
    described: HashMap<String, Option<Described>>,
    added: HashMap<(String, Option<Space>), TimelineId>,
    marker_names: IndexSet<String>,
}

/// A clip that has been checked, though nothing may use it.
#[derive(Clone)]
struct Described {
    animation: usize,
    is_mirrored: bool,
    reference: Option<asset::Reference>,
    /// All but `additive`, which depends on where the clip is used.
    options: ClipOptions,
    timeline: Timeline,
}

impl Clips {
    pub fn new(model: &Model) -> Self {
        let mut animations = HashMap::<_, Vec<_>>::new();
        let mirrors = mirrors::find(model);
        let own = &model.animations[..model.animations.len() - mirrors.len()];
        for (index, animation) in own.iter().enumerate() {
            animations.entry(animation.name.clone()).or_default().push(index);
        }
        // An index comes before a name, so that every animation can be reached.
        animations.extend((0..own.len()).map(|i| (format!("#{i}"), vec![i])));
        let (timelines, sources, vertical, described, added, marker_names) = Default::default();
        Self { timelines, sources, vertical, animations, mirrors, described, added, marker_names }
    }

    pub fn has(&self, name: &str) -> bool {
        self.described.contains_key(name) || self.animations.contains_key(name)
    }
}

impl Compiler<'_> {
    /// The model's animations, without the mirror images that have been added to it.
    pub(super) fn own_animations(&self) -> &[Animation] {
        let all = &self.asset.model().animations;
        &all[..all.len() - self.clips.mirrors.len()]
    }

    /// Every name that a clip goes by.
    pub(super) fn clip_names(&self) -> Vec<String> {
        let animations = self.own_animations().iter().map(|animation| &animation.name);
        let names: IndexSet<&String> = animations.chain(self.blueprint.clips.keys()).collect();
        names.into_iter().cloned().collect()
    }

    pub(super) fn describe_clips(&mut self) {
        let blueprint = self.blueprint;
        let shared = blueprint.root_motion.as_ref();
        let shared = shared.and_then(|root| self.joint("root_motion.joint", &root.joint));
        self.root_joint = shared;
        for (name, clip) in &blueprint.clips {
            let described = self.describe(name, clip, shared);
            self.clips.described.insert(name.clone(), described);
        }
        self.report.within("clips", "marker names", self.clips.marker_names.len(), limits::SIGNALS);
    }

    /// The clip called `name`, stored as `context` needs it.
    pub(super) fn timeline(
        &mut self,
        place: &str,
        name: &str,
        context: Context,
    ) -> Option<TimelineId> {
        let key = (name.to_owned(), context.additive);
        if let Some(&known) = self.clips.added.get(&key) {
            return Some(known);
        }
        let Described { animation, is_mirrored, reference, options, timeline } =
            match self.clips.described.get(name) {
                Some(described) => described.clone()?,
                None => self.undescribed(place, name)?,
            };
        if context.is_unused || !self.additive_as_needed(place, name, reference.is_some(), context)
        {
            return None;
        }
        let additive = reference.zip(context.additive);
        let additive = additive.map(|(reference, space)| asset::Additive { reference, space });
        let stored = self.mirrored_if(is_mirrored, animation);
        let added = self.asset.add_clip(stored, ClipOptions { additive, ..options });
        let clip = added.map_err(|error| self.report.absorb(place, error)).ok()?;
        let id = self.clips.timelines.len() as TimelineId;
        self.clips.timelines.push(Timeline { clip, ..timeline });
        self.clips.sources.push((animation, additive.is_some()));
        self.clips.vertical.extend(options.root_motion.filter(|_| options.vertical).map(|_| id));
        self.clips.added.insert(key, id);
        Some(id)
    }

    /// An animation that could not be mirrored has been reported.
    fn mirrored_if(&self, is_mirrored: bool, animation: usize) -> usize {
        *self.clips.mirrors.get(&animation).filter(|_| is_mirrored).unwrap_or(&animation)
    }

    fn additive_as_needed(&mut self, place: &str, name: &str, is: bool, context: Context) -> bool {
        match (is, context.additive.is_some()) {
            (false, true) => self.report.error(
                place,
                format!("the plain clip `{name}` is on an additive layer or slot"),
                format!("add `additive = {{ reference = \"first_frame\" }}` to [clips.{name}]"),
            ),
            (true, false) => self.report.error(
                place,
                format!("the additive clip `{name}` is on an override layer or slot"),
                "give the layer `blend = \"additive\"`, or take `additive` off the clip",
            ),
            _ => return true,
        }
        false
    }

    fn animation(&mut self, place: &str, name: &str) -> Option<usize> {
        match self.clips.animations.get(name).map(Vec::as_slice) {
            Some(&[animation]) => return Some(animation),
            Some(several) => {
                let cause = format!("{} animations are called `{name}`", several.len());
                self.report.error(
                    place,
                    cause,
                    format!("name one by index, as \"#{}\"", several[0]),
                );
            }
            None => {
                let others = self.clip_names().into_iter().filter(|known| known != name);
                self.report.unknown(place, "clip", name, others);
            }
        }
        None
    }

    fn undescribed(&mut self, place: &str, name: &str) -> Option<Described> {
        let animation = self.animation(place, name)?;
        let (start, end) = self.asset.model().animations[animation].span();
        let timeline = Timeline {
            clip: ClipId(0),
            duration: (end - start).into(),
            name: self.symbols.intern(name),
            travels: false,
            velocity: None,
            marker_names: 0,
            markers: Vec::new(),
            intervals: Vec::new(),
            marks: Vec::new(),
            windows: Vec::new(),
            curves: Vec::new(),
        };
        let options = self.blueprint.root_motion.as_ref().map(|shared| ClipOptions {
            root_motion: self.root_joint,
            vertical: shared.vertical,
            recenter: shared.recenter,
            ..ClipOptions::default()
        });
        let options = options.unwrap_or_default();
        Some(Described { animation, is_mirrored: false, reference: None, options, timeline })
    }

    fn describe(
        &mut self,
        name: &str,
        clip: &format::Clip,
        shared: Option<JointId>,
    ) -> Option<Described> {
        let place = child("clips", name);
        let mut described = match &clip.animation {
            Some(animation) => self.undescribed(&child(&place, "animation"), animation)?,
            None => self.undescribed(&place, name)?,
        };
        described.timeline.name = self.symbols.intern(name);
        described.is_mirrored = clip.mirror;
        let reference =
            |own: &format::Additive| self.reference(&place, &own.reference, clip.mirror);
        described.reference = clip.additive.as_ref().map(reference);
        let options = &mut described.options;
        options.root_motion = self.clip_root(&child(&place, "root_motion"), clip, shared);
        if let Some(ClipRootMotion::From { vertical, recenter, .. }) = clip.root_motion {
            options.vertical = vertical.unwrap_or(options.vertical);
            options.recenter = recenter.unwrap_or(options.recenter);
        }
        self.root_joint = self.root_joint.or(options.root_motion);
        self.marks(&place, clip, &mut described.timeline);
        self.markers(&place, clip, &mut described.timeline);
        self.curves(&child(&place, "curves"), clip, &mut described.timeline);
        Some(described)
    }

    fn clip_root(
        &mut self,
        place: &str,
        clip: &format::Clip,
        shared: Option<JointId>,
    ) -> Option<JointId> {
        match (&clip.root_motion, &clip.additive) {
            (Some(ClipRootMotion::Enabled(false)), _) | (None, Some(_)) => return None,
            (Some(_), Some(_)) => {
                self.report.error(place, "an additive clip has no root motion", "remove this key");
            }
            (Some(ClipRootMotion::From { joint, .. }), None) if !joint.is_empty() => {
                return self.joint(place, joint);
            }
            (Some(_), None) if self.blueprint.root_motion.is_none() => {
                self.report.error(place, "no joint is named", "write `{ joint = \"...\" }`");
            }
            _ => {}
        }
        shared
    }

    fn reference(&mut self, place: &str, reference: &Reference, mirror: bool) -> asset::Reference {
        let place = child(place, "additive.reference");
        let (clip, at) = match reference {
            Reference::FirstFrame => return asset::Reference::FirstFrame,
            Reference::Rest => return asset::Reference::Rest,
            Reference::Pose { clip, at } => (clip, *at),
        };
        let (name, is_mirrored) = animation_of(&self.blueprint.clips, clip);
        self.undescribed(&place, name).map_or(asset::Reference::Rest, |other| {
            let time = self.time_in(&place, at, &other.timeline) as f32;
            let animation = self.mirrored_if(is_mirrored != mirror, other.animation);
            asset::Reference::Pose { animation, time }
        })
    }

    pub(super) fn time_in(&mut self, place: &str, time: f32, timeline: &Timeline) -> f64 {
        let duration = timeline.duration;
        if !(0.0..=duration + ROUNDING).contains(&time.into()) {
            let cause =
                format!("{time} s is outside the clip `{}`", self.symbols.name(timeline.name));
            self.report.error(place, cause, format!("write a time from 0 to {duration:.3}"));
        }
        f64::from(time).max(0.0).min(duration)
    }

    fn marks(&mut self, place: &str, clip: &format::Clip, timeline: &mut Timeline) {
        let (mut opening, mut instants, mut closing) = (Vec::new(), Vec::new(), Vec::new());
        let notifies = ("notifies", clip.notifies.as_slice(), Marked::Notify as fn(_) -> _);
        for (key, marks, marked) in [notifies, ("sounds", &clip.sounds, Marked::Sound)] {
            for (index, mark) in marks.iter().enumerate() {
                let time = self.time_in(&item(place, key, index), mark.at, timeline);
                instants.push(Mark { time, what: marked(self.symbols.intern(&mark.name)) });
            }
        }
        self.report.within(
            &child(place, "windows"),
            "windows",
            clip.windows.len(),
            limits::WINDOWS,
        );
        for (index, window) in clip.windows.iter().enumerate() {
            let place = item(place, "windows", index);
            let [from, to] =
                [window.from, window.to].map(|time| self.time_in(&place, time, timeline));
            let is_late = f64::from(window.from) > timeline.duration + ROUNDING;
            if window.from >= window.to || (from >= to && !is_late) {
                self.report.error(&place, "the window has no length", "put `from` before `to`");
            }
            timeline.windows.push(Window { name: self.symbols.intern(&window.name), from, to });
            opening.push(Mark { time: from, what: Marked::WindowFrom(index) });
            closing.push(Mark { time: to, what: Marked::WindowTo(index) });
        }
        // At one instant, a window ends before the next begins.
        timeline.marks = [closing, opening, instants].concat();
        timeline.marks.sort_by(|a, b| a.time.total_cmp(&b.time));
    }

    fn markers(&mut self, place: &str, clip: &format::Clip, timeline: &mut Timeline) {
        let mut markers = clip.markers.as_slice();
        let original = clip.animation.as_ref().and_then(|name| self.blueprint.clips.get(name));
        if let Some(original) = original.filter(|own| own.animation.is_none())
            && clip.mirror
            && markers.is_empty()
        {
            markers = original.markers.as_slice();
        }
        for (index, marker) in markers.iter().enumerate() {
            let time = self.time_in(&item(place, "markers", index), marker.at, timeline);
            let name = if clip.mirror { other_side(&marker.name) } else { marker.name.clone() };
            let name = bit(self.clips.marker_names.insert_full(name).0);
            // A loop's end is its beginning.
            let time = if time < timeline.duration { time } else { 0.0 };
            timeline.markers.push(Marker { time, name });
            timeline.marker_names |= name;
        }
        timeline.markers.sort_by(|a, b| a.time.total_cmp(&b.time));
        timeline.markers.dedup_by_key(|marker| (marker.time, marker.name));
        if timeline.markers.windows(2).any(|pair| pair[0].time == pair[1].time) {
            let cause = "two markers are at the same point of the loop";
            self.report.error(&child(place, "markers"), cause, "move or remove one");
        }
    }

    fn curves(&mut self, place: &str, clip: &format::Clip, timeline: &mut Timeline) {
        for (name, curve) in &clip.curves {
            let (place, keys) = (child(place, name), curve.keys());
            if keys.is_empty() || !keys.is_sorted_by(|a, b| a[0] <= b[0]) {
                self.report.error(
                    &place,
                    "a curve needs keys in order of time",
                    "write `[[0, 0], [0.5, 1]]`",
                );
            }
            for &[time, value] in keys {
                self.time_in(&place, time, timeline);
                self.report.finite(&place, value);
            }
            let curve = self.vocabulary.curves.get_index_of(name);
            timeline.curves.extend(curve.map(|curve| (curve, keys.to_vec())));
        }
    }
}
