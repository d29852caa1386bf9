//! Procedural steps, as a column of cards that follows the final pose.

use egui::{CursorIcon, Rect, Stroke, Ui, pos2, vec2};

use super::Page;
use super::tree::ROW;
use crate::blueprint::Blueprint;
use crate::inspector::editor::edit_context::{EditContext, Item};
use crate::inspector::editor::forms::first_vector;
use crate::inspector::editor::references::TOP;
use crate::inspector::editor::{layout, steps};
use crate::inspector::theme;

const WIDTH: f32 = 150.0;
const GAP: f32 = 26.0;

pub fn menu(ui: &mut Ui, edit_context: &mut EditContext) {
    let point = first_vector(edit_context.blueprint);
    for step in steps::starters(edit_context.live.asset.rig(), point) {
        if ui.button(steps::type_name(&step)).clicked() {
            let index = steps::add(edit_context.blueprint, step);
            edit_context.select(Item::Step(index));
        }
    }
}

/// The card of each step, beside that of the final pose or where the user has put it.
pub fn lay_out(blueprint: &Blueprint, final_pose: Rect) -> Vec<Rect> {
    let card = |(index, step)| {
        let usual = final_pose.right_top() + vec2(GAP, index as f32 * (2.0 * ROW + 14.0));
        let corner = layout::get(blueprint, TOP, &steps::key(steps::name(step)));
        Rect::from_min_size(corner.unwrap_or(usual), vec2(WIDTH, 2.0 * ROW))
    };
    blueprint.steps.iter().enumerate().map(card).collect()
}

impl Page<'_, '_> {
    pub(super) fn steps(&mut self, cards: &[Rect]) {
        if let Some(first) = cards.first() {
            let (from, to) =
                (self.cards[0].header().right_center(), pos2(first.min.x, first.min.y + ROW / 2.0));
            self.canvas.wire(from, to, (3.0, theme::LIT));
        }
        for pair in cards.windows(2) {
            self.canvas.line(&[pair[0].center_bottom(), pair[1].center_top()], (3.0, theme::LIT));
        }
        let moves: Vec<_> =
            (0..cards.len()).filter_map(|index| Some((index, self.step(cards, index)?))).collect();
        if let Some(&(from, to)) = moves.first() {
            let step = self.edit_context.blueprint.steps.remove(from);
            self.edit_context.blueprint.steps.insert(to, step);
            self.edit_context.select(Item::Step(to));
        }
    }

    /// Gives the index of the card that this one is dropped on.
    fn step(&mut self, cards: &[Rect], index: usize) -> Option<usize> {
        let (rect, step) = (cards[index], &self.edit_context.blueprint.steps[index]);
        let (name, item) = (steps::name(step).to_owned(), Item::Step(index));
        let running = self.edit_context.live.trace.steps.iter().find(|own| own.name == name);
        let weight = running.map_or(0.0, |own| own.weight);
        let (header, body) = rect.split_top_bottom_at_fraction(0.5);
        let response = self.canvas.widget(rect, ("step", index), &format!("step {name}"));
        let is_target = response.contains_pointer()
            && self.canvas.ui.dragged_id().is_some_and(|id| id != response.id);
        self.canvas.rect(rect, 3.0, theme::CARD, Stroke::NONE);
        self.canvas.rect(
            header,
            3.0,
            theme::HEADER.lerp_to_gamma(theme::LIT_FILL, weight),
            Stroke::NONE,
        );
        let outline = if is_target { Stroke::new(1.0, theme::TEXT) } else { self.outline(&item) };
        self.canvas.rect(rect, 3.0, egui::Color32::TRANSPARENT, outline);
        self.caption(header, &name, &format!("{weight:.2}"), theme::TEXT);
        let own_type = Some(steps::type_name(step)).filter(|own| *own != name);
        let summary =
            own_type.map_or(String::new(), |own| format!("{own} ")) + &steps::summary(step);
        self.caption(body, &summary, "", theme::FAINT);
        if response.clicked() {
            self.edit_context.select(item);
        }
        if self.moves(&response, &steps::key(&name), rect.min) {
            return None;
        }
        let pointer = self.canvas.pointer()?;
        if response.dragged() {
            let ghost = Rect::from_center_size(pointer, rect.size());
            self.canvas.rect(ghost, 3.0, egui::Color32::TRANSPARENT, (1.5, theme::SELECTED));
            self.canvas.ui.set_cursor_icon(CursorIcon::Grabbing);
        }
        let target = cards.iter().position(|card| card.expand(7.0).contains(pointer));
        target.filter(|_| response.drag_stopped() && self.canvas.has_pointer())
    }
}
