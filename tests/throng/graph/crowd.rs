//! The crowd itself: handles, spawning, faults, and what a frame costs.

use throng::blueprint::{Blueprint, Layer, Source};
use throng::glam::Vec3;
use throng::program::Frame;
use throng::{Crowd, Detail, Error, Placement, Spawn, Step};

use super::generate::{Controls, blueprint};
use super::solo::add;
use super::*;
use crate::support::allocations::allocations;
use crate::support::crowds::frame_of;
use crate::support::random::Random;

const PLAIN: &str = "variables = { speed = 0, hand = ['left'], foot = ['right'] }
                     montages.m = { clip = 'C', slot = 's' }
                     layers = [{ pose = 'A' }, { slot = 's' }]";

#[test]
fn an_empty_crowd_updates_and_writes_an_empty_frame() {
    let mut crowd = Crowd::new();
    crowd.update(0.1, &mut Step::new()).unwrap();
    assert!(crowd.is_empty() && frame_of(&crowd).is_empty());
    assert_eq!(crowd.raycast(throng::Ray::new(Vec3::ZERO, Vec3::X)), None);
    crowd.par_characters_mut(|_| panic!("there is nobody")).unwrap();
}

#[test]
fn a_blueprint_can_be_built_in_code() {
    let (mut blueprint, mut layer, mut crowd) =
        (Blueprint::default(), Layer::default(), Crowd::new());
    layer.pose = Some("C".into());
    blueprint.layers.push(layer);
    let kind = crowd.add(Source::new("coded", blueprint.clone(), model()).unwrap()).unwrap();
    blueprint.layers[0].weight = f32::NAN.into();
    let refusal = Source::new("coded", blueprint, model())
        .and_then(|source| crowd.add(source))
        .unwrap_err()
        .to_string();
    assert_eq!(refusal, "layers[0].weight: NaN is not allowed here (write a number from 0 to 1)");
    Solo::of(crowd, kind, Spawn::default()).assert_lifts([4.0; 4]);
}

#[test]
fn a_despawned_character_s_handle_is_stale_even_when_its_slot_is_reused() {
    let mut solo = Solo::new(PLAIN);
    let (old, before) = (solo.id, frame_of(&solo.crowd).instances().next().unwrap());
    solo.play("m").step(0.1).respawn(0);
    assert!(matches!(solo.crowd.character(old), Err(Error::StaleHandle)));
    assert!(matches!(solo.crowd.despawn(old), Err(Error::StaleHandle)));
    let after = frame_of(&solo.crowd).instances().next().unwrap();
    assert!(after.slot == before.slot && after.epoch != before.epoch);
    assert_eq!((solo.crowd.len(), solo.clips()), (1, vec!["A"]));
}

#[test]
fn teleporting_changes_the_epoch_and_moving_does_not() {
    let mut solo = Solo::new(PLAIN);
    let epoch = |solo: &Solo| frame_of(&solo.crowd).instances().next().unwrap().epoch;
    let (first, there) = (epoch(&solo), Placement::new(Vec3::X, 1.0));
    solo.character_mut().set_placement(there).unwrap();
    assert_eq!(epoch(&solo), first);
    solo.character_mut().teleport(there).unwrap();
    assert_ne!(epoch(&solo), first);
}

#[test]
fn a_handle_of_another_kind_or_crowd_is_refused() {
    let (mut solo, stranger) = (Solo::new(PLAIN), Solo::new(PLAIN));
    let other = add(&mut solo.crowd, PLAIN).unwrap();
    let speed = solo.crowd.library().variable(other, "speed").unwrap();
    assert!(matches!(solo.character_mut().set(speed, 1.0), Err(Error::WrongKind)));
    assert!(matches!(solo.character_mut().play(stranger.montage("m")), Err(Error::WrongKind)));
    assert!(matches!(solo.crowd.spawn(stranger.kind, Spawn::default()), Err(Error::WrongKind)));
}

#[test]
fn looking_up_a_wrong_name_or_type_says_what_is_right() {
    let solo = Solo::new(PLAIN);
    let library = solo.crowd.library();
    let misspelt = library.variable::<f32>(solo.kind, "sped").unwrap_err();
    assert_eq!(misspelt.to_string(), "`test` has no variable `sped` (did you mean `speed`?)");
    assert_eq!(
        library.variable::<bool>(solo.kind, "speed").unwrap_err().to_string(),
        "the variable `speed` is Float, not Bool"
    );
}

#[test]
fn input_that_is_not_finite_is_refused_and_changes_nothing() {
    let mut solo = Solo::new(PLAIN);
    let (speed, hand, before) =
        (solo.variable("speed"), solo.variable("hand"), frame_of(&solo.crowd));
    let (nowhere, right) =
        (Placement::new(Vec3::NAN, 0.0), solo.crowd.library().tag(solo.kind, "right").unwrap());
    let results = [
        solo.character_mut().set(speed, f32::INFINITY),
        solo.character_mut().set(hand, right),
        solo.character_mut().teleport(nowhere),
        solo.character_mut().set_tint([f32::NAN; 3]),
        solo.character_mut().slow(-1.0, 1.0),
        solo.crowd.spawn(solo.kind, Spawn::at(nowhere)).map(drop),
        solo.crowd.update(-0.1, &mut solo.step),
        solo.crowd.update(f32::NAN, &mut solo.step),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(Error::Argument(_)))), "{results:?}");
    assert!(frame_of(&solo.crowd) == before && solo.get::<f32>("speed") == 0.0);
}

