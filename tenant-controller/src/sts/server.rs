//! Serves HTTPS with whatever `sts-tls` holds now. Each connection is a task of its own.

use std::{
    convert::Infallible,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Context;
use common::{
    api::Key,
    cache::Cache,
    pki,
    process::{Family, ObjectMetrics},
    reconcile::Passes,
};
use http::{HeaderValue, Method, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    body::{Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Secret;
use parking_lot::Mutex;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tracing::{debug, info, warn};

use super::{
    certificate,
    exchange::Exchange,
    protocol::{self, Code, Request},
    throttle::Throttle,
};

pub static REQUESTS: Family = Family {
    name: "ballast_sts_requests_total",
    help: "STS requests, by their result.",
    labels: &["result"],
};

const MOST_CONNECTIONS: usize = 512;
const MOST_BODY_BYTES: usize = 64 << 10;
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(5);
const CONNECTION_DEADLINE: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_secs(1);

pub struct Server {
    passes: Passes,
    exchange: Exchange,
    secrets: Cache<Secret>,
    secret: Key,
    metrics: ObjectMetrics,
    identity: Mutex<Identity>,
    throttle: Mutex<Throttle>,
}

/// The last pair that could be used, and the last version of the Secret that was tried.
#[derive(Default)]
struct Identity {
    acceptor: Option<TlsAcceptor>,
    tried: Option<String>,
}

impl Server {
    pub fn new(
        passes: Passes,
        exchange: Exchange,
        secrets: Cache<Secret>,
        secret: Key,
        metrics: ObjectMetrics,
        throttle: Throttle,
    ) -> Arc<Self> {
        Arc::new(Self {
            passes,
            exchange,
            secrets,
            secret,
            metrics,
            identity: Mutex::default(),
            throttle: throttle.into(),
        })
    }

    pub async fn run(self: Arc<Self>, address: SocketAddr) {
        let (listener, places) = (listen(address).await, Arc::new(Semaphore::new(MOST_CONNECTIONS)));
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                sleep(RETRY).await;
                continue;
            };
            let server = self.clone();
            tokio::spawn(async move {
                if let Ok(Err(error)) = timeout(CONNECTION_DEADLINE, server.serve(stream)).await {
                    debug!("an STS connection failed: {error:#}");
                }
                drop(place);
            });
        }
    }

    /// One request for each connection, so that an idle client holds no place.
    async fn serve(&self, stream: TcpStream) -> anyhow::Result<()> {
        stream.set_nodelay(true)?;
        let client = stream.peer_addr()?.ip();
        let _counted = self.throttle.lock().connect(client).context("the client has too many connections")?;
        let stream = timeout(HANDSHAKE_DEADLINE, self.acceptor().await?.accept(stream)).await??;
        let service = service_fn(|request| async { Ok::<_, Infallible>(self.answer(client, request).await) });
        Ok(http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service).await?)
    }

    async fn acceptor(&self) -> anyhow::Result<TlsAcceptor> {
        let secret = self.secrets.get(&self.passes.begin(), &self.secret).await.ok().flatten();
        let mut identity = self.identity.lock();
        if let Some(secret) = secret.filter(|secret| secret.metadata.resource_version != identity.tried) {
            identity.tried.clone_from(&secret.metadata.resource_version);
            match tls(&secret) {
                Ok(config) => identity.acceptor = Some(Arc::new(config).into()),
                Err(error) => warn!("Secret {} holds no certificate and key for STS: {error}", self.secret),
            }
        }
        identity.acceptor.clone().with_context(|| format!("Secret {} has no certificate yet", self.secret))
    }

    async fn answer(&self, client: IpAddr, request: http::Request<Incoming>) -> Response<Full<Bytes>> {
        let (head, body) = request.into_parts();
        let namespace = head.uri.path().strip_prefix("/sts/").map(|rest| rest.trim_end_matches('/'));
        let Some(namespace) = namespace.filter(|_| head.method == Method::POST) else {
            return response(StatusCode::NOT_FOUND, String::new());
        };
        let outcome = async {
            let too_large = |_| {
                Code::InvalidParameterValue
                    .because(format!("the request has more than {MOST_BODY_BYTES} bytes"))
            };
            let body = Limited::new(body, MOST_BODY_BYTES).collect().await.map_err(too_large)?.to_bytes();
            self.throttle.lock().admit(client, Instant::now())?;
            let request = Request::read(head.uri.query().unwrap_or_default(), &body)?;
            self.exchange.run(&self.passes.begin(), namespace, request).await
        };
        let outcome = outcome.await;
        let result =
            outcome.as_ref().map_or_else(|refusal| format!("{:?}", refusal.code), |_| "Issued".to_owned());
        self.metrics.add(self.secret.clone(), vec![REQUESTS.sample(&[&result], 1.0)]);
        let (status, xml) = protocol::reply(&outcome);
        response(status, xml)
    }
}

fn response(status: StatusCode, xml: String) -> Response<Full<Bytes>> {
    let mut response = Response::new(xml.into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/xml"));
    response
}

/// A port that is taken is no reason to leave the tenants unattended.
async fn listen(address: SocketAddr) -> TcpListener {
    let mut has_warned = false;
    loop {
        match TcpListener::bind(address).await {
            Ok(listener) => {
                info!(sts_address = %listener.local_addr().unwrap_or(address), "serving STS");
                return listener;
            }
            Err(error) if !std::mem::replace(&mut has_warned, true) => {
                warn!("STS waits for {address}: {error}; choose another --sts-addr, or pass --sts=off");
            }
            Err(_) => sleep(RETRY).await,
        }
    }
}

fn tls(secret: &Secret) -> anyhow::Result<ServerConfig> {
    let (chain, key) =
        certificate::pair(secret).context("it needs tls.crt and tls.key, or public.crt and private.key")?;
    let chain =
        pki::read(chain)?.certificates.iter().map(|link| CertificateDer::from(link.der().to_vec())).collect();
    let key = PrivateKeyDer::from_pem_slice(key).ok().context("the key is not in PEM")?;
    let builder = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    Ok(builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?)
}
