//! The compute kernel, specialised so that it holds only what the frames use.

use crate::limits;
use crate::program::{Needs, Outputs};

/// WGSL that skins a vertex from an evaluator's [`Output`](super::Output), and declares the layouts
/// of instances and bounds. Its first lines name the three bindings that it needs.
pub const SKINNING_WGSL: &str = concat!(
    include_str!("../../shaders/skinning.wgsl"),
    include_str!("../../shaders/skinning_host.wgsl")
);

const STAGES: [&str; 16] = [
    include_str!("../../shaders/skinning.wgsl"),
    include_str!("../../shaders/math.wgsl"),
    include_str!("../../shaders/encoding.wgsl"),
    include_str!("../../shaders/bindings.wgsl"),
    include_str!("../../shaders/stack.wgsl"),
    include_str!("../../shaders/cells.wgsl"),
    include_str!("../../shaders/sample.wgsl"),
    include_str!("../../shaders/inertia.wgsl"),
    include_str!("../../shaders/program.wgsl"),
    include_str!("../../shaders/steps.wgsl"),
    include_str!("../../shaders/ground.wgsl"),
    include_str!("../../shaders/feet.wgsl"),
    include_str!("../../shaders/reach.wgsl"),
    include_str!("../../shaders/hierarchy.wgsl"),
    include_str!("../../shaders/bounds.wgsl"),
    include_str!("../../shaders/kernel.wgsl"),
];

/// The pass that turns records into what the kernel reads.
pub(super) const EXPANSION: &str = concat!(
    include_str!("../../shaders/encoding.wgsl"),
    include_str!("../../shaders/motion.wgsl"),
    include_str!("../../shaders/expand.wgsl")
);

/// The most characters that share a workgroup.
pub(super) const MOST_MEMBERS: u32 = 16;

/// Choices that change the kernel's speed and not its results. `throng bench --tune` compares them.
///
/// They are hints about this release's kernel, and a later one may ignore them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tuning {
    /// Threads in a workgroup, from 32 to 256. Characters are packed into them, a thread to a joint.
    pub threads: u32,
    /// How many times more ancestors each hop of the hierarchy covers, from 2 to 64. A higher one
    /// trades barriers for matrix products.
    pub radix: u32,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { threads: 256, radix: 4 }
    }
}

/// Everything that a pipeline is specialised by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub tuning: Tuning,
    pub needs: Needs,
    pub outputs: Outputs,
    /// Some rig has more joints than a workgroup has threads, or some skinned palette more entries.
    pub large_rigs: bool,
    pub given_palettes: bool,
}

impl Variant {
    /// The variant that can pose any frame.
    pub fn general(tuning: Tuning, outputs: Outputs) -> Self {
        let needs = Needs { depth: limits::POSE_STACK as u32, features: u8::MAX };
        Self { tuning, needs, outputs, large_rigs: true, given_palettes: false }
    }

    /// Whether it can do all that `other` can.
    pub fn covers(self, other: Self) -> bool {
        let large_rigs = self.large_rigs || other.large_rigs;
        self == Self { needs: self.needs.union(other.needs), large_rigs, ..other }
    }

    /// Poses under the top one. WGSL has no empty arrays.
    fn below(&self) -> u32 {
        self.needs.depth.max(2) - 1
    }

    /// The words that describe one workgroup. Only a large rig needs the second, for its scratch.
    pub fn group_words(&self) -> usize {
        1 + usize::from(self.large_rigs)
    }

    /// The size of the shader's `ScratchJoint`: the stack, the instruction's address and two cells.
    pub fn scratch_joint_bytes(&self) -> u64 {
        48 * u64::from(1 + self.below()) + 2 * 64 + 16
    }

    /// The kinds of instruction that can be left out, each with whether it is in.
    pub fn instructions(&self) -> [(&'static str, bool); 5] {
        [
            ("MESH_SPACE", Needs::MESH_SPACE),
            ("INERTIA", Needs::INERTIA),
            ("JOINT_STEPS", Needs::JOINT_STEPS),
            ("FEET", Needs::FEET),
            ("REACH", Needs::REACH),
        ]
        .map(|(name, feature)| (name, self.needs.features & feature != 0))
    }

    /// The kernel's WGSL. `coherent` says whether the device has the attribute of that name.
    pub fn source(&self, coherent: bool) -> String {
        let numbers = [
            ("THREADS", self.tuning.threads),
            ("RADIX", self.tuning.radix),
            ("MOST_MEMBERS", MOST_MEMBERS),
            ("DEPTH", self.needs.depth),
            ("BELOW", self.below()),
        ];
        let switches = [
            ("SCALES", self.needs.features & Needs::SCALES != 0),
            ("TIMED_KEYS", self.needs.features & Needs::TIMED_KEYS != 0),
            ("BOUNDS", self.outputs.bounds),
            ("VERTICES", self.outputs.vertices),
            ("PREVIOUS", self.outputs.previous_palettes),
            ("LARGE_RIGS", self.large_rigs),
            ("GIVEN_PALETTES", self.given_palettes),
        ];
        let numbers = numbers.map(|(name, value)| format!("const {name} = {value}u;\n"));
        let switches = self.instructions().into_iter().chain(switches);
        let switches: String =
            switches.map(|(name, value)| format!("const {name} = {value};\n")).collect();
        // Only for a large rig does one thread read storage that another has written.
        let attribute = if coherent && self.large_rigs { "@coherent" } else { "" };
        numbers.concat() + &switches + &STAGES.join("\n").replace("/* coherent */", attribute)
    }
}
