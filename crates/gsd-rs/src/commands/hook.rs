//! `gsd hook`. A host starts it at every tool call, so it does without a runtime and threads.

use std::io::{self, BufRead, BufReader, Read, stdin};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use gsd_hosts::hook::{self, Call};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Deserialize;
use serde_json::{Deserializer, Value};

use crate::args::HookName;
use crate::screen::{Format, Screen};

const PATIENCE: Duration = Duration::from_secs(3);
const PIPE_BYTES: usize = 64 << 10;

/// Exits 0 whatever happens, and says nothing of it: a host would show a fault at every tool call.
pub fn run(name: HookName, dir: Option<&Path>) -> ExitCode {
    panic::set_hook(Box::new(|_| {}));
    let answer = match name {
        HookName::Statusline => hook::status_line,
        HookName::ContextMonitor => hook::context_monitor,
        HookName::PromptGuard => hook::prompt_guard,
        HookName::WorkflowGuard => hook::workflow_guard,
        HookName::SuggestCompact => hook::suggest_compact,
    };
    if let Some(call) = call(dir.unwrap_or(Path::new(".")))
        && let Ok(Some(text)) = panic::catch_unwind(AssertUnwindSafe(|| answer(&call)))
    {
        Screen::new(Format::Text).verbatim(&format!("{text}\n"));
    }
    ExitCode::SUCCESS
}

fn call(dir: &Path) -> Option<Call> {
    let input = input().filter(Value::is_object)?;
    // An agent of ours has no user to advise.
    let is_our_agent = std::env::var_os("GSD_ROLE").is_some();
    let (dir, env) = (
        std::path::absolute(dir).ok()?,
        std::env::vars_os().collect(),
    );
    (!is_our_agent).then_some(Call { input, dir, env })
}

/// One value, so that a host which leaves the pipe open is answered too.
fn input() -> Option<Value> {
    let mut input = BufReader::with_capacity(PIPE_BYTES, StdinUntil(Instant::now() + PATIENCE));
    // Most come in one piece, which is parsed much faster than a stream.
    Value::deserialize(&mut Deserializer::from_slice(input.fill_buf().ok()?))
        .or_else(|_| Value::deserialize(&mut Deserializer::from_reader(input)))
        .ok()
}

struct StdinUntil(Instant);

impl Read for StdinUntil {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (stdin, left) = (stdin(), self.0.checked_duration_since(Instant::now()));
        let left = left.and_then(|left| Timespec::try_from(left).ok());
        let left = left.ok_or(io::ErrorKind::TimedOut)?;
        match poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&left))? {
            0 => Err(io::ErrorKind::TimedOut.into()),
            _ => Ok(rustix::io::read(&stdin, buffer)?),
        }
    }
}
