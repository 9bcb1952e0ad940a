//! Builds JSON from the first document of a YAML text.

use std::collections::HashMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Map, Value as Json};
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle, StrInput, Tag};

use super::{
    super::{
        error::YamlError,
        limits::{self, Limit, MOST_BYTES},
    },
    Dialect,
    scalar::{self, Plain},
};

/// Aliases multiply a text, so the result has a limit of its own.
const MOST_WEIGHT: usize = 8 * MOST_BYTES;

pub fn read(bytes: &[u8], dialect: Dialect) -> Result<Json, YamlError> {
    let text = str::from_utf8(bytes).map_err(|error| YamlError {
        line: bytes.iter().take(error.valid_up_to()).filter(|byte| **byte == b'\n').count() + 1,
        problem: "binary data needs base64".to_owned(),
    })?;
    let mut options = Options::default();
    options.emit_comments = false;
    options.emit_unresolved_aliases = true;
    let events = Parser::new_from_str_with_options(text.strip_prefix('\u{feff}').unwrap_or(text), options);
    let mut reader = Reader { events, dialect, anchors: HashMap::new(), weight: 0, line: 1 };
    loop {
        match reader.next()? {
            Event::StreamStart | Event::DocumentStart(..) => {}
            Event::StreamEnd => return Ok(Json::Null),
            event => {
                let document = reader.node(event, 0)?;
                // Text that belongs to no node is reported with the next event.
                return reader.next().map(|_| document);
            }
        }
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    dialect: Dialect,
    anchors: HashMap<usize, Json>,
    weight: usize,
    line: usize,
}

impl<'a> Reader<'a> {
    fn error(&self, problem: impl ToString) -> YamlError {
        YamlError { line: self.line, problem: problem.to_string() }
    }

    fn next(&mut self) -> Result<Event<'a>, YamlError> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => Err(YamlError { line: error.marker().line(), problem: error.info() }),
            None => Err(self.error("unexpected end")),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Json, YamlError> {
        weigh(&Json::Null, depth, &mut self.weight).map_err(|limit| self.error(limit))?;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => (self.scalar(&text, style, tag.as_deref())?, anchor),
            Event::SequenceStart(_, anchor, _) => (self.sequence(depth + 1)?, anchor),
            Event::MappingStart(_, anchor, _) => (self.mapping(depth + 1)?, anchor),
            Event::Alias(anchor) => {
                let value =
                    self.anchors.get(&anchor).ok_or_else(|| self.error("an anchor contains itself"))?;
                weigh(value, depth, &mut self.weight).map_err(|limit| self.error(limit))?;
                return Ok(value.clone());
            }
            Event::UnresolvedAlias(name) => {
                return Err(self.error(format!("unknown anchor '{name}' referenced")));
            }
            _ => return Err(self.error("expected a value")),
        };
        if anchor != 0 {
            weigh(&value, depth, &mut self.weight).map_err(|limit| self.error(limit))?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Json, YamlError> {
        let resolved = match tag.map(Tag::core_suffix) {
            Some(Some("int" | "float" | "bool" | "null")) => scalar::resolve(text, self.dialect),
            _ if tag.is_some_and(|tag| tag.suffix() == "binary") => {
                let bytes =
                    STANDARD.decode(text.replace('\n', "")).map_err(|_| self.error("invalid base64"))?;
                return Ok(String::from_utf8_lossy(&bytes).into());
            }
            None if style == ScalarStyle::Plain => scalar::resolve(text, self.dialect),
            _ => Plain::Text,
        };
        match resolved {
            Plain::Typed(value) => Ok(value),
            Plain::Time(time) if self.dialect == Dialect::Template => Ok(time.into()),
            Plain::Time(_) | Plain::Text => Ok(text.into()),
            Plain::NotFinite => Err(self.error("JSON has no infinite or undefined numbers")),
        }
    }

    fn sequence(&mut self, depth: usize) -> Result<Json, YamlError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Json, YamlError> {
        let mut map = Map::new();
        let mut inherited = Vec::new();
        loop {
            let event = self.next()?;
            if event == Event::MappingEnd {
                break;
            }
            let is_merge = event.scalar() == Some(("<<", ScalarStyle::Plain));
            let key = match self.node(event, depth)? {
                Json::String(key) => key,
                Json::Array(_) | Json::Object(_) => return Err(self.error("a key is a list or a map")),
                other => other.to_string(),
            };
            if self.dialect == Dialect::Template && map.contains_key(&key) {
                return Err(self.error(format!("the key \"{key}\" is repeated")));
            }
            let event = self.next()?;
            match self.node(event, depth)? {
                Json::Array(maps) if is_merge => inherited.extend(maps),
                value if is_merge => inherited.push(value),
                value => _ = map.insert(key, value),
            }
        }
        for other in inherited {
            let Json::Object(other) = other else { return Err(self.error("only maps can be merged")) };
            other.into_iter().for_each(|(key, value)| _ = map.entry(key).or_insert(value));
        }
        Ok(map.into())
    }
}

fn weigh(value: &Json, depth: usize, weight: &mut usize) -> Result<(), Limit> {
    limits::check_depth(depth)?;
    *weight += size_of::<Json>();
    match value {
        Json::String(text) => *weight += text.len(),
        Json::Array(items) => items.iter().try_for_each(|item| weigh(item, depth + 1, weight))?,
        Json::Object(map) => map.iter().try_for_each(|(key, item)| {
            *weight += size_of::<String>() + key.len();
            weigh(item, depth + 1, weight)
        })?,
        _ => {}
    }
    if *weight > MOST_WEIGHT { Err(Limit::Size) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_input_panics() {
        let samples = [
            "a: &b {c: [1, 0x1f, 1_0.5e3, ~, !!binary YQ==]}\nd:\n  <<: *b\n  ? e\n  : |+\n    é\n  f: 2001-01-01\n",
        ];
        common::fuzz!(samples, |bytes| drop(read(bytes, Dialect::Manifest)));
    }
}
