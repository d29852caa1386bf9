//! The viewer's use of the inspector, and what it adds: a camera that follows, and a character alone.

use egui::{Align2, Panel, Ui};
use throng::glam::Vec3;
use throng::inspector::Inspector;
use throng::{CharacterId, Kind, Library, Placement, Spawn};

use super::viewport::Viewport;
use crate::failure::{Outcome, note, printable, warn};
use crate::scene::{ModelBounds, Orbit, Scene};
use crate::source;

/// The panel's first share of the window's width.
const WIDTH: f32 = 0.62;

pub struct Inspection {
    pub inspector: Inspector,
    /// A character that has the scene to itself, so that no controller moves it.
    alone: Option<(CharacterId, ModelBounds)>,
    follows: bool,
    /// The selected character, and where it was when the camera last followed it.
    followed: Option<(CharacterId, Vec3)>,
}

impl Inspection {
    pub fn new() -> Self {
        let inspector = Inspector::new(source::options());
        Self { inspector, alone: None, follows: true, followed: None }
    }

    /// Plays one step of the scene.
    pub fn advance(&mut self, scene: &mut Scene, dt: f32) -> Outcome {
        scene.advance_with(dt, |crowd| self.inspector.before_update(crowd))?;
        if let Some((id, model_bounds)) = self.alone
            && let Some((_, motion)) = scene.step.root_motions().next()
            && let Ok(mut character) = scene.crowd.character_mut(id)
        {
            let moved = motion.apply(character.as_ref().placement());
            character.set_placement(model_bounds.stand(moved, &scene.ground))?;
        }
        self.inspector.after_update(&scene.crowd, &scene.step, dt);
        Ok(())
    }

    /// Reloads changed files, whether or not the panel shows or the scene is paused.
    pub fn reload(&mut self, scene: &mut Scene, elapsed: f32) -> Outcome {
        match self.inspector.reload(&mut scene.crowd, elapsed) {
            Ok(None) => {}
            Ok(Some(kind)) => {
                let info = scene.crowd.library().info(kind)?;
                note(format_args!("reloaded {}", printable(&info.name)));
                info.warnings.iter().for_each(warn);
                scene.follow_reload()?;
            }
            // The inspector shows it in the window.
            Err(error) => note(format_args!("error: {error}")),
        }
        Ok(())
    }

    /// Opens the panel on one character of the scene's first kind, alone.
    pub fn start_alone(&mut self, scene: &mut Scene, orbit: &mut Orbit) -> Outcome {
        let Some(kind) = scene.crowd.library().kinds().next() else { return Ok(()) };
        self.isolate(scene, orbit, kind)
    }

    /// Takes the right of `ui`, if a character is selected.
    pub fn panel(&mut self, ui: &mut Ui, scene: &mut Scene, orbit: &mut Orbit, paused: &mut bool) {
        let Some(selected) = self.inspector.selected() else { return };
        let width = ui.available_width();
        let panel = Panel::right("inspector").default_size(width * WIDTH).max_size(width * 0.9);
        panel.show(ui, |ui| self.inspector.show(ui, &mut scene.crowd, Some(paused)));
        if let Some((id, before)) = &mut self.followed
            && self.inspector.selected() == Some(selected)
            && *id == selected
            && let Some(position) = self.inspector.position()
        {
            let travel = position - std::mem::replace(before, position);
            orbit.target += if self.follows { travel } else { Vec3::ZERO };
        }
    }

