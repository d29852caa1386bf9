//! A kind of character as an asset, and how the crowd follows those assets.

use std::sync::Arc;

use bevy::prelude::*;
use throng::CompiledKind;
use throng::blueprint::{KindInfo, Source};

use crate::draw::{Look, LookAssets, LookSource};
use crate::{InCrowd, Throng};

/// A kind of character: a blueprint with its model, compiled.
///
/// The `AssetServer` loads one from a blueprint (`.toml`), a cooked file (`.throng`) or a bare model.
/// When it is reloaded or replaced, its characters play on by the new one.
#[derive(Asset, TypePath, Debug)]
pub struct ThrongKind {
    compiled: CompiledKind,
    /// Until the plugin has seen this version: what to reload from, and what to draw with.
    source: Option<Source>,
    look_source: Option<LookSource>,
    /// From then on.
    look: Option<Arc<Look>>,
}

impl ThrongKind {
    /// Compiles a source that was made in code, and simplifies its meshes, on one core.
    pub fn new(source: Source) -> throng::Result<Self> {
        Self::compile(source, true)
    }

    /// What it holds, and the warnings about it.
    pub fn info(&self) -> &KindInfo {
        self.compiled.info()
    }

    pub(crate) fn compile(source: Source, is_drawn: bool) -> throng::Result<Self> {
        on_one_core(|| {
            let compiled = CompiledKind::new(source.clone())?;
            let look_source = is_drawn.then(|| LookSource::new(&compiled));
            Ok(Self { compiled, source: Some(source), look_source, look: None })
        })
    }
}

/// Keeps `work` out of rayon's global pool, where its long jobs would hold up the crowd's update.
pub(crate) fn on_one_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new().num_threads(1).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

/// Adds, reloads and removes the crowd's kinds as their assets are.
pub(crate) fn follow_assets(
    mut commands: Commands,
    throng: ResMut<Throng>,
    mut assets: ResMut<Assets<ThrongKind>>,
    mut look_assets: LookAssets,
) {
    let throng = throng.into_inner();
    let gone: Vec<_> = throng.kinds.extract_if(|id, _| !assets.contains(*id)).collect();
    for (_, kind) in gone {
        // An asset that was removed by hand may still have characters. They wait for another.
        let own = throng.crowd.characters().filter(|character| character.kind() == kind);
        for entity in own.filter_map(|own| throng.entity(own.id())).collect::<Vec<_>>() {
            throng.remove(entity);
            commands.entity(entity).try_remove::<InCrowd>();
        }
        throng.looks[kind.index()].take_if(|(own, _)| *own == kind);
        _ = throng.crowd.remove(kind);
    }

    let is_new = |id, asset: &ThrongKind| asset.source.is_some() || throng.kind(id).is_none();
    let changed: Vec<_> =
        assets.iter().filter(|own| is_new(own.0, own.1)).map(|own| own.0).collect();
    for id in changed {
        let Some(asset) = assets.get_mut_untracked(id) else { continue };
        asset.info().warnings.iter().for_each(|warning| warn!("{warning}"));
        if let Some(source) = asset.look_source.take() {
            asset.look = look_assets.add(source).map(Arc::new);
        }
        let kind = match throng.kind(id).zip(asset.source.take()) {
            None => throng.crowd.add_compiled(&asset.compiled),
            Some((kind, source)) => {
                if let Err(error) = throng.crowd.reload(kind, source) {
                    error!("{:?} was not reloaded: {error}", asset.info().name);
                    continue;
                }
                kind
            }
        };
        throng.kinds.insert(id, kind);
        throng.looks.resize(throng.looks.len().max(kind.index() + 1), None);
        throng.looks[kind.index()] = asset.look.clone().map(|look| (kind, look));
    }
}
