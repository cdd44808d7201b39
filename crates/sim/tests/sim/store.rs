//! The store under every fault at every op, and under seeded schedules.

use codex_pair_core::sys::Code;
use codex_pair_sim::{Fault, Machine, Place, Process};
use serde_json::{Value, json};

use crate::OTHER_KERNEL;
use crate::scheduler::{Event, for_seeds, list, run_in};

const SCOPES: &str = "/s/mine/store-v1";
const WEEK_MS: u64 = 7 * 86_400_000;

fn scope(session: &str) -> Value {
    json!({ "dir": "/s", "name": "\"mine\"", "session_id": json!(session).to_string() })
}

/// A call on one key of one scope.
fn on(key: &str, method: &str, args: &[Value]) -> Value {
    let start = [json!(format!("store_{method}")), scope("one"), json!(json!(key).to_string())];
    start.iter().chain(args).cloned().collect()
}

/// Two of these fill a part.
fn push(id: usize) -> Value {
    on("k", "push", &[json!([{ "id": id, "pad": "x".repeat(2100) }])])
}

fn ids(items: &Value) -> Value {
    items.as_array().map_or(items.clone(), |items| items.iter().map(|item| item["id"].clone()).collect())
}

fn look(machine: &Machine) -> Value {
    let value = &machine.spawn().call(&on("k", "get", &[]))["value"];
    if value.is_u64() { json!("a number") } else { ids(value) }
}

/// A queue of `len` items, a call, and what a reader sees after it.
fn changes() -> Vec<(usize, Value, Value)> {
    vec![
        (0, on("k", "once", &[]), json!("a number")),
        (0, push(9), json!([9])),
        (1, push(9), json!([0, 9])),
        (2, push(9), json!([0, 1, 9])),
        (4, push(9), json!([0, 1, 2, 3, 9])),
        (5, on("k", "set", &[json!([{ "id": 9 }])]), json!([9])),
        (5, on("k", "drain", &[]), Value::Null),
        (5, on("k", "delete", &[]), Value::Null),
        (5, json!(["store_clear", scope("one")]), Value::Null),
    ]
}

/// Runs `trial` at op 0, 1, 2... of each change, until it says that there was no such op.
fn at_every_op(trial: impl Fn(&Machine, &Value, usize, [&Value; 2]) -> bool) {
    for (len, call, after) in changes() {
        let hit = |&op: &usize| {
            let machine = Machine::new(op as u64);
            (0..len).for_each(|id| drop(machine.spawn().call(&push(id))));
            trial(&machine, &call, op, [&look(&machine), &after])
        };
        assert!((0..).take_while(hit).count() > 10);
    }
}

fn interrupt(mut process: Process, call: &Value, steps: usize) -> Option<Process> {
    process.begin(call);
    (0..steps).all(|_| process.step().is_none()).then_some(process)
}

/// The key works at once, and a week later other sessions remove every trace of its scope.
fn assert_recovers(machine: &Machine, context: &str) {
    let (mut next, began) = (machine.spawn(), machine.now());
    if next.call(&push(7))["error"] != "ERR_INVALID_ARG_VALUE" {
        assert_eq!(look(machine).as_array().and_then(|ids| ids.last()), Some(&json!(7)), "{context}");
    }
    assert!(machine.now() - began < 20, "{context}: the next caller waited for a dead process");
    machine.wait(WEEK_MS);
    next.call(&json!(["store_set", scope("two"), "\"k\"", "1"]));
    let mut left = machine.world().disk.paths(SCOPES);
    left.retain(|path| path.contains("session-one"));
    assert_eq!(left, [""; 0], "{context}");
}

#[test]
fn a_hashed_key_is_listed_whenever_it_has_a_value_and_a_kill_leaves_nothing_that_stays() {
    for (method, args) in [("set", vec![json!("2")]), ("delete", vec![])] {
        let was_cut = |&op: &usize| {
            let (machine, context) = (Machine::new(op as u64), format!("{method} killed at op {op}"));
            if method == "delete" {
                machine.spawn().call(&on("Key", "set", &[json!("1")]));
            }
            let was_cut = interrupt(machine.spawn(), &on("Key", method, &args), op).is_some();
            let has_value = !machine.spawn().call(&on("Key", "get", &[])).is_null();
            let listed = machine.spawn().call(&json!(["store_keys", scope("one")]));
            assert_eq!(listed, if has_value { json!(["Key"]) } else { json!([]) }, "{context}");
            assert_recovers(&machine, &context);
            was_cut
        };
        assert!((0..).take_while(was_cut).count() > 10);
    }
}

