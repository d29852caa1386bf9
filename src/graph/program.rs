//! Writes a character's whole program: its composed pose, inertialization, steps and face.

use super::emit::{Below, Playhead, PoseStack, emit};
use super::options::Curve;
use super::procedural::{self, ProceduralLod, Subject};
use super::ramp::Ramp;
use super::state::State;
use super::winding::emit_unwound;
use crate::program::{self, Blend, BlendMode, Easing, MovingSample, Program, ProgramBuilder};
use crate::{Result, limits};

impl Subject<'_> {
    /// Writes the pose at `state.now`. `has_field` says whether the crowd has a height field.
    #[inline(always)]
    pub fn write_still(
        self,
        lod: ProceduralLod,
        has_field: bool,
        program: &mut Program,
    ) -> Result<()> {
        let mut pose = program.begin(&self.graph.asset);
        emit_unwound(self.graph, self.state, &mut pose);
        if let Some((offsets, elapsed)) = self.inertia() {
            pose.inertialize(offsets, elapsed);
        }
        let procedural = &self.graph.procedural;
        if !(procedural.fields.is_empty() && procedural.curve_morphs.is_empty()) {
            procedural::finish(self, lod, has_field, &mut pose);
        }
        pose.finish_in_place()
    }

    /// The same, or the rest pose if that fails, so that one character never fails a frame.
    ///
    /// Loading makes sure that a graph's programs fit. A character can still have more fades than
    /// that allows for, from before a reload.
    #[inline(always)]
    pub fn write_still_or_rest(
        self,
        lod: ProceduralLod,
        has_field: bool,
        program: &mut Program,
    ) -> Result<()> {
        self.write_still(lod, has_field, program).or_else(|_| {
            let mut pose = program.begin(&self.graph.asset);
            pose.rest();
            pose.finish()
        })
    }

    /// Writes a program for a sleeping character that is right at every age until it wakes. Age 0
    /// is its last update. Returns false if no program can follow its pose.
    pub fn write_moving(self, lod: ProceduralLod, has_field: bool, program: &mut Program) -> bool {
        let subject = self.at_last_update();
        let Subject { graph, state, placement, .. } = subject;
        if lod.face && procedural::face_moves(graph, &state.header.scope(state.words, placement)) {
            return false;
        }
        if lod.face && subject.inertia().is_some_and(|(offsets, _)| !offsets.curves.is_empty()) {
            return false;
        }
        let mut moving = Moving { pose: program.begin(&graph.asset), is_known: true };
        emit(graph, state, &mut moving);
        let Moving { mut pose, is_known: true } = moving else { return false };
        if let Some((offsets, elapsed)) = subject.inertia() {
            pose.inertialize_moving(offsets, elapsed);
        }
        procedural::finish(subject, lod, has_field, &mut pose);
        // Its motions can overfill a program that fits without them.
        pose.finish_in_place().is_ok() && program.follows_age()
    }

    /// The clip with the most weight in the whole body's pose, if any has more than the rest pose.
    pub fn heaviest_clip(self) -> Option<MovingSample> {
        let mut stack = Heaviest { poses: [(None, 0.0); limits::POSE_STACK + 2], depth: 0 };
        emit(self.graph, self.state, &mut stack);
        let Playhead { clip, time, rate, looping, .. } = stack.poses[0].0?;
        Some(MovingSample { clip, time, rate, looping, weight: program::Ramp::constant(1.0) })
    }

    /// The character as its last update left it, however long it has slept since.
    #[inline]
    pub fn at_last_update(self) -> Self {
        let State { header, words, nodes, .. } = self.state;
        Self { state: State::new(header, words, nodes), ..self }
    }
}

/// Writes operands that change with the program's age.
struct Moving<'a> {
    pose: ProgramBuilder<'a>,
    /// False once a weight has been [`Ramp::UNKNOWN`].
    is_known: bool,
}

impl From<Ramp> for program::Ramp {
    #[inline(always)]
    fn from(Ramp { from, to, elapsed, duration, curve }: Ramp) -> Self {
        let easing = match curve {
            Curve::Linear => Easing::Linear,
            Curve::Smooth => Easing::Smooth,
            Curve::EaseIn => Easing::EaseIn,
            Curve::EaseOut => Easing::EaseOut,
        };
        Self { from, to, elapsed, duration, easing }
    }
}

impl PoseStack for Moving<'_> {
    type Weight = Ramp;

    #[inline]
    fn depth(&self) -> usize {
        self.pose.depth()
    }

    fn push_below(&mut self, below: Below) {
        self.pose.push_below(below);
    }

    #[inline(always)]
    fn sample<const N: usize>(&mut self, samples: [Playhead<Ramp>; N]) {
        self.pose.sample_moving(&samples.map(|Playhead { clip, time, rate, looping, weight }| {
            MovingSample { clip, time, rate, looping, weight: weight.into() }
        }));
    }

    #[inline(always)]
    fn blend(&mut self, blend: Blend, weight: Ramp) {
        self.is_known &= weight.is_known();
        self.pose.blend_moving(blend, weight.into());
    }
}

/// For each pose on the stack, its heaviest clip and that clip's weight. `None` is the rest pose.
struct Heaviest {
    poses: [(Option<Playhead<f32>>, f32); limits::POSE_STACK + 2],
    depth: usize,
}

impl Heaviest {
    fn push(&mut self, pose: (Option<Playhead<f32>>, f32)) {
        if let Some(top) = self.poses.get_mut(self.depth) {
            *top = pose;
        }
        self.depth += 1;
    }
}

impl PoseStack for Heaviest {
    type Weight = f32;

    fn depth(&self) -> usize {
        self.depth
    }

    fn push_below(&mut self, below: Below) {
        let copied = if let Below::Pose(index) = below { self.poses.get(index) } else { None };
        self.push(copied.copied().unwrap_or((None, 1.0)));
    }

    fn sample<const N: usize>(&mut self, samples: [Playhead<f32>; N]) {
        // A whole node counts for its heaviest sample, which the others resemble.
        self.push((samples.into_iter().max_by(|a, b| a.weight.total_cmp(&b.weight)), 1.0));
    }

    fn blend(&mut self, blend: Blend, weight: f32) {
        self.depth -= 1;
        if let Some([lower, upper]) = self.poses.get_mut(self.depth - 1..=self.depth)
            && blend.mode == BlendMode::Override
            && blend.mask.is_none()
        {
            let (kept, added) = (lower.1 * (1.0 - weight), upper.1 * weight);
            *lower = if added > kept { (upper.0, added) } else { (lower.0, kept) };
        }
    }
}
