//! Builds one human body under the names and hierarchies of several riggers, and a walk for it.

use std::f32::consts::TAU;

use serde_json::json;
use throng::glam::{Affine3A, Mat4, Quat, Vec3};

use super::builder::Gltf;

/// Mixamo's name, Rigify's, the parent, and the position in a T pose. Limbs are the left ones.
const TRUNK: [(&str, &str, &str, [f32; 3]); 5] = [
    ("Hips", "spine", "Armature", [0.0, 1.0, 0.0]),
    ("Spine", "spine.001", "Hips", [0.0, 1.12, 0.0]),
    ("Spine1", "spine.003", "Spine", [0.0, 1.3, 0.0]),
    ("Neck", "spine.004", "Spine1", [0.0, 1.52, 0.0]),
    ("Head", "spine.006", "Neck", [0.0, 1.62, 0.0]),
];
const LIMBS: [(&str, &str, &str, [f32; 3]); 8] = [
    ("Shoulder", "shoulder", "Spine1", [0.05, 1.46, 0.0]),
    ("Arm", "upper_arm", "Shoulder", [0.18, 1.46, 0.0]),
    ("ForeArm", "forearm", "Arm", [0.46, 1.46, 0.0]),
    ("Hand", "hand", "ForeArm", [0.72, 1.46, 0.0]),
    ("UpLeg", "thigh", "Hips", [0.1, 0.95, 0.0]),
    ("Leg", "shin", "UpLeg", [0.1, 0.52, 0.0]),
    ("Foot", "foot", "Leg", [0.1, 0.1, 0.0]),
    ("ToeBase", "toe", "Foot", [0.1, 0.02, 0.14]),
];
const KEYS: usize = 24;

#[derive(Clone)]
pub struct Joint {
    /// Mixamo's name, by which tests find it.
    pub role: String,
    pub name: String,
    pub parent: Option<usize>,
    /// The joint that moves it, which is its parent unless it has been cut loose.
    follows: Option<usize>,
    pub position: Vec3,
    axes: Quat,
}

/// Parents come before their children.
#[derive(Clone)]
pub struct Body(pub Vec<Joint>);

impl Body {
    pub fn mixamo() -> Self {
        Self::named(|mixamo, _| format!("mixamorig:{mixamo}"))
    }

    pub fn rigify() -> Self {
        Self::named(|_, rigify| format!("DEF-{rigify}"))
    }

    fn named(name: impl Fn(&str, &str) -> String) -> Self {
        let mut body = Self(Vec::new());
        body.add("Armature", "Armature", None, Vec3::ZERO);
        for (own, rigify, parent, position) in TRUNK {
            body.add(own, &name(own, rigify), Some(parent), position.into());
        }
        for (side, x) in [("Left", 1.0), ("Right", -1.0)] {
            for (own, rigify, parent, position) in LIMBS {
                let is_trunk = TRUNK.iter().any(|joint| joint.0 == parent);
                let parent = if is_trunk { parent.to_owned() } else { format!("{side}{parent}") };
                let role = format!("{side}{own}");
                let name = name(&role, &format!("{rigify}.{}", &side[..1]));
                body.add(
                    &role,
                    &name,
                    Some(&parent),
                    Vec3::from(position) * Vec3::new(x, 1.0, 1.0),
                );
            }
        }
        body
    }

    pub fn add(&mut self, role: &str, name: &str, parent: Option<&str>, position: Vec3) {
        let parent = parent.map(|parent| self.node(parent));
        let (role, name) = (role.to_owned(), name.to_owned());
        self.0.push(Joint { role, name, parent, follows: parent, position, axes: Quat::IDENTITY });
    }

    pub fn node(&self, role: &str) -> usize {
        self.0.iter().position(|joint| joint.role == role).unwrap()
    }

    pub fn joint(&mut self, role: &str) -> &mut Joint {
        let node = self.node(role);
        &mut self.0[node]
    }

    /// Hangs the shoulders, the arms and the thighs from the armature.
    pub fn with_loose_limbs(mut self) -> Self {
        for side in ["Left", "Right"] {
            for bone in ["Shoulder", "Arm", "UpLeg"] {
                self.joint(&format!("{side}{bone}")).parent = Some(0);
            }
        }
        self
    }

    /// Turns each joint's axes their own way.
    pub fn with_odd_axes(mut self) -> Self {
        for (index, joint) in self.0.iter_mut().enumerate().skip(1) {
            joint.axes = Quat::from_scaled_axis(Vec3::new(1.0, index as f32, 2.0));
        }
        self
    }

