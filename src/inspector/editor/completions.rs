//! What can be typed into a field, which follows from the key of the blueprint that it edits.

use egui::text::{LayoutJob, TextFormat};
use egui::{CompletionQuery, FontId, Suggestion};
use indexmap::IndexMap;
use serde_json::Value;

use crate::blueprint::{Blueprint, Variable, draft};
use crate::inspector::live::Live;
use crate::inspector::theme;

/// The most completions that are listed.
const MOST: usize = 40;
/// The keys whose text is an expression.
const EXPRESSIONS: [&str; 17] = [
    "when",
    "while",
    "input",
    "weight",
    "speed",
    "start",
    "time_scale",
    "target",
    "facing",
    "yaw",
    "pitch",
    "stride",
    "direction",
    "drawn",
    "armed",
    "hidden",
    "blocked_by",
];
/// The keys whose values are names that the blueprint makes up, and uses more than once.
const SHARED_NAMES: [&str; 7] = ["sync", "slot", "group", "cause", "tags", "style", "SoundEventId"];
const TRACKS: [&str; 4] = ["notifies", "sounds", "windows", "markers"];

/// A word, and what it is.
type Word = (String, String);

/// The values in a draft, and the names that they could use.
#[derive(Default)]
pub struct Words {
    /// The place and text of each string and number. A list of strings is also there whole.
    pub values: Vec<(String, String)>,
    variables: IndexMap<String, Variable>,
    montages: Vec<String>,
    curves: Vec<String>,
    clips: Vec<String>,
    joints: Vec<String>,
    masks: Vec<String>,
}

/// The last key of a place such as `montages.swing.tags[0]`, and the one before it.
pub fn keys_of(place: &str) -> [&str; 2] {
    let mut keys = place.rsplit('.').map(|key| key.split('[').next().unwrap_or(key));
    [(); 2].map(|()| keys.next().unwrap_or_default())
}

pub fn is_expression(place: &str) -> bool {
    let [key, parent] = keys_of(place);
    EXPRESSIONS.contains(&key)
        || ["conduits", "event_graph"].contains(&parent)
        || place.starts_with("face.weights.")
}

