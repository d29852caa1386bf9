//! The page of a state machine: boxes and arrows.

mod arrows;
mod grid;

use egui::{Align2, Color32, Id, Pos2, Rect, Response, Stroke, Ui, Vec2, pos2, vec2};
use indexmap::IndexMap;

use super::canvas::Canvas;
use super::edit_context::{EditContext, Item};
use super::layout;
use super::references::{self, fresh_name, has_stop};
use crate::blueprint::{StateMachine, Transition};
use crate::inspector::theme;
use crate::support::transitions::{self, ANY};
use arrows::ActiveTransition;

#[derive(Clone, Copy, PartialEq)]
enum BoxKind {
    Entry,
    State,
    Conduit,
    Alias,
    Any,
}

/// The middle of each box, by its key.
type Places = IndexMap<String, Pos2>;

/// The key of the entry's box.
const ENTRY: &str = "@entry";

/// A state, a conduit or an alias, or the entry or "any state".
struct StateBox {
    box_kind: BoxKind,
    name: String,
    rect: Rect,
}

impl StateBox {
    fn key(&self) -> String {
        if self.box_kind == BoxKind::Entry { ENTRY.into() } else { self.name.clone() }
    }
}

/// Between two boxes. The entry's has no transition.
struct Arrow {
    ends: [usize; 2],
    transition: Option<usize>,
}

pub fn show(
    ui: &mut Ui,
    id: Id,
    edit_context: &mut EditContext,
    node: &str,
    mut machine: StateMachine,
) {
    let added = ui.horizontal(|ui| tools(ui, id, edit_context, node, &mut machine)).inner;
    // Boxes are laid out automatically until the user places one. From then on all are kept.
    let kept = edit_context.blueprint.layout.get(node);
    let (is_kept, has_put) = (kept.is_some(), kept.is_some() && added.is_some());
    let mut places: Places = match kept {
        Some(kept) => kept.iter().map(|(key, &at)| (key.clone(), at.into())).collect(),
        None => ui.data(|data| data.get_temp(id)).unwrap_or_default(),
    };
    if let Some(name) = added {
        edit_context.select(Item::State(node.into(), name));
    }
    let mut state_boxes = state_boxes(&machine);
    let arrows = arrows_of(&machine, &state_boxes);
    settle(&mut state_boxes, &arrows, &mut places);
    if !is_kept {
        ui.data_mut(|data| data.insert_temp(id, places.clone()));
    }
    let content = state_boxes
        .iter()
        .fold(Rect::NOTHING, |all, state_box| all | state_box.rect)
        .expand2(vec2(4.0, 12.0));
    let canvas = Canvas::movable(ui, id, content, Align2::LEFT_TOP);
    let mut page =
        Page { canvas, edit_context, node, machine, state_boxes: &state_boxes, places, has_put };
    page.arrows(&arrows);
    state_boxes.iter().for_each(|state_box| page.state_box(state_box));
    page.background();
    let Page { machine, places, has_put, .. } = page;
    if let Some(edited) = references::machine_mut(edit_context.blueprint, node) {
        *edited = machine;
    }
    let has_ended = !ui.input(|input| input.pointer.any_down());
    for (key, &at) in places.iter().filter(|_| has_put) {
        layout::put(edit_context.blueprint, node, key, at, has_ended);
    }
}

/// Gives the name of what it has added.
fn tools(
    ui: &mut Ui,
    id: Id,
    edit_context: &mut EditContext,
    node: &str,
    machine: &mut StateMachine,
) -> Option<String> {
    let mut added = ui.button("Add state").clicked().then(|| references::add_state(machine, ""));
    if ui.button("Add conduit").clicked() {
        let name = added.insert(fresh_name("conduit", |name| has_stop(machine, name)));
        machine.conduits.insert(name.clone(), "true".into());
    }
    if ui.button("Add alias").clicked() {
        let name = added.insert(fresh_name("alias", |name| has_stop(machine, name)));
        machine.aliases.insert(name.clone(), machine.states.keys().take(1).cloned().collect());
    }
    let tidies = ui.button("Tidy").on_hover_text("Lays the boxes out automatically").clicked();
    if tidies {
        edit_context.blueprint.layout.shift_remove(node);
        ui.data_mut(|data| data.remove::<Places>(id));
    }
    if tidies || added.is_some() {
        Canvas::reframe(ui, id);
    }
    ui.weak("Drag an arrow out of a box. Shift-drag moves it. Double-click to open.");
    added
}

