//! Which states and conduits the transitions of a blueprint lead out of.

use crate::blueprint::{StateMachine, Transition};

/// In a transition's `from`, every other state.
pub const ANY: &str = "*";

/// Whether a transition can be taken out of a state or conduit.
pub fn leaves(machine: &StateMachine, transition: &Transition, stop: &str) -> bool {
    transition.from.as_slice().iter().any(|source| stands_for(machine, source, stop))
}

/// Whether a name in a transition's `from` means a state or conduit.
pub fn stands_for(machine: &StateMachine, source: &str, stop: &str) -> bool {
    source == stop
        || (source == ANY && machine.states.contains_key(stop))
        || machine
            .aliases
            .get(source)
            .is_some_and(|members| members.iter().any(|member| member == stop))
}
