//! One update of a block: it steps the characters that are due, and moves the others along.

use std::cell::RefCell;

use glam::Vec3;

use super::block::Block;
use super::schedule::{PlaceList, Places, each, has};
use super::step::Report;
use crate::Placement;
use crate::graph::compiled::Graph;
use crate::graph::procedural::{self, InertiaCapture, TickContext, Updated};
use crate::graph::{
    self, Command, Header, Inputs, Instant, PlanInputs, RootMotion, StateMut, UpdateStart, Updater,
};
use crate::prefetch::prefetch_at;
use crate::program::HeightField;

/// Characters pass through each stage this many at a time. The code of all the stages does not fit
/// in a CPU's first cache, and neither does the state of a whole block.
const GROUP: usize = 16;

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Workspace {
    pub updater: Updater,
    pub words: Vec<u32>,
    pub nodes: Vec<u32>,
    /// One for each character of the group.
    starts: Vec<UpdateStart>,
    /// The group's characters whose procedural steps have yet to advance: each one's place, and its
    /// index in `starts`.
    deferred: Vec<(usize, usize)>,
    /// One for each character that is due.
    motions: Vec<RootMotion>,
    /// Those of the character that is being stepped.
    commands: Vec<Command>,
    /// How many of the block's commands have been handed out.
    commands_taken: usize,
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

impl Tick<'_> {
    /// Returns what [`procedural::advance`] does.
    #[inline(always)]
    fn advance_procedural(
        &self,
        header: &Header,
        words: &mut [u32],
        placement: &Placement,
        time: &UpdateStart,
    ) -> f32 {
        if self.graph.procedural.fields.is_empty() {
            return 0.0;
        }
        let tick =
            TickContext { dt: time.dt, fresh: time.is_first, placement, ground: self.ground };
        procedural::advance(self.graph, header, words, tick)
    }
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
        // Each stays awake unless its step puts it to sleep.
        self.schedule.awake |= due;
        let due = PlaceList::new(due);
        due.iter().take(GROUP).for_each(|&place| self.prefetch_step(place.into()));
        each(moving).for_each(|place| prefetch_at(&self.states, place));
        self.commands.sort_unstable_by_key(|entry| entry.0);
        due.iter().take(1).for_each(|&place| self.prefetch_nodes(place.into()));
        each(moving).for_each(|place| self.prefetch_movers(place));
        WORKSPACE.with_borrow_mut(|work| {
            work.motions.clear();
            work.commands_taken = 0;
            for first in (0..due.len()).step_by(GROUP) {
                let rest = &due[first..];
                self.run_event_graphs(tick, &rest[..GROUP.min(rest.len())], &mut work.starts);
                self.step_group(tick, rest, work, report);
                self.advance_deferred(tick, work);
            }
            self.commands.clear();
            if tick.graph.travels {
                self.report_root_motion(tick, steady, moving, &work.motions, report);
            }
        });
    }

    #[inline(never)]
    fn run_event_graphs(&mut self, tick: &Tick, group: &[u8], starts: &mut Vec<UpdateStart>) {
        starts.clear();
        starts.extend(group.iter().map(|&place| {
            let place = usize::from(place);
            let words = self.words_of(place);
            let header = &mut self.states[place].header;
            let state = StateMut { header, words: &mut self.words[words], nodes: &[] };
            let placement = &self.records[place].placement;
            graph::run_event_graph(tick.graph, state, placement, tick.start, tick.dt)
        }));
    }

    /// Steps the first group of those that are still `due`, and prefetches the next.
    #[inline(never)]
    fn step_group(&mut self, tick: &Tick, due: &[u8], work: &mut Workspace, report: &mut Report) {
        work.deferred.clear();
        for nth in 0..GROUP.min(due.len()) {
            if let Some(&later) = due.get(nth + GROUP) {
                self.prefetch_step(later.into());
            }
            if let Some(&next) = due.get(nth + 1) {
                self.prefetch_nodes(next.into());
            }
            let place = usize::from(due[nth]);
            work.commands.clear();
            while let Some(&(to, command)) = self.commands.get(work.commands_taken)
                && usize::from(to) == place
            {
                work.commands.push(command);
                work.commands_taken += 1;
            }
            let motion = self.step(tick, place, nth, work, report);
            if tick.graph.travels {
                work.motions.push(motion);
            }
        }
    }

    /// Advances the IK, gazes and faces that [`Self::step`] left for later.
    #[inline(never)]
    fn advance_deferred(&mut self, tick: &Tick, work: &Workspace) {
        for &(place, nth) in &work.deferred {
            let words = self.words_of(place);
            let (header, placement) = (&self.states[place].header, &self.records[place].placement);
            tick.advance_procedural(header, &mut self.words[words], placement, &work.starts[nth]);
        }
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

    /// Updates the nodes of the `nth` character of a group, and puts it to sleep if it can.
    #[inline(always)]
    fn step(
        &mut self,
        tick: &Tick,
        place: usize,
        nth: usize,
        work: &mut Workspace,
        report: &mut Report,
    ) -> RootMotion {
        let &Tick { graph, ground, end, loop_marks, .. } = tick;
        let Workspace { updater, nodes, commands, capture, deferred, .. } = work;
        let time = &work.starts[nth];
        let words = self.words_of(place);
        let (own, record) = (&mut self.states[place], &mut self.records[place]);
        own.requests = 0;
        let (old_nodes, placement) = (own.nodes_in(&self.node_states), &record.placement);
        let (header, words) = (&mut own.header, &mut self.words[words]);
        let period = self.schedule.period(place);

        let state = StateMut { header, words, nodes: old_nodes };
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
        // One that moves at period 1 cannot sleep, so no plan waits for its procedural steps.
        let only_if_still = period == 1;
        if !(only_if_still && updater.is_moving()) {
            let procedural_change = tick.advance_procedural(header, words, placement, time);
            let inputs =
                PlanInputs { time, outcome: &outcome, placement, procedural_change, only_if_still };
            if let Some(plan) = updater.plan(graph, header, words, nodes, &inputs) {
                self.schedule.sleep(place, &plan, header.steps, header.sleep.movers > 0, end);
            }
        } else if !graph.procedural.fields.is_empty() {
            deferred.push((place, nth));
        }
        record.follow(header);
        self.store_nodes(place, nodes);
        outcome.root_motion
    }
}
