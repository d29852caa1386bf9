//! What is drawn over the inspected character in the scene.

use crate::trace::Target;
use egui::{Align2, Color32, FontId, Painter, Pos2, Stroke, Ui};
use glam::{Affine3A, Quat, Vec3};

use super::editor::{JointPicker, pick};
use super::live::Live;
use super::theme;
use crate::asset::JointId;
use crate::inspector::failure::Outcome;
use crate::inspector::viewport::Viewport;
use crate::math::rotation_from_degrees;

/// Which gizmos show.
pub struct Gizmos {
    skeleton: bool,
    capsules: bool,
    targets: bool,
    path: bool,
    /// Shown when the selected layer has none. May be empty.
    mask: String,
}

impl Default for Gizmos {
    fn default() -> Self {
        Self { skeleton: false, capsules: false, targets: false, path: true, mask: String::new() }
    }
}

impl Gizmos {
    pub fn options(&mut self, ui: &mut Ui, live: &Live) {
        ui.checkbox(&mut self.skeleton, "Skeleton").on_hover_text("Point at a joint for its name");
        ui.checkbox(&mut self.capsules, "Hit capsules");
        ui.checkbox(&mut self.targets, "IK targets");
        ui.checkbox(&mut self.path, "Root-motion path");
        let masks: Vec<String> =
            [String::new()].into_iter().chain(live.info.blueprint.masks.keys().cloned()).collect();
        ui.horizontal(|ui| {
            ui.label("Mask");
            ui.name_inputs("Shown mask", |ui| pick(ui, &mut self.mask, &masks));
        });
        ui.weak("The mask of whatever is selected shows by itself.");
    }

    pub fn draw(&self, viewport: &Viewport, live: &Live, joints: &mut JointPicker) -> Outcome {
        let egui::Response { ctx, layer_id, rect, .. } = viewport.response;
        let pen = GizmoPainter { painter: Painter::new(ctx.clone(), *layer_id, *rect), viewport };
        let (character, library) = (live.character, live.library);
        let (placement, asset) = (character.placement(), live.asset);
        let reach = Vec3::X * asset.diagonal() * placement.scale * 0.22;
        let ring = (0..=32).map(|index| {
            Quat::from_rotation_y(index as f32 / 32.0 * std::f32::consts::TAU) * reach
        });
        pen.line(ring.map(|offset| placement.position + offset), (1.5, theme::SELECTED));
        if self.path {
            pen.line(live.history.path(), (2.0, theme::GREEN));
        }
        let mask =
            library.mask(character.kind(), &self.mask).and_then(|it| library.mask_weights(it));
        let weights = joints.weights.as_deref().filter(|own| own.len() == asset.rig().len());
        let weights = weights.or(mask.ok());
        if self.skeleton || weights.is_some() {
            let pointed = pen.skeleton(live, weights, joints)?;
            joints.clicked = pointed.filter(|_| joints.takes_clicks && viewport.response.clicked());
        }
        if self.capsules && live.preview.is_none() {
            let mut capsules = Vec::new();
            character.capsules(&mut capsules)?;
            capsules
                .iter()
                .for_each(|capsule| pen.capsule([capsule.from, capsule.to], capsule.radius));
        }
        if self.targets && live.preview.is_none() {
            let mut targets = Vec::new();
            character.targets(&mut targets)?;
            targets.iter().for_each(|target| pen.target(target));
        }
        Ok(())
    }
}

/// Draws world-space shapes over the picture.
struct GizmoPainter<'a> {
    painter: Painter,
    viewport: &'a Viewport<'a>,
}

