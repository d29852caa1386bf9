//! One step of one character, from its variables to its new tape.

use super::chords::{Chords, Voice};
use super::curves::CurveStack;
use super::events::Fired;
use super::montages::Playing;
use super::requests::Command;
use super::state::{Header, StateMut};
use super::tape::{self, Reader};
use super::walk::Flow;
use super::{EventKind, RootMotion, State};
use crate::Placement;
use crate::blueprint::compiled::{Assignment, Graph, Symbol};
use crate::blueprint::expression::Scope;

/// What a step is given besides the state.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    /// In the character's own time.
    pub dt: f32,
    pub placement: &'a Placement,
    /// In any order.
    pub commands: &'a [Command],
}

/// What a step gives besides the state and the events.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// In the model's units.
    pub root_motion: RootMotion,
    /// If it made an inertialized switch, the longest time that one asked for. Otherwise 0.
    pub inertialize: f32,
}

/// Steps characters. It is only working memory, which stops growing after a few steps.
#[derive(Default)]
pub(crate) struct Stepper {
    /// What the last step fired, in order.
    pub events: Vec<Fired>,
    pub(super) chords: Chords,
    pub(super) plays: Vec<Playing>,
    /// The clocks that need a `time_left`: where each is on the tape, and its state's chords.
    pub(super) clocks: Vec<(usize, std::ops::Range<usize>)>,
    curves: CurveStack,
}

/// A step in progress. Its methods are spread over this module's siblings.
pub(super) struct Run<'a> {
    pub graph: &'a Graph,
    pub header: &'a mut Header,
    pub scope: Scope<'a>,
    /// The words that follow those of `scope`: echoes and paces.
    pub memory: &'a mut [u32],
    pub tape: &'a mut Vec<u32>,
    pub work: &'a mut Stepper,
    /// Whether what is running may change. Otherwise it only moves on.
    pub decides: bool,
    /// Whether the walk is in a branch that is fading out.
    pub fading_out: bool,
    /// The slots that have a montage showing, by bit.
    pub busy_slots: u64,
    /// How many fades there were after the last step, and have begun in this one.
    pub blends: u16,
    pub inertialize: f32,
}

impl Stepper {
    /// Gives a new character its first variables, and a tape that shows its first pose.
    pub fn spawn(
        &mut self,
        graph: &Graph,
        mut state: StateMut,
        placement: &Placement,
        tape: &mut Vec<u32>,
    ) {
        assign(&graph.at_spawn, &mut state, placement, 0.0);
        if let Some(linking) = &graph.linking {
            state.header.stance = linking.stance(&state.header.scope(state.words, placement));
        }
        self.coast(graph, state, placement, 0.0, tape);
    }

    /// Takes the rest of a step after [`begin`], and appends the new tape to `tape`.
    #[inline]
    pub fn step(
        &mut self,
        graph: &Graph,
        mut state: StateMut,
        inputs: Inputs,
        tape: &mut Vec<u32>,
    ) -> Outcome {
        self.events.clear();
        if !state.header.started {
            state.tape = &[];
            state.words[graph.echo_word(0)..graph.pace_word(0)].fill(0);
        }
        let StateMut { header, words, tape: old } = state;
        let state = StateMut { header: &mut *header, words, tape: old };
        let outcome = self.run(graph, state, inputs, true, tape);
        header.steps = header.steps.wrapping_add(1);
        header.started = true;
        outcome
    }

    /// Moves clips and fades on by `dt` of the character's own time and decides nothing: no
    /// machine, selection, layer weight or blend position changes, no request starts, and no
    /// montage makes an inertialized end. On a copy of a state, this looks ahead.
    pub fn coast(
        &mut self,
        graph: &Graph,
        state: StateMut,
        placement: &Placement,
        dt: f32,
        tape: &mut Vec<u32>,
    ) {
        let fired = self.events.len();
        self.run(graph, state, Inputs { dt, placement, commands: &[] }, false, tape);
        self.events.truncate(fired);
    }

