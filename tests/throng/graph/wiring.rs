//! The debugger's view of a running graph.

use throng::glam::Vec2;

use super::*;

#[test]
fn wires_carry_their_share_and_the_product_of_those_around_them() {
    let mut solo = Solo::new(
        "variables = { go = false }
         nodes.first = { type = 'layers', layers = [{ pose = 'A' }, { pose = 'B', weight = 0.5 }] }
         nodes.second = { type = 'layers', layers = [{ name = 'only', pose = 'C' }] }
         nodes.m = { type = 'state_machine', states = { a = 'first', b = 'second' }, transitions = [
           { from = 'a', to = 'b', when = 'go', crossfade = 1, curve = 'ease_in' }] }
         layers = [{ pose = 'D' }, { pose = 'm', weight = 0.5 }, { slot = 'top' }]",
    );
    solo.step(0.25).set("go", true).step(0.5);
    let wires = solo.character().wiring().wires;
    let seen: Vec<_> = wires
        .iter()
        .map(|w| (w.depth, w.node, w.index, w.input, w.source, w.share, w.weight, w.leaving))
        .collect();
    // Half of the time has passed, so t² of the weight has crossed over.
    let expected = [
        (0, "", 0, "D", "D", 1.0, 1.0, None),
        (0, "", 1, "m", "m", 0.5, 0.5, None),
        (1, "m", 0, "a", "first", 0.75, 0.375, Some(0.5)),
        (2, "first", 0, "A", "A", 1.0, 0.375, None),
        (2, "first", 1, "B", "B", 0.5, 0.1875, None),
        (1, "m", 1, "b", "second", 0.25, 0.125, None),
        (2, "second", 0, "only", "C", 1.0, 0.125, None),
        (0, "", 2, "top", "top", 1.0, 1.0, None),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn samples_and_triangles_are_in_the_units_of_the_axes() {
    let mut solo = Solo::new(
        "variables = { x = 3, y = 15 }
         nodes.n = { type = 'blend_space', axes = [{ input = 'x' }, { input = 'y' }], samples = [
           { clip = 'A', at = [2, 10] }, { clip = 'B', at = [6, 10] }, { clip = 'A', at = [2, 50] }] }
         layers = [{ pose = 'n' }]",
    );
    let character = solo.step(0.1).character();
    let (kind, mut samples) = (character.kind(), character.wiring().samples);
    samples.sort_by(|a, b| b.share.total_cmp(&a.share));
    let seen: Vec<_> = samples.iter().map(|it| (it.node, it.clip, it.at, it.share)).collect();
    let corners = [Vec2::new(2.0, 10.0), Vec2::new(6.0, 10.0), Vec2::new(2.0, 50.0)];
    assert_eq!(
        seen,
        [
            ("n", "A", corners[0], 0.625),
            ("n", "B", corners[1], 0.25),
            ("n", "A", corners[2], 0.125)
        ]
    );
    let triangles = solo.crowd.library().triangles(kind, "n").unwrap();
    assert!(triangles.len() == 1 && corners.iter().all(|corner| triangles[0].contains(corner)));
}

#[test]
fn a_mask_gives_a_weight_for_each_joint() {
    let solo = Solo::new(
        "masks.upper = { from = 'spine', weights = { arm = 0.5 } }
         layers = [{ pose = 'A' }, { pose = 'B', mask = 'upper' }]",
    );
    let (library, kind) = (solo.crowd.library(), solo.character().kind());
    let weights = library.mask_weights(library.mask(kind, "upper").unwrap()).unwrap();
    let rig = library.asset(kind).unwrap().rig();
    let weight = |joint| weights[rig.find(joint).unwrap().index()];
    assert_eq!(["legs", "spine", "chest", "arm"].map(weight), [0.0, 1.0, 1.0, 0.5]);
}
