//! Edits to the YAML text before it is parsed as a template. They go by how a line looks, not by
//! what it means, because existing policies rely on exactly that.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A mapping value whose action yields YAML of its own, with the quotes or block marker around it.
static TYPED_VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let action = r"\{\{.*(?:\|\s*to(?:Int|Bool|Literal)|copy(?:ConfigMap|Secret)Data).*\}\}";
    Regex::new(&format!(r":\s+(?:[|>]-?\s+)?(?:'\s*({action})\s*'?|({action}))")).ok()
});

static AUTOINDENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"( *)(['"]?\{\{.*\| *)autoindent( *-?\}\})"#).ok());

pub fn prepare(text: &str) -> String {
    let (Some(typed_value), Some(autoindent)) = (&*TYPED_VALUE, &*AUTOINDENT) else { return text.to_owned() };
    let unquoted = typed_value.replace_all(text, ": $1$2");
    let indented = autoindent.replace_all(&unquoted, |found: &Captures| {
        let (_, [spaces, start, end]) = found.extract();
        format!("{spaces}{start}indent {}{end}", spaces.len())
    });
    indented.into_owned()
}
