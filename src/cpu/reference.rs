//! The plain definition of what a program computes: one joint and one vertex at a time.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};

use super::poses::{Place, Results};
use super::steps::{self, MeshRotations};
use super::{PaletteMatrix, SkinnedVertex};
use crate::asset::{Asset, AssetMesh, JointId, Space};
use crate::math::{Bounds, Transform};
use crate::program::encoding::{ActiveMorphs, Combine, Instruction, Layer, PackedSample, Source};
use crate::program::{Character, Frame};

/// A skinned normal whose squared length is under this has no direction.
pub(super) const LEAST_NORMAL: f32 = 1e-30;

pub(super) fn evaluate(frame: &Frame, places: &[Place], mut results: Results) {
    let (mut machine, mut joints, mut matrices) = (Machine::default(), Vec::new(), Vec::new());
    let mut words = Vec::new();
    for place in places {
        let own = results.split_off(std::slice::from_ref(place));
        let character = frame.character(
            &frame.batches()[place.batch as usize],
            place.index as usize,
            &mut words,
        );
        let (asset, rig) = (character.asset, character.asset.rig());
        joints.clear();
        joints.extend(rig.joints().take(rig.posed_joints(character.detail)));
        rig.model_matrices(&machine.run(&character, &joints)[..joints.len()], &mut matrices);
        for (matrix, binding) in
            own.palettes.iter_mut().zip(&asset.bindings[character.detail as usize])
        {
            *matrix = (matrices[binding.joint.index()] * binding.offset).into();
        }
        if let [bounds] = own.bounds {
            *bounds = palette_bounds(asset, own.palettes, character.morphs.reach);
        }
        if !own.vertices.is_empty() {
            skin(&character, own.palettes, own.vertices);
        }
    }
}

/// Runs programs. It keeps its memory between them, and nothing else.
#[derive(Clone, Debug, Default)]
pub(crate) struct Machine {
    stack: Vec<Vec<Transform>>,
    mesh_rotations: MeshRotations,
}

impl Machine {
    /// The local pose of `joints`, which must be sorted, and include their own ancestors and every
    /// joint that a step names. The other joints' entries mean nothing.
    pub fn run(&mut self, character: &Character, joints: &[JointId]) -> &[Transform] {
        let mut depth = 0;
        for instruction in character.instructions.clone() {
            match instruction {
                Instruction::Layer(layer) => {
                    depth = self.layer(character.asset, layer, depth, joints)
                }
                Instruction::Step(step) => {
                    steps::apply(step, character, &mut self.stack[depth - 1][..])
                }
                Instruction::Inertialize(decay) => {
                    let (pose, Some(offsets)) = (&mut self.stack[depth - 1], character.offsets)
                    else {
                        continue;
                    };
                    joints.iter().for_each(|&joint| {
                        pose[joint.index()] = offsets.apply(joint, decay, pose[joint.index()])
                    });
                }
            }
        }
        &self.stack[0]
    }

    /// Returns the new depth of the stack.
    fn layer(&mut self, asset: &Asset, layer: Layer, depth: usize, joints: &[JointId]) -> usize {
        let top = if matches!(layer.source, Source::Pop) { depth - 1 } else { depth };
        self.stack.resize_with(self.stack.len().max(top + 1), Vec::new);
        let (below, upper) = self.stack.split_at_mut(top);
        let upper = &mut upper[0];
        upper.resize(asset.rig().len(), Transform::IDENTITY);
        for &joint in joints {
            upper[joint.index()] = match layer.source {
                Source::Samples(samples) => mix(asset, samples, joint),
                Source::Rest => asset.rig().rest(joint),
                Source::Identity => Transform::IDENTITY,
                Source::Copy(under) => below[top - 1 - under][joint.index()],
                Source::Pop => break,
            };
        }
        if layer.combine == Combine::Push {
            return top + 1;
        }
        let base = &mut below[top - 1];
        for joint in joints.iter().map(|joint| joint.index()) {
            let weight = layer.weight * layer.mask.map_or(1.0, |mask| asset.mask(mask)[joint]);
            if weight > 0.0 {
                let blend =
                    if layer.combine == Combine::Cover { Transform::lerp } else { Transform::add };
                let blended = blend(base[joint], upper[joint], weight);
                let rotation = if layer.space == Space::Local {
                    blended.rotation
                } else {
                    base[joint].rotation
                };
                base[joint] = Transform { rotation, ..blended };
            }
        }
        if layer.space == Space::Mesh {
            self.mesh_rotations.blend(
                asset,
                layer,
                joints.iter().copied(),
                &mut base[..],
                &upper[..],
            );
        }
        top
    }
}

