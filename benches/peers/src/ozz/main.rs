//! ozz-animation-rs as a peer: warm sampling contexts, one blending job, and no allocation.

mod archive;
#[path = "../../../versus/protocol.rs"]
mod protocol;
#[path = "../serve.rs"]
mod serve;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use glam::{Mat4, Vec3, Vec4};
use ozz_animation_rs::*;
use protocol::{Answer, Figure, Play, Turn};
use serve::{Outcome, Peer};

type Locals = Rc<RefCell<Vec<SoaTransform>>>;

/// The most clips that a character plays: three below, two above and one added.
const SAMPLES: usize = 6;

struct Ozz {
    figure: Figure,
    skeleton: Rc<Skeleton>,
    animations: Vec<Animation>,
    inverse_binds: Vec<Mat4>,
    mask: Vec<Vec4>,
    /// For each character, a context for each clip that it plays, in the order of its plays.
    contexts: Vec<Vec<(usize, SamplingContext)>>,
    sampled: [Locals; SAMPLES],
    blended: Locals,
    blending: BlendingJobRc,
    models: Vec<Mat4>,
    palettes: Vec<Mat4>,
    skinned: [Vec<Vec3>; 2],
}

impl Peer for Ozz {
    fn new(figure: Figure) -> Outcome<Self> {
        let skeleton = Rc::new(Skeleton::from_archive(&mut Archive::from_vec(
            archive::skeleton(&figure.joints),
        )?)?);
        let read = |clip| {
            Animation::from_archive(&mut Archive::from_vec(archive::animation(
                clip,
                &figure.joints,
            ))?)
        };
        let locals = || Rc::new(RefCell::new(skeleton.joint_rest_poses().to_vec()));
        let (mut blending, blended) = (BlendingJobRc::default(), locals());
        blending.set_skeleton(skeleton.clone());
        blending.set_output(blended.clone());
        let masked = |four: &[protocol::Joint]| {
            Vec4::from_array(
                [0, 1, 2, 3].map(|lane| four.get(lane).is_some_and(|joint| joint.upper).into()),
            )
        };
        Ok(Self {
            animations: figure.clips.iter().map(read).collect::<Result<_, _>>()?,
            inverse_binds: figure
                .joints
                .iter()
                .map(|joint| Mat4::from_cols_array(&joint.inverse_bind))
                .collect(),
            mask: figure.joints.chunks(4).map(masked).collect(),
            contexts: Vec::new(),
            sampled: [(); SAMPLES].map(|()| locals()),
            models: vec![Mat4::IDENTITY; figure.joints.len()],
            palettes: Vec::new(),
            skinned: Default::default(),
            blended,
            blending,
            skeleton,
            figure,
        })
    }

    fn answer(&mut self, turn: &Turn) -> Outcome<Answer> {
        let (joints, vertices) = (self.models.len(), self.figure.positions.len());
        self.match_contexts(turn);
        self.palettes.resize(turn.characters.len() * joints, Mat4::IDENTITY);
        let start = Instant::now();
        for (character, layers) in turn.characters.iter().enumerate() {
            self.pose(character, layers)?;
        }
        let seconds = start.elapsed().as_secs_f64();
        if turn.skin {
            let seconds = self.skin()?;
            let points = self.skinned[0]
                .chunks(vertices)
                .take(turn.checked)
                .map(|own| own.iter().map(Vec3::to_array).collect());
            return Ok(Answer { seconds, points: points.collect() });
        }
        let position = |(matrix, inverse_bind): (&Mat4, &Mat4)| {
            (*matrix * inverse_bind.inverse()).w_axis.truncate().to_array()
        };
        let points = self
            .palettes
            .chunks(joints)
            .take(turn.checked)
            .map(|own| own.iter().zip(&self.inverse_binds).map(position).collect());
        Ok(Answer { seconds, points: points.collect() })
    }
}

impl Ozz {
    /// Keeps each context with its clip, outside the timing.
    fn match_contexts(&mut self, turn: &Turn) {
        self.contexts.resize_with(turn.characters.len(), Vec::new);
        for (contexts, layers) in self.contexts.iter_mut().zip(&turn.characters) {
            let mut old = std::mem::take(contexts);
            contexts.extend(layers.iter().flatten().map(|play| {
                match old.iter().position(|(clip, _)| *clip == play.clip) {
                    Some(warm) => old.swap_remove(warm),
                    None => (play.clip, SamplingContext::new(self.models.len())),
                }
            }));
        }
    }

