//! Random rigs, clips, masks, meshes and programs.

use std::f32::consts::TAU;
use std::sync::Arc;

use throng::asset::*;
use throng::cpu::{Moments, Poser};
use throng::glam::{Affine3A, Quat, Vec2, Vec3};
use throng::program::*;
use throng::{Placement, Transform};

use super::program;
use crate::support::random::Random;

/// An asset, with the handles that a program can use.
pub struct Subject {
    pub asset: Arc<Asset>,
    plain: Vec<ClipId>,
    additive: Vec<ClipId>,
    pub masks: Vec<MaskId>,
    pub legs: Option<LegsId>,
}

/// The first nodes of a rig large enough: a pelvis, a whole leg, and a leg whose ankle is elsewhere.
const LEG_PARENTS: [Option<usize>; 8] =
    [None, Some(0), Some(1), Some(2), Some(3), Some(1), Some(5), Some(0)];

/// The scales that a rig's joints have.
#[derive(Clone, Copy, PartialEq)]
pub enum Scales {
    None,
    Even,
    /// Also mirrored and animated ones.
    Uneven,
}

fn model(random: &mut Random, joints: usize, scales: Scales) -> Model {
    let uneven = scales == Scales::Uneven;
    let mut model = Model::default();
    let mut matrices: Vec<Affine3A> = Vec::new();
    for index in 0..joints {
        let parent = match LEG_PARENTS.get(index) {
            Some(&parent) => parent,
            None if random.chance(0.02) => None,
            None if random.chance(0.6) => Some(index - 1),
            None => Some(random.below(index)),
        };
        let scale = match (uneven && index >= LEG_PARENTS.len(), random.below(12)) {
            (true, 0) => Vec3::ONE + random.vector(0.3),
            (true, 1) => Vec3::new(-1.0, 1.0, 1.0),
            _ if scales == Scales::None => Vec3::ONE,
            _ => Vec3::splat(random.range(0.9..1.1)),
        };
        let length = if index < LEG_PARENTS.len() { 0.5 } else { random.pick(&[0.03, 0.1, 0.4]) };
        let rest = Transform {
            translation: random.rotation(TAU) * Vec3::X * length,
            rotation: random.rotation(TAU),
            scale,
        };
        matrices
            .push(parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]) * rest.to_affine());
        model.nodes.push(Node::new(format!("j{index}"), parent, rest));
    }
    let mut skin = Skin::default();
    skin.joints = matrices.iter().map(Affine3A::inverse).enumerate().collect();
    model.skins.push(skin);
    model.meshes = (0..3).map(|index| mesh(random, &model, &matrices, index)).collect();
    model.animations = (0..4).map(|_| animation(random, &model, uneven)).collect();
    model
}

/// Mesh 0 is skinned, 1 is skinned and morphs, and 2 is rigid.
fn mesh(random: &mut Random, model: &Model, matrices: &[Affine3A], index: usize) -> Mesh {
    let mut mesh = Mesh::default();
    (mesh.node, mesh.primitive, mesh.skin) =
        (random.below(matrices.len()), index, (index < 2).then_some(0));
    let (count, influences) = (1 + random.below(40), random.pick(&[1, 4, 8]));
    for _ in 0..count {
        let joint = random.below(matrices.len());
        mesh.positions.push(
            random.vector(0.05)
                + if index < 2 { matrices[joint].translation.into() } else { Vec3::ZERO },
        );
        mesh.normals.push(random.vector(1.0));
        // The first outweighs the rest, so that no blended matrix collapses and leaves its normal undefined.
        let lineage =
            std::iter::successors(Some(joint), |&joint| model.nodes[joint].parent.or(Some(0)));
        mesh.influences.extend(lineage.zip(0..influences).map(|(joint, slot)| {
            (joint as u16, if slot == 0 { 1.0 } else { random.range(0.0..0.08) })
        }));
    }
    for _ in 0..if index == 1 { 3 } else { 0 } {
        let mut target = MorphTarget::default();
        target.rest_weight = random.pick(&[0.0, 0.0, 0.5]);
        target.positions = (0..count).map(|_| random.vector(0.1)).collect();
        target.normals = (0..count).map(|_| random.vector(0.1)).collect();
        mesh.morph_targets.push(target);
    }
    mesh
}

