//! What is drawn over the inspected character in the scene.

use crate::trace::Target;
use egui::{Align2, Color32, FontId, Painter, Pos2, Stroke, Ui};
use glam::{Affine3A, Quat, Vec3};

use super::editor::pick;
use super::live::Live;
use super::theme;
use crate::inspector::failure::Outcome;
use crate::inspector::viewport::Viewport;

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
        ui.weak("The mask of a selected layer shows by itself.");
    }

    pub fn draw(&self, viewport: &Viewport, live: &Live, selected_mask: Option<&str>) -> Outcome {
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
        let mask = library
            .mask(character.kind(), selected_mask.unwrap_or(&self.mask))
            .and_then(|it| library.mask_weights(it));
        if self.skeleton || mask.is_ok() {
            pen.skeleton(live, mask.ok())?;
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

    fn skeleton(&self, live: &Live, mask: Option<&[f32]>) -> Outcome {
        let (rig, mut matrices) = (live.asset.rig(), Vec::<Affine3A>::new());
        live.joints(&mut matrices)?;
        let (mut pointed, pointer) =
            (None::<(f32, Pos2, String)>, self.viewport.response.hover_pos());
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
            self.painter.circle(at, 2.5, colour, (1.0, theme::PAPER));
            let distance = pointer.map_or(f32::MAX, |pointer| pointer.distance(at));
            if distance < pointed.as_ref().map_or(10.0, |(nearest, ..)| *nearest) {
                let weight = weight.map_or(String::new(), |weight| format!(" {weight:.2}"));
                pointed = Some((distance, at, format!("{}{weight}", rig.joint(joint)?.name)));
            }
        }
        pointed.iter().for_each(|(_, at, name)| self.label(*at, name));
        Ok(())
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
