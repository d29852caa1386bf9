//! Characters that follow other characters' sockets.

use std::f32::consts::FRAC_PI_2;

use throng::asset::JointDetail;
use throng::blueprint::{Blueprint, Source};
use throng::cpu::Evaluator;
use throng::glam::{Affine3A, Mat4, Quat};
use throng::program::{Frame, Outputs};
use throng::*;

use super::*;
use crate::support::allocations::allocations;

const CARRIER: &str = r#"
variables = { pose = { int = 0 } }
layers = [{ pose = "base" }, { pose = "sway", mask = "upper", weight = "pose == 0 ? 0 : 0.5" }]
masks.upper = { from = "chest" }
nodes.base = { type = "select", input = "pose", cases = { 0 = "still", 1 = "dance" } }
nodes.still = { type = "clip", clip = "spin", speed = 0 }
sockets.palm = { joint = "hand_l", at = [0.1, 0, 0], rotation = [0, 90, 0] }
"#;

/// A carrier, with another character in its palm. At rest that is at (0.9, 1.5, 0), facing +X.
fn carrying() -> (Actor, CharacterId) {
    let mut actor = Actor::new(CARRIER);
    let carried = hang(&mut actor, None, Spawn::default());
    (actor, carried)
}

/// Spawns a character in the palm of `parent`, or else of the actor.
fn hang(actor: &mut Actor, parent: Option<CharacterId>, spawn: Spawn) -> CharacterId {
    let id = actor.crowd.spawn(actor.kind, spawn).unwrap();
    actor.crowd.attach(id, Attach::to(parent.unwrap_or(actor.id), actor.socket("palm"))).unwrap();
    id
}

fn position(actor: &Actor, id: CharacterId) -> Vec3 {
    actor.crowd.character(id).unwrap().placement().position
}

fn detached(actor: &mut Actor) -> Vec<(CharacterId, String)> {
    let events = actor.step(DT).step.events().filter(|event| event.kind == EventKind::Detached);
    events.map(|event| (event.character, event.name.to_owned())).collect()
}

/// Where a frame draws each character's origin and palm, by slot.
fn drawn(actor: &Actor, frame: &Frame) -> Vec<Option<[Affine3A; 2]>> {
    let palm = actor.crowd.library().palette_index(actor.socket("palm")).unwrap();
    let (mut evaluator, mut found) = (Evaluator::new(), vec![None; actor.crowd.len()]);
    let poses = evaluator.evaluate(frame, Outputs::default()).unwrap();
    for (instance, pose) in frame.instances().zip(poses.iter()) {
        let origin = instance.placement.to_affine();
        found[instance.slot as usize] =
            Some([origin, origin * Affine3A::from(pose.palette()[palm])]);
    }
    found
}

#[test]
fn a_chain_follows_its_first_character_at_once_in_queries_and_hit_tests() {
    let (mut actor, second) = carrying();
    let third = hang(&mut actor, Some(second), Spawn::default());
    assert_close(position(&actor, second), [0.9, 1.5, 0.0], 1e-5);
    assert_close(position(&actor, third), [0.9, 3.0, -0.9], 1e-5);
    let from_above = |actor: &Actor, x, z| {
        let hit = actor.crowd.raycast(Ray::new(Vec3::new(x, 20.0, z), Vec3::NEG_Y));
        hit.map(|hit| hit.character)
    };
    assert_eq!(from_above(&actor, 0.9, -0.9), Some(third));

    actor.place(Placement { scale: 2.0, ..Placement::new(Vec3::X * 50.0, FRAC_PI_2) });
    assert_close(position(&actor, second), [50.0, 3.0, -1.8], 1e-4);
    let head = actor.crowd.character(third).unwrap().socket(actor.socket("head")).unwrap();
    assert_close(head.translation.into(), [49.1, 6.2, -1.8], 1e-4);
    assert_eq!(
        (from_above(&actor, 0.9, -0.9), from_above(&actor, 49.1, -1.8)),
        (None, Some(third))
    );
    let to_change = actor.crowd.character_mut(third).unwrap();
    assert_close(to_change.as_ref().placement().position, [49.1, 4.5, -1.8], 1e-4);
}

