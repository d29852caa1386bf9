//! The stated limits. Input past one is refused with an error that names it.

/// Joints in a rig, counting the ancestors of its joints.
pub const JOINTS: usize = 2_048;
/// Nodes in a model.
pub const NODES: usize = 65_536;
/// Matrices in one character's palette.
pub const PALETTE: usize = 16_384;
/// Joints that move one vertex.
pub const INFLUENCES: usize = 8;
/// Vertices in a model.
pub const VERTICES: usize = 4_194_304;
/// Morph targets of a mesh.
pub const MORPH_TARGETS: usize = 256;
/// Morph targets of all the meshes of a model.
pub const MODEL_MORPH_TARGETS: usize = 16_384;
/// Bytes of a rig's stored clips.
pub const CLIP_BYTES: usize = 1 << 30;
/// Clips of a rig.
pub const CLIPS: usize = 4_096;
/// Masks of a rig.
pub const MASKS: usize = 4_096;
/// Parts of a model that can be hidden one by one.
pub const PARTS: usize = 64;
/// Legs that one IK step plants.
pub const LEGS: usize = 16;
/// Layers in one stack of layers.
pub const LAYERS: usize = 64;
/// Poses that a program holds at once, which follows how deeply a graph nests.
pub const POSE_STACK: usize = 8;
/// Words of four bytes in a program.
pub const PROGRAM_WORDS: usize = 65_535;
/// Mesh-space blends and procedural steps in a program.
pub const PROGRAM_STEPS: u32 = 255;
/// Heights in a height field.
pub const HEIGHTS: usize = 1 << 24;
/// Characters in a crowd.
pub const CHARACTERS: usize = 1 << 22;
/// Bytes in one file.
pub const FILE_BYTES: usize = 1 << 30;
/// Bytes that any file may decode into, on top of [`EXPANSION`] times its own size.
pub const DECODED_BYTES: usize = 256 << 20;
/// Bytes that each byte of a file may decode into, on top of [`DECODED_BYTES`].
pub const EXPANSION: usize = 64;
/// Texels along a side of a texture. A larger one is left out, with a warning.
pub const TEXTURE_SIDE: usize = 8_192;
