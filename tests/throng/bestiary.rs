//! The built-in monsters.

use throng::{bestiary, import};

#[test]
fn every_monster_imports_without_a_warning() {
    for name in bestiary::NAMES {
        let loaded = import::from_glb(&bestiary::glb(name).unwrap(), name).unwrap();
        assert_eq!(loaded.warnings, []);
        toml::from_str::<throng::blueprint::Blueprint>(bestiary::blueprint(name).unwrap()).unwrap();
    }
}
