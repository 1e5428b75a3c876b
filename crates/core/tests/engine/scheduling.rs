//! Decisions that turn on exact times, which only virtual time can pin down.

use std::time::Duration;

use yardmaster_core::Failure;

use crate::host::{Host, State};

const SECOND: Duration = Duration::from_secs(1);

/// A pool whose children have each been answered once, promptly.
fn warmed_up(strategy: &str, providers: &[&str], children: usize) -> Host {
    let mut host = Host::of(strategy, providers);
    for _ in 0..children {
        let child = host.start(None);
        host.ask(child);
    }
    host.wait(SECOND / 2);
    (0..children).for_each(|child| host.answer(child));
    host
}

/// Throttles every request for so many seconds.
fn refuse_for(host: &mut Host, seconds: u32) {
    for _ in 0..seconds * 10 {
        while let Some(&child) = host.sending().first() {
            host.fail(child, Failure::new("RATE_LIMIT", "429"));
        }
        host.wait(SECOND / 10);
    }
}

#[test]
fn a_late_step_is_tried_again_on_a_route_that_has_served_others_and_then_elsewhere() {
    let mut host = warmed_up("adaptive", &["pa", "pb"], 12);
    host.sent.clear();
    host.ask(0);
    host.wait(SECOND / 2);
    let neighbour = (1..12).find(|child| host.provider_of(*child) == "pa").unwrap();
    host.ask(neighbour);
    host.answer(neighbour);
    host.wait(200 * SECOND);
    assert_eq!(host.sent, ["pa", "pa", "pa", "pb"].map(Into::into));
    assert_eq!((host.children[0].state, host.children[0].attempts), (State::Sent, 3), "the third try is never cut");
}

#[test]
fn a_late_step_leaves_a_route_that_has_served_nobody_since() {
    let mut host = warmed_up("adaptive", &["pa", "pb"], 12);
    host.ask(0);
    host.wait(3 * SECOND);
    assert_eq!(host.provider_of(0), "pb");
}

/// Has child 0 be late with a step while a neighbour on its route is served, and then be served there itself.
fn straggle(host: &mut Host) {
    let neighbour = (1..host.children.len()).find(|child| host.provider_of(*child) == host.provider_of(0)).unwrap();
    host.ask(0);
    host.wait(SECOND / 2);
    host.ask(neighbour);
    host.wait(SECOND / 2);
    host.answer(neighbour);
    while host.children[0].attempts < 2 && host.wake() {}
    host.wait(SECOND / 2);
    host.answer(0);
}

#[test]
fn a_late_step_stays_on_a_route_where_trying_again_has_paid() {
    let mut host = warmed_up("adaptive", &["pa", "pb"], 24);
    straggle(&mut host);
    host.sent.clear();
    host.ask(0);
    host.wait(200 * SECOND);
    assert_eq!(host.sent, ["pa", "pa", "pb"].map(Into::into));
}

#[test]
fn stragglers_that_are_served_at_the_second_try_drive_nobody_from_their_route() {
    let mut host = warmed_up("adaptive", &["pa", "pb"], 24);
    let homes = |host: &Host| (0..24).map(|child| host.provider_of(child).to_owned()).collect::<Vec<_>>();
    let before = homes(&host);
    straggle(&mut host);
    straggle(&mut host);
    (0..24).for_each(|child| host.ask(child));
    assert_eq!(homes(&host), before);
}

#[test]
fn a_pool_that_is_wholly_out_is_probed_by_turns_about_once_a_second() {
    let mut host = warmed_up("adaptive", &["pa", "pb", "pc"], 12);
    (0..12).for_each(|child| host.ask(child));
    refuse_for(&mut host, 10);
    host.sent.clear();
    refuse_for(&mut host, 9);
    assert!((8..=10).contains(&host.sent.len()), "{:?}", host.sent);
    assert!(host.sent.windows(3).all(|turn| turn[0] != turn[1] && turn[0] != turn[2]), "{:?}", host.sent);
}

#[test]
fn after_an_outage_of_every_route_children_go_on_where_their_prompts_are_cached() {
    for strategy in ["adaptive", "round-robin"] {
        let mut host = warmed_up(strategy, &["pa", "pb", "pc"], 9);
        for child in 0..9 {
            host.children[child].prompt_bytes = 400_000;
            host.ask(child);
            host.answer(child);
        }
        let homes: Vec<_> = (0..9).map(|child| host.provider_of(child).to_owned()).collect();
        (0..9).for_each(|child| host.ask(child));
        refuse_for(&mut host, 20);
        while !host.sending().is_empty() || host.wake() {
            host.wait(SECOND / 2);
            host.sending().into_iter().for_each(|child| host.answer(child));
        }
        let moved = (0..9).filter(|child| host.provider_of(*child) != homes[*child]).count();
        assert!(moved <= 1, "{strategy}: only the child that probed may have moved, but {moved} did");
    }
}

#[test]
fn a_child_survives_being_moved_to_a_route_that_is_broken_for_good() {
    for fatal in [Failure::new("AUTH", "401"), Failure::new("HTTP_404", "No such model")] {
        let mut host = warmed_up("priority", &["pa", "pb"], 4);
        (0..4).for_each(|child| host.ask(child));
        for _ in 0..100 {
            while let Some(&child) = host.sending().first() {
                let failure =
                    if host.provider_of(child) == "pa" { Failure::new("SERVER", "503") } else { fatal.clone() };
                host.fail(child, failure);
            }
            host.wait(SECOND / 10);
        }
        assert!(host.sent.contains(&"pb".into()));
        assert!(host.children.iter().all(|child| child.state != State::Failed), "{fatal:?}");
    }
}

#[test]
fn time_spent_streaming_does_not_count_as_failing() {
    let mut host = warmed_up("round-robin", &["pa"], 1);
    host.ask(0);
    refuse_for(&mut host, 1);
    while host.sending().is_empty() && host.wake() {}
    host.progress(0);
    host.wait(70 * SECOND);
    host.fail(0, Failure::new("TRANSPORT", "terminated"));
    host.wait(10 * SECOND);
    assert_eq!(host.children[0].state, State::Sent);
}
