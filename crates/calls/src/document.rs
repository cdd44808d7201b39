//! The calls behind `readJson` and `updateJson`.

use codex_pair_core::format::JsonBuf;
use codex_pair_core::fs::WriteOptions;
use codex_pair_core::fs::document::{self, Change, OnCorrupt};
use codex_pair_core::sys::{Io, Links};

use crate::args::{choices, options};
use crate::envelope::RawText;
use crate::table::calls;

choices! {
    OnCorrupt { "throw" => Throw, "reset" => Reset }
}

options! {
    Change<'a> { before, after, was_in_file }
}

/// A value's text, which JavaScript parses. It is empty if there is no value.
fn text_of(value: Option<JsonBuf>) -> RawText {
    RawText(value.map(String::from).unwrap_or_default())
}

calls! {
    fn read_document(io: &Io, path: &str, on_corrupt: OnCorrupt) -> RawText {
        text_of(document::read(io, path, on_corrupt).await?)
    }
    fn write_document(io: &Io, path: &str, change: Change, on_corrupt: OnCorrupt, options: WriteOptions) -> RawText {
        text_of(document::write(io, path, change, on_corrupt, options).await?)
    }
    fn read_json(io: &Io, path: &str, links: Links, has_fallback: bool) -> RawText {
        text_of(document::read_json(io, path, links, has_fallback).await?)
    }
}
