//! The calls behind `codex-pair-state/hooks`.

use codex_pair_core::Io;

use crate::calls;

calls! { |_io, _args|
}
