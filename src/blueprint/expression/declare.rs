//! Checks a blueprint's variables, and gives each its words in a character.

use super::parse::is_name_character;
use crate::blueprint::report::{Report, child};
use crate::blueprint::{Named, Variable};
use crate::graph::expression::{Declared, VariableInfo, VariableType, Vocabulary};
use crate::limits;

pub(in crate::blueprint) const BUILT_IN: [&str; 7] =
    ["true", "false", "dt", "state_time", "time_left", "position", "facing"];

pub(in crate::blueprint) fn declare(
    variables: &Named<Variable>,
    report: &mut Report,
) -> Vocabulary {
    let mut vocabulary = Vocabulary::default();
    let mut triggers = 0;
    for (name, variable) in variables {
        let place = child("variables", name);
        check_name(name, &place, report);
        let (ty, words, tags) = layout(variable, &place, report);
        let is_trigger = ty == VariableType::Trigger;
        let at = if is_trigger { triggers } else { vocabulary.words.len() } as u16;
        triggers += usize::from(is_trigger);
        vocabulary.words.extend(words);
        let (name, thresholds) = (name.clone(), Vec::new());
        let info = VariableInfo { name, ty, derived: false, range: None, thresholds, tags };
        vocabulary.variables.insert(info.name.clone(), Declared { info, at });
    }
    report.within("variables", "triggers", triggers, limits::SIGNALS);
    vocabulary
}

fn check_name(name: &str, place: &str, report: &mut Report) {
    if BUILT_IN.contains(&name) || ["and", "or", "not"].contains(&name) {
        report.error(place, format!("`{name}` is built into expressions"), "choose another name");
    } else if !name.chars().all(is_name_character)
        || name.chars().next().is_none_or(|first| first.is_ascii_digit())
    {
        let mend = "use letters, digits and `_`, and no digit first";
        report.error(place, format!("an expression cannot name `{name}`"), mend);
    }
}

/// A variable's type, first words and tags.
fn layout(
    variable: &Variable,
    place: &str,
    report: &mut Report,
) -> (VariableType, Vec<u32>, Vec<String>) {
    let mut floats = |all: &[f32]| all.iter().map(|&x| report.finite(place, x).to_bits()).collect();
    match variable {
        Variable::Bool(truth) => (VariableType::Bool, vec![(*truth).into()], Vec::new()),
        Variable::Float(number) => (VariableType::Float, floats(&[*number]), Vec::new()),
        Variable::Vector(axes) => (VariableType::Vector, floats(axes), Vec::new()),
        Variable::Int(whole) => (VariableType::Int, vec![whole.int as u32], Vec::new()),
        Variable::Trigger(_) => (VariableType::Trigger, Vec::new(), Vec::new()),
        Variable::Tag(tags) => {
            if tags.is_empty() {
                report.error(place, "has no values", "list the tags that it can hold");
            }
            (VariableType::Tag, vec![0], tags.clone())
        }
    }
}
