//! Where a character's joints are, worked out on the CPU from the program that a frame would carry.

use std::cell::RefCell;

use glam::{Affine3A, Vec3};

use super::hit::{Capsule, Outline};
use super::library::KindEntry;
use super::{Character, Part, Socket};
use crate::asset::{JointId, largest_scale};
use crate::cpu::{Moments, Poser};
use crate::graph::procedural::{ProceduralLod, TickContext};
use crate::graph::{StateCopy, Updater};
use crate::program::Program;
use crate::{Placement, Result};

/// How fast a socket moves, along the world's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Velocity {
    /// World units a second.
    pub linear: Vec3,
    /// The axis that it turns about, times radians a second.
    pub angular: Vec3,
}

/// A posed hit capsule, in world space: every point within `radius` of a segment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HitCapsule {
    /// The joint that it follows, of its kind's [`Rig`](crate::asset::Rig).
    pub joint: JointId,
    /// The part that it belongs to.
    pub part: Option<Part>,
    /// One end of the segment.
    pub from: Vec3,
    /// The other end.
    pub to: Vec3,
    /// In world units.
    pub radius: f32,
}

/// One thread's working memory.
#[derive(Default)]
struct Workspace {
    program: Program,
    poser: Poser,
}

thread_local! {
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
    static AHEAD: RefCell<(StateCopy, Updater)> = RefCell::default();
    static CAPSULES: RefCell<Vec<Capsule>> = RefCell::default();
    static JOINTS: RefCell<Vec<JointId>> = RefCell::default();
}

