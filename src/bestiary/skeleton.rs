//! A monster's joints, chains and limbs.
//!
//! No joint is turned at rest, so every joint's axes are the model's: X left, Y up, Z forward.
//! Whatever is declared for the left side (`_l`) is made for the right as well.

use glam::Vec3;

use super::recipe::{MIRROR, Parsed, Term, opposite};

/// The joint on the ground that carries a clip's travel.
pub(super) const ROOT: usize = 0;
/// The first joint that a recipe declares, which carries the body.
pub(super) const PELVIS: usize = 1;

pub(super) struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    /// At rest, in model space.
    pub position: Vec3,
}

/// A run of joints that bend as one, such as a spine or a tail.
pub(super) struct Chain {
    pub name: String,
    pub joints: Vec<usize>,
    /// How many seconds each joint moves behind the one before it.
    pub lag: f32,
}

/// Two bones that reach for a target.
pub(super) struct Limb {
    /// Hip, knee and ankle, or shoulder, elbow and wrist.
    pub joints: [usize; 3],
    /// A leg's toe, which its heel lifts around, or the chest, which an arm's target moves with.
    pub anchor: usize,
}

pub(super) struct Skeleton {
    /// Parents first.
    pub joints: Vec<Joint>,
    pub chains: Vec<Chain>,
    pub legs: Vec<Limb>,
    /// The right arm comes first, since the left can hold what the right carries.
    pub arms: Vec<Limb>,
}

impl Skeleton {
    pub fn new() -> Self {
        let root = Joint { name: "root".into(), parent: None, position: Vec3::ZERO };
        Self { joints: vec![root], chains: Vec::new(), legs: Vec::new(), arms: Vec::new() }
    }

    pub fn find(&self, name: &str) -> Parsed<usize> {
        let index = self.joints.iter().position(|joint| joint.name == name);
        index.ok_or_else(|| format!("there is no joint `{name}`"))
    }

    /// The same joint on the other side.
    pub fn opposite(&self, joint: usize) -> usize {
        self.find(&opposite(&self.joints[joint].name)).unwrap_or(joint)
    }

    /// `joint`, and then each joint above it.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&own| self.joints[own].parent)
    }

    /// A joint's rest position in its parent's space.
    pub fn offset(&self, joint: usize) -> Vec3 {
        let Joint { parent, position, .. } = self.joints[joint];
        position - parent.map_or(Vec3::ZERO, |parent| self.joints[parent].position)
    }

    /// `joint NAME PARENT x y z`
    pub fn add_joint(&mut self, terms: &[Term]) -> Parsed {
        let [name, parent] = terms else { return Err("expected a name and a parent".into()) };
        self.push(name.word, parent.word, parent.vector(0))
    }

    /// `chain NAME [lag] PARENT x y z, x y z...`, whose joints are NAME1, NAME2 and so on.
    pub fn add_chain(&mut self, terms: &[Term]) -> Parsed {
        let [name, parent] = terms else { return Err("expected a name and a parent".into()) };
        let (stem, side) = name.word.strip_suffix("_l").map_or((name.word, ""), |s| (s, "_l"));
        let (mut above, mut joints) = (parent.word.to_owned(), Vec::new());
        for link in 0..parent.numbers.len() / 3 {
            let joint = format!("{stem}{}{side}", link + 1);
            self.push(&joint, &above, parent.vector(3 * link))?;
            joints.push(self.find(&joint)?);
            above = joint;
        }
        let lag = name.number(0, 0.0);
        if !side.is_empty() {
            let joints = joints.iter().map(|&joint| self.opposite(joint)).collect();
            self.chains.push(Chain { name: opposite(name.word), joints, lag });
        }
        self.chains.push(Chain { name: name.word.into(), joints, lag });
        Ok(())
    }

    /// The right and left limbs of `leg HIP KNEE ANKLE TOE` or `arm SHOULDER ELBOW WRIST CHEST`.
    pub fn limbs(&self, terms: &[Term]) -> Parsed<[Limb; 2]> {
        let found = terms.iter().map(|term| self.find(term.word)).collect::<Parsed<Vec<_>>>()?;
        let [upper, middle, end, anchor] = found[..] else {
            return Err("expected four joints".into());
        };
        let left = Limb { joints: [upper, middle, end], anchor };
        let joints = left.joints.map(|joint| self.opposite(joint));
        Ok([Limb { joints, anchor: self.opposite(anchor) }, left])
    }

    fn push(&mut self, name: &str, parent: &str, position: Vec3) -> Parsed {
        let parent = self.find(parent)?;
        self.joints.push(Joint { name: name.into(), parent: Some(parent), position });
        if name.ends_with("_l") {
            let (parent, position) = (Some(self.opposite(parent)), position * MIRROR);
            self.joints.push(Joint { name: opposite(name), parent, position });
        }
        Ok(())
    }
}
