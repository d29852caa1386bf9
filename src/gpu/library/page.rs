//! The assets that one dispatch can read. Those with the same meshes or clips share them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use wgpu::CommandEncoder;

use super::super::memory::Memory;
use super::super::progress::Progress;
use super::arena::{Arena, Table};
use super::clips::{self, Key};
use super::{AssetHeader, HEADER_QUADS, Quad, morphs, rig, vertices, wgpu};
use crate::asset::Asset;
use crate::error::Result;

/// The id of a clip's keys, and how many joints they are for.
type ClipKey = (u64, usize);

#[derive(Debug)]
struct StoredClip {
    users: usize,
    keys: Range<u32>,
    tracks: Range<u32>,
    /// Each asset has a copy of these, so that its clips' channels are in one row.
    channels: Vec<Quad>,
}

#[derive(Debug)]
struct StoredMeshes {
    users: usize,
    range: Range<u32>,
    /// As in [`AssetHeader`].
    vertices: u32,
    meshes: u32,
}

#[derive(Debug)]
pub(super) struct StoredAsset {
    header: AssetHeader,
    /// Where its strides are in the geometry.
    pub strides: u32,
    /// The joints in its longest chain.
    pub depth: u32,
    /// Its channels, then its rig's tables.
    own: Range<u32>,
    meshes: u64,
    clips: Vec<ClipKey>,
}

/// How many keys and quads an asset would add to a page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    keys: usize,
    quads: usize,
}

impl Size {
    /// The bytes that it adds to the fuller of the two buffers.
    pub fn bytes(self) -> usize {
        (self.keys * size_of::<Key>()).max(self.quads * size_of::<Quad>())
    }
}

#[derive(Debug)]
pub(super) struct Page {
    pub keys: Arena<Key>,
    pub geometry: Arena<Quad>,
    /// By their ids.
    pub assets: FxHashMap<u64, StoredAsset>,
    meshes: FxHashMap<u64, StoredMeshes>,
    clips: FxHashMap<ClipKey, StoredClip>,
}

impl Page {
    /// A page that starts with room for this many `headers`, which must fit in a binding.
    pub fn new(memory: &Memory, headers: usize) -> Result<Self> {
        let mut geometry = Arena::new(memory, "throng geometry")?;
        geometry.allocate(headers * HEADER_QUADS);
        Ok(Self {
            keys: Arena::new(memory, "throng clips")?,
            geometry,
            assets: FxHashMap::default(),
            meshes: FxHashMap::default(),
            clips: FxHashMap::default(),
        })
    }

    pub fn size_of(&self, asset: &Asset) -> Size {
        let mut size = Size { keys: 0, quads: own_quads(asset) };
        if !self.meshes.contains_key(&asset.geometry.id()) {
            size.quads += mesh_quads(asset);
        }
        let mut counted = FxHashSet::default();
        for (index, key) in (0..).zip(clip_keys(asset)) {
            if !self.clips.contains_key(&key) && counted.insert(key) {
                size.keys += clips::key_count(asset.packed_clip(index), asset.rig());
                size.quads += clips::track_quads(asset.packed_clip(index));
            }
        }
        size
    }

    pub fn has_room(&mut self, size: Size) -> bool {
        self.keys.has_room(size.keys) && self.geometry.has_room(size.quads)
    }

    /// Whether it would have room if it had no gaps.
    pub fn has_room_in_all(&self, size: Size) -> bool {
        self.keys.has_room_in_all(size.keys) && self.geometry.has_room_in_all(size.quads)
    }

    /// Adds an asset that it has room for.
    pub fn add(&mut self, asset: &Asset) {
        let clips: Vec<ClipKey> = clip_keys(asset).collect();
        (0..).zip(&clips).for_each(|(index, &key)| self.add_clip(asset, index, key));
        let (vertices, meshes) = self.add_meshes(asset);
        let own = self.geometry.allocate(own_quads(asset));
        let (header, strides) = self.geometry.write(&own, |table| {
            table.add(clips.iter().flat_map(|key| &self.clips[key].channels).copied());
            rig::add(table, asset)
        });
        let stored = StoredAsset {
            header: AssetHeader { channels: own.start, vertices, meshes, ..header },
            strides,
            depth: rig::depth(asset.rig()),
            own,
            meshes: asset.geometry.id(),
            clips,
        };
        self.assets.insert(asset.id, stored);
    }

