//! Finds the matrices of the nodes that `pose` prints in an evaluator's palette.

use std::collections::BTreeMap;

use throng::asset::{Asset, Model, Skin, Values};
use throng::cpu::Pose;
use throng::glam::{Affine3A, Mat4};

/// The nodes that a skin or an animation names, and their ancestors.
pub struct WatchedNodes {
    /// The index of the skin that was added to the model.
    skin: usize,
    /// Each node, with the nearest joint of that skin at or above it, and its place under that.
    nodes: BTreeMap<usize, (Option<usize>, Affine3A)>,
}

impl WatchedNodes {
    /// Adds a skin of every joint with no inverse bind, so that the palette holds the joints' own
    /// matrices. It makes no node a joint that was none, which a cooked model would refuse.
    pub fn add_to(model: &mut Model) -> Self {
        let skinned = model.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.0);
        let tracks = model.animations.iter().flat_map(|clip| &clip.tracks);
        let moving = tracks.clone().filter(|track| {
            matches!(track.values, Values::Translation(_) | Values::Rotation(_) | Values::Scale(_))
        });
        let moving = moving.map(|track| track.node).chain(model.humanoid.iter().map(|bone| bone.1));
        let joints = with_ancestors(model, skinned.clone().chain(moving));
        let printed = with_ancestors(model, skinned.chain(tracks.map(|track| track.node)));
        let nodes = locate(model, &joints, &printed);
        let mut skin = Skin::default();
        skin.joints.extend(joints.iter().map(|&node| (node, Affine3A::IDENTITY)));
        model.skins.push(skin);
        Self { skin: model.skins.len() - 1, nodes }
    }

    /// Each node's matrix: column-major, in scene space.
    pub fn matrices(&self, asset: &Asset, pose: Pose) -> BTreeMap<usize, [f32; 16]> {
        let entries = asset.skin_palette(self.skin).unwrap_or_default();
        let matrix = |(&node, &(joint, place)): (&usize, &(Option<usize>, Affine3A))| {
            let joint = joint.map(|joint| Affine3A::from(pose.palette()[entries[joint] as usize]));
            (node, Mat4::from(joint.map_or(place, |joint| joint * place)).to_cols_array())
        };
        self.nodes.iter().map(matrix).collect()
    }
}

/// For each of the `printed` nodes, the index of the nearest of `joints`, and its place under that.
fn locate(
    model: &Model,
    joints: &[usize],
    printed: &[usize],
) -> BTreeMap<usize, (Option<usize>, Affine3A)> {
    let mut found: BTreeMap<_, _> = joints
        .iter()
        .enumerate()
        .map(|(index, &node)| (node, (Some(index), Affine3A::IDENTITY)))
        .collect();
    for &node in printed {
        let lineage = std::iter::successors(Some(node), |&node| model.nodes[node].parent);
        let unknown: Vec<usize> = lineage.take_while(|node| !found.contains_key(node)).collect();
        for &node in unknown.iter().rev() {
            let own = &model.nodes[node];
            let (joint, above) =
                own.parent.map_or((None, Affine3A::IDENTITY), |parent| found[&parent]);
            found.insert(node, (joint, above * own.rest.to_affine()));
        }
    }
    found.retain(|node, _| printed.binary_search(node).is_ok());
    found
}

/// In order, with each node once.
fn with_ancestors(model: &Model, nodes: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut is_in = vec![false; model.nodes.len()];
    for node in nodes {
        let mut next = Some(node);
        while let Some(node) = next.filter(|&node| !is_in[node]) {
            is_in[node] = true;
            next = model.nodes[node].parent;
        }
    }
    (0..is_in.len()).filter(|&node| is_in[node]).collect()
}
