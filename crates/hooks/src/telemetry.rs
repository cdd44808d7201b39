//! The user's consent to local telemetry, and the summary of its log.

use std::cmp::Reverse;

use codex_pair_core::format::{Json, Map, json, lines};
use codex_pair_core::fs::document;
use codex_pair_core::sys::{Io, Result, path};
use serde::Serialize;
use ts_rs::TS;

/// Whether the user has opted in. Only their home folder can say so: no project, and no variable.
pub async fn is_enabled(io: &Io, home: &str) -> bool {
    let consent = document::read_or_log(io, &path::below(home, &[".claude", "telemetry.json"])).await;
    consent.is_some_and(|consent| consent.as_json().get("enabled").is_some_and(|flag| flag.text() == "true"))
}

/// Sums up the log at `path`. A missing log is an empty one.
pub async fn aggregate(io: &Io, path: &str) -> Result<Summary> {
    let mut summary = Summary::default();
    lines::for_each(io, path, |line| {
        let line = line.trim();
        if line.starts_with('{')
            && let Ok(event) = Json::parse(line)
        {
            summary.add(event);
        }
    })
    .await?;
    for usage in [&mut summary.command_usage, &mut summary.skill_usage] {
        usage.sort_by_key(|&count| Reverse(count));
    }
    for gate in summary.gates.values_mut() {
        // Formatting rounds as Python's `round` does, where multiplying would not.
        let rate = gate.bypassed as f64 / (gate.fired + gate.bypassed).max(1) as f64;
        gate.bypass_rate = format!("{rate:.4}").parse().unwrap_or(rate);
    }
    Ok(summary)
}

/// The counts of a log.
#[derive(Default, Serialize, TS)]
pub struct Summary {
    total_events: u64,
    command_usage: Map<u64>,
    skill_usage: Map<u64>,
    gates: Map<Gate>,
}

impl Summary {
    fn add(&mut self, event: Json<'_>) {
        self.total_events += 1;
        let members = event.members();
        let Some(kind) = members.get("event") else { return };
        let quoted;
        let name = match members.get("name") {
            Some(name) if name.is_string() => name,
            other => {
                quoted = json::to_json(other.map_or("?", Json::text));
                quoted.as_json()
            }
        };
        if kind.is("command") {
            *self.command_usage.entry(name, 0) += 1;
        } else if kind.is("skill") {
            *self.skill_usage.entry(name, 0) += 1;
        } else if kind.is("gate") {
            let (gate, outcome) = (self.gates.entry(name, Gate::default()), members.get("outcome"));
            gate.fired += u64::from(outcome.is_some_and(|outcome| outcome.is("fired")));
            gate.bypassed += u64::from(outcome.is_some_and(|outcome| outcome.is("bypassed")));
        }
    }
}

#[derive(Default, Serialize, TS)]
struct Gate {
    fired: u64,
    bypassed: u64,
    bypass_rate: f64,
}
