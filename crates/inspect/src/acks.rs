//! From a hash as a person types it to the concern that they mean, and back.

use std::collections::BTreeSet;

use codex_pair_core::state::log::Entries;
use codex_pair_core::state::{Project, acks};
use codex_pair_core::sys::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::findings::{self, Collector, Concern};
use crate::plugin::entry::{Entry, Outcome};
use crate::plugin::gate;

/// What a typed hash stands for.
#[derive(Serialize, TS)]
#[serde(tag = "is", rename_all = "camelCase")]
#[allow(missing_docs, reason = "each variant says what its field holds")]
pub enum Resolution {
    /// This concern, and no other.
    Unique { concern: Concern },
    /// Any of these.
    Ambiguous { candidates: Vec<Concern> },
    /// No finding. `lookalikes` are the open ones that have it as their repetition hash, which is easily mistaken for the gate's.
    Unknown { lookalikes: Vec<Concern> },
}

/// Finds the concern whose hash starts with `typed`, in nested projects too. An open one goes before one that
/// is acknowledged.
pub async fn resolve(project: &Project<'_>, typed: &str) -> Result<Resolution> {
    let (prefix, mut concerns) = (gate::bare_hash(typed), findings::read(project, None).await?.concerns);
    // A review may say one thing twice.
    let mut seen = BTreeSet::new();
    concerns
        .retain(|concern| !prefix.is_empty() && seen.insert((concern.project.clone(), concern.hash.clone())));
    let (mut candidates, mut others): (Vec<_>, Vec<_>) = concerns
        .into_iter()
        .partition(|concern| concern.hash.as_ref().is_some_and(|hash| hash.starts_with(&prefix)));
    if candidates.iter().any(|concern| !concern.acknowledged) {
        candidates.retain(|concern| !concern.acknowledged);
    }
    // Files of two projects can give one hash. `--dir` reaches the inner one, and nothing else the outer.
    let own: Vec<_> = candidates.iter().filter(|it| it.project.is_none()).map(|it| it.hash.clone()).collect();
    candidates.retain(|concern| concern.project.is_none() || !own.contains(&concern.hash));
    Ok(match candidates.len() {
        0 => {
            others.retain(|concern| !concern.acknowledged && gate::repetition_hash(&concern.text) == prefix);
            Resolution::Unknown { lookalikes: others }
        }
        1 => Resolution::Unique { concern: candidates.remove(0) },
        _ => Resolution::Ambiguous { candidates },
    })
}

/// The acknowledged hashes that `typed` may stand for. An exact match goes before all prefixes.
pub async fn stored_as(project: &Project<'_>, typed: &str) -> Vec<String> {
    let (prefix, stored) = (gate::bare_hash(typed), stored(project).await);
    if let Some(exact) = stored.get(typed).or_else(|| stored.get(&prefix)) {
        return vec![exact.clone()];
    }
    stored
        .into_iter()
        .filter(|key| !prefix.is_empty() && gate::is_hash(key) && key.starts_with(&prefix))
        .collect()
}

/// The concern behind each acknowledgement, where any review in the log still has it.
pub async fn concerns(project: &Project<'_>) -> Result<Vec<Concern>> {
    let (mut missing, mut found) = (stored(project).await, Vec::new());
    let (mut log, mut collector) = (Entries::open(project).await?, Collector::new(project).await);
    while !missing.is_empty()
        && let Some(json) = log.next().await?
    {
        let entry = Entry::new(json.as_json());
        if entry.outcome().is_some_and(Outcome::is_review)
            && let Some((file, source)) = collector.file_of(&entry).await
        {
            let concerns = collector.concerns_of(&entry, &file, &source).await;
            found.extend(
                concerns
                    .into_iter()
                    .filter(|concern| concern.hash.as_ref().is_some_and(|hash| missing.remove(hash))),
            );
        }
    }
    Ok(found)
}

async fn stored(project: &Project<'_>) -> BTreeSet<String> {
    acks::read(project).await.iter().filter_map(|(hash, _)| hash.string()).collect()
}
