# A pod that passes both levels, and merge patches for it and for a container of it.
restricted:
  apiVersion: v1
  kind: Pod
  metadata: {name: web, labels: {app: web}}
  spec:
    securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
    containers:
      - {name: c, image: web, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
    initContainers:
      - {name: i, image: web, restartPolicy: Always, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
pod:
  - {}
  - spec: {initContainers: null}
  - spec: {hostNetwork: true}
  - spec: {hostPID: true}
  - spec: {hostIPC: true}
  - spec: {hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}}
  - spec: {securityContext: {windowsOptions: {hostProcess: false}}}
  - spec: {volumes: [{name: v, hostPath: {path: /}}]}
  - spec: {volumes: [{name: v, nfs: {server: a, path: /}}]}
  - spec: {volumes: [{name: v, gitRepo: {repository: a}}]}
  - spec: {volumes: [{name: v}]}
  - spec:
      volumes:
        - {name: a, configMap: {name: a}}
        - {name: b, secret: {secretName: a}}
        - {name: c, persistentVolumeClaim: {claimName: a}}
        - {name: d, downwardAPI: {}}
        - {name: e, csi: {driver: a}}
        - {name: f, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
  - spec: {securityContext: {appArmorProfile: {type: Unconfined}}}
  - spec: {securityContext: {appArmorProfile: {type: Localhost, localhostProfile: a}}}
  - metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/c: unconfined}}
  - metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/c: runtime/default, other: unconfined}}
  - metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/i: localhost/a}}
  - spec: {securityContext: {seLinuxOptions: {type: spc_t}}}
  - spec: {securityContext: {seLinuxOptions: {type: container_engine_t, level: s0}}}
  - spec: {securityContext: {seLinuxOptions: {user: a}}}
  - spec: {securityContext: {seccompProfile: {type: Unconfined}}}
  - spec: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}}
  - spec: {securityContext: {seccompProfile: null}}
  - spec: {securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]}}
  - spec:
      securityContext:
        sysctls:
          - {name: kernel.shm_rmid_forced, value: "1"}
          - {name: net.ipv4.ip_local_port_range, value: "1"}
          - {name: net.ipv4.ip_local_reserved_ports, value: "1"}
          - {name: net.ipv4.ip_unprivileged_port_start, value: "1"}
          - {name: net.ipv4.ping_group_range, value: "1"}
          - {name: net.ipv4.tcp_fin_timeout, value: "1"}
          - {name: net.ipv4.tcp_keepalive_intvl, value: "1"}
          - {name: net.ipv4.tcp_keepalive_probes, value: "1"}
          - {name: net.ipv4.tcp_keepalive_time, value: "1"}
          - {name: net.ipv4.tcp_rmem, value: "1"}
          - {name: net.ipv4.tcp_syncookies, value: "1"}
          - {name: net.ipv4.tcp_wmem, value: "1"}
  - spec: {securityContext: {runAsNonRoot: false}}
  - spec: {securityContext: {runAsNonRoot: null}}
  - spec: {securityContext: {runAsUser: 0}}
  - spec: {securityContext: {runAsUser: 1000, runAsGroup: 0}}
  - spec: {hostUsers: false, securityContext: {runAsUser: 0, runAsNonRoot: null}}
  - spec: {hostUsers: false, containers: [{name: c, image: web, securityContext: {procMount: Unmasked}}]}
  - spec: {securityContext: null, initContainers: null, containers: [{name: c, image: web}]}
  - spec:
      securityContext: null
      initContainers: null
      containers:
        - name: c
          image: web
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  - spec: {os: {name: windows}, securityContext: {seccompProfile: null}, initContainers: null, containers: [{name: c, image: web}]}
  - spec: {os: {name: linux}, securityContext: {seccompProfile: null}}
container:
  - securityContext: null
  - securityContext: {privileged: true, allowPrivilegeEscalation: null}
  - securityContext: {privileged: false, procMount: Default}
  - securityContext: {allowPrivilegeEscalation: true}
  - securityContext: {allowPrivilegeEscalation: null}
  - securityContext: {capabilities: null}
  - securityContext: {capabilities: {drop: [all]}}
  - securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}
  - securityContext: {capabilities: {add: [NET_RAW]}}
  - securityContext: {capabilities: {add: [CAP_CHOWN]}}
  - securityContext:
      capabilities:
        add: [AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, MKNOD, NET_BIND_SERVICE, SETFCAP, SETGID, SETPCAP, SETUID, SYS_CHROOT]
  - securityContext: {appArmorProfile: {type: Unconfined}}
  - securityContext: {appArmorProfile: {type: RuntimeDefault}}
  - securityContext: {seLinuxOptions: {role: a}}
  - securityContext: {seLinuxOptions: {type: container_t}}
  - securityContext: {seccompProfile: {type: Unconfined}}
  - securityContext: {runAsNonRoot: false}
  - securityContext: {runAsUser: 0}
  - ports: [{containerPort: 80}]
  - ports: [{containerPort: 80, hostPort: 80}]
  - livenessProbe: {httpGet: {port: 80}}
  - livenessProbe: {httpGet: {port: 80, host: a}}
  - readinessProbe: {tcpSocket: {port: 80, host: a}}
  - startupProbe: {httpGet: {port: 80, host: a}}
  - lifecycle: {postStart: {httpGet: {port: 80, host: a}}}
  - lifecycle: {preStop: {tcpSocket: {port: 80, host: a}}}
