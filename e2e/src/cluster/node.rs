//! The node: container runtime, kubelet, Service routing, DNS and volumes.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use super::{Image, State, exec, init::Daemons};
use crate::{programs::MINIO_IMAGE, user::User, workspace::output};

pub(super) const NODE_NAME: &str = "node";
pub const NODE_ADDRESS: &str = "10.244.0.1";
pub(super) const SERVICE_RANGE: &str = "10.96.0.0/16";
const POD_RANGE: &str = "10.244.0.0/24";
const PAUSE_IMAGE: &str = "embedded.invalid/pause:1";
const VOLUMES: usize = 32;

pub(super) fn start(daemons: &mut Daemons<'_>, admin: &User) -> Result<()> {
    let state = daemons.state;
    let programs = state.programs();
    let run = |program| exec::command(state, None, &programs.find(program)?);
    write_configuration(state)?;
    daemons.start("containerd", "--config=containerd.toml")?;
    daemons
        .start("kube-scheduler", "--kubeconfig=kube-scheduler.conf --secure-port=0 --leader-elect=false")?;
    daemons.start("coredns", "-conf Corefile")?;

    daemons.wait_until(|| Ok(fs::metadata("/run/containerd/containerd.sock")?))?;
    Image::new(PAUSE_IMAGE, &[programs.find("busybox")?], &["busybox", "sleep", "2147483647"])
        .import(run("ctr")?)?;
    daemons.start(
        "kubelet",
        &format!("--config=kubelet.yaml --kubeconfig=kubelet.conf --node-ip={NODE_ADDRESS}"),
    )?;
    Image::new(MINIO_IMAGE, &[programs.find("minio")?], &["minio"]).import(run("ctr")?)?;
    admin.apply(&volumes(state)?)?;

    daemons.wait_until(|| admin.get("Node", NODE_NAME))?;
    daemons.start("kube-proxy", "--config=kube-proxy.yaml")?;
    daemons.wait_until(|| {
        let node = admin.get("Node", NODE_NAME)?;
        ensure!(crate::user::condition(&node, "Ready")["status"] == "True", "the node is not ready");
        output(run("nft")?.args(["list", "chain", "ip", "kube-proxy", "services"]))
    })?;
    Ok(())
}

fn write_configuration(state: &State) -> Result<()> {
    let bridge = state.programs().find("bridge")?;
    let text = |path: &Path| path.display().to_string();
    let variables = [
        ("$FOLDER", text(&state.folder)),
        ("$CNI_PLUGINS", text(bridge.parent().context("no folder")?)),
        ("$NODE_ADDRESS", NODE_ADDRESS.to_owned()),
        ("$POD_RANGE", POD_RANGE.to_owned()),
        ("$PAUSE_IMAGE", PAUSE_IMAGE.to_owned()),
    ];
    for (file, template) in [
        ("containerd.toml", include_str!("config/containerd.toml")),
        ("cni/pods.conflist", include_str!("config/pods.conflist")),
        ("kubelet.yaml", include_str!("config/kubelet.yaml")),
        ("kube-proxy.yaml", include_str!("config/kube-proxy.yaml")),
        ("Corefile", include_str!("config/Corefile")),
    ] {
        state.write(
            file,
            variables.iter().fold(template.to_owned(), |text, (name, value)| text.replace(name, value)),
        )?;
    }
    Ok(())
}

/// A default StorageClass, backed by folders. Their stated size is nominal.
fn volumes(state: &State) -> Result<String> {
    let mut manifests = r#"
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: Immediate
"#
    .to_owned();
    for index in 0..VOLUMES {
        let folder = state.path(&format!("volumes/{index}"));
        fs::create_dir_all(&folder)?;
        manifests += &format!(
            "---
apiVersion: v1
kind: PersistentVolume
metadata: {{name: volume-{index}}}
spec:
  capacity: {{storage: 1Ti}}
  accessModes: [ReadWriteOnce]
  storageClassName: standard
  local: {{path: {folder:?}}}
  nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: kubernetes.io/hostname, operator: Exists}}]}}]}}}}
"
        );
    }
    Ok(manifests)
}
