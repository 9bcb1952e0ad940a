//! Reads a CEL expression over `labels` as tests of one label each, all of which must pass.

use std::{collections::BTreeSet, thread};

use cel::{
    IdedExpr,
    common::ast::{CallExpr, Expr, LiteralValue, operators},
    parser::Parser,
};
use common::objects::text::is_label;
use regex::bytes::RegexBuilder;

use super::labelled::Rule;

const LONGEST: usize = 4096;
const DEEPEST: u16 = 24;
/// The parser recurses for each link of a chain such as `a.b.c`, whatever its limit of depth.
const STACK_BYTES: usize = 64 << 20;
const MOST_REGEX_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Untranslatable {
    #[error("it is longer than {LONGEST} bytes")]
    TooLong,
    #[error("it does not compile: {0}")]
    Syntax(String),
    #[error(
        "it may only test labels[KEY] with ==, !=, in, has, contains, startsWith, endsWith and matches, and join tests with !, && and ||"
    )]
    Form,
    #[error("a label selector cannot say that one of {0} and {1} is enough; use two bindings")]
    TwoKeys(String, String),
    #[error("a label selector cannot say that {0} is either absent or has certain values; use two bindings")]
    AbsentOrSome(String),
    #[error("no pod can have a label named {0:?}")]
    Key(String),
}

pub struct LabelTest {
    pub key: String,
    test: Test,
}

enum Test {
    Present,
    OneOf(BTreeSet<String>),
    Text(TextTest),
    Not(Box<Test>),
    Both(Box<[Test; 2]>),
}

type TextTest = Box<dyn Fn(&str) -> bool + Send + Sync>;

pub fn parse(text: &str) -> Result<Vec<LabelTest>, Untranslatable> {
    let parsed = thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || translate(text))
            .ok()?
            .join()
            .ok()
    });
    parsed.unwrap_or_else(|| Err(Untranslatable::Syntax("the parser gave up".to_owned())))
}

fn translate(text: &str) -> Result<Vec<LabelTest>, Untranslatable> {
    let mut tree = compile(text);
    // YAML gives `!` a meaning of its own, so people wrap an expression in quotes, with no care
    // for those inside.
    let mut text = text.trim().to_owned();
    for _ in 0..2 {
        let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
        if let (Some(inside), Err(_) | Ok(IdedExpr { expr: Expr::Literal(_), .. })) = (inside, &tree) {
            text = inside.replace("\\\"", "\"").replace("\\'", "'");
            tree = compile(&text);
        }
    }
    let mut tests = Vec::new();
    conjuncts(&tree?.expr, false, &mut tests)?;
    Ok(tests)
}

fn compile(text: &str) -> Result<IdedExpr, Untranslatable> {
    if text.len() > LONGEST {
        return Err(Untranslatable::TooLong);
    }
    Parser::new().max_recursion_depth(DEEPEST).parse(text).map_err(|errors| {
        let first = errors.errors.first().map(|error| format!("column {}: {}", error.pos.1, error.msg));
        Untranslatable::Syntax(first.unwrap_or_default())
    })
}

fn conjuncts(expr: &Expr, negated: bool, into: &mut Vec<LabelTest>) -> Result<(), Untranslatable> {
    match (call(expr), negated) {
        (Some((operators::LOGICAL_NOT, [inner])), _) => conjuncts(&inner.expr, !negated, into),
        (Some((operators::LOGICAL_AND, sides)), false) | (Some((operators::LOGICAL_OR, sides)), true) => {
            sides.iter().try_for_each(|side| conjuncts(&side.expr, negated, into))
        }
        _ => {
            let LabelTest { key, test } = of_one_label(expr)?;
            if !is_label(&key, "") {
                return Err(Untranslatable::Key(key));
            }
            into.push(LabelTest { key, test: if negated { test.negated() } else { test } });
            Ok(())
        }
    }
}

fn of_one_label(expr: &Expr) -> Result<LabelTest, Untranslatable> {
    let both = |a: LabelTest, b: LabelTest| match a.key == b.key {
        true => Ok(LabelTest { key: a.key, test: Test::Both(Box::new([a.test, b.test])) }),
        false => Err(Untranslatable::TwoKeys(a.key, b.key)),
    };
    let not = |LabelTest { key, test }| LabelTest { key, test: test.negated() };
    match call(expr) {
        Some((operators::LOGICAL_NOT, [inner])) => of_one_label(&inner.expr).map(not),
        Some((operators::LOGICAL_AND, [a, b])) => both(of_one_label(&a.expr)?, of_one_label(&b.expr)?),
        Some((operators::LOGICAL_OR, [a, b])) => {
            both(not(of_one_label(&a.expr)?), not(of_one_label(&b.expr)?)).map(not)
        }
        _ => {
            let (key, test) = comparison(expr).ok_or(Untranslatable::Form)?;
            Ok(LabelTest { key: key.to_owned(), test: test? })
        }
    }
}

