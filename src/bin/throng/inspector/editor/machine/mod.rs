//! The page of a state machine: boxes and arrows.

mod arrows;
mod layout;

use egui::{Align2, Color32, Id, Pos2, Rect, Response, Stroke, Ui, Vec2, pos2, vec2};
use indexmap::IndexMap;
use throng::blueprint::{StateMachine, Transition};

use super::canvas::Canvas;
use super::desk::{Desk, Item};
use super::references::{self, fresh_name, has_stop};
use crate::inspector::look;
use crate::transitions::{self, ANY};
use arrows::Passage;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Entry,
    State,
    Conduit,
    Alias,
    Any,
}

/// The middle of each box. It is not saved: a blueprint holds no pictures.
type Places = IndexMap<(bool, String), Pos2>;

/// A state, a conduit or an alias, or the entry or "any state".
struct Stop {
    sort: Sort,
    name: String,
    rect: Rect,
}

impl Stop {
    fn key(&self) -> (bool, String) {
        (self.sort == Sort::Entry, self.name.clone())
    }
}

/// Between two stops. The entry's has no transition.
struct Arrow {
    ends: [usize; 2],
    transition: Option<usize>,
}

pub fn show(ui: &mut Ui, id: Id, desk: &mut Desk, node: &str, mut machine: StateMachine) {
    let mut places: Places = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let added = ui.horizontal(|ui| tools(ui, id, &mut machine, &mut places)).inner;
    if let Some(name) = added {
        desk.select(Item::Stop(node.into(), name));
    }
    let mut stops = stops(&machine);
    let arrows = arrows_of(&machine, &stops);
    settle(&mut stops, &arrows, &mut places);
    let content =
        stops.iter().fold(Rect::NOTHING, |all, stop| all | stop.rect).expand2(vec2(4.0, 12.0));
    let canvas = Canvas::movable(ui, id, content, Align2::LEFT_TOP);
    let mut page = Page { canvas, desk, node, machine, stops: &stops, places };
    page.arrows(&arrows);
    stops.iter().for_each(|stop| page.stop(stop));
    page.background();
    let Page { machine, places, .. } = page;
    if let Some(edited) = references::machine_mut(desk.blueprint, node) {
        *edited = machine;
    }
    ui.data_mut(|data| data.insert_temp(id, places));
}

/// Gives the name of what it has added.
fn tools(ui: &mut Ui, id: Id, machine: &mut StateMachine, places: &mut Places) -> Option<String> {
    let mut added = ui.button("Add state").clicked().then(|| references::add_state(machine, ""));
    if ui.button("Add conduit").clicked() {
        let name = added.insert(fresh_name("conduit", |name| has_stop(machine, name)));
        machine.conduits.insert(name.clone(), "true".into());
    }
    if ui.button("Add alias").clicked() {
        let name = added.insert(fresh_name("alias", |name| has_stop(machine, name)));
        machine.aliases.insert(name.clone(), machine.states.keys().take(1).cloned().collect());
    }
    if ui.button("Tidy").clicked() {
        places.clear();
    }
    if places.is_empty() || added.is_some() {
        Canvas::reframe(ui, id);
    }
    ui.weak("Drag an arrow out of a box. Shift-drag moves it. Double-click to open.");
    added
}

fn stops(machine: &StateMachine) -> Vec<Stop> {
    let stop = |sort, name: &str| {
        let size = match sort {
            Sort::Entry => vec2(58.0, 24.0),
            Sort::State => vec2(104.0, 38.0),
            _ => vec2(100.0, 28.0),
        };
        Stop { sort, name: name.into(), rect: Rect::from_center_size(Pos2::ZERO, size) }
    };
    let mut stops = vec![stop(Sort::Entry, ""), stop(Sort::Any, ANY)];
    stops.extend(machine.states.keys().map(|name| stop(Sort::State, name)));
    stops.extend(machine.conduits.keys().map(|name| stop(Sort::Conduit, name)));
    stops.extend(machine.aliases.keys().map(|name| stop(Sort::Alias, name)));
    stops
}