fn animation(random: &mut Random, model: &Model, uneven: bool) -> Animation {
    let (frames, start, irregular) =
        (1 + random.below(12), random.pick(&[0.0, 0.25]), random.chance(0.5));
    let mut tracks = Vec::new();
    for (node, Node { rest, .. }) in model.nodes.iter().enumerate() {
        let mut track = |probability: f32, values: &dyn Fn(&mut Random, usize) -> Values| {
            let odd = irregular && random.chance(0.1);
            let interpolation = if odd {
                random.pick(&[Interpolation::Step, Interpolation::Cubic, Interpolation::Linear])
            } else {
                Interpolation::Linear
            };
            let count = if random.chance(0.2) { 1 } else { frames };
            let times = (0..count)
                .map(|frame| {
                    start + (frame as f32 + if odd { random.range(0.0..0.8) } else { 0.0 }) / 10.0
                })
                .collect();
            let values =
                values(random, count * if interpolation == Interpolation::Cubic { 3 } else { 1 });
            tracks.extend(
                random.chance(probability).then(|| Track::new(node, interpolation, times, values)),
            );
        };
        track(0.8, &|random, count| {
            Values::Rotation((0..count).map(|_| rest.rotation * random.rotation(0.6)).collect())
        });
        track(0.15, &|random, count| {
            Values::Translation(
                (0..count).map(|_| rest.translation + random.vector(0.05)).collect(),
            )
        });
        if uneven && node >= LEG_PARENTS.len() {
            track(0.1, &|random, count| {
                Values::Scale((0..count).map(|_| rest.scale * (1.0 + random.vector(0.2))).collect())
            });
        }
        if node == model.meshes[1].node {
            track(0.7, &|random, count| {
                Values::Morph(1, (0..count).map(|_| random.range(-0.5..1.5)).collect())
            });
        }
    }
    Animation::new("random", tracks)
}

impl Subject {
    pub fn new(random: &mut Random, joints: usize) -> Self {
        let scales = if random.chance(0.5) { Scales::Uneven } else { Scales::Even };
        Self::with_scales(random, joints, scales)
    }

    pub fn with_scales(random: &mut Random, joints: usize, scales: Scales) -> Self {
        let mut builder = AssetBuilder::new(model(random, joints, scales)).unwrap();
        let plain = (0..4)
            .map(|animation| builder.add_clip(animation, ClipOptions::default()).unwrap())
            .collect();
        let additive = [(Reference::Rest, Space::Local), (Reference::FirstFrame, Space::Mesh)].map(
            |(reference, space)| {
                let mut options = ClipOptions::default();
                options.additive = Some(Additive::new(reference, space));
                builder.add_clip(random.below(4), options).unwrap()
            },
        );
        let masks = [0.1, 0.5, 0.9].map(|share| {
            let cut = random.below(joints);
            let weight = |joint| {
                if joint >= cut && random.chance(share) {
                    random.pick(&[1.0, 1.0, 0.4])
                } else {
                    0.0
                }
            };
            builder.add_mask(&(0..joints).map(weight).collect::<Vec<_>>()).unwrap()
        });
        let legs = (joints >= LEG_PARENTS.len()).then(|| {
            let joint = |node| builder.rig().anchor(node).unwrap().0;
            let legs = [[2, 3, 4], [5, 6, 7]]
                .map(|[hip, knee, ankle]| Leg::new(joint(hip), joint(knee), joint(ankle)));
            let legs = builder.add_legs(joint(random.below(2)), &legs).unwrap();
            builder.measure_strides(legs).unwrap();
            legs
        });
        Self {
            asset: builder.build().unwrap(),
            plain,
            additive: additive.into(),
            masks: masks.into(),
            legs,
        }
    }

