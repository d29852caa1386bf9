//! The blueprint being edited, and whether it matches its file.

use std::path::{Path, PathBuf};

use egui::{Button, Key, KeyboardShortcut, Modifiers, Ui};

use super::inherited;
use crate::blueprint::{Blueprint, KindInfo};
use crate::import::LoadOptions;
use crate::inspector::document::{Document, Inheritance};
use crate::inspector::failure::{Outcome, note, printable};
use crate::inspector::provenance::Provenance;
use crate::inspector::theme;
use crate::support::starter_files::StarterFiles;

const UNDO: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Z);
const REDO: KeyboardShortcut =
    KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z);
const SAVE: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::S);

pub struct File {
    /// What the pages show and change.
    pub draft: Blueprint,
    /// What the draft goes back to where there is no document.
    running: Blueprint,
    /// None for a built-in monster, a bare model, and a file that cannot be read.
    document: Option<Document>,
    /// A file that has changed under unsaved edits.
    overtaken: Option<PathBuf>,
    saves_each_edit: bool,
    /// Where to write the files of a kind that has no blueprint.
    folder: String,
    /// A message about the user's last request.
    message: Option<String>,
    /// A file that has just been written, which the crowd should reload.
    pub written: Option<PathBuf>,
    /// Files that have just been written with only boxes moved, which the crowd need not reload.
    pub rearranged: Vec<PathBuf>,
    /// Whether the crowd has yet to follow the last save.
    pub awaits_reload: bool,
}

impl File {
    pub fn new(info: &KindInfo) -> Self {
        let mut file = Self {
            draft: Blueprint::default(),
            running: Blueprint::default(),
            document: None,
            overtaken: None,
            saves_each_edit: false,
            folder: ".".into(),
            message: None,
            written: None,
            rearranged: Vec::new(),
            awaits_reload: false,
        };
        file.catch_up(info);
        file
    }

    /// Follows a reload of the kind, or an attempt at one.
    pub fn catch_up(&mut self, info: &KindInfo) {
        // Where there is no file, this is all that keeps boxes where they were put.
        let layout = std::mem::take(&mut self.running.layout);
        (self.running, self.awaits_reload) =
            (Blueprint { layout, ..info.blueprint.clone() }, false);
        self.read_changed_files(info);
    }

    /// Reads again whichever files have changed, unless that would lose edits.
    pub fn read_changed_files(&mut self, info: &KindInfo) {
        self.overtaken = None;
        if self.document.as_ref().is_some_and(|document| !document.is_outdated()) {
            return;
        }
        self.commit_if_open();
        match self.document.as_mut().filter(|document| document.has_unsaved_edits()) {
            Some(document) => {
                // The crowd's own reload reports why a file cannot be read.
                _ = document.catch_up();
                self.overtaken = document.overtaken().map(Path::to_owned);
                self.draft = self.settled().clone();
            }
            None => self.reopen(info),
        }
    }

    fn reopen(&mut self, info: &KindInfo) {
        let target = self.document.as_ref().map_or(0, |document| document.inheritance().target);
        self.document = blueprint_path(info).and_then(|path| Document::open(path).ok());
        self.document.iter_mut().for_each(|document| document.set_target(target));
        (self.overtaken, self.message) = (None, None);
        self.draft = self.settled().clone();
    }

    /// The draft, and which files its parts come from.
    pub fn draft(&mut self) -> (&mut Blueprint, &Inheritance) {
        (&mut self.draft, self.document.as_ref().map_or(Inheritance::NONE, Document::inheritance))
    }

    /// Whether finished edits have yet to be saved.
    pub fn is_unsaved(&self) -> bool {
        self.document.as_ref().is_some_and(Document::has_unsaved_edits)
    }

    fn settled(&self) -> &Blueprint {
        self.document.as_ref().map_or(&self.running, Document::blueprint)
    }

    fn has_unsaved_edits(&self) -> bool {
        self.document.as_ref().is_some_and(|document| {
            document.has_unsaved_edits() || self.draft != *document.blueprint()
        })
    }

    fn commit_if_open(&mut self) {
        if self.document.is_some() {
            self.commit();
        }
    }

