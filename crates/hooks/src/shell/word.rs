//! One word: its quotes, its escapes, and the commands inside its expansions.

use super::grammar::Within;
use super::{Flow, Reader, Stop};

/// A placeholder for the result of an expansion, which is unknown without running the script.
const UNKNOWN: &[u8] = b"$_";

/// Adds a byte to a word. The shell drops a NUL.
fn push(word: &mut Vec<u8>, byte: u8) {
    if byte != 0 {
        word.push(byte);
    }
}

impl<'a> Reader<'a> {
    /// Skips blanks, and a comment up to its newline. A CR is a blank, so that CRLF reads like LF.
    pub(super) fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat_continuation() {}
        if self.peek() == Some(b'#') {
            self.until(b'\n');
        }
    }

    fn eat_continuation(&mut self) -> bool {
        self.peek() == Some(b'\\') && (self.eat("\\\n") || self.eat("\\\r\n"))
    }

    /// Adds the next word's value to `out`, and gives it as it was written. There must be one.
    pub(super) fn word(&mut self, out: &mut Vec<u8>) -> Flow<&'a [u8]> {
        let start = self.rest;
        loop {
            match *self.rest {
                [b'<' | b'>', b'(', ..] => {
                    self.rest = &self.rest[2..];
                    self.substitution(Within::Parentheses, out)?;
                }
                // An array, or a pattern such as `@(a|b)`. Before a command, `!(` negates a subshell.
                [b'(', ..] if matches!(self.since(start), [.., b'=' | b'?' | b'*' | b'+' | b'@' | b'!']) => {
                    if out == b"!" {
                        break;
                    }
                    self.eat("(");
                    self.nested(|inner| inner.operands(")"))?;
                }
                [] | [b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', ..] => {
                    break;
                }
                _ => self.unquoted(out)?,
            }
        }
        Some(self.since(start)).filter(|written| !written.is_empty()).ok_or(Stop::Unreadable)
    }

    /// One character, escape, quoted string or expansion.
    fn unquoted(&mut self, out: &mut Vec<u8>) -> Flow {
        if self.eat_continuation() {
            return Ok(());
        }
        match self.byte()? {
            b'\\' => push(out, self.byte()?),
            b'\'' => {
                self.until(b'\'').iter().for_each(|&byte| push(out, byte));
                self.byte()?;
            }
            b'"' => self.double_quoted(out)?,
            b'$' if self.eat("\"") => self.double_quoted(out)?,
            b'$' if self.eat("'") => self.c_string(out)?,
            byte => self.expand(byte, false, out)?,
        }
        Ok(())
    }

    fn double_quoted(&mut self, out: &mut Vec<u8>) -> Flow {
        while !self.eat("\"") {
            self.quoted(out)?;
        }
        Ok(())
    }

    /// One character, escape or expansion between double quotes or in a here-document.
    pub(super) fn quoted(&mut self, out: &mut Vec<u8>) -> Flow {
        if self.eat_continuation() {
            return Ok(());
        }
        match self.byte()? {
            b'\\' if matches!(self.peek(), Some(b'$' | b'`' | b'"' | b'\\')) => push(out, self.byte()?),
            byte => self.expand(byte, true, out)?,
        }
        Ok(())
    }

    /// The expansion that `byte` opens, or else `byte` itself.
    fn expand(&mut self, byte: u8, in_quotes: bool, out: &mut Vec<u8>) -> Flow {
        match byte {
            b'$' if self.eat("(") => return self.substitution(self.kind_of_parentheses(), out),
            b'$' if self.eat("{") => self.nested(|inner| inner.parameter(in_quotes))?,
            b'$' if self.eat("$") => {}
            b'`' => self.backticks(in_quotes)?,
            _ => {
                push(out, byte);
                return Ok(());
            }
        }
        out.extend(UNKNOWN);
        Ok(())
    }

    fn substitution(&mut self, within: Within, out: &mut Vec<u8>) -> Flow {
        // A newline in here does not start the bodies of the outer line's here-documents.
        let outer = std::mem::take(&mut self.heredocs);
        self.nested(|inner| inner.commands(within))?;
        self.heredocs = outer;
        out.extend(UNKNOWN);
        Ok(())
    }

    /// The rest of `${name:-default}`, whose default may run commands.
    fn parameter(&mut self, in_quotes: bool) -> Flow {
        let mut unused = Vec::new();
        while !self.eat("}") {
            if in_quotes && self.peek() != Some(b'"') {
                self.quoted(&mut unused)?;
            } else {
                self.unquoted(&mut unused)?;
            }
        }
        Ok(())
    }

    fn backticks(&mut self, in_quotes: bool) -> Flow {
        let mut script = Vec::new();
        loop {
            match (self.byte()?, self.peek()) {
                (b'`', _) => return self.reread(&script)?.script(),
                (b'\\', Some(b'$' | b'`' | b'\\')) => script.push(self.byte()?),
                (b'\\', Some(b'"')) if in_quotes => script.push(self.byte()?),
                (byte, _) => script.push(byte),
            }
        }
    }

    /// The rest of `$'...'`.
    fn c_string(&mut self, out: &mut Vec<u8>) -> Flow {
        loop {
            let byte = match self.byte()? {
                b'\'' => return Ok(()),
                b'\\' if matches!(self.peek(), Some(b'0'..=b'7')) => self.character_code(8, 3),
                b'\\' => match self.byte()? {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'x' => self.character_code(16, 2),
                    b'u' => self.character_code(16, 4),
                    b'U' => self.character_code(16, 8),
                    byte @ (b'\\' | b'\'' | b'"') => byte,
                    _ => b'?',
                },
                byte => byte,
            };
            push(out, byte);
        }
    }

    /// Only ASCII can be part of a name that we look for, so any other character is `?`.
    fn character_code(&mut self, radix: u32, max_digits: usize) -> u8 {
        let digits = self.rest.iter().take(max_digits).map_while(|&byte| char::from(byte).to_digit(radix));
        let (code, len) = digits.fold((0, 0), |(code, len), digit| (code * radix + digit, len + 1));
        self.rest = &self.rest[len..];
        u8::try_from(code).ok().filter(|code| len > 0 && code.is_ascii()).unwrap_or(b'?')
    }
}
