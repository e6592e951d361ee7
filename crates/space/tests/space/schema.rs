//! `src/store/schema.sql`, which a new space starts from, must be what the migrations add up to.
//! `UPDATE_GENERATED=1 cargo test -p loopback-space schema` rewrites it.

use std::fs;

use rusqlite::Connection;

use crate::support::*;

const HEADING: &str = "-- Generated from migrations/ by tests/space/schema.rs.\n";

fn migrated() -> (Connection, i64) {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations")).unwrap();
    let mut paths: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    paths.sort();
    let db = Connection::open_in_memory().unwrap();
    paths.iter().for_each(|path| db.execute_batch(&fs::read_to_string(path).unwrap()).unwrap());
    (db, paths.len() as i64)
}

/// The type, name and statement of all that a migration has made by name.
fn objects(db: &Connection) -> Vec<(String, String, String)> {
    let sql = "SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'
               AND name != 'migrations' AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
               ORDER BY type != 'table', rowid";
    let mut statement = db.prepare(sql).unwrap();
    statement.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_schema_is_current() {
    let (db, _) = migrated();
    let mut fresh = HEADING.to_owned();
    for (kind, name, sql) in objects(&db) {
        let has_rows = || db.prepare(&format!("SELECT 1 FROM {name}")).unwrap().exists([]).unwrap();
        assert!(kind != "table" || !has_rows(), "a new space would lack the rows of {name}");
        fresh += &format!("\n{sql};\n");
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/store/schema.sql");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(path, &fresh).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == fresh;
    assert!(is_current, "schema.sql is stale; run this test with UPDATE_GENERATED=1");
}

#[test]
fn a_new_space_is_as_a_migrated_one() {
    let (rig, (db, migrations)) = (Rig::new(), migrated());
    rig.get(Identify {});
    assert_eq!(objects(&rig.native.db), objects(&db));
    assert_eq!(rig.rows("migrations"), migrations);
}
