apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: $FOLDER/kube-proxy.conf}
mode: nftables
# At the default second, connections still go to a pod that was just deleted.
nftables: {minSyncPeriod: 10ms}
clusterCIDR: $POD_RANGE
# Zero leaves the host's connection tracking alone.
conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
