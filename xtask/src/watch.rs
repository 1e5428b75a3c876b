//! Follows a running host as time passes, for the demo's screen and the benchmarks' clocks.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use yardmaster_testkit::Host;

const TICK: Duration = Duration::from_millis(80);

/// Calls `tick` a dozen times a second until the host exits. If it breaks or fails, the host is killed.
pub(crate) fn watch(host: &Host, mut tick: impl FnMut() -> Result<ControlFlow<()>>) -> Result<()> {
    thread::scope(|scope| {
        let (exited, exit) = mpsc::channel();
        scope.spawn(move || exited.send(host.wait()));
        loop {
            match exit.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => {}
                status => return status?.map(drop),
            }
            let flow = tick();
            if !matches!(flow, Ok(ControlFlow::Continue(()))) {
                host.kill()?;
                return flow.map(drop);
            }
        }
    })
}
