//! The forms of montages and of their slots.

use egui::{DragValue, Ui};
use indexmap::IndexSet;

use super::layer::{BLENDS, MaskField};
use crate::blueprint::{
    Blueprint, InterruptedBy, Interruption, Montage, RootMotionPolicy, Slot, Variable, Warp,
};
use crate::inspector::editor::edit_context::{EditContext, Page};
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::inherited;
use crate::inspector::editor::lists::{self, or_none};
use crate::inspector::editor::references::{Table, all_layers_mut, group_of};

pub fn show(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let (clips, mut masks) = (or_none(&edit_context.clip_names()), MaskField::new(edit_context));
    let blueprint = &mut *edit_context.blueprint;
    let (slots, point) = (Table::Slots.names(blueprint), first_vector(blueprint));
    let others = Vec::from_iter(blueprint.montages.keys().chain(blueprint.sets.keys()).cloned());
    let montage = blueprint.montages.get_mut(name)?;
    let opened = row(ui, "Clip", |ui| {
        lists::names(ui, "Clip", &mut montage.clip, &clips);
        let first = montage.clip.as_slice().first().filter(|clip| !clip.is_empty());
        first.filter(|_| lists::small_button(ui, "Open", "Open the clip")).cloned()
    });
    row(ui, "Slot", |ui| fields::pick(ui, &mut montage.slot, &slots));
    masks.row(ui, &mut montage.mask);
    blend(ui, montage);
    playback(ui, montage);
    ui.separator();
    rules(ui, montage, &others);
    ui.separator();
    motion(ui, montage, point);
    row(ui, "Cause", |ui| fields::optional_text(ui, &mut montage.cause, "a word for traces"));
    masks.finish(edit_context);
    opened.into_iter().for_each(|clip| edit_context.place.open(Page::Clips(Some(clip))));
    Some(())
}

/// An expression for a new field that needs a point of the world.
pub fn first_vector(blueprint: &Blueprint) -> String {
    let mut vectors = blueprint.variables.iter().filter(|own| matches!(own.1, Variable::Vector(_)));
    vectors.next().map_or("position + facing".into(), |own| own.0.clone())
}

pub fn fades(ui: &mut Ui, blend_in: &mut f32, blend_out: &mut f32) {
    for (label, value) in [("in", blend_in), ("out", blend_out)] {
        ui.label(label);
        ui.name_inputs(format!("Blend {label}"), |ui| fields::seconds(ui, value));
    }
}

fn blend(ui: &mut Ui, montage: &mut Montage) {
    row(ui, "Blend", |ui| {
        let mut is_inertial = montage.inertialize.is_some();
        fields::choice(ui, &mut is_inertial, &[(false, "crossfade"), (true, "inertialize")]);
        match (is_inertial, montage.inertialize) {
            (true, None) => {
                montage.inertialize = Some(montage.blend_in.max(montage.blend_out));
                (montage.blend_in, montage.blend_out) = (0.0, 0.0);
            }
            (false, Some(time)) => {
                (montage.blend_in, montage.blend_out, montage.inertialize) = (time, time, None);
            }
            _ => {}
        }
        montage.inertialize.iter_mut().for_each(|time| fields::seconds(ui, time));
    });
    if montage.inertialize.is_none() {
        row(ui, "Fades", |ui| fades(ui, &mut montage.blend_in, &mut montage.blend_out));
        fields::curve(ui, &mut montage.curve);
    }
}

fn playback(ui: &mut Ui, montage: &mut Montage) {
    row(ui, "Weight", |ui| lists::share(ui, &mut montage.weight));
    row(ui, "Speed", |ui| ui.add(fields::amount(&mut montage.speed, -1e9, 0.01)));
    row(ui, "Start", |ui| fields::seconds(ui, &mut montage.start));
    row(ui, "Repeat", |ui| {
        let times = DragValue::new(&mut montage.repeat).range(1..=u32::MAX).speed(0.05);
        ui.add_enabled(!montage.looping, times.clamp_existing_to_range(false));
        ui.checkbox(&mut montage.looping, "looping");
        ui.checkbox(&mut montage.hold, "hold").on_hover_text("Keeps its last frame");
    });
    lists::optional_amount(
        ui,
        "Duration",
        &mut montage.duration,
        ("no limit", 1.0),
        fields::seconds,
    );
}

