//! Lays out a pose graph. Each place that names a node runs its own instance, so it is a tree: the
//! result is on the right, and each card starts level with the input that it feeds.

use std::collections::{HashMap, HashSet};

use crate::blueprint::{Blueprint, Layer, LayerBlend, LayerSpace, Node};
use egui::{Id, Pos2, Rect, Vec2, pos2, vec2};

use crate::inspector::editor::layout;
use crate::inspector::editor::references::{layers, pose_of};

pub const ROW: f32 = 18.0;
const ROOT_WIDTH: f32 = 290.0;
const WIDTH: f32 = 200.0;
const GAP: f32 = 44.0;
/// A tree no larger than this, in rows and in columns, is shown unfolded.
const UNFOLDED: (f32, usize) = (19.0, 3);
/// Nothing unfolds past this, whatever cycles and fans a blueprint has.
const MOST_CARDS: usize = 400;

/// A layer, state, case or stance.
pub struct Input {
    pub name: String,
    /// A short note that is shown beside its name.
    pub note: String,
    pub pose: String,
    pub slot: Option<String>,
}

pub struct Card {
    /// Tells it from other instances of its node.
    pub id: Id,
    pub name: String,
    /// What the layout calls it: the node that it feeds, its own name, and a number if those repeat.
    pub key: String,
    pub rect: Rect,
    pub inputs: Vec<Input>,
    pub is_unfolded: bool,
    /// The card and the input that it feeds.
    pub feeds: Option<(usize, usize)>,
}

impl Card {
    pub fn header(&self) -> Rect {
        self.rect.with_max_y(self.rect.min.y + ROW)
    }

    pub fn row(&self, index: usize) -> Rect {
        self.header().translate(vec2(0.0, ROW * (index + 1) as f32))
    }

    pub fn shown_inputs(&self) -> &[Input] {
        if self.is_unfolded { &self.inputs } else { &[] }
    }
}

