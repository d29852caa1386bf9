//! With no GPU: every shape of the kernel is valid, and agrees with Rust on each offset and opcode.

use std::mem::offset_of;

use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, Expression, Literal, Module, TypeInner};

use super::kernel::{EXPANSION, Tuning, Variant};
use super::library::{AssetHeader, clips};
use super::plan;
use super::upload::{self, ChunkHeader, RunHeader, UploadedRecord};
use super::wgpu;
use crate::asset::PackedLeg;
use crate::asset::packed::{ROTATION_UNIT, words_in};
use crate::program::encoding::{
    Head, PackedCarrier, PackedDecay, PackedFooting, PackedOverride, PackedReach, PackedSample,
    PackedTurn,
};
use crate::program::{Easing, MotionHead, Needs, Outputs, Plane, RecordHeader};

fn validated(variant: Variant) -> Module {
    validated_source(variant.source(false))
}

pub(crate) fn validated_source(source: String) -> Module {
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    let checked = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    let info = checked.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    assert_translates(&module, &info);
    module
}

fn assert_translates(module: &Module, info: &ModuleInfo) {
    for entry in &module.entry_points {
        let only = Some((entry.stage, entry.name.as_str()));
        let (module, info) = process_overrides(module, info, only, &Default::default()).unwrap();
        assert!(super::super::translates(&module, &info), "{}", entry.name);
    }
}

fn everything(depth: u32) -> Variant {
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

#[allow(unused_imports, reason = "only the renderer's tests import it")]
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
    let (size, members) = layout(&module, "ThrongInstance");
    let found: Vec<_> = members.iter().map(|(name, offset)| (name.as_str(), *offset)).collect();
    let released = [
        ("position", 0),
        ("scale", 12),
        ("rotation", 16),
        ("hidden_parts", 32),
        ("tint", 40),
        ("asset", 44),
        ("palette", 48),
        ("bounds", 52),
        ("vertices", 56),
        ("slot", 60),
        ("program", 64),
        ("lengths", 68),
        ("flags", 72),
        ("stamp", 76),
    ];
    assert_eq!((size, &found[..]), (4 * plan::INSTANCE_WORDS, &released[..]));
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
        ("OP_REACH", Head::REACH),
        ("COMBINE", Head::COMBINE),
        ("COMBINE_PUSH", Head::PUSH),
        ("COMBINE_COVER", Head::COVER),
        ("IN_MESH_SPACE", Head::MESH_SPACE),
        ("SOURCE", Head::SOURCE),
        ("FROM_SAMPLES", Head::FROM_SAMPLES),
        ("FROM_REST", Head::FROM_REST),
        ("FROM_IDENTITY", Head::FROM_IDENTITY),
        ("FROM_POP", Head::FROM_POP),
        ("FROM_COPY", Head::FROM_COPY),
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
        ("CARRIER_FREEDOM", word!(PackedCarrier, freedom)),
        ("CARRIER_TRANSLATION", word!(PackedCarrier, translation)),
        ("CARRIER_ROTATION", word!(PackedCarrier, rotation)),
        ("CARRIER_WORDS", size(words_in::<PackedCarrier>())),
        ("REACH_WRIST", word!(PackedReach, wrist)),
        ("REACH_ANCHOR", word!(PackedReach, anchor)),
        ("REACH_ABOVE_ALL", word!(PackedReach, above_all)),
        ("REACH_WEIGHT", word!(PackedReach, weight)),
        ("REACH_ROTATION_WEIGHT", word!(PackedReach, rotation_weight)),
        ("REACH_POSITION", word!(PackedReach, position)),
        ("REACH_ROTATION", word!(PackedReach, rotation)),
        ("REACH_FOLD", word!(PackedReach, fold)),
        ("REACH_MIDDLE", word!(PackedReach, middle)),
        ("REACH_WORDS", size(words_in::<PackedReach>())),
        ("NO_JOINT", PackedReach::NO_JOINT),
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
        ("INSTANCE_WORDS", size(plan::INSTANCE_WORDS)),
        ("MEMBERS_SHIFT", upload::MEMBERS_SHIFT),
        ("HOPS_SHIFT", upload::HOPS_SHIFT),
        ("IN_CHUNK", upload::IN_CHUNK),
        ("ROUNDS_SHIFT", RecordHeader::ROUNDS_SHIFT),
        ("DETAIL", RecordHeader::DETAIL),
        ("THRONG_PRIVATE_SHEARS", RecordHeader::SHEARS),
        ("THRONG_PRIVATE_ASSET_QUADS", size(words_in::<AssetHeader>() / 4)),
    ];
    assert_constants(&validated(everything(2)), &expected);
}

