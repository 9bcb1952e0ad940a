//! One four-server tenant in each namespace. There is no node, so no pod runs.

use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD};
use common::{
    objects::manifests,
    pki::{PrivateKey, Subject},
};
use serde_json::{Value, json};

use super::{Drift, Phase, Workload, create_namespaces};
use crate::{
    bench::{
        floor::{self, Writes},
        observe::Goal,
        peers::Peer,
    },
    objects::{ROOT, config_env, secret, tenant},
    user::{User, items, text},
    workspace::output,
    world::{TENANTS, World},
};

pub struct Tenants {
    pub auto_cert: bool,
}

impl Workload for Tenants {
    fn name(&self) -> &'static str {
        if self.auto_cert { "tenants-tls" } else { "tenants" }
    }

    fn binary(&self) -> &'static str {
        TENANTS
    }

    fn usual_size(&self) -> usize {
        100
    }

    fn peer(&self) -> Option<Peer> {
        Some(Peer::MinioOperator)
    }

    fn prepare(&self, world: &World, size: usize, for_peer: bool) -> Result<Vec<Phase>> {
        if for_peer {
            Peer::MinioOperator.install(world)?;
        }
        let inputs = |namespace: &String| {
            let mut tenant = tenant(namespace);
            tenant["spec"]["requestAutoCert"] = self.auto_cert.into();
            [secret(&format!("{namespace}/root"), &[("config.env", &config_env(ROOT))]), tenant]
        };
        let inputs: Vec<_> = create_namespaces(world, size)?.iter().flat_map(inputs).collect();
        world.apply_all(&inputs)?;

        let tenants = world.list("Tenant", None)?;
        let secrets = inputs.into_iter().filter(|input| input["kind"] == "Secret");
        let list = json!({"apiVersion": "v1", "kind": "List", "items": secrets.chain(tenants.clone()).collect::<Vec<_>>()});
        let file = world.cluster.state.write("tenants.json", list.to_string())?;
        let rendered = output(world.command(TENANTS)?.args(["render", "-f"]).arg(file))?;
        let (auto_cert, port) = (self.auto_cert, if self.auto_cert { 443 } else { 80 });
        let goals = vec![
            Goal {
                kind: "StatefulSet",
                name: Some("main-a"),
                count: size,
                is_right: Box::new(move |set| {
                    let spec = &set.data["spec"];
                    spec["replicas"] == 4
                        && items(&spec["volumeClaimTemplates"]).len() == 1
                        && spec["template"].to_string().contains(":9443") == auto_cert
                }),
            },
            Goal {
                kind: "Service",
                name: None,
                count: 3 * size,
                is_right: Box::new(move |service| {
                    let spec = &service.data["spec"];
                    spec["selector"]["v1.min.io/tenant"] == "main"
                        && (service.metadata.name.as_deref() != Some("minio")
                            || spec["ports"][0]["port"] == port)
                }),
            },
        ];
        let floor = Box::new(move |user: &User| floor_writes(user, &tenants, &rendered, auto_cert));
        Ok(vec![Phase { name: "cold start", trigger: Vec::new(), goals, floor }])
    }

    fn drift(&self, namespace: &str) -> Option<Drift> {
        Some(Drift {
            kind: "StatefulSet",
            path: format!("{namespace}/main-a"),
            patch: json!({"spec": {"replicas": 3}}),
            field: "/spec/replicas",
        })
    }
}

/// Each object that `render` prints once, a signing request and its approval, and one status.
fn floor_writes(user: &User, tenants: &[Value], rendered: &str, auto_cert: bool) -> Result<Vec<Writes>> {
    let mut by_namespace = std::collections::HashMap::<_, Vec<_>>::new();
    for object in manifests::parse("render", rendered.as_bytes())? {
        by_namespace
            .entry(text(&object.value["metadata"]["namespace"]).to_owned())
            .or_default()
            .push(object.value);
    }
    let writes = |tenant: &Value| {
        let (namespace, mut writes) = (text(&tenant["metadata"]["namespace"]), Writes::new());
        if auto_cert {
            let name = format!("*.main-hl.{namespace}.svc.cluster.local");
            let subject = Subject {
                common_name: format!("system:node:{name}"),
                organization: "system:nodes".to_owned(),
                dns_names: vec![name],
            };
            let spec = json!({
                "request": STANDARD.encode(PrivateKey::generate()?.request(&subject)?),
                "signerName": "kubernetes.io/kubelet-serving",
                "usages": ["digital signature", "key encipherment", "server auth"],
            });
            let request = json!({"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": namespace}, "spec": spec});
            writes.push(floor::create(user, &request)?);
            writes.push(floor::report(
                user,
                &request,
                "approval",
                json!({"conditions": [{"type": "Approved", "status": "True"}]}),
            )?);
        }
        for object in by_namespace.get(namespace).context("nothing was rendered")? {
            writes.push(floor::create(user, object)?);
        }
        writes.push(floor::report(
            user,
            tenant,
            "status",
            json!({"currentState": "Waiting for Tenant to be healthy", "conditions": floor::ready()}),
        )?);
        Ok(writes)
    };
    tenants.iter().map(writes).collect()
}
