//! Keeps `sts-tls` current, in place. One in cert-manager's keys is someone else's to renew.

use common::{
    api::Key,
    cache::Cache,
    objects::write,
    pki::{self, Subject},
    reconcile::{Failure, Pass, Task, is_paused},
};
use k8s_openapi::{ByteString, api::core::v1::Secret, jiff::Timestamp};
use kube::core::ObjectMeta;
use serde_json::json;

use crate::signer::{Application, NODE_GROUP, NODE_PREFIX, Signer, renewal_time, until_renewal};

pub struct Renewal {
    pub secrets: Cache<Secret>,
    pub signer: Signer,
    pub cluster_domain: String,
}

/// The chain and the key, in PEM.
pub fn pair(secret: &Secret) -> Option<(&[u8], &[u8])> {
    let value = |key| Some(secret.data.as_ref()?.get(key)?.0.as_slice());
    value("tls.crt").zip(value("tls.key")).or_else(|| value("public.crt").zip(value("private.key")))
}

impl Task for Renewal {
    type Memory = ();

    async fn run(&self, pass: &Pass, key: &Key, (): &mut ()) -> Result<(), Failure> {
        let mut live = self.secrets.get(pass, key).await?;
        let is_anothers = |live: &Secret| {
            is_paused(&live.metadata) || live.data.as_ref().is_some_and(|data| data.contains_key("tls.crt"))
        };
        if live.as_deref().is_some_and(is_anothers) {
            return Ok(());
        }
        if due(live.as_deref()) <= pass.now() {
            let (certificate, private_key) = self.sign(pass, key).await?;
            let data = Some(
                [
                    ("public.crt".into(), ByteString(certificate)),
                    ("private.key".into(), ByteString(private_key)),
                ]
                .into(),
            );
            let metadata = ObjectMeta {
                namespace: key.namespace.clone(),
                name: Some(key.name.clone()),
                ..ObjectMeta::default()
            };
            live = Some(match live {
                Some(live) => {
                    write::merge(pass, &self.secrets, &live.metadata, json!({"data": data})).await?
                }
                None => {
                    write::create(pass, &self.secrets, &Secret { metadata, data, ..Secret::default() })
                        .await?
                }
            });
            self.signer.forget(key);
        }
        pass.again_after(until_renewal(due(live.as_deref()), pass.now()));
        Ok(())
    }
}

impl Renewal {
    async fn sign(&self, pass: &Pass, secret: &Key) -> Result<(Vec<u8>, Vec<u8>), Failure> {
        let namespace = secret.namespace.as_deref().unwrap_or_default();
        let host = format!("sts.{namespace}.svc.{}", self.cluster_domain);
        let subject = &Subject {
            common_name: format!("{NODE_PREFIX}{host}"),
            organization: NODE_GROUP.to_owned(),
            dns_names: vec![
                "sts".to_owned(),
                format!("sts.{namespace}"),
                format!("sts.{namespace}.svc"),
                host,
            ],
        };
        let name = &format!("sts-{namespace}-csr");
        self.signer
            .sign(
                pass,
                &Application {
                    owner: secret,
                    secret,
                    name,
                    subject,
                    waiting_reason: "WaitingForCertificate",
                },
            )
            .await
    }
}

fn due(secret: Option<&Secret>) -> Timestamp {
    let leaf =
        secret.and_then(pair).and_then(|(chain, _)| pki::read(chain).ok()?.certificates.into_iter().next());
    leaf.as_ref().map_or(Timestamp::MIN, renewal_time)
}
