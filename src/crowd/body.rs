//! What a host can do to a character's body and face: the ground, parts, overrides and expressions.

use std::sync::Arc;

use super::library::NameKind;
use super::update::WORKSPACE;
use super::{Character, CharacterMut, Crowd, Expression, OverrideStep, Part, Socket};
use crate::graph::expression::Reads;
use crate::graph::procedural::{self, own_mut};
use crate::math::is_rotation;
use crate::program::{HeightField, Plane};
use crate::{Error, Result, Transform};

impl Crowd {
    /// Sets the terrain that feet are planted on. Each frame that the crowd writes carries it.
    pub fn set_ground(&mut self, ground: Option<Arc<HeightField>>) {
        if self.library.ground.as_ref().map(Arc::as_ptr) == ground.as_ref().map(Arc::as_ptr) {
            return;
        }
        self.library.ground = ground;
        self.follow_new_ground();
    }

    /// Wakes the characters whose state was found on another ground.
    pub(super) fn follow_new_ground(&mut self) {
        for block in self.blocks.iter_mut() {
            block.grounded = 0;
            if self.library.entries[block.kind].graph.procedural.legs().next().is_some() {
                block.schedule.awake = block.schedule.occupied;
            }
        }
    }

    /// The terrain that feet are planted on.
    pub fn ground(&self) -> Option<&Arc<HeightField>> {
        self.library.ground.as_ref()
    }
}

impl Character<'_> {
    /// Whether the host or its own condition hides a part.
    pub fn is_hidden(&self, part: Part) -> Result<bool> {
        let part = self.entry.resolve(part.0, NameKind::Part)?;
        Ok(procedural::is_hidden(&self.entry.graph, &self.scope(), part.into()))
    }

    /// The asset's parts, by bit, that are not drawn and not hit.
    #[inline(always)]
    pub(super) fn hidden_parts(&self) -> u64 {
        let (graph, look) = (&self.entry.graph, self.look());
        if look.bodies.is_empty() && look.shown.is_empty() && graph.procedural.parts.is_empty() {
            return graph.mesh_sets[look.optional];
        }
        let scope = self.scope();
        look.hidden_parts(&graph.mesh_sets, &scope) | procedural::hidden_parts(graph, &scope)
    }
}

