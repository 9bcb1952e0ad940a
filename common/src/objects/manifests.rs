//! YAML in and out, read as `kubectl` reads it.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use kube::Resource;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

const MOST_MEBIBYTES: u64 = 64;
const MOST_DOCUMENTS: usize = 100_000;
/// As the smallest of maps, so many take about 600 MiB.
const MOST_NODES: usize = 2_000_000;

/// The `-f` flag of commands that read manifests.
#[derive(clap::Args, Debug)]
pub struct Files {
    /// Manifests: files, folders of .yaml, .yml and .json files, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    pub paths: Vec<PathBuf>,
}

/// One object from a file.
#[derive(Debug)]
pub struct Manifest {
    /// The file, and the document in it.
    pub origin: String,
    pub value: Value,
}

impl Files {
    pub fn read(&self) -> anyhow::Result<Vec<Manifest>> {
        let mut manifests = Vec::new();
        for path in &self.paths {
            for file in expand(path).with_context(|| format!("cannot read {}", path.display()))? {
                let name =
                    if file == Path::new("-") { "standard input".into() } else { file.display().to_string() };
                let bytes = read_limited(&file).with_context(|| format!("cannot read {name}"))?;
                manifests.extend(parse(&name, &bytes)?);
            }
        }
        Ok(manifests)
    }
}

/// Reads a file, or standard input for `-`, up to the limit on size.
pub fn read_limited(path: &Path) -> anyhow::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    let mut limited = source.take((MOST_MEBIBYTES << 20) + 1);
    limited.read_to_end(&mut bytes)?;
    ensure!(limited.limit() > 0, "it is larger than {MOST_MEBIBYTES} MiB; split it");
    Ok(bytes)
}

fn expand(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.is_file()
            && file
                .extension()
                .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|e| ending.eq_ignore_ascii_case(e)))
    });
    ensure!(!files.is_empty(), "the folder holds no .yaml, .yml or .json file");
    files.sort();
    Ok(files)
}

pub fn parse(name: &str, bytes: &[u8]) -> anyhow::Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for (document, number) in documents(name, bytes)?.into_iter().zip(1..) {
        flatten(format!("{name}, document {number}"), document, &mut manifests)?;
    }
    Ok(manifests)
}

/// The YAML documents that are not empty, of any shape.
pub fn documents(name: &str, bytes: &[u8]) -> anyhow::Result<Vec<Value>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!malformed, "{name} is not valid {}; save it as UTF-8", encoding.name());
    let options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        // A snippet could quote a Secret.
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_documents: MOST_DOCUMENTS,
            max_nodes: MOST_NODES,
            max_events: 2 * MOST_NODES,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_multiple_with_options(&text, options).map_err(|error| {
        anyhow!(
            "{name} is not valid YAML: {}",
            error.render_with_formatter(&serde_saphyr::UserMessageFormatter)
        )
    })
}

fn flatten(origin: String, mut value: Value, into: &mut Vec<Manifest>) -> anyhow::Result<()> {
    let text = |field| value.get(field).and_then(Value::as_str);
    let Some(kind) = text("kind").filter(|_| text("apiVersion").is_some()) else {
        bail!("{origin} is not a Kubernetes object: it needs apiVersion and kind");
    };
    if kind.ends_with("List")
        && let Some(Value::Array(items)) = value.get_mut("items").map(Value::take)
    {
        return items
            .into_iter()
            .zip(1..)
            .try_for_each(|(item, n)| flatten(format!("{origin}, item {n}"), item, into));
    }
    into.push(Manifest { origin, value });
    Ok(())
}

impl Manifest {
    fn text(&self, pointer: &str) -> &str {
        self.value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// Decodes the object if it is a `K`. A field that `K` lacks is passed to `warn`.
    pub fn decode<K>(&self, warn: &mut dyn FnMut(String)) -> anyhow::Result<Option<K>>
    where
        K: Resource<DynamicType = (), Scope: 'static> + DeserializeOwned,
    {
        let (kind, api_version) = (self.text("/kind"), self.text("/apiVersion"));
        let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);
        if kind != K::kind(&()) || group != K::group(&()) {
            return Ok(None);
        }
        let name = self.text("/metadata/name");
        ensure!(!name.is_empty(), "{}: the {kind} needs a metadata.name", self.origin);
        let object = format!("{}: {kind} {name}", self.origin);
        ensure!(api_version == K::api_version(&()), "{object}: apiVersion must be {}", K::api_version(&()));

        let mut value = self.value.clone();
        drop_nulls(&mut value);
        let mut unknown = |path: serde_ignored::Path<'_>| {
            let path = path.to_string().replace(".?", "");
            if path != "apiVersion" && path != "kind" {
                warn(format!("{object}: {path} is not a field, and has no effect"));
            }
        };
        let mut decoded: K = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(
            value,
            &mut unknown,
        ))
        .map_err(|error| match kind {
            // The cause quotes the value.
            "Secret" => {
                anyhow!("{object}: {}: not valid; data takes base64 and stringData quoted text", error.path())
            }
            _ => anyhow!("{object}: {error}"),
        })?;
        if crate::api::Kind::of::<K>().namespaced {
            decoded.meta_mut().namespace.get_or_insert_with(|| "default".to_owned());
        }
        Ok(Some(decoded))
    }
}

