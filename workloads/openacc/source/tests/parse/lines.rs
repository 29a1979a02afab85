//! Line markers, system headers, and text that only looks like them.

use skerry_openacc_source::{Language, Unit};

use crate::{show, sound};

#[test]
fn system_headers_are_skipped_but_their_macros_are_read() {
    let unit = sound(
        Language::C,
        r#"# 1 "main.c"
# 1 "/usr/include/x.h" 1 3 4
typedef int handle;
extern int limit; this is no C {
#pragma acc routine seq
# 2 "main.c" 2
# 1 "dir\\\"my\" \303\251.h" 1
void f(int *p) {
  p =
# 2 "dir\\\"my\" \303\251.h" 3 4
     ((void *)0)
# 2 "dir\\\"my\" \303\251.h"
     ;
#pragma acc wait(limit)
  (handle) -1;
}
"#,
    );
    let body = &unit.functions[0].body;
    assert_eq!(
        show::statement(&unit, body),
        "Block(Assign(p, Cast<*?>(0)), #wait, Cast<?>(Minus(1)))"
    );
    let place = unit.place(body.children()[1].span);
    assert_eq!((&*place.file, place.line), ("dir\\\"my\" é.h", 3));
    assert_eq!((unit.variables.len(), unit.directives.len()), (1, 0));
}

#[test]
fn a_raw_string_may_hold_anything() {
    let text = b"void f() {\r\n g(R\"x(\n#pragma acc no\n# 9 \"x\" 1 3\n\
        )\" \xff)x\");\r\n#pragma acc wait\r\n}";
    let unit = Unit::parse(text.to_vec(), Language::Cxx);
    let body = &unit.functions[0].body;
    assert_eq!(show::statement(&unit, body), "Block(Call(@g, Literal), #wait)");
    let wait = body.children()[1].span;
    assert_eq!((&*unit.text_of(wait), unit.place(wait).line), ("#pragma acc wait", 6));
    assert!(unit.gaps.is_empty() && unit.text == text);
}
