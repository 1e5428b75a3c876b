use serde_json::{Value, json};

use super::*;
use crate::time::Instant;

fn pools(row: &Value, capacity: &mut Capacity) -> Pools {
    let mut pools = Pools::default();
    configure(&mut pools, row, capacity);
    pools
}

fn configure(pools: &mut Pools, row: &Value, capacity: &mut Capacity) {
    pools.set_default(PoolConfig::read(&row.to_string()).config.as_ref(), capacity);
}

/// The models of the next so many children.
fn turns(pools: &mut Pools, count: usize, capacity: &Capacity) -> String {
    let entries = pools.get(PoolId::Default).unwrap().entries.clone();
    (0..count).map(|_| &*capacity.selection(pools.rotate(PoolId::Default, &entries).unwrap()).model).collect()
}

#[test]
fn entries_take_turns_by_weight_and_keep_them_over_an_edit() {
    let mut capacity = Capacity::new(1);
    let row = json!({ "provider": "p", "models": [{ "model": "a", "weight": 2 }, "b", "c", "c"] });
    let mut pools = pools(&row, &mut capacity);
    assert_eq!(turns(&mut pools, 7, &capacity), "acbacac");
    configure(&mut pools, &row, &mut capacity);
    assert_eq!(turns(&mut pools, 1, &capacity), "b");
}

#[test]
fn a_step_that_its_route_has_failed_goes_on_in_its_strategys_order() {
    for (strategy, next) in [("round-robin", 2), ("priority", 0)] {
        let mut capacity = Capacity::new(1);
        let pools = pools(&json!({ "provider": "p", "models": ["a", "b", "c"], "strategy": strategy }), &mut capacity);
        let pool = pools.get(PoolId::Default).unwrap();
        let candidates = [0, 2].map(|position| Candidate { entry: pool.entries[position], position, wait: None });
        let step = Step { tries: Tries::Failed, ..Step::default() };
        let (capacity, now) = (&capacity, Instant::default());
        let choice = Choice { capacity, now, candidates: &candidates, entries: 3, here: Some(1), step };
        assert_eq!(pool.strategy.select(&choice).unwrap().position, next, "{strategy}");
    }
}
