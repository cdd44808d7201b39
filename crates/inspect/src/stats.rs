//! What the reviewer did, and how long it took.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use codex_pair_core::format::json::to_json;
use codex_pair_core::format::time;
use codex_pair_core::state::Project;
use codex_pair_core::state::log::Entries;
use codex_pair_core::sys::{Io, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::plugin::entry::{Entry, Outcome};

const TOP_FILES: usize = 5;
/// Bounds the memory. Past it the half with the fewest reviews is forgotten.
const MAX_FILES: usize = 50_000;
const DAY_MS: f64 = 86_400_000.0;

/// `totals` is what `--json` prints. The rest is for the text.
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    totals: Totals,
    with_concerns: u64,
    /// The reviews without a readable duration.
    untimed: u64,
    /// The entries with a verdict that we do not know.
    not_understood: u64,
    /// By verdict.
    failures: BTreeMap<&'static str, u64>,
    /// The local days on which anything happened, oldest first.
    days: Vec<Day>,
    damaged_lines: u64,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct Totals {
    #[serde(flatten)]
    tally: Tally,
    fallbacks: u64,
    cache_hit_rate: Option<f64>,
    median_ms: Option<f64>,
    p95_ms: Option<f64>,
    top_files: Vec<TopFile>,
}

#[derive(Default, Serialize, TS)]
struct Tally {
    reviews: u64,
    cached: u64,
    skipped: u64,
    errors: u64,
}

impl Tally {
    fn add(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Clean | Outcome::Concerns => &mut self.reviews,
            Outcome::Cached => &mut self.cached,
            Outcome::Skipped => &mut self.skipped,
            Outcome::Failed(_) => &mut self.errors,
            Outcome::Unknown => return,
        } += 1;
    }
}

#[derive(Serialize, TS)]
struct TopFile {
    file: String,
    reviews: u64,
}

#[derive(Serialize, TS)]
struct Day {
    date: String,
    #[serde(flatten)]
    tally: Tally,
    #[serde(skip)]
    end: f64,
}

/// Sums up the entries from `since` on, in epoch milliseconds.
pub async fn read(project: &Project<'_>, since: Option<f64>) -> Result<Stats> {
    let (io, mut log) = (project.io, Entries::open(project).await?);
    let (mut stats, mut days) = (Stats::default(), Calendar::default());
    let (mut durations, mut files) = (Histogram::default(), BTreeMap::new());
    while let Some(json) = log.next().await? {
        let entry = Entry::new(json.as_json());
        let Some(outcome) = entry.outcome() else { continue };
        let ended = entry.ended(io).await;
        if since.is_some() && ended < since {
            continue;
        }
        if outcome == Outcome::Unknown {
            stats.not_understood += 1;
            continue;
        }
        stats.totals.tally.add(outcome);
        stats.totals.fallbacks += u64::from(entry.fell_back());
        stats.with_concerns += u64::from(outcome == Outcome::Concerns);
        if let Some(day) = days.day_of(io, ended).await {
            day.tally.add(outcome);
        }
        if let Outcome::Failed(verdict) = outcome {
            *stats.failures.entry(verdict).or_default() += 1;
        } else if matches!(outcome, Outcome::Clean | Outcome::Concerns) {
            entry.duration_ms().into_iter().for_each(|ms| durations.add(ms));
            entry.file(project).into_iter().for_each(|file| *files.entry(file).or_default() += 1);
            if files.len() > MAX_FILES {
                files = most_reviewed(files, MAX_FILES / 2).collect();
            }
        }
    }
    let Totals { tally: Tally { reviews, cached, .. }, .. } = stats.totals;
    stats.untimed = reviews - durations.count;
    let totals = Totals {
        cache_hit_rate: (cached + reviews > 0).then(|| cached as f64 / (cached + reviews) as f64),
        median_ms: durations.median(),
        p95_ms: durations.nth((durations.count * 95).div_ceil(100)),
        top_files: most_reviewed(files, TOP_FILES).map(|(file, reviews)| TopFile { file, reviews }).collect(),
        ..stats.totals
    };
    Ok(Stats { totals, days: days.0.into_values().collect(), damaged_lines: log.damaged_lines, ..stats })
}

fn most_reviewed(files: BTreeMap<String, u64>, count: usize) -> impl Iterator<Item = (String, u64)> {
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|&(_, reviews)| Reverse(reviews));
    files.into_iter().take(count)
}

/// Counts durations by whole millisecond. Percentiles are exact, and the reviews' timeout bounds its size.
#[derive(Default)]
struct Histogram {
    counts: BTreeMap<u32, u32>,
    count: u64,
}

impl Histogram {
    fn add(&mut self, ms: f64) {
        *self.counts.entry(ms.round() as u32).or_default() += 1;
        self.count += 1;
    }

    /// The duration at `rank`, counted from 1.
    fn nth(&self, rank: u64) -> Option<f64> {
        let mut passed = 0;
        self.counts.iter().find_map(|(&ms, &count)| {
            passed += u64::from(count);
            (passed >= rank).then_some(f64::from(ms))
        })
    }

    fn median(&self) -> Option<f64> {
        Some(self.nth(self.count.div_ceil(2))?.midpoint(self.nth(self.count / 2 + 1)?))
    }
}

/// Local days, by when they start.
#[derive(Default)]
struct Calendar(BTreeMap<i64, Day>);

impl Calendar {
    async fn day_of(&mut self, io: &Io, time: Option<f64>) -> Option<&mut Day> {
        let time = time?;
        let known = self.0.range(..=time as i64).next_back().filter(|(_, day)| time < day.end);
        if let Some((&start, _)) = known {
            return self.0.get_mut(&start);
        }
        // In any zone the date is UTC's, or one next to it.
        for near in [0.0, -1.0, 1.0].map(|days| time + days * DAY_MS) {
            let ((date, start), (_, end)) = (midnight(io, near).await?, midnight(io, near + DAY_MS).await?);
            if (start..end).contains(&time) {
                return Some(self.0.entry(start as i64).or_insert(Day {
                    date,
                    tally: Tally::default(),
                    end,
                }));
            }
        }
        None
    }
}

/// The date of `time` in UTC, and when that date begins here. JavaScript reads a time without a zone as local.
async fn midnight(io: &Io, time: f64) -> Option<(String, f64)> {
    let date = time::iso(time as u64)[..10].to_owned();
    let start = time::parse(io, Some(to_json(&format!("{date}T00:00")).as_json())).await?;
    Some((date, start))
}
