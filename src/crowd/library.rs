//! The kinds of a crowd, and the tables that turn names into handles and handles into indices.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashMap;

use super::handles::{Handle, VariableValue};
use super::{
    Curve, Expression, Kind, Mask, Montage, OverrideStep, Part, Profile, Slot, Socket, Tag,
    Variable, Variant,
};
use crate::asset::Asset;
use crate::blueprint::{Compiled, KindInfo, Source, VariableType, compile, suggestion};
use crate::graph::Instant;
use crate::graph::compiled::{Graph, NONE, Role, Symbol, Symbols, procedural};
use crate::graph::expression::Reads;
use crate::program::HeightField;
use crate::{Error, Result};

/// The kinds of a [`Crowd`](super::Crowd). Look names up here once, and keep the handles.
///
/// A name that the kind lacks is an error that suggests the nearest one, and a kind of another
/// crowd gives [`Error::WrongKind`].
///
/// ```
/// # fn look_up(crowd: &throng::Crowd, grunt: throng::Kind) -> throng::Result<()> {
/// let library = crowd.library();
/// let speed = library.variable::<f32>(grunt, "speed")?;
/// let jump = library.variable::<throng::Trigger>(grunt, "jump")?;
/// let flinch = library.montage(grunt, "flinch")?;
/// for warning in &library.info(grunt)?.warnings {
///     eprintln!("warning: {warning}");
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Library {
    /// Tells this library's handles from another's.
    id: u32,
    pub(super) entries: Vec<KindEntry>,
    /// Each entry's asset, as a frame wants them.
    pub(super) assets: Vec<Arc<Asset>>,
    pub(super) symbols: Arc<Symbols>,
    /// The terrain, which like the kinds is shared by every character.
    pub(super) ground: Option<Arc<HeightField>>,
    /// The crowd's clock, which is shared likewise.
    pub(super) now: Instant,
}

/// One kind.
#[derive(Debug)]
pub(super) struct KindEntry {
    pub kind: Kind,
    pub graph: Graph,
    pub info: KindInfo,
    /// For each of its names, the index of the thing of each [`NameKind`] that has it, or `NONE`.
    meanings: FxHashMap<Symbol, [u16; NAME_KINDS]>,
    pub variables: Vec<Storage>,
}

/// Where a character keeps a variable.
#[derive(Debug)]
pub(super) struct Storage {
    pub ty: VariableType,
    /// The index of its first word, or of a trigger's bit.
    pub at: usize,
    pub tags: Vec<Tag>,
    /// Its words, as an input of expressions.
    pub reads: Reads,
    /// Whether the event graph assigns it in each update.
    pub is_derived: bool,
}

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

impl KindEntry {
    fn new(kind: Kind, Compiled { graph, info }: Compiled, symbols: &mut Symbols) -> Self {
        let vocabulary = &graph.vocabulary;
        let variables = vocabulary.variables.values().map(|variable| {
            let tags = variable
                .info
                .tags
                .iter()
                .map(|tag| Tag(Handle { kind, name: symbols.intern(tag) }));
            let (ty, is_derived) = (variable.info.ty, variable.info.derived);
            let reads = Reads::words(variable.at, if ty == VariableType::Vector { 3 } else { 1 });
            Storage { ty, at: variable.at.into(), tags: tags.collect(), reads, is_derived }
        });
        let variables: Vec<Storage> = variables.collect();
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
            variables.iter().flat_map(|variable| &variable.tags).map(|tag| tag.0.name).collect(),
        ];
        let mut meanings = FxHashMap::default();
        for (sort, names) in names.iter().enumerate() {
            for (index, name) in names.iter().enumerate() {
                meanings.entry(*name).or_insert([NONE; NAME_KINDS])[sort] =
                    index.min(usize::from(NONE - 1)) as u16;
            }
        }
        Self { kind, graph, info, meanings, variables }
    }

    /// The index in the graph of what a handle names.
    #[inline]
    pub fn resolve(&self, handle: Handle, sort: NameKind) -> Result<u16> {
        if handle.kind != self.kind {
            return Err(Error::WrongKind);
        }
        match self.meanings.get(&handle.name).map(|meaning| meaning[sort as usize]) {
            None | Some(NONE) => Err(Error::StaleHandle),
            Some(index) => Ok(index),
        }
    }

    #[inline]
    pub fn storage<T: VariableValue>(&self, variable: Variable<T>) -> Result<&Storage> {
        let storage = &self.variables[usize::from(self.resolve(variable.0, NameKind::Variable)?)];
        if storage.ty == T::TYPE { Ok(storage) } else { Err(Error::StaleHandle) }
    }

    pub fn socket(&self, socket: Socket) -> Result<&procedural::Socket> {
        Ok(&self.graph.procedural.sockets[usize::from(self.resolve(socket.0, NameKind::Socket)?)])
    }
}

