//! Who waits for whom, and for how long, on the simulator's exact clock.

use codex_pair_core::sys::Code;
use codex_pair_sim::{Fault, Machine, Process, START_MS};
use serde_json::{Value, json};

use crate::{CLAIMS, DIR, FILE, LOCKS, lock};

const FOREIGN: &str = "00000001-00000002-00000003.9.1.1.00000001";

fn acquire(timeout_ms: u64, mode: &str) -> Value {
    json!(["acquire_lock", FILE, lock(json!({ "timeout_ms": timeout_ms, "mode": mode }))])
}

fn acquire_sync(mode: &str, mechanism: &str) -> Value {
    let options = json!({ "timeout_ms": 300, "mode": mode, "mechanism": mechanism, "blocking": true });
    json!(["acquire_lock", FILE, lock(options)])
}

/// Lets `process` wait on its own for `ms`.
fn keep_waiting(machine: &Machine, process: &mut Process, ms: u64) {
    let until = machine.now() + ms;
    while machine.now() < until || process.wakes_at() <= machine.now() {
        assert!(process.step().is_none(), "it did not wait");
    }
}

/// Runs each process's calls over and over for ten seconds, with ops that take a millisecond. Gives
/// the longest call, and how many calls the unluckiest process made.
fn contend(processes: usize, next_call: impl Fn(Option<&Value>) -> Value) -> (u64, u32) {
    let machine = Machine::new(1);
    let mut all: Vec<_> = (0..processes).map(|_| (machine.spawn(), START_MS, 0)).collect();
    all.iter_mut().for_each(|(process, ..)| process.begin(&next_call(None)));
    let mut longest = 0;
    while machine.now() < START_MS + 10_000 {
        for (process, began, calls) in
            all.iter_mut().filter(|(process, ..)| process.wakes_at() <= machine.now())
        {
            if let Some(outcome) = process.step() {
                assert!(outcome.value.get("error").is_none() && outcome.log.is_empty(), "{outcome:?}");
                longest = longest.max(machine.now() - *began);
                (*began, *calls) = (machine.now(), *calls + 1);
                process.begin(&next_call(Some(&outcome.value)));
            }
        }
        machine.wait(1);
    }
    (longest, all.iter().map(|&(.., calls)| calls).min().unwrap())
}

#[test]
fn under_contention_nobody_starves() {
    let (longest, fewest) = contend(32, |_| json!(["record_review_failure", DIR, "0"]));
    assert!(longest < 5000 && fewest >= 2, "claims: {longest} ms, {fewest} calls");
    let (longest, fewest) = contend(32, |last| match last {
        Some(id) if id["id"].is_number() => json!(["release_lock", id["id"]]),
        _ => acquire(2000, "exclusive"),
    });
    assert!(longest < 1500 && fewest >= 10, "public lock: {longest} ms, {fewest} calls");
}

#[test]
fn a_claim_from_another_host_is_watched_for_a_second_whatever_its_age() {
    for time in [1, START_MS + 5000] {
        let machine = Machine::new(0);
        machine.write(&format!("{LOCKS}/pause.{time}.{FOREIGN}/0"), "");
        assert_eq!(machine.spawn().call(&json!(["record_review_failure", DIR, "0"])), 1);
        assert!((1000..1300).contains(&(machine.now() - START_MS)));
        assert_eq!(machine.world().disk.paths(LOCKS), [""; 0]);
    }
}

#[test]
fn another_resource_never_waits_and_clears_a_foreign_leftover_after_an_hour() {
    let machine = Machine::new(0);
    machine.write(&format!("{LOCKS}/pause.{START_MS}.{FOREIGN}"), "");
    for (wait, left) in [(3_600_000, 1), (1, 0)] {
        machine.wait(wait);
        let began = machine.now();
        machine.spawn().call(&json!(["append_log", DIR, {}, 1e9]));
        assert_eq!((machine.now(), machine.world().disk.paths(LOCKS).len()), (began, left));
    }
}

#[test]
fn a_step_that_is_evicted_every_time_gives_up_and_says_so() {
    // Evicted before it sees its own claim, and evicted with the claim in hand.
    for (steps_after_claiming, code) in [(0, "ELOCKTIMEOUT"), (1, "ECANCELED")] {
        let machine = Machine::new(0);
        let (mut slow, mut other) = (machine.spawn(), machine.spawn());
        slow.begin(&json!(["pause_manually", DIR]));
        let outcome = (0..1_000_000).find_map(|_| {
            if !machine.world().disk.paths(LOCKS).is_empty() {
                (0..steps_after_claiming).for_each(|_| drop(slow.step()));
                other.call(&json!(["record_review_failure", DIR, "0"]));
            }
            slow.step()
        });
        assert_eq!(outcome.unwrap().value["error"], code);
    }
}