    #[inline]
    pub(super) fn run(
        &mut self,
        graph: &Graph,
        state: StateMut,
        inputs: Inputs,
        decides: bool,
        tape: &mut Vec<u32>,
    ) -> Outcome {
        let StateMut { header, words, tape: old } = state;
        let (old, plays) = tape::split(old, header.plays);
        self.plays.clear();
        for &play in plays {
            self.plays.push(Playing::new(play));
        }
        self.chords.clear();
        self.clocks.clear();

        let (readable, memory) = words.split_at_mut(graph.echo_word(0));
        let scope = Scope { dt: inputs.dt, endings: 0, ..header.scope(readable, inputs.placement) };
        let (start, blends) = (tape.len(), std::mem::take(&mut header.blends));
        let work = &mut *self;
        let run = Run {
            graph,
            header,
            scope,
            memory,
            tape,
            work,
            decides,
            fading_out: false,
            busy_slots: 0,
            blends,
            inertialize: 0.0,
        };
        let outcome = run.through(old, inputs.commands);
        if !graph.vocabulary.curves.is_empty() {
            let values = &mut words[graph.vocabulary.curve_word(0)..graph.echo_word(0)];
            let has_curves = |voice: &Voice| !graph.timeline(voice.timeline).curves.is_empty();
            let any = self.chords.iter().any(|chord| chord.voices().iter().any(has_curves));
            let state = any.then(|| State { header, words: &[], tape: &tape[start..] });
            self.curves.mix(graph, state, values);
        }
        outcome
    }
}

impl Run<'_> {
    #[inline]
    fn through(mut self, mut old: Reader, commands: &[Command]) -> Outcome {
        if self.decides {
            self.header.triggers = 0;
            // Requests come before this step's endings are known, so they see the last step's.
            self.scope.endings = std::mem::take(&mut self.header.endings);
            self.link_stance();
            self.take_requests(commands);
            self.scope.endings = self.header.endings;
        }
        self.advance_montages();
        self.header.state_tags = 0;
        self.walk(self.graph.root, &mut old, Flow::WHOLE);
        self.advance_chords();
        self.finish_montages();
        self.header.endings = self.scope.endings;
        Outcome { root_motion: self.root_motion(), inertialize: self.inertialize }
    }

    fn link_stance(&mut self) {
        let Some(linking) = &self.graph.linking else { return };
        let stance = linking.stance(&self.scope);
        if std::mem::replace(&mut self.header.stance, stance) != stance {
            self.fire(EventKind::StanceLinked, linking.stances[usize::from(stance)], Symbol::EMPTY);
        }
    }

    pub fn fire(&mut self, kind: EventKind, name: Symbol, detail: Symbol) {
        self.work.events.push(Fired::new(kind, name, detail));
    }

    /// Counts a new fade against the cap, unless that is reached.
    pub fn reserve_blend(&mut self) -> bool {
        let has_room = self.blends < self.graph.max_blends;
        self.blends += u16::from(has_room);
        has_room
    }

    /// Reads the record that the kind keeps at `word`, among the words after the curves.
    pub fn recall<T: bytemuck::Pod>(&self, word: usize) -> T {
        tape::read(self.memory, word - self.scope.words.len())
    }

    pub fn remember<T: bytemuck::Pod>(&mut self, word: usize, record: T) {
        tape::write(self.memory, word - self.scope.words.len(), record);
    }
}

/// Begins a step of `dt` by running the event graph. Returns how much of its own time passes.
#[inline]
pub(crate) fn begin(graph: &Graph, mut state: StateMut, placement: &Placement, dt: f32) -> f32 {
    let dt = own_time(graph, &mut state, placement, dt);
    assign(&graph.each_step, &mut state, placement, dt);
    dt
}

/// How much time passes for the character while `dt` does for the crowd.
#[inline]
pub(super) fn own_time(graph: &Graph, state: &mut StateMut, placement: &Placement, dt: f32) -> f32 {
    let scale = graph
        .time_scale
        .constant()
        .unwrap_or_else(|| graph.time_scale.number(&state.header.scope(state.words, placement)));
    scaled(state.header.pace.pass(dt), scale)
}

/// Time never runs backwards, and stays finite.
pub(super) fn scaled(dt: f32, scale: f32) -> f32 {
    (dt.min(f32::MAX) * scale.max(0.0)).min(f32::MAX)
}

#[inline]
fn assign(assignments: &[Assignment], state: &mut StateMut, placement: &Placement, dt: f32) {
    if assignments.is_empty() {
        return;
    }
    let outer = Scope { dt, ..state.header.scope(&[], placement) };
    for assignment in assignments {
        let scope = Scope { words: state.words, triggers: state.header.triggers, ..outer };
        match assignment {
            Assignment::Float(word, value) => {
                state.words[usize::from(*word)] = value.number(&scope).to_bits()
            }
            Assignment::Whole(word, value) => {
                state.words[usize::from(*word)] = value.whole(&scope) as u32
            }
            Assignment::Trigger(bit, value) => {
                state.header.triggers |= bit * u64::from(value.holds(&scope))
            }
            Assignment::Vector(word, axes) => {
                let axes = axes.each_ref().map(|axis| axis.number(&scope));
                tape::write(state.words, usize::from(*word), axes);
            }
        }
    }
}
