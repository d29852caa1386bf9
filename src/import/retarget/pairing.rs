//! Decides which source node drives each target node.

use std::collections::HashMap;

use crate::error::{Diagnostic, Result};
use crate::import::analysis::{Humanoid, Skeleton, bare_name};

pub(super) struct Pairing<'a> {
    pub from: &'a Skeleton<'a>,
    pub to: &'a Skeleton<'a>,
    /// For each target node, the source node that drives it.
    pub sources: Vec<Option<usize>>,
    /// The source's bones and the target's, where both are humanoids.
    pub bodies: Option<[Humanoid; 2]>,
    /// Whether the rigs share their names, and so presumably their design.
    pub by_name: bool,
}

impl<'a> Pairing<'a> {
    pub fn new(from: &'a Skeleton, to: &'a Skeleton, map: &[(String, String)]) -> Result<Self> {
        let bodies = Humanoid::of(from).zip(Humanoid::of(to)).map(<[_; 2]>::from);
        let named = by_name(from, to);
        let as_bones = bodies.as_ref().map(|bodies| by_bone(bodies, named.len()));
        // Unrelated rigs share a few names, such as `head`. Related ones agree on nearly every bone.
        let as_bones = as_bones.filter(|bones| {
            let paired = || bones.iter().zip(&named).filter(|(bone, _)| bone.is_some());
            let declared = !from.model.humanoid.is_empty() && !to.model.humanoid.is_empty();
            let differing = paired().filter(|(bone, name)| bone != name).count();
            differing * 5 > paired().count() || (declared && differing > 0)
        });
        let by_name = as_bones.is_none() && named.iter().any(Option::is_some);
        let mut sources = as_bones.unwrap_or(named);
        let mapped = map.iter().map(|(theirs, ours)| {
            Ok((find(from, theirs, "the clips' rig")?, find(to, ours, "the model")?))
        });
        let mapped: Vec<(usize, usize)> = mapped.collect::<Result<_>>()?;
        for source in &mut sources {
            source.take_if(|source| mapped.iter().any(|pair| pair.0 == *source));
        }
        mapped.into_iter().for_each(|(theirs, ours)| sources[ours] = Some(theirs));
        Ok(Self { from, to, sources, bodies, by_name })
    }

    /// Each target node with its source node, parents first.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.to.order.iter().filter_map(|&node| Some((node, self.sources[node]?)))
    }

    pub fn is_empty(&self) -> bool {
        self.pairs().next().is_none()
    }

    /// For each source node, the target nodes that it drives.
    pub fn targets(&self) -> Vec<Vec<usize>> {
        let mut targets = vec![Vec::new(); self.from.order.len()];
        self.pairs().for_each(|(node, source)| targets[source].push(node));
        targets
    }

    /// Whether each pair has the same rest and the same parent, so that tracks can be copied.
    pub fn is_same_rig(&self) -> bool {
        let size =
            self.pairs().map(|(node, _)| self.to.position(node).length()).fold(0.0, f32::max);
        let same_place = |a: glam::Affine3A, b: glam::Affine3A| {
            let unit = a.matrix3.x_axis.length();
            a.matrix3.abs_diff_eq(b.matrix3, 1e-3 * unit)
                && a.translation.abs_diff_eq(b.translation, 1e-4 * size)
        };
        let driven = self.targets();
        let tracks = self.from.model.animations.iter().flat_map(|clip| &clip.tracks);
        let mut unpaired = tracks.map(|track| track.node).filter(|&node| driven[node].is_empty());
        let mut carries_pair = vec![false; driven.len()];
        for &node in self.from.order.iter().rev() {
            if let Some(parent) = self.from.parent(node) {
                carries_pair[parent] |= carries_pair[node] || !driven[node].is_empty();
            }
        }
        !unpaired.any(|node| carries_pair[node])
            && self.pairs().all(|(node, source)| {
                let [ours, theirs] = [(self.to, node), (self.from, source)].map(|(rig, node)| {
                    rig.parent(node).map_or(glam::Affine3A::IDENTITY, |p| rig.rest[p])
                });
                let parent = self.to.parent(node).and_then(|parent| self.sources[parent]);
                let same_parent = parent.is_none() || parent == self.from.parent(source);
                same_parent
                    && same_place(ours, theirs)
                    && same_place(self.to.rest[node], self.from.rest[source])
            })
    }
}

/// Names match without their namespace, case and punctuation, which exporters change.
fn key(name: &str) -> String {
    let letters = bare_name(name).chars().filter(|letter| letter.is_alphanumeric());
    let key: String = letters.flat_map(char::to_lowercase).collect();
    key.strip_prefix("mixamorig").map_or(key.clone(), str::to_owned)
}

/// Bones first, since a mesh often has its bone's name. Repeated names pair up in order.
fn by_name(from: &Skeleton, to: &Skeleton) -> Vec<Option<usize>> {
    let bones_first = |rig: &Skeleton| {
        let mut nodes = rig.order.clone();
        nodes.sort_by_key(|&node| !rig.is_bone(node));
        nodes
    };
    let (mut sources, mut taken) = (vec![None; to.order.len()], vec![false; from.order.len()]);
    for key in [str::to_owned, key] {
        let mut named = HashMap::<String, Vec<usize>>::new();
        for node in bones_first(from).into_iter().rev().filter(|&node| !taken[node]) {
            named.entry(key(from.name(node))).or_default().push(node);
        }
        named.remove("");
        for node in bones_first(to) {
            if sources[node].is_none() {
                sources[node] = named.get_mut(&key(to.name(node))).and_then(Vec::pop);
                sources[node].into_iter().for_each(|source| taken[source] = true);
            }
        }
    }
    // Props and meshes that no clip moves may lie anywhere without making the rigs differ.
    sources.iter_mut().for_each(|source| *source = source.filter(|&source| from.is_bone(source)));
    sources
}

fn by_bone([theirs, ours]: &[Humanoid; 2], nodes: usize) -> Vec<Option<usize>> {
    let mut sources = vec![None; nodes];
    ours.bones().for_each(|(name, node)| sources[node] = theirs.bone(name));
    // Whatever its length, the top of one spine follows the top of the other.
    let top =
        |body: &Humanoid| ["upperChest", "chest", "spine"].into_iter().find_map(|n| body.bone(n));
    if let Some(node) = top(ours) {
        sources[node] = top(theirs);
    }
    sources
}

fn find(rig: &Skeleton, name: &str, whose: &str) -> Result<usize> {
    let named = || rig.order.iter().copied().filter(|&node| rig.name(node) == name);
    let bones: Vec<usize> = named().filter(|&node| rig.is_bone(node)).collect();
    if bones.len() > 1 {
        let cause = format!("{whose} has {} joints named \"{name}\"", bones.len());
        return Err(Diagnostic::new("joints", cause).into());
    }
    bones.first().copied().or(named().next()).ok_or_else(|| {
        let unknown = Diagnostic::new("joints", format!("{whose} has no joint \"{name}\""));
        let names = rig.order.iter().map(|&node| rig.name(node));
        match names.min_by_key(|other| strsim::levenshtein(name, other)) {
            Some(nearest) => unknown.with_mend(format!("did you mean \"{nearest}\"?")).into(),
            None => unknown.into(),
        }
    })
}
