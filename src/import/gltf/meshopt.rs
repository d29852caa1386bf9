//! Buffer views compressed by `EXT_meshopt_compression` or `KHR_meshopt_compression`.
//!
//! The C++ decoders check the stream but assert on their arguments, so those are checked here.

use bytemuck::{cast_slice, cast_slice_mut};
use meshopt::ffi;

use super::schema::Meshopt;
use crate::import::budget::Budget;

/// The vertex codec spends at least two bits on 256 bytes.
const BEST_RATIO: usize = 1024;

pub(super) fn decode(view: &Meshopt, stream: &[u8], budget: &Budget) -> Result<Vec<u8>, String> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    let index_sized = stride == 2 || stride == 4;
    let decoder: unsafe extern "C" fn(_, _, _, _, _) -> _ = match view.mode.as_str() {
        "ATTRIBUTES" if (4..=256).contains(&stride) && stride.is_multiple_of(4) => {
            ffi::meshopt_decodeVertexBuffer
        }
        "TRIANGLES" if index_sized && count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        "INDICES" if index_sized => ffi::meshopt_decodeIndexSequence,
        mode => return Err(format!("meshopt has no mode {mode} for {count} x {stride} bytes")),
    };
    if count.saturating_mul(stride) / BEST_RATIO > stream.len() {
        return Err(format!("{} bytes of meshopt data cannot hold {count} items", stream.len()));
    }
    budget.spend(count, stride)?;
    let mut words = vec![0_u32; (count * stride).div_ceil(4)];
    // SAFETY: `words` holds `count * stride` bytes and is aligned for indices of either size, the
    // stream's length is its own, and the match above admits only what each decoder supports.
    let status =
        unsafe { decoder(words.as_mut_ptr().cast(), count, stride, stream.as_ptr(), stream.len()) };
    if status != 0 {
        return Err("its meshopt data is broken or cut off".into());
    }
    unfilter(view.filter.as_deref().unwrap_or("NONE"), stride, &mut words)?;
    Ok(cast_slice(&words)[..count * stride].to_vec())
}

fn unfilter(filter: &str, stride: usize, words: &mut [u32]) -> Result<(), String> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", 4..) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => return Err(format!("meshopt has no filter {filter} for a stride of {stride}")),
    }
    Ok(())
}
