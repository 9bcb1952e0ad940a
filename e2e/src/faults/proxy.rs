//! Stands between a controller and a real server, on loopback, and does as an [`Injector`] says.
//! It has no credentials: it passes on the caller's token or signature.

use std::{
    convert::Infallible,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, stream};
use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    body::{Bytes, Incoming},
    client::conn::http1::{SendRequest, handshake},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::Runtime,
    sync::Mutex,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::injector::{Call, Fault, Injector, Link};
use crate::{
    cluster::Cluster,
    contents::MINIO_HOST,
    https,
    user::text,
    workspace::output,
    world::{SYSTEM_NAMESPACE, World},
};

type Body = UnsyncBoxBody<Bytes, hyper::Error>;

/// It stops when dropped.
pub struct Proxy {
    port: u16,
    _runtime: Runtime,
}

#[derive(Clone, Copy)]
enum Server {
    Api,
    Minio,
}

struct Route {
    server: Server,
    address: SocketAddr,
    acceptor: TlsAcceptor,
    connector: TlsConnector,
    injector: Arc<Injector>,
}

impl Proxy {
    /// Also returns a kubeconfig that leads through it, with the identity that is shipped for `binary`.
    pub fn to_api_server(world: &World, binary: &str, injector: &Arc<Injector>) -> Result<(Self, PathBuf)> {
        let state = &world.cluster.state;
        let address = (Ipv4Addr::LOCALHOST, state.api_port).into();
        let proxy = Self::start(&world.cluster, Server::Api, address, injector)?;
        let user = json!({"token": world.token_of(SYSTEM_NAMESPACE, binary, &[])?});
        let config = state.kubeconfig_text(proxy.port, SYSTEM_NAMESPACE, user);
        Ok((proxy, state.write(&format!("{binary}-proxied.conf"), config)?))
    }

    /// Takes over the connections that the node makes to the Service of the tenant `default/main`.
    pub fn to_minio(world: &World, server: SocketAddr, injector: &Arc<Injector>) -> Result<Self> {
        let proxy = Self::start(&world.cluster, Server::Minio, server, injector)?;
        let service = world.get("Service", "default/minio")?;
        // Its priority puts it before kube-proxy's own chain.
        let rules = format!(
            "add table ip faults
             add chain ip faults output {{ type nat hook output priority -150; }}
             add rule ip faults output ip daddr {} tcp dport 443 redirect to {}",
            text(&service["spec"]["clusterIP"]),
            proxy.port
        );
        let file = world.cluster.state.write("faults.nft", rules)?;
        output(world.cluster.command(world.cluster.state.programs().find("nft")?)?.arg("--file").arg(file))?;
        Ok(proxy)
    }

    fn start(
        cluster: &Cluster,
        server: Server,
        address: SocketAddr,
        injector: &Arc<Injector>,
    ) -> Result<Self> {
        let route = Arc::new(Route {
            server,
            address,
            acceptor: https::server_config(&cluster.authority.issue("proxy", None, &[server.host()])?)?
                .into(),
            connector: https::client_config(cluster.ca_certificate())?.into(),
            injector: injector.clone(),
        });
        let runtime = cluster.runtime()?;
        let listener = runtime.block_on(runtime.spawn(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))))??;
        let port = listener.local_addr()?.port();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(route.clone().serve(stream));
            }
        });
        Ok(Self { port, _runtime: runtime })
    }
}

impl Route {
    /// Any error closes the connection, which is all that the caller learns of it.
    async fn serve(self: Arc<Self>, stream: TcpStream) -> Result<()> {
        let connection = async {
            stream.set_nodelay(true)?;
            let (stream, upstream) =
                tokio::try_join!(async { Ok(self.acceptor.accept(stream).await?) }, self.connect())?;
            let upstream = Mutex::new(upstream);
            let service = service_fn(|request| self.pass_on(request, &upstream));
            Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
        };
        let mut link = self.injector.link.subscribe();
        tokio::select! {
            biased;
            _ = link.wait_for(|link| *link == Link::Down) => Ok(()),
            ended = connection => ended,
        }
    }

    async fn connect(&self) -> Result<SendRequest<Incoming>> {
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        let stream = self.connector.connect(self.server.host().try_into()?, stream).await?;
        let (sender, connection) = handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(sender)
    }

    async fn pass_on(
        &self,
        request: Request<Incoming>,
        upstream: &Mutex<SendRequest<Incoming>>,
    ) -> Result<Response<Body>> {
        let call = Call { method: request.method().clone(), target: request.uri().to_string() };
        let fault = self.injector.fault_for(&call);
        match fault {
            Some(Fault::Refused(status)) => return reply(status, self.server.complaint(status)),
            Some(Fault::Silence) => std::future::pending().await,
            Some(Fault::Gone) => {
                let status = self.server.complaint(StatusCode::GONE);
                return reply(StatusCode::OK, format!("{{\"type\": \"ERROR\", \"object\": {status}}}\n"));
            }
            Some(Fault::TimedOut | Fault::ReplyLost) | None => {}
        }
        let mut upstream = upstream.lock().await;
        upstream.ready().await?;
        let response = upstream.send_request(request).await?;
        ensure!(self.injector.answered(&call, response.status()), "the caller is dead");
        match fault {
            Some(Fault::ReplyLost) => bail!("the reply is lost"),
            Some(_) => reply(StatusCode::GATEWAY_TIMEOUT, self.server.complaint(StatusCode::GATEWAY_TIMEOUT)),
            None if call.is_watch() => Ok(response.map(|events| self.gated(&call, events))),
            None => Ok(response.map(BodyExt::boxed_unsync)),
        }
    }

    /// The events of a watch, which wait while it is held back and end when it is cut.
    fn gated(&self, call: &Call, events: Incoming) -> Body {
        let (path, mut cuts) = (call.path().to_owned(), self.injector.cuts.subscribe());
        let state = (events, self.injector.link.subscribe(), path);
        let frames = stream::unfold(state, async |(mut events, mut link, path)| {
            let frame = events.frame().await?;
            let is_held =
                |link: &Link| matches!(link, Link::WatchesHeld(resource) if path.ends_with(resource));
            link.wait_for(|link| !is_held(link)).await.ok()?;
            Some((frame, (events, link, path)))
        });
        StreamBody::new(frames.take_until(async move { cuts.changed().await })).boxed_unsync()
    }
}

impl Server {
    fn host(self) -> &'static str {
        match self {
            Self::Api => "127.0.0.1",
            Self::Minio => MINIO_HOST,
        }
    }

    /// The body that goes with an error.
    fn complaint(self, status: StatusCode) -> String {
        let reason = status.canonical_reason().unwrap_or_default().replace(' ', "");
        let body = match self {
            Self::Api => {
                json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status.as_u16(), "reason": reason, "message": "injected"})
            }
            Self::Minio => json!({"Code": reason, "Message": "injected"}),
        };
        body.to_string()
    }
}

fn reply(status: StatusCode, body: String) -> Result<Response<Body>> {
    let body = Full::from(body).map_err(|never: Infallible| match never {}).boxed_unsync();
    Response::builder().status(status).header(CONTENT_TYPE, "application/json").body(body).context("no reply")
}
