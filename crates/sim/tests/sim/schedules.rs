//! Seeded schedules of several processes, checked against what one process alone could have done.

use std::collections::HashSet;

use codex_pair_sim::Machine;
use serde_json::{Value, json};

use crate::scheduler::{Event, History, for_seeds, list, run, value};
use crate::{DIR, FILE, LOG, full_log, lock};

/// The sequential model of the pause, the failure count and one repetition count.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Model {
    /// Whether the pause, if there is one, is manual.
    pause: Option<bool>,
    failures: u64,
    repeats: u64,
}

impl Model {
    /// The next state, and the result as `comparable` shapes it.
    fn apply(self, name: &str) -> (Self, Value) {
        let resumed = Self { pause: None, failures: 0, ..self };
        match name {
            "record_review_failure" => {
                (Self { failures: self.failures + 1, ..self }, json!(self.failures + 1))
            }
            "clear_review_failures" => (Self { failures: 0, ..self }, Value::Null),
            "write_auto_pause" => {
                (Self { pause: self.pause.or(Some(false)), ..self }, json!(self.pause.is_none()))
            }
            "pause_manually" => (Self { pause: Some(true), ..self }, json!(self.pause != Some(true))),
            "clear_auto_pause" if self.pause == Some(false) => (resumed, json!(true)),
            "clear_auto_pause" => (self, json!(false)),
            "resume" => (resumed, json!(self.pause.is_some())),
            "read_status" => (self, json!([self.pause, self.failures])),
            "update_repetitions" => (Self { repeats: self.repeats + 1, ..self }, json!(self.repeats + 1)),
            _ => unreachable!("{name} is not in the model"),
        }
    }
}

fn name(event: &Event) -> &str {
    event.call[0].as_str().unwrap()
}

fn comparable(name: &str, value: &Value) -> Value {
    match name {
        "read_status" => {
            json!([value["pause"].as_object().map(|pause| pause.contains_key("manual")), value["failures"]])
        }
        "update_repetitions" => value[0]["count"].clone(),
        _ => value.clone(),
    }
}

/// Whether the calls not yet in `done` have an order that respects their times and gives their results.
fn linearizes(events: &[Event], done: u32, model: Model, tried: &mut HashSet<(u32, Model)>) -> bool {
    let open = || events.iter().enumerate().filter(|(index, _)| done & (1 << index) == 0);
    let Some(first_end) = open().filter_map(|(_, event)| Some(event.ended.as_ref()?.0)).min() else {
        return true;
    };
    tried.insert((done, model))
        && open().filter(|(_, event)| event.began < first_end).any(|(index, event)| {
            let (next, result) = model.apply(name(event));
            let fits = event.ended.as_ref().is_none_or(|(_, value)| comparable(name(event), value) == result);
            // A resume that is killed or passed between its two steps has cleared the count alone.
            let half =
                (event.was_frozen || event.ended.is_none()) && model.pause.is_some() && next.pause.is_none();
            (fits && linearizes(events, done | (1 << index), next, tried))
                || (half && linearizes(events, done, Model { failures: 0, ..model }, tried))
        })
}

#[test]
fn counts_and_pauses_behave_as_if_in_sequence() {
    let calls = [
        json!(["record_review_failure", DIR, "\"why\""]),
        json!(["record_review_failure", DIR, "\"why\""]),
        json!(["write_auto_pause", DIR, { "kind": "\"quota\"", "reason": "\"why\"" }]),
        json!(["clear_auto_pause", DIR]),
        json!(["read_status", DIR]),
        json!(["clear_review_failures", DIR]),
        json!(["pause_manually", DIR]),
        json!(["resume", DIR]),
        json!(["update_repetitions", DIR, { "key": "a.ts" }, ["h"]]),
    ];
    for_seeds("counts and pauses", 3000, |seed| {
        let machine = Machine::new(seed);
        machine
            .spawn()
            .call(&json!(["save_repetitions", DIR, { "key": "a.ts" }, [{ "hash": "h", "count": 2 }]]));
        let choices = if seed.is_multiple_of(2) { 5 } else { calls.len() };
        let History { mut events, .. } = run(&machine, seed, &mut |random, own| {
            (own.len() < 5).then(|| calls[random.usize(..choices)].clone())
        });
        for (tick, call) in [(usize::MAX - 3, &calls[4]), (usize::MAX - 1, &calls[8])] {
            let ended = Some((tick + 1, machine.spawn().call(call)));
            events.push(Event { process: 0, call: call.clone(), began: tick, ended, was_frozen: false });
        }
        assert!(
            linearizes(&events, 0, Model { repeats: 2, ..Model::default() }, &mut HashSet::new()),
            "{}",
            list(&events)
        );
    });
}

