//! State machines and selections.

use throng::EventKind::{BlendDelayed, StateEntered};

use super::*;

/// States `a` to `e` play the clips of their names.
fn machine_with(before: &str, transitions: &str, keys: &str) -> Solo {
    Solo::new(&format!(
        "variables = {{ to = {{ int = 0 }}, go = false, open = false, jump = 'trigger' }}
         layers = [{{ pose = 'machine' }}]
         {before}
         [nodes.machine]
         type = 'state_machine'
         states = {{ a = 'A', b = 'B', c = 'C', d = 'D', e = 'E' }}
         transitions = [{transitions}]
         {keys}"
    ))
}

fn machine(transitions: &str) -> Solo {
    machine_with("", transitions, "")
}

/// Goes from anywhere to the state that `to` numbers.
fn free(keys: &str) -> String {
    let states = ["a", "b", "c", "d", "e"].iter().enumerate();
    states
        .map(|(to, state)| {
            format!("{{ from = '*', to = '{state}', when = 'to == {to}', {keys} }},")
        })
        .collect()
}

#[test]
fn it_starts_in_its_entry_and_entering_and_leaving_are_events() {
    let mut solo = machine_with("", "{ from = 'c', to = 'a', when = 'go' }", "entry = 'c'");
    assert_eq!(solo.step(0.1).events(), ["state_entered c"]);
    assert_eq!(solo.set("go", true).step(0.1).events(), ["state_exited c", "state_entered a"]);
    assert_eq!((solo.event(StateEntered).detail, solo.clips()), ("machine", vec!["A"]));
}

#[test]
fn the_higher_priority_wins_then_the_earlier() {
    let ranked = "{ from = 'a', to = 'b' }, { from = 'a', to = 'c', priority = 2 }, { from = 'a', to = 'd', priority = 2 }";
    assert_eq!(machine(ranked).step(0.1).state(), "c");
}

#[test]
fn a_conduit_is_entered_only_if_its_rule_holds_and_it_can_be_left() {
    let ways =
        "{ from = 'a', to = 'gate', crossfade = 1 }, { from = 'gate', to = 'b', when = 'go' }";
    let mut solo = machine_with("", ways, "conduits = { gate = 'open' }");
    assert_eq!(solo.set("open", true).step(0.1).state(), "a");
    assert_eq!(solo.set("open", false).set("go", true).step(0.1).state(), "a");
    assert_eq!(solo.set("open", true).step(0.25).state(), "b");
    assert_near(solo.weight("B"), 0.25);
}

#[test]
fn a_closed_conduit_leaves_the_next_transition_its_turn() {
    let ways = "{ from = 'a', to = 'gate' }, { from = 'gate', to = 'b', when = 'go' }, { from = 'a', to = 'c' }";
    assert_eq!(machine_with("", ways, "conduits = { gate = 'true' }").step(0.1).state(), "c");
}

#[test]
fn a_conduit_that_leads_back_leaves_the_state_playing() {
    let ways = "{ from = '*', to = 'gate' }, { from = 'gate', to = 'a' }";
    let mut solo = machine_with("", ways, "conduits = { gate = 'true' }");
    assert_eq!(solo.run(0.5).events(), ["state_entered a"]);
    assert_near(solo.time("A"), 0.5);
}

#[test]
fn an_alias_stands_for_its_source_states_and_a_star_for_every_other() {
    let ways = free("") + "{ from = 'some', to = 'e', when = 'go', priority = 1 }";
    let mut solo = machine_with("", &ways, "aliases = { some = ['b', 'c'] }\nmax_transitions = 1");
    assert_eq!(solo.set("go", true).step(0.1).step(0.1).heard(StateEntered), ["a"]);
    assert_eq!(solo.set("to", 2).step(0.1).step(0.1).heard(StateEntered), ["c", "e"]);
}

#[test]
fn several_transitions_fire_in_one_step_up_to_the_cap() {
    let chain = "{ from = 'a', to = 'b' }, { from = 'b', to = 'c' }, { from = 'c', to = 'd' }, { from = 'd', to = 'e' }";
    assert_eq!(machine(chain).step(0.1).heard(StateEntered), ["a", "b", "c", "d"]);
    assert_eq!(machine_with("", chain, "max_transitions = 2").step(0.1).state(), "c");
}

