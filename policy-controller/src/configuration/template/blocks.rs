//! Makes up for `gotmpl`'s parser. It accepts a missing `end`, drops whatever follows a stray one,
//! recurses without limit on `else if`, and trims after a comment that only asks to trim before.

use super::{
    error::{Cause, Fault},
    limits,
};

/// Checks that blocks balance, and returns the text to parse.
pub fn check(source: &str) -> Result<String, Cause> {
    let mut checked = String::with_capacity(source.len());
    // The depth outside each open block. `else if` nests, yet shares its block's `end`.
    let mut open = Vec::new();
    let mut depth = 0;
    let mut rest = source;
    let at_end = |text: &str, fault: Fault| fault.at(text.matches('\n').count() + 1);
    while let Some((text, inside)) = rest.split_once("{{") {
        checked.extend([text, "{{"]);
        let Some((action, after)) = split_action(inside) else {
            return Err(at_end(&checked, Fault::Invalid("unclosed action")));
        };
        let mut words = content(action).split(|c: char| !c.is_alphanumeric() && c != '_');
        match (words.next(), words.find(|word| !word.is_empty())) {
            (Some("if" | "range" | "with" | "define" | "block"), _) => {
                open.push((depth, false));
                depth += 1;
            }
            (Some("else"), chained) => match open.last_mut() {
                Some((_, false)) if chained.is_some() => depth += 1,
                Some((_, has_else @ false)) => *has_else = true,
                _ => return Err(at_end(&checked, Fault::Invalid("unexpected {{else}}"))),
            },
            (Some("end"), _) => {
                (depth, _) =
                    open.pop().ok_or_else(|| at_end(&checked, Fault::Invalid("unexpected {{end}}")))?;
            }
            _ => {}
        }
        limits::check_depth(depth).map_err(|limit| at_end(&checked, limit.into()))?;
        checked.extend([action, "}}"]);
        if content(action).starts_with("/*") && !action.ends_with('-') {
            // Leaves the unwanted trim nothing to remove.
            checked.push_str("{{/**/}}");
        }
        rest = after;
    }
    checked.push_str(rest);
    if open.is_empty() {
        Ok(checked)
    } else {
        Err(at_end(&checked, Fault::Invalid("no {{end}} before the unexpected EOF")))
    }
}

fn content(action: &str) -> &str {
    action.strip_prefix('-').unwrap_or(action).trim_start()
}

/// Splits at the first `}}` outside comments and quotes.
fn split_action(inside: &str) -> Option<(&str, &str)> {
    let code = match content(inside).strip_prefix("/*") {
        Some(comment) => comment.split_once("*/")?.1,
        None => inside,
    };
    let mut characters = code.chars();
    let mut quote = None;
    while quote.is_some() || !characters.as_str().starts_with("}}") {
        match (quote, characters.next()?) {
            (None, opening @ ('"' | '\'' | '`')) => quote = Some(opening),
            (Some('"' | '\''), '\\') => _ = characters.next(),
            (Some(opening), closing) if opening == closing => quote = None,
            _ => {}
        }
    }
    let end = characters.as_str();
    Some((inside.get(..inside.len() - end.len())?, end.strip_prefix("}}")?))
}
