//! Draws the manual's bar charts as SVG. Text is written as it is given, so it must hold no markup.

use std::fmt::{self, Display, Formatter};

const WIDTH: f64 = 840.0;
const MARGIN: i32 = 20;
const LEFT: f64 = 280.0;
const PLOT_WIDTH: f64 = 420.0;
const TOP: f64 = 96.0;
/// From one group to the next.
const GROUP: f64 = 60.0;
/// The height that a group's bars share.
const BARS: f64 = 48.0;
const STYLE: &str = "text{font:12px system-ui,sans-serif;fill:#57606a}.strong{font-weight:600;fill:#1f2328}\
    .title{font-size:16px}line{stroke:#e4e8ec}";
const HATCH: &str = r#"width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)""#;

/// Groups of horizontal bars. It displays as an SVG document.
#[derive(Debug)]
pub struct Chart {
    /// What is measured.
    pub title: String,
    /// How to read it.
    pub note: &'static str,
    /// The name and the colour of each bar of a group.
    pub series: Vec<(&'static str, &'static str)>,
    /// Grid lines, each with its label and its place from 0 to 1.
    pub ticks: Vec<(String, f64)>,
    /// From the top.
    pub groups: Vec<Group>,
}

/// One case.
#[derive(Debug)]
pub struct Group {
    /// Its heading.
    pub name: String,
    /// The line under that.
    pub detail: String,
    /// For each series, a label and a length from 0 to 1. A bar with no length is hatched, and fills the plot.
    pub bars: Vec<(String, Option<f64>)>,
}

impl Display for Chart {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { title, note, ticks, groups, .. } = self;
        let bottom = groups.iter().fold(TOP, |top, _| top + GROUP);
        writeln!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {}" role="img">"#, bottom + 24.0)?;
        writeln!(f, "<title>{title}</title>\n<style>{STYLE}</style>")?;
        writeln!(f, r#"<rect width="100%" height="100%" rx="8" fill="white"/>"#)?;
        writeln!(f, r#"<text class="strong title" x="{MARGIN}" y="32">{title}</text>"#)?;
        self.legend(f)?;
        writeln!(f, r#"<text x="{MARGIN}" y="76">{note}</text>"#)?;
        for (label, place) in ticks {
            let x = LEFT + PLOT_WIDTH * place;
            writeln!(f, r#"<line x1="{x:.0}" x2="{x:.0}" y1="{}" y2="{}"/>"#, TOP - 8.0, bottom - 8.0)?;
            writeln!(f, r#"<text x="{x:.0}" y="{}" text-anchor="middle">{label}</text>"#, bottom + 8.0)?;
        }
        for (index, group) in (0..).zip(groups) {
            self.group(f, group, TOP + GROUP * f64::from(index))?;
        }
        writeln!(f, "</svg>")
    }
}

impl Chart {
    /// Also defines the hatching of each series.
    fn legend(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, (name, colour)) in (0..).zip(&self.series) {
            let x = MARGIN + 140 * index;
            writeln!(f, r#"<rect x="{x}" y="46" width="12" height="12" rx="2" fill="{colour}"/>"#)?;
            writeln!(f, r#"<text x="{}" y="56">{name}</text>"#, x + 18)?;
            writeln!(
                f,
                r#"<pattern id="hatch{index}" {HATCH}><rect width="2" height="6" fill="{colour}"/></pattern>"#
            )?;
        }
        Ok(())
    }

    fn group(&self, f: &mut Formatter<'_>, Group { name, detail, bars }: &Group, top: f64) -> fmt::Result {
        writeln!(f, r#"<text class="strong" x="{MARGIN}" y="{}">{name}</text>"#, top + 20.0)?;
        writeln!(f, r#"<text x="{MARGIN}" y="{}">{detail}</text>"#, top + 36.0)?;
        let pitch = BARS / bars.iter().map(|_| 1.0).sum::<f64>();
        let (height, font) = (pitch - 1.0, pitch.min(12.0));
        for ((index, (label, length)), (_, colour)) in (0..).zip(bars).zip(&self.series) {
            let (y, width) = (top + pitch * f64::from(index), PLOT_WIDTH * length.unwrap_or(1.0));
            let fill = if length.is_some() { (*colour).to_owned() } else { format!("url(#hatch{index})") };
            writeln!(f, r#"<rect x="{LEFT}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{fill}"/>"#)?;
            let (x, y) = (LEFT + width + 6.0, y + height / 2.0 + font * 0.35);
            writeln!(f, r#"<text x="{x:.1}" y="{y:.1}" style="font-size:{font:.1}px">{label}</text>"#)?;
        }
        Ok(())
    }
}
