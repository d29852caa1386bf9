//! Prints one evaluated pose, for programs or for people.

use std::collections::BTreeMap;
use std::io::Write;

use serde::{Serialize, Serializer};
use throng::Placement;
use throng::asset::{Asset, AssetMesh};
use throng::cpu::Pose;
use throng::glam::Vec3;

use super::nodes::WatchedNodes;
use crate::adapter::Backend;
use crate::failure::{Outcome, printable};

#[derive(Serialize)]
pub struct Posed<'a> {
    time: f64,
    backend: &'static str,
    /// Column-major, in scene space.
    nodes: BTreeMap<usize, [f32; 16]>,
    /// Of every node of the model.
    names: BTreeMap<usize, &'a str>,
    meshes: Vec<Mesh>,
    /// Where root motion has carried the character, if that was followed.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "placement")]
    pub placement: Option<Placement>,
}

fn placement<S: Serializer>(own: &Option<Placement>, to: S) -> Result<S::Ok, S::Error> {
    own.map(crate::json::placement).serialize(to)
}

#[derive(Serialize)]
struct Mesh {
    node: usize,
    primitive: usize,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
}

impl<'a> Posed<'a> {
    pub fn new(
        time: f64,
        backend: Backend,
        asset: &Asset,
        nodes: &WatchedNodes,
        names: &'a [String],
        pose: Pose,
    ) -> Self {
        let mesh = |AssetMesh { source, first_vertex, .. }: &AssetMesh| {
            let vertices = &pose.vertices()[*first_vertex..][..source.positions.len()];
            Mesh {
                node: source.node,
                primitive: source.primitive,
                positions: vertices.iter().map(|vertex| vertex.position.into()).collect(),
                normals: vertices.iter().map(|vertex| vertex.normal.into()).collect(),
            }
        };
        Self {
            time,
            backend: backend.name(),
            nodes: nodes.matrices(asset, pose),
            names: names.iter().map(String::as_str).enumerate().collect(),
            meshes: asset.meshes().iter().map(mesh).collect(),
            placement: None,
        }
    }

    pub fn write_json(&self, out: &mut impl Write) -> Outcome {
        Ok(crate::json::write_line(out, self)?)
    }

    /// Where each joint is, and the box around each mesh.
    pub fn write_table(&self, out: &mut impl Write) -> Outcome {
        let point = |[x, y, z]: [f32; 3]| format!("{x:>10.4} {y:>10.4} {z:>10.4}");
        let name =
            |node: usize| self.names.get(&node).map(|name| printable(name)).unwrap_or_default();
        writeln!(out, "At {} s, on the {}", self.time, self.backend.to_uppercase())?;
        if let Some(placement) = self.placement {
            writeln!(out, "The character is {}", crate::script::whereabouts(placement))?;
        }
        writeln!(out, "{:>6} {:>10} {:>10} {:>10}  joint", "node", "x", "y", "z")?;
        for (&node, &[.., x, y, z, _]) in &self.nodes {
            writeln!(out, "{node:>6} {}  {}", point([x, y, z]), name(node))?;
        }
        if !self.meshes.is_empty() {
            writeln!(out, "{:>6} {:>32} {:>32} {:>9}  mesh", "node", "from", "to", "vertices")?;
        }
        for Mesh { node, positions, .. } in &self.meshes {
            let corner =
                |pick| positions.iter().copied().map(Vec3::from).reduce(pick).unwrap_or_default();
            let [from, to] = [Vec3::min, Vec3::max].map(|pick| point(corner(pick).into()));
            writeln!(out, "{node:>6} {from} {to} {:>9}  {}", positions.len(), name(*node))?;
        }
        Ok(())
    }
}
