//! Adds the clips of other files to the model.

use std::path::{Path, PathBuf};

use crate::asset::{Animation, Model};
use crate::blueprint::report::{Report, item};
use crate::blueprint::{Blueprint, ClipFile, ClipFileTable, Names};
use crate::import::analysis::Words;
use crate::import::{self, Loaded, Retarget, files};
use crate::{Diagnostic, Result, limits};

const EXTENSIONS: [&str; 5] = ["glb", "gltf", "vrm", "vrma", "blockyanim"];

/// What exporters call a clip that nobody named.
const FILLER: [&str; 14] = [
    "mixamo",
    "com",
    "armature",
    "layer",
    "take",
    "action",
    "animation",
    "anim",
    "base",
    "scene",
    "clip",
    "unreal",
    "default",
    "root",
];

pub(super) fn merge(
    blueprint: &mut Blueprint,
    Loaded { model, warnings, files, .. }: &mut Loaded,
    report: &mut Report,
    assets: Option<&Path>,
) {
    let base = blueprint.origin.folder().to_owned();
    let mut merger = Merger { model, report, warnings, read: files, base, assets };
    if !merger.report.within("clip_files", "files", blueprint.clip_files.len(), limits::CLIPS) {
        return;
    }
    for (index, entry) in std::mem::take(&mut blueprint.clip_files).into_iter().enumerate() {
        let table = match entry {
            ClipFile::Path(file) => ClipFileTable { file, ..Default::default() },
            ClipFile::Table(table) => table,
        };
        merger.add(&item("", "clip_files", index), &table);
    }
    // An entry of a set may name its clip's file, as those of a server model do.
    for (name, set) in &mut blueprint.sets {
        for (index, entry) in set.animations.iter_mut().enumerate() {
            let known = merger.model.animations.iter().any(|clip| clip.name == entry.animation);
            if !known && holds_clips(Path::new(&entry.animation)) {
                let place = item(&format!("sets.{name}"), "Animations", index);
                merger.add_under_its_path(&place, &entry.animation);
            }
        }
    }
}

fn holds_clips(path: &Path) -> bool {
    EXTENSIONS.iter().any(|extension| files::has_extension(path, extension))
}

struct Merger<'a, 'r> {
    model: &'a mut Model,
    report: &'a mut Report<'r>,
    warnings: &'a mut Vec<Diagnostic>,
    read: &'a mut Vec<PathBuf>,
    base: PathBuf,
    assets: Option<&'a Path>,
}

impl Merger<'_, '_> {
    fn add(&mut self, place: &str, table: &ClipFileTable) {
        let mut found = Vec::new();
        let mut replaced = Vec::new();
        for path in self.paths(place, &table.file) {
            match self.clips(&path, table, &mut found) {
                Ok(clips) => replaced.extend(clips.into_iter().filter_map(|clip| self.put(clip))),
                Err(error) => return self.report.absorb(place, error),
            }
            if !self.report.within(place, "clips", self.model.animations.len(), limits::CLIPS) {
                return;
            }
        }
        for wanted in
            table.clips.iter().flat_map(Names::as_slice).filter(|&wanted| !found.contains(wanted))
        {
            self.report.unknown(&format!("{place}.clips"), "clip", wanted, &found);
        }
        // A bare `.blockymodel` has already found the clips near it.
        let is_blocky = files::has_extension(Path::new(&table.file), "blockyanim");
        if let Some(first) = replaced.first().filter(|_| !is_blocky) {
            let cause =
                format!("{} of its clips replace earlier ones, such as `{first}`", replaced.len());
            self.report.warn(place, cause, "give it a `prefix` to keep both");
        }
    }

    fn add_under_its_path(&mut self, place: &str, written: &str) {
        for path in self.paths(place, written) {
            match self.clips(&path, &ClipFileTable::default(), &mut Vec::new()) {
                Ok(clips) => {
                    let first = clips.into_iter().take(1);
                    self.model
                        .animations
                        .extend(first.map(|clip| Animation::new(written, clip.tracks)));
                }
                Err(error) => self.report.absorb(place, error),
            }
        }
    }

    fn paths(&mut self, place: &str, written: &str) -> Vec<PathBuf> {
        let beside = files::resolve(&self.base, written);
        let in_assets = self.assets.map(|assets| files::resolve(assets, written));
        let path = in_assets.filter(|path| !beside.exists() && path.exists()).unwrap_or(beside);
        let paths =
            if path.is_dir() { files::under(&path, 0, holds_clips) } else { vec![path.clone()] };
        if paths.is_empty() || !path.exists() {
            let cause = format!("no such file, or folder of clips: {}", path.display());
            self.report.error(place, cause, "the path starts from the blueprint's folder");
            return Vec::new();
        }
        paths
    }

    /// The wanted clips of one file, fitted to the model. Adds every name in it to `found`.
    fn clips(
        &mut self,
        path: &Path,
        table: &ClipFileTable,
        found: &mut Vec<String>,
    ) -> Result<Vec<Animation>> {
        let is_wanted =
            |name: &String| table.clips.as_ref().is_none_or(|only| only.as_slice().contains(name));
        let mut clips = if files::has_extension(path, "blockyanim") {
            let (clip, warnings) = import::load_blocky_clip(path, self.model)?;
            self.warnings.extend(warnings);
            self.read.push(path.to_owned());
            found.push(clip.name.clone());
            [clip].into_iter().filter(|clip| is_wanted(&clip.name)).collect()
        } else {
            let mut source = import::load_clips(path, self.assets)?;
            name_after_file(&mut source.model.animations, &files::stem(path));
            let all = &source.model.animations;
            if all.is_empty() {
                return Err(Diagnostic::new("", "it has no clips").in_file(path).into());
            }
            found.extend(all.iter().map(|clip| clip.name.clone()));
            let wanted: Vec<_> = all.iter().filter(|clip| is_wanted(&clip.name)).collect();
            let joints = table.joints.clone().into_iter().collect();
            let retarget = Retarget { joints, same_axes: table.same_axes };
            let (clips, unmatched) = retarget.apply(&source.model, &wanted, self.model)?;
            self.warnings.extend(source.warnings);
            self.read.extend(source.files);
            self.warnings.extend(unmatched.map(|found| found.in_file(path)));
            clips
        };
        clips.iter_mut().for_each(|clip| clip.name.insert_str(0, &table.prefix));
        Ok(clips)
    }

    /// Returns the clip's name if it took another's place.
    fn put(&mut self, clip: Animation) -> Option<String> {
        let animations = &mut self.model.animations;
        match animations.iter_mut().find(|own| own.name == clip.name && !own.name.is_empty()) {
            Some(own) => Some(std::mem::replace(own, clip).name),
            None => {
                animations.push(clip);
                None
            }
        }
    }
}

/// Where no clip has a name of its own, as in Mixamo's files, the longest takes the file's.
fn name_after_file(clips: &mut [Animation], stem: &str) {
    let is_unnamed =
        |clip: &Animation| Words::new(&clip.name).iter().all(|word| FILLER.contains(&word));
    let length = |clip: &Animation| clip.span().1 - clip.span().0;
    if !clips.iter().all(is_unnamed) {
        return;
    }
    clips.sort_by(|a, b| length(b).total_cmp(&length(a)));
    for (index, clip) in clips.iter_mut().enumerate() {
        clip.name = if index == 0 { stem.to_owned() } else { format!("{stem}.{index}") };
    }
}
