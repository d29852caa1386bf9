//! The point of a blend space that the user drags, to see the mix there on the character.
//!
//! The space is played alone, as the draft has it. So it shows whatever its inputs are made from,
//! whether or not the graph is in it, and before it is saved.

use egui::Pos2;

use super::position;
use crate::blueprint::{
    Additive, BlendSpace, Blueprint, Clip, Layer, LayerBlend, Node, Number, Reference, Sample,
    Variable,
};
use crate::inspector::editor::edit_context::EditContext;
use crate::inspector::editor::references::all_layers;
use crate::inspector::live::Live;
use crate::{Character, Library};

const AXES: [&str; 2] = ["x", "y"];

#[derive(Clone)]
pub struct PreviewPoint {
    pub at: Pos2,
    /// The clip that additive samples are added to.
    base: Option<String>,
}

impl PreviewPoint {
    pub fn new(at: Pos2, live: &Live) -> Self {
        let lowest = live.trace.clips.iter().filter(|clip| clip.layer == 0);
        Self {
            at,
            base: lowest.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|own| own.clip.into()),
        }
    }

    /// Shows the mix in this frame. `places` has where each sample is.
    pub fn play(
        &self,
        edit_context: &mut EditContext,
        node: &str,
        space: &BlendSpace,
        places: &[Pos2],
    ) {
        let (draft, mut space) = (&*edit_context.blueprint, space.clone());
        let mut small =
            Blueprint { root_motion: draft.root_motion.clone(), ..Blueprint::default() };
        (space.speed, space.looping, space.start) = (Number::ONE, true, None);
        for (axis, name) in space.axes.iter_mut().zip(AXES) {
            (axis.input, axis.smooth) = (name.into(), 0.0);
            small.variables.insert(name.into(), Variable::Float(0.0));
        }
        for (sample, &at) in space.samples.iter_mut().zip(places) {
            sample.at = position(at, space.axes.len());
            copy_clip(draft, &mut small, &sample.clip);
        }
        let is_additive =
            |own: &Sample| draft.clips.get(&own.clip).is_some_and(|clip| clip.additive.is_some());
        let mut layer = Layer { pose: Some(node.into()), ..Layer::default() };
        if space.samples.iter().all(is_additive) {
            let own = all_layers(draft).find(|own| own.pose == layer.pose);
            (layer.blend, layer.space) =
                (LayerBlend::Additive, own.map(|own| own.space).unwrap_or_default());
            if let Some(base) = self.base.as_ref().filter(|base| *base != node) {
                copy_clip(draft, &mut small, base);
                small.layers.push(Layer { pose: Some(base.clone()), ..Layer::default() });
            }
        }
        small.layers.push(layer);
        small.nodes.insert(node.into(), Node::BlendSpace(space));
        edit_context.preview.play(small, &[(AXES[0], self.at.x), (AXES[1], self.at.y)]);
    }
}

/// Copies what decides a clip's pose and its pace.
fn copy_clip(from: &Blueprint, to: &mut Blueprint, name: &str) {
    let Some(clip) = from.clips.get(name).filter(|_| !to.clips.contains_key(name)) else { return };
    let Clip { animation, mirror, additive, root_motion, markers, .. } = clip.clone();
    to.clips.insert(
        name.into(),
        Clip { animation, mirror, additive, root_motion, markers, ..Clip::default() },
    );
    if let Some(Additive { reference: Reference::Pose { clip, .. } }) = &clip.additive {
        copy_clip(from, to, clip);
    }
    // A mirrored clip takes the markers of its original.
    clip.animation.iter().for_each(|original| copy_clip(from, to, original));
}

/// What a blend space is doing, in the inspected character or in the preview.
#[derive(Default)]
pub struct Activity {
    /// Its samples as they were compiled.
    pub samples: Vec<Sample>,
    pub triangles: Vec<[glam::Vec2; 3]>,
    pub point: Option<Pos2>,
    /// The place and the share of each sample that has weight.
    pub shares: Vec<(glam::Vec2, f32)>,
}

impl Activity {
    pub fn of((character, library): (Character, &Library), node: &str) -> Self {
        let compiled =
            library.info(character.kind()).ok().and_then(|own| own.blueprint.nodes.get(node));
        let Some(Node::BlendSpace(space)) = compiled else { return Self::default() };
        let playing = character.wiring().samples.into_iter().filter(|sample| sample.node == node);
        let point = character.trace().blend_spaces.into_iter().find(|space| space.0 == node);
        Self {
            samples: space.samples.clone(),
            triangles: library.triangles(character.kind(), node).unwrap_or_default(),
            point: point.map(|point| point.1.into()),
            shares: playing.map(|sample| (sample.at, sample.share)).collect(),
        }
    }
}
