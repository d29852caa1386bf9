//! Resolves the names of poses, and keeps the nodes that they compile to.

use std::collections::{HashMap, HashSet};

use super::Compiler;
use crate::asset::Space;
use crate::blueprint::report::child;
use crate::blueprint::{self as format, Player, SetPlayer};
use crate::graph::compiled::Symbol;
use crate::graph::nodes::{Node, NodeId, SlotNode};
use crate::limits;

/// The node that shows no pose, which also stands in for a faulty one.
pub(super) const EMPTY: NodeId = 0;

/// What a pose's surroundings need of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Context {
    /// The space that it is added in, if it is on an additive layer.
    pub additive: Option<Space>,
    /// The stance whose replacements apply.
    pub stance: Option<usize>,
    /// Nothing refers to it, so it is only checked.
    pub is_unused: bool,
}

pub(super) struct Nodes {
    pub all: Vec<Node>,
    pub names: Vec<Symbol>,
    sizes: Vec<Size>,
    compiled: HashMap<(String, Context), NodeId>,
    /// Nodes by what they are made of, so that stances share those that they do not change.
    distinct: HashMap<(String, Option<Space>, Vec<u16>), NodeId>,
    used: HashSet<String>,
    /// The nodes being compiled, the outermost first.
    open: Vec<(String, Context)>,
    /// Whether a limit has been passed, after which nothing more is compiled.
    overgrown: bool,
}

#[derive(Clone, Copy, Default)]
struct Size {
    height: usize,
    /// The most nodes that run at once, fades aside.
    live: usize,
    /// The most poses that its program holds at once.
    stack: usize,
}

impl Nodes {
    pub fn new() -> Self {
        let (compiled, distinct, used, open, overgrown) = Default::default();
        let (all, names, sizes) = (vec![Node::Empty], vec![Symbol::EMPTY], vec![Size::default()]);
        Self { all, names, sizes, compiled, distinct, used, open, overgrown }
    }

    pub fn is_used(&self, name: &str) -> bool {
        self.used.contains(name)
    }

    fn measure(&self, node: &Node) -> Size {
        let size = |id: NodeId| self.sizes[usize::from(id)];
        // A plain sample is blended as it is taken, and needs no place on the stack.
        let over_another = |id: NodeId| match self.all[usize::from(id)].clip_variants() {
            Some(_) => 1,
            None => 1 + size(id).stack,
        };
        let children = node.children();
        let lives = children.iter().map(|&id| size(id).live);
        let (live, stack) = match node {
            Node::Switch(switch) => {
                let branches = switch.branches.iter();
                let stacks = branches.map(|b| over_another(b.node) + usize::from(b.mask.is_some()));
                (lives.max(), stacks.max())
            }
            Node::Layers(layers) => {
                let stacks = layers.iter().enumerate().map(|(index, layer)| {
                    let starts = index == 0 && layer.is_plain();
                    if starts { size(layer.node).stack } else { over_another(layer.node) }
                });
                (Some(lives.sum()), stacks.max())
            }
            Node::Slot(_) => (None, Some(2)),
            Node::Empty | Node::Clip(_) | Node::Space(_) => (None, None),
        };
        let height = 1 + children.iter().map(|&id| size(id).height).max().unwrap_or(0);
        Size { height, live: 1 + live.unwrap_or(0), stack: stack.unwrap_or(1).max(1) }
    }
}

