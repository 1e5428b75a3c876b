//! What `cheapest` must save on subscriptions, on a seed that it was not tuned on.

use yardmaster_sim::week::{Load, MIXES, Trial};

#[test]
fn under_heavy_demand_cheapest_halves_what_the_best_rule_spends_above_the_optimum() {
    let trial = Trial::run(&MIXES[1], Load::Heavy, 2000..2001);
    assert!((0.0..=0.5).contains(&trial.excess()), "{trial:?}");
    assert!(trial.cheapest.unfinished == 0.0, "{trial:?}");
}
