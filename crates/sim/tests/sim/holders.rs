//! Who holds a lock, seen from other kernels, namespaces and platforms: never two, and never a dead one for good.

use codex_pair_sim::{Machine, Place, Process, Procfs, START_MS};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::scheduler::{for_seeds, list, run_in, value};
use crate::schedules::assert_exclusive;
use crate::{CLAIMS, DIR, FILE, OTHER_KERNEL, lock};

const LINUX: Place = Place::LINUX;
const SANDBOX: Place = Place { namespace: 1, ..LINUX };
const WEAK_SANDBOX: Place = Place { namespace: 2, procfs: Procfs::Outer, ..LINUX };
const WITHOUT_PROC: Place = Place { procfs: Procfs::Missing, ..LINUX };

const PLACES: [Place; 14] = [
    LINUX,
    Place { host: "renamed", ..LINUX },
    Place { time_offset: 500, ..LINUX },
    WITHOUT_PROC,
    Place { namespace: 4, ..WITHOUT_PROC },
    SANDBOX,
    WEAK_SANDBOX,
    Place { namespace: 3, ..WEAK_SANDBOX },
    OTHER_KERNEL,
    Place::MAC,
    Place { host: "renamed", ..Place::MAC },
    Place { host: "desktop", ..Place::WINDOWS },
    // Other machines of the same kind, on a shared folder.
    Place { host: "other mac", kernel: 7, ..Place::MAC },
    Place { host: "other desktop", kernel: 8, ..Place::WINDOWS },
];

const fn on_wasm(place: Place) -> Place {
    Place { wasm: true, ..place }
}

fn acquire(options: Value) -> Value {
    json!(["acquire_lock", FILE, lock(options)])
}

fn lease(timeout_ms: u64) -> Value {
    acquire(json!({ "kind": "lease", "timeout_ms": timeout_ms }))
}

fn commit(held: &Value, text: &str) -> Value {
    json!(["write_file_atomic", FILE, text, { "fence": held["claim"] }])
}

fn review() -> Value {
    json!(["try_acquire_inflight_lock", DIR, "a.ts", "0", 600_000])
}

fn gets(process: &mut Process, call: &Value) -> bool {
    process.call(call)["id"].is_number()
}

fn some_places(seed: u64) -> Vec<Place> {
    let mut random = Rng::with_seed(!seed);
    let mut place = |_| Place { wasm: random.bool(), reuses_pids: true, ..random.choice(PLACES).unwrap() };
    (0..5).map(&mut place).collect()
}

#[test]
fn a_live_holder_is_taken_for_dead_from_nowhere() {
    let everywhere = || PLACES.into_iter().flat_map(|place| [place, on_wasm(place)]);
    for (there, here) in everywhere().flat_map(|there| everywhere().map(move |here| (there, here))) {
        let machine = Machine::new(0);
        drop([machine.spawn_in(there), machine.spawn_in(there)]);
        let (mut holder, mut waiter) = (machine.spawn_in(there), machine.spawn_in(here));
        assert!(gets(&mut holder, &acquire(json!({}))) && holder.call(&review()) == "acquired");
        machine.wait(60_000);
        assert!(!gets(&mut waiter, &acquire(json!({}))), "{there:?} from {here:?}");
        assert_eq!(waiter.call(&review()), "in-flight", "{there:?} from {here:?}");
    }
}

#[test]
fn a_dead_holder_is_known_at_once_wherever_there_is_proof() {
    let reusing = |place| Place { reuses_pids: true, ..place };
    let rebooted = Place { booted_ms: START_MS + 1, ..OTHER_KERNEL };
    for (there, here, is_proven) in [
        // A witness.
        (SANDBOX, LINUX, true),
        (WEAK_SANDBOX, SANDBOX, true),
        (Place::MAC, on_wasm(reusing(Place::MAC)), true),
        (Place::MAC, Place { host: "renamed", ..Place::MAC }, false),
        (on_wasm(Place::MAC), reusing(Place::MAC), true),
        (on_wasm(SANDBOX), LINUX, false),
        (SANDBOX, on_wasm(LINUX), false),
        (LINUX, Place::MAC, false),
        // The pid.
        (on_wasm(Place { host: "renamed", ..LINUX }), on_wasm(LINUX), true),
        (on_wasm(LINUX), reusing(LINUX), true),
        (on_wasm(WEAK_SANDBOX), on_wasm(WEAK_SANDBOX), true),
        (WITHOUT_PROC, WITHOUT_PROC, false),
        // A reboot.
        (LINUX, rebooted, true),
        (LINUX, OTHER_KERNEL, false),
        (LINUX, Place { host: "renamed", ..rebooted }, false),
    ] {
        let machine = Machine::new(0);
        let mut holder = machine.spawn_in(there);
        assert!(gets(&mut holder, &acquire(json!({}))) && holder.call(&review()) == "acquired");
        drop(holder);
        machine.wait(10);
        let mut next = machine.spawn_in(here);
        let listed = next.call(&json!(["lock_holders", FILE]));
        assert_eq!(listed[0]["holder"], if is_proven { json!(null) } else { json!("unknown") });
        assert_eq!(gets(&mut next, &acquire(json!({}))), is_proven, "{there:?} from {here:?}");
        assert_eq!(next.call(&review()) == "recovered", is_proven, "{there:?} from {here:?}");
    }
}

