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
mod machine;
mod marks;
mod mistakes;
mod model_cache;
mod places;
mod pose_copy;
mod poses;
mod preview;
mod references;
mod rounding;
mod space;
mod timeline;

use crate::blueprint::{KindInfo, Node};
use egui::{Key, Ui};

use super::live::Live;
use checker::Checker;
use edit_context::{EditContext, Item, Page, Place};
pub use fields::pick;
use file::File;
use preview::Preview;
use references::TOP;

pub struct Editor {
    pub file: File,
    place: Place,
    pub checker: Checker,
    pub preview: Preview,
}

impl Editor {
    pub fn new(info: &KindInfo) -> Self {
        let model = model_cache::ModelCache::default();
        let (checker, preview) = (Checker::new(model.clone()), Preview::new(model));
        Self { file: File::new(info), place: Place::default(), checker, preview }
    }

    fn edit_context<'a>(&'a mut self, live: &'a Live<'a>) -> EditContext<'a> {
        EditContext {
            blueprint: &mut self.file.draft,
            place: &mut self.place,
            live,
            checker: &self.checker,
            preview: &mut self.preview,
        }
    }

    /// The toolbar: links to other pages, undo and save.
    pub fn toolbar(&mut self, ui: &mut Ui, live: &Live) {
        let starts = [
            ("Pose graph", Page::Node(TOP.into())),
            ("Clips", Page::Clips(None)),
            ("Event graph", Page::EventGraph),
        ];
        for (label, page) in starts {
            let is_open =
                std::mem::discriminant(&self.place.trail[0]) == std::mem::discriminant(&page);
            if ui.selectable_label(is_open, label).clicked() {
                self.place = Place { trail: vec![page], selected: None };
            }
        }
        let (mut edit_context, mut wanted) = (self.edit_context(live), String::from("Go to…"));
        ui.name_inputs("Go to", |ui| pick(ui, &mut wanted, &edit_context.pose_names()[1..]));
        if wanted != "Go to…" {
            *edit_context.place = Place::default();
            edit_context.open_pose(&wanted);
        }
        if ui
            .with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.file.buttons(ui)
            })
            .inner
        {
            self.place.selected = None;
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

    /// The mask of whatever is selected.
    pub fn selected_mask(&self) -> Option<&str> {
        let Item::Layer(node, index) = self.place.selected.as_ref()? else { return None };
        references::layers(&self.file.draft, node)?.get(*index)?.mask.as_deref()
    }

    pub fn select_layer(&mut self, index: usize) {
        self.place.selected = Some(Item::Layer(TOP.into(), index));
    }

    /// Fills `ui` with the open page. This comes last in a frame.
    pub fn page(&mut self, ui: &mut Ui, live: &Live) {
        self.forget_missing_pages();
        self.breadcrumbs(ui);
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
        }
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
        self.file.commit();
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
        ui.horizontal(|ui| {
            for (index, page) in trail.iter().enumerate() {
                let name = match page {
                    Page::Node(name) if name == TOP => "Final pose",
                    Page::Node(name) | Page::Clips(Some(name)) => name,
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
        });
    }
}
