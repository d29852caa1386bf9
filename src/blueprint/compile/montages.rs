//! Everything that plays in a slot: montages, animation sets on request, and idle breaks.

use super::Compiler;
use super::nodes::Context;
use super::standard::SET_SLOT;
use crate::blueprint::report::{child, suggestion};
use crate::blueprint::{self as format, InterruptedBy, Names, RootMotionPolicy, Stance};
use crate::graph::compiled::{
    Automatic, ClipVariants, IdleBreaks, InterruptRule, Montage, MontageParams, Role, Symbol,
};
use crate::graph::expression::{Condition, Expr};
use crate::limits;

/// The montage that fidgets play as.
const IDLE_BREAK: &str = "idle_break";

pub(super) struct Requests {
    pub montages: Vec<Montage>,
    pub automatic: Vec<Automatic>,
    pub any_automatic: Condition,
    pub idle_breaks: Option<IdleBreaks>,
}

impl Compiler<'_> {
    pub(super) fn montages(&mut self) -> Requests {
        let blueprint = self.blueprint;
        let (mut montages, mut automatic, mut occasions) = (Vec::new(), Vec::new(), Vec::new());
        for (name, written) in &blueprint.montages {
            let place = child("montages", name);
            let when = self.condition(&child(&place, "when"), written.when.as_ref());
            if let Some(when) = when {
                automatic.push(Automatic { montage: montages.len() as u16, when: (&when).into() });
                occasions.push(when);
            }
            let (montage, context) = self.montage(&place, name, written);
            let clip_variants = self.montage_variants(&place, name, written, context);
            let warp = self.warp(&place, written, &clip_variants);
            montages.push(Montage { clip_variants, warp, ..montage });
        }
        self.report.within("montages", "montages with a `when`", automatic.len(), limits::SIGNALS);
        montages.extend(blueprint.sets.iter().map(|(name, set)| self.set_montage(name, set)));
        let idle_breaks = blueprint.idle_breaks.as_ref().map(|written| {
            montages.push(self.idle_montage(written));
            self.idle_breaks(written, montages.len() as u16 - 1)
        });
        if idle_breaks.is_none() {
            self.warn_of_fidgets();
        }
        let any_automatic = Expr::any(occasions).unwrap_or(Expr::FALSE).into();
        Requests { montages, automatic, any_automatic, idle_breaks }
    }

    /// The slot's index, and what it needs of its clips.
    fn slot(&mut self, place: &str, name: &str) -> (u8, Context) {
        if let Some(index) = self.slots.iter().position(|slot| slot.name == name) {
            return (
                index as u8,
                Context { additive: self.slots[index].additive, ..Context::default() },
            );
        }
        let known: Vec<&str> = self.slots.iter().map(|slot| slot.name.as_str()).collect();
        let (cause, mend) = match (name, known.is_empty()) {
            ("", _) => {
                ("it has no slot".into(), "add `slot = \"...\"`, naming a layer's slot".into())
            }
            (_, true) => (
                format!("the slot `{name}` is not in the graph"),
                format!("add a layer with `slot = \"{name}\"`"),
            ),
            _ => (format!("the slot `{name}` is not in the graph"), suggestion(name, &known)),
        };
        self.report.error(&child(place, "slot"), cause, mend);
        (0, Context { is_unused: true, ..Context::default() })
    }

    /// A montage with no clips yet.
    fn montage(
        &mut self,
        place: &str,
        name: &str,
        written: &format::Montage,
    ) -> (Montage, Context) {
        let (slot, context) = self.slot(place, &written.slot);
        let at = |key| child(place, key);
        let fades = (written.blend_in > 0.0 || written.blend_out > 0.0).then_some(0.0);
        if fades.and(written.inertialize).is_some() {
            self.report.error(place, "it has both a blend and `inertialize`", "keep one");
        }
        let montage = Montage {
            name: self.symbols.intern(name),
            role: Role::Montage,
            clip_variants: ClipVariants::default(),
            params: self.params(place, written, slot),
            hold: written.hold,
            curve: written.curve,
            inertialize: self
                .report
                .not_negative(&at("inertialize"), written.inertialize.unwrap_or(0.0)),
            interrupted_by: self.interrupted_by(&at("interrupted_by"), &written.interrupted_by),
            blocked: Expr::any(self.tag_tests(&at("blocked_by"), written.blocked_by.as_slice()))
                .map(Into::into),
            during: self.condition(&at("while"), written.during.as_ref()).map(Into::into),
            tags: self.held(&written.tags),
            warp: None,
            ended: 0,
            interrupted: 0,
            cause: written.cause.as_ref().map_or(Symbol::EMPTY, |cause| self.symbols.intern(cause)),
        };
        (montage, context)
    }

    fn params(&mut self, place: &str, written: &format::Montage, slot: u8) -> MontageParams {
        let at = |key| child(place, key);
        if written.repeat == 0 {
            self.report.error(
                &at("repeat"),
                "it would never play",
                "write 1 or more, or `looping = true`",
            );
        }
        MontageParams {
            slot,
            mask: self.mask_index(place, written.mask.as_ref()),
            weight: self.report.unit(&at("weight"), written.weight),
            speed: self.report.finite(&at("speed"), written.speed),
            start: self.report.not_negative(&at("start"), written.start),
            repeat: Some(if written.looping { u32::MAX } else { written.repeat }),
            blend_in: Some(self.report.not_negative(&at("blend_in"), written.blend_in)),
            blend_out: Some(self.report.not_negative(&at("blend_out"), written.blend_out)),
            duration: written
                .duration
                .map_or(f32::INFINITY, |time| self.report.positive(&at("duration"), time)),
            priority: written.priority,
            root_motion: if written.warp.is_some() {
                RootMotionPolicy::Own
            } else {
                written.root_motion
            },
        }
    }

    fn interrupted_by(&mut self, place: &str, written: &InterruptedBy) -> InterruptRule {
        match written {
            InterruptedBy::Rank(rank) => InterruptRule::Rank(*rank),
            InterruptedBy::Montages(names) => {
                let known = &self.vocabulary.montages;
                let found =
                    names.iter().filter_map(|name| self.report.find(place, "montage", name, known));
                InterruptRule::Montages(found.map(|index| index as u16).collect())
            }
        }
    }

    fn montage_variants(
        &mut self,
        place: &str,
        name: &str,
        written: &format::Montage,
        context: Context,
    ) -> ClipVariants {
        let blueprint = self.blueprint;
        let shared =
            self.clip_variants(&child(place, "clip"), written.clip.as_slice(), false, context);
        for variant in &shared {
            let timeline = self.clips.timelines[usize::from(variant.timeline)].clone();
            self.time_in(&child(place, "start"), written.start.max(0.0), &timeline);
        }
        let mut variants = ClipVariants::shared(shared);
        self.add_profile_variants(&mut variants, name, context);
        self.add_stance_variants(&mut variants, &child("montages", name), context, |stance| {
            stance.montages.get(name).map(Names::as_slice)
        });
        let is_supplied =
            blueprint.stances.values().any(|stance| stance.montages.contains_key(name))
                || blueprint.profiles.values().any(|profile| profile.clips.contains_key(name));
        if written.clip.as_slice().iter().all(String::is_empty) && !is_supplied {
            self.report.warn(
                place,
                "it has no clip, so it will be refused",
                "name one under `clip`",
            );
        }
        self.report.within(place, "clips in one montage", variants.all.len(), limits::GRAPH_NODES);
        variants
    }

    /// Adds the clips that each stance, or else its nearest ancestor, has under `key`.
    fn add_stance_variants(
        &mut self,
        variants: &mut ClipVariants,
        key: &str,
        context: Context,
        clips: impl Fn(&Stance) -> Option<&[String]>,
    ) {
        for stance in 0..self.blueprint.stances.len() {
            let own = self.inherited(stance, &clips).map(|(giver, clips)| {
                self.clip_variants(&format!("stances.{giver}.{key}"), clips, false, context)
            });
            let range = variants.add(own.unwrap_or_default());
            variants.by_stance.push(range);
        }
    }

    fn set_montage(&mut self, name: &str, set: &format::AnimationSet) -> Montage {
        let place = child("sets", name);
        if self.blueprint.montages.contains_key(name) {
            self.report.error(&place, "a montage has the same name", "rename one");
        }
        if set.animations.is_empty() {
            self.report.warn(&place, "the set is empty", "add an entry under `Animations`");
        }
        let slot = set.slot.clone().unwrap_or(SET_SLOT.into());
        let (montage, context) =
            self.montage(&place, name, &format::Montage { slot, ..Default::default() });
        let params =
            MontageParams { repeat: None, blend_in: None, blend_out: None, ..montage.params };
        let variants = self.set_variants(name, context);
        self.report.within(&place, "clips in one set", variants.all.len(), limits::GRAPH_NODES);
        Montage { role: Role::Set, clip_variants: variants, params, ..montage }
    }

    fn idle_montage(&mut self, written: &format::IdleBreaks) -> Montage {
        let format::IdleBreaks { slot, during, blend_in, blend_out, clips, .. } = written.clone();
        let as_montage = format::Montage {
            slot,
            during,
            blend_in,
            blend_out,
            priority: i16::MIN,
            ..Default::default()
        };
        if self.vocabulary.montages.contains(IDLE_BREAK) {
            let cause =
                format!("fidgets play as `{IDLE_BREAK}`, and a montage or set has that name");
            self.report.error("idle_breaks", cause, "rename the montage or set");
        }
        let (montage, context) = self.montage("idle_breaks", IDLE_BREAK, &as_montage);
        let mut variants = ClipVariants::shared(self.clip_variants(
            "idle_breaks.clips",
            clips.as_slice(),
            false,
            context,
        ));
        for (name, profile) in &self.blueprint.profiles {
            for (key, clips) in
                [("fidgets", &profile.fidgets), ("armed_fidgets", &profile.armed_fidgets)]
            {
                let place = format!("profiles.{name}.{key}");
                let range =
                    variants.add(self.clip_variants(&place, clips.as_slice(), false, context));
                variants.by_profile.push(range);
            }
        }
        self.add_stance_variants(&mut variants, "fidgets", context, |stance| {
            Some(stance.fidgets.as_slice()).filter(|own| !own.is_empty())
        });
        self.report.within("idle_breaks", "fidgets", variants.all.len(), limits::GRAPH_NODES);
        Montage { role: Role::IdleBreak, clip_variants: variants, ..montage }
    }

    fn idle_breaks(&mut self, written: &format::IdleBreaks, montage: u16) -> IdleBreaks {
        let armed = self.condition("idle_breaks.armed", written.armed.as_ref());
        IdleBreaks {
            montage,
            wait: self.report.not_negative("idle_breaks.wait", written.wait),
            spread: self.report.not_negative("idle_breaks.spread", written.spread),
            armed: armed.map(Into::into),
            salt: self.vocabulary.salt(),
        }
    }

    fn warn_of_fidgets(&mut self) {
        let blueprint = self.blueprint;
        let any = |clips: &format::Names| !clips.as_slice().is_empty();
        let stances = blueprint.stances.iter().filter(|(_, stance)| any(&stance.fidgets));
        let profiles = blueprint
            .profiles
            .iter()
            .filter(|(_, own)| any(&own.fidgets) || any(&own.armed_fidgets));
        let mut places = stances
            .map(|(name, _)| child("stances", name))
            .chain(profiles.map(|(name, _)| child("profiles", name)));
        if let Some(place) = places.next() {
            self.report.warn(&place, "its fidgets never play", "add [idle_breaks] with a `slot`");
        }
    }
}
