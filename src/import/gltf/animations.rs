//! Channels and their samplers become tracks.

use super::buffers::Buffers;
use super::item;
use super::schema::{Channel, Keys, Target};
use crate::asset::{Animation, Interpolation, Track, Values, within_limit};
use crate::error::{Diagnostic, Result};
use crate::import::text::Whole;
use crate::import::{Loaded, fault};
use crate::limits;

pub(super) fn import(buffers: &Buffers, loaded: &mut Loaded) -> Result<()> {
    let document = buffers.document;
    within_limit("clips", document.animations.len(), limits::CLIPS)
        .map_err(|cause| fault("animations", cause))?;
    let morph_targets: Vec<_> = document.meshes.iter().map(|m| m.morph_target_count()).collect();
    let reader = Reader { buffers, morph_targets };
    for (index, animation) in document.animations.iter().enumerate() {
        let place = format!("animation {index} \"{}\"", animation.name);
        let (mut tracks, mut ignored) = (Vec::new(), 0);
        for (number, channel) in animation.channels.iter().enumerate() {
            let read = reader.tracks(channel, &animation.samplers);
            let read = read.map_err(|cause| fault(format!("{place}, channel {number}"), cause))?;
            ignored += usize::from(read.is_empty());
            tracks.extend(read);
        }
        if ignored > 0 {
            let cause = format!("{ignored} of its channels move no node or morph, and are ignored");
            loaded.warnings.push(Diagnostic::new(place, cause));
        }
        loaded.model.animations.push(Animation::new(&animation.name, tracks));
    }
    Ok(())
}

/// The node and property of a channel, also where `KHR_animation_pointer` names them.
fn node_and_property(target: &Target) -> Option<(Whole, &str)> {
    let Some(pointer) = target.extensions["KHR_animation_pointer"]["pointer"].as_str() else {
        return Some((target.node?, &target.path));
    };
    let (node, property) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    Some((Whole(node.parse().ok()?), property))
}

struct Reader<'a> {
    buffers: &'a Buffers<'a>,
    /// How many each mesh has.
    morph_targets: Vec<usize>,
}

impl Reader<'_> {
    fn tracks(&self, channel: &Channel, samplers: &[Keys]) -> Result<Vec<Track>, String> {
        let Some((node, property)) = node_and_property(&channel.target) else {
            return Ok(Vec::new());
        };
        let mesh = item("node", &self.buffers.document.nodes, node)?.mesh;
        let keys = item("sampler", samplers, channel.sampler)?;
        let interpolation = match keys.interpolation.as_deref() {
            None | Some("LINEAR") => Interpolation::Linear,
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::Cubic,
            Some(other) => return Err(format!("\"{other}\" is no interpolation")),
        };
        let values = match property {
            "translation" => vec![Values::Translation(self.buffers.read(keys.output)?)],
            "rotation" => vec![Values::Rotation(self.buffers.read(keys.output)?)],
            "scale" => vec![Values::Scale(self.buffers.read(keys.output)?)],
            "weights" => self.weights(mesh, keys.output)?,
            pointer => match pointer.strip_prefix("weights/").and_then(|n| n.parse().ok()) {
                Some(target) => vec![Values::Morph(target, self.buffers.read(keys.output)?)],
                None => return Ok(Vec::new()),
            },
        };
        let track = |values| {
            self.buffers.budget.spend(1, size_of::<Track>())?;
            Ok(Track::new(node.0, interpolation, self.buffers.read(keys.input)?, values))
        };
        values.into_iter().map(track).collect()
    }

    /// One sampler holds all of a mesh's weights, target by target within each key.
    fn weights(&self, mesh: Option<Whole>, output: Whole) -> Result<Vec<Values>, String> {
        let targets = mesh.and_then(|mesh| self.morph_targets.get(mesh.0)).map_or(0, |&n| n);
        let weights: Vec<f32> = self.buffers.read(output)?;
        if targets > 0 && !weights.len().is_multiple_of(targets) {
            return Err(format!("{} weights do not divide among {targets} targets", weights.len()));
        }
        let of = |target| weights.iter().skip(target).step_by(targets).copied().collect();
        Ok((0..targets).map(|target| Values::Morph(target, of(target))).collect())
    }
}
