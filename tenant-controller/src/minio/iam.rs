//! Users and named policies.

use std::collections::{BTreeMap, BTreeSet};

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Client, Credentials, MinioError,
    admin::{admin, decode},
    client::{Call, unless_absent},
    policy::Document,
};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct User {
    status: String,
    policy_name: String,
    pub member_of: Vec<String>,
}

impl User {
    pub fn is_enabled(&self) -> bool {
        self.status == status(true)
    }

    pub fn policies(&self) -> BTreeSet<&str> {
        self.policy_name.split(',').filter(|name| !name.is_empty()).collect()
    }
}

fn status(is_enabled: bool) -> &'static str {
    if is_enabled { "enabled" } else { "disabled" }
}

impl Client {
    pub async fn user(&self, name: &str) -> Result<Option<User>, MinioError> {
        unless_absent(self.get("user-info", &[("accessKey", name)]).await, "XMinioAdminNoSuchUser")
    }

    /// A user that exists gets this secret and this state.
    pub async fn put_user(&self, user: &Credentials, is_enabled: bool) -> Result<(), MinioError> {
        let secret = json!({"secretKey": user.password, "status": status(is_enabled)});
        self.call(self.sealed(admin(Method::PUT, "add-user", &[("accessKey", &user.user)]), &secret)?)
            .await
            .map(drop)
    }

    pub async fn enable_user(&self, name: &str, is_enabled: bool) -> Result<(), MinioError> {
        let query = [("accessKey", name), ("status", status(is_enabled))];
        self.call(admin(Method::PUT, "set-user-status", &query)).await.map(drop)
    }

    /// Its service accounts and temporary credentials go with it.
    pub async fn remove_user(&self, name: &str) -> Result<(), MinioError> {
        let removed = self.call(admin(Method::DELETE, "remove-user", &[("accessKey", name)])).await;
        unless_absent(removed, "XMinioAdminNoSuchUser").map(drop)
    }

    pub async fn leave_group(&self, user: &str, group: &str) -> Result<(), MinioError> {
        let change = json!({"group": group, "members": [user], "isRemove": true}).to_string();
        self.call(admin(Method::PUT, "update-group-members", &[]).body(change.into())).await.map(drop)
    }

    /// Whether an enabled user has this secret. The server never shows one, so it is tried.
    pub async fn accepts(&self, user: &Credentials) -> Result<bool, MinioError> {
        match self.acting_as(user).call(Call::new(Method::GET, "/ballast-probe", &[("location", "")])).await {
            Err(error) if error.has_code("SignatureDoesNotMatch") => Ok(false),
            Err(error) if error.has_code("AccessDenied") || error.has_code("NoSuchBucket") => Ok(true),
            reply => reply.map(|_| true),
        }
    }

    /// They replace those that it has.
    pub async fn set_policies(&self, user: &str, policies: &[&str]) -> Result<(), MinioError> {
        let query = [("policyName", &*policies.join(",")), ("userOrGroup", user), ("isGroup", "false")];
        self.call(admin(Method::PUT, "set-user-or-group-policy", &query)).await.map(drop)
    }

    pub async fn policy(&self, name: &str) -> Result<Option<Document>, MinioError> {
        unless_absent(self.get("info-canned-policy", &[("name", name)]).await, "XMinioAdminNoSuchPolicy")
    }

    /// Those whose names begin so. Others' may be beyond us, and are not read.
    pub async fn policies(&self, prefix: &str) -> Result<BTreeMap<String, Document>, MinioError> {
        let all: BTreeMap<String, Box<serde_json::value::RawValue>> =
            self.get("list-canned-policies", &[]).await?;
        let chosen = all.into_iter().filter(|(name, _)| name.starts_with(prefix));
        Ok(chosen.filter_map(|(name, raw)| Some((name, serde_json::from_str(raw.get()).ok()?))).collect())
    }

    pub async fn put_policy(&self, name: &str, document: &Document) -> Result<(), MinioError> {
        let call = admin(Method::PUT, "add-canned-policy", &[("name", name)]);
        self.call(call.body(document.to_string().into())).await.map(drop)
    }

    /// It is first taken from the users and groups that have it.
    pub async fn remove_policy(&self, name: &str) -> Result<(), MinioError> {
        let remove = || self.call(admin(Method::DELETE, "remove-canned-policy", &[("name", name)]));
        if unless_absent(remove().await, "XMinioIAMPolicyInUse")?.is_none() {
            for holder in self.holders_of(name).await? {
                let detach = self.sealed(admin(Method::POST, "idp/builtin/policy/detach", &[]), &holder)?;
                self.call(detach).await?;
            }
            remove().await?;
        }
        Ok(())
    }

    async fn holders_of(&self, policy: &str) -> Result<Vec<Value>, MinioError> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Entities {
            policy_mappings: Vec<Mapping>,
        }
        #[derive(Deserialize)]
        struct Mapping {
            users: Option<Vec<String>>,
            groups: Option<Vec<String>>,
        }
        let reply =
            self.opened(admin(Method::GET, "idp/builtin/policy-entities", &[("policy", policy)])).await?;
        let holders =
            decode::<Entities>(&reply)?.policy_mappings.into_iter().flat_map(|Mapping { users, groups }| {
                let (users, groups) = (users.into_iter().flatten(), groups.into_iter().flatten());
                users.map(|name| ("user", name)).chain(groups.map(|name| ("group", name)))
            });
        Ok(holders.map(|(sort, name)| json!({"policies": [policy], sort: name})).collect())
    }
}
