//! The calls that only the command `codex-pair-state` makes.

use codex_pair_core::state::log::Excerpt;
use codex_pair_core::state::{Project, log};
use codex_pair_core::sys::locked;
use codex_pair_inspect::doctor::{self, Depth, Finding, Report, Surroundings};
use codex_pair_inspect::follow::News;
use codex_pair_inspect::log::Filter;
use codex_pair_inspect::pause::Ttls;
use codex_pair_inspect::status::{self, Overview};

use crate::args::options;
use crate::table::calls;
use crate::thread::Thread;

options! {
    Filter { since, files }
    Surroundings<'a> { bad_variables, backend_error, native_error, refusals, ttls }
    Ttls { quota, failures }
}

calls! {
    fn written_paths(project: Project) -> Vec<String> { doctor::written_paths(&project).await }
    fn overview(project: Project, around: Surroundings) -> Overview { status::overview(&project, around).await }
    fn examine(project: Project, around: Surroundings) -> Vec<Finding> {
        doctor::examine(&project, around, Depth::Full).await
    }
    fn fix(project: Project, around: Surroundings) -> Report { doctor::fix(&project, around).await }

    fn filter_log(project: Project, limit: usize, filter: Filter) -> Excerpt { log::read(&project, limit, &filter).await? }
    fn follow_log(thread: &Thread, project: Project, limit: usize, filter: Filter) -> News {
        let mut tail = std::mem::take(&mut *locked(&thread.tail));
        let news = tail.look(&project, limit, &filter).await?;
        *locked(&thread.tail) = tail;
        news
    }
}
