//! A user's pointer and keys, on a window that is never drawn. The viewer's tests use it too.

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

/// The seconds of one update.
pub const STEP: f32 = 1.0 / 60.0;

/// A game that has an inspector.
pub trait Host: 'static {
    fn ui(&mut self, ui: &mut egui::Ui);
    /// Runs one update, unless it is paused.
    fn step(&mut self);
    /// Looks for changed files, and says whether a reload is under way.
    fn poll_files(&mut self) -> bool;
    /// Whether it has no background work left that the next frames would show.
    fn is_settled(&self) -> bool;
}

pub struct Session<H> {
    pub window: Harness<'static, H>,
    pub folder: TempDir,
}

impl<H: Host> Session<H> {
    pub fn open(mut host: H, folder: TempDir) -> Self {
        host.poll_files();
        let builder = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(STEP);
        Self { window: builder.build_ui_state(|ui, host: &mut H| host.ui(ui), host), folder }
    }

    pub fn host(&mut self) -> &mut H {
        self.window.state_mut()
    }

    /// Plays so many steps. Nothing else moves the game's time.
    pub fn play(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.host().step());
        self.settle();
    }

    pub fn settle(&mut self) {
        self.window.run_steps(3);
        self.wait(|session| {
            let is_settled = session.host().is_settled();
            session.window.run_steps(if is_settled { 0 } else { 2 });
            is_settled
        });
        self.window.step();
    }

    pub fn await_reload(&mut self) {
        self.wait(|session| !session.host().poll_files());
        self.settle();
    }

    fn wait(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(240);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "the background work never ended");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn rect(&self, label: &str) -> Rect {
        self.window.get_all_by_label(label).next().unwrap().rect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.window.query_all_by_label_contains(text).next().is_some()
    }

    pub fn click_at(&mut self, at: Pos2, times: usize) {
        self.window.hover_at(at);
        for pressed in [true, false].repeat(times) {
            let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
            self.window.event(Event::PointerButton { pos: at, button, pressed, modifiers });
        }
        // Enough time passes that the next click is not taken for part of this one.
        self.window.step();
        let later = self.window.ctx.input(|input| input.time) + 1.0;
        self.window.input_mut().time = Some(later);
        self.window.step();
        self.window.input_mut().time = None;
        self.settle();
    }

    pub fn click(&mut self, label: &str) {
        self.click_at(self.rect(label).center(), 1);
    }

    pub fn double_click(&mut self, label: &str) {
        self.click_at(self.rect(label).center(), 2);
    }

    pub fn drag(&mut self, label: &str, to: Pos2) {
        let from = self.rect(label).center();
        self.window.hover_at(from);
        self.window.drag_at(from);
        [0.5, 1.0, 1.0].into_iter().for_each(|along| self.window.hover_at(from.lerp(to, along)));
        self.window.drop_at(to);
        self.settle();
    }

    /// Types over the last field with this label.
    pub fn fill(&mut self, label: &str, text: &str) {
        let field = self.window.get_all_by_label(label).last().unwrap();
        field.focus();
        self.settle();
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.window.event(Event::Text(text.into()));
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn choose(&mut self, label: &str, option: &str) {
        self.click_at(
            self.window.get_by_role_and_label(egui::Role::ComboBox, label).rect().center(),
            1,
        );
        self.click_at(
            self.window.get_by_role_and_label(egui::Role::Button, option).rect().center(),
            1,
        );
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.window.key_press_modifiers(modifiers, key);
        self.settle();
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.click("Variables");
        self.fill(&format!("Set {variable}"), value);
    }
}
