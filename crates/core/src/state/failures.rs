//! The count of reviews that have failed in a row.

use super::Project;
use super::layout::{FAILURES, Make, STATE};
use super::pause::RESOURCE;
use crate::claim::{Claim, Shape, under_claim};
use crate::json::{Json, Object, ToJson};
use crate::{Result, time};

/// This many failures in a row make a plugin pause itself.
pub const THRESHOLD: u64 = 3;

/// The count. A missing, damaged or unreadable file gives 0.
pub async fn count(project: &Project<'_>) -> u64 {
    count_in(project.io.hide(project.read_json(&project.path(FAILURES)).await).flatten().as_deref())
}

pub(super) fn count_in(file: Option<&str>) -> u64 {
    file.and_then(|text| Json::trusted(text).members().get_number("consecutive"))
        .map_or(0, |count| count as u64)
}

/// Counts one more failure, and gives the new count even where it could not be stored.
pub async fn record(project: &Project<'_>, reason: Json<'_>) -> u64 {
    let (io, path) = (project.io, project.path(FAILURES));
    if io.hide(project.folder(STATE, Make::Everything).await).is_none() {
        return count(project).await.saturating_add(1);
    }
    let mut consecutive = 1;
    let mut claim = Claim::new(project, RESOURCE, Shape::File, Make::Everything);
    let outcome = under_claim!(claim, async {
        consecutive = count_in(project.read_json(&path).await?.as_deref()).saturating_add(1);
        let body = Object::new()
            .with("v", &1u32)
            .with("consecutive", &consecutive)
            .with("lastAt", &time::iso(io.now()))
            .with("lastReason", &reason);
        claim.replace(&path, body.to_json().0.as_bytes()).await
    });
    io.hide(outcome);
    consecutive
}

/// Sets the count back to 0.
pub async fn clear(project: &Project<'_>) {
    project.io.hide_absent(try_clear(project).await);
}

async fn try_clear(project: &Project<'_>) -> Result<()> {
    let path = project.path(FAILURES);
    // Every successful review comes here, and nearly always there is nothing to clear.
    if project.io.lstat(&path).await?.is_none() {
        return Ok(());
    }
    project.folder(STATE, Make::Nothing).await?;
    let mut claim = Claim::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    under_claim!(claim, claim.remove(&path))
}
