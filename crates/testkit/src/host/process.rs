//! One running host: its output, its end, and the line to the probe inside it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::watched::{Watched, patience};

/// Starts the probe's lines on standard output.
const PROBE: &str = "probe: ";

#[derive(Default)]
struct Stream {
    lines: Vec<String>,
    closed: bool,
}

/// A host process. Dropping it kills it.
pub struct Host {
    process: Mutex<Child>,
    stdin: ChildStdin,
    stdout: Arc<Watched<Stream>>,
    stderr: Arc<Watched<Stream>>,
    questions: AtomicU64,
}

impl Host {
    /// Starts `command` and collects its output.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        Ok(Self {
            stdin: process.stdin.take().context("no standard input")?,
            stdout: collect(process.stdout.take().context("no standard output")?),
            stderr: collect(process.stderr.take().context("no standard error")?),
            process: Mutex::new(process),
            questions: AtomicU64::new(0),
        })
    }

    /// Standard output so far.
    pub fn stdout(&self) -> String {
        let stream = self.stdout.read();
        let lines = stream.lines.iter().filter(|line| !line.starts_with(PROBE));
        lines.cloned().collect::<Vec<_>>().join("\n")
    }

    /// Standard error so far.
    pub fn stderr(&self) -> String {
        self.stderr.read().lines.join("\n")
    }

    /// Blocks until a line of standard output contains `text`, and returns that line.
    pub fn wait_stdout(&self, text: &str) -> Result<String> {
        self.line(&self.stdout, text)
    }

    /// Blocks until a line of standard error contains `text`, and returns that line.
    pub fn wait_stderr(&self, text: &str) -> Result<String> {
        self.line(&self.stderr, text)
    }

    /// Blocks until the host has exited and all its output is in.
    pub fn wait(&self) -> Result<ExitStatus> {
        self.wait_within(patience())?.context("gave up waiting for the host to exit")
    }

    /// Like [`wait`](Self::wait), but kills a host that outlasts `limit`, and then returns `None`.
    pub fn wait_within(&self, limit: Duration) -> Result<Option<ExitStatus>> {
        let closes = |stream: &Watched<Stream>| stream.wait_within(limit, |stream| stream.closed.then_some(()));
        match closes(&self.stdout).and_then(|()| closes(&self.stderr)) {
            Some(()) => Ok(Some(self.process().wait()?)),
            None => self.kill().map(|_| None),
        }
    }

    /// Ends the host as `kill -9` does.
    pub fn kill(&self) -> Result<ExitStatus> {
        let mut process = self.process();
        process.kill()?;
        Ok(process.wait()?)
    }

    /// Sends it a signal, such as `TERM`.
    pub fn signal(&self, name: &str) -> Result<()> {
        signal(&self.process(), name)
    }

    /// Runs one of the operations of `plugins/probe.mjs` inside the host; what it throws is the
    /// error. Needs [`Home::with_probe`](super::Home::with_probe).
    pub fn ask(&self, operation: &str, arguments: &Value) -> Result<Value> {
        let id = self.questions.fetch_add(1, Ordering::Relaxed);
        (&self.stdin).write_all(format!("{}\n", json!([id, operation, arguments])).as_bytes())?;
        let start = format!("{PROBE}{id} ");
        let line = self.line(&self.stdout, &start).with_context(|| format!("asked the probe for `{operation}`"))?;
        let mut answer: Value = serde_json::from_str(&line[start.len()..])?;
        match answer["error"].as_str() {
            Some(error) => bail!("{error}"),
            None => Ok(answer["value"].take()),
        }
    }

    fn line(&self, stream: &Watched<Stream>, text: &str) -> Result<String> {
        let found = stream.wait(&format!("a line with {text:?}"), |stream| {
            let line = stream.lines.iter().find(|line| line.contains(text)).cloned();
            (line.is_some() || stream.closed).then_some(line)
        })?;
        found.with_context(|| format!("the host exited without a line with {text:?}:\n{}", self.stderr()))
    }

    fn process(&self) -> MutexGuard<'_, Child> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = self.kill();
    }
}

/// Sends a signal with the shell's own `kill`, which every system has.
pub(crate) fn signal(process: &Child, name: &str) -> Result<()> {
    let (sh, kill) = (Shell::new()?, format!("kill -{name} {}", process.id()));
    Ok(cmd!(sh, "sh -c {kill}").quiet().run()?)
}

fn collect(pipe: impl Read + Send + 'static) -> Arc<Watched<Stream>> {
    let stream = Arc::<Watched<Stream>>::default();
    let sink = stream.clone();
    thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            sink.update(|stream| stream.lines.push(String::from_utf8_lossy(&line).into()));
        }
        sink.update(|stream| stream.closed = true);
    });
    stream
}
