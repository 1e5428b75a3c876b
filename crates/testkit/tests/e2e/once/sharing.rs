//! Budgets and spent plans across host processes. A scripted answer uses 1,100 tokens.

use yardmaster_testkit::{Call, FanOut};

use super::{scene, start};
use crate::words::{limits, pool, priority, spent_for_hours};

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
fn four_processes_stop_at_one_budget_overshot_by_at_most_one_request() {
    const ANSWERS: usize = 24;
    let scene = scene(&[]);
    let budget = format!("budgets: [{{ per: month, tokens: {} }}]", ANSWERS * 1100);
    scene.home.patch(&(pool(&["pa"], "") + &limits(&budget))).unwrap();
    scene.providers.script(FanOut::new(2, usize::MAX).script());

    let hosts = [(); 4].map(|()| scene.home.run("Delegate.").unwrap());
    for host in &hosts {
        assert!(host.wait().unwrap().success(), "{}", host.stderr());
    }
    let sent = scene.providers.requests().iter().filter(|request| request.task.is_some()).count();
    assert!((ANSWERS..=ANSWERS + 1).contains(&sent), "{sent} requests");
}

#[test]
fn other_processes_send_nothing_to_a_plan_that_one_found_spent() {
    let world = start(&priority(&["pa", "pb"]));
    world.fail("pa", spent_for_hours());
    for task in [0, 1] {
        world.providers.script(FanOut { calls: vec![Call::delegate("subagent", task)], steps: 2 }.script());
        assert!(world.home.run("Delegate.").unwrap().wait().unwrap().success());
    }
    // This one was running before the plan was found spent.
    world.run(2);
    let record = world.record();
    assert_eq!((record.to("pa").len(), record.shares()), (1, vec![("pb", 3)]));
}