#[test]
fn a_kill_leaves_the_old_value_or_the_new_and_nothing_that_stays() {
    at_every_op(|machine, call, op, allowed| {
        let was_cut = interrupt(machine.spawn(), call, op).is_some();
        let context = format!("{} killed at op {op}", call[0]);
        assert!(allowed[usize::from(!was_cut)..].contains(&&look(machine)), "{context}");
        assert_recovers(machine, &context);
        was_cut
    });
}

#[test]
fn a_call_that_fails_has_changed_nothing_and_any_other_has_done_it_all() {
    for fault in [Fault::Once(Code::Io), Fault::Once(Code::Stale), Fault::DiskFull, Fault::Short] {
        at_every_op(|machine, call, op, [before, after]| {
            let mut process = machine.spawn();
            process.inject(op, fault);
            let (result, context) = (process.call(call), format!("{} with {fault:?} at op {op}", call[0]));
            let has_failed = result.get("error").is_some();
            assert!(!has_failed || matches!(fault, Fault::Once(Code::Io) | Fault::DiskFull), "{context}");
            // `clear` goes key by key, and may fail between two.
            let is_partial = has_failed && call[0] == "store_clear" && look(machine) == *after;
            assert!(is_partial || look(machine) == *if has_failed { before } else { after }, "{context}");
            assert!(has_failed || call[0] != "store_drain" || ids(&result) == *before, "{context}");
            let was_hit = process.heal();
            drop(process);
            assert_recovers(machine, &context);
            was_hit || op < 11
        });
    }
}

#[test]
fn it_works_where_no_file_may_move_to_another_folder() {
    for (len, call, after) in changes() {
        let machine = Machine::new(0);
        let mut process = machine.spawn();
        process.inject(0, Fault::NoMoves);
        (0..len).for_each(|id| drop(process.call(&push(id))));
        assert_eq!((process.call(&call).get("error"), look(&machine)), (None, after), "{}", call[0]);
    }
}

#[test]
fn an_evicted_holder_tries_again_and_harms_nothing_that_the_next_one_wrote() {
    let evictions = std::cell::Cell::new(0);
    at_every_op(|machine, call, op, [_, after]| {
        let Some(mut frozen) = interrupt(machine.spawn_in(OTHER_KERNEL), call, op) else { return false };
        let (mut rival, began) = (machine.spawn(), machine.now());
        rival.call(&on("k", "delete", &[]));
        (20..25).for_each(|id| drop(rival.call(&push(id))));
        let theirs = look(machine);
        evictions.set(evictions.get() + usize::from(machine.now() - began > 4000));
        let result = frozen.finish().value;
        let context = format!("{} frozen at op {op} gives {}", call[0], ids(&result));
        assert_eq!(result.get("error"), None, "{context}");
        // The frozen call took effect either before the rival's calls or after them.
        let as_last = match call[0].as_str() {
            Some("store_push") => json!([20, 21, 22, 23, 24, 9]),
            Some("store_once") => theirs.clone(),
            _ => after.clone(),
        };
        assert!([&theirs, &as_last].contains(&&look(machine)), "{context}");
        if call[0] == "store_drain" && look(machine) != theirs {
            assert_eq!(ids(&result), theirs, "{context}");
        }
        true
    });
    assert!(evictions.get() > 50);
}

#[test]
fn a_write_that_races_with_clear_keeps_its_folder_private() {
    let was_cut = |&op: &usize| {
        let machine = Machine::new(op as u64);
        let Some(mut writer) = interrupt(machine.spawn(), &push(1), op) else { return false };
        machine.spawn_in(OTHER_KERNEL).call(&json!(["store_clear", scope("one")]));
        assert_eq!(writer.finish().value.get("error"), None, "at op {op}");
        let permissions = machine.world().disk.permissions(&format!("{SCOPES}/session-one"));
        assert!(permissions.is_none_or(|(mode, _)| mode == 0o700), "at op {op}");
        true
    };
    assert!((0..).take_while(was_cut).count() > 10);
}

