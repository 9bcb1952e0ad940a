//! A pod's token, traded for credentials.

use anyhow::{Context, Result, ensure};
use e2e::{
    certificates::Authority,
    contents::{add_tenant, managed, policy, policy_binding},
    https,
    programs::MINIO_IMAGE,
    s3::S3,
    user::{secret_text, text},
    wait::{eventually, until},
    workspace::output,
    world::{TENANTS, World},
};
use serde_json::json;

use crate::{
    contents::{POLL_OFTEN, external_name},
    tenant_pods::s3,
};

crate::scenarios! {
    Pods a_pods_token_yields_limited_credentials,
    ControlPlane every_replica_serves_a_certificate_that_renews,
}

const HOST: &str = "sts.ballast-system.svc";
const CERTIFICATE: &str = "ballast-system/sts-tls";

fn ask(world: &World, address: &str, ca: &str, fields: &[(&str, &str)]) -> Result<(u16, String)> {
    let mut form = form_urlencoded::Serializer::new(String::new());
    form.extend_pairs([("Version", "2011-06-15"), ("Action", "AssumeRoleWithWebIdentity")])
        .extend_pairs(fields);
    https::post(&world.cluster, address, HOST, "/sts/default", ca, &form.finish())
}

fn session<'a>(world: &'a World, (status, reply): (u16, String)) -> Result<S3<'a>> {
    ensure!(status == 200, "{reply}");
    let field = |name: &str| {
        reply
            .split(&format!("<{name}>"))
            .nth(1)
            .and_then(|rest| rest.split('<').next())
            .context("no such field")
    };
    let secret = format!("{}:{}", field("SecretAccessKey")?, field("SessionToken")?);
    S3::new(&world.cluster, "default", (field("AccessKeyId")?, &secret), world.cluster.ca_certificate())
}

