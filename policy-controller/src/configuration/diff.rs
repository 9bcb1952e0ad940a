//! Shows how an object differs from what it should be.

use std::time::Duration;

use common::{
    api::{Key, Kind},
    objects::text::shorten,
};
use similar::TextDiff;
use tracing::info;

use super::{
    api::RecordDiff,
    definition::{Fields, essence},
    mask::Secrets,
    template::to_yaml,
};

const REDACTED: &str = "# The difference is redacted because it contains sensitive data. To override, the \
    spec[\"object-templates\"][].recordDiff field must be set to \"InStatus\" for the difference to be recorded in \
    the policy status. Consider existing access to the ConfigurationPolicy objects and the etcd encryption \
    configuration before you proceed with an override.";
const CONTEXT_LINES: usize = 5;
const HEADER_LINES: usize = 3;
const MOST_LINES: usize = 50;
const MOST_BYTES: usize = 16 << 10;
/// After this, a longer diff than the shortest will do.
const SEARCH_TIME: Duration = Duration::from_secs(1);

pub struct Differ<'a> {
    pub kind: &'a Kind,
    pub key: &'a Key,
    pub record: Option<RecordDiff>,
    pub secrets: &'a Secrets,
    pub in_full: bool,
}

impl Differ<'_> {
    /// What the status is to show.
    pub fn record(&self, live: &Fields, wanted: &Fields) -> Option<String> {
        match self.record {
            Some(RecordDiff::None) => None,
            None if self.secrets.is_sensitive || often_holds_secrets(self.kind) => Some(REDACTED.to_owned()),
            None | Some(RecordDiff::InStatus) => Some(self.unified(live, wanted)),
            Some(RecordDiff::Log) => {
                info!("Logging the diff:\n{}", self.unified(live, wanted));
                None
            }
        }
    }

    fn unified(&self, live: &Fields, wanted: &Fields) -> String {
        let (mut live, mut wanted) = (essence(live.clone()), essence(wanted.clone()));
        self.secrets.mask_pair(&mut live, &mut wanted);
        // Readers of these diffs expect each side to end in an empty line.
        let [live, wanted] = [live, wanted].map(|side| self.secrets.mask(to_yaml(&side.into())) + "\n");
        let diff = TextDiff::configure()
            .timeout(SEARCH_TIME)
            .diff_lines(&live, &wanted)
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .header(&format!("{} : existing", self.key), &format!("{} : updated", self.key))
            .to_string();
        if self.in_full { diff } else { shorten(&truncate(diff), MOST_BYTES).into_owned() }
    }
}

fn truncate(diff: String) -> String {
    let lines: Vec<_> = diff.split('\n').collect();
    match lines.split_at_checked(HEADER_LINES + MOST_LINES) {
        Some((shown, [_, ..])) => {
            format!("# Truncated: showing {MOST_LINES}/{} diff lines:\n{}", lines.len(), shown.join("\n"))
        }
        _ => diff,
    }
}

fn often_holds_secrets(kind: &Kind) -> bool {
    matches!(
        (kind.resource.group.as_str(), kind.name()),
        ("", "Secret" | "ConfigMap")
            | ("route.openshift.io", "Route")
            | ("oauth.openshift.io", "OAuthAccessToken" | "OAuthAuthorizeToken")
    )
}
