//! Go's `fmt`. `gotmpl` formats single numbers and quoted strings. The format is walked here, so
//! that binary data survives and the result is bounded while it grows.

use std::{iter::Peekable, str::Chars, sync::LazyLock};

use super::{ANY, Call, Fault, Function, Outcome, Value, derives, limits};

const WIDEST: usize = 10_000;

pub const FUNCTIONS: &[Function] = &[
    derives("print", 0..=ANY, |call| Ok(print(call.arguments).into())),
    derives("println", 0..=ANY, |call| Ok([spaced(call.arguments.iter()), b"\n".into()].concat().into())),
    derives("printf", 1..=ANY, printf),
    derives("cat", 0..=ANY, |call| Ok(spaced(present(call)).into())),
    derives("quote", 0..=ANY, |call| {
        let quoted = present(call).map(|value| scalar("%q", value.printed_text().as_str().into()));
        Ok(quoted.collect::<Result<Vec<_>, _>>()?.join(" ").into())
    }),
    derives("html", 0..=ANY, |call| Ok(escape(call, gotmpl::html_escape))),
    derives("js", 0..=ANY, |call| Ok(escape(call, gotmpl::js_escape))),
    derives("urlquery", 0..=ANY, |call| {
        Ok(escape(call, |text| gotmpl::url_encode(text).replace("%20", "+")))
    }),
];

fn present<'a>(call: &Call<'a>) -> impl Iterator<Item = &'a Value> + use<'a> {
    call.arguments.iter().filter(|value| !matches!(value, Value::Nil))
}

fn spaced<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<u8> {
    values.map(Value::printed).collect::<Vec<_>>().join(&b' ')
}

/// A space goes between two values unless one is a string.
fn print(values: &[Value]) -> Vec<u8> {
    let is_text = |value: &Value| matches!(value, Value::Text(_));
    values
        .chunk_by(|left, right| !is_text(left) && !is_text(right))
        .flat_map(|run| spaced(run.iter()))
        .collect()
}

fn escape(call: &Call, escape: fn(&str) -> String) -> Value {
    escape(&String::from_utf8_lossy(&print(call.arguments))).into()
}

struct Directive {
    flags: String,
    width: Option<usize>,
    precision: Option<usize>,
    verb: char,
}

struct Format<'a> {
    characters: Peekable<Chars<'a>>,
    operands: &'a [Value],
    next: usize,
    is_reordered: bool,
}

fn printf(call: &mut Call) -> Outcome {
    let operands = call.arguments.get(1..).unwrap_or_default();
    let mut format =
        Format { characters: call.text(0)?.chars().peekable(), operands, next: 0, is_reordered: false };
    let mut out = Vec::new();
    while let Some(character) = format.characters.next() {
        if character != '%' {
            out.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            continue;
        }
        call.session.budget.check()?;
        match format.directive()? {
            None => out.extend(b"%!(NOVERB)"),
            Some(Directive { verb: '%', .. }) => out.push(b'%'),
            Some(directive) => match format.operand() {
                Some(value) => directive.write(value, &mut out)?,
                None => out.extend(format!("%!{}(MISSING)", directive.verb).as_bytes()),
            },
        }
    }
    if let Some(extra @ [_, ..]) = operands.get(format.next..).filter(|_| !format.is_reordered) {
        let extra: Vec<_> =
            extra.iter().map(|value| format!("{}={}", value.kind(), value.printed_text())).collect();
        out.extend(format!("%!(EXTRA {})", extra.join(", ")).as_bytes());
    }
    Ok(out.into())
}

