//! The asset that the checks pose: the benchmarks' humanoid, with every kind of data added.

use std::sync::Arc;

use throng::asset::{
    Additive, Animation, Asset, AssetBuilder, ClipId, ClipOptions, Interpolation, JointId, Leg,
    LegsId, MaskId, Model, MorphTarget, Node, Reference, Space, Track, Values,
};
use throng::glam::{Affine3A, Quat, Vec3};
use throng::program::Limb;
use throng::support::workload::figure;
use throng::{Result, Transform};

/// How many of the figure's clips are kept.
const CLIPS: usize = 6;

pub struct TestRig {
    pub asset: Arc<Asset>,
    /// Clips with evenly spaced keys.
    pub clips: Vec<ClipId>,
    /// A clip with step keys at uneven times, uneven scale and a morph weight.
    pub irregular: ClipId,
    pub local_additive: ClipId,
    pub mesh_additive: ClipId,
    pub mask: MaskId,
    pub legs: LegsId,
    /// Each with its shoulder, elbow and wrist.
    pub arms: [(Limb, [JointId; 3]); 2],
    pub joints: Vec<JointId>,
}

impl TestRig {
    /// The humanoid, with `extra_joints` more in short chains under its own.
    pub fn new(extra_joints: usize) -> Result<Self> {
        let model = model(extra_joints);
        let node = |name: &str| model.nodes.iter().position(|node| node.name == name);
        let leg_nodes = ["left", "right"]
            .map(|side| ["hip", "knee", "ankle"].map(|joint| node(&format!("{side}_{joint}"))));
        let pelvis = node("pelvis");

        let mut builder = AssetBuilder::new(model)?;
        let clips = (0..CLIPS).map(|index| builder.add_clip(index, ClipOptions::default()));
        let clips = clips.collect::<Result<_>>()?;
        let irregular = builder.add_clip(CLIPS, ClipOptions::default())?;
        let [local_additive, mesh_additive] = [Space::Local, Space::Mesh].map(|space| {
            let mut options = ClipOptions::default();
            options.additive = Some(Additive::new(Reference::FirstFrame, space));
            builder.add_clip(0, options)
        });
        let joints: Vec<JointId> = builder.rig().joints().collect();
        let weights: Vec<f32> = (0..joints.len()).map(|joint| [1.0, 0.0, 0.4][joint % 3]).collect();
        let mask = builder.add_mask(&weights)?;

        let joint = |node: Option<usize>| {
            let anchor = node.and_then(|node| builder.rig().anchor(node));
            anchor.expect("the figure has a pelvis and two legs").0
        };
        let legs =
            leg_nodes.map(|[hip, knee, ankle]| Leg::new(joint(hip), joint(knee), joint(ankle)));
        let legs = builder.add_legs(joint(pelvis), &legs)?;
        builder.measure_strides(legs)?;
        let asset = builder.build()?;
        let [left, right] = ["left", "right"].map(|side| {
            let [shoulder, elbow, wrist] = ["shoulder", "elbow", "hand"].map(|joint| {
                asset.rig().find(&format!("{side}_{joint}")).expect("the figure has two arms")
            });
            Limb::new(&asset, shoulder, elbow, wrist).map(|limb| (limb, [shoulder, elbow, wrist]))
        });
        Ok(Self {
            arms: [left?, right?],
            asset,
            clips,
            irregular,
            local_additive: local_additive?,
            mesh_additive: mesh_additive?,
            mask,
            legs,
            joints,
        })
    }
}

fn model(extra_joints: usize) -> Model {
    let mut model = figure(false);
    let own_joints = model.nodes.len();
    for index in 0..extra_joints {
        let node = model.nodes.len();
        let parent = if index % 4 == 0 { index % own_joints } else { node - 1 };
        let rest = Transform::from_translation(Vec3::Y * 0.03);
        model.nodes.push(Node::new(format!("extra{index}"), Some(parent), rest));
        model.skins[0].joints.push((node, Affine3A::IDENTITY));
    }

    // A second mesh has eight influences and a morph target that moves every third vertex.
    let mut mesh = model.meshes[0].clone();
    mesh.primitive = 1;
    let with_lighter_ones = |own: &[(u16, f32)]| {
        let lighter = (0..4).map(|joint| (joint, 0.02));
        own.iter().copied().chain(lighter).collect::<Vec<_>>()
    };
    mesh.influences = mesh.influences.chunks(4).flat_map(with_lighter_ones).collect();
    let mut target = MorphTarget::default();
    let offset = |(vertex, &normal): (usize, &Vec3)| normal * f32::from(vertex % 3 == 0) * 0.05;
    target.positions = mesh.normals.iter().enumerate().map(offset).collect();
    target.normals = target.positions.iter().map(|offset| offset.cross(Vec3::Y)).collect();
    mesh.morph_targets.push(target);

    let track = |node, interpolation, values| {
        Track::new(node, interpolation, vec![0.0, 0.313, 0.977], values)
    };
    let turns = [0.0, 0.9, -0.4].map(Quat::from_rotation_x);
    let scales = [Vec3::ONE, Vec3::new(1.4, 0.8, 1.1), Vec3::splat(0.7)];
    let tracks = vec![
        track(2, Interpolation::Step, Values::Rotation(turns.into())),
        track(1, Interpolation::Step, Values::Translation(scales.into())),
        track(own_joints - 5, Interpolation::Linear, Values::Scale(scales.into())),
        track(mesh.node, Interpolation::Linear, Values::Morph(0, vec![0.0, 1.0, 0.3])),
    ];
    model.meshes.push(mesh);
    model.animations.truncate(CLIPS);
    model.animations.push(Animation::new("irregular", tracks));
    model
}
