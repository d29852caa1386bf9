//! Describes a running character by names.

use glam::Vec3;

use super::saved::{self, Nth, Value};
use crate::graph::compiled::{ClipVariants, Graph, NONE, Symbol, Symbols};
use crate::graph::cursor::Cursor;
use crate::graph::expression::VariableType;
use crate::graph::fade::Fade;
use crate::graph::nodes::NodeId;
use crate::graph::procedural::Subject;
use crate::graph::state::SyncGroupState;
use crate::graph::{Command, MontageInstance, State, TimeScale, words};

/// Describes a character, with its own `tint` and the `commands` that wait for its next update.
pub(crate) fn save<'a>(
    symbols: &'a Symbols,
    graph: &'a Graph,
    subject: Subject,
    tint: [u8; 3],
    commands: impl Iterator<Item = Command>,
    schedule: saved::Schedule,
) -> saved::Character<'a> {
    let saver = Saver { graph, symbols };
    let Subject { state, placement, offsets, .. } = subject;
    let header = state.header;
    let (mut cursor, montages) = state.split();
    let (mut requests, mut stops) = (Vec::new(), Vec::new());
    for command in commands {
        match command {
            Command::Play(instance) => requests.push(saver.instance(&instance, state.words)),
            Command::Stop(montage) => stops.push(saver.montage(montage)),
            Command::EndPair(_) => {}
        }
    }
    let stances = graph.linking.as_ref().map_or(&[][..], |linking| &linking.stances);
    let automatic = flagged(&graph.automatic, header.conditions);
    let scaled = flagged(graph.slots.iter().enumerate(), header.scaled_slots);
    saved::Character {
        placement: (*placement).into(),
        shade: tint.map(|channel| !channel),
        seed: header.seed,
        steps: header.steps,
        started: header.started,
        variant: saver.name(graph.variants[usize::from(header.variant)].name),
        profile: graph.profiles.get(usize::from(header.profile)).map(|&name| saver.name(name)),
        stance: stances.get(usize::from(header.stance)).map(|&name| saver.name(name)),
        pace: (header.time_scale.left > 0.0).then(|| time_scale(header.time_scale)),
        idle_left: (header.idle_left >= 0.0).then_some(header.idle_left),
        last_fidget: (header.last_fidget != NONE).then(|| saver.clip(header.last_fidget)),
        variables: variables(graph, state),
        curves: curves(graph, state.words),
        tags: flagged(&graph.vocabulary.held_tags, header.state_tags).map(String::as_str).collect(),
        endings: flagged(&graph.vocabulary.endings, header.endings)
            .map(|(montage, interrupted)| (montage.as_str(), *interrupted))
            .collect(),
        conditions: automatic.map(|automatic| saver.montage(automatic.montage).0).collect(),
        slot_paces: scaled
            .map(|(i, slot)| {
                (
                    saver.name(slot.name),
                    time_scale(words::read(state.words, graph.slot_scale_word(i))),
                )
            })
            .collect(),
        echoes: saver.sync_groups(state.words),
        root: saver.node(graph.root, &mut cursor),
        plays: montages.iter().copied().map(|own| saver.instance(&own, state.words)).collect(),
        requests,
        stops,
        sleep: saver.sleep(state, schedule.skips > 0 || schedule.asleep.is_some()),
        schedule,
        procedural: saver.procedural(state, offsets.map(|own| &**own)),
    }
}

/// The items whose bits are set.
fn flagged<T>(items: impl IntoIterator<Item = T>, bits: u64) -> impl Iterator<Item = T> {
    let numbered = items.into_iter().zip(0..u64::BITS - bits.leading_zeros());
    numbered.filter(move |(_, bit)| bits >> bit & 1 != 0).map(|(item, _)| item)
}

fn time_scale(TimeScale { scale, left }: TimeScale) -> saved::TimeScale {
    saved::TimeScale { scale, left }
}

impl From<Fade> for saved::Fade {
    fn from(fade: Fade) -> Self {
        let Fade { from, elapsed, duration, .. } = fade;
        Self { from, elapsed, duration, curve: fade.curve() }
    }
}

fn variables<'a>(graph: &'a Graph, state: State) -> Vec<(&'a str, Value<'a>)> {
    let all = graph.vocabulary.variables.iter().map(|(name, variable)| {
        let (words, at) = (state.words, usize::from(variable.at));
        let value = match variable.info.ty {
            VariableType::Float => Value::Float(words::read(words, at)),
            VariableType::Int => Value::Int(words::read(words, at)),
            VariableType::Bool => Value::Bool(words[at] != 0),
            VariableType::Vector => Value::Vector(words::read::<Vec3>(words, at)),
            VariableType::Tag => Value::Tag(&variable.info.tags[words[at] as usize]),
            VariableType::Trigger => Value::Trigger(state.header.triggers >> at & 1 != 0),
        };
        (name.as_str(), value)
    });
    all.collect()
}

fn curves<'a>(graph: &'a Graph, words: &[u32]) -> Vec<(&'a str, f32)> {
    let values = graph.vocabulary.curves.iter().zip(&words[graph.vocabulary.curve_word(0)..]);
    let in_use = values.filter(|(_, bits)| **bits != 0);
    in_use.map(|(name, &bits)| (name.as_str(), f32::from_bits(bits))).collect()
}

/// Turns one graph's indices into names.
pub(in crate::graph) struct Saver<'a> {
    pub graph: &'a Graph,
    symbols: &'a Symbols,
}

