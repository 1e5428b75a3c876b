//! What an exchange means, held to both back ends of the packed store. The core's tests assume just this.

use std::cell::RefCell;

use serde_json::{Value, json};
use yardmaster_testkit::Valkey;

use super::start;
use crate::words::eventually;
use crate::world::World;

/// Hosts that are named by the test, each with a thread of the store.
struct Hosts {
    world: World,
    valkey: RefCell<Option<Valkey>>,
}

impl Hosts {
    fn call(&self, thread: &str, name: &str, argument: &Value) -> Value {
        let script = self.world.home.profile().join("node_modules/dsh-yardmaster/dist/store/worker.js");
        let path = self.world.home.ledger();
        self.world.ask(
            "store",
            &json!({ "thread": thread, "script": script, "path": path, "name": name, "argument": argument }),
        )
    }

    /// A read of `topic` by `host`, with `more` in place of the defaults.
    fn request(&self, host: &str, topic: &str, more: &Value) -> Value {
        let server = self.valkey.borrow().as_ref().map(|valkey| {
            json!({
                "host": "127.0.0.1", "port": valkey.port, "tls": false, "database": 1,
                "username": null, "passwordEnv": null, "namespace": "test",
            })
        });
        let request = json!({
            "server": server, "host": host, "acknowledged": 0, "update": null,
            "cursors": [{ "topic": topic, "since": 0 }], "leaseMs": 600_000, "watch": false,
        });
        merged(request, more)
    }

    fn exchange(&self, host: &str, topic: &str, more: &Value) -> Value {
        self.call(host, "exchange", &self.request(host, topic, more))
    }

    fn count(&self, topic: &str) -> f64 {
        let reply = self.exchange("reader", topic, &json!({}));
        reply["entries"][0][2].as_str().unwrap_or_else(|| panic!("{reply}")).parse().unwrap()
    }

    /// Makes the store answer nothing, or lets it go on.
    fn block(&self, blocked: bool) {
        match &*self.valkey.borrow() {
            Some(valkey) => valkey.freeze(blocked).unwrap(),
            None => _ = self.world.sql(if blocked { "BEGIN IMMEDIATE" } else { "COMMIT" }),
        }
    }

    fn empty(&self) {
        match &mut *self.valkey.borrow_mut() {
            Some(valkey) => valkey.restart().unwrap(),
            None => ["hosts", "entries"].iter().for_each(|table| _ = self.world.sql(&format!("DELETE FROM {table}"))),
        }
    }
}

fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn update(number: u64, acknowledged: u64, more: &Value) -> Value {
    let update = json!({ "number": number, "lease": null, "restores": false, "floors": [], "adds": [], "puts": [], "keepMs": 600_000 });
    json!({ "acknowledged": acknowledged, "update": merged(update, more) })
}

fn entry(topic: &str, key: &str, value: impl Into<Value>) -> Value {
    json!({ "topic": topic, "key": key, "value": value.into(), "keepMs": 600_000 })
}

fn adding(number: u64, acknowledged: u64, topic: &str, amount: f64) -> Value {
    update(number, acknowledged, &json!({ "adds": [entry(topic, "k", amount)] }))
}

fn a_lease_is_seen_by_others_until_it_is_given_up_or_lapses(hosts: &Hosts) {
    let leases = |more: &Value| hosts.exchange("b", "none", more)["leases"].take();
    let own = hosts.exchange("a", "none", &update(1, 0, &json!({ "lease": "two slots, 两个" })));
    assert_eq!((&own["leases"], leases(&json!({}))), (&json!([]), json!([["a", "two slots, 两个"]])));
    let renewed = hosts.exchange("a", "none", &update(2, 1, &json!({ "lease": "two slots, 两个" })));
    assert_eq!(renewed["version"], own["version"], "a renewal is no change");
    hosts.exchange("a", "none", &update(3, 2, &json!({})));
    assert_eq!(leases(&json!({})), json!([]));
    hosts.exchange("a", "none", &update(4, 3, &json!({ "lease": "held by a host that dies" })));
    eventually("the lease lapses", || leases(&json!({ "leaseMs": 100 })) == json!([]));
}

