apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: $FOLDER/pki/ca.crt}}
tlsCertFile: $FOLDER/pki/server.crt
tlsPrivateKeyFile: $FOLDER/pki/server.key
clusterDNS: [$NODE_ADDRESS]
clusterDomain: cluster.local
resolvConf: ""
# Check the kernel's settings, and never change them.
protectKernelDefaults: true
failSwapOn: false
volumePluginDir: $FOLDER/flex
# An image that is collected cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
# Brings a changed Secret into a running pod within seconds.
syncFrequency: 5s
