//! What scheduling must achieve on virtual time, which is the same on every machine.

use std::sync::LazyLock;

use yardmaster_sim::{Ailment, Comparison, Kind, geometric_mean, kinds};

static ADAPTIVE: LazyLock<Vec<(Kind, Comparison)>> = LazyLock::new(|| {
    kinds().into_iter().map(|kind| (kind.clone(), Comparison::of(&kind, "adaptive", 2000..2009))).collect()
});

fn with(ailment: Option<Ailment>) -> impl Iterator<Item = &'static (Kind, Comparison)> {
    ADAPTIVE.iter().filter(move |(kind, _)| kind.ailment() == ailment)
}

#[test]
fn healthy_traffic_is_hardly_ever_cut_or_hedged_and_finishes_as_soon() {
    for (kind, comparison) in with(None) {
        assert!(comparison.abandoned + comparison.hedged < 0.01, "{}: {comparison:?}", kind.name);
    }
    assert!(geometric_mean(with(None).map(|(_, comparison)| comparison.speed_up())) >= 0.98);
}

#[test]
fn providers_that_are_full_slow_or_silent_cost_far_less_than_under_the_baseline() {
    for (kind, comparison) in with(Some(Ailment::Lagging)) {
        assert!(comparison.speed_up() > 1.1, "{}: {comparison:?}", kind.name);
    }
    assert!(geometric_mean(with(Some(Ailment::Lagging)).map(|(_, comparison)| comparison.speed_up())) > 2.5);
}

#[test]
fn no_strategy_loses_a_child_on_any_kind_of_traffic() {
    for strategy in ["adaptive", "round-robin", "random", "priority"] {
        for kind in kinds() {
            let comparison = Comparison::of(&kind, strategy, 2000..2002);
            // A refused key ends a child that has had no answer, and its route then rests.
            let allowed = if kind.name == "a login expires" { 1.0 } else { 0.0 };
            assert!(comparison.lost <= allowed, "{strategy}, {}: {comparison:?}", kind.name);
        }
    }
}
