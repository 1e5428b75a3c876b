//! A stream's row in the ledger, and its end: its slot is freed, and what it may cost is booked.

use super::{
    Context, Scheduler,
    request::{Request, Stream},
};
use crate::{
    capacity::{Observation, Refusal},
    failure::Fault,
    protocol::{Effect, Ticket, Usage},
    quota::{Ending, RequestRow},
    report::Served,
    time::millis,
};

impl Scheduler {
    /// Records a stream that has just been opened, so that it is on the ledger however its host ends.
    pub(super) fn record_opening(&mut self, stream: &Stream, cx: &Context<'_>) {
        self.effects.extend(record_unfinished(stream, cx));
    }

    /// Records that a request has streamed so many bytes.
    pub(crate) fn streamed(&mut self, ticket: Ticket, bytes: u64, cx: &mut Context<'_>) {
        let Some(attempt) = self.requests.get_mut(&ticket).and_then(Request::attempt_mut) else { return };
        cx.capacity.streamed(&mut attempt.stream.permit, bytes, cx.now);
        self.effects.extend(record_unfinished(&attempt.stream, cx));
    }

    /// Ends a stream, and returns what is believed of its usage, and whether a limit explains its `fault`.
    pub(super) fn end_stream(
        &mut self,
        stream: Stream,
        outcome: Ending,
        seen: Observation<'_>,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) -> (Usage, Option<Refusal>) {
        let row = unfinished_row(&stream, cx);
        let Stream { permit, child, purpose, waited, .. } = stream;
        let (size, sent, first_progress) = (permit.size(), permit.sent(), permit.first_progress());
        let selection = cx.capacity.selection(permit.target).clone();
        let (bill, refusal) = cx.capacity.release(permit, seen, cx.now);

        let mut saved = 0.0;
        if let Some(child) = cx.children.get(&child) {
            let others = cx.pool_of(child).into_iter().flat_map(|pool| &pool.entries).map(|it| it.target.route);
            saved = cx.capacity.saved(&selection.route(), bill.usage, others, sent);
            if seen.answered && purpose.is_none() {
                let is_first = child.conversation().answered_on().is_none();
                cx.capacity.note_step(size, is_first, bill.usage.output_tokens, cx.now);
            }
        }

        let mut last_move = None;
        if let Some(child) = cx.children.get_mut(&child) {
            let (tokens, cost) = (bill.usage.total(), bill.cost.unwrap_or(0.0));
            let answered = seen.answered.into();
            child.trace.used(Served { route: selection.route(), requests: 1, answered, tokens, cost, saved });
            child.trace.waited(waited);
            let is_at_home = child.target().is_some_and(|at| *cx.capacity.selection(at) == selection);
            last_move = (purpose.is_none() && is_at_home).then(|| child.take_last_move()).flatten();
        }
        let (moved_from, move_reason) = last_move.unzip();
        let reported = bill.reported;
        let row = RequestRow {
            input_tokens: reported.input_tokens,
            output_tokens: reported.output_tokens,
            cache_read_tokens: reported.cache_read_tokens,
            cache_write_tokens: reported.cache_write_tokens,
            estimated_tokens: bill.estimated_tokens(),
            cost: bill.cost,
            first_token_ms: first_progress.map(|at| millis(at - sent)),
            duration_ms: millis(cx.now - sent),
            outcome,
            code: fault.map(|fault| fault.code.clone()),
            moved_from: moved_from.map(|route| cx.capacity.route_name(route).to_string()),
            move_reason: move_reason.map(|reason| reason.en),
            ..row
        };
        self.effects.push(Effect::Record { row: Box::new(row) });
        (reported, refusal)
    }

    /// Ends a stream that was closed from this side before it had reported anything.
    pub(super) fn abandon_stream(&mut self, stream: Stream, cx: &mut Context<'_>) {
        self.end_stream(stream, Ending::Abandoned, Observation { abandoned: true, ..Observation::default() }, None, cx);
    }
}

/// A row without a name could not be replaced later.
fn record_unfinished(stream: &Stream, cx: &Context<'_>) -> Option<Effect> {
    stream.name.is_some().then(|| Effect::Record { row: Box::new(unfinished_row(stream, cx)) })
}

fn unfinished_row(stream: &Stream, cx: &Context<'_>) -> RequestRow {
    let (selection, bill) = (cx.capacity.selection(stream.permit.target).clone(), stream.permit.bill_if_lost());
    RequestRow {
        request: stream.name.clone(),
        at: cx.capacity.calendar().clock(cx.now),
        day: cx.capacity.calendar().day(cx.now),
        session: stream.session.clone(),
        child: stream.child.clone(),
        policy: stream.policy.clone(),
        provider: selection.provider,
        model: selection.model,
        effort: selection.reasoning_effort,
        purpose: stream.purpose.clone(),
        input_tokens: 0,
        output_tokens: 0,
        cache_read_tokens: 0,
        cache_write_tokens: 0,
        estimated_tokens: bill.estimated_tokens(),
        cost: bill.cost,
        waited_ms: millis(stream.waited),
        first_token_ms: None,
        duration_ms: 0,
        outcome: Ending::Unfinished,
        code: None,
        moved_from: None,
        move_reason: None,
    }
}
