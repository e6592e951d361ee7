//! What must hold for any bytes at all. The targets in `fuzz/` run these same checks; here they run
//! on the inputs that fuzzing starts from, which include those that once broke them.

mod arguments;
mod envelope;

fn replay(target: &str, check: fn(&[u8])) {
    let folder = format!("{}/../../fuzz/inputs/{target}", env!("CARGO_MANIFEST_DIR"));
    let paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        check(&std::fs::read(path).unwrap());
    }
}

#[test]
fn kept_arguments_pass() {
    replay("arguments", arguments::check);
}

#[test]
fn kept_envelopes_pass() {
    replay("envelope", envelope::check);
}
