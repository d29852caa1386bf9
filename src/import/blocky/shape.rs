//! A box or a quad as a mesh about its own centre, with its rest stretch applied.

use glam::{Vec2, Vec3};

use super::schema::{Face, Kind, Shape};
use crate::asset::Mesh;

/// Each side's name as a face and as a quad's normal, then its right and up, seen from outside.
const SIDES: [(&str, &str, Vec3, Vec3); 6] = [
    ("front", "+Z", Vec3::X, Vec3::Y),
    ("back", "-Z", Vec3::NEG_X, Vec3::Y),
    ("right", "+X", Vec3::NEG_Z, Vec3::Y),
    ("left", "-X", Vec3::Z, Vec3::Y),
    ("top", "+Y", Vec3::X, Vec3::NEG_Z),
    ("bottom", "-Y", Vec3::X, Vec3::Z),
];

/// `texture` is the image's size in texels.
pub(super) fn mesh(shape: &Shape, texture: Vec2) -> Result<Mesh, String> {
    let size = shape.settings.size.vector();
    let mut sides = Vec::new();
    match shape.kind {
        Kind::None => {}
        Kind::Box => {
            let drawn =
                |&(name, _, right, up)| Some((shape.texture_layout.get(name)?, right, up, size));
            sides.extend(SIDES.iter().filter_map(drawn));
        }
        Kind::Quad => {
            let normal = shape.settings.normal.as_deref().unwrap_or("+Z");
            let side = SIDES.iter().find(|side| side.1 == normal);
            let &(.., right, up) =
                side.ok_or_else(|| format!("\"{normal}\" is no quad's normal"))?;
            let size = right.abs() * size.x + up.abs() * size.y;
            sides.extend(shape.texture_layout.get("front").map(|face| (face, right, up, size)));
        }
    }
    let mut mesh = Mesh::default();
    let stretch = shape.stretch.factors();
    for (face, right, up, size) in sides {
        let (normal, first) = (right.cross(up), mesh.positions.len() as u32);
        let texels = Vec2::new(size.dot(right.abs()), size.dot(up.abs()));
        for corner in [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X] {
            let unit = normal * 0.5 + right * (corner.x - 0.5) + up * (0.5 - corner.y);
            mesh.positions.push(unit * size * stretch);
            mesh.normals.push(normal * stretch.signum());
            mesh.uvs.push(texel(face, corner * texels) / texture);
        }
        let mirrored = stretch.signum().element_product() < 0.0;
        let corners = if mirrored { [0, 2, 1, 0, 3, 2] } else { [0, 1, 2, 0, 2, 3] };
        mesh.indices.extend(corners.map(|corner| first + corner));
    }
    Ok(mesh)
}

/// Where a point of a face, measured from its top left, lies in the image.
fn texel(face: &Face, point: Vec2) -> Vec2 {
    let sign = |mirrored| if mirrored { -1.0 } else { 1.0 };
    let point = point * Vec2::new(sign(face.mirror.x), sign(face.mirror.y));
    let quarter_turns = (face.angle / 90.0).round().rem_euclid(4.0) as usize;
    face.offset.texels() + (0..quarter_turns).fold(point, |point, _| point.perp())
}
