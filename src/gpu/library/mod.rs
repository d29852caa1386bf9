//! A frame's assets on the device. Each is uploaded when a frame first has it, and freed when one
//! no longer does.
//!
//! Clips' keys have a buffer of their own. All else is in the geometry buffer, in planes of 16-byte
//! quads, so that neighbouring threads make wide loads of neighbouring memory. The two make a page.
//! There is a second page only once one of them is as large as a binding may be.

mod arena;
pub(super) mod clips;
mod morphs;
mod page;
mod rig;
mod strides;
mod vertices;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use page::Page;
use rustc_hash::FxHashSet;
use wgpu::{Buffer, CommandEncoder};

use super::memory::Memory;
use super::progress::Progress;
use super::wgpu;
use crate::asset::Asset;
use crate::error::Result;

type Quad = [u32; 4];

const HEADER_QUADS: usize = size_of::<AssetHeader>() / size_of::<Quad>();
/// A page has room for this many headers at first, or for as many as take a 64th of a binding.
const FIRST_HEADERS: usize = 1_024;

/// Where an asset's tables start. The headers of all assets come first in the geometry.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct AssetHeader {
    /// Two quads for each leg of each set.
    pub legs: u32,
    /// For each mask, a float for each of `padded_joints`.
    pub masks: u32,
    pub padded_joints: u32,
    pub palette_len: u32,
    pub posed_joints: [u32; 3],
    pub joints: u32,
    /// Planes of translation with parent, rotation, and scale.
    pub rest: u32,
    /// For each detail, a plane of each entry's joint, then three planes of its offset's rows.
    pub bindings: u32,
    /// Planes of centre with whether it morphs, and half size.
    pub hulls: u32,
    /// For each clip, a channel for each joint.
    pub channels: u32,
    /// Planes of position with mesh, normal with the address of more influences, and four influences.
    pub vertices: u32,
    pub vertex_count: u32,
    /// For each mesh, the quad that finds its morph targets.
    pub meshes: u32,
    pub most_legs: u32,
}

/// What the CPU needs to know of one of a frame's assets.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlacedAsset {
    id: u64,
    pub page: usize,
    /// The joints in its longest chain.
    pub depth: u32,
    /// Where its strides are in the geometry.
    pub strides: u32,
}

#[derive(Debug)]
pub(super) struct Library {
    /// One for each of the frame's assets.
    pub assets: Vec<PlacedAsset>,
    /// At least one.
    pages: Vec<Page>,
    /// How many headers each page has room for.
    headers: usize,
}

impl Library {
    /// `old` with the changes that make it hold `assets`, or else a new one.
    pub fn holding(old: Option<Self>, memory: &Memory, assets: &[Arc<Asset>]) -> Result<Self> {
        if let Some(mut library) = old.filter(|old| assets.len() <= old.headers) {
            let ids = library.assets.iter().map(|placed| placed.id);
            if ids.eq(assets.iter().map(|asset| asset.id)) || library.change(memory, assets)? {
                return Ok(library);
            }
        }
        let fitting = memory.binding_bytes as usize / size_of::<AssetHeader>();
        if assets.len() >= fitting {
            return Err(memory.over_limit(
                "asset headers",
                size_of::<AssetHeader>() as u64 * assets.len() as u64,
            ));
        }
        let headers = (2 * assets.len()).max(FIRST_HEADERS).min(fitting / 64).max(assets.len());
        let pages = vec![Page::new(memory, headers)?];
        let mut library = Self { assets: Vec::new(), pages, headers };
        library.change(memory, assets)?;
        Ok(library)
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn keys(&self, page: usize) -> &Buffer {
        &self.pages[page].keys.buffer
    }

    pub fn geometry(&self, page: usize) -> &Buffer {
        &self.pages[page].geometry.buffer
    }

    /// Records the uploads that may not have run.
    pub fn record(&mut self, encoder: &mut CommandEncoder, progress: Progress) {
        self.pages.iter_mut().for_each(|page| page.record(encoder, progress));
    }

    /// Returns false if only gaps keep the assets from fitting in its one page. It is then unusable.
    fn change(&mut self, memory: &Memory, assets: &[Arc<Asset>]) -> Result<bool> {
        let moved = self.remove_others(assets);
        for (index, asset) in assets.iter().enumerate() {
            let known = self.assets.get(index).is_some_and(|placed| placed.id == asset.id);
            if known && !moved.contains(&asset.id) {
                continue;
            }
            let Some(page) = self.place(memory, asset)? else { return Ok(false) };
            self.pages[page].write_header(index, asset.id);
            let stored = &self.pages[page].assets[&asset.id];
            let placed =
                PlacedAsset { id: asset.id, page, depth: stored.depth, strides: stored.strides };
            match self.assets.get_mut(index) {
                Some(old) => *old = placed,
                None => self.assets.push(placed),
            }
        }
        self.assets.truncate(assets.len());
        let last = self.pages.iter().rposition(|page| !page.assets.is_empty());
        self.pages.truncate(last.unwrap_or(0) + 1);
        self.pages.iter_mut().try_for_each(|page| page.flush(memory))?;
        Ok(true)
    }

    /// Removes all but `assets`. If that leaves a page mostly gaps, it also removes the assets at
    /// that page's end, to be placed again, and returns their ids.
    fn remove_others(&mut self, assets: &[Arc<Asset>]) -> FxHashSet<u64> {
        let wanted: FxHashSet<u64> = assets.iter().map(|asset| asset.id).collect();
        let gone: Vec<_> = self.assets.iter().filter(|own| !wanted.contains(&own.id)).collect();
        gone.iter().for_each(|placed| self.pages[placed.page].remove(placed.id));
        let mut moved = FxHashSet::default();
        for page in self.pages.iter_mut().filter(|_| !gone.is_empty()) {
            for id in page.assets_past_gaps() {
                page.remove(id);
                moved.insert(id);
            }
        }
        moved
    }

    /// The page that has the asset, or else the one that it adds the least to.
    fn place(&mut self, memory: &Memory, asset: &Asset) -> Result<Option<usize>> {
        if let Some(page) = self.pages.iter().position(|page| page.assets.contains_key(&asset.id)) {
            return Ok(Some(page));
        }
        let roomy = self.pages.iter_mut().enumerate().filter_map(|(index, page)| {
            let size = page.size_of(asset);
            page.has_room(size).then(|| (size.bytes(), index))
        });
        let index = match (roomy.min(), &self.pages[..]) {
            (Some((_, index)), _) => index,
            // A host that binds only `Output::geometry` needs one page for as long as one will do.
            (None, [only]) if only.has_room_in_all(only.size_of(asset)) => return Ok(None),
            (None, _) => {
                let mut page = Page::new(memory, self.headers)?;
                let size = page.size_of(asset);
                if !page.has_room(size) {
                    let bytes = size.bytes() + self.headers * size_of::<AssetHeader>();
                    return Err(memory.over_limit("one asset", bytes as u64));
                }
                self.pages.push(page);
                self.pages.len() - 1
            }
        };
        self.pages[index].add(asset);
        Ok(Some(index))
    }
}

fn quad(vector: impl Into<Vec3>, last: u32) -> Quad {
    let [x, y, z] = vector.into().to_array().map(f32::to_bits);
    [x, y, z, last]
}
