//! Just enough of C's first phases to find directives: joined lines, comments and literals.

/// A line as the preprocessor sees it, which escapes and comments can stretch over several.
#[derive(Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// Its text as written, without the final line break.
    pub text: &'a str,
    /// Its text with escaped line breaks removed, and a space for each comment.
    pub code: String,
    /// The number of its first line in the file, and of the line after its last.
    pub number: usize,
    pub next_number: usize,
}

impl Line<'_> {
    /// The name of its directive, and what follows that.
    pub fn directive(&self) -> Option<(&str, &str)> {
        let rest = self.code.trim_start().strip_prefix('#')?.trim_start();
        let name = first_word(rest);
        Some((name, rest[name.len()..].trim()))
    }
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn first_word(text: &str) -> &str {
    text.split(|c| !is_word_char(c)).next().unwrap_or_default()
}

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && first_word(text) == text && !text.starts_with(|c: char| c.is_ascii_digit())
}

/// `text` as a C string literal.
pub fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        // Two question marks can start a trigraph.
        '"' | '\\' | '?' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Code,
    Literal(char),
    LineComment,
    BlockComment,
}

/// The lines of `text`, whose breaks are `\n`; or the number of a line whose comment never ends.
pub fn lines(text: &str) -> Result<Vec<Line<'_>>, usize> {
    let mut lines = Vec::new();
    let (mut start, mut number) = (0, 1);
    let mut chars = joined(text).chain([(text.len(), '\n')]).peekable();
    let (mut code, mut within) = (String::new(), Within::Code);
    while let Some((at, c)) = chars.next() {
        let mut next_is = |wanted| chars.next_if(|&(_, next)| next == wanted).is_some();
        match (within, c) {
            (Within::BlockComment, '*') if next_is('/') => within = Within::Code,
            (Within::BlockComment, _) => {}
            (_, '\n') => {
                let text = &text[start..at];
                let next_number = number + 1 + text.matches('\n').count();
                lines.push(Line { text, code: std::mem::take(&mut code), number, next_number });
                (start, number, within) = (at + 1, next_number, Within::Code);
            }
            (Within::LineComment, _) => {}
            (Within::Code, '/') if next_is('/') => within = Within::LineComment,
            (Within::Code, '/') if next_is('*') => {
                within = Within::BlockComment;
                code.push(' ');
            }
            (Within::Literal(_), '\\') => code.extend(
                [c].into_iter()
                    .chain(chars.next_if(|&(_, next)| next != '\n').map(|(_, next)| next)),
            ),
            _ => {
                code.push(c);
                within = match (within, c) {
                    (Within::Code, '"' | '\'') => Within::Literal(c),
                    (Within::Literal(quote), _) if quote == c => Within::Code,
                    _ => within,
                };
            }
        }
    }
    if within == Within::BlockComment { Err(number) } else { Ok(lines) }
}

/// The characters of `text` with their offsets, without escaped line breaks. As compilers do, it
/// allows spaces between the backslash and the break.
fn joined(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(rest) = text[at..]
            .strip_prefix('\\')
            .and_then(|rest| rest.trim_start_matches([' ', '\t']).strip_prefix('\n'))
        {
            at = text.len() - rest.len();
        }
        let c = text[at..].chars().next()?;
        at += c.len_utf8();
        Some((at - c.len_utf8(), c))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn directives(text: &str) -> Vec<String> {
        lines(text)
            .unwrap()
            .iter()
            .filter_map(|line| {
                line.directive().map(|(name, rest)| format!("{} {name} {rest}", line.number))
            })
            .collect()
    }

    #[test]
    fn directives_are_found_as_a_compiler_finds_them() {
        assert_eq!(
            directives("/* a\n#include \"no\" */ # /**/ inc\\\nlude \"a//b\" // c\n#if 1"),
            ["1 include \"a//b\"", "4 if 1"]
        );
        assert_eq!(
            directives("// a \\\n#include \"no\"\nchar *s = \"/*\\\"\"; char c = '\"';\n#else"),
            ["4 else "]
        );
        assert_eq!(lines("a\nb /* c\n"), Err(2));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn lines_lose_no_text_and_keep_their_numbers(text in r#"[a é#/*"'\\\n]{0,60}"#) {
            if let Ok(lines) = lines(&text) {
                prop_assert_eq!(lines.iter().map(|line| line.text).collect::<Vec<_>>().join("\n"), &*text);
                prop_assert_eq!(lines.last().unwrap().next_number, text.matches('\n').count() + 2);
            }
        }

        #[test]
        fn quoted_text_is_one_literal_on_one_line(text in r#"[a?/*"'\\\n\r\x00é]{0,20}"#) {
            let source = format!("{} /**/x", quoted(&text));
            let lines = lines(&source).unwrap();
            prop_assert_eq!(lines.len(), 1);
            prop_assert_eq!(&lines[0].code, &format!("{}  x", quoted(&text)));
        }
    }
}
