//! Draws the fan-out comparison as an SVG bar chart. A run that never finished is a hatched bar of full length.

use std::fmt::{self, Write};
use std::time::Duration;

use super::fan_out::{Comparison, Ending, TIME_LIMIT};
use super::scenario::{CHILDREN, Router, STEPS};

const WIDTH: f64 = 840.0;
const LEFT: f64 = 220.0;
const PLOT_WIDTH: f64 = 480.0;
const TOP: f64 = 84.0;
const BAR: f64 = 14.0;
const GROUP: f64 = 60.0;
/// One for each of [`Router::ALL`].
const COLOURS: [&str; 3] = ["#98a2b0", "#e9a23b", "#2563eb"];

const STYLE: &str = "text{font:12px system-ui,sans-serif;fill:#57606a}.strong{font-weight:600;fill:#1f2328}\
    .title{font-size:16px}.name{font-size:13px}line{stroke:#e4e8ec}";

pub(super) fn draw(comparisons: &[Comparison]) -> Result<String, fmt::Error> {
    let mut bars = String::new();
    let mut bottom = TOP;
    for comparison in comparisons {
        group(&mut bars, comparison, bottom)?;
        bottom += GROUP;
    }

    let height = bottom + 24.0;
    let title = format!("Time to finish {CHILDREN} subagents of {STEPS} steps on three providers");
    let mut svg = String::new();
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img">"#)?;
    writeln!(svg, "<title>{title}</title>\n<style>{STYLE}</style>")?;
    writeln!(svg, r#"<rect width="100%" height="100%" rx="8" fill="white"/>"#)?;
    writeln!(svg, r#"<text class="strong title" x="20" y="32">{title}</text>"#)?;
    legend(&mut svg)?;
    for seconds in (0..=TIME_LIMIT.as_secs()).step_by(10).map(Duration::from_secs) {
        let x = LEFT + PLOT_WIDTH * seconds.div_duration_f64(TIME_LIMIT);
        writeln!(svg, r#"<line x1="{x:.0}" x2="{x:.0}" y1="{}" y2="{}"/>"#, TOP - 8.0, bottom - 8.0)?;
        writeln!(svg, r#"<text x="{x:.0}" y="{}" text-anchor="middle">{} s</text>"#, bottom + 8.0, seconds.as_secs())?;
    }
    Ok(svg + &bars + "</svg>\n")
}

/// Also defines each router's hatching.
fn legend(svg: &mut String) -> fmt::Result {
    for ((index, router), colour) in (0..).zip(Router::ALL).zip(COLOURS) {
        let x = 20 + 116 * index;
        writeln!(svg, r#"<rect x="{x}" y="46" width="12" height="12" rx="2" fill="{colour}"/>"#)?;
        writeln!(svg, r#"<text x="{}" y="56">{}</text>"#, x + 18, router.name())?;
        let tile = r#"width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)""#;
        writeln!(svg, r#"<pattern id="hatch{index}" {tile}><rect width="2" height="6" fill="{colour}"/></pattern>"#)?;
    }
    writeln!(svg, r#"<text x="368" y="56">Shorter is better. Hatched: did not finish.</text>"#)
}

fn group(svg: &mut String, comparison: &Comparison, top: f64) -> fmt::Result {
    let (name, trouble) = comparison.scenario.label();
    writeln!(svg, r#"<text class="strong name" x="20" y="{}">{name}</text>"#, top + 18.0)?;
    writeln!(svg, r#"<text x="20" y="{}">{trouble}</text>"#, top + 34.0)?;
    for ((index, run), colour) in (0..).zip(&comparison.runs).zip(COLOURS) {
        let (width, fill) = match run.ending {
            Ending::Finished(time) => (PLOT_WIDTH * time.div_duration_f64(TIME_LIMIT), colour.into()),
            Ending::Lost(_) | Ending::Stopped(_) => (PLOT_WIDTH, format!("url(#hatch{index})")),
        };
        let y = top + (BAR + 1.0) * f64::from(index);
        writeln!(svg, r#"<rect x="{LEFT}" y="{y}" width="{width:.1}" height="{BAR}" rx="2" fill="{fill}"/>"#)?;
        writeln!(svg, r#"<text x="{:.1}" y="{}">{}</text>"#, LEFT + width + 6.0, y + 11.0, run.ending)?;
    }
    Ok(())
}
