//! Shows a kind's blueprint with one character's activity drawn on it, and edits it.
//!
//! A *page* fills the canvas, and a *form* shows what is selected on it. Both change a draft of the
//! blueprint in place. When a drag or the typing ends, the [`File`] takes the draft's changes.

mod assignments;
mod canvas;
mod checker;
mod completions;
mod edit_context;
mod fields;
mod file;
mod forms;
mod inherited;
mod joints;
mod layout;
mod lists;
mod machine;
mod marks;
mod masks;
mod mistakes;
mod model_cache;
mod places;
mod pose_copy;
mod poses;
mod preview;
mod references;
mod rounding;
mod space;
mod steps;
mod tables;
mod timeline;

use egui::{Align, Key, Layout, Ui};

use super::live::Live;
use super::orders::{Order, Orders};
use crate::blueprint::{KindInfo, Node};
use checker::Checker;
use edit_context::{EditContext, Item, Page, Place, Request};
pub use fields::pick;
use file::File;
pub use joints::JointPicker;
use preview::Preview;
use references::TOP;
use tables::Section;

pub struct Editor {
    pub file: File,
    place: Place,
    pub checker: Checker,
    pub preview: Preview,
    /// The pages and the selection after the last edit, to go back to if the next is refused.
    settled: (Vec<Page>, Option<Item>),
    /// A montage to play once the crowd has what was saved.
    awaited: Option<String>,
}

impl Editor {
    pub fn new(info: &KindInfo) -> Self {
        let (model, place) = (model_cache::ModelCache::default(), Place::default());
        Self {
            file: File::new(info),
            checker: Checker::new(model.clone()),
            preview: Preview::new(model),
            settled: (place.trail.clone(), None),
            place,
            awaited: None,
        }
    }

