//! An intent's `params`, each checked as it is read.

use std::{cell::RefCell, collections::BTreeSet, str::FromStr};

use common::objects::text::{is_label, is_object_name};

use super::api::Params;

const MOST_VALUES: usize = 256;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("spec.intent.params.{name}: {problem}")]
pub struct InvalidParam {
    name: String,
    problem: String,
}

pub struct Reader<'a> {
    params: &'a Params,
    known: RefCell<BTreeSet<&'static str>>,
}

impl<'a> Reader<'a> {
    pub fn new(params: &'a Params) -> Self {
        Self { params, known: RefCell::default() }
    }

    /// `None` if it is not set. `what` completes "is not".
    pub fn list<T>(
        &self,
        name: &'static str,
        what: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<Vec<T>>, InvalidParam> {
        self.known.borrow_mut().insert(name);
        let parse =
            |text: &String| parse(text).ok_or_else(|| invalid(name, format!("{text:?} is not {what}")));
        if self.params.get(name).is_some_and(|texts| texts.len() > MOST_VALUES) {
            return Err(invalid(name, format!("it takes at most {MOST_VALUES} values")));
        }
        self.params.get(name).map(|texts| texts.iter().map(parse).collect()).transpose()
    }

    pub fn one<T>(
        &self,
        name: &'static str,
        what: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, InvalidParam> {
        match self.list(name, what, parse)?.unwrap_or_default() {
            values if values.len() > 1 => Err(invalid(name, "it takes one value".to_owned())),
            mut values => Ok(values.pop()),
        }
    }

    pub fn flag(&self, name: &'static str) -> Result<bool, InvalidParam> {
        Ok(self.one(name, "true or false", parsed)?.unwrap_or(false))
    }

    /// A misspelt name would silently leave the default in force.
    pub fn finish(self) -> Result<(), InvalidParam> {
        let known = self.known.into_inner();
        let Some(unknown) = self.params.keys().find(|name| !known.contains(name.as_str())) else {
            return Ok(());
        };
        let known = if known.is_empty() { "none".to_owned() } else { Vec::from_iter(known).join(", ") };
        Err(invalid(unknown, format!("this intent has no such param; it has {known}")))
    }
}

fn invalid(name: &str, problem: String) -> InvalidParam {
    InvalidParam { name: name.to_owned(), problem }
}

pub fn parsed<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

pub fn object_name(text: &str) -> Option<String> {
    is_object_name(text).then(|| text.to_owned())
}

pub fn label(text: &str) -> Option<(String, String)> {
    text.split_once('=')
        .filter(|(key, value)| is_label(key, value))
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
}

/// It ends up in a file that a shell script reads.
pub fn address(text: &str) -> Option<String> {
    let (host, port) = text.rsplit_once(':')?;
    (is_object_name(&host.to_lowercase()) && port.parse::<u16>().is_ok()).then(|| text.to_owned())
}
