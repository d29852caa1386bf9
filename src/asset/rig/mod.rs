//! The joints of a model, sorted so that one pass poses them.

mod stored;

use glam::{Affine3A, Vec3};

pub(crate) use stored::StoredRig;

use super::check::within_limit;
use super::{Model, Values};
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::math::{BLOCK, Bounds, PoseBlock, Transform};

/// A joint that moves the mesh by less than this share of the diagonal is left out of
/// [`JointDetail::Medium`] and of [`JointDetail::Low`].
const DROPPED_BELOW: [f32; 2] = [0.05, 0.12];

/// A joint of one [`Rig`]. Parents sort before their children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JointId(pub(crate) u16);

impl JointId {
    /// Its place in [`Rig::joints`], and in a mask's weights.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// What a [`Rig`] knows of one joint.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint<'a> {
    /// Its node's name, which may be empty or shared.
    pub name: &'a str,
    /// The joint above it.
    pub parent: Option<JointId>,
    /// Its index in [`Model::nodes`].
    pub node: usize,
    /// Its local transform when no clip moves it.
    pub rest: Transform,
    /// Its matrix in model space when the whole rig is at rest.
    pub rest_matrix: Affine3A,
}

/// How many of a rig's joints are posed. The others follow their parents as they do at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum JointDetail {
    /// Every joint.
    #[default]
    Full,
    /// All but the smallest, such as fingers and a face.
    Medium,
    /// The trunk and the limbs.
    Low,
}

impl JointDetail {
    pub(crate) const ALL: [Self; 3] = [Self::Full, Self::Medium, Self::Low];
}

/// A model's skeleton: the joints of its skins, its animated nodes, and their ancestors.
///
/// ```
/// # fn upper_body(rig: &throng::asset::Rig) -> Option<Vec<f32>> {
/// let spine = rig.find("spine")?;
/// let mask: Vec<f32> = rig.joints().map(|joint| rig.is_under(joint, spine).into()).collect();
/// # Some(mask) }
/// ```
#[derive(Clone, Debug)]
pub struct Rig {
    names: Vec<String>,
    nodes: Vec<usize>,
    pub(crate) parents: Vec<Option<JointId>>,
    pub(crate) rest: Vec<Transform>,
    pub(crate) rest_blocks: Vec<PoseBlock>,
    rest_matrices: Vec<Affine3A>,
    /// For each node, the nearest joint at or above it and its fixed offset from that joint.
    anchors: Vec<Option<(JointId, Affine3A)>>,
    /// How far from each joint anything that it moves lies at rest, in model space.
    pub(crate) reach: Vec<f32>,
    /// Each [`JointDetail`] poses a prefix of the joints, this long.
    posed: [usize; 3],
    pub(crate) diagonal: f32,
}

impl Rig {
    /// The model must have passed its checks.
    pub(super) fn new(model: &Model) -> Result<Self> {
        let order = model.parents_first();
        let is_joint = choose_joints(model, &order);
        let mut nodes: Vec<usize> = order.iter().copied().filter(|&node| is_joint[node]).collect();
        if nodes.is_empty() {
            return Err(Diagnostic::new("", "there is nothing to pose: it has no nodes").into());
        }
        within_limit("joints", nodes.len(), limits::JOINTS)
            .map_err(|cause| Diagnostic::new("", cause))?;

        let locals: Vec<Transform> = model.nodes.iter().map(|node| node.rest).collect();
        let matrices = model.scene_matrices(&locals);
        let (reach, diagonal) = measure_reach(model, &order, &nodes, &matrices);
        if !diagonal.is_finite() || !matrices.iter().all(Affine3A::is_finite) {
            return Err(
                Diagnostic::new("", "its transforms multiply to more than a float holds").into()
            );
        }
        let sway = measure_sway(model, &order, &matrices, &reach);
        let tier = |node: usize| match model.nodes[node].parent {
            Some(_) => DROPPED_BELOW.iter().filter(|&&share| sway[node] < share * diagonal).count(),
            None => 0,
        };
        nodes.sort_by_key(|&node| tier(node));

        let stored = StoredRig {
            reach: nodes.iter().map(|&node| reach[node]).collect(),
            posed: [2, 1, 0].map(|kept| nodes.partition_point(|&node| tier(node) <= kept)),
            diagonal,
            nodes,
        };
        Ok(Self::assemble(model, &order, &matrices, stored))
    }

