//! The forms of a clip, of its curves and of their keys.

use egui::{Button, Ui};

use super::{FormAction, title};
use crate::blueprint::{Additive, Clip, ClipCurve, ClipRootMotion, Marks, Measure, Reference};
use crate::inspector::editor::edit_context::{EditContext, Item, Page};
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::joints::JointFields;
use crate::inspector::editor::references::{fresh_name, rename_key};
use crate::inspector::editor::rounding::{round_step, snap};
use crate::inspector::editor::timeline::simplified;

const MEASURES: [(Measure, &str); 7] = [
    (Measure::Speed, "speed"),
    (Measure::Height, "height"),
    (Measure::Contact, "contact"),
    (Measure::Distance, "distance"),
    (Measure::X, "x"),
    (Measure::Y, "y"),
    (Measure::Z, "z"),
];

/// What is selected of a clip, other than a mark.
#[derive(Clone, Debug, PartialEq)]
pub enum ClipPart {
    Whole,
    Curve(String),
    Key(String, usize),
}

impl<'a> EditContext<'a> {
    /// The keys that a curve of a joint's motion stands for.
    pub fn measured_curve(&self, clip: &str, curve: &str) -> &'a [[f32; 2]] {
        let clip = self.checker.measured(self.live).clips.get(clip);
        clip.and_then(|clip| clip.curves.get(curve)).map_or(&[], ClipCurve::keys)
    }

    /// Drops an entry that an edit has emptied, unless the running blueprint has it too.
    fn tidy_clip(&mut self, clip: &str) {
        if self.blueprint.clips.get(clip) == Some(&Clip::default())
            && !self.live.info.blueprint.clips.contains_key(clip)
        {
            self.blueprint.clips.shift_remove(clip);
        }
    }
}

pub fn show(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    clip: &str,
    part: &ClipPart,
) -> Option<FormAction> {
    match part {
        ClipPart::Whole => Some(whole(ui, edit_context, clip)),
        ClipPart::Curve(name) => curve(ui, edit_context, clip, name),
        ClipPart::Key(name, index) => key(ui, edit_context, clip, name, *index),
    }
}

pub fn delete(edit_context: &mut EditContext, clip: &str, part: &ClipPart) {
    let Some(entry) = edit_context.blueprint.clips.get_mut(clip) else { return };
    match part {
        // An animation of the model cannot be deleted, but a copy of one can.
        ClipPart::Whole => {
            if let Some(animation) = entry.animation.clone() {
                edit_context.blueprint.clips.shift_remove(clip);
                edit_context.place.open(Page::Clips(Some(animation)));
            }
        }
        ClipPart::Curve(name) => drop(entry.curves.shift_remove(name)),
        ClipPart::Key(name, index) => {
            if let Some(ClipCurve::Keys(keys)) = entry.curves.get_mut(name)
                && keys.len() > 1.max(*index)
            {
                keys.remove(*index);
            }
        }
    }
    edit_context.tidy_clip(clip);
}