fn an_amount_counts_once_however_often_and_late_it_is_sent(hosts: &Hosts) {
    for (request, total) in [
        (adding(1, 0, "sum", 10.0), 10.0),
        (adding(1, 0, "sum", 10.0), 10.0),
        // Its sender has not heard that the first is in.
        (adding(3, 0, "sum", 15.0), 15.0),
        (adding(2, 0, "sum", 12.0), 15.0),
        (adding(4, 3, "sum", -0.25), 14.75),
        (adding(5, 4, "sum", 1e15), 1e15 + 14.75),
    ] {
        hosts.exchange("c", "sum", &request);
        assert_eq!(hosts.count("sum").to_string(), total.to_string(), "{request}");
    }
}

fn only_what_has_changed_in_the_topics_asked_for_is_read(hosts: &Hosts) {
    let puts = [entry("facts", "x", "old"), entry("facts", "y", "old"), entry("other", "z", "old")];
    let first = hosts.exchange("d", "facts", &update(1, 0, &json!({ "puts": puts })));
    assert_eq!(first["entries"], json!([["facts", "x", "old"], ["facts", "y", "old"]]));
    hosts.exchange("d", "none", &update(2, 1, &json!({ "puts": [entry("facts", "y", "\"new\"\n")] })));
    let since = json!({ "cursors": [{ "topic": "facts", "since": first["version"] }] });
    assert_eq!(hosts.exchange("b", "facts", &since)["entries"], json!([["facts", "y", "\"new\"\n"]]));
}

fn a_host_that_watches_is_told_of_a_change_and_no_other_is(hosts: &Hosts) {
    hosts.exchange("watcher", "none", &json!({ "watch": true }));
    hosts.exchange("idler", "none", &json!({ "watch": true }));
    hosts.exchange("idler", "none", &json!({}));
    hosts.exchange("d", "none", &adding(3, 2, "news", 1.0));
    eventually("the watcher hears", || hosts.call("watcher", "news", &Value::Null) == 1);
    assert_eq!(hosts.call("idler", "news", &Value::Null), 0);
}

fn what_a_host_could_not_add_before_it_ended_is_added_once_by_the_next(hosts: &Hosts) {
    hosts.exchange("short", "late", &adding(1, 0, "late", 1.0));
    hosts.block(true);
    let reply = hosts.exchange("short", "late", &adding(2, 1, "late", 10.0));
    assert!(["BUSY", "ETIMEDOUT"].contains(&reply["code"].as_str().unwrap()), "{reply}");
    hosts.call("short", "close", &hosts.request("short", "late", &adding(3, 1, "late", 30.0)));
    hosts.block(false);
    for next in ["next", "later"] {
        assert_eq!(hosts.exchange(next, "late", &json!({}))["entries"], json!([["late", "k", "31"]]));
    }
}

fn a_store_that_was_emptied_says_so_and_is_filled_again(hosts: &Hosts) {
    let before = hosts.exchange("e", "kept", &adding(1, 0, "kept", 100.0));
    hosts.empty();
    let next = adding(2, 1, "kept", 5.0);
    let mut reply = Value::Null;
    eventually("the store is back", || {
        reply = hosts.exchange("e", "kept", &next);
        reply["kind"] != "failed"
    });
    assert_eq!(reply["kind"], "forgotten");
    let floors = json!([entry("kept", "k", 100)]);
    let after = hosts.exchange(
        "e",
        "kept",
        &update(3, 1, &json!({ "restores": true, "floors": floors, "adds": next["update"]["adds"] })),
    );
    assert!(after["version"].as_u64() > before["version"].as_u64());
    let second = hosts.exchange("f", "kept", &update(9, 8, &json!({ "restores": true, "floors": floors })));
    assert_eq!(second["entries"], json!([["kept", "k", "105"]]));
}

fn keeps_the_contract(valkey: Option<Valkey>) {
    let hosts = Hosts { world: start("[]"), valkey: valkey.into() };
    a_lease_is_seen_by_others_until_it_is_given_up_or_lapses(&hosts);
    an_amount_counts_once_however_often_and_late_it_is_sent(&hosts);
    only_what_has_changed_in_the_topics_asked_for_is_read(&hosts);
    a_host_that_watches_is_told_of_a_change_and_no_other_is(&hosts);
    what_a_host_could_not_add_before_it_ended_is_added_once_by_the_next(&hosts);
    a_store_that_was_emptied_says_so_and_is_filled_again(&hosts);
}

#[test]
fn sqlite_keeps_the_contract() {
    keeps_the_contract(None);
}

#[test]
fn valkey_keeps_the_contract() {
    keeps_the_contract(Some(Valkey::start(&[]).unwrap()));
}
