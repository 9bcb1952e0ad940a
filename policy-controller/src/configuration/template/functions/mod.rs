//! The functions that a template can call: one table per subject, and what every call has in common.

mod builtin;
mod cluster;
mod collections;
mod convert;
mod format;
mod pattern;
mod text;
mod time;
mod version;

use std::{ops::RangeInclusive, sync::Arc};

pub use self::{time::time_text, version::Version};
use super::{
    Lookups,
    error::Fault,
    limits::{self, Budget, Charge},
    secrets::Secrets,
    value::{Map, Value},
};

/// Which functions a template has.
#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    Definition,
    Raw,
    Message,
}

impl Library {
    pub fn find(self, name: &str) -> Option<&'static Function> {
        let own: &[&[Function]] = match self {
            Self::Definition => &[cluster::FUNCTIONS, cluster::FOR_DEFINITIONS],
            Self::Raw => &[cluster::FUNCTIONS],
            Self::Message => &[text::FOR_MESSAGES],
        };
        let shared = [
            builtin::FUNCTIONS,
            collections::FUNCTIONS,
            convert::FUNCTIONS,
            format::FUNCTIONS,
            pattern::FUNCTIONS,
            text::FUNCTIONS,
            time::FUNCTIONS,
            version::FUNCTIONS,
        ];
        own.iter().chain(&shared).find_map(|table| find(table, name))
    }
}

/// It takes `receiver` as its first argument.
pub fn method(receiver: &Value, name: &str) -> Option<&'static Function> {
    match receiver {
        Value::Time(_) => find(time::METHODS, name),
        Value::Version(_) => find(version::METHODS, name),
        _ => None,
    }
}

fn find(table: &'static [Function], name: &str) -> Option<&'static Function> {
    table.iter().find(|function| function.names.split(' ').any(|alias| alias == name))
}

/// The state of one rendering.
pub struct Session {
    pub budget: Budget,
    pub secrets: Secrets,
    pub is_skipped: bool,
    lookups: Option<Arc<dyn Lookups>>,
    changed: Vec<(Map, Charge)>,
}

impl Session {
    pub fn new(lookups: Option<Arc<dyn Lookups>>) -> Self {
        Self {
            budget: Budget::new(),
            secrets: Secrets::default(),
            is_skipped: false,
            lookups,
            changed: Vec::new(),
        }
    }

    fn set(&mut self, map: &Map, key: String, value: Value) {
        self.changed.push((map.clone(), Charge::new(key.len() + size_of::<(Map, Charge, String, Value)>())));
        map.borrow_mut().insert(key, value);
    }
}

impl Drop for Session {
    /// Changed maps can form a cycle, which would leak, or a chain too long to drop by recursion.
    fn drop(&mut self) {
        self.changed.iter().for_each(|(map, _)| drop(map.take()));
    }
}

type Outcome = Result<Value, Fault>;
type Body = fn(&mut Call) -> Outcome;

const ANY: usize = usize::MAX;

pub struct Function {
    /// Aliases, separated by spaces.
    names: &'static str,
    arity: RangeInclusive<usize>,
    derives: bool,
    body: Body,
}

/// A function that makes new text or numbers of its arguments, and may recurse into them.
const fn derives(names: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { names, arity, derives: true, body }
}

/// A function that only picks, tests or arranges values. Its cost does not depend on what they
/// contain, and its result reveals no secret in a new form.
const fn passes(names: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { names, arity, derives: false, body }
}

impl Function {
    pub fn call(&self, name: &str, arguments: &[Value], session: &mut Session) -> Outcome {
        let (got, fewest, most) = (arguments.len(), *self.arity.start(), *self.arity.end());
        if !self.arity.contains(&got) {
            let want = if fewest == most {
                most.to_string()
            } else if got < fewest {
                format!("at least {fewest}")
            } else {
                format!("at most {most}")
            };
            return Err(Fault::Arguments { function: name.to_owned(), want, got });
        }
        self.checked(arguments, session).map_err(|fault| Fault::Call {
            function: name.to_owned(),
            fault: session.secrets.mask(fault).into(),
        })
    }

    fn checked(&self, arguments: &[Value], session: &mut Session) -> Outcome {
        if self.derives {
            Value::check_walkable(arguments)?;
        }
        let result = (self.body)(&mut Call { arguments, session })?;
        limits::check_depth(result.depth())?;
        if self.derives {
            Value::check_walkable(std::slice::from_ref(&result))?;
            session.secrets.follow(arguments, &result);
        }
        Ok(result)
    }
}

struct Call<'a> {
    arguments: &'a [Value],
    session: &'a mut Session,
}

impl<'a> Call<'a> {
    fn value(&self, index: usize) -> Result<&'a Value, Fault> {
        self.arguments.get(index).ok_or(Fault::Arity(self.arguments.len()))
    }

    fn bytes(&self, index: usize) -> Result<&'a [u8], Fault> {
        match self.value(index)? {
            Value::Text(text) => Ok(text),
            other => Err(other.is_not("string")),
        }
    }

    fn text(&self, index: usize) -> Result<&'a str, Fault> {
        str::from_utf8(self.bytes(index)?).map_err(|_| Fault::Type { expected: "text", got: "binary data" })
    }

    fn texts_from(&self, first: usize) -> Result<Vec<&'a str>, Fault> {
        let texts = (first..self.arguments.len()).map(|index| self.bytes(index).map(<[u8]>::len));
        limits::check_size(texts.sum::<Result<_, _>>()?)?;
        (first..self.arguments.len()).map(|index| self.text(index)).collect()
    }

    fn int(&self, index: usize) -> Result<i64, Fault> {
        match self.value(index)? {
            Value::Int(value) => Ok(*value),
            Value::Float(value) if value.fract() == 0.0 => Ok(*value as i64),
            other => Err(other.is_not("int")),
        }
    }

    fn bool(&self, index: usize) -> Result<bool, Fault> {
        match self.value(index)? {
            Value::Bool(value) => Ok(*value),
            other => Err(other.is_not("bool")),
        }
    }

    fn list(&self, index: usize) -> Result<&'a [Value], Fault> {
        match self.value(index)? {
            Value::List(list) => Ok(list),
            other => Err(other.is_not("list")),
        }
    }

    /// An absent value counts as an empty map.
    fn map(&self, index: usize) -> Result<Map, Fault> {
        match self.value(index)? {
            Value::Map(map) => Ok(map.clone()),
            Value::Nil => Ok(super::value::new_map([])),
            other => Err(other.is_not("map")),
        }
    }
}

const OUT_OF_RANGE: Fault = Fault::Invalid("index out of range");

fn part<T>(items: &[T], start: i64, end: i64) -> Result<&[T], Fault> {
    let bounds = usize::try_from(start).ok().zip(usize::try_from(end).ok());
    bounds.and_then(|(start, end)| items.get(start..end)).ok_or(OUT_OF_RANGE)
}

/// Stops as soon as the list is too long.
fn bounded_list(items: impl IntoIterator<Item = impl Into<Value>>) -> Outcome {
    let items: Vec<_> = items.into_iter().take(limits::MOST_BYTES / limits::ITEM_BYTES + 1).collect();
    limits::check_items(items.len())?;
    Ok(Value::list(items))
}
