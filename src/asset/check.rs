//! The checks that a [`Model`] passes before anything else reads it.

use glam::Vec3;

use super::{Animation, Interpolation, Material, Mesh, Model, Track, Values};
use crate::error::{Diagnostic, Result};
use crate::limits;

/// No coordinate, scale or time is larger than this, so that products of a few stay finite.
const LARGEST: f32 = 1e12;

type Check = std::result::Result<(), String>;

fn require(holds: bool, cause: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(cause()) }
}

fn in_range(what: &str, index: usize, count: usize) -> Check {
    require(index < count, || format!("it names {what} {index}, but there are {count}"))
}

pub(crate) fn within_limit(what: &str, count: usize, limit: usize) -> Check {
    require(count <= limit, || format!("{count} {what} are over the limit of {limit}"))
}

fn usable(what: &str, numbers: &[f32]) -> Check {
    match numbers.iter().find(|number| number.is_nan() || number.abs() > LARGEST) {
        Some(bad) => {
            Err(format!("{what} must be finite and at most {LARGEST:e}, but one is {bad:e}"))
        }
        None => Ok(()),
    }
}

fn one_for_each_vertex(what: &str, count: usize, vertices: usize) -> Check {
    require(count == 0 || count == vertices, || {
        format!("it has {count} {what} for {vertices} vertices")
    })
}

fn vertex_vectors(what: &str, vectors: &[Vec3], vertices: usize) -> Check {
    one_for_each_vertex(what, vectors.len(), vertices)?;
    usable(what, bytemuck::cast_slice(vectors))
}

/// Runs `check` on each item, and names the first that fails.
fn each<T>(what: &str, items: &[T], check: impl Fn(&T) -> Check) -> Result<()> {
    items.iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|cause| Diagnostic::new(format!("{what} {index}"), cause).into())
    })
}

impl Model {
    /// Checks every index, length, number and limit, naming the first part at fault.
    pub(crate) fn check(&self) -> Result<()> {
        let nodes = self.nodes.len();
        let vertices = self.meshes.iter().map(|mesh| mesh.positions.len()).sum();
        within_limit("nodes", nodes, limits::NODES)
            .and(within_limit("vertices", vertices, limits::VERTICES))
            .and(within_limit("expressions", self.expressions.len(), limits::MODEL_MORPH_TARGETS))
            .and(within_limit("clips", self.animations.len(), limits::CLIPS))
            .map_err(|cause| Diagnostic::new("", cause))?;
        self.check_hierarchy()?;
        each("skin", &self.skins, |skin| {
            skin.joints.iter().try_for_each(|(node, inverse_bind)| {
                in_range("node", *node, nodes)?;
                usable("inverse bind matrices", &inverse_bind.to_cols_array())
            })
        })?;
        for mesh in &self.meshes {
            let place = || format!("node {}, primitive {}", mesh.node, mesh.primitive);
            self.check_mesh(mesh).map_err(|cause| Diagnostic::new(place(), cause))?;
        }
        each("material", &self.materials, |material| self.check_material(material))?;
        each("texture", &self.textures, |texture| {
            let (width, height, bytes) = (texture.width, texture.height, texture.rgba.len());
            let fits = bytes > 0 && bytes as u128 == 4 * u128::from(width) * u128::from(height);
            require(fits, || format!("{bytes} bytes are no {width} x {height} RGBA image"))
        })?;
        for (index, animation) in self.animations.iter().enumerate() {
            self.check_animation(index, animation)?;
        }
        each("humanoid bone", &self.humanoid, |(_, node)| in_range("node", *node, nodes))?;
        each("expression", &self.expressions, |expression| {
            expression.targets.iter().try_for_each(|&(node, _, weight)| {
                in_range("node", node, nodes).and(usable("weights", &[weight]))
            })
        })
    }

    /// Checks what is, or will be, the model's animation number `index`.
    pub(crate) fn check_animation(&self, index: usize, animation: &Animation) -> Result<()> {
        let what = format!("animation {index} \"{}\", track", animation.name);
        each(&what, &animation.tracks, |track| {
            if let Values::Expression(index, _) = track.values {
                in_range("expression", index, self.expressions.len())?;
            }
            check_track(track, self.nodes.len())
        })
    }

