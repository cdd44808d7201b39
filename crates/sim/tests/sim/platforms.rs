//! Where macOS, Windows and a user who is not root differ from root on Linux.

use std::panic::{AssertUnwindSafe, catch_unwind};

use codex_pair_sim::{Fault, Machine, Place, START_MS};
use serde_json::{Value, json};

use crate::{DIR, FILE, LOG, PAUSED, full_log, lock};

const WINDOWS_WASM: Place = Place { wasm: true, ..Place::WINDOWS };
const MAC_BY_PATH: Place = Place { copies_by_path: true, ..Place::MAC };

fn machine_in(place: Place) -> Machine {
    let machine = Machine::new(0);
    machine.world().place = place;
    machine
}

fn write(text: &str) -> Value {
    json!(["write_file_atomic", FILE, text])
}

fn append_line(line: &str, max_bytes: u64) -> Value {
    json!(["append_line", FILE, line, { "max_bytes": max_bytes }, lock(json!({ "kind": "lease" }))])
}

/// Freezes `first` at each of its steps while `second` runs, and counts the runs after which `is_harmed`.
fn harmful_freezes(
    place: Place,
    (path, content): (&str, &str),
    [first, second]: [Value; 2],
    is_harmed: impl Fn(&Machine, Value) -> bool,
) -> usize {
    let trial = |steps| {
        let machine = machine_in(place);
        machine.write(path, content);
        let mut frozen = machine.spawn();
        frozen.begin(&first);
        (0..steps).all(|_| frozen.step().is_none()).then(|| {
            machine.spawn().call(&second);
            is_harmed(&machine, frozen.finish().value)
        })
    };
    (0..).map_while(trial).filter(|&harmed| harmed).count()
}

#[test]
fn on_macos_an_evicted_rotation_keeps_the_log_which_a_copy_by_path_would_empty() {
    let losses = |place| {
        let calls =
            [("mine", 0), ("theirs", 1 << 30)].map(|(line, max)| json!(["append_log", DIR, [line], max]));
        harmful_freezes(place, (LOG, &full_log()), calls, |machine, _| {
            let log = machine.read(LOG).unwrap();
            log.lines().count() < 1000 || !log.contains("mine") || !log.contains("theirs")
        })
    };
    assert_eq!(losses(Place::MAC), 0);
    assert!(losses(MAC_BY_PATH) > 0);
}

#[test]
fn on_macos_racing_writes_succeed_where_a_copy_by_path_would_fail() {
    let failures = |place| {
        harmful_freezes(place, (FILE, "old"), [write("1"), write("2")], |_, result| !result.is_null())
    };
    assert_eq!(failures(Place::MAC), 0);
    assert!(failures(MAC_BY_PATH) > 0);
}

#[test]
fn a_replaced_file_keeps_its_attributes_and_its_setuid_and_setgid_bits() {
    for place in [Place::LINUX, Place::MAC, Place { wasm: true, ..Place::LINUX }] {
        for fault in [Fault::Short, Fault::NoMoves, Fault::MountPoint(FILE)] {
            for call in [write("new\n"), append_line("new", 4)] {
                let machine = machine_in(place);
                machine.write(FILE, "old\n");
                machine.world().disk.set_permissions(FILE, (0o6770, 7));
                let mut process = machine.spawn();
                process.inject(0, fault);
                process.call(&call);
                assert_eq!(machine.read(FILE).unwrap(), "new\n");
                assert_eq!(machine.world().disk.permissions(FILE), Some((0o6770, 7)), "{fault:?} {call}");
            }
        }
    }
}

#[test]
fn windows_replaces_a_read_only_file_which_stays_read_only_either_way() {
    for (has_reader, content) in [(false, "new"), (true, "old")] {
        let machine = machine_in(WINDOWS_WASM);
        machine.write(FILE, "old");
        machine.world().disk.set_permissions(FILE, (0o444, 0));
        if has_reader {
            machine.world().disk.keep_open(FILE);
        }
        assert_eq!(machine.spawn().call(&write("new")).is_null(), !has_reader);
        assert_eq!(machine.read(FILE).unwrap(), content);
        assert_eq!(machine.world().disk.permissions(FILE), Some((0o444, 0)));
    }
}

#[test]
fn on_windows_a_reader_does_not_hold_up_appends_to_a_full_file() {
    for (path, call) in [(LOG, json!(["append_log", DIR, [1], 0])), (FILE, append_line("[1]", 100))] {
        let machine = machine_in(WINDOWS_WASM);
        machine.write(path, full_log());
        machine.world().disk.keep_open(path);
        assert_eq!(machine.spawn().call(&call), json!(null));
        assert_eq!(machine.read(path).unwrap(), full_log() + "[1]\n");
        assert!(machine.now() - START_MS <= 25);
    }
}

#[test]
fn on_windows_a_file_that_is_being_replaced_is_not_taken_for_absent() {
    let machine = machine_in(Place::WINDOWS);
    machine.write(PAUSED, r#"{"kind":"quota","reason":""}"#);
    machine.spawn().call(&json!(["pause_manually", DIR]));
    assert_eq!(machine.spawn().call(&json!(["is_paused", DIR])), true);
    for count in 1..4 {
        machine.spawn().call(&json!(["record_review_failure", DIR, "0"]));
        assert_eq!(machine.spawn().call(&json!(["read_failure_count", DIR])), count);
    }
}

#[test]
fn on_windows_a_full_disk_leaves_no_half_line() {
    let mut failures = 0;
    for op in 0..40 {
        let machine = machine_in(WINDOWS_WASM);
        machine.write(FILE, "old\n");
        let mut process = machine.spawn();
        process.inject(op, Fault::DiskFull);
        let has_failed = !process.call(&append_line("a long line", 1000)).is_null();
        assert_eq!(machine.read(FILE).unwrap(), if has_failed { "old\n" } else { "old\na long line\n" });
        failures += u32::from(has_failed);
    }
    assert!((5..40).contains(&failures));
}

#[test]
fn a_call_that_panics_at_any_step_leaves_its_lock_free() {
    // WASM on Linux has no witness, so nothing but the clean-up can free a live holder's claim.
    let mut panics = 0;
    for op in 0..40 {
        let machine = machine_in(Place { wasm: true, ..Place::LINUX });
        machine.write(FILE, "old\n");
        let mut process = machine.spawn();
        let other = process.call(&json!(["acquire_lock", "/d/other", lock(json!({}))]));
        process.inject(op, Fault::Panic);
        if catch_unwind(AssertUnwindSafe(|| process.call(&append_line("new", 4)))).is_err() {
            panics += 1;
            process.call(&json!(["clean_up_after_panic"]));
            assert_eq!(machine.spawn().call(&append_line("next", 4)), json!(null), "at op {op}");
            assert_eq!(process.call(&json!(["release_lock", other["id"]])), true);
        }
    }
    assert!(panics > 5);
}