fn state_boxes(machine: &StateMachine) -> Vec<StateBox> {
    let state_box = |box_kind, name: &str| {
        let size = match box_kind {
            BoxKind::Entry => vec2(58.0, 24.0),
            BoxKind::State => vec2(104.0, 38.0),
            _ => vec2(100.0, 28.0),
        };
        StateBox { box_kind, name: name.into(), rect: Rect::from_center_size(Pos2::ZERO, size) }
    };
    let mut state_boxes = vec![state_box(BoxKind::Entry, ""), state_box(BoxKind::Any, ANY)];
    state_boxes.extend(machine.states.keys().map(|name| state_box(BoxKind::State, name)));
    state_boxes.extend(machine.conduits.keys().map(|name| state_box(BoxKind::Conduit, name)));
    state_boxes.extend(machine.aliases.keys().map(|name| state_box(BoxKind::Alias, name)));
    state_boxes
}

fn arrows_of(machine: &StateMachine, state_boxes: &[StateBox]) -> Vec<Arrow> {
    let find = |name: &String| {
        state_boxes
            .iter()
            .position(|state_box| state_box.box_kind != BoxKind::Entry && state_box.name == *name)
    };
    let entry = machine.entry.as_ref().or(machine.states.keys().next()).and_then(find);
    let mut arrows =
        Vec::from_iter(entry.map(|entry| Arrow { ends: [0, entry], transition: None }));
    for (index, Transition { from, to, .. }) in machine.transitions.iter().enumerate() {
        let ends = from.as_slice().iter().filter_map(|from| Some([find(from)?, find(to)?]));
        arrows.extend(ends.map(|ends| Arrow { ends, transition: Some(index) }));
    }
    arrows
}

/// Puts each box where it was. One that is new takes the place of one that has gone, as after a
/// renaming, or else goes beside the rest.
fn settle(state_boxes: &mut [StateBox], arrows: &[Arrow], places: &mut Places) {
    if places.is_empty() {
        let ends: Vec<_> = arrows.iter().map(|arrow| arrow.ends).collect();
        places.extend(
            state_boxes.iter().map(StateBox::key).zip(grid::lay_out(state_boxes.len(), &ends)),
        );
    }
    let mut vacant: Vec<Pos2> = places
        .iter()
        .filter(|(key, _)| state_boxes.iter().all(|state_box| state_box.key() != **key))
        .map(|(_, at)| *at)
        .collect();
    for state_box in state_boxes {
        let cells = (0..).map(|index| {
            pos2((index % 5) as f32 * grid::CELL.x, (index / 5) as f32 * grid::CELL.y)
        });
        let is_free =
            |cell: &Pos2| places.values().all(|at| at.distance(*cell) > grid::CELL.y * 0.9);
        let known = places.get(&state_box.key()).copied().or_else(|| vacant.pop());
        let at = known.or_else(|| cells.into_iter().find(is_free)).unwrap_or_default();
        if !places.contains_key(&state_box.key()) {
            places.retain(|_, other| *other != at);
            places.insert(state_box.key(), at);
        }
        state_box.rect.set_center(at);
    }
}

struct Page<'a, 'd> {
    canvas: Canvas,
    edit_context: &'a mut EditContext<'d>,
    node: &'a str,
    machine: StateMachine,
    state_boxes: &'a [StateBox],
    places: Places,
    /// Whether the user has placed a box in this frame.
    has_put: bool,
}

