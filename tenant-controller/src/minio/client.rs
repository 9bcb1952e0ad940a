//! Signed requests to one address, with a deadline and a bound on the reply.

use std::{
    fmt::{self, Display},
    net::SocketAddr,
    sync::Arc,
    time::{Duration, SystemTime},
};

use aws_sigv4::{
    http_request::{
        PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
        UriPathNormalizationMode, sign,
    },
    sign::v4,
};
use common::{
    objects::text::shorten,
    pki::Certificate,
    reconcile::{Class, Failure},
};
use http::{Method, Request, Response, header::HOST};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper_util::rt::TokioIo;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::timeout,
};
use tokio_rustls::TlsConnector;

const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
const DEADLINE: Duration = Duration::from_secs(15);
const MOST_REPLY_BYTES: usize = 16 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, PartialEq)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<credentials>")
    }
}

/// Where to connect, and whom to expect there. No name is ever looked up.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub address: SocketAddr,
    pub host: String,
}

#[derive(Debug, thiserror::Error)]
pub enum MinioError {
    #[error("{0}")]
    Unreachable(String),
    /// The server's own message is left out: it can quote a credential.
    #[error("MinIO answered {status} {code}")]
    Answered { status: u16, code: String },
}

impl MinioError {
    pub fn has_code(&self, wanted: &str) -> bool {
        matches!(self, Self::Answered { code, .. } if code == wanted)
    }
}

/// A tenant's trouble is its owner's to mend, and never the controller's fault.
impl From<MinioError> for Failure {
    fn from(error: MinioError) -> Self {
        match error {
            MinioError::Answered { status: 400..500, .. } => {
                Self::new(Class::Refused, "RefusedByMinIO", error)
            }
            _ => Self::new(Class::Race, "Unreachable", error),
        }
    }
}

pub(super) fn unreachable(cause: impl Display) -> MinioError {
    MinioError::Unreachable(cause.to_string())
}

pub(super) struct Call {
    method: Method,
    target: String,
    headers: Vec<(&'static str, &'static str)>,
    body: Vec<u8>,
}

impl Call {
    pub fn new(method: Method, path: &str, query: &[(&str, &str)]) -> Self {
        let query: Vec<_> = query.iter().map(|(name, value)| format!("{name}={}", escape(value))).collect();
        let target = if query.is_empty() { path.to_owned() } else { format!("{path}?{}", query.join("&")) };
        Self { method, target, headers: Vec::new(), body: Vec::new() }
    }

    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.push((name, value));
        self
    }

    pub fn body(self, body: Vec<u8>) -> Self {
        Self { body, ..self }
    }
}

pub(super) fn escape(text: &str) -> impl Display {
    utf8_percent_encode(text, ESCAPED)
}

#[derive(Clone)]
pub struct Client {
    endpoint: Endpoint,
    tls: Option<TlsConnector>,
    pub(super) root: Credentials,
    region: String,
}

impl Client {
    pub fn new(endpoint: Endpoint, root: Credentials, region: Option<&str>) -> Self {
        Self { endpoint, tls: None, root, region: region.unwrap_or("us-east-1").to_owned() }
    }

    /// `own` are the certificates that the tenant's servers were given.
    pub fn with_tls(self, trusted: &[Certificate], own: &[Certificate]) -> Result<Self, MinioError> {
        let config = super::tls::config(trusted, own).map_err(unreachable)?;
        Ok(Self { tls: Some(Arc::new(config).into()), ..self })
    }

    /// The same client, for one of the servers.
    pub fn at(&self, endpoint: Endpoint) -> Self {
        Self { endpoint, ..self.clone() }
    }

    /// Any answer is a result, whatever its status.
    pub(super) async fn probe(&self, call: Call) -> Result<Response<Bytes>, MinioError> {
        self.send(self.request(&call)?).await
    }

