//! Handles: names that have been looked up once. All are small, and cheap to copy and to use.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use glam::Vec3;

use crate::blueprint::VariableType;
use crate::graph::compiled::Symbol;
use crate::{Error, Result};

/// A kind of character in one crowd's [`Library`](super::Library). It goes stale when it is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias("AnimBlueprint", "AnimatorController", "AnimationGraph"))]
pub struct Kind {
    pub(super) library: u32,
    pub(super) index: u32,
    /// Counts the kinds added before it, which tells it from others that have had its index.
    pub(super) serial: u32,
}

impl Kind {
    /// A small number that no other kind in its crowd has, which is also its index among a frame's
    /// assets. Once it is removed, a later kind takes the number.
    pub fn index(self) -> usize {
        self.index as usize
    }
}

/// One character of one crowd. It goes stale when the character is despawned.
///
/// It does not know its crowd, since it names the same character in any crowd that restores a
/// snapshot of this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CharacterId {
    pub(super) index: u32,
    pub(super) generation: u32,
}

impl CharacterId {
    /// A small number that no other living character has, which is also its slot in a frame.
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The id as a number, to keep beside a [snapshot](super::Crowd::snapshot) or send to a peer.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }

    /// Undoes [`to_bits`](Self::to_bits). Some numbers are no id.
    pub fn from_bits(bits: u64) -> Option<Self> {
        let id = Self { index: bits as u32, generation: (bits >> 32) as u32 };
        (id.generation % 2 == 1).then_some(id)
    }
}

/// One request of one character, as events and traces name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(super) u32);

impl From<RequestId> for u32 {
    fn from(id: RequestId) -> Self {
        id.0
    }
}

/// A name within a kind. It holds no index, so it means the same after the kind is compiled again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handle {
    pub kind: Kind,
    pub name: Symbol,
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) Handle);
    )*};
}

handles! {
    /// A montage or an animation set of one kind.
    #[doc(alias("AnimMontage"))]
    Montage,
    /// A slot of one kind.
    Slot,
    /// A mask of one kind.
    #[doc(alias("AvatarMask", "BlendMask", "AnimationMask"))]
    Mask,
    /// A curve that clips of one kind have.
    #[doc(alias("AnimCurve"))]
    Curve,
    /// A look of one kind.
    Variant,
    /// A set of clips that one character of a kind can have for its own.
    Profile,
    /// A value that tag variables of one kind can hold.
    Tag,
    /// A socket or a joint of one kind.
    #[doc(alias("Bone", "GetBoneTransform", "AnimationTarget"))]
    Socket,
    /// Meshes of one kind that hide together.
    Part,
    /// An `override` step of one kind.
    OverrideStep,
    /// A row of one kind's table of expressions, or a curve of its face.
    #[doc(alias("BlendShape"))]
    Expression,
}

/// A variable of one kind, which holds a `T`.
#[derive(Clone, Copy, Debug)]
#[doc(alias("Parameter", "AnimatorControllerParameter"))]
pub struct Variable<T>(pub(super) Handle, pub(super) PhantomData<T>);

// Derives would ask these of `T`, and floats have neither `Eq` nor `Hash`.
impl<T> PartialEq for Variable<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Variable<T> {}

impl<T> Hash for Variable<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// The type of a variable that is [fired](super::CharacterMut::fire), and is then true for one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {}

/// The type of a variable: a [`Value`], or [`Trigger`].
pub trait VariableValue: sealed::Typed {}

/// What a variable can be set to: `f32`, `i32`, `bool`, `Vec3` or [`Tag`].
pub trait Value: VariableValue + sealed::Stored {}

pub(super) mod sealed {
    use super::{Kind, Result, Tag, VariableType};

    pub trait Typed: Copy {
        const TYPE: VariableType;
    }

    /// Each is given the words from the variable's own on, and the tags that it can hold.
    pub trait Stored: Sized {
        fn load(words: &[u32], tags: &[Tag]) -> Self;
        fn store(self, words: &mut [u32], tags: &[Tag]) -> Result<()>;

        /// The kind that the value is a handle of, if it is one.
        fn kind(&self) -> Option<Kind> {
            None
        }
    }
}

macro_rules! typed {
    ($($rust:ty => $ty:ident,)*) => {$(
        impl VariableValue for $rust {}

        impl sealed::Typed for $rust {
            const TYPE: VariableType = VariableType::$ty;
        }
    )*};
}

typed! { f32 => Float, i32 => Int, bool => Bool, Vec3 => Vector, Tag => Tag, Trigger => Trigger, }

impl<T: VariableValue + sealed::Stored> Value for T {}

#[inline]
fn store_floats(floats: &[f32], words: &mut [u32]) -> Result<()> {
    if !floats.iter().all(|float| float.is_finite()) {
        return Err(Error::Argument("a variable's value must be finite".into()));
    }
    words[..floats.len()].copy_from_slice(bytemuck::cast_slice(floats));
    Ok(())
}

impl sealed::Stored for f32 {
    #[inline]
    fn load(words: &[u32], _: &[Tag]) -> Self {
        Self::from_bits(words[0])
    }

    #[inline]
    fn store(self, words: &mut [u32], _: &[Tag]) -> Result<()> {
        store_floats(&[self], words)
    }
}

impl sealed::Stored for Vec3 {
    #[inline]
    fn load(words: &[u32], _: &[Tag]) -> Self {
        Self::from_slice(bytemuck::cast_slice(words))
    }

    #[inline]
    fn store(self, words: &mut [u32], _: &[Tag]) -> Result<()> {
        store_floats(&self.to_array(), words)
    }
}

impl sealed::Stored for i32 {
    #[inline]
    fn load(words: &[u32], _: &[Tag]) -> Self {
        words[0] as Self
    }

    #[inline]
    fn store(self, words: &mut [u32], _: &[Tag]) -> Result<()> {
        words[0] = self as u32;
        Ok(())
    }
}

impl sealed::Stored for bool {
    #[inline]
    fn load(words: &[u32], _: &[Tag]) -> Self {
        words[0] != 0
    }

    #[inline]
    fn store(self, words: &mut [u32], tags: &[Tag]) -> Result<()> {
        i32::from(self).store(words, tags)
    }
}

impl sealed::Stored for Tag {
    fn load(words: &[u32], tags: &[Tag]) -> Self {
        tags[words[0] as usize]
    }

    fn kind(&self) -> Option<Kind> {
        Some(self.0.kind)
    }

    fn store(self, words: &mut [u32], tags: &[Tag]) -> Result<()> {
        let value = tags.iter().position(|&tag| tag == self);
        words[0] = value
            .ok_or_else(|| Error::Argument("the variable cannot hold that tag".into()))?
            as u32;
        Ok(())
    }
}