impl<'a> Saver<'a> {
    pub fn name(&self, symbol: Symbol) -> &'a str {
        self.symbols.name(symbol)
    }

    pub fn nth(&self, names: impl Iterator<Item = Symbol> + Clone, index: usize) -> Nth<'a> {
        saved::nth(names, index).map_or(("", 0), |(name, earlier)| (self.name(name), earlier))
    }

    fn clip(&self, timeline: u16) -> &'a str {
        self.name(self.graph.timeline(timeline).name)
    }

    fn montage(&self, index: u16) -> Nth<'a> {
        self.nth(self.graph.montages.iter().map(|montage| montage.name), index.into())
    }

    fn variant(&self, variants: &ClipVariants, index: usize) -> Nth<'a> {
        self.nth(
            variants.all.iter().map(|variant| self.graph.timeline(variant.timeline).name),
            index,
        )
    }

    fn sync_groups(&self, words: &[u32]) -> Vec<saved::SyncGroupState<'a>> {
        let sync_state = |(index, &group): (usize, &Symbol)| {
            let SyncGroupState { time, rate, timeline, looping, live } =
                words::read(words, self.graph.sync_group_word(index));
            (live != 0).then(|| saved::SyncGroupState {
                group: self.name(group),
                clip: self.clip(timeline),
                time,
                rate,
                looping: looping != 0,
            })
        };
        self.graph.sync_groups.iter().enumerate().filter_map(sync_state).collect()
    }

    /// Unless `is_scheduled`, only the lag matters: the next update works out the rest again.
    fn sleep(&self, state: State, is_scheduled: bool) -> saved::Sleep<'a> {
        let sleep = &state.header.sleep;
        let lag = |at| {
            let lag = state.now.minus(at);
            (lag.ticks, lag.updates)
        };
        let movers = state.movers().iter().map(|&mover| saved::Mover {
            clip: self
                .nth(self.graph.timelines.iter().map(|clip| clip.name), mover.timeline.into()),
            time: mover.time,
            rate: mover.rate,
            looping: mover.looping != 0,
            share: mover.share,
            fade: mover.fade.into(),
        });
        let has_lag = sleep.nodes_at != state.now;
        let matters = is_scheduled || has_lag;
        saved::Sleep {
            nodes: lag(sleep.nodes_at),
            variables: lag(sleep.variables_at),
            time_scale: Some(sleep.time_scale).filter(|&scale| matters && scale != 1.0),
            fingerprint: if matters { self.graph.fingerprint } else { 0 },
            changing: if matters { sleep.changing.0 } else { 0 },
            waiting: sleep.waiting.0,
            has_new_floats: sleep.has_new_floats,
            has_drifted: sleep.has_drifted,
            movers: movers.collect(),
        }
    }

    pub fn node(&self, id: NodeId, state: &mut Cursor) -> saved::Node<'a> {
        self.graph.node(id).save(self, state)
    }

    pub fn player(
        &self,
        variants: &ClipVariants,
        variant: usize,
        time: f64,
        open: u16,
        visible: u8,
    ) -> saved::Player<'a> {
        let windows = &self.graph.timeline(variants.all[variant].timeline).windows;
        let names = windows.iter().map(|window| window.name);
        let open = flagged(0.., open.into()).map(|index| self.nth(names.clone(), index));
        saved::Player {
            clip: self.variant(variants, variant),
            time,
            hidden: visible == 0,
            windows: open.collect(),
            rate: 0.0,
            shown: 0.0,
        }
    }

    fn instance(&self, instance: &MontageInstance, own: &[u32]) -> saved::MontageInstance<'a> {
        let (graph, variants) = (self.graph, &instance.montage(self.graph).clip_variants);
        let is_waiting = instance.status == MontageInstance::WAITING;
        let mut variables = graph.vocabulary.variables.values();
        let during =
            variables.find(|flag| flag.at == instance.during && flag.info.ty == VariableType::Bool);
        saved::MontageInstance {
            id: instance.id,
            cause: instance.cause,
            montage: self.montage(instance.montage),
            slot: self.name(graph.slots[usize::from(instance.slot)].name),
            mask: graph.mask(instance.mask).map(|mask| self.name(mask.name)),
            during: during.map(|flag| flag.info.name.as_str()),
            priority: instance.priority,
            root_motion: instance.root_motion(),
            weight: instance.weight,
            speed: instance.speed,
            repeat: instance.repeat,
            blend_in: (instance.blend_in >= 0.0).then_some(instance.blend_in),
            blend_out: (instance.blend_out >= 0.0).then_some(instance.blend_out),
            left: instance.left.is_finite().then_some(instance.left),
            start: if is_waiting { instance.time as f32 } else { 0.0 },
            picked: (is_waiting && instance.variant != NONE)
                .then(|| self.variant(variants, instance.variant.into())),
            progress: (!is_waiting).then(|| saved::Progress {
                player: self.player(
                    variants,
                    instance.variant.into(),
                    instance.time,
                    instance.windows,
                    instance.visible,
                ),
                time_scale: instance.time_scale,
                warped: (instance.warp_word(graph))
                    .filter(|_| instance.status == MontageInstance::PLAYING)
                    .map_or(Vec3::ZERO, |word| words::read(own, word)),
                age: instance.age,
                shown: instance.shown,
                leaving: (instance.status == MontageInstance::LEAVING)
                    .then(|| instance.fade.into()),
            }),
        }
    }
}
