//! Variables, expressions and the event graph.

use throng::blueprint::VariableType;
use throng::glam::Vec3;
use throng::{Placement, Tag};

use super::*;

const VARIABLES: &str = "variables = { out = 0, truth = false, x = 3, n = { int = 7 }, v = [3, 12, 4], u = [0, 0, 0], \
                         flag = true, jump = 'trigger', weapon = ['rifle', 'pistol'] }\n";

fn running(lines: &[&str]) -> Solo {
    Solo::new(&format!("{VARIABLES}event_graph.update = {lines:?}"))
}

#[test]
fn variables_are_floats_integers_booleans_triggers_vectors_and_tags() {
    use VariableType::*;
    let mut solo = running(&[]);
    let types: Vec<_> = solo
        .crowd
        .library()
        .info(solo.kind)
        .unwrap()
        .variables
        .iter()
        .map(|variable| variable.ty)
        .collect();
    assert_eq!(types, [Float, Bool, Float, Int, Vector, Vector, Bool, Trigger, Tag]);
    assert_eq!((solo.get("x"), solo.get("n"), solo.get("flag")), (3.0_f32, 7, true));
    assert_eq!(solo.set("n", i32::MIN).set("v", Vec3::X).get::<Vec3>("v"), Vec3::X);
    let pistol = solo.crowd.library().tag(solo.kind, "pistol").unwrap();
    assert_eq!(solo.set("weapon", pistol).get::<throng::Tag>("weapon"), pistol);
}

#[test]
fn arithmetic_and_helpers_give_what_they_say() {
    let cases = [
        ("1 + 2 * x - -4 / 8", 7.5),
        ("(1 + 2) * x % 4", 1.0),
        ("n / 2 + -1 % 3 + 1e-1", 5.6),
        ("x / 0 + sqrt(-1)", 0.0),
        ("clamp(x, 0, 1) + min(x, 2) + max(x, 5) + abs(-x)", 11.0),
        ("floor(2.7) + ceil(0.2) + round(3.6) + sign(-x)", 6.0),
        ("sin(30) + cos(180) + atan2(1, 1)", 44.5),
        ("lerp(2, 4, 0.25) + remap(x, 2, 6, 0, 100) + remap(9, 0, 1, 0, 1)", 28.5),
        ("wrap_angle(350)", -10.0),
        ("length(v) + v.y + dot(v, vec(1, 0, 1))", 32.0),
        ("(v * 2 - vec(1, 1, 1)).x + normalize(v).z * 13 + length(normalize(u))", 9.0),
        ("flag ? x : 9", 3.0),
        ("dt + facing.z + position.x", 1.5),
        ("approach(0, 10, 4) + approach(0, -1, 4)", 1.0),
    ];
    for (text, expected) in cases {
        let found: f32 = running(&[&format!("out = {text}")]).step(0.5).get("out");
        assert!((found - expected).abs() < 1e-4, "{text} is {found}");
    }
}

#[test]
fn comparison_and_logic_give_what_they_say() {
    let holding = [
        "x > 2 && x <= 3",
        "!flag || n == 7",
        "x != 3 or not (n < 7) and flag",
        "flag == true",
        "weapon == 'rifle'",
        "'pistol' != weapon",
        "rifle && !pistol",
    ];
    let failing = ["x >= 3.5", "flag && n > 7 || false", "jump", "pistol"];
    for text in holding.iter().chain(&failing) {
        let found: bool = running(&[&format!("truth = {text}")]).step(0.1).get("truth");
        assert_eq!(found, holding.contains(text), "{text}");
    }
}

#[test]
fn a_float_equals_the_literal_that_it_was_set_from() {
    assert!(
        running(&["truth = x <= 0.2 && x >= 0.2"]).set("x", 0.2).step(0.1).get::<bool>("truth")
    );
}

#[test]
fn one_list_runs_at_spawn_and_the_other_in_order_each_step() {
    let text = format!(
        "{VARIABLES}event_graph = {{ spawn = ['n = n * 2'], update = ['n = n + 1', 'out = n * 10'] }}"
    );
    let mut solo = Solo::new(&text);
    assert_eq!(solo.get::<i32>("n"), 14);
    assert_eq!(solo.step(0.1).step(0.1).get::<f32>("out"), 160.0);
}