#[test]
fn a_waiter_that_was_frozen_for_a_day_still_waits_its_turn() {
    let machine = Machine::new(0);
    let mut sleeper = machine.spawn();
    machine.write(&format!("{LOCKS}/pause.1.{FOREIGN}"), "");
    sleeper.begin(&json!(["record_review_failure", DIR, "0"]));
    keep_waiting(&machine, &mut sleeper, 100);
    machine.wait(86_400_000);
    machine.write(&format!("{LOCKS}/pause.2.{FOREIGN}"), "");
    keep_waiting(&machine, &mut sleeper, 800);
    assert_eq!(sleeper.finish().log, [""; 0]);
}

#[test]
fn a_waiter_that_was_frozen_at_any_step_watches_a_new_claim_for_a_second() {
    for steps in 0..12 {
        let machine = Machine::new(0);
        let mut sleeper = machine.spawn();
        machine.write(&format!("{LOCKS}/pause.1.{FOREIGN}"), "");
        sleeper.begin(&json!(["record_review_failure", DIR, "0"]));
        assert!((0..steps).all(|_| sleeper.step().is_none()));
        machine.wait(60_000);
        let claim = format!("{LOCKS}/pause.2.{FOREIGN}");
        machine.write(&claim, "");
        keep_waiting(&machine, &mut sleeper, 800);
        assert!(machine.read(&claim).is_some(), "frozen after {steps} steps");
    }
}

#[test]
fn a_wait_ends_with_its_budget_even_in_retries() {
    for (fault, code) in [(None, "ELOCKTIMEOUT"), (Some(Fault::Always("scandir", Code::Busy)), "EBUSY")] {
        let machine = Machine::new(0);
        let (mut holder, mut waiter) = (machine.spawn(), machine.spawn());
        holder.call(&acquire(0, "exclusive"));
        fault.into_iter().for_each(|fault| waiter.inject(0, fault));
        assert_eq!(
            waiter.call(&json!(["acquire_lock", FILE, lock(json!({ "timeout_ms": 100, "waited_ms": 70 }))]))
                ["error"],
            code
        );
        let waited = machine.now() - START_MS;
        assert!(waited == 30 || (fault.is_some() && waited < 30));
        assert_eq!(machine.world().disk.paths(CLAIMS).len(), 2, "the .gitignore and the holder's claim");
    }
}

#[test]
fn a_writer_passes_a_young_ticket_but_not_a_starved_one_nor_waits_for_a_lapsed_one() {
    for (waited, least, most) in [(50, 0, 0), (1000, 400, 550)] {
        let machine = Machine::new(0);
        let (mut holder, mut waiter) = (machine.spawn(), machine.spawn());
        let id = holder.call(&acquire(0, "exclusive"));
        waiter.begin(&acquire(60_000, "exclusive"));
        keep_waiting(&machine, &mut waiter, waited);
        holder.call(&json!(["release_lock", id["id"]]));
        let began = machine.now();
        let id = holder.call(&acquire(2000, "exclusive"));
        assert!((least..=most).contains(&(machine.now() - began)));
        keep_waiting(&machine, &mut waiter, 200);
        holder.call(&json!(["release_lock", id["id"]]));
        assert!(waiter.finish().value["id"].is_number());
        waiter.call(&json!(["release_all_locks"]));
        assert_eq!(machine.world().disk.paths("/d"), [""; 0]);
    }
}

#[test]
fn a_reader_yields_to_a_waiting_writer_unless_it_would_wait_for_itself_or_in_vain() {
    let machine = Machine::new(0);
    let (mut reader, mut writer, mut late) = (machine.spawn(), machine.spawn(), machine.spawn());
    reader.call(&acquire(0, "shared"));
    writer.begin(&acquire(60_000, "exclusive"));
    keep_waiting(&machine, &mut writer, 20);
    assert_eq!(late.call(&acquire_sync("shared", "claims"))["error"], "ELOCKTIMEOUT");
    keep_waiting(&machine, &mut writer, 20);
    let began = machine.now();
    assert_eq!(reader.call(&acquire(0, "shared"))["error"], "ELOCKTIMEOUT");
    assert!(reader.call(&acquire_sync("shared", "claims"))["id"].is_number());
    reader.call(&json!(["release_all_locks"]));
    assert!(late.call(&acquire(0, "shared"))["id"].is_number());
    drop(writer);
    assert!(reader.call(&acquire(2000, "shared"))["id"].is_number());
    assert_eq!(machine.now(), began);
}

