//! The palette's entries: which joint each matrix follows, and from what offset.

use std::collections::HashMap;

use glam::{Affine3A, Vec3A, Vec4};

use super::{JointDetail, JointId, Rig};
use crate::math::{Bounds, to_rows};

/// One matrix of the palette: its joint's model-space matrix times `offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding {
    pub joint: JointId,
    /// The inverse bind matrix, a rigid mesh's place under its joint, or a socket's.
    pub offset: Affine3A,
    /// The same offset, as the fast evaluators load it.
    pub rows: [Vec4; 3],
}

impl Binding {
    fn new(joint: JointId, offset: Affine3A) -> Self {
        Self { joint, offset, rows: to_rows(offset) }
    }
}

/// The bind-space box around the vertices that one entry moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hull {
    pub center: Vec3A,
    /// Negative if the entry moves no vertex.
    pub half_size: Vec3A,
    /// Whether morph targets can push vertices out of it.
    pub morphs: bool,
}

impl Hull {
    pub fn new(bounds: Bounds, morphs: bool) -> Self {
        if bounds.is_empty() {
            return Self { center: Vec3A::ZERO, half_size: Vec3A::NEG_ONE, morphs };
        }
        let (min, max) = (Vec3A::from(bounds.min), Vec3A::from(bounds.max));
        Self { center: (min + max) * 0.5, half_size: (max - min) * 0.5, morphs }
    }

    pub fn is_empty(&self) -> bool {
        self.half_size.x < 0.0
    }

    /// The box after morph targets have moved vertices by up to `reach` along each axis.
    pub fn grown(self, reach: f32) -> Self {
        if self.morphs { Self { half_size: self.half_size + reach, ..self } } else { self }
    }

    /// The furthest that `matrix` puts any of its points from the origin, or a little more.
    pub fn furthest(&self, matrix: &Affine3A) -> f32 {
        let spread = matrix.matrix3.abs() * self.half_size;
        (matrix.transform_point3a(self.center).abs() + spread).length()
    }
}

/// Collects the distinct pairs of joint and offset.
#[derive(Clone, Debug, Default)]
pub(crate) struct PaletteBuilder {
    pub bindings: Vec<Binding>,
    known: HashMap<(JointId, [u32; 12]), u32>,
}

impl PaletteBuilder {
    pub fn entry(&mut self, joint: JointId, offset: Affine3A) -> u32 {
        *self.known.entry((joint, offset.to_cols_array().map(f32::to_bits))).or_insert_with(|| {
            self.bindings.push(Binding::new(joint, offset));
            self.bindings.len() as u32 - 1
        })
    }

    /// The entry of a skin's joint or a rigid mesh's node, each of which the rig anchors.
    pub fn node_entry(&mut self, rig: &Rig, node: usize, offset: Affine3A) -> u32 {
        let (joint, anchor) = rig.anchor(node).expect("the rig has a joint at or above the node");
        self.entry(joint, anchor * offset)
    }

    /// The bindings of each [`JointDetail`], in which dropped joints' entries follow a posed ancestor.
    pub fn for_each_detail(&self, rig: &Rig) -> [Vec<Binding>; 3] {
        JointDetail::ALL.map(|detail| {
            let lift = |mut binding: Binding| {
                while binding.joint.index() >= rig.posed_joints(detail)
                    && let Some(parent) = rig.parent(binding.joint)
                {
                    let offset = rig.rest(binding.joint).to_affine() * binding.offset;
                    binding = Binding::new(parent, offset);
                }
                binding
            };
            self.bindings.iter().copied().map(lift).collect()
        })
    }
}