/// The `K`s among the manifests. Of two with one name the later stands, as after `kubectl apply`.
pub fn of_kind<K>(manifests: &[Manifest], warn: &mut dyn FnMut(String)) -> anyhow::Result<Vec<K>>
where
    K: Resource<DynamicType = (), Scope: 'static> + DeserializeOwned,
{
    let mut objects = std::collections::BTreeMap::new();
    for manifest in manifests {
        objects
            .extend(manifest.decode::<K>(warn)?.map(|object| (crate::api::Key::of(object.meta()), object)));
    }
    Ok(objects.into_values().collect())
}

/// `labels:` with nothing after it is null, which the API server treats as absent.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub fn to_yaml<T: Serialize>(objects: &[T]) -> anyhow::Result<String> {
    objects.iter().map(|object| Ok(format!("---\n{}", serde_saphyr::to_string(object)?))).collect()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::{ConfigMap, Secret};

    use super::*;

    const CLEAN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  k: v\n";

    fn config_maps(bytes: &[u8]) -> anyhow::Result<Vec<ConfigMap>> {
        of_kind(&parse("f.yaml", bytes)?, &mut |warning| panic!("{warning}"))
    }

    #[test]
    fn files_as_people_save_them_read_alike() {
        let clean = config_maps(CLEAN.as_bytes()).unwrap();
        assert_eq!(clean[0].metadata.namespace.as_deref(), Some("default"));
        let list = r#"{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"k":"v"}}]}"#;
        let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for variant in [
            format!("\u{feff}{CLEAN}").into_bytes(),
            CLEAN.replace('\n', "\r\n").into_bytes(),
            format!("---\n# nothing\n---\n{CLEAN}---\n").into_bytes(),
            CLEAN.replace("  name: a\n", "  name: a\n  labels:\n").into_bytes(),
            list.as_bytes().to_vec(),
            utf16,
        ] {
            assert_eq!(config_maps(&variant).unwrap(), clean, "{}", String::from_utf8_lossy(&variant));
        }
    }

    #[test]
    fn an_error_names_the_file_the_object_and_the_field() {
        let error = config_maps(CLEAN.replace("k: v", "k: [v]").as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("f.yaml, document 1: ConfigMap a: data.k: "), "{error}");
    }

    #[test]
    fn an_error_never_quotes_a_secret() {
        let secret = b"apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {pin: 12345678}\n";
        let error = of_kind::<Secret>(&parse("f", secret).unwrap(), &mut drop).unwrap_err().to_string();
        assert!(error.contains("stringData.pin") && !error.contains("12345678"), "{error}");
    }

    #[test]
    fn alias_expansion_is_bounded() {
        let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..12 {
            bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(8));
        }
        assert!(parse("f", bomb.as_bytes()).unwrap_err().to_string().contains("not valid YAML"));
    }

    #[test]
    fn a_folder_gives_its_manifests_in_order() {
        let folder = tempfile::tempdir().unwrap();
        for (file, name) in [("2.yml", "b"), ("1.yaml", "a"), ("notes.txt", "c")] {
            fs::write(folder.path().join(file), CLEAN.replace("name: a", &format!("name: {name}"))).unwrap();
        }
        let manifests = Files { paths: vec![folder.path().to_owned()] }.read().unwrap();
        assert_eq!(manifests.iter().map(|m| m.text("/metadata/name")).collect::<Vec<_>>(), ["a", "b"]);
    }

    #[test]
    fn no_input_panics() {
        let samples = [
            "\u{feff}---\r\napiVersion: v1\r\nkind: List\r\nitems:\r\n- {apiVersion: v1, kind: ConfigMap, metadata: &m {name: a}, data: {<<: *m, b: 010}}\r\n...\r\n",
        ];
        crate::fuzz!(samples, |bytes| drop(parse("f", bytes)));
    }
}
