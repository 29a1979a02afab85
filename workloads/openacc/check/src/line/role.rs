//! Which step of a build each compiler flag belongs to.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Preprocess,
    /// Asks for a dependency file.
    Depend,
    /// For every step. A flag that is not known is taken to be one of these.
    Common,
    Link,
    /// For a plain build alone: it would hide accesses or lines from the checker, or stop its build.
    Plain,
    /// Another vendor's, which gcc would refuse.
    Foreign,
    /// Asks for something other than an object file or a program.
    Divert,
}

/// Flags whose value is the next word.
const WITH_VALUE: &[(Role, &str)] = &[
    (Role::Preprocess, "-D -U -I -A -include -imacros -isystem -iquote -idirafter -iprefix"),
    (Role::Preprocess, "-iwithprefix -iwithprefixbefore -isysroot -imultilib -Xpreprocessor -J"),
    (Role::Depend, "-MF -MT -MQ"),
    (Role::Common, "-B --param --sysroot -specs -Xassembler"),
    (Role::Link, "-L -l -T -u -z -e -Xlinker"),
    (Role::Plain, "-aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper"),
    (Role::Foreign, "-tp -ta -gpu -h -target -Xclang --diag_suppress -module"),
];

/// The first match counts. A `*` stands for any ending.
const ALONE: &[(Role, &str)] = &[
    (Role::Divert, "-E -S -M -MM -r -fsyntax-only -### --version --help* --target-help -print-*"),
    (Role::Divert, "--print-* -dumpversion -dumpfullversion -dumpmachine -dumpspecs -nostdlib"),
    (Role::Depend, "-MD -MMD -MP -MF* -MT* -MQ* -Wp,-MD,* -Wp,-MMD,*"),
    (Role::Foreign, "-acc* -noacc -ta=* -gpu=* -tp=* -target=* -M* -K* -fast -fastsse -nomp"),
    (Role::Foreign, "-cuda* -stdpar* -hacc -hnoacc -hpragma=* -hlist* --diag_* -fopenmp-targets=*"),
    (Role::Plain, "-s -Wl,-s -Wl,-S -Wl,--strip-all -Wl,--strip-debug -static -static-pie"),
    (Role::Preprocess, "-D* -U* -I* -isystem* -iquote* -idirafter* -include* -imacros* -Wp,*"),
    (Role::Preprocess, "-nostdinc* -undef -trigraphs -finput-charset=* -fmacro-prefix-map=*"),
    (Role::Link, "-l* -L* -T* -Wl,* -shared* -static-* -rdynamic -pie -no-pie -fuse-ld=*"),
    (Role::Link, "-nostartfiles -nodefaultlibs"),
    (Role::Common, "-Wa,*"),
    (Role::Plain, "-O* -g* -W* -pedantic* -v -H -P -C -CC -dD -dM -dN -dI -dU -p -pg --coverage"),
    (Role::Plain, "-fopenacc* -foffload* -flto* -fsanitize* -fprofile* -ftest-coverage"),
    (Role::Plain, "-finstrument-functions* -fdebug-prefix-map=* -ffile-prefix-map=* -fanalyzer"),
    (Role::Plain, "-fdiagnostics-* -fopt-info* -fdump-* -save-temps* -fdirectives-only -fpch-*"),
    (Role::Plain, "-fpreprocessed -fworking-directory -fwhole-program -ftree-parallelize-loops=*"),
];

/// A flag's role, and whether the next word is its value.
pub fn role(flag: &str) -> (Role, bool) {
    let fits = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => flag.starts_with(start),
        None => flag == pattern,
    };
    let find = |table: &[(Role, &str)]| {
        table.iter().find(|(_, patterns)| patterns.split(' ').any(fits)).map(|&(role, _)| role)
    };
    match find(WITH_VALUE) {
        Some(role) => (role, true),
        None => (find(ALONE).unwrap_or(Role::Common), false),
    }
}

/// gcc's spelling of a flag of NVIDIA's compilers that changes what a program means.
pub fn translated(flag: &str) -> Option<String> {
    match flag {
        "-c89" | "-c99" | "-c11" | "-c17" => Some(format!("-std=gnu{}", &flag[2..])),
        _ if flag == "-mp" || flag.starts_with("-mp=") => Some("-fopenmp".into()),
        _ => flag.strip_prefix("--c++").map(|year| format!("-std=gnu++{year}")),
    }
}
