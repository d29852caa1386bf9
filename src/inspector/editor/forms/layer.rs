//! The form of a layer.

use egui::Ui;

use super::{FormAction, montage, order, title};
use crate::blueprint::{Layer, LayerBlend, LayerSpace};
use crate::inspector::editor::edit_context::{EditContext, Item};
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::references::{Table, fresh_name, layers_mut};
use crate::inspector::editor::{lists, masks};

pub const BLENDS: [(LayerBlend, &str); 2] =
    [(LayerBlend::Override, "override"), (LayerBlend::Additive, "additive")];

/// The row that chooses a mask, makes a new one or opens one. The mask is lit in the scene.
pub struct MaskField {
    names: Vec<String>,
    chosen: Option<String>,
    opens: bool,
}

impl MaskField {
    pub fn new(edit_context: &EditContext) -> Self {
        Self { names: Table::Masks.names(edit_context.blueprint), chosen: None, opens: false }
    }

    pub fn row(&mut self, ui: &mut Ui, mask: &mut Option<String>) {
        row(ui, "Mask", |ui| {
            fields::pick_optional(ui, mask, &self.names);
            if lists::small_button(ui, "New", "New mask") {
                *mask = Some(fresh_name("mask", |name| self.names.iter().any(|own| own == name)));
                self.opens = true;
            }
            self.opens |= mask.is_some() && lists::small_button(ui, "Open", "Open the mask");
        });
        self.chosen.clone_from(mask);
    }

    /// Does what the row could not while the form held the blueprint.
    pub fn finish(self, edit_context: &mut EditContext) {
        let (Some(name), live) = (self.chosen, edit_context.live) else { return };
        if self.opens {
            edit_context.place.is_new = !edit_context.blueprint.masks.contains_key(&name);
            edit_context.blueprint.masks.entry(name.clone()).or_default();
            edit_context.open_entry(Table::Masks, &name);
        }
        let mask = masks::resolved(edit_context.blueprint, &live.info.blueprint, &name);
        edit_context.place.joints.weights =
            mask.map(|mask| masks::weights(live.asset.rig(), &mask));
    }
}

pub fn show(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    node: &str,
    index: usize,
) -> Option<FormAction> {
    let (poses, slots) = (edit_context.pose_names(), Table::Slots.names(edit_context.blueprint));
    let mut masks = MaskField::new(edit_context);
    let layers = layers_mut(edit_context.blueprint, node)?;
    let layer = layers.get_mut(index)?;
    let form_action = title(ui, &format!("Layer {index}"));
    row(ui, "Name", |ui| fields::optional_text(ui, &mut layer.name, "that of its pose or slot"));
    row(ui, "Shows", |ui| shows(ui, layer, &poses, &slots));
    let slot = layer.slot.clone();
    let is_taken = |name: &str| slots.iter().any(|own| own == name);
    let renamed =
        slot.as_ref().and_then(|slot| row(ui, "Slot name", |ui| fields::name(ui, slot, is_taken)));
    row(ui, "Weight", |ui| fields::number(ui, &mut layer.weight));
    row(ui, "Fade", |ui| fields::seconds(ui, &mut layer.fade));
    masks.row(ui, &mut layer.mask);
    row(ui, "Blend", |ui| fields::choice(ui, &mut layer.blend, &BLENDS));
    let spaces = [(LayerSpace::Local, "local"), (LayerSpace::Mesh, "mesh")];
    row(ui, "Space", |ui| fields::choice(ui, &mut layer.space, &spaces));
    if let Some(to) = order(ui, layers, index) {
        edit_context.select(Item::Layer(node.into(), to));
    }
    if let Some(slot) = slot {
        montage::slot_options(ui, edit_context, &slot);
        if let Some(new) = renamed {
            Table::Slots.replace(edit_context.blueprint, &slot, Some(&new));
        }
    }
    masks.finish(edit_context);
    Some(form_action)
}

fn shows(ui: &mut Ui, layer: &mut Layer, poses: &[String], slots: &[String]) {
    if ui.selectable_label(layer.slot.is_none(), "pose").clicked() && layer.slot.take().is_some() {
        layer.pose = Some(String::new());
    }
    if ui.selectable_label(layer.slot.is_some(), "slot").clicked() && layer.pose.take().is_some() {
        layer.slot = Some(fresh_name("slot", |name| slots.iter().any(|own| own == name)));
    }
    match (&mut layer.slot, &mut layer.pose) {
        (Some(slot), _) => fields::pick(ui, slot, slots),
        (_, Some(pose)) => fields::pick(ui, pose, poses),
        _ => {}
    }
}
