//! The default public lock: empty files in `.<name>.claims/` beside the locked path.
//!
//! # What it promises
//!
//! A writer is alone, and readers are with readers only. A holder keeps the lock for as long as its
//! thread lives, and not a moment longer. No waiter starves, and a frozen waiter blocks no one.
//!
//! # How
//!
//! Safety rests on *claims* alone. Make one, then list the folder: you hold the lock if no other
//! claim conflicts with yours, and otherwise you withdraw. Only a dead thread's claim is ever removed.
//! A death in another container cannot be seen, so a holder that exits says so in its claim's name.
//!
//! Fairness rests on *tickets*, which waiters leave in the same folder and renew ten times a second.
//! Anyone may remove one that has not been renewed. A reader yields to every older writer's ticket.
//! A writer passes young tickets, because handing a lock to a sleeper wastes a timer's tick, but
//! yields to those that have starved. The folder goes with its last entry.

use super::{BEHIND_THIS_THREAD, HELD_BY_THIS_PROCESS, Wait};
use crate::error::if_present;
use crate::owner::Liveness;
use crate::tag::Tag;
use crate::{Code, Io, Result, path, staged};

const RENEW_MS: u64 = 100;
const LAPSE_MS: u64 = 500;
const STARVED_MS: u64 = 250;
const MAX_POLL_MS: u64 = RENEW_MS;
const EXIT_MS: u64 = 1000;
const MAX_LAST_COLLISIONS: u32 = 8;

/// What an entry's label says: `exclusive`, `shared`, or `wants-<either>@<when it was renewed>`.
#[derive(Clone, Copy)]
struct Role {
    shared: bool,
    /// `None` for a claim.
    renewed: Option<u64>,
}

impl Role {
    fn parse(label: &str) -> Self {
        let ticket = label.strip_prefix("wants-").and_then(|rest| rest.split_once('@'));
        match ticket {
            Some((mode, renewed)) => {
                Self { shared: mode == "shared", renewed: Some(renewed.parse().unwrap_or(0)) }
            }
            // A label from a later release is taken at its strictest.
            None => Self { shared: label == "shared", renewed: None },
        }
    }

    fn label(self) -> String {
        let mode = if self.shared { "shared" } else { "exclusive" };
        self.renewed.map_or_else(|| mode.to_owned(), |renewed| format!("wants-{mode}@{renewed}"))
    }
}

/// Starts the label of a claim whose holder is exiting, and is followed by the time.
const EXITING: &str = "exiting@";

/// Whether the holder of this claim is dead, or as good as dead.
async fn liveness_of(io: &Io, claim: &Tag) -> Liveness {
    let began_exit = claim.label.strip_prefix(EXITING).and_then(|time| time.parse().ok());
    match claim.owner.thread_liveness(io).await {
        Liveness::Unknown if began_exit.is_some_and(|time| io.now().abs_diff(time) > EXIT_MS) => {
            Liveness::Dead
        }
        liveness => liveness,
    }
}

/// A claim that holds the lock.
pub(super) struct Claim {
    folder: String,
    tag: Tag,
    path: String,
}

impl Claim {
    pub(super) async fn mark_exiting(&mut self, io: &Io) -> Result<()> {
        self.tag.label = format!("{EXITING}{}", io.now());
        let marked = path::join(&self.folder, &self.tag.to_string());
        io.rename(&self.path, &marked).await?;
        self.path = marked;
        Ok(())
    }

    pub(super) async fn remove(self, io: &Io) -> Result<()> {
        // A claim that stays would hold the lock for as long as this thread lives, so any error gets a second try.
        if io.hide(io.unlink(&self.path).await).is_none() {
            io.unlink(&self.path).await?;
        }
        io.remove_dir_if_empty(&self.folder).await;
        Ok(())
    }
}

