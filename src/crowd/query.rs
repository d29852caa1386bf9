//! Where a character's joints are, worked out on the CPU from the program that a frame would carry.

use std::cell::RefCell;

use glam::{Affine3A, Vec3};

use super::library::KindEntry;
use super::{Character, Part, Socket};
use crate::asset::{JointId, largest_scale};
use crate::cpu::{Moments, Poser};
use crate::graph::Updater;
use crate::graph::procedural::{self, StateCopy, TickContext};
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
    static JOINTS: RefCell<Vec<JointId>> = RefCell::default();
}

impl Character<'_> {
    /// Where a socket or joint is drawn: the matrix from its space to the world's.
    ///
    /// It is exact at full detail, needs no frame, and evaluates only the joints that it depends on.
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
        capsules.clear();
        self.each_capsule(self.drawn_placement().to_affine(), |capsule| capsules.push(capsule))
    }

    /// Calls `see` with each capsule, in the space that `from_model` leads to.
    pub(super) fn each_capsule(
        &self,
        from_model: Affine3A,
        mut see: impl FnMut(HitCapsule),
    ) -> Result<()> {
        let (capsules, hidden) = (self.entry.graph.capsules(), self.hidden_parts());
        self.pose(&capsules.joints, |matrices| {
            for (capsule, &matrix) in capsules.all.iter().zip(matrices) {
                let matrix = from_model * matrix;
                let [from, to] = capsule.ends.map(|end| matrix.transform_point3(end));
                let radius = capsule.radius * largest_scale(&matrix);
                if !capsule.is_hidden(hidden) && radius > 0.0 {
                    let part = capsule.part.map(|index| self.entry.part(index));
                    see(HitCapsule { joint: capsule.joint, part, from, to, radius });
                }
            }
        })
    }

    /// The radius of a sphere about its position that holds it, and `margin` model units more.
    #[inline]
    pub(super) fn radius(&self, margin: f32) -> f32 {
        let graph = &self.entry.graph;
        let scale = procedural::sized(graph, self.state.header, &self.record.placement).scale;
        let mut radius = graph.asset.radius() + margin;
        if graph.procedural.overrides().next().is_some() {
            let own = procedural::own(graph, self.state.words);
            radius = procedural::stray(graph, own, self.drawn_placement(), radius);
        }
        radius * scale
    }

    /// From model space to the world's axes. Leaving its position out keeps the precision of a
    /// character far from the origin.
    pub(super) fn about_position(&self) -> Affine3A {
        Placement { position: Vec3::ZERO, ..self.drawn_placement() }.to_affine()
    }

    fn socket_from_position(&self, socket: Socket) -> Result<Affine3A> {
        let socket = self.entry.socket(socket)?;
        self.pose(&[socket.joint], |found| self.about_position() * found[0] * socket.offset)
    }

    /// Calls `read` with the model-space matrix of each of `joints`.
    pub(super) fn pose<T>(
        &self,
        joints: &[JointId],
        read: impl FnOnce(&[Affine3A]) -> T,
    ) -> Result<T> {
        WORKSPACE.with_borrow_mut(|Workspace { program, poser }| {
            self.write(
                procedural::ProceduralLod { face: false, ..procedural::ProceduralLod::ALL },
                program,
            )?;
            let (asset, ground) = (&self.entry.graph.asset, self.library.ground.as_deref());
            poser.joints(asset, program, self.drawn_placement(), ground, joints).map(read)
        })
    }
}

impl KindEntry {
    fn part(&self, index: usize) -> Part {
        Part(super::handles::Handle {
            kind: self.kind,
            name: self.graph.procedural.parts[index].name,
        })
    }
}
