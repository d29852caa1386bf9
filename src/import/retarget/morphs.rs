//! Carries morph tracks over by the name of their target, or of their expression.

use std::collections::{HashMap, HashSet};

use crate::asset::{Model, Track, Values};

/// A node, one of its morph targets, and a weight.
type Bind = (usize, usize, f32);

pub(super) struct Morphs<'a> {
    /// What each of the source's morph targets is called.
    names: HashMap<(usize, usize), Name<'a>>,
    /// What each name drives in the target.
    binds: HashMap<Name<'a>, Vec<Bind>>,
    expression_nodes: HashSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Target(&'a str),
    /// An unnamed target goes by its node's name and its index.
    Numbered(&'a str, usize),
}

fn targets(model: &Model) -> impl Iterator<Item = ((usize, usize), Name<'_>)> {
    model.meshes.iter().flat_map(move |mesh| {
        mesh.morph_targets.iter().enumerate().map(move |(index, target)| {
            let name = match target.name.as_str() {
                "" => Name::Numbered(&model.nodes[mesh.node].name, index),
                name => Name::Target(name),
            };
            ((mesh.node, index), name)
        })
    })
}

impl<'a> Morphs<'a> {
    pub fn new(source: &'a Model, target: &'a Model) -> Self {
        // Only a `.vrma` has expressions whose targets are in no mesh.
        let expressions = source.expressions.iter().flat_map(|expression| {
            let name = Name::Target(&expression.name);
            expression.targets.iter().map(move |&(node, index, _)| ((node, index), name))
        });
        let names = expressions.chain(targets(source)).collect();
        let mut binds = HashMap::<_, Vec<Bind>>::new();
        for ((node, index), name) in targets(target) {
            binds.entry(name).or_default().push((node, index, 1.0));
        }
        binds.values_mut().for_each(Vec::dedup);
        for expression in &target.expressions {
            binds.entry(Name::Target(&expression.name)).or_insert(expression.targets.clone());
        }
        let bound = source.expressions.iter().flat_map(|expression| &expression.targets);
        let expression_nodes =
            bound.filter(|_| source.meshes.is_empty()).map(|bind| bind.0).collect();
        Self { names, binds, expression_nodes }
    }

    /// Whether a source node only stands for an expression.
    pub fn is_expression(&self, node: usize) -> bool {
        self.expression_nodes.contains(&node)
    }

    pub fn carry(&self, track: &Track) -> Vec<Track> {
        let Values::Morph(index, keys) = &track.values else { return Vec::new() };
        let binds = self.names.get(&(track.node, *index)).and_then(|name| self.binds.get(name));
        let carried = |&(node, index, weight): &Bind| {
            let values = Values::Morph(index, keys.iter().map(|key| key * weight).collect());
            Track::new(node, track.interpolation, track.times.clone(), values)
        };
        binds.into_iter().flatten().map(carried).collect()
    }
}
