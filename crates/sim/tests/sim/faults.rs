//! In SQLite's manner: hit a call's first op, then its second, and so on until there is none left to hit.

use codex_pair_core::sys::Code;
use codex_pair_sim::{Fault, Machine, Names, Outcome, Process};
use serde_json::{Value, json};

use crate::scenarios::{self, Scenario};

/// What "about a second" comes to: the time that a claim is watched, and two back-offs.
const DELAY_MS: u64 = 1300;

/// Runs `trial` at op 0, 1, 2... of every scenario, until it says that there was no such op.
fn at_every_op(title: &str, trial: impl Fn(&Scenario, &Undisturbed, usize) -> bool) {
    let mut points = 0;
    for scenario in scenarios::all() {
        let undisturbed = Undisturbed::of(&scenario);
        points += (0..).take_while(|&op| trial(&scenario, &undisturbed, op)).count();
    }
    eprintln!("{title}: {points} points");
    assert!(points > 100);
}

struct Undisturbed {
    before: Value,
    result: Value,
}

impl Undisturbed {
    fn of(scenario: &Scenario) -> Self {
        let machine = scenario.machine(0);
        let before = scenario.look(&machine);
        let machine = scenario.machine(0);
        let mut process = machine.spawn();
        process.begin(&scenario.call);
        let Outcome { value, log } = process.finish();
        assert_eq!((scenario.look(&machine), log), (scenario.after.clone(), vec![]), "{}", scenario.name);
        assert_tidy(&machine, scenario.name);
        Self { before, result: value }
    }

    fn assert_old_or_new(&self, scenario: &Scenario, machine: &Machine, context: &str) {
        let seen = scenario.look(machine);
        let allowed = [Some(&self.before), Some(&scenario.after), scenario.halfway.as_ref()];
        assert!(allowed.contains(&Some(&seen)), "{context}: a reader sees {seen}");
    }
}

/// No claim, no temporary file and no open file is left.
fn assert_tidy(machine: &Machine, context: &str) {
    let disk = &machine.world().disk;
    let is_litter =
        |path: &String| path.rsplit('/').any(|name| name.split('.').count() == 7) || path.contains("/.file.");
    let mut litter: Vec<_> = disk.paths("").into_iter().filter(is_litter).collect();
    // Only a replacement removes this folder, and an append replaces its file only now and then.
    litter.retain(|path| !(context.starts_with("capped line") && path == "/d/.file.writes/"));
    assert_eq!(litter, [""; 0], "{context}");
    let witnesses = disk.paths("/p/.codex-pair/state/inflight").len();
    assert!(disk.open_files() <= witnesses, "{context}: a file is still open");
}

fn assert_next_callers_succeed(scenario: &Scenario, machine: &Machine, context: &str) {
    let began = machine.now();
    let mut next = machine.spawn();
    for call in [&scenario.rival, &scenario.call, &json!(["append_log", crate::DIR, {}, 1e9])] {
        next.begin(call);
        let Outcome { value, log } = next.finish();
        assert!(
            value.get("error").is_none() && log.is_empty(),
            "{context}: then {call} gives {value} {log:?}"
        );
    }
    assert!(machine.now() - began < 20, "{context}: the next caller waited for a dead process");
    assert_tidy(machine, context);
}

fn run_with(scenario: &Scenario, op: usize, fault: Fault) -> Option<(Machine, Process, Outcome, String)> {
    let machine = scenario.machine(op as u64);
    let mut process = machine.spawn();
    process.inject(op, fault);
    process.begin(&scenario.call);
    let outcome = process.finish();
    let context = format!("{}, {fault:?} at op {op}", scenario.name);
    process.heal().then_some((machine, process, outcome, context))
}

#[test]
fn a_transient_error_or_a_short_write_changes_nothing() {
    for fault in [
        Fault::Once(Code::Stale),
        Fault::Once(Code::ProcessFiles),
        Fault::Once(Code::Interrupted),
        Fault::Short,
    ] {
        at_every_op(&format!("{fault:?}"), |scenario, undisturbed, op| {
            let Some((machine, _process, outcome, context)) = run_with(scenario, op, fault) else {
                return false;
            };
            assert_eq!((&outcome.value, outcome.log), (&undisturbed.result, vec![]), "{context}");
            assert_eq!(scenario.look(&machine), scenario.after, "{context}");
            assert_tidy(&machine, &context);
            true
        });
    }
}

#[test]
fn a_lasting_error_leaves_the_old_state_or_the_new_and_is_told() {
    for fault in [Fault::Once(Code::Io), Fault::Once(Code::NoSpace), Fault::DiskFull] {
        at_every_op(&format!("{fault:?}"), |scenario, undisturbed, op| {
            let Some((machine, process, outcome, context)) = run_with(scenario, op, fault) else {
                return false;
            };
            undisturbed.assert_old_or_new(scenario, &machine, &context);
            if outcome.log.is_empty() && outcome.value.get("error").is_none() {
                assert_eq!(scenario.look(&machine), scenario.after, "{context}: it failed in silence");
            }
            drop(process);
            assert_next_callers_succeed(scenario, &machine, &context);
            true
        });
    }
}

