//! One character, driven and measured by name.

use throng::asset::Model;
use throng::cpu::Evaluator;
use throng::glam::{Affine3A, Vec3};
use throng::program::{Frame, Outputs};
use throng::*;

use super::models;
pub use crate::support::crowds::add;

pub const DT: f32 = 1.0 / 60.0;

pub struct Actor {
    pub crowd: Crowd,
    pub kind: Kind,
    pub id: CharacterId,
    pub step: Step,
}

impl Actor {
    #[track_caller]
    pub fn new(text: &str) -> Self {
        Self::of(text, models::biped())
    }

    #[track_caller]
    pub fn of(text: &str, model: Model) -> Self {
        let mut crowd = Crowd::new();
        let kind = add(&mut crowd, text, model).unwrap_or_else(|error| panic!("{error}"));
        let id = crowd.spawn(kind, Spawn::default()).unwrap();
        Self { crowd, kind, id, step: Step::new() }
    }

    pub fn character(&self) -> Character<'_> {
        self.crowd.character(self.id).unwrap()
    }

    pub fn character_mut(&mut self) -> CharacterMut<'_> {
        self.crowd.character_mut(self.id).unwrap()
    }

    /// Replaces it with a new character.
    pub fn respawn(&mut self, spawn: Spawn) -> &mut Self {
        self.crowd.despawn(self.id).unwrap();
        self.id = self.crowd.spawn(self.kind, spawn).unwrap();
        self
    }

    pub fn set<T: Value>(&mut self, name: &str, value: T) -> &mut Self {
        let variable = self.crowd.library().variable(self.kind, name).unwrap();
        self.character_mut().set(variable, value).unwrap();
        self
    }

    pub fn place(&mut self, placement: Placement) -> &mut Self {
        self.character_mut().set_placement(placement).unwrap();
        self
    }

    pub fn play(&mut self, name: &str) -> &mut Self {
        let montage = self.crowd.library().montage(self.kind, name).unwrap();
        self.character_mut().play(montage).unwrap();
        self
    }

    pub fn step(&mut self, dt: f32) -> &mut Self {
        self.crowd.update(dt, &mut self.step).unwrap();
        self
    }

    pub fn run(&mut self, seconds: f32) -> &mut Self {
        (0..(seconds / DT).round() as u32).fold(self, |actor, _| actor.step(DT))
    }

    #[track_caller]
    pub fn socket(&self, name: &str) -> Socket {
        self.crowd.library().socket(self.kind, name).unwrap()
    }

    #[track_caller]
    pub fn matrix(&self, socket: &str) -> Affine3A {
        // Many tests take a greatest distance, which a NaN would slip through.
        let matrix = self.character().socket(self.socket(socket)).unwrap();
        assert!(matrix.is_finite(), "{socket} is at {matrix}");
        matrix
    }

    #[track_caller]
    pub fn position(&self, socket: &str) -> Vec3 {
        self.matrix(socket).translation.into()
    }

    pub fn velocity(&self, socket: &str) -> Velocity {
        self.character().velocity(self.socket(socket)).unwrap()
    }

    /// Every joint's position.
    pub fn positions(&self) -> Vec<Vec3> {
        let mut matrices = Vec::new();
        self.character().joints(&mut matrices).unwrap();
        assert!(matrices.iter().all(Affine3A::is_finite));
        matrices.iter().map(|matrix| matrix.translation.into()).collect()
    }

    pub fn frame(&self, detail: &Detail) -> Frame {
        let mut frame = Frame::new();
        self.crowd.write_frame(detail, &mut frame).unwrap();
        frame
    }

    /// The posed vertices of one mesh of the first character, in model space.
    pub fn vertices(&self, mesh: &str, detail: &Detail) -> Vec<Vec3> {
        let meshes = self.crowd.library().asset(self.kind).unwrap().meshes();
        let mesh = meshes.iter().find(|own| own.source.name == mesh).unwrap();
        let mut evaluator = Evaluator::new();
        let poses = evaluator.evaluate(&self.frame(detail), Outputs::default().with_vertices());
        let vertices = &poses.unwrap().get(0).unwrap().vertices()[mesh.first_vertex..];
        vertices[..mesh.source.positions.len()].iter().map(|vertex| vertex.position).collect()
    }

    /// Its pose program as text.
    pub fn program(&self) -> String {
        let mut program = program::Program::new();
        self.character().write_program(&mut program).unwrap();
        program.display(self.crowd.library().asset(self.kind).unwrap()).to_string()
    }
}
