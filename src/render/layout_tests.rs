//! With no GPU: every shader is valid, and agrees with Rust on each offset.

use std::mem::offset_of;

use super::cull::{AssetDraws, Culling, Draw, Volume};
use super::gpu::layout_tests::{layout, offsets, validated_source};
use super::lighting::Globals;
use super::materials::Maps;
use super::{characters, cull, ground, sky, streaks};

#[test]
fn drawing_shaders_share_the_globals() {
    let expected = offsets!(Globals: clip_from_point shadow_from_point cascade_ends cascade_texels eye forward right up to_sun sun zenith horizon bounce);
    for shader in [&characters::SHADER[..], &ground::SHADER, &sky::SHADER, &streaks::SHADER] {
        let (size, mut members) = layout(&validated_source(shader.concat()), "Globals");
        // The rest are the fourth numbers of Rust's vectors.
        members.retain(|(_, offset)| offset % 16 == 0);
        assert_eq!((size, &members), (size_of::<Globals>(), &expected));
    }
}

#[test]
fn a_materials_maps_have_the_same_offsets() {
    let module = validated_source(characters::SHADER.concat());
    assert_eq!(layout(&module, "Maps"), (size_of::<Maps>(), offsets!(Maps: rows strengths)));
}

#[test]
fn culling_structs_have_the_same_offsets() {
    let module = validated_source(cull::SHADER.concat());
    let volume = offsets!(Volume: planes sweep floor tolerance);
    assert_eq!(layout(&module, "Volume"), (size_of::<Volume>(), volume));
    let culling = offsets!(Culling: volumes eye tolerance views characters draws);
    assert_eq!(layout(&module, "Culling"), (size_of::<Culling>(), culling));
    let kind = offsets!(AssetDraws: errors first_draw submeshes);
    assert_eq!(layout(&module, "AssetDraws"), (size_of::<AssetDraws>(), kind));
    let draw = offsets!(Draw: index_count instance_count first_index base_vertex first_instance first_visible filled part);
    assert_eq!(layout(&module, "Draw"), (size_of::<Draw>(), draw));
}
