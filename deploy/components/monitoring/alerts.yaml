# Each runbook_url is a path in Ballast's repository. Put the address of your copy before it.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ballast
  namespace: ballast-system
spec:
  groups:
    - name: ballast
      rules:
        - alert: BallastControllerDown
          expr: >-
            max by (job) (up{job=~"tenant-controller|cert-manager-sync|policy-controller"}) == 0
            or max by (job) (ballast_leader) == 0
            or max by (job) (max_over_time(ballast_leader[1d])) unless max by (job) (ballast_leader)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "No replica of {{ $labels.job }} is at work."
            runbook_url: docs/monitoring.md#ballastcontrollerdown
        - alert: BallastControllerStalled
          expr: >-
            ballast_queue_depth > 0 and increase(ballast_passes_total[5m]) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.job }} has work on {{ $labels.kind }} and finishes none."
            runbook_url: docs/monitoring.md#ballastcontrollerstalled
        - alert: BallastObjectsFailing
          expr: >-
            sum by (job, kind, reason) (ballast_failing_objects{kind!~"(Cluster)?SecurityIntentBinding|FlagBundle", reason!="NonCompliant"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Objects of kind {{ $labels.kind }} fail with {{ $labels.reason }}."
            runbook_url: docs/monitoring.md#ballastobjectsfailing
        - alert: BallastTenantUnhealthy
          expr: >-
            ballast_tenant_health{status="red"} == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "Tenant {{ $labels.namespace }}/{{ $labels.tenant }} takes no writes."
            runbook_url: docs/monitoring.md#ballasttenantunhealthy
        - alert: BallastTenantDegraded
          expr: >-
            ballast_tenant_health{status="yellow"} == 1
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "Tenant {{ $labels.namespace }}/{{ $labels.tenant }} has a drive offline or healing."
            runbook_url: docs/monitoring.md#ballasttenantdegraded
        - alert: BallastCertificateExpiring
          expr: >-
            ballast_tenant_certificate_expiry_timestamp_seconds - time() < 14 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "The certificate in {{ $labels.namespace }}/{{ $labels.secret }} expires within 14 days."
            runbook_url: docs/monitoring.md#ballastcertificateexpiring
        - alert: BallastBundleExpiring
          expr: >-
            max by (bundle) (ballast_trust_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "Every certificate of bundle {{ $labels.bundle }} expires within 14 days."
            runbook_url: docs/monitoring.md#ballastbundleexpiring
        - alert: BallastBundleStale
          expr: >-
            (max by (bundle) (ballast_trust_copies{state="stale"}) > 0
            or min by (bundle) (ballast_trust_source_up) == 0)
            and count by (bundle) (ballast_trust_certificate_expiry_timestamp_seconds)
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Bundle {{ $labels.bundle }} has a bad source or stale copies."
            runbook_url: docs/monitoring.md#ballastbundlestale
        - alert: BallastPolicyViolated
          expr: >-
            cluster_policy_governance_info{kind="ConfigurationPolicy"} == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "ConfigurationPolicy {{ $labels.policy_namespace }}/{{ $labels.policy }} is violated."
            runbook_url: docs/monitoring.md#ballastpolicyviolated
        - alert: BallastIntentNotEnforced
          expr: >-
            sum by (kind, reason) (ballast_failing_objects{kind=~"(Cluster)?SecurityIntentBinding"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "A {{ $labels.kind }} is not enforced: {{ $labels.reason }}."
            runbook_url: docs/monitoring.md#ballastintentnotenforced
