//! HTTP connections to one address, kept open between calls.

use std::{sync::Arc, time::Duration};

use http::{Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{body::Bytes, client::conn::http1};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::timeout,
};
use tokio_rustls::TlsConnector;

use super::{Endpoint, MinioError, client::unreachable};

const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
const DEADLINE: Duration = Duration::from_secs(15);
const MOST_REPLY_BYTES: usize = 64 << 20;

type Sender = http1::SendRequest<Full<Bytes>>;

/// They close with the last clone.
#[derive(Clone, Default)]
pub(super) struct Connections(Arc<Mutex<Vec<Sender>>>);

impl Connections {
    pub async fn send(
        &self,
        endpoint: &Endpoint,
        tls: Option<&TlsConnector>,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Bytes>, MinioError> {
        let reply = async {
            let mut sender = match self.take_idle() {
                Some(idle) => idle,
                None => connect(endpoint, tls).await?,
            };
            sender.ready().await.map_err(unreachable)?;
            let (head, body) = sender.send_request(request).await.map_err(unreachable)?.into_parts();
            let body = Limited::new(body, MOST_REPLY_BYTES).collect().await.map_err(unreachable)?;
            self.0.lock().push(sender);
            Ok(Response::from_parts(head, body.to_bytes()))
        };
        let reply = timeout(DEADLINE, reply)
            .await
            .unwrap_or_else(|_| Err(unreachable(format!("no reply within {DEADLINE:?}"))));
        // The others may lead to the same dead server.
        reply.inspect_err(|_| self.0.lock().clear())
    }

    fn take_idle(&self) -> Option<Sender> {
        let mut idle = self.0.lock();
        idle.retain(|sender| !sender.is_closed());
        idle.pop()
    }
}

async fn connect(endpoint: &Endpoint, tls: Option<&TlsConnector>) -> Result<Sender, MinioError> {
    let connected = timeout(CONNECT_DEADLINE, TcpStream::connect(endpoint.address)).await;
    let stream = connected
        .map_err(|_| unreachable("connecting timed out"))?
        .map_err(|error| unreachable(error.kind()))?;
    stream.set_nodelay(true).map_err(unreachable)?;
    let Some(tls) = tls else { return handshake(stream).await };
    let name = endpoint.host.clone().try_into().map_err(unreachable)?;
    handshake(tls.connect(name, stream).await.map_err(unreachable)?).await
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<Sender, MinioError> {
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.map_err(unreachable)?;
    tokio::spawn(connection);
    Ok(sender)
}
