//! Blend spaces.

use throng::EventKind::Notify;

use super::*;
use crate::support::random::Random;

const CLIPS: [&str; 7] = ["A", "B", "C", "D", "E", "Rise", "Kick"];
const PLAIN: &str = "{ input = 'x' }, { input = 'y' }";
const WRAPPING: &str = "{ input = 'x', wrap = [-180, 180] }, { input = 'y' }";

/// A space with the first of [`CLIPS`] at these places.
fn space(axes: &str, places: &[&[f32]]) -> Solo {
    let samples =
        places.iter().zip(CLIPS).map(|(at, clip)| format!("{{ clip = '{clip}', at = {at:?} }},"));
    Solo::new(&format!(
        "variables = {{ x = 0, y = 0 }}
         clips.A.notifies = [{{ name = 'a', at = 0.5 }}]
         clips.B.notifies = [{{ name = 'b', at = 1.0 }}]
         nodes.n = {{ type = 'blend_space', axes = [{axes}], samples = [{}] }}
         layers = [{{ pose = 'n' }}]",
        samples.collect::<String>()
    ))
}

fn weights_at(solo: &mut Solo, x: f32, y: f32) -> [f32; 7] {
    solo.set("x", x).set("y", y).step(0.01);
    CLIPS.map(|clip| solo.weight(clip))
}

#[track_caller]
fn assert_weights(solo: &mut Solo, [x, y]: [f32; 2], expected: &[f64]) {
    weights_at(solo, x, y)
        .into_iter()
        .zip(expected)
        .for_each(|(found, &wanted)| assert_near(found, wanted));
}

#[test]
fn one_axis_mixes_the_two_neighbours_and_holds_past_its_ends() {
    let solo = &mut space("{ input = 'x' }", &[&[4.0], &[0.0], &[1.0]]);
    assert_weights(solo, [1.75, 0.0], &[0.25, 0.0, 0.75]);
    solo.assert_lifts([3.25; 4]);
    assert_weights(solo, [-9.0, 0.0], &[0.0, 1.0, 0.0]);
    assert_weights(solo, [1e30, 0.0], &[1.0, 0.0, 0.0]);
}

#[test]
fn inside_a_triangle_weights_are_barycentric() {
    let solo = &mut space(PLAIN, &[&[0.0, 0.0], &[100.0, 0.0], &[0.0, 2.0]]);
    assert_weights(solo, [20.0, 1.0], &[0.3, 0.2, 0.5]);
}

#[test]
fn triangles_are_delaunay_on_normalised_axes() {
    // In the file's units the short diagonal is the vertical one, but normalised, it is the other.
    let places: [&[f32]; 5] =
        [&[400.0, 0.5], &[600.0, 0.5], &[500.0, 0.0], &[500.0, 1.0], &[0.0, 0.5]];
    assert_weights(&mut space(PLAIN, &places), [500.0, 0.5], &[0.5, 0.5, 0.0, 0.0]);
}

#[test]
fn outside_the_hull_the_nearest_edge_serves() {
    let solo = &mut space(PLAIN, &[&[0.0, 0.0], &[1.0, 0.0], &[0.0, 1.0]]);
    assert_weights(solo, [0.25, -3.0], &[0.75, 0.25, 0.0]);
    assert_weights(solo, [1.0, 1.0], &[0.0, 0.5, 0.5]);
    assert_weights(solo, [5.0, -1.0], &[0.0, 1.0, 0.0]);
}

#[test]
fn an_axis_that_wraps_mixes_across_its_seam() {
    let solo = &mut space("{ input = 'x', wrap = [-180, 180] }", &[&[0.0], &[120.0], &[-120.0]]);
    assert_weights(solo, [180.0, 0.0], &[0.0, 0.5, 0.5]);
    assert_weights(solo, [-150.0, 0.0], &[0.0, 0.25, 0.75]);
    assert_weights(solo, [720.0 + 30.0, 0.0], &[0.75, 0.25, 0.0]);
}

#[test]
fn one_clip_can_be_at_both_ends_of_an_axis_that_wraps() {
    let mut solo = Solo::new(
        "layers = [{ pose = 'n' }]
         [nodes.n]
         type = 'blend_space'
         axes = [{ input = -135, wrap = [-180, 180] }]
         samples = [{ clip = 'A', at = -180 }, { clip = 'B', at = 0 }, { clip = 'A', at = 180 }]",
    );
    assert_near(solo.step(0.1).weight("A"), 0.75);
}

