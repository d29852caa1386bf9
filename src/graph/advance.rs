//! The stage after the nodes: sync groups advance, marks fire, and new times go into node state.

use super::active::{ActivePlayer, Group, heaviest_sample};
use super::compiled::{Graph, Symbol};
use super::context::UpdateContext;
use super::marks::{Crossing, may_fire};
use super::nodes::{Clock, SampleState};
use super::state::SyncGroupState;
use super::sync::SyncLeader;
use super::{GraphEvent, words};

#[inline(always)]
pub(super) fn advance_players(context: &mut UpdateContext) {
    let graph = context.graph;
    for index in 0..context.work.players.count() {
        let mut player = &context.work.players[index];
        if player.leader == ActivePlayer::NO_LEADER {
            if player.group == Group::MONTAGE {
                continue;
            }
            advance_group(context, index);
            player = &context.work.players[index];
        }
        // A node has already stored the times of a player that it advanced. Layers above may hide it.
        if player.group != Group::OWN || player.blend.shows == 0 {
            player.store_times(words::records_mut(context.nodes, player.at, player.count));
        }
        let leads = player.leader == index;
        let may_fire = || {
            let lead = player.lead();
            lead.has_sound() || may_fire(graph.timeline(lead.timeline), lead.range)
        };
        if player.fresh || player.has_open_window || (player.has_marks && leads && may_fire()) {
            fire_marks(
                graph,
                player,
                leads,
                context.work.loop_marks,
                words::records_mut(context.nodes, player.at, player.count),
                &mut context.work.events,
            );
        }
    }
    for group in 0..graph.sync_groups.len() {
        if context.work.players.iter().all(|player| player.group.index() != group) {
            context.write_word(graph.sync_group_word(group), SyncGroupState::EMPTY);
        }
    }
    for (at, players) in &context.work.clocks {
        let time_left = time_left(graph, &context.work.players[players.clone()]);
        let clock = Clock { time_left, ..words::read(context.nodes, *at) };
        words::write(context.nodes, *at, clock);
    }
}

/// Advances every player of the sync group whose first player has this index.
fn advance_group(context: &mut UpdateContext, first: usize) {
    let graph = context.graph;
    let group = context.work.players[first].group;
    let mut leader = first;
    let mut best = 0;
    let mut any_fresh = false;
    for (index, player) in (first..).zip(&context.work.players[first..]) {
        if player.group == group {
            let rank = player.leadership(graph);
            leader = std::hint::select_unpredictable(rank > best, index, leader);
            best = best.max(rank);
            any_fresh |= player.fresh;
        }
    }
    if any_fresh || context.header.sleep.has_drifted {
        join(context, group, leader);
    }
    let players = &mut context.work.players[..];
    players[leader].advance(graph, context.scope.dt, leader);
    let lead = *players[leader].lead();
    let sync = SyncLeader::new(graph.timeline(lead.timeline), lead.range);
    for player in &mut players[first..] {
        if player.group == group && player.leader == ActivePlayer::NO_LEADER {
            player.follow(graph, &sync, leader);
        }
    }
    let state = SyncGroupState {
        time: lead.range.to,
        timeline: lead.timeline,
        live: 1,
        ..SyncGroupState::EMPTY
    };
    context.write_word(graph.sync_group_word(group.index()), state);
}

/// Starts a group's new players at the group's position, or in a new group at its leader's start.
/// Players that have drifted while they were hidden are put back in step too.
#[cold]
fn join(context: &mut UpdateContext, group: Group, leader: usize) {
    let state: SyncGroupState = context.read_word(context.graph.sync_group_word(group.index()));
    let lead = *context.work.players[leader].lead();
    let joins = state.live != 0;
    let has_drifted = context.header.sleep.has_drifted;
    let place = if joins { (state.timeline, state.time) } else { (lead.timeline, lead.range.from) };
    for (index, player) in context.work.players.iter_mut().enumerate() {
        if (player.fresh || (has_drifted && joins)) && player.group == group {
            player.align(context.graph, place, !joins && index == leader);
            player.joins = joins;
        }
    }
}

#[inline(never)]
fn fire_marks(
    graph: &Graph,
    player: &ActivePlayer,
    leads: bool,
    loop_marks: usize,
    states: &mut [SampleState],
    events: &mut Vec<GraphEvent>,
) {
    let shows = player.blend.shows != 0;
    for (index, (sample, state)) in player.samples.iter().zip(states).enumerate() {
        let weight = player.blend.weight * sample.weight;
        let sounds = player.fresh && (shows || weight == 0.0);
        let crossing = Crossing {
            range: sample.range,
            reverse: player.rate < 0.0,
            from_start: player.fresh && !player.joins,
            audible: leads
                && index == player.heaviest
                && graph.is_audible(player.weight_for_events() * sample.weight),
            loop_marks,
            opens_windows: true,
            sound_at_start: if sounds { sample.sound } else { Symbol::EMPTY },
            sound_at_loop: sample.sound,
            source: GraphEvent { weight, fading_out: player.fading_out, ..GraphEvent::GONE },
        };
        let mut windows = state.windows;
        crossing.fire(graph.timeline(sample.timeline), &mut windows, events);
        state.windows = windows;
    }
}

/// Seconds until the heaviest clip of a state ends.
fn time_left(graph: &Graph, players: &[ActivePlayer]) -> f32 {
    heaviest_sample(players).map_or(0.0, |(player, sample)| {
        players[player].time_left(graph, &players[player].samples[sample])
    })
}
