//! Signed requests to one address.

use std::{
    fmt::{self, Display},
    net::SocketAddr,
    sync::Arc,
    time::SystemTime,
};

use aws_sigv4::{
    http_request::{
        PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
        UriPathNormalizationMode, sign,
    },
    sign::v4,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use common::{
    objects::text::shorten,
    pki::Certificate,
    reconcile::{Class, Failure},
};
use http::{Method, Request, Response, header::HOST};
use http_body_util::Full;
use hyper::body::Bytes;
use md5::{Digest, Md5};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio_rustls::TlsConnector;

use super::{connections::Connections, encryption};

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

#[derive(Clone, Debug, thiserror::Error)]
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
            MinioError::Answered { status: status @ 400..500, .. } if status != 408 && status != 429 => {
                Self::new(Class::Refused, "RefusedByMinIO", error)
            }
            _ => Self::new(Class::Race, "Unreachable", error),
        }
    }
}

pub(super) fn unreachable(cause: impl Display) -> MinioError {
    MinioError::Unreachable(cause.to_string())
}

/// `None` in place of the refusal with this code.
pub(super) fn unless_absent<T>(reply: Result<T, MinioError>, code: &str) -> Result<Option<T>, MinioError> {
    match reply {
        Err(error) if !code.is_empty() && error.has_code(code) => Ok(None),
        reply => reply.map(Some),
    }
}

pub(super) struct Call {
    method: Method,
    target: String,
    service: &'static str,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl Call {
    pub fn new(method: Method, path: &str, query: &[(&str, &str)]) -> Self {
        let query: Vec<_> = query.iter().map(|(name, value)| format!("{name}={}", escape(value))).collect();
        let target = if query.is_empty() { path.to_owned() } else { format!("{path}?{}", query.join("&")) };
        Self { method, target, service: "s3", headers: Vec::new(), body: Vec::new() }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub fn body(self, body: Vec<u8>) -> Self {
        Self { body, ..self }
    }

    pub fn body_with_md5(self, body: Vec<u8>) -> Self {
        self.header("content-md5", &STANDARD.encode(Md5::digest(&body))).body(body)
    }

    pub fn for_service(self, service: &'static str) -> Self {
        Self { service, ..self }
    }
}

pub(super) fn escape(text: &str) -> impl Display {
    utf8_percent_encode(text, ESCAPED)
}

#[derive(Clone)]
pub struct Client {
    endpoint: Endpoint,
    tls: Option<TlsConnector>,
    connections: Connections,
    root: Credentials,
    region: String,
}

impl Client {
    pub fn new(endpoint: Endpoint, root: Credentials, region: Option<&str>) -> Self {
        Self {
            endpoint,
            tls: None,
            connections: Connections::default(),
            root,
            region: region.unwrap_or("us-east-1").to_owned(),
        }
    }

    /// `own` are the certificates that the tenant's servers were given.
    pub fn with_tls(self, trusted: &[Certificate], own: &[Certificate]) -> Result<Self, MinioError> {
        let config = super::tls::config(trusted, own).map_err(unreachable)?;
        Ok(Self { tls: Some(Arc::new(config).into()), ..self })
    }

    /// The same client, for one of the servers.
    pub fn at(&self, endpoint: Endpoint) -> Self {
        Self { endpoint, connections: Connections::default(), ..self.clone() }
    }

    pub(super) fn acting_as(&self, user: &Credentials) -> Self {
        Self { root: user.clone(), ..self.clone() }
    }

    /// Gives the call a body that only the server can read.
    pub(super) fn sealed(&self, call: Call, content: &impl Display) -> Result<Call, MinioError> {
        Ok(call.header("content-type", "application/octet-stream").body(
            encryption::seal(&self.root.password, content.to_string().as_bytes()).map_err(unreachable)?,
        ))
    }

    /// For a call whose reply is sealed.
    pub(super) async fn opened(&self, call: Call) -> Result<Vec<u8>, MinioError> {
        // Each takes 64 MiB.
        static ONE_AT_A_TIME: Semaphore = Semaphore::const_new(1);
        let (reply, password) = (self.call(call).await?, self.root.password.clone());
        let _turn = ONE_AT_A_TIME.acquire().await;
        let opened = tokio::task::spawn_blocking(move || encryption::open(&password, &reply)).await;
        opened.map_err(unreachable)?.map_err(|_| unreachable("its reply cannot be decrypted"))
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
            Some(Refusal { code, region, .. })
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
            call.headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, value));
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
            .name(call.service)
            .time(SystemTime::now());
        let params = params.settings(settings).build().map_err(unreachable)?.into();

        let url = format!("http://{}{}", self.endpoint.host, call.target);
        let headers = call.headers.iter().map(|(name, value)| (*name, value.as_str()));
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
        self.connections.send(&self.endpoint, self.tls.as_ref(), request).await
    }
}

/// An error reply: JSON from the admin API, XML from S3.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Refusal {
    code: String,
    region: String,
    /// STS wraps its errors.
    error: Option<Box<Refusal>>,
}

impl Refusal {
    fn of(reply: &Response<Bytes>) -> Option<Self> {
        let body = reply.body().as_ref();
        let read = || serde_json::from_slice(body).ok().or_else(|| quick_xml::de::from_reader(body).ok());
        let unwrapped = |mut refusal: Self| refusal.error.take().map_or(refusal, |inner| *inner);
        (!reply.status().is_success()).then(|| read().map(unwrapped).unwrap_or_default())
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
