//! The kinds of a crowd, and the tables that turn names into handles and handles into indices.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) use super::compiled::NameKind;
use super::compiled::{CompiledKind, Meanings};
use super::handles::{Handle, VariableValue};
use super::{
    Curve, Expression, Kind, Mask, Montage, OverrideStep, Part, Profile, Slot, Socket, Tag,
    Variable, Variant,
};
use crate::asset::Asset;
use crate::blueprint::{KindInfo, VariableType, suggestion};
use crate::graph::Instant;
use crate::graph::compiled::{Graph, NONE, Symbol, Symbols, procedural};
use crate::graph::expression::Reads;
use crate::program::HeightField;
use crate::{Error, Result};

/// The kinds of a [`Crowd`](super::Crowd). Look names up here once, and keep the handles.
///
/// A name that the kind lacks is an error that suggests the nearest one. A kind of another
/// crowd gives [`Error::WrongKind`], and one that has been removed [`Error::StaleHandle`].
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
    pub(super) id: u32,
    pub(super) entries: Entries,
    /// Each entry's asset, as a frame wants them. A gap has [`Asset::vacant`].
    pub(super) assets: Vec<Arc<Asset>>,
    /// The kinds in the order they were added.
    pub(super) order: Vec<Kind>,
    next_serial: u32,
    living: Arc<Living>,
    /// How many times a kind has been removed or reloaded, which moves or replaces blocks.
    pub(super) revision: u64,
    /// The terrain, which like the kinds is shared by every character.
    pub(super) ground: Option<Arc<HeightField>>,
    /// The crowd's clock, which is shared likewise.
    pub(super) now: Instant,
}

/// The kinds by index, with a gap for each that has been removed.
#[derive(Debug, Default)]
pub(super) struct Entries(Vec<Option<KindEntry>>);

impl Entries {
    /// Counts the gaps too.
    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl Index<usize> for Entries {
    type Output = KindEntry;

    #[inline(always)]
    fn index(&self, index: usize) -> &KindEntry {
        self.0[index].as_ref().expect("a removed kind has no blocks")
    }
}

/// One kind: the parts of its [`CompiledKind`], and what depends on its library.
#[derive(Debug)]
pub(super) struct KindEntry {
    pub kind: Kind,
    pub graph: Arc<Graph>,
    pub info: Arc<KindInfo>,
    pub symbols: Arc<Symbols>,
    pub meanings: Arc<Meanings>,
    pub variables: Vec<Storage>,
    living: Arc<Living>,
}

/// The serial numbers of a library's kinds. Only errors read it, to tell a stale handle from a
/// misused one.
type Living = Mutex<BTreeSet<u32>>;

fn lock(living: &Living) -> MutexGuard<'_, BTreeSet<u32>> {
    living.lock().unwrap_or_else(PoisonError::into_inner)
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

impl KindEntry {
    fn new(kind: Kind, compiled: CompiledKind, living: &Arc<Living>) -> Self {
        let CompiledKind { graph, info, symbols, meanings } = compiled;
        let variables = graph.vocabulary.variables.values().map(|variable| {
            let tags = variable.info.tags.iter().filter_map(|tag| symbols.find(tag));
            let tags = tags.map(|name| Tag(Handle { kind, name }));
            let (ty, is_derived) = (variable.info.ty, variable.info.derived);
            let reads = Reads::words(variable.at, if ty == VariableType::Vector { 3 } else { 1 });
            Storage { ty, at: variable.at.into(), tags: tags.collect(), reads, is_derived }
        });
        let (variables, living) = (variables.collect(), Arc::clone(living));
        Self { kind, graph, info, symbols, meanings, variables, living }
    }

    /// Why a handle of `other` cannot be used with this kind.
    #[cold]
    pub fn mismatch(&self, other: Kind) -> Error {
        match other.library == self.kind.library && !lock(&self.living).contains(&other.serial) {
            true => Error::StaleHandle,
            false => Error::WrongKind,
        }
    }

    /// The index in the graph of what a handle names.
    #[inline]
    pub fn resolve(&self, handle: Handle, sort: NameKind) -> Result<u16> {
        if handle.kind != self.kind {
            return Err(self.mismatch(handle.kind));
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
            entries: Entries::default(),
            assets: Vec::new(),
            order: Vec::new(),
            next_serial: 0,
            living: Arc::default(),
            revision: 0,
            ground: None,
            now: Instant::default(),
        }
    }

    /// Gives the kind the lowest free index.
    pub(super) fn add(&mut self, compiled: CompiledKind) -> Kind {
        let entries = &mut self.entries.0;
        let has_gap = self.order.len() < entries.len();
        let gap = has_gap.then(|| entries.iter().position(Option::is_none)).flatten();
        let index = gap.unwrap_or(entries.len());
        let kind = Kind { library: self.id, index: index as u32, serial: self.next_serial };
        if gap.is_none() {
            entries.push(None);
            self.assets.push(Arc::clone(compiled.asset()));
        }
        self.next_serial = self.next_serial.wrapping_add(1);
        self.order.push(kind);
        lock(&self.living).insert(kind.serial);
        self.install(self.new_entry(kind, compiled));
        kind
    }

    pub(super) fn new_entry(&self, kind: Kind, compiled: CompiledKind) -> KindEntry {
        KindEntry::new(kind, compiled, &self.living)
    }

    /// Puts an entry at its kind's index.
    pub(super) fn install(&mut self, entry: KindEntry) {
        let index = entry.kind.index();
        self.assets[index] = Arc::clone(&entry.graph.asset);
        self.entries.0[index] = Some(entry);
    }

    /// The kind must have no blocks.
    pub(super) fn remove(&mut self, kind: Kind) -> Result<CompiledKind> {
        let KindEntry { graph, info, symbols, meanings, .. } =
            self.entries.0[kind.index()].take().ok_or(Error::StaleHandle)?;
        self.assets[kind.index()] = Asset::vacant();
        while self.entries.0.pop_if(|entry| entry.is_none()).is_some() {
            self.assets.pop();
        }
        self.order.retain(|&other| other != kind);
        lock(&self.living).remove(&kind.serial);
        self.revision += 1;
        Ok(CompiledKind { graph, info, symbols, meanings })
    }

    pub(super) fn entry(&self, kind: Kind) -> Result<&KindEntry> {
        match self.entries.0.get(kind.index()) {
            Some(Some(entry)) if entry.kind == kind => Ok(entry),
            _ if kind.library == self.id => Err(Error::StaleHandle),
            _ => Err(Error::WrongKind),
        }
    }

    /// Every kind, in the order they were added. Until one is removed, that is also the order of a
    /// frame's assets. [`Kind::index`] always finds a kind's asset there.
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = Kind> {
        self.order.iter().copied()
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
        if let Some(name) = entry.symbols.find(name).filter(|&name| has(name)) {
            return Ok(Handle { kind, name });
        }
        let known =
            entry.symbols.all().filter(|&known| has(known)).map(|known| entry.symbols.name(known));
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

    /// A variant, for a [`Spawn`](super::Spawn) or [`set_variant`](super::CharacterMut::set_variant).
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
        let entry = self.entry(socket.0.kind)?;
        let found = entry.socket(socket)?;
        found.palette_index.ok_or_else(|| {
            let name = entry.symbols.name(found.name);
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