fn rules(ui: &mut Ui, montage: &mut Montage, others: &[String]) {
    row(ui, "When", |ui| fields::optional_text(ui, &mut montage.when, "only on request"));
    row(ui, "While", |ui| fields::optional_text(ui, &mut montage.during, "always"));
    row(ui, "Blocked by", |ui| fields::tags(ui, &mut montage.blocked_by));
    row(ui, "Tags", |ui| fields::tags(ui, &mut montage.tags));
    row(ui, "Priority", |ui| ui.add(DragValue::new(&mut montage.priority).speed(0.05)));
    let before =
        if let InterruptedBy::Rank(rank) = montage.interrupted_by { Some(rank) } else { None };
    let ranks = [
        (Some(Interruption::Equal), "equal"),
        (Some(Interruption::Higher), "higher"),
        (Some(Interruption::Nothing), "nothing"),
        (None, "these"),
    ];
    let mut rank = before;
    row(ui, "Yields to", |ui| fields::choice(ui, &mut rank, &ranks));
    if rank != before {
        montage.interrupted_by =
            rank.map_or(InterruptedBy::Montages(Vec::new()), InterruptedBy::Rank);
    }
    if let InterruptedBy::Montages(names) = &mut montage.interrupted_by {
        row(ui, "  montages", |ui| lists::picks(ui, "Interrupted by", names, &or_none(others)));
    }
}

fn motion(ui: &mut Ui, montage: &mut Montage, point: String) {
    let policies = [
        (RootMotionPolicy::Blend, "blend"),
        (RootMotionPolicy::Own, "own"),
        (RootMotionPolicy::Ignore, "ignore"),
    ];
    row(ui, "Root motion", |ui| {
        fields::choice(ui, &mut montage.root_motion, &policies);
        lists::switch(ui, "warp", &mut montage.warp, || Warp::new(point));
    });
    let Some(warp) = &mut montage.warp else { return };
    row(ui, "Target", |ui| fields::text(ui, &mut warp.target));
    row(ui, "Facing", |ui| fields::optional_number(ui, &mut warp.facing, "as the clip turns"));
    lists::optional_amount(ui, "Warp from", &mut warp.from, ("its start", 0.0), fields::seconds);
    lists::optional_amount(ui, "Warp to", &mut warp.to, ("its end", 0.5), fields::seconds);
    lists::optional_amount(
        ui,
        "Furthest",
        &mut warp.max_distance,
        ("no limit", 4.0),
        |ui, distance| {
            ui.add(fields::amount(distance, 0.0, 0.02));
        },
    );
}

/// A slot's options, and the mask and blend of its first layer.
pub fn slot(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    slot_options(ui, edit_context, name);
    let mut masks = MaskField::new(edit_context);
    let layer =
        all_layers_mut(edit_context.blueprint).find(|layer| layer.slot.as_deref() == Some(name))?;
    masks.row(ui, &mut layer.mask);
    row(ui, "Blend", |ui| fields::choice(ui, &mut layer.blend, &BLENDS));
    masks.finish(edit_context);
    Some(())
}

pub fn slot_options(ui: &mut Ui, edit_context: &mut EditContext, name: &str) {
    let path = inherited::path_of(["slots", name]);
    let is_inherited = inherited::source(edit_context.inheritance, &path).is_some();
    let blueprint = &mut *edit_context.blueprint;
    let slots = Table::Slots.names(blueprint);
    let groups = slots.iter().map(|slot| group_of(blueprint, slot)).filter(|group| *group != name);
    let groups: IndexSet<String> = groups.map(String::from).collect();
    let before = blueprint.slots.get(name).cloned().unwrap_or_default();
    let mut slot = before.clone();
    row(ui, "Group", |ui| {
        fields::pick_optional(ui, &mut slot.group, &groups);
        fields::optional_text(ui, &mut slot.group, "its own");
    });
    row(ui, "Time scale", |ui| fields::number(ui, &mut slot.time_scale));
    if slot != before && slot == Slot::default() && !is_inherited {
        blueprint.slots.shift_remove(name);
    } else if slot != before {
        blueprint.slots.insert(name.into(), slot);
    }
}
