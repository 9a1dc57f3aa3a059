//! Corvus and the `jsonschema` crate, each by its fastest way from text to verdict.

use jsonschema::json::JsonText;
use serde_json::Value;
use std::{slice, str};

/// `text` of contest.h.
#[repr(C)]
pub struct Text {
    data: *const u8,
    size: usize,
}

/// `line` of contest.h.
#[repr(C)]
pub struct Line {
    json: Text,
    kind: usize,
}

impl Text {
    /// The caller has checked the UTF-8, so that is not part of a peer's time.
    unsafe fn as_str(&self) -> &str {
        str::from_utf8_unchecked(slice::from_raw_parts(self.data, self.size))
    }
}

/// One validator for each of the lines, which are schemas. Null if one does not compile.
unsafe fn open<T>(
    lines: *const Line,
    count: usize,
    compile: fn(&Value) -> Option<T>,
) -> *mut Vec<T> {
    slice::from_raw_parts(lines, count)
        .iter()
        .map(|line| compile(&serde_json::from_str(line.json.as_str()).ok()?))
        .collect::<Option<Vec<T>>>()
        .map_or(std::ptr::null_mut(), |all| Box::into_raw(Box::new(all)))
}

unsafe fn count_valid<T>(
    validators: &[T],
    lines: *const Line,
    count: usize,
    is_valid: impl Fn(&T, &str) -> bool,
) -> usize {
    slice::from_raw_parts(lines, count)
        .iter()
        .filter(|line| is_valid(&validators[line.kind], line.json.as_str()))
        .count()
}

type Corvus = corvus_json_schema::Validator;
type Crate = jsonschema::Validator<JsonText>;

#[no_mangle]
unsafe extern "C" fn corvus_open(lines: *const Line, count: usize) -> *mut Vec<Corvus> {
    open(lines, count, |schema| {
        let options = corvus_json_schema::CompileOptions {
            assert_format: Some(false),
            assert_content: false,
            ..Default::default()
        };
        corvus_json_schema::compile_with(schema, &options).ok()
    })
}

#[no_mangle]
unsafe extern "C" fn corvus_judge(all: &Vec<Corvus>, lines: *const Line, count: usize) -> usize {
    count_valid(all, lines, count, |own, json| {
        own.validate_json(json).unwrap_or(false)
    })
}

#[no_mangle]
unsafe extern "C" fn jsonschema_open(lines: *const Line, count: usize) -> *mut Vec<Crate> {
    open(lines, count, |schema| {
        let options = jsonschema::options_for::<JsonText>();
        options.should_validate_formats(false).build(schema).ok()
    })
}

#[no_mangle]
unsafe extern "C" fn jsonschema_judge(all: &Vec<Crate>, lines: *const Line, count: usize) -> usize {
    count_valid(all, lines, count, |own, json| {
        JsonText::parse(json.as_bytes()).is_ok_and(|document| own.is_valid(document.root()))
    })
}