    fn add_clip(&mut self, asset: &Asset, index: u32, key: ClipKey) {
        let stored = self.clips.entry(key).or_insert_with(|| {
            let (clip, rig) = (asset.packed_clip(index), asset.rig());
            let keys = self.keys.allocate(clips::key_count(clip, rig));
            let tracks = self.geometry.allocate(clips::track_quads(clip));
            let channels = self.keys.write(&keys, |keys| {
                self.geometry.write(&tracks, |tracks| clips::add(tracks, keys, clip, rig))
            });
            StoredClip { users: 0, keys, tracks, channels }
        });
        stored.users += 1;
    }

    /// Returns where its vertices start, and the quads of its meshes.
    fn add_meshes(&mut self, asset: &Asset) -> (u32, u32) {
        let stored = self.meshes.entry(asset.geometry.id()).or_insert_with(|| {
            let range = self.geometry.allocate(mesh_quads(asset));
            let (vertices, meshes) = self.geometry.write(&range, |table| {
                let meshes: Vec<Quad> =
                    asset.meshes().iter().map(|mesh| morphs::add(table, mesh)).collect();
                (vertices::add(table, asset), table.add(meshes))
            });
            StoredMeshes { users: 0, range, vertices, meshes }
        });
        stored.users += 1;
        (stored.vertices, stored.meshes)
    }

    /// Frees an asset, and whatever no other shares.
    pub fn remove(&mut self, id: u64) {
        let Some(asset) = self.assets.remove(&id) else { return };
        self.geometry.free(&asset.own);
        if let Some(meshes) = self.meshes.get_mut(&asset.meshes) {
            meshes.users -= 1;
            if meshes.users == 0 {
                self.geometry.free(&meshes.range);
                self.meshes.remove(&asset.meshes);
            }
        }
        for key in &asset.clips {
            let Some(clip) = self.clips.get_mut(key) else { continue };
            clip.users -= 1;
            if clip.users == 0 {
                self.keys.free(&clip.keys);
                self.geometry.free(&clip.tracks);
                self.clips.remove(key);
            }
        }
    }

    /// The assets that keep a buffer which is mostly gaps from shrinking.
    pub fn assets_past_gaps(&self) -> Vec<u64> {
        let ends = [self.keys.compact_end(), self.geometry.compact_end()];
        if ends == [None; 2] {
            return Vec::new();
        }
        let [keys_end, geometry_end] = ends.map(|end| end.unwrap_or(u32::MAX));
        let is_past = |asset: &StoredAsset| {
            let mut clips = asset.clips.iter().map(|key| &self.clips[key]);
            asset.own.end.max(self.meshes[&asset.meshes].range.end) > geometry_end
                || clips.any(|clip| clip.keys.end > keys_end || clip.tracks.end > geometry_end)
        };
        self.assets.iter().filter(|(_, asset)| is_past(asset)).map(|(&id, _)| id).collect()
    }

    /// Has shaders find one of its assets under this `index` of a frame's.
    pub fn write_header(&mut self, index: usize, id: u64) {
        let (header, start) = ([self.assets[&id].header], (index * HEADER_QUADS) as u32);
        self.geometry.write(&(start..start + HEADER_QUADS as u32), |table| {
            table.add_words(bytemuck::cast_slice(&header))
        });
    }

    pub fn flush(&mut self, memory: &Memory) -> Result<()> {
        self.keys.flush(memory)?;
        self.geometry.flush(memory)
    }

    pub fn record(&mut self, encoder: &mut CommandEncoder, progress: Progress) {
        self.keys.record(encoder, progress);
        self.geometry.record(encoder, progress);
    }
}

fn clip_keys(asset: &Asset) -> impl Iterator<Item = ClipKey> {
    asset.clips.iter().map(|clip| (clip.keys.id(), asset.rig().len()))
}

fn own_quads(asset: &Asset) -> usize {
    asset.clips.len() * asset.rig().len() + Table::measure(|table| rig::add(table, asset))
}

fn mesh_quads(asset: &Asset) -> usize {
    vertices::quads(asset)
        + asset.meshes().iter().map(|mesh| 1 + morphs::quads(mesh)).sum::<usize>()
}
