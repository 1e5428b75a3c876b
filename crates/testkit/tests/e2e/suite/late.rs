//! Late requests under default settings: the connections that hedges, cuts and pauses open and close.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use yardmaster_testkit::{Fault, Gate, Outcome, Request};

use super::start;
use crate::words::{limits, mentions, omits, pool, priority};
use crate::world::World;

/// The first task after those of [`with_usual_times`].
const LATE: u32 = 6;

/// A host that has seen enough answers from `pa` to know when one is late.
fn with_usual_times(patch: &str) -> World {
    let world = start(patch);
    world.steps(1);
    (0..LATE).for_each(|task| drop(world.run(task)));
    world
}

/// Holds a request until its hedge has come, and answers only the `winner`th of the two.
fn race(winner: usize) {
    let world = with_usual_times(&pool(&["pa"], "strategy: adaptive"));
    let gate = world.hold_task(LATE);
    let child = world.spawn(LATE..LATE + 1).remove(0);
    let winner = gate.wait(2).unwrap().remove(winner);
    world.providers.release(&winner);
    world.settle();
    world.until("the loser's socket to close", |record| record.iter().all(|request| request.ended.is_some()));

    assert!(world.record().task(LATE).iter().all(|request| request.answered() == (request.id == winner.id)));
    assert_eq!(world.logged(&child, "assistant/message").len(), 1);
    assert_eq!(world.logged(&child, "llm/retry").len(), 0);
    mentions(&world.heard(), &[&format!("Finished task {LATE}.")]);
    assert_eq!(world.booked("SELECT count(*) FROM recent_requests")[0][0], world.record().len());
}

#[test]
fn a_hedge_that_answers_first_is_kept_and_both_requests_are_booked() {
    race(1);
}

#[test]
fn a_hedge_is_closed_when_the_first_request_answers_after_all() {
    race(0);
}

/// Stalls `pa` until the child has moved. Returns the request that is left open there, and the gates of both routes.
fn moved_from_a_stall() -> (World, Request, [Gate; 2]) {
    let world = with_usual_times(&priority(&["pa", "pb"]));
    let gates = ["pa", "pb"].map(|name| world.providers.hold(move |request| request.provider == name));
    world.spawn(LATE..LATE + 1);
    gates[1].wait(1).unwrap();
    let left = world.record().task(LATE)[0].clone();
    assert_eq!((&*left.provider, &left.outcome), ("pa", &Outcome::Held));
    (world, left, gates)
}

#[test]
fn the_request_left_open_on_a_stalled_route_does_not_keep_a_headless_host_alive() {
    let (mut world, _, [_stall, second]) = moved_from_a_stall();
    drop(second);
    world.settle();
    // Well before `silenceTimeoutMs` would close it.
    world.until("its socket to close", |record| record.closed().len() == 1);
    let record = world.record().task(LATE);
    assert!(record[0].ended.unwrap() - record[1].ended.unwrap() < Duration::from_mins(1));
    world.finish();
    assert_eq!(record.answered().path(), ["pb"]);
}

#[test]
fn the_request_left_open_is_closed_at_its_first_token_and_its_route_is_used_again() {
    let (world, left, [stall, second]) = moved_from_a_stall();
    world.fail("pa", Fault::Freeze);
    drop(stall);
    world.until("its socket to close", |record| record.closed().iter().any(|request| request.id == left.id));
    world.mend("pa");
    drop(second);
    world.settle();
    world.run(LATE + 1);
    assert_eq!([LATE, LATE + 1].map(|task| world.record().task(task).answered().path().concat()), ["pb", "pa"]);
}

/// Has `pa` begin an answer that never ends, and returns how long it was left to.
fn is_cut_half_way(fault: Fault) -> Duration {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", fault);
    world.run(0);
    world.until("the socket to close", |record| record.closed().len() == 1);
    let record = world.record();
    assert_eq!(record.path(), ["pa", "pb", "pb"]);
    mentions(&world.heard(), &["Finished task 0."]);
    record[0].ended.unwrap() - record[0].started
}

#[test]
fn a_stream_that_only_repeats_itself_is_cut() {
    is_cut_half_way(Fault::Loop);
}

#[test]
#[ignore = "waits for a minute"]
fn a_frozen_stream_is_given_a_minute_and_then_cut() {
    assert!((60..120).contains(&is_cut_half_way(Fault::Freeze).as_secs()));
}

#[test]
fn a_pause_of_the_process_costs_neither_an_answer_that_came_meanwhile_nor_one_still_to_come() {
    const TIMEOUT: Duration = Duration::from_secs(6);
    let world = start(&(priority(&["pa", "pb"]) + &limits(&format!("silenceTimeoutMs: {}", TIMEOUT.as_millis()))));
    world.steps(1);
    let gate = world.hold_children();
    let children = world.spawn(0..2);
    let early = gate.wait(2).unwrap().into_iter().find(|request| request.task == Some(0)).unwrap();
    world.host.signal("STOP").unwrap();
    world.providers.release(&early);
    sleep(TIMEOUT + Duration::from_secs(1));
    world.host.signal("CONT").unwrap();
    world.ask("ended", &json!(children[0]));
    drop(gate);
    world.settle();
    assert_eq!(world.record().answered().path(), ["pa"; 2]);
    assert_eq!(world.record().len(), 2);
    omits(&world.host.stderr(), &["moved"]);
}
