//! A process that makes one call at a time.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use codex_pair_calls::{Job, Thread};
use serde_json::{Value as Json, json};

use crate::host::SimHost;
use crate::{Fault, Machine, Place, call};

/// How a call ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its value, or `{"error": code}`.
    pub value: Json,
    /// The errors that it went on after.
    pub log: Vec<String>,
}

/// A process. It lives until it is dropped, which is a kill: nothing more of its call runs.
pub struct Process {
    host: Arc<SimHost>,
    thread: Arc<Thread>,
    job: Option<Job>,
}

impl Process {
    pub(crate) fn new(machine: Machine, place: Place) -> Self {
        let task = machine.world().tasks.start(place);
        let thread = Arc::new(Thread::new(machine.world().tasks.0[task].pid, place.platform == "win32"));
        let mut process = Self { host: Arc::new(SimHost::new(machine, task, place)), thread, job: None };
        process.call(&json!(["identify", place.host, place.platform]));
        process
    }

    /// Makes op number `first` from now on, counted from 0, the first that `fault` hits.
    pub fn inject(&self, first: usize, fault: Fault) {
        let mut state = self.host.state();
        (state.ops, state.fault, state.fired) = (0, Some((first, fault)), false);
    }

    /// Whether the fault has hit anything.
    pub fn was_hit(&self) -> bool {
        self.host.state().fired
    }

    /// Ends the fault, and returns whether it hit anything.
    pub fn heal(&self) -> bool {
        self.host.state().fault = None;
        self.was_hit()
    }

    /// Begins `[name, ...arguments]`. Options go by name, and any other array or object as JSON text.
    pub fn begin(&mut self, call: &Json) {
        let (name, values) = call::flatten(call);
        self.job = Some(codex_pair_calls::start(name, values, self.host.clone(), self.thread.clone()));
    }

    /// Whether a call is under way.
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// When it can take its next step.
    pub fn wakes_at(&self) -> u64 {
        self.host.state().wakes_at
    }

    /// Performs one op, and moves the clock on if it has to sleep first. Gives the outcome once the call has ended.
    pub fn step(&mut self) -> Option<Outcome> {
        self.host.machine.wait(self.wakes_at().saturating_sub(self.host.machine.now()));
        let job = self.job.as_mut().expect("a call is under way");
        let Poll::Ready(envelope) = job.as_mut().poll(&mut Context::from_waker(Waker::noop())) else {
            return None;
        };
        self.job = None;
        // A value that is raw text follows the JSON, after a NUL.
        let (json, raw) =
            envelope.split_once('\0').map_or((&*envelope, None), |(json, raw)| (json, Some(raw)));
        let mut envelope: Json = serde_json::from_str(json).expect("an envelope is JSON");
        if let Some(raw) = raw {
            envelope["value"] = raw.into();
        }
        let error = envelope["error"].get(1).map(|details| json!({ "error": details["code"] }));
        let log = serde_json::from_value(envelope["log"].clone()).unwrap_or_default();
        Some(Outcome { value: error.unwrap_or_else(|| envelope["value"].clone()), log })
    }

    /// Runs the call under way to its end.
    pub fn finish(&mut self) -> Outcome {
        (0..1_000_000).find_map(|_| self.step()).expect("a call ends")
    }

    /// Makes a call, and gives its value.
    pub fn call(&mut self, call: &Json) -> Json {
        self.begin(call);
        self.finish().value
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let mut world = self.host.machine.world();
        world.tasks.0[self.host.task].alive = false;
        world.disk.close_all(self.host.task);
    }
}
