// The kernel: samples, blends, climbs the hierarchy and skins.
//
// A workgroup takes as many characters of one rig as fit, a thread to a joint. Every barrier is
// reached under conditions that are the same for the whole workgroup.

@compute @workgroup_size(THREADS)
fn evaluate(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let uniform_group = load_group(group_id.x);
    let member = small_quotient(thread, group.lanes);
    let lane = thread - small_product(member, group.lanes);
    let present = member < group.members;
    first_cell = first_cell_of(member);

    // The kernel itself records which held pose a palette has, so that is true after a discarded encoder too.
    var held = false;
    var program = vec2(0u);
    if present {
        let instance = load_member(member);
        held = instance.private_stamp != 0u && records[instance.bounds].private_stamp == instance.private_stamp;
        program = instance.private_program + vec2(0u, instance.private_lengths & 0xffffu);
        if BOUNDS && lane == 0u {
            clear_bounds(member);
        }
    }
    if GIVEN_PALETTES {
        workgroupBarrier();
    } else {
        pose(uniform_group, Worker(thread, member, lane, select(0u, group.joints, present && !held)), program.x, program.y);
    }

    var rows: mat3x4<f32>;
    if present {
        let instance = load_member(member);
        let continues = PREVIOUS && (instance.private_flags & CONTINUES) != 0u && records[instance.bounds].private_serial + 1u == chunk.serial;
        for (var entry = lane; entry < asset.palette_len; entry += group.lanes) {
            rows = write_entry(instance, member, entry, held, continues);
        }
    }
    // Records and cells were read above, and are written below.
    storageBarrier();
    workgroupBarrier();
    if present && lane == 0u {
        write_record(load_member(member), member, held);
    }
    if VERTICES {
        cell_rows[thread] = rows;
        workgroupBarrier();
        skin_group(thread);
    }
}

// What one thread works on.
struct Worker {
    thread: u32,
    member: u32,
    // Its place among its character's threads.
    lane: u32,
    // How many joints of its character are posed: none if it is held, or if there is no character.
    joints: u32,
}

// Three counts, each the most of any member: rounds before the first feet instruction, feet
// instructions, and rounds after the first of those. Every thread reads every member's counts, so
// that all agree on how many barriers there are.
fn most_rounds(uniform_group: Group) -> vec3<u32> {
    var rounds = vec3(0u);
    for (var member = 0u; member < uniform_group.members; member++) {
        let instance = FIRST_INSTANCE + (uniform_group.first_instance + member) * INSTANCE_WORDS;
        let counts = throng_programs[instance + INSTANCE_FLAGS] >> ROUNDS_SHIFT;
        rounds = max(rounds, (vec3(counts) >> vec3(0u, 8u, 16u)) & vec3(0xffu));
    }
    return rounds;
}

// Runs the program from `start` to `end`, and leaves in each joint's cell a matrix that is one hop
// short of model space. Members wait for each other at feet, so that all legs are solved at once.
fn pose(uniform_group: Group, worker: Worker, start: u32, end: u32) {
    var left = vec3(0u);
    if MESH_SPACE || STEPS {
        left = most_rounds(uniform_group);
    }
    state.at = start;
    for (var first = 0u; ; first += THREADS) {
        if first + worker.lane < worker.joints {
            save_state(first + worker.lane);
        }
        if is_last_pass(first) { break; }
    }
    loop {
        let waiting_at = run_joints(worker, end);
        if !(MESH_SPACE || STEPS) || all(left.xy == vec2(0u)) {
            break;
        }
        let is_feet_round = FEET && left.x == 0u;
        if is_feet_round {
            plant_feet(worker, waiting_at);
            left = vec3(left.z, left.y - 1u, left.z);
        } else {
            cell_barrier();
            left.x--;
        }
        finish_joints(worker, end, is_feet_round);
        cell_barrier();
    }

    if worker.thread == 0u {
        write_identity_cell();
    }
    for (var first = 0u; ; first += THREADS) {
        let joint = first + worker.lane;
        if joint < worker.joints {
            load_state(joint);
            write_cell(first_cell + joint, Cell(to_rows(state.top), parent_cell(joint)));
        }
        if is_last_pass(first) { break; }
    }
    cell_barrier();
    climb(uniform_group.hops, worker.lane, worker.joints);
}

// Runs a round for this thread's joints. Returns the instruction that they stopped at, or 0.
fn run_joints(worker: Worker, end: u32) -> u32 {
    for (var first = 0u; ; first += THREADS) {
        let joint = first + worker.lane;
        if joint < worker.joints {
            load_state(joint);
            run_round(joint, end);
            save_state(joint);
        }
        if is_last_pass(first) { break; }
    }
    return select(0u, state.at, worker.joints > 0u && state.at < end);
}

fn finish_joints(worker: Worker, end: u32, is_feet_round: bool) {
    for (var first = 0u; ; first += THREADS) {
        let joint = first + worker.lane;
        if joint < worker.joints {
            load_state(joint);
            if state.at < end {
                if is_feet_round {
                    finish_feet(joint);
                } else {
                    finish_round(worker.member, joint);
                }
            }
            save_state(joint);
        }
        if is_last_pass(first) { break; }
    }
}

// Returns the entry's matrix.
fn write_entry(instance: ThrongInstance, member: u32, entry: u32, held: bool, continues: bool) -> mat3x4<f32> {
    let at = instance.palette + entry;
    var rows: mat3x4<f32>;
    if (PREVIOUS && continues) || ((PREVIOUS || VERTICES) && held) {
        rows = throng_palettes[at];
        if PREVIOUS {
            throng_palettes[at + chunk.previous] = rows;
        }
    }
    if held {
        return rows;
    }
    rows = palette_matrix(instance, entry);
    throng_palettes[at] = rows;
    if PREVIOUS && !continues {
        throng_palettes[at + chunk.previous] = rows;
    }
    if BOUNDS {
        grow_bounds(instance, member, entry, rows);
    }
    return rows;
}

fn write_record(instance: ThrongInstance, member: u32, held: bool) {
    if BOUNDS && !held {
        records[instance.bounds].low = corner(6u * member);
        records[instance.bounds].high = corner(6u * member + 3u);
    }
    records[instance.bounds].private_stamp = instance.private_stamp;
    records[instance.bounds].private_serial = chunk.serial;
}

// Whether each palette entry has a thread, which then leaves its matrix in its cell for skinning.
fn skins_from_cells() -> bool {
    return !LARGE_RIGS || asset.palette_len <= group.lanes;
}

// Where the skinning code finds a matrix.
fn throng_private_matrix(index: u32) -> mat3x4<f32> {
    if skins_from_cells() {
        return cell_rows[index];
    }
    return throng_palettes[index];
}

// Every thread of the workgroup strides over each character's vertices in turn.
fn skin_group(thread: u32) {
    for (var member = 0u; member < group.members; member++) {
        let instance = load_member(member);
        let palette = select(instance.palette, member * group.lanes, skins_from_cells());
        for (var index = thread; index < asset.vertex_count; index += THREADS) {
            let vertex = throng_private_skin(instance, index, palette);
            let p = vertex.position;
            skinned[instance.vertices + index] = PackedVertex(p.x, p.y, p.z, vertex.normal.x, vertex.normal.y, vertex.normal.z);
        }
    }
}
