//! Carries morph tracks over by the name of their target, or of their expression.

use std::collections::{HashMap, HashSet};

use crate::asset::{Model, Track, Values};
use crate::import::budget::Budget;

/// A node, and the index of one of its morph targets.
type Target = (usize, usize);

pub(super) struct Morphs<'a> {
    /// What each of the source's morph targets is called.
    names: HashMap<Target, Name<'a>>,
    /// The model's morph targets of each name.
    targets: HashMap<Name<'a>, Vec<Target>>,
    /// The index of each of the model's expressions.
    expressions: HashMap<Name<'a>, usize>,
    /// The source's nodes that only stand for an expression, as in a `.vrma`.
    expression_nodes: HashSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Own(&'a str),
    /// An unnamed target goes by its node's name and its index.
    Numbered(&'a str, usize),
}

fn named_targets(model: &Model) -> impl Iterator<Item = (Target, Name<'_>)> {
    model.meshes.iter().flat_map(move |mesh| {
        mesh.morph_targets.iter().enumerate().map(move |(index, target)| {
            let name = match target.name.as_str() {
                "" => Name::Numbered(&model.nodes[mesh.node].name, index),
                name => Name::Own(name),
            };
            ((mesh.node, index), name)
        })
    })
}

impl<'a> Morphs<'a> {
    pub fn new(source: &'a Model, model: &'a Model) -> Self {
        let stand_ins = source.expressions.iter().filter(|_| source.meshes.is_empty());
        let stand_ins = stand_ins.flat_map(|expression| {
            let name = Name::Own(&expression.name);
            expression.targets.iter().map(move |&(node, index, _)| ((node, index), name))
        });
        let mut targets = HashMap::<_, Vec<Target>>::new();
        named_targets(model)
            .for_each(|(target, name)| targets.entry(name).or_default().push(target));
        for alike in targets.values_mut() {
            alike.sort_unstable();
            alike.dedup();
        }
        Self {
            expression_nodes: stand_ins.clone().map(|((node, _), _)| node).collect(),
            names: stand_ins.chain(named_targets(source)).collect(),
            targets,
            expressions: model
                .expressions
                .iter()
                .map(|own| Name::Own(&own.name))
                .zip(0..)
                .collect(),
        }
    }

    pub fn is_expression(&self, node: usize) -> bool {
        self.expression_nodes.contains(&node)
    }

    /// The model's tracks for a morph track of the source. Where the model has both an expression
    /// and morph targets of its name, an expression drives the first, and a morph target the second.
    pub fn carry(&self, track: &Track, budget: &Budget) -> Result<Vec<Track>, String> {
        let Values::Morph(index, keys) = &track.values else { return Ok(Vec::new()) };
        let Some(name) = self.names.get(&(track.node, *index)) else { return Ok(Vec::new()) };
        let carried = |node: usize, values: Values| {
            budget.keep(Track::new(node, track.interpolation, track.times.clone(), values))
        };
        let targets = self.targets.get(name).map_or(&[][..], Vec::as_slice);
        match self.expressions.get(name) {
            Some(&expression) if self.is_expression(track.node) || targets.is_empty() => {
                Ok(vec![carried(0, Values::Expression(expression, keys.clone()))?])
            }
            _ => {
                budget.allows(targets.len(), track.bytes())?;
                let each =
                    |&(node, index): &Target| carried(node, Values::Morph(index, keys.clone()));
                targets.iter().map(each).collect()
            }
        }
    }
}
