//! Takes a provider's message apart: its status, what it states, and what it only advises.
//!
//! Links and names are removed first, since a model called `quota-429` says nothing about a failure.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{
    pattern,
    terms::{ADVICE, DENIAL, Terms},
};

/// A number stands as a status at the start, after a label, or before its reason phrase.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^\W{0,3}([45]\d\d)(?:$|[\s:,)\]]|\.\s)",
        r"|(?:\bstatus(?:[ _]?code)?|\bcode|\bhttp(?:/[\d.]+)?|error|\bfailed|\breturned|状态码|错误码)",
        r#"[\s"':：=(\[]{1,4}([45]\d\d)(?:$|[\s"':,，)\]}]|\.\s|\.$)"#,
        r"|\s([45]\d\d) (?:too many req|unauthorized|forbidden|payment req|bad req|bad gate|not found|service unav)",
    ))
});
static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:://|www\.)[!#-&(-;=?-\[\]-~]+|</?[a-zA-Z!][^<>]*>"));
/// A reading of a meter, which does not say that its limit was met: a number's field, or a clause with a share under 100%.
static READING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\w+\\?": ?\d+|[^.,;("，。；（\n]*\b\d\d?%[^.,;"，。；\n]*"#));
/// A word with what joins its parts, after what may mark it as a name: the noun `model`, or a quote inside a sentence.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"((?:[Mm]odel|[Dd]eployment|模型)[\s"'`:：\\]{1,5}|`|\\"|\b ['"]|^')?(\w+(?:[-./@#]+\w+)*)"#)
});
/// What follows the slash in a rate, or the hyphen in a length of time.
const PERIODS: [&str; 12] = ["s", "sec", "second", "min", "minute", "h", "hr", "hour", "d", "day", "week", "month"];

/// No clause that a person wrote names one thing more often.
const MOST_MATCHES: usize = 8;

/// A provider's message, ready to be read.
pub(super) struct Message<'a> {
    pub(super) raw: &'a str,
    pub(super) status: Option<u16>,
    /// In lower case, without links.
    pub(super) text: String,
    /// The clauses that say what is so.
    pub(super) statements: Vec<Clause>,
    /// The clauses that say what to do, or what is not so. "Add credits" does not mean that there are none.
    pub(super) advice: Vec<Clause>,
}

/// Lower-case words with one space between them, and `#` for each number.
pub(super) struct Clause(String);

impl<'a> Message<'a> {
    pub(super) fn read(raw: &'a str, status: Option<u16>) -> Self {
        let unescaped = raw.replace("\\n", "\n");
        let text = LINK.replace_all(&unescaped, "\n");
        let status = status.filter(|status| *status >= 400).or_else(|| {
            let found = STATUS.captures(&text)?;
            found.iter().skip(1).flatten().next()?.as_str().parse().ok()
        });
        let unmetered = READING.replace_all(&text, "\n");
        let nameless = WORD.replace_all(&unmetered, without_name);
        let (mut statements, mut advice) = (Vec::new(), Vec::new());
        for sentence in nameless.split(". ").flat_map(|part| part.split(['\n', '"', '!', '?', '。', '！', '？'])) {
            for clause in sentence.split([',', ';', '(', '，', '；', '（']).map(Clause::new) {
                if clause.opens_with(ADVICE) || clause.has(DENIAL) { &mut advice } else { &mut statements }
                    .push(clause);
            }
        }
        statements.retain(|clause| !clause.0.is_empty());
        Self { raw, status, text: text.to_lowercase(), statements, advice }
    }

    /// Whether one statement holds a term of each group.
    pub(super) fn states(&self, groups: &[Terms]) -> bool {
        self.statements.iter().any(|clause| groups.iter().all(|terms| clause.has(*terms)))
    }

    /// Whether a term is anywhere in it, advice included.
    pub(super) fn mentions(&self, terms: Terms) -> bool {
        self.statements.iter().chain(&self.advice).any(|clause| clause.has(terms))
    }
}

