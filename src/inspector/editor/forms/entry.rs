//! The forms of the entries of tables, and of the tables that are one entry.

use egui::Ui;

use super::{FormAction, montage, title_with};
use crate::blueprint::{Blueprint, IdleBreaks, Linking, Pulse, Variable};
use crate::inspector::editor::edit_context::{EditContext, Item};
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::joints::JointFields;
use crate::inspector::editor::lists::{self, or_none};
use crate::inspector::editor::masks;
use crate::inspector::editor::references::{Table, change_names};
use crate::inspector::editor::tables::{curve_names, play_button};

pub fn show(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    table: Table,
    name: &str,
) -> Option<FormAction> {
    table.names(edit_context.blueprint).iter().find(|own| *own == name)?;
    let title = table.noun()[..1].to_uppercase() + &table.noun()[1..];
    let form_action = title_with(ui, &title, |ui| match table {
        Table::Montages => play_button(ui, edit_context, name, true),
        Table::Slots => drop(ui.weak("with its layers and montages")),
        _ => {}
    });
    let is_new = std::mem::take(&mut edit_context.place.is_new);
    let is_taken = |name: &str| table.is_taken(edit_context.blueprint, name);
    let renamed = row(ui, "Name", |ui| fields::entry_name(ui, name, is_new, is_taken));
    match table {
        Table::Montages => montage::show(ui, edit_context, name),
        Table::Slots => montage::slot(ui, edit_context, name),
        Table::Masks => mask(ui, edit_context, name),
        Table::Stances => stance(ui, edit_context, name),
        Table::Weapons => None,
        Table::Profiles => profile(ui, edit_context, name),
        Table::Variants => variant(ui, edit_context, name),
        Table::Sockets => socket(ui, edit_context, name),
        Table::Expressions => expression(ui, edit_context, name),
    };
    if let Some(new) = renamed {
        // `"auto"` goes by the mask's name.
        let running = &edit_context.live.info.blueprint;
        let mask = masks::resolved(edit_context.blueprint, running, name);
        if let Some(mask) = mask.filter(|_| table == Table::Masks) {
            edit_context.blueprint.masks[name] = mask;
        }
        table.replace(edit_context.blueprint, name, Some(&new));
        edit_context.select(Item::Entry(table, new));
    }
    Some(form_action)
}

/// Shows how the mask is written, so that a name which the rig lacks can be taken out.
fn mask(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let mask = edit_context.blueprint.masks.get_mut(name)?;
    let chips = |ui: &mut Ui, label: &str, names: &mut Vec<String>| {
        let line = |ui: &mut Ui| {
            names.retain(|own| {
                !lists::small_button(ui, &format!("{own} ×"), &format!("Remove {own} from {label}"))
            })
        };
        row(ui, label, |ui| ui.horizontal_wrapped(line));
    };
    for (label, names) in [
        ("Branches", &mut mask.from),
        ("Joints", &mut mask.joints),
        ("Left out", &mut mask.exclude),
    ] {
        change_names(names, |names| chips(ui, label, names));
    }
    let mut ramp = Vec::from_iter(mask.ramp.as_ref().map(|ends| ends.join(" to ")));
    chips(ui, "Rises from", &mut ramp);
    mask.ramp.take_if(|_| ramp.is_empty());
    let mut weighted: Vec<String> = mask.weights.keys().cloned().collect();
    chips(ui, "Weighted", &mut weighted);
    mask.weights.retain(|name, _| weighted.contains(name));
    Some(())
}

fn stance(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let (clips, stances) =
        (or_none(&edit_context.clip_names()), &mut edit_context.blueprint.stances);
    let descends = |stance: &str| {
        let lineage =
            std::iter::successors(Some(stance), |own| stances.get(*own)?.parent.as_deref());
        lineage.take(stances.len()).any(|own| own == name)
    };
    let parents: Vec<String> = stances.keys().filter(|own| !descends(own)).cloned().collect();
    let stance = stances.get_mut(name)?;
    row(ui, "Parent", |ui| fields::pick_optional(ui, &mut stance.parent, &parents));
    lists::names_row(ui, "Fidgets", &mut stance.fidgets, &clips);
    Some(())
}

fn profile(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let clips = or_none(&edit_context.clip_names());
    let profile = edit_context.blueprint.profiles.get_mut(name)?;
    lists::names_row(ui, "Fidgets", &mut profile.fidgets, &clips);
    lists::names_row(ui, "If armed", &mut profile.armed_fidgets, &clips);
    Some(())
}

