//! Keeps one client from spending the API server's and MinIO's time for everybody.

use std::{
    collections::HashMap,
    net::IpAddr,
    time::{Duration, Instant},
};

use super::protocol::{Code, Refusal};

const WINDOW: Duration = Duration::from_secs(1);

pub struct Throttle {
    most_per_second: u32,
    since: Instant,
    requests: HashMap<IpAddr, u32>,
}

impl Throttle {
    pub fn new(most_per_second: u32) -> Self {
        Self { most_per_second, since: Instant::now(), requests: HashMap::new() }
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
}