/// Who stands in our way, from one listing.
#[derive(Default)]
struct Survey {
    /// A live claim that conflicts with ours.
    holder: Option<(Tag, Liveness)>,
    /// Whether anyone has a claim, and whether this thread has.
    any_claim: bool,
    own_thread_claim: bool,
    /// How many older tickets conflict with ours, and the one of them that we must yield to.
    ahead: u64,
    yield_to: Option<Tag>,
}

struct Waiter<'a> {
    io: &'a Io,
    folder: String,
    shared: bool,
    /// Our place in the line. Its label is set for each entry that we make.
    tag: Tag,
    claim: Option<String>,
    /// Its path, and when it was renewed.
    ticket: Option<(String, u64)>,
}

pub(super) async fn acquire(io: &Io, real: &str, wait: &mut Wait<'_>) -> Result<Claim> {
    let (folder, tag) = (path::hidden_sibling(real, "claims"), Tag::new(io, "", io.now()));
    let mut waiter = Waiter { io, folder, shared: wait.options.shared, tag, claim: None, ticket: None };
    let outcome = waiter.wait_for_turn(wait).await;
    // Cleaning up has a budget of its own.
    io.limit_retries(None);
    if let Some((ticket, _)) = &waiter.ticket {
        io.hide(io.unlink(ticket).await);
    }
    let Waiter { folder, tag, claim, .. } = waiter;
    if outcome.is_err() {
        if let Some(claim) = claim {
            io.hide(io.unlink(&claim).await);
        }
        io.remove_dir_if_empty(&folder).await;
    }
    outcome.map(|path| Claim { folder, tag, path })
}

