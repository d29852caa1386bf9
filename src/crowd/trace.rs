//! What a character's graph has decided, by name. It costs nothing until it is asked for.

use super::{Character, RequestId};
use crate::blueprint::{RootMotionMode, RootMotionPolicy, VariableType};
use crate::graph::compiled::Symbol;
use crate::graph::{MontageInstance, Seen, State, displacement_owner, procedural, visit};

/// What one character is playing after the last update.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace<'a> {
    /// The state of each running machine, outer ones first.
    pub states: Vec<TracedState<'a>>,
    /// The top-level layers, from the bottom up.
    pub layers: Vec<TracedLayer<'a>>,
    /// Every playing clip, from the bottom up.
    pub clips: Vec<TracedClip<'a>>,
    /// Each running blend space, with its position on each axis.
    pub blend_spaces: Vec<(&'a str, [f32; 2])>,
    /// The requests that are playing or waiting to.
    pub requests: Vec<TracedRequest<'a>>,
    /// The request whose travel alone moves the character. Otherwise travel is mixed by weight.
    pub displacement_owner: Option<RequestId>,
    /// Each variable but the triggers, with its value as text: `1.5`, `true`, `[0.0, 0.0, 1.0]`, `rifle`.
    pub variables: Vec<(&'a str, String)>,
    /// Each curve with its value.
    pub curves: Vec<(&'a str, f32)>,
    /// The tags that its states and montages hold.
    pub tags: Vec<&'a str>,
    /// The meshes that show.
    pub meshes: Vec<&'a str>,
    /// Seconds until nothing is left of its last inertialized switch, or 0.
    pub inertializing: f32,
    /// Its procedural steps, in order.
    pub steps: Vec<TracedStep<'a>>,
    /// What its face shows, each with its weight: blinks and visemes too.
    pub expressions: Vec<(&'a str, f32)>,
}

/// A procedural step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TracedStep<'a> {
    /// Its name, or else its type.
    pub name: &'a str,
    /// Its weight now.
    pub weight: f32,
    /// For a twist or a gaze, the yaw to the right and the pitch upward that it adds, in degrees.
    pub angles: Option<[f32; 2]>,
    /// For legs, what their stride is multiplied by.
    pub stride: Option<f32>,
}

/// The current state of a machine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TracedState<'a> {
    /// The machine's node.
    pub machine: &'a str,
    /// The state.
    pub state: &'a str,
    /// Seconds since it was entered.
    pub time: f64,
    /// Whether the whole machine is inside something that is fading out.
    pub fading_out: bool,
}

/// A top-level layer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TracedLayer<'a> {
    /// Its name, or else that of its pose or slot.
    pub name: &'a str,
    /// Its own weight.
    pub weight: f32,
    /// Its mask.
    pub mask: Option<&'a str>,
}

/// A playing clip.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TracedClip<'a> {
    /// The clip.
    pub clip: &'a str,
    /// The node or montage that plays it.
    pub source: &'a str,
    /// An index into [`Trace::layers`].
    pub layer: usize,
    /// Seconds from its first key.
    pub time: f64,
    /// Its share of its layer, times the layer's weight.
    pub weight: f32,
    /// Whether any of it shows under the layers above.
    pub visible: bool,
    /// Whether it is on its way out.
    pub fading_out: bool,
}

/// A request that is playing or waiting to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TracedRequest<'a> {
    /// As [`play`](super::CharacterMut::play) returned it.
    pub id: RequestId,
    /// The montage or set.
    pub montage: &'a str,
    /// Where it plays.
    pub slot: &'a str,
    /// The top-level layer that has its slot, if that part of the graph is running.
    pub layer: Option<usize>,
    /// Its own mask, or else that of its slot's layer.
    pub mask: Option<&'a str>,
    /// Its weight now, with its fades.
    pub weight: f32,
    /// How it ranks.
    pub priority: i16,
    /// What it does with root motion.
    pub root_motion: RootMotionPolicy,
    /// What its montage says that it stems from. May be empty.
    pub cause: &'a str,
    /// The host's own number for that, or 0.
    pub host_cause: u32,
    /// Whether it waits for room to blend in.
    pub waiting: bool,
    /// What is left of it, unless it waits.
    pub progress: Option<crate::MontageProgress>,
}

