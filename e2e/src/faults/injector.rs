//! What goes wrong between one controller and its servers, and a record of what it asked for.

use std::{collections::BTreeMap, fmt, time::Instant};

use fastrand::Rng;
use http::{Method, StatusCode};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

/// What becomes of one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The server never sees it.
    Refused(StatusCode),
    /// The server carries it out, and the reply is a 504.
    TimedOut,
    /// The server carries it out, and the connection closes.
    ReplyLost,
    /// Nothing ever comes back.
    Silence,
    /// A watch is told that its history is gone.
    Gone,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(status) => write!(f, "replies of {}", status.as_u16()),
            Self::TimedOut => f.write_str("replies of 504"),
            Self::ReplyLost => f.write_str("lost replies"),
            Self::Silence => f.write_str("silences"),
            Self::Gone => f.write_str("watches told 410"),
        }
    }
}

/// The state of the way to the servers.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Link {
    #[default]
    Open,
    /// Events wait, for the resources whose names end so.
    WatchesHeld(String),
    Down,
}

pub struct Call {
    pub method: Method,
    /// With its query.
    pub target: String,
}

impl Call {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn is_watch(&self) -> bool {
        self.target.contains("watch=true")
    }

    /// Leases aside. Reviews and dry runs store nothing.
    fn is_write(&self) -> bool {
        !self.method.is_safe()
            && !self.path().ends_with("reviews")
            && !["/leases", "dryRun="].iter().any(|word| self.target.contains(word))
    }
}

#[derive(Default)]
pub struct Injector {
    pub(super) link: Sender<Link>,
    /// Each change ends every open watch.
    pub(super) cuts: Sender<()>,
    plan: Mutex<Plan>,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Plan {
    /// Draws the faults, and how many are left.
    faults: Option<(Rng, usize)>,
    /// The next watches to start are told so.
    gone: usize,
    /// Counts down to the write after which the process dies.
    writes_to_live: Option<usize>,
    process: Option<Pid>,
}

/// Since [`Injector::take_record`].
#[derive(Clone, Default)]
pub struct Record {
    pub writes: usize,
    pub last_write: Option<Instant>,
    /// How often each thing was really deleted.
    pub deletes: BTreeMap<String, usize>,
    pub faults: BTreeMap<Fault, usize>,
    pub kills: usize,
}

impl Injector {
    pub fn set_link(&self, link: Link) {
        self.link.send_replace(link);
    }

    /// Ends every watch. The first `gone` to start again must list anew.
    pub fn cut_watches(&self, gone: usize) {
        self.plan.lock().gone = gone;
        self.cuts.send_replace(());
    }

    /// A third of the coming requests fail, until `count` have.
    pub fn fail_requests(&self, count: usize, seed: u64) {
        self.plan.lock().faults = Some((Rng::with_seed(seed), count));
    }

    /// The process never hears that its `n`th write from now succeeded.
    pub fn kill_after_write(&self, n: usize) {
        self.plan.lock().writes_to_live = Some(n);
    }

    pub fn aim_at(&self, process: Option<Pid>) {
        self.plan.lock().process = process;
    }

    pub fn calm(&self) {
        let mut plan = self.plan.lock();
        *plan = Plan { process: plan.process, ..Plan::default() };
        self.set_link(Link::Open);
    }

    pub fn record(&self) -> Record {
        self.record.lock().clone()
    }

    pub fn take_record(&self) -> Record {
        std::mem::take(&mut self.record.lock())
    }

    pub(super) fn fault_for(&self, call: &Call) -> Option<Fault> {
        let mut plan = self.plan.lock();
        let fault = if call.is_watch() && plan.gone > 0 {
            plan.gone -= 1;
            Fault::Gone
        } else {
            let (rng, left) = plan.faults.as_mut().filter(|(_, left)| *left > 0)?;
            let fault = draw(rng, call)?;
            *left -= 1;
            fault
        };
        *self.record.lock().faults.entry(fault).or_default() += 1;
        Some(fault)
    }

    /// The server has answered. Returns whether the caller lives to hear it.
    pub(super) fn answered(&self, call: &Call, status: StatusCode) -> bool {
        if !call.is_write() || !status.is_success() {
            return true;
        }
        let (mut plan, mut record) = (self.plan.lock(), self.record.lock());
        (record.writes, record.last_write) = (record.writes + 1, Some(Instant::now()));
        if call.method == Method::DELETE {
            *record.deletes.entry(call.target.trim_end_matches('?').to_owned()).or_default() += 1;
        }
        plan.writes_to_live.iter_mut().for_each(|left| *left -= 1);
        if plan.writes_to_live.take_if(|left| *left == 0).is_none() {
            return true;
        }
        record.kills +=
            usize::from(plan.process.take().is_some_and(|pid| kill(pid, Signal::SIGKILL).is_ok()));
        false
    }
}

fn draw(rng: &mut Rng, call: &Call) -> Option<Fault> {
    const REFUSALS: [StatusCode; 3] =
        [StatusCode::TOO_MANY_REQUESTS, StatusCode::INTERNAL_SERVER_ERROR, StatusCode::SERVICE_UNAVAILABLE];
    if rng.u8(..3) > 0 {
        return None;
    }
    Some(match rng.u16(..400) {
        // Rare, since each costs the caller's whole deadline.
        0 => Fault::Silence,
        1..100 => Fault::ReplyLost,
        100..150 => Fault::TimedOut,
        150..220 if call.is_write() => Fault::Refused(StatusCode::CONFLICT),
        _ => Fault::Refused(rng.choice(REFUSALS)?),
    })
}
