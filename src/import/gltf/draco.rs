//! Primitives compressed by `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

use super::accessor::Component;
use super::buffers::Buffers;
use super::schema::{Accessor, Draco};
use crate::limits;

pub(super) struct Decoded<'a> {
    extension: &'a Draco,
    mesh: Mesh,
}

impl<'a> Decoded<'a> {
    pub fn new(extension: &'a Draco, buffers: &Buffers) -> Result<Self, String> {
        let (stream, _) = buffers.view(extension.buffer_view)?;
        // A face takes about this many bytes of tables while it is decoded.
        let faces = buffers.budget.left() / 128;
        let limits = DecodeLimits::default()
            .with_max_points(limits::VERTICES as u64)
            .with_max_faces(faces.min(2 * limits::VERTICES as u64))
            .with_max_decoded_bytes(buffers.budget.left());
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh)
            .map_err(|error| format!("its Draco data is broken: {error}"))?;
        buffers.budget.spend(mesh.num_faces(), size_of::<[u32; 3]>())?;
        Ok(Self { extension, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    pub fn holds(&self, name: &str) -> bool {
        self.extension.attributes.contains_key(name)
    }

    /// The numbers of an attribute that it [holds](Self::holds), `width` to a vertex.
    pub fn floats(
        &self,
        name: &str,
        accessor: &Accessor,
        width: usize,
        buffers: &Buffers,
    ) -> Result<Vec<f32>, String> {
        let id = self.extension.attributes[name].0 as u32;
        let attribute = self.mesh.attribute_by_unique_id(id);
        let attribute = attribute.filter(|found| usize::from(found.num_components()) == width);
        let attribute = attribute
            .ok_or_else(|| format!("its Draco data has no attribute {id} of {width} numbers"))?;
        buffers.budget.spend(self.mesh.num_points(), width * size_of::<f32>())?;
        let mut numbers = attribute.read_f32s(self.mesh.num_points(), width);
        if accessor.normalized && attribute.data_type() != DataType::Float32 {
            let component = Component::from_code(accessor.component_type)?;
            numbers.iter_mut().for_each(|number| *number = component.normalize(*number));
        }
        Ok(numbers)
    }
}