impl Page<'_, '_> {
    fn arrows(&mut self, all: &[Arrow]) {
        let active_transition = ActiveTransition::of(self.edit_context.live, self.node);
        for (index, arrow) in all.iter().enumerate() {
            let [from, to] = arrow.ends.map(|end| &self.state_boxes[end]);
            let is_beside = |other: &&Arrow| {
                other.ends == arrow.ends || other.ends == [arrow.ends[1], arrow.ends[0]]
            };
            let [lane, lanes] =
                [&all[..index], all].map(|arrows| arrows.iter().filter(is_beside).count());
            let course = arrows::course(from.rect, to.rect, lane, lanes);
            let Some(index) = arrow.transition else {
                arrows::draw(&self.canvas, &course, theme::GREEN, None);
                continue;
            };
            let (transition, item) =
                (&self.machine.transitions[index], Item::Transition(self.node.into(), index));
            let knob = Rect::from_center_size(arrows::knob(&course), Vec2::splat(16.0));
            let response = self.canvas.widget(
                knob,
                (index, arrow.ends),
                &format!("{} to {}", from.name, to.name),
            );
            let colour = match () {
                () if self.edit_context.is_selected(&item) => theme::SELECTED,
                () if response.hovered() => theme::TEXT,
                () => theme::FAINT,
            };
            let progress = active_transition.as_ref().and_then(|active_transition| {
                active_transition.along(&self.machine, transition, &from.name)
            });
            arrows::draw(&self.canvas, &course, colour, progress);
            self.canvas.circle(knob.center(), 6.5, theme::CARD, (1.5, colour));
            if transition.priority != 0 {
                self.canvas.text(
                    knob.expand(6.0),
                    Align2::CENTER_CENTER,
                    &transition.priority.to_string(),
                    theme::TEXT,
                );
            }
            if let Some(progress) = progress {
                let above =
                    Rect::from_center_size(knob.center() - vec2(0.0, 15.0), vec2(50.0, 14.0));
                self.canvas.text(
                    above,
                    Align2::CENTER_CENTER,
                    &format!("{:.0}%", progress * 100.0),
                    theme::LIT,
                );
            }
            if response.on_hover_text(transition.when.as_deref().unwrap_or("always")).clicked() {
                self.edit_context.select(item);
            }
        }
    }

    fn state_box(&mut self, state_box: &StateBox) {
        let title = match state_box.box_kind {
            BoxKind::Entry => "entry",
            BoxKind::Any => "any state",
            _ => &state_box.name,
        };
        let item = Item::State(self.node.into(), state_box.name.clone());
        let response = self.canvas.widget(state_box.rect, state_box.key(), &format!("box {title}"));
        let is_member = matches!(&self.edit_context.place.selected,
            Some(Item::State(_, alias)) if *alias != state_box.name && transitions::stands_for(&self.machine, alias, &state_box.name));
        let highlight = match () {
            () if self.edit_context.is_selected(&item) => Some(theme::SELECTED),
            () if response.contains_pointer() => Some(theme::TEXT),
            () => is_member.then_some(theme::VIOLET),
        };
        self.paint(state_box, title, highlight);
        if let Some(state) =
            self.machine.states.get(&state_box.name).filter(|_| response.double_clicked())
        {
            self.edit_context.open_pose(references::pose_of(state));
        } else if response.clicked() && state_box.box_kind != BoxKind::Entry {
            self.edit_context.select(item);
        }
        self.drag(state_box, &response);
    }

