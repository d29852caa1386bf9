//! The pages of a blueprint's tables: a list of entries, and beside it whatever of the selected one
//! needs more room than its form has.

mod adding;
mod face;
mod masks;
mod montages;
mod settings;
mod supplied;

use egui::{Button, Frame, Panel, RichText, ScrollArea, Ui};

use super::edit_context::{EditContext, Item, Page};
use super::references::Table;
use super::{inherited, mistakes, places};
use crate::inspector::theme;
pub use adding::add_slot_layer;
pub use face::{curve_names, expression_names};
pub use montages::play_button;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Montages,
    Masks,
    Stances,
    Profiles,
    Sockets,
    Face,
    Settings,
}

impl Section {
    pub const ALL: [Self; 7] = [
        Self::Montages,
        Self::Masks,
        Self::Stances,
        Self::Profiles,
        Self::Sockets,
        Self::Face,
        Self::Settings,
    ];

    pub fn tables(self) -> &'static [Table] {
        match self {
            Self::Montages => &[Table::Montages, Table::Slots],
            Self::Masks => &[Table::Masks],
            Self::Stances => &[Table::Stances, Table::Weapons],
            Self::Profiles => &[Table::Profiles, Table::Variants],
            Self::Sockets => &[Table::Sockets],
            Self::Face => &[Table::Expressions],
            Self::Settings => &[],
        }
    }

    /// The table of the page that is one entry, with its label.
    pub fn single(self) -> Option<(Item, &'static str)> {
        match self {
            Self::Stances => Some((Item::Linking, "Linking")),
            Self::Profiles => Some((Item::IdleBreaks, "Idle breaks")),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        ["Montages", "Masks", "Stances", "Profiles", "Sockets", "Face", "Settings"][self as usize]
    }
}

impl EditContext<'_> {
    /// Goes to an entry on its page.
    pub fn open_entry(&mut self, table: Table, name: &str) {
        if let Some(section) = Section::ALL.into_iter().find(|own| own.tables().contains(&table)) {
            self.place.open(Page::Section(section));
            self.select(Item::Entry(table, name.into()));
        }
    }
}

pub fn show(ui: &mut Ui, edit_context: &mut EditContext, section: Section) {
    if !section.tables().is_empty() {
        ui.horizontal(|ui| tools(ui, edit_context, section));
    }
    let paper = Frame::new().fill(theme::PAPER).corner_radius(3).inner_margin(6);
    paper.show(ui, |ui| {
        ui.set_min_size(ui.available_size());
        if !matches!(section, Section::Montages | Section::Settings) {
            let side =
                Panel::left("entries").frame(Frame::new().inner_margin(egui::vec2(4.0, 0.0)));
            side.default_size(190.0).show(ui, |ui| {
                scrolled(ui, (section, "list"), |ui| list(ui, edit_context, section));
            });
        }
        let (selected, checker) = (edit_context.place.selected.clone(), edit_context.checker);
        let place = selected.as_ref().map(|item| places::of_item(item, edit_context.blueprint));
        Frame::new().inner_margin(egui::vec2(6.0, 0.0)).show(ui, |ui| match (section, &selected) {
            (Section::Masks, Some(Item::Entry(Table::Masks, name))) => {
                masks::show(ui, edit_context, name)
            }
            (Section::Montages, _) => scrolled(ui, section, |ui| montages::show(ui, edit_context)),
            (Section::Face, _) => scrolled(ui, section, |ui| {
                mistakes::within(ui, checker, Some("face".into()), |ui| {
                    face::show(ui, edit_context)
                })
            }),
            (Section::Settings, _) => scrolled(ui, section, |ui| settings::show(ui, edit_context)),
            (_, Some(Item::Entry(table, name))) => scrolled(ui, (table, name), |ui| {
                mistakes::within(ui, checker, place, |ui| {
                    supplied::show(ui, edit_context, *table, name)
                })
            }),
            _ => {}
        });
    });
}

fn scrolled(ui: &mut Ui, salt: impl egui::AsIdSalt + Copy, contents: impl FnOnce(&mut Ui)) {
    ui.push_id(salt, |ui| ScrollArea::vertical().auto_shrink(false).show(ui, contents));
}

fn tools(ui: &mut Ui, edit_context: &mut EditContext, section: Section) {
    for &table in section.tables() {
        if ui.button(format!("Add {}", table.noun())).clicked() {
            let name = adding::add(edit_context, table);
            edit_context.select(Item::Entry(table, name));
            edit_context.place.is_new = true;
        }
    }
    let help = match section {
        Section::Montages => "One montage plays in a group at a time.",
        Section::Masks => "Click joints on the character, or in the tree.",
        Section::Stances => {
            "A stance supplies linked poses and clips. A weapon chooses the stance."
        }
        Section::Profiles => {
            "A profile gives a character its own clips, and a variant its own look."
        }
        Section::Sockets => "A socket is a place that follows a joint.",
        Section::Face => "An expression mixes curves, which drive morph targets.",
        Section::Settings => "",
    };
    ui.add(egui::Label::new(RichText::new(help).weak()).truncate());
}

fn list(ui: &mut Ui, edit_context: &mut EditContext, section: Section) {
    for &table in section.tables() {
        let names = table.names(edit_context.blueprint);
        ui.weak(format!("{}{}s", if names.is_empty() { "no " } else { "" }, table.noun()));
        for name in names {
            entry(ui, edit_context, table, &name, ui.available_width());
        }
        ui.add_space(6.0);
    }
    let Some((item, label)) = section.single() else { return };
    if ui.selectable_label(edit_context.is_selected(&item), label).clicked() {
        edit_context.select(item);
    }
}

/// A button that selects an entry. One that is inherited has the colour of what is.
fn entry(ui: &mut Ui, edit_context: &mut EditContext, table: Table, name: &str, width: f32) {
    let item = Item::Entry(table, name.into());
    let path = inherited::path_of(table.keys().iter().copied().chain([name]));
    let (source, is_selected) =
        (inherited::source(edit_context.inheritance, &path), edit_context.is_selected(&item));
    let colour = if source.is_some() && !is_selected { theme::VIOLET } else { theme::TEXT };
    let button = Button::selectable(is_selected, RichText::new(name).color(colour));
    let size = egui::vec2(width, ui.spacing().interact_size.y);
    let mut response = ui
        .allocate_ui(size, |ui| ui.add(button.right_text("").truncate().min_size(size)))
        .inner
        .accessible_name(format!("{} {name}", table.noun()));
    if let Some(file) = source {
        response = response.on_hover_text(format!("From {file}"));
    }
    if is_selected && edit_context.place.is_new {
        response.scroll_to_me(None);
    }
    if response.clicked() {
        edit_context.select(item);
    }
}
