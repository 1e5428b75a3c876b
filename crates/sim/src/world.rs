//! One fan-out, event by event: the host, its children and the providers' caches.

use std::{collections::BTreeMap, time::Duration};

use yardmaster_core::{PULSE, Usage};

use crate::{
    chance::rng,
    kinds::Kind,
    provider::{Fate, Load},
    router::{Action, Event, Router, Stream},
    work::Step,
};

const MINUTE: Duration = Duration::from_mins(1);
const CACHE_LIFE: Duration = Duration::from_secs(300);
/// What the host needs to start one child.
const LAUNCH: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    /// When the last child finished.
    pub(crate) time: Duration,
    pub(crate) requests: u32,
    /// Requests that the router hung up on.
    pub(crate) abandoned: u32,
    pub(crate) hedges: u32,
    /// Steps that another provider answered than the step before.
    pub(crate) moves: u32,
    /// Children that failed. The main agent delegates the task of each again.
    pub(crate) lost: u32,
}

#[derive(Clone, Copy)]
enum Happening {
    Start(usize),
    Ask(usize),
    /// Of the request with this number, unless that has been closed.
    Progress(u32),
    End(u32),
}

#[derive(Default)]
struct Child {
    steps: Vec<Step>,
    done: usize,
    /// Tries of the present step that a provider took on.
    tries: u32,
    answered_by: Option<usize>,
    /// By provider: how many tokens of its prompt were last read there, and when.
    cached: BTreeMap<usize, (u32, Duration)>,
}

/// A request whose connection is open.
struct Flight {
    child: usize,
    stream: Stream,
    is_scout: bool,
    provider: usize,
    /// The tokens found in that provider's cache.
    cached: u32,
    sent: Duration,
    fate: Fate,
}

struct World<'a, R> {
    kind: &'a Kind,
    seed: u64,
    /// How fast troubles come and go under this seed, so that no router's back-off is in step with them by luck.
    pace: f64,
    router: R,
    children: Vec<Child>,
    delegated: usize,
    /// By provider: when it took on each request.
    accepted: [Vec<Duration>; 3],
    /// By number.
    flights: BTreeMap<u32, Flight>,
    /// By time, and then in the order of scheduling.
    agenda: BTreeMap<(Duration, u64), Happening>,
    scheduled: u64,
    now: Duration,
    run: Run,
}

pub(crate) fn run(kind: &Kind, router: impl Router, seed: u64) -> Run {
    let child = |index| Child { steps: kind.work.steps_of(index, seed), ..Child::default() };
    let children = (0..kind.work.children).map(child).collect();
    let (now, agenda) = (Duration::ZERO, BTreeMap::new());
    let mut world = World {
        kind,
        seed,
        pace: 0.75 + 0.5 * rng((seed, "pace")).f64(),
        router,
        children,
        delegated: 0,
        accepted: Default::default(),
        flights: BTreeMap::new(),
        agenda,
        scheduled: 0,
        now,
        run: Run::default(),
    };
    for at in std::iter::successors(Some(LAUNCH), |at| Some(*at + LAUNCH)).take(kind.work.at_once) {
        world.delegate(at);
    }
    while world.advance() {}
    assert!(world.children.iter().all(|child| child.done == child.steps.len()), "{} hangs on seed {seed}", kind.name);
    world.run
}

