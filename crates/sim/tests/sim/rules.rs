//! Single rules that need a disk of a certain kind.

use codex_pair_core::format::Encoding;
use codex_pair_core::sys::Code;
use codex_pair_sim::{Fault, Machine, Place};
use serde_json::json;

use crate::{DIR, FAILURES, FILE, LOCKS, LOG, PAUSED, full_log, lock, scenarios};

#[test]
fn the_simulator_conforms() {
    let machine = Machine::new(0);
    machine.world().disk.symlink("/d/link", "target");
    let report = machine.spawn().call(&json!(["conformance", "/d"]));
    assert_eq!(report["failures"], json!([]));
}

#[test]
fn nothing_is_written_through_a_link() {
    let linked = [
        "log.jsonl",
        "cache",
        "cache/a0",
        "state",
        "state/locks",
        "state/acks",
        "state/inflight",
        "state/repetitions",
    ];
    for scenario in
        scenarios::all().iter().filter(|scenario| scenario.call[1].as_str().unwrap().starts_with(DIR))
    {
        for place in linked {
            let (machine, link) = (scenario.machine(0), format!("/p/.codex-pair/{place}"));
            let contents = |folder: &str| -> Vec<_> {
                let paths = machine.world().disk.paths(folder);
                paths.into_iter().map(|path| (machine.read(&path), path)).collect()
            };
            // What was in that place moves outside, so that there is something to replace or delete.
            machine.write(if place == "log.jsonl" { "/outside/it" } else { "/outside/it/mine" }, full_log());
            for (text, path) in contents(&link) {
                text.into_iter().for_each(|text| machine.write(&path.replace(&link, "/outside/it"), text));
            }
            machine.world().disk.symlink(&link, "/outside/it");
            let before = contents("/outside");
            let mut process = machine.spawn();
            process.begin(&scenario.call);
            while process.step().is_none() {
                assert!(
                    machine.world().disk.paths("/outside").len() == before.len(),
                    "{} through {place}",
                    scenario.name
                );
            }
            assert!(contents("/outside") == before, "{} through {place}", scenario.name);
        }
    }
}

