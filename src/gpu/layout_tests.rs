//! With no GPU: every shape of the kernel is valid, and agrees with Rust on each offset and opcode.

use std::mem::offset_of;

use wgpu::naga::back::hlsl;
use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, Expression, Literal, Module, TypeInner};

use super::kernel::{Tuning, Variant};
use super::library::{AssetHeader, clips};
use super::plan;
use super::upload::{self, ChunkHeader};
use crate::asset::PackedLeg;
use crate::asset::packed::{ROTATION_UNIT, words_in};
use crate::program::encoding::{
    Head, PackedDecay, PackedFooting, PackedOverride, PackedSample, PackedTurn,
};
use crate::program::{Needs, Outputs, PackedInstance, Plane};

fn validated(variant: Variant) -> Module {
    validated_source(variant.source(false))
}

pub(crate) fn validated_source(source: String) -> Module {
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    let checked = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    let info = checked.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    assert_translates_to_hlsl(&module, &info);
    module
}

/// No test runs on DX12, but wgpu brings its translator to every platform.
fn assert_translates_to_hlsl(module: &Module, info: &ModuleInfo) {
    for entry in &module.entry_points {
        let only = Some((entry.stage, entry.name.as_str()));
        let (module, info) = process_overrides(module, info, only, &Default::default()).unwrap();
        let (mut text, options, pipeline) = (String::new(), Default::default(), Default::default());
        let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None);
        assert!(written.unwrap().entry_point_names.iter().all(Result::is_ok), "{}", entry.name);
    }
}

fn everything(depth: u8) -> Variant {
    let outputs = Outputs::default().with_bounds().with_vertices().with_previous_palettes();
    Variant {
        needs: Needs { depth, features: u8::MAX },
        outputs,
        large_rigs: true,
        ..Variant::default()
    }
}

/// A struct's size, and each member's name and offset.
pub(crate) fn layout(module: &Module, name: &str) -> (usize, Vec<(String, usize)>) {
    let (_, found) =
        module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name)).expect(name);
    let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
    let member = |member: &naga::StructMember| {
        (member.name.clone().unwrap().replace("private_", ""), member.offset as usize)
    };
    (*span as usize, members.iter().map(member).collect())
}

macro_rules! offsets {
    ($type:ty: $($field:ident)*) => {
        vec![$((stringify!($field).to_owned(), offset_of!($type, $field))),*]
    };
}

#[cfg(feature = "render")]
pub(crate) use offsets;

macro_rules! word {
    ($type:ty, $field:ident) => {
        offset_of!($type, $field) as u32 / 4
    };
}

#[test]
fn every_shape_of_the_kernel_is_valid_and_sizes_its_scratch_as_rust_does() {
    let narrow = Variant {
        tuning: Tuning { threads: 32, radix: 2 },
        given_palettes: true,
        ..Variant::default()
    };
    for variant in (1..=8).map(everything).chain([Variant::default(), narrow]) {
        assert_eq!(
            layout(&validated(variant), "ScratchJoint").0 as u64,
            variant.scratch_joint_bytes()
        );
    }
}

#[test]
fn storage_that_threads_share_is_coherent_where_the_device_allows() {
    let module = naga::front::wgsl::parse_str(&everything(2).source(true)).unwrap();
    let variables = module.global_variables.iter().map(|(_, variable)| variable);
    let coherent = variables.filter(|variable| !variable.memory_decorations.is_empty());
    let names: Vec<_> = coherent.filter_map(|variable| variable.name.as_deref()).collect();
    assert_eq!(names, ["throng_palettes", "scratch"]);
}

#[test]
fn shared_structs_have_the_same_offsets() {
    let module = validated(everything(2));
    let instance = offsets!(PackedInstance: position scale rotation hidden_parts tint asset palette bounds vertices slot program lengths flags stamp);
    assert_eq!(layout(&module, "ThrongInstance"), (size_of::<PackedInstance>(), instance));
    let chunk = offsets!(ChunkHeader: previous serial groups has_ground ground_origin ground_size ground_spacing);
    assert_eq!(layout(&module, "ChunkHeader").1, chunk);
    let asset = offsets!(AssetHeader: legs masks padded_joints palette_len posed_joints joints rest bindings hulls channels vertices vertex_count meshes most_legs);
    assert_eq!(layout(&module, "AssetHeader").1, asset);
    assert_eq!(layout(&module, "ThrongBounds").0 as u64, super::pages::RECORD_BYTES);
}

