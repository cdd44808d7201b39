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

use super::survey::{Role, STARVED_MS, Survey};
use super::wait::{BEHIND_THIS_THREAD, HELD_BY_THIS_PROCESS, Mode, Wait};
use crate::owner::{Liveness, Tag, sibling, temp};
use crate::sys::{Code, Io, Result, if_present};

const RENEW_MS: u64 = 100;
const MAX_LAST_COLLISIONS: u32 = 8;

/// The claim that holds the lock.
pub(super) struct Hold {
    folder: String,
    tag: Tag,
    path: String,
}

impl Hold {
    pub(super) async fn mark_exiting(&mut self, io: &Io) -> Result<()> {
        let marked = Role::Exiting(io.now()).path(&self.folder, &self.tag);
        io.rename(&self.path, &marked).await?;
        self.path = marked;
        Ok(())
    }

    pub(super) async fn release(self, io: &Io) -> Result<()> {
        // A claim that stays would hold the lock for as long as this thread lives, so any error gets a second try.
        if io.log_err(io.unlink(&self.path).await).is_none() {
            io.unlink(&self.path).await?;
        }
        io.remove_dir_if_empty(&self.folder).await;
        Ok(())
    }
}

struct Waiter<'a> {
    io: &'a Io,
    folder: String,
    mode: Mode,
    /// Our place in the line. Its label is set for each entry that we make.
    tag: Tag,
    claim: Option<String>,
    /// Its path, and when it was renewed.
    ticket: Option<(String, u64)>,
}

pub(super) async fn acquire(io: &Io, real: &str, wait: &mut Wait<'_>) -> Result<Hold> {
    let (folder, tag) = (sibling::hidden(real, "claims"), Tag::new(io, "", io.now()));
    let mut waiter = Waiter { io, folder, mode: wait.options.mode, tag, claim: None, ticket: None };
    let outcome = waiter.wait_for_turn(wait).await;
    // Cleaning up has a budget of its own.
    io.limit_retries(None);
    let Waiter { folder, tag, claim, ticket, .. } = waiter;
    for entry in [ticket.map(|(path, _)| path), claim].into_iter().flatten() {
        io.log_err(io.unlink(&entry).await);
    }
    if outcome.is_err() {
        io.remove_dir_if_empty(&folder).await;
    }
    outcome.map(|path| Hold { folder, tag, path })
}

impl Waiter<'_> {
    /// Gives the path of the claim that holds the lock.
    async fn wait_for_turn(&mut self, wait: &mut Wait<'_>) -> Result<String> {
        let io = self.io;
        let is_new = io.create_real_dir(&self.folder, 0o777).await?;
        let mut survey = if is_new { Survey::default() } else { self.survey().await? };
        loop {
            let is_last = wait.is_over(io);
            // A rival may be withdrawing too, and a free lock must not be refused to both.
            for tries_left in (0..=if is_last { MAX_LAST_COLLISIONS } else { 0 }).rev() {
                if !is_our_turn(&survey, wait, is_last) {
                    break;
                } else if let Some(claim) = self.try_claim(&mut survey).await? {
                    return Ok(claim);
                } else if tries_left > 0 {
                    survey = self.survey().await?;
                }
            }
            if wait.options.blocking && survey.holder.as_ref().is_some_and(|(tag, _)| tag.owner == io.me()) {
                return Err(wait.deadlock());
            }
            if is_last {
                return Err(wait.timeout(io, &self.explain(&survey, wait)));
            }
            self.renew_ticket().await?;
            wait.pause(io, self.poll_interval(&survey)).await?;
            survey = self.survey().await?;
        }
    }

    async fn survey(&self) -> Result<Survey> {
        Survey::take(self.io, &self.folder, &self.tag, self.mode).await
    }

    /// Makes a claim, and withdraws it again if the new `survey` shows a rival's.
    async fn try_claim(&mut self, survey: &mut Survey) -> Result<Option<String>> {
        let Some(claim) = self.make_entry(Role::Claim(self.mode)).await? else { return Ok(None) };
        self.claim = Some(claim.clone());
        *survey = self.survey().await?;
        if survey.holder.is_some() {
            self.io.unlink(&claim).await?;
        }
        Ok(self.claim.take().filter(|_| survey.holder.is_none()))
    }

    /// The head of the line looks every millisecond once the lock will be kept for it. Those far back look
    /// seldom, or their listings would take the processor from the holder.
    fn poll_interval(&self, survey: &Survey) -> u64 {
        let waited = self.io.now().saturating_sub(self.tag.time);
        let at_head = if waited >= STARVED_MS { 1 } else { 2 + waited / 8 };
        let longest = at_head + survey.ahead + survey.ahead * survey.ahead / 2;
        1 + u64::from(self.io.random()) % longest.min(RENEW_MS)
    }

    /// `None` while the folder is another user's.
    async fn make_entry(&self, role: Role) -> Result<Option<String>> {
        let entry = role.path(&self.folder, &self.tag);
        match temp::create_in_transient_folder(self.io, &self.folder, &entry, 0o666).await {
            Err(error) if error.code() == Code::Access && error.details().syscall == Some("open") => Ok(None),
            created => created.map(|_| Some(entry)),
        }
    }

    async fn renew_ticket(&mut self) -> Result<()> {
        let now = self.io.now();
        let role = Role::Ticket(self.mode, now);
        if let Some((ticket, renewed)) = &self.ticket {
            if now.abs_diff(*renewed) < RENEW_MS {
                return Ok(());
            }
            let fresh = role.path(&self.folder, &self.tag);
            if if_present(self.io.rename(ticket, &fresh).await)?.is_some() {
                self.ticket = Some((fresh, now));
                return Ok(());
            }
        }
        self.ticket = self.make_entry(role).await?.map(|ticket| (ticket, now));
        Ok(())
    }

    fn explain(&self, survey: &Survey, wait: &Wait<'_>) -> String {
        match (&survey.holder, &survey.yield_to) {
            (Some((tag, _)), _) if tag.owner.same_process(&self.io.me()) => HELD_BY_THIS_PROCESS.to_owned(),
            (Some((tag, Liveness::Unknown)), _) => format!(
                "it is held by pid {} of another host or container. If that is gone, remove {}",
                tag.owner.pid,
                tag.path(&self.folder)
            ),
            (Some((tag, _)), _) => format!("it is held by pid {}", tag.owner.pid),
            (None, _) if wait.options.behind_own_thread => BEHIND_THIS_THREAD.to_owned(),
            (None, Some(tag)) => format!("pid {} has waited longer", tag.owner.pid),
            (None, None) => format!("{} belongs to another user, who has to remove it", self.folder),
        }
    }
}

fn is_our_turn(survey: &Survey, wait: &Wait<'_>, is_last: bool) -> bool {
    // Waiting for a ticket is only courtesy. Nobody fails, or waits for their own thread, on that account.
    let passes = (is_last && !survey.any_claim) || (wait.options.blocking && survey.own_thread_claim);
    survey.holder.is_none() && !wait.options.behind_own_thread && (survey.yield_to.is_none() || passes)
}
