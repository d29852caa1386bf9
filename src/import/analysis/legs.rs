//! Finds the legs of any creature: the chains that reach down to the ground beside its middle.

use glam::Vec3;

use super::{Humanoid, Skeleton};
use crate::limits;
use crate::math::Bounds;

/// A foot is within this share of the rig's height of its lowest joint.
const NEAR_GROUND: f32 = 0.2;

#[derive(Clone)]
pub(crate) struct Leg {
    /// `left` and `right`, then `front_left` and `back_left`, or else `left_1`, `left_2` and so on.
    pub name: String,
    pub hip: usize,
    pub knee: usize,
    pub ankle: usize,
    /// The lowest joint of the foot, which may be the ankle.
    pub toe: usize,
    /// Where the leg meets the ground, in the toe's space.
    pub tip: Vec3,
}

impl Leg {
    fn new([toe, ankle, knee, hip]: [usize; 4]) -> Self {
        Self { name: String::new(), hip, knee, ankle, toe, tip: Vec3::ZERO }
    }
}

/// Left legs before right ones, front to back.
pub(crate) fn legs(skeleton: &Skeleton) -> Vec<Leg> {
    Humanoid::of(skeleton)
        .and_then(|body| of_humanoid(skeleton, &body))
        .unwrap_or_else(|| by_shape(skeleton))
}

fn of_humanoid(skeleton: &Skeleton, body: &Humanoid) -> Option<Vec<Leg>> {
    let hips = body.pair("UpperLeg")?;
    let knees = body.pair("LowerLeg").unwrap_or(hips);
    let ankles = body.pair("Foot").unwrap_or(knees);
    let toes = body.pair("Toes").unwrap_or(ankles);
    let leg = |(side, name): (usize, &str)| {
        let (hip, knee, ankle, toe) = (hips[side], knees[side], ankles[side], toes[side]);
        // A leg with no foot joint is taken to reach straight down to the floor.
        let floor =
            skeleton.rest[toe].inverse().transform_point3(skeleton.position(toe).with_y(0.0));
        let tip = if ankle == knee && floor.is_finite() { floor } else { Vec3::ZERO };
        Leg { name: name.into(), hip, knee, ankle, toe, tip }
    };
    Some(["left", "right"].into_iter().enumerate().map(leg).collect())
}

fn by_shape(skeleton: &Skeleton) -> Vec<Leg> {
    let in_rig = |&node: &usize| {
        let attached =
            skeleton.is_bone(node) || skeleton.parent(node).is_some_and(|p| skeleton.is_bone(p));
        attached && skeleton.is_body(node)
    };
    let mut nodes: Vec<usize> = skeleton.order.iter().copied().filter(in_rig).collect();
    let Bounds { min, max } = Bounds::around(nodes.iter().map(|&node| skeleton.position(node)));
    let mut across: Vec<f32> = nodes.iter().map(|&node| skeleton.position(node).x).collect();
    across.sort_by(f32::total_cmp);
    let (height, middle) = (max.y - min.y, across.get(across.len() / 2).copied().unwrap_or(0.0));
    let offset = |node: usize| skeleton.position(node).x - middle;
    let beside = |node: usize| offset(node).abs() > 0.02 * (max.x - min.x).min(height);
    let not_a_leg = ["tail", "wing", "teeth", "tooth", "jaw", "mouth", "ear", "antenna"];
    nodes.retain(|&node| {
        let low = skeleton.position(node).y - min.y < NEAR_GROUND * height;
        low && beside(node) && !skeleton.words[node].has(&not_a_leg)
    });
    nodes.sort_by(|&a, &b| skeleton.position(a).y.total_cmp(&skeleton.position(b).y));
    nodes.truncate(limits::JOINTS);
    let (mut legs, mut feet) = (Vec::new(), Vec::new());
    for toe in nodes {
        let lineage = skeleton.lineage(toe).take(16);
        let chain: Vec<_> = lineage.take_while(|&n| beside(n) && skeleton.is_body(n)).collect();
        let is_new = |legs: &[Leg]| {
            legs.len() < limits::LEGS && !legs.iter().any(|leg| skeleton.is_under(toe, leg.hip))
        };
        if is_new(&legs) {
            legs.extend(longest_pair(skeleton, &chain, height));
        }
        if let Some(&top) = chain.last().filter(|_| is_new(&feet)) {
            feet.push(Leg::new([toe, top, top, top]));
        }
    }
    // Rigs exported with their IK keep the feet outside the legs.
    let legs = if legs.is_empty() { feet } else { legs };
    let (mut left, mut right): (Vec<_>, Vec<_>) =
        legs.into_iter().partition(|leg| offset(leg.toe) > 0.0);
    name_side(skeleton, "left", &mut left);
    name_side(skeleton, "right", &mut right);
    [left, right].concat()
}

/// The two consecutive bones of `chain`, given from the toe up, that are longest together.
fn longest_pair(skeleton: &Skeleton, chain: &[usize], height: f32) -> Option<Leg> {
    let length =
        |run: &[usize]| skeleton.distance(run[0], run[1]) + skeleton.distance(run[1], run[2]);
    let run = chain.windows(3).max_by(|a, b| length(a).total_cmp(&length(b)))?;
    let leg = Leg::new([chain[0], run[0], run[1], run[2]]);
    let drop = skeleton.position(leg.hip).y - skeleton.position(leg.toe).y;
    (drop > 0.1 * height).then_some(leg)
}

fn name_side(skeleton: &Skeleton, side: &str, legs: &mut [Leg]) {
    legs.sort_by(|a, b| skeleton.position(b.toe).z.total_cmp(&skeleton.position(a.toe).z));
    let count = legs.len();
    for (index, leg) in legs.iter_mut().enumerate() {
        leg.name = match count {
            1 => side.to_owned(),
            2 => format!("{}_{side}", ["front", "back"][index]),
            _ => format!("{side}_{}", index + 1),
        };
    }
}
