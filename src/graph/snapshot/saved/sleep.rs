//! The part of format 1 that describes update periods and sleep. All of it is blank for a character
//! that is awake at period 1.

use super::super::wire::{Damage, Reader, Wire, Writer, records};
use super::{Fade, bounded, clock, faded, finite, rate};
use crate::limits;

records! {
    /// How far a character's state lags behind the crowd's clock.
    struct Sleep<'a> {
        /// The ticks and the updates by which its nodes lag, and those by which its variables do.
        nodes: (u64, u32),
        variables: (u64, u32),
        /// Left out if it is 1.
        time_scale: Option<f32> where |scale| scale.iter().all(bounded),
        /// That of the graph for which its deadline and the two sets below were worked out.
        fingerprint: u32,
        changing: u64,
        waiting: u64,
        has_new_floats: bool,
        has_drifted: bool,
        movers: Vec<Mover<'a>> where |all| all.len() <= u16::MAX.into(),
    }

    /// A clip that moves a sleeping character.
    struct Mover<'a> {
        clip: super::Nth<'a>,
        time: f64 where clock,
        rate: f64 where rate,
        looping: bool,
        /// Its share of the motion goes along `fade` to this.
        share: f32 where faded,
        fade: Fade,
    }

    /// When a character is updated.
    #[derive(Clone, Copy)]
    struct Schedule {
        /// Its period, less 1.
        skips: u32 where |skips| (*skips as usize) < limits::UPDATE_PERIOD,
        /// Where its turn lies in its period, in 65,536ths. 0 at period 1.
        stagger: u32 where |stagger| *stagger <= u16::MAX.into(),
        asleep: Option<Asleep>,
    }

    #[derive(Clone, Copy)]
    struct Asleep {
        /// The updates until its turn, if it needs one.
        turn: Option<u32>,
        /// The ticks until its deadline, if it has one.
        deadline: Option<u64>,
        /// Along X and Z.
        velocity: [f32; 2] where |velocity| velocity.iter().all(finite),
        is_still: bool,
    }
}
