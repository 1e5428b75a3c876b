//! The default pool: a fan-out that loses a provider half-way and finishes anyway.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use console::style;
use yardmaster_testkit::{FanOut, Fault, Generation, Home, Outcome, Provider, Providers, Request, Template};

use super::board::{Board, colour};
use super::{PROVIDERS, introduce};
use crate::watch::watch;

const CHILDREN: u32 = 10;
const STEPS: usize = 6;
const VICTIM: &str = "beta";
const PATCH: &str = "\
- id: subagent-default-model
  config:
    models:
      - { provider: alpha, model: m }
      - { provider: beta, model: m }
      - { provider: gamma, model: m }
";

pub(super) fn show(template: &Template, generation: Generation) -> Result<()> {
    let plot = format!(
        "{CHILDREN} subagents take {STEPS} steps each on three providers. Half-way, {VICTIM} goes down.\n\
         The host runs 8 at a time, so the last two wait their turn."
    );
    introduce("1. The default pool", &plot, PATCH);

    let providers = Providers::start(PROVIDERS.map(|name| (name, Provider::default().timed(400, 800))))?;
    providers.script(FanOut::new(CHILDREN, STEPS).script());
    let home = Home::new(template, &providers, generation)?;
    home.patch(PATCH)?;
    let host = home.run("Delegate.")?;

    let mut board = Board::new(CHILDREN, STEPS);
    let mut down = false;
    watch(&host, || {
        let requests = providers.requests();
        let half_way = |request: &Request| request.provider == VICTIM && request.step + 1 >= STEPS / 2;
        if !down && requests.iter().any(half_way) {
            down = true;
            providers.change(VICTIM, |provider| provider.fault = Some(Fault::status(503, "Service unavailable")));
            board.say(&format!("  {}", style(format!("✗ {VICTIM} answers 503 from now on")).red().bold()))?;
        }
        board.refresh(&host, &requests)?;
        Ok(ControlFlow::Continue(()))
    })?;

    let requests = providers.requests();
    board.finish(&host, &requests)?;
    print_shares(&requests);
    let finished = requests.iter().filter(|request| request.finished()).count();
    println!("\n  {finished} of {CHILDREN} subagents finished. An arrow marks a step that moved to another provider.");
    ensure!(finished == CHILDREN as usize, "some subagents did not finish");
    Ok(())
}

fn print_shares(requests: &[Request]) {
    println!("\n  {}", style("provider  failed  answered").dim());
    for name in PROVIDERS {
        let sent = || requests.iter().filter(|request| request.provider == name);
        let failed = sent().filter(|request| matches!(request.outcome, Outcome::Failed(_))).count();
        let answered = sent().filter(|request| request.answered()).count();
        let [name, bar] = [name, &"■".repeat(answered)].map(|text| colour(name).apply_to(text.to_owned()));
        println!("  {name:8}  {failed:6}  {answered:8}  {bar}");
    }
}
