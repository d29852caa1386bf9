//! What the inspected character is doing in one frame, as the panels ask about it.

use glam::Affine3A;

use crate::asset::Asset;
use crate::blueprint::KindInfo;
use crate::cpu::Poser;
use crate::program::Program;
use crate::trace::{Trace, TracedState, Wire, Wiring};
use crate::{Character, EventKind, Library, Result};

use super::history::History;

pub struct Live<'a> {
    pub character: Character<'a>,
    pub library: &'a Library,
    pub info: &'a KindInfo,
    pub asset: &'a Asset,
    pub trace: Trace<'a>,
    pub wiring: Wiring<'a>,
    pub history: &'a History,
    /// The pose that is drawn in place of its own.
    pub preview: Option<&'a Program>,
}

impl<'a> Live<'a> {
    pub fn new(
        library: &'a Library,
        character: Character<'a>,
        history: &'a History,
    ) -> Result<Self> {
        Ok(Self {
            library,
            info: library.info(character.kind())?,
            asset: library.asset(character.kind())?,
            trace: character.trace(),
            wiring: character.wiring(),
            character,
            history,
            preview: None,
        })
    }

    /// The world-space matrix of each joint, as it is drawn.
    pub fn joints(&self, matrices: &mut Vec<Affine3A>) -> Result<()> {
        let Some(program) = self.preview else { return self.character.joints(matrices) };
        let (placement, all) =
            (self.character.drawn_placement(), Vec::from_iter(self.asset.rig().joints()));
        let mut poser = Poser::new();
        let found = poser.joints(self.asset, program, placement, None, &all)?;
        *matrices = found.iter().map(|&matrix| placement.to_affine() * matrix).collect();
        Ok(())
    }

    pub fn wires_of(&self, node: &str) -> impl Iterator<Item = &Wire<'a>> {
        self.wiring.wires.iter().filter(move |wire| wire.node == node)
    }

    /// An input's weight within its node. It goes by name first, as unsaved edits move indices.
    pub fn share(&self, node: &str, index: usize, input: &str) -> f32 {
        let named = self.wires_of(node).filter(|wire| wire.input == input);
        let best = named
            .map(|wire| (wire.index == index, wire.share))
            .reduce(|a, b| if b > a { b } else { a });
        best.map_or(0.0, |best| best.1)
    }

    /// How strongly a slot's montages show, which is 0 while it idles.
    pub fn slot_weight(&self, slot: &str) -> f32 {
        let is_in_slot =
            |name| self.info.montages.iter().any(|it| it.name == name && it.slot == slot);
        let playing = self.trace.requests.iter().filter(|request| request.slot == slot);
        let leaving =
            self.trace.clips.iter().filter(|clip| clip.fading_out && is_in_slot(clip.source));
        playing
            .map(|request| request.weight)
            .chain(leaving.map(|clip| clip.weight))
            .sum::<f32>()
            .min(1.0)
    }

    /// Whether any clip of a top-level layer shows under the layers above it.
    pub fn shows_layer(&self, layer: usize) -> bool {
        self.trace.clips.iter().any(|clip| clip.layer == layer && clip.visible)
    }

    pub fn state_of(&self, machine: &str) -> Option<&TracedState<'a>> {
        self.trace
            .states
            .iter()
            .filter(|state| state.machine == machine)
            .min_by_key(|state| state.fading_out)
    }

    /// The state that a machine was in before its current one, if that was seen.
    pub fn state_before(&self, machine: &str) -> Option<&str> {
        let mut events = self.history.events();
        events
            .find(|event| event.kind == EventKind::StateExited && event.detail == machine)
            .map(|event| &*event.name)
    }
}