#[test]
fn an_offset_and_a_handle_move_it_and_the_host_sets_only_its_scale() {
    let (mut actor, carried) = carrying();
    let attach = Attach::to(actor.id, actor.socket("palm"));
    let turned = attach.offset(Vec3::Z * 0.5, Quat::from_rotation_y(FRAC_PI_2));
    actor.crowd.attach(carried, turned).unwrap();
    let placement = actor.crowd.character(carried).unwrap().placement();
    assert_close(placement.position, [1.4, 1.5, 0.0], 1e-5);
    assert_close(placement.rotation * Vec3::Z, Vec3::NEG_Z, 1e-5);
    assert_eq!(actor.crowd.attachment(carried).unwrap(), Some(turned));

    actor.crowd.attach(carried, attach.by(actor.socket("palm"))).unwrap();
    let elsewhere = Placement { scale: 0.5, ..Placement::new(Vec3::ONE * 9.0, 1.0) };
    actor.crowd.set_placements(&[(carried, elsewhere)]).unwrap();
    assert_close(position(&actor, carried), [0.45, 0.75, 0.0], 1e-5);
}

#[test]
fn it_is_drawn_where_its_socket_is_drawn_at_every_detail_and_period() {
    let changes: [fn(&mut DetailLevel); 4] = [
        |_| {},
        |level| level.period = 4,
        |level| level.shared = true,
        |level| level.joints = JointDetail::Low,
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let (mut detail, mut frame) = (Detail::default(), Frame::new());
        detail.levels.push(DetailLevel::new(0.0));
        change(&mut detail.levels[0]);
        for period in [1, 20] {
            let (mut actor, spawn) = (Actor::new(CARRIER), Spawn::default().update_period(period));
            // The first in the crowd is the last of the chain.
            let [last, middle] = [actor.id, actor.crowd.spawn(actor.kind, spawn).unwrap()];
            actor.id = actor.crowd.spawn(actor.kind, spawn).unwrap();
            let palm = actor.socket("palm");
            actor.crowd.attach(last, Attach::to(middle, palm)).unwrap();
            actor.crowd.attach(middle, Attach::to(actor.id, palm)).unwrap();
            let pose = actor.crowd.library().variable(actor.kind, "pose").unwrap();
            actor.set("pose", 1).crowd.character_mut(middle).unwrap().set(pose, 1).unwrap();
            let mut from_query = 0.0_f32;
            for update in 0..40 {
                actor.step(DT).place(Placement::new(Vec3::Z * update as f32, 0.1 * update as f32));
                actor.crowd.write_frame(&detail, &mut frame).unwrap();
                assert!(frame.instances().map(|own| own.slot).eq(0..3));
                let all: Vec<_> = drawn(&actor, &frame).into_iter().flatten().collect();
                assert!(all[0][0].abs_diff_eq(all[1][1], 1e-4), "level {index}, {update}");
                assert!(all[1][0].abs_diff_eq(all[2][1], 1e-4), "level {index}, {update}");
                from_query =
                    from_query.max(position(&actor, last).distance(all[0][0].translation.into()));
            }
            // Held and shared poses are well away from what a query finds.
            assert_eq!(from_query > 0.05, [1, 2].contains(&index), "level {index}: {from_query}");
        }
    }
}

#[test]
fn it_is_drawn_while_its_parent_is_culled_and_culled_when_it_is_out_of_sight_too() {
    let (mut actor, carried) = carrying();
    let attach = Attach::to(actor.id, actor.socket("palm")).offset(Vec3::Z * 30.0, Quat::IDENTITY);
    actor.crowd.attach(carried, attach).unwrap();
    let seen_about = |center: Vec3| {
        let mut detail = Detail::default();
        detail.volumes.push(Mat4::from_translation(-center));
        let frame = actor.frame(&detail);
        frame.instances().map(|own| (own.slot, own.placement.position)).collect::<Vec<_>>()
    };
    let [(1, at)] = seen_about(Vec3::new(31.0, 2.0, 0.0))[..] else { panic!("one is in sight") };
    assert_close(at, [30.9, 1.5, 0.0], 1e-4);
    assert_eq!(seen_about(Vec3::ZERO), [(0, Vec3::ZERO)]);
    assert_eq!(seen_about(Vec3::X * 90.0), []);
}

