//! Finds the characters that a ray may touch, nearest first, and poses their capsules.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use glam::{Vec3A, Vec4};

use super::cache::CachedPose;
use super::index::Index;
use super::shapes::{BoxTest, Capsule, Ray, each_sphere_touched};
use super::tree::indices;
use crate::crowd::{Character, Crowd};

/// Something that the ray may touch and that has not been looked into yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pending {
    /// An index into the tree's nodes.
    Node(u32),
    /// An index into the tree's spheres, which runs on into the changed characters.
    Character(u32),
}

/// One thread's working memory.
#[derive(Default)]
struct Workspace {
    /// Each with the bits of the distance before which the ray does not touch it.
    pending: BinaryHeap<Reverse<(u32, Pending)>>,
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
        while let Some(found) = search.next_character() {
            let (place, ..) = search.entry(found);
            if let Some(character) = self.blocks.character(&self.library, place)
                && filter(character)
            {
                search.test(found, &character, &mut test);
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

    /// Opens nodes until a character is the nearest thing left.
    fn next_character(&mut self) -> Option<u32> {
        loop {
            let Reverse((distance, nearest)) = self.work.pending.pop()?;
            if f32::from_bits(distance) > self.ray.length {
                return None;
            }
            match nearest {
                Pending::Character(found) => return Some(found),
                Pending::Node(node) => match &self.index.tree.nodes[node as usize] {
                    leaf if leaf.is_leaf => self.add_leaf(&leaf.children),
                    branch => self.add_nodes(&branch.children),
                },
            }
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
        let (index, ray) = (self.index, self.ray);
        let add = |member: usize, distance| {
            let found = leaf.start + member as u32;
            if index.changed.is_empty() || !index.has_changed(index.tree.items[found as usize]) {
                self.add_character(found, distance);
            }
        };
        each_sphere_touched(&ray, &index.tree.spheres[indices(leaf)], |&sphere| sphere, add);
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

    /// Adds a character whose sphere the ray may touch from `distance` on, unless it misses its box.
    #[inline(always)]
    fn add_character(&mut self, found: u32, distance: f32) {
        let (_, sphere, pose) = self.entry(found);
        let distance = match pose.bounds(sphere) {
            Some(bounds) => self.may_touch_box(sphere, bounds),
            None => Some(distance),
        };
        if let Some(distance) = distance {
            self.add(distance, Pending::Character(found));
        }
    }

    /// The box is relative to the center of `sphere`.
    #[inline(always)]
    fn may_touch_box(&self, sphere: Vec4, (min, max): (Vec3A, Vec3A)) -> Option<f32> {
        let center = Vec3A::from_vec4(sphere) - Vec3A::from(self.ray.origin);
        self.box_test.may_touch(min + center, max + center, self.ray.length)
    }

    /// Calls `test` with a character's capsules, which it poses if they are not kept.
    fn test(
        &mut self,
        found: u32,
        character: &Character,
        test: &mut impl FnMut(&Character, &[Capsule]) -> f32,
    ) {
        let ((place, sphere, pose), cache) = (self.entry(found), &self.index.capsules);
        let count = character.entry.graph.capsules().all.len();
        if let Some(length) = cache.read(place, pose, count, |kept| test(character, kept)) {
            self.ray.length = length;
            return;
        }
        if character.pose_capsules(&mut self.work.capsules).is_err() {
            return;
        }
        let shift = Vec3A::from(character.placement().position) - Vec3A::from_vec4(sphere);
        let (min, max) = box_around(&self.work.capsules);
        let bounds = (min + shift, max + shift);
        pose.set_bounds(sphere, bounds);
        cache.keep(place, pose, &self.work.capsules);
        if self.may_touch_box(sphere, bounds).is_some() {
            self.ray.length = test(character, &self.work.capsules);
        }
    }
}

fn box_around(capsules: &[Capsule]) -> (Vec3A, Vec3A) {
    let shown = capsules.iter().filter(|capsule| capsule.radius > 0.0);
    shown.fold((Vec3A::ZERO, Vec3A::ZERO), |(min, max), capsule| {
        let (from, to) = (Vec3A::from(capsule.from), Vec3A::from(capsule.to));
        (min.min(from.min(to) - capsule.radius), max.max(from.max(to) + capsule.radius))
    })
}
