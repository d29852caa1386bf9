//! The page of what holds for the whole blueprint: root motion, its settings, and what it extends.

use egui::{DragValue, Ui};

use crate::blueprint::{RootMotion, RootMotionMode, Settings};
use crate::inspector::editor::edit_context::EditContext;
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::joints::JointFields;
use crate::inspector::editor::{inherited, lists, mistakes};
use crate::limits;

pub fn show(ui: &mut Ui, edit_context: &mut EditContext) {
    let EditContext { blueprint, place, live, checker, .. } = edit_context;
    let mut joints = JointFields::new(live.asset.rig(), &mut place.joints);
    let within = |key: &str| Some(key.to_owned());
    mistakes::within(ui, checker, within("root_motion"), |ui| {
        root_motion(ui, &mut blueprint.root_motion, &mut joints)
    });
    ui.separator();
    mistakes::within(ui, checker, within("settings"), |ui| settings(ui, &mut blueprint.settings));
    ui.separator();
    inherited::section(ui, edit_context);
}

fn root_motion(ui: &mut Ui, motion: &mut Option<RootMotion>, joints: &mut JointFields) {
    let joint = joints.names().first().cloned().unwrap_or_default();
    let new = || RootMotion { joint, ..RootMotion::default() };
    if let Some(motion) = lists::switch(ui, "Root motion", motion, new) {
        row(ui, "Joint", |ui| joints.one(ui, "Joint", &mut motion.joint));
        let modes = [
            (RootMotionMode::Everything, "everything"),
            (RootMotionMode::Montages, "montages"),
            (RootMotionMode::None, "nothing"),
        ];
        row(ui, "Moved by", |ui| fields::choice(ui, &mut motion.mode, &modes));
        row(ui, "Also", |ui| {
            ui.checkbox(&mut motion.vertical, "vertical");
            ui.checkbox(&mut motion.recenter, "recenter");
        });
    }
}

fn settings(ui: &mut Ui, settings: &mut Settings) {
    row(ui, "Time scale", |ui| fields::number(ui, &mut settings.time_scale));
    row(ui, "Events need", |ui| {
        lists::share(ui, &mut settings.event_threshold);
        ui.weak("of the weight");
    });
    let blends = DragValue::new(&mut settings.max_blends).range(1..=limits::BLENDS);
    row(ui, "Max blends", |ui| ui.add(blends.clamp_existing_to_range(false)));
}
