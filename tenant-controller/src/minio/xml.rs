//! S3's XML.

use std::collections::BTreeSet;

use quick_xml::{Reader, events::Event};
use serde::{Serialize, de::DeserializeOwned};

use super::{MinioError, client::unreachable};

pub fn write(root: &str, content: &impl Serialize) -> Result<String, MinioError> {
    quick_xml::se::to_string_with_root(root, content).map_err(unreachable)
}

pub(super) fn read<T: DeserializeOwned>(xml: &[u8]) -> Result<T, MinioError> {
    quick_xml::de::from_reader(xml).map_err(|_| unreachable("the reply is not what S3 sends"))
}

/// What a document says, whatever its order, its escapes and its empty elements. An element that
/// we do not know counts too, so it shows as a difference.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Meaning {
    text: String,
    children: BTreeSet<(Vec<u8>, Meaning)>,
}

impl Meaning {
    /// `None` if it is no XML, or nests deeper than any setting.
    pub fn of(xml: &str) -> Option<Self> {
        const DEEPEST: usize = 16;
        let (mut reader, mut open) = (Reader::from_str(xml), vec![(Self::default(), 0)]);
        loop {
            let before = usize::try_from(reader.buffer_position()).ok()?;
            match reader.read_event().ok()? {
                Event::Start(_) if open.len() > DEEPEST => return None,
                Event::Start(_) => {
                    open.push((Self::default(), usize::try_from(reader.buffer_position()).ok()?))
                }
                Event::End(tag) => {
                    let (mut element, start) = open.pop()?;
                    let content = xml.get(start..before)?;
                    if !content.contains('<') {
                        element.text = quick_xml::escape::unescape(content).ok()?.into_owned();
                    }
                    let name = AsRef::<[u8]>::as_ref(&tag.local_name().into_inner()).to_vec();
                    open.last_mut()?
                        .0
                        .children
                        .extend((element != Self::default()).then_some((name, element)));
                }
                Event::Eof => return open.pop().map(|(document, _)| document),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_content_makes_a_difference() {
        let plain = Meaning::of("<a><b>x&amp;'</b><c>1</c></a>").unwrap();
        let same = r#"<?xml version="1.0"?><a xmlns="s3"><c>1</c><d><e></e></d><f/><b>x&#38;&#39;</b></a>"#;
        assert_eq!(Meaning::of(same).as_ref(), Some(&plain));
        assert_ne!(Meaning::of("<a><b>x&amp;'</b><c>1</c><d>2</d></a>"), Some(plain));
        assert_eq!(Meaning::of("<a></a>"), Meaning::of(""));
    }

    #[test]
    fn no_input_panics() {
        let samples = [r#"<?xml version="1.0"?><A xmlns="b"><C>d &amp; é</C><E/><![CDATA[f]]></A>"#];
        common::fuzz!(samples, |bytes| drop(Meaning::of(&String::from_utf8_lossy(bytes))));
    }
}