impl<'a> Format<'a> {
    fn operand(&mut self) -> Option<&'a Value> {
        self.operands.get(self.next).inspect(|_| self.next += 1)
    }

    fn take_while(&mut self, allowed: &str) -> String {
        std::iter::from_fn(|| self.characters.next_if(|next| allowed.contains(*next))).collect()
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.take_while("0123456789");
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
    }

    /// `[2]` makes the second operand the next.
    fn position(&mut self) -> Result<(), Fault> {
        if self.characters.next_if_eq(&'[').is_some() {
            let index = self.number().and_then(|number| number.checked_sub(1));
            self.next = index.filter(|_| self.characters.next() == Some(']')).ok_or(super::OUT_OF_RANGE)?;
            self.is_reordered = true;
        }
        Ok(())
    }

    fn size(&mut self) -> Result<Option<usize>, Fault> {
        self.position()?;
        let size = match self.characters.next_if_eq(&'*').map(|_| self.operand()) {
            Some(Some(Value::Int(size))) => Some((*size).try_into().unwrap_or(usize::MAX)),
            Some(_) => Some(usize::MAX),
            None => self.number(),
        };
        if size > Some(WIDEST) {
            Err(Fault::Invalid("a width or precision is not from 0 to 10000"))
        } else {
            Ok(size)
        }
    }

    fn directive(&mut self) -> Result<Option<Directive>, Fault> {
        let given = self.take_while("+-# 0");
        let flags = "+-# 0".chars().filter(|flag| given.contains(*flag)).collect();
        let width = self.size()?;
        let precision = match self.characters.next_if_eq(&'.') {
            Some(_) => self.size()?.or(Some(0)),
            None => None,
        };
        self.position()?;
        Ok(self.characters.next().map(|verb| Directive { flags, width, precision, verb }))
    }
}

impl Directive {
    fn write(&self, value: &Value, out: &mut Vec<u8>) -> Result<(), Fault> {
        match (self.verb, value) {
            ('T', _) => self.pad(value.kind().as_bytes(), out),
            (_, Value::List(list)) => self.write_all("[", list.iter().map(|item| (None, item)), out)?,
            (_, Value::Map(map) | Value::Context(map)) => {
                self.write_all("map[", map.borrow().iter().map(|(key, item)| (Some(key), item)), out)?;
            }
            ('s' | 'v', Value::Text(_)) | ('v', Value::Float(_)) if self.precision.is_none() => {
                self.pad(&value.printed(), out);
            }
            ('x', Value::Text(text)) if self.flags.is_empty() && self.precision.is_none() => {
                self.pad(text.iter().map(|byte| format!("{byte:02x}")).collect::<String>().as_bytes(), out);
            }
            _ => {
                let width = self.width.map(|width| width.to_string()).unwrap_or_default();
                let precision = self.precision.map(|precision| format!(".{precision}")).unwrap_or_default();
                let operand = match value {
                    Value::Nil => gotmpl::Value::Nil,
                    Value::Bool(value) => gotmpl::Value::Bool(*value),
                    Value::Int(value) => gotmpl::Value::Int(*value),
                    Value::Float(value) => gotmpl::Value::Float(*value),
                    other => other.printed_text().as_str().into(),
                };
                out.extend(
                    scalar(&format!("%{}{width}{precision}{}", self.flags, self.verb), operand)?.as_bytes(),
                );
            }
        }
        Ok(limits::check_size(out.len())?)
    }

    /// The verb applies to each part of a collection.
    fn write_all<'a>(
        &self,
        opening: &str,
        entries: impl Iterator<Item = (Option<&'a String>, &'a Value)>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        out.extend(opening.as_bytes());
        for (index, (key, item)) in entries.enumerate() {
            out.extend((index > 0).then_some(b' '));
            if let Some(key) = key {
                self.write(&key.as_str().into(), out)?;
                out.push(b':');
            }
            self.write(item, out)?;
        }
        out.push(b']');
        Ok(())
    }

    fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        let missing =
            self.width.map_or(0, |width| width.saturating_sub(String::from_utf8_lossy(text).chars().count()));
        let (before, after) = if self.flags.contains('-') { (0, missing) } else { (missing, 0) };
        out.extend(std::iter::repeat_n(if self.flags.contains('0') { b'0' } else { b' ' }, before));
        out.extend(text);
        out.extend(std::iter::repeat_n(b' ', after));
    }
}

fn scalar(directive: &str, operand: gotmpl::Value) -> Result<String, Fault> {
    static PRINTF: LazyLock<Option<gotmpl::Template>> =
        LazyLock::new(|| gotmpl::Template::new("").parse("{{printf (index . 0) (index . 1)}}").ok());
    let arguments = gotmpl::Value::List([directive.into(), operand].into());
    let text = PRINTF.as_ref().and_then(|printf| printf.execute_to_string(&arguments).ok());
    text.ok_or(Fault::Invalid("the format is not valid"))
}