#[test]
fn a_prop_at_rest_is_not_stepped_or_posed_again_and_a_steady_frame_allocates_nothing() {
    let ((mut actor, carried), mut frame) = (carrying(), Frame::new());
    let mut run = |actor: &mut Actor| {
        for _ in 0..30 {
            actor.step(DT).crowd.write_frame(&Detail::default(), &mut frame).unwrap();
            assert_close(position(actor, carried), actor.position("palm"), 1e-5);
        }
    };
    run(actor.set("pose", 1));
    assert_eq!(allocations(|| run(&mut actor)), 0);
    assert_eq!(actor.step.stepped(), 1);
    let prop = frame.instances().nth(1).unwrap();
    assert!(prop.held);
    assert_close(prop.placement.position, actor.position("palm"), 1e-5);
}

#[test]
fn standing_the_crowd_on_the_ground_does_not_wake_those_that_are_carried() {
    let mut actor = Actor::new(CARRIER);
    actor.crowd.set_ground(Some(throng::support::hills::generate(30.0, 1.0).unwrap().into()));
    let text =
        "variables.up = 0.0\nevent_graph.update = ['up = position.y']\nlayers = [{ pose = '' }]";
    let kind = actor::add(&mut actor.crowd, text, models::biped()).unwrap();
    let id = actor.crowd.spawn(kind, Spawn::default()).unwrap();
    actor.crowd.attach(id, Attach::to(actor.id, actor.socket("palm"))).unwrap();
    (0..10).for_each(|_| actor.step(DT).crowd.stand_on_ground());
    assert_eq!(actor.step.stepped(), 0);
    assert_close(position(&actor, id), actor.position("palm"), 1e-5);
}

#[test]
fn its_graph_reads_where_it_is_carried_and_a_teleport_reaches_it() {
    let mut actor = Actor::new(CARRIER);
    let text = "variables.east = 0.0\nevent_graph.update = ['east = position.x']\nlayers = [{ pose = '' }]";
    let kind = actor::add(&mut actor.crowd, text, models::biped()).unwrap();
    let id = actor.crowd.spawn(kind, Spawn::default()).unwrap();
    actor.crowd.attach(id, Attach::to(actor.id, actor.socket("palm"))).unwrap();
    let epoch = |actor: &Actor| actor.frame(&Detail::default()).instances().nth(1).unwrap().epoch;
    let before = epoch(actor.run(0.1));
    actor.character_mut().teleport(Placement::new(Vec3::X * 7.0, 0.0)).unwrap();
    let after = epoch(&actor);
    assert_ne!(after, before);
    let east = actor.crowd.library().variable::<f32>(kind, "east").unwrap();
    assert!((actor.step(DT).crowd.character(id).unwrap().get(east).unwrap() - 7.9).abs() < 1e-5);
    actor.crowd.detach(id).unwrap();
    assert_eq!(epoch(&actor), after);
}

#[test]
fn detaching_or_despawning_leaves_the_others_where_they_were() {
    let (mut actor, second) = carrying();
    let third = hang(&mut actor, Some(second), Spawn::default());
    let fourth = hang(&mut actor, Some(third), Spawn::default());
    actor.place(Placement::new(Vec3::X * 10.0, 0.0)).crowd.despawn(second).unwrap();
    assert_eq!(actor.crowd.attached_to(actor.id).unwrap().count(), 0);
    assert_eq!(detached(actor.place(Placement::IDENTITY)), [(third, "palm".into())]);
    assert_close(position(&actor, third), [10.9, 3.0, -0.9], 1e-5);
    assert!(actor.crowd.attached_to(third).unwrap().eq([fourth]));
    assert_eq!(actor.frame(&Detail::default()).len(), 3);

    // The newcomer has the place of the one that was despawned.
    let newcomer = actor.crowd.spawn(actor.kind, Spawn::default()).unwrap();
    assert_eq!(
        (actor.crowd.attachment(newcomer).unwrap(), position(&actor, newcomer)),
        (None, Vec3::ZERO)
    );
    actor.crowd.detach(fourth).unwrap();
    actor.crowd.set_placements(&[(third, Placement::IDENTITY)]).unwrap();
    assert_close(position(&actor, fourth), [10.0, 4.5, -0.9], 1e-5);
    assert_eq!(detached(&mut actor), []);
}

