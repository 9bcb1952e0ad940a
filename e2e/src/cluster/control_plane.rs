use anyhow::Result;

use super::{
    Mode,
    init::Daemons,
    node::{NODE_ADDRESS, SERVICE_RANGE},
};
use crate::user::User;

/// Returns the administrator, once the API server is ready.
pub(super) fn start(daemons: &mut Daemons<'_>) -> Result<User> {
    let state = daemons.state;
    let [etcd, peers] = state.etcd_ports.map(|port| format!("http://127.0.0.1:{port}"));
    daemons.start(
        "etcd",
        &format!(
            "--data-dir=etcd --unsafe-no-fsync --logger=zap --heartbeat-interval=10 --election-timeout=100
             --listen-client-urls={etcd} --advertise-client-urls={etcd} --listen-peer-urls={peers}
             --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}"
        ),
    )?;

    let network = match state.mode {
        // The endpoint of the Service `kubernetes` may not be a loopback address.
        Mode::ControlPlane | Mode::PrivateControlPlane => {
            "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none"
        }
        Mode::WithNode => &format!(
            "--advertise-address={NODE_ADDRESS} --kubelet-preferred-address-types=InternalIP
             --kubelet-certificate-authority=pki/ca.crt
             --kubelet-client-certificate=pki/admin.crt --kubelet-client-key=pki/admin.key"
        ),
    };
    state.write("audit.yaml", include_str!("config/audit.yaml"))?;
    daemons.start(
        "kube-apiserver",
        &format!(
            "{network} --secure-port={} --etcd-servers={etcd} --service-cluster-ip-range={SERVICE_RANGE}
             --client-ca-file=pki/ca.crt --tls-cert-file=pki/server.crt --tls-private-key-file=pki/server.key
             --service-account-issuer=https://kubernetes.default.svc
             --service-account-key-file=pki/accounts.crt --service-account-signing-key-file=pki/accounts.key
             --authorization-mode=Node,RBAC --enable-admission-plugins=OwnerReferencesPermissionEnforcement
             --allow-privileged --audit-policy-file=audit.yaml --audit-log-path=log/audit.log --audit-log-maxsize=100000",
            state.api_port
        ),
    )?;
    let admin = User::new(&state.kubeconfig("admin"))?;
    daemons.wait_until(|| admin.get_text("/readyz"))?;

    daemons.start(
        "kube-controller-manager",
        "--kubeconfig=kube-controller-manager.conf --secure-port=0 --leader-elect=false
         --use-service-account-credentials --service-account-private-key-file=pki/accounts.key
         --root-ca-file=pki/ca.crt --cluster-signing-cert-file=pki/ca.crt --cluster-signing-key-file=pki/ca.key
         --flex-volume-plugin-dir=flex --kube-api-qps=500 --kube-api-burst=1000",
    )?;
    Ok(admin)
}
