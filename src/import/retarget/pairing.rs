//! Decides which source node drives each target node.

use std::collections::{HashMap, HashSet};

use glam::Affine3A;

use crate::error::{Diagnostic, Result};
use crate::import::analysis::humanoid::is_declared;
use crate::import::analysis::{Humanoid, Skeleton, bare_name};

pub(super) struct Pairing<'a> {
    pub from: Skeleton<'a>,
    pub to: Skeleton<'a>,
    /// For each target node, the source node that drives it.
    pub sources: Vec<Option<usize>>,
    /// The source's bones and the target's, where both are humanoids.
    pub bodies: Option<[Humanoid; 2]>,
    /// Whether the rigs share their names, and so presumably their design.
    pub by_name: bool,
    /// For each target node, its nearest ancestor that is paired.
    pub anchors: Vec<Option<usize>>,
    /// For each source node, its nearest ancestor that is paired.
    source_anchors: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    /// `map` has the names of source joints with the target's, which go before any other pairing.
    pub fn new(
        from: Skeleton<'a>,
        to: Skeleton<'a>,
        bodies: Option<[Humanoid; 2]>,
        map: &[(String, String)],
    ) -> Result<Self> {
        let mut sources = by_name(&from, &to);
        let mut by_name = sources.iter().any(Option::is_some);
        if let Some(bodies) = &bodies {
            let bones = by_bone(bodies);
            // Unrelated rigs share a few names, such as `head`. Related ones share nearly all.
            let differing = bones.iter().filter(|&&(node, own)| sources[node] != Some(own)).count();
            let declared = is_declared(&from) && is_declared(&to);
            by_name &= differing * 5 <= bones.len() && !(declared && differing > 0);
            if !by_name {
                sources.fill(None);
            }
            // A name may mean another bone in a related rig, as Rigify's `spine.003` can.
            let root = bodies[1].bone("root").filter(|&root| sources[root].is_some());
            assign(&mut sources, bones.into_iter().filter(|pair| Some(pair.0) != root).collect());
        }
        let (theirs, ours) = (Names::new(&from, "the clips' rig"), Names::new(&to, "the model"));
        let mapped = map.iter().map(|(source, node)| {
            let source = theirs.find(source)?;
            Ok((ours.find(node)?, source))
        });
        assign(&mut sources, mapped.collect::<Result<_>>()?);

        let driving: HashSet<usize> = sources.iter().flatten().copied().collect();
        let anchors = anchors(&to, |node| sources[node].is_some());
        let source_anchors = self::anchors(&from, |node| driving.contains(&node));
        Ok(Self { from, to, sources, bodies, by_name, anchors, source_anchors })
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

    /// For each source node, whether it drives a target node or lies above one that does.
    pub fn carried(&self) -> Vec<bool> {
        let mut marks = vec![false; self.from.order.len()];
        self.pairs().for_each(|(_, source)| marks[source] = true);
        self.from.mark_ancestors(&mut marks);
        marks
    }

    /// Whether a paired node hangs from the same pair in both rigs.
    pub fn hangs_alike(&self, node: usize) -> bool {
        let above = self.anchors[node].and_then(|anchor| self.sources[anchor]);
        above.is_some() && above == self.sources[node].and_then(|own| self.source_anchors[own])
    }

    /// Whether each pair has the same rest and the same parent, so that tracks can be copied.
    pub fn is_same_rig(&self) -> bool {
        let Self { from, to, .. } = self;
        let size = self.pairs().map(|(node, _)| to.position(node).length()).fold(0.0, f32::max);
        let same_place = |a: Affine3A, b: Affine3A| {
            let unit = a.matrix3.x_axis.length();
            a.matrix3.abs_diff_eq(b.matrix3, 1e-3 * unit)
                && a.translation.abs_diff_eq(b.translation, 1e-4 * size)
        };
        let (driven, carried) = (self.targets(), self.carried());
        let mut tracks = from.model.animations.iter().flat_map(|clip| &clip.tracks);
        !tracks.any(|track| carried[track.node] && driven[track.node].is_empty())
            && self.pairs().all(|(node, source)| {
                let parent = to.parent(node).and_then(|parent| self.sources[parent]);
                let both_on_top = self.anchors[node].or(self.source_anchors[source]).is_none();
                (both_on_top || self.hangs_alike(node))
                    && (parent.is_none() || parent == from.parent(source))
                    && same_place(to.above(node).0, from.above(source).0)
                    && same_place(to.rest[node], from.rest[source])
            })
    }
}

/// Pairs each target node with a source node, which then drives no other.
fn assign(sources: &mut [Option<usize>], pairs: Vec<(usize, usize)>) {
    let taken: HashSet<usize> = pairs.iter().map(|pair| pair.1).collect();
    for source in sources.iter_mut() {
        source.take_if(|source| taken.contains(source));
    }
    pairs.into_iter().for_each(|(node, source)| sources[node] = Some(source));
}

/// For each node, its nearest ancestor that `is_paired`.
fn anchors(rig: &Skeleton, is_paired: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let mut anchors = vec![None; rig.order.len()];
    for &node in &rig.order {
        anchors[node] =
            rig.parent(node).and_then(|up| if is_paired(up) { Some(up) } else { anchors[up] });
    }
    anchors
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

/// Each bone of the target with the source's bone of that name.
fn by_bone([theirs, ours]: &[Humanoid; 2]) -> Vec<(usize, usize)> {
    let top = |body: &Humanoid| body.top_of_spine().filter(|&top| Some(top) != body.bone("hips"));
    // Whatever its length, the top of one spine follows the top of the other.
    let source = |name, node| if Some(node) == top(ours) { top(theirs) } else { theirs.bone(name) };
    ours.bones().filter_map(|(name, node)| Some((node, source(name, node)?))).collect()
}

/// A rig's nodes by name, for a blueprint's `joints`.
struct Names<'a> {
    rig: &'a Skeleton<'a>,
    /// What messages call the rig.
    whose: &'a str,
    nodes: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Names<'a> {
    fn new(rig: &'a Skeleton, whose: &'a str) -> Self {
        let mut nodes = HashMap::<_, Vec<usize>>::new();
        rig.order.iter().for_each(|&node| nodes.entry(rig.name(node)).or_default().push(node));
        Self { rig, whose, nodes }
    }

    fn find(&self, name: &str) -> Result<usize> {
        let Self { rig, whose, .. } = self;
        let Some(named) = self.nodes.get(name) else {
            let unknown = Diagnostic::new("joints", format!("{whose} has no joint \"{name}\""));
            let names = rig.order.iter().map(|&node| rig.name(node));
            return Err(match names.min_by_key(|other| strsim::levenshtein(name, other)) {
                Some(nearest) => unknown.with_mend(format!("did you mean \"{nearest}\"?")).into(),
                None => unknown.into(),
            });
        };
        let bones: Vec<usize> = named.iter().copied().filter(|&node| rig.is_bone(node)).collect();
        if bones.len() > 1 {
            let cause = format!("{whose} has {} joints named \"{name}\"", bones.len());
            return Err(Diagnostic::new("joints", cause).into());
        }
        Ok(bones.first().copied().unwrap_or(named[0]))
    }
}
