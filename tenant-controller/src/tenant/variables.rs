//! The server's `config.env`, read and written by the server's own rules.

use std::collections::BTreeMap;

use crate::minio::Credentials;

/// The server reads no longer line.
const LONGEST_LINE: usize = 65_535;

/// It holds secrets, and so has no `Debug`.
#[derive(Clone, Default, PartialEq)]
pub struct Variables(BTreeMap<String, String>);

/// Never quotes a value.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum VariableError {
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("line {0} is not NAME=value; a value cannot span lines")]
    Line(usize),
    #[error("the name {0:?} cannot be set")]
    Name(String),
    #[error("the value of {0} holds a line break or a NUL, which the server's file cannot carry; remove it")]
    Value(String),
    #[error("the value of {0} is longer than the server's limit of 64 KiB for a line")]
    TooLong(String),
}

impl Variables {
    /// `export` is optional, `#` starts a comment line, one pair of quotes is removed, and nothing
    /// is expanded.
    pub fn parse(file: &[u8]) -> Result<Self, VariableError> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(file);
        if malformed {
            return Err(VariableError::NotText);
        }
        let mut variables = Self::default();
        for (line, number) in text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
        {
            let entry = line.strip_prefix("export").unwrap_or(line).trim_start();
            let (name, value) = entry.split_once('=').ok_or(VariableError::Line(number))?;
            let unquoted =
                ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
            // What stands before the = of a broken line may be part of a secret.
            variables.set(name, unquoted.unwrap_or(value)).map_err(|_| VariableError::Line(number))?;
        }
        Ok(variables)
    }

    /// Refuses what would not reach the server unchanged.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), VariableError> {
        if name.is_empty() || name.starts_with(char::is_whitespace) || name.contains(['=', '\n', '\0']) {
            Err(VariableError::Name(name.to_owned()))
        } else if value.contains(['\n', '\0']) {
            Err(VariableError::Value(name.to_owned()))
        } else if line(name, value).len() > LONGEST_LINE {
            Err(VariableError::TooLong(name.to_owned()))
        } else {
            self.0.insert(name.to_owned(), value.to_owned());
            Ok(())
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    pub fn overridden_by(mut self, higher: &Self) -> Self {
        self.0.extend(higher.0.clone());
        self
    }

    pub fn to_file(&self) -> String {
        self.iter().map(|(name, value)| line(name, value)).collect()
    }

    /// The server takes the older pair of names only if the newer is not complete.
    pub fn root_credentials(&self) -> Option<Credentials> {
        let pair = |user, password| {
            Some(Credentials { user: self.get(user)?.to_owned(), password: self.get(password)?.to_owned() })
        };
        pair("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD")
            .or_else(|| pair("MINIO_ACCESS_KEY", "MINIO_SECRET_KEY"))
    }

    pub fn region(&self) -> Option<&str> {
        ["MINIO_SITE_REGION", "MINIO_REGION", "MINIO_REGION_NAME"].into_iter().find_map(|name| self.get(name))
    }
}

fn line(name: &str, value: &str) -> String {
    format!("export {name}=\"{value}\"\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_file_is_read_as_the_server_reads_it() {
        let file = "\u{feff}# note\r\nexport A=\"$x \\n\"\r\n\r\n  B='it''s'  \nC=a=b # kept\nD=\"\nA2=\"unmatched'\n";
        let expected = "export A=\"$x \\n\"\nexport A2=\"\"unmatched'\"\nexport B=\"it''s\"\nexport C=\"a=b # kept\"\nexport D=\"\"\"\n";
        assert_eq!(Variables::parse(file.as_bytes()).unwrap().to_file(), expected);
    }

    #[test]
    fn a_broken_line_is_named_by_its_number_alone() {
        assert_eq!(Variables::parse(b"A=\"first\nsecond\"\n").err(), Some(VariableError::Line(2)));
    }

    proptest! {
        #![proptest_config(common::seeded!())]

        #[test]
        fn a_value_arrives_unchanged_or_is_refused(name in "(export|[A#= ]){0,3}", value in "[\"'\\\\$# a=\r\n\u{a0}]{0,6}") {
            let mut variables = Variables::default();
            if variables.set(&name, &value).is_ok() {
                prop_assert!(Variables::parse(variables.to_file().as_bytes()) == Ok(variables));
            }
        }
    }

    #[test]
    fn no_input_panics() {
        let samples = ["export A=\"b c\"\r\n# d\nE='é'\nF=\n"];
        common::fuzz!(samples, |bytes| drop(Variables::parse(bytes)));
    }
}
