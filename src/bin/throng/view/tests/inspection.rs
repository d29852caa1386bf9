//! The inspector in the viewer, whose controllers give orders too.

use std::fs;
use std::path::PathBuf;

use throng::Character;
use throng::glam::{Vec2, Vec3};
use throng::trace::Trace;

use super::guard::{GUARD, guard_with, write_guard};
use super::session::{Host, STEP};
use crate::draw::Settings;
use crate::scene::SceneLayout;
use crate::scenes;
use crate::view::viewer::Viewer;

type Session = super::session::Session<Viewer>;

impl Host for Viewer {
    fn ui(&mut self, ui: &mut egui::Ui) {
        Viewer::ui(self, ui);
        assert_eq!(self.overlay.problem, None);
    }

    fn step(&mut self) {
        self.advance(STEP);
    }

    fn poll_files(&mut self) -> bool {
        self.inspection.reload(&mut self.scene, 1.0).unwrap();
        self.inspection.inspector.is_reloading()
    }

    fn is_settled(&self) -> bool {
        true
    }
}

impl Session {
    fn guards(count: usize) -> Self {
        let (folder, path) = write_guard(GUARD);
        let scene = scenes::scene(&[path], SceneLayout { count, seed: 0, relief: 0.0 }).unwrap();
        let orbit = scene.viewpoint();
        Self::open(Viewer::new(scene, orbit, Settings::default(), "no adapter".into()), folder)
    }

    fn character(&self) -> Character<'_> {
        let viewer = self.window.state();
        viewer.scene.crowd.character(viewer.inspection.inspector.selected().unwrap()).unwrap()
    }

    fn trace(&self) -> Trace<'_> {
        self.character().trace()
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("guard.toml")
    }
}

/// Clicks the guard who stands nearest to the camera.
fn pick_a_guard(session: &mut Session) -> throng::CharacterId {
    let viewer = session.window.state();
    let camera = viewer.orbit.camera(Vec2::new(1280.0, 720.0), &viewer.scene.ground);
    let places = viewer
        .scene
        .crowd
        .characters()
        .map(|it| (it.id(), it.placement().position + Vec3::Y * 0.5));
    let (id, place) = places
        .min_by(|a, b| a.1.distance(camera.eye).total_cmp(&b.1.distance(camera.eye)))
        .unwrap();
    session.click_at(camera.project(place).unwrap().to_array().into(), 1);
    id
}

#[test]
fn a_clicked_character_is_inspected_and_keeps_the_value_that_it_is_given() {
    let mut session = Session::guards(4);
    assert!(!session.shows("Pose graph"));
    let id = pick_a_guard(&mut session);
    assert_eq!(session.character().id(), id);
    session.set("speed", "4.5");
    session.play(600);
    assert_eq!(session.trace().variables[0], ("speed", "4.5".into()));
    session.click("Release speed");
    session.play(600);
    assert_ne!(session.trace().variables[0].1, "4.5");

    session.click("Alone");
    assert_eq!(session.host().scene.crowd.len(), 1);
    session.click("Close");
    assert!(session.host().scene.crowd.len() == 4 && !session.shows("Pose graph"));
}

#[test]
fn a_change_made_outside_reaches_the_whole_crowd_and_keeps_its_states() {
    let mut session = Session::guards(8);
    session.play(180);
    let states = |session: &Session| -> Vec<(String, f64)> {
        let traces =
            session.window.state().scene.crowd.characters().map(|character| character.trace());
        traces.map(|trace| (trace.states[0].state.into(), trace.states[0].time)).collect()
    };
    let before = states(&session);
    let edits = [
        ("\"Walk\"", "\"Swing\""),
        ("\"Run\"", "\"Swing\""),
        ("swing = { clip = \"Swing\", slot = \"arm\" }", ""),
    ];
    fs::write(session.path(), guard_with(&edits)).unwrap();
    session.await_reload();
    assert_eq!(states(&session), before);
    // The driver no longer asks for the montage that has gone, and nobody plays the old clips.
    session.play(400);
    let traces: Vec<_> = session
        .window
        .state()
        .scene
        .crowd
        .characters()
        .map(|character| character.trace())
        .collect();
    let mut clips = traces
        .iter()
        .flat_map(|trace| &trace.clips)
        .filter(|clip| clip.source == "move")
        .peekable();
    assert!(clips.peek().is_some() && clips.all(|clip| clip.clip == "Swing"));
}