#[test]
fn rules_read_the_time_in_the_state() {
    let mut solo = machine(
        "{ from = 'a', to = 'b', when = 'state_time >= 1.5' }, { from = 'b', to = 'c', when = 'state_time > 0.2' }",
    );
    assert_eq!(solo.step(1.25).step(0.25).state(), "a");
    assert_eq!(solo.step(0.25).state(), "b");
    assert_eq!(solo.step(0.0).state(), "c");
}

#[test]
fn rules_read_the_time_left_in_the_state_s_clip_at_its_speed() {
    let fast = "nodes.A = { type = 'clip', clip = 'A', speed = 2, looping = false }";
    let mut solo = machine_with(fast, "{ from = 'a', to = 'b', when = 'time_left < 0.195' }", "");
    assert_eq!(solo.run(0.31).state(), "a");
    assert_eq!(solo.run(0.01).state(), "b");
}

#[test]
fn a_loop_has_no_time_left_in_the_step_that_it_starts_over() {
    assert_eq!(
        machine("{ from = 'a', to = 'b', when = 'time_left <= 0' }").step(1.3).step(0.0).state(),
        "b"
    );
}

#[test]
fn a_crossfade_follows_its_curve() {
    for (curve, quarter) in
        [("linear", 0.25), ("smooth", 0.15625), ("ease_in", 0.0625), ("ease_out", 0.4375)]
    {
        let mut solo = machine(&free(&format!("crossfade = 2, curve = '{curve}'")));
        assert_near(solo.set("to", 1).run(0.5).weight("B"), quarter);
        solo.assert_lifts([1.0 + quarter as f32; 4]);
        assert_eq!(solo.run(1.5).clips(), ["B"]);
    }
}

#[test]
fn an_inertialized_transition_switches_at_once() {
    assert_eq!(
        machine(&free("inertialize = 0.3")).step(0.1).set("to", 1).step(0.01).clips(),
        ["B"]
    );
}

#[test]
fn an_interrupted_transition_does_not_pop() {
    let mut solo = machine(&free("crossfade = 1"));
    solo.set("to", 1).run(0.5).assert_lifts([1.5; 4]);
    solo.set("to", 2).step(0.0).assert_lifts([1.5; 4]);
    // A goes on fading from 0.5 to nothing in 0.5 s, and B takes a second from 0.5.
    solo.run(0.25).assert_lifts([0.25 + 0.375 * 2.0 + 0.375 * 4.0; 4]);
}

#[test]
fn going_back_picks_up_the_state_that_was_being_left() {
    let mut solo = machine(&free("crossfade = 1"));
    solo.run(0.2).set("to", 1).run(0.25).set("to", 0).run(0.2);
    assert_eq!(solo.clips(), ["B", "A"]);
    assert_near(solo.weight("A"), 0.8);
    assert_near(solo.time("A"), 0.65);
}

#[test]
fn a_restart_plays_the_state_afresh_while_its_old_self_fades() {
    let mut solo = machine("{ from = 'a', to = 'a', when = 'jump', crossfade = 0.4 }");
    solo.run(0.5).fire("jump").run(0.1);
    let clips: Vec<_> = solo
        .trace()
        .clips
        .iter()
        .map(|clip| ((clip.time * 10.0).round(), (clip.weight * 4.0).round()))
        .collect();
    assert_eq!(clips, [(6.0, 3.0), (1.0, 1.0)]);
}

#[test]
fn a_trigger_lasts_one_step_and_fires_one_transition_of_a_machine() {
    let mut solo =
        machine("{ from = 'a', to = 'b', when = 'jump' }, { from = 'b', to = 'c', when = 'jump' }");
    assert_eq!(solo.fire("jump").run(0.1).state(), "b");
    assert_eq!(solo.fire("jump").run(0.1).state(), "c");
}