#[test]
fn a_new_session_lists_a_large_store_only_once_in_a_round() {
    let machine = Machine::new(0);
    let mut process = machine.spawn();
    let key = "{\"v\":1}\n1\n";
    (0..400).for_each(|id| machine.write(&format!("{SCOPES}/session-old-{id}/key-k.jsonl"), key));
    let backlog_after = |id| {
        process.call(&json!(["store_set", scope(&format!("new-{id}")), "\"k\"", "1"]));
        machine.read(&format!("{SCOPES}/unswept")).expect("there is a backlog").len()
    };
    let lengths: Vec<usize> = (0..30).map(backlog_after).collect();
    assert!(lengths.is_sorted_by(|earlier, later| earlier > later), "{lengths:?}");
}

#[test]
fn a_push_takes_as_many_ops_on_a_long_queue_as_on_a_short_one() {
    let machine = Machine::new(0);
    let mut process = machine.spawn();
    let mut steps = |id| {
        process.begin(&push(id));
        (0..).take_while(|_| process.step().is_none()).count()
    };
    let steps: Vec<usize> = (0..400).map(&mut steps).collect();
    // Every other push fills a part, and now and then one sweeps.
    let usual = |steps: &[usize]| [0, 1].map(|turn| steps.iter().skip(turn).step_by(2).min().copied());
    assert_eq!(usual(&steps[4..24]), usual(&steps[380..]));
}

/// The next step of a process that counts, pushes, drains, reads and asks for `once`.
fn next_call(choice: usize, id: usize, last: Option<&Event>) -> Value {
    if let Some(Event { call, ended: Some((_, begun)), .. }) = last
        && call[0] == "store_begin"
        && begun["id"].is_number()
    {
        let count = begun["stored"]["value"].as_u64().unwrap_or(0) + 1;
        return on("n", "commit", &[begun["id"].clone(), json!(count.to_string())]);
    }
    match choice {
        0 => on("n", "begin", &[]),
        1 => on("o", "once", &[]),
        2 => on("k", "drain", &[]),
        3 => on("k", "get", &[]),
        _ => push(id),
    }
}

#[test]
fn counts_once_and_queues_are_exact_under_any_schedule() {
    for_seeds("store", 500, |seed| {
        let (machine, mut id) = (Machine::new(seed), 0);
        let places = if seed.is_multiple_of(2) { &[Place::LINUX][..] } else { &[Place::LINUX, OTHER_KERNEL] };
        let history = run_in(&machine, seed, places, &mut |random, own| {
            id += 1;
            (own.len() < 8).then(|| next_call(random.usize(..8), id, own.last().copied()))
        });
        let calls = |name: &'static str| history.events.iter().filter(move |event| event.call[0] == name);
        let results = |name| calls(name).filter_map(|event| Some((event, &event.ended.as_ref()?.1)));
        let successes = |name| results(name).filter(|(_, result)| result.get("error").is_none());
        let killed = |name| calls(name).filter(|event| event.ended.is_none()).count();
        let mut reader = machine.spawn();
        let story = || list(&history.events).replace(&"x".repeat(2100), "");

        let count = reader.call(&on("n", "get", &[]))["value"].as_u64().unwrap_or(0) as usize;
        let commits = successes("store_commit").count();
        assert!((commits..=commits + killed("store_commit")).contains(&count), "{}", story());

        let last = reader.call(&on("o", "once", &[])) == true;
        let firsts = successes("store_once").filter(|(_, first)| **first == true).count() + usize::from(last);
        assert!(firsts == 1 || firsts == 0 && killed("store_once") > 0, "{}", story());

        let rest = reader.call(&on("k", "drain", &[]));
        let batches: Vec<Vec<Value>> = (successes("store_drain").map(|(_, items)| items).chain([&rest]))
            .map(|items| ids(items).as_array().cloned().unwrap_or_default())
            .collect();
        for event in calls("store_push") {
            let times = batches.iter().flatten().filter(|id| **id == event.call[3][0]["id"]).count();
            let allowed = match &event.ended {
                Some((_, Value::Null)) => usize::from(killed("store_drain") == 0)..=1,
                Some(_) => 0..=0,
                None => 0..=1,
            };
            assert!(
                allowed.contains(&times),
                "item {} came {times} times{}",
                event.call[3][0]["id"],
                story()
            );
        }
        // A reader sees the start of what one drainer gets, in the same order.
        for (_, stored) in successes("store_get").filter(|_| killed("store_drain") == 0) {
            let seen = ids(&stored["value"]).as_array().cloned().unwrap_or_default();
            assert!(batches.iter().any(|batch| batch.starts_with(&seen)), "{}", story());
        }
    });
}