impl CharacterMut<'_> {
    /// Changes the words of its steps, parts and face. Returns whether any is now different.
    fn edit(&mut self, change: impl FnOnce(&mut [u32])) -> bool {
        let graph = &self.entry.graph;
        let own = own_mut(graph, self.words());
        let has_changed = WORKSPACE.with_borrow_mut(|work| {
            work.words.clear();
            work.words.extend_from_slice(own);
            change(own);
            work.words != own
        });
        if has_changed {
            self.redraw();
        }
        has_changed
    }

    /// Hides a part or shows it again, at once.
    #[doc(alias("HideBoneByName"))]
    pub fn set_hidden(&mut self, part: Part, hidden: bool) -> Result<()> {
        let (graph, part) = (&self.entry.graph, self.entry.resolve(part.0, NameKind::Part)?);
        let at = graph.procedural.parts[usize::from(part)].at;
        self.edit(|own| own[at] = hidden.into());
        Ok(())
    }

    /// Gives the ground under each foot from the host's own traces, in the order of the legs.
    ///
    /// They serve at once, in place of the crowd's height field, until an empty list is given.
    pub fn set_foot_planes(&mut self, planes: &[Plane]) -> Result<()> {
        let graph = &self.entry.graph;
        let feet: usize = graph.procedural.legs().map(|legs| legs.feet.len()).sum();
        if !planes.is_empty() && planes.len() != feet {
            return Err(Error::Argument(format!(
                "{} planes were given for {feet} feet",
                planes.len()
            )));
        }
        if !planes.iter().all(|plane| plane.is_valid() && plane.normal.length_squared().is_normal())
        {
            return Err(Error::Argument("a foot's plane must be finite, and have a normal".into()));
        }
        if self.edit(|own| procedural::set_planes(graph.procedural.legs(), own, planes)) {
            self.wake_at_turn(Reads::NONE);
        }
        Ok(())
    }

    /// Blends a joint toward `target` by `weight`, at once and until the next call. 0 lets it go.
    ///
    /// An `override` step must list the joint, and says which space `target` is in. If several do,
    /// this is for the first. An inertialized switch in the next update starts from where the joints
    /// that were let go had been.
    pub fn override_joint(&mut self, joint: Socket, target: Transform, weight: f32) -> Result<()> {
        self.place_joint(None, joint, target, weight)
    }

    /// Like [`override_joint`](Self::override_joint), in one of several steps that list the joint.
    pub fn override_joint_in(
        &mut self,
        step: OverrideStep,
        joint: Socket,
        target: Transform,
        weight: f32,
    ) -> Result<()> {
        let step = self.entry.resolve(step.0, NameKind::Override)?;
        self.place_joint(Some(step.into()), joint, target, weight)
    }

    fn place_joint(
        &mut self,
        step: Option<usize>,
        joint: Socket,
        target: Transform,
        weight: f32,
    ) -> Result<()> {
        let (graph, socket) = (&self.entry.graph, self.entry.socket(joint)?);
        if !(target.is_finite() && is_rotation(target.rotation) && (0.0..=1.0).contains(&weight)) {
            let cause = "an override must be finite, with a unit rotation and a weight from 0 to 1";
            return Err(Error::Argument(cause.into()));
        }
        if socket.offset != glam::Affine3A::IDENTITY {
            let name = self.entry.symbols.name(socket.name);
            return Err(Error::Argument(format!("no `override` step lists a joint `{name}`")));
        }
        let mut placed = Ok(());
        let has_changed = self.edit(|own| {
            placed = procedural::place(graph, own, (step, socket.joint), target, weight)
        });
        // Only the next update may inertialize from where a joint was let go.
        if has_changed && weight == 0.0 && graph.procedural.inertia.is_some() {
            self.wake();
        }
        placed.map_err(Error::Argument)
    }

    /// Shows an expression for `seconds` whatever the rules say, in place of any scripted before.
    ///
    /// Returns false if the character has no face.
    pub fn express(&mut self, expression: Expression, seconds: f32) -> Result<bool> {
        self.express_weighted(expression, 1.0, seconds)
    }

    /// Like [`express`](Self::express), with a `weight` from 0 to 1: 0.3 is a faint smile.
    pub fn express_weighted(
        &mut self,
        expression: Expression,
        weight: f32,
        seconds: f32,
    ) -> Result<bool> {
        let graph = &self.entry.graph;
        if !(0.0..=1.0).contains(&weight) {
            let cause = format!("an expression's weight must be from 0 to 1, not {weight}");
            return Err(Error::Argument(cause));
        }
        if seconds.is_nan() || seconds < 0.0 {
            return Err(Error::Argument(format!("an expression cannot last {seconds} seconds")));
        }
        if expression.0.kind != self.entry.kind {
            return Err(Error::WrongKind);
        }
        let Some(face) = &graph.procedural.face else { return Ok(false) };
        let index = self.entry.resolve(expression.0, NameKind::Expression)?;
        self.wake();
        // The face's timers have still to run through the updates that were slept through.
        let seconds = if seconds > 0.0 { seconds + self.as_ref().state.age() as f32 } else { 0.0 };
        self.edit(|own| procedural::script(face, own, index.into(), weight, seconds.min(f32::MAX)));
        Ok(true)
    }

    /// Sets the weights of `aa`, `ih`, `ou`, `ee` and `oh`, each from 0 to 1, at once. The mouth
    /// does not flap while any has weight.
    ///
    /// Returns false if the character has no face.
    pub fn set_visemes(&mut self, weights: [f32; 5]) -> Result<bool> {
        let graph = &self.entry.graph;
        if !weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
            return Err(Error::Argument("a viseme's weight must be from 0 to 1".into()));
        }
        let Some(face) = &graph.procedural.face else { return Ok(false) };
        if self.edit(|own| procedural::set_visemes(face, own, weights)) {
            self.wake();
        }
        Ok(true)
    }
}
