//! Carries clips from one rig to another, at load.
//!
//! Joints are paired ([`pairing`]). Where the rigs are the same, tracks are copied. Otherwise each
//! pair gets one fixed rotation between its two frames ([`fit`]), and the clip is replayed on both
//! rigs, frame by frame ([`replay`]). Rotations that need no replay keep their keys ([`direct`]).

mod bulk;
mod direct;
mod fit;
mod ground;
mod morphs;
mod pairing;
mod replay;

use super::analysis::Skeleton;
use super::{fault, listed};
use crate::asset::{Animation, Model, Track, Values};
use crate::error::{Diagnostic, Result};
use fit::Fit;
use morphs::Morphs;
use pairing::Pairing;

/// How to carry clips over. The default works it all out.
#[derive(Clone, Default)]
pub(crate) struct Retarget {
    /// Source joints' names with the target's. They go before any pairing that is worked out.
    pub joints: Vec<(String, String)>,
    /// Whether the joints of both rigs have the same axes, so that their rest poses do not matter.
    pub same_axes: Option<bool>,
}

impl Retarget {
    /// `clips` of `source` as animations of `target`, and a warning that lists what found no place.
    pub fn apply(
        &self,
        source: &Model,
        clips: &[&Animation],
        target: &Model,
    ) -> Result<(Vec<Animation>, Option<Diagnostic>)> {
        let (from, to) = (Skeleton::new(source), Skeleton::new(target));
        let pairing = Pairing::new(&from, &to, &self.joints)?;
        let fit = (!pairing.is_same_rig()).then(|| Fit::new(&pairing, self.same_axes));
        let morphs = Morphs::new(source, target);
        let targets = pairing.targets();
        let mut lost = vec![false; source.nodes.len()];
        let mut carried = Vec::new();
        for clip in clips {
            let place = || format!("clip \"{}\"", clip.name);
            let mut tracks = match &fit {
                Some(fit) => replay::tracks(fit, clip).map_err(|cause| fault(place(), cause))?,
                None => copied(clip, &targets),
            };
            for track in &clip.tracks {
                let before = tracks.len();
                lost[track.node] |= match track.values {
                    Values::Morph(..) => {
                        tracks.extend(morphs.carry(track));
                        tracks.len() == before
                    }
                    _ => targets[track.node].is_empty() && !morphs.is_expression(track.node),
                };
            }
            carried.push(Animation::new(&clip.name, tracks));
        }
        let lost: Vec<_> = (0..lost.len()).filter(|&n| lost[n]).map(|n| from.name(n)).collect();
        if pairing.is_empty()
            && carried.iter().all(|clip| clip.tracks.is_empty())
            && !lost.is_empty()
        {
            let cause = format!(
                "the model has none of its joints, such as {}",
                listed(&lost[..lost.len().min(3)])
            );
            let mend = "pair them with `joints = { theirs = \"ours\" }`";
            return Err(Diagnostic::new("", cause).with_mend(mend).into());
        }
        let cause = || format!("the model has no joint for its tracks of {}", listed(&lost));
        Ok((carried, (!lost.is_empty()).then(|| Diagnostic::new("", cause()))))
    }
}

fn copied(clip: &Animation, targets: &[Vec<usize>]) -> Vec<Track> {
    let moves = clip.tracks.iter().filter(|track| !matches!(track.values, Values::Morph(..)));
    let copies = moves.flat_map(|track| targets[track.node].iter().map(move |&node| (node, track)));
    copies.map(|(node, track)| Track { node, ..track.clone() }).collect()
}
