use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use crate::minio::MinioError;

const FAILURE_LIFETIME: Duration = Duration::from_millis(500);

/// An answer that many passes need at about the same time, and so share.
pub struct Recent<T>(tokio::sync::Mutex<Option<Answer<T>>>);

struct Answer<T> {
    asked: Instant,
    answered: Instant,
    result: Result<Arc<T>, MinioError>,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(None.into())
    }
}

impl<T> Recent<T> {
    /// Both `is_fresh` and the result have the moment at which the question was asked.
    pub async fn get(
        &self,
        is_fresh: impl Fn(Instant) -> bool,
        ask: impl Future<Output = Result<T, MinioError>>,
    ) -> Result<(Arc<T>, Instant), MinioError> {
        let arrived = Instant::now();
        let mut last = self.0.lock().await;
        let stands = |answer: &Answer<T>| match answer.result {
            Ok(_) => answer.answered > arrived || is_fresh(answer.asked),
            Err(_) => answer.answered + FAILURE_LIFETIME > arrived,
        };
        let answer = match last.take().filter(stands) {
            Some(answer) => answer,
            None => {
                Answer { asked: Instant::now(), result: ask.await.map(Arc::new), answered: Instant::now() }
            }
        };
        let Answer { asked, result, .. } = last.insert(answer);
        Ok((result.clone()?, *asked))
    }
}
