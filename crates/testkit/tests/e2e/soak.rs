//! Several real hosts under random faults, cancellations, edits, unloads, kills and outages of the store.
//!
//! Each round starts children on every host, makes one thing happen, and then compares the books with what the
//! providers saw. `cargo xtask soak` runs more rounds, through `SOAK_ROUNDS` and `TESTKIT_SEED`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use yardmaster_testkit::{Fault, Outcome, Provider, Reply};

use crate::fleet::{Backend, Fleet, completes};
use crate::record::Record;
use crate::words::{UNLOADED, eventually, host_cap, overloaded, pool};

const HOSTS: usize = 3;
const CHILDREN: u32 = 3;
const PROVIDERS: [&str; 3] = ["pa", "pb", "pc"];
const SLOTS: usize = 2;
const ANSWER_TOKENS: u64 = 1100;
/// Memory is compared only in a run that is long enough for it to have settled by its middle.
const ROUNDS_TO_SETTLE: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Event {
    Cancel,
    Edit,
    Kill,
    /// The server is killed and started again, or the file is locked.
    Outage,
    Unload,
}

struct Soak {
    fleet: Fleet,
    luck: Rng,
    next_task: u32,
    /// Of the budget, after the last round.
    used: u64,
    /// By session, as [`Soak::books`] last read them.
    totals: BTreeMap<String, [u64; 3]>,
}

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn patch(backend: &Backend, providers: &[&str], strategy: &str) -> String {
    let slots = PROVIDERS.map(|provider| format!("{provider}: {{ maxConcurrent: {SLOTS} }}")).join(", ");
    let limits = backend.limits(&format!("providers: {{ {slots} }}, budgets: [{{ per: 30d, tokens: 1e12 }}]"));
    pool(providers, &format!("strategy: {strategy}")) + &limits + &host_cap(100)
}

impl Soak {
    fn round(&mut self, event: Event) {
        self.shuffle_faults();
        let tasks = [(); HOSTS].map(|()| self.tasks(CHILDREN));
        let sessions = [0, 1, 2].map(|host| self.fleet.ask(host, "session", &Value::Null));
        let (first, earlier) = (tasks[0].start, self.fleet.record().len());
        let start = |(host, tasks): (usize, &Range<u32>)| tasks.clone().map(move |task| (host, task));
        let children: Vec<_> = tasks.iter().enumerate().flat_map(start).collect();
        // None may end before all have started, since one that starts on an unloaded host is not pooled.
        let gate = self.fleet.providers.hold(|request| request.task.is_some() && request.step > 0);
        let running: Vec<_> = children.iter().map(|(host, task)| self.fleet.delegate(*host, *task)).collect();
        for host in 0..HOSTS {
            eventually("all start", || {
                self.fleet.ask(host, "children", &Value::Null)[CHILDREN as usize - 1].is_string()
            });
        }
        drop(gate);
        let count = earlier + self.luck.usize(1..12);
        eventually("requests are made", || self.fleet.record().len() >= count);

        // The first host is never killed, so that its memory can be watched.
        let (victim, began) = (self.luck.usize(1..HOSTS), Instant::now());
        let cancelled = self.cause(event, victim);
        for (child, (host, task)) in running.into_iter().zip(children) {
            let result = child.join().unwrap();
            let was_cancelled = |result: &Value| cancelled.contains(result["id"].as_str().unwrap_or_default());
            let is_accounted_for = result.as_ref().map_or(event == Event::Kill && host == victim, |result| {
                result["stopReason"] == "completed" || was_cancelled(result)
            });
            assert!(is_accounted_for, "task {task} was lost: {result:?}\n{}", self.fleet.record().task(task));
        }
        eventually("every socket closes", || self.fleet.record().iter().all(|request| request.ended.is_some()));

        let record = self.fleet.record().only(|request| request.task >= Some(first));
        check_limits(&record, event, began);
        let (mut booked, mut served) = (0, 0);
        for (host, tasks) in tasks.into_iter().enumerate() {
            let seen = record.only(|request| tasks.contains(&request.task.unwrap()));
            let books = self.books(host, sessions[host].as_str().unwrap());
            let is_victim = host == victim && matches!(event, Event::Cancel | Event::Kill);
            served += check_books(books, &seen, is_victim, (event == Event::Unload).then_some(began));
            booked += books[2];
        }
        self.check_budget(event, booked, served);
        // A reload reads the session's whole timeline back, whose growth would pass for a leak.
        self.fleet.booked(0, "DELETE FROM runs");
    }

