//! Builds stick figures whose names, proportions, rest poses and joint axes can all differ.

use serde_json::json;
use throng::glam::{Affine3A, Quat, Vec3};

use super::builder::Gltf;

pub const HIPS: usize = 1;
pub const SPINE: usize = 2;
pub const ARM: usize = 4;
pub const FOREARM: usize = 5;
pub const HAND: usize = 6;
pub const THIGH: usize = 7;
pub const FOOT: usize = 9;
/// Added to a left joint, it gives the right one.
pub const RIGHT: usize = 6;

const TRUNK: [[&str; 4]; 2] =
    [["Root", "Hips", "Spine", "Head"], ["base", "pelvis", "spine_01", "head"]];
const LIMBS: [[&str; 6]; 2] = [
    ["Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"],
    ["upperarm", "lowerarm", "hand", "thigh", "calf", "foot"],
];

#[derive(Clone, Copy)]
pub struct Figure {
    /// Names as Mixamo has them, or else as Unreal does.
    pub mixamo: bool,
    pub thigh: f32,
    pub shin: f32,
    /// How far the arms hang below level, in degrees.
    pub droop: f32,
    /// Whether each joint's axes are turned their own way.
    pub odd_axes: bool,
    /// Where it faces, in degrees from +Z.
    pub facing: f32,
}

pub const PLAIN: Figure =
    Figure { mixamo: true, thigh: 0.5, shin: 0.5, droop: 0.0, odd_axes: false, facing: 0.0 };

impl Figure {
    /// Each joint's name, parent, and offset from it when facing +Z.
    fn joints(self) -> Vec<(String, Option<usize>, Vec3)> {
        let scheme = usize::from(!self.mixamo);
        let prefix = if self.mixamo { "mixamorig:" } else { "" };
        let heights = [0.0, 0.1 + self.thigh + self.shin, 0.2, 0.5];
        let trunk = |joint: usize| {
            (
                format!("{prefix}{}", TRUNK[scheme][joint]),
                joint.checked_sub(1),
                Vec3::Y * heights[joint],
            )
        };
        let mut joints: Vec<_> = (0..4).map(trunk).collect();
        for (side, x) in [("Left", 1.0), ("Right", -1.0)] {
            let arm = Quat::from_rotation_z(-x * self.droop.to_radians()) * Vec3::X * x * 0.3;
            let offsets = [
                Vec3::new(0.2 * x, 0.3, 0.0),
                arm,
                arm,
                Vec3::X * 0.1 * x,
                -Vec3::Y * self.thigh,
                -Vec3::Y * self.shin,
            ];
            for (index, (bone, offset)) in LIMBS[scheme].into_iter().zip(offsets).enumerate() {
                let name = if self.mixamo {
                    format!("{prefix}{side}{bone}")
                } else {
                    format!("{bone}_{}", &side[..1])
                };
                let parent = [(0, SPINE), (3, HIPS)].into_iter().find(|top| top.0 == index);
                joints.push((name, Some(parent.map_or(joints.len() - 1, |top| top.1)), offset));
            }
        }
        joints
    }

    pub fn file(self) -> Gltf {
        let (joints, facing) = (self.joints(), Quat::from_rotation_y(self.facing.to_radians()));
        let (mut file, mut rests) = (Gltf::new(json!([])), Vec::<Affine3A>::new());
        for (index, (name, parent, offset)) in joints.iter().enumerate() {
            let above = parent.map_or(Affine3A::IDENTITY, |parent| rests[parent]);
            let turn = if self.odd_axes { Vec3::new(1.0, index as f32, 2.0) } else { Vec3::ZERO };
            let position = Vec3::from(above.translation) + facing * *offset;
            rests.push(Affine3A::from_rotation_translation(Quat::from_scaled_axis(turn), position));
            let (_, rotation, translation) =
                (above.inverse() * rests[index]).to_scale_rotation_translation();
            let children: Vec<_> =
                (0..joints.len()).filter(|&child| joints[child].1 == Some(index)).collect();
            let (rotation, translation) = (rotation.to_array(), translation.to_array());
            file.push("nodes", json!({ "name": name, "children": children, "rotation": rotation, "translation": translation }));
        }
        file.push("skins", json!({ "joints": (0..joints.len()).collect::<Vec<_>>() }));
        file
    }
}

impl Gltf {
    /// Turns a joint evenly from its parent's axes to `to`, in a second.
    pub fn turn(&mut self, joint: usize, to: Quat) {
        self.track(
            joint,
            "rotation",
            "LINEAR",
            &[0.0, 1.0],
            bytemuck::cast_slice(&[Quat::IDENTITY, to]),
        );
    }

    pub fn slide(&mut self, joint: usize, from: Vec3, to: Vec3) {
        self.track(joint, "translation", "LINEAR", &[0.0, 1.0], bytemuck::cast_slice(&[from, to]));
    }

    /// Adds a second's walk in place to a [`PLAIN`] figure. The left foot is down for the half
    /// second from 0.25, the right for the other half, and each then moves against `velocity`.
    pub fn stride(&mut self, name: &str, velocity: Vec3) {
        self.clip(name);
        let times: Vec<f32> = (0..=40).map(|key| key as f32 / 40.0).collect();
        for (foot, lands) in [(FOOT, 0.25), (FOOT + RIGHT, 0.75)] {
            let key = |&time: &f32| {
                let phase = (time - lands + 1.0_f32).fract();
                let lift = if phase > 0.5 { 0.2 } else { 0.0 };
                Vec3::Y * (lift - 0.5) + velocity * ((phase - 0.5).abs() - 0.25)
            };
            let keys: Vec<Vec3> = times.iter().map(key).collect();
            self.track(foot, "translation", "LINEAR", &times, bytemuck::cast_slice(&keys));
        }
    }
}
