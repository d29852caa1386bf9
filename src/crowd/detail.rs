//! Who is posed and how finely, by where they are seen from. No update ever reads it.

use glam::{Mat4, Vec3, Vec4};

use crate::asset::JointDetail;
use crate::graph::procedural::ProceduralLod;
use crate::{Error, Result, limits};

/// Leg IK fades out over this share of the distance to the first level without it.
const LEGS_FADE: f32 = 0.2;

/// Who is posed, and how finely. The default poses everyone in full.
///
/// Events, root motion and queries are the same whatever it says. Keep one, and change its fields
/// each frame.
///
/// ```
/// use throng::Detail;
/// use throng::glam::{Mat4, Vec3};
///
/// # let (clip_from_world, shadow_from_world) = (Mat4::IDENTITY, Mat4::IDENTITY);
/// let mut detail = Detail::seen_from(Vec3::new(0.0, 20.0, 50.0));
/// detail.volumes.extend([clip_from_world, shadow_from_world]);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias("LOD", "CullingMode"))]
pub struct Detail {
    /// Where distances are measured from, in world space.
    pub eye: Vec3,
    /// Matrices from world space to the clip space of each view and shadow map, with depth from 0
    /// to 1 either way round. A character that can touch none is not posed. With none, all are.
    pub volumes: Vec<Mat4>,
    /// In order of distance. A character nearer than the first is posed in full.
    pub levels: Vec<DetailLevel>,
}

impl Detail {
    /// Levels that are hard to notice at 1080p and 60 frames a second, and no volumes.
    pub fn seen_from(eye: Vec3) -> Self {
        let near =
            DetailLevel { joints: JointDetail::Medium, face: false, ..DetailLevel::new(12.0) };
        let far = DetailLevel {
            distance: 30.0,
            joints: JointDetail::Low,
            legs: false,
            period: 2,
            ..near
        };
        let levels = vec![near, far, DetailLevel { distance: 70.0, period: 4, ..far }];
        Self { eye, volumes: Vec::new(), levels }
    }
}

/// How characters are posed from some distance on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("LOD", "LODGroup"))]
pub struct DetailLevel {
    /// Where it begins, in multiples of a character's own size: its model's diagonal, as scaled.
    pub distance: f32,
    /// How many joints are posed.
    pub joints: JointDetail,
    /// Whether feet are planted and strides warped.
    pub legs: bool,
    /// Whether the face and curves move morph targets.
    pub face: bool,
    /// How many updates one pose lasts. Characters take turns, so each frame does an even share.
    pub period: u32,
    /// Whether each character shows only its heaviest clip, from palettes that all those on the same
    /// frame of that clip share. Blends, steps and the face are left out, and `period` has no effect.
    #[doc(alias("AnimationSharing", "instancing"))]
    pub shared: bool,
}

impl DetailLevel {
    /// A level that begins at `distance`, and leaves nothing out yet.
    pub const fn new(distance: f32) -> Self {
        Self {
            distance,
            joints: JointDetail::Full,
            legs: true,
            face: true,
            period: 1,
            shared: false,
        }
    }
}

/// A checked [`Detail`], in the form that each character is tested against.
pub(super) struct ViewCuller<'a> {
    detail: &'a Detail,
    /// The inward planes of each volume, with unit normals.
    planes: [[Vec4; 6]; limits::VOLUMES],
}

impl<'a> ViewCuller<'a> {
    pub fn new(detail: &'a Detail) -> Result<Self> {
        let Detail { eye, volumes, levels } = detail;
        let refuse = |cause: &str| Err(Error::Argument(format!("the detail {cause}")));
        if volumes.len() > limits::VOLUMES {
            return refuse(&format!("has more volumes than the limit of {}", limits::VOLUMES));
        }
        if !(eye.is_finite() && volumes.iter().all(Mat4::is_finite)) {
            return refuse("needs a finite eye and finite volumes");
        }
        if !(levels.iter().all(|level| level.distance >= 0.0 && level.period > 0)
            && levels.is_sorted_by_key(|level| level.distance))
        {
            return refuse("needs levels at rising distances from 0, with periods of at least 1");
        }
        let mut planes = [[Vec4::W; 6]; limits::VOLUMES];
        for (planes, volume) in planes.iter_mut().zip(volumes) {
            let [x, y, z, w] = [0, 1, 2, 3].map(|row| volume.row(row));
            // An infinite far plane has no normal, and leaves nothing out.
            *planes = [w + x, w - x, w + y, w - y, z, w - z].map(|plane| {
                Some(plane / plane.truncate().length())
                    .filter(|unit| unit.is_finite())
                    .unwrap_or(Vec4::W)
            });
        }
        Ok(Self { detail, planes })
    }

    /// Whether it poses everyone in full.
    pub fn is_plain(&self) -> bool {
        self.detail.volumes.is_empty() && self.detail.levels.is_empty()
    }

    #[inline]
    pub fn sees(&self, center: Vec3, radius: f32) -> bool {
        let (center, volumes) = (center.extend(1.0), &self.planes[..self.detail.volumes.len()]);
        let excludes = |planes: &[Vec4; 6]| planes.iter().any(|plane| plane.dot(center) < -radius);
        volumes.is_empty() || !volumes.iter().all(excludes)
    }

    /// The level of a character of this `size`.
    #[inline]
    pub fn level(&self, position: Vec3, size: f32) -> (DetailLevel, ProceduralLod) {
        let (distance, levels) = (position.distance(self.detail.eye) / size, &self.detail.levels);
        let (passed, ahead) =
            levels.split_at(levels.partition_point(|level| level.distance <= distance));
        let level = passed.last().copied().unwrap_or(DetailLevel::new(0.0));
        let legs = match ahead.iter().find(|level| !level.legs) {
            _ if !level.legs => 0.0,
            Some(end) => ((1.0 - distance / end.distance) / LEGS_FADE).min(1.0),
            None => 1.0,
        };
        (level, ProceduralLod { legs, face: level.face })
    }
}
