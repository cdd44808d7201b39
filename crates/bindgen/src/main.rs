//! `codex-pair-bindgen INPUT.wasm OUT_DIR NAME`: wasm-bindgen as a library, which builds far less than its CLI.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [input, out_dir, name] = &args[..] else { return Err("usage: INPUT.wasm OUT_DIR NAME".into()) };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(input)
        .out_name(name)
        .no_modules(true)?
        .remove_name_section(std::env::var_os("KEEP_WASM_NAMES").is_none())
        .remove_producers_section(true)
        .generate(out_dir)?;
    Ok(())
}
