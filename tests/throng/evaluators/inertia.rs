//! Inertialization, with programs written by hand.

use throng::asset::*;
use throng::cpu::Moments;
use throng::program::*;

use super::*;

/// Two clips that swing a chain at different steady speeds, far apart.
fn swings() -> Arc<Asset> {
    let mut model = chain(3);
    for (from, to) in [(0.0, 60.0), (100.0, 70.0)] {
        let turn =
            |node| linear(node, &[0.0, 1.0], Values::Rotation(vec![about_z(from), about_z(to)]));
        let slide = linear(
            0,
            &[0.0, 1.0],
            Values::Translation(vec![Vec3::X * from / 100.0, Vec3::X * to / 100.0]),
        );
        model.animations.push(Animation::new("", vec![turn(0), turn(1), slide]));
    }
    let mut builder = AssetBuilder::new(model).unwrap();
    (0..2).for_each(|animation| _ = builder.add_clip(animation, ClipOptions::default()).unwrap());
    builder.build().unwrap()
}

#[test]
fn position_and_velocity_carry_across_a_switch_and_nothing_is_left_after_it() {
    let asset = swings();
    let plain = |clip, time| program(&asset, |pose| pose.sample(&at(&asset, clip, time)));
    let [old, new] = [0, 1].map(|clip| [0.3, 0.3 + Moments::AHEAD].map(|time| plain(clip, time)));
    let (mut offsets, [old, new]) =
        (InertialOffsets::default(), [&old, &new].map(|[now, ahead]| Moments { now, ahead }));
    Poser::new().capture(&asset, old, new, 0.5, &mut offsets).unwrap();
    let offsets = Arc::new(offsets);
    let after = |elapsed: f32| {
        program(&asset, |pose| {
            pose.sample(&at(&asset, 1, 0.3 + elapsed));
            pose.inertialize(&offsets, elapsed);
        })
    };
    let tip = |program: Program| matrices(&asset, &program)[2].translation;

    assert!(tip(after(0.0)).distance(tip(plain(0, 0.3))) < 1e-5);
    // A second-order difference, since the decay accelerates at once.
    let velocity = |at: &dyn Fn(f32) -> Program| {
        (4.0 * tip(at(0.002)) - 3.0 * tip(at(0.0)) - tip(at(0.004))) / 0.004
    };
    let before = velocity(&|elapsed| plain(0, 0.3 + elapsed));
    assert!(
        velocity(&after).distance(before) < 0.01 * before.length(),
        "{} after {before}",
        velocity(&after)
    );
    assert!(tip(after(0.499)).distance(tip(plain(1, 0.799))) < 1e-4);
    assert_eq!(after(0.5).display(&asset).to_string(), plain(1, 0.8).display(&asset).to_string());
}
