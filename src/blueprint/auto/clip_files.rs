//! Adds the clips of other files to the model.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::asset::Animation;
use crate::blueprint::report::{Report, item};
use crate::blueprint::{Blueprint, ClipFile, ClipFileTable, Names, SetEntry};
use crate::import::analysis::Words;
use crate::import::{self, Budget, FileSystem, Loaded, Retarget, Retargeted, files};
use crate::{Diagnostic, Error, Result, limits};

const EXTENSIONS: [&str; 5] = ["glb", "gltf", "vrm", "vrma", "blockyanim"];
/// A folder may keep files of these formats beside those that were converted from them.
const AUTHORING_EXTENSIONS: [&str; 2] = ["fbx", "bvh"];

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
    loaded: &mut Loaded,
    report: &mut Report,
    assets: Option<&Path>,
) {
    let files = blueprint.origin.files.clone();
    let mut merger = Merger {
        files: &files,
        base: blueprint.origin.folder().to_owned(),
        own_files: loaded.files.iter().filter_map(|file| files.real(file)).collect(),
        loaded,
        report,
        assets,
        budget: Budget::new(0),
        granted: HashSet::new(),
    };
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
    let mut folders = HashMap::new();
    for (name, set) in &blueprint.sets {
        for (index, SetEntry { animation, .. }) in set.animations.iter().enumerate() {
            let known = merger.loaded.model.animations.iter().any(|clip| clip.name == *animation);
            let place = item(&format!("sets.{name}"), "Animations", index);
            let folder = blueprint.origin.folder_at(&place);
            if !known && holds_clips(Path::new(animation)) {
                folder.clone_into(&mut merger.base);
                merger.add_under_its_path(&place, animation);
                folders.insert(animation, files.real(folder));
            } else if folders.get(animation).is_some_and(|first| *first != files.real(folder)) {
                let cause = format!("`{animation}` is another file in a set from another folder");
                merger.report.error(&place, cause, "rename one of the two files");
            }
        }
    }
}

pub(super) fn holds_clips(path: &Path) -> bool {
    is_authoring(path) || EXTENSIONS.iter().any(|extension| files::has_extension(path, extension))
}

fn is_authoring(path: &Path) -> bool {
    AUTHORING_EXTENSIONS.iter().any(|extension| files::has_extension(path, extension))
}

/// The clip files in a folder, but for each FBX or BVH that has been converted.
fn in_folder(files: &FileSystem, folder: &Path) -> Vec<PathBuf> {
    let mut paths = files.under(folder, 0, holds_clips);
    let converted: HashSet<String> =
        paths.iter().filter(|path| !is_authoring(path)).map(|path| files::stem(path)).collect();
    paths.retain(|path| !is_authoring(path) || !converted.contains(&files::stem(path)));
    paths
}

/// The clips of one file, fitted to the model.
struct FileClips {
    /// Of every clip in the file, wanted or not.
    names: Vec<String>,
    wanted: Vec<Animation>,
    retargeted: Option<Retargeted>,
}

struct Merger<'a, 'r> {
    loaded: &'a mut Loaded,
    report: &'a mut Report<'r>,
    files: &'a FileSystem,
    /// Where paths start.
    base: PathBuf,
    assets: Option<&'a Path>,
    /// The model's own files, with links resolved.
    own_files: HashSet<PathBuf>,
    /// Pays for the keys of all the clips. A file adds to it once, however often it is named.
    budget: Budget,
    granted: HashSet<PathBuf>,
}