/// The weighted sum of the samples, each rotation taken on the side of the sum so far.
fn mix(asset: &Asset, samples: &[PackedSample], joint: JointId) -> Transform {
    let (mut translation, mut rotation, mut scale) =
        (Vec3::ZERO, Quat::from_vec4(Vec4::ZERO), Vec3::ZERO);
    for sample in samples {
        let clip = asset.packed_clip(sample.clip);
        let local = clip.sample(asset.rig(), joint, clip.interval(sample.position));
        let side = if rotation.dot(local.rotation) < 0.0 { -1.0 } else { 1.0 };
        translation += local.translation * sample.weight;
        rotation += local.rotation * (side * sample.weight);
        scale += local.scale * sample.weight;
    }
    Transform { translation, rotation: rotation.normalize(), scale }
}

/// A skinned vertex is a convex mix of points inside its entries' boxes, so their union holds it.
#[inline(always)]
pub(super) fn palette_bounds(asset: &Asset, palette: &[PaletteMatrix], morph_reach: f32) -> Bounds {
    let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
    for (&matrix, hull) in palette.iter().zip(&asset.hulls).filter(|(_, hull)| !hull.is_empty()) {
        let matrix = Affine3A::from(matrix);
        let center = matrix.transform_point3a(hull.center);
        let spread = matrix.matrix3.abs() * hull.grown(morph_reach).half_size;
        (min, max) = (min.min(center - spread), max.max(center + spread));
    }
    Bounds { min: min.into(), max: max.into() }
}

fn skin(character: &Character, palette: &[PaletteMatrix], skinned: &mut [SkinnedVertex]) {
    let geometry = &character.asset.geometry;
    for mesh in &geometry.meshes {
        for vertex in 0..mesh.source.positions.len() {
            let mut rows = [Vec4::ZERO; 3];
            for (entry, weight) in geometry.influences[mesh.first_vertex + vertex].iter() {
                rows.iter_mut()
                    .zip(palette[entry].rows)
                    .for_each(|(sum, row)| *sum += row * weight);
            }
            let matrix = Affine3A::from(PaletteMatrix { rows });
            let [position, normal] = morphed(mesh, character.morphs, vertex);
            let normal =
                if character.shears { signed_cofactors(matrix.matrix3) } else { matrix.matrix3 }
                    * normal;
            let normal =
                if normal.length_squared() > LEAST_NORMAL { normal.normalize() } else { Vec3::Y };
            skinned[mesh.first_vertex + vertex] =
                SkinnedVertex { position: matrix.transform_point3(position), normal };
        }
    }
}

/// A vertex's bind-space position and normal.
fn morphed(mesh: &AssetMesh, morphs: ActiveMorphs, vertex: usize) -> [Vec3; 2] {
    let (mut position, mut normal) = (mesh.source.positions[vertex], mesh.source.normals[vertex]);
    for active in
        morphs.targets.iter().filter(|active| mesh.morphs.contains(&(active.morph as usize)))
    {
        let offsets = &mesh.morph_offsets[active.morph as usize - mesh.morphs.start];
        if let Ok(found) = offsets.binary_search_by_key(&vertex, |offset| offset.vertex as usize) {
            position += offsets[found].position * active.weight;
            normal += offsets[found].normal * active.weight;
        }
    }
    [position, normal]
}

/// Turns normals as the inverse transpose does, with no inverse.
fn signed_cofactors(matrix: Mat3A) -> Mat3A {
    let (x, y, z) = (matrix.x_axis, matrix.y_axis, matrix.z_axis);
    Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y))
        * if matrix.determinant() < 0.0 { -1.0 } else { 1.0 }
}
