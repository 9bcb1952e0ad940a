//! Buckets.

use std::collections::BTreeSet;

use http::Method;
use serde::Deserialize;

use super::{
    Client, MinioError,
    client::{Call, escape, unreachable},
};
use crate::api::Bucket;

impl Client {
    pub async fn buckets(&self) -> Result<BTreeSet<String>, MinioError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Listing {
            buckets: Buckets,
        }
        #[derive(Deserialize)]
        struct Buckets {
            #[serde(rename = "Bucket", default)]
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Entry {
            name: String,
        }
        let reply = self.call(Call::new(Method::GET, "/", &[])).await?;
        let listing: Listing = quick_xml::de::from_reader(reply.as_ref())
            .map_err(|_| unreachable("the list of buckets is not S3's"))?;
        Ok(listing.buckets.entries.into_iter().map(|entry| entry.name).collect())
    }

    pub async fn make_bucket(&self, bucket: &Bucket) -> Result<(), MinioError> {
        let mut call = Call::new(Method::PUT, &format!("/{}", escape(&bucket.name)), &[]);
        if bucket.object_lock {
            call = call.header("x-amz-bucket-object-lock-enabled", "true");
        }
        if !bucket.region.is_empty() {
            let region = quick_xml::escape::escape(&bucket.region);
            let location = format!("<LocationConstraint>{region}</LocationConstraint>");
            call = call.body(
                format!("<CreateBucketConfiguration>{location}</CreateBucketConfiguration>").into_bytes(),
            );
        }
        match self.call(call).await {
            Err(error) if error.has_code("BucketAlreadyOwnedByYou") => Ok(()),
            made => made.map(drop),
        }
    }
}
