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
    /// Whether the word with this index is this value.
    Is(u16, i32),
    /// Whether any of these bits is set.
    Signal {
        tags: u64,
        triggers: u64,
        endings: u64,
    },
    /// Whether the float in the word with this index is less than this value.
    Under(u16, f64),
    NotZero(Formula),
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
                &Question::Is(word, value) => scope.whole(word) == value,
                Question::Signal { tags, triggers, endings } => {
                    scope.tags & tags | scope.triggers & triggers | scope.endings & endings != 0
                }
                &Question::Under(word, value) => f64::from(scope.float(word)) < value,
                Question::NotZero(formula) => formula.value(scope) != 0.0,
            };
            at = if answer { test.if_yes } else { test.if_no };
        }
        at == YES
    }

    /// Adds the tests of `expr`, which lead on to one of two places, and says where they start.
    fn add(&mut self, expr: &Expr, if_yes: u32, if_no: u32) -> u32 {
        use Operator::{AtLeast, AtMost, Greater, Less};
        let signal = |tags, triggers, endings| Question::Signal { tags, triggers, endings };
        match *expr {
            Expr::Constant(0.0) => if_no,
            Expr::Constant(_) => if_yes,
            Expr::Whole(word) => self.ask(Question::Is(word, 0), if_no, if_yes),
            Expr::Is(word, value, true) => self.ask(Question::Is(word, value), if_yes, if_no),
            Expr::Is(word, value, false) => self.ask(Question::Is(word, value), if_no, if_yes),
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
                match operator {
                    Less | AtMost => self.ask(Question::Under(word, bound), if_yes, if_no),
                    _ => self.ask(Question::Under(word, bound), if_no, if_yes),
                }
            }
            _ => self.ask(Question::NotZero(expr.into()), if_yes, if_no),
        }
    }

    fn ask(&mut self, question: Question, mut if_yes: u32, mut if_no: u32) -> u32 {
        // What has just been answered is not asked again, as in `a && b || a && c`.
        let repeat = |next: u32| {
            self.tests.get(next as usize).filter(|next| match (&question, &next.question) {
                (Question::Is(word, value), Question::Is(next_word, next_value)) => {
                    (word, value) == (next_word, next_value)
                }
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
