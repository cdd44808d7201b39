//! The calls that only the command `codex-pair-state` makes.

use codex_pair_core::Io;
use codex_pair_core::state::doctor::{self, Surroundings};
use codex_pair_core::state::{Project, log_follow};

use crate::{Args, calls};

fn surroundings(args: &Args) -> Surroundings<'_> {
    Surroundings {
        bad_variables: args.json(1),
        backend_error: args.maybe_text(2),
        native_error: args.maybe_text(3),
        refusals: args.json(4),
        pause_is_over: args.flag(5),
    }
}

calls! { |io, args|
    "writtenPaths" => doctor::written_paths(&Project::new(io, args.text(0))).await,
    "glance" => doctor::examine(&Project::new(io, args.text(0)), surroundings(args), false).await,
    "examine" => doctor::examine(&Project::new(io, args.text(0)), surroundings(args), true).await,
    "mend" => doctor::mend(&Project::new(io, args.text(0)), surroundings(args)).await,
    "logNews" => log_follow::news(args.bytes(0), args.bytes(1), args.flag(2)),
}
