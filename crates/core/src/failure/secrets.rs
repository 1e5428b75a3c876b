//! Masks a provider's real keys by their value, whatever they look like.

use std::fmt::Write;

use rustc_hash::FxHashSet;

/// This many bytes of a secret in a row count as the secret, since providers often show only its ends.
const PIECE: usize = 8;
/// A secret shorter than this is masked only as a whole word: a local server's key may be `x`.
const SHORT: usize = 4;

/// `message` with `***` in place of each of the `secrets`: whole or in part, in any letter case, or escaped.
pub fn mask_secrets(message: &str, secrets: &[String]) -> String {
    let forms: Vec<_> = secrets.iter().map(|secret| secret.trim()).flat_map(forms).collect();
    let pieces: FxHashSet<_> =
        forms.iter().flat_map(|form| form.as_bytes().windows(form.len().clamp(1, PIECE))).collect();
    let lengths: FxHashSet<_> = pieces.iter().map(|piece| piece.len()).collect();

    let lower = message.to_ascii_lowercase().into_bytes();
    let in_word = |at: usize| lower.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let mut hidden = vec![false; lower.len()];
    for length in lengths {
        for (at, _) in lower.windows(length).enumerate().filter(|(_, piece)| pieces.contains(piece)) {
            if length >= SHORT || !(in_word(at.wrapping_sub(1)) || in_word(at + length)) {
                hidden[at..at + length].fill(true);
            }
        }
    }

    let mut masked = String::with_capacity(message.len());
    for (at, c) in message.char_indices() {
        if !hidden[at] {
            masked.push(c);
        } else if at == 0 || !hidden[at - 1] {
            masked.push_str("***");
        }
    }
    masked
}

/// The secret in lower case: as it is, as JSON has it, and as a URL has it.
fn forms(secret: &str) -> [String; 3] {
    let json = serde_json::Value::from(secret).to_string();
    let url = secret.bytes().fold(String::new(), |mut url, byte| {
        let plain = byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
        // Writing to a string cannot fail.
        let _ = if plain { url.write_char(byte.into()) } else { write!(url, "%{byte:02x}") };
        url
    });
    [secret, &json[1..json.len() - 1], &url].map(str::to_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_however_it_is_repeated() {
        for (secret, message, shown) in [
            ("letmein", "no such user letmein here", "no such user *** here"),
            ("letmein", r"refused:\nLETMEIN", r"refused:\n***"),
            ("a b/\"c", r#"a b/\"c or a%20b%2F%22c"#, "*** or ***"),
            ("correct-horse-battery-staple", "correct-ho…y-staple is wrong", "***…*** is wrong"),
            ("芝麻开门", "口令芝麻开门无效", "口令***无效"),
            ("x", "x exceeds max_tokens", "*** exceeds max_tokens"),
            ("", "nothing to hide", "nothing to hide"),
        ] {
            assert_eq!(mask_secrets(message, &[secret.to_owned()]), shown);
        }
    }
}