fn whole(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> FormAction {
    let before = edit_context.blueprint.clips.get(name).cloned().unwrap_or_default();
    let (mut clip, clips) = (before.clone(), edit_context.clip_names());
    let form_action = match &clip.animation {
        Some(animation) => title(ui, &format!("{name}, a copy of {animation}")),
        None => {
            ui.strong(name);
            FormAction::Keep
        }
    };
    row(ui, "Mirror", |ui| ui.checkbox(&mut clip.mirror, "swaps left and right"));
    additive(ui, &mut clip.additive, name, &clips);
    if clip.additive.is_some() {
        if before.additive.is_none() {
            clip.root_motion = clip.root_motion.and(Some(ClipRootMotion::Enabled(false)));
        }
        let options = [(false, "its live pose"), (true, "the rest pose")];
        row(ui, "Preview on", |ui| {
            fields::choice(ui, &mut edit_context.preview.adds_to_rest, &options)
        });
    }
    if clip.additive.is_none()
        && (edit_context.blueprint.root_motion.is_some() || clip.root_motion.is_some())
    {
        let mut is_taken_out = clip.root_motion != Some(ClipRootMotion::Enabled(false));
        if row(ui, "Root motion", |ui| ui.checkbox(&mut is_taken_out, "moves the character"))
            .changed()
        {
            clip.root_motion = match is_taken_out {
                true => own_root_motion(edit_context, name),
                false => Some(ClipRootMotion::Enabled(false)),
            };
        }
    }
    if clip != before {
        edit_context.blueprint.clips.insert(name.into(), clip.clone());
        edit_context.tidy_clip(name);
    }
    ui.separator();
    copy(ui, edit_context, name, &clip);
    form_action
}

/// What a clip must say to have root motion: the table that it had, or where the blueprint names no
/// joint for all clips, another clip's.
fn own_root_motion(edit_context: &EditContext, name: &str) -> Option<ClipRootMotion> {
    let running = &edit_context.live.info.blueprint.clips;
    let others = running.values().filter(|_| edit_context.blueprint.root_motion.is_none());
    let mut said = running.get(name).into_iter().chain(others).flat_map(|clip| &clip.root_motion);
    said.find(|own| matches!(own, ClipRootMotion::From { .. })).cloned()
}

fn additive(ui: &mut Ui, additive: &mut Option<Additive>, name: &str, clips: &[String]) {
    let references = [
        ("no", None),
        ("first frame", Some(Reference::FirstFrame)),
        ("rest", Some(Reference::Rest)),
        ("a clip", Some(Reference::pose(name, 0.0))),
    ];
    let sort = |reference: Option<&Reference>| reference.map(std::mem::discriminant);
    row(ui, "Additive", |ui| {
        for (label, reference) in references {
            let is_chosen =
                sort(reference.as_ref()) == sort(additive.as_ref().map(|own| &own.reference));
            let button = ui.selectable_label(is_chosen, label);
            if button.on_hover_text("The pose that is subtracted from it").clicked() && !is_chosen {
                *additive = reference.map(|reference| Additive { reference });
            }
        }
    });
    if let Some(Additive { reference: Reference::Pose { clip, at } }) = additive {
        row(ui, "Reference", |ui| fields::pick(ui, clip, clips));
        row(ui, "At", |ui| fields::seconds(ui, at));
    }
}

/// Makes another entry for the same animation, so that it can be used in two ways.
fn copy(ui: &mut Ui, edit_context: &mut EditContext, name: &str, clip: &Clip) {
    let (id, taken) = (ui.make_persistent_id("copy"), edit_context.pose_names());
    let is_taken = |name: &str| taken.iter().any(|other| other == name);
    let mut wanted: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let typed = row(ui, "Copy's name", |ui| fields::name(ui, &wanted, is_taken));
    wanted = typed.unwrap_or(wanted);
    let mut copy = Clip { animation: clip.animation.clone().or(Some(name.into())), ..clip.clone() };
    let sort = row(ui, "Copy it", |ui| {
        let sorts =
            ["mirrored", "additive", "copy"].into_iter().zip(["Mirrored", "Additive", "As it is"]);
        sorts
            .filter(|(sort, label)| {
                ui.add(Button::new(*label)).accessible_name(format!("Make {sort}")).clicked()
            })
            .last()
    });
    if let Some((sort, _)) = sort {
        if sort == "mirrored" {
            copy.mirror = !clip.mirror;
            // With none of its own, it follows those of the animation's entry.
            copy.markers = if clip.animation.is_none() && copy.mirror {
                Marks::default()
            } else {
                copy.markers
            };
        } else if sort == "additive" {
            (copy.additive, copy.root_motion) = (Some(copy.additive.unwrap_or_default()), None);
        }
        let stem = Some(std::mem::take(&mut wanted)).filter(|it| !it.is_empty());
        let new = fresh_name(
            &stem.unwrap_or(format!("{}_{sort}", name.trim_start_matches('#'))),
            is_taken,
        );
        edit_context.blueprint.clips.insert(new.clone(), copy);
        edit_context.place.open(Page::Clips(Some(new)));
    }
    ui.data_mut(|data| data.insert_temp(id, wanted));
}

fn curve(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    clip: &str,
    name: &str,
) -> Option<FormAction> {
    let (measured, rig) = (edit_context.measured_curve(clip, name), edit_context.live.asset.rig());
    let duration = edit_context.duration(clip).unwrap_or(f32::MAX);
    let curves = &mut edit_context.blueprint.clips.get_mut(clip)?.curves;
    curves.get(name)?;
    let form_action = title(ui, &format!("A curve of {clip}"));
    let usual = edit_context.checker.words.curves();
    let renamed =
        row(ui, "Name", |ui| fields::name_among(ui, name, usual, |name| curves.contains_key(name)));
    if let ClipCurve::Motion { joint, measure } = &mut curves[name] {
        let mut joints = JointFields::new(rig, &mut edit_context.place.joints);
        row(ui, "Joint", |ui| joints.one(ui, "Joint", joint));
        row(ui, "Measure", |ui| ui.horizontal_wrapped(|ui| fields::choice(ui, measure, &MEASURES)));
        let button = ui.add_enabled(!measured.is_empty(), Button::new("Turn into keys"));
        if button.on_hover_text("Keys can be edited, but no longer follow the animation").clicked()
        {
            curves[name] = ClipCurve::Keys(rounded(measured, duration));
        }
    } else {
        ui.weak(
            "Drag across its lane to draw. Double-click to add a key, and drag one to move it.",
        );
    }
    if let Some(new) = renamed {
        rename_key(curves, name, &new);
        edit_context.select(Item::Clip(clip.into(), ClipPart::Curve(new)));
    }
    Some(form_action)
}

/// Few keys with short numbers, for a curve that was measured in every frame.
fn rounded(measured: &[[f32; 2]], duration: f32) -> Vec<[f32; 2]> {
    let (least, most) = measured
        .iter()
        .fold((f32::MAX, f32::MIN), |(least, most), key| (key[1].min(least), key[1].max(most)));
    let step = round_step(least.abs().max(most.abs()).max(1e-6), 1000.0);
    // A constant has only the noise of measuring, which is not worth keys.
    let keys = simplified(measured, (most - least).max(step as f32 * 10.0));
    keys.into_iter()
        .map(|[time, value]| [snap(time, 1e-3).min(duration), snap(value, step)])
        .collect()
}

fn key(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    clip: &str,
    name: &str,
    index: usize,
) -> Option<FormAction> {
    let ClipCurve::Keys(keys) = edit_context.blueprint.clips.get_mut(clip)?.curves.get_mut(name)?
    else {
        return None;
    };
    let [mut time, mut value] = *keys.get(index)?;
    let form_action = title(ui, &format!("A key of {name}"));
    row(ui, "At", |ui| fields::seconds(ui, &mut time));
    row(ui, "Value", |ui| ui.add(fields::amount(&mut value, -1e9, 0.01)));
    if time != keys[index][0] {
        let earliest = index.checked_sub(1).map_or(0.0, |before| keys[before][0]);
        time = time.min(keys.get(index + 1).map_or(f32::MAX, |next| next[0])).max(earliest);
    }
    keys[index] = [time, value];
    Some(form_action)
}
