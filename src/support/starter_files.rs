//! Writes a working starter blueprint for a model, or a built-in monster's own files.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::Starter;
use super::files::{create, error_in, has_extension};
use crate::import::LoadOptions;
use crate::{Diagnostic, Result, import};

/// Files that are ready to be written.
#[derive(Debug)]
pub struct StarterFiles {
    folder: PathBuf,
    /// The blueprint is last.
    files: Vec<(PathBuf, Vec<u8>)>,
    /// What was odd about the model.
    pub warnings: Vec<Diagnostic>,
}

impl StarterFiles {
    /// A built-in monster's model and blueprint, for the folder `out`.
    #[cfg(feature = "bestiary")]
    pub fn of_built_in(name: &str, out: &Path) -> Result<Self> {
        let files = vec![
            (out.join(format!("{name}.glb")), crate::bestiary::glb(name)?),
            (out.join(format!("{name}.toml")), crate::bestiary::blueprint(name)?.into()),
        ];
        Ok(Self { folder: out.to_owned(), files, warnings: Vec::new() })
    }

    /// A blueprint for a model and its files of clips, for the folder `out`.
    pub fn of_model(
        source: &Path,
        clips: &[PathBuf],
        out: &Path,
        options: &LoadOptions,
    ) -> Result<Self> {
        if has_extension(source, "toml") {
            return Err(error_in(source, "it is a blueprint already; give its model"));
        }
        let loaded = import::load(source, options)?;
        if let Some(missing) = clips.iter().find(|path| !path.exists()) {
            return Err(error_in(missing, "there is no such file or folder of clips"));
        }
        make_folder(out)?;
        let mut starter = Starter::new(relative(out, source)?);
        starter.folder = out.to_owned();
        starter.assets = options.assets.as_ref().map(|folder| relative(out, folder)).transpose()?;
        starter.clip_files = clips.iter().map(|path| relative(out, path)).collect::<Result<_>>()?;
        let (text, warnings) = starter.write(loaded)?;
        let mut name = source.file_stem().unwrap_or_default().to_owned();
        name.push(".toml");
        Ok(Self { folder: out.to_owned(), files: vec![(out.join(name), text.into())], warnings })
    }

    /// Gives the paths, the blueprint's last. Nothing is written if any of them is taken.
    pub fn write(self) -> Result<Vec<PathBuf>> {
        if let Some((taken, _)) =
            self.files.iter().find(|(path, _)| path.symlink_metadata().is_ok())
        {
            return Err(error_in(taken, "it exists already, so nothing was written"));
        }
        make_folder(&self.folder)?;
        for (path, bytes) in &self.files {
            create(path, bytes).map_err(|error| error_in(path, error))?;
        }
        Ok(self.files.into_iter().map(|(path, _)| path).collect())
    }
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .map_err(|error| error_in(folder, format_args!("cannot make the folder: {error}")))
}

/// The way from a folder to `target`, or its whole path if they share no more than the root.
fn relative(folder: &Path, target: &Path) -> Result<String> {
    let real = |path: &Path| path.canonicalize().map_err(|error| error_in(path, error));
    // The file itself may be a link, whose name says what format it is.
    let to = match (target.parent().filter(|_| target.is_file()), target.file_name()) {
        (Some(parent), Some(name)) => real(&Path::new(".").join(parent))?.join(name),
        _ => real(target)?,
    };
    let from = real(folder)?;
    let shared: PathBuf =
        from.components().zip(to.components()).map_while(|(a, b)| (a == b).then_some(a)).collect();
    let path: PathBuf = match to.strip_prefix(&shared).ok().filter(|_| shared.parent().is_some()) {
        None => to.clone(),
        Some(down) => {
            let up =
                from.components().skip(shared.components().count()).map(|_| Component::ParentDir);
            up.chain(down.components()).collect()
        }
    };
    let text = path.to_str().ok_or_else(|| error_in(target, "its path is not valid Unicode"))?;
    if std::path::MAIN_SEPARATOR != '\\' && text.contains('\\') {
        let cause = "a blueprint would read the `\\` in its path as `/` (rename it)";
        return Err(error_in(target, cause));
    }
    Ok(if text.is_empty() { ".".into() } else { text.replace(std::path::MAIN_SEPARATOR, "/") })
}
