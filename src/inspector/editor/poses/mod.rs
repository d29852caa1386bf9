//! The page of a pose graph: cards joined by wires, which are lit by their weight.

mod step_cards;
mod tree;

use std::collections::HashSet;

use egui::{Align2, Color32, CursorIcon, Id, Pos2, Rect, Response, Stroke, Ui, Vec2, vec2};

use super::canvas::Canvas;
use super::edit_context::{EditContext, Item};
use super::layout;
use super::references::{self, TOP};
use crate::blueprint::{
    Axis, BlendSpace, Blueprint, Layer, Layers, Node, Player, Sample, Select, StateMachine,
};
use crate::inspector::live::Live;
use crate::inspector::theme;
use tree::{Card, Input, ROW};

pub fn show(ui: &mut Ui, id: Id, edit_context: &mut EditContext, root: &str) {
    ui.horizontal(|ui| tools(ui, id, edit_context, root));
    let mut toggled: HashSet<Id> = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let spare = spare_nodes(edit_context.blueprint, root);
    let cards = tree::lay_out(edit_context.blueprint, root, &spare, &toggled);
    let steps = if root == TOP {
        step_cards::lay_out(edit_context.blueprint, cards[0].rect)
    } else {
        Vec::new()
    };
    let rects = cards.iter().map(|card| card.rect).chain(steps.iter().copied());
    let content = rects.fold(Rect::NOTHING, Rect::union);
    let canvas = Canvas::movable(ui, id, content, Align2::RIGHT_TOP);
    if canvas.background.clicked() {
        edit_context.place.selected = None;
    }
    let mut page = Page { canvas, edit_context, root, cards: &cards, weights: Vec::new() };
    for card in &cards {
        let weight = card
            .feeds
            .map_or(f32::from(page.weights.is_empty()), |(to, input)| page.weight(to, input));
        page.weights.push(weight);
        if let Some((to, input)) = card.feeds {
            let ends = (card.header().right_center(), cards[to].row(input).left_center());
            page.canvas.wire(ends.0, ends.1, (1.0 + 2.0 * weight, theme::lit(weight)));
        }
    }
    for (index, card) in cards.iter().enumerate() {
        page.card(index);
        if index > 0
            && !card.inputs.is_empty()
            && page.fold_button(card).clicked()
            && !toggled.remove(&card.id)
        {
            toggled.insert(card.id);
        }
    }
    page.steps(&steps);
    ui.data_mut(|data| data.insert_temp(id, toggled));
}

fn tools(ui: &mut Ui, id: Id, edit_context: &mut EditContext, root: &str) {
    ui.menu_button("Add node", |ui| {
        for (label, node) in
            starter_nodes(&edit_context.clip_names().into_iter().next().unwrap_or_default())
        {
            if ui.button(label).clicked() {
                let poses = edit_context.pose_names();
                let stem = label.to_lowercase().replace(' ', "_");
                let name =
                    references::fresh_name(&stem, |name| poses.iter().any(|pose| pose == name));
                edit_context.blueprint.nodes.insert(name.clone(), node);
                edit_context.select(Item::Node(name));
            }
        }
    });
    if let Some(layers) = references::layers_mut(edit_context.blueprint, root)
        && ui.button("Add layer").clicked()
    {
        layers.push(empty_layer());
        let index = layers.len() - 1;
        edit_context.select(Item::Layer(root.into(), index));
    }
    if root == TOP {
        ui.menu_button("Add step", |ui| step_cards::menu(ui, edit_context));
    }
    let tidy =
        ui.add_enabled(edit_context.blueprint.layout.contains_key(root), egui::Button::new("Tidy"));
    let tidies = tidy.on_hover_text("Lays the cards out automatically").clicked();
    if tidies {
        edit_context.blueprint.layout.shift_remove(root);
    }
    if ui.button("Fit").clicked() || tidies {
        Canvas::reframe(ui, id);
    }
    let help = "Drag a card onto an input. Shift-drag moves it. Double-click opens it.";
    ui.add(egui::Label::new(egui::RichText::new(help).weak()).truncate());
}

fn empty_layer() -> Layer {
    Layer { pose: Some(String::new()), ..Layer::default() }
}

