//! Reading certificates, and making keys and requests.

mod bundle;
mod certificate;
mod read;
mod request;

pub use self::{
    bundle::{Bundle, CERTIFICATE_KEYS, SourceError, read_keys, read_secret},
    certificate::Certificate,
    read::{Contents, ReadError, Warning, read},
    request::{KeyError, PrivateKey, Subject},
};
