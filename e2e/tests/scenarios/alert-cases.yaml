# For promtool: each alert is silent at first, and then fires for the one series that is bad.
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'ballast_leader{job="tenant-controller"}', values: 1x10 stale}
      - {series: 'ballast_leader{job="policy-controller",pod="a"}', values: 1x30}
      - {series: 'ballast_leader{job="policy-controller",pod="b"}', values: 0x30}
    alert_rule_test:
      - {alertname: BallastControllerDown, eval_time: 10m}
      - alertname: BallastControllerDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: tenant-controller}
            exp_annotations: {summary: "No replica of tenant-controller is at work.", runbook_url: "docs/monitoring.md#ballastcontrollerdown"}
  - interval: 1m
    input_series:
      - {series: 'ballast_queue_depth{job="j",kind="Tenant"}', values: 3x30}
      - {series: 'ballast_passes_total{job="j",kind="Tenant"}', values: 0+1x10 10x20}
    alert_rule_test:
      - {alertname: BallastControllerStalled, eval_time: 10m}
      - alertname: BallastControllerStalled
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, job: j, kind: Tenant}
            exp_annotations: {summary: "j has work on Tenant and finishes none.", runbook_url: "docs/monitoring.md#ballastcontrollerstalled"}
  - interval: 1m
    input_series:
      - {series: 'ballast_failing_objects{job="j",kind="Bucket",reason="NotOurs"}', values: 1x30}
      - {series: 'ballast_failing_objects{job="j",kind="ConfigurationPolicy",reason="NonCompliant"}', values: 1x30}
    alert_rule_test:
      - {alertname: BallastObjectsFailing, eval_time: 10m}
      - alertname: BallastObjectsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: j, kind: Bucket, reason: NotOurs}
            exp_annotations: {summary: "Objects of kind Bucket fail with NotOurs.", runbook_url: "docs/monitoring.md#ballastobjectsfailing"}
  - interval: 1m
    input_series:
      - {series: 'ballast_tenant_health{namespace="a",tenant="t",status="red"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: BallastTenantUnhealthy, eval_time: 10m}
      - alertname: BallastTenantUnhealthy
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a, tenant: t, status: red}
            exp_annotations: {summary: "Tenant a/t takes no writes.", runbook_url: "docs/monitoring.md#ballasttenantunhealthy"}
  - interval: 1m
    input_series:
      - {series: 'ballast_tenant_health{namespace="a",tenant="t",status="yellow"}', values: 1x40}
    alert_rule_test:
      - {alertname: BallastTenantDegraded, eval_time: 10m}
      - alertname: BallastTenantDegraded
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a, tenant: t, status: yellow}
            exp_annotations: {summary: "Tenant a/t has a drive offline or healing.", runbook_url: "docs/monitoring.md#ballasttenantdegraded"}
  - interval: 1m
    input_series:
      - {series: 'ballast_tenant_certificate_expiry_timestamp_seconds{namespace="a",secret="old"}', values: 1000000x70}
      - {series: 'ballast_tenant_certificate_expiry_timestamp_seconds{namespace="a",secret="new"}', values: 2000000x70}
    alert_rule_test:
      - {alertname: BallastCertificateExpiring, eval_time: 10m}
      - alertname: BallastCertificateExpiring
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a, secret: old}
            exp_annotations: {summary: "The certificate in a/old expires within 14 days.", runbook_url: "docs/monitoring.md#ballastcertificateexpiring"}
  - interval: 1m
    input_series:
      - {series: 'ballast_trust_certificate_expiry_timestamp_seconds{bundle="old",sha256="a"}', values: 1000000x70}
      - {series: 'ballast_trust_certificate_expiry_timestamp_seconds{bundle="renewed",sha256="a"}', values: 1000000x70}
      - {series: 'ballast_trust_certificate_expiry_timestamp_seconds{bundle="renewed",sha256="b"}', values: 2000000x70}
    alert_rule_test:
      - {alertname: BallastBundleExpiring, eval_time: 10m}
      - alertname: BallastBundleExpiring
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, bundle: old}
            exp_annotations: {summary: "Every certificate of bundle old expires within 14 days.", runbook_url: "docs/monitoring.md#ballastbundleexpiring"}
  - interval: 1m
    input_series:
      - {series: 'ballast_trust_copies{bundle="a",state="stale"}', values: 2x30}
      - {series: 'ballast_trust_copies{bundle="b",state="current"}', values: 2x30}
      - {series: 'ballast_trust_source_up{bundle="b"}', values: 1x30}
      - {series: 'ballast_trust_source_up{bundle="never-filled"}', values: 0x30}
      - {series: 'ballast_trust_certificate_expiry_timestamp_seconds{bundle="a"}', values: 9000000x30}
      - {series: 'ballast_trust_certificate_expiry_timestamp_seconds{bundle="b"}', values: 9000000x30}
    alert_rule_test:
      - {alertname: BallastBundleStale, eval_time: 10m}
      - alertname: BallastBundleStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, bundle: a}
            exp_annotations: {summary: "Bundle a has a bad source or stale copies.", runbook_url: "docs/monitoring.md#ballastbundlestale"}
  - interval: 1m
    input_series:
      - {series: 'cluster_policy_governance_info{kind="ConfigurationPolicy",policy_namespace="a",policy="p"}', values: 1x30}
      - {series: 'cluster_policy_governance_info{kind="ConfigurationPolicy",policy_namespace="a",policy="q"}', values: 0x30}
    alert_rule_test:
      - {alertname: BallastPolicyViolated, eval_time: 10m}
      - alertname: BallastPolicyViolated
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: ConfigurationPolicy, policy_namespace: a, policy: p}
            exp_annotations: {summary: "ConfigurationPolicy a/p is violated.", runbook_url: "docs/monitoring.md#ballastpolicyviolated"}
  - interval: 1m
    input_series:
      - {series: 'ballast_failing_objects{kind="SecurityIntentBinding",reason="NotEnforced"}', values: 1x30}
      - {series: 'ballast_failing_objects{kind="Bucket",reason="NotOurs"}', values: 1x30}
    alert_rule_test:
      - {alertname: BallastIntentNotEnforced, eval_time: 10m}
      - alertname: BallastIntentNotEnforced
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: SecurityIntentBinding, reason: NotEnforced}
            exp_annotations: {summary: "A SecurityIntentBinding is not enforced: NotEnforced.", runbook_url: "docs/monitoring.md#ballastintentnotenforced"}
