//! The calls that only the command `codex-pair-state` makes.

use codex_pair_core::format::Json;
use codex_pair_core::state::log::Excerpt;
use codex_pair_core::state::{Project, log};
use codex_pair_core::sys::{Io, locked};
use codex_pair_inspect::acks::{self, Resolution};
use codex_pair_inspect::doctor::{self, Depth, Environment, Finding, Report};
use codex_pair_inspect::findings::{self, Concern, Findings};
use codex_pair_inspect::follow::NewEntries;
use codex_pair_inspect::log::Filter;
use codex_pair_inspect::nested::{self, Nested};
use codex_pair_inspect::pause::PauseLimits;
use codex_pair_inspect::stats::{self, Stats};
use codex_pair_inspect::status::{self, Overview};
use codex_pair_inspect::store::{self, StoreRow};
use codex_pair_inspect::why::{self, Explanation, Question};
use codex_pair_inspect::worktree::{self, MissingProject};

use crate::args::options;
use crate::table::calls;
use crate::thread::Thread;

options! {
    Filter { since, files }
    Question<'a> { file, name, project, disabled, pause_limits }
    Environment<'a> { bad_variables, disabled, backend_error, native_error, refusals, pause_limits }
    PauseLimits<'a> { quota_ttl, failures_ttl, plugin_version }
}

calls! {
    fn written_paths(project: Project) -> Vec<String> { doctor::written_paths(&project).await }
    fn overview(project: Project, env: Environment) -> Overview { status::overview(&project, env).await }
    fn examine(project: Project, env: Environment) -> Vec<Finding> {
        doctor::examine(&project, env, Depth::Full).await
    }
    fn fix(project: Project, env: Environment) -> Report { doctor::fix(&project, env).await }

    fn explain(io: &Io, question: Question) -> Explanation { why::explain(io, question).await? }
    fn missing_project(io: &Io, folder: &str) -> Option<MissingProject> { worktree::missing_project(io, folder).await }
    fn nested_projects(project: Project) -> Nested { nested::find(&project).await }
    fn findings(project: Project, file: Option<&str>) -> Findings { findings::read(&project, file).await? }
    fn stats(project: Project, since: Option<f64>) -> Stats { stats::read(&project, since).await? }
    fn read_store(io: &Io, dir: &str, name: Json, session_id: Option<Json>) -> Vec<StoreRow> {
        store::read(io, dir, name, session_id).await?
    }

    fn resolve_hash(project: Project, typed: &str) -> Resolution { acks::resolve(&project, typed).await? }
    fn stored_hashes(project: Project, typed: &str) -> Vec<String> { acks::stored_as(&project, typed).await }
    fn acknowledged_concerns(project: Project) -> Vec<Concern> { acks::concerns(&project).await? }

    fn filter_log(project: Project, limit: usize, filter: Filter) -> Excerpt { log::read(&project, limit, &filter).await? }
    fn follow_log(thread: &Thread, project: Project, limit: usize, filter: Filter) -> NewEntries {
        let mut tail = std::mem::take(&mut *locked(&thread.tail));
        let found = tail.look(&project, limit, &filter).await?;
        *locked(&thread.tail) = tail;
        found
    }
}
