//! An update beside a program that takes no lock, such as an agent that saves its own settings.

use codex_pair_sim::{Fault, Machine, Process, START_MS};
use serde_json::{Value, json};

use crate::{FILE, lock};

const BEFORE: &str = r#"{"n":1,"rule":"old"}"#;
/// It has the same length, and the clock stands still, so only the bytes show the change.
const THEIRS: &str = r#"{"n":1,"rule":"new"}"#;

/// How the other program saves.
#[derive(Clone, Copy, Debug)]
enum Save {
    /// In one step.
    AtOnce,
    /// It truncates the file, and writes it this many of our steps later.
    Slowly(usize),
}

/// The calls that commit `n: 2` over [`BEFORE`], under the lease with this claim.
fn commits(claim: &Value) -> [Value; 2] {
    let after = BEFORE.replace('1', "2");
    let change = json!({ "before": BEFORE, "after": after, "was_in_file": true });
    [
        json!(["write_document", FILE, change, "reset", { "fence": claim }]),
        json!(["commit_guard_update", { "file": FILE, "temp": "/tmp" }, BEFORE, after, claim]),
    ]
}

/// A machine on which commit number `which` has begun.
fn begin(which: usize) -> (Machine, Process) {
    let machine = Machine::new(0);
    machine.write(FILE, BEFORE);
    let mut process = machine.spawn();
    let held = process.call(&json!(["acquire_lock", FILE, lock(json!({ "kind": "lease" }))]));
    process.begin(&commits(&held["claim"])[which]);
    (machine, process)
}

fn stored(machine: &Machine) -> Value {
    serde_json::from_str(&machine.read(FILE).unwrap()).unwrap()
}

/// How many steps an undisturbed commit takes, up to and including its rename.
fn steps_to_rename(which: usize) -> usize {
    let (machine, mut process) = begin(which);
    (1..).find(|_| process.step().is_some() || stored(&machine)["n"] == 2).unwrap()
}

#[test]
fn a_save_is_kept_at_every_step_until_the_bytes_have_been_compared() {
    for which in 0..2 {
        // A save that changes neither size nor timestamp cannot be seen by the last `stat`.
        for (save, steps_left) in [(Save::AtOnce, 3), (Save::Slowly(1), 3), (Save::Slowly(20), 2)] {
            for steps in 0..=steps_to_rename(which) - steps_left {
                let (machine, mut process) = begin(which);
                assert!((0..steps).all(|_| process.step().is_none()));
                if let Save::Slowly(later) = save {
                    machine.write(FILE, "");
                    assert!((0..later).all(|_| process.step().is_none()), "{save:?} after {steps} steps");
                }
                machine.write(FILE, THEIRS);
                process.finish();
                assert_eq!(
                    stored(&machine),
                    json!({ "n": 2, "rule": "new" }),
                    "{save:?} after {steps} steps"
                );
            }
        }
    }
}

#[test]
fn a_save_just_before_the_last_stat_is_kept() {
    for which in 0..2 {
        let (machine, mut process) = begin(which);
        assert!((0..steps_to_rename(which) - 2).all(|_| process.step().is_none()));
        machine.wait(1);
        machine.write(FILE, THEIRS);
        process.finish();
        assert_eq!(stored(&machine), json!({ "n": 2, "rule": "new" }));
    }
}

#[test]
fn a_save_after_a_refused_rename_is_kept_where_the_file_is_written_in_place() {
    let (machine, mut process) = begin(0);
    process.inject(0, Fault::MountPoint(FILE));
    while !process.was_hit() {
        assert!(process.step().is_none());
    }
    machine.write(FILE, THEIRS);
    assert!(process.finish().log.iter().any(|line| line.contains("written in place")));
    assert_eq!(stored(&machine), json!({ "n": 2, "rule": "new" }));
}

#[test]
fn an_update_gives_up_on_a_file_that_never_stops_changing() {
    let (machine, mut process) = begin(0);
    let outcome = (0..).find_map(|count| {
        machine.write(FILE, format!(r#"{{"n":1,"rule":"old","count":{count}}}"#));
        machine.wait(1);
        process.step()
    });
    assert_eq!(
        (&outcome.unwrap().value["error"], &stored(&machine)["n"]),
        (&json!("ECOMPROMISED"), &json!(1))
    );
    assert!((10_000..11_000).contains(&(machine.now() - START_MS)));
}

#[test]
fn a_read_for_an_update_waits_for_a_file_that_is_being_written_but_not_for_an_old_one() {
    for call in [json!(["read_document", FILE, "reset"]), json!(["begin_guard_update", FILE])] {
        for half in ["", r#"{"n":"#] {
            let machine = Machine::new(0);
            machine.write(FILE, half);
            let mut process = machine.spawn();
            process.begin(&call);
            assert!((0..20).all(|_| process.step().is_none()));
            machine.write(FILE, THEIRS);
            assert!(process.finish().value.to_string().contains("new"));

            machine.write(FILE, half);
            machine.wait(1000);
            let began = machine.now();
            process.call(&call);
            assert_eq!(machine.now(), began);
        }
    }
}