#[test]
fn what_cannot_be_read_is_not_taken_for_absent() {
    let machine = Machine::new(0);
    machine.write(PAUSED, r#"{"kind":"quota","reason":"r"}"#);
    machine.write(FAILURES, r#"{"consecutive":2}"#);
    let mut process = machine.spawn();
    process.inject(0, Fault::Always("read", Code::Io));
    assert_eq!(
        process.call(&json!(["read_pause_info", DIR])),
        json!({ "manual": true, "unreadable": "EIO" })
    );
    assert_eq!(process.call(&json!(["clear_auto_pause", DIR])), false);
    process.call(&json!(["record_review_failure", DIR, "0"]));
    assert_eq!(machine.read(FAILURES).unwrap(), r#"{"consecutive":2}"#);
    process.inject(0, Fault::Always("stat", Code::Access));
    assert_eq!(process.call(&json!(["is_paused", DIR])), true);
}

#[test]
fn a_full_disk_does_not_keep_a_project_paused() {
    for fault in
        [Fault::DiskFull, Fault::Always("rename", Code::NoSpace), Fault::Always("rename", Code::Quota)]
    {
        let machine = Machine::new(0);
        machine.write(PAUSED, "");
        let mut process = machine.spawn();
        process.inject(0, fault);
        assert_eq!((process.call(&json!(["resume", DIR])), machine.read(PAUSED)), (json!(true), None));
    }
}

#[test]
fn without_hard_links_a_pause_is_still_written_once() {
    let machine = Machine::new(0);
    let mut process = machine.spawn();
    process.inject(0, Fault::Always("link", Code::NotPermitted));
    let pause = json!(["write_auto_pause", DIR, { "kind": "\"quota\"", "reason": "\"r\"" }]);
    assert_eq!([process.call(&pause), process.call(&pause)], [true, false]);
    assert_eq!(process.call(&json!(["read_pause_info", DIR]))["reason"], "r");
}

#[test]
fn every_write_works_on_windows_which_replaces_no_open_file() {
    for scenario in scenarios::all() {
        let machine = scenario.machine_in(Place::WINDOWS, 0);
        let mut process = machine.spawn();
        process.call(&scenario.call);
        assert_eq!(scenario.look(&machine), scenario.after, "{}", scenario.name);
    }
}

#[test]
fn a_refused_rename_passes_on_windows_alone() {
    for windows in [false, true] {
        let machine = Machine::new(0);
        machine.world().place = if windows { Place::WINDOWS } else { Place::LINUX };
        let mut process = machine.spawn();
        process.inject(0, Fault::Always("rename", Code::NotPermitted));
        process.begin(&json!(["write_file_atomic", "/file", "new"]));
        let mut outcome = None;
        while outcome.is_none() && process.wakes_at() <= machine.now() {
            outcome = process.step();
        }
        process.heal();
        let value = outcome.unwrap_or_else(|| process.finish()).value;
        assert_eq!(value, if windows { json!(null) } else { json!({ "error": "EPERM" }) });
    }
}

#[test]
fn a_mount_that_refuses_rename_is_written_in_place() {
    for (fault, old) in
        [(Fault::Always("rename", Code::CrossDevice), None), (Fault::MountPoint(FILE), Some("much longer"))]
    {
        let machine = Machine::new(0);
        old.into_iter().for_each(|old| machine.write(FILE, old));
        let mut process = machine.spawn();
        process.inject(0, fault);
        process.begin(&json!(["write_file_atomic", FILE, "new"]));
        let outcome = process.finish();
        assert!(outcome.value.is_null() && outcome.log[0].contains("written in place"), "{outcome:?}");
        assert_eq!(machine.read(FILE).unwrap(), "new");
        assert_eq!(machine.world().disk.paths("/d"), [FILE]);
    }
}

#[test]
fn a_mount_that_refuses_rename_is_trimmed_in_place() {
    let machine = Machine::new(0);
    machine.write(FILE, "one\ntwo\nsix\n");
    let mut process = machine.spawn();
    process.inject(0, Fault::MountPoint(FILE));
    let append = json!(["append_line", FILE, "ten", { "max_bytes": 12 }, lock(json!({}))]);
    assert_eq!(process.call(&append), json!(null));
    assert_eq!(machine.read(FILE).unwrap(), "six\nten\n");
}

#[test]
fn a_busy_file_that_is_no_mount_point_is_not_written_in_place() {
    for (place, patience_ms) in [(Place::LINUX, 0..200), (Place::WINDOWS, 2000..2400)] {
        let machine = Machine::new(0);
        machine.write(FILE, "old");
        let (mut process, began) = (machine.spawn_in(place), machine.now());
        process.inject(0, Fault::Always("rename", Code::Busy));
        assert_eq!(process.call(&json!(["write_file_atomic", FILE, "new"]))["error"], "EBUSY");
        assert_eq!((machine.read(FILE).unwrap(), machine.world().disk.paths("/d").len()), ("old".into(), 1));
        assert!(patience_ms.contains(&(machine.now() - began)));
    }
}

#[test]
fn windows_outlasts_a_scanner_even_past_the_claims_eviction() {
    for syscall in ["rename", "lstat"] {
        let machine = Machine::new(0);
        let [mut slow, mut other] = [(); 2].map(|()| machine.spawn_in(Place::WINDOWS));
        let (record, began) = (json!(["record_review_failure", DIR, "0"]), machine.now());
        slow.inject(0, Fault::Always(syscall, Code::NotPermitted));
        slow.begin(&record);
        while machine.now() < began + 1500 {
            assert!(slow.step().is_none());
        }
        assert_eq!(other.call(&record), 1);
        slow.heal();
        assert_eq!((slow.finish().value, other.call(&record)), (json!(2), json!(3)));
    }
}

#[test]
fn a_flush_that_is_refused_is_no_failure_and_one_that_fails_is() {
    for code in [Code::Invalid, Code::Unsupported, Code::NotTerminal, Code::Access, Code::Io] {
        let mut process = Machine::new(0).spawn();
        process.inject(0, Fault::Always("fsync", code));
        assert_eq!(process.call(&json!(["write_file_atomic", FILE, "new"])).is_null(), code != Code::Io);
    }
}

#[test]
fn verify_writes_twice_and_then_fails() {
    for (sabotages, expected) in [(1, json!(null)), (2, json!({ "error": "EIO" }))] {
        let (machine, mut left) = (Machine::new(0), sabotages);
        let mut process = machine.spawn();
        process.begin(&json!(["write_file_atomic", "/file", "new", { "verify": true }]));
        let outcome = (0..100).find_map(|_| {
            if left > 0 && machine.read("/file").as_deref() == Some("new") {
                machine.write("/file", "new and more");
                left -= 1;
            }
            process.step()
        });
        assert_eq!(outcome.unwrap().value, expected);
    }
}

#[test]
fn a_log_rotates_only_past_both_limits() {
    let (log, line) = (full_log(), "{}\n");
    let size = log.len() + line.len();
    for (max_bytes, lines) in [(size, 1001), (size - 1, 1000)] {
        for appends in [true, false] {
            let machine = Machine::new(0);
            machine.write(LOG, if appends { log.clone() } else { log.clone() + line });
            let call = if appends {
                json!(["append_log", DIR, {}, max_bytes])
            } else {
                json!(["rotate_log_if_needed", LOG, max_bytes])
            };
            machine.spawn().call(&call);
            assert_eq!(machine.read(LOG).unwrap().lines().count(), lines);
        }
    }
}

#[test]
fn a_pause_ends_with_its_own_limit_or_with_an_update() {
    let mut process = Machine::new(0).spawn();
    let mut why = |kind, version, now| {
        process.call(&json!(["why_resume", {
            "kind": kind, "plugin_version": "1", "current_version": version,
            "at": 100, "now": now, "quota_ttl": 10, "failures_ttl": 20,
        }]))
    };
    assert_eq!([why("quota", "2", 109), why("quota", "1", 110)], [json!(null), json!("ttl-expired")]);
    assert_eq!([why("failures", "1", 119), why("failures", "1", 120)], [json!(null), json!("ttl-expired")]);
    assert_eq!([why("failures", "2", 100), why("other", "2", 999)], [json!("plugin-updated"), json!(null)]);
}

#[test]
fn only_the_pause_that_the_caller_judged_is_cleared() {
    let machine = Machine::new(0);
    let mut process = machine.spawn();
    for (stored, judged, cleared) in [
        (json!({ "kind": "quota", "reason": "", "at": "t" }), json!({ "kind": "quota", "at": "t" }), true),
        (json!({ "kind": "quota", "reason": "", "at": "t" }), json!({ "kind": "quota", "at": "u" }), false),
        (json!({ "kind": "quota", "reason": "", "at": "t" }), json!({ "kind": "quota" }), false),
        (json!({ "kind": "failures", "reason": "" }), json!({ "kind": "failures" }), true),
        (json!({ "kind": "quota" }), json!(null), false),
    ] {
        machine.write(PAUSED, stored.to_string());
        assert_eq!(process.call(&json!(["clear_auto_pause", DIR, judged])), cleared);
        assert_eq!(process.call(&json!(["is_paused", DIR])), !cleared);
    }
}

#[test]
fn an_inflight_lock_lasts_its_ttl_or_until_its_own_holder_releases_it() {
    let machine = Machine::new(0);
    let (mut first, mut second) = (machine.spawn(), machine.spawn());
    let acquire = json!(["try_acquire_inflight_lock", DIR, "a.ts", "\"a.ts\"", 100]);
    assert_eq!(first.call(&acquire), "acquired");
    machine.wait(100);
    assert_eq!(second.call(&acquire), "in-flight");
    machine.wait(1);
    assert_eq!(second.call(&acquire), "recovered");
    let path = first.call(&json!(["list_inflight", DIR]))[0]["lockPath"].as_str().unwrap().to_owned();
    // The second holder's own file, then the bare pid that the reference module would have written for it.
    for content in [machine.read(&path).unwrap(), "2".to_owned()] {
        machine.write(&path, content);
        first.call(&json!(["release_inflight_lock", path]));
        assert!(machine.read(&path).is_some());
        second.call(&json!(["release_inflight_lock", path]));
        assert!(machine.read(&path).is_none());
    }
    first.call(&acquire);
    drop(first);
    assert_eq!(second.call(&json!(["sweep_inflight", DIR])), 1);
}

#[test]
fn an_evicted_appender_does_not_repeat_a_line_that_is_still_there() {
    let machine = Machine::new(0);
    let mut slow = machine.spawn();
    slow.begin(&json!(["append_log", DIR, [1], 1e9]));
    while machine.read(LOG).is_none_or(|log| log.is_empty()) {
        slow.step();
    }
    machine.spawn().call(&json!(["append_log", DIR, [2], 1e9]));
    slow.finish();
    assert_eq!(machine.read(LOG).unwrap(), "[1]\n[2]\n");
}

#[test]
fn a_wide_log_gets_its_next_line_on_a_line_of_its_own() {
    for old in ["{}", "{}\n"] {
        let machine = Machine::new(0);
        machine.write(LOG, Encoding::Utf16Le.encode(&format!("\u{feff}{old}")));
        machine.spawn().call(&json!(["append_log", DIR, [1], 1e9]));
        assert_eq!(machine.read(LOG).unwrap(), "{}\n[1]\n");
    }
}

#[test]
fn a_log_outside_any_project_rotates_too() {
    let machine = Machine::new(0);
    machine.write("/d/log", format!("{{}}\n{}", full_log()));
    machine.spawn().call(&json!(["rotate_log_if_needed", "/d/log", 0]));
    assert_eq!(machine.read("/d/log").unwrap(), full_log());
}

#[test]
fn a_resume_leaves_a_folder_in_the_counts_place() {
    let (machine, inside) = (Machine::new(0), format!("{FAILURES}/mine"));
    machine.write(PAUSED, "");
    machine.write(&inside, "kept");
    assert_eq!(machine.spawn().call(&json!(["resume", DIR])), true);
    assert_eq!((machine.read(PAUSED), machine.read(&inside)), (None, Some("kept".to_owned())));
}

#[test]
fn a_status_that_meets_no_writer_writes_nothing() {
    let machine = Machine::new(0);
    machine.write(PAUSED, "");
    let before = machine.world().disk.paths(DIR);
    machine.spawn().call(&json!(["read_status", DIR]));
    assert_eq!(machine.world().disk.paths(DIR), before);
}

#[test]
fn a_failed_write_without_a_claim_leaves_nothing() {
    let machine = Machine::new(0);
    machine.write(LOCKS, "a file, so that no claim can be made");
    let before = machine.world().disk.paths(DIR);
    let mut process = machine.spawn();
    process.inject(0, Fault::Always("write", Code::Io));
    process.call(&json!(["record_review_failure", DIR, "0"]));
    assert_eq!((process.heal(), machine.world().disk.paths(DIR)), (true, before));
}
