//! Runs processes side by side in an order that a seed decides, and freezes and kills them on the way.

use codex_pair_sim::{Machine, Place, Process};
use fastrand::Rng;
use serde_json::Value;

/// One call, with the scheduler's ticks at which it began and ended.
#[derive(Clone, Debug)]
pub struct Event {
    pub process: usize,
    pub call: Value,
    pub began: usize,
    /// The tick and the value, unless its process was killed first.
    pub ended: Option<(usize, Value)>,
    pub was_frozen: bool,
}

/// What the call gave, or `null` if its process was killed first.
pub fn value(event: &Event) -> &Value {
    event.ended.as_ref().map_or(&Value::Null, |(_, value)| value)
}

/// Events for a failure's message, one to a line.
pub fn list(events: &[Event]) -> String {
    let line = |Event { process, call, began, ended, was_frozen }: &Event| {
        let end = ended.as_ref().map_or("killed".to_owned(), |(tick, value)| format!("{tick}: {value}"));
        format!(
            "\nprocess {process}{} {call} from {began} to {end}",
            if *was_frozen { " (frozen)" } else { "" }
        )
    };
    events.iter().map(line).collect()
}

/// Gives a process's next call from its earlier ones, or `None` when it is to exit.
pub type Script<'a> = &'a mut dyn FnMut(&mut Rng, &[&Event]) -> Option<Value>;

/// Everything that happened, and the tick at which each process died.
pub struct History {
    pub events: Vec<Event>,
    pub died: Vec<usize>,
}

struct Runner {
    process: Option<Process>,
    frozen_until: u64,
    event: usize,
}

/// Runs `test` for many seeds, or for the one in `SIM_SEED`. A failure names its seed.
pub fn for_seeds(title: &str, count: u64, test: impl Fn(u64) + std::panic::RefUnwindSafe) {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let seeds = number("SIM_SEED").map_or(0..count * number("SIM_SCALE").unwrap_or(1), |seed| seed..seed + 1);
    for seed in seeds.clone() {
        assert!(
            std::panic::catch_unwind(|| test(seed)).is_ok(),
            "{title} failed: run it again with SIM_SEED={seed}"
        );
    }
    eprintln!("{title}: {} schedules", seeds.count());
}

/// Runs two to four processes until each has exited or been killed. A third of the seeds disturb nobody.
pub fn run(machine: &Machine, seed: u64, script: Script<'_>) -> History {
    run_in(machine, seed, &[Place::LINUX], script)
}

/// [`run`], with the processes in `places` by turns.
pub fn run_in(machine: &Machine, seed: u64, places: &[Place], script: Script<'_>) -> History {
    let mut random = Rng::with_seed(seed);
    let spawn =
        |at| Runner { process: Some(machine.spawn_in(places[at % places.len()])), frozen_until: 0, event: 0 };
    let mut runners: Vec<Runner> = (0..random.usize(2..=4)).map(spawn).collect();
    let mut history = History { events: Vec::new(), died: vec![0; runners.len()] };
    let (disturbs, switch_odds) = (!seed.is_multiple_of(3), random.u32(1..12));
    let mut current = 0;
    for tick in 0.. {
        let ready_at = |runner: &Runner| Some(runner.process.as_ref()?.wakes_at().max(runner.frozen_until));
        let Some(earliest) = runners.iter().filter_map(ready_at).min() else { break };
        machine.wait(earliest.saturating_sub(machine.now()) + u64::from(random.u32(..8) == 0));
        let is_ready = |index: &usize| ready_at(&runners[*index]).is_some_and(|at| at <= machine.now());
        if !is_ready(&current) || random.u32(..switch_odds) == 0 {
            current =
                random.choice((0..runners.len()).filter(is_ready).collect::<Vec<_>>()).expect("one is ready");
        }
        let runner = &mut runners[current];
        let process = runner.process.as_mut().expect("it lives");
        let mut dies = false;
        if !process.is_busy() {
            let own: Vec<&Event> = history.events.iter().filter(|event| event.process == current).collect();
            let next = script(&mut random, &own);
            dies = next.is_none();
            if let Some(call) = next {
                process.begin(&call);
                runner.event = history.events.len();
                history.events.push(Event {
                    process: current,
                    call,
                    began: tick,
                    ended: None,
                    was_frozen: false,
                });
            }
        } else if disturbs && random.u32(..400) == 0 {
            dies = true;
        } else if disturbs && random.u32(..100) == 0 {
            runner.frozen_until = machine.now() + random.u64(500..if places.len() > 1 { 9000 } else { 4000 });
            history.events[runner.event].was_frozen = true;
        } else if let Some(outcome) = process.step() {
            history.events[runner.event].ended = Some((tick, outcome.value));
        }
        if dies {
            runner.process = None;
            history.died[current] = tick;
        }
    }
    history
}
