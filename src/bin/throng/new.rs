//! `throng new`: a working starter blueprint for a model, or a built-in monster's own files.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use throng::{bestiary, blueprint, import};

use crate::failure::{Failure, Outcome, printable, warn};
use crate::files::{create, has_extension};
use crate::source;

/// Writes a starter blueprint for a model, or a built-in monster's .glb and blueprint.
#[derive(clap::Args)]
pub struct Args {
    /// A model file, or a built-in monster's name.
    source: PathBuf,
    /// The folder to write in. It is made if need be, and nothing in it is overwritten.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A file of clips for the model, or a folder of them. It may be repeated.
    #[arg(long, value_name = "PATH")]
    clips: Vec<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let mut out = io::stdout().lock();
    for path in write(&args.source, &args.clips, &args.out)? {
        writeln!(out, "wrote {}", printable(&path.to_string_lossy()))?;
    }
    Ok(())
}

/// Writes the files of `source` into the folder `out`, and gives their paths, the blueprint's last.
pub fn write(source: &Path, clips: &[PathBuf], out: &Path) -> Outcome<Vec<PathBuf>> {
    let files = match source::built_in(source)? {
        Some(_) if !clips.is_empty() => {
            let cause =
                "--clips needs a model file; add `clip_files` to a built-in monster's blueprint";
            return Err(Failure::Usage(cause.into()));
        }
        Some(name) => vec![
            (out.join(format!("{name}.glb")), bestiary::glb(name)?),
            (out.join(format!("{name}.toml")), bestiary::blueprint(name)?.into()),
        ],
        None => vec![starter(source, clips, out)?],
    };
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Failure::file(taken, "it exists already, so nothing was written"));
    }
    make_folder(out)?;
    for (path, bytes) in &files {
        create(path, bytes).map_err(|error| Failure::file(path, error))?;
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}

fn make_folder(folder: &Path) -> Outcome {
    fs::create_dir_all(folder)
        .map_err(|error| Failure::file(folder, format_args!("cannot make the folder: {error}")))
}

fn starter(source: &Path, clips: &[PathBuf], out: &Path) -> Outcome<(PathBuf, Vec<u8>)> {
    if has_extension(source, "toml") {
        return Err(Failure::file(source, "it is a blueprint already; give its model"));
    }
    let options = source::options();
    let loaded = import::load(source, &options)?;
    if let Some(missing) = clips.iter().find(|path| !path.exists()) {
        return Err(Failure::file(missing, "there is no such file or folder of clips"));
    }
    make_folder(out)?;
    let mut starter = blueprint::Starter::new(relative(out, source)?);
    starter.folder = out.to_owned();
    starter.assets = options.assets.map(|folder| relative(out, &folder)).transpose()?;
    starter.clip_files = clips.iter().map(|path| relative(out, path)).collect::<Outcome<_>>()?;
    let (text, warnings) = starter.write(loaded)?;
    warnings.iter().for_each(warn);
    let mut name = source.file_stem().unwrap_or_default().to_owned();
    name.push(".toml");
    Ok((out.join(name), text.into()))
}

/// The way from a folder to `target`, or its whole path if they share no more than the root.
fn relative(folder: &Path, target: &Path) -> Outcome<String> {
    let real = |path: &Path| path.canonicalize().map_err(|error| Failure::file(path, error));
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
    let text =
        path.to_str().ok_or_else(|| Failure::file(target, "its path is not valid Unicode"))?;
    if std::path::MAIN_SEPARATOR != '\\' && text.contains('\\') {
        let cause = "a blueprint would read the `\\` in its path as `/` (rename it)";
        return Err(Failure::file(target, cause));
    }
    Ok(if text.is_empty() { ".".into() } else { text.replace(std::path::MAIN_SEPARATOR, "/") })
}
