//! Hand-built programs: how they are checked, printed and evaluated again.

use throng::Error;
use throng::asset::*;
use throng::program::*;

use super::generate::{self, Subject};
use super::*;
use crate::support::allocations::allocations;
use crate::support::random::Random;

fn walker() -> Arc<Asset> {
    let mut model = chain(2);
    model.animations.push(Animation::new(
        "Walk\u{1b}",
        vec![linear(0, &[0.0, 1.0], Values::Rotation(vec![Quat::IDENTITY, about_z(20.0)]))],
    ));
    let mut builder = AssetBuilder::new(model).unwrap();
    let mut options = ClipOptions::default();
    builder.add_clip(0, options).unwrap();
    options.additive = Some(Additive::new(Reference::Rest, Space::Local));
    builder.add_clip(0, options).unwrap();
    builder.build().unwrap()
}

#[test]
fn each_mistake_is_refused_by_name_and_leaves_no_usable_program() {
    let Subject { asset: larger, masks, legs, .. } = Subject::new(&mut Random::new(0), 9);
    let asset = walker();
    let far_joint = larger.rig().joints().last().unwrap();
    type Write<'a> = &'a dyn Fn(&mut ProgramBuilder);
    let mistakes: [(&str, Write); 14] = [
        ("exactly one pose", &|pose| pose.rest()),
        ("needs two poses", &|pose| pose.blend(Blend::default())),
        ("not on the stack", &|pose| pose.copy(1)),
        ("finite times", &|pose| pose.sample(&at(&asset, 0, f32::NAN))),
        ("positive sum", &|pose| pose.sample(&[])),
        ("clip is not of this asset", &|pose| pose.sample(&at(&larger, 5, 0.0))),
        ("both additive and plain", &|pose| {
            pose.sample(&[at(&asset, 0, 0.0)[0], at(&asset, 1, 0.0)[0]])
        }),
        ("limit of 8 poses", &|pose| (0..9).for_each(|_| pose.rest())),
        ("joint is not of this asset", &|pose| pose.turn(&[(far_joint, Quat::IDENTITY)])),
        ("mask is not of this asset", &|pose| {
            pose.rest();
            pose.blend(Blend::default().with_mask(masks[0]));
        }),
        ("legs are not of this asset", &|pose| {
            pose.plant_feet(legs.unwrap(), Footing::on(Ground::Flat))
        }),
        ("unit quaternion", &|pose| pose.turn(&[(far_joint, Quat::NAN)])),
        ("morph target is not", &|pose| pose.morph(0, 1.0)),
        ("offsets are not of this asset", &|pose| pose.inertialize(&Arc::default(), 0.0)),
    ];
    for (cause, write) in mistakes {
        let mut program = Program::new();
        let mut pose = program.begin(&asset);
        pose.rest();
        write(&mut pose);
        let error = pose.finish().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        let pushed = Frame::new().begin(std::slice::from_ref(&asset), 1)[0]
            .push(&Instance::new(0, 0), &program);
        assert!(matches!(pushed, Err(Error::Program(_))));
    }
}

#[test]
fn an_id_that_an_asset_lacks_is_an_error() {
    let (asset, larger) = (walker(), Subject::new(&mut Random::new(0), 9).asset);
    let (clip, joint) = (larger.clips().last().unwrap().0, larger.rig().joints().last().unwrap());
    let (root, resting) =
        (asset.rig().joints().next().unwrap(), program(&asset, |pose| pose.rest()));
    let pose = |placement, joint| {
        Poser::new().joints(&asset, &resting, placement, None, &[joint]).map(drop)
    };
    assert!(matches!(asset.clip(clip), Err(Error::WrongKind)));
    assert!(matches!(asset.rig().joint(joint), Err(Error::WrongKind)));
    assert!(!asset.rig().is_under(joint, root));
    assert!(matches!(pose(Placement::IDENTITY, joint), Err(Error::WrongKind)));
    assert!(matches!(pose(Placement::new(Vec3::NAN, 0.0), root), Err(Error::Argument(_))));
}

