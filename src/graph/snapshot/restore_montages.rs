//! Carries montages and requests over, and ends those that can no longer play.

use super::restore::Restorer;
use super::saved::{self, Nth};
use crate::EventKind;
use crate::graph::compiled::{MontageParams, NONE};
use crate::graph::expression::Rng;
use crate::graph::expression::VariableType;
use crate::graph::{Command, GraphEvent, MontageInstance, words};

impl Restorer<'_> {
    pub(super) fn montages(&mut self, saved: &[saved::MontageInstance]) {
        if let Some(first) = saved.first().filter(|_| !self.new.header.started) {
            return self.mismatch("way to play, before a first step, the montage", first.montage.0);
        }
        for own in saved {
            let Some(instance) = self.instance(own) else { continue };
            words::push(&mut self.new.nodes, instance);
            self.new.header.montages += 1;
            self.blends += usize::from(instance.status == MontageInstance::LEAVING);
            if instance.status == MontageInstance::PLAYING {
                self.new.header.montage_tags |= instance.montage(self.graph).tags;
            }
        }
    }

    pub(super) fn commands(&mut self, requests: &[saved::MontageInstance], stops: &[Nth]) {
        for request in requests {
            let instance = self.instance(request);
            self.new.commands.extend(instance.map(Command::Play));
        }
        for &name in stops {
            let montage = self.montage(name);
            self.new.commands.extend(montage.map(Command::Stop));
        }
    }

    fn montage(&mut self, name: Nth) -> Option<u16> {
        let names = self.graph.montages.iter().map(|montage| montage.name);
        self.require("montage", names, name).map(|index| index as u16)
    }

    fn instance(&mut self, saved: &saved::MontageInstance) -> Option<MontageInstance> {
        let weight = saved.progress.as_ref().map_or(0.0, |progress| progress.shown);
        let source =
            GraphEvent { weight, request: saved.id, cause: saved.cause, ..GraphEvent::GONE };
        let instance = self.request(saved).and_then(|instance| match &saved.progress {
            Some(progress) => self.started(instance, progress, source),
            None => Some(instance),
        });
        match (instance, &saved.progress) {
            (None, None) => {
                let source = GraphEvent { fading_out: false, ..source };
                self.fire(source, EventKind::RequestRefused, saved.montage.0, "stopped");
            }
            (None, Some(progress)) if progress.leaving.is_none() => {
                self.end_windows(&progress.player, source);
                self.fire(source, EventKind::MontageInterrupted, saved.montage.0, "");
            }
            _ => {}
        }
        instance
    }

    /// The request as it was before it started.
    fn request(&mut self, saved: &saved::MontageInstance) -> Option<MontageInstance> {
        let graph = self.graph;
        let index = self.montage(saved.montage)?;
        let montage = &graph.montages[usize::from(index)];
        let slot =
            self.require("slot", graph.slots.iter().map(|slot| slot.name), (saved.slot, 0))?;
        if graph.slots[slot].additive != graph.slots[usize::from(montage.params.slot)].additive {
            self.mismatch("such blend for the slot", saved.slot);
            return None;
        }
        let mask = match saved.mask {
            Some(name) => {
                self.require("mask", graph.masks.iter().map(|mask| mask.name), (name, 0))? as u16
            }
            None => NONE,
        };
        let params = MontageParams {
            slot: slot as u8,
            mask,
            weight: saved.weight,
            speed: saved.speed,
            start: saved.start,
            repeat: Some(saved.repeat),
            blend_in: saved.blend_in,
            blend_out: saved.blend_out,
            duration: saved.left.unwrap_or(f32::INFINITY),
            priority: saved.priority,
            root_motion: saved.root_motion,
        };
        let during = saved.during.map_or(Some(NONE), |name| self.flag(name))?;
        let mut instance =
            MontageInstance::request(index, params, during, saved.cause, Rng::new(0, 0));
        instance.id = saved.id;
        if let Some(clip) = saved.picked {
            instance.variant = self.required_variant(&montage.clip_variants, clip)? as u16;
        }
        Some(instance)
    }

    /// The word of a boolean variable.
    fn flag(&mut self, name: &str) -> Option<u16> {
        let variable = self.graph.vocabulary.variables.get(name);
        let word = variable.filter(|flag| flag.info.ty == VariableType::Bool).map(|flag| flag.at);
        if word.is_none() {
            self.mismatch("boolean variable", name);
        }
        word
    }

    fn started(
        &mut self,
        mut instance: MontageInstance,
        saved: &saved::Progress,
        source: GraphEvent,
    ) -> Option<MontageInstance> {
        let variants = &instance.montage(self.graph).clip_variants;
        instance.variant = self.required_variant(variants, saved.player.clip)? as u16;
        (instance.time, instance.windows) =
            self.resume(instance.variant(self.graph), &saved.player, source);
        (instance.age, instance.shown, instance.visible) =
            (saved.age, saved.shown, (!saved.player.hidden).into());
        instance.time_scale = saved.time_scale;
        // Starting settles these, so nothing is left for the clip to say.
        instance.repeat = instance.repeat.max(1);
        (instance.blend_in, instance.blend_out) =
            (instance.blend_in.max(0.0), instance.blend_out.max(0.0));
        instance.status = MontageInstance::PLAYING;
        if let Some(fade) = &saved.leaving {
            (instance.status, instance.fade) = (MontageInstance::LEAVING, fade.restored(0));
        } else if let Some(word) = instance.warp_word(self.graph) {
            words::write(&mut self.new.words, word, saved.warped);
        }
        Some(instance)
    }
}
