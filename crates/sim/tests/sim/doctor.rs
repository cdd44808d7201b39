//! `doctor --fix` destroys nothing, wherever it fails or stops.

use codex_pair_core::sys::Code;
use codex_pair_sim::{Fault, Machine, Names};
use serde_json::{Value, json};

use crate::{DIR, FAILURES, LOG};

/// One for each way to fix: rewritten, removed under a claim, and moved.
const DAMAGED: [(&str, &str); 3] = [
    (LOG, "{\"n\":1}\ntorn\n{\"n\":2}\n"),
    (FAILURES, "{ half a count"),
    ("/p/.codex-pair/state/acks/0123456789abcdef.json", "{ half an ack"),
];

fn fix() -> Value {
    let limits = json!({ "quota_ttl": 1, "failures_ttl": 1 });
    json!(["fix", DIR, { "bad_variables": [], "refusals": {}, "pause_limits": limits }])
}

fn damaged() -> Machine {
    let machine = Machine::new(0);
    DAMAGED.iter().for_each(|(path, content)| machine.write(path, content));
    machine.world().disk.sync();
    machine
}

/// Every damaged file is still somewhere, and another run finishes the job.
fn assert_recoverable(machine: &Machine, context: &str) {
    for is_fixed in [false, true] {
        let paths = machine.world().disk.paths("/p/.codex-pair");
        let contents: Vec<_> = paths.iter().filter_map(|path| machine.read(path)).collect();
        for (path, content) in DAMAGED {
            assert!(contents.iter().any(|kept| kept == content), "{context}: {path} is lost");
            assert!(!is_fixed || machine.read(path).as_deref() != Some(content), "{context}: {path} stays");
        }
        machine.spawn().call(&fix());
    }
    let log = machine.spawn().call(&json!(["read_log", DIR, 10]));
    assert_eq!(log["entries"], json!([{ "n": 1 }, { "n": 2 }]), "{context}");
}

#[test]
fn an_error_loses_nothing() {
    for fault in [Fault::Once(Code::Io), Fault::DiskFull, Fault::Short] {
        let points = (0..).take_while(|&op| {
            let machine = damaged();
            let mut doctor = machine.spawn();
            doctor.inject(op, fault);
            doctor.begin(&fix());
            doctor.finish();
            let was_hit = doctor.heal();
            drop(doctor);
            assert_recoverable(&machine, &format!("{fault:?} at op {op}"));
            was_hit
        });
        assert!(points.count() > 50);
    }
}

#[test]
fn a_kill_or_a_power_cut_loses_nothing() {
    for power_cut in [None, Some(Names::Lost), Some(Names::Kept)] {
        for fault in [None, Some(Fault::NoMoves)] {
            let points = (0..).take_while(|&steps| {
                let machine = damaged();
                let mut doctor = machine.spawn();
                fault.inspect(|&fault| doctor.inject(0, fault));
                doctor.begin(&fix());
                let was_running = (0..steps).all(|_| doctor.step().is_none());
                drop(doctor);
                power_cut.inspect(|&names| machine.world().disk.cut_power(names));
                assert!(was_running || power_cut.is_some() || machine.read(DAMAGED[2].0).is_none());
                assert_recoverable(&machine, &format!("{power_cut:?}, {fault:?}, after {steps} steps"));
                was_running
            });
            assert!(points.count() > 50);
        }
    }
}