    /// Makes the draft's changes one step of the document. Returns false if they were refused.
    pub fn commit(&mut self) -> bool {
        if self.document.is_none() {
            self.running.layout.clone_from(&self.draft.layout);
        }
        if self.draft == *self.settled() {
            return true;
        }
        let draft = std::mem::take(&mut self.draft);
        if self.document.is_some() {
            return self.change(|document| document.edit(&draft));
        }
        self.message = Some("That edit was dropped: there is no blueprint to make it in.".into());
        self.draft = self.running.clone();
        false
    }

    /// Returns whether the change was made.
    pub fn change(&mut self, change: impl FnOnce(&mut Document) -> Outcome) -> bool {
        let failure = self.document.as_mut().and_then(|document| change(document).err());
        self.message = failure.as_ref().map(|failure| failure.to_string());
        self.draft = self.settled().clone();
        if self.saves_each_edit && failure.is_none() {
            self.save();
        }
        failure.is_none()
    }

    pub fn save(&mut self) {
        let Some(document) = self.document.as_mut().filter(|document| document.has_unsaved_edits())
        else {
            return;
        };
        let mut saved = Vec::new();
        let outcome = document.save(&mut saved);
        self.overtaken = document.overtaken().map(Path::to_owned);
        for file in saved {
            if file.only_moves_boxes {
                self.rearranged.push(file.path);
            } else {
                (self.written, self.awaits_reload) = (Some(document.path().to_owned()), true);
            }
        }
        self.message = outcome.err().map(|failure| failure.to_string());
        self.message.iter().for_each(|message| note(format_args!("error: {message}")));
    }

    /// Undo, redo and save, from right to left. Returns whether an undo or a redo happened.
    pub fn buttons(&mut self, ui: &mut Ui) -> bool {
        let Some(document) = &self.document else { return false };
        let (is_typing, is_unsaved) = (ui.text_edit_focused(), self.has_unsaved_edits());
        let button = |ui: &mut Ui, label, is_enabled, shortcut: KeyboardShortcut| {
            let hint = ui.format_shortcut(&shortcut);
            // A text field has an undo of its own.
            let is_pressed = (shortcut == SAVE || !is_typing)
                && ui.input_mut(|input| input.consume_shortcut(&shortcut));
            let button = Button::new(label).selected(shortcut == SAVE && is_enabled);
            ui.add_enabled(is_enabled, button).on_hover_text(hint).clicked() || is_pressed
        };
        ui.checkbox(&mut self.saves_each_edit, "Save each edit");
        let saves = button(ui, "Save", is_unsaved, SAVE);
        let redoes = button(ui, "Redo", document.can_redo(), REDO);
        let undoes = button(ui, "Undo", document.can_undo(), UNDO);
        let inheritance = document.inheritance();
        let target = inheritance.has_parents().then(|| inherited::target(ui, inheritance));
        let target = target.filter(|&target| target != inheritance.target);
        let is_refused = (saves || redoes || undoes || target.is_some()) && !self.commit();
        let refusal = self.message.clone().filter(|_| is_refused);
        if let Some((document, target)) = self.document.as_mut().zip(target) {
            document.set_target(target);
        }
        match () {
            () if saves => self.save(),
            () if redoes => _ = self.change(Document::redo),
            () if undoes => _ = self.change(Document::undo),
            () => {}
        }
        self.message = self.message.take().or(refusal);
        redoes || undoes
    }

    /// Shows why the blueprint cannot be edited, with a button that resolves it.
    pub fn notices(&mut self, ui: &mut Ui, info: &KindInfo, options: &LoadOptions) {
        match (&self.document, blueprint_path(info)) {
            (None, None) => drop(ui.horizontal_wrapped(|ui| self.offer_files(ui, info, options))),
            (None, Some(path)) if !path.exists() => {
                drop(ui.label("Its file is not on disk, so it cannot be edited here."))
            }
            (None, Some(_)) => drop(ui.label("Its file cannot be edited here until it is mended.")),
            (Some(_), _) if self.overtaken.is_some() => {
                drop(ui.horizontal_wrapped(|ui| self.offer_to_yield(ui, info)))
            }
            (Some(_), _) if self.draft.layers.is_empty() && !self.running.layers.is_empty() => {
                ui.horizontal_wrapped(|ui| self.offer_ready_graph(ui));
            }
            _ => {}
        }
        if let Some(message) = self.message.clone() {
            ui.horizontal_wrapped(|ui| {
                ui.colored_label(theme::RED, message);
                self.message.take_if(|_| ui.small_button("Dismiss").clicked());
            });
        }
    }

