//! The guarantees, tested on the simulator. `--nocapture` shows how much each test explored.

mod doctor;
mod faults;
mod handing;
mod holders;
mod locks;
mod outside;
mod platforms;
mod rules;
mod scenarios;
mod scheduler;
mod schedules;
mod store;

use codex_pair_sim::Place;
use serde_json::{Value, json};

/// The project that every test works on, and its files.
const DIR: &str = "/p";
const LOG: &str = "/p/.codex-pair/log.jsonl";
const PAUSED: &str = "/p/.codex-pair/state/paused";
const FAILURES: &str = "/p/.codex-pair/state/failures.json";
const LOCKS: &str = "/p/.codex-pair/state/locks";

/// A file outside the project, and the folder of its lock.
const FILE: &str = "/d/file";
const CLAIMS: &str = "/d/.file.claims";

/// Nobody on the usual kernel can ask whether a process there lives, so its lease runs out.
const OTHER_KERNEL: Place = Place { kernel: 9, ..Place::LINUX };

/// A log whose next line makes it rotate, if its size limit is 0.
fn full_log() -> String {
    (0..1000).map(|n| format!("{{\"n\":{n}}}\n")).collect()
}

/// The options of an async call that tries once for the default lock, but for `changes`.
fn lock(changes: Value) -> Value {
    let mut options = json!({
        "mode": "exclusive", "mechanism": "claims", "kind": "plain", "timeout_ms": 0, "waited_ms": 0,
        "blocking": false, "behind_own_thread": false,
    });
    changes.as_object().unwrap().iter().for_each(|(name, value)| options[name] = value.clone());
    options
}