    /// Lets a click pick a character, and draws over the scene.
    pub fn over_scene(
        &mut self,
        ui: &Ui,
        viewport: &Viewport,
        scene: &mut Scene,
        orbit: &mut Orbit,
    ) -> Outcome {
        self.inspector.overlay(&viewport.response, &scene.crowd, viewport.camera.clip_from_world());
        let Some(id) = self.inspector.selected() else {
            self.followed = None;
            return self.bring_crowd_back(scene);
        };
        self.alone.take_if(|(own, _)| *own != id);
        if let Some(before) = self.followed.filter(|(followed, _)| *followed != id)
            && scene.crowd.character(before.0).is_err()
        {
            // It has taken the place of one that was despawned, which is no reason to zoom.
            self.followed = Some((id, before.1));
        } else if self.followed.is_none_or(|(followed, _)| followed != id) {
            self.frame(scene, orbit, id)?;
        }
        let before = (scene.crowd.character(id)?.kind(), self.alone.is_some());
        match self.controls(ui, viewport.response.rect, scene.crowd.library(), before) {
            wanted if wanted == before => Ok(()),
            (kind, true) => self.isolate(scene, orbit, kind),
            (kind, false) => {
                self.bring_crowd_back(scene)?;
                self.followed = None;
                let of_kind = scene.crowd.characters().filter(|it| it.kind() == kind);
                let distances =
                    of_kind.map(|it| (it.placement().position.distance(orbit.target), it.id()));
                self.inspector.select(distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1));
                Ok(())
            }
        }
    }

    /// The switches in the scene's top right corner. Gives the kind that is wanted, and whether alone.
    fn controls(
        &mut self,
        ui: &Ui,
        scene: egui::Rect,
        library: &Library,
        (mut kind, mut alone): (Kind, bool),
    ) -> (Kind, bool) {
        let name = |kind| library.info(kind).map_or("", |info| &info.name);
        let switches = |ui: &mut Ui| {
            if alone && library.kinds().len() > 1 {
                let list =
                    egui::ComboBox::from_id_salt("alone").selected_text(name(kind)).truncate();
                let kinds = |ui: &mut Ui| {
                    library
                        .kinds()
                        .for_each(|it| drop(ui.selectable_value(&mut kind, it, name(it))))
                };
                ui.name_inputs("Kind alone", |ui| list.show_ui(ui, kinds));
            }
            ui.toggle_value(&mut alone, "Alone")
                .on_hover_text("Previews one with no crowd, and nobody but you to direct it");
            ui.toggle_value(&mut self.follows, "Follow").on_hover_text("Moves the camera with it");
        };
        let area = egui::Area::new(ui.make_persistent_id("inspection")).pivot(Align2::RIGHT_TOP);
        area.fixed_pos(scene.right_top() + egui::vec2(-10.0, 10.0)).show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| ui.horizontal(switches));
        });
        (kind, alone)
    }

    /// Despawns the crowd, and selects one new character.
    fn isolate(&mut self, scene: &mut Scene, orbit: &mut Orbit, kind: Kind) -> Outcome {
        let model_bounds = ModelBounds::of(scene.crowd.library().asset(kind)?)?;
        scene.clear()?;
        let placement = model_bounds.stand(Placement::IDENTITY, &scene.ground);
        let id = scene.crowd.spawn(kind, Spawn::at(placement))?;
        self.alone = Some((id, model_bounds));
        self.inspector.select(Some(id));
        self.frame(scene, orbit, id)
    }

    fn bring_crowd_back(&mut self, scene: &mut Scene) -> Outcome {
        self.alone.take().map_or(Ok(()), |_| scene.resize(scene.count()))
    }

    /// Points the camera at a character, from near enough to fill a tall view.
    fn frame(&mut self, scene: &Scene, orbit: &mut Orbit, id: CharacterId) -> Outcome {
        let character = scene.crowd.character(id)?;
        let position = character.placement().position;
        let size = ModelBounds::of(scene.crowd.library().asset(character.kind())?)?.size;
        self.followed = Some((id, position));
        orbit.target = position + Vec3::Y * size.y * 0.6;
        orbit.distance = size.length() * 2.0;
        if self.alone.is_none() {
            // Over the heads of its neighbours.
            orbit.pitch = orbit.pitch.max(32.0);
        }
        Ok(())
    }
}