pub fn is_name_character(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl Words {
    pub fn new(draft: &Blueprint, live: &Live) -> Self {
        let mut values = Vec::new();
        collect(&serde_json::to_value(draft).unwrap_or_default(), "", &mut values);
        let (rig, animations) = (live.asset.rig(), live.info.animations.iter().map(|it| &it.name));
        Self {
            values,
            variables: draft.variables.clone(),
            montages: draft.montages.keys().chain(draft.sets.keys()).cloned().collect(),
            curves: draft.clips.values().flat_map(|clip| clip.curves.keys()).cloned().collect(),
            clips: animations.chain(draft.clips.keys()).cloned().collect(),
            joints: rig.joints().map(|joint| rig.name(joint).to_owned()).collect(),
            masks: draft.masks.keys().cloned().collect(),
        }
    }

    /// The curves of every clip.
    pub fn curves(&self) -> &[String] {
        &self.curves
    }

    /// The completions of the word at the cursor, in the field for `place`.
    pub fn complete(&self, place: &str, query: &CompletionQuery) -> Vec<Suggestion> {
        if !is_expression(place) {
            return among(self.names(place), query);
        }
        let split =
            |index: usize| query.text.char_indices().nth(index).map_or(query.text.len(), |it| it.0);
        let before = &query.text[..split(query.word_range.start.0)];
        let after = &query.text[split(query.word_range.end.0)..];
        if before.matches('\'').count() % 2 == 1 {
            let Some(before) = before.strip_suffix('\'') else { return Vec::new() };
            let end = if after.starts_with('\'') { "" } else { "'" };
            let found = matching(self.quoted(before), query.word);
            return found
                .map(|(name, what)| suggestion(format!("{name}{end}"), &name, &what))
                .collect();
        }
        if query.word.is_empty()
            || query.word.starts_with(char::is_numeric)
            || before.ends_with('.')
        {
            return Vec::new();
        }
        let is_target = place.starts_with("event_graph") && !before.contains('=');
        let mut words: Vec<Word> =
            self.variables.iter().map(|(name, it)| (name.clone(), type_of(it).into())).collect();
        if !is_target {
            let is_rule = place.contains(".transitions[") || place.contains(".conduits.");
            let built_in = draft::BUILT_IN
                .iter()
                .filter(|name| is_rule || !["state_time", "time_left"].contains(name));
            words
                .extend(called(self.tag_values(None).chain(self.used(place, "tags", None)), "tag"));
            words.extend(called(built_in, "built in"));
            words.extend(draft::functions().map(|(name, usage)| (format!("{name}("), usage)));
        }
        let opens = |name: &str| {
            if after.starts_with('(') { name.trim_end_matches('(') } else { name }.to_owned()
        };
        let shown = |(name, what): Word| suggestion(opens(&name), &name, &what);
        matching(words, query.word).map(shown).collect()
    }

    /// What can stand in quotes after `before`.
    fn quoted(&self, before: &str) -> Vec<Word> {
        let start = before.trim_end_matches(|letter| !is_name_character(letter));
        match start.rsplit(|letter| !is_name_character(letter)).next().unwrap_or_default() {
            "curve" => called(&self.curves, "curve"),
            "playing" | "ended" | "interrupted" => called(&self.montages, "montage"),
            name => called(
                self.tag_values(Some(name).filter(|name| self.variables.contains_key(*name))),
                "tag",
            ),
        }
    }

    /// Those of one tag variable, or of all.
    fn tag_values(&self, of: Option<&str>) -> impl Iterator<Item = &String> {
        self.variables.iter().flat_map(move |(name, variable)| match variable {
            Variable::Tag(tags) if of.is_none_or(|of| of == name) => &tags[..],
            _ => &[],
        })
    }

    /// The names that fit a key which is not an expression.
    fn names(&self, place: &str) -> Vec<Word> {
        match keys_of(place) {
            ["name", track] if TRACKS.contains(&track) => {
                called(self.used(place, "name", Some(track)), "in use")
            }
            [key, _] if SHARED_NAMES.contains(&key) => {
                called(self.used(place, key, None), "in use")
            }
            ["clip" | "clips" | "animation" | "fidgets" | "armed_fidgets", _] => {
                called(&self.clips, "clip")
            }
            ["joint" | "joints" | "pelvis" | "socket", _] => called(&self.joints, "joint"),
            _ if place.starts_with("masks.") => called(&self.joints, "joint"),
            ["mask", _] => called(&self.masks, "mask"),
            ["interrupted_by", _] => called(&self.montages, "montage"),
            _ => Vec::new(),
        }
    }

    /// The values of a key, at places other than `own`.
    fn used(&self, own: &str, key: &str, parent: Option<&str>) -> impl Iterator<Item = &String> {
        let fits = move |place: &str| {
            let keys = keys_of(place);
            keys[0] == key
                && parent.is_none_or(|parent| keys[1] == parent)
                && !place.starts_with(own)
        };
        self.values
            .iter()
            .filter(move |(place, text)| fits(place) && !text.contains(','))
            .map(|it| &it.1)
    }
}

/// The completions of a name, which may be one of a list with commas.
pub fn among(words: Vec<Word>, query: &CompletionQuery) -> Vec<Suggestion> {
    let word = query.word.trim_start();
    let gap = &query.word[..query.word.len() - word.len()];
    let found = matching(words, word).filter(|_| !word.is_empty());
    found.map(|(name, what)| suggestion(format!("{gap}{name}"), &name, &what)).collect()
}

/// One line of the list: the name, and in smaller letters what it is.
fn suggestion(insert: String, name: &str, what: &str) -> Suggestion {
    let (mut line, name) = (LayoutJob::default(), name.trim_end_matches('('));
    let format = |size, colour| TextFormat::simple(FontId::proportional(size), colour);
    line.append(&format!("{name} "), 0.0, format(13.0, theme::TEXT));
    // A function's usage begins with its name.
    let what = what.strip_prefix(name).filter(|rest| rest.starts_with('(')).unwrap_or(what);
    line.append(what, 4.0, format(11.5, theme::FAINT));
    Suggestion::new(insert).content(line)
}

pub fn called(names: impl IntoIterator<Item = impl ToString>, what: &str) -> Vec<Word> {
    names.into_iter().map(|name| (name.to_string(), what.to_owned())).collect()
}

/// The words that begin with what is typed, and then those that have it further in.
fn matching(words: Vec<Word>, typed: &str) -> impl Iterator<Item = Word> {
    let lowercase = typed.to_lowercase();
    let mut found = IndexMap::new();
    for (name, what) in words.into_iter().filter(|(name, _)| !name.is_empty() && name != typed) {
        // One letter is inside too many names to mean anything.
        match name.to_lowercase().find(&lowercase) {
            Some(at) if at == 0 || typed.len() > 1 => {
                _ = found.entry(name).or_insert((at > 0, what))
            }
            _ => {}
        }
    }
    found.sort_by_key(|_, (is_inside, _)| *is_inside);
    found.into_iter().take(MOST).map(|(name, (_, what))| (name, what))
}

fn type_of(variable: &Variable) -> &'static str {
    match variable {
        Variable::Bool(_) => "boolean",
        Variable::Float(_) => "number",
        Variable::Vector(_) => "vector",
        Variable::Int(_) => "whole number",
        Variable::Trigger(_) => "trigger",
        Variable::Tag(_) => "tag variable",
    }
}

fn collect(value: &Value, place: &str, values: &mut Vec<(String, String)>) {
    match value {
        Value::String(text) => values.push((place.into(), text.clone())),
        Value::Number(number) => {
            values.extend(number.as_f64().map(|it| (place.into(), (it as f32).to_string())))
        }
        Value::Array(items) => {
            let texts: Option<Vec<&str>> = items.iter().map(Value::as_str).collect();
            values.extend(
                texts.filter(|texts| texts.len() > 1).map(|it| (place.into(), it.join(", "))),
            );
            // No field edits the keys of a curve by their text, and there can be very many.
            for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.is_array()) {
                collect(item, &format!("{place}[{index}]"), values);
            }
        }
        Value::Object(table) => {
            for (key, inner) in table {
                let dot = if place.is_empty() { "" } else { "." };
                collect(inner, &format!("{place}{dot}{key}"), values);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}
