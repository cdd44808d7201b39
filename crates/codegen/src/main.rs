//! The build's code generators. wasm-bindgen runs here as a library, so there is no tool to install.

mod table;

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["table", out_dir] => table::write(out_dir.as_ref())?,
        ["wasm", input, out_dir, name] => wasm_bindgen_cli_support::Bindgen::new()
            .input_path(input)
            .out_name(name)
            .web(true)?
            .typescript(true)
            .omit_default_module_path(true)
            .remove_name_section(std::env::var_os("KEEP_WASM_NAMES").is_none())
            .remove_producers_section(true)
            .generate(out_dir)?,
        _ => return Err("usage: table OUT_DIR | wasm INPUT.wasm OUT_DIR NAME".into()),
    }
    Ok(())
}
