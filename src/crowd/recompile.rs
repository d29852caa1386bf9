//! A reload in two halves, so that the slow one can run on another thread.

use std::sync::Arc;

use super::{CompiledKind, Crowd, Kind};
use crate::Result;
use crate::blueprint::{Source, compile};
use crate::graph::compiled::Symbols;

/// A new version of a kind, in which the old version's names have the same numbers.
pub(crate) struct Recompiled {
    old_names: Arc<Symbols>,
    compiled: CompiledKind,
}

impl Crowd {
    /// Gives the slow half of a [`reload`](Self::reload), which needs no crowd.
    pub(crate) fn recompiler(
        &self,
        kind: Kind,
    ) -> Result<impl FnOnce(Source) -> Result<Recompiled> + Send + use<>> {
        let old = self.library.entry(kind)?;
        let (name, old_names) = (old.info.name.clone(), Arc::clone(&old.symbols));
        Ok(move |source: Source| {
            let source = Source { name, ..source };
            let compiled =
                CompiledKind::in_background(source, Symbols::clone(&old_names), compile)?;
            Ok(Recompiled { old_names, compiled })
        })
    }

    /// The quick half. It returns false, and changes nothing, if the kind has been reloaded or
    /// removed in the meantime.
    pub(crate) fn finish_reload(&mut self, kind: Kind, new: Recompiled) -> bool {
        let fits =
            self.library.entry(kind).is_ok_and(|old| Arc::ptr_eq(&old.symbols, &new.old_names));
        if fits {
            self.swap_kind(kind, new.compiled);
        }
        fits
    }
}
