//! `extends`: lays a blueprint's values over those of the file that it names.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::file::Document;
use super::origin::Origin;
use super::report::child;
use crate::import::{FileSystem, files};
use crate::{Diagnostic, Result, limits};

pub(crate) const KEY: &str = "extends";

/// Gives the text of a file that is extended.
pub(crate) type ReadText<'a> = &'a dyn Fn(&Path) -> Result<String>;

/// The values of a blueprint with all that it inherits. Their paths start from its own folder.
pub(super) fn flatten(
    first: Document,
    files: FileSystem,
    read_text: ReadText,
) -> Result<(Value, Origin)> {
    let mut origin = Origin::of(&first.file, files);
    let chain = read_chain(first, &origin.files, read_text)?;
    origin.parents = chain[1..].iter().map(|parent| parent.file.clone()).collect();
    let mut values = Value::Null;
    for (depth, document) in chain.into_iter().enumerate().rev() {
        merge(&mut values, document.values, "", &mut |place, old| origin.forget(place, old));
        origin.remember(depth, document.positions);
    }
    Ok((values, origin))
}

/// `first`, the file that it extends, and so on. None of them has `extends` any more.
fn read_chain(first: Document, files: &FileSystem, read_text: ReadText) -> Result<Vec<Document>> {
    let mut real_paths = vec![files.real(&first.file)];
    let (mut bytes, mut folder) = (first.bytes, PathBuf::new());
    let mut chain = vec![first];
    while let Some(named) = take_key(&mut chain) {
        let last = &chain[chain.len() - 1];
        let refuse = |cause: String, mend: &str| {
            Err(last.refuse(Diagnostic::new(KEY, cause).with_mend(mend)))
        };
        let Some(written) = named.as_str().map(|path| path.replace('\\', "/")) else {
            return refuse("it is not a path".into(), "write `extends = \"humanoid.toml\"`");
        };
        let file = files.resolve(files::folder_of(&last.file), &written);
        if !files::has_extension(&file, "toml") {
            return refuse(format!("\"{written}\" is not a blueprint"), "name a `.toml` file");
        }
        if !files.exists(&file) {
            let cause = format!("no such file: {}", file.display());
            return refuse(cause, "the path starts from the blueprint's folder");
        }
        let real = files.real(&file);
        if let Some(start) = real_paths.iter().position(|known| *known == real) {
            let cycle = chain[start..].iter().map(|own| &own.file).chain([&file]);
            let names: Vec<String> = cycle.map(|file| file.display().to_string()).collect();
            let cause = format!("the files extend each other in a cycle: {}", names.join(" > "));
            return refuse(cause, "remove one `extends`");
        }
        if chain.len() > limits::GRAPH_DEPTH {
            let cause =
                format!("more files are extended than the limit of {}", limits::GRAPH_DEPTH);
            return refuse(cause, "join some of them");
        }
        let text = read_text(&file)?;
        bytes += text.len();
        if bytes > limits::BLUEPRINT_BYTES {
            let limit = limits::BLUEPRINT_BYTES;
            let cause = format!("the files together are longer than the limit of {limit} bytes");
            return refuse(cause, "shorten them");
        }
        let mut parent = Document::parse(&text, &file)?;
        folder.push(written);
        folder.pop();
        rebase(&mut parent.values, &folder);
        real_paths.push(real);
        chain.push(parent);
    }
    Ok(chain)
}

fn take_key(chain: &mut [Document]) -> Option<Value> {
    chain.last_mut()?.values.as_object_mut()?.shift_remove(KEY)
}

/// Lays `own` over `inherited`. `on_replace` is given the place of each value that is lost, and that value.
pub(crate) fn merge(
    inherited: &mut Value,
    own: Value,
    place: &str,
    on_replace: &mut impl FnMut(&str, &Value),
) {
    let merges = merges(inherited, &own);
    match (inherited, own) {
        (Value::Object(inherited), Value::Object(own)) if merges => {
            for key in displaced(place, &own) {
                if let Some(lost) = inherited.shift_remove(*key) {
                    on_replace(&child(place, key), &lost);
                }
            }
            for (key, value) in own {
                let place = child(place, &key);
                merge(inherited.entry(key).or_insert(Value::Null), value, &place, on_replace);
            }
        }
        (inherited, own) => on_replace(place, &std::mem::replace(inherited, own)),
    }
}

/// The inherited keys that `own` takes the place of, because an entry either fades or inertializes.
pub(crate) fn displaced(place: &str, own: &Map<String, Value>) -> &'static [&'static str] {
    let seconds = |key| own.get(key).and_then(Value::as_f64);
    let blends = ["blend_in", "blend_out"].into_iter().any(|key| seconds(key) > Some(0.0));
    match place.split('.').next() {
        Some("nodes" | "montages" | "linking") if seconds("inertialize").is_some() => {
            &["crossfade", "blend_in", "blend_out"]
        }
        Some("nodes" | "montages" | "linking") if blends || seconds("crossfade").is_some() => {
            &["inertialize"]
        }
        _ => &[],
    }
}

/// Whether `own` joins `inherited` key by key. Nodes of two types have other keys, so they do not.
pub(crate) fn merges(inherited: &Value, own: &Value) -> bool {
    let is_node = |table: &Value| table["type"].as_str().is_some_and(super::shape::is_node_type);
    let changes_type = is_node(inherited) && is_node(own) && inherited["type"] != own["type"];
    inherited.is_object() && own.is_object() && !changes_type
}

/// Puts `folder` before each path of a blueprint's values.
///
/// A set's entries are left, since one that names a file is also a clip's name.
pub(crate) fn rebase(values: &mut Value, folder: &Path) {
    let move_path = |value: Option<&mut Value>| {
        if let Some(Value::String(path)) = value {
            *path = folder.join(path.replace('\\', "/")).to_string_lossy().replace('\\', "/");
        }
    };
    if folder.as_os_str().is_empty() {
        return;
    }
    move_path(values.get_mut("model"));
    move_path(values.get_mut("assets"));
    for entry in values.get_mut("clip_files").and_then(Value::as_array_mut).into_iter().flatten() {
        move_path(if entry.is_object() { entry.get_mut("file") } else { Some(entry) });
    }
    for table in ["attachments", "outfits"] {
        let entries = values.get_mut(table).and_then(Value::as_object_mut).into_iter().flatten();
        entries.for_each(|(_, entry)| move_path(entry.get_mut("model")));
    }
}
