//! Finds the programs that a shell script would run, without running it.
//!
//! It reads Bash in one pass and builds no tree: [`grammar`] finds the commands, [`word`] undoes their
//! quoting, and [`launch`] looks through `sudo`, `bash -c` and their like. Every branch counts as taken
//! and every function as called.
//!
//! No crate fits. shlex and shell-words only split words, so they cannot distinguish `;` from `';'`.
//! brush-parser 0.4 is 587 KB of WASM by itself, which a hook would load for every command.

mod grammar;
mod launch;
mod word;

use std::borrow::Cow;
use std::cell::Cell;

/// How deep brackets, quotes and scripts within scripts may nest. It bounds the stack.
const MAX_DEPTH: usize = 100;

/// Text inside text, such as the argument of `eval`, is parsed again. To keep the time linear, all such
/// text together may be this many times as long as the script, or `MIN_REREAD_BYTES` if that is more.
const MAX_REREADS: usize = 4;
const MIN_REREAD_BYTES: usize = 1 << 20;

/// Picks a command by its [`program_name`] and its arguments.
type Wanted = fn(&[u8], Words<'_>) -> bool;

/// Whether `script` runs a `wanted` command, or `None` if it is broken or past a limit.
pub(crate) fn runs(script: &str, wanted: Wanted) -> Option<bool> {
    let budget = Cell::new(script.len().saturating_mul(MAX_REREADS).max(MIN_REREAD_BYTES));
    match Reader::new(script.as_bytes(), 0, wanted, &budget).script() {
        Ok(()) => Some(false),
        Err(Stop::Found) => Some(true),
        Err(Stop::Unreadable) => None,
    }
}

/// A program's name without its folder. If it ends in `.exe`, that is removed and the rest is lower-cased.
pub(crate) fn program_name(path: &[u8]) -> Cow<'_, [u8]> {
    let name = path.rsplit(|byte| matches!(byte, b'/' | b'\\')).next().unwrap_or(path);
    match name.split_last_chunk::<4>() {
        Some((stem, extension)) if extension.eq_ignore_ascii_case(b".exe") => {
            stem.to_ascii_lowercase().into()
        }
        _ => name.into(),
    }
}

/// The words of a command, each ended by a NUL, which no argument can hold.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a>(&'a [u8]);

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (word, rest) = self.0.split_at(self.0.iter().position(|&byte| byte == 0)?);
        self.0 = &rest[1..];
        Some(word)
    }
}

impl<'a> Words<'a> {
    fn peek(mut self) -> Option<&'a [u8]> {
        self.next()
    }

    /// The words with a space after each.
    fn joined(self) -> Vec<u8> {
        self.0.iter().map(|&byte| if byte == 0 { b' ' } else { byte }).collect()
    }
}

/// Why reading ends early.
enum Stop {
    Found,
    Unreadable,
}

type Flow<T = ()> = Result<T, Stop>;

struct Reader<'a> {
    rest: &'a [u8],
    depth: usize,
    wanted: Wanted,
    /// How many bytes may still be read again.
    budget: &'a Cell<usize>,
    /// The here-documents whose bodies start on the next line.
    heredocs: Vec<grammar::Heredoc>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a [u8], depth: usize, wanted: Wanted, budget: &'a Cell<usize>) -> Self {
        Self { rest: text, depth, wanted, budget, heredocs: Vec::new() }
    }

    /// A reader of text that was found inside this one's.
    fn reread<'b>(&'b self, text: &'b [u8]) -> Flow<Reader<'b>> {
        let left = self.budget.get().checked_sub(text.len()).filter(|_| self.depth < MAX_DEPTH);
        self.budget.set(left.ok_or(Stop::Unreadable)?);
        Ok(Reader::new(text, self.depth + 1, self.wanted, self.budget))
    }

    /// Reads one level deeper.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::Unreadable);
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }

    fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    /// The next byte. The end of the text is a syntax error here.
    fn byte(&mut self) -> Flow<u8> {
        self.rest.split_off_first().copied().ok_or(Stop::Unreadable)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    /// The text up to `end`, which is left unread, or all of it.
    fn until(&mut self, end: u8) -> &'a [u8] {
        let (text, rest) = self.rest.split_at(memchr::memchr(end, self.rest).unwrap_or(self.rest.len()));
        self.rest = rest;
        text
    }

    /// The text that was read since `start`, an earlier value of `rest`.
    fn since(&self, start: &'a [u8]) -> &'a [u8] {
        &start[..start.len() - self.rest.len()]
    }
}