    /// `order` has the model's nodes with parents first, and `matrices` each at rest.
    fn assemble(model: &Model, order: &[usize], matrices: &[Affine3A], stored: StoredRig) -> Self {
        let StoredRig { nodes, reach, posed, diagonal } = stored;
        let anchors = anchor_nodes(model, order, &nodes);
        let rest: Vec<Transform> = nodes.iter().map(|&node| model.nodes[node].rest).collect();
        let joint_of = |node: usize| anchors[node].map(|(joint, _)| joint);
        Self {
            names: nodes.iter().map(|&node| model.nodes[node].name.clone()).collect(),
            parents: nodes
                .iter()
                .map(|&node| model.nodes[node].parent.and_then(joint_of))
                .collect(),
            rest_blocks: rest.chunks(BLOCK).map(PoseBlock::new).collect(),
            rest,
            rest_matrices: nodes.iter().map(|&node| matrices[node]).collect(),
            reach,
            posed,
            diagonal,
            anchors,
            nodes,
        }
    }

    /// How many joints it has.
    #[expect(clippy::len_without_is_empty, reason = "a rig has at least one joint")]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every joint, parents first.
    pub fn joints(
        &self,
    ) -> impl DoubleEndedIterator<Item = JointId> + ExactSizeIterator + Clone + use<> {
        (0..self.len() as u16).map(JointId)
    }

    /// The first joint of this name.
    pub fn find(&self, name: &str) -> Option<JointId> {
        self.joints().find(|&joint| self.name(joint) == name)
    }

    /// One of its joints.
    pub fn joint(&self, joint: JointId) -> Result<Joint<'_>> {
        Ok(Joint {
            name: self.names.get(joint.index()).ok_or(Error::WrongKind)?,
            parent: self.parent(joint),
            node: self.node(joint),
            rest: self.rest(joint),
            rest_matrix: self.rest_matrix(joint),
        })
    }

    pub(crate) fn name(&self, joint: JointId) -> &str {
        &self.names[joint.index()]
    }

    pub(crate) fn parent(&self, joint: JointId) -> Option<JointId> {
        self.parents[joint.index()]
    }

    pub(crate) fn node(&self, joint: JointId) -> usize {
        self.nodes[joint.index()]
    }

    pub(crate) fn rest(&self, joint: JointId) -> Transform {
        self.rest[joint.index()]
    }

    pub(crate) fn rest_matrix(&self, joint: JointId) -> Affine3A {
        self.rest_matrices[joint.index()]
    }

    /// The joint that this node is, if it is one.
    pub(crate) fn joint_of_node(&self, node: usize) -> Option<JointId> {
        self.anchor(node).map(|(joint, _)| joint).filter(|&joint| self.node(joint) == node)
    }

    /// The nearest joint at or above one of the model's nodes, and the node's fixed offset from it.
    pub fn anchor(&self, node: usize) -> Option<(JointId, Affine3A)> {
        *self.anchors.get(node)?
    }

    /// Whether `joint` is `ancestor` or lies below it. One that the rig lacks is under nothing.
    pub fn is_under(&self, joint: JointId, ancestor: JointId) -> bool {
        joint.index() < self.len() && self.lineage(Some(joint)).any(|above| above == ancestor)
    }

    /// `joint`, then each of its ancestors up to a root.
    pub(crate) fn lineage(&self, joint: Option<JointId>) -> impl Iterator<Item = JointId> {
        std::iter::successors(joint, |&joint| self.parent(joint))
    }

    pub(crate) fn posed_joints(&self, detail: JointDetail) -> usize {
        self.posed[detail as usize]
    }

    /// The lowest detail that poses `joint`.
    pub(crate) fn least_detail(&self, joint: JointId) -> JointDetail {
        JointDetail::ALL[self.posed[1..].iter().filter(|&&posed| joint.index() < posed).count()]
    }

    pub(crate) fn blocks(&self) -> usize {
        self.len().div_ceil(BLOCK)
    }

    /// Model-space units in one unit of the joint's translation, at rest.
    pub(crate) fn parent_scale(&self, joint: JointId) -> f32 {
        self.parent(joint).map_or(1.0, |parent| largest_scale(&self.rest_matrix(parent)))
    }

    /// Each joint's model-space matrix, given the local transforms of a prefix of the joints.
    pub(crate) fn model_matrices(&self, locals: &[Transform], matrices: &mut Vec<Affine3A>) {
        matrices.clear();
        for (local, parent) in locals.iter().zip(&self.parents) {
            let local = local.to_affine();
            matrices.push(parent.map_or(local, |parent| matrices[parent.index()] * local));
        }
    }
}

#[inline]
pub(crate) fn largest_scale(matrix: &Affine3A) -> f32 {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    x.length_squared().max(y.length_squared()).max(z.length_squared()).sqrt()
}