    /// Each of these faults is one that the host retries by itself, as it must while the plugin is unloaded.
    fn shuffle_faults(&mut self) {
        let faults = [overloaded(), Fault::Reset, Fault::Cut, Fault::Empty, Fault::status(429, "Rate limit reached")];
        for name in PROVIDERS {
            let provider = Provider::default().timed(self.luck.u64(20..200), self.luck.u64(0..100));
            let provider = provider.failing(self.luck.choice(&faults).unwrap().clone());
            self.fleet.providers.change(name, |old| *old = Provider { fault_chance: 0.1, ..provider });
        }
    }

    fn tasks(&mut self, count: u32) -> Range<u32> {
        self.next_task += count;
        self.next_task - count..self.next_task
    }

    /// Returns the children that it has cancelled.
    fn cause(&mut self, event: Event, victim: usize) -> BTreeSet<String> {
        let Self { fleet, luck, .. } = self;
        match (event, &mut fleet.backend) {
            (Event::Cancel, _) => {
                let children: Vec<String> =
                    serde_json::from_value(fleet.ask(victim, "children", &Value::Null)).unwrap();
                let chosen = luck.choose_multiple(children, 2);
                for child in &chosen {
                    fleet.ask(victim, "interrupt", &json!(child));
                }
                return chosen.into_iter().collect();
            }
            (Event::Edit, _) => {
                let strategy = luck.choice(["round-robin", "random", "priority", "adaptive"]).unwrap();
                fleet.patch(&patch(&fleet.backend, &luck.choose_multiple(PROVIDERS, 2), strategy));
            }
            (Event::Kill, _) => {
                fleet.host(victim).kill().unwrap();
                fleet.replace(victim);
            }
            (Event::Outage, Backend::Valkey(valkey)) => {
                valkey.stop();
                sleep(Duration::from_millis(luck.u64(..2000)));
                valkey.restart().unwrap();
            }
            (Event::Outage, Backend::Sqlite) => {
                fleet.block(true);
                sleep(Duration::from_millis(luck.u64(..4000)));
                fleet.block(false);
            }
            (Event::Unload, _) => {
                self.unload();
                self.load();
            }
        }
        BTreeSet::new()
    }

    /// Unloads the plugin from every host, and sees that it leaves no timer, file or connection.
    fn unload(&self) {
        self.fleet.patch(&(UNLOADED.to_owned() + &host_cap(100)));
        for host in 0..HOSTS {
            eventually("nothing is left", || {
                let left = self.fleet.ask(host, "footprint", &Value::Null);
                !has_plugin(&left) && left["timers"] == json!([]) && left["files"] == json!([])
            });
        }
        if let Backend::Valkey(valkey) = &self.fleet.backend {
            eventually("the connections close", || valkey.connections().unwrap() == 0);
        }
    }

    fn load(&self) {
        self.fleet.patch(&patch(&self.fleet.backend, &PROVIDERS, "priority"));
        for host in 0..HOSTS {
            eventually("the plugin is back", || has_plugin(&self.fleet.ask(host, "footprint", &Value::Null)));
            for shown in ["pa/m", "pb/m", "pc/m", " used"] {
                self.fleet.shows(host, shown);
            }
        }
    }

    /// The requests, answers and tokens that a host's ledger has gained for a session since the last call.
    fn books(&mut self, host: usize, session: &str) -> [u64; 3] {
        let sums = "count(*), count(*) FILTER (WHERE outcome = 'answered'), coalesce(sum(tokens), 0)";
        let query = format!("SELECT {sums} FROM recent_requests WHERE session = '{session}'");
        let totals: [u64; 3] = serde_json::from_value(self.fleet.booked(host, &query)[0].take()).unwrap();
        let before = self.totals.insert(session.into(), totals).unwrap_or_default();
        std::array::from_fn(|index| totals[index] - before[index])
    }

    /// The budget has counted what the ledgers have `booked` in a round, and no host has a lease left.
    fn check_budget(&mut self, event: Event, booked: u64, served: u64) {
        // A kill may fall between the writes to the two, and the rows of a plugin are not all unloaded at once.
        let expected = if matches!(event, Event::Kill | Event::Unload) { served..=u64::MAX } else { booked..=booked };
        eventually(&format!("the budget goes up from {} by {expected:?}", self.used), || {
            // A report may be a second old.
            sleep(Duration::from_secs(1));
            let has_leases = self.fleet.routes(0).contains(" in use, ");
            !has_leases && self.fleet.used(0).is_some_and(|used| expected.contains(&(used - self.used)))
        });
        self.used = self.fleet.used(0).unwrap();
    }

