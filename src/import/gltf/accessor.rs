//! Reads accessors of any component type: packed, strided, sparse or absent.

use bytemuck::Pod;

use super::buffers::Buffers;
use super::item;
use super::schema::{Accessor, Sparse};
use crate::import::text::Whole;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    pub fn from_code(Whole(code): Whole) -> Result<Self, String> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(format!("{code} is no component type")),
        })
    }

    fn for_indices(code: Whole) -> Result<Self, String> {
        match Self::from_code(code)? {
            unsigned @ (Self::U8 | Self::U16 | Self::U32) => Ok(unsigned),
            _ => Err(format!("indices must be unsigned integers, not of type {}", code.0)),
        }
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// A double holds every component exactly.
    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => bytes[0].cast_signed().into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            Self::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        }
    }

    pub fn normalize(self, number: f32) -> f32 {
        match self {
            Self::I8 => (number / 127.0).max(-1.0),
            Self::U8 => number / 255.0,
            Self::I16 => (number / 32_767.0).max(-1.0),
            Self::U16 => number / 65_535.0,
            Self::U32 => number / u32::MAX as f32,
            Self::F32 => number,
        }
    }
}

impl Accessor {
    /// The numbers in one element.
    pub fn width(&self) -> Result<usize, String> {
        match self.shape.as_str() {
            "SCALAR" => Ok(1),
            "VEC2" => Ok(2),
            "VEC3" => Ok(3),
            "VEC4" => Ok(4),
            "MAT4" => Ok(16),
            other => Err(format!("its type, {other}, is of no use here")),
        }
    }

    pub fn require_width(&self, wanted: usize) -> Result<(), String> {
        if self.width()? == wanted {
            return Ok(());
        }
        Err(format!("its type is {}, where {wanted} numbers an element are needed", self.shape))
    }
}

/// Elements that are known to lie within their bytes.
struct Elements<'a> {
    bytes: &'a [u8],
    component: Component,
    width: usize,
    stride: usize,
    count: usize,
}

impl<'a> Elements<'a> {
    fn new(
        (bytes, stride): (&'a [u8], usize),
        Whole(offset): Whole,
        component: Component,
        width: usize,
        count: usize,
    ) -> Result<Self, String> {
        let size = component.size() * width;
        let stride = if stride == 0 { size } else { stride };
        if stride < size {
            return Err(format!("its elements of {size} bytes overlap at a stride of {stride}"));
        }
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let held = bytes.len();
        let bytes = bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            format!("{count} elements from byte {offset} pass the end of a view of {held} bytes")
        })?;
        Ok(Self { bytes, component, width, stride, count })
    }

    fn copy<T>(&self, element: usize, into: &mut [T], convert: impl Fn(f64) -> T) {
        let numbers = self.bytes[element * self.stride..].chunks_exact(self.component.size());
        for (slot, bytes) in into.iter_mut().zip(numbers) {
            *slot = convert(self.component.read(bytes));
        }
    }
}

impl Buffers<'_> {
    pub fn accessor(&self, index: Whole) -> Result<&Accessor, String> {
        item("accessor", &self.document.accessors, index)
    }

    /// Elements made of `f32`s, such as `Vec3`.
    pub fn read<T: Pod>(&self, index: Whole) -> Result<Vec<T>, String> {
        let accessor = self.accessor(index)?;
        let read = || {
            accessor.require_width(size_of::<T>() / size_of::<f32>())?;
            let component = Component::from_code(accessor.component_type)?;
            let numbers =
                self.numbers(accessor, component, |number| match accessor.normalized {
                    true => component.normalize(number as f32),
                    false => number as f32,
                })?;
            Ok(bytemuck::pod_collect_to_vec(&numbers))
        };
        read().map_err(|cause: String| format!("accessor {}: {cause}", index.0))
    }

    pub fn indices(&self, index: Whole) -> Result<Vec<u32>, String> {
        let accessor = self.accessor(index)?;
        let read = || {
            accessor.require_width(1)?;
            self.numbers(accessor, Component::for_indices(accessor.component_type)?, |n| n as u32)
        };
        read().map_err(|cause| format!("accessor {}: {cause}", index.0))
    }

    fn numbers<T: Copy + Default>(
        &self,
        accessor: &Accessor,
        component: Component,
        convert: impl Fn(f64) -> T + Copy,
    ) -> Result<Vec<T>, String> {
        let (count, width) = (accessor.count.0, accessor.width()?);
        let in_view =
            |view| Elements::new(self.view(view)?, accessor.byte_offset, component, width, count);
        let dense = accessor.buffer_view.map(in_view).transpose()?;
        self.budget.spend(count, width * size_of::<T>())?;
        let mut numbers = vec![T::default(); count * width];
        if let Some(dense) = dense {
            for (element, into) in numbers.chunks_exact_mut(dense.width).enumerate() {
                dense.copy(element, into, convert);
            }
        }
        if let Some(sparse) = &accessor.sparse {
            let (places, values) = self.sparse(sparse, component, width)?;
            for element in 0..places.count {
                let place = places.component.read(&places.bytes[element * places.stride..]);
                let into = numbers.chunks_exact_mut(width).nth(place as usize);
                let into = into.ok_or_else(|| format!("sparse index {place} is past its end"))?;
                values.copy(element, into, convert);
            }
        }
        Ok(numbers)
    }

    /// A sparse accessor's indices and values.
    fn sparse(
        &self,
        Sparse { count, indices, values }: &Sparse,
        component: Component,
        width: usize,
    ) -> Result<(Elements<'_>, Elements<'_>), String> {
        let packed = |view| self.view(view).map(|(bytes, _)| (bytes, 0));
        let index_type = Component::for_indices(indices.component_type)?;
        self.budget.spend(count.0, width)?;
        Ok((
            Elements::new(
                packed(indices.buffer_view)?,
                indices.byte_offset,
                index_type,
                1,
                count.0,
            )?,
            Elements::new(
                packed(values.buffer_view)?,
                values.byte_offset,
                component,
                width,
                count.0,
            )?,
        ))
    }
}
