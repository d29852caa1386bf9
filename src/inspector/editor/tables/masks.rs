//! A mask as the tree of the rig's joints. They are clicked here, or on the character.

use std::collections::HashSet;

use egui::{Button, RichText, Ui};

use crate::asset::{JointId, Rig};
use crate::blueprint::Mask;
use crate::inspector::editor::edit_context::EditContext;
use crate::inspector::editor::{fields, lists, masks};
use crate::inspector::theme;

const INDENT: f32 = 12.0;

/// What a click on a joint does.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tool {
    #[default]
    Branch,
    Joint,
    Ramp,
}

#[derive(Clone, Default)]
struct State {
    tool: Tool,
    /// The first end of a ramp, until the second is clicked.
    ramp_start: Option<JointId>,
    folded: HashSet<JointId>,
}

pub fn show(ui: &mut Ui, edit_context: &mut EditContext, name: &str) {
    let (live, rig) = (edit_context.live, edit_context.live.asset.rig());
    let Some(before) = masks::resolved(edit_context.blueprint, &live.info.blueprint, name) else {
        return;
    };
    let id = ui.make_persistent_id(("mask", &live.info.name));
    let mut state: State = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let (mut mask, weights) = (before.clone(), masks::weights(rig, &before));
    ui.horizontal(|ui| state.tools(ui, weights.iter().all(|&weight| weight == 0.0)));

    let picker = &mut edit_context.place.joints;
    // A reload may have changed the rig.
    let is_there = |joint: &JointId| joint.index() < rig.len();
    state.ramp_start = state.ramp_start.filter(|joint| is_there(joint) && state.tool == Tool::Ramp);
    let (mut clicked, rows) = (picker.clicked.take().filter(is_there), rows(rig, &state.folded));
    (picker.takes_clicks, picker.marked) = (true, state.ramp_start);
    ui.spacing_mut().item_spacing.y = 0.0;
    let (area, height) =
        (egui::ScrollArea::both().auto_shrink(false), ui.spacing().interact_size.y);
    area.show_rows(ui, height, rows.len(), |ui, shown| {
        for row in &rows[shown] {
            let line = |ui: &mut Ui| state.row(ui, rig, &mut mask, row, weights[row.joint.index()]);
            let button = ui.push_id(row.joint.index(), |ui| ui.horizontal(line).inner).inner;
            clicked = button.clicked().then_some(row.joint).or(clicked);
            picker.marked = button.hovered().then_some(row.joint).or(picker.marked);
        }
    });
    if let Some(joint) = clicked {
        state.click(rig, &mut mask, joint, weights[joint.index()]);
    }
    picker.weights = Some(masks::weights(rig, &mask));
    if mask != before {
        edit_context.blueprint.masks.insert(name.into(), mask);
    }
    ui.data_mut(|data| data.insert_temp(id, state));
}

impl State {
    fn tools(&mut self, ui: &mut Ui, is_empty: bool) {
        let tools = [(Tool::Branch, "Branch"), (Tool::Joint, "Joint"), (Tool::Ramp, "Ramp")];
        fields::choice(ui, &mut self.tool, &tools);
        let help = match self.tool {
            Tool::Ramp if self.ramp_start.is_some() => "Now click the chain's other end.",
            Tool::Ramp => "Click both ends of a chain. Weight rises along it.",
            _ if is_empty => "It is empty, which is an error. Click a joint.",
            Tool::Branch => "A click turns a joint on or off, with all below it.",
            Tool::Joint => "A click turns one joint on or off.",
        };
        let colour = if is_empty && self.tool != Tool::Ramp { theme::LIT } else { theme::FAINT };
        ui.add(egui::Label::new(RichText::new(help).color(colour)).truncate());
    }

    /// Gives the button with the joint's name.
    fn row(
        &mut self,
        ui: &mut Ui,
        rig: &Rig,
        mask: &mut Mask,
        row: &Row,
        weight: f32,
    ) -> egui::Response {
        let (name, mut edited) = (rig.name(row.joint), weight);
        ui.name_inputs(format!("weight of {name}"), |ui| lists::share(ui, &mut edited));
        if edited != weight {
            masks::set_weight(rig, mask, row.joint, false, edited);
        }
        ui.add_space(INDENT * row.depth.min(40) as f32);
        let fold =
            Button::new(if self.folded.contains(&row.joint) { "+" } else { "−" }).frame(false);
        let fold = ui.add_visible(row.has_children, fold.min_size([INDENT, 0.0].into()));
        if fold.accessible_name(format!("fold {name}")).clicked() && !self.folded.remove(&row.joint)
        {
            self.folded.insert(row.joint);
        }
        let colour = if weight > 0.0 { theme::lit(weight) } else { theme::FAINT };
        let text = RichText::new(if name.is_empty() { "(no name)" } else { name }).color(colour);
        ui.add(Button::selectable(self.ramp_start == Some(row.joint), text))
            .accessible_name(format!("joint {name}"))
    }

    fn click(&mut self, rig: &Rig, mask: &mut Mask, joint: JointId, weight: f32) {
        if self.tool != Tool::Ramp {
            let toggled = f32::from(weight < 1.0);
            return masks::set_weight(rig, mask, joint, self.tool == Tool::Branch, toggled);
        }
        let is_done =
            self.ramp_start.is_some_and(|start| masks::set_ramp(rig, mask, [start, joint]));
        self.ramp_start = Some(joint).filter(|&joint| !is_done && self.ramp_start != Some(joint));
    }
}

struct Row {
    joint: JointId,
    depth: usize,
    has_children: bool,
}

/// Each joint before those below it, but for those below a `folded` one.
fn rows(rig: &Rig, folded: &HashSet<JointId>) -> Vec<Row> {
    let (mut children, mut waiting) = (vec![Vec::new(); rig.len()], Vec::new());
    for joint in rig.joints().rev() {
        match rig.parent(joint) {
            Some(parent) => children[parent.index()].push(joint),
            None => waiting.push((joint, 0)),
        }
    }
    let mut rows = Vec::new();
    while let Some((joint, depth)) = waiting.pop() {
        let below = &children[joint.index()];
        rows.push(Row { joint, depth, has_children: !below.is_empty() });
        waiting
            .extend(below.iter().filter(|_| !folded.contains(&joint)).map(|&own| (own, depth + 1)));
    }
    rows
}