fn a_pods_token_yields_limited_credentials(world: &mut World) -> Result<()> {
    const ADDRESS: &str = "127.0.0.1:4223";
    world.run(TENANTS, &["--sts=on", POLL_OFTEN])?;
    add_tenant(world, 1, 1)?;
    world.create_namespaces(&["app"])?;
    world.wait_for("ServiceAccount", "app/default")?;
    world.apply(&format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{namespace: app, name: web}}, spec: {{
           containers: [{{name: web, image: '{MINIO_IMAGE}', args: [--version], volumeMounts: [{{name: token, mountPath: /token}}]}}],
           volumes: [{{name: token, projected: {{sources: [{{serviceAccountToken: {{audience: sts.min.io, path: token}}}}]}}}}]}}}}"
    ))?;
    world.apply_all([
        &managed("Bucket", "default/data", json!({})),
        &policy("default/app", "data", "", "ReadWrite"),
    ])?;
    let (granted, ca) =
        (external_name(world, "AccessPolicy", "default/app")?, world.cluster.ca_certificate());
    let uid = world.get("Pod", "app/web")?["metadata"]["uid"].take();
    let mounted = format!("/var/lib/kubelet/pods/{}/volumes/kubernetes.io~projected/token/token", text(&uid));
    let token = eventually(|| output(world.cluster.command("/bin/cat")?.arg(&mounted)))?;
    let with = |fields: &[(&str, &str)]| {
        ask(world, ADDRESS, ca, &[&[("WebIdentityToken", token.as_str())], fields].concat())
    };
    assert_eq!(eventually(|| with(&[]))?.0, 403);

    let bind = |policies: &[&str]| world.apply_all([&policy_binding("app", policies)]);
    bind(&["unknown"])?;
    world.wait_reason("PolicyBinding", "default/web", "PolicyMissing")?;
    assert_eq!(with(&[])?.0, 403);
    bind(&[&granted])?;
    world.wait_ready("PolicyBinding", "default/web")?;

    // The SDK fetches its own credentials.
    let root = s3(world)?;
    root.put("data", "a", "x")?;
    root.put("other", "a", "x")?;
    world.apply("{apiVersion: v1, kind: Service, metadata: {namespace: ballast-system, name: sts}, spec: {clusterIP: None}}")?;
    let endpoints = json!([{"addresses": [e2e::cluster::NODE_ADDRESS]}]);
    let metadata = json!({"namespace": "ballast-system", "name": "sts", "labels": {"kubernetes.io/service-name": "sts"}});
    world.apply_all([&json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata, "addressType": "IPv4", "endpoints": endpoints, "ports": [{"port": 4223}]})])?;
    let mut sdk = root.command(&["cat", "tenant/data/a"])?;
    sdk.env("MC_HOST_tenant", "https://minio.default.svc.cluster.local")
        .env("MC_WEB_IDENTITY_TOKEN_FILE_tenant", &mounted);
    sdk.env("MC_STS_ENDPOINT_tenant", format!("https://{HOST}.cluster.local:4223/sts/default"));
    assert_eq!(eventually(|| output(&mut sdk))?, "x");

    let client = session(world, with(&[("DurationSeconds", "900")])?)?;
    assert!(client.is_allowed(&["tag", "set", "tenant/data/a", "a=b"])?);
    for arguments in [
        &["cat", "tenant/other/a"][..],
        &["mb", "tenant/mine"],
        &["admin", "accesskey", "create", "tenant"],
        &["admin", "user", "list", "tenant"],
    ] {
        assert!(!client.is_allowed(arguments)?, "{arguments:?}");
    }
    let reading = |path: &str| {
        json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": [format!("arn:aws:s3:::{path}")]}]}).to_string()
    };
    let narrowed = session(world, with(&[("Policy", &reading("data/a*"))])?)?;
    assert!(
        narrowed.is_allowed(&["get", "tenant/data/a", "download"])?
            && !narrowed.is_allowed(&["tag", "set", "tenant/data/a", "a=b"])?
    );

    let for_the_cluster = output(world.cluster.kubectl()?.args(["-n", "app", "create", "token", "default"]))?;
    for (field, status, code) in [
        (("Policy", reading("*").as_str()), 403, "AccessDenied"),
        (("Policy", r#"{"Statement": []}"#), 403, "AccessDenied"),
        (("Policy", "{"), 400, "MalformedPolicyDocument"),
        (("Policy", &reading(&format!("data/{}", "a".repeat(3000)))), 400, "PackedPolicyTooLarge"),
        (("DurationSeconds", "899"), 400, "InvalidParameterValue"),
        (("WebIdentityToken", ""), 400, "MissingParameter"),
        (("WebIdentityToken", "a.b.c"), 400, "InvalidIdentityToken"),
        (("WebIdentityToken", &for_the_cluster), 400, "InvalidIdentityToken"),
    ] {
        let reply = with(&[field])?;
        assert!(
            reply.0 == status && reply.1.contains(&format!("<Code>{code}</Code>")),
            "{field:?}: {reply:?}"
        );
    }
    assert_eq!(with(&[])?.0, 200);
    assert!(!world.logs().contains(token.trim()));
    Ok(())
}

fn every_replica_serves_a_certificate_that_renews(world: &mut World) -> Result<()> {
    const FLAGS: [&str; 3] = ["--sts=on", "--sts-addr=127.0.0.1:0", "--sts-rate-limit=1"];
    world.run(TENANTS, &FLAGS)?;
    let follower = world.spawn(TENANTS, &FLAGS)?;
    let address = eventually(|| {
        follower
            .log()
            .iter()
            .find_map(|line| Some(line["sts_address"].as_str()?.to_owned()))
            .context("it does not serve")
    })?;
    let serves = |ca: &str| {
        until("it answers", || {
            Ok(ask(world, &address, ca, &[("WebIdentityToken", "a.b.c")])?.1.contains("InvalidIdentityToken"))
        })
    };
    serves(world.cluster.ca_certificate())?;

    let refusal =
        |token: &str| ask(world, &address, world.cluster.ca_certificate(), &[("WebIdentityToken", token)]);
    until("a busy client is refused", || Ok(refusal("a.b.c")?.0 == 429))?;
    until("a large request is refused", || {
        Ok(refusal(&"a".repeat(65 << 10))?.1.contains("more than 65536 bytes"))
    })?;

    let expired = e2e::workspace::read("common/tests/pem/expired-root.pem")?;
    world.put_secret(CERTIFICATE, &[("public.crt", &expired)])?;
    world.wait_until("Secret", CERTIFICATE, |secret| secret_text(secret, "public.crt") != expired)?;
    serves(world.cluster.ca_certificate())?;

    // One from cert-manager is served, and left to it.
    let authority = Authority::new("theirs")?;
    let pair = authority.issue("sts", None, &[HOST])?;
    world.put_secret(CERTIFICATE, &[("tls.crt", &pair.certificate), ("tls.key", &pair.key)])?;
    serves(&authority.pair.certificate)
}
