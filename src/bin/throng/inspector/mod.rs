//! The viewer's inspector: shows why a character looks as it does, edits its blueprint, and reloads
//! changed files into the running crowd. The file is the one source of truth, so an edit reaches
//! the crowd the same way as one made in any other editor: by being saved.

mod document;
mod editor;
mod gizmos;
mod history;
mod live;
mod orders;
mod panel;
mod reload;
mod subject;
mod tabs;
#[cfg(test)]
mod tests;
mod theme;
mod watch;

use std::collections::HashMap;

use egui::Ui;
use throng::glam::Vec3;
use throng::{CharacterId, Crowd, Kind, Ray};

use crate::failure::Outcome;
use crate::scene::{Orbit, Scene};
use crate::viewport::Viewport;
use editor::Editor;
use gizmos::Gizmos;
use live::Live;
use reload::Reloader;
use subject::Subject;
use tabs::Tab;

#[derive(Default)]
pub struct Inspector {
    /// The panel shows while there is one.
    subject: Option<Subject>,
    /// One for each kind that has been inspected, so that unsaved edits outlast a change of subject.
    editors: HashMap<Kind, Editor>,
    reloader: Reloader,
    gizmos: Gizmos,
    tab: Tab,
    /// Whether the camera stays behind when the subject moves.
    lets_go: bool,
}

impl Inspector {
    pub fn is_open(&self) -> bool {
        self.subject.is_some()
    }

    /// Plays one step of the scene.
    pub fn advance(&mut self, scene: &mut Scene, dt: f32) -> Outcome {
        self.keep_a_subject(scene);
        match &mut self.subject {
            Some(subject) => subject.advance(scene, dt),
            None => scene.advance(dt),
        }
    }

    /// Reloads changed files, whether or not the panel shows or the scene is paused.
    pub fn reload(&mut self, scene: &mut Scene, elapsed: f32) -> Outcome {
        for (&kind, editor) in &mut self.editors {
            if let Some(path) = editor.file.written.take() {
                self.reloader.watch(kind, scene.crowd.library().info(kind)?).read_now(path);
            }
        }
        let Some((kind, source)) = self.reloader.poll(scene.crowd.library(), elapsed) else {
            return Ok(());
        };
        self.keep_a_subject(scene);
        if let Some(subject) = self.subject.as_mut().filter(|subject| subject.kind == kind) {
            subject.history.show(&mut scene.crowd, subject.id, 0)?;
            subject.history.forget_moments();
        }
        self.reloader.take_up(scene, kind, source)?;
        if let Some(editor) = self.editors.get_mut(&kind) {
            editor.file.catch_up(scene.crowd.library().info(kind)?);
        }
        Ok(())
    }

    /// Opens the panel on one character of the scene's first kind, alone.
    pub fn preview(&mut self, scene: &mut Scene, orbit: &mut Orbit) -> Outcome {
        let Some(kind) = scene.crowd.library().kinds().next() else { return Ok(()) };
        self.turn_to(scene, orbit, kind, true)
    }

    /// Picks the character under a click, and draws over the scene.
    pub fn over_scene(
        &mut self,
        ui: &Ui,
        viewport: &Viewport,
        scene: &mut Scene,
        orbit: &mut Orbit,
    ) -> Outcome {
        self.reloader.show_problems(ui, viewport.response.rect);
        let click =
            viewport.response.interact_pointer_pos().filter(|_| viewport.response.clicked());
        let picked = click.and_then(|at| pick(&scene.crowd, viewport, at));
        if let Some(id) = picked.filter(|&id| self.subject.as_ref().is_none_or(|it| it.id != id)) {
            self.release(scene)?;
            self.subject.insert(Subject::in_crowd(scene, id)?).frame(scene, orbit)?;
        }
        self.keep_a_subject(scene);
        let Some(subject) = &self.subject else { return Ok(()) };
        let live =
            Live::new(scene.crowd.library(), scene.crowd.character(subject.id)?, &subject.history)?;
        self.gizmos.draw(
            ui,
            viewport,
            &live,
            self.editors.get(&subject.kind).and_then(Editor::selected_mask),
        )
    }

    /// Inspects a character of `kind`: one alone, or the crowd's nearest.
    fn turn_to(
        &mut self,
        scene: &mut Scene,
        orbit: &mut Orbit,
        kind: Kind,
        alone: bool,
    ) -> Outcome {
        if !alone {
            self.release(scene)?;
        }
        let found = if alone { None } else { Subject::nearest(scene, kind, orbit.target) };
        let subject = found.map_or_else(|| Subject::alone(scene, kind), Ok)?;
        self.subject.insert(subject).frame(scene, orbit)
    }

    /// Stops inspecting. If the character was alone, the crowd is respawned.
    fn release(&mut self, scene: &mut Scene) -> Outcome {
        match self.subject.take() {
            Some(subject) if subject.is_alone() => scene.resize(scene.count()),
            Some(mut subject) => subject.history.show(&mut scene.crowd, subject.id, 0),
            None => Ok(()),
        }
    }

    fn keep_a_subject(&mut self, scene: &Scene) {
        if let Some(gone) =
            self.subject.take_if(|subject| scene.crowd.character(subject.id).is_err())
        {
            self.subject = gone.successor(scene);
        }
    }
}

/// The character under a click. A thin or distant one is hard to hit, so a near miss counts too.
fn pick(crowd: &Crowd, viewport: &Viewport, click: egui::Pos2) -> Option<CharacterId> {
    let (eye, direction) = (viewport.camera.eye, viewport.ray(click));
    let hit = crowd.raycast(Ray::new(eye, direction)).map(|hit| hit.character);
    let misses = crowd.characters().filter_map(|character| {
        let (placement, asset) =
            (character.placement(), crowd.library().asset(character.kind()).ok()?);
        let reach = asset.diagonal() * placement.scale / 3.0;
        let to_middle = placement.position + Vec3::Y * reach - eye;
        let miss = to_middle.reject_from_normalized(direction).length() / reach;
        (miss < 1.0 && to_middle.dot(direction) > 0.0).then_some((miss, character.id()))
    });
    hit.or_else(|| Some(misses.min_by(|a, b| a.0.total_cmp(&b.0))?.1))
}

impl Drop for Inspector {
    fn drop(&mut self) {
        self.editors.values_mut().for_each(|editor| editor.file.rescue());
    }
}
