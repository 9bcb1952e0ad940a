//! What a Tenant's owner should know, though the tenant may be ready.

use common::reconcile::Notice;

const SETTING_IGNORED: &str = "SettingIgnored";
const NAMES_WITHHELD: &str = "CertificateNamesWithheld";
const EXPIRING: &str = "CertificateExpiring";
const STORAGE_NOT_GROWN: &str = "StorageNotResized";
const RESTART_DUE: &str = "RestartDue";
const RESTARTS_TOGETHER: &str = "RestartsTogether";

/// The condition types.
pub const ALL: [&str; 6] =
    [SETTING_IGNORED, NAMES_WITHHELD, EXPIRING, STORAGE_NOT_GROWN, RESTART_DUE, RESTARTS_TOGETHER];

pub fn setting_ignored(message: impl ToString) -> Notice {
    Notice::new(SETTING_IGNORED, SETTING_IGNORED, message)
}

pub fn names_withheld(message: String) -> Notice {
    Notice::new(NAMES_WITHHELD, NAMES_WITHHELD, message)
}

pub fn expiring(reason: &'static str, message: String) -> Notice {
    Notice::new(EXPIRING, reason, message)
}

pub fn storage_not_resized(message: String) -> Notice {
    Notice::new(STORAGE_NOT_GROWN, STORAGE_NOT_GROWN, message)
}

pub fn restart_due() -> Notice {
    let message = format!(
        "the trusted CAs changed, and the servers read them only at start; this tenant cannot restart without \
         an outage, so set the annotation {} to a new value when that suits you",
        crate::api::RESTART
    );
    Notice::new(RESTART_DUE, "TrustChanged", message)
}

pub fn restarts_together() -> Notice {
    let message = "this tenant cannot lose a server and keep taking writes, so any change to its pods restarts them together";
    Notice::new(RESTARTS_TOGETHER, "NoServerToSpare", message)
}
