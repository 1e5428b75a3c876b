//! Connections to providers, ended by their scripts or by a test.

use std::time::Duration;

use serde_json::json;
use yardmaster_core::{Failure, Instant, Outcome, PULSE, Selection, Settlement, Ticket};

use super::{End, Event, Host, MINUTE, Reply, Sent, State, providers::provider_of};

const ROUND_TRIP: Duration = Duration::from_millis(50);

pub(super) struct Stream {
    pub(super) ticket: Ticket,
    child: usize,
    role: Role,
    reply: Reply,
    /// Until when it makes progress.
    flows_until: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Step,
    Hedge,
    Scout,
    Compaction,
}

impl Host {
    pub(super) fn open_stream(&mut self, child: usize, ticket: Ticket, role: Role, selection: &Selection) {
        let (route, number) = (selection.route().to_string(), self.sent.len());
        let is_served_there = |sent: &&Sent| !sent.was_refused && provider_of(&sent.route) == &*selection.provider;
        let serving = || self.streams.keys().map(|number| &self.sent[*number]).filter(is_served_there);
        let mut sent = Sent {
            child,
            at: self.now,
            step: self.children[child].answers,
            on_route: serving().filter(|other| other.route == route).count(),
            at_provider: serving().count(),
            in_last_minute: self.sent.iter().filter(is_served_there).filter(|it| self.now - it.at < MINUTE).count(),
            was_refused: false,
            route,
        };
        let reply = self.scripts.reply(&sent);
        let mut flows_until = self.now;
        match &reply {
            Reply::Hang => {}
            Reply::Refuse(_) => {
                sent.was_refused = true;
                self.schedule(ROUND_TRIP, Event::End(number));
            }
            Reply::Stream { first_token, length, .. } => {
                flows_until = self.now + *first_token + *length;
                self.schedule(*first_token, Event::Progress(number));
                self.schedule(*first_token + *length, Event::End(number));
            }
        }
        self.sent.push(sent);
        self.streams.insert(number, Stream { ticket, child, role, reply, flows_until });
    }

    pub(super) fn stream_on(&mut self, number: usize) {
        let Some(mut stream) = self.streams.remove(&number) else { return };
        let tail = if let Reply::Stream { tail, .. } = &stream.reply { tail.as_str() } else { "" };
        self.engine.at(self.now).progress(stream.ticket, tail);
        match stream.role {
            Role::Scout => return,
            Role::Compaction => {}
            Role::Step | Role::Hedge => {
                self.hang_up(stream.child);
                (stream.role, stream.ticket) = (Role::Step, self.children[stream.child].ticket.unwrap());
            }
        }
        if self.now + PULSE < stream.flows_until {
            self.schedule(PULSE, Event::Progress(number));
        }
        self.streams.insert(number, stream);
    }

    pub(super) fn stream_ends(&mut self, number: usize) {
        let outcome = match self.streams.get(&number).map(|stream| stream.reply.clone()) {
            Some(Reply::Refuse(failure) | Reply::Stream { end: End::Fail(failure), .. }) => Outcome::Failed(failure),
            Some(Reply::Stream { end: End::Answer, .. }) => Outcome::Answered,
            Some(Reply::Stream { end: End::Empty, .. }) => Outcome::Empty,
            _ => return,
        };
        self.end_stream(number, &outcome);
    }

    fn end_stream(&mut self, number: usize, outcome: &Outcome) {
        let Stream { ticket, child, role, .. } = self.streams.remove(&number).unwrap();
        let has_failed = self.settle(ticket, outcome.clone()).is_some() || matches!(outcome, Outcome::Failed(_));
        match role {
            Role::Hedge | Role::Scout => {}
            Role::Compaction => self.compacted(child, outcome),
            Role::Step => {
                self.hang_up(child);
                if has_failed { self.children[child].state = State::Waiting } else { self.answered(child) }
            }
        }
    }

    pub(super) fn cut(&mut self, child: usize, failure: Failure, scout: Option<Ticket>) {
        let stream = self.streams.values_mut().find(|it| it.child == child && it.role == Role::Step).unwrap();
        let ticket = stream.ticket;
        if let Some(scout) = scout {
            (stream.role, stream.ticket) = (Role::Scout, scout);
        }
        self.cuts += 1;
        self.hang_up(child);
        self.children[child].state = State::Waiting;
        self.settle(ticket, Outcome::Failed(failure));
    }

    /// Closes a child's connections, but not a scout that it has left.
    pub(super) fn hang_up(&mut self, child: usize) {
        self.streams.retain(|_, stream| stream.child != child || stream.role == Role::Scout);
    }

    pub(super) fn settle(&mut self, ticket: Ticket, outcome: Outcome) -> Option<Failure> {
        let usage = json!({ "inputTokens": 2000, "outputTokens": 100 });
        let usage = matches!(outcome, Outcome::Answered).then(|| serde_json::from_value(usage).unwrap());
        self.engine.at(self.now).settle(ticket, &Settlement { outcome, usage, ..Settlement::CANCELLED })
    }

    /// The open connections, each by its place in `sent`.
    pub(crate) fn open(&self) -> Vec<usize> {
        self.streams.keys().copied().collect()
    }

    /// Ends an open connection by hand. A hedge or a scout that is answered makes progress first.
    pub(crate) fn reply(&mut self, number: usize, outcome: &Outcome) {
        if matches!(outcome, Outcome::Answered) {
            self.stream_on(number);
        }
        if self.streams.contains_key(&number) {
            self.end_stream(number, outcome);
        }
        self.tell(|_| ());
    }

    #[track_caller]
    fn stream_of(&self, child: usize) -> usize {
        let own =
            self.streams.iter().find(|(_, it)| it.child == child && matches!(it.role, Role::Step | Role::Compaction));
        *own.expect("the child has no request in flight").0
    }

    #[track_caller]
    pub(crate) fn answer(&mut self, child: usize) {
        self.reply(self.stream_of(child), &Outcome::Answered);
    }

    /// Fails a child's request, and lets the host repeat its step.
    #[track_caller]
    pub(crate) fn fail(&mut self, child: usize, code: &str, message: &str) {
        self.reply(self.stream_of(child), &Outcome::Failed(Failure::new(code, message)));
        self.wait(self.habits.repeat_delay);
    }

    /// Has an open connection make progress for so long.
    pub(crate) fn flow(&mut self, number: usize, length: Duration) {
        self.streams.get_mut(&number).unwrap().flows_until = self.now + length;
        self.stream_on(number);
        self.tell(|_| ());
    }
}