#[test]
fn no_line_is_lost_while_every_append_rotates() {
    let full_log = full_log();
    for_seeds("log", 1000, |seed| {
        let machine = Machine::new(seed);
        machine.write(LOG, &full_log);
        let history = run(&machine, seed, &mut |random, own| {
            (own.len() < 4).then(|| json!(["append_log", DIR, { "id": random.u64(..) }, 0]))
        });
        let log = machine.read(LOG).unwrap();
        for event in history.events.iter().filter(|event| event.ended.is_some()) {
            let appended = event.call[2].to_string();
            let copies = log.lines().rev().take(50).filter(|line| *line == appended).count();
            assert!(copies == 1 || (copies > 1 && event.was_frozen), "{copies} copies of {event:?}");
        }
        assert!(log.lines().count() >= 1000);
    });
}

/// A stretch of ticks in which a process was sure to hold a lock.
struct Period {
    from: usize,
    to: usize,
    shared: bool,
}

/// Checks scripts that take a lock, make one more call, and release it.
pub fn assert_exclusive(history: &History, holds: impl Fn(&Event) -> Option<bool>) {
    let mut periods = Vec::new();
    for (index, event) in history.events.iter().enumerate() {
        if let (Some((from, _)), Some(shared)) = (&event.ended, holds(event)) {
            let release =
                history.events[index + 1..].iter().filter(|later| later.process == event.process).nth(1);
            periods.push(Period {
                from: *from,
                to: release.map_or(history.died[event.process], |e| e.began),
                shared,
            });
        }
    }
    for (index, one) in periods.iter().enumerate() {
        for other in &periods[..index] {
            let apart = one.to < other.from || other.to < one.from;
            assert!(apart || (one.shared && other.shared), "two holders: {}", list(&history.events));
        }
    }
}

#[test]
fn an_inflight_lock_has_one_holder() {
    for_seeds("inflight", 2000, |seed| {
        let machine = Machine::new(seed);
        let acquire = json!(["try_acquire_inflight_lock", DIR, "a.ts", "null", 600_000]);
        machine.spawn().call(&acquire);
        let path = machine.spawn().call(&json!(["list_inflight", DIR]))[0]["lockPath"].clone();
        // Those who were refused release too, which must free nothing.
        let round = [acquire, json!(["sweep_inflight", DIR]), json!(["release_inflight_lock", path])];
        let history =
            run(&machine, seed, &mut |_, own| (own.len() < 8).then(|| round[own.len() % 3].clone()));
        assert_exclusive(&history, |event| {
            matches!(value(event).as_str(), Some("acquired" | "recovered")).then_some(false)
        });
        assert!(matches!(machine.spawn().call(&round[0]).as_str(), Some("acquired" | "recovered")));
    });
}

#[test]
fn a_public_lock_has_one_writer_or_only_readers() {
    for_seeds("public lock", 2000, |seed| {
        let machine = Machine::new(seed);
        let mechanism = if seed % 8 == 7 { "kernel" } else { "claims" };
        let acquire = |mode| {
            json!([
                "acquire_lock",
                FILE,
                lock(json!({ "timeout_ms": 60_000, "mode": mode, "mechanism": mechanism }))
            ])
        };
        let history = run(&machine, seed, &mut |random, own| match own.len() {
            9 => None,
            calls if calls % 3 == 0 => {
                Some(acquire(if random.u8(..3) == 0 { "shared" } else { "exclusive" }))
            }
            calls if calls % 3 == 1 => Some(json!(["write_file_atomic", FILE, "work"])),
            calls => Some(json!(["release_lock", value(own[calls - 2])["id"]])),
        });
        assert!(
            history.events.iter().all(|event| value(event).get("error").is_none()),
            "{}",
            list(&history.events)
        );
        assert_exclusive(&history, |event| {
            (name(event) == "acquire_lock").then(|| event.call[2]["mode"] == "shared")
        });
        assert!(
            machine.spawn().call(&json!(["acquire_lock", FILE, lock(json!({ "timeout_ms": 0 }))]))["id"]
                .is_number()
        );
    });
}
