//! What the core assumes of a host. The native host, the WASM host and the simulator all run this
//! one suite, so that the simulator cannot drift from the real ones.

use std::future::poll_fn;

use serde::Serialize;
use ts_rs::TS;

use crate::sys::{Access, Code, Handle, Io, Kind, Op, Reply, Stat, path};

/// How the suite went.
#[derive(Serialize, TS)]
pub struct Conformance {
    checks: u32,
    failures: Vec<String>,
}

/// Runs the suite.
///
/// `folder` must be empty, but for a dangling symbolic link `link` to `target` where the platform has links.
pub async fn run(io: &Io, folder: &str) -> Conformance {
    let mut suite = Suite { io, folder, checks: 0, failures: Vec::new() };
    suite.contents().await;
    suite.names().await;
    suite.folders().await;
    suite.surroundings().await;
    suite.witnesses().await;
    suite.attributes().await;
    if !io.is_windows() {
        suite.links_and_modes().await;
    }
    Conformance { checks: suite.checks, failures: suite.failures }
}

struct Suite<'a> {
    io: &'a Io,
    folder: &'a str,
    checks: u32,
    failures: Vec<String>,
}

impl Suite<'_> {
    fn at(&self, name: &str) -> String {
        name.split('/').fold(self.folder.to_owned(), |folder, name| path::join(&folder, name))
    }

    fn check(&mut self, what: &str, holds: bool) {
        self.checks += 1;
        if !holds {
            self.failures.push(what.to_owned());
        }
    }

    async fn must(&self, op: Op<'_>) -> Reply {
        self.io.perform_once(op).await.unwrap_or_else(|code| panic!("{op:?} failed with {code:?}"))
    }

    async fn refuses(&mut self, op: Op<'_>, code: Code) {
        let got = self.io.perform_once(op).await.err();
        self.check(&format!("{op:?} gives {code:?}, not {got:?}"), got == Some(code));
    }

    async fn open(&self, name: &str, access: Access) -> Handle {
        self.must(Op::Open { path: &self.at(name), access, mode: 0o600 }).await.handle()
    }

    async fn put(&self, name: &str, access: Access, bytes: &[u8]) {
        let file = self.open(name, access).await;
        self.must(Op::Write { file, bytes }).await;
        self.io.host.close(file);
    }

    async fn read(&self, file: Handle, offset: u64, len: usize) -> Vec<u8> {
        self.must(Op::Read { file, offset, len }).await.bytes()
    }

    async fn content(&self, name: &str) -> Vec<u8> {
        let file = self.open(name, Access::Read).await;
        let bytes = self.read(file, 0, 100).await;
        self.io.host.close(file);
        bytes
    }

    async fn lstat(&self, name: &str) -> Stat {
        self.must(Op::Stat { path: &self.at(name), follow: false }).await.stat()
    }

    async fn contents(&mut self) {
        self.put("a", Access::Create, b"hello").await;
        self.refuses(Op::Open { path: &self.at("a"), access: Access::Create, mode: 0 }, Code::Exists).await;
        for access in [Access::Read, Access::Overwrite] {
            self.refuses(Op::Open { path: &self.at("none"), access, mode: 0 }, Code::NotFound).await;
        }
        self.put("a", Access::Overwrite, b"J").await;
        self.check("overwriting does not truncate", self.content("a").await == b"Jello");

        let file = self.open("a", Access::Append).await;
        self.put("a", Access::Append, b", ").await;
        let count = self.must(Op::Write { file, bytes: b"you" }).await.count();
        self.check("an append goes to the end", count == 3 && self.content("a").await == b"Jello, you");
        self.check("a read is short at the end", self.read(file, 7, 50).await == b"you");
        self.check("a read past the end is empty", self.read(file, 70, 5).await.is_empty());

        let to = self.open("b", Access::Create).await;
        self.must(Op::Copy { file, offset: 7, len: 2, to }).await;
        self.must(Op::Write { file: to, bytes: b"-" }).await;
        let count = self.must(Op::Copy { file, offset: 1, len: 50, to }).await.count();
        self.must(Op::Truncate { file: to, len: 7 }).await;
        self.must(Op::Flush { file: to }).await;
        self.check("a copy writes on", count == 9 && self.content("b").await == b"yo-ello");
        let (open, named) = (self.must(Op::FileStat { file }).await.stat(), self.lstat("a").await);
        self.check("fstat and lstat agree", open == named && (open.kind, open.size) == (Kind::File, 10));
        self.check(
            "mtime is on the host's clock",
            (open.modified_ms - self.io.now() as f64).abs() < 60_000.0,
        );
        [file, to].into_iter().for_each(|file| self.io.host.close(file));
    }

    async fn names(&mut self) {
        let [a, b, c] = ["a", "b", "c"].map(|name| self.at(name));
        self.refuses(Op::Link { from: &a, to: &b }, Code::Exists).await;
        self.must(Op::Link { from: &a, to: &c }).await;
        self.check(
            "a hard link is the same file",
            self.lstat("a").await.inode == self.lstat("c").await.inode,
        );
        self.must(Op::Unlink { path: &c }).await;
        self.refuses(Op::Unlink { path: &c }, Code::NotFound).await;
        self.must(Op::Rename { from: &b, to: &a }).await;
        self.check("a rename replaces", self.content("a").await == b"yo-ello");
        self.refuses(Op::Rename { from: &b, to: &a }, Code::NotFound).await;

        // The fence of a file claim.
        let file = self.open("claim", Access::Create).await;
        self.must(Op::Unlink { path: &self.at("claim") }).await;
        self.must(Op::Write { file, bytes: b"late" }).await;
        self.io.host.close(file);
        self.refuses(Op::Rename { from: &self.at("claim"), to: &a }, Code::NotFound).await;
    }

    async fn folders(&mut self) {
        let folder = self.at("d");
        self.refuses(Op::MakeDir { path: &self.at("d/e"), mode: 0o777 }, Code::NotFound).await;
        self.refuses(Op::List { path: &folder }, Code::NotFound).await;
        // The fence of a folder claim.
        self.refuses(Op::Rename { from: &self.at("a"), to: &self.at("d/a") }, Code::NotFound).await;
        self.must(Op::MakeDir { path: &folder, mode: 0o777 }).await;
        self.refuses(Op::MakeDir { path: &folder, mode: 0o777 }, Code::Exists).await;
        self.put("d/é", Access::Create, b"1").await;
        self.must(Op::MakeDir { path: &self.at("d/m"), mode: 0o777 }).await;
        self.put("d/b", Access::Create, b"1").await;
        let entries = self.must(Op::List { path: &folder }).await.entries();
        let listed: Vec<_> = entries.iter().map(|entry| (entry.name.as_str(), entry.kind)).collect();
        self.check(
            "a listing is sorted",
            listed == [("b", Kind::File), ("m", Kind::Folder), ("é", Kind::File)],
        );
        self.refuses(Op::RemoveDir { path: &folder }, Code::NotEmpty).await;
        self.must(Op::RemoveDir { path: &self.at("d/m") }).await;
        self.refuses(Op::RemoveDir { path: &self.at("d/m") }, Code::NotFound).await;
        let below_file = self.io.perform_once(Op::Stat { path: &self.at("a/x"), follow: true }).await;
        self.check("nothing is below a file", below_file.is_err_and(Code::means_absent));

        let paths = ["d", "none", "a"].map(|name| self.at(name));
        let ops = paths.each_ref().map(|path| Op::Stat { path, follow: false });
        let answers = poll_fn(|_| self.io.host.perform(&ops)).await;
        let kinds: Vec<_> = answers.into_iter().map(|answer| answer.map(|reply| reply.stat().kind)).collect();
        self.check(
            "answers keep their order",
            kinds == [Ok(Kind::Folder), Err(Code::NotFound), Ok(Kind::File)],
        );
    }

    async fn surroundings(&mut self) {
        let io = self.io;
        self.must(Op::Probe { pid: io.caller.pid }).await;
        self.refuses(Op::Probe { pid: 0x7fff_fff0 }, Code::NoProcess).await;
        let (before, began) = (io.now(), io.host.monotonic());
        self.must(Op::Sleep { ms: 20 }).await;
        self.check("a sleep takes its time", io.now() >= before + 15 && io.host.monotonic() >= began + 15);
        self.check("random numbers differ", (0..4).any(|_| io.random() != io.random()));

        let [first, second] = [self.open("a", Access::Append).await, self.open("a", Access::Append).await];
        if io.is_native() {
            let takes = |file, shared| self.must(Op::TryLock { file, shared });
            let got = [takes(first, true).await.count(), takes(second, false).await.count()];
            io.host.close(first);
            let after_close = takes(second, false).await.count();
            self.check("a kernel lock lasts until its file is closed", (got, after_close) == ([1, 0], 1));
        } else {
            self.refuses(Op::TryLock { file: first, shared: false }, Code::Unsupported).await;
            io.host.close(first);
        }
        io.host.close(second);
    }

    async fn witnesses(&mut self) {
        let (first, second) = (self.at("held"), self.at("moved"));
        let file = self.open("held", Access::Hold).await;
        self.refuses(Op::Open { path: &first, access: Access::Hold, mode: 0o600 }, Code::Exists).await;
        self.must(Op::Write { file, bytes: b"here" }).await;
        self.must(Op::Rename { from: &first, to: &second }).await;
        let before = self.lstat("moved").await.modified_ms;
        self.must(Op::Sleep { ms: 30 }).await;
        self.must(Op::Touch { path: &second }).await;
        self.check("a held file can be renewed", self.lstat("moved").await.modified_ms > before);
        self.must(Op::SetModified { file, time: 1_700_000_000_000 }).await;
        self.check(
            "an open file's time can be set",
            self.lstat("moved").await.modified_ms as u64 == 1_700_000_000_000,
        );
        self.check("a held file can be read", self.content("moved").await == b"here");
        let while_open = self.io.perform_once(Op::IsHeld { path: &second }).await.map(Reply::count);
        self.io.host.close(file);
        let answers =
            [while_open, self.io.perform_once(Op::IsHeld { path: &second }).await.map(Reply::count)];
        let may_refuse = !self.io.is_native() && !self.io.is_windows();
        let holds = answers == [Ok(1), Ok(0)] || (may_refuse && answers == [Err(Code::Unsupported); 2]);
        self.check(&format!("a file is held while it is open, not {answers:?}"), holds);

        let file = self.open("held", Access::Hold).await;
        self.must(Op::Unlink { path: &first }).await;
        self.io.host.close(file);
        self.refuses(Op::Touch { path: &first }, Code::NotFound).await;
    }

    async fn attributes(&mut self) {
        // An evicted holder goes on writing its draft. Were the draft to come back, it would be committed empty.
        let (from, draft) = (self.at("a"), self.at("draft"));
        let to = self.open("draft", Access::Create).await;
        self.must(Op::Unlink { path: &draft }).await;
        _ = self.io.perform_once(Op::CopyAttributes { from: &from, to }).await;
        self.io.host.close(to);
        self.refuses(Op::Stat { path: &draft, follow: false }, Code::NotFound).await;

        // Windows must be able to clear the read-only flag through a handle that only reads.
        self.put("flagged", Access::Create, b"1").await;
        for mode in [0o444, 0o666] {
            let file = self.open("flagged", Access::Read).await;
            self.must(Op::SetMode { file, mode }).await;
            self.io.host.close(file);
            self.check("a reader's handle can set the mode", self.lstat("flagged").await.mode == mode);
        }
    }

    async fn links_and_modes(&mut self) {
        let link = self.at("link");
        self.check(
            "a link tells its target",
            self.must(Op::ReadLink { path: &link }).await.bytes() == b"target",
        );
        self.refuses(Op::Stat { path: &link, follow: true }, Code::NotFound).await;
        self.refuses(Op::Open { path: &link, access: Access::Create, mode: 0o600 }, Code::Exists).await;
        self.refuses(Op::Open { path: &link, access: Access::Append, mode: 0o600 }, Code::Loop).await;
        self.put("target", Access::Create, b"real").await;
        self.check("a read follows a link", self.content("link").await == b"real");
        let real = self.must(Op::RealPath { path: &link }).await.path().unwrap_or_default();
        self.check("a real path has no link", path::name(&real) == "target");
        let listed = self.must(Op::List { path: self.folder }).await.entries();
        let is_listed = listed.iter().any(|entry| (entry.name.as_str(), entry.kind) == ("link", Kind::Link));
        self.check("lstat and a listing do not", is_listed && self.lstat("link").await.kind == Kind::Link);
        self.must(Op::Rename { from: &self.at("a"), to: &link }).await;
        self.check("a rename replaces the link itself", self.content("target").await == b"real");

        let (file, before) = (self.open("target", Access::Read).await, self.lstat("target").await);
        self.must(Op::SetOwner { file, uid: before.uid, gid: before.gid }).await;
        self.must(Op::SetMode { file, mode: 0o757 }).await;
        self.check("modes are kept", (before.mode, self.lstat("target").await.mode) == (0o600, 0o757));
        self.io.host.close(file);
        self.refuses(Op::Open { path: &self.at("d"), access: Access::Append, mode: 0 }, Code::IsFolder).await;
        self.refuses(Op::Rename { from: &link, to: &self.at("d") }, Code::IsFolder).await;
    }
}
