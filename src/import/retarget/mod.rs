//! Carries clips from one rig to another, at load.
//!
//! Joints are paired ([`pairing`]), and each rig's real rest pose is found ([`rest`]). Where the
//! rigs are the same, tracks are copied. Otherwise each pair gets one fixed rotation between its two
//! sets of axes ([`fit`]). A humanoid's bones are then posed frame by frame ([`resample`]), and
//! joints that depend only on their parent keep their keys ([`direct`]).

mod attach;
mod direct;
mod fit;
mod ground;
mod lost;
mod morphs;
mod pairing;
mod resample;
mod rest;

use std::path::PathBuf;

use super::analysis::{Humanoid, Skeleton};
use super::budget::Budget;
use super::{fault, listed};
use crate::asset::{Animation, Interpolation, Model, Track, Values};
use crate::error::{Diagnostic, Result};
use direct::Keyed;
use fit::Fit;
use morphs::Morphs;
use pairing::Pairing;
pub use rest::RestPose;
pub(crate) use rest::{bind_pose, split};

/// How the clips of one file were fitted to a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Retargeted {
    /// The file of clips.
    pub file: PathBuf,
    /// What its clips are called in the model.
    pub clips: Vec<String>,
    /// Where its rest pose was found.
    pub rest_pose: RestPose,
    /// The name of each of its joints that drives one of the model's, with the name of that one.
    pub joints: Vec<(String, String)>,
}

/// How to carry clips over. The default works it all out.
#[derive(Clone, Default)]
pub(crate) struct Retarget {
    /// Source joints' names with the target's. They go before any pairing that is worked out.
    pub joints: Vec<(String, String)>,
    /// Whether the joints of both rigs have the same axes, so that their rest poses do not matter.
    pub same_axes: Option<bool>,
}

/// What [`Retarget::apply`] made.
pub(crate) struct Carried {
    pub clips: Vec<Animation>,
    pub warnings: Vec<Diagnostic>,
    pub rest_pose: RestPose,
    /// As in [`Retargeted`].
    pub joints: Vec<(String, String)>,
}

impl Retarget {
    /// Makes `clips` of `source` into animations of `target`, whose keys `budget` pays for.
    pub fn apply(
        &self,
        source: &Model,
        clips: &[&Animation],
        target: &Model,
        budget: &Budget,
    ) -> Result<Carried> {
        let (from, to) = (Skeleton::new(source), Skeleton::new(target));
        let ours = Humanoid::in_any_pose(&to).filter(|body| rest::stands_upright(&to, body));
        let bodies = Humanoid::in_any_pose(&from).zip(ours).map(<[_; 2]>::from);
        let mut pairing = Pairing::new(from, to, bodies, &self.joints)?;
        let rest = (!pairing.is_same_rig()).then(|| rest::restore(&mut pairing, self.same_axes));
        let fit =
            rest.as_ref().filter(|_| !pairing.is_same_rig()).map(|own| Fit::new(&pairing, own));
        let carrier = Carrier {
            pairing: &pairing,
            fit,
            morphs: Morphs::new(source, target),
            targets: pairing.targets(),
            budget,
        };
        let mut unpaired = vec![false; source.nodes.len()];
        let carry = |clip: &&Animation| match carrier.tracks(clip, &mut unpaired) {
            Ok(tracks) => Ok(Animation::new(&clip.name, tracks)),
            Err(cause) => Err(fault(format!("clip \"{}\"", clip.name), cause)),
        };
        let clips: Vec<Animation> = clips.iter().map(carry).collect::<Result<_>>()?;

        let lost = (0..unpaired.len()).filter(|&node| unpaired[node]).take(3);
        let lost: Vec<&str> = lost.map(|node| pairing.from.name(node)).collect();
        if pairing.is_empty() && clips.iter().all(|clip| clip.tracks.is_empty()) && !lost.is_empty()
        {
            let cause = format!("the model has none of its joints, such as {}", listed(&lost));
            return Err(Diagnostic::new("", cause).with_mend(lost::MEND).into());
        }
        let names =
            |(node, source)| (pairing.from.name(source).into(), pairing.to.name(node).into());
        Ok(Carried {
            clips,
            warnings: lost::warnings(&pairing, &unpaired),
            rest_pose: rest.map_or(RestPose::Nodes, |rest| rest.found_in),
            joints: pairing.pairs().map(names).collect(),
        })
    }
}

