//! Prints what each router spends in a week on subscriptions, as Markdown.

use std::{error::Error, fs, path::PathBuf, thread};

use clap::Parser;
use comfy_table::{Table, presets::ASCII_MARKDOWN};
use yardmaster_sim::week::{Baseline, Load, MIXES, Outcome, Trial, chart};

#[derive(Parser)]
struct Args {
    /// The first seed. Tune on seeds below the default, and report on the default
    #[arg(long, default_value_t = 1000)]
    from: u64,
    /// How many seeds, each of four weeks
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// Run only the mixes that are for tuning
    #[arg(long)]
    tuning: bool,
    /// Write a chart to this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let mixes = MIXES.iter().filter(|mix| mix.was_tuned_on || !args.tuning);
    let run = |mix| Load::ALL.map(|load| Trial::run(mix, load, args.from..args.from + args.seeds));
    let trials: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = mixes.map(|mix| scope.spawn(move || run(mix))).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("no trial panics")).collect()
    });

    let shown = |Outcome { spend, unfinished }, has_key| match (has_key, unfinished > 0.0) {
        (true, false) => format!("${spend:.2}"),
        (true, true) => format!("${spend:.2}, {unfinished:.0} unfinished"),
        (false, _) => format!("{unfinished:.0}"),
    };
    let row = |trial: &Trial| {
        let mark = if trial.mix.was_tuned_on { " †" } else { "" };
        let outcomes = [trial.optimum].into_iter().chain(trial.baselines).chain([trial.cheapest]);
        let figures = outcomes.map(|outcome| shown(outcome, trial.mix.has_key()));
        let names = [format!("{}{mark}", trial.mix.name()), format!("{:?}", trial.load).to_lowercase()];
        names.into_iter().chain(figures).chain([format!("{:.2}", trial.excess())]).collect::<Vec<_>>()
    };
    for (has_key, title) in [(true, "Metered spend a week"), (false, "Requests left unfinished a week, with no key")] {
        let header = [&["mix", "load", "optimum"][..], &Baseline::ALL.map(Baseline::name), &["cheapest", "excess"]];
        let rows = trials.iter().filter(|trial| trial.mix.has_key() == has_key).map(row);
        println!("\n{title}\n\n{}", Table::new().load_style(ASCII_MARKDOWN).set_header(header.concat()).add_rows(rows));
    }
    let held_out = || trials.iter().filter(|trial| trial.mix.has_key() && !trial.mix.was_tuned_on);
    if held_out().next().is_some() {
        let above = |loss: fn(&Trial) -> f64| held_out().map(|trial| loss(trial) - trial.optimum.loss()).sum::<f64>();
        let excess = above(|trial| trial.cheapest.loss()) / above(Trial::best_baseline);
        println!("\nExcess over all mixes with a key that were not tuned on: {excess:.2}");
    }
    if let Some(path) = args.chart {
        fs::write(path, chart(&trials).to_string())?;
    }
    Ok(())
}
