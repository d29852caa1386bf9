//! Idle breaks: a character that is left standing requests a fidget now and then.

use super::fade::INSTANT;
use super::montages::Play;
use super::step::Run;
use crate::blueprint::compiled::{IdleBreaks, Takes};

impl Run<'_> {
    #[inline]
    pub fn request_idle_break(&mut self) {
        let graph = self.graph;
        let Some(breaks) = &graph.idle_breaks else { return };
        let montage = &graph.montages[usize::from(breaks.montage)];
        let group = graph.slots[usize::from(montage.terms.slot)].group;
        let occupies = |play: &Play| play.status <= Play::PLAYING && play.group(graph) == group;
        let is_standing =
            montage.during.as_ref().is_none_or(|standing| standing.holds(&self.scope));
        if !is_standing || self.work.plays.iter().any(|playing| occupies(&playing.play)) {
            self.header.idle_left = -1.0;
            return;
        }
        if self.header.idle_left < 0.0 {
            self.header.idle_left =
                breaks.wait + breaks.spread * self.scope.dice().unit(breaks.salt);
        }
        self.header.idle_left -= self.scope.dt;
        if self.header.idle_left <= INSTANT {
            self.header.idle_left = -1.0;
            self.fidget(breaks, &montage.takes);
        }
    }

    fn fidget(&mut self, breaks: &IdleBreaks, takes: &Takes) {
        let is_armed = match (&breaks.armed, &self.graph.linking) {
            (Some(armed), _) => armed.holds(&self.scope),
            (None, linking) => {
                linking.as_ref().is_some_and(|linking| linking.is_armed(&self.scope))
            }
        };
        let list = 2 * usize::from(self.header.profile) + usize::from(is_armed);
        let candidates = takes.candidates(list, self.header.stance.into());
        let others =
            candidates.clone().filter(|&take| takes.all[take].timeline != self.header.last_fidget);
        let roll = self.scope.dice().with(1).unit(breaks.salt);
        if let Some(take) = takes.pick(others, roll).or_else(|| takes.pick(candidates, roll)) {
            self.header.last_fidget = takes.all[take].timeline;
            self.request(breaks.montage, take as u16);
        }
    }
}
