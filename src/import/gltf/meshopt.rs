//! Buffer views compressed by `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use meshoptimizer_rs::{Limits, Workspace, codec};

use super::schema::Meshopt;
use crate::import::budget::Budget;

/// The vertex codec spends at least two bits on 256 bytes.
const BEST_RATIO: usize = 1024;

pub(super) fn decode(view: &Meshopt, stream: &[u8], budget: &Budget) -> Result<Vec<u8>, String> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    let index_sized = stride == 2 || stride == 4;
    let decoder = match view.mode.as_str() {
        "ATTRIBUTES" if (4..=256).contains(&stride) && stride.is_multiple_of(4) => {
            codec::decode_vertex_buffer
        }
        "TRIANGLES" if index_sized && count.is_multiple_of(3) => codec::decode_index_buffer,
        "INDICES" if index_sized => codec::decode_index_sequence,
        mode => return Err(format!("meshopt has no mode {mode} for {count} x {stride} bytes")),
    };
    if count.saturating_mul(stride) / BEST_RATIO > stream.len() {
        return Err(format!("{} bytes of meshopt data cannot hold {count} items", stream.len()));
    }
    budget.spend(count, stride)?;
    // The budget is the only limit.
    let mut workspace = Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let broken = |_| "its meshopt data is broken or cut off".to_owned();
    let mut bytes = decoder(count, stride, stream, &mut workspace).map_err(broken)?;
    let unfilter = match (view.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => return Ok(bytes),
        ("OCTAHEDRAL", 4 | 8) => codec::decode_filter_oct,
        ("QUATERNION", 8) => codec::decode_filter_quat,
        ("EXPONENTIAL", 4..) => codec::decode_filter_exp,
        ("COLOR", 4 | 8) => codec::decode_filter_color,
        (filter, _) => {
            return Err(format!("meshopt has no filter {filter} for a stride of {stride}"));
        }
    };
    unfilter(&mut bytes, count, stride, &mut workspace).map_err(broken)?;
    Ok(bytes)
}