impl Waiter<'_> {
    /// Gives the path of the claim that holds the lock.
    async fn wait_for_turn(&mut self, wait: &mut Wait<'_>) -> Result<String> {
        let io = self.io;
        let mut unopposed = io.make_real_dir(&self.folder, 0o777).await?;
        let mut last_collisions = 0;
        loop {
            let last_try = wait.is_over(io);
            let mut survey =
                if std::mem::take(&mut unopposed) { Survey::default() } else { self.survey().await? };
            // Waiting for a ticket is only courtesy. Nobody fails, or waits for their own thread, on that account.
            let passes =
                (last_try && !survey.any_claim) || (wait.options.blocking && survey.own_thread_claim);
            let may_claim = !wait.options.behind_own_thread && (survey.yield_to.is_none() || passes);
            if may_claim
                && survey.holder.is_none()
                && let Some(claim) = self.make_entry(None).await?
            {
                self.claim = Some(claim.clone());
                survey = self.survey().await?;
                if survey.holder.is_none() {
                    return Ok(claim);
                }
                io.unlink(&claim).await?;
                self.claim = None;
                // The rival may be withdrawing too, and a free lock must not be refused to both.
                if last_try && last_collisions < MAX_LAST_COLLISIONS {
                    last_collisions += 1;
                    continue;
                }
            }
            if wait.options.blocking && survey.holder.as_ref().is_some_and(|(tag, _)| tag.owner == io.me()) {
                return Err(wait.deadlock());
            }
            if last_try {
                return Err(wait.timeout(io, &self.explain(&survey, wait)));
            }
            self.renew_ticket().await?;
            wait.pause(io, self.poll_interval(&survey)).await?;
        }
    }

    /// The head of the line looks every millisecond once the lock will be kept for it. Those far back look
    /// seldom, or their listings would take the processor from the holder.
    fn poll_interval(&self, survey: &Survey) -> u64 {
        let waited = self.io.now().saturating_sub(self.tag.time);
        let at_head = if waited >= STARVED_MS { 1 } else { 2 + waited / 8 };
        let longest = at_head + survey.ahead + survey.ahead * survey.ahead / 2;
        1 + u64::from(self.io.random()) % longest.min(MAX_POLL_MS)
    }

    fn entry_path(&self, renewed: Option<u64>) -> String {
        let mut tag = self.tag.clone();
        tag.label = Role { shared: self.shared, renewed }.label();
        path::join(&self.folder, &tag.to_string())
    }

    /// `None` while the folder is another user's.
    async fn make_entry(&self, renewed: Option<u64>) -> Result<Option<String>> {
        let entry = self.entry_path(renewed);
        match staged::create_in_transient_folder(self.io, &self.folder, &entry, 0o666).await {
            Err(error) if error.code() == Code::Access && error.syscall() == Some("open") => Ok(None),
            created => created.map(|_| Some(entry)),
        }
    }

    async fn renew_ticket(&mut self) -> Result<()> {
        let now = self.io.now();
        if let Some((ticket, renewed)) = &self.ticket {
            if now.abs_diff(*renewed) < RENEW_MS {
                return Ok(());
            }
            let fresh = self.entry_path(Some(now));
            if if_present(self.io.rename(ticket, &fresh).await)?.is_some() {
                self.ticket = Some((fresh, now));
                return Ok(());
            }
        }
        self.ticket = self.make_entry(Some(now)).await?.map(|ticket| (ticket, now));
        Ok(())
    }

    /// Lists the folder, and removes dead threads' entries and lapsed tickets.
    async fn survey(&self) -> Result<Survey> {
        let io = self.io;
        let (mut survey, mut ahead) = (Survey::default(), Vec::new());
        for entry in if_present(io.list(&self.folder).await)?.unwrap_or_default() {
            let Some(tag) = Tag::of(&entry).filter(|tag| !tag.is_same_wait(&self.tag)) else { continue };
            let (role, path) = (Role::parse(&tag.label), path::join(&self.folder, &entry.name));
            let conflicts = !(self.shared && role.shared);
            let Some(renewed) = role.renewed else {
                let liveness = liveness_of(io, &tag).await;
                if liveness == Liveness::Dead {
                    io.hide(io.unlink(&path).await);
                    continue;
                }
                survey.any_claim = true;
                survey.own_thread_claim |= tag.owner == io.me();
                if conflicts && (survey.holder.is_none() || tag.owner == io.me()) {
                    survey.holder = Some((tag, liveness));
                }
                continue;
            };
            if io.now().abs_diff(renewed) > LAPSE_MS {
                io.hide(io.unlink(&path).await);
            } else if conflicts && tag.is_older_than(&self.tag) {
                ahead.push(tag);
            }
        }
        survey.ahead = ahead.len() as u64;
        // Only the oldest living one decides, so a long line costs no more than a short one.
        while let Some(at) =
            (0..ahead.len()).reduce(|a, b| if ahead[a].is_older_than(&ahead[b]) { a } else { b })
        {
            let tag = ahead.swap_remove(at);
            if tag.owner.pid_liveness(io).await != Liveness::Dead {
                let has_starved = io.now().saturating_sub(tag.time) >= STARVED_MS;
                survey.yield_to = (self.shared || has_starved).then_some(tag);
                break;
            }
            io.hide(io.unlink(&path::join(&self.folder, &tag.to_string())).await);
        }
        Ok(survey)
    }

    fn explain(&self, survey: &Survey, wait: &Wait<'_>) -> String {
        match (&survey.holder, &survey.yield_to) {
            (Some((tag, _)), _) if tag.owner.same_process(&self.io.me()) => HELD_BY_THIS_PROCESS.to_owned(),
            (Some((tag, Liveness::Unknown)), _) => format!(
                "it is held by pid {} of another host or container. If that is gone, remove {}",
                tag.owner.pid,
                path::join(&self.folder, &tag.to_string())
            ),
            (Some((tag, _)), _) => format!("it is held by pid {}", tag.owner.pid),
            (None, _) if wait.options.behind_own_thread => BEHIND_THIS_THREAD.to_owned(),
            (None, Some(tag)) => format!("pid {} has waited longer", tag.owner.pid),
            (None, None) => format!("{} belongs to another user, who has to remove it", self.folder),
        }
    }
}
