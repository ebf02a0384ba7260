#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| iamgate_invariants::repository(data));
