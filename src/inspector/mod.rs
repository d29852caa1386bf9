//! egui panels that show why a character looks as it does, and edit its blueprint, in any game.
//!
//! The host keeps its window, its renderer and its clock, and calls an [`Inspector`] in each frame.
//! The example `own_inspector` is a whole program.
//!
//! ```
//! use throng::inspector::Inspector;
//! use throng::{Crowd, Step, egui, glam::Mat4};
//!
//! fn tick(inspector: &mut Inspector, crowd: &mut Crowd, step: &mut Step, dt: f32) -> throng::Result<()> {
//!     // The game sets its variables here.
//!     inspector.before_update(crowd);
//!     crowd.update(dt, step)?;
//!     crowd.apply_root_motion(step);
//!     inspector.after_update(crowd, step, dt);
//!     Ok(())
//! }
//!
//! fn panels(inspector: &mut Inspector, crowd: &mut Crowd, ui: &mut egui::Ui, camera: Mat4) {
//!     if inspector.selected().is_some() {
//!         egui::Panel::right("inspector").default_size(800.0).show(ui, |ui| inspector.show(ui, crowd, None));
//!     }
//!     let world = ui.allocate_rect(ui.available_rect_before_wrap(), egui::Sense::click());
//!     inspector.overlay(&world, crowd, camera);
//! }
//! ```

mod document;
mod editor;
mod failure;
mod gizmos;
mod history;
mod job;
mod live;
mod orders;
mod panel;
mod provenance;
mod reload;
mod subject;
mod tabs;
#[cfg(test)]
mod tests;
mod theme;
mod viewport;
mod watch;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use glam::{Mat4, Vec3};

use crate::crowd::StandIn;
use crate::import::LoadOptions;
use crate::{CharacterId, Crowd, Kind, Result, Step};
use editor::Editor;
use gizmos::Gizmos;
use live::Live;
use reload::Reloader;
use subject::Subject;
use tabs::Tab;
use viewport::Viewport;

/// Seconds of updates with no [`Inspector::show`], after which the panels count as hidden.
const HIDDEN_AFTER: f32 = 0.5;

/// Debugs one character of a crowd at a time, and edits its kind's blueprint.
///
/// It changes the game only in [`before_update`](Self::before_update) and [`reload`](Self::reload).
/// A character that is scrubbed back in time, or that previews a clip, is only *drawn* so: the
/// change is in [`Crowd::write_frame`], and never in updates, events, queries or snapshots. It ends
/// when the panels are closed or no longer shown.
///
/// Use one inspector for each crowd. When it is dropped, unsaved edits go to a copy beside their file.
#[derive(Default)]
pub struct Inspector {
    options: LoadOptions,
    selected: Option<CharacterId>,
    /// Catches up with `selected` at the next call that has the crowd.
    subject: Option<Subject>,
    /// Those that were selected before, until their held variables have been given back.
    dismissed: Vec<Subject>,
    /// One for each kind that has been inspected, so that unsaved edits outlast a change of subject.
    /// With each is the id of the kind's asset, which tells of a reload.
    editors: HashMap<Kind, (Editor, u64)>,
    reloader: Reloader,
    gizmos: Gizmos,
    tab: Tab,
    /// The crowd draws it for as long as it is kept here.
    stand_in: Option<Arc<StandIn>>,
    /// Seconds of updates since the panels were last shown.
    unseen: f32,
    /// Whether the host lets the panels pause it.
    can_pause: bool,
    /// Whether they have, so that closing them must let it play on.
    has_paused: bool,
}

impl Inspector {
    /// An inspector with nothing selected. It reads a kind's files again with `options`, which
    /// should be those that the game loaded it with.
    pub fn new(options: LoadOptions) -> Self {
        let mut inspector = Self::default();
        inspector.options = options;
        inspector
    }

    /// Turns to a character, or closes the panels. The user can also do both with the pointer.
    pub fn select(&mut self, character: Option<CharacterId>) {
        self.selected = character;
        if let Some(subject) = self.subject.take_if(|subject| Some(subject.id) != character) {
            self.dismissed.extend(subject.orders.holds_any().then_some(subject));
            self.stand_in = None;
        }
    }

    /// The character that the panels are about. When it is despawned, the nearest of its kind takes
    /// its place.
    pub fn selected(&self) -> Option<CharacterId> {
        self.selected
    }

    /// Where the selected character is drawn, for a camera to follow. While it is scrubbed, that is
    /// where it was.
    pub fn position(&self) -> Option<Vec3> {
        Some(self.subject.as_ref()?.position)
    }

    /// Gives the selected character the user's orders: held variables, triggers and montages.
    ///
    /// Call it just before each [`Crowd::update`], so that they win over the game's. A variable that
    /// is no longer held gets back the last value that the game gave it. A game that must stay in
    /// step with others leaves this call out.
    pub fn before_update(&mut self, crowd: &mut Crowd) {
        self.catch_up(crowd);
        for mut subject in self.dismissed.drain(..) {
            subject.orders.give_back(crowd, subject.id);
        }
        if let Some(subject) = &mut self.subject {
            subject.orders.give(crowd, subject.id);
        }
    }

    /// Records the selected character's state and events. Call it after each update of `dt`
    /// seconds, once the game has moved its characters.
    pub fn after_update(&mut self, crowd: &Crowd, step: &Step, dt: f32) {
        self.catch_up(crowd);
        let Some(subject) = self.subject.as_mut().filter(|_| dt.is_finite() && dt >= 0.0) else {
            return;
        };
        self.unseen += dt;
        let is_hidden = self.unseen > HIDDEN_AFTER;
        if is_hidden || (self.can_pause && subject.history.steps_back() > 0) {
            subject.history.return_to_present();
            self.stand_in = None;
        }
        subject.record(crowd, step, dt);
    }