#[test]
fn a_sync_call_does_not_wait_for_its_own_thread() {
    for mechanism in ["claims", "kernel"] {
        let machine = Machine::new(0);
        let (mut first, mut second, mut third) = (machine.spawn(), machine.spawn(), machine.spawn());
        third.call(&json!(["acquire_lock", "/d/other", lock(json!({ "mechanism": mechanism }))]));
        for reader in [&mut first, &mut second] {
            assert!(reader.call(&acquire_sync("shared", mechanism))["id"].is_number());
        }
        for (process, code) in
            [(&mut first, "EDEADLK"), (&mut second, "EDEADLK"), (&mut third, "ELOCKTIMEOUT")]
        {
            assert_eq!(process.call(&acquire_sync("exclusive", mechanism))["error"], code);
        }
    }
}

#[test]
fn an_exiting_holder_keeps_the_lock_until_it_is_dead_or_elsewhere_for_a_second() {
    let machine = Machine::new(0);
    let (mut holder, mut waiter) = (machine.spawn(), machine.spawn());
    let id = holder.call(&acquire(0, "exclusive"));
    holder.call(&json!(["mark_locks_exiting"]));
    assert!(machine.world().disk.paths(CLAIMS)[1].starts_with(&format!("{CLAIMS}/exiting@{START_MS}.")));
    assert_eq!(waiter.call(&acquire(3000, "exclusive")), json!({ "error": "ELOCKTIMEOUT" }));
    holder.call(&json!(["release_lock", id["id"]]));
    assert_eq!(machine.world().disk.paths(CLAIMS), [""; 0]);

    let began = machine.now();
    machine.write(&format!("{CLAIMS}/exiting@{began}.1.{FOREIGN}"), "");
    assert!(waiter.call(&acquire(2000, "exclusive"))["id"].is_number());
    assert!((1001..1100).contains(&(machine.now() - began)));
}

#[test]
fn of_two_who_try_once_and_withdraw_together_one_gets_the_free_lock() {
    for steps_in_step in 0..12 {
        let machine = Machine::new(0);
        // With the folder there already, both take the same steps.
        machine.write(&format!("{CLAIMS}/note"), "");
        let mut both = [machine.spawn(), machine.spawn()];
        let mut outcomes = [None, None];
        both.iter_mut().for_each(|process| process.begin(&acquire(0, "exclusive")));
        for at in (0..2 * steps_in_step).map(|step| step % 2) {
            outcomes[at] = outcomes[at].take().or_else(|| both[at].step());
        }
        let got =
            |at: usize| outcomes[at].take().unwrap_or_else(|| both[at].finish()).value["id"].is_number();
        assert_eq!([0, 1].map(got).iter().filter(|&&got| got).count(), 1, "after {steps_in_step} steps");
    }
}

#[test]
fn a_release_frees_its_own_lock_and_no_other() {
    let machine = Machine::new(0);
    let mut process = machine.spawn();
    process.call(&acquire(0, "exclusive"));
    let second = process.call(&json!(["acquire_lock", "/d/other", lock(json!({ "timeout_ms": 0 }))]));
    process.call(&json!(["release_lock", second["id"]]));
    process.call(&json!(["release_lock", second["id"]]));
    assert_eq!(machine.spawn().call(&acquire(0, "exclusive"))["error"], "ELOCKTIMEOUT");
}

#[test]
fn a_full_disk_ends_the_wait_at_once() {
    let machine = Machine::new(0);
    let mut process = machine.spawn();
    process.inject(0, Fault::Always("open", Code::NoSpace));
    assert_eq!(
        (&process.call(&acquire(2000, "exclusive"))["error"], machine.now()),
        (&json!("ENOSPC"), START_MS)
    );
}

#[test]
fn a_waiter_keeps_its_ticket_fresh() {
    let machine = Machine::new(0);
    let (mut holder, mut waiter) = (machine.spawn(), machine.spawn());
    holder.call(&acquire(0, "exclusive"));
    waiter.begin(&acquire(60_000, "exclusive"));
    for _ in 0..40 {
        keep_waiting(&machine, &mut waiter, 50);
        let ticket = machine.world().disk.paths(CLAIMS).pop().unwrap();
        let renewed: u64 = ticket.split(['@', '.']).nth(3).unwrap().parse().unwrap();
        assert!(machine.now() - renewed <= 100, "{ticket}");
    }
}

