//! The user's consent to local telemetry, and the summary of its log.

use std::collections::BinaryHeap;

use codex_pair_core::json::{Json, Object, ToJson};
use codex_pair_core::{Io, Result, path};

use crate::ordered::Ordered;
use crate::{lines, pick_from};

/// Whether the user has opted in. Only their home folder can say so: no project, and no variable.
pub async fn is_enabled(io: &Io, home: &str) -> bool {
    let consent = path::below(home, &[".claude", "telemetry.json"]);
    pick_from(io, &consent, |consent| Some(consent.get("enabled")?.text() == "true")).await == Some(true)
}

/// Sums up the log at `path`. A missing log is an empty one.
pub async fn aggregate(io: &Io, path: &str) -> Result<Summary> {
    let mut summary = Summary::default();
    lines::for_each(io, path, |line| {
        // Logs that were joined with `cat` have byte order marks in the middle.
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.starts_with('{')
            && let Ok(event) = Json::parse(line)
        {
            summary.add(event);
        }
    })
    .await?;
    Ok(summary)
}

/// The counts of a log.
#[derive(Default)]
pub struct Summary {
    events: u64,
    commands: Ordered<u64>,
    skills: Ordered<u64>,
    gates: Ordered<Gate>,
}

impl Summary {
    fn add(&mut self, event: Json<'_>) {
        self.events += 1;
        let members = event.members();
        let Some(kind) = members.get("event") else { return };
        let quoted;
        let name = match members.get("name") {
            Some(name) if name.is_string() => name,
            other => {
                quoted = other.map_or("?", Json::text).to_json();
                Json::trusted(&quoted.0)
            }
        };
        if kind.is("command") {
            *self.commands.entry(name, 0) += 1;
        } else if kind.is("skill") {
            *self.skills.entry(name, 0) += 1;
        } else if kind.is("gate") {
            let (gate, outcome) = (self.gates.entry(name, Gate::default()), members.get("outcome"));
            gate.fired += u64::from(outcome.is_some_and(|outcome| outcome.is("fired")));
            gate.bypassed += u64::from(outcome.is_some_and(|outcome| outcome.is("bypassed")));
        }
    }
}

impl ToJson for Summary {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("total_events", &self.events)
            .with("command_usage", &most_used_first(&self.commands))
            .with("skill_usage", &most_used_first(&self.skills))
            .with("gates", &self.gates)
            .write_json(out);
    }
}

/// Of two with the same count, the one that came first stays first.
fn most_used_first(counts: &Ordered<u64>) -> Object {
    let ranked = counts.iter().enumerate().map(|(at, (name, &count))| (count, usize::MAX - at, name.text()));
    // A heap is far less WASM than `sort`.
    let (mut heap, mut object) = (ranked.collect::<BinaryHeap<_>>(), Object::new());
    while let Some((count, _, name)) = heap.pop() {
        object.push(&Json::trusted(name), &count);
    }
    object
}

#[derive(Default)]
struct Gate {
    fired: u64,
    bypassed: u64,
}

impl Gate {
    /// To four places, with the digits that Python's `round` gives.
    fn bypass_rate(&self) -> f64 {
        let rate = self.bypassed as f64 / (self.fired + self.bypassed).max(1) as f64;
        let scaled = rate * 1e4;
        // The product may have been rounded onto a tie. What it lost then tells the side.
        let lost = rate.mul_add(1e4, -scaled);
        let is_false_tie = scaled.fract() == 0.5 && lost != 0.0;
        (if is_false_tie { scaled + 0.5f64.copysign(lost) } else { scaled.round_ties_even() }) / 1e4
    }
}

impl ToJson for Gate {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("fired", &self.fired)
            .with("bypassed", &self.bypassed)
            .with("bypass_rate", &self.bypass_rate())
            .write_json(out);
    }
}