    /// Blends alone, nested this deep.
    pub fn blends(&self, random: &mut Random, depth: usize) -> Program {
        program(&self.asset, |builder| self.pose(random, builder, depth))
    }

    /// Any instruction at all.
    pub fn any_program(&self, random: &mut Random) -> Program {
        program(&self.asset, |builder| {
            let depth = random.pick(&[0, 1, 2, 2, 3, 7]);
            self.pose(random, builder, depth);
            if random.chance(0.3) {
                builder.inertialize(&self.offsets(random), random.range(0.0..0.25));
            }
            (0..random.below(3)).for_each(|_| self.step(random, builder));
            if random.chance(0.3) {
                builder.morph(2, random.range(-1.0..2.0));
            }
        })
    }

    pub fn offsets(&self, random: &mut Random) -> Arc<InertialOffsets> {
        let [old, new] = [(); 2].map(|()| {
            let (clip, time) = (random.pick(&self.plain), random.range(0.0..1.0));
            [time, time + Moments::AHEAD].map(|time| {
                program(&self.asset, |builder| builder.sample(&[Sample::new(clip, time, 1.0)]))
            })
        });
        let mut offsets = InertialOffsets::default();
        let [old, new] = [&old, &new].map(|[now, ahead]| Moments { now, ahead });
        Poser::new().capture(&self.asset, old, new, 0.3, &mut offsets).unwrap();
        Arc::new(offsets)
    }

    fn mix(random: &mut Random, builder: &mut ProgramBuilder, clips: &[ClipId]) {
        let count = 1 + random.below(3);
        let sample =
            |_| Sample::new(random.pick(clips), random.range(-0.1..1.3), random.range(0.05..2.0));
        builder.sample(&(0..count).map(sample).collect::<Vec<_>>());
    }

    fn pose(&self, random: &mut Random, builder: &mut ProgramBuilder, depth: usize) {
        match random.below(8) {
            0 => builder.rest(),
            1 if builder.depth() > 0 => builder.copy(random.below(builder.depth())),
            _ => Self::mix(random, builder, &self.plain),
        }
        for layer in 0..if depth == 0 { 0 } else { 1 + random.below(2) } {
            let mode = if layer > 0 && random.chance(0.6) {
                BlendMode::Additive
            } else {
                BlendMode::Override
            };
            match mode {
                BlendMode::Override => {
                    self.pose(random, builder, if layer == 0 { depth - 1 } else { 0 })
                }
                _ if random.chance(0.1) => builder.identity(),
                _ => Self::mix(random, builder, &self.additive),
            }
            let space = if random.chance(0.25) { Space::Mesh } else { Space::Local };
            let mask = random.chance(0.6).then(|| random.pick(&self.masks));
            builder
                .blend(Blend::new(mode, random.range(-0.1..1.2)).with_space(space).with_mask(mask));
        }
    }

    /// Any three joints that make a limb, with a wrist that is below the elbow or outside the limb.
    fn reach(&self, random: &mut Random, builder: &mut ProgramBuilder, joints: &[JointId]) {
        let rig = self.asset.rig();
        let above = |random: &mut Random, joint| {
            let parent = |joint| rig.joint(joint).unwrap().parent;
            let skips_one = random.chance(0.2);
            parent(joint).and_then(|own| if skips_one { parent(own) } else { Some(own) })
        };
        let (end, other) = (random.pick(joints), random.pick(joints));
        let Some(elbow) = above(random, end) else { return };
        let Some(shoulder) = above(random, elbow) else { return };
        let wrist = random.pick(&[end, end, other]);
        let Ok(limb) = Limb::new(&self.asset, shoulder, elbow, wrist) else { return };
        let anchor = random.pick(joints);
        let is_carried = rig.is_under(anchor, shoulder) || rig.is_under(anchor, wrist);
        let mut reach = match is_carried || random.chance(0.4) {
            true => Reach::to(random.vector(1.5)),
            false => Reach::on(anchor, random.vector(0.3)),
        };
        reach.rotation = random.chance(0.5).then(|| random.rotation(TAU));
        reach.weight = random.range(0.0..1.6);
        builder.reach(&limb, reach);
    }

