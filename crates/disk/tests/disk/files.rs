use loopback_protocol::FileKind;

use crate::support::{Machine, PNG, assert_refused, listed};

#[test]
fn markdown_brings_the_images_that_it_names_by_a_path() {
    let machine = Machine::new();
    for name in ["docs/a.png", "docs/my shot.png", "up.png", "docs/quoted.png", "docs/b.png"] {
        machine.write(name, PNG);
    }
    machine.write("docs/notes.txt", "not an image");
    let text = "![](a.png) ![again](a.png) ![](my%20shot.png?raw) ![](../up.png) ![by name][b]\n\
                ![](absent.png) ![](notes.txt) ![](https://example.com/a.png) `![](quoted.png)`\n\n\
                [b]: ./b.png\n";
    machine.write("docs/plan.MD", text);
    machine.write("docs/plan.txt", text);

    let reading = machine.file("docs/plan.MD").unwrap();
    let expected = ["A docs/plan.MD", "A a.png", "A my%20shot.png?raw", "A ../up.png", "A ./b.png"];
    assert_eq!(listed(&reading), expected);
    assert_eq!(machine.bytes(&reading, &reading.manifest.files[2].new), PNG);
    assert_eq!(listed(&machine.file("docs/plan.txt").unwrap()), ["A docs/plan.txt"]);
}

#[test]
fn a_file_is_its_bytes_whatever_its_name_and_even_if_it_is_ignored() {
    let machine = Machine::new();
    machine.write(".gitignore", "*");
    let latin_1 = &b"\xef\xbb\xbfcaf\xe9\r\n"[..];
    for (bytes, kind) in [(latin_1, FileKind::Text), (b"", FileKind::Text), (PNG, FileKind::Image)]
    {
        machine.write("a.jpg", bytes);
        let reading = machine.file("a.jpg").unwrap();
        let version = &reading.manifest.files[0].new;
        assert_eq!(version.as_ref().unwrap().kind, kind);
        assert_eq!(machine.bytes(&reading, version), bytes);
    }
}

#[test]
fn what_is_no_file_is_refused_by_name() {
    let machine = Machine::new();
    machine.write("src/a", "a");
    assert_refused(machine.file("src"), &["src is a folder"]);
    assert_refused(machine.file("absent.md"), &["no file \"absent.md\"", "/work"]);
}
