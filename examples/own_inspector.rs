//! The inspector in a game that has its own clock, camera and renderer.
//!
//! `cargo run --example own_inspector`
//!
//! [`Game`] is the part to copy. It needs no display: `main` stands in for the window, whose egui
//! integration (`egui-winit`, for one) would gather the input and paint the output.

mod common;

use throng::blueprint::{Blueprint, Source};
use throng::glam::camera::rh::{proj::directx, view};
use throng::glam::{Mat4, Vec3};
use throng::import::LoadOptions;
use throng::inspector::Inspector;
use throng::program::Frame;
use throng::{Crowd, Detail, Placement, Result, Spawn, Step, Variable, egui};

const DT: f32 = 1.0 / 60.0;

struct Game {
    crowd: Crowd,
    step: Step,
    frame: Frame,
    walking: Variable<bool>,
    inspector: Inspector,
    paused: bool,
}

impl Game {
    fn new() -> Result<Self> {
        // A kind from `crowd.load("boxer.toml")` could also be edited, and would be reloaded.
        let mut crowd = Crowd::new();
        let blueprint = Blueprint::parse(include_str!("common/boxer.toml"), "boxer.toml")?;
        let boxer = crowd.add(Source::new("boxer", blueprint, common::model())?)?;
        for x in [-2.0, 0.0, 2.0] {
            crowd.spawn(boxer, Spawn::at(Placement::new(Vec3::X * x, 0.0)))?;
        }
        Ok(Self {
            walking: crowd.library().variable(boxer, "walking")?,
            inspector: Inspector::new(LoadOptions::default()),
            step: Step::new(),
            frame: Frame::new(),
            paused: false,
            crowd,
        })
    }

    /// Everything that the game does in one frame. Gives egui's output, to paint over the world.
    fn run_frame(
        &mut self,
        context: &egui::Context,
        input: egui::RawInput,
    ) -> Result<egui::FullOutput> {
        // The overlay shows a broken file's errors too, and the last good version plays on.
        if let Err(error) = self.inspector.reload(&mut self.crowd, DT) {
            eprintln!("{error}");
        }
        if !self.paused {
            self.simulate()?;
        }
        let output = context.run_ui(input, |ui| self.lay_out(ui));
        // This comes after the panels, which can show a character's past or a clip in its place.
        self.crowd.write_frame(&Detail::default(), &mut self.frame)?;
        Ok(output)
    }

    fn simulate(&mut self) -> Result<()> {
        let walking = self.walking;
        self.crowd.par_characters_mut(|mut boxer| boxer.set(walking, true))?;
        self.inspector.before_update(&mut self.crowd);
        self.crowd.update(DT, &mut self.step)?;
        self.crowd.apply_root_motion(&self.step);
        self.inspector.after_update(&self.crowd, &self.step, DT);
        Ok(())
    }

    fn lay_out(&mut self, ui: &mut egui::Ui) {
        if self.inspector.selected().is_some() {
            egui::Panel::right("inspector").default_size(800.0).show(ui, |ui| {
                self.inspector.show(ui, &mut self.crowd, Some(&mut self.paused));
            });
        }
        // The game draws its world in what is left of the window.
        let world = ui.allocate_rect(ui.available_rect_before_wrap(), egui::Sense::click());
        self.inspector.overlay(&world, &self.crowd, camera(world.rect.aspect_ratio()));
    }
}

fn camera(aspect_ratio: f32) -> Mat4 {
    directx::perspective_infinite_reverse(0.7, aspect_ratio, 0.1)
        * view::look_to_mat4(Vec3::new(0.0, 1.2, 8.0), Vec3::NEG_Z, Vec3::Y)
}

fn main() -> Result<()> {
    let (mut game, context) = (Game::new()?, egui::Context::default());
    let window = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1280.0, 720.0));
    let frame = |game: &mut Game, events| {
        let input = egui::RawInput { screen_rect: Some(window), events, ..Default::default() };
        game.run_frame(&context, input).map(|mut output| {
            // A window would upload these.
            output.textures_delta.clear();
            output.shapes
        })
    };
    let (pos, button, modifiers) =
        (window.center(), egui::PointerButton::Primary, Default::default());
    let click =
        [true, false].map(|pressed| egui::Event::PointerButton { pos, button, pressed, modifiers });
    let key = egui::Key::OpenBracket;
    let step_back =
        egui::Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };

    // The user clicks the boxer in the middle, and watches him for half a second.
    frame(&mut game, vec![egui::Event::PointerMoved(pos)])?;
    frame(&mut game, click.into())?;
    let middle = game.crowd.characters().nth(1).map(|boxer| boxer.id());
    assert_eq!(game.inspector.selected(), middle);
    let mut shapes = Vec::new();
    for _ in 0..30 {
        shapes = frame(&mut game, Vec::new())?;
    }
    let says_walk =
        |shape: &egui::Shape| matches!(shape, egui::Shape::Text(it) if it.galley.text() == "Walk");
    assert!(shapes.iter().any(|clipped| says_walk(&clipped.shape)), "the panels name his clip");

    // `[` pauses, and draws him a step back. The game's own state stays in the present.
    frame(&mut game, vec![step_back])?;
    let drawn: Vec<f32> = game.frame.instances().map(|boxer| boxer.placement.position.z).collect();
    assert!(game.paused && (drawn[0] - drawn[1] - 1.5 * DT).abs() < 1e-4);
    assert!(game.crowd.characters().all(|boxer| boxer.placement().position.z == drawn[0]));

    println!("picked a boxer, and drew him {:.3} m back along his path", drawn[0] - drawn[1]);
    Ok(())
}