    fn step(&self, random: &mut Random, builder: &mut ProgramBuilder) {
        let rig = self.asset.rig();
        let joints: Vec<JointId> = rig.joints().collect();
        match (random.below(7), self.legs) {
            (0 | 1, Some(legs)) => {
                let planes = [(); 2].map(|()| Plane {
                    point: random.vector(0.2),
                    normal: Vec3::Y + random.vector(0.3),
                });
                let mut footing = Footing::on(random.pick(&[
                    Ground::Flat,
                    Ground::Field,
                    Ground::Planes(&planes),
                ]));
                let warped = random.range(0.5..2.0);
                (footing.weight, footing.stride_scale, footing.heading) = (
                    random.range(0.2..1.3),
                    random.pick(&[1.0, warped, warped]),
                    random.vector(1.0),
                );
                builder.plant_feet(legs, footing);
            }
            (2, _) => builder.turn(&[(); 3].map(|()| (random.pick(&joints), random.rotation(1.0)))),
            (5, _) => {
                let lowest = Some(random.pick(&joints));
                let lineage = std::iter::successors(lowest, |&own| rig.joint(own).unwrap().parent);
                let mut placed: Vec<_> = lineage.step_by(1 + random.below(2)).take(3).collect();
                placed.reverse();
                let targets = placed.into_iter().map(|joint| {
                    let mut target = Transform::from_translation(random.vector(0.4));
                    target.rotation = random.rotation(TAU);
                    (joint, target, random.range(0.0..1.2))
                });
                builder.override_joints(&targets.collect::<Vec<_>>());
            }
            (3 | 4, _) => self.reach(random, builder, &joints),
            _ => {
                let joint = random.pick(&joints);
                let target = Transform {
                    translation: random.vector(0.4),
                    rotation: random.rotation(TAU),
                    ..rig.joint(joint).unwrap().rest
                };
                builder.override_joint(
                    joint,
                    target,
                    random.pick(&[Space::Local, Space::Mesh]),
                    random.range(0.0..1.2),
                );
            }
        }
    }
}

pub fn hills(random: &mut Random) -> Arc<HeightField> {
    Arc::new(
        HeightField::new(
            Vec2::splat(-1.5),
            0.5,
            7,
            (0..42).map(|_| random.range(-0.15..0.15)).collect(),
        )
        .unwrap(),
    )
}

pub fn placement(random: &mut Random) -> Placement {
    let rotation = Quat::from_rotation_y(random.range(0.0..TAU));
    Placement {
        position: random.vector(1.0) * Vec3::new(1.0, 0.1, 1.0),
        rotation,
        scale: random.range(0.8..1.3),
    }
}

/// Characters of mixed kinds and details, in three batches.
pub fn crowd(random: &mut Random, subjects: &[Subject], count: u32) -> Frame {
    let mut frame = Frame::new();
    frame.set_ground(Some(hills(random)));
    let assets: Vec<_> = subjects.iter().map(|subject| Arc::clone(&subject.asset)).collect();
    let batches = frame.begin(&assets, 3);
    for slot in 0..count {
        let mut instance = Instance::new(slot, random.below(subjects.len()));
        instance.placement = placement(random);
        instance.detail = random.pick(&[
            JointDetail::Full,
            JointDetail::Full,
            JointDetail::Medium,
            JointDetail::Low,
        ]);
        batches[random.below(3)]
            .push(&instance, &subjects[instance.asset].any_program(random))
            .unwrap();
    }
    frame
}
