//! An expression's text, as a tree with no types yet.

use crate::graph::expression::Operator;
use crate::limits::EXPRESSION_DEPTH;

pub(super) enum Syntax<'a> {
    Int(i32),
    Float(f32),
    Name(&'a str),
    Quoted(&'a str),
    Not(Box<Self>),
    Negate(Box<Self>),
    Component(Box<Self>, usize),
    Binary(Operator, Box<[Self; 2]>),
    /// `condition ? then : otherwise`
    Choice(Box<[Self; 3]>),
    Call(&'a str, Vec<Self>),
}

/// What is wrong, and the mend.
pub(super) type Mistake = (String, String);

/// Each operator's spelling and how tightly it binds. A spelling comes before its prefixes.
const OPERATORS: [(&str, Operator, u8); 15] = [
    ("||", Operator::Or, 1),
    ("or", Operator::Or, 1),
    ("&&", Operator::And, 2),
    ("and", Operator::And, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::NotEqual, 3),
    ("<=", Operator::AtMost, 3),
    (">=", Operator::AtLeast, 3),
    ("<", Operator::Less, 3),
    (">", Operator::Greater, 3),
    ("+", Operator::Add, 4),
    ("-", Operator::Subtract, 4),
    ("*", Operator::Multiply, 5),
    ("/", Operator::Divide, 5),
    ("%", Operator::Remainder, 5),
];

pub(super) fn spelling(operator: Operator) -> &'static str {
    OPERATORS.iter().find(|known| known.1 == operator).map_or("", |known| known.0)
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(super) fn parse(text: &str) -> Result<Syntax<'_>, Mistake> {
    let mut parser = Parser { rest: text };
    let (syntax, _) = parser.choice(0)?;
    match parser.rest.trim_start() {
        "" => Ok(syntax),
        rest if rest.starts_with('=') => Err(("`=` assigns".into(), "compare with `==`".into())),
        _ => Err(parser.expected("an operator")),
    }
}

/// A tree and its height. Both the height and the parser's own depth are kept to the limit.
type Parsed<'a> = Result<(Syntax<'a>, usize), Mistake>;

fn deeper(depth: usize) -> Result<usize, Mistake> {
    if depth >= EXPRESSION_DEPTH {
        let cause = format!("the expression nests deeper than the limit of {EXPRESSION_DEPTH}");
        return Err((cause, "give its parts names in the event graph".into()));
    }
    Ok(depth + 1)
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn expected(&self, wanted: &str) -> Mistake {
        let cause = match self.rest.trim().chars().take(20).collect::<String>().as_str() {
            "" => "the expression ends too soon".into(),
            found => format!("cannot read the expression from `{found}`"),
        };
        (cause, format!("write {wanted} there"))
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_word = token.starts_with(is_name_character);
        let after = self.rest.trim_start().strip_prefix(token);
        let after = after.filter(|after| !(is_word && after.starts_with(is_name_character)));
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), Mistake> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let end = self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len());
        let taken;
        (taken, self.rest) = self.rest.split_at(end);
        taken
    }

    fn choice(&mut self, depth: usize) -> Parsed<'a> {
        let depth = deeper(depth)?;
        let condition = self.binary(1, depth)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.choice(depth)?;
        self.expect(":")?;
        let otherwise = self.choice(depth)?;
        let height = deeper(condition.1.max(then.1).max(otherwise.1))?;
        Ok((Syntax::Choice(Box::new([condition.0, then.0, otherwise.0])), height))
    }

    fn binary(&mut self, loosest: u8, depth: usize) -> Parsed<'a> {
        let (mut left, mut height) = self.unary(depth)?;
        while let Some(&(_, operator, binding)) =
            OPERATORS.iter().find(|(token, _, binding)| *binding >= loosest && self.eat(token))
        {
            let right = self.binary(binding + 1, depth)?;
            height = deeper(height.max(right.1))?;
            left = Syntax::Binary(operator, Box::new([left, right.0]));
        }
        Ok((left, height))
    }

    fn unary(&mut self, depth: usize) -> Parsed<'a> {
        for (token, wrap) in
            [("!", Syntax::Not as fn(_) -> _), ("not", Syntax::Not), ("-", Syntax::Negate)]
        {
            if self.eat(token) {
                let (operand, height) = self.unary(deeper(depth)?)?;
                return Ok((wrap(Box::new(operand)), deeper(height)?));
            }
        }
        let (atom, height) = self.atom(depth)?;
        if !self.eat(".") {
            return Ok((atom, height));
        }
        let axis = ["x", "y", "z"].iter().position(|axis| self.eat(axis));
        let axis = axis.ok_or_else(|| self.expected("`x`, `y` or `z`"))?;
        Ok((Syntax::Component(Box::new(atom), axis), deeper(height)?))
    }

    fn atom(&mut self, depth: usize) -> Parsed<'a> {
        if self.eat("(") {
            let inner = self.choice(depth)?;
            return self.expect(")").map(|()| inner);
        }
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) {
            let quoted = self.take_while(|character| !quote.starts_with(character));
            return self.expect(quote).map(|()| (Syntax::Quoted(quoted), 0));
        }
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return Ok((self.number()?, 0));
        }
        match self.take_while(is_name_character) {
            "" => Err(self.expected("a name or a number")),
            name if self.eat("(") => self.call(name, depth),
            name => Ok((Syntax::Name(name), 0)),
        }
    }

    fn number(&mut self) -> Result<Syntax<'a>, Mistake> {
        let mut previous = ' ';
        let text = self.take_while(|character| {
            let signs_exponent = matches!((previous, character), ('e' | 'E', '+' | '-'));
            previous = character;
            is_name_character(character) || character == '.' || signs_exponent
        });
        match (text.parse(), text.parse::<f32>()) {
            (Ok(whole), _) => Ok(Syntax::Int(whole)),
            (_, Ok(number)) if number.is_finite() => Ok(Syntax::Float(number)),
            _ => Err((format!("`{text}` is not a finite number"), "write one such as 0.5".into())),
        }
    }

    fn call(&mut self, name: &'a str, depth: usize) -> Parsed<'a> {
        let (mut arguments, mut height) = (Vec::new(), 0);
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            let argument = self.choice(depth)?;
            height = argument.1.max(height);
            arguments.push(argument.0);
        }
        Ok((Syntax::Call(name, arguments), deeper(height)?))
    }
}