impl GizmoPainter<'_> {
    fn line(&self, points: impl IntoIterator<Item = Vec3>, stroke: impl Into<Stroke>) {
        let (points, stroke): (Vec<_>, _) =
            (points.into_iter().map(|at| self.viewport.project(at)).collect(), stroke.into());
        for pair in points.windows(2) {
            if let [Some(from), Some(to)] = *pair {
                self.painter.line_segment([from, to], stroke);
            }
        }
    }

    fn label(&self, at: Pos2, text: &str) {
        let galley =
            self.painter.layout_no_wrap(text.into(), FontId::proportional(13.0), theme::TEXT);
        let rect = Align2::LEFT_BOTTOM.anchor_size(at + egui::vec2(8.0, -6.0), galley.size());
        self.painter.rect_filled(rect.expand(2.0), 2, Color32::from_black_alpha(190));
        self.painter.galley(rect.min, galley, theme::TEXT);
    }

    /// Gives the joint under the pointer.
    fn skeleton(
        &self,
        live: &Live,
        mask: Option<&[f32]>,
        picker: &JointPicker,
    ) -> Outcome<Option<JointId>> {
        let (rig, mut matrices) = (live.asset.rig(), Vec::<Affine3A>::new());
        live.joints(&mut matrices)?;
        let (mut pointed, pointer) = (None::<(f32, JointId)>, self.viewport.response.hover_pos());
        for joint in rig.joints() {
            let (at, weight) = (
                Vec3::from(matrices[joint.index()].translation),
                mask.map(|mask| mask[joint.index()]),
            );
            let colour = weight.map_or(theme::TEXT, theme::lit);
            if let Some(parent) = rig.joint(joint)?.parent {
                self.line([matrices[parent.index()].translation.into(), at], (1.5, colour));
            }
            let Some(at) = self.viewport.project(at) else { continue };
            let radius = if picker.takes_clicks { 3.5 } else { 2.5 };
            self.painter.circle(at, radius, colour, (1.0, theme::PAPER));
            let distance = pointer.map_or(f32::MAX, |pointer| pointer.distance(at));
            if distance < pointed.map_or(12.0, |(nearest, _)| nearest) {
                pointed = Some((distance, joint));
            }
        }
        let pointed = pointed.map(|(_, joint)| joint);
        for joint in pointed.into_iter().chain(picker.marked) {
            let matrix = matrices.get(joint.index());
            let Some(at) = matrix.and_then(|own| self.viewport.project(own.translation.into()))
            else {
                continue;
            };
            let weight = mask.map_or(String::new(), |mask| format!(" {:.2}", mask[joint.index()]));
            self.painter.circle_stroke(at, 6.0, (1.5, theme::SELECTED));
            self.label(at, &format!("{}{weight}", rig.name(joint)));
        }
        if let Some((socket, joint)) =
            picker.socket.as_ref().and_then(|own| Some((own, rig.find(&own.joint)?)))
        {
            let rotation = rotation_from_degrees(socket.rotation.into());
            let offset = Affine3A::from_rotation_translation(rotation, socket.at.into());
            self.axes(matrices[joint.index()] * offset, live.asset.diagonal() * 0.06);
        }
        Ok(pointed)
    }

    fn axes(&self, space: Affine3A, length: f32) {
        let origin = Vec3::from(space.translation);
        for (axis, colour) in
            Vec3::AXES.into_iter().zip([theme::RED, theme::GREEN, theme::SELECTED])
        {
            let tip = origin + space.transform_vector3(axis).normalize_or_zero() * length;
            self.line([origin, tip], (2.5, colour));
        }
    }

    fn target(&self, &Target { step, from, at, weight, .. }: &Target) {
        let colour = theme::LINE.lerp_to_gamma(theme::VIOLET, weight);
        self.line([from, at], (1.5, colour));
        if let Some(at) = self.viewport.project(at) {
            self.painter.circle_stroke(at, 6.0, (2.0, colour));
            if self.viewport.response.hover_pos().is_some_and(|pointer| pointer.distance(at) < 10.0)
            {
                self.label(at, &format!("{step} {weight:.2}"));
            }
        }
    }

    /// Its outline as the camera sees it.
    fn capsule(&self, [from, to]: [Vec3; 2], radius: f32) {
        let Some(sight) = self.viewport.sight(from.midpoint(to)) else { return };
        let along = (to - from).reject_from(sight).normalize_or(sight.any_orthonormal_vector());
        let cap = |end: Vec3, side: Vec3| {
            (0..=8).map(move |index| {
                end + Quat::from_axis_angle(sight, index as f32 / 8.0 * std::f32::consts::PI) * side
            })
        };
        let side = along.cross(sight) * radius;
        self.line(cap(to, side).chain(cap(from, -side)).chain([to + side]), (1.0, theme::RED));
    }
}