#[test]
fn the_expansion_reads_records_and_motions_as_rust_writes_them() {
    let size = |words: usize| words as u32;
    assert_eq!(words_in::<RunHeader>(), plan::RUN_WORDS);
    let expected = [
        ("RUN_THREADS", size(super::batch_layout::MOST_IN_A_RUN)),
        ("HEADER_RUNS", word!(ChunkHeader, runs)),
        ("HEADER_STAMP_SALT", word!(ChunkHeader, stamp_salt)),
        ("HEADER_SLOT_TABLE", word!(ChunkHeader, slot_table)),
        ("HEADER_SLOTS", word!(ChunkHeader, slots)),
        ("RUN_FIRST_INSTANCE", word!(RunHeader, first_instance)),
        ("RUN_MEMBERS", word!(RunHeader, members)),
        ("RUN_ASSET", word!(RunHeader, asset)),
        ("RUN_STRIDES", word!(RunHeader, strides)),
        ("RUN_SHARED_MATRICES", word!(RunHeader, shared_matrices)),
        ("RUN_FIRST_VERTEX", word!(RunHeader, first_vertex)),
        ("RUN_VERTICES", word!(RunHeader, vertices)),
        ("RUN_FIRST_PROGRAM", word!(RunHeader, first_program)),
        ("RUN_SOURCES", word!(RunHeader, sources)),
        ("RUN_WORDS", size(plan::RUN_WORDS)),
        ("SOURCE_UPLOADED", upload::SOURCE_UPLOADED),
        ("SOURCE_CONTINUES", upload::SOURCE_CONTINUES),
        ("SOURCE_TILTED", upload::SOURCE_TILTED),
        ("PALETTE_GIVEN", upload::PALETTE_GIVEN),
        ("NOT_KEPT", upload::NOT_KEPT),
        ("RECORD_HIDDEN_PARTS", word!(RecordHeader, hidden_parts)),
        ("RECORD_TINT", word!(RecordHeader, tint)),
        ("RECORD_SLOT", word!(RecordHeader, slot)),
        ("RECORD_LENGTHS", word!(RecordHeader, lengths)),
        ("RECORD_FLAGS", word!(RecordHeader, flags)),
        ("RECORD_STAMP", word!(RecordHeader, stamp)),
        ("RECORD_SCALE", word!(RecordHeader, scale)),
        ("RECORD_MOTION_WORDS", word!(RecordHeader, motion_words)),
        ("RECORD_PALETTE", word!(UploadedRecord, palette)),
        ("RECORD_BOUNDS", word!(UploadedRecord, bounds)),
        ("RECORD_KEEP_AT", word!(UploadedRecord, keep_at)),
        ("RECORD_WORDS", size(upload::RECORD_WORDS)),
        ("UPRIGHT_WORDS", size(upload::UPRIGHT_WORDS)),
        ("TILTED_WORDS", size(upload::TILTED_WORDS)),
        ("AT_REST", RecordHeader::AT_REST),
        ("MOTION_WORD", MotionHead::WORD),
        ("MOTION_PLAY", MotionHead::PLAY),
        ("MOTION_LOOP", MotionHead::LOOP),
        ("MOTION_RAMP", MotionHead::RAMP),
        ("MOTION_DECAY", MotionHead::DECAY),
        ("MOTION_KIND", MotionHead::KIND),
        ("EASING_SHIFT", MotionHead::EASING_SHIFT),
        ("OPERANDS_SHIFT", MotionHead::OPERANDS_SHIFT),
        ("EASING_SMOOTH", Easing::Smooth as u32),
        ("EASING_IN", Easing::EaseIn as u32),
        ("EASING_OUT", Easing::EaseOut as u32),
        ("POSE_STACK", size(crate::limits::POSE_STACK)),
    ];
    assert_constants(&validated_source(EXPANSION.into()), &expected);
}

#[test]
fn the_include_finds_instances_where_rust_puts_them() {
    let bindings = "
        @group(0) @binding(0) var<storage> throng_geometry: array<vec4<u32>>;
        @group(0) @binding(1) var<storage> throng_programs: array<u32>;
        @group(0) @binding(2) var<storage> throng_palettes: array<mat3x4<f32>>;";
    let expected = [
        ("THRONG_PRIVATE_HEADER_INSTANCES", word!(ChunkHeader, instances)),
        ("THRONG_PRIVATE_HEADER_SLOT_TABLE", word!(ChunkHeader, slot_table)),
        ("THRONG_PRIVATE_HEADER_SLOTS", word!(ChunkHeader, slots)),
        ("THRONG_PRIVATE_FIRST_INSTANCE", plan::FIRST_INSTANCE as u32),
        ("THRONG_PRIVATE_INSTANCE_WORDS", plan::INSTANCE_WORDS as u32),
    ];
    assert_constants(&validated_source([super::SKINNING_WGSL, bindings].concat()), &expected);
}

fn assert_constants(module: &Module, expected: &[(&str, u32)]) {
    for &(name, value) in expected {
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
