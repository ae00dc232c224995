//! Tokens, and the values of literals.

use crate::failure::{Res, refuse};
use cycloid_ir::Span;
use dashu_int::{IBig, UBig};
use logos::{FilterResult, Lexer, Logos};

const MAX_DIGITS: usize = 100_000;
const MAX_TOKENS: usize = 2_000_000;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{feff}]+")]
pub enum Kind {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex(r"[0-9][0-9a-zA-Z_]*")]
    Integer,
    #[regex(r"b'([^'\\\n]|\\[^\n][0-9a-fA-F]*)'")]
    Byte,
    #[regex(r#"(b|hex)?""#, string)]
    Text,
    #[regex(r"'[a-zA-Z_][a-zA-Z0-9_]*")]
    Label,
    #[regex(r"//[^\r\n]*")]
    #[token("/*", block_comment)]
    Comment,
    #[regex(r"[-+*/%^&|<>=!]=?|<<=?|>>=?|&&|\|\||\*\*|==>|->|::|\.\.=?|[.,;:#(){}\[\]]")]
    Symbol,
    End,
}

fn string(lexer: &mut Lexer<Kind>) -> bool {
    let mut escaped = false;
    let end = lexer.remainder().bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    end.inspect(|end| lexer.bump(end + 1)).is_some()
}

fn block_comment(lexer: &mut Lexer<Kind>) -> FilterResult<(), ()> {
    let (rest, mut depth, mut at) = (lexer.remainder().as_bytes(), 1, 0);
    while depth > 0 {
        match rest.get(at..at + 2) {
            Some(b"/*") => (depth, at) = (depth + 1, at + 2),
            Some(b"*/") => (depth, at) = (depth - 1, at + 2),
            Some(_) => at += 1,
            None => return FilterResult::Error(()),
        }
    }
    lexer.bump(at);
    FilterResult::Skip
}

#[derive(Clone, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub span: Span,
    /// The `///` comments just before it.
    pub docs: Vec<&'t str>,
}

/// The tokens of a file, the last of them `End`.
pub fn tokens(file: u32, source: &str) -> Res<Vec<Token<'_>>> {
    let (mut tokens, mut docs) = (Vec::new(), Vec::new());
    for (kind, range) in Kind::lexer(source).spanned() {
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        let text = &source[range];
        match kind {
            _ if tokens.len() == MAX_TOKENS => {
                return refuse(format!("a file may have at most {MAX_TOKENS} tokens"), span);
            }
            Ok(Kind::Comment) => {
                let doc = text.strip_prefix("///").filter(|doc| !doc.starts_with('/'));
                docs.extend(doc.map(|doc| doc.strip_prefix(' ').unwrap_or(doc).trim_end()));
            }
            Ok(kind) => tokens.push(Token { kind, text, span, docs: std::mem::take(&mut docs) }),
            Err(()) if text == "/*" => return refuse("this comment never ends", span),
            Err(()) if text.ends_with('"') => {
                return refuse("this text never ends", span);
            }
            Err(()) => {
                return refuse(format!("unexpected `{}`", text.escape_debug()), span);
            }
        }
    }
    let end = source.trim_end().len() as u32;
    tokens.push(Token { kind: Kind::End, text: "", span: Span { file, start: end, end }, docs });
    Ok(tokens)
}

impl Token<'_> {
    /// The value and the suffix of an integer.
    pub fn integer(&self) -> Res<(IBig, String)> {
        let (radix, rest) = match self.text.split_at_checked(2) {
            Some(("0x", rest)) => (16, rest),
            Some(("0o", rest)) => (8, rest),
            Some(("0b", rest)) => (2, rest),
            _ => (10, self.text),
        };
        let (digits, suffix) = rest.split_at(rest.find(['u', 'i']).unwrap_or(rest.len()));
        if digits.len() > MAX_DIGITS {
            let message = format!("a number may have at most {MAX_DIGITS} digits");
            return refuse(message, self.span);
        }
        match UBig::from_str_radix(&digits.replace('_', ""), radix) {
            Ok(value) => Ok((value.into(), suffix.into())),
            Err(_) => refuse(format!("this is not a number in base {radix}"), self.span),
        }
    }

    /// The bytes between the quotes of a `Byte` or a `Text`.
    pub fn bytes(&self) -> Res<Vec<u8>> {
        let open = self.text.find(['"', '\'']).unwrap_or(0);
        let inside = self.text[open + 1..self.text.len() - 1].replace("\r\n", "\n");
        let bytes = if self.text.starts_with("hex") { hex(&inside) } else { unescape(&inside) };
        bytes.or_else(|why| refuse(why, self.span))
    }
}

fn hex(text: &str) -> Result<Vec<u8>, String> {
    let digit = |c: char| c.to_digit(16).ok_or(format!("`{c}` is not a hexadecimal digit"));
    let digits = text.chars().filter(|c| !c.is_whitespace()).map(digit);
    let digits = digits.collect::<Result<Vec<u32>, String>>()?;
    if digits.len() % 2 == 1 {
        return Err(format!("an odd number of hexadecimal digits: {}", digits.len()));
    }
    Ok(digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect())
}

fn unescape(mut text: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let mut rest = escape.chars();
        let letter = rest.next().unwrap_or(' ');
        text = rest.as_str();
        match letter {
            'n' => bytes.push(b'\n'),
            'r' => bytes.push(b'\r'),
            't' => bytes.push(b'\t'),
            '0' => bytes.push(0),
            '\\' | '"' | '\'' => bytes.push(letter as u8),
            '\n' => text = text.trim_start(),
            'x' => {
                let split = text.split_at_checked(2).filter(|(digits, _)| digits.trim() == *digits);
                let (digits, after) = split.ok_or("`\\x` takes two hexadecimal digits")?;
                bytes.extend(hex(digits)?);
                text = after;
            }
            other => return Err(format!("unknown escape `\\{other}`")),
        }
    }
    bytes.extend(text.bytes());
    Ok(bytes)
}
