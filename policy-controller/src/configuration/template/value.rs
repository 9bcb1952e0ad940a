//! A template's values. As in Go, a string is bytes, and a map is shared by all who name it.

use std::{borrow::Cow, cell::RefCell, collections::BTreeMap, ops::Deref, rc::Rc};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value as Json;

use super::{
    error::Fault,
    functions::{Version, time_text},
    limits::{self, Charge, ITEM_BYTES, Limit},
};

#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<Held<Vec<u8>>>),
    List(Rc<Held<Vec<Value>>>),
    Map(Map),
    /// The outermost dot, where a missing field is an error.
    Context(Map),
    Time(Timestamp),
    Version(Rc<Held<Version>>),
}

pub type Map = Rc<Held<RefCell<BTreeMap<String, Value>>>>;

pub struct Held<T> {
    content: T,
    /// When it was built.
    depth: usize,
    _charge: Charge,
}

impl<T> Held<T> {
    pub fn new(content: T, depth: usize, bytes: usize) -> Rc<Self> {
        Rc::new(Self { content, depth, _charge: Charge::new(size_of::<Self>() + bytes) })
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.content
    }
}

impl<T: PartialEq> PartialEq for Held<T> {
    fn eq(&self, other: &Self) -> bool {
        self.content == other.content
    }
}

pub fn new_map(entries: impl IntoIterator<Item = (String, Value)>) -> Map {
    let entries: BTreeMap<_, _> = entries.into_iter().collect();
    let depth = entries.values().map(Value::depth).max().unwrap_or(0) + 1;
    let bytes = entries.keys().map(|key| key.len() + size_of::<(String, Value)>()).sum();
    Held::new(RefCell::new(entries), depth, bytes)
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let items: Vec<Value> = items.into_iter().map(Into::into).collect();
        let depth = items.iter().map(Value::depth).max().unwrap_or(0) + 1;
        let bytes = size_of_val(items.as_slice());
        Self::List(Held::new(items, depth, bytes))
    }

    pub fn map(entries: impl IntoIterator<Item = (String, Value)>) -> Self {
        Self::Map(new_map(entries))
    }

    pub fn context(fields: impl IntoIterator<Item = (String, Value)>) -> Self {
        Self::Context(new_map(fields))
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::List(list) => list.depth,
            Self::Map(map) | Self::Context(map) => map.depth,
            _ => 0,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil => "nil",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Context(_) => "context",
            Self::Time(_) => "time",
            Self::Version(_) => "version",
        }
    }

    pub fn is_not(&self, expected: &'static str) -> Fault {
        Fault::Type { expected, got: self.kind() }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(value) => *value,
            Self::Int(value) => *value != 0,
            Self::Float(value) => *value != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => !map.borrow().is_empty(),
            Self::Context(_) | Self::Time(_) | Self::Version(_) => true,
        }
    }

    /// Must pass before anything recurses into `values`: a map may hold itself, and a small value
    /// may name its parts so often that it prints as a huge one.
    pub fn check_walkable(values: &[Value]) -> Result<(), Limit> {
        let mut bytes = 0;
        values.iter().try_for_each(|value| value.weigh(0, &mut bytes))
    }

    fn weigh(&self, depth: usize, bytes: &mut usize) -> Result<(), Limit> {
        limits::check_depth(depth)?;
        *bytes += ITEM_BYTES.max(depth);
        match self {
            Self::Text(text) if depth == 0 => *bytes += text.len(),
            // YAML indents each line by its depth.
            Self::Text(text) => *bytes += text.len() + depth * text.split(|byte| *byte == b'\n').count(),
            Self::Version(version) => *bytes += version.original.len(),
            Self::List(list) => list.iter().try_for_each(|item| item.weigh(depth + 1, bytes))?,
            Self::Map(map) | Self::Context(map) => map.borrow().iter().try_for_each(|(key, item)| {
                *bytes += key.len() + depth * key.lines().count();
                item.weigh(depth + 1, bytes)
            })?,
            _ => {}
        }
        limits::check_size(*bytes)
    }

    /// As Go's `%v` prints it.
    pub fn printed(&self) -> Cow<'_, [u8]> {
        let text = match self {
            Self::Nil => "<nil>".to_owned(),
            Self::Bool(value) => value.to_string(),
            Self::Int(value) => value.to_string(),
            Self::Float(value) => float_text(*value),
            Self::Time(time) => time_text(*time),
            Self::Version(version) => version.parsed.to_string(),
            Self::Text(text) => return Cow::Borrowed(text),
            Self::List(list) => {
                let items: Vec<_> = list.iter().map(Value::printed).collect();
                return [b"[", &*items.join(&b' '), b"]"].concat().into();
            }
            Self::Map(map) | Self::Context(map) => {
                let entry = |(key, item): (&String, &Value)| [key.as_bytes(), b":", &item.printed()].concat();
                let entries: Vec<_> = map.borrow().iter().map(entry).collect();
                return [b"map[", &*entries.join(&b' '), b"]"].concat().into();
            }
        };
        text.into_bytes().into()
    }

    pub fn printed_text(&self) -> String {
        String::from_utf8_lossy(&self.printed()).into_owned()
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Nil => Json::Null,
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Float(value) => json_number(*value),
            Self::Time(time) => time.to_string().into(),
            Self::Text(_) | Self::Version(_) => self.printed_text().into(),
            Self::List(list) => list.iter().map(Value::to_json).collect(),
            Self::Map(map) | Self::Context(map) => {
                map.borrow().iter().map(|(key, item)| (key.clone(), item.to_json())).collect()
            }
        }
    }

    pub fn from_json(json: &Json, number: fn(&serde_json::Number) -> Option<Value>) -> Self {
        match json {
            Json::Null => Self::Nil,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(value) => number(value).unwrap_or_default(),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items.iter().map(|item| Self::from_json(item, number))),
            Json::Object(map) => {
                Self::map(map.iter().map(|(key, item)| (key.clone(), Self::from_json(item, number))))
            }
        }
    }
}

/// Go writes a whole float to JSON without a fraction, so it comes back as an integer.
pub fn json_number(value: f64) -> Json {
    if value.fract() == 0.0 && value.abs() < i64::MAX as f64 { (value as i64).into() } else { value.into() }
}

/// The shortest digits that read back, with an exponent below 1e-04 and from 1e+06.
pub fn float_text(value: f64) -> String {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ if value.is_infinite() => if value > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
        _ => value.to_string(),
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        Self::from_json(json, |number| number.as_i64().map(Self::Int).or(number.as_f64().map(Self::Float)))
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        let size = bytes.capacity();
        Self::Text(Held::new(bytes, 0, size))
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}