/// The smallest valid node of each type.
fn starter_nodes(clip: &str) -> [(&'static str, Node); 5] {
    let (mut player, mut space, mut select) =
        (Player::default(), BlendSpace::default(), Select::default());
    let (mut machine, mut stack) = (StateMachine::default(), Layers::default());
    player.clip = clip.into();
    (space.axes, space.samples) = (vec![Axis::default()], vec![Sample::new(clip, &[0.0])]);
    select.input = "true".into();
    select.cases.extend([("true".into(), clip.into()), ("false".into(), String::new())]);
    machine.states.insert("start".into(), clip.into());
    stack.layers.push(empty_layer());
    [
        ("Clip", Node::Clip(player)),
        ("Blend space", Node::BlendSpace(space)),
        ("Select", Node::Select(select)),
        ("State machine", Node::StateMachine(machine)),
        ("Layers", Node::Layers(stack)),
    ]
}

/// The nodes that nothing names yet, which every page offers for wiring.
fn spare_nodes(blueprint: &mut Blueprint, root: &str) -> Vec<String> {
    let named: HashSet<String> =
        references::all_poses(blueprint).map(|pose| pose.clone()).collect();
    blueprint.nodes.keys().filter(|name| *name != root && !named.contains(*name)).cloned().collect()
}

/// The stance that supplies a linked pose to a character in `stance`.
fn supplier<'a>(blueprint: &'a Blueprint, link: &str, stance: &'a str) -> Option<&'a str> {
    let Blueprint { stances, linking, .. } = blueprint;
    let search = |from: &'a str| {
        let lineage =
            std::iter::successors(Some(from), |name| stances.get(*name)?.parent.as_deref());
        lineage
            .take(stances.len())
            .find(|name| stances.get(*name).is_some_and(|it| it.poses.contains_key(link)))
    };
    search(stance).or_else(|| {
        search(linking.as_ref().and_then(|it| it.default.as_ref()).or(stances.keys().next())?)
    })
}

fn link_share(blueprint: &Blueprint, live: &Live, node: &str, stance: &str) -> f32 {
    let mut shares: Vec<_> = live.wires_of(node).map(|wire| (wire.input, wire.share)).collect();
    // Where every stance has the same pose, there is nothing to switch between.
    if shares.is_empty() {
        shares.extend(live.character.stance().map(|stance| (stance, 1.0)));
    }
    let supplied =
        shares.iter().filter(|share| supplier(blueprint, &node[1..], share.0) == Some(stance));
    supplied.map(|share| share.1).sum::<f32>().min(1.0)
}

struct Page<'a, 'd> {
    canvas: Canvas,
    edit_context: &'a mut EditContext<'d>,
    root: &'a str,
    cards: &'a [Card],
    /// Each card's weight in the page's result.
    weights: Vec<f32>,
}