#[test]
fn a_cycle_a_long_chain_and_bad_arguments_are_refused_and_change_nothing() {
    let (mut actor, second) = carrying();
    let last = (1..limits::ATTACHED_DEPTH)
        .fold(second, |parent, _| hang(&mut actor, Some(parent), Spawn::default()));
    let other_kind = actor::add(&mut actor.crowd, CARRIER, models::biped()).unwrap();
    let [free, stale] = [(); 2].map(|()| actor.crowd.spawn(other_kind, Spawn::default()).unwrap());
    actor.crowd.despawn(stale).unwrap();
    let (first, palm, before) = (actor.id, actor.socket("palm"), actor.crowd.snapshot());
    let other_palm = actor.crowd.library().socket(other_kind, "palm").unwrap();
    let mut refusal = |id, attach| actor.crowd.attach(id, attach).unwrap_err();
    for (id, attach, cause) in [
        (first, Attach::to(first, palm), "to itself"),
        (second, Attach::to(last, palm), "one that it carries"),
        (free, Attach::to(last, palm), "limit of 16"),
        (first, Attach::to(free, other_palm), "limit of 16"),
        (free, Attach::to(first, palm).offset(Vec3::NAN, Quat::IDENTITY), "finite"),
    ] {
        assert!(refusal(id, attach).to_string().contains(cause), "{cause}");
    }
    assert!(matches!(refusal(free, Attach::to(first, other_palm)), Error::WrongKind));
    assert!(matches!(refusal(free, Attach::to(first, palm).by(palm)), Error::WrongKind));
    assert!(matches!(refusal(first, Attach::to(stale, other_palm)), Error::StaleHandle));
    assert_eq!(actor.crowd.snapshot(), before);

    let far = Attach::to(first, palm).offset(Vec3::MAX, Quat::IDENTITY);
    actor.place(Placement { scale: 1e30, ..Placement::IDENTITY }).crowd.attach(free, far).unwrap();
    assert!(position(&actor, free).is_finite());
    assert_eq!(actor.frame(&Detail::default()).len(), 18);
}

#[test]
fn links_survive_snapshots_checkpoints_and_the_removal_of_another_kind() {
    let mut actor = Actor::new("layers = [{ pose = '' }]");
    let spare = actor.kind;
    actor.kind = actor::add(&mut actor.crowd, CARRIER, models::biped()).unwrap();
    actor.id = actor.crowd.spawn(actor.kind, Spawn::default()).unwrap();
    let second = hang(&mut actor, None, Spawn::default());
    let third = hang(&mut actor, Some(second), Spawn::default());
    let (snapshot, mut checkpoint) =
        (actor.set("pose", 1).run(0.2).crowd.snapshot(), Checkpoint::new());
    actor.crowd.save_checkpoint(&mut checkpoint);
    let expected = (actor.run(0.2).frame(&Detail::default()), position(&actor, third));
    for uses_checkpoint in [false, true] {
        actor.crowd.detach(second).unwrap();
        match uses_checkpoint {
            true => actor.crowd.restore_checkpoint(&checkpoint).unwrap(),
            false => actor.crowd.restore(&snapshot).unwrap(),
        }
        assert_eq!(actor.crowd.snapshot(), snapshot);
        assert!((actor.run(0.2).frame(&Detail::default()), position(&actor, third)) == expected);
    }

    let alone = actor.crowd.snapshot_character(third).unwrap();
    let copy = actor.crowd.spawn(actor.kind, Spawn::default()).unwrap();
    actor.crowd.restore_character(copy, &alone).unwrap();
    assert_eq!((position(&actor, copy), actor.crowd.attachment(copy).unwrap()), (expected.1, None));

    actor.crowd.remove(spare).unwrap();
    actor.place(Placement::new(Vec3::Y * 5.0, 0.0));
    assert_close(position(&actor, third), expected.1 + Vec3::Y * 5.0, 1e-5);
}