#[test]
fn characters_of_mixed_kinds_keep_their_own_state_as_others_come_and_go() {
    let (mut crowd, mut step, random) = (Crowd::new(), Step::new(), &mut Random::new(1));
    let kinds = [PLAIN, "layers = [{ pose = 'B' }]"].map(|text| add(&mut crowd, text).unwrap());
    let mut living = Vec::new();
    for tick in 0..30 {
        for _ in 0..40 {
            living.push((crowd.spawn(random.pick(&kinds), Spawn::default()).unwrap(), tick));
        }
        for _ in 0..25 {
            crowd.despawn(living.swap_remove(random.below(living.len())).0).unwrap();
        }
        crowd.update(0.01, &mut step).unwrap();
    }
    assert_eq!([crowd.len(), crowd.characters().count(), frame_of(&crowd).len()], [450; 3]);
    for (id, born) in living {
        assert_near(
            crowd.character(id).unwrap().trace().clips[0].time,
            f64::from(30 - born) * 0.01,
        );
    }
}

#[test]
fn a_kind_tells_how_each_animation_is_used() {
    let solo = Solo::new(
        "clips.delta = { animation = 'C', additive = {} }
         nodes.n = { type = 'blend_space', axes = [{ input = 0 }], samples = [{ clip = 'A', at = 0 }, { clip = 'B', at = 1 }] }
         montages = { m = { clip = 'B', slot = 's' }, add = { clip = 'delta', slot = 't', hold = true } }
         layers = [{ pose = 'n' }, { slot = 's' }, { slot = 't', blend = 'additive' }]",
    );
    let info = solo.crowd.library().info(solo.kind).unwrap();
    let uses: Vec<_> = info.animations[..4]
        .iter()
        .map(|own| (own.one_off, own.blend_sample, own.additive, &own.layers[..]))
        .collect();
    assert_eq!(
        uses,
        [
            (false, true, false, &[0][..]),
            (true, true, false, &[0, 1]),
            (true, false, true, &[2]),
            (false, false, false, &[])
        ]
    );
    assert_eq!(
        info.montages.iter().map(|montage| montage.endless).collect::<Vec<_>>(),
        [false, true]
    );
    assert_eq!((info.layers.join(" "), info.blend_spaces.join(" ")), ("n s t".into(), "n".into()));
}

#[test]
fn a_steady_frame_allocates_nothing() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let (mut crowd, mut step, mut frame) = (Crowd::new(), Step::new(), Frame::new());
        let random = &mut Random::new(2);
        let kind = add(&mut crowd, &blueprint(random)).unwrap();
        let controls = Controls::new(crowd.library(), kind);
        let ids: Vec<_> =
            (0..300).map(|seed| crowd.spawn(kind, Spawn::default().seed(seed)).unwrap()).collect();
        let start: Vec<_> = ids.iter().map(|&id| crowd.snapshot_character(id).unwrap()).collect();
        let mut same_draws = random.clone();
        let mut play = |crowd: &mut Crowd, random: &mut Random, frames: u32| {
            for _ in 0..frames {
                for &id in &ids {
                    let mut character = crowd.character_mut(id).unwrap();
                    controls.move_inputs(&mut character, random);
                    controls.meddle(&mut character, random, false);
                }
                crowd.update(1.0 / 60.0, &mut step).unwrap();
                crowd.write_frame(&Detail::default(), &mut frame).unwrap();
            }
        };
        // Buffers grow whenever random play has a busier frame than any before, which soon gets rare.
        assert!(allocations(|| play(&mut crowd, random, 600)) > 0);
        assert_eq!(allocations(|| play(&mut crowd, random, 400)), 0);

        // Growth was all that the first frames allocated for: played again, they need nothing.
        for (&id, saved) in ids.iter().zip(&start) {
            crowd.restore_character(id, saved).unwrap();
        }
        assert_eq!(allocations(|| play(&mut crowd, &mut same_draws, 600)), 0);
    });
}

#[test]
fn idle_layers_add_nothing_to_a_program_and_a_word_or_two_to_a_character() {
    let with_idle = |count: usize| {
        let idle: String = (0..count)
            .map(|n| format!("{{ slot = 's{n}' }}, {{ pose = 'D', weight = 'w' }},"))
            .collect();
        let mut solo = Solo::new(&format!(
            "variables.w = 0\nlayers = [{{ pose = 'A' }}, {{ pose = 'B', weight = 0.5 }}, {idle}]"
        ));
        (solo.step(0.1).program(), solo.character().state_bytes())
    };
    let (few, many) = (with_idle(0), with_idle(7));
    assert!(few.0 == many.0 && many.1 - few.1 <= 14 * 8, "{few:?} {many:?}");
}

#[cfg(feature = "bestiary")]
#[test]
fn an_infantry_that_runs_aims_fires_and_flinches_takes_under_a_kilobyte() {
    let mut crowd = Crowd::new();
    let kind = crowd.add(throng::bestiary::source("infantry").unwrap()).unwrap();
    let mut solo = Solo::of(crowd, kind, Spawn::default());
    solo.set("speed", 2.2).set("direction", 20.0).set("aiming", true);
    solo.set("aim_yaw", 10.0).set("aim_pitch", 7.0).run(2.0).play("fire").play("flinch").run(0.05);
    assert!(solo.clips().len() >= 10, "{:?}", solo.clips());
    assert!(solo.character().state_bytes() <= 1024, "{}", solo.character().state_bytes());
}
