//! An inflight lock that a hook takes, and leaves to a worker.

use std::sync::atomic::{AtomicU32, Ordering};

use codex_pair_core::sys::Code;
use codex_pair_sim::{Fault, Machine, Place};
use serde_json::{Value, json};

use crate::DIR;
use crate::scheduler::{Event, for_seeds, list, run, value};

const TTL_MS: u64 = 600_000;
const INFLIGHT: &str = "/p/.codex-pair/state/inflight";

fn acquire(shown: &str) -> Value {
    json!(["try_acquire_inflight_lock", DIR, "a.ts", format!("\"{shown}\""), TTL_MS])
}

fn lock_path(machine: &Machine) -> String {
    format!("{INFLIGHT}/{}", machine.spawn().call(&json!(["inflight_name", "a.ts"])).as_str().unwrap())
}

fn got_it(event: &Event) -> bool {
    matches!(value(event).as_str(), Some("acquired" | "recovered"))
}

#[test]
fn a_handed_lock_has_one_reviewer_and_is_not_left_behind() {
    let (released_beside_the_hook, released_after_it) = (AtomicU32::new(0), AtomicU32::new(0));
    for_seeds("handed inflight lock", 3000, |seed| {
        let machine = Machine::new(seed);
        let (release, sweep) =
            (json!(["release_inflight_lock", lock_path(&machine)]), json!(["sweep_inflight", DIR]));
        let (work, exit) = (json!(["read_status", DIR]), json!(["hand_on_inflight_locks"]));
        // A process is known by its first call: the hook, a worker that has never asked for the lock, then rivals.
        let mut first_calls = [acquire("hook"), work.clone()].into_iter();
        let mut worker_has_path = false;
        let history = run(&machine, seed, &mut |random, own| match own {
            [] => first_calls.next().or_else(|| Some(acquire("rival"))),
            [first] if first.call == acquire("hook") => {
                worker_has_path = got_it(first);
                Some(exit.clone())
            }
            [first, ..] if first.call == acquire("hook") => None,
            [.., last] if own[0].call == work => {
                match (last.call == release || own.len() > 12, worker_has_path) {
                    (true, _) => None,
                    (false, true) if random.bool() => Some(release.clone()),
                    (false, _) => Some(work.clone()),
                }
            }
            _ => (own.len() < 9)
                .then(|| [acquire("rival"), sweep.clone(), release.clone()][own.len() % 3].clone()),
        });
        let events = &history.events;
        if events.iter().any(|event| event.ended.is_none()) {
            // After a kill, all that is promised is that the TTL ends the lock.
            machine.wait(TTL_MS + 1);
            assert_ne!(machine.spawn().call(&acquire("next")), "in-flight", "{}", list(events));
            return;
        }

        let worker = events.iter().find(|event| event.call == work).unwrap().process;
        let mut reviews = Vec::new();
        for (index, taken) in events.iter().enumerate().filter(|(_, event)| got_it(event)) {
            let is_handed = taken.call == acquire("hook");
            let reviewer = if is_handed { worker } else { taken.process };
            let released =
                events[index..].iter().find(|later| later.process == reviewer && later.call == release);
            reviews.push(taken.ended.as_ref().unwrap().0..released.map_or(usize::MAX, |event| event.began));
            match released {
                // The worker is slower than everyone else.
                None => drop(machine.spawn().call(&release)),
                Some(_) if !is_handed => {}
                Some(event) if event.began < history.died[taken.process] => {
                    released_beside_the_hook.fetch_add(1, Ordering::Relaxed);
                }
                Some(_) => drop(released_after_it.fetch_add(1, Ordering::Relaxed)),
            }
        }
        reviews.sort_by_key(|review| review.start);
        assert!(
            reviews.windows(2).all(|pair| pair[0].end < pair[1].start),
            "two reviewers: {}",
            list(events)
        );
        let left = machine.spawn().call(&json!(["list_inflight", DIR]));
        assert_eq!(left, json!([]), "a lock is left: {}", list(events));
    });
    let orders = [released_beside_the_hook, released_after_it].map(AtomicU32::into_inner);
    assert!(std::env::var("SIM_SEED").is_ok() || orders.iter().all(|&count| count > 100), "{orders:?}");
}