impl Merger<'_, '_> {
    fn add(&mut self, place: &str, table: &ClipFileTable) {
        let Some(mut read) = self.read_entry(place, table) else { return };
        if table.clips.is_none() {
            name_twins_after_files(&mut read);
        }
        let (mut found, mut replaced) = (Vec::new(), Vec::new());
        for (_, FileClips { names, mut wanted, retargeted }) in read {
            found.extend(names);
            wanted.iter_mut().for_each(|clip| clip.name.insert_str(0, &table.prefix));
            let clips = wanted.iter().map(|clip| clip.name.clone()).collect();
            self.loaded.retargeted.extend(retargeted.map(|own| Retargeted { clips, ..own }));
            replaced.extend(wanted.into_iter().filter_map(|clip| self.put(clip)));
        }
        self.report.within(place, "clips", self.loaded.model.animations.len(), limits::CLIPS);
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

    /// Reads the file or the folder of one entry. Gives nothing after reporting a mistake.
    fn read_entry(
        &mut self,
        place: &str,
        table: &ClipFileTable,
    ) -> Option<Vec<(PathBuf, FileClips)>> {
        let (paths, is_folder) = self.paths(place, &table.file)?;
        let has_converted = paths.iter().any(|path| !is_authoring(path));
        let (mut read, mut names) = (Vec::new(), HashSet::new());
        for path in paths {
            // Packs keep the character in the folder of its clips.
            let is_model =
                self.files.real(&path).is_some_and(|real| self.own_files.contains(&real));
            match self.clips(&path, table) {
                Ok(clips) if clips.names.is_empty() && is_model && is_folder => {}
                Ok(clips) if clips.names.is_empty() => {
                    let problem = Diagnostic::new("", "it has no clips").in_file(&path);
                    if !is_folder {
                        self.report.absorb(place, problem.into());
                        return None;
                    }
                    self.loaded.warnings.push(problem);
                }
                Ok(mut clips) => {
                    if is_model && is_folder && is_authoring(&path) {
                        let own = &self.loaded.model.animations;
                        clips.wanted.retain(|clip| own.iter().all(|own| own.name != clip.name));
                    }
                    names.extend(clips.wanted.iter().map(|clip| clip.name.clone()));
                    read.push((path, clips));
                }
                Err(Error::Input(found)) if is_authoring(&path) && has_converted => {
                    self.loaded.warnings.extend(found.into_iter().map(|own| own.in_file(&path)));
                }
                Err(error) => {
                    self.report.absorb(place, naming(&path, error));
                    return None;
                }
            }
            if !self.report.within(place, "clips", names.len(), limits::CLIPS) {
                return None;
            }
        }
        Some(read)
    }

    fn add_under_its_path(&mut self, place: &str, written: &str) {
        let Some(read) =
            self.read_entry(place, &ClipFileTable { file: written.into(), ..Default::default() })
        else {
            return;
        };
        for (_, FileClips { wanted, retargeted, .. }) in read {
            let first = wanted.into_iter().take(1).map(|clip| Animation::new(written, clip.tracks));
            self.loaded.model.animations.extend(first);
            let clips = vec![written.to_owned()];
            self.loaded.retargeted.extend(retargeted.map(|own| Retargeted { clips, ..own }));
        }
    }

    /// The files that a path stands for, and whether it is a folder.
    fn paths(&mut self, place: &str, written: &str) -> Option<(Vec<PathBuf>, bool)> {
        let files = self.files;
        let beside = files.resolve(&self.base, written);
        let in_assets = self.assets.map(|assets| files.resolve(assets, written));
        let path =
            in_assets.filter(|path| !files.exists(&beside) && files.exists(path)).unwrap_or(beside);
        let is_folder = files.is_folder(&path);
        let paths = if is_folder { in_folder(files, &path) } else { vec![path.clone()] };
        if paths.is_empty() || !files.exists(&path) {
            let cause = format!("no such file, or folder of clips: {}", path.display());
            self.report.error(place, cause, "the path starts from the blueprint's folder");
            return None;
        }
        Some((paths, is_folder))
    }

    fn clips(&mut self, path: &Path, table: &ClipFileTable) -> Result<FileClips> {
        let is_wanted =
            |name: &String| table.clips.as_ref().is_none_or(|only| only.as_slice().contains(name));
        if files::has_extension(path, "blockyanim") {
            let (clip, warnings) =
                import::load_blocky_clip(self.files, path, &mut self.loaded.model)?;
            self.loaded.warnings.extend(warnings);
            self.loaded.files.push(path.to_owned());
            let names = vec![clip.name.clone()];
            let wanted = [clip].into_iter().filter(|clip| is_wanted(&clip.name)).collect();
            return Ok(FileClips { names, wanted, retargeted: None });
        }
        let mut source = import::load_clips(self.files, path, self.assets)?;
        for real in source.files.iter().filter_map(|file| self.files.real(file)) {
            let bytes = self.files.size(&real);
            self.budget.grant(if self.granted.insert(real) { bytes } else { 0 });
        }
        name_after_file(&mut source.model.animations, &files::stem(path));
        let all = &source.model.animations;
        let wanted: Vec<_> = all.iter().filter(|clip| is_wanted(&clip.name)).collect();
        let joints = table.joints.clone().into_iter().collect();
        let retarget = Retarget { joints, same_axes: table.same_axes };
        let carried = retarget.apply(&source.model, &wanted, &self.loaded.model, &self.budget)?;
        let Loaded { warnings, files, .. } = &mut *self.loaded;
        warnings.extend(source.warnings);
        warnings.extend(carried.warnings.into_iter().map(|found| found.in_file(path)));
        files.extend(source.files);
        let retargeted = Retargeted {
            file: path.to_owned(),
            clips: Vec::new(),
            rest_pose: carried.rest_pose,
            joints: carried.joints,
        };
        let names = all.iter().map(|clip| clip.name.clone()).collect();
        Ok(FileClips { names, wanted: carried.clips, retargeted: Some(retargeted) })
    }

    /// Returns the clip's name if it took another's place.
    fn put(&mut self, clip: Animation) -> Option<String> {
        let animations = &mut self.loaded.model.animations;
        match animations.iter_mut().find(|own| own.name == clip.name && !own.name.is_empty()) {
            Some(own) => Some(std::mem::replace(own, clip).name),
            None => {
                animations.push(clip);
                None
            }
        }
    }
}

/// A mistake that names no file is told at the blueprint's line, so its cause gains the clip file.
fn naming(path: &Path, error: Error) -> Error {
    let Error::Input(mut found) = error else { return error };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    for own in found.iter_mut().filter(|own| own.file.is_none()) {
        own.cause = format!("{name}: {}", own.cause);
    }
    Error::Input(found)
}

/// Where no clip has a name of its own, as in Mixamo's files, the longest takes the file's.
fn name_after_file(clips: &mut [Animation], stem: &str) {
    let is_unnamed =
        |clip: &Animation| Words::new(&clip.name).iter().all(|word| FILLER.contains(&word));
    if !clips.iter().all(is_unnamed) {
        return;
    }
    clips.sort_by(|a, b| b.duration().total_cmp(&a.duration()));
    for (index, clip) in clips.iter_mut().enumerate() {
        clip.name = if index == 0 { stem.to_owned() } else { format!("{stem}.{index}") };
    }
}

/// FBX files of one take often all give it the same name. Each then takes its file's.
fn name_twins_after_files(read: &mut [(PathBuf, FileClips)]) {
    let mut uses = HashMap::<String, usize>::new();
    for name in read.iter().flat_map(|(_, file)| &file.names) {
        *uses.entry(name.clone()).or_default() += 1;
    }
    for (path, file) in read.iter_mut().filter(|(path, _)| is_authoring(path)) {
        if let [clip] = &mut file.wanted[..]
            && uses[&clip.name] > 1
        {
            clip.name = files::stem(path);
        }
    }
}
