//! Where a kind came from, which decides what can be edited, read again and reloaded.

use std::path::Path;

use crate::blueprint::KindInfo;
use crate::support::files::has_extension;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provenance<'a> {
    Blueprint(&'a Path),
    /// A model file with no blueprint.
    Model(&'a Path),
    Cooked(&'a Path),
    #[cfg(feature = "bestiary")]
    BuiltIn(&'a str),
    /// The host joined a blueprint to a model itself.
    Code,
}

impl<'a> Provenance<'a> {
    pub fn of(info: &'a KindInfo) -> Self {
        // A kind that was built in code may have read files too, such as those of its clips.
        match info.blueprint.origin.file.as_deref() {
            Some(path) if info.files.first().is_some_and(|first| first == path) => match () {
                () if has_extension(path, "toml") => Self::Blueprint(path),
                () if has_extension(path, "throng") => Self::Cooked(path),
                () => Self::Model(path),
            },
            #[cfg(feature = "bestiary")]
            Some(path)
                if path == Path::new(&format!("{}.toml", info.name))
                    && crate::bestiary::NAMES.contains(&&*info.name) =>
            {
                Self::BuiltIn(&info.name)
            }
            _ => Self::Code,
        }
    }

    /// The file that the kind can be loaded from again.
    pub fn file(self) -> Option<&'a Path> {
        match self {
            Self::Blueprint(path) | Self::Model(path) | Self::Cooked(path) => Some(path),
            _ => None,
        }
    }
}