#[test]
fn a_rival_frozen_at_any_point_does_not_take_a_lock_that_is_handed_on_meanwhile() {
    for (rivals_call, refusal) in
        [(acquire("rival"), json!("in-flight")), (json!(["sweep_inflight", DIR]), json!(0))]
    {
        for steps in 0.. {
            let machine = Machine::new(0);
            let (mut hook, mut rival) = (machine.spawn(), machine.spawn());
            hook.call(&acquire("hook"));
            rival.begin(&rivals_call);
            if (0..steps).any(|_| rival.step().is_some()) {
                break;
            }
            hook.call(&json!(["hand_on_inflight_locks"]));
            drop(hook);
            assert_eq!(rival.finish().value, refusal, "frozen after {steps} steps");
        }
    }
}

#[test]
fn a_hook_frozen_at_any_point_of_its_exit_leaves_a_successors_lock_alone() {
    for steps in 0.. {
        let machine = Machine::new(0);
        let (path, mut hook, mut successor) = (lock_path(&machine), machine.spawn(), machine.spawn());
        hook.call(&acquire("hook"));
        hook.begin(&json!(["hand_on_inflight_locks"]));
        if (0..steps).any(|_| hook.step().is_some()) {
            break;
        }
        machine.spawn().call(&json!(["release_inflight_lock", path]));
        assert_eq!(successor.call(&acquire("successor")), "acquired");
        let theirs = machine.read(&path);
        hook.finish();
        assert_eq!(machine.read(&path), theirs, "frozen after {steps} steps");
    }
}

#[test]
fn a_handed_lock_lasts_from_when_it_was_taken() {
    for platform in ["linux", "darwin", "win32"] {
        let machine = Machine::new(0);
        machine.world().place = Place { platform, ..Place::LINUX };
        let mut hook = machine.spawn();
        hook.call(&acquire("hook"));
        machine.wait(TTL_MS);
        hook.call(&json!(["hand_on_inflight_locks"]));
        drop(hook);
        assert_eq!(machine.spawn().call(&acquire("rival")), "in-flight", "{platform}");
        machine.wait(1);
        assert_eq!(machine.spawn().call(&acquire("rival")), "recovered", "{platform}");
    }
}

#[test]
fn a_hook_killed_at_any_point_of_its_exit_leaves_a_whole_lock() {
    for steps in 0.. {
        let machine = Machine::new(0);
        let mut hook = machine.spawn();
        hook.call(&acquire("hook"));
        hook.begin(&json!(["hand_on_inflight_locks"]));
        let has_ended = (0..steps).any(|_| hook.step().is_some());
        drop(hook);
        let lock = &machine.spawn().call(&json!(["list_inflight", DIR]))[0];
        assert_eq!((&lock["file"], lock["ttlMs"].as_f64()), (&json!("hook"), Some(TTL_MS as f64)));
        if has_ended {
            assert_eq!(lock["holder"], "unknown");
            break;
        }
    }
}

#[test]
fn a_lock_is_handed_on_in_a_sandbox_and_through_transient_errors() {
    let transient = (0..40).map(|op| (op, Fault::Once(Code::Stale)));
    for (op, fault) in transient.chain([(0, Fault::NoMoves), (0, Fault::Short)]) {
        let machine = Machine::new(0);
        let mut hook = machine.spawn();
        hook.call(&acquire("hook"));
        hook.inject(op, fault);
        hook.call(&json!(["hand_on_inflight_locks"]));
        drop(hook);
        assert_eq!(machine.spawn().call(&acquire("rival")), "in-flight", "{fault:?} at op {op}");
    }
}
