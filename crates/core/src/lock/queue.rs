//! The default public lock: small files in `.<name>.claims/` beside the locked path.
//!
//! # What it promises
//!
//! A writer holds the lock alone, and readers share it only with readers. A holder that is proven alive keeps
//! the lock, and one that is proven dead loses it at once. No waiter starves, and a frozen waiter blocks no one.
//!
//! # Exclusion
//!
//! To take the lock, create a file called a *claim*, and then list the folder. You hold the lock if no other
//! claim conflicts with yours. Otherwise you remove yours and try again later. Of two who do this together, at
//! least one sees the other. `holder.rs` decides when someone else's claim may be removed. Where it can, a holder
//! also keeps a kernel lock on its claim file, a *witness*, which shows others that it is alive.
//!
//! # Fairness
//!
//! A waiter leaves a *ticket* in the same folder, and renews it up to ten times a second. Anyone may remove a
//! ticket that has not been renewed. A reader lets every writer with an older ticket go first. A writer lets a
//! reader or writer go first only if that has waited a quarter of a second, since the lock stands idle until
//! a sleeping waiter wakes.

use super::folder::{hide_from_git, remove_if_unused};
use super::pace::Pace;
use super::role::Role;
use super::survey::Survey;
use super::wait::{BEHIND_THIS_THREAD, ClaimKind, HELD_BY_THIS_PROCESS, Mode, Options, Wait};
use crate::owner::{Tag, Witness, orphans, sibling, temp};
use crate::sys::{Access, Code, Durability, File, Io, Parents, Result, if_present};

const TICKET_RENEW_MS: u64 = 100;
/// How many times a waiter whose time is up tries again, if its claim merely collided with another.
const MAX_LAST_COLLISIONS: u32 = 8;

/// The claim that holds the lock.
pub(super) struct Hold {
    folder: String,
    tag: Tag,
    pub(super) path: String,
    witness: Option<Witness>,
}

impl Hold {
    pub(super) fn adopt(&self, io: &Io) {
        io.note_claim(&self.path, self.witness.as_ref().map(Witness::handle_and_token));
    }

    pub(super) async fn mark_exiting(&mut self, io: &Io) -> Result<()> {
        let marked = Role::Exiting(io.now()).path(&self.folder, &self.tag);
        io.rename(&self.path, &marked).await?;
        self.path = marked;
        Ok(())
    }

    /// Removes the claim. If it was gone already, the lock may have been lost, and the result is its folder's path.
    pub(super) async fn release(self, io: &Io) -> Result<Option<String>> {
        self.adopt(io);
        // A claim that stays would hold the lock for as long as this thread lives, so any error gets a second try.
        let was_there = match io.log_err(withdraw(io, &self.folder, &self.tag, &self.path).await) {
            Some(was_there) => was_there,
            None => io.unlink(&self.path).await?,
        };
        drop(self.witness);
        remove_if_unused(io, &self.folder).await;
        Ok((!was_there).then_some(self.folder))
    }
}

/// Removes our own claim. `false` if it was not there.
async fn withdraw(io: &Io, folder: &str, tag: &Tag, claim: &str) -> Result<bool> {
    // On Windows a deleted name stays while anyone has the file open, so the claim is first
    // renamed to an expired ticket, which keeps nobody out.
    if io.is_windows() {
        let lapsed = Role::Ticket(Mode::Shared, 0).path(folder, &Tag::new(io, "", tag.time));
        if io.log_unless_absent(io.rename(claim, &lapsed).await).is_some() {
            io.log_err(io.unlink(&lapsed).await);
            return Ok(true);
        }
    }
    io.unlink(claim).await
}

struct Waiter<'a> {
    io: &'a Io,
    folder: String,
    options: &'a Options,
    /// The file name that our claim and our ticket share, apart from the label that says which one it is.
    /// Its time is our place in the queue.
    tag: Tag,
    survey: Survey,
    pace: Pace,
    claim: Option<String>,
    witness: Option<Witness>,
    /// Our ticket's path, and when it was renewed.
    ticket: Option<(String, u64)>,
}

