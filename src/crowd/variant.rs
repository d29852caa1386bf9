//! Reading and changing the variant of a character that has been spawned.

use super::handles::Handle;
use super::library::NameKind;
use super::{Character, CharacterMut, Variant};
use crate::Result;

impl Character<'_> {
    /// Its meshes, tint and size.
    pub fn variant(&self) -> Variant {
        Variant(Handle { kind: self.entry.kind, name: self.look().name })
    }
}

impl CharacterMut<'_> {
    /// Gives it the meshes, tint and size of another variant, at once.
    ///
    /// It plays on undisturbed. A variant's `style` and `profile` apply only to a spawn, so it keeps
    /// its variables and its profile.
    #[doc(alias("set_outfit", "SetSkeletalMesh"))]
    pub fn set_variant(&mut self, variant: Variant) -> Result<()> {
        let index = self.entry.resolve(variant.0, NameKind::Variant)?;
        if self.header().variant != index {
            self.wake();
            self.header().variant = index;
            self.block.records[self.place].size = self.as_ref().look().scale;
            self.redraw();
        }
        Ok(())
    }
}
