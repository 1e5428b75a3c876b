//! Many children, and everything going wrong at once.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::{Value, json};
use yardmaster_testkit::{Fault, Provider};

use super::{scene, start};
use crate::words::{POOL, UNLOADED, host_cap, limits, overloaded, pool, routes};

#[test]
fn two_hundred_children_at_once_all_finish_though_one_route_is_down_and_one_is_small() {
    let small = Provider::default().timed(100, 0).capacity(10);
    let world = scene(&[("small", small)]).start(&(pool(&["pa", "small", "pb"], "") + &host_cap(200)));
    let gate = world.hold_children();
    world.spawn(0..200);
    world.asking(200);
    world.fail("pa", overloaded());
    drop(gate);
    world.settle();
    let record = world.record();
    // On a slow machine the first requests are held long enough to be cut, so some steps are answered twice.
    assert!((0..200).all(|task| record.task(task).finished() > 0));
    assert!(record.to("root").is_empty());
}

#[test]
fn random_faults_cancellations_edits_and_unloads_lose_no_child_and_leak_no_slot() {
    const PROVIDERS: [&str; 3] = ["pa", "pb", "pc"];
    let seed = std::env::var("TESTKIT_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut luck = fastrand::Rng::with_seed(seed);
    let slots = limits("providers: { pa: { maxConcurrent: 3 }, pb: { maxConcurrent: 3 }, pc: { maxConcurrent: 3 } }");
    let patch = pool(&PROVIDERS, "") + &slots + &host_cap(100);
    let mut world = start(&patch);
    world.providers.seed(seed);
    world.steps(4);

    // Each of these is one that the host retries by itself, as it must while the plugin is unloaded.
    let faults = [overloaded(), Fault::Reset, Fault::Cut, Fault::Empty, Fault::status(429, "Rate limit reached")];
    let mut cancelled = BTreeSet::new();
    for round in 0..8 {
        for name in PROVIDERS {
            let provider = Provider::default().timed(luck.u64(20..200), luck.u64(0..100));
            let provider = Provider { fault_chance: 0.15, ..provider.failing(luck.choice(&faults).unwrap().clone()) };
            world.providers.change(name, |old| *old = provider);
        }
        let tasks = round * 8..(round + 1) * 8;
        let children = world.spawn(tasks.clone());
        for (task, child) in tasks.zip(&children).filter(|_| luck.u8(..5) == 0) {
            world.interrupt(child);
            cancelled.insert(task);
        }
        if round % 3 == 2 {
            world.edit(&(UNLOADED.to_owned() + &host_cap(100)));
            world.edit(&patch);
        } else {
            let strategy = luck.choice(["round-robin", "random", "priority", "adaptive"]);
            let listed = luck.choose_multiple(PROVIDERS, 2);
            world.save(POOL, &json!({ "models": routes(&listed), "strategy": strategy })).unwrap();
        }
    }
    world.settle();
    world.until("every socket to close", |record| record.iter().all(|request| request.ended.is_some()));
    let record = world.record();
    let lost: Vec<_> = (0..64).filter(|task| !cancelled.contains(task) && record.task(*task).finished() == 0).collect();
    assert!(lost.is_empty() && record.to("root").is_empty(), "seed {seed} lost {lost:?}");
    assert!(world.providers.requests().iter().all(|r| r.task.is_some() || r.provider == "root"), "a prompt was lost");

    for name in PROVIDERS {
        world.mend(name);
    }
    world.save(POOL, &json!({ "models": routes(&PROVIDERS), "strategy": "priority" })).unwrap();
    world.command("/routes reset");
    let gate = world.hold_children();
    world.spawn(64..73);
    gate.wait(9).expect("all nine slots to be free");
    drop(gate);
    world.finish();
}

#[test]
#[ignore = "takes minutes"]
fn two_thousand_children_in_sequence_leave_the_plugins_memory_flat() {
    const KIB: i64 = 1024;
    let world = start(&(pool(&["pa", "pb"], "strategy: adaptive") + &limits("budgets: [{ per: day, tokens: 1e12 }]")));
    world.providers.change("pa", |pa| *pa = Provider { fault_chance: 0.1, ..pa.clone().failing(overloaded()) });
    let bytes = |kind: &str| world.ask(kind, &Value::Null).as_i64().unwrap();
    let memory_after = |tasks: Range<u32>| {
        tasks.for_each(|task| assert_eq!(world.delegate(task, &Value::Null)["stopReason"], "completed"));
        let (core, heap) = (bytes("core"), bytes("heap"));
        eprintln!("the core has {} KiB, and the plugin holds {} KiB of heap", core / KIB, heap / KIB);
        (core, heap)
    };
    let (core_of_few, heap_of_few) = memory_after(0..400);
    let (core, heap) = memory_after(400..2400);
    assert!(core - core_of_few <= 128 * KIB && heap - heap_of_few <= 64 * KIB && heap <= 512 * KIB);
}
