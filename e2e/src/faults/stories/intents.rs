use anyhow::Result;
use serde_json::json;

use super::{Step::*, Story, exists, expect, gone, says};
use crate::{
    intents::{BINDING, CLUSTER_BINDING, KUBEARMOR, binding, cluster_binding, install_alone, intent},
    world::{POLICIES, World},
};

const NETWORK: &str = "NetworkPolicy";
const ADMISSION: &str = "ValidatingAdmissionPolicy";

pub fn story(world: &World) -> Result<Story> {
    install_alone(world)?;
    world.add_schemaless_kind(KUBEARMOR, "KubeArmorPolicy", "Namespaced")?;
    world.furnish_namespaces(&["a", "b", "c"])?;
    let dns = intent("dns", "dnsManipulation", "Block", json!({}));
    let web = binding("a", "web", &["dns", "escape"], "web");
    let wide = |names: &[&str]| cluster_binding("wide", &["dns"], json!({"matchNames": names}));
    let enforced = |kind, path| says(kind, path, "Reconciled");

    let acts = vec![
        vec![
            Apply(web.clone()),
            Apply(dns.clone()),
            Apply(intent("escape", "escapeToHost", "Block", json!({}))),
            Apply(wide(&["b", "c"])),
            enforced(BINDING, "a/web"),
            enforced(CLUSTER_BINDING, "wide"),
        ],
        vec![
            Patch(
                NETWORK,
                "a/web-dnsmanipulation",
                json!({"spec": {"podSelector": {"matchLabels": {"app": "edited"}}}}),
            ),
            Delete(NETWORK, "b/nimbus-ctlr-gen-wide-dnsmanipulation"),
            Apply(wide(&["b"])),
            gone(NETWORK, "c/nimbus-ctlr-gen-wide-dnsmanipulation"),
            exists(NETWORK, "b/nimbus-ctlr-gen-wide-dnsmanipulation"),
            expect(NETWORK, "a/web-dnsmanipulation", |policy| {
                policy["spec"]["podSelector"]["matchLabels"]["app"] == "web"
            }),
        ],
        vec![
            Recreate(web.clone()),
            enforced(BINDING, "a/web"),
            Recreate(wide(&["b"])),
            enforced(CLUSTER_BINDING, "wide"),
        ],
        vec![
            Delete("SecurityIntent", "dns"),
            gone(NETWORK, "a/web-dnsmanipulation"),
            gone(NETWORK, "b/nimbus-ctlr-gen-wide-dnsmanipulation"),
            Apply(dns),
            Apply(binding("a", "web", &["dns"], "api")),
            enforced(BINDING, "a/web"),
            enforced(CLUSTER_BINDING, "wide"),
            gone(ADMISSION, "nimbus.a.web-escapetohost"),
        ],
        vec![Apply(web), exists(ADMISSION, "nimbus.a.web-escapetohost"), enforced(BINDING, "a/web")],
        vec![
            Delete(BINDING, "a/web"),
            Delete(CLUSTER_BINDING, "wide"),
            gone(ADMISSION, "nimbus.a.web-escapetohost"),
        ],
    ];
    Ok(Story {
        binary: POLICIES,
        kinds: &[
            "SecurityIntent",
            BINDING,
            CLUSTER_BINDING,
            "ClusterNimbusPolicy",
            "NimbusPolicy",
            NETWORK,
            "KubeArmorPolicy",
            ADMISSION,
            "ValidatingAdmissionPolicyBinding",
        ],
        acts,
        neighbour: vec![
            intent("tools", "swDeploymentTools", "Block", json!({})),
            binding("default", "neighbour", &["tools"], "other"),
        ],
        traces: &[],
        good: "Reconciled",
        minio: None,
    })
}
