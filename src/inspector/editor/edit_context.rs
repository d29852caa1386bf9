//! What every page and form of the editor works on.

use std::collections::HashMap;

use super::checker::Checker;
use super::forms::ClipPart;
use super::joints::JointPicker;
use super::marks::Track;
use super::preview::Preview;
use super::references::{TOP, Table};
use super::tables::Section;
use crate::blueprint::Blueprint;
use crate::inspector::document::{Inheritance, Step};
use crate::inspector::live::Live;

/// A page of the editor, which fills the canvas.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Page {
    /// A node, a linked pose, or the top stack of layers.
    Node(String),
    /// One clip's timeline, and those of the clips that are playing.
    Clips(Option<String>),
    EventGraph,
    Section(Section),
}

/// What the form shows. Each starts with the node or clip that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Node(String),
    Layer(String, usize),
    /// A state, a conduit or an alias.
    State(String, String),
    Transition(String, usize),
    Sample(String, usize),
    Mark(String, Track, usize),
    Clip(String, ClipPart),
    Step(usize),
    Entry(Table, String),
    Linking,
    IdleBreaks,
}

/// What the user asks for that is no change to the draft. It is done at the end of the frame.
pub enum Request {
    /// Saves any edits, and plays a montage once the crowd has them.
    Play(String),
    Stop(String),
    /// Takes out the override at this path.
    Revert(Vec<Step>),
    /// Extends the file at this path, or none if it is empty.
    Extend(String),
}

/// The open page and the selected item.
pub struct Place {
    /// The pages that led here, and last the open one. Never empty.
    pub trail: Vec<Page>,
    pub selected: Option<Item>,
    /// Whether the selected entry has just been added, and its form has yet to show.
    pub is_new: bool,
    /// What was selected on each page of tables when it was left, for the way back.
    left: HashMap<Page, Item>,
    pub joints: JointPicker,
    pub request: Option<Request>,
}

impl Default for Place {
    fn default() -> Self {
        Self::at(Page::Node(TOP.into()))
    }
}

impl Place {
    pub fn at(page: Page) -> Self {
        let (selected, is_new, left, joints, request) = Default::default();
        Self { trail: vec![page], selected, is_new, left, joints, request }
    }

    pub fn page(&self) -> &Page {
        &self.trail[self.trail.len() - 1]
    }

    /// Goes into a page, or back to it if it is on the trail.
    pub fn open(&mut self, page: Page) {
        if let (Page::Section(_), Some(item)) = (self.page(), &self.selected) {
            self.left.insert(self.page().clone(), item.clone());
        }
        self.selected = self.left.remove(&page);
        let replaces =
            |old: &Page| *old == page || matches!((old, &page), (Page::Clips(_), Page::Clips(_)));
        self.trail.truncate(self.trail.iter().position(replaces).unwrap_or(usize::MAX));
        self.trail.push(page);
    }
}

pub struct EditContext<'a> {
    /// Changed freely. The document takes the changes once the gesture that makes them is over.
    pub blueprint: &'a mut Blueprint,
    pub place: &'a mut Place,
    pub live: &'a Live<'a>,
    pub checker: &'a Checker,
    pub preview: &'a mut Preview,
    pub inheritance: &'a Inheritance,
    /// Whether there are edits that the crowd does not have.
    pub is_unsaved: bool,
}

impl EditContext<'_> {
    pub fn is_selected(&self, item: &Item) -> bool {
        self.place.selected.as_ref() == Some(item)
    }

    pub fn select(&mut self, item: Item) {
        self.place.selected = Some(item);
    }

    /// Opens what a pose's name means: a node or a linked pose, or else a clip.
    pub fn open_pose(&mut self, pose: &str) {
        let set = self.blueprint.sets.get(pose).and_then(|set| set.animations.first());
        match pose {
            "" => {}
            _ if pose.starts_with('@') || self.blueprint.nodes.contains_key(pose) => {
                self.place.open(Page::Node(pose.into()));
            }
            _ => self
                .place
                .open(Page::Clips(Some(set.map_or(pose, |entry| &entry.animation).into()))),
        }
    }

    /// The model's animations, and the blueprint's other names for them.
    pub fn clip_names(&self) -> Vec<String> {
        let animations = self.live.info.animations.iter().enumerate();
        let names =
            animations.map(
                |(index, it)| {
                    if it.name.is_empty() { format!("#{index}") } else { it.name.clone() }
                },
            );
        let aliases = self.blueprint.clips.iter().filter(|(_, clip)| clip.animation.is_some());
        names.chain(aliases.map(|(name, _)| name.clone())).collect()
    }

    /// Everything that can stand where a pose is expected.
    pub fn pose_names(&self) -> Vec<String> {
        let Blueprint { nodes, sets, stances, .. } = &*self.blueprint;
        let links =
            stances.values().flat_map(|stance| stance.poses.keys()).map(|name| format!("@{name}"));
        let names = [String::new()].into_iter().chain(nodes.keys().cloned()).chain(links);
        let names = names.chain(sets.keys().cloned()).chain(self.clip_names());
        names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }
}
