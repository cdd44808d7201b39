//! Every call that writes, with the state before it and what a reader sees afterwards.

use codex_pair_sim::{Machine, Place, Process};
use serde_json::{Value, json};

use crate::{DIR, FAILURES, FILE, LOG, PAUSED, full_log, lock};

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
        self.machine_in(Place::LINUX, seed)
    }

    pub fn machine_in(&self, place: Place, seed: u64) -> Machine {
        let machine = Machine::new(seed);
        machine.world().place = place;
        (self.arrange)(&machine);
        machine
    }

    pub fn look(&self, machine: &Machine) -> Value {
        (self.look)(machine, &mut machine.spawn())
    }

    /// Whether the call promises to survive a power cut: a person's decision, or a write that asks for it.
    pub fn is_flushed(&self) -> bool {
        let flushed =
            "write_auto_pause pause_manually resume add_ack remove_ack write_file_atomic write_document";
        flushed.split(' ').any(|name| self.call[0] == name)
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
    let pause = reader.call(&json!(["read_pause_info", DIR]));
    let whole = machine.read(FAILURES).is_none_or(|text| text.ends_with('}'));
    assert!(whole, "a torn failure count");
    json!([
        if pause["manual"] == true { &pause } else { &pause["reason"] },
        reader.call(&json!(["read_failure_count", DIR]))
    ])
}

