//! The intents, and the measures that each asks for. [`super::engines`] take the measures.

use ipnet::IpNet;

use super::{
    api::Intent,
    engines::{
        kubearmor::Confinement,
        network::{Allowance, Peer, Ports, Traffic},
    },
    params::{self, InvalidParam, Reader, parsed},
    selector::{Labelled, NAME_LABEL, SYSTEM},
};

type Measures = fn(&Reader<'_>) -> Result<Vec<Measure>, InvalidParam>;

const CATALOG: [(&str, Measures); 9] = [
    ("dnsManipulation", |params| {
        Ok(vec![only_cluster_dns(params)?, Measure::Confine(None, Confinement::ReadOnly("/etc/resolv.conf"))])
    }),
    ("denyExternalNetworkAccess", |params| Ok(vec![only_the_cluster(params)?])),
    ("swDeploymentTools", |_| Ok(vec![Measure::Confine(None, package_tools())])),
    ("unAuthorizedSaTokenAccess", |params| {
        let token =
            Measure::Confine(None, Confinement::NoAccessUnder("/run/secrets/kubernetes.io/serviceaccount/"));
        Ok([token].into_iter().chain(params.flag("refusePods")?.then_some(Measure::NoTokenVolume)).collect())
    }),
    ("preventExecutionFromTempOrLogsFolders", |_| {
        let folders = &["/var/tmp/", "/tmp/", "/var/log/", "/app/logs/", "/logs/", "/etc/"];
        Ok(vec![Measure::Confine(None, Confinement::NoProgramsUnder(folders))])
    }),
    ("escapeToHost", |params| {
        let level = params.one("psaLevel", "baseline or restricted", |text| {
            Level::ALL.into_iter().find(|level| level.name() == text)
        })?;
        let capabilities = &["sys_admin", "sys_ptrace", "sys_module", "dac_read_search", "dac_override"];
        Ok(vec![
            Measure::Confine(
                Some("disallowchroot"),
                Confinement::NoPrograms(paths(&["/usr/sbin", "/sbin"], "chroot")),
            ),
            Measure::Confine(Some("disallowcapabilities"), Confinement::NoCapabilities(capabilities)),
            Measure::Confine(Some("swdeploymenttools"), package_tools()),
            Measure::PodSecurity(level.unwrap_or(Level::Baseline)),
        ])
    }),
    ("cocoWorkload", |params| {
        let class = params.one("runtimeClass", "the name of a RuntimeClass", params::object_name)?;
        Ok(vec![Measure::RuntimeClass {
            class: class.unwrap_or_else(|| "kata-clh".to_owned()),
            refuses: params.flag("refusePods")?,
        }])
    }),
    ("virtualPatch", |params| {
        // The data is watched, so there is nothing to schedule.
        params.one("schedule", "text", parsed::<String>)?;
        let cves =
            params.list("cveList", "the id of a CVE", |text| params::object_name(&text.to_lowercase()))?;
        Ok(vec![Measure::Patches(cves.unwrap_or_default())])
    }),
    ("assessTLS", |params| {
        Ok(vec![Measure::TlsScan {
            schedule: params.one("schedule", "text", parsed)?.unwrap_or_else(|| "@weekly".to_owned()),
            addresses: params.list("external_addresses", "HOST:PORT", params::address)?.unwrap_or_default(),
        }])
    }),
];

/// One thing to be done for an intent, by whichever engine can.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// With what a user may not expect of it.
    Restrict(Traffic, Option<&'static str>),
    /// With a suffix for its name, where an intent has several.
    Confine(Option<&'static str>, Confinement),
    PodSecurity(Level),
    RuntimeClass {
        class: String,
        refuses: bool,
    },
    NoTokenVolume,
    /// For these CVEs, in lower case.
    Patches(Vec<String>),
    TlsScan {
        schedule: String,
        addresses: Vec<String>,
    },
}

/// Of the Pod Security Standards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Baseline,
    Restricted,
}

impl Level {
    const ALL: [Self; 2] = [Self::Baseline, Self::Restricted];

    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Serialize)]
