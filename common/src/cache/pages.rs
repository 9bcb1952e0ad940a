//! Lists a page at a time, and leaves each object undecoded.

use kube::core::{ListMeta, Request, params::ListParams};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::api::{ApiError, ApiServer, Verb};

/// Small pages keep the peak low when most of a list is thrown away.
pub(super) const PAGE_SIZE: u32 = 100;

pub(super) struct Listing<'a> {
    pub server: &'a ApiServer,
    pub requests: Request,
    pub params: ListParams,
    pub metadata_only: bool,
}

pub(super) struct Page<'a> {
    pub is_first: bool,
    /// Of the whole list.
    pub version: String,
    pub items: Vec<&'a RawValue>,
}

impl Listing<'_> {
    pub async fn each_page(
        self,
        mut take: impl FnMut(Page<'_>) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        #[derive(Deserialize)]
        struct Reply<'a> {
            metadata: ListMeta,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }

        let Self { server, requests, params, metadata_only } = self;
        let mut params = params.limit(PAGE_SIZE);
        loop {
            let request =
                if metadata_only { requests.list_metadata(&params) } else { requests.list(&params) };
            let reply = server.send(Verb::List, request).await?;
            let Reply { metadata, items } = serde_json::from_str(&reply)?;
            take(Page {
                is_first: params.continue_token.is_none(),
                version: metadata.resource_version.unwrap_or_default(),
                items: items.unwrap_or_default(),
            })?;
            params.continue_token = metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(());
            }
        }
    }
}