#[test]
fn without_proof_a_lease_lasts_five_seconds_from_its_renewal_and_any_other_claim_until_it_is_stale() {
    for (first, asks_after, next, free_after) in [
        (lease(0), 0, acquire(json!({ "timeout_ms": 60_000 })), Some(5000)),
        (acquire(json!({})), 0, acquire(json!({ "timeout_ms": 60_000, "stale_ms": 3000 })), Some(3000)),
        (acquire(json!({})), 0, lease(60_000), None),
        (acquire(json!({})), 595_000, lease(10_000), Some(600_000)),
        (acquire(json!({})), 700_000, lease(2000), Some(701_500)),
        (acquire(json!({})), 700_000, acquire(json!({ "timeout_ms": 9000, "stale_ms": 1e300 })), None),
    ] {
        let machine = Machine::new(0);
        let (mut holder, mut waiter) = (machine.spawn_in(OTHER_KERNEL), machine.spawn());
        let held = holder.call(&first);
        machine.wait(2500);
        holder.call(&json!(["renew_lock", held["claim"]]));
        let renewed = machine.now();
        machine.wait(asks_after);
        let waited = gets(&mut waiter, &next).then(|| (machine.now() - renewed) / 100 * 100);
        assert_eq!(waited, free_after);
    }
}

#[test]
fn a_claim_that_aged_while_its_machine_slept_stays_if_it_is_renewed_in_time() {
    // The waiter sleeps too, at any step of its wait.
    for (steps_before_sleep, renews) in (1..40).flat_map(|steps| [(steps, true), (steps, false)]) {
        let machine = Machine::new(0);
        let (mut holder, mut waiter) = (machine.spawn_in(OTHER_KERNEL), machine.spawn());
        let renew = json!(["renew_lock", holder.call(&acquire(json!({})))["claim"]]);
        waiter.begin(&acquire(json!({ "timeout_ms": 3_602_000 })));
        assert!((0..steps_before_sleep).all(|_| waiter.step().is_none()));
        machine.wait(3_600_000);
        let woke = machine.now();
        while machine.now() < woke + 900 {
            assert!(waiter.step().is_none(), "evicted at once, after {steps_before_sleep} steps");
        }
        if renews {
            assert_eq!(holder.call(&renew), json!(null));
        }
        assert_eq!(waiter.finish().value["id"].is_number(), !renews, "after {steps_before_sleep} steps");
    }
}

#[test]
fn a_copy_of_a_released_claim_holds_nothing_where_there_are_witnesses() {
    for place in [LINUX, Place::MAC, on_wasm(Place::WINDOWS)] {
        let machine = Machine::new(0);
        let mut holder = machine.spawn_in(place);
        for asks_itself in [false, true] {
            let held = holder.call(&acquire(json!({})));
            let claim = held["claim"].as_str().unwrap();
            let content = machine.read(claim).unwrap();
            holder.call(&json!(["release_lock", held["id"]]));
            machine.write(claim, content);
            let asker = if asks_itself { &mut holder } else { &mut machine.spawn_in(place) };
            assert!(gets(asker, &acquire(json!({}))), "{place:?}");
        }
    }
}

#[test]
fn a_holder_that_is_proven_alive_keeps_even_a_stale_lease() {
    for there in [LINUX, SANDBOX] {
        let machine = Machine::new(0);
        let mut holder = machine.spawn_in(there);
        holder.call(&lease(0));
        assert!(!gets(&mut machine.spawn(), &acquire(json!({ "timeout_ms": 9000, "stale_ms": 0 }))));
    }
}

#[test]
fn a_holder_that_loses_its_lease_at_any_step_of_its_commit_overwrites_nothing() {
    for is_cleaned in [false, true] {
        let mut compromised = 0;
        for steps in 0.. {
            let machine = Machine::new(0);
            machine.write(FILE, "old");
            let (mut slow, mut next) = (machine.spawn_in(OTHER_KERNEL), machine.spawn());
            let held = slow.call(&lease(0));
            slow.begin(&commit(&held, "slow"));
            if (0..steps).any(|_| slow.step().is_some()) {
                break;
            }
            if is_cleaned {
                machine.world().disk.remove(CLAIMS);
            }
            assert!(gets(&mut next, &lease(6000)));
            let seen = machine.read(FILE).unwrap();
            let is_refused = slow.finish().value == json!({ "error": "ECOMPROMISED" });
            assert_eq!(
                (machine.read(FILE).unwrap(), is_refused),
                (seen.clone(), seen == "old"),
                "after {steps} steps"
            );
            compromised += u32::from(is_refused);
        }
        assert!(compromised > 5);
    }
}

