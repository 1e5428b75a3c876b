//! The adaptive strategy, as far as it shows without a stopwatch. Its speed is the benchmark's business.

use yardmaster_testkit::{Fault, Provider, Reply};

use super::{scene, start};
use crate::words::pool;

#[test]
fn a_stalled_request_is_abandoned_long_before_the_silence_timeout() {
    let world = start(&pool(&["pa", "pb"], "strategy: adaptive"));
    // Long enough that a busy machine's lag does not pass for a wide spread of first-token times.
    for provider in ["pa", "pb"] {
        world.providers.change(provider, |steady| *steady = steady.clone().timed(700, 0));
    }
    world.steps(1);
    world.fan_out(0..24);

    let gate = world.hold_task(24);
    world.spawn(24..25);
    let stalled = gate.wait(1).unwrap().remove(0);
    world.providers.answer(&stalled, Reply::fault(Fault::Stall));
    drop(gate);
    world.settle();
    assert_eq!(world.record().finished(), 25);
    world.until("the stalled socket to close", |record| record.closed().iter().any(|r| r.id == stalled.id));
}

#[test]
fn new_children_avoid_a_route_that_has_proved_slow() {
    let slow = Provider::default().timed(1500, 2500);
    let world = scene(&[("slow", slow)]).start(&pool(&["slow", "pa"], "strategy: adaptive"));
    world.fan_out(0..6);
    world.fan_out(6..12);
    let later = world.record().only(|request| request.task >= Some(6));
    assert_eq!(later.finished(), 6);
    assert!(later.to("slow").len() <= 2, "half of 12 requests would go there by turns");
}

#[test]
fn a_pool_that_is_slow_all_over_is_not_mistaken_for_a_stalled_one() {
    let thinker = Provider::default().timed(3000, 0);
    let world = scene(&[("deep", thinker.clone()), ("deeper", thinker)])
        .start(&pool(&["deep", "deeper"], "strategy: adaptive"));
    world.fan_out(0..8);
    let record = world.record();
    assert_eq!((record.len(), record.finished()), (16, 8));
}
