//! Prints the comparison of every kind of traffic as Markdown.

use clap::Parser;
use comfy_table::{Table, presets::ASCII_MARKDOWN};
use yardmaster_sim::{Ailment, Comparison, Kind, Scale, geometric_mean, kinds};

type Group = (&'static str, fn(&Kind) -> bool);

/// The sets of troubled kinds that a geometric mean is given for.
const GROUPS: [Group; 5] = [
    ("all", |_| true),
    ("full, slow or silent", |kind| kind.ailment() == Some(Ailment::Lagging)),
    ("errors", |kind| kind.ailment() == Some(Ailment::Failing)),
    ("short", |kind| kind.scale == Scale::Short),
    ("long", |kind| kind.scale == Scale::Long),
];

#[derive(Parser)]
struct Args {
    /// The first seed. Tune on seeds below the default, and report on the default
    #[arg(long, default_value_t = 1000)]
    from: u64,
    /// How many seeds
    #[arg(long, default_value_t = 101, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// The pool's strategy
    #[arg(long, default_value = "adaptive", value_parser = ["adaptive", "round-robin", "random", "priority"])]
    strategy: String,
    /// Run only the kinds whose names contain this
    #[arg(long)]
    only: Option<String>,
}

fn main() {
    let Args { from, seeds, strategy, only } = Args::parse();
    let compare = |kind| (Comparison::of(&kind, &strategy, from..from + seeds), kind);
    let results: Vec<_> = kinds()
        .into_iter()
        .filter(|kind| only.as_ref().is_none_or(|only| kind.name.contains(only)))
        .map(compare)
        .collect();

    let header = ["traffic", "untroubled", "baseline", &strategy, "sooner", "children lost", "moves", "cut", "hedged"];
    let rows = results.iter().map(|(it, kind)| {
        [
            format!("{:?}, {}", kind.scale, kind.name),
            format!("{:.1} s", it.untroubled),
            format!("{:.1} s", it.baseline),
            format!("{:.1} s", it.time),
            format!("{:.2}×", it.speed_up()),
            format!("{:.1} → {:.1}", it.baseline_lost, it.lost),
            format!("{:.0} → {:.0}", it.baseline_moves, it.moves),
            format!("{:.2}%", 100.0 * it.abandoned),
            format!("{:.2}%", 100.0 * it.hedged),
        ]
    });
    print_table(header, rows);
    if only.is_some() {
        return;
    }

    let rows = GROUPS.map(|(name, belongs)| {
        let group = results.iter().filter(|(_, kind)| kind.ailment().is_some() && belongs(kind));
        let sooner = geometric_mean(group.clone().map(|(it, _)| it.speed_up()));
        let ceiling = geometric_mean(group.clone().map(|(it, _)| it.baseline / it.untroubled));
        [name.to_owned(), group.count().to_string(), format!("{sooner:.2}×"), format!("{ceiling:.2}×")]
    });
    print_table(["troubled traffic", "kinds", "sooner", "if the trouble cost nothing"], rows);
}

fn print_table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    println!("\n{}", Table::new().load_style(ASCII_MARKDOWN).set_header(header).add_rows(rows));
}
