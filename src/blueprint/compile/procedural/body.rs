//! Parts, sockets, and the capsules that a blueprint gives.

use glam::{Affine3A, Vec3};

use super::Compiler;
use crate::Transform;
use crate::asset::{Model, largest_scale};
use crate::blueprint::compile::meshes;
use crate::blueprint::compile::nodes::Context;
use crate::blueprint::report::{Report, child, item};
use crate::blueprint::{self as format, CapsuleEnd, LayerBlend, Names};
use crate::graph::compiled::procedural::{Capsule, Part, Procedural, Socket};
use crate::graph::expression::Expr;
use crate::graph::nodes::Layer;
use crate::limits;
use crate::math::rotation_from_degrees;

impl Compiler<'_> {
    pub(super) fn parts(&mut self, procedural: &mut Procedural) {
        let parts = &self.blueprint.parts;
        self.report.within("parts", "parts", parts.len(), limits::PARTS - 1);
        for (name, part) in parts.iter().take(limits::PARTS) {
            let place = child("parts", name);
            let names = part.meshes.as_ref().map_or(std::slice::from_ref(name), Names::as_slice);
            let (model, report, at) =
                (self.asset.model(), &mut self.report, child(&place, "meshes"));
            let found = names.iter().flat_map(|name| meshes::find(model, &at, name, report));
            let meshes = self.mesh_sets.add(found.collect());
            let hidden =
                part.hidden.as_ref().map(|test| self.tag_test(&child(&place, "hidden"), test));
            let (name, hidden) = (self.symbols.intern(name), hidden.unwrap_or(Expr::FALSE).into());
            let at = procedural.add_field(place, 1);
            procedural.parts.push(Part { name, meshes, hidden, at });
        }
    }

    /// The parts' own layers, which go on top of the blueprint's.
    pub(in crate::blueprint::compile) fn part_layers(&mut self) -> Vec<Layer> {
        let parts = self.blueprint.parts.iter().take(limits::PARTS);
        let own_layer = |(name, part): (&String, &format::Part)| {
            let written = part.layer.clone()?;
            let place = format!("parts.{name}.layer");
            let name = written.name.clone().or_else(|| Some(name.clone()));
            let additive = format::Layer { name, blend: LayerBlend::Additive, ..written };
            Some(self.layer(&place, &additive, Context::default()))
        };
        parts.filter_map(own_layer).collect()
    }

    pub(super) fn sockets(&mut self) -> Vec<Socket> {
        let written = &self.blueprint.sockets;
        self.report.within("sockets", "sockets", written.len(), limits::ENTRIES);
        let declared = written.iter().take(limits::ENTRIES);
        let mut sockets: Vec<_> =
            declared.filter_map(|(name, own)| self.socket(name, own)).collect();
        let rig = self.asset.rig();
        for joint in rig.joints() {
            let name = rig.name(joint);
            if !name.is_empty() && self.joints[name].len() == 1 && !written.contains_key(name) {
                let (name, offset) = (self.symbols.intern(name), Affine3A::IDENTITY);
                sockets.push(Socket { name, joint, offset, palette_index: None });
            }
        }
        sockets
    }

    fn socket(&mut self, name: &str, written: &format::Socket) -> Option<Socket> {
        let place = child("sockets", name);
        let (node, own) = place_of(self.asset.model(), &place, written, &mut self.report)?;
        let Some((joint, anchor)) = self.asset.rig().anchor(node) else {
            let cause = format!("`{}` is not part of the rig", written.joint);
            self.report.error(&child(&place, "joint"), cause, "name a joint, or a node under one");
            return None;
        };
        let offset = anchor * own.to_affine();
        let index = self.asset.add_socket(joint, offset);
        let index = index.map_err(|error| self.report.absorb(&place, error)).ok()?;
        Some(Socket { name: self.symbols.intern(name), joint, offset, palette_index: Some(index) })
    }

    pub(super) fn capsules(&mut self) -> Vec<Capsule> {
        let written = &self.blueprint.capsules;
        self.report.within("capsules", "capsules", written.len(), limits::ENTRIES);
        let written = written.iter().take(limits::ENTRIES).enumerate();
        written.filter_map(|(index, own)| self.capsule(&item("", "capsules", index), own)).collect()
    }

    fn capsule(&mut self, place: &str, written: &format::Capsule) -> Option<Capsule> {
        let at = |key| child(place, key);
        let radius = self.report.positive(&at("radius"), written.radius);
        let parts = self.blueprint.parts.keys();
        let part = written
            .part
            .as_ref()
            .and_then(|part| self.report.find(&at("part"), "part", part, parts));
        let joint = self.joint(&at("joint"), &written.joint)?;
        let rest = self.asset.rig().rest_matrix(joint);
        let to = match &written.to {
            None => written.from,
            Some(CapsuleEnd::Point(point)) => *point,
            Some(CapsuleEnd::Joint(other)) => {
                let other = self.joint(&at("to"), other)?;
                (rest.inverse() * self.asset.rig().rest_matrix(other)).translation.to_array()
            }
        };
        let ends =
            [written.from, to].map(|end| Vec3::from(end.map(|x| self.report.finite(place, x))));
        let radius = self.report.finite(place, radius / largest_scale(&rest));
        Some(Capsule { part, ..Capsule::new(joint, ends, radius) })
    }
}

/// The node that a socket follows, and its place in that node's space.
pub(super) fn place_of(
    model: &Model,
    place: &str,
    socket: &format::Socket,
    report: &mut Report,
) -> Option<(usize, Transform)> {
    let translation = Vec3::from(socket.at.map(|x| report.finite(&child(place, "at"), x)));
    let degrees = socket.rotation.map(|x| report.finite(&child(place, "rotation"), x));
    let rotation = rotation_from_degrees(degrees.into());
    let names = model.nodes.iter().map(|node| &node.name);
    let (place, name) = (child(place, "joint"), &socket.joint);
    // Exporters often give a mesh's node the name of its bone, which is the one meant.
    let is_bone =
        |node: usize| model.skins.iter().flat_map(|skin| &skin.joints).any(|own| own.0 == node);
    let bone = names.clone().enumerate().position(|(node, own)| own == name && is_bone(node));
    let node = bone.or_else(|| report.find(&place, "joint", name, names))?;
    Some((node, Transform { translation, rotation, scale: Vec3::ONE }))
}