fn acked(machine: &Machine) {
    machine.write("/p/.codex-pair/state/acks.json", r#"{"a":{"reason":"legacy"},"b":{"reason":"legacy"}}"#);
    machine.spawn().call(&json!(["add_ack", DIR, "a", "\"a\"", "\"old\""]));
}

fn acks(_: &Machine, reader: &mut Process) -> Value {
    let acks = reader.call(&json!(["read_acks", DIR]));
    json!([acks["a"]["reason"], acks["b"]["reason"]])
}

fn acquire() -> Value {
    json!(["try_acquire_inflight_lock", DIR, "a.ts", "\"a.ts\"", 600_000])
}

fn dead_holder(machine: &Machine) {
    machine.spawn().call(&acquire());
}

/// Whether each lock is whole, and whether it is still the one that process 1 left.
fn inflight(_: &Machine, reader: &mut Process) -> Value {
    let locks = reader.call(&json!(["list_inflight", DIR]));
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
    reader.call(&json!(["get_cached_concerns", DIR, "a050"]))["high"].clone()
}

/// The lines that tests added, each once, and whether the newest of the older lines are all there.
fn log(_: &Machine, reader: &mut Process) -> Value {
    let read = reader.call(&json!(["read_log", DIR, 1e9]));
    let entries = read["entries"].as_array().unwrap();
    let mut added: Vec<_> = entries.iter().filter_map(|entry| entry["added"].as_str()).collect();
    added.sort_unstable();
    added.dedup();
    let old: Vec<_> = entries.iter().filter_map(|entry| entry["n"].as_u64()).collect();
    json!([added, old.ends_with(&(10..1000).collect::<Vec<_>>())])
}

fn append(text: &str) -> Value {
    json!(["append_log", DIR, { "added": text }, 0])
}

fn review() -> Value {
    json!(["update_repetitions", DIR, { "key": "a.ts" }, ["h"]])
}

fn reviewed(machine: &Machine) {
    machine.spawn().call(&review());
}

fn repetitions(_: &Machine, reader: &mut Process) -> Value {
    reader.call(&json!(["load_repetitions", DIR, "a.ts"]))[0]["count"].clone()
}

fn file(machine: &Machine, _: &mut Process) -> Value {
    json!(machine.read(FILE))
}

/// Whole lines only: a torn last one is skipped by every reader, and the next append starts afresh.
fn lines(machine: &Machine, _: &mut Process) -> Value {
    machine.read(FILE).unwrap_or_default().lines().filter(|line| line.ends_with('.')).collect()
}

fn append_line(line: &str, mechanism: &str) -> Value {
    let lock = lock(json!({ "timeout_ms": 2000, "mechanism": mechanism, "kind": "lease" }));
    json!(["append_line", FILE, line, { "max_bytes": 16 }, lock])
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
    let record = || json!(["record_review_failure", DIR, "\"why\""]);
    let auto_pause = |reason: &str| json!(["write_auto_pause", DIR, { "kind": "\"quota\"", "reason": json!(reason).to_string() }]);
    let by_hand = || json!(["pause_manually", DIR]);
    let add_ack = |reason: &str| json!(["add_ack", DIR, "a", "\"a\"", json!(reason).to_string()]);
    let remove_ack = |hash: &str| json!(["remove_ack", DIR, hash, json!(hash).to_string()]);
    let cache = |text| json!(["set_cached_concerns", DIR, "a050", concerns(text)]);
    let write = |text| json!(["write_file_atomic", FILE, text, { "verify": true }]);
    let document =
        || json!(["write_document", FILE, { "before": "1", "after": "1", "was_in_file": false }, "reset"]);
    let guard = |n: u32| json!(["write_guard_state", FILE, { "n": n }, "/tmp"]);
    let old_file: fn(&Machine) = |machine| machine.write(FILE, "a.\nb.\nc.\nd.\ne.\n");
    let broken_document: fn(&Machine) = |machine| {
        machine.write(FILE, "{");
        // A fresh one could be half saved, and an update would wait for the rest.
        machine.wait(1000);
    };
    let long_log: fn(&Machine) = |machine| machine.write(LOG, format!("{{}}\n{}", full_log()));
    let wide_log: fn(&Machine) = |machine| {
        let text = format!("\u{feff}{}", full_log());
        machine.write(LOG, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    };
    let stale_shard: fn(&Machine) = |machine| {
        reviewed(machine);
        machine.wait(31 * 86_400_000);
    };
    let locked_append = |name, mechanism| {
        let (call, rival) = (append_line("mine.", mechanism), append_line("x.", mechanism));
        let base = scenario(name, old_file, call, rival, lines, json!(["d.", "e.", "mine."]));
        Scenario { holds_public_lock: true, ..base.halfway(json!(["d.", "e."])) }
    };
    let save = json!(["save_repetitions", DIR, { "key": "a.ts" }, [{ "hash": "h", "count": 7 }]]);
    vec![
        scenario("first failure", nothing, record(), record(), pause_and_count, json!([null, 1])),
        scenario("later failure", paused, record(), record(), pause_and_count, json!(["old", 4])),
        scenario(
            "failure, cleared",
            paused,
            record(),
            json!(["clear_review_failures", DIR]),
            pause_and_count,
            json!(["old", 4]),
        ),
        scenario(
            "clear failures",
            paused,
            json!(["clear_review_failures", DIR]),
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
            json!(["clear_auto_pause", DIR]),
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
        scenario("sweep locks", dead_holder, json!(["sweep_inflight", DIR]), acquire(), inflight, json!([])),
        scenario("cache", full_cache, cache("mine"), cache("theirs"), cached, json!(["mine"])),
        scenario("first line", nothing, append("mine"), append("theirs"), log, json!([["mine"], false])),
        scenario("rotating line", long_log, append("mine"), append("theirs"), log, json!([["mine"], true])),
        scenario("UTF-16 log", wide_log, append("mine"), append("theirs"), log, json!([["mine"], true])),
        scenario(
            "rotation",
            long_log,
            json!(["rotate_log_if_needed", LOG, 0]),
            append("theirs"),
            log,
            json!([[], true]),
        ),
        scenario("repetition", reviewed, review(), review(), repetitions, json!(2)),
        scenario("save repetitions", reviewed, save, review(), repetitions, json!(7)),
        scenario(
            "sweep shards",
            stale_shard,
            json!(["sweep_repetitions", DIR]),
            review(),
            repetitions,
            json!(null),
        ),
        scenario("new file", nothing, write("mine"), write("mine"), file, json!("mine")),
        scenario("replaced file", old_file, write("mine"), write("theirs"), file, json!("mine")),
        scenario("reset document", broken_document, document(), write("1\n"), file, json!("1\n")),
        scenario("first ack", nothing, add_ack("mine"), add_ack("mine"), acks, json!(["mine", null])),
        scenario(
            "first pause by hand",
            nothing,
            by_hand(),
            record(),
            pause_and_count,
            json!([{ "manual": true }, 0]),
        ),
        scenario("guard state", old_file, guard(1), guard(2), file, json!("{\"n\":1}\n")),
        locked_append("capped line", "claims"),
        locked_append("capped line, kernel lock", "kernel"),
    ]
}
