//! A verified HTTPS request to an address in the cluster, under a name of the caller's choice.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rustls::{
    ClientConfig, ClientConnection, RootCertStore, ServerConfig, StreamOwned, crypto::aws_lc_rs,
    pki_types::pem::PemObject,
};

use crate::{certificates::Pair, cluster::Cluster};

/// Trusts only `ca`. `address` is `IP` or `IP:PORT`; an empty `token` sends none.
pub fn get(
    cluster: &Cluster,
    address: &str,
    host: &str,
    path: &str,
    ca: &str,
    token: &str,
) -> Result<String> {
    let authorization =
        if token.is_empty() { String::new() } else { format!("Authorization: Bearer {token}\r\n") };
    let (status, body) =
        send(cluster, address, host, ca, &format!("GET {path}"), &format!("{authorization}\r\n"))?;
    ensure!(status == 200, "{status}: {body}");
    Ok(body)
}

/// Returns the status and the body.
pub fn post(
    cluster: &Cluster,
    address: &str,
    host: &str,
    path: &str,
    ca: &str,
    body: &str,
) -> Result<(u16, String)> {
    send(
        cluster,
        address,
        host,
        ca,
        &format!("POST {path}"),
        &format!("Content-Length: {}\r\n\r\n{body}", body.len()),
    )
}

fn send(
    cluster: &Cluster,
    address: &str,
    host: &str,
    ca: &str,
    target: &str,
    rest: &str,
) -> Result<(u16, String)> {
    let address = if address.contains(':') { address.to_owned() } else { format!("{address}:443") };
    let stream = cluster.on_its_network(|| Ok(TcpStream::connect(&address)?))?;
    // Otherwise the request may wait 40 ms for the handshake's last acknowledgement.
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Duration::from_secs(30)))?;
    let mut stream =
        StreamOwned::new(ClientConnection::new(client_config(ca)?, host.to_owned().try_into()?)?, stream);

    // HTTP/1.0 has no chunks, and ends the reply by closing.
    write!(stream, "{target} HTTP/1.0\r\nHost: {host}\r\n{rest}")?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    let (head, body) = reply.split_once("\r\n\r\n").context("no reply")?;
    Ok((head.split(' ').nth(1).unwrap_or_default().parse()?, body.to_owned()))
}

/// Trusts only `ca`.
pub fn client_config(ca: &str) -> Result<Arc<ClientConfig>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        common::pki::read(ca.as_bytes())?.certificates.iter().map(|c| c.der().into()),
    );
    let config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config))
}

pub fn server_config(pair: &Pair) -> Result<Arc<ServerConfig>> {
    let (certificate, key) = (pair.certificate.as_bytes(), pair.key.as_bytes());
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![PemObject::from_pem_slice(certificate)?], PemObject::from_pem_slice(key)?)?;
    Ok(Arc::new(config))
}