fn arrows_of(machine: &StateMachine, stops: &[Stop]) -> Vec<Arrow> {
    let find = |name: &String| {
        stops.iter().position(|stop| stop.sort != Sort::Entry && stop.name == *name)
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

/// Puts each stop where it was. One that is new takes the place of one that has gone, as after a
/// renaming, or else goes beside the rest.
fn settle(stops: &mut [Stop], arrows: &[Arrow], places: &mut Places) {
    if places.is_empty() {
        let ends: Vec<_> = arrows.iter().map(|arrow| arrow.ends).collect();
        places.extend(stops.iter().map(Stop::key).zip(layout::lay_out(stops.len(), &ends)));
    }
    let mut vacant: Vec<Pos2> = places
        .iter()
        .filter(|(key, _)| stops.iter().all(|stop| stop.key() != **key))
        .map(|(_, at)| *at)
        .collect();
    for stop in stops {
        let cells = (0..).map(|index| {
            pos2((index % 5) as f32 * layout::CELL.x, (index / 5) as f32 * layout::CELL.y)
        });
        let is_free =
            |cell: &Pos2| places.values().all(|at| at.distance(*cell) > layout::CELL.y * 0.9);
        let known = places.get(&stop.key()).copied().or_else(|| vacant.pop());
        let at = known.or_else(|| cells.into_iter().find(is_free)).unwrap_or_default();
        if !places.contains_key(&stop.key()) {
            places.retain(|_, other| *other != at);
            places.insert(stop.key(), at);
        }
        stop.rect.set_center(at);
    }
}

struct Page<'a, 'd> {
    canvas: Canvas,
    desk: &'a mut Desk<'d>,
    node: &'a str,
    machine: StateMachine,
    stops: &'a [Stop],
    places: Places,
}

impl Page<'_, '_> {
    fn arrows(&mut self, all: &[Arrow]) {
        let passage = Passage::of(self.desk.live, self.node);
        for (index, arrow) in all.iter().enumerate() {
            let [from, to] = arrow.ends.map(|end| &self.stops[end]);
            let is_beside = |other: &&Arrow| {
                other.ends == arrow.ends || other.ends == [arrow.ends[1], arrow.ends[0]]
            };
            let [lane, lanes] =
                [&all[..index], all].map(|arrows| arrows.iter().filter(is_beside).count());
            let course = arrows::course(from.rect, to.rect, lane, lanes);
            let Some(index) = arrow.transition else {
                arrows::draw(&self.canvas, &course, look::GREEN, None);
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
                () if self.desk.is_selected(&item) => look::SELECTED,
                () if response.hovered() => look::TEXT,
                () => look::FAINT,
            };
            let progress = passage
                .as_ref()
                .and_then(|passage| passage.along(&self.machine, transition, &from.name));
            arrows::draw(&self.canvas, &course, colour, progress);
            self.canvas.circle(knob.center(), 6.5, look::CARD, (1.5, colour));
            if transition.priority != 0 {
                self.canvas.text(
                    knob.expand(6.0),
                    Align2::CENTER_CENTER,
                    &transition.priority.to_string(),
                    look::TEXT,
                );
            }
            if let Some(progress) = progress {
                let above =
                    Rect::from_center_size(knob.center() - vec2(0.0, 15.0), vec2(50.0, 14.0));
                self.canvas.text(
                    above,
                    Align2::CENTER_CENTER,
                    &format!("{:.0}%", progress * 100.0),
                    look::LIT,
                );
            }
            if response.on_hover_text(transition.when.as_deref().unwrap_or("always")).clicked() {
                self.desk.select(item);
            }
        }
    }

    fn stop(&mut self, stop: &Stop) {
        let title = match stop.sort {
            Sort::Entry => "entry",
            Sort::Any => "any state",
            _ => &stop.name,
        };
        let item = Item::Stop(self.node.into(), stop.name.clone());
        let response = self.canvas.widget(stop.rect, stop.key(), &format!("box {title}"));
        let is_member = matches!(&self.desk.place.selected,
            Some(Item::Stop(_, alias)) if *alias != stop.name && transitions::stands_for(&self.machine, alias, &stop.name));
        let highlight = match () {
            () if self.desk.is_selected(&item) => Some(look::SELECTED),
            () if response.contains_pointer() => Some(look::TEXT),
            () => is_member.then_some(look::VIOLET),
        };
        self.paint(stop, title, highlight);
        if let Some(state) =
            self.machine.states.get(&stop.name).filter(|_| response.double_clicked())
        {
            self.desk.open_pose(references::pose_of(state));
        } else if response.clicked() && stop.sort != Sort::Entry {
            self.desk.select(item);
        }
        self.drag(stop, &response);
    }

    fn paint(
        &self,
        &Stop { sort, rect, ref name }: &Stop,
        title: &str,
        highlight: Option<Color32>,
    ) {
        let (canvas, live, mut caption) =
            (&self.canvas, self.desk.live, rect.shrink2(vec2(5.0, 2.0)));
        let outline = |usual| Stroke::new(1.5, highlight.unwrap_or(usual));
        match sort {
            Sort::Entry => {
                canvas.rect(rect, 12.0, look::GREEN.gamma_multiply(0.35), outline(look::GREEN))
            }
            Sort::Conduit => {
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
            Sort::Alias | Sort::Any => {
                canvas.rect(rect, 0.0, look::PAPER.lerp_to_gamma(look::VIOLET, 0.15), Stroke::NONE);
                let corners = [
                    rect.left_top(),
                    rect.right_top(),
                    rect.right_bottom(),
                    rect.left_bottom(),
                    rect.left_top(),
                ];
                canvas.dashes(
                    &corners,
                    outline(if sort == Sort::Any { look::FAINT } else { look::VIOLET }),
                );
            }
            Sort::State => {
                let active = live.state_of(self.node).filter(|state| state.state == name);
                let fill = look::CARD
                    .lerp_to_gamma(look::LIT_FILL, live.share(self.node, usize::MAX, name));
                canvas.rect(
                    rect,
                    5.0,
                    fill,
                    outline(if active.is_some() { look::LIT } else { look::LINE }),
                );
                let pose = self.machine.states.get(name).map_or("", references::pose_of);
                let (note, colour) = active.map_or((pose.into(), look::FAINT), |it| {
                    (format!("{:.2} s", it.time), look::TEXT)
                });
                canvas.text(caption, Align2::CENTER_BOTTOM, &note, colour);
                caption.max.y = rect.center().y;
            }
        }
        canvas.text(caption, Align2::CENTER_CENTER, title, look::TEXT);
    }

    fn drag(&mut self, from: &Stop, response: &Response) {
        let Some(pointer) =
            self.canvas.pointer().filter(|_| response.dragged() || response.drag_stopped())
        else {
            return;
        };
        self.canvas.hold_view();
        // Which gesture it is stays as it began, whenever Shift is let go.
        let (ui, shift) = (&self.canvas.ui, self.canvas.ui.input(|input| input.modifiers.shift));
        if response.drag_started() {
            let moves = shift || !response.dragged_by(egui::PointerButton::Primary);
            ui.data_mut(|data| data.insert_temp(response.id, moves));
        }
        if ui.data(|data| data.get_temp(response.id)) == Some(true) {
            self.places.insert(
                from.key(),
                from.rect.center() + response.drag_delta() / self.canvas.zoom(),
            );
        } else if response.dragged() {
            let course = arrows::course(from.rect, Rect::from_pos(pointer), 0, 1);
            arrows::draw(&self.canvas, &course, look::SELECTED, None);
        } else if self.canvas.has_pointer()
            && !ui.input(|input| input.key_pressed(egui::Key::Escape))
        {
            self.drop_arrow(from, pointer);
        }
    }

    fn drop_arrow(&mut self, from: &Stop, at: Pos2) {
        let target = self.stops.iter().find(|stop| stop.rect.expand(6.0).contains(at));
        let to = match target {
            None => self.add_state(&from.name, at),
            Some(to) if to.sort == Sort::State && to.name != from.name => to.name.clone(),
            Some(to)
                if to.sort == Sort::Conduit && to.name != from.name && from.sort != Sort::Entry =>
            {
                to.name.clone()
            }
            Some(_) => return,
        };
        if from.sort == Sort::Entry {
            self.machine.entry = Some(to);
            return;
        }
        let index = references::connect(&mut self.machine, &from.name, &to);
        if target.is_some() {
            self.desk.select(Item::Transition(self.node.into(), index));
        }
    }

    fn add_state(&mut self, like: &str, at: Pos2) -> String {
        let name = references::add_state(&mut self.machine, like);
        // It steps aside from its neighbours, to leave room for arrows between them.
        let is_clear = |spot: &Pos2| {
            self.places
                .values()
                .all(|other| ((*other - *spot) / layout::CELL).abs().max_elem() > 0.9)
        };
        let spots = (0..81).map(|index| {
            at + vec2((index % 9 - 4) as f32, (index / 9 - 4) as f32) * layout::CELL / 4.0
        });
        let spot = spots.filter(is_clear).min_by(|a, b| a.distance(at).total_cmp(&b.distance(at)));
        self.places.insert((false, name.clone()), spot.unwrap_or(at));
        self.desk.select(Item::Stop(self.node.into(), name.clone()));
        name
    }

    fn background(&mut self) {
        if let Some(pointer) =
            self.canvas.pointer().filter(|_| self.canvas.background.double_clicked())
        {
            self.canvas.hold_view();
            self.add_state("", pointer);
        } else if self.canvas.background.clicked() {
            self.desk.place.selected = None;
        }
    }
}