#[test]
fn opcodes_and_word_offsets_are_the_same() {
    let size = |words: usize| words as u32;
    let expected = [
        ("OPCODE", Head::OPCODE),
        ("OP_LAYER", Head::LAYER),
        ("OP_INERTIALIZE", Head::INERTIALIZE),
        ("OP_TURN", Head::TURN),
        ("OP_OVERRIDE", Head::OVERRIDE),
        ("OP_FEET", Head::FEET),
        ("COMBINE", Head::COMBINE),
        ("COMBINE_PUSH", Head::PUSH),
        ("COMBINE_COVER", Head::COVER),
        ("IN_MESH_SPACE", Head::MESH_SPACE),
        ("SOURCE", Head::SOURCE),
        ("FROM_SAMPLES", Head::FROM_SAMPLES),
        ("FROM_REST", Head::FROM_REST),
        ("FROM_IDENTITY", Head::FROM_IDENTITY),
        ("FROM_POP", Head::FROM_POP),
        ("COUNT_SHIFT", Head::COUNT_SHIFT),
        ("MOST_COUNT", Head::MOST_COUNT),
        ("TARGET_SHIFT", Head::TARGET_SHIFT),
        ("SAMPLE_POSITION", word!(PackedSample, position)),
        ("SAMPLE_WEIGHT", word!(PackedSample, weight)),
        ("SAMPLE_WORDS", size(words_in::<PackedSample>())),
        ("DECAY_OFFSET_WEIGHT", word!(PackedDecay, offset_weight)),
        ("DECAY_RATE_WEIGHT", word!(PackedDecay, rate_weight)),
        ("DECAY_WORDS", size(words_in::<PackedDecay>())),
        ("TURN_ROTATION", word!(PackedTurn, rotation)),
        ("TURN_WORDS", size(words_in::<PackedTurn>())),
        ("OVERRIDE_TRANSLATION", word!(PackedOverride, translation)),
        ("OVERRIDE_ROTATION", word!(PackedOverride, rotation)),
        ("OVERRIDE_SCALE", word!(PackedOverride, scale)),
        ("OVERRIDE_WORDS", size(words_in::<PackedOverride>())),
        ("FOOTING_GROUND", word!(PackedFooting, ground)),
        ("FOOTING_WEIGHT", word!(PackedFooting, weight)),
        ("FOOTING_STRETCH", word!(PackedFooting, stretch)),
        ("FOOTING_WORDS", size(words_in::<PackedFooting>())),
        ("ON_FIELD", PackedFooting::FIELD),
        ("ON_PLANES", PackedFooting::PLANES),
        ("PLANE_NORMAL", word!(Plane, normal)),
        ("PLANE_WORDS", size(words_in::<Plane>())),
        ("SHIFT_WORDS", size(words_in::<glam::Vec2>())),
        ("LEG_QUADS", size(words_in::<PackedLeg>() / 4)),
        ("ANKLE_ON_KNEE", PackedLeg::ANKLE_ON_KNEE),
        ("ANKLE_ON_PELVIS", PackedLeg::ANKLE_ON_PELVIS),
        ("ADDITIVE", clips::ADDITIVE),
        ("TIMED", clips::TIMED),
        ("KEY_UNIT", ROTATION_UNIT as u32),
        ("FIRST_INSTANCE", size(plan::FIRST_INSTANCE)),
        ("INSTANCE_WORDS", size(words_in::<PackedInstance>())),
        ("GROUP_WORDS", size(plan::GROUP_WORDS)),
        ("IN_CHUNK", upload::IN_CHUNK),
        ("CONTINUES", upload::CONTINUES),
        ("ROUNDS_SHIFT", PackedInstance::ROUNDS_SHIFT),
        ("DETAIL", PackedInstance::DETAIL),
        ("THRONG_PRIVATE_SHEARS", PackedInstance::SHEARS),
        ("THRONG_PRIVATE_ASSET_QUADS", size(words_in::<AssetHeader>() / 4)),
    ];
    let module = validated(everything(2));
    for (name, value) in expected {
        let (_, constant) = module
            .constants
            .iter()
            .find(|(_, constant)| constant.name.as_deref() == Some(name))
            .expect(name);
        assert_eq!(
            module.global_expressions[constant.init],
            Expression::Literal(Literal::U32(value)),
            "{name}"
        );
    }
}