    fn offer_files(&mut self, ui: &mut Ui, info: &KindInfo, options: &LoadOptions) {
        let provenance = Provenance::of(info);
        let (source, offer) = match provenance {
            Provenance::Model(path) => {
                (path, "It has no blueprint. To edit one, write a starter into the folder")
            }
            #[cfg(feature = "bestiary")]
            Provenance::BuiltIn(name) => {
                (Path::new(name), "It is built in. To edit it, write its files into the folder")
            }
            Provenance::Cooked(_) => {
                return drop(ui.label("It is cooked. To edit it, load its blueprint."));
            }
            _ => return drop(ui.label("It was built in code, so there is no file to edit.")),
        };
        let label = ui.label(offer);
        ui.add(egui::TextEdit::singleline(&mut self.folder).desired_width(140.0))
            .labelled_by(label.id);
        let command = format!(
            "As `throng new {} --out {}` does. Nothing is overwritten.",
            source.display(),
            self.folder
        );
        if ui.button("Write files").on_hover_text(command).clicked() {
            let out = Path::new(&self.folder);
            let files = match provenance {
                #[cfg(feature = "bestiary")]
                Provenance::BuiltIn(name) => StarterFiles::of_built_in(name, out),
                _ => StarterFiles::of_model(source, &[], out, options),
            };
            match files.and_then(StarterFiles::write) {
                Ok(mut paths) => (self.written, self.message) = (paths.pop(), None),
                Err(failure) => self.message = Some(failure.to_string()),
            }
        }
    }

    fn offer_to_yield(&mut self, ui: &mut Ui, info: &KindInfo) {
        let file =
            self.overtaken.as_deref().and_then(Path::file_name).unwrap_or_default().display();
        let text = format!("Something else has changed {file}, so these edits cannot be saved.");
        ui.colored_label(theme::LIT, text);
        if ui.button("Keep them in a copy").clicked()
            && let Some(document) = &self.document
        {
            let copies =
                document.save_aside().into_iter().map(|copy| Ok(copy?.display().to_string()));
            self.message = Some(match copies.collect::<Outcome<Vec<_>>>() {
                Ok(paths) => {
                    self.reopen(info);
                    format!("The edits are in {}.", paths.join(" and "))
                }
                Err(failure) => failure.to_string(),
            });
        }
        if ui.button("Discard them").clicked() {
            self.reopen(info);
        }
    }

    fn offer_ready_graph(&mut self, ui: &mut Ui) {
        ui.label("It has no layers, so a ready graph plays its animation sets.");
        if ui.button("Write that graph in").clicked() {
            self.draft.layers.clone_from(&self.running.layers);
            self.draft.nodes.clone_from(&self.running.nodes);
            self.draft.variables.clone_from(&self.running.variables);
            self.draft.event_graph.clone_from(&self.running.event_graph);
        }
    }

    /// As the window closes, puts unsaved edits in files of their own. Boxes that were only moved are
    /// saved where they belong.
    pub fn rescue(&mut self) {
        self.commit_if_open();
        let Some(mut document) = self.document.take() else { return };
        if document.only_moves_boxes() {
            // Whatever cannot be saved goes to a copy.
            _ = document.save(&mut Vec::new());
        }
        for copy in document.save_aside() {
            match copy {
                Ok(path) => {
                    let path = printable(&path.to_string_lossy());
                    note(format_args!("the unsaved edits are in {path}"));
                }
                Err(failure) => note(format_args!("error: the unsaved edits are lost: {failure}")),
            }
        }
    }
}

fn blueprint_path(info: &KindInfo) -> Option<&Path> {
    if let Provenance::Blueprint(path) = Provenance::of(info) { Some(path) } else { None }
}
