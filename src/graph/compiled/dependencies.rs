//! Which inputs each part of a graph reads. An update uses this to tell whether a character can sleep.

use super::procedural::{Action, Goal, Procedural, Reach};
use super::{Assignment, Graph};
use crate::graph::expression::{Condition, Formula, Reads};
use crate::graph::options::OverrideSpace;

#[derive(Debug, Default)]
pub(crate) struct Dependencies {
    /// For each bit of [`Reads`], that input and every variable that the event graph derives from it.
    downstream: Vec<Reads>,
    /// Derived variables that are read before they are assigned, and so carry over between updates.
    pub carried: Reads,
    /// Derived booleans, integers, tags and triggers.
    pub discrete: Reads,
    /// Derived variables that read `random()`.
    pub random: Reads,
    /// The words of variables that are computed from `dt` afresh in each update.
    pub from_dt: Vec<u16>,
    /// Variables that only `damp` or `approach` a target, and that no other assignment reads. One
    /// long step brings them to where many short ones would.
    pub converging: Reads,
    /// Variables that cannot be told apart in a [`Reads`], and those derived from them. These never
    /// wait for a turn, since that could delay another variable's rule.
    pub ambiguous: Reads,
    /// What is read in every update, whichever nodes are running.
    pub always: Reads,
    /// What a frame reads directly, with no update in between: hidden parts, meshes, the face and
    /// the goals of reaches.
    pub appearance: Reads,
    /// Whether any expression or morph target reads a curve.
    pub reads_curves: bool,
    /// Whether an update can have another result once the character has been moved.
    pub follows_placement: bool,
}

impl Dependencies {
    pub fn of(graph: &Graph) -> Self {
        let procedural = &graph.procedural;
        let appearance = appearance(graph);
        let on_ground = procedural.steps.iter().any(|step| match &step.action {
            Action::Legs(_) => true,
            Action::Turn(turn) => matches!(turn.goal, Goal::Point(_)),
            Action::Override(_) | Action::Reach(_) => false,
        });
        let mut all = Self {
            downstream: (0..u64::BITS).map(|bit| Reads(1 << bit)).collect(),
            always: always(graph) | steps_and_face(procedural) | appearance,
            appearance,
            reads_curves: graph.vocabulary.reads.intersects(Reads::CURVES)
                || !procedural.curve_morphs.is_empty(),
            follows_placement: on_ground || graph.vocabulary.reads.intersects(Reads::PLACEMENT),
            ..Self::default()
        };
        all.trace_event_graph(graph);
        all
    }

    /// `inputs`, and every variable that is derived from them.
    #[inline]
    pub fn downstream(&self, inputs: Reads) -> Reads {
        inputs.bits().map(|bit| self.downstream[bit]).collect()
    }

    fn trace_event_graph(&mut self, graph: &Graph) {
        // The time scale is read before the first assignment.
        let mut read = graph.time_scale.reads();
        let mut assigned = Reads::NONE;
        let shared = Reads::shared_among(graph.sync_group_word(0));
        let mut entangled = read | shared;
        for assignment in &graph.each_step {
            let (target, reads) = (assignment.target(), assignment.reads());
            read |= reads;
            self.carried |= target & read;
            entangled |= (reads & !target) | (target & assigned);
            assigned |= target;
            if reads.intersects(Reads::DT) && !reads.intersects(target & !shared) {
                self.from_dt.extend(match *assignment {
                    Assignment::Float(word, _) | Assignment::Whole(word, _) => word..word + 1,
                    Assignment::Vector(word, _) => word..word + 3,
                    Assignment::Trigger(..) => 0..0,
                });
            }
            if matches!(assignment, Assignment::Whole(..) | Assignment::Trigger(..)) {
                self.discrete |= target;
            }
            if reads.intersects(Reads::RANDOM) {
                self.random |= target;
            }
            reads.bits().for_each(|bit| self.downstream[bit] |= target);
        }
        self.converging = graph.vocabulary.converging & !entangled & !self.random;
        // Warshall's transitive closure.
        for middle in 0..self.downstream.len() {
            let onward = self.downstream[middle];
            for derived in self.downstream.iter_mut().filter(|own| own.0 >> middle & 1 != 0) {
                *derived |= onward;
            }
        }
        self.ambiguous = self.downstream(shared);
    }
}

impl Assignment {
    #[inline]
    pub fn target(&self) -> Reads {
        match *self {
            Self::Float(word, _) | Self::Whole(word, _) => Reads::word(word),
            Self::Vector(word, _) => Reads::words(word, 3),
            Self::Trigger(..) => Reads::TRIGGERS,
        }
    }

    fn reads(&self) -> Reads {
        match self {
            Self::Float(_, value) | Self::Whole(_, value) => value.reads(),
            Self::Vector(_, axes) => axes.iter().map(Formula::reads).collect(),
            Self::Trigger(_, condition) => condition.reads(),
        }
    }
}

fn always(graph: &Graph) -> Reads {
    let mut reads = graph.time_scale.reads() | graph.any_automatic.reads();
    if let Some(linking) = &graph.linking {
        let options = linking.options.iter().flatten().flatten();
        reads |= linking.weapon.reads() | linking.drawn.reads();
        reads |= options.map(|option| option.style.reads()).collect();
    }
    if let Some(breaks) = &graph.idle_breaks {
        let standing = &graph.montages[usize::from(breaks.montage)].during;
        reads |= standing.iter().map(Condition::reads).collect();
    }
    reads
}

fn steps_and_face(procedural: &Procedural) -> Reads {
    let mut reads = Reads::NONE;
    for step in &procedural.steps {
        reads |= step.weight.reads();
        reads |= match &step.action {
            Action::Legs(legs) => legs.stride.reads() | legs.direction.reads(),
            Action::Turn(turn) => match &turn.goal {
                Goal::Point(axes) => axes.iter().map(Formula::reads).collect(),
                Goal::Angles(angles) => angles.iter().map(Formula::reads).collect(),
            },
            Action::Override(_) | Action::Reach(_) => Reads::NONE,
        };
    }
    if let Some(face) = &procedural.face {
        reads |= face.rules.iter().map(|rule| rule.0.reads()).collect();
        reads |= face.rest.iter().flat_map(|own| &own.cases).map(|case| case.0.reads()).collect();
        reads |= face.talk.iter().map(|talk| talk.during.reads()).collect();
    }
    reads
}

fn appearance(graph: &Graph) -> Reads {
    let procedural = &graph.procedural;
    let meshes = graph.variants.iter().flat_map(|own| own.bodies.iter().chain(&own.shown));
    let weights = procedural.face.iter().flat_map(|face| &face.weights);
    let in_world = procedural.overrides().filter(|step| step.space == OverrideSpace::World);
    (meshes.map(|(condition, _)| condition.reads()))
        .chain(procedural.parts.iter().map(|part| part.hidden.reads()))
        .chain(weights.map(|(weight, _)| weight.reads()))
        .chain(procedural.reaches().map(Reach::reads))
        .chain(in_world.map(|_| Reads::PLACEMENT))
        .collect()
}