struct Carrier<'a> {
    pairing: &'a Pairing<'a>,
    /// None where the rigs are the same.
    fit: Option<Fit<'a>>,
    morphs: Morphs<'a>,
    /// For each source node, the target nodes that it drives.
    targets: Vec<Vec<usize>>,
    budget: &'a Budget,
}

impl Carrier<'_> {
    /// The target's tracks for a clip. Marks each source node whose tracks drive nothing.
    fn tracks(&self, clip: &Animation, unpaired: &mut [bool]) -> Result<Vec<Track>, String> {
        let mut tracks = match &self.fit {
            _ if clip.tracks.is_empty() => return Ok(Vec::new()),
            Some(fit) => {
                let mut tracks = direct::tracks(fit, clip, self.budget)?;
                tracks.extend(resample::tracks(fit, clip, self.budget)?);
                tracks
            }
            None => self.copied(clip)?,
        };
        for track in &clip.tracks {
            unpaired[track.node] |= if track.moves_node() {
                self.targets[track.node].is_empty() && !self.morphs.is_expression(track.node)
            } else {
                let before = tracks.len();
                tracks.extend(self.morphs.carry(track, self.budget)?);
                tracks.len() == before
            };
        }
        Ok(self.with_span(tracks, clip.span()))
    }

    fn copied(&self, clip: &Animation) -> Result<Vec<Track>, String> {
        let mut tracks = Vec::new();
        for track in clip.tracks.iter().filter(|track| track.moves_node()) {
            for &node in &self.targets[track.node] {
                tracks.push(self.budget.keep(Track { node, ..track.clone() })?);
            }
        }
        // A channel that the clip does not key stays as its own file was saved.
        let (keyed, start) = (Keyed::of(clip), clip.span().0);
        let Pairing { from, to, .. } = self.pairing;
        for (node, source) in self.pairing.pairs() {
            let (ours, theirs) = (to.model.nodes[node].rest, from.model.nodes[source].rest);
            let differs = |a: glam::Vec3, b| !a.abs_diff_eq(b, 1e-3 * a.length());
            let held = [
                (differs(ours.translation, theirs.translation)
                    && !keyed.translations.contains_key(&source))
                .then(|| Values::Translation(vec![theirs.translation])),
                (ours.rotation.dot(theirs.rotation).abs() < 0.999_999
                    && !keyed.rotations.contains_key(&source))
                .then(|| Values::Rotation(vec![theirs.rotation])),
                (differs(ours.scale, theirs.scale) && !keyed.scales.contains_key(&source))
                    .then(|| Values::Scale(vec![theirs.scale])),
            ];
            for values in held.into_iter().flatten() {
                let track = Track::new(node, Interpolation::Step, vec![start], values);
                tracks.push(self.budget.keep(track)?);
            }
        }
        Ok(tracks)
    }

    /// Keeps a clip's start and end where its longest tracks were lost. A track at rest goes first,
    /// so that any other on its channel wins.
    fn with_span(&self, tracks: Vec<Track>, span @ (start, end): (f32, f32)) -> Vec<Track> {
        let mut clip = Animation::new("", tracks);
        let first_pair = self.pairing.pairs().next().map(|(node, _)| node);
        let node = clip.tracks.first().map(|track| track.node).or(first_pair);
        if let Some(node) = node.filter(|_| clip.span() != span) {
            let rest = Values::Scale(vec![self.pairing.to.model.nodes[node].rest.scale; 2]);
            clip.tracks.insert(0, Track::new(node, Interpolation::Linear, vec![start, end], rest));
        }
        clip.tracks
    }
}
