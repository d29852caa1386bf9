//! Real files, cooked.

use throng::CompiledKind;
use throng::blueprint::Source;

use crate::embedding::cooked::{cook, played};

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn every_model_plays_the_same_once_cooked() {
    for path in super::models() {
        let source = Source::load(&path, &Default::default()).unwrap();
        // Large files are cooked for a server, since simplifying them is slow.
        let bytes = cook(source.clone(), path.metadata().unwrap().len() > 1 << 20);
        let cooked = CompiledKind::from_cooked(&bytes, &path).unwrap();
        let mut crowd = throng::Crowd::new();
        let kind = crowd.add(source).unwrap();
        assert!(
            played(&cooked, 6) == played(&crowd.remove(kind).unwrap(), 6),
            "{}",
            path.display()
        );
    }
}