impl Model {
    /// For each node, whether it will be a joint of the rig.
    pub(crate) fn joints(&self) -> Vec<bool> {
        choose_joints(self, &self.parents_first())
    }
}

fn choose_joints(model: &Model, order: &[usize]) -> Vec<bool> {
    let mut is_joint = vec![false; model.nodes.len()];
    let skinned = model.skins.iter().flat_map(|skin| &skin.joints).map(|(node, _)| *node);
    let tracks = model.animations.iter().flat_map(|animation| &animation.tracks);
    let animated = tracks.filter(|track| track.moves_node());
    let humanoid = model.humanoid.iter().map(|(_, node)| *node);
    for node in skinned.chain(animated.map(|track| track.node)).chain(humanoid) {
        is_joint[node] = true;
    }
    // A rigid mesh needs some joint above it, and its root will do.
    let mut carries_mesh = vec![false; model.nodes.len()];
    for mesh in model.meshes.iter().filter(|mesh| mesh.skin.is_none()) {
        carries_mesh[mesh.node] = true;
    }
    for &node in order.iter().rev() {
        match model.nodes[node].parent {
            Some(parent) => {
                is_joint[parent] |= is_joint[node];
                carries_mesh[parent] |= carries_mesh[node];
            }
            None => is_joint[node] |= carries_mesh[node],
        }
    }
    if !is_joint.contains(&true) {
        is_joint.fill(true);
    }
    is_joint
}

fn anchor_nodes(
    model: &Model,
    order: &[usize],
    joints: &[usize],
) -> Vec<Option<(JointId, Affine3A)>> {
    let mut anchors = vec![None; model.nodes.len()];
    for (joint, &node) in (0..).zip(joints) {
        anchors[node] = Some((JointId(joint), Affine3A::IDENTITY));
    }
    for &index in order {
        let node = &model.nodes[index];
        if anchors[index].is_none() {
            let above = node.parent.and_then(|parent| anchors[parent]);
            anchors[index] = above.map(|(joint, offset)| (joint, offset * node.rest.to_affine()));
        }
    }
    anchors
}

/// Each node's reach, and the diagonal of the model at rest: of its joints, if it has no mesh.
fn measure_reach(
    model: &Model,
    order: &[usize],
    joints: &[usize],
    matrices: &[Affine3A],
) -> (Vec<f32>, f32) {
    let origin = |node: usize| Vec3::from(matrices[node].translation);
    let mut reach = vec![0.0_f32; model.nodes.len()];
    let mut bounds = Bounds::EMPTY;
    let mut carry = |node: usize, point: Vec3| {
        let point = matrices[node].transform_point3(point);
        reach[node] = reach[node].max(point.distance(origin(node)));
        bounds = bounds.with(point);
    };
    for mesh in &model.meshes {
        for (vertex, &position) in mesh.positions.iter().enumerate() {
            let Some(skin) = mesh.skin else {
                carry(mesh.node, position);
                continue;
            };
            for &(joint, _) in mesh.influences_of(vertex).iter().filter(|(_, weight)| *weight > 0.0)
            {
                let (node, inverse_bind) = model.skins[skin].joints[usize::from(joint)];
                carry(node, inverse_bind.transform_point3(position));
            }
        }
    }
    for &node in order.iter().rev() {
        if let Some(parent) = model.nodes[node].parent {
            reach[parent] = reach[parent].max(reach[node] + origin(node).distance(origin(parent)));
        }
    }
    // The other nodes come last, since a file's cameras may lie far away.
    let around = |nodes: &[usize]| Bounds::around(nodes.iter().map(|&node| origin(node)));
    let diagonals = [bounds, around(joints), around(order)].map(Bounds::diagonal);
    (reach, diagonals.into_iter().find(|&diagonal| diagonal > 0.0).unwrap_or(1.0))
}

/// How far each node can move the mesh: its reach and its travel, and never less than a child's.
fn measure_sway(model: &Model, order: &[usize], matrices: &[Affine3A], reach: &[f32]) -> Vec<f32> {
    let mut sway = reach.to_vec();
    for track in model.animations.iter().flat_map(|animation| &animation.tracks) {
        let Values::Translation(keys) = &track.values else { continue };
        let node = &model.nodes[track.node];
        let scale = node.parent.map_or(1.0, |parent| largest_scale(&matrices[parent]));
        let travel = keys.iter().map(|key| key.distance(node.rest.translation)).fold(0.0, f32::max);
        sway[track.node] = sway[track.node].max(reach[track.node] + travel * scale);
    }
    for &node in order.iter().rev() {
        if let Some(parent) = model.nodes[node].parent {
            sway[parent] = sway[parent].max(sway[node]);
        }
    }
    sway
}
