//! What the editor shows on the character's skeleton, and the joints that are clicked there.

use std::collections::HashMap;

use egui::{Id, Ui};

use super::fields;
use crate::asset::{JointId, Rig};
use crate::blueprint::Socket;

/// The editor fills it in each frame, and the markings over the scene draw it and report clicks.
#[derive(Default)]
pub struct JointPicker {
    /// How brightly each joint is lit. With none, the editor has no need of the skeleton.
    pub weights: Option<Vec<f32>>,
    /// A socket to draw the axes of.
    pub socket: Option<Socket>,
    /// A joint to ring and name.
    pub marked: Option<JointId>,
    /// Whether a click in the scene is for a joint, and so selects no character.
    pub takes_clicks: bool,
    pub clicked: Option<JointId>,
    /// The field that waits for a click.
    field: Option<Id>,
}

impl JointPicker {
    pub fn begin_frame(&mut self) {
        // A field that is no longer shown waits no more.
        let field = self.field.filter(|_| self.takes_clicks);
        *self = Self { field, clicked: self.clicked, ..Self::default() };
    }
}

/// The joints that a blueprint can name, which are those with a name of their own.
pub fn nameable(rig: &Rig) -> impl Iterator<Item = JointId> {
    let mut counts = HashMap::<&str, usize>::new();
    rig.joints().for_each(|joint| *counts.entry(rig.name(joint)).or_default() += 1);
    rig.joints().filter(move |&joint| !rig.name(joint).is_empty() && counts[rig.name(joint)] == 1)
}

/// Makes the fields of a form that name joints. Those joints are lit in the scene.
pub struct JointFields<'a> {
    rig: &'a Rig,
    picker: &'a mut JointPicker,
    /// The first is empty.
    names: Vec<String>,
}

impl<'a> JointFields<'a> {
    pub fn new(rig: &'a Rig, picker: &'a mut JointPicker) -> Self {
        let names = [""].into_iter().chain(nameable(rig).map(|joint| rig.name(joint)));
        Self { rig, picker, names: names.map(String::from).collect() }
    }

    pub fn names(&self) -> &[String] {
        &self.names[1..]
    }

    /// A list of the joints, and a button to click one in the scene instead. `label` names both.
    pub fn one(&mut self, ui: &mut Ui, label: &str, name: &mut String) {
        self.field(ui, label, name, 1);
    }

    pub fn optional(&mut self, ui: &mut Ui, label: &str, name: &mut Option<String>) {
        let mut edited = name.clone().unwrap_or_default();
        self.field(ui, label, &mut edited, 0);
        if edited != name.as_deref().unwrap_or_default() {
            *name = Some(edited).filter(|name| !name.is_empty());
        }
    }

    fn field(&mut self, ui: &mut Ui, label: &str, name: &mut String, first_option: usize) {
        let (Self { rig, picker, names }, id) = (self, ui.next_auto_id());
        ui.name_inputs(label, |ui| fields::pick(ui, name, &names[first_option..]));
        let mut waits = picker.field == Some(id);
        let button = ui.toggle_value(&mut waits, "Pick").accessible_name(format!("Pick {label}"));
        if button.on_hover_text("Then click a joint in the scene").changed() {
            picker.field = waits.then_some(id);
        }
        picker.takes_clicks |= waits;
        if let Some(joint) = picker.clicked.take_if(|joint| waits && joint.index() < rig.len())
            && names[1..].iter().any(|own| own == rig.name(joint))
        {
            (*name, picker.field) = (rig.name(joint).into(), None);
        }
        let lit = rig.find(name).filter(|_| !name.is_empty());
        if waits || lit.is_some() {
            let weights = picker.weights.get_or_insert_with(|| vec![0.0; rig.len()]);
            lit.into_iter().for_each(|joint| weights[joint.index()] = 1.0);
        }
    }
}
