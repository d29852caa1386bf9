//! Layers and masks.

use throng::glam::{Quat, Vec3};

use super::*;

fn masked(mask: &str) -> Solo {
    Solo::new(&format!(
        "masks.m = {mask}\nlayers = [{{ pose = 'A' }}, {{ pose = 'C', mask = 'm' }}]"
    ))
}

#[test]
fn layers_fold_from_the_bottom_up() {
    let solo = Solo::new(
        "layers = [{ pose = 'A' }, { pose = 'C', weight = 0.5 }, { pose = 'D', weight = 0.25 }]",
    );
    solo.assert_lifts([0.75 * 2.5 + 0.25 * 8.0; 4]);
}

#[test]
fn a_mask_takes_subtrees_lists_and_exclusions_and_changes_nothing_outside() {
    masked("{ from = 'chest' }").assert_lifts([1.0, 1.0, 4.0, 4.0]);
    masked("{ joints = ['legs', 'chest'] }").assert_lifts([4.0, 1.0, 4.0, 1.0]);
    masked("{ from = 'spine', exclude = 'arm' }").assert_lifts([1.0, 4.0, 4.0, 1.0]);
    masked("{ exclude = 'chest' }").assert_lifts([4.0, 4.0, 1.0, 1.0]);
}

#[test]
fn a_mask_ramps_along_a_chain() {
    masked("{ ramp = ['spine', 'arm'] }").assert_lifts([1.0, 2.0, 3.0, 4.0]);
    masked("{ ramp = ['spine', 'chest'] }").assert_lifts([1.0, 2.5, 4.0, 4.0]);
}

#[test]
fn a_joint_s_weight_is_the_layer_s_times_the_mask_s() {
    let text = "masks.m.weights = { arm = 0.5 }
                layers = [{ pose = 'A' }, { pose = 'C', mask = 'm', weight = 0.5 }]";
    Solo::new(text).assert_lifts([1.0, 1.0, 1.0, 1.75]);
}

#[test]
fn an_override_lerps_scale_and_nlerps_rotation() {
    let text = "nodes.bent = { type = 'clip', clip = 'Bend', start = 1, looping = false }
                layers = [{ pose = 'A' }, { pose = 'bent', weight = 0.5 }]";
    let (scale, rotation, _) = Solo::new(text).joint("spine").to_scale_rotation_translation();
    assert_near(scale.x, 1.5);
    assert_near(rotation.angle_between(Quat::from_rotation_z(45_f32.to_radians())), 0.0);
}

#[test]
fn an_additive_layer_adds_the_clip_less_its_reference() {
    for (reference, added) in
        [("'first_frame'", 1.0), ("'rest'", 2.0), ("{ clip = 'Rise', at = 1 }", -1.0)]
    {
        let text = format!(
            "clips.Rise.additive.reference = {reference}
             layers = [{{ pose = 'D' }}, {{ pose = 'Rise', blend = 'additive', weight = 0.5 }}]"
        );
        Solo::new(&text).step(0.5).assert_lifts([8.0 + 0.5 * added; 4]);
    }
}

#[test]
fn reference_plus_delta_is_the_clip() {
    let text = "clips.delta = { animation = 'Bend', additive.reference = { clip = 'A' } }
                layers = [{ pose = 'A' }, { pose = 'delta', blend = 'additive' }]";
    let (added, plain) = (
        Solo::new(text).step(0.7).joint("arm"),
        Solo::new("layers = [{ pose = 'Bend' }]").step(0.7).joint("arm"),
    );
    assert!(added.abs_diff_eq(plain, 2e-3), "{added} {plain}");
}

#[test]
fn a_mesh_space_layer_is_not_swung_by_the_joints_above_it() {
    let text = |space: &str| {
        format!(
            "masks.upper.from = 'spine'
             layers = [{{ pose = 'Lean' }}, {{ pose = 'A', mask = 'upper', space = '{space}' }}]"
        )
    };
    let up = |space| Solo::new(&text(space)).joint("arm").transform_vector3(Vec3::Y);
    assert!(up("local").abs_diff_eq(Vec3::NEG_X, 1e-3));
    assert!(up("mesh").abs_diff_eq(Vec3::Y, 1e-3));
}

#[test]
fn a_channel_that_a_clip_does_not_key_is_at_rest() {
    Solo::new("layers = [{ pose = 'A' }, { pose = 'Kick' }]").assert_lifts([64.0, 0.0, 0.0, 0.0]);
}

#[test]
fn an_idle_slot_passes_the_pose_below_through() {
    let solo = Solo::new(
        "layers = [{ pose = 'B' }, { slot = 'over' }, { slot = 'add', blend = 'additive' }]",
    );
    assert_eq!(solo.program(), "sample B 0.00\n");
}

#[test]
fn a_graph_with_nothing_to_show_is_at_rest() {
    Solo::new("").step(1.0).assert_lifts([0.0; 4]);
    Solo::new("layers = [{ pose = 'C', weight = 0.25 }]").assert_lifts([1.0; 4]);
}

#[test]
fn a_state_or_a_layer_can_hold_a_machine_or_a_stack_of_layers() {
    let text = "masks.arm.from = 'arm'
                nodes.inner = { type = 'state_machine', states = { only = 'C' } }
                nodes.stack = { type = 'layers', layers = [{ pose = 'B' }, { pose = 'inner', mask = 'arm' }] }
                nodes.outer = { type = 'state_machine', states = { only = 'stack' } }
                layers = [{ pose = 'A' }, { name = 'top', pose = 'outer', weight = 0.5 }]";
    let solo = Solo::new(text);
    solo.assert_lifts([1.5, 1.5, 1.5, 2.5]);
    let trace = solo.trace();
    assert_eq!(trace.layers.iter().map(|layer| layer.name).collect::<Vec<_>>(), ["A", "top"]);
    assert_eq!(
        trace.states.iter().map(|state| state.machine).collect::<Vec<_>>(),
        ["outer", "inner"]
    );
}