fn comparison(expr: &Expr) -> Option<(&str, Result<Test, Untranslatable>)> {
    let (function, operands): (_, Vec<_>) = match expr {
        Expr::Select(select) if select.test && is_labels(&select.operand.expr) => {
            return Some((&select.field, Ok(Test::Present)));
        }
        Expr::Call(CallExpr { func_name, target, args }) => (
            func_name.as_str(),
            target.as_deref().into_iter().chain(args).map(|operand| &operand.expr).collect(),
        ),
        _ => return None,
    };
    let [left, right] = *operands.as_slice() else { return None };
    let (key, test) = match (function, right) {
        (operators::EQUALS | operators::NOT_EQUALS, _) => {
            let (key, value) = label(left).zip(string(right)).or(label(right).zip(string(left)))?;
            let equals = Test::OneOf([value.to_owned()].into());
            (key, if function == operators::EQUALS { equals } else { equals.negated() })
        }
        (operators::IN, Expr::List(list)) => (
            label(left)?,
            Test::OneOf(
                list.elements
                    .iter()
                    .map(|item| string(&item.expr).map(str::to_owned))
                    .collect::<Option<_>>()?,
            ),
        ),
        (operators::IN, map) if is_labels(map) => (string(left)?, Test::Present),
        _ => {
            let (key, text) = (label(left)?, string(right)?);
            let part = text.to_owned();
            let passes: TextTest = match function {
                "contains" => Box::new(move |value| value.contains(&part)),
                "startsWith" => Box::new(move |value| value.starts_with(&part)),
                "endsWith" => Box::new(move |value| value.ends_with(&part)),
                // A label's value is ASCII, and Unicode's classes are large.
                "matches" => {
                    match RegexBuilder::new(text).unicode(false).size_limit(MOST_REGEX_BYTES).build() {
                        Ok(regex) => Box::new(move |value| regex.is_match(value.as_bytes())),
                        Err(_) => {
                            return Some((
                                key,
                                Err(Untranslatable::Syntax(format!(
                                    "{text:?} is no regular expression, or too large"
                                ))),
                            ));
                        }
                    }
                }
                _ => return None,
            };
            (key, Test::Text(passes))
        }
    };
    Some((key, Ok(test)))
}

fn call(expr: &Expr) -> Option<(&str, &[IdedExpr])> {
    if let Expr::Call(call) = expr { Some((&call.func_name, &call.args)) } else { None }
}

fn is_labels(expr: &Expr) -> bool {
    matches!(expr, Expr::Ident(name) if name == "labels")
}

/// The key of `labels["key"]` or `labels.key`.
fn label(expr: &Expr) -> Option<&str> {
    match (expr, call(expr)) {
        (Expr::Select(select), _) if !select.test && is_labels(&select.operand.expr) => Some(&select.field),
        (_, Some((operators::INDEX, [map, key]))) if is_labels(&map.expr) => string(&key.expr),
        _ => None,
    }
}

fn string(expr: &Expr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = expr { Some(text.inner()) } else { None }
}

impl LabelTest {
    /// Whether only the values that pods have can say what it selects.
    pub fn needs_values(&self) -> bool {
        self.test.leaves().iter().any(|leaf| matches!(leaf, Test::Text(_)))
    }

    /// Exact, unless it [needs values](Self::needs_values): then exact on those `seen`, and
    /// false on any other.
    pub fn to_rule<'a>(&self, seen: impl Iterator<Item = &'a str>) -> Result<Rule, Untranslatable> {
        let passes = |value: Option<&str>| self.test.run(value) == Some(true);
        let mut named: BTreeSet<&str> = if self.needs_values() { seen.collect() } else { BTreeSet::new() };
        named.extend(self.test.leaves().into_iter().flat_map(Test::values).map(String::as_str));
        let (passing, failing): (BTreeSet<_>, _) = named
            .into_iter()
            .filter(|value| is_label("a", value))
            .map(str::to_owned)
            .partition(|value| passes(Some(value)));
        // No label has a space in its value.
        match (!self.needs_values() && passes(Some("any other")), passes(None)) {
            (true, true) => Ok(Rule::NotIn(failing)),
            (true, false) => Ok(Rule::OtherThan(failing)),
            (false, false) => Ok(Rule::In(passing)),
            (false, true) if passing.is_empty() && !self.needs_values() => Ok(Rule::Absent),
            (false, true) => Err(Untranslatable::AbsentOrSome(self.key.clone())),
        }
    }
}

impl Test {
    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// `None` is CEL's error for a missing key, which selects nothing, negated or not.
    fn run(&self, value: Option<&str>) -> Option<bool> {
        match self {
            Self::Present => Some(value.is_some()),
            Self::OneOf(values) => Some(values.contains(value?)),
            Self::Text(passes) => Some(passes(value?)),
            Self::Not(test) => test.run(value).map(|passes| !passes),
            Self::Both(tests) => match tests.each_ref().map(|test| test.run(value)) {
                [Some(false), _] | [_, Some(false)] => Some(false),
                [a, b] => a.and(b),
            },
        }
    }

    fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Not(test) => test.leaves(),
            Self::Both(tests) => tests.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    fn values(&self) -> impl Iterator<Item = &String> {
        if let Self::OneOf(values) = self { Some(values) } else { None }.into_iter().flatten()
    }
}