impl<'a> Page<'a, '_> {
    /// An input's weight in the page's result.
    fn weight(&self, card: usize, index: usize) -> f32 {
        let (Card { name: node, inputs, .. }, live) = (&self.cards[card], self.edit_context.live);
        let Input { name, slot, .. } = &inputs[index];
        let is_covered =
            || node == TOP && live.info.layers.get(index) == Some(name) && !live.shows_layer(index);
        let share = match node.starts_with('@') {
            true => link_share(self.edit_context.blueprint, live, node, name),
            false if is_covered() => 0.0,
            false => live.share(node, index, name),
        };
        self.weights[card] * share * slot.as_ref().map_or(1.0, |slot| live.slot_weight(slot))
    }

    fn card(&mut self, index: usize) {
        let (card, weight) = (&self.cards[index], self.weights[index]);
        let (header, item) = (card.header(), Item::Node(card.name.clone()));
        let title = if card.name == TOP { "Final pose" } else { &card.name };
        self.canvas.rect(card.rect.shrink2(vec2(0.0, 0.5)), 3.0, theme::CARD, Stroke::NONE);
        let fill = if index > 0 {
            theme::HEADER.lerp_to_gamma(theme::LIT_FILL, weight)
        } else {
            theme::HEADER
        };
        self.canvas.rect(header.shrink2(vec2(0.0, 0.5)), 3.0, fill, self.outline(&item));
        self.caption(
            header.with_min_x(header.min.x + 11.0),
            title,
            &self.summary(&card.name),
            theme::TEXT,
        );
        let response = self.canvas.widget(header, card.id, &format!("node {title}"));
        if response.double_clicked() {
            self.edit_context.open_pose(&card.name);
        } else if response.clicked() {
            self.edit_context.select(item);
        }
        if index > 0 {
            self.canvas.circle(header.right_center(), 3.5, theme::lit(weight), Stroke::NONE);
            if !self.moves(&response, &card.key, card.rect.min)
                && let Some(pointer) = self.pulled(&response, header.right_center())
                && let Some((to, input)) =
                    self.input_at(pointer).filter(|(to, _)| to.name != card.name)
            {
                references::rewire(self.edit_context.blueprint, &to.name, input, &card.name);
            }
        }
        (0..card.shown_inputs().len()).for_each(|input| self.input(index, input));
    }

    fn input(&mut self, owner: usize, index: usize) {
        let (cards, weight) = (self.cards, self.weight(owner, index));
        let (card, input, row) =
            (&cards[owner], &cards[owner].inputs[index], cards[owner].row(index));
        let item = match self.edit_context.blueprint.nodes.get(&card.name) {
            Some(Node::StateMachine(_)) => Item::State(card.name.clone(), input.name.clone()),
            _ if references::layers(self.edit_context.blueprint, &card.name).is_some() => {
                Item::Layer(card.name.clone(), index)
            }
            _ => Item::Node(card.name.clone()),
        };
        let response = self.canvas.widget(row, (card.id, index), &format!("input {}", input.name));
        let is_target = response.contains_pointer() && self.canvas.ui.dragged_id().is_some();
        let outline = match item {
            _ if is_target => Stroke::new(1.0, theme::TEXT),
            Item::Node(_) => Stroke::NONE,
            _ => self.outline(&item),
        };
        self.canvas.rect(
            theme::part_of(row.shrink(1.0), weight),
            2.0,
            theme::LIT_FILL.gamma_multiply(0.6),
            Stroke::NONE,
        );
        self.canvas.rect(row, 2.0, Color32::TRANSPARENT, outline);
        let note =
            if weight > 0.0 { format!("{}   {weight:.2}", input.note) } else { input.note.clone() };
        let name = if input.name.is_empty() { "(no pose)" } else { &input.name };
        self.caption(row, name, &note, if weight > 0.0 { theme::TEXT } else { theme::FAINT });
        if response.clicked() {
            self.edit_context.select(item);
        }
        if input.slot.is_none() {
            self.canvas.circle(row.left_center(), 3.5, theme::lit(weight), Stroke::NONE);
            if let Some(pointer) = self.pulled(&response, row.left_center())
                && let Some(from) = cards[1..]
                    .iter()
                    .find(|from| from.rect.contains(pointer) && from.name != card.name)
            {
                references::rewire(self.edit_context.blueprint, &card.name, index, &from.name);
            }
        }
    }

    /// Whether a drag moves the card whose corner is `at`, which this then does.
    fn moves(&mut self, response: &Response, key: &str, at: Pos2) -> bool {
        let is_moving = layout::is_moving(response);
        if is_moving {
            let to = at + response.drag_delta() / self.canvas.zoom();
            layout::put(self.edit_context.blueprint, self.root, key, to, response.drag_stopped());
            self.canvas.hold_view();
        }
        is_moving
    }

    /// Draws the wire that is being pulled out of a pin, and says where it is let go.
    fn pulled(&self, response: &Response, pin: Pos2) -> Option<Pos2> {
        let pointer = self.canvas.pointer()?;
        if response.dragged() {
            let (from, to) = if pointer.x < pin.x { (pointer, pin) } else { (pin, pointer) };
            self.canvas.wire(from, to, (2.0, theme::SELECTED));
            self.canvas.ui.set_cursor_icon(CursorIcon::Grabbing);
        }
        (response.drag_stopped() && self.canvas.has_pointer()).then_some(pointer)
    }

    fn fold_button(&self, card: &Card) -> Response {
        let rect = Rect::from_min_size(card.rect.min, Vec2::splat(ROW));
        let response =
            self.canvas.widget(rect, (card.id, "fold"), &format!("unfold {}", card.name));
        let colour = if response.hovered() { theme::SELECTED } else { theme::TEXT };
        self.canvas.text(
            rect,
            Align2::CENTER_CENTER,
            if card.is_unfolded { "−" } else { "+" },
            colour,
        );
        response
    }

    fn caption(&self, rect: Rect, name: &str, note: &str, colour: Color32) {
        let rect = rect.shrink2(vec2(8.0, 0.0));
        let taken = self.canvas.text(rect, Align2::LEFT_CENTER, name, colour);
        if rect.max.x - taken.max.x > 30.0 {
            self.canvas.text(
                rect.with_min_x(taken.max.x + 6.0),
                Align2::RIGHT_CENTER,
                note,
                colour.gamma_multiply(0.8),
            );
        }
    }

    fn outline(&self, item: &Item) -> Stroke {
        if self.edit_context.is_selected(item) {
            Stroke::new(1.5, theme::SELECTED)
        } else {
            Stroke::NONE
        }
    }

    fn summary(&self, name: &str) -> String {
        match self.edit_context.blueprint.nodes.get(name) {
            Some(Node::StateMachine(_)) => match self.edit_context.live.state_of(name) {
                Some(state) => format!("machine: {}", state.state),
                None => "machine".into(),
            },
            Some(Node::BlendSpace(_)) => "blend space".into(),
            Some(Node::Select(select)) => format!("by {}", select.input),
            Some(Node::Layers(_)) => "layers".into(),
            Some(Node::Set(_)) => "set".into(),
            None if name == TOP => "folded from first to last".into(),
            None if name.starts_with('@') => "by stance".into(),
            None if self.edit_context.blueprint.sets.contains_key(name) => "set".into(),
            _ => "clip".into(),
        }
    }

    fn input_at(&self, pointer: Pos2) -> Option<(&'a Card, usize)> {
        let mut inputs = self
            .cards
            .iter()
            .flat_map(|card| (0..card.shown_inputs().len()).map(move |index| (card, index)));
        inputs.find(|(card, index)| card.row(*index).expand2(vec2(8.0, 0.0)).contains(pointer))
    }
}
