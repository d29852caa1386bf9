//! Carries montages and requests over, and ends those that can no longer play.

use super::super::saved::{self, Nth};
use super::Fit;
use crate::EventKind;
use crate::blueprint::VariableType;
use crate::blueprint::compiled::{NONE, Terms};
use crate::graph::{Command, Fired, Play, tape};

impl Fit<'_> {
    pub(super) fn plays(&mut self, saved: &[saved::Play]) {
        if let Some(first) = saved.first().filter(|_| !self.new.header.started) {
            return self.misfit("way to play, before a first step, the montage", first.montage.0);
        }
        for own in saved {
            let Some(play) = self.play(own) else { continue };
            tape::push(&mut self.new.tape, play);
            self.new.header.plays += 1;
            self.blends += usize::from(play.status == Play::LEAVING);
            if play.status == Play::PLAYING {
                self.new.header.montage_tags |= play.montage(self.graph).tags;
            }
        }
    }

    pub(super) fn commands(&mut self, requests: &[saved::Play], stops: &[Nth]) {
        for request in requests {
            let play = self.play(request);
            self.new.commands.extend(play.map(Command::Play));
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

    fn play(&mut self, saved: &saved::Play) -> Option<Play> {
        let weight = saved.progress.as_ref().map_or(0.0, |progress| progress.shown);
        let source = Fired { weight, request: saved.id, cause: saved.cause, ..Fired::GONE };
        let play = self.request(saved).and_then(|play| match &saved.progress {
            Some(progress) => self.started(play, progress, source),
            None => Some(play),
        });
        match (play, &saved.progress) {
            (None, None) => {
                let source = Fired { fading_out: false, ..source };
                self.tell(source, EventKind::RequestRefused, saved.montage.0, "stopped");
            }
            (None, Some(progress)) if progress.leaving.is_none() => {
                self.end_windows(&progress.player, source);
                self.tell(source, EventKind::MontageInterrupted, saved.montage.0, "");
            }
            _ => {}
        }
        play
    }

    /// The request as it was before it started.
    fn request(&mut self, saved: &saved::Play) -> Option<Play> {
        let graph = self.graph;
        let index = self.montage(saved.montage)?;
        let montage = &graph.montages[usize::from(index)];
        let slot =
            self.require("slot", graph.slots.iter().map(|slot| slot.name), (saved.slot, 0))?;
        if graph.slots[slot].additive != graph.slots[usize::from(montage.terms.slot)].additive {
            self.misfit("such blend for the slot", saved.slot);
            return None;
        }
        let mask = match saved.mask {
            Some(name) => {
                self.require("mask", graph.masks.iter().map(|mask| mask.name), (name, 0))? as u16
            }
            None => NONE,
        };
        let terms = Terms {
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
        let mut play = Play::request(index, terms, during, saved.cause, self.new.header.dice());
        play.id = saved.id;
        if let Some(clip) = saved.picked {
            play.take = self.required_take(&montage.takes, clip)? as u16;
        }
        Some(play)
    }

    /// The word of a boolean variable.
    fn flag(&mut self, name: &str) -> Option<u16> {
        let variable = self.graph.vocabulary.variables.get(name);
        let word = variable.filter(|flag| flag.info.ty == VariableType::Bool).map(|flag| flag.at);
        if word.is_none() {
            self.misfit("boolean variable", name);
        }
        word
    }

    fn started(&mut self, mut play: Play, saved: &saved::Progress, source: Fired) -> Option<Play> {
        let takes = &play.montage(self.graph).takes;
        play.take = self.required_take(takes, saved.player.clip)? as u16;
        (play.time, play.windows) = self.resume(play.take(self.graph), &saved.player, source);
        (play.age, play.shown, play.visible) =
            (saved.age, saved.shown, (!saved.player.hidden).into());
        // Starting settles these, so nothing is left for the clip to say.
        play.repeat = play.repeat.max(1);
        (play.blend_in, play.blend_out) = (play.blend_in.max(0.0), play.blend_out.max(0.0));
        play.status = Play::PLAYING;
        if let Some(fade) = &saved.leaving {
            (play.status, play.fade) = (Play::LEAVING, fade.restored(0));
        }
        Some(play)
    }
}
