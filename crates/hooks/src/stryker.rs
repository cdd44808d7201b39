//! Whether a shell command runs Stryker.NET, or only mentions it.

use memchr::memmem;

use crate::files::is_word_character;
use crate::shell::{self, Words, program_name};

/// Whether `command` runs Stryker.NET. A command that cannot be parsed counts if it mentions the tool at all.
pub fn is_invocation(command: &str) -> bool {
    shell::runs(command, is_stryker).unwrap_or_else(|| mentions_stryker(command))
}

fn is_stryker(program: &[u8], arguments: Words<'_>) -> bool {
    let mut is_value = false;
    let mut operands = arguments.filter(|word| {
        let takes_value =
            matches!(*word, b"--roll-forward" | b"--fx-version" | b"--runtimeconfig" | b"--depsfile");
        !std::mem::replace(&mut is_value, takes_value) && !word.starts_with(b"-")
    });
    let is_package = |word: &[u8]| word.split(|&byte| byte == b'@').next() == Some(b"dotnet-stryker");
    let is_tool = |word: &[u8]| word == b"stryker" || is_package(word);
    match program {
        b"dotnet-stryker" => true,
        b"dnx" => operands.next().is_some_and(is_package),
        b"dotnet" => match operands.next() {
            Some(b"tool") => {
                matches!(operands.next(), Some(b"run" | b"exec")) && operands.next().is_some_and(is_tool)
            }
            Some(b"dnx") => operands.next().is_some_and(is_package),
            Some(b"exec") => operands.next().is_some_and(is_assembly),
            first => first.is_some_and(|word| is_tool(word) || is_assembly(word)),
        },
        // `$DOTNET stryker`, `$(which dotnet) stryker`
        [b'$', ..] => { arguments }.next() == Some(b"stryker"),
        _ => matches!(after_wrapper_name(program), Some(b"" | b".sh")),
    }
}

fn is_assembly(path: &[u8]) -> bool {
    *program_name(path) == *b"Stryker.CLI.dll"
}

/// What follows `csharp-stryker-net-wrapper` at the start of `text`. Each `-` may be `_`.
fn after_wrapper_name(text: &[u8]) -> Option<&[u8]> {
    const NAME: &[u8] = b"csharp-stryker-net-wrapper";
    let (start, rest) = text.split_at_checked(NAME.len())?;
    start.iter().zip(NAME).all(|pair| pair.0 == pair.1 || pair == (&b'_', &b'-')).then_some(rest)
}

fn mentions_stryker(command: &str) -> bool {
    let bytes = command.as_bytes();
    let names_tool = |at: usize| {
        let after = &command[at + "dotnet".len()..];
        let next = after.trim_start_matches([' ', '\t', '-', '"', '\'']);
        !command[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
            && next.len() < after.len()
            && next.strip_prefix("stryker").is_some_and(|rest| !rest.starts_with(is_word_character))
    };
    memmem::find_iter(bytes, "dotnet").any(names_tool)
        || memmem::find_iter(bytes, "csharp").any(|at| after_wrapper_name(&bytes[at..]).is_some())
}