    /// Acts as root, and takes only success as a result.
    pub(super) async fn call(&self, call: Call) -> Result<Bytes, MinioError> {
        let reply = self.send(self.signed(&call, &self.region)?).await?;
        let (reply, error) = match Refusal::of(&reply) {
            // The region can also be set inside the server, where we cannot see it.
            Some(Refusal { code, region })
                if code == "AuthorizationHeaderMalformed" && !region.is_empty() =>
            {
                let reply = self.send(self.signed(&call, &region)?).await?;
                let error = Refusal::of(&reply);
                (reply, error)
            }
            error => (reply, error),
        };
        match error {
            Some(Refusal { code, .. }) => Err(MinioError::Answered {
                status: reply.status().as_u16(),
                code: shorten(&code, 100).into_owned(),
            }),
            None => Ok(reply.into_body()),
        }
    }

    fn request(&self, call: &Call) -> Result<Request<Full<Bytes>>, MinioError> {
        let builder =
            Request::builder().method(&call.method).uri(&call.target).header(HOST, &self.endpoint.host);
        let builder =
            call.headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, *value));
        builder.body(call.body.clone().into()).map_err(unreachable)
    }

    fn signed(&self, call: &Call, region: &str) -> Result<Request<Full<Bytes>>, MinioError> {
        let mut settings = SigningSettings::default();
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        let identity = aws_credential_types::Credentials::new(
            &self.root.user,
            &self.root.password,
            None,
            None,
            "tenant",
        )
        .into();
        let params = v4::SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name("s3")
            .time(SystemTime::now());
        let params = params.settings(settings).build().map_err(unreachable)?.into();

        let url = format!("http://{}{}", self.endpoint.host, call.target);
        let headers = call.headers.iter().copied();
        let signable =
            SignableRequest::new(call.method.as_str(), url, headers, SignableBody::Bytes(&call.body));
        let (instructions, _) =
            signable.and_then(|signable| sign(signable, &params)).map_err(unreachable)?.into_parts();
        let mut request = self.request(call)?;
        for header in instructions.into_parts().0 {
            let unfit = |_| unreachable("the root user's name cannot be sent in a header");
            request.headers_mut().insert(header.name(), header.value().parse().map_err(unfit)?);
        }
        Ok(request)
    }

    async fn send(&self, request: Request<Full<Bytes>>) -> Result<Response<Bytes>, MinioError> {
        let connected = timeout(CONNECT_DEADLINE, TcpStream::connect(self.endpoint.address)).await;
        let stream = connected
            .map_err(|_| unreachable("connecting timed out"))?
            .map_err(|error| unreachable(error.kind()))?;
        let reply = async {
            let Some(tls) = &self.tls else { return exchange(stream, request).await };
            let name = self.endpoint.host.clone().try_into().map_err(unreachable)?;
            exchange(tls.connect(name, stream).await.map_err(unreachable)?, request).await
        };
        timeout(DEADLINE, reply).await.map_err(|_| unreachable(format!("no reply within {DEADLINE:?}")))?
    }
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    request: Request<Full<Bytes>>,
) -> Result<Response<Bytes>, MinioError> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(unreachable)?;
    // The connection ends when the sender is dropped.
    let reply = async move {
        let (head, body) = sender.send_request(request).await.map_err(unreachable)?.into_parts();
        let body = Limited::new(body, MOST_REPLY_BYTES).collect().await.map_err(unreachable)?;
        Ok(Response::from_parts(head, body.to_bytes()))
    };
    tokio::join!(reply, connection).0
}

/// An error reply: JSON from the admin API, XML from S3.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Refusal {
    code: String,
    region: String,
}

impl Refusal {
    fn of(reply: &Response<Bytes>) -> Option<Self> {
        let body = reply.body().as_ref();
        let read = || serde_json::from_slice(body).ok().or_else(|| quick_xml::de::from_reader(body).ok());
        (!reply.status().is_success()).then(|| read().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_stays_one_parameter() {
        let call = Call::new(Method::PUT, "/add-user", &[("accessKey", "cn=a b,dc=x&admin=1#")]);
        assert_eq!(call.target, "/add-user?accessKey=cn%3Da%20b%2Cdc%3Dx%26admin%3D1%23");
    }
}
