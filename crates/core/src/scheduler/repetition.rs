//! Tells output that only repeats itself.

/// The longest passage whose repetition is seen, in bytes.
const LONGEST_PERIOD: usize = 512;
const LEAST_REPEATS: usize = 4;
/// Longer than any rule or row of a table that people draw.
const LEAST_BYTES: usize = 600;

/// Whether `tail` ends in one passage over and over.
pub(super) fn repeats(tail: &str) -> bool {
    let bytes = tail.as_bytes();
    (1..=LONGEST_PERIOD)
        .map_while(|period| Some((period, bytes.len().checked_sub(LEAST_BYTES.max(LEAST_REPEATS * period))?)))
        .any(|(period, start)| bytes[start + period..] == bytes[start..bytes.len() - period])
}

#[cfg(test)]
mod tests {
    use super::repeats;

    #[test]
    fn a_word_or_a_sentence_over_and_over_repeats_whatever_came_before() {
        for passage in ["the ", "好", "Wait, let me check that file again. I should read it once more to be sure.\n"] {
            assert!(repeats(&format!("A sound beginning. {}", passage.repeat(300))), "{passage}");
        }
    }

    #[test]
    fn a_list_a_rule_and_a_way_out_of_a_loop_do_not() {
        let list = (0..300).map(|nth| format!("- item {nth}\n")).collect::<Vec<_>>().concat();
        for tail in [list, "=".repeat(120), "the ".repeat(300) + "end", String::new()] {
            assert!(!repeats(&tail), "{tail}");
        }
    }
}
