//! The forms of procedural steps.

use egui::Ui;

use super::montage::first_vector;
use super::{FormAction, order, title};
use crate::blueprint::{
    Legs, Number, OverrideSpace, Overrides, PoseStep, Reach, ReachRotation, Turn, TurnJoint,
};
use crate::inspector::editor::edit_context::{EditContext, Item};
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::joints::JointFields;
use crate::inspector::editor::references::{TOP, Table, change_names};
use crate::inspector::editor::{layout, lists, steps};

pub fn show(ui: &mut Ui, edit_context: &mut EditContext, index: usize) -> Option<FormAction> {
    let (blueprint, rig) = (&mut *edit_context.blueprint, edit_context.live.asset.rig());
    let names: Vec<String> = blueprint.steps.iter().map(|step| steps::name(step).into()).collect();
    let (point, sockets) = (first_vector(blueprint), Table::Sockets.names(blueprint));
    let mut joints = JointFields::new(rig, &mut edit_context.place.joints);
    let step = blueprint.steps.get_mut(index)?;
    let form_action = title(ui, &format!("Step: {}", steps::type_name(step)));
    let is_taken = |name: &str| names.iter().any(|own| own == name);
    let renamed = row(ui, "Name", |ui| fields::name(ui, &names[index], is_taken));
    if let Some(new) = &renamed {
        steps::rename(step, new);
    }
    match step {
        PoseStep::Legs(own) => legs(ui, own, &mut joints, steps::some_limb(rig, "foot")),
        PoseStep::Twist(own) => turn(ui, own, &mut joints, point, [0.0, 0.0, 180.0]),
        PoseStep::Gaze(own) => turn(ui, own, &mut joints, point, [30.0, 25.0, 125.0]),
        PoseStep::Override(own) => overrides(ui, own, &mut joints),
        PoseStep::Reach(own) => reach(ui, own, &mut joints, point, sockets),
    }
    if let Some(new) = renamed {
        layout::replace_box(blueprint, TOP, &steps::key(&names[index]), Some(&steps::key(&new)));
    }
    if let Some(to) = order(ui, &mut blueprint.steps, index) {
        edit_context.select(Item::Step(to));
    }
    Some(form_action)
}

fn weight(ui: &mut Ui, weight: &mut Number, fade: &mut f32) {
    row(ui, "Weight", |ui| fields::number(ui, weight));
    row(ui, "Fade", |ui| fields::seconds(ui, fade));
}

/// The joint after the last of a list, which in a rig tends to be the one below it.
fn next_joint(names: &[String], last: Option<&str>) -> String {
    let after = names.iter().position(|name| Some(&**name) == last).map_or(0, |index| index + 1);
    names.get(after).or(names.first()).cloned().unwrap_or_default()
}

fn legs(ui: &mut Ui, legs: &mut Legs, joints: &mut JointFields, limb: [String; 3]) {
    weight(ui, &mut legs.weight, &mut legs.fade);
    row(ui, "Stride", |ui| fields::optional_number(ui, &mut legs.stride, "as the clips have it"));
    row(ui, "Direction", |ui| fields::number(ui, &mut legs.direction));
    lists::optional_amount(
        ui,
        "Lean",
        &mut legs.lean,
        ("by the number of legs", 1.0),
        lists::share,
    );
    row(ui, "Pelvis", |ui| joints.optional(ui, "Pelvis", &mut legs.pelvis));
    let text = "Name the legs, in place of finding them";
    if let Some(list) = lists::switch(ui, text, &mut legs.legs, || vec![limb.clone()]) {
        lists::items(
            ui,
            "leg",
            list,
            1,
            |_| limb,
            |ui, label, leg| {
                ui.vertical(|ui| {
                    for (joint, part) in leg.iter_mut().zip(["hip", "knee", "ankle"]) {
                        row(ui, part, |ui| joints.one(ui, &format!("{part} of {label}"), joint));
                    }
                });
            },
        );
    }
}

/// `usual` is the most that its type tips up and down, and the yaw at which it gives up.
fn turn(ui: &mut Ui, turn: &mut Turn, joints: &mut JointFields, point: String, usual: [f32; 3]) {
    row(ui, "Weight", |ui| fields::number(ui, &mut turn.weight));
    let mut has_target = turn.target.is_some();
    row(ui, "Turns", |ui| {
        fields::choice(ui, &mut has_target, &[(true, "to a point"), (false, "by angles")])
    });
    if has_target != turn.target.is_some() {
        (turn.target, turn.pitch) = (has_target.then_some(point), None);
        turn.yaw = (!has_target).then(Number::default);
    }
    if let Some(target) = &mut turn.target {
        row(ui, "Target", |ui| fields::text(ui, target));
    } else {
        row(ui, "Yaw", |ui| fields::optional_number(ui, &mut turn.yaw, "degrees to the right"));
        row(ui, "Pitch", |ui| fields::optional_number(ui, &mut turn.pitch, "degrees up"));
    }
    let names = joints.names().to_vec();
    let new = |chain: &[TurnJoint]| {
        let last =
            chain.last().map(|(TurnJoint::Plain(joint) | TurnJoint::Tuned { joint, .. })| &**joint);
        TurnJoint::Plain(next_joint(&names, last))
    };
    if turn.joints.is_empty() {
        ui.weak("It finds a humanoid's joints. List those of any other rig.");
    }
    lists::items(ui, "joint", &mut turn.joints, 0, new, |ui, label, link| {
        turn_joint(ui, label, link, joints)
    });
    row(ui, "Blocked by", |ui| fields::tags(ui, &mut turn.blocked_by));
    row(ui, "Smooth", |ui| fields::seconds(ui, &mut turn.smooth));
    row(ui, "Limit", |ui| lists::degrees(ui, &mut turn.limit));
    let limits = [("Up", &mut turn.up), ("Down", &mut turn.down), ("Give up", &mut turn.give_up)];
    for ((label, limit), usual) in limits.into_iter().zip(usual) {
        let mut shown = limit.unwrap_or(usual);
        row(ui, label, |ui| lists::degrees(ui, &mut shown));
        if shown != limit.unwrap_or(usual) {
            *limit = Some(shown);
        }
    }
}