#[test]
fn forged_links_are_refused_or_harmless() {
    let (mut actor, second) = carrying();
    hang(&mut actor, Some(second), Spawn::default());
    let (snapshot, mut cycles) = (actor.crowd.snapshot(), 0);
    // The links are the last that a snapshot holds before its checksum.
    let end = snapshot.len() - 4;
    for (at, byte) in (end - 50..end).flat_map(|at| [0, 1, 2, 3, 0x7f].map(|byte| (at, byte))) {
        let mut forged = snapshot[..end].to_vec();
        forged[at] = byte;
        forged.extend(crc32fast::hash(&forged).to_le_bytes());
        match actor.crowd.restore(&forged) {
            Ok(()) => assert_eq!(actor.step(DT).frame(&Detail::default()).len(), 3),
            Err(error) => cycles += usize::from(error.to_string().contains("make no chains")),
        }
    }
    assert!(cycles > 0);
}

#[test]
fn a_reload_moves_it_with_its_socket_or_drops_it_if_that_is_gone() {
    let (mut actor, carried) = carrying();
    let snapshot = actor.crowd.snapshot();
    let reload = |actor: &mut Actor, from, to| {
        let text = format!("format = 1\n{}", CARRIER.replace(from, to));
        let source =
            Source::new("test", Blueprint::parse(&text, "test.toml").unwrap(), models::biped());
        actor.crowd.reload(actor.kind, source.unwrap()).unwrap();
    };
    reload(&mut actor, "hand_l", "hand_r");
    assert_close(position(&actor, carried), [-0.7, 1.5, 0.0], 1e-5);
    reload(&mut actor, "sockets.palm", "sockets.fist");
    assert_eq!(detached(&mut actor), [(carried, "palm".into())]);
    assert_close(position(&actor, carried), [-0.7, 1.5, 0.0], 1e-5);
    let refusal = actor.crowd.restore(&snapshot).unwrap_err().to_string();
    assert!(refusal.contains("no socket `palm`"), "{refusal}");
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_draws_hundreds_of_props_in_their_carriers_hands() {
    let (mut actor, gpu) = (Actor::new(CARRIER), crate::support::gpu::Gpu::new());
    let mut pairs = vec![(actor.id, hang(&mut actor, None, Spawn::default()))];
    for index in 1..300 {
        let spawn =
            Spawn::at(Placement::new(Vec3::X * index as f32, 1.0)).update_period(1 + index % 5);
        actor.id = actor.crowd.spawn(actor.kind, spawn).unwrap();
        pairs.push((actor.set("pose", 1).id, hang(&mut actor, None, Spawn::default())));
    }
    let palm = actor.crowd.library().palette_index(actor.socket("palm")).unwrap();
    let (mut evaluator, mut frame) = (gpu.evaluator(), Frame::new());
    let mut detail = Detail::seen_from(Vec3::ZERO);
    detail.levels.push(DetailLevel::new(90.0));
    detail.levels[3].shared = true;
    for _ in 0..6 {
        actor.step(0.03).crowd.write_frame(&detail, &mut frame).unwrap();
        let (poses, _) = gpu.evaluate(&mut evaluator, &frame, Outputs::default());
        let placements: Vec<_> = frame.instances().map(|own| own.placement).collect();
        for (carrier, prop) in &pairs {
            let in_model = Affine3A::from(poses.get(carrier.index()).unwrap().palette()[palm]);
            let held = placements[carrier.index()].to_affine() * in_model;
            assert_close(placements[prop.index()].position, held.translation, 3e-4);
        }
    }
}
