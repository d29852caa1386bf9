//! The names that one blueprint's expressions can use, and where each lives in a character.

use indexmap::{IndexMap, IndexSet};

use super::{Expr, Operator, Reads};

/// The type of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VariableType {
    /// An `f32`.
    Float,
    /// An `i32`.
    Int,
    /// A `bool`.
    Bool,
    /// True for one step after it is fired.
    Trigger,
    /// A `Vec3`.
    Vector,
    /// One of a list of names.
    Tag,
}

/// A variable, and the values that the graph cares about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VariableInfo {
    /// As the blueprint has it.
    pub name: String,
    /// What it holds.
    pub ty: VariableType,
    /// Whether the event graph assigns it each step, so that a host has no need to.
    pub derived: bool,
    /// The span that blend spaces, weights and selections use. For a vector, that of its length.
    pub range: Option<[f32; 2]>,
    /// The constants that expressions compare it with, in rising order.
    pub thresholds: Vec<f32>,
    /// The values of a tag variable.
    pub tags: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub info: VariableInfo,
    /// The index of its first word, or of a trigger's bit.
    pub at: u16,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Vocabulary {
    pub variables: IndexMap<String, Declared>,
    /// The first value of each variable's words.
    pub words: Vec<u32>,
    /// Each curve has a word, after those of the variables.
    pub curves: IndexSet<String>,
    /// Tags that states and montages hold, by bit.
    pub held_tags: IndexSet<String>,
    /// The montages that rules wait for, and whether for their interruption, by bit.
    pub endings: IndexSet<(String, bool)>,
    pub montages: IndexSet<String>,
    /// Whether any expression reads the placement, and whether any reads a curve.
    pub reads: Reads,
    /// The variables that the event graph moves toward a target with `damp` or `approach`.
    pub converging: Reads,
    salts: u32,
}

/// The bit with this index. Indices past the last are reported where they are counted.
pub(crate) fn bit(index: usize) -> u64 {
    1 << (index % 64)
}

impl Vocabulary {
    /// A salt that no other use of the random generator has.
    pub fn salt(&mut self) -> u32 {
        self.salts += 1;
        self.salts
    }

    /// The bit that states and montages hold `tag` by.
    pub fn hold(&mut self, tag: &str) -> u64 {
        bit(self.held_tags.insert_full(tag.to_owned()).0)
    }

    /// The tag that a montage holds if some expression asks whether it is playing.
    pub fn playing_tag(montage: &str) -> String {
        format!("playing('{montage}')")
    }

    pub fn ending(&self, montage: &str, interrupted: bool) -> u64 {
        self.endings.get_index_of(&(montage.to_owned(), interrupted)).map_or(0, bit)
    }

    pub fn curve_word(&self, curve: usize) -> usize {
        self.words.len() + curve
    }

    /// Each tag variable that can take the value `tag`: its word, and that value.
    pub fn holders<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = (u16, u32)> + 'a {
        self.variables.values().filter_map(move |variable| {
            Some((variable.at, variable.info.tags.iter().position(|value| value == tag)? as u32))
        })
    }

    /// The word of the boolean variable called `tag`.
    pub fn flag(&self, tag: &str) -> Option<u16> {
        let flag = self.variables.get(tag)?;
        (flag.info.ty == VariableType::Bool).then_some(flag.at)
    }

    /// The condition that `tag` is held, if anything can hold it.
    pub fn tag_test(&self, tag: &str) -> Option<Expr> {
        let by_value = self.holders(tag).map(|(word, value)| {
            Expr::binary(Operator::Equal, Expr::Whole(word), Expr::Constant(value.into()))
        });
        let held = self.held_tags.get_index_of(tag).map(|index| Expr::Tag(bit(index)));
        let tests = self.flag(tag).map(Expr::Whole).into_iter().chain(held).chain(by_value);
        Expr::any(tests.collect())
    }

    /// Every tag that a variable, state or montage can hold.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        let values = self.variables.values().flat_map(|variable| &variable.info.tags);
        values.chain(&self.held_tags).map(String::as_str)
    }

    /// The variable that a part of an expression reads.
    pub fn read_by(&mut self, part: &Expr) -> Option<&mut VariableInfo> {
        let (Expr::Float(word) | Expr::Whole(word)) = *part else { return None };
        let mut in_words =
            self.variables.values_mut().filter(|found| found.info.ty != VariableType::Trigger);
        let owner = in_words.rfind(|variable| variable.at <= word)?;
        (usize::from(word) < self.words.len()).then_some(&mut owner.info)
    }

    /// Notes that the graph tells apart the values of `input` from `least` to `most`.
    pub fn note_range(&mut self, input: &Expr, [least, most]: [f32; 2]) {
        let mut parts = Vec::new();
        input.each_part(&mut |part| {
            parts.extend(matches!(part, Expr::Float(_)).then(|| part.clone()))
        });
        let is_plain = matches!(input, Expr::Float(_) | Expr::Whole(_));
        for part in if is_plain { std::slice::from_ref(input) } else { &parts } {
            let Some(info) = self.read_by(part) else { continue };
            info.range = match info.range {
                Some([low, high]) if is_plain => Some([low.min(least), high.max(most)]),
                None if is_plain || info.thresholds.is_empty() => Some([least, most]),
                known => known,
            };
        }
    }
}
