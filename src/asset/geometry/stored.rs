//! Checks the packed meshes of a cooked file against the rules that packing keeps.

use glam::Vec3;

use super::{AssetMesh, FULL_WEIGHT, Geometry, Influences, MorphOffset};
use crate::asset::cooked::{Check, are_usable, require};
use crate::limits;

impl Geometry {
    /// Adds a mesh of a cooked file, and checks it against a palette of `entries` matrices. Its
    /// `morphs` and its `first_vertex` are filled in here. Its `source` must have passed its checks.
    pub fn add_stored(
        &mut self,
        mut mesh: AssetMesh,
        influences: Vec<Influences>,
        entries: usize,
    ) -> Check {
        let vertices = mesh.source.positions.len();
        let is_unit = |normal: &Vec3| (normal.length_squared() - 1.0).abs() < 0.01;
        let normals = &mesh.source.normals;
        require(
            normals.len() == vertices && normals.iter().all(is_unit),
            "its normals are impossible",
        )?;
        let is_sound = |own: &Influences| {
            own.entries.iter().all(|&entry| usize::from(entry) < entries)
                && own.weights.iter().map(|&weight| u32::from(weight)).sum::<u32>()
                    == u32::from(FULL_WEIGHT)
                && own.weights[0] > 0
                && own.weights[1..].is_sorted_by(|a, b| a >= b)
        };
        require(
            influences.len() == vertices && influences.iter().all(is_sound),
            "its influences are impossible",
        )?;
        let is_placed = match mesh.palette_entry {
            Some(entry) => (entry as usize) < entries && mesh.source.skin.is_none(),
            None => mesh.source.skin.is_some(),
        };
        require(
            is_placed && usize::from(mesh.part) < limits::PARTS,
            "its matrix or its part does not exist",
        )?;

        let first_morph = self.find_morph(mesh.source.node, 0).unwrap_or(0);
        mesh.morphs = first_morph..first_morph + mesh.morph_offsets.len();
        for (offsets, morph) in mesh.morph_offsets.iter().zip(&mut self.morphs[mesh.morphs.clone()])
        {
            let order = offsets.iter().map(|offset| offset.vertex as usize).chain([vertices]);
            let is_sound = |own: &MorphOffset| are_usable(&[own.position, own.normal]);
            require(
                order.is_sorted_by(|a, b| a < b) && offsets.iter().all(is_sound),
                "a morph target is impossible",
            )?;
            let extents = offsets.iter().map(|offset| offset.position.abs().max_element());
            morph.extent = extents.fold(morph.extent, f32::max);
        }
        mesh.first_vertex = self.influences.len();
        self.influences.extend(influences);
        self.meshes.push(mesh);
        Ok(())
    }
}