impl<'a> Character<'a> {
    /// What its graph has decided.
    pub fn trace(&self) -> Trace<'a> {
        self.with_current_state(|state| self.trace_of(state))
    }

    /// What blueprints call each mesh of its kind.
    #[cfg(feature = "inspector")]
    pub(crate) fn mesh_names(&self) -> impl Iterator<Item = &'a str> {
        self.entry.graph.mesh_names.iter().map(|&name| self.entry.symbols.name(name))
    }

    fn trace_of(&self, state: State) -> Trace<'a> {
        let graph = &self.entry.graph;
        let montages = state.montages().iter().copied();
        let valid = montages.clone().filter(|instance| instance.status <= MontageInstance::PLAYING);
        let owner =
            displacement_owner(montages).filter(|_| graph.root_motion != RootMotionMode::None);
        let curves =
            graph.vocabulary.curves.iter().zip(&state.words[graph.vocabulary.curve_word(0)..]);
        let (held, hidden) = (self.scope().tags, self.hidden_parts());
        let tags =
            graph.vocabulary.held_tags.iter().enumerate().filter(|(bit, _)| held >> bit & 1 != 0);
        let meshes = graph.asset.meshes().iter().zip(&graph.mesh_names);
        let meshes = meshes.filter(|(mesh, _)| hidden >> mesh.part & 1 == 0);
        let mut trace = Trace {
            requests: valid.map(|instance| self.traced_request(&instance)).collect(),
            displacement_owner: owner.map(|instance| RequestId(instance.id)),
            variables: self.traced_variables(state),
            curves: curves.map(|(name, &word)| (name.as_str(), f32::from_bits(word))).collect(),
            tags: tags.map(|(_, tag)| tag.as_str()).collect(),
            meshes: meshes.map(|(_, &name)| self.name(name)).collect(),
            ..Trace::default()
        };
        self.trace_nodes(state, &mut trace);
        self.trace_procedural(state, &mut trace);
        trace
    }

    fn trace_procedural(&self, state: State, trace: &mut Trace<'a>) {
        let graph = &self.entry.graph;
        let own = procedural::own(graph, state.words);
        trace.inertializing = procedural::time_left(graph, state.words);
        trace.steps.extend(graph.procedural.steps.iter().map(|step| TracedStep {
            name: self.name(step.name),
            weight: procedural::weight(step, own),
            angles: procedural::angles(step, own),
            stride: procedural::stride(step, own),
        }));
        let Some(face) = &graph.procedural.face else { return };
        procedural::each_expression(face, &self.scope(), own, 0.0, |expression, weight| {
            let name = self.name(expression.name);
            match trace.expressions.iter_mut().find(|seen| seen.0 == name) {
                Some(seen) => seen.1 += weight,
                None => trace.expressions.push((name, weight)),
            }
        });
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        self.entry.symbols.name(symbol)
    }

    fn trace_nodes(&self, state: State, trace: &mut Trace<'a>) {
        let graph = &self.entry.graph;
        let mut layer_mask = None;
        visit(graph, state, &mut |site, seen| {
            let (source, layer) = (self.name(graph.node_names[usize::from(site.node)]), site.layer);
            let (weight, fading_out) = (site.weight, site.fading_out);
            match seen {
                Seen::Layer(own, weight) => {
                    layer_mask = own.mask.map(|mask| self.name(mask.name));
                    let traced =
                        TracedLayer { name: self.name(own.name), weight, mask: layer_mask };
                    trace.layers.extend((site.depth == 0).then_some(traced));
                }
                Seen::Branch(switch, state, None, Some(clock)) => {
                    let state = self.name(switch.branches[usize::from(state)].name);
                    trace.states.push(TracedState {
                        machine: source,
                        state,
                        time: clock.state_time,
                        fading_out,
                    });
                }
                Seen::Branch(..) => {}
                Seen::Point(at) => trace.blend_spaces.push((source, at)),
                Seen::Sample(timeline, sample) => {
                    let (clip, time, visible) =
                        (self.name(timeline.name), sample.time, sample.visible != 0);
                    trace.clips.push(TracedClip {
                        clip,
                        source,
                        layer,
                        time,
                        weight,
                        visible,
                        fading_out,
                    });
                }
                Seen::Slot(slot) => {
                    trace.clips.extend(self.traced_montages(state, slot, layer, weight));
                    for request in
                        trace.requests.iter_mut().filter(|request| request.slot == source)
                    {
                        (request.layer, request.mask) = (Some(layer), request.mask.or(layer_mask));
                    }
                }
            }
        });
    }

    fn traced_montages(
        &self,
        state: State,
        slot: u8,
        layer: usize,
        weight: f32,
    ) -> impl Iterator<Item = TracedClip<'a>> {
        let graph = &self.entry.graph;
        let montages = state.montages().iter().filter(move |instance| {
            instance.slot == slot && instance.status != MontageInstance::WAITING
        });
        let total: f32 = montages.clone().map(|instance| instance.shown).sum();
        montages.map(move |instance| TracedClip {
            clip: self.name(graph.timeline(instance.variant(graph).timeline).name),
            source: self.name(instance.montage(graph).name),
            layer,
            time: instance.time,
            weight: weight * instance.shown / total.max(1.0),
            visible: instance.visible != 0,
            fading_out: instance.status == MontageInstance::LEAVING,
        })
    }

    fn traced_request(&self, instance: &MontageInstance) -> TracedRequest<'a> {
        let graph = &self.entry.graph;
        TracedRequest {
            id: RequestId(instance.id),
            montage: self.name(instance.montage(graph).name),
            slot: self.name(graph.slots[usize::from(instance.slot)].name),
            layer: None,
            mask: graph.mask(instance.mask).map(|mask| self.name(mask.name)),
            weight: instance.shown,
            priority: instance.priority,
            root_motion: instance.root_motion(),
            cause: self.name(instance.montage(graph).cause),
            host_cause: instance.cause,
            progress: self
                .playing()
                .find(|own| own.id == instance.id)
                .map(|own| self.progress_of(own)),
            waiting: instance.status == MontageInstance::WAITING,
        }
    }

    fn traced_variables(&self, state: State) -> Vec<(&'a str, String)> {
        let variables =
            self.entry.graph.vocabulary.variables.iter().filter_map(|(name, variable)| {
                let words = state.words.get(usize::from(variable.at)..)?;
                let value = match variable.info.ty {
                    VariableType::Trigger => return None,
                    VariableType::Float => format!("{:?}", f32::from_bits(words[0])),
                    VariableType::Int => (words[0] as i32).to_string(),
                    VariableType::Bool => (words[0] != 0).to_string(),
                    VariableType::Vector => {
                        format!("{:?}", bytemuck::cast_slice::<_, f32>(&words[..3]))
                    }
                    VariableType::Tag => variable.info.tags[words[0] as usize].clone(),
                };
                Some((name.as_str(), value))
            });
        variables.collect()
    }
}
