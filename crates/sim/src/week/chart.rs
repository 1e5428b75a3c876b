//! Draws how much more than the optimum each router spends, as an SVG bar chart.

use std::fmt::{self, Write};

use super::{Baseline, Trial};

const WIDTH: f64 = 840.0;
const LEFT: f64 = 300.0;
const PLOT_WIDTH: f64 = 470.0;
const TOP: f64 = 92.0;
const BAR: f64 = 8.0;
const GROUP: f64 = 54.0;
/// The baselines', then that of `cheapest`.
const COLOURS: [&str; 5] = ["#c9cfd8", "#98a2b0", "#66707e", "#e9a23b", "#2563eb"];
const TITLE: &str = "Metered spend above the optimum in hindsight, a week";
const STYLE: &str = "text{font:12px system-ui,sans-serif;fill:#57606a}.small{font-size:9px}\
    .strong{font-weight:600;fill:#1f2328}.title{font-size:16px}";

/// A group of bars for each trial that has a metered key, each group on its own scale.
pub fn chart(trials: &[Trial]) -> Result<String, fmt::Error> {
    let (mut bars, mut top) = (String::new(), TOP);
    for trial in trials.iter().filter(|trial| trial.mix.has_key()) {
        group(&mut bars, trial, top)?;
        top += GROUP;
    }
    let mut svg = String::new();
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {}" role="img">"#, top + 8.0)?;
    writeln!(svg, "<title>{TITLE}</title>\n<style>{STYLE}</style>")?;
    writeln!(svg, r#"<rect width="100%" height="100%" rx="8" fill="white"/>"#)?;
    writeln!(svg, r#"<text class="strong title" x="20" y="32">{TITLE}</text>"#)?;
    writeln!(svg, r#"<text x="20" y="76">Shorter is better. Each group has its own scale.</text>"#)?;
    let names = Baseline::ALL.map(Baseline::name).into_iter().chain(["cheapest"]);
    for ((x, name), colour) in (20..).step_by(140).zip(names).zip(COLOURS) {
        writeln!(svg, r#"<rect x="{x}" y="46" width="12" height="12" rx="2" fill="{colour}"/>"#)?;
        writeln!(svg, r#"<text x="{}" y="56">{name}</text>"#, x + 18)?;
    }
    Ok(svg + &bars + "</svg>\n")
}

fn group(svg: &mut String, trial: &Trial, top: f64) -> fmt::Result {
    let least = trial.optimum.spend;
    writeln!(svg, r#"<text class="strong" x="20" y="{}">{}</text>"#, top + 18.0, trial.mix.name())?;
    writeln!(svg, r#"<text x="20" y="{}">{:?} load; optimum ${least:.2}</text>"#, top + 34.0, trial.load)?;
    let excesses = trial.baselines.iter().chain([&trial.cheapest]).map(|outcome| (outcome.spend - least).max(0.0));
    let most = excesses.clone().fold(0.01, f64::max);
    for ((index, excess), colour) in (0..).zip(excesses).zip(COLOURS) {
        let (y, width) = (top + (BAR + 1.0) * f64::from(index), PLOT_WIDTH * excess / most);
        writeln!(svg, r#"<rect x="{LEFT}" y="{y}" width="{width:.1}" height="{BAR}" fill="{colour}"/>"#)?;
        writeln!(svg, r#"<text class="small" x="{:.1}" y="{}">${excess:.2}</text>"#, LEFT + width + 4.0, y + 7.5)?;
    }
    Ok(())
}
