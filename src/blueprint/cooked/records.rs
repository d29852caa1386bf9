//! The records of a cooked file, which are stored data: every later release must read them.
//!
//! A record may gain fields at its end, and nothing else may change. A test holds them to
//! `tests/fixtures/cooked-1/layout.txt`. They describe a model and its clips, and no layout of an
//! evaluator, a GPU or a compiled graph. Items of an [`Array`] are little-endian, with no padding.

use glam::{Vec2, Vec3, Vec4};

use super::values::{Array, List, Packed, Text};
use crate::asset::{Influences, MorphOffset, StoredChannel};
use crate::graph::snapshot::wire::{Damage, Reader, Wire, Writer, records};

// These are stored as they lie in memory.
const _: () = assert!(size_of::<Influences>() == 32 && size_of::<MorphOffset>() == 28);
const _: () = assert!(size_of::<StoredChannel>() == 32);

records! {
    struct Kind<'a> {
        name: Text,
        is_bare: bool,
        is_for_server: bool,
        /// As JSON, with each `"auto"` filled in.
        blueprint: Array<u8>,
        nodes: List<Node>,
        skins: List<Skin>,
        humanoid: List<(Text, usize)>,
        expressions: List<Expression>,
        animations: List<Animation>,
        rig: Rig,
        meshes: List<Mesh>,
        materials: List<Material>,
        textures: List<Texture<'a>>,
        /// The error of each detail level after the first, as a share of the model's diagonal.
        level_errors: Array<f32>,
        clips: List<Clip>,
        legs: List<Legs>,
        winding: Option<Winding>,
    }

    struct Node {
        name: Text,
        parent: Option<usize>,
        translation: Vec3,
        rotation: [f32; 4],
        scale: Vec3,
        /// At rest, the corners of the box around the vertices that it moves more than any other does.
        vertex_bounds: Option<(Vec3, Vec3)>,
    }

    struct Skin {
        nodes: Array<u32>,
        /// Four columns of three.
        inverse_binds: Array<[f32; 12]>,
        palette_entries: Array<u32>,
    }

    struct Expression {
        name: Text,
        /// A node, the index of one of its morph targets, and that target's full weight.
        targets: Vec<(usize, (usize, f32))>,
        suppresses_blink: bool,
        is_binary: bool,
        /// For the mouth, the blink and the gaze: 0 for none, 1 to block and 2 to blend.
        overrides: [u8; 3],
    }

    struct Animation {
        name: Text,
        start: f32,
        end: f32,
        /// Some of the nodes that it keys, each with 0 for its transform, 1 for a morph target or 2
        /// for an expression. Each such pair of the model is in some animation's list.
        keyed: Vec<(usize, u8)>,
    }

    struct Rig {
        /// Each joint's node, parents first.
        nodes: Array<u32>,
        reach: Array<f32>,
        /// How many joints are posed at full, medium and low detail.
        posed: [usize; 3],
        diagonal: f32,
        /// The joint and the offset of each matrix that a vertex can follow.
        palette_joints: Array<u16>,
        palette_offsets: Array<[f32; 12]>,
    }

    struct Mesh {
        name: Text,
        node: usize,
        primitive: usize,
        skin: Option<usize>,
        palette_entry: Option<u32>,
        part: u8,
        positions: Array<Vec3>,
        normals: Array<Vec3>,
        /// Eight palette entries and then their eight weights, of 16 bits each.
        influences: Array<Influences>,
        indices: Array<u32>,
        morph_targets: Vec<MorphTarget>,
        material: Option<usize>,
        flat_shaded: bool,
        tangents: Array<Vec4>,
        uvs: Array<Vec2>,
        second_uvs: Array<Vec2>,
        colors: Array<[f32; 4]>,
        /// The triangles of each detail level, numbered among the vertices of all meshes.
        levels: Vec<Array<u32>>,
    }

    struct MorphTarget {
        name: Text,
        rest_weight: f32,
        /// A vertex, and the offsets of its position and its normal.
        offsets: Array<MorphOffset>,
    }

    struct Material {
        name: Text,
        base_color: [f32; 4],
        texture: Option<usize>,
        alpha_cutoff: f32,
        double_sided: bool,
        unlit: bool,
        metallic: f32,
        roughness: f32,
        metallic_roughness_map: Option<TextureMap>,
        normal_map: Option<TextureMap>,
        normal_scale: f32,
        occlusion_map: Option<TextureMap>,
        occlusion_strength: f32,
        emissive: [f32; 3],
        emissive_map: Option<TextureMap>,
    }

    struct TextureMap {
        texture: usize,
        uses_second_uvs: bool,
        /// Three columns of two.
        transform: [f32; 6],
    }

    struct Texture<'a> {
        width: u32,
        height: u32,
        nearest: bool,
        clamp: bool,
        /// For each axis: 0 to repeat, 1 to mirror and 2 to clamp.
        wrap: [u8; 2],
        rgba: Packed<'a>,
        /// The smaller levels one after another, for each way that it is read.
        linear_mipmaps: Packed<'a>,
        color_mipmaps: Packed<'a>,
    }

    /// [`StoredClip`](crate::asset::StoredClip) describes most of these.
    struct Clip {
        animation: usize,
        additive: Option<Additive>,
        root_joint: Option<u32>,
        vertical: bool,
        recenter: bool,
        intervals: usize,
        far_keys: bool,
        shears: bool,
        max_error: f32,
        channels: Array<StoredChannel>,
        keys: Array<[i16; 3]>,
        times: Array<f32>,
        values: Array<[f32; 4]>,
        root_keys: Array<Vec4>,
        root_heights: Array<f32>,
        weights: Vec<WeightTrack>,
    }

    struct Additive {
        is_in_mesh_space: bool,
        is_from_rest: bool,
        /// An animation and a time. With neither this nor the rest pose, it is the first frame.
        from_pose: Option<(usize, f32)>,
    }

    struct WeightTrack {
        /// Among the model's morph targets and then its expressions.
        weight: usize,
        /// 0 for steps, 1 for linear and 2 for cubic.
        interpolation: u8,
        times: Array<f32>,
        values: Array<f32>,
    }

    struct Legs {
        joints: Array<[u16; 3]>,
        poles: Array<Vec3>,
        /// For each clip, unless strides were not measured.
        strides: Vec<Strides>,
    }

    struct Strides {
        steps_a_frame: f32,
        /// The same number for each leg, leg after leg.
        keys: Array<Vec4>,
    }

    struct Winding {
        joints: Array<u16>,
        poses: Array<[u8; 2]>,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_released_record_has_only_grown_at_its_end() {
        let plain = |line: &str| line.replace("<'a>", "").replace([' ', '\n'], "");
        let current: Vec<String> = super::RECORDS.iter().map(|record| plain(record)).collect();
        for line in include_str!("../../../tests/fixtures/cooked-1/layout.txt").lines() {
            assert!(current.iter().any(|now| now.starts_with(&plain(line))), "changed: {line}");
        }
    }
}
