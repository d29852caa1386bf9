//! The nodes that play clips: clip players, set players and blend spaces.

use glam::Vec2;

use super::Compiler;
use super::nodes::Context;
use crate::blueprint::report::{child, item};
use crate::blueprint::{self as format, BlendSpace, Number, Player, Position, SetPlayer};
use crate::graph::compiled::{ClipVariant, ClipVariants, NONE, Symbol, Timeline};
use crate::graph::nodes::{
    Axis, BlendSpaceNode, ClipNode, Node, Playback, SampleTiming, Simplices, Start,
};
use crate::limits;

/// Samples nearer than this on the normalised axes are in the same place.
const SAME_PLACE: f32 = 1e-4;

impl Compiler<'_> {
    fn clip_variant(
        &mut self,
        place: &str,
        clip: &str,
        looping: bool,
        context: Context,
    ) -> Option<ClipVariant> {
        let (clip, renamed_at) = self.replaced(clip, context);
        let timeline = self.timeline(renamed_at.as_deref().unwrap_or(place), &clip, context)?;
        Some(ClipVariant::of(timeline, looping))
    }

    /// A variant for each clip. An empty name is no clip.
    pub(super) fn clip_variants(
        &mut self,
        place: &str,
        clips: &[String],
        looping: bool,
        context: Context,
    ) -> Vec<ClipVariant> {
        let named = clips.iter().filter(|clip| !clip.is_empty());
        named.filter_map(|clip| self.clip_variant(place, clip, looping, context)).collect()
    }

    /// Adds the clips that profiles have for the node or montage called `name`.
    pub(super) fn add_profile_variants(
        &mut self,
        variants: &mut ClipVariants,
        name: &str,
        context: Context,
    ) {
        let like = variants.all.first().copied().unwrap_or(ClipVariant::of(0, false));
        for (index, (profile, own)) in self.blueprint.profiles.iter().enumerate() {
            let Some(clips) = own.clips.get(name) else { continue };
            let place = format!("profiles.{profile}.clips.{name}");
            let own = self.clip_variants(&place, clips.as_slice(), like.looping, context);
            let range = variants.add(
                own.into_iter().map(|variant| ClipVariant { fade: like.fade, ..variant }).collect(),
            );
            variants.by_profile.resize(index, 0..0);
            variants.by_profile.push(range);
        }
    }

    pub(super) fn set_variants(&mut self, name: &str, context: Context) -> ClipVariants {
        let entries = self.blueprint.sets[name].animations.iter().enumerate();
        let variants = entries.filter_map(|(index, entry)| {
            let place = item(&child("sets", name), "Animations", index);
            let sound = entry.sound_event_id.as_ref();
            Some(ClipVariant {
                speed: self.report.finite(&child(&place, "Speed"), entry.speed),
                odds: self.report.not_negative(&child(&place, "Weight"), entry.weight),
                fade: self
                    .report
                    .not_negative(&child(&place, "BlendingDuration"), entry.blending_duration),
                sound: sound.map_or(Symbol::EMPTY, |sound| self.symbols.intern(sound)),
                ..self.clip_variant(
                    &child(&place, "Animation"),
                    &entry.animation,
                    entry.looping,
                    context,
                )?
            })
        });
        let mut variants = ClipVariants::shared(variants.collect());
        self.add_profile_variants(&mut variants, name, context);
        variants
    }

    /// `name` is empty where a clip is named in place of a node.
    pub(super) fn player(
        &mut self,
        place: &str,
        name: &str,
        player: &Player,
        context: Context,
    ) -> Node {
        let clips = player.clip.as_slice();
        if clips.iter().all(String::is_empty) {
            self.report.error(place, "it has no clip", "name one under `clip`");
        }
        let (clip_place, clip_context) = match name {
            "" => (place.to_owned(), Context { stance: None, ..context }),
            _ => (child(place, "clip"), context),
        };
        let mut variants = ClipVariants::shared(self.clip_variants(
            &clip_place,
            clips,
            player.looping,
            clip_context,
        ));
        self.add_profile_variants(&mut variants, name, context);
        let playback = self.playback(place, &player.speed, &player.start, &player.sync);
        self.clip_node(place, variants, playback)
    }

    pub(super) fn set_player(&mut self, place: &str, player: &SetPlayer, context: Context) -> Node {
        let sets = self.blueprint.sets.keys();
        if self.report.find(&child(place, "set"), "set", &player.set, sets).is_none() {
            return Node::Empty;
        }
        let variants = self.set_variants(&player.set, context);
        let playback = self.playback(place, &Number::ONE, &None, &player.sync);
        self.clip_node(place, variants, playback)
    }

    fn clip_node(&mut self, place: &str, variants: ClipVariants, playback: Playback) -> Node {
        self.report.within(place, "clips in one node", variants.all.len(), limits::CHOICES);
        if variants.shared.is_empty() {
            Node::Empty
        } else {
            Node::Clip(Box::new(ClipNode { clip_variants: variants, playback }))
        }
    }

    fn playback(
        &mut self,
        place: &str,
        speed: &Number,
        start: &Option<Number>,
        sync: &Option<String>,
    ) -> Playback {
        let start = match start {
            None => Start::Edge,
            Some(Number::Expression(text)) if text == "random" => Start::Random,
            Some(time) => Start::At(self.number(&child(place, "start"), time).into()),
        };
        let sync = sync.as_ref().map_or(NONE, |group| {
            let index = self.sync_groups.insert_full(self.symbols.intern(group)).0;
            self.report.within(&child(place, "sync"), "sync groups", index + 1, limits::CHOICES);
            index as u16
        });
        let [salt, _] = [(); 2].map(|()| self.vocabulary.salt());
        Playback { speed: self.number(&child(place, "speed"), speed).into(), start, sync, salt }
    }

    pub(super) fn blend_space(
        &mut self,
        place: &str,
        space: &BlendSpace,
        context: Context,
    ) -> Node {
        let playback = self.playback(place, &space.speed, &space.start, &space.sync);
        if !(1..=2).contains(&space.axes.len()) || space.samples.is_empty() {
            let cause = "a blend space needs one or two axes, and a sample";
            self.report.error(place, cause, "see `axes` and `samples`");
            return Node::Empty;
        }
        if !self.report.within(place, "samples", space.samples.len(), limits::CHOICES) {
            return Node::Empty;
        }
        let samples = space.samples.iter().enumerate();
        let places: Vec<Vec2> = samples
            .map(|(i, sample)| {
                self.position(&item(place, "samples", i), &sample.at, space.axes.len())
            })
            .collect();
        let axes = space.axes.iter().enumerate();
        let axes: Vec<Axis> = axes.map(|(i, axis)| self.axis(place, i, axis, &places)).collect();
        let (mut points, mut variants) = (Vec::<Vec2>::new(), Vec::<ClipVariant>::new());
        let wraps = [0, 1].map(|index| axes.get(index).is_some_and(|axis| axis.wraps));
        for (index, (sample, at)) in space.samples.iter().zip(places).enumerate() {
            let place = item(place, "samples", index);
            let speed = self.report.positive(&child(&place, "speed"), sample.speed);
            let Some(variant) =
                self.clip_variant(&child(&place, "clip"), &sample.clip, space.looping, context)
            else {
                continue;
            };
            let point =
                Vec2::from([0, 1].map(|i| axes.get(i).map_or(0.0, |axis| axis.normalised(at[i]))));
            match points.iter().position(|&other| same_place(point, other, wraps)) {
                // People often put one clip at both ends of an axis that wraps.
                Some(twin) if variants[twin].timeline == variant.timeline => {}
                Some(_) => {
                    self.report.error(&place, "another sample is in the same place", "move one")
                }
                None => {
                    points.push(point);
                    variants.push(ClipVariant { speed, ..variant });
                }
            }
        }
        if variants.is_empty() {
            return Node::Empty;
        }
        let timings = variants.iter().map(|variant| self.timing(variant)).collect();
        let (variants, simplices) =
            (ClipVariants::shared(variants), Simplices::new(&points, wraps));
        Node::Space(Box::new(BlendSpaceNode {
            clip_variants: variants,
            playback,
            axes,
            simplices,
            timings,
        }))
    }

    fn timing(&self, variant: &ClipVariant) -> SampleTiming {
        let Timeline { duration, ref markers, .. } =
            self.clips.timelines[usize::from(variant.timeline)];
        let between_markers =
            if markers.is_empty() { 0.0 } else { duration / markers.len() as f64 };
        SampleTiming {
            seconds: [duration, between_markers],
            slowness: f64::from(duration > 0.0) / f64::from(variant.speed),
        }
    }

    fn position(&mut self, place: &str, at: &Position, axes: usize) -> Vec2 {
        let place = child(place, "at");
        let numbers = match at {
            Position::Along(number) => std::slice::from_ref(number),
            Position::Axes(numbers) => numbers,
            Position::Auto(_) => &[],
        };
        if numbers.len() != axes {
            let cause = format!("the space has {axes} axes, and this gives {}", numbers.len());
            self.report.error(&place, cause, "write a number for each axis");
        }
        [0, 1].map(|axis| numbers.get(axis).map_or(0.0, |&x| self.report.finite(&place, x))).into()
    }

    fn axis(&mut self, place: &str, index: usize, axis: &format::Axis, places: &[Vec2]) -> Axis {
        let place = item(place, "axes", index);
        let along = || places.iter().map(|at| at[index]);
        let extent = [along().fold(f32::MAX, f32::min), along().fold(f32::MIN, f32::max)];
        let [least, most] = axis.wrap.unwrap_or(extent);
        let has_span = (most - least).is_normal() && most > least;
        if axis.wrap.is_some() && !has_span {
            self.report.error(
                &child(&place, "wrap"),
                "it wraps nothing",
                "write the lower end first",
            );
        }
        let input = self.number_in(&child(&place, "input"), &axis.input, [least, most]);
        let half_life = self.report.not_negative(&child(&place, "smooth"), axis.smooth);
        let (least, span) = if has_span { (least, most - least) } else { (extent[0], 1.0) };
        Axis { input: input.into(), half_life, least, span, wraps: axis.wrap.is_some() }
    }
}

fn same_place(a: Vec2, b: Vec2, wraps: [bool; 2]) -> bool {
    let gaps = (a - b).abs();
    (0..2).all(|axis| gaps[axis] < SAME_PLACE || (wraps[axis] && gaps[axis] > 1.0 - SAME_PLACE))
}