impl Library {
    pub(super) fn new() -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            entries: Vec::new(),
            assets: Vec::new(),
            symbols: Arc::default(),
            ground: None,
            now: Instant::default(),
        }
    }

    pub(super) fn add(&mut self, source: Source) -> Result<Kind> {
        let kind = Kind { library: self.id, index: self.entries.len() as u32 };
        // Names are added in place, since a copy for each kind would cost the square of the kinds.
        let symbols = Arc::make_mut(&mut self.symbols);
        let known = symbols.len();
        let compiled = compile(source, symbols).inspect_err(|_| symbols.truncate(known))?;
        let entry = KindEntry::new(kind, compiled, symbols);
        self.assets.push(Arc::clone(&entry.graph.asset));
        self.entries.push(entry);
        Ok(kind)
    }

    /// A kind's entry, and the library's names with its own added.
    pub(super) fn compile(&self, kind: Kind, source: Source) -> Result<(KindEntry, Symbols)> {
        let mut symbols = Symbols::clone(&self.symbols);
        Ok((KindEntry::new(kind, compile(source, &mut symbols)?, &mut symbols), symbols))
    }

    pub(super) fn entry(&self, kind: Kind) -> Result<&KindEntry> {
        self.entries
            .get(kind.index as usize)
            .filter(|entry| entry.kind == kind)
            .ok_or(Error::WrongKind)
    }

    /// Every kind, in the order they were added, which is also that of a frame's assets.
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = Kind> {
        self.entries.iter().map(|entry| entry.kind)
    }

    /// What a kind holds, and the warnings about it.
    pub fn info(&self, kind: Kind) -> Result<&KindInfo> {
        Ok(&self.entry(kind)?.info)
    }

    /// A kind's rig, clips and meshes, which all its variants share. A reload replaces it.
    pub fn asset(&self, kind: Kind) -> Result<&Arc<Asset>> {
        Ok(&self.entry(kind)?.graph.asset)
    }

    pub(super) fn find(&self, kind: Kind, sort: NameKind, name: &str) -> Result<Handle> {
        let entry = self.entry(kind)?;
        let has = |name| entry.resolve(Handle { kind, name }, sort).is_ok();
        if let Some(name) = self.symbols.find(name).filter(|&name| has(name)) {
            return Ok(Handle { kind, name });
        }
        let known =
            self.symbols.all().filter(|&known| has(known)).map(|known| self.symbols.name(known));
        let (mend, sort) =
            (suggestion(name, &known.collect::<Vec<_>>()), format!("{sort:?}").to_lowercase());
        Err(Error::Argument(format!("`{}` has no {sort} `{name}` ({mend})", entry.info.name)))
    }

    /// A variable, which must have been declared to hold a `T`.
    pub fn variable<T: VariableValue>(&self, kind: Kind, name: &str) -> Result<Variable<T>> {
        let (handle, entry) = (self.find(kind, NameKind::Variable, name)?, self.entry(kind)?);
        let declared = entry.variables[usize::from(entry.resolve(handle, NameKind::Variable)?)].ty;
        if declared != T::TYPE {
            return Err(Error::Argument(format!(
                "the variable `{name}` is {declared:?}, not {:?}",
                T::TYPE
            )));
        }
        Ok(Variable(handle, PhantomData))
    }

    /// A montage or an animation set.
    pub fn montage(&self, kind: Kind, name: &str) -> Result<Montage> {
        self.find(kind, NameKind::Montage, name).map(Montage)
    }

    /// A slot that some layer has.
    pub fn slot(&self, kind: Kind, name: &str) -> Result<Slot> {
        self.find(kind, NameKind::Slot, name).map(Slot)
    }

    /// A mask, for a [`Request`](super::Request).
    pub fn mask(&self, kind: Kind, name: &str) -> Result<Mask> {
        self.find(kind, NameKind::Mask, name).map(Mask)
    }

    /// A curve that some clip has.
    pub fn curve(&self, kind: Kind, name: &str) -> Result<Curve> {
        self.find(kind, NameKind::Curve, name).map(Curve)
    }

    /// A variant, for a [`Spawn`](super::Spawn).
    pub fn variant(&self, kind: Kind, name: &str) -> Result<Variant> {
        self.find(kind, NameKind::Variant, name).map(Variant)
    }

    /// A profile, for a [`Spawn`](super::Spawn).
    pub fn profile(&self, kind: Kind, name: &str) -> Result<Profile> {
        self.find(kind, NameKind::Profile, name).map(Profile)
    }

    /// A value of some tag variable.
    pub fn tag(&self, kind: Kind, name: &str) -> Result<Tag> {
        self.find(kind, NameKind::Tag, name).map(Tag)
    }

    /// One of the blueprint's sockets, or else a joint, which is a socket of its own name.
    pub fn socket(&self, kind: Kind, name: &str) -> Result<Socket> {
        self.find(kind, NameKind::Socket, name).map(Socket)
    }

    /// Where a socket's model-space matrix is in its character's palette, for drawing on the GPU.
    ///
    /// Only the blueprint's own sockets have one.
    pub fn palette_index(&self, socket: Socket) -> Result<usize> {
        let found = self.entry(socket.0.kind)?.socket(socket)?;
        found.palette_index.ok_or_else(|| {
            let name = self.symbols.name(found.name);
            Error::Argument(format!("`{name}` is a joint: list it under `sockets` to draw at it"))
        })
    }

    /// One of the blueprint's parts.
    pub fn part(&self, kind: Kind, name: &str) -> Result<Part> {
        self.find(kind, NameKind::Part, name).map(Part)
    }

    /// An `override` step, by its `name`.
    pub fn override_step(&self, kind: Kind, name: &str) -> Result<OverrideStep> {
        self.find(kind, NameKind::Override, name).map(OverrideStep)
    }

    /// A row of the face's table, or else one of its curves.
    ///
    /// A kind with no face takes any name, so that one script can serve every kind.
    pub fn expression(&self, kind: Kind, name: &str) -> Result<Expression> {
        if self.entry(kind)?.graph.procedural.face.is_none() {
            return Ok(Expression(Handle { kind, name: Symbol::EMPTY }));
        }
        self.find(kind, NameKind::Expression, name).map(Expression)
    }
}
