//! Graphs on real clips.

use throng::EventKind::{MontageEnded, Notify};
use throng::blueprint::{Blueprint, Source};
use throng::{Crowd, Spawn, import};

use super::folder;
use crate::graph::{Solo, assert_near};

fn solo(model: &str, text: &str) -> Solo {
    let model = import::load(folder().join(model), &Default::default()).unwrap().model;
    let (blueprint, mut crowd) = (Blueprint::parse(text, "test.toml").unwrap(), Crowd::new());
    let kind = crowd.add(Source::new("test", blueprint, model).unwrap()).unwrap();
    Solo::of(crowd, kind, Spawn::default())
}

fn knight() -> Solo {
    let text = "format = 1
        variables.pace = 0
        masks.upper.from = 'spine'
        layers = [{ pose = 'gait' }, { slot = 'arms', mask = 'upper' }, { slot = 'hits', blend = 'additive' }]
        [montages]
        chop = { clip = '1H_Melee_Attack_Chop', slot = 'arms', blend_in = 0.1, blend_out = 0.2 }
        flinch = { clip = 'Hit_A', slot = 'hits', blend_in = 0.05, blend_out = 0.1 }
        [clips]
        Hit_A.additive = {}
        Walking_A.markers = [{ name = 'right', at = 0.37 }, { name = 'left', at = 0.9 }]
        Walking_A.notifies = [{ name = 'right', at = 0.37 }, { name = 'left', at = 0.9 }]
        Running_A.markers = [{ name = 'left', at = 0 }, { name = 'right', at = 0.4 }]
        Running_A.notifies = [{ name = 'left', at = 0 }, { name = 'right', at = 0.4 }]
        [nodes.gait]
        type = 'blend_space'
        axes = [{ input = 'pace' }]
        samples = [{ clip = 'Walking_A', at = 0 }, { clip = 'Running_A', at = 1 }]";
    solo("kaykit-adventurers/Knight.glb", text)
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn a_knight_s_flinch_shows_during_a_chop_without_stopping_it() {
    let mut knight = knight();
    let [unhurt, recovered] = [0.4, 0.5].map(|seconds| {
        if !knight.is_playing("chop") {
            knight.play("chop");
        }
        knight.run(seconds).joint("head")
    });
    let hurt = knight.respawn(0).play("chop").run(0.15).play("flinch").run(0.25).joint("head");
    assert!(hurt.translation.distance(unhurt.translation) > 0.05, "{hurt} {unhurt}");
    assert!(knight.run(0.5).joint("head").abs_diff_eq(recovered, 1e-4));
    assert_eq!(knight.run(0.5).heard(MontageEnded), ["flinch", "chop"]);
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn blending_walk_into_run_gives_one_footstep_a_step() {
    let mut knight = knight();
    let (mut footsteps, mut strides, mut leading_foot) = (Vec::new(), 0_usize, None);
    for tick in 0..1200 {
        let pace = 0.5 - 0.6 * (tick as f32 * 0.013).cos();
        footsteps.extend(knight.set("pace", pace).step(1.0 / 60.0).heard(Notify));
        // The pose itself says when a step is taken: the feet pass each other.
        let left_leads =
            knight.joint("foot.l").translation.z > knight.joint("foot.r").translation.z;
        strides += usize::from(leading_foot.replace(left_leads) == Some(!left_leads));
    }
    assert!(footsteps.windows(2).all(|pair| pair[0] != pair[1]), "{footsteps:?}");
    assert!(
        strides > 35 && strides.abs_diff(footsteps.len()) <= 1,
        "{strides} {}",
        footsteps.len()
    );
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn a_roll_travels_4_99_metres_a_loop_while_its_pose_stays_in_place() {
    let text = "format = 1\nroot_motion.joint = 'root'\nlayers = [{ pose = 'Roll_RM' }]";
    let mut solo = solo("quaternius-animation-library/AnimationLibrary_Godot_Standard.gltf", text);
    let seconds =
        solo.crowd.library().asset(solo.kind).unwrap().clips().next().unwrap().1.duration();
    for _ in 0..3 * 37 {
        assert_near(solo.step(seconds / 37.0).joint("root").translation.length(), 0.0);
        assert!(solo.joint("DEF-hips").translation.with_y(0.0).length() < 1.0);
    }
    let a_loop = solo.placement.position.length() / 3.0;
    assert!((a_loop - 4.99).abs() < 0.005, "{a_loop}");
}
