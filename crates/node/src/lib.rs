//! The napi-rs binding. It knows no call by name: see `codex-pair-calls`.
//!
//! A sync call runs straight through on the caller's thread. An async one runs on a libuv worker until
//! it has to sleep, and is then parked here while JavaScript waits on a timer: a sleeping worker would
//! fill one of libuv's four threads and hold up `process.exit`.

mod host;
mod run;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use codex_pair_calls::{Args, Value};
use codex_pair_core::Session;
use napi::bindgen_prelude::{AsyncTask, FromNapiValue, Uint8ArraySlice, Unknown};
use napi::{Env, Error, Result, Task, ValueType};
use napi_derive::napi;

use self::run::{Progress, Run};

thread_local! {
    static SESSION: Arc<Session> = Arc::new(Session::new(std::process::id(), cfg!(windows)));
    static PARKED: RefCell<HashMap<u32, Run>> = RefCell::default();
    static LAST_PARKED: Cell<u32> = const { Cell::new(0) };
}

/// Readies the addon for this thread. Call it once, before anything else.
#[napi]
pub fn attach(env: Env) -> Result<()> {
    // A panic reaches the caller as an error. It must not also print into a hook's stderr.
    std::panic::set_hook(Box::new(|_| {}));
    // A terminated worker thread runs no `finally`, so its locks are released here.
    env.add_env_cleanup_hook(SESSION.with(Arc::clone), |session| {
        drop(Run::new("releaseAllLocks".to_owned(), Args::default(), session).finish());
    })?;
    Ok(())
}

/// Runs a call to its end on this thread, and gives its envelope.
#[napi]
pub fn call(name: String, args: Vec<Unknown<'_>>) -> Result<String> {
    begin(name, args)?.finish().map_err(Error::from_reason)
}

/// Runs a call on a worker. It resolves to the envelope, or to `{"sleep":ms,"parked":id}`.
#[napi]
pub fn start(name: String, args: Vec<Unknown<'_>>) -> Result<AsyncTask<Stretch>> {
    Ok(AsyncTask::new(Stretch(Some(begin(name, args)?))))
}

/// Goes on with a parked call, after its sleep or because the caller's signal has `aborted` it.
#[napi]
pub fn wake(parked: u32, aborted: bool) -> Result<AsyncTask<Stretch>> {
    let run = PARKED.with_borrow_mut(|runs| runs.remove(&parked));
    let run = run.ok_or_else(|| Error::from_reason("no such call is parked"))?;
    run.wake(aborted);
    Ok(AsyncTask::new(Stretch(Some(run))))
}

fn begin(name: String, args: Vec<Unknown<'_>>) -> Result<Run> {
    let args = args.into_iter().map(to_value).collect::<Result<_>>()?;
    Ok(Run::new(name, Args(args), SESSION.with(Arc::clone)))
}

fn to_value(value: Unknown<'_>) -> Result<Value> {
    Ok(match value.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Null,
        ValueType::Boolean => Value::Number(u8::from(bool::from_unknown(value)?).into()),
        ValueType::Number => Value::Number(f64::from_unknown(value)?),
        ValueType::String => Value::Text(String::from_unknown(value)?),
        _ => Value::Bytes(Uint8ArraySlice::from_unknown(value)?.to_vec()),
    })
}

/// The part of an async call up to its next sleep.
pub struct Stretch(Option<Run>);

impl Task for Stretch {
    type Output = Progress;
    type JsValue = String;

    fn compute(&mut self) -> Result<Progress> {
        self.0
            .take()
            .map_or_else(|| Err("a stretch ran twice".to_owned()), Run::advance)
            .map_err(Error::from_reason)
    }

    fn resolve(&mut self, _: Env, progress: Progress) -> Result<String> {
        Ok(match progress {
            Progress::Done(envelope) => envelope,
            Progress::Asleep(run, ms) => {
                let id = LAST_PARKED.get().wrapping_add(1);
                LAST_PARKED.set(id);
                PARKED.with_borrow_mut(|runs| runs.insert(id, run));
                format!(r#"{{"sleep":{ms},"parked":{id}}}"#)
            }
        })
    }
}