fn variant(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let meshes = edit_context.live.character.mesh_names();
    let meshes: indexmap::IndexSet<String> =
        [""].into_iter().chain(meshes).map(String::from).collect();
    let Blueprint { variants, profiles, .. } = &mut *edit_context.blueprint;
    let variant = variants.get_mut(name)?;
    row(ui, "Profile", |ui| fields::pick_optional(ui, &mut variant.profile, profiles.keys()));
    row(ui, "Tint", |ui| variant.tint.iter_mut().for_each(|channel| lists::share(ui, channel)));
    row(ui, "Scale", |ui| ui.add(fields::amount(&mut variant.scale, 0.01, 0.005)));
    row(ui, "Style", |ui| fields::tags(ui, &mut variant.style));
    lists::names_row(ui, "Meshes", &mut variant.meshes, &Vec::from_iter(meshes));
    Some(())
}

fn socket(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let (asset, socket) = (edit_context.live.asset, edit_context.blueprint.sockets.get_mut(name)?);
    let mut joints = JointFields::new(asset.rig(), &mut edit_context.place.joints);
    row(ui, "Joint", |ui| joints.one(ui, "Joint", &mut socket.joint));
    row(ui, "At", |ui| lists::vector(ui, "At", &mut socket.at, 0.002));
    row(ui, "Rotation", |ui| lists::vector(ui, "Rotation", &mut socket.rotation, 0.5));
    edit_context.place.joints.socket = Some(socket.clone());
    Some(())
}

fn expression(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let curves = curve_names(edit_context);
    let expression = edit_context.blueprint.face.as_mut()?.expressions.get_mut(name)?;
    lists::keyed(
        ui,
        "curve",
        &mut expression.curves,
        &curves,
        |_| 1.0,
        |ui, _, weight| lists::share(ui, weight),
    );
    ui.checkbox(&mut expression.blink, "The eyes go on blinking");
    let new =
        || Pulse { curve: curves.first().cloned().unwrap_or_default(), weight: 1.0, rate: 1.0 };
    if let Some(pulse) = lists::switch(ui, "A curve pulses", &mut expression.pulse, new) {
        row(ui, "Pulse", |ui| fields::pick(ui, &mut pulse.curve, &curves));
        row(ui, "Up to", |ui| lists::share(ui, &mut pulse.weight));
        row(ui, "Pulse rate", |ui| lists::rate(ui, &mut pulse.rate));
    }
    Some(())
}

pub fn linking(ui: &mut Ui, blueprint: &mut Blueprint) -> FormAction {
    let before = blueprint.linking.clone().unwrap_or_default();
    let mut linking: Linking = before.clone();
    let tags = blueprint.variables.iter().filter(|own| matches!(own.1, Variable::Tag(_)));
    ui.strong("How a stance is chosen");
    row(ui, "Default", |ui| {
        fields::pick_optional(ui, &mut linking.default, blueprint.stances.keys())
    });
    row(ui, "Weapon", |ui| fields::pick_optional(ui, &mut linking.weapon, tags.map(|own| own.0)));
    row(ui, "Drawn", |ui| fields::optional_text(ui, &mut linking.drawn, "always"));
    let shown = linking.crossfade.or(linking.inertialize.is_none().then_some(0.2));
    let mut crossfade = shown;
    fields::blend(ui, &mut crossfade, &mut linking.curve, &mut linking.inertialize);
    if crossfade != shown {
        linking.crossfade = crossfade;
    }
    if linking != before {
        blueprint.linking = Some(linking);
    }
    FormAction::Keep
}

pub fn idle_breaks(ui: &mut Ui, edit_context: &mut EditContext) -> FormAction {
    let (clips, slots) =
        (or_none(&edit_context.clip_names()), Table::Slots.names(edit_context.blueprint));
    let new =
        || IdleBreaks { slot: slots.first().cloned().unwrap_or_default(), ..IdleBreaks::default() };
    let breaks = &mut edit_context.blueprint.idle_breaks;
    if let Some(breaks) = lists::switch(ui, "Fidgets while left standing", breaks, new) {
        row(ui, "Slot", |ui| fields::pick(ui, &mut breaks.slot, &slots));
        row(ui, "While", |ui| fields::optional_text(ui, &mut breaks.during, "always"));
        row(ui, "Armed", |ui| {
            fields::optional_text(ui, &mut breaks.armed, "while a weapon is drawn")
        });
        row(ui, "Wait", |ui| fields::seconds(ui, &mut breaks.wait));
        row(ui, "Spread", |ui| fields::seconds(ui, &mut breaks.spread));
        row(ui, "Blend", |ui| montage::fades(ui, &mut breaks.blend_in, &mut breaks.blend_out));
        lists::names_row(ui, "Fidgets", &mut breaks.clips, &clips);
    }
    FormAction::Keep
}
