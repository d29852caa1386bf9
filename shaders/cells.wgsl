// Cells: how the threads of a character read each other's joints.
//
// Each joint has one cell, and a barrier separates every write of it from other threads' reads.
// A rig with more joints than the workgroup has threads is posed in several passes. It keeps its
// cells in `scratch`, along with the state of each joint while its thread works on another.

// At a step, the rows are the joint's translation, rotation and scale. At a mesh-space layer, they
// are the layer's rotation, the joint's own, and its mask weight. In the hierarchy, they are a
// matrix from the joint's space to that of `link`.
struct Cell {
    rows: mat3x4<f32>,
    // The cell of an ancestor, or NO_JOINT.
    link: u32,
}

struct ScratchJoint {
    state: JointState,
    cell: Cell,
    // What the cell becomes once every thread has read it.
    next_cell: Cell,
}

// One for each thread, and then one for the hierarchy's identity matrix.
var<workgroup> cell_rows: array<mat3x4<f32>, THREADS + 1u>;
var<workgroup> cell_links: array<u32, THREADS + 1u>;

// The cell of joint 0 of this thread's character.
var<private> first_cell: u32;

fn in_scratch() -> bool {
    return LARGE_RIGS && group.scratch != NO_JOINT;
}

fn first_cell_of(member: u32) -> u32 {
    return select(small_product(member, group.lanes), group.scratch, in_scratch());
}

// Whether the pass that starts at joint `first` is the last. Every thread makes every pass, because
// FXC refuses a barrier after a loop whose count differs between threads.
fn is_last_pass(first: u32) -> bool {
    return !LARGE_RIGS || first + THREADS >= group.joints;
}

fn save_state(joint: u32) {
    if in_scratch() {
        scratch[first_cell + joint].state = state;
    }
}

fn load_state(joint: u32) {
    if in_scratch() {
        state = scratch[first_cell + joint].state;
    }
}

fn cell_of(joint: u32) -> u32 {
    return select(first_cell + joint, NO_JOINT, joint == NO_JOINT);
}

fn parent_cell(joint: u32) -> u32 {
    return cell_of(parent_of(joint));
}

fn read_cell(index: u32) -> Cell {
    if in_scratch() {
        return scratch[index].cell;
    }
    return Cell(cell_rows[index], cell_links[index]);
}

fn write_cell(index: u32, cell: Cell) {
    if in_scratch() {
        scratch[index].cell = cell;
    } else {
        cell_rows[index] = cell.rows;
        cell_links[index] = cell.link;
    }
}

fn pose_cell(local: Transform, link: u32) -> Cell {
    return Cell(mat3x4(vec4(local.translation, 0.0), local.rotation, vec4(scale_of(local), 0.0)), link);
}

fn pose_in(cell: Cell) -> Transform {
    return Transform(cell.rows[0].xyz, cell.rows[1], select(vec3(1.0), cell.rows[2].xyz, SCALES));
}

fn cell_barrier() {
    if LARGE_RIGS {
        storageBarrier();
    }
    workgroupBarrier();
}
