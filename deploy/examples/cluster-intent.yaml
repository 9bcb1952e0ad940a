# In the namespace team-a, warns of any pod that could reach its host.
apiVersion: intent.security.nimbus.com/v1alpha1
kind: SecurityIntent
metadata:
  name: escape-to-host
spec:
  intent:
    id: escapeToHost
    action: Audit
---
apiVersion: intent.security.nimbus.com/v1alpha1
kind: ClusterSecurityIntentBinding
metadata:
  name: escape-to-host
spec:
  intents:
    - name: escape-to-host
  selector:
    nsSelector:
      matchNames: [team-a]
