//! Compiles the run-time into a shared library, which the crate embeds.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=runtime");
    let mut sources = Vec::new();
    for entry in fs::read_dir("runtime")? {
        sources.push(entry?.path());
    }
    sources.retain(|path| path.extension().is_some_and(|suffix| suffix == "c"));
    sources.sort();

    // Checked programs spend their time here, so it is optimised in every profile.
    let compiler = cc::Build::new().opt_level(2).debug(false).warnings(true).try_get_compiler()?;
    let library = PathBuf::from(env::var("OUT_DIR")?).join("runtime.so");
    let built = (compiler.to_command())
        .args(["-std=gnu11", "-D_GNU_SOURCE", "-ftree-vectorize", "-fomit-frame-pointer"])
        .args(["-Wno-unused-parameter", "-fvisibility=hidden", "-fPIC", "-shared"])
        .args(sources)
        // A function that the target's C library lacks must fail here, not in a user's build.
        .args(["-Wl,-z,defs", "-fasynchronous-unwind-tables"])
        .args(["-Wl,-soname,libskerry-openacc.so", "-lpthread", "-ldl", "-lm", "-o"])
        .arg(library)
        .output()?;
    let said = String::from_utf8_lossy(&built.stderr);
    if !built.status.success() {
        eprintln!("{said}");
        return Err("the OpenACC run-time does not compile".into());
    }
    said.lines().for_each(|line| println!("cargo::warning={line}"));

    let wrappers = fs::read_to_string("runtime/library.c")?;
    let definitions = wrappers.lines().filter(|line| line.starts_with("EXPORT"));
    let names = definitions.filter_map(|line| line.split_once("WRAP(")?.1.split_once(')'));
    let options: String = names.map(|(name, _)| format!(",--wrap={name}")).collect();
    println!("cargo::rustc-env=WRAP_OPTIONS=-Wl{options}");
    Ok(())
}