fn without_name(found: &Captures<'_>) -> String {
    let (marker, word) = (found.get(1).map_or("", |marker| marker.as_str()), &found[2]);
    let last_part = word.rsplit(['/', '-']).next().unwrap_or(word).to_ascii_lowercase();
    let is_period = PERIODS.contains(&last_part.as_str());
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_name = word.contains(['/', '@'])
        || (has_digit && word.contains('-'))
        || (!marker.is_empty() && (has_digit || word.contains(['-', '_', '.'])));
    match (is_period, is_name) {
        (true, _) => format!("{marker}{}", word.replace('/', " per ")),
        (false, true) => marker.to_owned(),
        (false, false) => found[0].to_owned(),
    }
}

/// Two Chinese characters count as one word.
fn words(text: &str) -> usize {
    let latin = text.split(|c: char| c == ' ' || !c.is_ascii()).filter(|word| !word.is_empty()).count();
    latin + text.chars().filter(|c| !c.is_ascii()).count().div_ceil(2)
}

impl Clause {
    /// Splits `snake_case` and `camelCase` too, since providers' own codes are often their plainest words.
    fn new(words: &str) -> Self {
        let mut clause = String::with_capacity(words.len());
        let mut last = ' ';
        for c in words.chars() {
            let continues = if c.is_ascii_alphabetic() {
                last.is_ascii_alphabetic() && !(last.is_ascii_lowercase() && c.is_ascii_uppercase())
            } else {
                c.is_ascii_digit() && last.is_ascii_digit()
            };
            // Chinese has no spaces, so none is kept beside it.
            if !continues && c.is_ascii_alphanumeric() && clause.ends_with(|end: char| end.is_ascii()) {
                clause.push(' ');
            }
            match c {
                '0'..='9' if continues => {}
                '0'..='9' => clause.push('#'),
                _ if c.is_alphabetic() => clause.push(c.to_ascii_lowercase()),
                _ => {}
            }
            last = c;
        }
        Self(clause)
    }

    pub(super) fn has(&self, terms: Terms) -> bool {
        terms.iter().any(|term| self.0.contains(term.trim_end_matches('*')) && self.positions(term).next().is_some())
    }

    /// Whether the `predicate` is said of the `subject`: right before it, or a few words after.
    pub(super) fn says(&self, subject: Terms, predicate: Terms) -> bool {
        let spans = |terms: Terms| {
            let of_term = |term: &'static str| self.positions(term).map(|at| at..at + term.trim_end_matches('*').len());
            terms.iter().flat_map(of_term).take(MOST_MATCHES).collect::<Vec<_>>()
        };
        let within = |from: usize, to: usize, most| self.0.get(from..to).is_some_and(|between| words(between) <= most);
        let predicates = spans(predicate);
        spans(subject).iter().any(|noun| {
            predicates.iter().any(|said| within(said.end, noun.start, 1) || within(noun.end, said.start, 3))
        })
    }

    /// Whether it is no more than a name, such as "tokens per day".
    pub(super) fn is_short(&self) -> bool {
        words(&self.0) <= 6
    }

    fn opens_with(&self, terms: Terms) -> bool {
        terms
            .iter()
            .any(|term| self.0.starts_with(term.trim_end_matches('*')) && self.positions(term).next() == Some(0))
    }

    /// Where a term stands as whole words.
    fn positions(&self, term: &str) -> impl Iterator<Item = usize> {
        let letter = |c: char| c.is_ascii_alphabetic();
        let stem = term.trim_end_matches('*');
        self.0.match_indices(stem).map(|(at, _)| at).filter(move |at| {
            let joined_before = term.starts_with(letter) && self.0[..*at].ends_with(letter);
            let joined_after = term.ends_with(letter) && self.0[at + stem.len()..].starts_with(letter);
            !joined_before && !joined_after
        })
    }
}
