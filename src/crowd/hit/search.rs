//! Finds the characters that a ray may touch, nearest first, and poses their capsules.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use glam::{Vec3A, Vec4};

use super::cache::CachedPose;
use super::index::Index;
use super::outline::Outline;
use super::shapes::{BoxTest, Capsule, Ray, each_sphere_touched};
use super::tree::indices;
use crate::crowd::{Character, Crowd};
use crate::prefetch::prefetch;

/// Something that the ray may touch and that has not been looked into yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pending {
    /// An index into the tree's nodes.
    Node(u32),
    /// A character whose outline the ray touches, as an index into the tree's spheres that runs on
    /// into the changed characters.
    Outline(u32),
    /// The same, once the host's filter has allowed it.
    Allowed(u32),
    /// A character whose outline is not known.
    Sphere(u32),
}

/// One thread's working memory.
#[derive(Default)]
struct Workspace {
    /// Each with the bits of the distance before which the ray does not touch it.
    pending: BinaryHeap<Reverse<(u32, Pending)>>,
    /// The spheres of one leaf that the ray may touch, and from what distance.
    touched: Vec<(u32, f32)>,
    capsules: Vec<Capsule>,
}

thread_local! {
    // It is taken out while in use, since a host's filter may make queries of its own.
    static WORKSPACE: Cell<Workspace> = Cell::default();
}

struct Search<'a> {
    crowd: &'a Crowd,
    index: &'a Index,
    ray: Ray,
    box_test: BoxTest,
    work: Workspace,
}

impl Crowd {
    /// Calls `test` with each character that `ray` may touch and `filter` allows, and with its
    /// capsules relative to its position. `test` returns how far along the ray to go on looking.
    pub(super) fn search(
        &self,
        ray: Ray,
        mut filter: impl FnMut(Character) -> bool,
        mut test: impl FnMut(&Character, &[Capsule]) -> f32,
    ) {
        if !ray.is_valid() {
            return;
        }
        let index = self.blocks.index(&self.library);
        let mut search = Search {
            crowd: self,
            index,
            ray,
            box_test: BoxTest::new(&ray),
            work: WORKSPACE.take(),
        };
        search.add_nodes(&index.tree.roots);
        search.add_changed();
        while let Some(pending) = search.next() {
            match pending {
                Pending::Node(node) => search.open(node),
                Pending::Allowed(found) => search.test(found, &mut test),
                Pending::Sphere(found) | Pending::Outline(found) => {
                    let Some(character) = search.character(found).filter(|&own| filter(own)) else {
                        continue;
                    };
                    search.prefetch_next();
                    if pending == Pending::Outline(found) || !search.add_outline(found, &character)
                    {
                        search.test(found, &mut test);
                    }
                }
            }
        }
        search.work.pending.clear();
        WORKSPACE.set(search.work);
    }
}

impl<'a> Search<'a> {
    /// A character's place, its bounding sphere, and what is known of its pose.
    #[inline(always)]
    fn entry(&self, found: u32) -> (u32, Vec4, &'a CachedPose) {
        let (Index { tree, poses, changed, .. }, found) = (self.index, found as usize);
        let Some(later) = found.checked_sub(poses.len()) else {
            return (tree.items[found], tree.spheres[found], &poses[found]);
        };
        let changed = &changed[later];
        (changed.place, *changed.sphere.get().unwrap_or(&Vec4::NAN), &changed.pose)
    }

