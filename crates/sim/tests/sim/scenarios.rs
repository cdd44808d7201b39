//! Every call that writes, with the state before it and what a reader sees afterwards.

use codex_pair_sim::{Machine, Process};
use serde_json::{Value, json};

use crate::{DIR, FAILURES, LOG, PAUSED, full_log};

pub struct Scenario {
    pub name: &'static str,
    arrange: fn(&Machine),
    pub call: Value,
    /// What another process does while the first is frozen, or after it has crashed.
    pub rival: Value,
    look: fn(&Machine, &mut Process) -> Value,
    /// What `look` gives after the call.
    pub after: Value,
    /// The one state between before and after that a failure may leave.
    pub halfway: Option<Value>,
    /// The call holds a public lock, which a frozen holder keeps.
    pub holds_public_lock: bool,
}

impl Scenario {
    pub fn machine(&self, seed: u64) -> Machine {
        let machine = Machine::new(seed);
        (self.arrange)(&machine);
        machine
    }

    pub fn look(&self, machine: &Machine) -> Value {
        (self.look)(machine, &mut machine.spawn())
    }

    fn halfway(self, state: Value) -> Self {
        Self { halfway: Some(state), ..self }
    }
}

fn nothing(_: &Machine) {}

fn paused(machine: &Machine) {
    machine.write(FAILURES, r#"{"consecutive":3}"#);
    machine.write(PAUSED, r#"{"kind":"failures","reason":"old"}"#);
}

fn pause_and_count(machine: &Machine, reader: &mut Process) -> Value {
    let pause = reader.call(&json!(["readPauseInfo", DIR]));
    let whole = machine.read(FAILURES).is_none_or(|text| text.ends_with('}'));
    assert!(whole, "a torn failure count");
    json!([
        if pause["manual"] == true { &pause } else { &pause["reason"] },
        reader.call(&json!(["readFailureCount", DIR]))
    ])
}

fn acked(machine: &Machine) {
    machine.write("/p/.codex-pair/state/acks.json", r#"{"a":{"reason":"legacy"},"b":{"reason":"legacy"}}"#);
    machine.spawn().call(&json!(["addAck", DIR, "a", "\"a\"", "\"old\""]));
}

fn acks(_: &Machine, reader: &mut Process) -> Value {
    let acks = reader.call(&json!(["readAcks", DIR]));
    json!([acks["a"]["reason"], acks["b"]["reason"]])
}

fn acquire() -> Value {
    json!(["tryAcquireInflightLock", DIR, "a.ts", "\"a.ts\"", 600_000])
}

fn dead_holder(machine: &Machine) {
    machine.spawn().call(&acquire());
}

/// Whether each lock is whole, and whether it is still the one that process 1 left.
fn inflight(_: &Machine, reader: &mut Process) -> Value {
    let locks = reader.call(&json!(["listInflight", DIR]));
    locks.as_array().unwrap().iter().map(|lock| json!([lock["file"], lock["pid"] == 1])).collect()
}

fn concerns(text: &str) -> Value {
    json!({ "high": [text], "med": [], "low": [] })
}

fn full_cache(machine: &Machine) {
    for n in 0..51 {
        machine.write(&format!("/p/.codex-pair/cache/a{}/{n}.json", n % 2), concerns("old").to_string());
        machine.wait(1);
    }
}

fn cached(_: &Machine, reader: &mut Process) -> Value {
    reader.call(&json!(["getCachedConcerns", DIR, "a050"]))["high"].clone()
}

/// The lines that tests added, each once, and whether the newest of the older lines are all there.
fn log(_: &Machine, reader: &mut Process) -> Value {
    let read = reader.call(&json!(["readLog", DIR, 1e9]));
    let entries = read["entries"].as_array().unwrap();
    let mut added: Vec<_> = entries.iter().filter_map(|entry| entry["added"].as_str()).collect();
    added.sort_unstable();
    added.dedup();
    let old: Vec<_> = entries.iter().filter_map(|entry| entry["n"].as_u64()).collect();
    json!([added, old.ends_with(&(10..1000).collect::<Vec<_>>())])
}

fn append(text: &str) -> Value {
    json!(["appendLog", DIR, { "added": text }, 0])
}

fn review() -> Value {
    json!(["updateRepetitions", DIR, "a.ts", "\"a.ts\"", ["h"]])
}

fn reviewed(machine: &Machine) {
    machine.spawn().call(&review());
}

fn repetitions(_: &Machine, reader: &mut Process) -> Value {
    reader.call(&json!(["loadRepetitions", DIR, "a.ts"]))[0]["count"].clone()
}

fn file(machine: &Machine, _: &mut Process) -> Value {
    json!(machine.read("/d/file"))
}

/// Whole lines only: a torn last one is skipped by every reader, and the next append starts afresh.
fn lines(machine: &Machine, _: &mut Process) -> Value {
    machine.read("/d/file").unwrap_or_default().lines().filter(|line| line.ends_with('.')).collect()
}

fn append_line(line: &str, kernel: bool) -> Value {
    json!(["appendLine", "/d/file", 2000, 0, false, kernel, false, false, line, 16, null, false])
}

pub fn all() -> Vec<Scenario> {
    let scenario = |name, arrange, call, rival, look, after| Scenario {
        name,
        arrange,
        call,
        rival,
        look,
        after,
        halfway: None,
        holds_public_lock: false,
    };
    let record = || json!(["recordReviewFailure", DIR, "\"why\""]);
    let auto_pause = |reason: &str| json!(["writeAutoPause", DIR, "\"quota\"", json!(reason).to_string()]);
    let by_hand = || json!(["pauseManually", DIR]);
    let add_ack = |reason: &str| json!(["addAck", DIR, "a", "\"a\"", json!(reason).to_string()]);
    let remove_ack = |hash: &str| json!(["removeAck", DIR, hash, json!(hash).to_string()]);
    let cache = |text| json!(["setCachedConcerns", DIR, "a050", concerns(text)]);
    let write = |text| json!(["writeFileAtomic", "/d/file", text, null, true, true]);
    let document = |n: u32| json!(["writeDocument", "/d/file", n.to_string(), null, true]);
    let old_file: fn(&Machine) = |machine| machine.write("/d/file", "a.\nb.\nc.\nd.\ne.\n");
    let long_log: fn(&Machine) = |machine| machine.write(LOG, format!("{{}}\n{}", full_log()));
    let wide_log: fn(&Machine) = |machine| {
        machine.write(LOG, full_log().encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    };
    let stale_shard: fn(&Machine) = |machine| {
        reviewed(machine);
        machine.wait(31 * 86_400_000);
    };
    let locked_append = |name, kernel| {
        let (call, rival) = (append_line("mine.", kernel), append_line("x.", kernel));
        let base = scenario(name, old_file, call, rival, lines, json!(["d.", "e.", "mine."]));
        Scenario { holds_public_lock: true, ..base.halfway(json!(["d.", "e."])) }
    };
    let save = json!(["saveRepetitions", DIR, "a.ts", null, [{ "hash": "h", "count": 7 }]]);
    vec![
        scenario("first failure", nothing, record(), record(), pause_and_count, json!([null, 1])),
        scenario("later failure", paused, record(), record(), pause_and_count, json!(["old", 4])),
        scenario(
            "failure, cleared",
            paused,
            record(),
            json!(["clearReviewFailures", DIR]),
            pause_and_count,
            json!(["old", 4]),
        ),
        scenario(
            "clear failures",
            paused,
            json!(["clearReviewFailures", DIR]),
            record(),
            pause_and_count,
            json!(["old", 0]),
        ),
        scenario(
            "auto-pause",
            nothing,
            auto_pause("mine"),
            auto_pause("theirs"),
            pause_and_count,
            json!(["mine", 0]),
        ),
        scenario(
            "pause by hand",
            paused,
            by_hand(),
            record(),
            pause_and_count,
            json!([{ "manual": true }, 3]),
        ),
        scenario(
            "auto-resume",
            paused,
            json!(["clearAutoPause", DIR]),
            by_hand(),
            pause_and_count,
            json!([null, 0]),
        )
        .halfway(json!(["old", 0])),
        scenario("resume", paused, json!(["resume", DIR]), by_hand(), pause_and_count, json!([null, 0]))
            .halfway(json!(["old", 0])),
        scenario("add ack", acked, add_ack("mine"), add_ack("theirs"), acks, json!(["mine", "legacy"])),
        scenario("remove ack", acked, remove_ack("a"), remove_ack("b"), acks, json!([null, "legacy"])),
        scenario(
            "free lock",
            |machine| drop(machine.spawn()),
            acquire(),
            acquire(),
            inflight,
            json!([["a.ts", false]]),
        ),
        scenario("dead lock", dead_holder, acquire(), acquire(), inflight, json!([["a.ts", false]])),
        scenario("sweep locks", dead_holder, json!(["sweepInflight", DIR]), acquire(), inflight, json!([])),
        scenario("cache", full_cache, cache("mine"), cache("theirs"), cached, json!(["mine"])),
        scenario("first line", nothing, append("mine"), append("theirs"), log, json!([["mine"], false])),
        scenario("rotating line", long_log, append("mine"), append("theirs"), log, json!([["mine"], true])),
        scenario("UTF-16 log", wide_log, append("mine"), append("theirs"), log, json!([["mine"], true])),
        scenario(
            "rotation",
            long_log,
            json!(["rotateLogIfNeeded", LOG, 0]),
            append("theirs"),
            log,
            json!([[], true]),
        ),
        scenario("repetition", reviewed, review(), review(), repetitions, json!(2)),
        scenario("save repetitions", reviewed, save, review(), repetitions, json!(7)),
        scenario(
            "sweep shards",
            stale_shard,
            json!(["sweepRepetitions", DIR]),
            review(),
            repetitions,
            json!(null),
        ),
        scenario("new file", nothing, write("mine"), write("mine"), file, json!("mine")),
        scenario("replaced file", old_file, write("mine"), write("theirs"), file, json!("mine")),
        scenario("reset document", old_file, document(1), document(2), file, json!("1\n")),
        locked_append("capped line", false),
        locked_append("capped line, kernel lock", true),
    ]
}