#[test]
fn a_wait_takes_its_time_however_the_clock_is_set() {
    for shift_ms in [-3_600_000, 3_600_000] {
        let machine = Machine::new(0);
        let (mut holder, mut waiter) = (machine.spawn(), machine.spawn());
        holder.call(&acquire(json!({})));
        waiter.begin(&acquire(json!({ "timeout_ms": 1000 })));
        while machine.now() < START_MS + 500 {
            waiter.step();
        }
        machine.world().clock_shift_ms = shift_ms;
        assert_eq!(
            (&waiter.finish().value["error"], machine.now()),
            (&json!("ELOCKTIMEOUT"), START_MS + 1000)
        );
    }
}

#[test]
fn callers_in_any_places_never_hold_together() {
    for_seeds("locks in places", 1500, |seed| {
        let machine = Machine::new(seed);
        let history = run_in(&machine, seed, &some_places(seed), &mut |_, own| match own.len() {
            9 => None,
            calls if calls % 3 == 0 => Some(acquire(json!({ "timeout_ms": 300 }))),
            calls if calls % 3 == 1 => Some(json!(["write_file_atomic", FILE, "work"])),
            calls => Some(json!(["release_lock", value(own[calls - 2])["id"].as_u64().unwrap_or(0)])),
        });
        assert_exclusive(&history, |event| value(event)["id"].is_number().then_some(false));
    });
}

#[test]
fn updates_in_any_places_lose_nothing_and_the_dead_block_for_five_seconds_at_most() {
    for_seeds("leases in places", 1000, |seed| {
        let (machine, places) = (Machine::new(seed), some_places(seed));
        machine.write(FILE, "0");
        let history = run_in(&machine, seed, &places, &mut |_, own| {
            let held = || value(own[own.len() / 4 * 4]);
            Some(match own.len() {
                12 => return None,
                calls if calls % 4 == 0 => lease(60_000),
                calls if calls % 4 == 1 => json!(["read_document", FILE, "throw"]),
                calls if calls % 4 == 2 => {
                    commit(held(), &(value(own[calls - 1]).as_str()?.parse::<u64>().ok()? + 1).to_string())
                }
                _ => json!(["release_lock", held()["id"]]),
            })
        });
        let commits = || history.events.iter().filter(|event| event.call[0] == "write_file_atomic");
        let resolved = commits().filter(|event| event.ended.is_some() && value(event).is_null()).count();
        let killed = commits().filter(|event| event.ended.is_none()).count();
        let stored: usize = machine.read(FILE).unwrap().parse().unwrap();
        assert!((resolved..=resolved + killed).contains(&stored), "{stored}: {}", list(&history.events));
        assert!(gets(&mut machine.spawn_in(places[4]), &lease(5000)), "blocked: {}", list(&history.events));
    });
}

#[test]
fn appends_in_any_places_lose_no_line() {
    for_seeds("appends in places", 500, |seed| {
        let machine = Machine::new(seed);
        machine.write(FILE, "old\n".repeat(500));
        let options = lock(json!({ "kind": "lease", "timeout_ms": 60_000 }));
        let history = run_in(&machine, seed, &some_places(seed), &mut |random, own| {
            let line = format!("{:016x}", random.u64(..));
            (own.len() < 3).then(|| json!(["append_line", FILE, line, { "max_bytes": 2050 }, options]))
        });
        let text = machine.read(FILE).unwrap();
        for event in history.events.iter().filter(|event| event.ended.is_some()) {
            assert!(value(event).is_null() && text.contains(event.call[2].as_str().unwrap()), "{event:?}");
        }
    });
}

#[test]
fn a_dead_review_takes_its_marker_with_it_but_not_a_newer_one() {
    for (is_newer, left) in [(false, 0), (true, 1)] {
        let machine = Machine::new(0);
        let name = machine.spawn().call(&json!(["inflight_name", "a.ts"]));
        let mark = || {
            machine.write(&format!("/p/.codex-pair/state/reviewing/{}.json", name.as_str().unwrap()), "{}");
        };
        mark();
        machine.spawn().call(&review());
        machine.wait(1);
        is_newer.then(mark);
        assert_eq!(machine.spawn().call(&json!(["sweep_inflight", DIR])), 1);
        assert_eq!(machine.world().disk.paths("/p/.codex-pair/state/reviewing").len(), left);
    }
}