    /// One host can have every slot.
    fn check_slots(&mut self) {
        self.load();
        for name in PROVIDERS {
            self.fleet.providers.change(name, |old| *old = Provider::default());
        }
        self.fleet.ask(0, "command", &json!("/routes reset"));
        let (gate, all) = (self.fleet.providers.hold(|request| request.task.is_some()), SLOTS * PROVIDERS.len());
        let children: Vec<_> = self.tasks(all.try_into().unwrap()).map(|task| self.fleet.delegate(0, task)).collect();
        gate.wait(all).expect("every slot to be free");
        drop(gate);
        children.into_iter().for_each(completes);
    }

    /// KiB of the core's memory, and of the heap that only the plugin keeps alive.
    fn memory(&self) -> [i64; 2] {
        ["core", "heap"].map(|kind| self.fleet.ask(0, kind, &Value::Null).as_i64().unwrap() / 1024)
    }
}

fn has_plugin(footprint: &Value) -> bool {
    footprint["commands"].as_array().unwrap().contains(&json!("routes"))
}

fn check_limits(record: &Record, event: Event, began: Instant) {
    assert!(record.to("root").is_empty(), "a child left its pool\n{record}");
    // A provider sees a connection close a little after its slot is free. Nothing limits an unloaded host, and
    // one that is cut off keeps a slot even if it had none.
    let is_limited = !matches!(event, Event::Unload | Event::Outage);
    let record = record.only(|it| it.outcome != Outcome::Closed && (is_limited || it.started < began));
    for provider in PROVIDERS {
        assert!(record.to(provider).peak() <= SLOTS, "{provider} had too many\n{}", record.to(provider));
    }
}

/// Compares one host's books with what the providers have `seen` of it. Returns the least tokens that it may book.
fn check_books([rows, answers, tokens]: [u64; 3], seen: &Record, is_victim: bool, unloaded: Option<Instant>) -> u64 {
    let count = |record: &Record| record.len() as u64;
    let is_cut_short = is_victim || unloaded.is_some();
    let served = count(&seen.only(|request| request.answered() && unloaded.is_none_or(|at| request.started < at)));
    // An answer that nobody read to its end is booked at its prompt, at the least.
    let least = (served * ANSWER_TOKENS).saturating_sub(if is_cut_short { u64::from(CHILDREN) * 100 } else { 0 });
    let is_whole = rows == count(seen) && answers == served;
    assert!(
        tokens >= least && answers <= count(&seen.answered()) && (is_whole || is_cut_short),
        "{rows} requests, {answers} answers and {tokens} tokens are booked for\n{seen}"
    );
    least
}

fn soak(backend: Backend) {
    let mut events = [Event::Cancel, Event::Edit, Event::Kill, Event::Outage, Event::Unload];
    let (seed, rounds) = (setting("TESTKIT_SEED", 1), setting("SOAK_ROUNDS", 5));
    let fleet = Fleet::start(HOSTS, &patch(&backend, &PROVIDERS, "round-robin"), backend);
    fleet.providers.seed(seed.into());
    fleet.providers.script(|request| Reply::work(request, 3));
    fleet.ask(0, "watchTimers", &Value::Null);
    let mut soak = Soak { fleet, luck: Rng::with_seed(seed.into()), next_task: 0, used: 0, totals: BTreeMap::new() };

    let mut settled = None;
    for round in 0..rounds {
        let turn = round as usize % events.len();
        if turn == 0 {
            soak.luck.shuffle(&mut events);
        }
        eprintln!("seed {seed}, round {round}: {:?}", events[turn]);
        soak.round(events[turn]);
        if rounds >= ROUNDS_TO_SETTLE && round == rounds / 2 {
            settled = Some(soak.memory());
        }
    }
    if let Some([core, heap]) = settled {
        let [last_core, last_heap] = soak.memory();
        eprintln!("the core went from {core} to {last_core} KiB, and the plugin's heap from {heap} to {last_heap}");
        assert!(last_core - core <= 256 && last_heap - heap <= 128, "memory grows");
    }
    soak.check_slots();
    soak.unload();
    eprintln!("{} children made {} requests", soak.next_task, soak.fleet.record().len());
}

#[test]
fn hosts_on_one_home_lose_no_child_and_leak_nothing() {
    soak(Backend::Sqlite);
}

#[test]
fn hosts_on_one_server_lose_no_child_and_leak_nothing() {
    soak(Backend::valkey());
}