/// A process that has taken `steps` steps of the call, if the call has more.
fn interrupted(
    scenario: &Scenario,
    machine: &Machine,
    steps: usize,
    fault: Option<Fault>,
) -> Option<Process> {
    let mut process = machine.spawn();
    if let Some(fault) = fault {
        process.inject(0, fault);
    }
    process.begin(&scenario.call);
    (0..steps).all(|_| process.step().is_none()).then_some(process)
}

#[test]
fn a_crash_leaves_the_old_state_or_the_new_and_nothing_that_stays() {
    for fault in [None, Some(Fault::Short)] {
        at_every_op(&format!("crash, {fault:?}"), |scenario, undisturbed, op| {
            let (machine, context) =
                (scenario.machine(op as u64), format!("{}, killed at op {op}", scenario.name));
            if interrupted(scenario, &machine, op, fault).is_none() {
                return false;
            }
            undisturbed.assert_old_or_new(scenario, &machine, &context);
            assert_next_callers_succeed(scenario, &machine, &context);
            true
        });
    }
}

#[test]
fn every_write_works_where_nothing_moves_between_folders() {
    at_every_op("no moves", |scenario, undisturbed, op| {
        let (machine, context) =
            (scenario.machine(op as u64), format!("{}, without moves, op {op}", scenario.name));
        if interrupted(scenario, &machine, op, Some(Fault::NoMoves)).is_some() {
            // There an inflight lock is made in place, and so is missing or empty for a moment.
            let inflight = machine.world().disk.paths("/p/.codex-pair/state/inflight");
            assert!(inflight.len() <= 1 && inflight.iter().all(|path| !path.contains("tmp.")), "{context}");
            if scenario.call[0] != "try_acquire_inflight_lock" {
                undisturbed.assert_old_or_new(scenario, &machine, &context);
            }
            return true;
        }
        assert_eq!(scenario.look(&machine), scenario.after, "{context}");
        assert_tidy(&machine, &context);
        false
    });
}

#[test]
fn a_power_cut_leaves_the_old_state_or_the_new_and_after_a_flushed_call_the_new() {
    for (names, fault) in [(Names::Lost, None), (Names::Kept, None), (Names::Kept, Some(Fault::NoMoves))] {
        at_every_op(&format!("power cut, names {names:?}"), |scenario, undisturbed, op| {
            if !scenario.is_flushed() {
                return false;
            }
            let (machine, context) =
                (scenario.machine(op as u64), format!("{}, power cut at op {op}", scenario.name));
            // The project's own folder is not ours to flush.
            machine.write("/p/a.ts", "");
            machine.world().disk.sync();
            let was_running = interrupted(scenario, &machine, op, fault).is_some();
            machine.world().disk.cut_power(names);
            undisturbed.assert_old_or_new(scenario, &machine, &context);
            assert!(was_running || scenario.look(&machine) == scenario.after, "{context}: it was lost");
            was_running
        });
    }
}

/// Both results and the final state, had the two calls run one after the other.
fn in_sequence(scenario: &Scenario, rival_first: bool) -> [Value; 3] {
    let machine = scenario.machine(0);
    let (mut process, mut rival) = (machine.spawn(), machine.spawn());
    let early = rival_first.then(|| rival.call(&scenario.rival));
    let result = process.call(&scenario.call);
    [result, early.unwrap_or_else(|| rival.call(&scenario.rival)), scenario.look(&machine)]
}

#[test]
fn a_frozen_process_delays_others_by_a_second_and_then_harms_nothing() {
    at_every_op("freeze", |scenario, _, op| {
        let (machine, context) =
            (scenario.machine(op as u64), format!("{}, frozen at op {op}", scenario.name));
        let Some(mut frozen) = interrupted(scenario, &machine, op, None) else { return false };
        let (mut rival, began) = (machine.spawn(), machine.now());
        let mut theirs = rival.call(&scenario.rival);
        let timed_out = scenario.holds_public_lock && theirs["error"] == "ELOCKTIMEOUT";
        assert!(timed_out || machine.now() - began <= DELAY_MS, "{context}: a long wait");
        let ours = frozen.finish().value;
        if timed_out {
            theirs = rival.call(&scenario.rival);
        }
        let mut seen = [ours, theirs, scenario.look(&machine)];
        // An auto-resume that was passed half-way has cleared the count, as one that crashed there has.
        if scenario.name == "auto-resume" && seen[0] == false {
            seen[2][1] = json!(3);
        }
        let possible = [in_sequence(scenario, false), in_sequence(scenario, true)];
        assert!(possible.contains(&seen), "{context}: {seen:?} is neither of {possible:?}");
        assert_tidy(&machine, &context);
        true
    });
}