    fn pose(&mut self, character: usize, layers: &[Vec<Play>; 3]) -> Outcome {
        for ((play, (_, context)), output) in
            layers.iter().flatten().zip(&mut self.contexts[character]).zip(&self.sampled)
        {
            let (mut job, mut output) = (SamplingJobRef::default(), output.borrow_mut());
            job.set_animation(&self.animations[play.clip]);
            job.set_context(context);
            job.set_ratio(play.time / self.figure.clips[play.clip].duration);
            job.set_output(&mut output[..]);
            job.run()?;
        }
        let alone = layers.iter().flatten().count() == 1;
        if !alone {
            self.blend(layers)?;
        }
        let (mut job, locals) = (
            LocalToModelJobRef::default(),
            if alone { &self.sampled[0] } else { &self.blended }.borrow(),
        );
        job.set_skeleton(&self.skeleton);
        job.set_input(&locals[..]);
        job.set_output(&mut self.models[..]);
        job.run()?;
        let palette = &mut self.palettes[character * self.models.len()..];
        for ((matrix, model), inverse_bind) in
            palette.iter_mut().zip(&self.models).zip(&self.inverse_binds)
        {
            *matrix = *model * *inverse_bind;
        }
        Ok(())
    }

    /// One job for all layers, with the mask in the joint weights, which is ozz's quickest way.
    fn blend(&mut self, [base, upper, added]: &[Vec<Play>; 3]) -> Outcome {
        let covered: f32 = upper.iter().map(|play| play.weight).sum();
        let (layers, mut sampled) = (self.blending.layers_mut(), self.sampled.iter());
        layers.resize_with(base.len() + upper.len(), || {
            BlendingLayer::with_joint_weights(self.blended.clone(), self.mask.clone())
        });
        for (index, (layer, play)) in layers.iter_mut().zip(base.iter().chain(upper)).enumerate() {
            (layer.transform, layer.weight) =
                (sampled.next().ok_or("too many clips")?.clone(), play.weight);
            for (weight, &mask) in layer.joint_weights.iter_mut().zip(&self.mask) {
                *weight = if index < base.len() { 1.0 - mask * covered } else { mask };
            }
        }
        let layers = self.blending.additive_layers_mut();
        layers.clear();
        layers.extend(
            added
                .iter()
                .zip(sampled)
                .map(|(play, locals)| BlendingLayer::with_weight(locals.clone(), play.weight)),
        );
        Ok(self.blending.run()?)
    }

    /// Returns the seconds that skinning alone took.
    fn skin(&mut self) -> Outcome<f64> {
        let figure = &self.figure;
        let [positions, normals] = [&figure.positions, &figure.normals]
            .map(|vectors| vectors.iter().copied().map(Vec3::from).collect::<Vec<_>>());
        let indices: Vec<u16> = figure.influences.iter().map(|(joint, _)| *joint).collect();
        // ozz works out each vertex's last weight from the others.
        let weights: Vec<f32> = figure
            .influences
            .chunks(4)
            .flat_map(|four| four[..3].iter().map(|(_, weight)| *weight))
            .collect();
        let palettes = self.palettes.chunks(self.models.len());
        self.skinned
            .iter_mut()
            .for_each(|output| output.resize(palettes.len() * positions.len(), Vec3::ZERO));
        let [out_positions, out_normals] =
            self.skinned.each_mut().map(|output| output.chunks_mut(positions.len()));

        let start = Instant::now();
        for ((palette, out_positions), out_normals) in palettes.zip(out_positions).zip(out_normals)
        {
            let mut job = SkinningJobRef::default();
            job.set_vertex_count(positions.len());
            job.set_influences_count(4);
            job.set_joint_matrices(palette);
            job.set_joint_indices(&indices);
            job.set_joint_weights(&weights);
            job.set_in_positions(&positions);
            job.set_in_normals(&normals);
            job.set_out_positions(out_positions);
            job.set_out_normals(out_normals);
            job.run()?;
        }
        Ok(start.elapsed().as_secs_f64())
    }
}

fn main() -> Outcome {
    serve::serve::<Ozz>()
}
