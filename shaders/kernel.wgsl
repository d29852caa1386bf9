// The one dispatch: samples, blends, climbs the hierarchy and skins.
//
// A workgroup takes as many characters of one rig as fit, a thread to a joint. Every barrier is
// reached from `evaluate` or `pose`, under conditions that are the same for the whole workgroup.

struct Group {
    first_instance: u32,
    members: u32,
    // Threads to a character.
    lanes: u32,
    hops: u32,
    // Its first cell in `scratch`, or NO_JOINT if its rig fits the workgroup.
    scratch: u32,
}

const GROUP_WORDS = 3u;

fn load_group(index: u32) -> Group {
    let at = chunk.groups + index * GROUP_WORDS;
    let sizes = throng_programs[at + 1u];
    return Group(throng_programs[at], sizes & 0x1fu, (sizes >> 5u) & 0x7ffu, sizes >> 16u, throng_programs[at + 2u]);
}

@compute @workgroup_size(THREADS)
fn evaluate(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = load_group(group_id.x);
    let member = thread / group.lanes;
    let lane = thread - member * group.lanes;
    let present = member < group.members;
    instance = load_instance(group.first_instance + min(member, group.members - 1u));
    asset = load_asset(instance.asset);
    in_scratch = group.scratch != NO_JOINT;
    first_cell = select(member * group.lanes, group.scratch, in_scratch);

    // What the buffers hold is recorded in the buffers, so an encoder that never ran misleads nobody.
    let held = instance.private_stamp != 0u && records[instance.bounds].private_stamp == instance.private_stamp;
    let continues = PREVIOUS && (instance.private_flags & CONTINUES) != 0u && records[instance.bounds].private_serial + 1u == chunk.serial;
    if BOUNDS && present && lane == 0u {
        clear_bounds(member);
    }
    if GIVEN_PALETTES {
        workgroupBarrier();
    } else {
        pose(group, lane, select(0u, at_detail(asset.posed_joints), present && !held));
    }

    for (var entry = select(NO_JOINT, lane, present); entry < asset.palette_len; entry += group.lanes) {
        write_entry(member, entry, held, continues);
    }
    // Records were read and palettes written above, and are written and read below.
    storageBarrier();
    workgroupBarrier();
    if present && lane == 0u {
        write_record(member, held);
    }
    if VERTICES {
        skin_group(group, thread);
    }
}

// Every thread reads every member's count, so that all agree on how many barriers there are.
fn most_rounds(group: Group) -> u32 {
    var rounds = 0u;
    if MESH_SPACE || JOINT_STEPS || FEET {
        for (var member = 0u; member < group.members; member++) {
            rounds = max(rounds, load_instance(group.first_instance + member).private_flags >> ROUNDS_SHIFT);
        }
    }
    return rounds;
}

// Leaves in each joint's cell a matrix that is one hop short of model space.
fn pose(group: Group, lane: u32, joints: u32) {
    let rounds = most_rounds(group);
    for (var round = 0u; round <= rounds; round++) {
        for (var joint = lane; joint < joints; joint = next_joint(joint)) {
            resume(joint);
            run_round(joint, round == 0u, round == rounds);
            park(joint);
        }
        if round > 0u {
            wait_for_cells();
        }
        show_cells(lane, joints);
    }
    for (var hop = 0u; hop < group.hops; hop++) {
        for (var joint = lane; joint < joints; joint = next_joint(joint)) {
            state.cell = climb(joint);
            park(joint);
        }
        wait_for_cells();
        show_cells(lane, joints);
    }
}

fn write_entry(member: u32, entry: u32, held: bool, continues: bool) {
    let at = instance.palette + entry;
    if PREVIOUS && (held || continues) {
        throng_palettes[at + chunk.previous] = throng_palettes[at];
    }
    if held {
        return;
    }
    let rows = palette_matrix(entry);
    throng_palettes[at] = rows;
    if PREVIOUS && !continues {
        throng_palettes[at + chunk.previous] = rows;
    }
    if BOUNDS {
        grow_bounds(member, entry, rows);
    }
}

fn write_record(member: u32, held: bool) {
    if BOUNDS && !held {
        records[instance.bounds].low = corner(6u * member);
        records[instance.bounds].high = corner(6u * member + 3u);
    }
    records[instance.bounds].private_stamp = instance.private_stamp;
    records[instance.bounds].private_serial = chunk.serial;
}

// Every thread of the workgroup strides over each character's vertices in turn.
fn skin_group(group: Group, thread: u32) {
    let count = throng_geometry[instance.asset * THRONG_PRIVATE_ASSET_QUADS + 3u].y;
    for (var member = 0u; member < group.members; member++) {
        let character = load_instance(group.first_instance + member);
        for (var index = thread; index < count; index += THREADS) {
            let vertex = throng_skin(character, index);
            let at = 6u * (character.vertices + index);
            skinned[at] = vertex.position.x;
            skinned[at + 1u] = vertex.position.y;
            skinned[at + 2u] = vertex.position.z;
            skinned[at + 3u] = vertex.normal.x;
            skinned[at + 4u] = vertex.normal.y;
            skinned[at + 5u] = vertex.normal.z;
        }
    }
}