impl Character<'_> {
    /// Where a socket or joint is drawn: the matrix from its space to the world's.
    ///
    /// It is exact at full detail, needs no frame, and leaves out work that only other joints need.
    ///
    /// ```
    /// # fn fire(crowd: &throng::Crowd, id: throng::CharacterId) -> throng::Result<()> {
    /// use throng::Ray;
    /// use throng::glam::Vec3;
    ///
    /// let shooter = crowd.character(id)?;
    /// let muzzle = shooter.socket(crowd.library().socket(shooter.kind(), "muzzle")?)?;
    /// let shot = Ray::new(muzzle.translation.into(), muzzle.transform_vector3(Vec3::Z));
    /// if let Some(hit) = crowd.raycast_among(shot, |other| other.id() != id) {
    ///     println!("{:?} is hit at {}", hit.character, hit.point);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn socket(&self, socket: Socket) -> Result<Affine3A> {
        Ok(Affine3A::from_translation(self.record.placement.position)
            * self.socket_from_position(socket)?)
    }

    /// How fast its animation moves a socket or joint. Add the velocity that the host gives its
    /// placement, root motion included.
    pub fn velocity(&self, socket: Socket) -> Result<Velocity> {
        let (placement, ground) = (&self.record.placement, self.library.ground.as_deref());
        let (dt, graph) = (Moments::AHEAD, &self.entry.graph);
        let [now, ahead] = AHEAD.with_borrow_mut(|(copy, updater)| {
            copy.copy(self.state);
            // Passing no time first lets whatever jumps to a new variable do so unmeasured.
            [0.0, dt].map(|dt| {
                copy.look_ahead(
                    graph,
                    updater,
                    TickContext { dt, fresh: false, placement, ground },
                );
                Character { state: copy.state(), ..*self }.socket_from_position(socket)
            })
        });
        let (now, ahead) = (now?, ahead?);
        // For a small turn w, the sum of each unit axis crossed with its change is 2 w.
        let turn = [0, 1, 2].map(|axis| {
            let [from, to] =
                [now, ahead].map(|matrix| matrix.matrix3.col(axis).normalize_or_zero());
            from.cross(to - from)
        });
        Ok(Velocity {
            linear: Vec3::from(ahead.translation - now.translation) / dt,
            angular: Vec3::from(turn[0] + turn[1] + turn[2]) / (2.0 * dt),
        })
    }

    /// The radius of a sphere about its position that holds its meshes, for a host's own culling.
    ///
    /// It is in world units, and is found without posing. It changes with the character's size, its
    /// inertial offsets, its overridden joints and its face.
    #[inline]
    pub fn bounding_radius(&self) -> f32 {
        self.subject().mesh_radius()
    }

    /// Replaces `matrices` with each joint's in world space, in the order of its rig's joints.
    pub fn joints(&self, matrices: &mut Vec<Affine3A>) -> Result<()> {
        let world = self.drawn_placement().to_affine();
        JOINTS.with_borrow_mut(|joints| {
            joints.clear();
            joints.extend(self.entry.graph.asset.rig().joints());
            self.pose(joints, |found| {
                matrices.clear();
                matrices.extend(found.iter().map(|&matrix| world * matrix));
            })
        })
    }

    /// Replaces `capsules` with those that rays can hit now. Hidden meshes have none.
    pub fn capsules(&self, capsules: &mut Vec<HitCapsule>) -> Result<()> {
        let position = self.record.placement.position;
        CAPSULES.with_borrow_mut(|posed| {
            self.pose_capsules(posed)?;
            let shown = posed.iter().enumerate().filter(|(_, capsule)| capsule.radius > 0.0);
            capsules.clear();
            capsules.extend(shown.map(|(index, &Capsule { from, to, radius, .. })| {
                let (joint, part) = self.entry.joint_and_part(index);
                HitCapsule { joint, part, from: position + from, to: position + to, radius }
            }));
            Ok(())
        })
    }

    /// Replaces `posed` with each of its kind's capsules, relative to its position.
    pub(super) fn pose_capsules(&self, posed: &mut Vec<Capsule>) -> Result<()> {
        let (capsules, hidden) = (self.entry.graph.capsules(), self.hidden_parts());
        self.with_program(|program, poser| {
            let (drawn, ground) = (self.drawn_placement(), self.library.ground.as_deref());
            let character = program.character(&self.entry.graph.asset, drawn, ground)?;
            let matrices = poser.first_joints(character, capsules.joints, &about_position(drawn));
            posed.clear();
            posed.extend(capsules.all.iter().map(|capsule| {
                let matrix = &matrices[capsule.joint.index()];
                let [from, to] = capsule.ends;
                let scale = if capsule.is_hidden(hidden) { 0.0 } else { largest_scale(matrix) };
                let [from, to] = [matrix.transform_point3(from), matrix.transform_point3(to)];
                let radius = capsule.radius * scale;
                Capsule { from, to, radius, reach: from.distance(to) * 0.5 + radius }
            }));
            Ok(())
        })
    }

    /// Boxes around its capsules, if those can be had for less than posing the capsules.
    pub(super) fn outline(&self) -> Option<Outline> {
        let capsules = Some(self.entry.graph.capsules()).filter(|own| own.legs_are_separate)?;
        let found = self.with_program(|program, poser| {
            let (drawn, ground) = (self.drawn_placement(), self.library.ground.as_deref());
            let mut character = program.character(&self.entry.graph.asset, drawn, ground)?;
            let Some(feet) = Outline::feet_to_skip(capsules, &character) else { return Ok(None) };
            character.skips_feet = true;
            let root = about_position(drawn);
            let matrices = poser.first_joints(character.clone(), capsules.joints, &root);
            Ok(Some(Outline::before_planting(capsules, &character, feet, matrices)))
        });
        found.ok()?
    }

    fn socket_from_position(&self, socket: Socket) -> Result<Affine3A> {
        let socket = self.entry.socket(socket)?;
        let from_model = about_position(self.drawn_placement());
        self.pose(&[socket.joint], |found| from_model * found[0] * socket.offset)
    }

    /// Calls `read` with the model-space matrix of each of `joints`.
    pub(super) fn pose<T>(
        &self,
        joints: &[JointId],
        read: impl FnOnce(&[Affine3A]) -> T,
    ) -> Result<T> {
        self.with_program(|program, poser| {
            let (asset, ground) = (&self.entry.graph.asset, self.library.ground.as_deref());
            poser.joints(asset, program, self.drawn_placement(), ground, joints).map(read)
        })
    }

    /// Calls `run` with the program of its pose now. Every query gets its program here.
    #[inline]
    fn with_program<T>(&self, run: impl FnOnce(&Program, &mut Poser) -> Result<T>) -> Result<T> {
        WORKSPACE.with_borrow_mut(|Workspace { program, poser }| {
            self.write(ProceduralLod { face: false, ..ProceduralLod::ALL }, program)?;
            run(program, poser)
        })
    }
}

/// From model space to the world's axes. Leaving the position out keeps the precision of a
/// character far from the origin.
fn about_position(drawn: Placement) -> Affine3A {
    Placement { position: Vec3::ZERO, ..drawn }.to_affine()
}

impl KindEntry {
    /// What the capsule with this index follows, and what it belongs to.
    pub(super) fn joint_and_part(&self, capsule: usize) -> (JointId, Option<Part>) {
        let capsule = &self.graph.capsules().all[capsule];
        let name = capsule.part.map(|index| self.graph.procedural.parts[index].name);
        (capsule.joint, name.map(|name| Part(super::handles::Handle { kind: self.kind, name })))
    }
}
