//! The guard with more joints and a face, and more ways for tests to reach into forms.

use egui::{Event, PointerButton, Role};
use serde_json::{Value, json};

use super::*;

/// The name, the parent and the offset of each joint.
const JOINTS: [(&str, usize, [f32; 3]); 9] = [
    ("root", 0, [0.0, 0.0, 0.0]),
    ("head", 2, [0.0, 0.5, 0.0]),
    ("spine", 0, [0.0, 1.2, 0.0]),
    ("arm", 2, [0.3, 0.2, 0.0]),
    ("forearm", 3, [0.3, 0.0, -0.05]),
    ("hand", 4, [0.3, 0.0, 0.05]),
    ("thigh", 0, [-0.3, 0.9, 0.0]),
    ("shin", 6, [0.0, -0.4, 0.05]),
    ("foot", 7, [0.0, -0.4, -0.05]),
];

impl Session {
    /// One biped with this blueprint, already selected. `others` are more files, by name.
    pub(super) fn biped(blueprint: &str, others: &[(&str, &str)]) -> Self {
        let (folder, path) = write_guard(blueprint);
        let file = folder.path().join("guard.gltf");
        let mut model: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let node = |(index, (name, _, offset)): (usize, &(&str, usize, [f32; 3]))| {
            let children = Vec::from_iter((1..JOINTS.len()).filter(|&own| JOINTS[own].1 == index));
            json!({ "name": name, "translation": offset, "children": children })
        };
        model["nodes"] = JOINTS.iter().enumerate().map(node).collect();
        model["nodes"][1]["mesh"] = 0.into();
        model["meshes"][0]["primitives"][0]["targets"] =
            json!([{ "POSITION": 0 }, { "POSITION": 0 }]);
        model["meshes"][0]["extras"] = json!({ "targetNames": ["smile", "frown"] });
        // A node is a joint if some clip moves it.
        let moves =
            |node| json!({ "sampler": 0, "target": { "node": node, "path": "translation" } });
        let mut all = model["animations"][0].clone();
        (all["name"], all["channels"]) = ("Shake".into(), (0..JOINTS.len()).map(moves).collect());
        model["animations"].as_array_mut().unwrap().push(all);
        fs::write(file, model.to_string()).unwrap();
        others.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self::crowd(folder, path, 1).alone()
    }

    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// Scrolls to the last widget with this label, and clicks it.
    pub(super) fn tap(&mut self, label: &str) {
        self.window.get_all_by_label(label).last().unwrap().scroll_to_me();
        self.settle();
        self.click_at(self.window.get_all_by_label(label).last().unwrap().rect().center(), 1);
    }

    /// Scrolls to a list, and chooses from it.
    pub(super) fn pick(&mut self, label: &str, option: &str) {
        self.window.get_by_role_and_label(Role::ComboBox, label).scroll_to_me();
        self.settle();
        self.click_at(self.window.get_by_role_and_label(Role::ComboBox, label).rect().center(), 1);
        self.window.get_all_by_role_and_label(Role::Button, option).last().unwrap().scroll_to_me();
        self.settle();
        let listed = self.window.get_all_by_role_and_label(Role::Button, option).last().unwrap();
        self.click_at(listed.rect().center(), 1);
    }

    /// Clicks a joint of the character in the scene.
    pub(super) fn click_joint(&mut self, name: &str) {
        let (game, mut matrices) = (self.window.state(), Vec::new());
        let rig = game.crowd.library().asset(self.character().kind()).unwrap().rig();
        self.character().joints(&mut matrices).unwrap();
        let at = game
            .camera()
            .project_point3(matrices[rig.find(name).unwrap().index()].translation.into());
        self.click_at(game.world.lerp_inside([(1.0 + at.x) / 2.0, (1.0 - at.y) / 2.0]), 1);
    }

    pub(super) fn shift_drag(&mut self, label: &str, by: egui::Vec2) {
        let (from, modifiers) = (self.rect(label).center(), Modifiers::SHIFT);
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers,
        };
        self.window.hover_at(from);
        self.window.event(Event::ModifiersChanged(modifiers));
        let moves = [0.5, 1.0].map(|along| Event::PointerMoved(from + by * along));
        for event in [button(from, true)].into_iter().chain(moves).chain([button(from + by, false)])
        {
            self.window.event(event);
        }
        self.window.event(Event::ModifiersChanged(Modifiers::NONE));
        self.settle();
    }

    /// Closes the window, and opens a new one on the same files.
    pub(super) fn reopen(self) -> Self {
        let (path, Self { window, folder }) = (self.path(), self);
        drop(window);
        Self::crowd(folder, path, 1).alone()
    }
}

/// `text` with these replacements, each of which must find its place.
pub fn replaced(text: &str, replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    })
}