#[test]
fn a_frozen_release_delays_no_other_file() {
    let machine = Machine::new(0);
    let mut both = [machine.spawn(), machine.spawn()];
    for (at, process) in both.iter_mut().enumerate() {
        process.call(&json!(["try_acquire_inflight_lock", DIR, at.to_string(), "0", 100]));
    }
    for process in &mut both {
        let locks = process.call(&json!(["list_inflight", DIR]));
        let pid = 1 + machine.world().disk.paths(LOCKS).len();
        let own = locks.as_array().unwrap().iter().find(|lock| lock["pid"] == pid).unwrap();
        process.begin(&json!(["release_inflight_lock", own["lockPath"]]));
        while machine.world().disk.paths(LOCKS).len() < pid {
            assert!(process.step().is_none());
        }
    }
    both[1].finish();
    assert_eq!(machine.now(), START_MS);
}

#[test]
fn a_claim_is_hidden_from_git_however_it_overlaps_with_the_last_release() {
    let gitignore = format!("{CLAIMS}/.gitignore");
    for (release_steps, acquire_steps) in (0..8).flat_map(|first| (0..16).map(move |then| (first, then))) {
        let machine = Machine::new(0);
        let (mut leaver, mut comer) = (machine.spawn(), machine.spawn());
        let held = leaver.call(&acquire(0, "exclusive"));
        leaver.begin(&json!(["release_lock", held["id"]]));
        comer.begin(&acquire(2000, "exclusive"));
        for (process, steps) in [(&mut leaver, release_steps), (&mut comer, acquire_steps)] {
            (0..steps).find_map(|_| process.step());
        }
        for process in [&mut leaver, &mut comer].into_iter().filter(|process| process.is_busy()) {
            process.finish();
        }
        let context = format!("after {release_steps} and {acquire_steps} steps");
        assert!(machine.read(&gitignore).is_some_and(|text| text.starts_with("*\n")), "{context}");
        comer.call(&json!(["release_all_locks"]));
        assert_eq!(machine.world().disk.paths("/d"), [""; 0], "{context}");
    }
}

#[test]
fn a_waiter_remakes_the_locked_paths_folder_only_if_it_was_asked_to() {
    for (create_parents, steps) in (0..30).flat_map(|steps| [(true, steps), (false, steps)]) {
        let machine = Machine::new(0);
        let (mut holder, mut waiter) = (machine.spawn(), machine.spawn());
        holder.call(&acquire(0, "exclusive"));
        let options = lock(json!({ "timeout_ms": 2000, "create_parents": create_parents }));
        waiter.begin(&json!(["acquire_lock", FILE, options]));
        assert!((0..steps).all(|_| waiter.step().is_none()));
        machine.world().disk.remove("/d");
        let outcome = waiter.finish().value;
        let is_remade = !machine.world().disk.paths("").is_empty();
        assert_eq!((outcome["error"] != "ENOENT", is_remade), (create_parents, create_parents), "{steps}");
    }
}

#[test]
fn an_extending_timeout_starts_again_when_the_lock_changes_hands_but_ends_within_a_minute() {
    for (extends, turn_ms, ends_at) in [(true, 8000, 60_000), (true, 11_000, 10_000), (false, 8000, 10_000)] {
        let machine = Machine::new(0);
        let mut waiter = machine.spawn();
        let claim = |turn: u64| format!("{CLAIMS}/exclusive.{turn}.{FOREIGN}");
        let options = lock(json!({ "timeout_ms": 10_000, "extends_timeout": extends }));
        waiter.begin(&json!(["acquire_lock", FILE, options]));
        let mut turn = 0;
        machine.write(&claim(turn), "");
        let outcome = loop {
            if machine.now() - START_MS >= (turn + 1) * turn_ms {
                machine.world().disk.remove(&claim(turn));
                turn += 1;
                machine.write(&claim(turn), "");
            }
            if let Some(outcome) = waiter.step() {
                break outcome;
            }
        };
        assert_eq!((&outcome.value["error"], machine.now() - START_MS), (&json!("ELOCKTIMEOUT"), ends_at));
    }
}

#[test]
fn on_an_overloaded_machine_a_waiter_sleeps_most_of_the_time() {
    let machine = Machine::new(0);
    let (mut holder, mut waiter) = (machine.spawn(), machine.spawn());
    holder.call(&acquire(0, "exclusive"));
    waiter.begin(&acquire(60_000, "exclusive"));
    let mut busy_ms = 0;
    while waiter.step().is_none() {
        if waiter.wakes_at() <= machine.now() {
            machine.wait(5);
            busy_ms += 5;
        }
    }
    assert!(busy_ms < 12_000, "{busy_ms} ms of 60 s");
}
