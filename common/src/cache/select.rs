//! Reads by label selector from a cache that holds only what is used.

use std::sync::Arc;

use kube::{
    ResourceExt,
    core::{Selector, SelectorExt, params::ListParams},
};

use super::{
    Cache, Cached, ReadError, decode::Header, pages::Listing, selections::SelectionId, store::Topic,
};
use crate::{api::Key, reconcile::Pass};

impl<K: Cached> Cache<K> {
    /// The objects whose labels match, in one namespace or in all. The first reader lists them,
    /// and they are then held and followed for as long as anyone reads them.
    pub async fn select(
        &self,
        pass: &Pass,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Vec<Arc<K>>, ReadError> {
        let id = SelectionId { namespace: namespace.map(str::to_owned), selector: selector.to_string() };
        let read = async {
            if self.shared.watch.is_direct {
                return self.list_selected(pass, &id).await;
            }
            self.subscribe(pass, Topic::Selection(id.clone()));
            pass.server.authorize_read(self.kind(), namespace, None).await?;
            self.shared.settled().await?;
            if self.shared.store.lock().needs_listing(&id, selector) {
                let listed = self.list_selected(pass, &id).await?;
                let keys = listed.iter().map(|object| Key::of(object.meta()));
                self.shared.store.lock().listed(&id, selector, keys);
            }
            let candidates = self.shared.store.lock().candidates(&id, selector);
            self.read_all(pass, candidates, selector).await
        };
        read.await.inspect_err(|_| pass.note_failed_read())
    }

    async fn read_all(
        &self,
        pass: &Pass,
        keys: Vec<Key>,
        selector: &Selector,
    ) -> Result<Vec<Arc<K>>, ReadError> {
        let reads = keys.into_iter().map(|key| async move {
            self.subscribe(pass, Topic::Object(key.clone()));
            self.read(&key).await
        });
        let objects: Vec<_> = pass.concurrently(reads).await.into_iter().collect::<Result<_, _>>()?;
        Ok(objects.into_iter().flatten().filter(|object| selector.matches(object.labels())).collect())
    }

    async fn list_selected(&self, pass: &Pass, id: &SelectionId) -> Result<Vec<Arc<K>>, ReadError> {
        let listing = Listing {
            server: &self.shared.server,
            requests: self.kind().requests(id.namespace.as_deref()),
            params: ListParams {
                field_selector: self.shared.watch.fields(),
                ..ListParams::default().labels(&id.selector)
            },
            metadata_only: false,
        };
        let mut objects = Vec::new();
        listing
            .each_page(|page| {
                for item in page.items {
                    if !self.shared.watch.is_direct {
                        self.subscribe(pass, Topic::Object(Header::read(item.get())?.key));
                    }
                    objects.push(self.remember(item.get())?.0);
                }
                Ok(())
            })
            .await?;
        Ok(objects.into_iter().collect::<Result<_, _>>()?)
    }
}