    /// Fills `ui` with the panels, which want about 800 by 700 points.
    ///
    /// With `paused`, they have a pause button and scrubbing pauses: the game should then skip its
    /// updates while it is true. Closing them ends such a pause. With `None`, the game runs on while
    /// the past is shown.
    pub fn show(&mut self, ui: &mut egui::Ui, crowd: &mut Crowd, mut paused: Option<&mut bool>) {
        self.catch_up(crowd);
        (self.unseen, self.can_pause) = (0.0, paused.is_some());
        let was_playing = paused.as_deref() == Some(&false);
        ui.scope(|ui| self.panels(ui, crowd, paused.as_deref_mut()));
        if let Some(paused) = paused {
            self.has_paused = *paused && (self.has_paused || was_playing);
            if self.has_paused && self.selected.is_none() {
                (*paused, self.has_paused) = (false, false);
            }
        }
        crowd.stand_in = self.stand_in.as_ref().map(Arc::downgrade).unwrap_or_default();
    }

    /// Selects the character under a click, and draws its skeleton, path and other markings over the
    /// world, with the errors of any file that could not be reloaded.
    ///
    /// `world` covers the part of the window where the game is drawn. If it senses no clicks, none
    /// selects. `clip_from_world` is the camera's projection times its view, with any range of depth.
    pub fn overlay(&mut self, world: &egui::Response, crowd: &Crowd, clip_from_world: Mat4) {
        let viewport = Viewport { response: world, clip_from_world };
        self.reloader.show_problems(world);
        let editor = self.subject.as_ref().and_then(|subject| self.editors.get_mut(&subject.kind));
        if !editor.is_some_and(|(editor, _)| editor.joints().takes_clicks)
            && let Some(id) = viewport.clicked(crowd)
        {
            self.select(Some(id));
        }
        self.catch_up(crowd);
        let Some(subject) = &self.subject else { return };
        let preview = self.stand_in.as_ref().filter(|own| own.is_preview).map(|own| &own.program);
        let joints = self.editors.get_mut(&subject.kind).map(|(editor, _)| editor.joints());
        // A character that cannot be posed has no markings.
        if let Ok(live) = subject.live(crowd) {
            _ = self.gizmos.draw(
                &viewport,
                &Live { preview, ..live },
                joints.unwrap_or(&mut Default::default()),
            );
        }
    }

    /// Hot reload: watches the files of every kind that was loaded from any, and reads and compiles
    /// changed ones on another thread. Call it in each frame, with the real seconds since the last.
    ///
    /// It returns a kind that it has just [reloaded](Crowd::reload). An error is a broken file's, and
    /// is returned once: the last good version plays on, and the game should carry on too.
    ///
    /// A game that changes a [`Source`](crate::blueprint::Source) after loading it, or that has a
    /// watcher of its own, leaves this call out. The panels follow the game's own reloads.
    pub fn reload(&mut self, crowd: &mut Crowd, elapsed: f32) -> Result<Option<Kind>> {
        self.catch_up(crowd);
        let rearranged = self.editors.values_mut().flat_map(|own| own.0.file.rearranged.drain(..));
        let rearranged: Vec<_> = rearranged.collect();
        rearranged.iter().for_each(|path| self.reloader.overlook(path));
        for (&kind, (editor, _)) in &mut self.editors {
            if !rearranged.is_empty() {
                // Another kind may extend the same file.
                editor.file.read_changed_files(crowd.library().info(kind)?);
            }
            if let Some(path) = editor.file.written.take() {
                self.reloader.watch(kind, crowd.library().info(kind)?).read_now(path);
            }
        }
        let Some((kind, outcome)) = self.reloader.poll(crowd, &self.options, elapsed) else {
            return Ok(None);
        };
        // A broken file has changed too.
        if let Some((editor, _)) = self.editors.get_mut(&kind) {
            editor.file.catch_up(crowd.library().info(kind)?);
        }
        self.catch_up(crowd);
        Ok(outcome?.then_some(kind))
    }

    /// Whether a changed file has been noticed, and [`reload`](Self::reload) has yet to finish with it.
    pub fn is_reloading(&self) -> bool {
        self.reloader.is_busy()
    }

    /// Follows whatever the game has despawned, removed or reloaded.
    fn catch_up(&mut self, crowd: &Crowd) {
        let library = crowd.library();
        self.editors.retain(|&kind, (editor, version)| {
            let Ok((info, asset)) =
                library.info(kind).and_then(|info| Ok((info, library.asset(kind)?)))
            else {
                editor.file.rescue();
                return false;
            };
            if std::mem::replace(version, asset.id) != asset.id {
                // With no hot reload, nothing else notes that a saved file has been taken up.
                editor.file.written.take_if(|_| !self.reloader.is_used());
                editor.file.catch_up(info);
            }
            true
        });
        if let Some(gone) = self.subject.take_if(|subject| !subject.is_in(crowd)) {
            self.selected = subject::nearest(crowd, gone.kind, gone.position);
            self.stand_in = None;
        }
        if self.subject.is_none() {
            self.subject = self.selected.and_then(|id| Subject::new(crowd, id).ok());
            self.selected = self.subject.as_ref().map(|subject| subject.id);
        }
        self.subject.iter_mut().for_each(|subject| subject.catch_up(crowd));
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("selected", &self.selected).finish_non_exhaustive()
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        self.editors.values_mut().for_each(|(editor, _)| editor.file.rescue());
    }
}
