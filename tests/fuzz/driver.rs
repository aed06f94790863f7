//! Tries a property on damaged copies of some inputs: a few thousand in `make test`, and libFuzzer's in `make fuzz`.

/// The property panics where it does not hold.
pub fn check(seeds: &[Vec<u8>], property: fn(&[u8])) {
    seeds.iter().for_each(|seed| property(seed));
    search(seeds, property);
}

#[cfg(not(fuzzing))]
fn search(seeds: &[Vec<u8>], property: fn(&[u8])) {
    use proptest::{collection::vec, prelude::*, sample};

    let damages = vec((any::<sample::Index>(), 0..3_usize, vec(any::<u8>(), 0..3)), 1..4);
    proptest!(crate::seeded(2048), |(mut bytes in sample::select(seeds.to_vec()), damages in damages)| {
        for (at, count, others) in damages {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + count), others);
        }
        property(&bytes);
    });
}

#[cfg(fuzzing)]
#[expect(unsafe_code, reason = "libFuzzer is written in C++")]
fn search(seeds: &[Vec<u8>], property: fn(&[u8])) {
    use std::{
        env,
        ffi::{CString, c_char, c_int},
        fs, slice,
        sync::OnceLock,
    };

    type Run = unsafe extern "C" fn(*const u8, usize) -> c_int;
    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(count: *mut c_int, words: *mut *const *const c_char, run: Run) -> c_int;
    }
    static PROPERTY: OnceLock<fn(&[u8])> = OnceLock::new();
    /// A panic cannot leave this, so it aborts, and libFuzzer saves the input.
    unsafe extern "C" fn run(bytes: *const u8, length: usize) -> c_int {
        // SAFETY: libFuzzer lends so many bytes for the call.
        PROPERTY.wait()(unsafe { slice::from_raw_parts(bytes, length) });
        0
    }

    let [corpus, seconds] = ["FUZZ_CORPUS", "FUZZ_SECONDS"].map(|name| env::var(name).unwrap());
    fs::create_dir_all(&corpus).unwrap();
    seeds.iter().enumerate().for_each(|(number, seed)| fs::write(format!("{corpus}/seed-{number}"), seed).unwrap());
    PROPERTY.set(property).expect("one test at a time");
    let words = format!("fuzz\n-max_total_time={seconds}\n-timeout=60\n-artifact_prefix={corpus}-\n{corpus}");
    let words = Vec::from_iter(words.lines().map(|word| CString::new(word).unwrap()));
    let pointers = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
    // SAFETY: the words outlive the call, and their count is given.
    assert_eq!(unsafe { LLVMFuzzerRunDriver(&mut (pointers.len() as c_int), &mut pointers.as_ptr(), run) }, 0);
}
