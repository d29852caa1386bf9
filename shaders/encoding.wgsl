// The words of instances and programs, as `program/encoding.rs` and `gpu/upload.rs` write them.

const FIRST_INSTANCE = 64u;
const INSTANCE_WORDS = 20u;
// In an instance's flags: it was posed, where it is now, in the evaluator's last frame.
const CONTINUES = 8u;

const OPCODE = 7u;
const OP_LAYER = 0u;
const OP_INERTIALIZE = 1u;
const OP_TURN = 2u;
const OP_OVERRIDE = 3u;
const OP_FEET = 4u;
const OP_REACH = 5u;

const COMBINE = 24u;
const COMBINE_PUSH = 0u;
const COMBINE_COVER = 8u;
const IN_MESH_SPACE = 32u;

const SOURCE = 448u;
const FROM_SAMPLES = 0u;
const FROM_REST = 64u;
const FROM_IDENTITY = 128u;
const FROM_POP = 192u;
const FROM_COPY = 256u;

const COUNT_SHIFT = 9u;
const MOST_COUNT = 1023u;
const TARGET_SHIFT = 19u;

const SAMPLE_POSITION = 1u;
const SAMPLE_WEIGHT = 2u;
const SAMPLE_WORDS = 3u;

const DECAY_OFFSET_WEIGHT = 1u;
const DECAY_RATE_WEIGHT = 2u;
const DECAY_WORDS = 3u;

fn count_of(head: u32) -> u32 {
    return (head >> COUNT_SHIFT) & MOST_COUNT;
}

fn target_of(head: u32) -> u32 {
    return head >> TARGET_SHIFT;
}

fn layer_words(head: u32) -> u32 {
    return 2u + select(0u, count_of(head) * SAMPLE_WORDS, (head & SOURCE) == FROM_SAMPLES);
}
