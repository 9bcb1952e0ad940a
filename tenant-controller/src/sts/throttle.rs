//! Keeps one client from spending the API server's and MinIO's time for everybody.

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use super::protocol::{Code, Refusal};

const WINDOW: Duration = Duration::from_secs(1);
const MOST_CONNECTIONS_EACH: usize = 128;

pub struct Throttle {
    most_per_second: u32,
    since: Instant,
    requests: HashMap<IpAddr, u32>,
    connections: HashMap<IpAddr, Weak<()>>,
}

impl Throttle {
    pub fn new(most_per_second: u32) -> Self {
        Self { most_per_second, since: Instant::now(), requests: HashMap::new(), connections: HashMap::new() }
    }

    /// The connection counts until the result is dropped. `None` if the client has too many.
    pub fn connect(&mut self, client: IpAddr) -> Option<Arc<()>> {
        self.connections.retain(|_, open| open.strong_count() > 0);
        let open = self.connections.get(&client).and_then(Weak::upgrade).unwrap_or_default();
        self.connections.insert(client, Arc::downgrade(&open));
        (Arc::strong_count(&open) <= MOST_CONNECTIONS_EACH).then_some(open)
    }

    pub fn admit(&mut self, client: IpAddr, now: Instant) -> Result<(), Refusal> {
        if now.duration_since(self.since) >= WINDOW {
            (self.since, self.requests) = (now, HashMap::new());
        }
        let (made, most) = (self.requests.entry(client).or_default(), self.most_per_second);
        if *made >= most {
            return Err(Code::Throttling.because(format!(
                "{client} makes more than {most} requests a second; reuse credentials, or raise --sts-rate-limit"
            )));
        }
        *made += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_client_is_refused_alone_and_for_a_second() {
        let mut throttle = Throttle::new(2);
        let (start, [busy, other]) = (throttle.since, [[10, 0, 0, 1], [10, 0, 0, 2]].map(IpAddr::from));
        let requests = [(busy, start), (busy, start), (busy, start), (other, start), (busy, start + WINDOW)];
        let admitted = requests.map(|(client, at)| throttle.admit(client, at).is_ok());
        assert_eq!(admitted, [true, true, false, true, true]);
    }

    #[test]
    fn one_client_cannot_hold_every_connection() {
        let (mut throttle, [busy, other]) =
            (Throttle::new(1), [[10, 0, 0, 1], [10, 0, 0, 2]].map(IpAddr::from));
        let mut held: Vec<_> = (0..1000).filter_map(|_| throttle.connect(busy)).collect();
        assert_eq!((held.len(), throttle.connect(other).is_some()), (MOST_CONNECTIONS_EACH, true));
        held.pop();
        assert!(throttle.connect(busy).is_some());
    }
}
