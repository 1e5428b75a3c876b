//! Reaching a Valkey or Redis server, and what the owner is told when that fails.

use std::fs;

use serde_json::Value;
use yardmaster_testkit::Valkey;

use super::{manual::blocks, scene, start};
use crate::words::{UNLOADED, eventually, limits, mentions, omits, priority};

const SHARING: &str = include_str!("../../../../../docs/sharing.md");
const PASSWORD: &str = "right-horse-battery";
const WRONG_PASSWORD: &str = "wrong-horse-battery";

/// Only with the store can children go to `pa`.
fn patch(store: &str) -> String {
    let budgets = "budgets: [{ per: month, tokens: 1000000, provider: pa }]";
    priority(&["pa", "pb"]) + &limits(&format!("store: {{ {store} }}, {budgets}"))
}

#[test]
fn the_manuals_user_reaches_a_server_over_tls_with_a_password_from_the_environment() {
    let [acl] = blocks(SHARING, "text");
    let user = acl.trim().replace("ACL SETUSER", "--user default off --user").replace("PASSWORD", PASSWORD);
    let valkey = Valkey::start_with_tls(&user.split(' ').collect::<Vec<_>>()).unwrap();
    let mut scene = scene(&[]);
    scene.home.env("CACHE_PASSWORD", PASSWORD).env("NODE_EXTRA_CA_CERTS", valkey.certificate());
    let store = format!("url: 'rediss://yardmaster@127.0.0.1:{}/2', passwordEnv: CACHE_PASSWORD", valkey.port);
    let world = scene.start(&patch(&store).replace("budgets:", "providers: { pa: { maxConcurrent: 1 } }, budgets:"));
    world.fan_out(0..3);
    assert!(!world.record().to("pa").is_empty());
    mentions(&world.command("/routes"), &[": reached"]);
    omits(&world.host.stderr(), &["out of reach"]);
}

#[test]
fn a_server_that_cannot_be_used_is_named_with_the_cause_and_without_the_password() {
    let (locked, secure) = (Valkey::start(&["--requirepass", PASSWORD]).unwrap(), Valkey::start_with_tls(&[]).unwrap());
    let mut stopped = Valkey::start(&[]).unwrap();
    stopped.stop();
    let mut scene = scene(&[]);
    scene.home.env("RIGHT", PASSWORD).env("WRONG", WRONG_PASSWORD);
    let web_server = scene.providers.address().port();
    let world = scene.start("[]");
    let cases = [
        ("redis", stopped.port, "", "nothing listens there"),
        ("redis", locked.port, "", "it needs a password"),
        ("redis", locked.port, "passwordEnv: WRONG", "refuses the user or the password"),
        ("redis", locked.port, "passwordEnv: UNSET", "is not set"),
        ("redis", secure.port, "passwordEnv: RIGHT", "begin store.url with rediss://"),
        ("rediss", secure.port, "passwordEnv: RIGHT", "certificate is not trusted"),
        ("rediss", web_server, "passwordEnv: RIGHT", "does not speak TLS"),
        ("redis", web_server, "passwordEnv: RIGHT", "no Valkey or Redis server"),
    ];
    for (task, (scheme, port, more, cause)) in (0..).zip(cases) {
        world.edit(&patch(&format!("url: '{scheme}://127.0.0.1:{port}', {more}")));
        world.run(task);
        assert_eq!(world.record().task(task).path(), ["pb"; 2], "{cause}");
        let routes = world.command("/routes");
        mentions(&routes, &[&format!("127.0.0.1:{port}"), cause]);
        omits(&routes, &[PASSWORD, WRONG_PASSWORD]);
        mentions(&world.said(cause), &["out of reach"]);
    }

    world.edit(&patch(&format!("url: 'redis://:{PASSWORD}@127.0.0.1:{}'", locked.port)));
    mentions(&world.said("must not hold a password"), &["store.url", "passwordEnv"]);
    omits(&(world.command("/routes") + &world.host.stderr()), &[PASSWORD, WRONG_PASSWORD]);
}

#[test]
fn an_idle_host_sends_the_server_nothing_and_an_unloaded_one_has_no_connection() {
    let valkey = Valkey::start(&[]).unwrap();
    let world = start(&patch(&format!("url: '{}'", valkey.url())));
    assert_eq!(valkey.connections().unwrap(), 0, "the main agent needs no store");
    world.run(0);
    eventually("the host falls silent", || valkey.command("CLIENT LIST").unwrap().contains(" idle=3 "));
    world.edit(UNLOADED);
    eventually("the connections close", || valkey.connections().unwrap() == 0);
}

#[test]
fn without_a_server_its_client_is_never_loaded() {
    let scene = scene(&[]);
    let folder = scene.home.profile().join("node_modules/dsh-yardmaster/dist/store");
    let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let of_client: Vec<_> = files.filter(|file| fs::read_to_string(file).unwrap().contains("evalsha")).collect();
    assert_eq!(of_client.len(), 1);
    fs::remove_file(&of_client[0]).unwrap();
    let world = scene.start(&(priority(&["pa", "pb"]) + &limits("budgets: [{ per: day, requests: 9 }]")));
    assert_eq!(world.delegate(0, &Value::Null)["stopReason"], "completed");
}
