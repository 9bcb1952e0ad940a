//! Writes JSON as block YAML.

use std::cmp::Ordering;

use serde_json::{Map, Value as Json};

use super::{
    super::value::{float_text, json_number},
    Dialect, scalar,
};

/// A line folds at its first space past this column.
const WIDTH: usize = 80;
/// A longer key is written as `? key`.
const LONGEST_KEY: usize = 128;

pub fn write(value: &Json, dialect: Dialect) -> String {
    let mut writer = Writer { text: String::new(), column: 0, dialect };
    writer.value(value, if value.is_string() { 2 } else { 0 });
    writer.start_line(0);
    writer.text
}

struct Writer {
    text: String,
    column: usize,
    dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    fn end_line(&mut self) {
        self.text.push('\n');
        self.column = 0;
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.end_line();
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    /// Starts where the line stands, and indents any further lines by `indent`.
    fn value(&mut self, value: &Json, indent: usize) {
        match value {
            Json::String(text) => {
                self.string(text, self.style(text), indent, self.dialect == Dialect::Manifest)
            }
            Json::Array(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent);
                    }
                    self.push("- ");
                    self.value(item, indent + 2);
                }
            }
            Json::Object(map) if !map.is_empty() => {
                for (index, (key, item)) in sorted(map, self.dialect).into_iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent);
                    }
                    self.entry(key, item, indent);
                }
            }
            Json::Number(number) if number.is_f64() => match json_number(number.as_f64().unwrap_or_default())
            {
                whole if whole.is_i64() => self.push(&whole.to_string()),
                float => self.push(&float_text(float.as_f64().unwrap_or_default())),
            },
            other => self.push(&other.to_string()),
        }
    }

    fn entry(&mut self, key: &str, value: &Json, indent: usize) {
        if key.len() > LONGEST_KEY || key.contains(['\n', '\r']) {
            self.push("? ");
            self.value(&key.into(), indent + 2);
            self.start_line(indent);
            self.push(": ");
            return self.value(value, indent + 2);
        }
        self.string(key, self.style(key), indent, false);
        self.push(":");
        let inner = if value.is_array() && self.dialect == Dialect::Manifest { indent } else { indent + 2 };
        match value {
            Json::Array(items) if !items.is_empty() => self.start_line(inner),
            Json::Object(map) if !map.is_empty() => self.start_line(inner),
            _ => self.push(" "),
        }
        self.value(value, inner);
    }

    fn style(&self, text: &str) -> Style {
        if text.contains('\n') {
            let fits =
                |c: char| is_printable(c) || c == '\n' || c == '\t' && self.dialect == Dialect::Template;
            let has_trailing_space = text.split('\n').any(|line| line.ends_with(' '));
            return if text.chars().all(fits) && !has_trailing_space {
                Style::Literal
            } else {
                Style::Double
            };
        }
        if !text.chars().all(is_printable) || scalar::is_ambiguous(text) {
            return Style::Double;
        }
        let looks_like_syntax = text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
            || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
            || matches!(text, "-" | "?")
            || text.ends_with([' ', ':'])
            || text.contains(": ")
            || text.contains(" #");
        if looks_like_syntax { Style::Single } else { Style::Plain }
    }

    fn string(&mut self, text: &str, style: Style, indent: usize, may_fold: bool) {
        let quote = match style {
            Style::Literal => return self.literal(text, indent),
            Style::Plain => "",
            Style::Single => "'",
            Style::Double => "\"",
        };
        self.push(quote);
        let mut characters = text.chars().peekable();
        let mut previous = ' ';
        while let Some(character) = characters.next() {
            let may_break = may_fold && character == ' ' && previous != ' ' && self.column > WIDTH;
            match (style, character, characters.peek()) {
                (Style::Double, _, Some(' ')) if may_break => {
                    self.start_line(indent);
                    self.push("\\");
                }
                (_, _, Some(next)) if may_break && *next != ' ' => self.start_line(indent),
                (Style::Single, '\'', _) => self.push("''"),
                (Style::Double, ..) if !is_printable(character) || matches!(character, '"' | '\\') => {
                    self.push(&escape(character));
                }
                _ => self.push(character.encode_utf8(&mut [0; 4])),
            }
            previous = character;
        }
        self.push(quote);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.push(if text.starts_with([' ', '\n', '\t']) { "|2" } else { "|" });
        if !text.ends_with('\n') {
            self.push("-");
        } else if text == "\n" || text.ends_with("\n\n") {
            self.push("+");
        }
        self.end_line();
        for line in text.split_terminator('\n') {
            if !line.is_empty() {
                self.start_line(indent);
                self.push(line);
            }
            self.end_line();
        }
    }
}

fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn escape(character: char) -> String {
    let mut named =
        "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\NLP".chars());
    match (named.find(|(escaped, _)| *escaped == character), u32::from(character)) {
        (Some((_, letter)), _) => format!("\\{letter}"),
        (None, code @ ..=0xff) => format!("\\x{code:02X}"),
        (None, code @ ..=0xffff) => format!("\\u{code:04X}"),
        (None, code) => format!("\\U{code:08X}"),
    }
}

/// By insertion: the order is not transitive (`a2`, `a12`, `a1b`), on which `sort_by` may panic.
fn sorted(map: &Map<String, Json>, dialect: Dialect) -> Vec<(&String, &Json)> {
    let mut entries: Vec<(&String, &Json)> = Vec::with_capacity(map.len());
    for entry in map {
        let place = entries.partition_point(|(key, _)| compare(key, entry.0, dialect).is_lt());
        entries.insert(place, entry);
    }
    entries
}

/// Punctuation, then numbers by value, then letters.
fn compare(left: &str, right: &str, dialect: Dialect) -> Ordering {
    let Some(((at, a), b)) = left.char_indices().zip(right.chars()).find(|((_, a), b)| a != b) else {
        return left.len().cmp(&right.len());
    };
    let start = left.get(..at).unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit()).len();
    if a.is_alphabetic() || b.is_alphabetic() {
        let letters_lead = dialect == Dialect::Template && start < at;
        return (a.is_alphabetic() != letters_lead, a).cmp(&(b.is_alphabetic() != letters_lead, b));
    }
    let number = |key: &str| {
        let digits: String =
            key.get(start..).unwrap_or_default().chars().take_while(char::is_ascii_digit).collect();
        let significant = digits.trim_start_matches('0');
        (significant.len(), significant.to_owned(), digits.len())
    };
    (number(left), a).cmp(&(number(right), b))
}
