//! Waiting, probing and giving up when a whole pool is out.

use std::time::Duration;

use yardmaster_testkit::{Call, DEEPSEEK, Fault, Reply};

use super::start;
use crate::words::{limits, mentions, overloaded, pool, spent};

#[test]
fn children_outlast_a_blackout_and_only_one_probes_a_route_at_a_time() {
    let world = start(&(pool(&["pa", "pb"], "") + &limits("maxWaitMs: 200000")));
    world.fail("pa", overloaded());
    world.fail("pb", overloaded());
    let first = world.hold_children();
    world.spawn(0..8);
    first.wait(8).unwrap();
    drop(first);
    world.until("the first rounds to fail", |record| record.len() >= 16);

    // Each failed probe begins a rest of about a second or more, whereas a stampede's requests come together.
    let rested = world.record().len();
    world.until("three more probes", |record| record.len() >= rested + 3);
    let record = world.record();
    for provider in ["pa", "pb"] {
        let probes = record.only(|request| request.id >= record[rested].id).to(provider);
        assert!(probes.windows(2).all(|pair| pair[1].started - pair[0].started >= Duration::from_millis(500)));
    }

    world.mend("pa");
    world.mend("pb");
    world.settle();
    assert_eq!(world.record().finished(), 8);
}

#[test]
fn a_headless_host_stays_up_for_a_child_that_waits_on_a_pool_of_one() {
    let mut world = start(&pool(&[DEEPSEEK], ""));
    let gate = world.hold_children();
    world.spawn(0..1);
    world.providers.answer(&gate.wait(1).unwrap()[0], Reply::fault(Fault::retry_after(429, "Slow down", 3)));
    drop(gate);
    world.finish();
    let record = world.record();
    assert_eq!((record.len(), record.finished()), (3, 1));
    assert!(record[1].started - record[0].ended.unwrap() >= Duration::from_millis(2900), "Retry-After was ignored");
}

#[test]
fn a_child_fails_at_once_when_no_route_is_due_back_in_time() {
    let world = start(&pool(&[DEEPSEEK], ""));
    world.fail(DEEPSEEK, Fault::retry_after(429, "Slow down", 7200));
    world.run(0);
    assert_eq!(world.record().len(), 1);
    mentions(&world.heard(), &["deepseek-official/deepseek-flash", "Slow down"]);
}

#[test]
fn a_child_gives_up_on_a_pool_that_fails_for_longer_than_max_wait() {
    let world = start(&(pool(&["pa", "pb"], "") + &limits("maxWaitMs: 2000")));
    world.fail("pa", overloaded());
    world.fail("pb", overloaded());
    world.run(0);
    let record = world.record();
    assert!((2..20).contains(&record.len()) && record.finished() == 0);
    mentions(&world.heard(), &["The engine is overloaded", "failed before it finished"]);
}

#[test]
fn a_top_up_works_without_waiting_for_the_rest_to_end() {
    let world = start(&pool(&["pa"], ""));
    world.fail("pa", spent());
    world.run(0);
    world.mend("pa");

    // Probes are a few seconds apart, so children are sent until one is the probe. The rest lasts minutes.
    let spent_at = world.record()[0].started;
    for task in 1.. {
        world.call(Call::delegate("subagent", task));
        world.settle();
        if world.record().finished() == 1 {
            break;
        }
        assert!(spent_at.elapsed() < Duration::from_secs(120), "no new child probed the route");
    }
    assert_eq!(world.record().len(), 3);
}
