//! Variables, the expressions that read them, and the event graph that writes them.

use super::Compiler;
use crate::blueprint::expression::{Checker, declare};
use crate::blueprint::report::{Report, item};
use crate::blueprint::{Blueprint, Names, Node, Number, State};
use crate::graph::compiled::{Assignment, Montage};
use crate::graph::expression::{Expr, VariableType, Vocabulary, bit};
use crate::limits;

/// Everything that expressions can name, gathered before any of them is read.
pub(super) fn vocabulary(blueprint: &Blueprint, report: &mut Report) -> Vocabulary {
    let mut vocabulary = declare(&blueprint.variables, report);
    vocabulary.montages.extend(blueprint.montages.keys().chain(blueprint.sets.keys()).cloned());
    vocabulary.curves.extend(blueprint.clips.values().flat_map(|clip| clip.curves.keys().cloned()));
    report.within("clips", "curves", vocabulary.curves.len(), limits::ENTRIES);
    let machines = blueprint.nodes.values().filter_map(|node| match node {
        Node::StateMachine(machine) => Some(machine),
        _ => None,
    });
    let of_states = machines
        .flat_map(|machine| machine.states.values())
        .filter_map(|state| if let State::Table(table) = state { Some(&table.tags) } else { None });
    let of_montages = blueprint.montages.values().map(|montage| &montage.tags);
    for tag in of_states.chain(of_montages).flat_map(Names::as_slice) {
        vocabulary.hold(tag);
    }
    vocabulary
}

impl<'a> Compiler<'a> {
    pub(super) fn checker<'c>(&'c mut self, place: &'c str) -> Checker<'c, 'a> {
        let (vocabulary, report) = (&mut self.vocabulary, &mut self.report);
        Checker { vocabulary, report, place, in_rule: false }
    }

    pub(super) fn number(&mut self, place: &str, number: &Number) -> Expr {
        match number {
            Number::Constant(value) => Expr::Constant(self.report.finite(place, *value).into()),
            Number::Expression(text) => self.checker(place).number(text),
        }
    }

    /// A number from 0 to 1, or a condition.
    pub(super) fn weight(&mut self, place: &str, weight: &Number) -> Expr {
        let text = match weight {
            Number::Constant(weight) => {
                return Expr::Constant(self.report.unit(place, *weight).into());
            }
            Number::Expression(text) => text,
        };
        match self.checker(place).typed(text) {
            Some(condition) if condition.ty == VariableType::Bool => condition.axis(0),
            Some(_) => self.number_in(place, weight, [0.0, 1.0]),
            None => Expr::TRUE,
        }
    }

    /// A number whose values in `range` make a difference.
    pub(super) fn number_in(&mut self, place: &str, number: &Number, range: [f32; 2]) -> Expr {
        let number = self.number(place, number);
        self.vocabulary.note_range(&number, range);
        number
    }

    pub(super) fn condition(&mut self, place: &str, text: Option<&String>) -> Option<Expr> {
        text.map(|text| self.checker(place).condition(text))
    }

    /// The condition that a tag is held, or an expression true.
    pub(super) fn tag_test(&mut self, place: &str, tag: &str) -> Expr {
        self.vocabulary.tag_test(tag).unwrap_or_else(|| self.checker(place).condition(tag))
    }

    pub(super) fn tag_tests(&mut self, place: &str, tags: &[String]) -> Vec<Expr> {
        tags.iter().map(|tag| self.tag_test(place, tag)).collect()
    }

    /// The bits by which a state or a montage holds `tags`.
    pub(super) fn held(&mut self, tags: &Names) -> u64 {
        tags.as_slice().iter().fold(0, |bits, tag| bits | self.vocabulary.hold(tag))
    }

    pub(super) fn assignments(&mut self, list: &str, lines: &[String]) -> Vec<Assignment> {
        let mut compile = |(index, line): (usize, &String)| {
            self.assignment(&item("event_graph", list, index), line, list == "update")
        };
        let checked: Vec<_> = lines.iter().enumerate().filter_map(&mut compile).collect();
        // A host's variable is as interesting as what is derived from it.
        for (assignment, value) in checked.iter().rev() {
            let Assignment::Float(word, _) = assignment else { continue };
            let Some(target) = self.vocabulary.read_by(&Expr::Float(*word)) else { continue };
            let past_thresholds = target.thresholds.last().map(|last| [0.0, 2.0 * last.abs()]);
            if let Some(range) = target.range.or(past_thresholds) {
                self.vocabulary.note_range(value, range);
            }
        }
        checked.into_iter().map(|(assignment, _)| assignment).collect()
    }

    /// The assignment, and its value or first axis.
    fn assignment(
        &mut self,
        place: &str,
        line: &str,
        each_step: bool,
    ) -> Option<(Assignment, Expr)> {
        let Some((name, text)) = line.split_once('=').filter(|(_, text)| !text.starts_with('='))
        else {
            self.report.error(place, "this assigns nothing", "write `variable = expression`");
            return None;
        };
        let index =
            self.report.find(place, "variable", name.trim(), self.vocabulary.variables.keys())?;
        self.vocabulary.variables[index].info.derived |= each_step;
        let target = self.vocabulary.variables[index].clone();
        let value = self.checker(place).value_for(&target, text)?;
        let assignment = match target.info.ty {
            VariableType::Float => Assignment::Float(target.at, value.axis(0).into()),
            VariableType::Trigger => {
                Assignment::Trigger(bit(target.at.into()), value.axis(0).into())
            }
            VariableType::Vector => Assignment::Vector(
                target.at,
                Box::new([0, 1, 2].map(|axis| value.axis(axis).into())),
            ),
            _ => Assignment::Whole(target.at, value.axis(0).into()),
        };
        if each_step && (target.at..).zip(&value.parts).all(|(word, part)| part.converges(word)) {
            self.vocabulary.converging |= assignment.target();
        }
        Some((assignment, value.axis(0)))
    }

    /// Tells each montage which bits expressions watch it by, once all of them have been read.
    pub(super) fn connect_signals(&mut self, montages: &mut [Montage]) {
        let vocabulary = &self.vocabulary;
        for montage in montages {
            let name = self.symbols.name(montage.name);
            let playing = vocabulary.held_tags.get_index_of(&Vocabulary::playing_tag(name));
            montage.tags |= playing.map_or(0, bit);
            montage.ended = vocabulary.ending(name, false);
            montage.interrupted = vocabulary.ending(name, true);
        }
        let held = "tags of states and montages, with montages named in `playing`,";
        self.report.within("", held, vocabulary.held_tags.len(), limits::SIGNALS);
        let watched = "uses of `ended` and `interrupted`";
        self.report.within("", watched, vocabulary.endings.len(), limits::SIGNALS);
    }
}
