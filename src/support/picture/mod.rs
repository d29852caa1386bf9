//! How the program and the web page draw a picture: its quality, its attachments and who is posed.

mod attachments;

use glam::Vec2;

use crate::Detail;
use crate::render::{Camera, Target, View};
pub use attachments::{Attachments, Shape, texture};

/// A quick picture is drawn with no more pixels than this, and then stretched.
const QUICK_PIXELS: f32 = 850.0 * 480.0;
/// How far its meshes may deviate from the full ones, in those pixels.
const QUICK_MESH_ERROR: f32 = 1.3;

/// Where a scene is drawn, and from where it is seen.
#[derive(Debug)]
pub struct Picture<'a> {
    /// The texture that the picture ends up in.
    pub target: &'a wgpu::TextureView,
    /// The top left of the camera's picture in `target`, in pixels.
    pub corner: Vec2,
    /// Its size is in pixels of `target`.
    pub camera: Camera,
}

impl Picture<'_> {
    /// Its attachments and its view. A quick picture has fewer pixels and triangles, and hard
    /// shadows, so that a software adapter can keep up.
    pub fn plan(&self, is_quick: bool) -> (Shape, View) {
        let texture = self.target.texture();
        let (mut target, mut view) = (Target::new(texture.format()), View::new(self.camera));
        let mut scale = 1.0;
        if is_quick {
            scale = (QUICK_PIXELS / (texture.width() * texture.height()) as f32).sqrt().min(1.0);
            (target.shadow_size, target.soft_shadows) = (1024, false);
            view.camera.size *= scale;
            view.mesh_error = QUICK_MESH_ERROR;
        } else {
            target.samples = 4;
        }
        (Shape { target, size: texture.size(), scale }, view)
    }
}

/// Who is posed for `view`, and how finely.
pub fn detail_for(view: &View, detail_levels: bool) -> Detail {
    let camera = &view.camera;
    let mut detail = if detail_levels { Detail::seen_from(camera.eye) } else { Detail::default() };
    if view.culling {
        detail.volumes.push(camera.clip_from_world());
        detail.volumes.extend(view.shadow_volumes());
    }
    detail
}