impl Compiler<'_> {
    pub(super) fn root(&mut self) -> NodeId {
        let mut node = self.layers("", &self.blueprint.layers, Context::default());
        if let Node::Layers(layers) = &mut node {
            *layers = std::mem::take(layers).into_iter().chain(self.part_layers()).collect();
        }
        self.add_node("layers", "", node, Context::default())
    }

    /// The pose that `name` means at `place`.
    pub(super) fn pose(&mut self, place: &str, name: &str, context: Context) -> NodeId {
        let (name, renamed_at) = self.replaced(name, context);
        let place = renamed_at.as_deref().unwrap_or(place);
        // A linked pose follows the character's stance, not that of the pose around it.
        let is_link = name.starts_with('@') && !self.blueprint.nodes.contains_key(&name);
        let key = (name, Context { stance: context.stance.filter(|_| !is_link), ..context });
        if let Some(&known) = self.nodes.compiled.get(&key) {
            return known;
        }
        if key.0.is_empty() || self.nodes.overgrown || !self.can_open(place, &key) {
            return EMPTY;
        }
        self.nodes.used.extend((!context.is_unused).then(|| key.0.clone()));
        self.nodes.open.push(key.clone());
        let id = self.named_pose(place, &key.0, key.1);
        self.nodes.open.pop();
        // A faulty clip is reported at each place that names it.
        if id != EMPTY || is_link || self.blueprint.nodes.contains_key(&key.0) {
            self.nodes.compiled.insert(key, id);
        }
        id
    }

    fn can_open(&mut self, place: &str, key: &(String, Context)) -> bool {
        if let Some(start) = self.nodes.open.iter().position(|open| open == key) {
            let cycle = self.nodes.open[start..].iter().chain([key]).map(|open| open.0.as_str());
            let cause = format!("a cycle of nodes: {}", cycle.collect::<Vec<_>>().join(" -> "));
            let mend = "a node cannot hold itself: point this at another pose, or rename the node";
            self.report.error(place, cause, mend);
            return false;
        }
        self.fits(place, "nodes inside one another", self.nodes.open.len() + 1, limits::GRAPH_DEPTH)
    }

    fn fits(&mut self, place: &str, what: &str, count: usize, limit: usize) -> bool {
        self.nodes.overgrown =
            self.nodes.overgrown || !self.report.within(place, what, count, limit);
        !self.nodes.overgrown
    }

    fn named_pose(&mut self, place: &str, name: &str, context: Context) -> NodeId {
        let blueprint = self.blueprint;
        if let Some(node) = blueprint.nodes.get(name) {
            let place = child("nodes", name);
            let node = self.node(&place, name, node, context);
            return self.add_node(&place, name, node, context);
        }
        let node = if self.clips.has(name) {
            self.player(place, "", &Player { clip: name.into(), ..Player::default() }, context)
        } else if blueprint.sets.contains_key(name) {
            self.set_player(place, &SetPlayer { set: name.into(), sync: None }, context)
        } else if let Some(linked) = name.strip_prefix('@') {
            return self.link(place, linked, context);
        } else {
            let known = blueprint.nodes.keys().chain(blueprint.sets.keys()).cloned();
            let known = known.chain(self.clip_names());
            self.report.unknown(place, "node or clip", name, known);
            Node::Empty
        };
        self.add_node(place, name, node, context)
    }

    fn node(&mut self, place: &str, name: &str, node: &format::Node, context: Context) -> Node {
        match node {
            format::Node::Clip(player) => self.player(place, name, player, context),
            format::Node::Set(player) => self.set_player(place, player, context),
            format::Node::BlendSpace(space) => self.blend_space(place, space, context),
            format::Node::Select(select) => self.select(place, name, select, context),
            format::Node::StateMachine(machine) => self.machine(place, name, machine, context),
            format::Node::Layers(stack) => self.layers(place, &stack.layers, context),
        }
    }

    pub(super) fn add_node(
        &mut self,
        place: &str,
        name: &str,
        node: Node,
        context: Context,
    ) -> NodeId {
        if matches!(node, Node::Empty) || context.is_unused {
            return EMPTY;
        }
        let slot = if let Node::Slot(SlotNode(slot)) = node {
            vec![u16::MAX, slot.into()]
        } else {
            Vec::new()
        };
        let parts = [node.children(), node.timelines(), slot].concat();
        let key = (name.to_owned(), context.additive, parts);
        if let Some(&same) = self.nodes.distinct.get(&key) {
            return same;
        }
        let size = self.nodes.measure(&node);
        let fits = self.fits(place, "nodes", self.nodes.all.len(), limits::GRAPH_NODES)
            && self.fits(place, "nodes inside one another", size.height - 1, limits::GRAPH_DEPTH)
            && self.fits(place, "nodes running at once", size.live, limits::LIVE_NODES)
            && self.fits(place, "blends nested in one another", size.stack, limits::POSE_STACK);
        if !fits {
            return EMPTY;
        }
        let id = self.nodes.all.len() as NodeId;
        self.nodes.all.push(node);
        self.nodes.names.push(self.symbols.intern(name));
        self.nodes.sizes.push(size);
        self.nodes.distinct.insert(key, id);
        id
    }

    /// Checks the nodes that nothing refers to, so that their mistakes do not lie in wait.
    pub(super) fn check_unused_nodes(&mut self) {
        let is_sure = !self.report.has_errors();
        for name in self.blueprint.nodes.keys() {
            if self.nodes.is_used(name) {
                continue;
            }
            let place = child("nodes", name);
            if is_sure {
                self.report.warn(&place, "nothing uses this node", "refer to it, or remove it");
            }
            self.pose(&place, name, Context { is_unused: true, ..Context::default() });
        }
    }
}
