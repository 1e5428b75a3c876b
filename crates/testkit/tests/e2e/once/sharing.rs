//! Budgets and spent plans across host processes. A scripted answer uses 1,100 tokens.

use yardmaster_testkit::{Call, FanOut};

use super::{scene, start};
use crate::words::{limits, pool, priority, spent};

#[test]
fn a_restart_forgets_no_budget_and_only_a_new_session_renews_a_sessions() {
    let budgets = "budgets: [{ per: month, tokens: 2200, provider: pa }, { per: session, tokens: 2200, provider: pb }]";
    let mut world = start(&(priority(&["pa", "pb", "pc"]) + &limits(budgets)));
    world.run(0);
    world.run(1);
    world.restart();
    world.run(2);
    world.finish();
    world.relaunch(None);
    world.run(3);
    assert_eq!(world.record().path(), ["pa", "pa", "pb", "pb", "pc", "pc", "pb", "pb"]);
}

#[test]
fn four_processes_stop_at_one_budget_within_the_requests_in_flight() {
    const ANSWERS: usize = 24;
    const IN_FLIGHT: usize = 4 * 2;
    let scene = scene(&[]);
    let budget = format!("budgets: [{{ per: month, tokens: {} }}]", ANSWERS * 1100);
    scene.home.patch(&(pool(&["pa"], "") + &limits(&budget))).unwrap();
    scene.providers.script(FanOut::new(2, usize::MAX).script());
    scene.providers.change("pa", |pa| *pa = pa.clone().timed(1200, 0));

    let gate = scene.providers.hold(|request| request.task.is_some());
    let hosts = [(); 4].map(|()| scene.home.run("Delegate.").unwrap());
    gate.wait(IN_FLIGHT).unwrap();
    drop(gate);
    for host in &hosts {
        assert!(host.wait().unwrap().success(), "{}", host.stderr());
    }
    let sent = scene.providers.requests().iter().filter(|request| request.task.is_some()).count();
    assert!((ANSWERS..=ANSWERS + IN_FLIGHT).contains(&sent), "{sent} requests");
}

#[test]
fn a_queued_request_is_held_to_what_other_processes_spent_while_it_waited() {
    let config = "providers: { pa: { maxConcurrent: 1 } }, budgets: [{ per: month, tokens: 2200 }]";
    let world = start(&(pool(&["pa"], "") + &limits(config)));
    let gate = world.hold_task(0);
    world.spawn(0..1);
    gate.wait(1).unwrap();
    world.spawn(1..2);
    world.asking(2);

    world.providers.script(FanOut { calls: vec![Call::delegate("subagent", 2)], steps: 2 }.script());
    assert!(world.home.run("Delegate.").unwrap().wait().unwrap().success());
    drop(gate);
    world.settle();
    assert_eq!(world.record().iter().filter_map(|request| request.task).collect::<Vec<_>>(), [0, 2, 2]);
}

#[test]
fn other_processes_send_nothing_to_a_plan_that_one_found_spent() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", spent());
    for task in [0, 1] {
        world.providers.script(FanOut { calls: vec![Call::delegate("subagent", task)], steps: 2 }.script());
        assert!(world.home.run("Delegate.").unwrap().wait().unwrap().success());
    }
    // This one was running before the plan was found spent.
    world.run(2);
    let record = world.record();
    assert_eq!((record.to("pa").len(), record.shares()), (1, vec![("pb", 3)]));
}