#[test]
fn a_frame_refuses_another_assets_program_and_a_placement_that_is_not_finite() {
    let (assets, mut frame) = ([walker(), walker()], Frame::new());
    let (resting, mut instance) = (program(&assets[0], |pose| pose.rest()), Instance::new(0, 1));
    let batch = &mut frame.begin(&assets, 1)[0];
    assert!(matches!(batch.push(&instance, &resting), Err(Error::Program(_))));
    (instance.asset, instance.placement.position.x) = (0, f32::INFINITY);
    assert!(matches!(batch.push(&instance, &resting), Err(Error::Argument(_))));
    assert!(Evaluator::new().evaluate(&frame, Outputs::default()).unwrap().is_empty());
}

#[test]
fn a_program_prints_as_it_was_written_with_names_kept_as_text() {
    let asset = walker();
    let program = program(&asset, |pose| {
        pose.sample(&[at(&asset, 0, 0.25)[0], Sample::new(at(&asset, 0, 0.5)[0].clip, 0.5, 3.0)]);
        pose.sample(&at(&asset, 1, 7.0));
        pose.blend(Blend::new(BlendMode::Additive, 0.5));
    });
    let expected = "sample Walk\\u{1b} 0.25 x0.25, Walk\\u{1b} 0.50 x0.75\nsample Walk\\u{1b} 1.00\nadd x0.50\n";
    assert_eq!(program.display(&asset).to_string(), expected);
}

#[test]
fn palettes_too_large_for_the_cache_are_right_around_characters_that_are_skipped() {
    let mut model = chain(128);
    let turn = Values::Rotation(vec![about_z(0.0), about_z(80.0)]);
    model.animations.push(Animation::new("turn", vec![linear(0, &[0.0, 1.0], turn)]));
    let mut builder = AssetBuilder::new(model).unwrap();
    builder.add_clip(0, ClipOptions::default()).unwrap();
    let (asset, mut evaluator) = (builder.build().unwrap(), Evaluator::new());
    for later in [0.0, 0.5] {
        // These have 18 MB of palettes. Every third is held, and stays as it was.
        let character = |slot: u32| {
            let mut instance = Instance::new(slot, 0);
            instance.held = slot.is_multiple_of(3);
            let time = slot as f32 / 6_000.0 + if instance.held { 0.0 } else { later };
            (instance, program(&asset, |pose| pose.sample(&at(&asset, 0, time))))
        };
        let characters: Vec<_> = (0..3_000).map(character).collect();
        let characters: Vec<_> = characters.iter().map(|(own, program)| (*own, program)).collect();
        let frame = frame_of(&asset, &characters);
        let poses = evaluator.evaluate(&frame, Outputs::default()).unwrap();
        assert!(worst_difference(&frame, poses, Outputs::default()) < 1e-4);
    }
}

#[test]
fn a_held_character_is_posed_again_once_its_program_changes() {
    let (asset, mut evaluator, mut instance) = (walker(), Evaluator::new(), Instance::new(0, 0));
    instance.held = true;
    for time in [0.2, 0.2, 0.9, 0.9, 0.2] {
        let frame = frame_of(
            &asset,
            &[(instance, &program(&asset, |pose| pose.sample(&at(&asset, 0, time))))],
        );
        assert!(
            worst_difference(
                &frame,
                evaluator.evaluate(&frame, Outputs::default()).unwrap(),
                Outputs::default()
            ) < 1e-6
        );
    }
}

#[test]
fn a_warm_evaluator_allocates_nothing() {
    let random = &mut Random::new(6);
    let subjects = [9, 40].map(|joints| Subject::new(random, joints));
    let frames = [100, 60].map(|count| generate::crowd(random, &subjects, count));
    let outputs = Outputs::default().with_bounds().with_vertices();
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut evaluator = Evaluator::new();
        let mut evaluate = || {
            for frame in &frames {
                evaluator.evaluate(frame, outputs).unwrap();
            }
        };
        assert!(allocations(&mut evaluate) > 0);
        assert_eq!(allocations(evaluate), 0);
    });
}
