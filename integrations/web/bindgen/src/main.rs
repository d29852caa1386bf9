//! `bindgen MODULE FOLDER` does what `wasm-bindgen --target web` does.
//!
//! That tool must have the version of the `wasm-bindgen` crate. This one shares the page's lock file,
//! so it always does.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, folder] = &arguments[..] else {
        return Err("usage: bindgen MODULE FOLDER".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).web(true)?.typescript(true).remove_name_section(true);
    Ok(bindgen.generate(folder)?)
}
