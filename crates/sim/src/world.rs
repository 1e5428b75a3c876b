//! One fan-out, event by event: the host, its children and the providers' caches.

use std::{collections::BTreeMap, time::Duration};

use yardmaster_core::{Failure, Usage};

use crate::{
    chance::rng,
    kinds::Kind,
    provider::Load,
    router::{Action, Event, Router},
    work::Step,
};

const MINUTE: Duration = Duration::from_secs(60);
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
    /// Steps that another provider answered than the step before.
    pub(crate) moves: u32,
    /// Children that failed. The main agent delegates the task of each again.
    pub(crate) lost: u32,
}

/// The one thing that is next to happen to a child, unless it is waiting for the router.
enum Happening {
    Start,
    Ask,
    /// With the time and the failure, if any, that the request ends with.
    Progress(Duration, Option<Failure>),
    End(Option<Failure>),
}

#[derive(Default)]
struct Child {
    steps: Vec<Step>,
    done: usize,
    /// Tries of the present step that a provider took on.
    tries: u32,
    due: Duration,
    /// The provider that has taken on its request, and the tokens found in that one's cache.
    served: Option<(usize, u32)>,
    answered_by: Option<usize>,
    /// By provider: how many tokens of its prompt were last read there, and when.
    cached: BTreeMap<usize, (u32, Duration)>,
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
    agenda: BTreeMap<(Duration, usize), Happening>,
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
        agenda,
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
            let ((at, index), happening) = next.remove_entry();
            self.now = at;
            self.happen(index, happening);
        } else if let Some(at) = wake {
            self.now = at;
        } else {
            return false;
        }
        true
    }

    fn schedule(&mut self, index: usize, at: Duration, happening: Happening) {
        self.children[index].due = at;
        self.agenda.insert((at, index), happening);
    }

    fn delegate(&mut self, at: Duration) {
        if self.delegated < self.children.len() {
            self.schedule(self.delegated, at, Happening::Start);
            self.delegated += 1;
        }
    }

    fn act(&mut self, index: usize, action: Action) {
        match action {
            Action::Send(provider) => self.send(index, provider),
            Action::Cut(failure) => {
                self.run.abandoned += 1;
                self.agenda.remove(&(self.children[index].due, index));
                self.happen(index, Happening::End(Some(failure)));
            }
            Action::GiveUp => {
                self.run.lost += 1;
                self.router.tell(self.now, index, Event::Ended);
                self.children[index] =
                    Child { steps: std::mem::take(&mut self.children[index].steps), ..Child::default() };
                // The main agent needs one answer of its own to delegate again.
                self.schedule(index, self.now + self.kind.scale.step(), Happening::Start);
            }
        }
    }

    fn send(&mut self, index: usize, provider: usize) {
        let serving = self.children.iter().filter(|child| child.served.is_some_and(|(at, _)| at == provider)).count();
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
        child.served = fate.accepted.then_some((provider, cached));
        self.accepted[provider].extend(fate.accepted.then_some(now));
        self.run.requests += 1;
        match fate.first_token {
            Some(first) => self.schedule(index, now + first, Happening::Progress(now + fate.end, fate.failure)),
            None => self.schedule(index, now + fate.end, Happening::End(fate.failure)),
        }
    }

    fn happen(&mut self, index: usize, happening: Happening) {
        let (now, child) = (self.now, &mut self.children[index]);
        let step = child.steps[child.done];
        match happening {
            Happening::Start => {
                self.router.tell(now, index, Event::Started);
                self.schedule(index, now + LAUNCH, Happening::Ask);
            }
            Happening::Ask => self.router.tell(now, index, Event::Asks(step.prompt)),
            Happening::Progress(end, failure) => {
                child.cached.extend(child.served.map(|(provider, _)| (provider, (step.prompt, now))));
                self.router.tell(now, index, Event::Progressed);
                self.schedule(index, end, Happening::End(failure));
            }
            Happening::End(Some(failure)) => {
                child.served = None;
                self.router.tell(now, index, Event::Failed(failure));
            }
            Happening::End(None) => self.answered(index, step),
        }
    }

    fn answered(&mut self, index: usize, step: Step) {
        let (now, child) = (self.now, &mut self.children[index]);
        let (provider, cached) = child.served.take().expect("an answer has a provider");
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
            self.schedule(index, now + step.tools, Happening::Ask);
        } else {
            self.router.tell(now, index, Event::Ended);
            self.run.time = now;
            self.delegate(now + LAUNCH);
        }
    }
}