    fn paint(
        &self,
        &StateBox { box_kind, rect, ref name }: &StateBox,
        title: &str,
        highlight: Option<Color32>,
    ) {
        let (canvas, live, mut caption) =
            (&self.canvas, self.edit_context.live, rect.shrink2(vec2(5.0, 2.0)));
        let outline = |usual| Stroke::new(1.5, highlight.unwrap_or(usual));
        match box_kind {
            BoxKind::Entry => {
                canvas.rect(rect, 12.0, theme::GREEN.gamma_multiply(0.35), outline(theme::GREEN))
            }
            BoxKind::Conduit => {
                let (inner, [left, right]) =
                    (rect.shrink2(vec2(12.0, 0.0)), [rect.left_center(), rect.right_center()]);
                let corners = [
                    left,
                    inner.left_top(),
                    inner.right_top(),
                    right,
                    inner.right_bottom(),
                    inner.left_bottom(),
                ];
                canvas.polygon(
                    &corners,
                    Color32::from_rgb(24, 70, 78),
                    outline(Color32::from_rgb(80, 190, 200)),
                );
            }
            BoxKind::Alias | BoxKind::Any => {
                canvas.rect(
                    rect,
                    0.0,
                    theme::PAPER.lerp_to_gamma(theme::VIOLET, 0.15),
                    Stroke::NONE,
                );
                let corners = [
                    rect.left_top(),
                    rect.right_top(),
                    rect.right_bottom(),
                    rect.left_bottom(),
                    rect.left_top(),
                ];
                canvas.dashes(
                    &corners,
                    outline(if box_kind == BoxKind::Any { theme::FAINT } else { theme::VIOLET }),
                );
            }
            BoxKind::State => {
                let active = live.state_of(self.node).filter(|state| state.state == name);
                let fill = theme::CARD
                    .lerp_to_gamma(theme::LIT_FILL, live.share(self.node, usize::MAX, name));
                canvas.rect(
                    rect,
                    5.0,
                    fill,
                    outline(if active.is_some() { theme::LIT } else { theme::LINE }),
                );
                let pose = self.machine.states.get(name).map_or("", references::pose_of);
                let (note, colour) = active.map_or((pose.into(), theme::FAINT), |it| {
                    (format!("{:.2} s", it.time), theme::TEXT)
                });
                canvas.text(caption, Align2::CENTER_BOTTOM, &note, colour);
                caption.max.y = rect.center().y;
            }
        }
        canvas.text(caption, Align2::CENTER_CENTER, title, theme::TEXT);
    }

    fn drag(&mut self, from: &StateBox, response: &Response) {
        let Some(pointer) =
            self.canvas.pointer().filter(|_| response.dragged() || response.drag_stopped())
        else {
            return;
        };
        self.canvas.hold_view();
        if layout::is_moving(response) {
            self.has_put = true;
            self.places.insert(
                from.key(),
                from.rect.center() + response.drag_delta() / self.canvas.zoom(),
            );
        } else if response.dragged() {
            let course = arrows::course(from.rect, Rect::from_pos(pointer), 0, 1);
            arrows::draw(&self.canvas, &course, theme::SELECTED, None);
        } else if self.canvas.has_pointer()
            && !self.canvas.ui.input(|input| input.key_pressed(egui::Key::Escape))
        {
            self.drop_arrow(from, pointer);
        }
    }

    fn drop_arrow(&mut self, from: &StateBox, at: Pos2) {
        let target =
            self.state_boxes.iter().find(|state_box| state_box.rect.expand(6.0).contains(at));
        let to = match target {
            None => self.add_state(&from.name, at),
            Some(to) if to.box_kind == BoxKind::State && to.name != from.name => to.name.clone(),
            Some(to)
                if to.box_kind == BoxKind::Conduit
                    && to.name != from.name
                    && from.box_kind != BoxKind::Entry =>
            {
                to.name.clone()
            }
            Some(_) => return,
        };
        if from.box_kind == BoxKind::Entry {
            self.machine.entry = Some(to);
            return;
        }
        let index = references::connect(&mut self.machine, &from.name, &to);
        if target.is_some() {
            self.edit_context.select(Item::Transition(self.node.into(), index));
        }
    }

    fn add_state(&mut self, like: &str, at: Pos2) -> String {
        let name = references::add_state(&mut self.machine, like);
        // It steps aside from its neighbours, to leave room for arrows between them.
        let is_clear = |spot: &Pos2| {
            self.places.values().all(|other| ((*other - *spot) / grid::CELL).abs().max_elem() > 0.9)
        };
        let spots = (0..81).map(|index| {
            at + vec2((index % 9 - 4) as f32, (index / 9 - 4) as f32) * grid::CELL / 4.0
        });
        let spot = spots.filter(is_clear).min_by(|a, b| a.distance(at).total_cmp(&b.distance(at)));
        self.places.insert(name.clone(), spot.unwrap_or(at));
        self.has_put = true;
        self.edit_context.select(Item::State(self.node.into(), name.clone()));
        name
    }

    fn background(&mut self) {
        if let Some(pointer) =
            self.canvas.pointer().filter(|_| self.canvas.background.double_clicked())
        {
            self.canvas.hold_view();
            self.add_state("", pointer);
        } else if self.canvas.background.clicked() {
            self.edit_context.place.selected = None;
        }
    }
}
