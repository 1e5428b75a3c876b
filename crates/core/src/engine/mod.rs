//! The public interface. It hands each input to its owner, and lets the scheduler run when the outbox is taken.

mod command;
mod delegations;
mod host;
mod problems;
mod requests;
mod settings;
mod status;
mod store;
mod usage;

use std::time::Duration;

pub use self::command::{Command, CommandReply, HostFacts};
use self::problems::Warnings;
use crate::{
    capacity::Capacity,
    children::Children,
    clock::Clock,
    config::Rows,
    pool::Pools,
    protocol::{Effect, Outbox},
    scheduler::{Context, Scheduler},
    sharing::Sharing,
    time::{Calendar, Instant},
    touchpoints::Touchpoints,
};

/// Decides for all three rows. See the [crate] documentation.
#[derive(Debug)]
pub struct Engine {
    clock: Clock,
    rows: Rows,
    pools: Pools,
    capacity: Capacity,
    children: Children,
    scheduler: Scheduler,
    touchpoints: Touchpoints,
    warnings: Warnings,
    effects: Vec<Effect>,
}

impl Engine {
    /// An engine with every row disabled. The same `seed` and events give the same decisions.
    pub fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self {
            clock: Clock::default(),
            rows: Rows::default(),
            pools: Pools::default(),
            capacity: Capacity::new(rng.u64(..)),
            children: Children::default(),
            scheduler: Scheduler::new(rng.u64(..)),
            touchpoints: Touchpoints::default(),
            warnings: Warnings::default(),
            effects: Vec::new(),
        }
    }

    /// Sets the time of the events that follow. It never goes back.
    pub fn at(&mut self, now: Instant) -> &mut Self {
        if let Some(pause) = self.clock.advance(now) {
            self.capacity.skip(pause);
            self.scheduler.skip(pause);
            self.children.resume(now);
        }
        self
    }

    /// Sets how many minutes local time is ahead of UTC.
    pub fn set_utc_offset(&mut self, minutes: i32) {
        self.capacity.set_calendar(Calendar { behind: self.capacity.calendar().behind, ..Calendar::new(minutes) });
    }

    /// Sets how far the machine's clock is behind the time given to [`Engine::at`], since it has been set back.
    pub fn set_clock_behind(&mut self, behind: Duration) {
        self.capacity.set_calendar(Calendar { behind, ..self.capacity.calendar() });
    }

    /// Acts on every stream that is late. Whatever has arrived must have been reported first.
    pub fn tick(&mut self) {
        let (scheduler, cx) = &mut self.parts();
        scheduler.check_streams(cx);
    }

    /// Serves whoever the events so far have made way for, and takes what is to be done.
    pub fn outbox(&mut self) -> Outbox {
        for session in self.children.take_forgotten_sessions() {
            self.capacity.forget_session(&session);
        }
        self.capacity.review_others(self.clock.now());
        self.release_held();
        let (scheduler, cx) = &mut self.parts();
        scheduler.run(cx);
        for touchpoint in self.scheduler.take_failed_touchpoints() {
            self.touchpoint(touchpoint, false);
        }
        self.share();

        let mut effects = self.scheduler.take_effects();
        for mut more in [self.capacity.take_effects(), self.children.take_effects(), std::mem::take(&mut self.effects)]
        {
            effects.append(&mut more);
        }
        let heartbeat = self.capacity.sharing().and_then(Sharing::wake_at);
        let deadline = self.scheduler.wake_at().into_iter().chain(self.children.wake_at()).chain(heartbeat).min();
        Outbox { effects, wake_at: self.clock.wake_at(deadline, self.scheduler.is_busy()) }
    }

    /// The scheduler, and the other owners as it needs them.
    fn parts(&mut self) -> (&mut Scheduler, Context<'_>) {
        let Self { clock, rows, pools, capacity, children, scheduler, .. } = self;
        (scheduler, Context { now: clock.now(), rows, pools, capacity, children })
    }

    fn log(&mut self, lines: impl IntoIterator<Item = String>) {
        self.effects.extend(lines.into_iter().map(|line| Effect::Log { line }));
    }
}