    #[inline]
    fn character(&self, found: u32) -> Option<Character<'a>> {
        self.crowd.blocks.character(&self.crowd.library, self.entry(found).0)
    }

    /// The nearest thing left, unless it is beyond the ray's end.
    fn next(&mut self) -> Option<Pending> {
        let Reverse((distance, nearest)) = self.work.pending.pop()?;
        (f32::from_bits(distance) <= self.ray.length).then_some(nearest)
    }

    fn open(&mut self, node: u32) {
        match &self.index.tree.nodes[node as usize] {
            leaf if leaf.is_leaf => self.add_leaf(&leaf.children),
            branch => self.add_nodes(&branch.children),
        }
    }

    /// Starts loading the next character's state, which arrives while this one is posed.
    fn prefetch_next(&self) {
        if let Some(&Reverse((_, Pending::Sphere(found)))) = self.work.pending.peek()
            && let Some(character) = self.character(found)
        {
            prefetch(character.state.words);
            prefetch(character.state.nodes);
        }
    }

    #[inline(always)]
    fn add(&mut self, distance: f32, pending: Pending) {
        self.work.pending.push(Reverse((distance.abs().to_bits(), pending)));
    }

    fn add_nodes(&mut self, nodes: &Range<u32>) {
        let origin = Vec3A::from(self.ray.origin);
        for (index, node) in nodes.clone().zip(&self.index.tree.nodes[indices(nodes)]) {
            let (min, max) = (node.min - origin, node.max - origin);
            if let Some(distance) = self.box_test.may_touch(min, max, self.ray.length) {
                self.add(distance, Pending::Node(index));
            }
        }
    }

    fn add_leaf(&mut self, leaf: &Range<u32>) {
        // Listing them first lets their poses load side by side.
        let (index, mut touched) = (self.index, std::mem::take(&mut self.work.touched));
        let list = |member: usize, distance| {
            let found = leaf.start as usize + member;
            if index.changed.is_empty() || !index.has_changed(index.tree.items[found]) {
                prefetch(&index.poses[found..=found]);
                touched.push((found as u32, distance));
            }
        };
        each_sphere_touched(&self.ray, &index.tree.spheres[indices(leaf)], |&sphere| sphere, list);
        touched.drain(..).for_each(|(found, distance)| self.add_character(found, distance));
        self.work.touched = touched;
    }

    fn add_changed(&mut self) {
        let (crowd, index, ray) = (self.crowd, self.index, self.ray);
        let sphere_at = |place: u32| {
            let character = crowd.blocks.character(&crowd.library, place);
            character.map_or(Vec4::NAN, |character| character.subject().sphere_around_capsules())
        };
        each_sphere_touched(
            &ray,
            &index.changed,
            |changed| *changed.sphere.get_or_init(|| sphere_at(changed.place)),
            |later, distance| self.add_character((index.poses.len() + later) as u32, distance),
        );
    }

    /// Adds a character whose sphere the ray may touch from `distance` on, unless it misses its
    /// outline.
    #[inline(always)]
    fn add_character(&mut self, found: u32, distance: f32) {
        let (place, sphere, pose) = self.entry(found);
        let (distance, pending) = match pose.outline(sphere) {
            Some(outline) => (self.may_touch(sphere, outline), Pending::Outline(found)),
            None => (Some(distance), Pending::Sphere(found)),
        };
        if let Some(distance) = distance {
            self.crowd.blocks.prefetch(place);
            self.add(distance, pending);
        }
    }

    #[inline(always)]
    fn may_touch(&self, sphere: Vec4, outline: [[Vec4; 3]; 2]) -> Option<f32> {
        let center = Vec3A::from_vec4(sphere) - Vec3A::from(self.ray.origin);
        self.box_test.may_touch_any(center, outline, self.ray.length)
    }

    /// Finds a character's outline, and adds it if the ray touches that. Returns false if it has
    /// none but that of its posed capsules.
    fn add_outline(&mut self, found: u32, character: &Character) -> bool {
        let Some(outline) = character.outline() else { return false };
        let (_, sphere, pose) = self.entry(found);
        pose.set_outline(sphere, character.placement().position, &outline);
        if let Some(distance) = pose.outline(sphere).and_then(|own| self.may_touch(sphere, own)) {
            self.add(distance, Pending::Allowed(found));
        }
        true
    }

    /// Calls `test` with a character's capsules, which it poses if they are not kept.
    fn test(&mut self, found: u32, test: &mut impl FnMut(&Character, &[Capsule]) -> f32) {
        let Some(character) = self.character(found) else { return };
        let ((place, sphere, pose), cache) = (self.entry(found), &self.index.capsules);
        let (capsules, posed) = (character.entry.graph.capsules(), &mut self.work.capsules);
        if let Some(length) =
            cache.read(place, pose, capsules.all.len(), |own| test(&character, own))
        {
            self.ray.length = length;
        } else if character.pose_capsules(posed).is_ok() {
            let position = character.placement().position;
            pose.set_outline(sphere, position, &Outline::around(capsules, posed));
            cache.keep(place, pose, posed);
            self.ray.length = test(&character, posed);
        }
    }
}
