//! A kind that has been compiled, and belongs to no crowd yet.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::asset::Asset;
use crate::blueprint::{Compiled, KindInfo, Source, Textures, compile, compile_cooked};
use crate::graph::compiled::{Graph, NONE, Role, Symbol, Symbols};

const HAS_RENDERER: bool = cfg!(any(feature = "render", feature = "render-31"));

/// A kind of character with all its slow work done, ready for [`Crowd::add_compiled`](crate::Crowd::add_compiled).
///
/// It is made on any thread, with no crowd. A clone shares everything with it, and any number of
/// crowds can add it.
///
/// ```no_run
/// use throng::blueprint::Source;
/// use throng::{CompiledKind, Crowd};
///
/// let loading = std::thread::spawn(|| {
///     CompiledKind::new(Source::load("grunt.toml", &Default::default())?)
/// });
/// let mut crowd = Crowd::new();
/// // The game runs on until `loading.is_finished()`.
/// let grunt = crowd.add_compiled(&loading.join().unwrap()?);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CompiledKind {
    pub(super) graph: Arc<Graph>,
    pub(super) info: Arc<KindInfo>,
    pub(super) symbols: Arc<Symbols>,
    pub(super) meanings: Arc<Meanings>,
}

/// For each name of a kind, the index of the thing of each [`NameKind`] that has it, or `NONE`.
pub(super) type Meanings = FxHashMap<Symbol, [u16; NAME_KINDS]>;

/// What a name can be the name of.
#[derive(Clone, Copy, Debug)]
pub(super) enum NameKind {
    Variable,
    Montage,
    Slot,
    Mask,
    Curve,
    Variant,
    Profile,
    Socket,
    Part,
    Expression,
    Override,
    Tag,
}

const NAME_KINDS: usize = NameKind::Tag as usize + 1;

impl CompiledKind {
    /// Checks and compiles a source. With the feature `render` it also simplifies the meshes and
    /// makes the mip-maps. An error holds every mistake.
    ///
    /// It takes one core, and leaves rayon's global pool to the crowds that are running. Call it
    /// inside a rayon pool to use all of that pool's threads.
    pub fn new(source: Source) -> Result<Self> {
        Self::in_background(source, Symbols::default(), compile)
    }

    /// Opens and compiles the bytes of a [cooked](Source::cook) file. Messages call it `name`.
    ///
    /// Bytes that are damaged are refused. A program that gets its kinds only from here, and adds
    /// them with [`add_compiled`](crate::Crowd::add_compiled), links no importer.
    pub fn from_cooked(bytes: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        let textures = if HAS_RENDERER { Textures::Now } else { Textures::Later };
        Self::in_background(
            Source::open_cooked(bytes, name.as_ref(), textures)?,
            Symbols::default(),
            compile_cooked,
        )
    }

    /// What it holds, and the warnings about it.
    pub fn info(&self) -> &KindInfo {
        &self.info
    }

    /// Its rig, clips and meshes.
    pub fn asset(&self) -> &Arc<Asset> {
        &self.graph.asset
    }

    /// Runs `compile`, and does the work that a first use would, without using rayon's global pool. An
    /// update that found that pool's threads busy with long jobs would wait for them.
    pub(super) fn in_background(
        source: Source,
        mut symbols: Symbols,
        compile: fn(Source, &mut Symbols) -> Result<Compiled>,
    ) -> Result<Self> {
        let is_drawn = !source.model.cooked.as_ref().is_some_and(|own| own.is_for_server);
        let work = move || {
            let compiled = Self::with_names(compile(source, &mut symbols)?, symbols);
            // The first hit test and the first culled frame would work these out.
            compiled.graph.capsules();
            compiled.graph.bounds();
            if HAS_RENDERER && is_drawn {
                compiled.asset().prepare_drawing();
            }
            Ok(compiled)
        };
        let own_pool = || rayon::ThreadPoolBuilder::new().num_threads(1).build().ok();
        match rayon::current_thread_index().is_none().then(own_pool).flatten() {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// The names in `symbols` keep their numbers.
    pub(super) fn compile(source: Source, mut symbols: Symbols) -> Result<Self> {
        Ok(Self::with_names(compile(source, &mut symbols)?, symbols))
    }

    fn with_names(Compiled { graph, info }: Compiled, mut symbols: Symbols) -> Self {
        let vocabulary = &graph.vocabulary;
        let tags = vocabulary.variables.values().flat_map(|variable| &variable.info.tags);
        let playable = graph.montages.iter().filter(|montage| montage.role != Role::IdleBreak);
        let names: [Vec<Symbol>; NAME_KINDS] = [
            vocabulary.variables.keys().map(|name| symbols.intern(name)).collect(),
            playable.map(|montage| montage.name).collect(),
            graph.slots.iter().map(|slot| slot.name).collect(),
            graph.masks.iter().map(|mask| mask.name).collect(),
            vocabulary.curves.iter().map(|name| symbols.intern(name)).collect(),
            graph.variants.iter().map(|variant| variant.name).collect(),
            graph.profiles.clone(),
            graph.procedural.sockets.iter().map(|socket| socket.name).collect(),
            graph.procedural.parts.iter().map(|part| part.name).collect(),
            graph
                .procedural
                .face
                .iter()
                .flat_map(|face| &face.expressions)
                .map(|own| own.name)
                .collect(),
            graph.procedural.named_overrides().map(|(name, _)| name).collect(),
            tags.map(|tag| symbols.intern(tag)).collect(),
        ];
        let mut meanings = FxHashMap::default();
        for (sort, names) in names.iter().enumerate() {
            for (index, name) in names.iter().enumerate() {
                meanings.entry(*name).or_insert([NONE; NAME_KINDS])[sort] =
                    index.min(usize::from(NONE - 1)) as u16;
            }
        }
        Self {
            graph: Arc::new(graph),
            info: Arc::new(info),
            symbols: Arc::new(symbols),
            meanings: Arc::new(meanings),
        }
    }
}