#[test]
fn states_with_different_masks_crossfade_exactly() {
    let mut solo = Solo::new(
        "variables.go = false
         masks = { upper.from = 'spine', ends.joints = ['legs', 'arm'] }
         layers = [{ pose = 'A' }, { pose = 'machine' }]
         [nodes.machine]
         type = 'state_machine'
         states = { one = { pose = 'C', mask = 'upper' }, two = { pose = 'D', mask = 'ends' } }
         transitions = [{ from = 'one', to = 'two', when = 'go', crossfade = 1 }]",
    );
    solo.step(0.1).assert_lifts([1.0, 4.0, 4.0, 4.0]);
    solo.set("go", true).step(0.25).assert_lifts([2.75, 3.25, 3.25, 5.0]);
    solo.step(0.75).assert_lifts([8.0, 1.0, 1.0, 8.0]);
}

#[test]
fn a_state_with_no_pose_fades_to_what_is_below() {
    let mut solo = Solo::new(
        "variables.aiming = true
         nodes.aim = { type = 'select', input = 'aiming', cases = { false = '', true = 'D' }, crossfade = 1 }
         layers = [{ pose = 'C' }, { pose = 'aim' }]",
    );
    solo.step(0.1).assert_lifts([8.0; 4]);
    solo.set("aiming", false).step(0.75).assert_lifts([5.0; 4]);
}

#[test]
fn what_is_fully_covered_or_has_no_weight_emits_nothing() {
    let solo = Solo::new(
        "masks = { upper.from = 'spine', lower.exclude = 'spine' }
         layers = [{ pose = 'A' }, { pose = 'B', mask = 'upper' }, { pose = 'C', mask = 'upper' },
                   { pose = 'D', mask = 'lower' }, { pose = 'E', weight = 0 }]",
    );
    solo.assert_lifts([8.0, 4.0, 4.0, 4.0]);
    assert_eq!(solo.program().matches("sample").count(), 2);
}

#[test]
fn a_layer_fades_with_its_condition_and_starts_afresh_after_it_has_stopped() {
    let mut solo = Solo::new(
        "variables.on = false\nlayers = [{ pose = 'A' }, { pose = 'B', weight = 'on', fade = 0.5 }]",
    );
    assert_eq!(solo.step(0.1).clips(), ["A"]);
    assert_near(solo.set("on", true).run(0.2).weight("B"), 0.4);
    assert_near(solo.run(0.5).set("on", false).run(0.1).weight("B"), 0.8);
    assert_eq!(solo.run(0.4).clips(), ["A"]);
    assert_near(solo.set("on", true).step(0.1).time("B"), 0.1);
}

/// A selection by `pick` among twenty stacks, each of this many mesh-space layers.
fn mesh_space_stacks(layers: usize, nested: usize) -> String {
    let list =
        |count, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
    let stack = list(layers, &|layer| {
        format!("{{ name = 'l{layer}', pose = 'Bend', space = 'mesh', weight = 0.3 }}")
    });
    format!(
        "variables.pick.int = 0\nlayers = [{}]
        nodes = {{ s = {{ type = 'select', input = 'pick', crossfade = 0.5, cases = {{ {} }} }}, {} }}",
        list(nested, &|layer| format!("{{ name = 'top{layer}', pose = 's', weight = 0.5 }}")),
        list(20, &|case| format!("{case} = 'n{case}'")),
        list(20, &|case| format!("n{case} = {{ type = 'layers', layers = [{{ pose = 'A' }}, {stack}] }}")),
    )
}

#[test]
fn a_crossfade_that_would_overfill_the_program_waits() {
    let (mut solo, mut program) = (Solo::new(&mesh_space_stacks(16, 1)), Default::default());
    for pick in 0..20 {
        solo.set("pick", pick).step(1.0 / 60.0).character().write_program(&mut program).unwrap();
        let snapshot = solo.crowd.snapshot();
        solo.crowd.restore(&snapshot).unwrap();
    }
    assert!(!solo.heard(throng::EventKind::BlendDelayed).is_empty());
    assert!(solo.run(1.5).character().trace().states.iter().all(|state| state.state == "19"));
}

#[test]
fn a_graph_that_one_crossfade_overfills_is_refused() {
    assert!(add(&mut throng::Crowd::new(), &mesh_space_stacks(60, 3)).is_ok());
    let error = add(&mut throng::Crowd::new(), &mesh_space_stacks(60, 4)).unwrap_err().to_string();
    assert!(error.contains("300 mesh-space blends and steps, over the limit of 255"), "{error}");
}

#[test]
fn a_character_with_more_fades_than_a_reload_has_room_for_does_not_fail_the_frame() {
    let mut solo = Solo::new(&mesh_space_stacks(1, 1));
    (0..12).for_each(|pick| _ = solo.set("pick", pick).step(0.01));
    let text = format!("format = 1\n{}", mesh_space_stacks(40, 1));
    let blueprint = throng::blueprint::Blueprint::parse(&text, "test.toml").unwrap();
    let source = throng::blueprint::Source::new("test", blueprint, model()).unwrap();
    solo.crowd.reload(solo.kind, source).unwrap();
    assert_eq!(crate::support::crowds::frame_of(&solo.step(0.01).crowd).len(), 1);
}
