//! Builds one [`Model`] from a `.blockymodel` and its attachments.

use std::collections::HashMap;

use glam::{Vec2, Vec3};

use super::schema::{self, Kind, ModelFile};
use super::{SHAPE, STRETCH, shape};
use crate::asset::{Material, Mesh, Model, Node, Texture};
use crate::error::Result;
use crate::import::fault;
use crate::import::text::parse_json;
use crate::math::Transform;

/// A node, and the centre of its shape, from which its children are measured.
type Anchor = (usize, Vec3);

#[derive(Default)]
pub(super) struct Assembly {
    model: Model,
    /// Where the pieces of an attachment can mount.
    hosts: HashMap<String, Anchor>,
    /// Added last, so that the files' own nodes are numbered first, depth first.
    shapes: Vec<Shape>,
}

struct Shape {
    mesh: Mesh,
    anchor: Anchor,
    visible: bool,
}

impl Assembly {
    /// Adds the body or, once there is one, an attachment.
    pub fn add(&mut self, json: &[u8], texture: Option<Texture>) -> Result<()> {
        let file: ModelFile = parse_json(json)?;
        let size =
            texture.as_ref().map_or(Vec2::ONE, |t| Vec2::new(t.width as f32, t.height as f32));
        let first_material = self.add_materials(texture);
        let mut added = Vec::new();
        let mut pending: Vec<_> = file.nodes.iter().rev().map(|node| (node, None)).collect();
        while let Some((node, parent)) = pending.pop() {
            let (index, pivot) = self.mount(node).unwrap_or_else(|| self.add_node(node, parent));
            let anchor = (index, pivot + node.shape.offset.vector());
            let place = || format!("node \"{}\"", node.name);
            let mut mesh = shape::mesh(&node.shape, size).map_err(|cause| fault(place(), cause))?;
            if !mesh.positions.is_empty() {
                let unlit = node.shape.shading_mode == "fullbright";
                let variant = usize::from(node.shape.double_sided) + 2 * usize::from(unlit);
                (mesh.name, mesh.material) = (node.name.clone(), Some(first_material + variant));
                self.shapes.push(Shape {
                    mesh,
                    anchor,
                    visible: node.shape.visible != Some(false),
                });
            }
            added.push((node.name.clone(), anchor));
            pending.extend(node.children.iter().rev().map(|child| (child, Some(anchor))));
        }
        for (name, anchor) in added {
            self.hosts.entry(name).or_insert(anchor);
        }
        Ok(())
    }

    /// Artists also leave `isPiece` off the empty nodes that only repeat the host's skeleton.
    fn mount(&self, node: &schema::Node) -> Option<Anchor> {
        let is_piece = node.shape.settings.is_piece || node.shape.kind == Kind::None;
        self.hosts.get(&node.name).copied().filter(|_| is_piece)
    }

    fn add_node(&mut self, node: &schema::Node, parent: Option<Anchor>) -> Anchor {
        let rest = Transform {
            translation: parent.map_or(Vec3::ZERO, |(_, centre)| centre) + node.position.vector(),
            rotation: node.orientation.rotation(),
            scale: Vec3::ONE,
        };
        self.model.nodes.push(Node::new(&node.name, parent.map(|(index, _)| index), rest));
        (self.model.nodes.len() - 1, Vec3::ZERO)
    }

    /// Four materials: plain, double-sided, unlit, and both. Returns the first.
    fn add_materials(&mut self, texture: Option<Texture>) -> usize {
        let Model { materials, textures, .. } = &mut self.model;
        let index = texture.is_some().then_some(textures.len());
        textures.extend(texture.map(|texture| Texture { nearest: true, ..texture }));
        materials.extend((0..4).map(|variant| Material {
            texture: index,
            alpha_cutoff: 0.5,
            double_sided: variant % 2 == 1,
            unlit: variant >= 2,
            ..Material::default()
        }));
        materials.len() - 4
    }

    pub fn finish(self) -> Model {
        let mut model = self.model;
        for Shape { mesh, anchor: (owner, centre), visible } in self.shapes {
            let (stretch, name) = (model.nodes.len(), &mesh.name);
            let at_centre = Transform::from_translation(centre);
            let shown = Transform { scale: Vec3::splat(visible.into()), ..Transform::IDENTITY };
            model.nodes.push(Node::new(format!("{name}{STRETCH}"), Some(owner), at_centre));
            model.nodes.push(Node::new(format!("{name}{SHAPE}"), Some(stretch), shown));
            model.meshes.push(Mesh { node: stretch + 1, ..mesh });
        }
        model
    }
}