    fn edit_context<'a>(&'a mut self, live: &'a Live<'a>) -> EditContext<'a> {
        let Self { file, place, checker, preview, .. } = self;
        let is_unsaved = file.is_unsaved();
        let (blueprint, inheritance) = file.draft();
        EditContext { blueprint, place, live, checker, preview, inheritance, is_unsaved }
    }

    /// Links to the pages, then the way to the open one, undo and save. This comes first in a frame.
    pub fn toolbar(&mut self, ui: &mut Ui, live: &Live) {
        self.place.joints.begin_frame();
        ui.horizontal_wrapped(|ui| self.tabs(ui));
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if self.file.buttons(ui) && !matches!(self.place.selected, Some(Item::Entry(..))) {
                    // An index may now be that of something else.
                    self.place.selected = None;
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.shrink_clip_rect(ui.max_rect().expand2([0.0, 4.0].into()));
                    self.go_to(ui, live);
                    self.breadcrumbs(ui);
                });
            });
        });
    }

    fn tabs(&mut self, ui: &mut Ui) {
        let graphs = [
            ("Pose graph", Page::Node(TOP.into())),
            ("Clips", Page::Clips(None)),
            ("Event graph", Page::EventGraph),
        ];
        let sections = Section::ALL.map(|section| (section.name(), Page::Section(section)));
        for (label, page) in graphs.into_iter().chain(sections) {
            let is_open = match (self.place.page(), &page) {
                (Page::Node(_), Page::Node(_)) | (Page::Clips(_), Page::Clips(_)) => true,
                (open, page) => open == page,
            };
            let mut tab = ui.selectable_label(is_open, label);
            let Page::Section(section) = page else {
                if tab.clicked() {
                    self.place = Place::at(page);
                }
                continue;
            };
            // The tabs about the character have some of the same names.
            tab = tab.accessible_name(format!("{label} page"));
            if tab.clicked() && self.place.trail.contains(&page) {
                self.place.open(page);
            } else if tab.clicked() {
                self.place = Place::at(page);
                self.place.selected = section.tables().first().and_then(|&table| {
                    Some(Item::Entry(table, table.names(&self.file.draft).into_iter().next()?))
                });
            }
        }
    }

    fn go_to(&mut self, ui: &mut Ui, live: &Live) {
        let mut edit_context = self.edit_context(live);
        if let Some(pose) = lists::chooser(ui, "Go to", &edit_context.pose_names()[1..]) {
            *edit_context.place = Place::default();
            edit_context.open_pose(&pose);
        }
    }

    /// Counts the draft's mistakes, and goes to one that is clicked.
    pub fn mistakes(&mut self, ui: &mut Ui) {
        let clicked = mistakes::list(ui, &self.checker);
        if let Some(place) = clicked.and_then(|it| places::holding(&it, &self.file.draft)) {
            self.place = place;
        }
    }

    pub fn form(&mut self, ui: &mut Ui, live: &Live) {
        forms::show(ui, &mut self.edit_context(live));
    }

    /// What to draw on the skeleton, and where to report a click on it.
    pub fn joints(&mut self) -> &mut JointPicker {
        &mut self.place.joints
    }

    pub fn select_layer(&mut self, index: usize) {
        self.place.selected = Some(Item::Layer(TOP.into(), index));
    }

    /// Fills `ui` with the open page. This comes last in a frame.
    pub fn page(&mut self, ui: &mut Ui, live: &Live, orders: &mut Orders) {
        self.forget_missing_pages();
        let edit_context = &mut self.edit_context(live);
        let id = ui.make_persistent_id((&live.info.name, edit_context.place.page()));
        match edit_context.place.page().clone() {
            Page::Node(name) => match edit_context.blueprint.nodes.get(&name).cloned() {
                Some(Node::StateMachine(machine)) => {
                    machine::show(ui, id, edit_context, &name, machine)
                }
                Some(Node::BlendSpace(space)) => space::show(ui, id, edit_context, &name, space),
                Some(Node::Clip(player)) => timeline::show(
                    ui,
                    id,
                    edit_context,
                    player.clip.as_slice().first().map(|it| &**it),
                ),
                _ => poses::show(ui, id, edit_context, &name),
            },
            Page::Clips(clip) => timeline::show(ui, id, edit_context, clip.as_deref()),
            Page::EventGraph => assignments::show(ui, edit_context),
            Page::Section(section) => tables::show(ui, edit_context, section),
        }
        edit_context.place.joints.clicked = None;
        if ui.text_edit_focused() || ui.input(|input| input.pointer.any_down()) {
            return;
        }
        if let Some(item) = edit_context
            .place
            .selected
            .clone()
            .filter(|_| ui.input(|input| input.key_pressed(Key::Delete)))
        {
            forms::delete(edit_context, &item);
        }
        if self.file.commit() {
            self.settled = (self.place.trail.clone(), self.place.selected.clone());
        } else {
            (self.place.trail, self.place.selected) = self.settled.clone();
        }
        self.serve_request(orders);
    }

    fn serve_request(&mut self, orders: &mut Orders) {
        match self.place.request.take() {
            Some(Request::Play(montage)) => {
                self.file.save();
                self.awaited = Some(montage);
            }
            Some(Request::Stop(montage)) => orders.once.push(Order::Stop(montage)),
            Some(Request::Revert(path)) => _ = self.file.change(|document| document.revert(&path)),
            Some(Request::Extend(path)) => _ = self.file.change(|document| document.extend(&path)),
            None => {}
        }
        orders.once.extend(self.awaited.take_if(|_| !self.file.awaits_reload).map(Order::Play));
    }

    /// An edit, an undo or a reload can take away the node that is open.
    fn forget_missing_pages(&mut self) {
        let nodes = &self.file.draft.nodes;
        let is_missing =
            |name: &str| name != TOP && !name.starts_with('@') && !nodes.contains_key(name);
        self.place.trail.retain(|page| !matches!(page, Page::Node(name) if is_missing(name)));
    }

    fn breadcrumbs(&mut self, ui: &mut Ui) {
        let trail = self.place.trail.clone();
        if trail.len() < 2 {
            return;
        }
        for (index, page) in trail.iter().enumerate() {
            let name = match page {
                Page::Node(name) if name == TOP => "Final pose",
                Page::Node(name) | Page::Clips(Some(name)) => name,
                Page::Section(section) => section.name(),
                Page::Clips(None) | Page::EventGraph => "Back",
            };
            if index + 1 == trail.len() {
                ui.strong(name);
                break;
            }
            if ui.link(name).clicked() {
                self.place.open(page.clone());
            }
            ui.weak("›");
        }
    }
}
