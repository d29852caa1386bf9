//! Truths that are worked out at run time.
//!
//! A condition is a chart of simple tests, each of which names the next for either answer. So `&&`,
//! `||` and `!` cost nothing, and only the tests that matter are made.

use super::{Expr, Formula, Input, Operator, Reads, Scope};

/// Where a chart ends, in place of the index of a test.
const YES: u32 = u32::MAX;
const NO: u32 = u32::MAX - 1;

#[derive(Debug)]
pub(crate) struct Condition {
    first: u32,
    tests: Vec<Test>,
    reads: Reads,
    /// The values that `state_time` is compared with. The answer can change only as it passes one.
    pub state_times: Box<[Formula]>,
    /// The constants that `time_left` is compared with.
    pub times_left: Box<[f64]>,
}

#[derive(Debug)]
struct Test {
    question: Question,
    if_yes: u32,
    if_no: u32,
}

#[derive(Debug)]
#[repr(u8)]
enum Question {
    Word(WordRange),
    /// Whether any of these bits is set.
    Signal {
        tags: u64,
        triggers: u64,
        endings: u64,
    },
    NotZero(Formula),
}

/// Whether the bits of a word lie in a range, which may wrap round. That covers both comparisons
/// with a constant, so that one branch leads to either.
#[derive(Clone, Copy, Debug, PartialEq)]
struct WordRange {
    word: u16,
    first: u32,
    /// From the first value to the last.
    span: u32,
}

impl WordRange {
    fn is(word: u16, value: i32) -> Self {
        Self { word, first: value as u32, span: 0 }
    }

    /// The finite floats that are less than `bound`.
    fn under(word: u16, bound: f64) -> Self {
        let nearest = bound as f32;
        let limit = if f64::from(nearest) < bound { nearest.next_up() } else { nearest };
        // A float's bits count up from 0 to infinity, and then from -0 to minus infinity.
        let (first, last) = match limit > 0.0 {
            true => ((-0.0_f32).to_bits(), limit.to_bits() - 1),
            false => ((-limit.abs()).to_bits() + 1, u32::MAX),
        };
        Self { word, first, span: last.wrapping_sub(first) }
    }

    #[inline(always)]
    fn holds(self, scope: &Scope) -> bool {
        scope.words[usize::from(self.word)].wrapping_sub(self.first) <= self.span
    }
}

impl Condition {
    /// What the condition reads. Plain comparisons of a clock do not count as [`Reads::CLOCK`].
    #[inline]
    pub fn reads(&self) -> Reads {
        self.reads
    }

    #[inline(always)]
    pub fn holds(&self, scope: &Scope) -> bool {
        let mut at = self.first;
        while let Some(test) = self.tests.get(at as usize) {
            let answer = match &test.question {
                Question::Word(range) => range.holds(scope),
                Question::Signal { tags, triggers, endings } => {
                    scope.tags & tags | scope.triggers & triggers | scope.endings & endings != 0
                }
                Question::NotZero(formula) => formula.value(scope) != 0.0,
            };
            at = test.if_no;
            if answer {
                // This asks for a branch, so that the next test need not wait for the answer.
                std::hint::cold_path();
                at = test.if_yes;
            }
        }
        at == YES
    }

    /// Adds the tests of `expr`, which lead on to one of two places, and says where they start.
    fn add(&mut self, expr: &Expr, if_yes: u32, if_no: u32) -> u32 {
        use Operator::{AtLeast, AtMost, Greater, Less};
        let signal = |tags, triggers, endings| Question::Signal { tags, triggers, endings };
        let is = |word, value| Question::Word(WordRange::is(word, value));
        match *expr {
            Expr::Constant(0.0) => if_no,
            Expr::Constant(_) => if_yes,
            Expr::Whole(word) => self.ask(is(word, 0), if_no, if_yes),
            Expr::Is(word, value, true) => self.ask(is(word, value), if_yes, if_no),
            Expr::Is(word, value, false) => self.ask(is(word, value), if_no, if_yes),
            Expr::Tag(bit) => self.ask(signal(bit, 0, 0), if_yes, if_no),
            Expr::Trigger(bit) => self.ask(signal(0, bit, 0), if_yes, if_no),
            Expr::Ending(bit) => self.ask(signal(0, 0, bit), if_yes, if_no),
            Expr::Binary(Operator::And, ref sides) => {
                let right = self.add(&sides[1], if_yes, if_no);
                self.add(&sides[0], right, if_no)
            }
            Expr::Binary(Operator::Or, ref sides) => {
                let right = self.add(&sides[1], if_yes, if_no);
                self.add(&sides[0], if_yes, right)
            }
            Expr::Binary(Operator::Equal, ref sides) if matches!(sides[1], Expr::Constant(0.0)) => {
                self.add(&sides[0], if_no, if_yes)
            }
            Expr::Binary(operator @ (Less | AtMost | Greater | AtLeast), ref sides)
                if let [Expr::Float(word), Expr::Constant(value)] = **sides
                    && value.is_finite() =>
            {
                // To be at most a value is to be under the next one up.
                let bound =
                    if matches!(operator, Less | AtLeast) { value } else { value.next_up() };
                let under = Question::Word(WordRange::under(word, bound));
                match operator {
                    Less | AtMost => self.ask(under, if_yes, if_no),
                    _ => self.ask(under, if_no, if_yes),
                }
            }
            _ => self.ask(Question::NotZero(expr.into()), if_yes, if_no),
        }
    }

