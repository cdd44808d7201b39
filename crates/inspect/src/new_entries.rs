//! Which entries of the log are new since it was last read.
//!
//! A follower keeps the log open, so after a rotation it can still read the old file to its end.
//! The new file starts with some of the old one's last lines, and goes on with what is new.
//! Entries are distinguished by their position, not their text, so identical ones all count.

use std::collections::BTreeMap;

use codex_pair_core::format::lines::to_utf8;
use codex_pair_core::format::{Encoding, JsonBuf};
use codex_pair_core::state::log::{MAX_ENTRIES, recover};
use serde::Serialize;
use ts_rs::TS;

/// What one read of the log adds to the one before.
#[derive(Debug, Default, Serialize, TS)]
pub struct NewEntries {
    /// The new entries, oldest first.
    pub entries: Vec<JsonBuf>,
    /// Whether rotations dropped all that the last read saw, so that entries may have come and gone unseen.
    pub overrun: bool,
}

/// The entries in `now` that were not in `before`. `replaced` says that they are two files.
pub fn new_entries(before: &[u8], now: &[u8], replaced: bool) -> NewEntries {
    if !replaced && now.starts_with(before) && Encoding::detect(now).0 == Encoding::Utf8 {
        // The last line may have been half written, so it is read again.
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let entries = without(entries_in(&now[line_start..]), &entries_in(&before[line_start..]));
        return NewEntries { entries, overrun: false };
    }
    let (seen, mut entries) = (entries_in(before), entries_in(now));
    let longest = seen.len().min(entries.len()).min(MAX_ENTRIES);
    if replaced && let Some(kept) = (1..=longest).rfind(|&count| seen.ends_with(&entries[..count])) {
        return NewEntries { entries: entries.split_off(kept), overrun: false };
    }
    // Someone edited the log, or a writer that takes no lock lost a line in its rotation.
    let total = entries.len();
    let entries = without(entries, &seen);
    NewEntries { overrun: !before.is_empty() && entries.len() == total && total >= MAX_ENTRIES, entries }
}

fn entries_in(bytes: &[u8]) -> Vec<JsonBuf> {
    let mut entries = Vec::new();
    for line in to_utf8(Encoding::detect(bytes).0, bytes).split(|&byte| byte == b'\n') {
        recover(line, &mut |entry| entries.push(entry.to_buf()));
    }
    entries
}

/// `entries`, less one copy for each of `seen`.
fn without(mut entries: Vec<JsonBuf>, seen: &[JsonBuf]) -> Vec<JsonBuf> {
    let mut copies = BTreeMap::new();
    for entry in seen {
        *copies.entry(entry.text()).or_insert(0usize) += 1;
    }
    entries.retain(|entry| match copies.get_mut(entry.text()) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(numbers: &[usize]) -> Vec<u8> {
        numbers.iter().flat_map(|n| format!("{{\"n\":{n}}}\n").into_bytes()).collect()
    }

    fn printed(before: &[u8], now: &[u8], replaced: bool) -> Vec<u8> {
        let NewEntries { entries, .. } = new_entries(before, now, replaced);
        entries.into_iter().flat_map(|entry| format!("{}\n", entry.text()).into_bytes()).collect()
    }

    #[test]
    fn an_entry_is_new_once_wherever_a_look_cuts_it() {
        let whole = log(&[7, 7, 7]);
        for cut in 0..=whole.len() {
            let looks = [printed(b"", &whole[..cut], false), printed(&whole[..cut], &whole, false)];
            assert_eq!(looks.concat(), whole, "cut at {cut}");
        }
    }

    #[test]
    fn any_number_of_rotations_between_two_looks_adds_just_the_new_lines() {
        // Long runs of identical lines.
        let stream: Vec<usize> = (0..2000).map(|n| n / 300).collect();
        for added in [0, 1, 2, 50, 299, 300, 301, 700] {
            let now = log(&stream[1 + added..1001 + added]);
            assert_eq!(printed(&log(&stream[..1001]), &now, true), log(&stream[1001..1001 + added]));
        }
    }

    #[test]
    fn a_rotation_keeps_no_more_than_its_share_of_identical_lines() {
        assert_eq!(printed(&log(&[7; 1500]), &log(&[7; 1002]), true), log(&[7, 7]));
    }

    #[test]
    fn a_line_that_a_rotation_lost_repeats_nothing() {
        assert_eq!(printed(&log(&[1, 2, 3, 4]), &log(&[2, 3, 5]), true), log(&[5]));
    }

    #[test]
    fn a_look_that_shares_nothing_with_the_last_may_have_missed_entries() {
        let stream: Vec<usize> = (0..2000).collect();
        let overrun = |now| new_entries(&log(&stream[..1000]), &log(now), true).overrun;
        assert!(overrun(&stream[1000..]));
        assert!(!overrun(&stream[999..1999]) && !overrun(&stream[1500..]));
    }
}
