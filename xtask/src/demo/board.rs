//! The live board: a row for each subagent and a cell for each step, drawn from what the providers saw.

use std::io;

use console::{Color, Style, Term, style};
use yardmaster_testkit::{Host, Outcome, Request};

use super::PROVIDERS;

const CELL: usize = 8;
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

/// The colour that stands for a provider.
pub(super) fn colour(provider: &str) -> Style {
    let mut colours = PROVIDERS.into_iter().zip([Color::Cyan, Color::Yellow, Color::Magenta]);
    colours.find(|(name, _)| *name == provider).map_or_else(Style::new, |(_, colour)| Style::new().fg(colour))
}

/// A board that stays at the bottom of a terminal while messages scroll above it. In a pipe it is drawn once, at the end.
pub(super) struct Board {
    term: Term,
    children: u32,
    steps: usize,
    lines_drawn: usize,
    lines_relayed: usize,
    frames: usize,
}

impl Board {
    pub(super) fn new(children: u32, steps: usize) -> Self {
        Self { term: Term::stdout(), children, steps, lines_drawn: 0, lines_relayed: 0, frames: 0 }
    }

    /// Prints a message above the board.
    pub(super) fn say(&mut self, message: &str) -> io::Result<()> {
        self.erase()?;
        self.term.write_line(message)
    }

    /// Shows the present state, and what the host has said since the last call.
    pub(super) fn refresh(&mut self, host: &Host, requests: &[Request]) -> io::Result<()> {
        self.relay(host)?;
        if self.term.is_term() { self.draw(requests) } else { Ok(()) }
    }

    /// Leaves the final state on the screen.
    pub(super) fn finish(mut self, host: &Host, requests: &[Request]) -> io::Result<()> {
        self.relay(host)?;
        self.draw(requests)
    }

    fn relay(&mut self, host: &Host) -> io::Result<()> {
        for line in host.stderr().lines().skip(self.lines_relayed) {
            self.lines_relayed += 1;
            if !line.is_empty() {
                self.say(&format!("  {}", style(line).dim()))?;
            }
        }
        Ok(())
    }

    fn erase(&mut self) -> io::Result<()> {
        match std::mem::take(&mut self.lines_drawn) {
            0 => Ok(()),
            lines => self.term.clear_last_lines(lines),
        }
    }

    fn draw(&mut self, requests: &[Request]) -> io::Result<()> {
        let heads: Vec<_> = (1..=self.steps).map(|step| format!(" {:CELL$}", format!("step {step}"))).collect();
        let mut lines = vec![String::new(), format!("  {:CELL$} {}", "", style(heads.concat()).dim())];
        lines.extend((0..self.children).map(|task| self.row(task, requests)));
        self.erase()?;
        self.lines_drawn = lines.len();
        self.frames += 1;
        self.term.write_line(&lines.join("\n"))
    }

    fn row(&self, task: u32, requests: &[Request]) -> String {
        let own: Vec<_> = requests.iter().filter(|request| request.task == Some(task)).collect();
        let cells: Vec<_> =
            (0..self.steps).map(|step| self.cell(own.iter().copied().filter(|r| r.step == step))).collect();
        let end = if own.iter().any(|request| request.finished()) { "✓ done" } else { "" };
        format!("  {:CELL$} {} {}", format!("task {task}"), cells.concat(), style(end).green())
    }

    /// The provider of a step's last attempt, after an arrow if an earlier one went elsewhere.
    fn cell<'a>(&self, mut attempts: impl DoubleEndedIterator<Item = &'a Request>) -> String {
        let Some(last) = attempts.next_back() else {
            return format!(" {:CELL$}", style("·").dim());
        };
        let moved = attempts.any(|earlier| earlier.provider != last.provider);
        let mark = match last.outcome {
            Outcome::Answered { .. } => ' ',
            Outcome::Open | Outcome::Held => SPINNER[self.frames % SPINNER.len()],
            Outcome::Failed(_) | Outcome::Closed => '✗',
        };
        let text = colour(&last.provider).apply_to(format!("{} {mark}", last.provider));
        format!("{}{text:CELL$}", style(if moved { '→' } else { ' ' }).red().bold())
    }
}