    fn check_hierarchy(&self) -> Result<()> {
        each("node", &self.nodes, |node| {
            node.parent.map_or(Ok(()), |parent| in_range("node", parent, self.nodes.len()))?;
            usable("translations", &node.rest.translation.to_array())?;
            usable("rotations", &node.rest.rotation.to_array())?;
            usable("scales", &node.rest.scale.to_array())
        })?;
        let mut reached = vec![false; self.nodes.len()];
        self.parents_first().into_iter().for_each(|node| reached[node] = true);
        each("node", &reached, |&reached| require(reached, || "its ancestors form a cycle".into()))
    }

    fn check_material(&self, material: &Material) -> Check {
        let maps = material.maps().into_iter().flatten();
        let mut textures = maps.clone().map(|map| map.texture).chain(material.texture);
        textures.try_for_each(|index| in_range("texture", index, self.textures.len()))?;
        for map in maps {
            usable("texture transforms", &map.transform.to_cols_array())?;
        }
        usable("colours", &material.base_color).and(usable("colours", &material.emissive))?;
        usable("alpha cutoffs", &[material.alpha_cutoff])?;
        let Material { metallic, roughness, normal_scale, occlusion_strength, .. } = *material;
        usable("factors", &[metallic, roughness, normal_scale, occlusion_strength])
    }

    fn check_mesh(&self, mesh: &Mesh) -> Check {
        let vertices = mesh.positions.len();
        in_range("node", mesh.node, self.nodes.len())?;
        mesh.material.map_or(Ok(()), |index| in_range("material", index, self.materials.len()))?;
        vertex_vectors("positions", &mesh.positions, vertices)?;
        vertex_vectors("normals", &mesh.normals, vertices)?;
        one_for_each_vertex("tangents", mesh.tangents.len(), vertices)?;
        usable("tangents", bytemuck::cast_slice(&mesh.tangents))?;
        for uvs in [&mesh.uvs, &mesh.second_uvs] {
            one_for_each_vertex("texture coordinates", uvs.len(), vertices)?;
            usable("texture coordinates", bytemuck::cast_slice(uvs))?;
        }
        one_for_each_vertex("colours", mesh.colors.len(), vertices)?;
        usable("colours", mesh.colors.as_flattened())?;
        let corners = mesh.indices.len();
        require(corners.is_multiple_of(3), || format!("{corners} indices are no whole triangles"))?;
        mesh.indices.iter().try_for_each(|&index| in_range("vertex", index as usize, vertices))?;
        within_limit("morph targets", mesh.morph_targets.len(), limits::MORPH_TARGETS)?;
        for target in &mesh.morph_targets {
            vertex_vectors("morph positions", &target.positions, vertices)?;
            vertex_vectors("morph normals", &target.normals, vertices)?;
            usable("morph weights", &[target.rest_weight])?;
        }
        let Some(skin) = mesh.skin else { return Ok(()) };
        in_range("skin", skin, self.skins.len())?;
        let (count, joints) = (mesh.influences.len(), self.skins[skin].joints.len());
        require(count >= vertices && count.is_multiple_of(vertices), || {
            format!("it has {count} influences for {vertices} skinned vertices")
        })?;
        require(joints > 0, || format!("its skin, {skin}, has no joints"))?;
        // Exporters leave any number in the slots that have no weight.
        let mut weighted = mesh.influences.iter().filter(|(_, weight)| *weight > 0.0);
        weighted.try_for_each(|&(joint, _)| in_range("joint", joint.into(), joints))
    }
}

pub(super) fn check_track(track: &Track, nodes: usize) -> Check {
    in_range("node", track.node, nodes)?;
    require(!track.times.is_empty(), || "it has no keys".into())?;
    usable("key times", &track.times)?;
    if let Some(key) = track.times.windows(2).position(|pair| pair[0] > pair[1]) {
        return Err(format!("its keys are out of order: key {} comes before key {key}", key + 1));
    }
    let (count, numbers): (usize, &[f32]) = match &track.values {
        Values::Translation(keys) | Values::Scale(keys) => (keys.len(), bytemuck::cast_slice(keys)),
        Values::Rotation(keys) => (keys.len(), bytemuck::cast_slice(keys)),
        Values::Morph(_, keys) | Values::Expression(_, keys) => (keys.len(), keys),
    };
    let wanted =
        track.times.len() * if track.interpolation == Interpolation::Cubic { 3 } else { 1 };
    require(count == wanted, || format!("it has {count} values where its keys need {wanted}"))?;
    usable("key values", numbers)
}