#[test]
fn the_event_graph_assigns_vectors_tags_and_triggers() {
    let mut solo = running(&[
        "v = vec(v.z, v.x, v.y)",
        "weapon = flag ? 'pistol' : 'rifle'",
        "jump = n == 7",
        "truth = jump",
        "n = 0",
    ]);
    assert_eq!(solo.step(0.1).get::<Vec3>("v"), Vec3::new(4.0, 3.0, 12.0));
    assert_eq!(solo.get::<Tag>("weapon"), solo.crowd.library().tag(solo.kind, "pistol").unwrap());
    assert!(solo.get::<bool>("truth") && !solo.step(0.1).get::<bool>("truth"));
}

#[test]
fn damping_does_not_depend_on_the_step() {
    let lines = ["out = damp(out, 8, 0.5)", "u = damp(u, v, 1)"];
    assert_near(running(&lines).step(1.0).get::<f32>("out"), 6.0);
    assert_near(running(&lines).run(1.0).get::<f32>("out"), 6.0);
    assert_near(running(&lines).run(1.0).get::<Vec3>("u").y, 6.0);
}

#[test]
fn random_numbers_fill_their_range_and_differ_by_step_and_use() {
    let mut solo = running(&["out = random(2, 4)", "x = 2 + 2 * random()"]);
    let rolls: Vec<[f32; 2]> =
        (0..400).map(|_| [solo.step(0.1).get("out"), solo.get("x")]).collect();
    assert!(rolls.iter().all(|[a, b]| (2.0..4.0).contains(a) && a != b));
    assert!((rolls.iter().map(|roll| roll[0]).sum::<f32>() / 400.0 - 3.0).abs() < 0.1);
}

#[test]
fn the_usual_derivations_are_a_line_each() {
    let mut solo = Solo::new(
        "variables = { velocity = [0, 0, 0], knocked = false, speed = 0, smooth = 0, is_moving = false, course = 0, stride = 0 }
         event_graph.update = [
           'speed = knocked ? 0 : ground_speed(velocity)',
           'smooth = damp(smooth, speed, 0.1)',
           'is_moving = moving(speed)',
           'course = direction(velocity)',
           'stride = stride_scale(speed, 2)',
         ]",
    );
    let derived = |solo: &Solo| {
        ["speed", "smooth", "course", "stride"]
            .map(|name| (solo.get::<f32>(name) * 10.0).round() / 10.0)
    };
    // Facing +Z with +Y up, the right hand is towards -X.
    assert_eq!(
        derived(solo.set("velocity", Vec3::new(-3.0, 9.0, 0.0)).step(0.1)),
        [3.0, 1.5, 90.0, 1.5]
    );
    assert!(solo.get::<bool>("is_moving"));
    solo.character_mut().set_placement(Placement::new(Vec3::ZERO, 225_f32.to_radians())).unwrap();
    assert_eq!(derived(solo.set("knocked", true).step(0.1)), [0.0, 0.8, -45.0, 1.0]);
    assert!(
        !solo
            .set("knocked", false)
            .set("velocity", Vec3::Z * 0.19)
            .step(0.1)
            .get::<bool>("is_moving")
    );
}

#[test]
fn a_kind_tells_which_values_its_graph_cares_about() {
    let solo = Solo::new(
        "variables = { velocity = [0, 0, 0], speed = 0, health = 1 }
         event_graph.update = ['speed = ground_speed(velocity)']
         nodes.n = { type = 'blend_space', axes = [{ input = 'speed' }], samples = [{ clip = 'A', at = 1 }, { clip = 'B', at = 4 }] }
         layers = [{ pose = 'n' }, { pose = 'C', weight = 'health < 0.3 || 0.9 < health' }]",
    );
    let variables = &solo.crowd.library().info(solo.kind).unwrap().variables;
    let found: Vec<_> =
        variables.iter().map(|own| (own.derived, own.range, &own.thresholds[..])).collect();
    assert_eq!(
        found,
        [
            (false, Some([1.0, 4.0]), &[][..]),
            (true, Some([1.0, 4.0]), &[]),
            (false, None, &[0.3, 0.9])
        ]
    );
}