fn turn_joint(ui: &mut Ui, label: &str, link: &mut TurnJoint, joints: &mut JointFields) {
    let (mut joint, mut tuning) = match link.clone() {
        TurnJoint::Plain(joint) => (joint, None),
        TurnJoint::Tuned { joint, share, smooth } => (joint, Some((share, smooth))),
    };
    ui.vertical(|ui| {
        ui.horizontal(|ui| {
            joints.one(ui, label, &mut joint);
            lists::switch(ui, "tune", &mut tuning, Default::default);
        });
        if let Some((share, smooth)) = &mut tuning {
            lists::optional_amount(ui, "Share", share, ("of what is left", 0.3), lists::share);
            lists::optional_amount(ui, "Own smooth", smooth, ("the step's", 0.1), fields::seconds);
        }
    });
    *link = match tuning {
        Some((share, smooth)) => TurnJoint::Tuned { joint, share, smooth },
        None => TurnJoint::Plain(joint),
    };
}

fn overrides(ui: &mut Ui, overrides: &mut Overrides, joints: &mut JointFields) {
    weight(ui, &mut overrides.weight, &mut overrides.fade);
    let spaces = [
        (OverrideSpace::World, "world"),
        (OverrideSpace::Mesh, "mesh"),
        (OverrideSpace::Local, "local"),
    ];
    row(ui, "Space", |ui| fields::choice(ui, &mut overrides.space, &spaces));
    let names = joints.names().to_vec();
    let new = |list: &[String]| next_joint(&names, list.last().map(String::as_str));
    change_names(&mut overrides.joints, |list| {
        lists::items(ui, "joint", list, 1, new, |ui, label, joint| joints.one(ui, label, joint))
    });
}

fn reach(
    ui: &mut Ui,
    reach: &mut Reach,
    joints: &mut JointFields,
    point: String,
    mut sockets: Vec<String>,
) {
    weight(ui, &mut reach.weight, &mut reach.fade);
    for (joint, label) in reach.joints.iter_mut().zip(["Shoulder", "Elbow", "Wrist"]) {
        row(ui, label, |ui| joints.one(ui, label, joint));
    }
    sockets.extend_from_slice(joints.names());
    let mut has_socket = reach.socket.is_some();
    row(ui, "Reaches", |ui| {
        fields::choice(ui, &mut has_socket, &[(false, "a point"), (true, "a socket")])
    });
    if has_socket != reach.socket.is_some() {
        reach.socket = has_socket.then(|| sockets.first().cloned().unwrap_or_default());
        (reach.target, reach.at) = ((!has_socket).then_some(point), None);
    }
    if let Some(socket) = &mut reach.socket {
        row(ui, "Socket", |ui| fields::pick(ui, socket, &sockets));
        let mut at = reach.at.unwrap_or_default();
        row(ui, "At", |ui| lists::vector(ui, "At", &mut at, 0.002));
        if at != reach.at.unwrap_or_default() {
            reach.at = Some(at);
        }
    } else {
        row(ui, "Target", |ui| {
            fields::optional_text(ui, &mut reach.target, "a point of the world")
        });
    }
    wrist(ui, &mut reach.rotation);
}

fn wrist(ui: &mut Ui, rotation: &mut ReachRotation) {
    let forms = [
        (ReachRotation::Aligned(false), "free"),
        (ReachRotation::Aligned(true), "aligned"),
        (ReachRotation::Angles([0.0; 3]), "angles"),
        (ReachRotation::Expression("vec(0, 0, 0)".into()), "driven"),
    ];
    row(ui, "Rotation", |ui| {
        for (form, label) in forms {
            let is_chosen = match form {
                ReachRotation::Aligned(_) => form == *rotation,
                _ => std::mem::discriminant(&form) == std::mem::discriminant(rotation),
            };
            if ui.selectable_label(is_chosen, label).clicked() && !is_chosen {
                *rotation = form;
            }
        }
    });
    match rotation {
        ReachRotation::Aligned(_) => {}
        ReachRotation::Angles(angles) => {
            row(ui, "Angles", |ui| lists::vector(ui, "Angles", angles, 0.5))
        }
        ReachRotation::Expression(text) => row(ui, "Angles", |ui| fields::text(ui, text)),
    }
}