    fn ask(&mut self, question: Question, mut if_yes: u32, mut if_no: u32) -> u32 {
        // What has just been answered is not asked again, as in `a && b || a && c`.
        let repeat = |next: u32| {
            self.tests.get(next as usize).filter(|next| match (&question, &next.question) {
                (Question::Word(range), Question::Word(next)) => range == next,
                _ => false,
            })
        };
        if_yes = repeat(if_yes).map_or(if_yes, |next| next.if_yes);
        if_no = repeat(if_no).map_or(if_no, |next| next.if_no);
        self.tests.push(Test { question, if_yes, if_no });
        self.tests.len() as u32 - 1
    }
}

impl From<&Expr> for Condition {
    fn from(expr: &Expr) -> Self {
        let (mut state_times, mut times_left) = (Vec::new(), Vec::new());
        let mut condition = Self {
            first: NO,
            tests: Vec::new(),
            reads: find_thresholds(expr, &mut state_times, &mut times_left),
            state_times: state_times.into(),
            times_left: times_left.into(),
        };
        condition.first = condition.add(expr, YES, NO);
        condition
    }
}

impl From<Expr> for Condition {
    fn from(expr: Expr) -> Self {
        Self::from(&expr)
    }
}

/// Collects what the clocks are compared with, and returns whatever else `expr` reads.
fn find_thresholds(
    expr: &Expr,
    state_times: &mut Vec<Formula>,
    times_left: &mut Vec<f64>,
) -> Reads {
    use Operator::{And, AtLeast, AtMost, Equal, Greater, Less, NotEqual, Or};
    let Expr::Binary(Or | And | Equal | NotEqual | Less | AtMost | Greater | AtLeast, sides) = expr
    else {
        return expr.reads();
    };
    match &**sides {
        [Expr::Input(Input::StateTime), other] | [other, Expr::Input(Input::StateTime)] => {
            state_times.push(other.into());
            other.reads()
        }
        [Expr::Input(Input::TimeLeft), Expr::Constant(value)]
        | [Expr::Constant(value), Expr::Input(Input::TimeLeft)] => {
            times_left.push(*value);
            Reads::NONE
        }
        sides => sides.iter().map(|side| find_thresholds(side, state_times, times_left)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Placement;
    use crate::graph::{Header, Instant};

    #[test]
    fn a_range_of_bits_agrees_with_comparing_the_floats() {
        let sizes = [0.0, 1e-45, f32::MIN_POSITIVE, 0.1, 1.0, 16_777_216.0, f32::MAX];
        let near = sizes.into_iter().flat_map(|size| [size.next_down(), size, size.next_up()]);
        let floats: Vec<f32> = near.filter(|it| it.is_finite()).flat_map(|it| [it, -it]).collect();
        let exact = floats.iter().map(|&float| f64::from(float)).chain([0.1, -0.1, 1e300, -1e300]);
        let header = Header::new(0, 0, 0, Instant::default());
        for bound in exact.flat_map(|bound| [bound.next_down(), bound, bound.next_up()]) {
            for &float in &floats {
                let words = [float.to_bits()];
                let holds =
                    WordRange::under(0, bound).holds(&header.scope(&words, &Placement::IDENTITY));
                assert_eq!(holds, f64::from(float) < bound, "{float:e} < {bound:e}");
            }
        }
    }
}