pub(super) async fn acquire(io: &Io, real: &str, wait: &mut Wait<'_>) -> Result<Hold> {
    let (folder, tag) = (sibling::hidden(real, "claims"), Tag::new(io, "", io.now()));
    let (options, survey, pace) = (wait.options, Survey::default(), Pace::default());
    let mut waiter =
        Waiter { io, folder, options, tag, survey, pace, claim: None, witness: None, ticket: None };
    let outcome = waiter.wait_for_turn(wait).await;
    // Removing our own entries is retried even after the timeout. Removing the folder is not.
    io.limit_retries(None);
    let Waiter { folder, tag, claim, witness, ticket, .. } = waiter;
    for entry in [ticket.map(|(path, _)| path), claim].into_iter().flatten() {
        io.log_err(io.unlink(&entry).await);
    }
    let witness = witness.filter(|_| outcome.is_ok());
    if outcome.is_err() {
        io.limit_retries(Some(wait.remaining_ms(io)));
        remove_if_unused(io, &folder).await;
    }
    outcome.map(|path| Hold { folder, tag, path, witness })
}

impl Waiter<'_> {
    /// Gives the path of the claim that holds the lock.
    async fn wait_for_turn(&mut self, wait: &mut Wait<'_>) -> Result<String> {
        let io = self.io;
        // New parent folders are flushed, because a file written under the lock may have to survive a power cut.
        let mut is_empty = io.create_transient_dir(&self.folder, self.parents(Durability::Flushed)).await?;
        hide_from_git(io, &self.folder).await;
        loop {
            let is_last = wait.is_over(io);
            // Two who collide both withdraw. On their last try, that must not make both fail on a free lock.
            for _ in 0..=if is_last { MAX_LAST_COLLISIONS } else { 0 } {
                if !std::mem::take(&mut is_empty) && self.look(is_last).await? {
                    wait.note_progress(io);
                }
                if !self.is_our_turn(is_last) {
                    break;
                } else if let Some(claim) = self.try_claim(is_last).await? {
                    return Ok(claim);
                }
            }
            if self.options.blocking && self.survey.holder.as_ref().is_some_and(|it| it.tag.owner == io.me())
            {
                return Err(wait.deadlock());
            } else if is_last && wait.is_over(io) {
                return Err(wait.timeout(io, &self.explain()));
            }
            self.renew_ticket().await?;
            let ms = self.pace.next_pause(io, self.tag.time, self.survey.ahead);
            wait.pause(io, ms.max(self.pace.overload_pause(io, wait.awake_ms(io)))).await?;
        }
    }

    /// Lists the folder. `true` if those who held the lock at the last look have all gone.
    async fn look(&mut self, is_last: bool) -> Result<bool> {
        let next = self.survey.next(self.io, &self.folder, &self.tag, self.options, is_last).await?;
        let earlier = std::mem::replace(&mut self.survey, next).claims;
        let remains = |tag: &Tag| self.survey.claims.iter().any(|claim| claim.tag == *tag);
        Ok(!earlier.is_empty() && !earlier.iter().any(|claim| remains(&claim.tag)))
    }

    fn parents(&self, durability: Durability) -> Parents {
        if self.options.create_parents { Parents::Create(durability) } else { Parents::MustExist }
    }

    fn is_our_turn(&self, is_last: bool) -> bool {
        let Survey { claims, holder, yield_to, .. } = &self.survey;
        // Tickets are only for fairness. So we ignore them on our last try at a free lock, and in a sync call
        // whose thread holds a claim already, since those ahead may be waiting for that claim.
        let passes = (is_last && claims.is_empty())
            || (self.options.blocking && claims.iter().any(|claim| claim.tag.owner == self.io.me()));
        holder.is_none() && !self.options.behind_own_thread && (yield_to.is_none() || passes)
    }

    /// Makes a claim, and withdraws it again if a rival has one too.
    async fn try_claim(&mut self, is_last: bool) -> Result<Option<String>> {
        let io = self.io;
        if self.make_claim().await? {
            self.look(is_last).await?;
            if self.survey.holder.is_none() {
                for draft in &self.survey.drafts {
                    while !orphans::remove_entry(io, &self.folder, draft).await? {}
                }
                if !self.survey.has_gitignore {
                    hide_from_git(io, &self.folder).await;
                }
                return Ok(self.claim.take());
            }
        }
        if let Some(claim) = &self.claim {
            withdraw(io, &self.folder, &self.tag, claim).await?;
        }
        (self.claim, self.witness) = (None, None);
        Ok(None)
    }

    async fn make_claim(&mut self) -> Result<bool> {
        let role =
            if self.options.kind == ClaimKind::Lease { Role::Lease } else { Role::Claim(self.options.mode) };
        let claim = role.path(&self.folder, &self.tag);
        let made = Witness::access(self.io) == Access::Hold && self.make_witness(&claim).await?
            || self.create(&claim, Access::Create).await?.is_some();
        self.io.note_claim(&claim, self.witness.as_ref().map(Witness::handle_and_token));
        self.claim = made.then_some(claim);
        Ok(made)
    }

    /// Creates `claim` as a witness. `false` if that does not work here, and nothing was created.
    async fn make_witness(&mut self, claim: &str) -> Result<bool> {
        let io = self.io;
        // It starts under a ticket's name, so that nobody sees the claim before the kernel has locked it.
        // Waiters check the pid only of tickets ahead of theirs. This one is dated a millisecond back, so that even
        // a waiter of the same millisecond checks it, and removes it at once if we are killed here.
        let ticket = Role::Ticket(self.options.mode, io.now());
        let entry = ticket.path(&self.folder, &Tag::new(io, "", self.tag.time.saturating_sub(1)));
        let Some(file) = self.create(&entry, Access::Hold).await? else { return Ok(false) };
        if let Ok(witness) = Witness::confirm(io, file, &entry).await
            && io.log_err(witness.file().write_all(io, io.identity().platform.as_bytes()).await).is_some()
            && io.log_unless_absent(io.rename(&entry, claim).await).is_some()
        {
            self.witness = Some(witness);
            return Ok(true);
        }
        io.unlink(&entry).await.map(|_| false)
    }

    /// Creates one of our entries. `None` if the folder is another user's and we may not write in it.
    async fn create(&self, entry: &str, access: Access) -> Result<Option<File>> {
        let parents = self.parents(Durability::Cached);
        match temp::create_in_transient_folder(self.io, &self.folder, parents, entry, access, 0o666).await {
            Err(error) if error.code() == Code::Access && error.details().syscall == Some("open") => Ok(None),
            created => created.map(Some),
        }
    }

    async fn renew_ticket(&mut self) -> Result<()> {
        let now = self.io.now();
        if self.ticket.as_ref().is_some_and(|(_, renewed)| now.abs_diff(*renewed) < TICKET_RENEW_MS) {
            return Ok(());
        }
        let fresh = Role::Ticket(self.options.mode, now).path(&self.folder, &self.tag);
        let is_renewed = match &self.ticket {
            Some((ticket, _)) => if_present(self.io.rename(ticket, &fresh).await)?.is_some(),
            None => false,
        };
        let exists = is_renewed || self.create(&fresh, Access::Create).await?.is_some();
        self.ticket = exists.then_some((fresh, now));
        Ok(())
    }

    fn explain(&self) -> String {
        match (&self.survey.holder, &self.survey.yield_to) {
            (Some(holder), _) if holder.tag.owner.same_process(&self.io.me()) => {
                HELD_BY_THIS_PROCESS.to_owned()
            }
            (Some(holder), _) => holder.explain(&self.folder),
            (None, _) if self.options.behind_own_thread => BEHIND_THIS_THREAD.to_owned(),
            (None, Some(tag)) => {
                format!("pid {} has waited longer, and goes first. Raise timeoutMs", tag.owner.pid)
            }
            (None, None) => format!("{} belongs to another user, who has to remove it", self.folder),
        }
    }
}
