//! The names of claims and temporary files: `<label>.<time>.<domain>.<pid>.<start>.<thread>.<random>`.
//!
//! A name says who made it, so anyone can clear what a dead process left. No name is used twice, so
//! no one can remove a newer one by mistake. Releases must understand each other's: see docs/format.md.

use std::fmt;

use super::evidence::{Claimant, HeldBy};
use super::verdict::Verdict;
use crate::sys::{Domain, Entry, Io, Owner, path};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub(crate) label: String,
    /// When its owner began to wait, in epoch milliseconds.
    pub(crate) time: u64,
    pub(crate) owner: Owner,
    pub(crate) random: u32,
}

impl Tag {
    pub(crate) fn new(io: &Io, label: &str, time: u64) -> Self {
        Self { label: label.to_owned(), time, owner: io.me(), random: io.random() }
    }

    pub(crate) fn of(entry: &Entry) -> Option<Self> {
        let mut parts = entry.name.split('.');
        let (label, time) = (parts.next()?.to_owned(), parts.next()?.parse().ok()?);
        let (domain, pid) = (Domain::parse(parts.next()?)?, parts.next()?.parse().ok()?);
        let owner =
            Owner { domain, pid, start: parts.next()?.parse().ok()?, thread: parts.next()?.parse().ok()? };
        let random = u32::from_str_radix(parts.next()?, 16).ok()?;
        parts.next().is_none().then_some(Self { label, time, owner, random })
    }

    /// Whether the two differ in nothing but their label.
    pub(crate) fn is_same_wait(&self, other: &Self) -> bool {
        (self.time, self.owner, self.random) == (other.time, other.owner, other.random)
    }

    /// Whether this one comes before `other` in a queue. Every process gives the same answer.
    pub(crate) fn is_older_than(&self, other: &Self) -> bool {
        self.queue_order() < other.queue_order()
    }

    /// Whether its owner is proven dead, by the name alone.
    pub(crate) async fn is_dead(&self, io: &Io) -> bool {
        let suspect =
            Claimant { owner: self.owner, held_by: HeldBy::Thread, seen_ms: self.time as f64, witness: None };
        suspect.verdict(io).await == Verdict::Dead
    }

    pub(crate) fn queue_order(&self) -> (u64, u32, u32) {
        (self.time, self.random, self.owner.pid)
    }

    pub(crate) fn path(&self, folder: &str) -> String {
        path::join(folder, &self.to_string())
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Owner { domain, pid, start, thread } = self.owner;
        write!(out, "{}.{}.{domain}.{pid}.{start}.{thread}.{:08x}", self.label, self.time, self.random)
    }
}
