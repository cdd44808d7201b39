//! Where commands start and end: separators, brackets, keywords, redirections and here-documents.

use std::mem::take;

use super::launch::{Input, is_assignment, printed_by};
use super::{Flow, Reader, Stop, Words};

/// The construct around a list of commands, which decides what ends the list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Script,
    Parentheses,
    /// `((` may turn out to be two subshells, so it is read as those, but with `<<` as a shift.
    Arithmetic,
    CaseBranch,
}

pub(super) struct Heredoc {
    delimiter: Vec<u8>,
    strips_tabs: bool,
    expands: bool,
    feeds_shell: bool,
}

/// The command that is being read, and what its pipeline feeds it.
#[derive(Default)]
struct Command {
    words: Vec<u8>,
    input: Vec<u8>,
    /// How many of the last here-documents are part of the input.
    heredocs: usize,
}

impl Command {
    /// Whether a keyword, an assignment or a subshell may come next.
    fn is_at_start(&self) -> bool {
        matches!(&self.words[..], b"" | b"time\0" | b"time\0-p\0")
    }
}

impl Reader<'_> {
    pub(super) fn script(&mut self) -> Flow {
        self.commands(Within::Script)
    }

    /// The construct that the `(` just read opens.
    pub(super) fn kind_of_parentheses(&self) -> Within {
        if self.peek() == Some(b'(') { Within::Arithmetic } else { Within::Parentheses }
    }

    /// Reads a list of commands and the token that ends it. An `esac` is left unread.
    pub(super) fn commands(&mut self, within: Within) -> Flow {
        let mut command = Command::default();
        loop {
            self.skip_blanks();
            match *self.rest {
                [] | [b')', ..] => {
                    self.finish(&mut command)?;
                    let in_brackets = matches!(within, Within::Parentheses | Within::Arithmetic);
                    return if self.eat(")") == in_brackets { Ok(()) } else { Err(Stop::Unreadable) };
                }
                [b';', b';' | b'&', ..] if within == Within::CaseBranch => {
                    _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
                    return self.finish(&mut command);
                }
                [b'<' | b'>', b'(', ..] => self.word_of(&mut command)?,
                [b'<' | b'>', ..] if within == Within::Arithmetic => _ = self.byte()?,
                [b'<' | b'>', ..] | [b'&', b'>', ..] => self.redirection(&mut command)?,
                [b'\n' | b';' | b'&' | b'|', ..] => self.separator(&mut command)?,
                [b'(', ..] => self.parentheses(&mut command, within)?,
                _ if within == Within::CaseBranch && command.is_at_start() && self.is_at("esac") => {
                    return Ok(());
                }
                _ => self.word_of(&mut command)?,
            }
        }
    }

    fn is_at(&self, keyword: &str) -> bool {
        let after = self.rest.strip_prefix(keyword.as_bytes());
        after.is_some_and(|after| after.first().is_none_or(|byte| b" \t\r\n;&|()<>".contains(byte)))
    }

    fn separator(&mut self, command: &mut Command) -> Flow {
        let is_pipe = self.peek() == Some(b'|') && !self.rest.starts_with(b"||");
        let printed = is_pipe.then(|| printed_by(Words(&command.words))).flatten();
        let was_empty = command.words.is_empty();
        self.finish(command)?;
        if is_pipe {
            _ = self.eat("|&") || self.eat("|");
            command.input = printed.unwrap_or_else(|| take(&mut command.input));
            return Ok(());
        }
        command.heredocs = 0;
        // A pipeline goes on after a newline that follows its `|`.
        if !was_empty {
            command.input.clear();
        }
        if !self.eat("||") && self.byte()? == b'\n' { self.heredoc_bodies() } else { Ok(()) }
    }

    fn finish(&mut self, command: &mut Command) -> Flow {
        if self.launch(Words(&command.words))? == Input::Script {
            let heredocs = self.heredocs.iter_mut().rev().take(take(&mut command.heredocs));
            heredocs.for_each(|heredoc| heredoc.feeds_shell = true);
            self.reread(&take(&mut command.input))?.script()?;
        }
        command.words.clear();
        Ok(())
    }

    fn parentheses(&mut self, command: &mut Command, outer: Within) -> Flow {
        self.eat("(");
        let within = if outer == Within::Arithmetic { outer } else { self.kind_of_parentheses() };
        self.skip_blanks();
        let defines_function = self.eat(")");
        if !(defines_function || within == Within::Arithmetic || command.is_at_start()) {
            return Err(Stop::Unreadable);
        }
        command.words.clear();
        if defines_function { Ok(()) } else { self.nested(|inner| inner.commands(within)) }
    }

    fn word_of(&mut self, command: &mut Command) -> Flow {
        let (at_start, len) = (command.is_at_start(), command.words.len());
        let written = self.word(&mut command.words)?;
        let names_descriptor = matches!(self.peek(), Some(b'<' | b'>'))
            && (written.iter().all(u8::is_ascii_digit) || matches!(written, [b'{', .., b'}']));
        if names_descriptor || at_start && is_assignment(written) {
            command.words.truncate(len);
        } else if at_start && self.compound(written)?
            || written == b"do" && is_bare_loop(&command.words[..len])
        {
            command.words.clear();
        } else {
            command.words.push(0);
        }
        Ok(())
    }

    /// If `word` is a keyword, reads on to where a command may start.
    fn compound(&mut self, word: &[u8]) -> Flow<bool> {
        match word {
            b"if" | b"then" | b"elif" | b"else" | b"fi" | b"while" | b"until" | b"do" | b"done" => {}
            b"!" | b"{" | b"}" | b"coproc" => {}
            b"function" => self.skip_word()?,
            b"[[" => self.nested(|inner| inner.operands("]]"))?,
            b"case" => self.nested(Self::case)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn skip_word(&mut self) -> Flow {
        self.skip_lines()?;
        self.word(&mut Vec::new()).map(drop)
    }

    fn skip_lines(&mut self) -> Flow {
        self.skip_blanks();
        while self.eat("\n") {
            self.heredoc_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// Reads the words of a test, a pattern or an array, up to and including `end`. None of them is a command.
    pub(super) fn operands(&mut self, end: &str) -> Flow {
        // Not empty, so that no word in here is taken for the start of a command.
        let mut unused = vec![0];
        loop {
            self.skip_lines()?;
            if (end == ")" || self.is_at(end)) && self.eat(end) {
                return Ok(());
            } else if self.eat("(") {
                self.nested(|inner| inner.operands(")"))?;
            } else if !["&", "|", "<", ">"].iter().any(|operator| self.eat(operator)) {
                self.word(&mut unused)?;
            }
        }
    }

    fn case(&mut self) -> Flow {
        // Skips the word that is matched, and `in`.
        self.skip_word()?;
        self.skip_word()?;
        loop {
            self.skip_lines()?;
            if self.is_at("esac") {
                return self.skip_word();
            }
            self.eat("(");
            self.operands(")")?;
            self.commands(Within::CaseBranch)?;
        }
    }

    fn redirection(&mut self, command: &mut Command) -> Flow {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator));
        self.skip_blanks();
        let mut target = Vec::new();
        let written = self.word(&mut target)?;
        match operator {
            // A shell runs the file on its input, so the file's name is treated as the script.
            Some("<<<" | "<") => command.input = target,
            // No line can match it, and trying each would take quadratic time.
            Some("<<" | "<<-") if target.contains(&b'\n') => return Err(Stop::Unreadable),
            Some(operator @ ("<<" | "<<-")) => {
                let expands = !written.iter().any(|byte| b"'\"\\".contains(byte));
                let strips_tabs = operator == "<<-";
                self.heredocs.push(Heredoc { delimiter: target, strips_tabs, expands, feeds_shell: false });
                command.heredocs += 1;
            }
            _ => {}
        }
        Ok(())
    }

    fn heredoc_bodies(&mut self) -> Flow {
        for heredoc in take(&mut self.heredocs) {
            let start = self.rest;
            let mut body = self.since(start);
            while !self.eat_delimiter(&heredoc) {
                self.until(b'\n');
                self.byte()?;
                body = self.since(start);
            }
            let mut expanded = Vec::new();
            if heredoc.expands {
                let mut reader = self.reread(body)?;
                while !reader.rest.is_empty() {
                    reader.quoted(&mut expanded)?;
                }
                body = &expanded;
            }
            if heredoc.feeds_shell {
                self.reread(body)?.script()?;
            }
        }
        Ok(())
    }

    fn eat_delimiter(&mut self, heredoc: &Heredoc) -> bool {
        let tabs = self.rest.iter().take_while(|&&byte| heredoc.strips_tabs && byte == b'\t').count();
        self.rest = match self.rest[tabs..].strip_prefix(&heredoc.delimiter[..]) {
            Some([b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | rest @ []) => rest,
            // Bash lets `EOF)` end both the document and the substitution around it.
            Some(rest @ [b')', ..]) if self.depth > 0 => rest,
            _ => return false,
        };
        true
    }
}

/// Whether `words` are `for name`, which `do` may follow without a separator.
fn is_bare_loop(words: &[u8]) -> bool {
    words.starts_with(b"for\0") && Words(words).nth(2).is_none()
}
