//! What a file on a compiler's command line holds.

use std::path::Path;

use skerry_openacc_source::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Source(Language),
    Header(Language),
    Fortran,
    Cuda,
    /// Assembler, an object file or a library.
    Linked,
    /// gcc hands these to the linker too.
    Unknown,
}

impl Kind {
    /// `plain` is the language of a `.c` file, which g++ takes for C++.
    pub fn of_name(name: &str, plain: Language) -> Self {
        let suffix = Path::new(name).extension().and_then(|it| it.to_str()).unwrap_or_default();
        match (suffix, suffix.to_ascii_lowercase().as_str()) {
            ("c" | "i", _) => Self::Source(plain),
            ("h", _) => Self::Header(plain),
            (_, "c" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "ii") => Self::Source(Language::Cxx),
            (_, "h" | "hh" | "hp" | "hpp" | "hxx" | "h++" | "tcc") => Self::Header(Language::Cxx),
            (_, "f" | "for" | "ftn" | "fpp" | "fypp" | "cuf") => Self::Fortran,
            (_, "f77" | "f90" | "f95" | "f03" | "f08" | "f18" | "f23") => Self::Fortran,
            (_, "cu" | "cuh" | "hip") => Self::Cuda,
            (_, "s" | "sx" | "o" | "obj" | "lo" | "a" | "so") => Self::Linked,
            _ if name.contains(".so.") => Self::Linked,
            _ => Self::Unknown,
        }
    }

    /// By the argument of `-x`.
    pub fn of_language(language: &str) -> Self {
        match language {
            "c" | "cpp-output" => Self::Source(Language::C),
            "c++" | "c++-cpp-output" => Self::Source(Language::Cxx),
            "c-header" => Self::Header(Language::C),
            "c++-header" => Self::Header(Language::Cxx),
            "f77" | "f77-cpp-input" | "f95" | "f95-cpp-input" => Self::Fortran,
            "cu" | "cuda" | "hip" => Self::Cuda,
            "assembler" | "assembler-with-cpp" => Self::Linked,
            _ => Self::Unknown,
        }
    }

    /// Why such a file is not checked, if it may hold directives.
    pub fn refusal(self) -> Option<&'static str> {
        match self {
            Self::Fortran => Some("it is Fortran, and the checker reads only C and C++"),
            Self::Cuda => Some("it is CUDA or HIP, and the checker reads only C and C++"),
            _ => None,
        }
    }
}

/// The language that the compiler of this name gives a `.c` file.
pub fn language_of_compiler(compiler: &str) -> Language {
    let name = compiler.rsplit('/').next().unwrap_or(compiler);
    if name.contains("++") || name.ends_with("cxx") { Language::Cxx } else { Language::C }
}
