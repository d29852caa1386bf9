//! Meshes by name: those that are left out, and the parts that characters can hide.

use indexmap::IndexSet;

use super::Compiler;
use crate::asset::{Mesh, Model};
use crate::blueprint::report::{Report, item};
use crate::graph::compiled::Symbol;
use crate::limits;

/// Sets of meshes that are hidden or shown together. They may overlap.
#[derive(Default)]
pub(super) struct MeshSets(IndexSet<Vec<usize>>);

impl MeshSets {
    /// The set's index in the graph's `mesh_sets`.
    pub fn add(&mut self, mut meshes: Vec<usize>) -> usize {
        meshes.sort_unstable();
        meshes.dedup();
        self.0.insert_full(meshes).0
    }
}

/// The name of a mesh's node, or else its own.
pub(super) fn name<'a>(model: &'a Model, mesh: &'a Mesh) -> &'a str {
    match &model.nodes[mesh.node].name {
        unnamed if unnamed.is_empty() => &mesh.name,
        node => node,
    }
}

/// The meshes with this name, or under a node with it.
pub(super) fn find(model: &Model, place: &str, name: &str, report: &mut Report) -> Vec<usize> {
    let names = |mesh: usize| {
        let mesh = &model.meshes[mesh];
        model.nodes.get(mesh.node).map(|node| &node.name).into_iter().chain([&mesh.name])
    };
    let all = 0..model.meshes.len();
    let found: Vec<usize> =
        all.clone().filter(|&mesh| names(mesh).any(|own| own == name)).collect();
    if found.is_empty() {
        report.unknown(place, "mesh", name, all.flat_map(names).collect::<IndexSet<_>>());
    }
    found
}

pub(super) fn remove(names: &[String], model: &mut Model, report: &mut Report) {
    let mut stays = vec![true; model.meshes.len()];
    for (index, name) in names.iter().enumerate() {
        for mesh in find(model, &item("", "hide", index), name, report) {
            stays[mesh] = false;
        }
    }
    let mut stays = stays.into_iter();
    model.meshes.retain(|_| stays.next().unwrap_or(true));
    let has_mesh = |node: usize| model.meshes.iter().any(|mesh| mesh.node == node);
    for expression in model.expressions.iter_mut().filter(|_| !names.is_empty()) {
        expression.targets.retain(|target| has_mesh(target.0));
    }
}

impl Compiler<'_> {
    pub(super) fn mesh_names(&mut self) -> Vec<Symbol> {
        let model = self.asset.model();
        model.meshes.iter().map(|mesh| self.symbols.intern(name(model, mesh))).collect()
    }

    /// Makes a part of the meshes that are in the same sets, and gives each set's parts by bit.
    pub(super) fn assign_parts(&mut self) -> Vec<u64> {
        let sets = &self.mesh_sets.0;
        let mut memberships = vec![Vec::new(); self.asset.model().meshes.len()];
        for (index, set) in sets.iter().enumerate() {
            set.iter().for_each(|&mesh| memberships[mesh].push(index));
        }
        let mut parts = IndexSet::from([Vec::new()]);
        let mut bits = vec![0; sets.len()];
        for (mesh, membership) in memberships.into_iter().enumerate() {
            let (part, _) = parts.insert_full(membership);
            if !self.report.within("variants", "parts that hide apart", part + 1, limits::PARTS) {
                break;
            }
            parts[part].iter().for_each(|&set| bits[set] |= 1 << part);
            if let Err(error) = self.asset.set_part(mesh, part as u8) {
                self.report.absorb("variants", error);
            }
        }
        bits
    }
}