pub fn inputs(blueprint: &Blueprint, node: &str) -> Vec<Input> {
    let input = |name: &str, pose: &str| Input {
        name: name.into(),
        note: String::new(),
        pose: pose.into(),
        slot: None,
    };
    if let Some(layers) = layers(blueprint, node) {
        return layers.iter().map(layer_input).collect();
    }
    match (blueprint.nodes.get(node), node.strip_prefix('@')) {
        (Some(Node::Select(select)), _) => {
            let cases = select.cases.iter().map(|(case, pose)| input(case, pose));
            cases.chain([input("default", select.default.as_deref().unwrap_or(""))]).collect()
        }
        (Some(Node::StateMachine(machine)), _) => {
            machine.states.iter().map(|(name, state)| input(name, pose_of(state))).collect()
        }
        (None, Some(link)) => {
            let stances = blueprint.stances.iter();
            stances
                .filter_map(|(name, stance)| Some(input(name, stance.poses.get(link)?)))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn layer_input(layer: &Layer) -> Input {
    let notes = [
        layer.slot.as_ref().map(|_| "slot"),
        (layer.blend == LayerBlend::Additive).then_some("additive"),
        (layer.space == LayerSpace::Mesh).then_some("mesh space"),
        layer.mask.as_deref(),
    ];
    Input {
        name: layer
            .name
            .as_ref()
            .or(layer.pose.as_ref())
            .or(layer.slot.as_ref())
            .cloned()
            .unwrap_or_default(),
        note: notes.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        pose: layer.pose.clone().unwrap_or_default(),
        slot: layer.slot.clone(),
    }
}

/// The cards of `root`, itself first, then those of the `spare` nodes that feed nothing. The cards
/// in `toggled` are folded or unfolded against the default.
pub fn lay_out(
    blueprint: &Blueprint,
    root: &str,
    spare: &[String],
    toggled: &HashSet<Id>,
) -> Vec<Card> {
    let grow = |unfolds, toggled| {
        let mut tree = Tree { blueprint, toggled, unfolds, cards: Vec::new(), bottoms: Vec::new() };
        tree.place(root, Id::NULL, 0, 0.0, None);
        tree
    };
    let untouched = HashSet::new();
    let whole = grow(true, &untouched).bottoms;
    let is_small =
        whole.len() <= UNFOLDED.1 && whole.iter().all(|&bottom| bottom <= UNFOLDED.0 * ROW);
    let mut tree = grow(is_small, toggled);
    for name in spare {
        let top = tree.bottoms.get(1).map_or(0.0, |bottom| bottom + ROW / 2.0);
        tree.place(name, Id::NULL.with(name), 1, top, None);
    }
    move_as_put(&mut tree.cards, blueprint, root);
    tree.cards
}

/// Moves cards to where the user has put them. Those that feed a card move with it.
fn move_as_put(cards: &mut [Card], blueprint: &Blueprint, page: &str) {
    let (mut shifts, mut counts) = (vec![Vec2::ZERO], HashMap::<String, usize>::new());
    for index in 1..cards.len() {
        let (name, fed) = (&cards[index].name, cards[index].feeds.map(|feeds| feeds.0));
        let stem = fed.map_or(name.clone(), |fed| format!("{}/{name}", cards[fed].name));
        let count = *counts.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
        let key = if count == 1 { stem } else { format!("{stem}/#{count}") };
        // A card that was placed before it was wired stays there.
        let unwired = layout::get(blueprint, page, name)
            .filter(|_| cards[..index].iter().all(|own| own.name != *name));
        let put = layout::get(blueprint, page, &key).or(unwired);
        let shift = put.map_or(shifts[fed.unwrap_or(0)], |at| at - cards[index].rect.min);
        (cards[index].key, cards[index].rect) = (key, cards[index].rect.translate(shift));
        shifts.push(shift);
    }
}

struct Tree<'a> {
    blueprint: &'a Blueprint,
    toggled: &'a HashSet<Id>,
    unfolds: bool,
    cards: Vec<Card>,
    /// How far down each column is filled.
    bottoms: Vec<f32>,
}

impl Tree<'_> {
    fn place(
        &mut self,
        name: &str,
        id: Id,
        column: usize,
        top: f32,
        feeds: Option<(usize, usize)>,
    ) {
        self.bottoms.resize(self.bottoms.len().max(column + 1), 0.0);
        let inputs = inputs(self.blueprint, name);
        let is_wanted = column == 0 || self.unfolds != self.toggled.contains(&id);
        let is_unfolded = is_wanted && self.cards.len() < MOST_CARDS;
        let poses: Vec<String> =
            inputs.iter().filter(|_| is_unfolded).map(|input| input.pose.clone()).collect();
        let corner: Pos2 = pos2(-(WIDTH + GAP) * column as f32, top.max(self.bottoms[column]));
        let size =
            vec2(if column == 0 { ROOT_WIDTH } else { WIDTH }, ROW * (1 + poses.len()) as f32);
        let rect = Rect::from_min_size(corner, size);
        self.bottoms[column] = rect.max.y + if poses.is_empty() { 0.0 } else { 6.0 };
        let index = self.cards.len();
        self.cards.push(Card {
            id,
            name: name.into(),
            key: String::new(),
            rect,
            inputs,
            is_unfolded,
            feeds,
        });
        for (input, pose) in poses.iter().enumerate().filter(|(_, pose)| !pose.is_empty()) {
            let top = self.cards[index].row(input).min.y;
            self.place(pose, id.with(input), column + 1, top, Some((index, input)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfolded_cards_never_overlap_and_a_cycle_ends() {
        let text = r#"
            format = 1
            layers = [{ pose = "a" }, { pose = "b" }, { slot = "top" }]
            nodes.a = { type = "select", input = "x", cases = { true = "b", false = "a" } }
            nodes.b = { type = "layers", layers = [{ pose = "Idle" }, { pose = "Wave" }] }"#;
        let blueprint = Blueprint::parse(text, "cycle.toml").unwrap();
        let mut toggled = HashSet::new();
        for _ in 0..3 {
            let cards = lay_out(&blueprint, "", &[], &toggled);
            toggled.extend(cards.iter().map(|card| card.id));
        }
        let cards = lay_out(&blueprint, "", &["spare".into()], &toggled);
        assert!(cards.len() > 10);
        for (index, card) in cards.iter().enumerate() {
            assert!(
                cards[..index].iter().all(|other| !other.rect.shrink(0.1).intersects(card.rect))
            );
        }
    }
}
