//! One update of a block: it steps the characters that are due, and moves the others along.

use std::cell::RefCell;

use glam::Vec3;

use super::block::{Block, LOOKAHEAD};
use super::schedule::{PlaceList, Places, each, has};
use super::step::Report;
use crate::graph::compiled::Graph;
use crate::graph::procedural::{self, InertiaCapture, TickContext, Updated};
use crate::graph::{
    self, Command, Inputs, Instant, PlanInputs, RootMotion, StateMut, Updater,
};
use crate::prefetch::prefetch_at;
use crate::program::HeightField;

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Workspace {
    pub updater: Updater,
    pub words: Vec<u32>,
    pub nodes: Vec<u32>,
    /// One for each character that is due.
    motions: Vec<RootMotion>,
    commands: Vec<Command>,
    capture: InertiaCapture,
}

thread_local! {
    pub(super) static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

/// What is the same for all the characters of a block in one update.
#[derive(Clone, Copy)]
pub(super) struct Tick<'a> {
    pub graph: &'a Graph,
    pub ground: Option<&'a HeightField>,
    pub start: Instant,
    pub end: Instant,
    pub dt: f32,
    /// The most marks that the loops of one clip may fire.
    pub loop_marks: usize,
}

impl Block {
    pub(super) fn update(&mut self, tick: &Tick, report: &mut Report) {
        let due = self.schedule.due(tick.end);
        let steady = self.schedule.occupied & !due & self.schedule.has_velocity;
        let moving = self.schedule.occupied & !due & self.schedule.has_movers;
        report.stepped = due.count_ones() as usize;
        report.moved = due | steady | moving;
        if report.moved == 0 {
            return;
        }
        let due = PlaceList::new(due);
        due.iter().take(LOOKAHEAD).for_each(|place| self.prefetch_step(place));
        each(moving).for_each(|place| prefetch_at(&self.states, place));
        self.commands.sort_unstable_by_key(|entry| entry.0);
        due.iter().take(1).for_each(|place| self.prefetch_nodes(place));
        each(moving).for_each(|place| self.prefetch_movers(place));
        WORKSPACE.with_borrow_mut(|work| {
            work.motions.clear();
            let mut commands = 0;
            for (nth, place) in due.iter().enumerate() {
                if let Some(later) = due.get(nth + LOOKAHEAD) {
                    self.prefetch_step(later);
                }
                if let Some(next) = due.get(nth + 1) {
                    self.prefetch_nodes(next);
                }
                work.commands.clear();
                while let Some(&(to, command)) = self.commands.get(commands)
                    && usize::from(to) == place
                {
                    work.commands.push(command);
                    commands += 1;
                }
                let motion = self.step(tick, place, work, report);
                if tick.graph.travels {
                    work.motions.push(motion);
                }
            }
            self.commands.clear();
            if tick.graph.travels {
                self.report_root_motion(tick, steady, moving, &work.motions, report);
            }
        });
    }

    /// Reports the root motion of those that have been `stepped` and of the sleepers, in order.
    #[inline(never)]
    fn report_root_motion(
        &self,
        tick: &Tick,
        steady: Places,
        moving: Places,
        stepped: &[RootMotion],
        report: &mut Report,
    ) {
        let mut stepped = stepped.iter();
        for place in each(report.moved) {
            let RootMotion { translation, yaw } = if has(steady, place) {
                let travel = self.schedule.alarms[place].velocity * tick.dt;
                RootMotion { translation: Vec3::new(travel.x, 0.0, travel.y), yaw: 0.0 }
            } else if has(moving, place) {
                graph::while_asleep(tick.graph, self.state(place, tick.start), tick.dt)
            } else {
                stepped.next().copied().unwrap_or_default()
            };
            if translation != Vec3::ZERO || yaw != 0.0 {
                let record = &self.records[place];
                let motion = RootMotion { translation: translation * record.size, yaw };
                if motion.translation.is_finite() {
                    report.root_motions.push((record.id, motion, place as u8));
                }
            }
        }
    }

    #[inline(always)]
    fn prefetch_step(&self, place: usize) {
        self.prefetch_words(place);
        self.schedule.prefetch(place);
    }

    /// Updates one character, and puts it to sleep if it can.
    #[inline(always)]
    fn step(
        &mut self,
        tick: &Tick,
        place: usize,
        work: &mut Workspace,
        report: &mut Report,
    ) -> RootMotion {
        let &Tick { graph, ground, end, loop_marks, .. } = tick;
        let Workspace { updater, nodes, commands, capture, .. } = work;
        let words = self.words_of(place);
        let (own, record) = (&mut self.states[place], &mut self.records[place]);
        own.requests = 0;
        let (old_nodes, placement) = (own.nodes_in(&self.node_states), &record.placement);
        let (header, words) = (&mut own.header, &mut self.words[words]);
        let period = self.schedule.period(place);

        let mut state = StateMut { header, words, nodes: old_nodes };
        let time = &graph::run_event_graph(graph, state.reborrow(), placement, tick.start, tick.dt);
        let inertializes = graph.procedural.inertia.is_some();
        if inertializes {
            capture.remember(graph, state.as_ref());
        }
        let turn_length = if period > 1 { f32::from(period) * time.dt } else { 0.0 };
        let inputs = Inputs { time, end, turn_length, loop_marks, placement, commands };
        nodes.clear();
        let outcome = updater.update(graph, state, inputs, nodes);
        for &event in updater.events().iter() {
            report.events.push((record.id, event));
        }
        let inertialize = outcome.inertialize;
        if inertializes && (inertialize > 0.0 || self.inertia.of(place).is_some()) {
            let state = StateMut { header, words, nodes };
            let updated = Updated { state, old_nodes, placement, ground, time, inertialize };
            capture.settle(graph, updater, updated, &mut self.inertia, place);
        }
        let mut procedural_change = 0.0;
        if !graph.procedural.fields.is_empty() {
            let tick = TickContext { dt: time.dt, fresh: time.is_first, placement, ground };
            procedural_change = procedural::advance(graph, header, words, tick);
        }

        let only_if_still = period == 1;
        let inputs =
            PlanInputs { time, outcome: &outcome, placement, procedural_change, only_if_still };
        match updater.plan(graph, header, words, nodes, &inputs) {
            Some(plan) => {
                self.schedule.sleep(place, &plan, header.steps, header.sleep.movers > 0, end)
            }
            None => self.schedule.wake(place),
        }
        record.follow(header);
        self.store_nodes(place, nodes);
        outcome.root_motion
    }
}
