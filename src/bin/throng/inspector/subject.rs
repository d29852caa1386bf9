//! The character that is being inspected, in the crowd or alone.

use egui::{Key, Slider, Ui};
use throng::glam::Vec3;
use throng::{CharacterId, Kind, Placement, Spawn};

use super::history::History;
use super::orders::Orders;
use crate::failure::Outcome;
use crate::scene::{ModelBounds, Orbit, Scene};

pub struct Subject {
    pub id: CharacterId,
    pub kind: Kind,
    pub history: History,
    pub orders: Orders,
    /// Set if it is alone, in which case the inspector moves it and the scene does not.
    alone: Option<ModelBounds>,
    /// Where it was when the camera last followed it.
    position: Vec3,
}

impl Subject {
    pub fn in_crowd(scene: &Scene, id: CharacterId) -> Outcome<Self> {
        let character = scene.crowd.character(id)?;
        let (kind, position) = (character.kind(), character.placement().position);
        Ok(Self {
            id,
            kind,
            history: History::default(),
            orders: Orders::default(),
            alone: None,
            position,
        })
    }

    /// Despawns the crowd, and spawns one new character.
    pub fn alone(scene: &mut Scene, kind: Kind) -> Outcome<Self> {
        let model_bounds = ModelBounds::of(scene.crowd.library().asset(kind)?)?;
        scene.clear()?;
        let id = scene
            .crowd
            .spawn(kind, Spawn::at(model_bounds.stand(Placement::IDENTITY, &scene.ground)))?;
        Ok(Self { alone: Some(model_bounds), ..Self::in_crowd(scene, id)? })
    }

    /// The character of a kind that is nearest to a place.
    pub fn nearest(scene: &Scene, kind: Kind, place: Vec3) -> Option<Self> {
        let of_kind = scene.crowd.characters().filter(|character| character.kind() == kind);
        let distances = of_kind
            .map(|character| (character.placement().position.distance(place), character.id()));
        Self::in_crowd(scene, distances.min_by(|a, b| a.0.total_cmp(&b.0))?.1).ok()
    }

    /// The character to inspect once this one has been despawned.
    pub fn successor(&self, scene: &Scene) -> Option<Self> {
        Self::nearest(scene, self.kind, self.position)
    }

    pub fn is_alone(&self) -> bool {
        self.alone.is_some()
    }

    /// Plays one step of the scene, from the present, with the user's orders.
    pub fn advance(&mut self, scene: &mut Scene, dt: f32) -> Outcome {
        self.history.show(&mut scene.crowd, self.id, 0)?;
        scene.advance_with(dt, |crowd| self.orders.give(crowd, self.id))?;
        let Ok(mut character) = scene.crowd.character_mut(self.id) else { return Ok(()) };
        if let Some((model_bounds, (_, motion))) = self.alone.zip(scene.step.root_motions().next())
        {
            character.set_placement(
                model_bounds.stand(motion.apply(character.as_ref().placement()), &scene.ground),
            )?;
        }
        self.history.record(&scene.crowd, self.id, &scene.step, dt)
    }

    /// Points the camera at it, from near enough to fill a tall view.
    pub fn frame(&self, scene: &Scene, orbit: &mut Orbit) -> Outcome {
        let size = ModelBounds::of(scene.crowd.library().asset(self.kind)?)?.size;
        (orbit.target, orbit.distance) =
            (self.position + Vec3::Y * size.y * 0.6, size.length() * 2.0);
        if !self.is_alone() {
            // Over the heads of its neighbours.
            orbit.pitch = orbit.pitch.max(32.0);
        }
        Ok(())
    }

    /// How far it has gone since this was last asked.
    pub fn travel(&mut self, scene: &Scene) -> Vec3 {
        let position =
            scene.crowd.character(self.id).map_or(self.position, |it| it.placement().position);
        position - std::mem::replace(&mut self.position, position)
    }

    /// The slider that puts it back in time, which pauses the scene.
    pub fn scrubber(&mut self, ui: &mut Ui, scene: &mut Scene, paused: &mut bool) -> Outcome {
        ui.toggle_value(paused, "Paused").on_hover_text("Space");
        let mut steps = self.history.steps_back();
        for (label, key, change) in
            [("Back", Key::OpenBracket, 1), ("Forth", Key::CloseBracket, -1)]
        {
            let is_pressed = !ui.text_edit_focused() && ui.input(|input| input.key_pressed(key));
            if ui
                .button(label)
                .on_hover_text(format!("One step: {}", key.symbol_or_name()))
                .clicked()
                || is_pressed
            {
                (steps, *paused) = (steps.saturating_add_signed(change), true);
            }
        }
        let (age, reach) = self.history.ages();
        let mut time = 0.0 - age;
        ui.spacing_mut().slider_width = (ui.available_width() - 70.0).max(40.0);
        let slider = Slider::new(&mut time, -reach.max(1e-3)..=0.0)
            .clamping(egui::SliderClamping::Never)
            .smart_aim(false);
        let slider = slider.custom_formatter(|time, _| format!("{time:.2}")).suffix(" s");
        if ui.name_inputs("Scrub", |ui| ui.add(slider)).changed() {
            (steps, *paused) = (self.history.steps_to(-time), true);
        }
        self.history.show(&mut scene.crowd, self.id, steps)
    }
}
