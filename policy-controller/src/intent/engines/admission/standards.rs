//! The Pod Security Standards of Kubernetes 1.34, in CEL.
//!
//! `containers` holds the containers of all three sorts, and `contexts` their security contexts
//! and the pod's.

use crate::intent::catalog::Level;

pub const VARIABLES: [(&str, &str); 4] = [
    (
        "containers",
        "dyn(object.spec.containers) + object.spec.?initContainers.orValue([]) + object.spec.?ephemeralContainers.orValue([])",
    ),
    (
        "contexts",
        "([dyn(object.spec)] + variables.containers).filter(o, has(o.securityContext)).map(o, o.securityContext)",
    ),
    ("volumes", "object.spec.?volumes.orValue([])"),
    ("windows", "object.spec.?os.?name.orValue('') == 'windows'"),
];

/// What a pod must not have, and the expression that holds if it does not.
type Control = (&'static str, &'static str);

const BASELINE: [Control; 12] = [
    ("a Windows host process", "variables.contexts.all(s, !s.?windowsOptions.?hostProcess.orValue(false))"),
    (
        "a host namespace",
        "!object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) && !object.spec.?hostIPC.orValue(false)",
    ),
    ("a privileged container", "variables.contexts.all(s, !s.?privileged.orValue(false))"),
    (
        "a capability beyond the default set",
        "variables.contexts.all(s, s.?capabilities.?add.orValue([]).all(c, c in ['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', \
         'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE', 'SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT']))",
    ),
    ("a hostPath volume", "variables.volumes.all(v, !has(v.hostPath))"),
    ("a host port", "variables.containers.all(c, c.?ports.orValue([]).all(p, p.?hostPort.orValue(0) == 0))"),
    (
        "a host in a probe or a lifecycle hook",
        "variables.containers.all(c, [c.?livenessProbe, c.?readinessProbe, c.?startupProbe, c.?lifecycle.?postStart, \
         c.?lifecycle.?preStop].all(h, h.?httpGet.?host.orValue('') == '' && h.?tcpSocket.?host.orValue('') == ''))",
    ),
    (
        "an unconfined AppArmor profile",
        "variables.contexts.all(s, s.?appArmorProfile.?type.orValue('Localhost') in ['RuntimeDefault', 'Localhost']) && \
         object.metadata.?annotations.orValue({}).all(key, profile, \
         !key.startsWith('container.apparmor.security.beta.kubernetes.io/') || profile in ['', 'runtime/default'] || \
         profile.startsWith('localhost/'))",
    ),
    (
        "an SELinux user, role or custom type",
        "variables.contexts.all(s, s.?seLinuxOptions.?user.orValue('') == '' && s.?seLinuxOptions.?role.orValue('') == '' && \
         s.?seLinuxOptions.?type.orValue('') in ['', 'container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'])",
    ),
    ("an unmasked /proc", "variables.contexts.all(s, s.?procMount.orValue('Default') == 'Default')"),
    (
        "an unconfined seccomp profile",
        "variables.contexts.all(s, s.?seccompProfile.?type.orValue('Localhost') in ['RuntimeDefault', 'Localhost'])",
    ),
    (
        "an unsafe sysctl",
        "object.spec.?securityContext.?sysctls.orValue([]).all(s, s.name in ['kernel.shm_rmid_forced', \
         'net.ipv4.ip_local_port_range', 'net.ipv4.ip_local_reserved_ports', 'net.ipv4.ip_unprivileged_port_start', \
         'net.ipv4.ping_group_range', 'net.ipv4.tcp_fin_timeout', 'net.ipv4.tcp_keepalive_intvl', \
         'net.ipv4.tcp_keepalive_probes', 'net.ipv4.tcp_keepalive_time', 'net.ipv4.tcp_rmem', 'net.ipv4.tcp_syncookies', \
         'net.ipv4.tcp_wmem'])",
    ),
];

const RESTRICTED: [Control; 6] = [
    (
        "a volume of a restricted type",
        "variables.volumes.all(v, has(v.configMap) || has(v.csi) || has(v.downwardAPI) || has(v.emptyDir) || has(v.ephemeral) || \
         has(v.image) || has(v.persistentVolumeClaim) || has(v.projected) || has(v.secret))",
    ),
    (
        "a container without allowPrivilegeEscalation: false",
        "variables.windows || variables.containers.all(c, !c.?securityContext.?allowPrivilegeEscalation.orValue(true))",
    ),
    (
        "a container without runAsNonRoot: true",
        "variables.contexts.all(s, s.?runAsNonRoot.orValue(true)) && (object.spec.?securityContext.?runAsNonRoot.hasValue() || \
         variables.containers.all(c, c.?securityContext.?runAsNonRoot.hasValue()))",
    ),
    ("runAsUser: 0", "variables.contexts.all(s, s.?runAsUser.orValue(1) != 0)"),
    (
        "a container without a seccomp profile",
        "variables.windows || object.spec.?securityContext.?seccompProfile.hasValue() || \
         variables.containers.all(c, c.?securityContext.?seccompProfile.hasValue())",
    ),
    (
        "a container that does not drop ALL capabilities, or adds any but NET_BIND_SERVICE",
        "variables.windows || variables.containers.all(c, 'ALL' in c.?securityContext.?capabilities.?drop.orValue([]) && \
         c.?securityContext.?capabilities.?add.orValue([]).all(added, added == 'NET_BIND_SERVICE'))",
    ),
];

pub fn controls(level: Level) -> impl Iterator<Item = Control> {
    BASELINE.into_iter().chain(RESTRICTED.into_iter().filter(move |_| level == Level::Restricted))
}
