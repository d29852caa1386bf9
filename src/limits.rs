//! The stated limits. Input past one is refused with an error that names it.
//!
//! A later release may raise any of them, so do not size an array by one.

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
pub(crate) const PROGRAM_WORDS: usize = 65_535;
/// Mesh-space blends and procedural steps in a program.
pub const PROGRAM_STEPS: usize = 255;
/// Procedural steps in a blueprint.
pub const STEPS: usize = 32;
/// Joints that one twist or gaze is spread over.
pub const TURN_JOINTS: usize = 16;
/// Joints that a blueprint lets the host override.
pub const OVERRIDES: usize = 128;
/// How many times larger a host's overrides may make any joint, all together.
pub const OVERRIDE_SCALE: f32 = 1e4;
/// An override's translation along any axis, in its parent's or the model's units.
pub const OVERRIDE_DISTANCE: f32 = 1e9;
/// View and shadow volumes that one frame is written for.
pub const VOLUMES: usize = 16;
/// Heights in a height field.
pub const HEIGHTS: usize = 1 << 24;
/// Characters in a crowd.
pub const CHARACTERS: usize = 1 << 22;
/// Links in a chain of characters that are attached to each other.
pub const ATTACHED_DEPTH: usize = 16;
/// Updates from one of a character's turns to the next.
pub const UPDATE_PERIOD: usize = 1_024;
/// Bytes in one file.
pub const FILE_BYTES: usize = 1 << 30;
/// Bytes that any file may decode into, on top of [`EXPANSION`] times its own size.
pub const DECODED_BYTES: usize = 256 << 20;
/// Bytes that each byte of a file may decode into, on top of [`DECODED_BYTES`].
pub const EXPANSION: usize = 64;
/// Texels along a side of a texture. A larger one is left out, with a warning.
pub const TEXTURE_SIDE: usize = 8_192;
/// Bytes in a blueprint, with those that it extends.
pub const BLUEPRINT_BYTES: usize = 4 << 20;
/// Nodes inside one another in a graph, stances in a line of parents, and files that a blueprint extends.
pub const GRAPH_DEPTH: usize = 32;
/// Nodes in a graph, counting a node again for each stance that changes it.
pub const GRAPH_NODES: usize = 16_384;
/// Nodes that one character can have running, fades aside.
pub const LIVE_NODES: usize = 4_096;
/// The highest cap that a blueprint can set on its live blends, or on a step's transitions.
pub const BLENDS: usize = 64;
/// Operators and brackets inside one another in an expression.
pub const EXPRESSION_DEPTH: usize = 64;
/// Operations in an expression, counting each axis of a vector.
pub const EXPRESSION_SIZE: usize = 2_048;
/// Entries in any one table of a blueprint, such as its variables, montages or a machine's states.
pub const ENTRIES: usize = 4_096;
/// Each of these in a blueprint: triggers, slots, tags that states and montages hold, montages
/// with a `when`, endings that rules wait for, marker names, and a machine's conduits.
pub const SIGNALS: usize = 64;
/// Stances in a blueprint, samples in a blend space, and clips that one node picks from.
pub const CHOICES: usize = 255;
/// Requests for one character between two updates.
pub const REQUESTS: usize = 4_096;
/// Windows of a clip.
pub const WINDOWS: usize = 16;
/// Marks that the loops of one clip fire in one step. A step that would pass it moves the clip on as
/// far, but fires the marks of only two loops.
pub const LOOPS_A_STEP: usize = 1 << 20;
/// Marks that loops fire in one step, in all of a crowd. Each character has an even share, for each
/// of its clips, up to [`LOOPS_A_STEP`].
pub const LOOP_EVENTS_A_STEP: usize = 1 << 21;
