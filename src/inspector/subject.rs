//! The character that is being inspected.

use egui::{Key, Slider, Ui};
use glam::Vec3;

use super::history::History;
use super::live::Live;
use super::orders::Orders;
use crate::{CharacterId, Crowd, Kind, Result, Step};

pub struct Subject {
    pub id: CharacterId,
    pub kind: Kind,
    pub history: History,
    pub orders: Orders,
    /// Where it is drawn.
    pub position: Vec3,
    /// The id of its kind's asset, which tells of a reload.
    version: u64,
}

/// The character of a kind that is nearest to a place.
pub fn nearest(crowd: &Crowd, kind: Kind, place: Vec3) -> Option<CharacterId> {
    let of_kind = crowd.characters().filter(|character| character.kind() == kind);
    let distances = of_kind.map(|it| (it.placement().position.distance(place), it.id()));
    Some(distances.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
}

impl Subject {
    pub fn new(crowd: &Crowd, id: CharacterId) -> Result<Self> {
        let character = crowd.character(id)?;
        Ok(Self {
            id,
            kind: character.kind(),
            history: History::default(),
            orders: Orders::default(),
            position: character.placement().position,
            version: crowd.library().asset(character.kind())?.id,
        })
    }

    /// A restored snapshot can give its id to a character of another kind.
    pub fn is_in(&self, crowd: &Crowd) -> bool {
        crowd.character(self.id).is_ok_and(|character| character.kind() == self.kind)
    }

    /// Follows its movement, and a reload of its kind.
    pub fn catch_up(&mut self, crowd: &Crowd) {
        let version = crowd.library().asset(self.kind).map_or(0, |asset| asset.id);
        if std::mem::replace(&mut self.version, version) != version {
            self.history.forget_moments();
        }
        let shown = self.history.past().map(|past| past.1).or(crowd.character(self.id).ok());
        self.position = shown.map_or(self.position, |it| it.placement().position);
    }

    pub fn record(&mut self, crowd: &Crowd, step: &Step, dt: f32) {
        if let Ok(character) = crowd.character(self.id) {
            self.history.record(crowd, character, step, dt);
        }
        self.catch_up(crowd);
    }

    /// What it is doing at the moment that shows.
    pub fn live<'a>(&'a self, crowd: &'a Crowd) -> Result<Live<'a>> {
        shown(&self.history, crowd, self.id)
    }

    /// The slider that shows its past, which pauses a game that allows it.
    pub fn scrubber(
        &mut self,
        ui: &mut Ui,
        crowd: &Crowd,
        mut paused: Option<&mut bool>,
    ) -> Result<()> {
        let (mut steps, mut is_scrubbed) = (self.history.steps_back(), false);
        let button = |text, is_lit| {
            egui::Button::selectable(is_lit, text)
                .frame_when_inactive(true)
                .min_size(egui::vec2(54.0, 0.0))
        };
        if let Some(paused) = &mut paused {
            let text = if **paused { "Paused" } else { "Playing" };
            let hint = if **paused { "Click to play on" } else { "Click to pause" };
            **paused ^= ui.add(button(text, **paused)).on_hover_text(hint).clicked();
            steps = if **paused { steps } else { 0 };
        } else if ui.add(button("Live", steps == 0)).on_hover_text("Shows the present").clicked() {
            steps = 0;
        }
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
                (steps, is_scrubbed) = (steps.saturating_add_signed(change), true);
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
            (steps, is_scrubbed) = (self.history.steps_to(-time), true);
        }
        if let Some(paused) = paused {
            *paused |= is_scrubbed;
        }
        self.history.show(crowd, self.kind, steps)?;
        self.catch_up(crowd);
        Ok(())
    }
}

/// The same as [`Subject::live`], but it leaves the subject's orders free to be changed.
pub fn shown<'a>(history: &'a History, crowd: &'a Crowd, id: CharacterId) -> Result<Live<'a>> {
    let (library, character) = history.past().unwrap_or((crowd.library(), crowd.character(id)?));
    Live::new(library, character, history)
}
