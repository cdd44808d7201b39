//! What JavaScript finds when the module returns: a row of numbers, which stays valid until it enters again.
//!
//! 1. The envelope, which is empty while the call goes on.
//! 2. How many files to close, and for each its descriptor and whether that may happen in the background.
//! 3. How many ops to answer, and each as [`pack`] lays it out.

use std::cell::Cell;

use codex_pair_calls::ops::{Field, pack};
use codex_pair_core::sys::{Handle, Op};

#[derive(Default)]
struct Pending {
    closes: Vec<Handle>,
    may_close_late: Vec<Handle>,
    op_count: usize,
    ops: Vec<f64>,
}

thread_local! {
    static PENDING: Cell<Pending> = Cell::default();
    static DELIVERED: Cell<(Vec<f64>, String)> = const { Cell::new((Vec::new(), String::new())) };
}

/// Not a `RefCell`, which a trap would leave borrowed for good.
fn update(change: &mut dyn FnMut(&mut Pending)) {
    let mut pending = PENDING.take();
    change(&mut pending);
    PENDING.set(pending);
}

/// The texts and bytes of `ops` are not copied: the suspended call holds them.
pub fn ask(ops: &[Op<'_>]) {
    update(&mut |pending| {
        pending.op_count = ops.len();
        ops.iter().for_each(|&op| pack(op, &mut pending.ops));
    });
}

pub fn forget_ops() {
    update(&mut |pending| (pending.op_count, pending.ops) = (0, Vec::new()));
}

pub fn close(file: Handle) {
    update(&mut |pending| pending.closes.push(file));
}

pub fn allow_late_close(file: Handle) {
    update(&mut |pending| pending.may_close_late.push(file));
}

pub fn deliver(envelope: String) -> *const f64 {
    let Pending { closes, mut may_close_late, op_count, ops } = PENDING.take();
    let mut row = Vec::with_capacity(4 + 2 * closes.len() + ops.len());
    envelope.as_str().put(&mut row);
    closes.len().put(&mut row);
    for file in closes {
        let late =
            may_close_late.iter().position(|&late| late == file).map(|at| may_close_late.swap_remove(at));
        file.put(&mut row);
        late.is_some().put(&mut row);
    }
    op_count.put(&mut row);
    row.extend_from_slice(&ops);
    PENDING.set(Pending { may_close_late, ..Pending::default() });
    let address = row.as_ptr();
    DELIVERED.set((row, envelope));
    address
}
