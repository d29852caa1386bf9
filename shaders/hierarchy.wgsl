// From local matrices to the palette.
//
// The hierarchy is climbed by pointer jumping (Wyllie, "The Complexity of Parallel Computations"):
// in each hop a joint's cell absorbs its next RADIX - 1 links, so it covers RADIX times as many
// ancestors, and hops grow with the logarithm of the depth.

// Above every root is the identity matrix, so that a hop needs no branches.
fn write_identity_cell() {
    cell_rows[THREADS] = to_rows(IDENTITY);
    cell_links[THREADS] = NO_JOINT;
}

fn absorb_link(cell: Cell) -> Cell {
    var above = Cell(cell_rows[min(cell.link, THREADS)], cell_links[min(cell.link, THREADS)]);
    if in_scratch() && cell.link != NO_JOINT {
        above = read_cell(cell.link);
    }
    return Cell(compose(above.rows, cell.rows), above.link);
}

// The usual radices are written out, because compilers do not unroll the loop.
fn hop(start: Cell) -> Cell {
    var cell = absorb_link(start);
    if RADIX > 2u { cell = absorb_link(cell); }
    if RADIX > 3u { cell = absorb_link(cell); }
    if RADIX > 4u {
        for (var links = 4u; links < RADIX && cell.link != NO_JOINT; links++) {
            cell = absorb_link(cell);
        }
    }
    return cell;
}

// Makes every hop but the last.
fn climb(hops: u32, lane: u32, joints: u32) {
    for (var done = 0u; done < hops; done++) {
        var cell: Cell;
        for (var first = 0u; ; first += THREADS) {
            if first + lane < joints {
                cell = hop(read_cell(first_cell + first + lane));
                if in_scratch() {
                    scratch[first_cell + first + lane].next_cell = cell;
                }
            }
            if is_last_pass(first) { break; }
        }
        cell_barrier();
        for (var first = 0u; ; first += THREADS) {
            if first + lane < joints {
                if in_scratch() {
                    cell = scratch[first_cell + first + lane].next_cell;
                }
                write_cell(first_cell + first + lane, cell);
            }
            if is_last_pass(first) { break; }
        }
        cell_barrier();
    }
}

// Each entry makes the last hop for itself, which saves two barriers.
fn palette_matrix(instance: ThrongInstance, entry: u32) -> mat3x4<f32> {
    if GIVEN_PALETTES {
        // The program's first word has been replaced with the address of the palette.
        let at = throng_programs[instance.private_program] + 12u * entry;
        return mat3x4(bitcast<vec4<f32>>(program_quad(at)), bitcast<vec4<f32>>(program_quad(at + 4u)), bitcast<vec4<f32>>(program_quad(at + 8u)));
    }
    let plane = asset.palette_len;
    let at = asset.bindings + 4u * group.detail * plane + entry;
    let offset = mat3x4(geometry_floats(at + plane), geometry_floats(at + 2u * plane), geometry_floats(at + 3u * plane));
    return compose(hop(read_cell(first_cell + throng_geometry[at].x)).rows, offset);
}