#[test]
fn at_the_cap_of_live_blends_the_newest_change_waits_and_is_reported() {
    let ways = "{ from = 'a', to = 'b', crossfade = 1 }, { from = 'b', to = 'c', when = 'jump', crossfade = 1 }";
    let mut solo = machine_with("settings.max_blends = 1", ways, "");
    solo.run(0.5).fire("jump").step(0.25);
    assert_eq!((solo.state(), solo.event(BlendDelayed).name), ("b", "machine"));
    assert_eq!(solo.step(0.25).step(0.25).state(), "c");
    assert_near(solo.weight("C"), 0.25);
}

#[test]
fn a_machine_that_starts_under_a_fade_skips_its_entry_and_one_that_stops_leaves_its_state() {
    let inner = "nodes.B = { type = 'state_machine', states = { in = 'C', on = 'D' }, \
                 transitions = [{ from = 'in', to = 'on', crossfade = 1 }] }";
    let mut solo = machine_with(inner, &free("crossfade = 0.2"), "");
    assert_eq!(solo.step(0.1).set("to", 1).step(0.1).clips(), ["A", "D"]);
    solo.events();
    assert_eq!(
        solo.set("to", 0).run(0.3).events(),
        ["state_exited b", "state_entered a", "state_exited on"]
    );
}

#[test]
fn a_selection_goes_by_a_boolean_an_integer_or_a_tag() {
    let select = |input: &str, keys: &str| {
        Solo::new(&format!(
            "variables = {{ flag = false, count = {{ int = 0 }}, hit = ['head', 'leg'] }}
             nodes.n = {{ type = 'select', input = '{input}', {keys} }}
             layers = [{{ pose = 'n' }}]"
        ))
    };
    assert_eq!(
        select("flag", "cases = { false = 'A', true = 'B' }").set("flag", true).step(0.1).clips(),
        ["B"]
    );
    assert_eq!(
        select("flag", "cases = { true = 'B', false = 'A' }").set("flag", true).step(0.1).clips(),
        ["B"]
    );
    let mut counted = select("count", "cases = { 0 = 'A', -2 = 'B' }, default = 'C'");
    assert_eq!(counted.set("count", -2).step(0.1).clips(), ["B"]);
    assert_eq!(counted.set("count", 9).step(0.1).clips(), ["C"]);
    assert_eq!(
        select("hit", "cases = { leg = 'D', head = 'E' }").set_tag("hit", "leg").step(0.1).clips(),
        ["D"]
    );
}

#[test]
fn a_large_machine_takes_transitions_from_every_state_and_from_aliases_by_priority() {
    let list = |item: &dyn Fn(usize) -> String| (0..200).map(item).collect::<Vec<_>>().join(", ");
    let mut solo = Solo::new(&format!(
        "variables = {{ to = {{ int = 0 }}, odd = false, own = false }}\nlayers = [{{ pose = 'm' }}]
        [nodes.m]\ntype = 'state_machine'\nmax_transitions = 1\nstates = {{ {} }}\naliases.odd_ones = [{}]
        transitions = [{}, {{ from = 'odd_ones', to = 's2', when = 'odd', priority = 1 }},
          {{ from = 's7', to = 's4', when = 'own', priority = 2 }}, {{ from = 's9', to = 's4', when = 'own', priority = -1 }}]",
        list(&|state| format!("s{state} = 'A'")),
        list(&|state| format!("'s{}'", state | 1)),
        list(&|state| format!("{{ from = '*', to = 's{state}', when = 'to == {state}' }}")),
    ));
    solo.step(0.1).events();
    let mut go = |to: i32, odd: bool, own: bool| {
        solo.set("to", to)
            .set("odd", odd)
            .set("own", own)
            .step(0.1)
            .heard(throng::EventKind::StateEntered)
    };
    assert_eq!(go(150, true, true), ["s150"]);
    assert!(go(150, true, true).is_empty(), "`*` does not lead back into a state");
    assert_eq!([go(7, false, false), go(9, true, true)], [["s7"], ["s4"]]);
    assert_eq!([go(9, false, false), go(11, false, true)], [["s9"], ["s11"]]);
    assert_eq!(go(0, true, false), ["s2"]);
}