pub enum Action {
    Audit,
    Block,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NotEnforceable {
    #[error("spec.intent.id {0:?} is unknown; use one of {ids}", ids = CATALOG.map(|(id, _)| id).join(", "))]
    UnknownId(String),
    #[error("spec.intent.action {0:?} has no effect; use Block or Audit")]
    UnknownAction(String),
    #[error(transparent)]
    Param(#[from] InvalidParam),
}

pub fn look_up(intent: &Intent) -> Result<(Action, Vec<Measure>), NotEnforceable> {
    let (_, measures) = CATALOG
        .iter()
        .find(|(id, _)| *id == intent.id)
        .ok_or_else(|| NotEnforceable::UnknownId(intent.id.clone()))?;
    let action = match intent.action.as_str() {
        "Block" => Action::Block,
        "Audit" => Action::Audit,
        other => return Err(NotEnforceable::UnknownAction(other.to_owned())),
    };
    let params = Reader::new(&intent.params);
    let measures = measures(&params)?;
    params.finish()?;
    Ok((action, measures))
}

fn only_cluster_dns(params: &Reader<'_>) -> Result<Measure, InvalidParam> {
    let namespace = params.one("dnsNamespace", "the name of a namespace", |text| {
        common::objects::text::is_dns_label(text).then(|| text.to_owned())
    })?;
    let labels = params.list("dnsLabels", "KEY=VALUE", params::label)?.filter(|labels| !labels.is_empty());
    let servers = Peer::Pods {
        namespaces: Labelled::having([(NAME_LABEL, namespace.as_deref().unwrap_or(SYSTEM))]),
        pods: labels.map_or_else(|| Labelled::having([("k8s-app", "kube-dns")]), Labelled::having),
    };
    let port = params.one("dnsPort", "a port", parsed::<std::num::NonZeroU16>)?.map_or(DNS_PORT, u16::from);
    let mut egress = Allowance::of([servers], Ports::dns(port));
    egress.add(networks(params, "dnsCidrs")?.unwrap_or_default(), Ports::dns(DNS_PORT));
    let leaves_others = params.flag("leaveOtherPortsOpen")?;
    if leaves_others {
        egress.add([Peer::Anywhere], Ports::all_but_dns());
    }
    let caveat = "it cuts all egress but DNS; the param leaveOtherPortsOpen changes that";
    Ok(Measure::Restrict(Traffic { ingress: None, egress: Some(egress) }, (!leaves_others).then_some(caveat)))
}

fn only_the_cluster(params: &Reader<'_>) -> Result<Measure, InvalidParam> {
    // Nodes and load balancers have such addresses.
    let private = || {
        ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"]
            .into_iter()
            .filter_map(parsed)
            .map(Peer::Network)
            .collect()
    };
    let with_pods = |networks: Vec<Peer>| {
        let pods = Peer::Pods { namespaces: Labelled::default(), pods: Labelled::default() };
        Some(Allowance::of([pods].into_iter().chain(networks), [Ports::All]))
    };
    let traffic = Traffic {
        ingress: with_pods(networks(params, "ingressCidrs")?.unwrap_or_else(private)),
        egress: with_pods(networks(params, "egressCidrs")?.unwrap_or_default()),
    };
    Ok(Measure::Restrict(traffic, None))
}

const DNS_PORT: u16 = 53;

fn networks(params: &Reader<'_>, name: &'static str) -> Result<Option<Vec<Peer>>, InvalidParam> {
    params.list(name, "a CIDR, such as 10.0.0.0/8", |text| {
        parsed(text).map(|network: IpNet| Peer::Network(network.trunc()))
    })
}

fn package_tools() -> Confinement {
    let groups = [
        paths(&["/usr/bin", "/bin"], "apt apt-get dpkg gdebi make yum rpm dnf zypper wget curl"),
        paths(&["/usr/bin", "/bin", "/usr/sbin", "/sbin"], "pacman makepkg yaourt"),
        paths(&["/sbin"], "apk"),
        paths(&["/usr/local/bin"], "curl"),
    ];
    Confinement::NoPrograms(groups.concat())
}

fn paths(folders: &[&str], programs: &str) -> Vec<String> {
    programs
        .split(' ')
        .flat_map(|program| folders.iter().map(move |folder| format!("{folder}/{program}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_param_is_named_and_never_becomes_a_default() {
        for (id, params, says) in [
            (
                "escapeToHost",
                json!({"psaLevel": ["strict"]}),
                r#"params.psaLevel: "strict" is not baseline or restricted"#,
            ),
            (
                "escapeToHost",
                json!({"psalevel": ["restricted"]}),
                "params.psalevel: this intent has no such param; it has psaLevel",
            ),
            ("cocoWorkload", json!({"runtimeClass": ["a", "b"]}), "it takes one value"),
            ("cocoWorkload", json!({"runtimeClass": ["{{ request }}"]}), "is not the name of a RuntimeClass"),
            ("assessTLS", json!({"external_addresses": ["a:443\nb:1"]}), "is not HOST:PORT"),
        ] {
            let intent =
                serde_json::from_value(json!({"id": id, "action": "Block", "params": params})).unwrap();
            let error = look_up(&intent).unwrap_err().to_string();
            assert!(error.contains(says), "{error}");
        }
    }

    #[test]
    fn there_are_36_package_tools() {
        assert!(matches!(package_tools(), Confinement::NoPrograms(paths) if paths.len() == 36));
    }
}