    /// Each joint in scene space, with `turns` about the scene's axes and the hips moved by `shift`.
    fn scene(&self, turn: impl Fn(&str) -> Quat, shift: Vec3) -> Vec<Affine3A> {
        let mut moves = Vec::<Affine3A>::new();
        for joint in &self.0 {
            let above = joint.follows.map_or(Affine3A::IDENTITY, |bone| moves[bone]);
            let shift = if joint.role == "Hips" { shift } else { Vec3::ZERO };
            let about_joint =
                Affine3A::from_rotation_translation(turn(&joint.role), joint.position + shift)
                    * Affine3A::from_translation(-joint.position);
            moves.push(above * about_joint);
        }
        let rests =
            self.0.iter().map(|own| Affine3A::from_rotation_translation(own.axes, own.position));
        moves.into_iter().zip(rests).map(|(moved, rest)| moved * rest).collect()
    }

    pub fn at_rest(&self) -> Vec<Affine3A> {
        self.scene(|_| Quat::IDENTITY, Vec3::ZERO)
    }

    /// A walk of one second that covers 1 along +Z, with a flat foot on the floor throughout.
    pub fn walking(&self, time: f32) -> Vec<Affine3A> {
        let swing = (time * TAU).sin();
        let turn = |role: &str| {
            let (side, bone) = match role.strip_prefix("Left") {
                Some(bone) => (1.0, bone),
                None => (-1.0, role.trim_start_matches("Right")),
            };
            let knee = (side * (time * TAU).cos()).max(0.0);
            let thigh = -0.4 * side * swing - 0.5 * knee;
            match bone {
                "Spine" => Quat::from_rotation_x(0.15) * Quat::from_rotation_y(0.2 * swing),
                "Arm" => {
                    Quat::from_rotation_x(0.4 * side * swing) * Quat::from_rotation_z(-1.2 * side)
                }
                "ForeArm" => Quat::from_rotation_y(-0.6 * side),
                "UpLeg" => Quat::from_rotation_x(thigh),
                "Leg" => Quat::from_rotation_x(knee),
                "Foot" => Quat::from_rotation_x(-thigh - knee),
                _ => Quat::IDENTITY,
            }
        };
        let floating = self.scene(turn, Vec3::ZERO);
        let [left, right] =
            ["LeftFoot", "RightFoot"].map(|foot| floating[self.node(foot)].translation.y);
        let ankle = self.0[self.node("LeftFoot")].position.y;
        self.scene(turn, Vec3::new(0.0, ankle - left.min(right), time))
    }

    fn local(&self, scene: &[Affine3A], node: usize) -> (Quat, Vec3) {
        let above = self.0[node].parent.map_or(Affine3A::IDENTITY, |parent| scene[parent]);
        let (_, rotation, translation) =
            (above.inverse() * scene[node]).to_scale_rotation_translation();
        (rotation, translation)
    }

    /// With the T pose in its nodes, and no skin.
    pub fn file(&self) -> Gltf {
        self.saved_as(&self.at_rest())
    }

    pub fn saved_as(&self, scene: &[Affine3A]) -> Gltf {
        let node = |(index, joint): (usize, &Joint)| {
            let children: Vec<_> =
                (0..self.0.len()).filter(|&n| self.0[n].parent == Some(index)).collect();
            let (rotation, translation) = self.local(scene, index);
            json!({ "name": joint.name, "children": children, "rotation": rotation.to_array(), "translation": translation.to_array() })
        };
        Gltf::new(self.0.iter().enumerate().map(node).collect())
    }

    /// Adds a skin of the first `count` joints, bound in the T pose in a space that `space` takes to
    /// the scene's.
    pub fn bind(&self, file: &mut Gltf, count: usize, space: Affine3A) {
        let inverse = |rest: &Affine3A| Mat4::from(rest.inverse() * space).to_cols_array();
        let matrices: Vec<f32> = self.at_rest()[1..=count].iter().flat_map(inverse).collect();
        let matrices = file.floats("MAT4", &matrices);
        file.push(
            "skins",
            json!({ "joints": Vec::from_iter(1..=count), "inverseBindMatrices": matrices }),
        );
    }

    pub fn bind_all(&self, file: &mut Gltf) {
        self.bind(file, self.0.len() - 1, Affine3A::IDENTITY);
    }

    /// Adds the clip `Walk`.
    pub fn walk(&self, mut file: Gltf) -> Gltf {
        file.clip("Walk");
        let times: Vec<f32> = (0..=KEYS).map(|key| key as f32 / KEYS as f32).collect();
        let frames: Vec<_> = times.iter().map(|&time| self.walking(time)).collect();
        for node in 1..self.0.len() {
            let (rotations, translations): (Vec<Quat>, Vec<Vec3>) =
                frames.iter().map(|frame| self.local(frame, node)).unzip();
            file.track(node, "rotation", "LINEAR", &times, bytemuck::cast_slice(&rotations));
            file.track(node, "translation", "LINEAR", &times, bytemuck::cast_slice(&translations));
        }
        file
    }
}
