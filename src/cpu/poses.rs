//! The results of evaluating a frame on the CPU.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec3, Vec4};

use crate::asset::ClipId;
use crate::error::{Error, Result};
use crate::math::{Bounds, to_rows};
use crate::program::{Frame, Outputs};

/// One matrix of a palette, from bind space to model space, laid out as on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PaletteMatrix {
    /// Each row holds its translation last.
    pub rows: [Vec4; 3],
}

impl From<Affine3A> for PaletteMatrix {
    fn from(affine: Affine3A) -> Self {
        Self { rows: to_rows(affine) }
    }
}

impl From<PaletteMatrix> for Affine3A {
    fn from(matrix: PaletteMatrix) -> Self {
        let [x, y, z] = matrix.rows;
        Self::from_mat4(Mat4::from_cols(x, y, z, Vec4::W).transpose())
    }
}

/// A morphed and skinned vertex in model space, laid out as on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SkinnedVertex {
    /// In the model's units.
    pub position: Vec3,
    /// Of unit length. +Y where the surface is scaled to nothing.
    pub normal: Vec3,
}

/// One character's results.
#[derive(Clone, Copy, Debug)]
pub struct Pose<'a> {
    palette: &'a [PaletteMatrix],
    bounds: Option<Bounds>,
    vertices: &'a [SkinnedVertex],
}

impl<'a> Pose<'a> {
    /// Its skinning matrices, and those of its sockets.
    pub fn palette(&self) -> &'a [PaletteMatrix] {
        self.palette
    }

    /// A model-space box around every vertex, if bounds were asked for.
    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    /// The vertices of its asset's meshes in order, or none if they were not asked for.
    pub fn vertices(&self) -> &'a [SkinnedVertex] {
        self.vertices
    }
}

/// The results of a frame, in the order of [`Frame::instances`].
#[derive(Debug, Default)]
pub struct Poses {
    outputs: Outputs,
    /// The height field that held poses stood on.
    ground: Option<u64>,
    /// One for each pose. Characters that share a pose have one between them.
    places: Vec<Place>,
    /// The index of each character's place.
    place_of: Vec<u32>,
    /// The place of each shared pose, by its asset, clip and number.
    shared: HashMap<(u32, ClipId, u32), u32>,
    palettes: Vec<PaletteMatrix>,
    bounds: Vec<Bounds>,
    vertices: Vec<SkinnedVertex>,
}

/// Where a character is in its frame, and where its results go.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub batch: u32,
    pub index: u32,
    palette: Range<usize>,
    vertices: Range<usize>,
    stamp: u32,
    /// Whether those results are already there, from the same held program.
    pub done: bool,
}

impl Place {
    /// How many matrices its palette has.
    pub fn palette_len(&self) -> usize {
        self.palette.len()
    }
}

/// The memory for some consecutive characters' results. What was not asked for is empty.
pub(crate) struct Results<'a> {
    pub palettes: &'a mut [PaletteMatrix],
    pub bounds: &'a mut [Bounds],
    pub vertices: &'a mut [SkinnedVertex],
    /// The size of the whole frame's results.
    pub frame_bytes: usize,
}

impl Results<'_> {
    /// Takes the share of the first characters, which are at `places`.
    #[inline]
    pub fn split_off(&mut self, places: &[Place]) -> Self {
        fn front<'a, T>(all: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            all.split_off_mut(..count).unwrap_or_default()
        }
        let (first, last) = (&places[0], &places[places.len() - 1]);
        Self {
            frame_bytes: self.frame_bytes,
            palettes: front(&mut self.palettes, last.palette.end - first.palette.start),
            bounds: front(&mut self.bounds, places.len()),
            vertices: front(&mut self.vertices, last.vertices.end - first.vertices.start),
        }
    }
}

impl Poses {
    /// How many characters were posed.
    pub fn len(&self) -> usize {
        self.place_of.len()
    }

    /// Whether nobody was posed.
    pub fn is_empty(&self) -> bool {
        self.place_of.is_empty()
    }

    /// The results of the frame's character with this index.
    pub fn get(&self, index: usize) -> Option<Pose<'_>> {
        self.place_of.get(index).map(|&place| self.pose(place as usize))
    }

    /// Each character's results.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Pose<'_>> {
        self.place_of.iter().map(|&place| self.pose(place as usize))
    }

    fn pose(&self, index: usize) -> Pose<'_> {
        let place = &self.places[index];
        Pose {
            palette: &self.palettes[place.palette.clone()],
            bounds: self.bounds.get(index).copied(),
            vertices: &self.vertices[place.vertices.clone()],
        }
    }

    /// Makes room for the results of `frame`.
    pub(crate) fn lay_out(
        &mut self,
        frame: &Frame,
        outputs: Outputs,
    ) -> Result<(&[Place], Results<'_>)> {
        let ground = frame.ground().map(|ground| ground.id);
        if (self.outputs, self.ground) != (outputs, ground) {
            (self.outputs, self.ground) = (outputs, ground);
            self.places.clear();
        }
        let (matrices, vertices) = self.assign_places(frame);
        self.bounds.resize(if outputs.bounds { self.places.len() } else { 0 }, Bounds::EMPTY);
        if let Err(error) =
            resize(&mut self.palettes, matrices).and(resize(&mut self.vertices, vertices))
        {
            self.places.clear();
            self.place_of.clear();
            return Err(error);
        }
        Ok((
            &self.places,
            Results {
                frame_bytes: size_of_val(&self.palettes[..]) + size_of_val(&self.vertices[..]),
                palettes: &mut self.palettes,
                bounds: &mut self.bounds,
                vertices: &mut self.vertices,
            },
        ))
    }

    /// Gives each character a place, and returns how many matrices and vertices they take.
    fn assign_places(&mut self, frame: &Frame) -> (usize, usize) {
        self.place_of.clear();
        self.shared.clear();
        let (mut used, mut matrices, mut vertices) = (0, 0, 0);
        for (batch, characters) in (0..).zip(frame.batches()) {
            for (index, (entry, record)) in (0..).zip(characters.characters()) {
                let pose = record.shared.map(|it| (record.asset, it.clip, entry.age as u32));
                let number = pose.map_or(used, |pose| *self.shared.entry(pose).or_insert(used));
                self.place_of.push(number);
                if number < used {
                    continue;
                }
                used += 1;
                if self.places.len() < used as usize {
                    self.places.push(Place::default());
                }
                let asset = &frame.assets()[record.asset as usize];
                // With 32 bits these can overflow, which must end as a lack of memory.
                let palette = matrices..usize::saturating_add(matrices, asset.palette_len());
                let skinned_count = if self.outputs.vertices { asset.vertex_count() } else { 0 };
                let skinned = vertices..usize::saturating_add(vertices, skinned_count);
                (matrices, vertices) = (palette.end, skinned.end);
                let (place, stamp) = (&mut self.places[number as usize], record.header.stamp);
                let done = stamp != 0
                    && (stamp, &palette, &skinned)
                        == (place.stamp, &place.palette, &place.vertices);
                *place = Place { batch, index, palette, vertices: skinned, stamp, done };
            }
        }
        self.places.truncate(used as usize);
        (matrices, vertices)
    }
}

fn resize<T: Pod>(results: &mut Vec<T>, count: usize) -> Result<()> {
    results.try_reserve(count.saturating_sub(results.len())).map_err(|_| {
        Error::OutOfMemory(format!(
            "{} MB of the frame's results",
            count / 1_000_000 * size_of::<T>()
        ))
    })?;
    results.resize(count, T::zeroed());
    Ok(())
}
