//! The calls behind `codex-pair-state`.

use codex_pair_core::Io;

use crate::calls;

calls! { |_io, _args|
}
