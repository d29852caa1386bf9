//! Works out how a compiled graph uses its model's animations.

use indexmap::IndexSet;

use super::Compiler;
use crate::blueprint::{AnimationUse, KindInfo, MontageInfo, Named};
use crate::graph::compiled::{Montage, Role};
use crate::graph::nodes::{Layer, Node, NodeId};

impl Compiler<'_> {
    pub(super) fn info(&self, name: String, root: NodeId, montages: &[Montage]) -> KindInfo {
        fn keys<T>(table: &Named<T>) -> Vec<String> {
            table.keys().cloned().collect()
        }
        let text = |symbol| self.symbols.name(symbol).to_owned();
        let layers: &[Layer] = match &self.nodes.all[usize::from(root)] {
            Node::Layers(layers) => layers,
            _ => &[],
        };
        let nodes = self.nodes.all.iter().zip(&self.nodes.names);
        let spaces =
            nodes.filter(|(node, _)| matches!(node, Node::Space(_))).map(|(_, &name)| name);
        let playable = montages.iter().filter(|montage| montage.role != Role::IdleBreak);
        KindInfo {
            name,
            blueprint: self.blueprint.clone(),
            variables: self.vocabulary.variables.values().map(|own| own.info.clone()).collect(),
            montages: playable.map(|montage| self.montage_info(montage)).collect(),
            variants: keys(&self.blueprint.variants),
            profiles: keys(&self.blueprint.profiles),
            stances: keys(&self.blueprint.stances),
            curves: self.vocabulary.curves.iter().cloned().collect(),
            layers: layers.iter().map(|layer| text(layer.name)).collect(),
            blend_spaces: spaces.collect::<IndexSet<_>>().into_iter().map(text).collect(),
            animations: self.animation_uses(layers, montages),
            files: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn montage_info(&self, montage: &Montage) -> MontageInfo {
        let loops = montage.clip_variants.all.iter().any(|variant| variant.looping);
        let repeats = montage.params.repeat.map_or(loops, |times| times == u32::MAX);
        MontageInfo {
            name: self.symbols.name(montage.name).to_owned(),
            slot: self.slots[usize::from(montage.params.slot)].name.clone(),
            is_set: montage.role == Role::Set,
            endless: (repeats || montage.hold) && montage.params.duration.is_infinite(),
        }
    }

    fn animation_uses(&self, layers: &[Layer], montages: &[Montage]) -> Vec<AnimationUse> {
        let names = self.own_animations().iter().map(|animation| animation.name.clone());
        let mut uses: Vec<_> =
            names.map(|name| AnimationUse { name, ..Default::default() }).collect();
        for (timeline, &(animation, additive)) in
            self.clips.timelines.iter().zip(&self.clips.sources)
        {
            uses[animation].clips.push(timeline.clip);
            uses[animation].additive |= additive;
        }
        for (index, layer) in layers.iter().enumerate() {
            for node in self.nodes_under(layer.node) {
                let in_slot = |montage: &&Montage| matches!(*node, Node::Slot(slot) if slot.0 == montage.params.slot);
                let variants =
                    montages.iter().filter(in_slot).map(|montage| &montage.clip_variants);
                for variant in
                    variants.chain(node.clip_variants()).flat_map(|variants| &variants.all)
                {
                    let used = &mut uses[self.clips.sources[usize::from(variant.timeline)].0];
                    match node {
                        Node::Space(_) => used.blend_sample = true,
                        _ => used.one_off = true,
                    }
                    used.layers.extend((used.layers.last() != Some(&index)).then_some(index));
                }
            }
        }
        uses
    }

    fn nodes_under(&self, top: NodeId) -> impl Iterator<Item = &Node> {
        let node = |id: NodeId| &self.nodes.all[usize::from(id)];
        let mut found = IndexSet::from([top]);
        let mut next = 0;
        while let Some(&id) = found.get_index(next) {
            found.extend(node(id).children());
            next += 1;
        }
        found.into_iter().map(node)
    }
}