impl<R: Router> World<'_, R> {
    /// Does the next thing that there is to do, if any.
    fn advance(&mut self) -> bool {
        let (actions, wake) = self.router.poll(self.now);
        if !actions.is_empty() {
            for (index, action) in actions {
                self.act(index, action);
            }
        } else if let Some(next) = self.agenda.first_entry().filter(|next| wake.is_none_or(|at| next.key().0 <= at)) {
            let ((at, _), happening) = next.remove_entry();
            self.now = at;
            self.happen(happening);
        } else if let Some(at) = wake {
            self.now = at;
        } else {
            return false;
        }
        true
    }

    fn schedule(&mut self, at: Duration, happening: Happening) {
        self.scheduled += 1;
        self.agenda.insert((at, self.scheduled), happening);
    }

    fn delegate(&mut self, at: Duration) {
        if self.delegated < self.children.len() {
            self.schedule(at, Happening::Start(self.delegated));
            self.delegated += 1;
        }
    }

    fn act(&mut self, index: usize, action: Action) {
        let own = self.flights.values_mut().find(|flight| flight.child == index && flight.stream == Stream::Own);
        match (action, own) {
            (Action::Send(provider), _) => self.send(index, provider, Stream::Own),
            (Action::Hedge(stream), own) => {
                let provider = own.expect("a hedge is of a request in flight").provider;
                self.run.hedges += 1;
                self.send(index, provider, stream);
            }
            (Action::Cut(scout), own) => {
                if let Some((scout, own)) = scout.zip(own) {
                    (own.stream, own.is_scout) = (scout, true);
                }
                self.run.abandoned += 1;
                self.hang_up(index);
            }
            (Action::Close(stream), _) => self.flights.retain(|_, flight| flight.stream != stream),
            (Action::GiveUp, _) => {
                self.run.lost += 1;
                self.router.tell(self.now, index, Event::Ended);
                self.children[index] =
                    Child { steps: std::mem::take(&mut self.children[index].steps), ..Child::default() };
                // The main agent needs one answer of its own to delegate again.
                self.schedule(self.now + self.kind.scale.step(), Happening::Start(index));
            }
        }
    }

    /// Closes a child's own stream and its hedges.
    fn hang_up(&mut self, index: usize) {
        self.flights.retain(|_, flight| flight.child != index || flight.is_scout);
    }

    fn send(&mut self, index: usize, provider: usize, stream: Stream) {
        let serving =
            self.flights.values().filter(|flight| flight.provider == provider && flight.fate.accepted).count();
        let in_last_minute = self.accepted[provider].iter().rev().take_while(|at| self.now < **at + MINUTE).count();
        let load = Load { serving, in_last_minute };
        let (now, child) = (self.now, &mut self.children[index]);
        let step = child.steps[child.done];
        let warm = child.cached.get(&provider).filter(|(_, read)| now < *read + CACHE_LIFE);
        let cached = warm.map_or(self.kind.work.shared_prompt, |(tokens, _)| *tokens);
        let mut rng = rng((self.seed, "try", index, child.done, child.tries));
        let fate =
            self.kind.providers[provider].take(step, step.prompt - cached, load, now.mul_f64(self.pace), &mut rng);
        child.tries += u32::from(fate.accepted);
        self.accepted[provider].extend(fate.accepted.then_some(now));
        self.run.requests += 1;
        let number = self.run.requests;
        if let Some(output) = &fate.output {
            self.schedule(now + output.start, Happening::Progress(number));
        }
        self.schedule(now + fate.end, Happening::End(number));
        self.flights
            .insert(number, Flight { child: index, stream, is_scout: false, provider, cached, sent: now, fate });
    }

    fn happen(&mut self, happening: Happening) {
        let now = self.now;
        match happening {
            Happening::Start(index) => {
                self.router.tell(now, index, Event::Started);
                self.schedule(now + LAUNCH, Happening::Ask(index));
            }
            Happening::Ask(index) => {
                let child = &self.children[index];
                self.router.tell(now, index, Event::Asks(child.steps[child.done].prompt));
            }
            Happening::Progress(number) => self.progress(number),
            Happening::End(number) => {
                let Some(flight) = self.flights.remove(&number) else { return };
                if flight.stream == Stream::Own {
                    self.hang_up(flight.child);
                }
                match flight.fate.failure {
                    Some(failure) => self.router.tell(now, flight.child, Event::Failed(flight.stream, failure)),
                    None => self.answered(flight.child, flight.provider, flight.cached),
                }
            }
        }
    }

    fn progress(&mut self, number: u32) {
        let Some(flight) = self.flights.remove(&number) else { return };
        self.router.tell(self.now, flight.child, Event::Progressed(flight.stream, flight.fate.tail));
        if flight.is_scout {
            return;
        }
        let child = &mut self.children[flight.child];
        child.cached.insert(flight.provider, (child.steps[child.done].prompt, self.now));
        if flight.fate.output.as_ref().is_some_and(|output| self.now + PULSE < flight.sent + output.end) {
            self.schedule(self.now + PULSE, Happening::Progress(number));
        }
        self.hang_up(flight.child);
        self.flights.insert(number, Flight { stream: Stream::Own, ..flight });
    }

    fn answered(&mut self, index: usize, provider: usize, cached: u32) {
        let (now, child) = (self.now, &mut self.children[index]);
        let step = child.steps[child.done];
        self.run.moves += u32::from(child.answered_by.replace(provider).is_some_and(|before| before != provider));
        child.done += 1;
        child.tries = 0;
        let usage = Usage {
            input_tokens: (step.prompt - cached).into(),
            output_tokens: step.answer.into(),
            cache_read_tokens: cached.into(),
            cache_write_tokens: 0,
        };
        self.router.tell(now, index, Event::Answered(usage));
        if child.done < child.steps.len() {
            self.schedule(now + step.tools, Happening::Ask(index));
        } else {
            self.router.tell(now, index, Event::Ended);
            self.run.time = now;
            self.delegate(now + LAUNCH);
        }
    }
}