#[test]
fn an_axis_smooths_its_input_by_a_half_life_and_the_short_way_round() {
    let solo = &mut space(
        "{ input = 'x', wrap = [-180, 180], smooth = 0.5 }",
        &[&[170.0], &[-170.0], &[0.0]],
    );
    solo.set("x", 170.0).step(0.0).set("x", -170.0).run(1.0);
    assert_near(solo.weight("B"), 0.75);
    assert_near(solo.weight("C"), 0.0);
}

#[test]
fn collinear_samples_and_a_single_sample_work() {
    let line = &mut space(PLAIN, &[&[0.0, 0.0], &[3.0, 3.0], &[1.0, 1.0]]);
    assert_weights(line, [2.5, 1.5], &[0.0, 0.5, 0.5]);
    let level = &mut space(WRAPPING, &[&[0.0, 1.0], &[90.0, 1.0]]);
    assert_weights(level, [-135.0, 7.0], &[0.5, 0.5]);
    for axes in [PLAIN, WRAPPING] {
        assert_weights(&mut space(axes, &[&[5.0, 5.0]]), [-3.0, 8.0], &[1.0]);
    }
}

#[test]
fn weights_sum_to_1_and_are_continuous_everywhere() {
    for seed in 0..24 {
        let random = &mut Random::new(seed);
        // Samples on a grid are collinear and cocircular, which is the hard case.
        let mut cells: Vec<[f32; 2]> =
            (0..12).map(|cell| [(cell % 4 * 90 - 180) as f32, (cell / 4) as f32]).collect();
        let places: Vec<_> = (0..1 + random.below(7))
            .map(|_| cells.swap_remove(random.below(cells.len())))
            .collect();
        let axes = random.pick(&[
            PLAIN,
            WRAPPING,
            "{ input = 'x', wrap = [-180, 180] }, { input = 'y', wrap = [0, 3] }",
        ]);
        let solo = &mut space(axes, &places.iter().map(|at| &at[..]).collect::<Vec<_>>());
        let (phase, mut before) = (random.range(0.0..6.0), None::<[f32; 7]>);
        for tick in 0..1500 {
            let turn = tick as f32 * 0.004;
            let weights =
                weights_at(solo, 260.0 * turn.sin(), 1.0 + 1.6 * (2.3 * turn + phase).sin());
            assert_near(weights.iter().sum::<f32>(), 1.0);
            let jump = before
                .iter()
                .flatten()
                .zip(weights)
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f32::max);
            assert!(jump < 0.1, "seed {seed}, tick {tick}: {before:?} became {weights:?}");
            before = Some(weights);
        }
    }
}

#[test]
fn samples_play_in_step_at_their_mean_length_and_only_the_leader_fires() {
    let solo = &mut space("{ input = 'x' }", &[&[0.0], &[1.0]]);
    solo.set("x", 0.25).run(1.0);
    assert_near(solo.time("A"), 0.8);
    assert_near(solo.time("B"), 1.6);
    assert_eq!(solo.heard(Notify), ["a"]);
    assert_eq!(solo.set("x", 0.75).run(1.75).heard(Notify), ["b"]);
}

#[test]
fn a_sample_that_gains_weight_joins_in_step() {
    let solo = &mut space("{ input = 'x' }", &[&[0.0], &[1.0], &[2.0]]);
    assert_near(solo.step(0.6).set("x", 2.0).step(0.0).time("C"), 0.3);
}

#[test]
fn additive_samples_make_an_aim_offset() {
    let solo = Solo::new(
        "clips = { B.additive.reference = { clip = 'A' }, C.additive.reference = { clip = 'A' } }
         layers = [{ pose = 'D' }, { pose = 'aim', blend = 'additive' }]
         [nodes.aim]
         type = 'blend_space'
         axes = [{ input = 0 }]
         samples = [{ clip = 'B', at = -45 }, { clip = 'C', at = 45 }]",
    );
    solo.assert_lifts([8.0 + 0.5 * 1.0 + 0.5 * 3.0; 4]);
}
