//! Motion warping: checks a montage's `warp`, and measures the paths of its clips.

use std::collections::HashMap;
use std::sync::Arc;

use super::Compiler;
use super::clips::Clips;
use crate::asset::Asset;
use crate::blueprint::report::child;
use crate::blueprint::{self as format, Number, RootMotionMode, RootMotionPolicy, VariableType};
use crate::graph::compiled::{ClipVariants, Facing, Montage, RootPath, Warp};

impl Compiler<'_> {
    /// Its paths are left for [`finish`].
    pub(super) fn warp(
        &mut self,
        montage_place: &str,
        montage: &format::Montage,
        clips: &ClipVariants,
    ) -> Option<Box<Warp>> {
        let (written, place) = (montage.warp.as_ref()?, child(montage_place, "warp"));
        let at = |key| child(&place, key);
        self.check_motion(&place, montage, clips);
        for variant in &clips.all {
            let timeline = self.clips.timelines[usize::from(variant.timeline)].clone();
            let from = written.from.map(|time| self.time_in(&at("from"), time, &timeline));
            let to = written.to.map(|time| self.time_in(&at("to"), time, &timeline));
            let stretch = [from.unwrap_or(0.0), to.unwrap_or(timeline.duration)];
            let played = last_repeat(montage, variant.speed, timeline.duration);
            if stretch[0] >= stretch[1] {
                let cause =
                    format!("it covers no time of the clip `{}`", self.symbols.name(timeline.name));
                self.report.error(&place, cause, "put `from` before `to`, inside the clip");
            } else if stretch[0].max(played[0]) >= stretch[1].min(played[1]) {
                let cause = format!(
                    "the last repeat plays only from {:.2} to {:.2} s, so nothing is bent",
                    played[0], played[1]
                );
                self.report.warn(&place, cause, "move `from` and `to` into that time");
            }
        }
        let max_distance =
            written.max_distance.map(|most| self.report.positive(&at("max_distance"), most));
        let facing = written.facing.as_ref().and_then(|own| self.facing(&at("facing"), own));
        Some(Box::new(Warp {
            target: self.vector(&at("target"), &written.target)?,
            facing,
            from: written.from.map(f64::from),
            to: written.to.map(f64::from),
            max_distance,
            record: 0,
            paths: Vec::new(),
        }))
    }

    /// Checks that the montage has an end, and motion that is published.
    fn check_motion(&mut self, place: &str, montage: &format::Montage, clips: &ClipVariants) {
        if montage.root_motion == RootMotionPolicy::Ignore {
            self.report.error(place, "the montage ignores root motion", "remove its `root_motion`");
        }
        if montage.looping && montage.duration.is_none() {
            self.report.error(place, "a montage that loops never arrives", "give it a `duration`");
        }
        if clips.all.iter().any(|own| self.clips.sources[usize::from(own.timeline)].1) {
            self.report.error(place, "an additive clip has no root motion", "remove this key");
        }
        if self.blueprint.root_motion.as_ref().is_some_and(|own| own.mode == RootMotionMode::None) {
            let mend = "set `root_motion.mode` to \"montages\"";
            self.report.warn(place, "no root motion is published", mend);
        }
    }

    fn facing(&mut self, place: &str, written: &Number) -> Option<Facing> {
        if let Number::Expression(text) = written
            && self.checker(place).typed(text)?.ty == VariableType::Vector
        {
            return self.vector(place, text).map(Facing::Point);
        }
        Some(Facing::Yaw(self.number(place, written).into()))
    }
}

/// The times of a clip of this `duration` that a montage's last repeat plays, the earlier first.
fn last_repeat(montage: &format::Montage, clip_speed: f32, duration: f64) -> [f64; 2] {
    let (start, speed) = (f64::from(montage.start), f64::from(montage.speed * clip_speed));
    let repeats = if montage.looping { f64::INFINITY } else { montage.repeat.into() };
    let allowed =
        montage.duration.map_or(f64::INFINITY, |own| start + f64::from(own) * speed.abs());
    let end = allowed.min(repeats * duration);
    let earlier = (((end - Warp::ROUNDING) / duration).ceil() - 1.0).max(0.0) * duration;
    let (first, last) = ((start - earlier).max(0.0), end - earlier);
    if speed < 0.0 { [duration - last, duration - first] } else { [first, last] }
}

/// Gives each warp the paths of its clips and, if it needs one, a record in each character.
/// Returns how many records there are.
pub(super) fn finish(montages: &mut [Montage], clips: &Clips, asset: &Asset) -> usize {
    let (mut paths, mut records) = (HashMap::new(), 0);
    for Montage { warp, clip_variants, .. } in montages {
        let Some(warp) = warp else { continue };
        for variant in &clip_variants.all {
            let is_vertical = clips.vertical.contains(&variant.timeline);
            let measure =
                || RootPath::new(asset.own_clip(variant.clip()), is_vertical, asset.diagonal());
            warp.paths.push(Arc::clone(
                paths.entry(variant.timeline).or_insert_with(|| Arc::new(measure())),
            ));
        }
        warp.record = records;
        records += usize::from(warp.has_record());
    }
    records
}
