//! Kinds are compiled apart from any crowd, share what they have in common, and come and go.

use std::sync::Arc;

use throng::asset::{Material, Model, Texture};
use throng::glam::Vec3;
use throng::program::{Frame, Outputs};
use throng::*;

use super::driver::{run, tick};
use super::{frame_of, puppet};
use crate::support::allocations::{allocations, live_bytes};
use crate::support::alone::alone;

fn compiled(name: &str, blueprint: &str, model: Model) -> CompiledKind {
    let source = puppet::source(name, blueprint, model);
    std::thread::spawn(|| CompiledKind::new(source)).join().unwrap().unwrap()
}

fn named(name: &str) -> CompiledKind {
    compiled(name, puppet::BLUEPRINT, puppet::model())
}

fn spawn(crowd: &mut Crowd, kind: Kind, count: u64) -> Vec<CharacterId> {
    let velocity = crowd.library().variable(kind, "velocity").unwrap();
    let one = |seed| {
        let id = crowd.spawn(kind, Spawn::default().seed(seed)).unwrap();
        crowd.character_mut(id).unwrap().set(velocity, Vec3::Z * 1.5).unwrap();
        id
    };
    (0..count).map(one).collect()
}

/// A textured puppet, with a second texture of this `shade`.
fn painted(shade: u8) -> Model {
    let mut model = puppet::model();
    for (mesh, (side, shade)) in [(256, 200), (16, shade)].into_iter().enumerate() {
        let (mut texture, mut material) = (Texture::default(), Material::default());
        (texture.width, texture.height) = (side, side);
        texture.rgba = vec![shade; 4 * (side * side) as usize];
        material.texture = Some(mesh);
        model.textures.push(texture);
        model.materials.push(material);
        model.meshes[mesh].material = Some(mesh);
    }
    model
}

#[test]
fn a_kind_compiled_on_another_thread_plays_as_one_compiled_in_place() {
    let (mut direct, mut handed) = (puppet::stage(puppet::BLUEPRINT), Crowd::new());
    handed.add_compiled(&named("puppet"));
    assert!(run(&mut direct, 20, 0..30) == run(&mut handed, 20, 0..30));
    assert_eq!(direct.snapshot(), handed.snapshot());
}

#[test]
fn adding_costs_the_same_few_allocations_however_many_kinds_there_are() {
    let (mut crowd, kind) = (Crowd::new(), named("puppet"));
    let add = |_| allocations(|| _ = crowd.add_compiled(&kind));
    let counts: Vec<usize> = (0..2_000).map(add).collect();
    assert!(counts.iter().all(|&count| count < 16), "{counts:?}");
}

#[test]
fn kinds_of_one_model_share_its_meshes_and_each_of_its_textures() {
    let other = format!("{}\n[sockets]\nhand = {{ joint = 'arm' }}", puppet::BLUEPRINT);
    let (first, second) =
        (compiled("a", puppet::BLUEPRINT, painted(1)), compiled("b", &other, painted(2)));
    let [a, b] = [first.asset(), second.asset()];
    assert!(std::ptr::eq(a.meshes(), b.meshes()));
    assert!(std::ptr::eq(a.texture(0).unwrap(), b.texture(0).unwrap()));
    assert_eq!([a, b].map(|asset| asset.textures()[1].rgba[0]), [1, 2]);
}

#[test]
fn a_second_kind_of_a_model_takes_no_memory_for_its_clips_meshes_or_textures() {
    alone("a_second_kind_of_a_model_takes_no_memory", || {
        let blueprint = "format = 1\nlayers = [{ pose = 'all' }]\n\
            nodes.all = { type = 'clip', clip = ['#0', '#1', '#2', '#3', '#4', '#5', '#6', '#7'] }";
        let figure = |name| compiled(name, blueprint, support::workload::figure(false));
        let first = figure("first");
        let clips: usize = first.asset().clips().map(|(_, clip)| clip.bytes()).sum();
        let before = live_bytes();
        let _second = figure("second");
        let taken = live_bytes() - before;
        assert!(taken < clips, "it takes {taken} bytes, and its clips alone are {clips}");
    });
}

#[test]
fn every_handle_of_a_removed_kind_is_stale_even_once_its_index_is_taken() {
    let (mut crowd, puppet) = (Crowd::new(), named("puppet"));
    let [gone, stays] = [(); 2].map(|()| crowd.add_compiled(&puppet));
    let (lost, kept) = (spawn(&mut crowd, gone, 1)[0], spawn(&mut crowd, stays, 1)[0]);
    let library = crowd.library();
    let (aim, swing) =
        (library.variable(gone, "aim").unwrap(), library.montage(gone, "swing").unwrap());
    let (club, arm) = (library.tag(gone, "club").unwrap(), library.socket(gone, "arm").unwrap());
    let weapon = library.variable(stays, "weapon").unwrap();
    assert!(matches!(crowd.character_mut(kept).unwrap().set(aim, 1.0), Err(Error::WrongKind)));

    let removed = crowd.remove(gone).unwrap();
    let heir = crowd.add_compiled(&removed);
    assert_eq!((heir.index(), stays.index()), (0, 1));
    assert_eq!(crowd.library().kinds().collect::<Vec<_>>(), [stays, heir]);
    let newcomer = spawn(&mut crowd, heir, 1)[0];
    let mut outcomes = vec![
        crowd.character(lost).map(drop),
        crowd.spawn(gone, Spawn::default()).map(drop),
        crowd.remove(gone).map(drop),
        crowd.reload(gone, puppet::source("puppet", puppet::BLUEPRINT, puppet::model())),
        crowd.library().info(gone).map(drop),
        crowd.library().montage(gone, "swing").map(drop),
        crowd.library().palette_index(arm).map(drop),
        crowd.character_mut(kept).unwrap().set(weapon, club),
    ];
    for id in [kept, newcomer] {
        let mut character = crowd.character_mut(id).unwrap();
        outcomes.extend([character.set(aim, 1.0), character.play(swing).map(drop)]);
        outcomes.push(character.as_ref().socket(arm).map(drop));
    }
    assert!(outcomes.iter().all(|own| matches!(own, Err(Error::StaleHandle))), "{outcomes:?}");
    assert!(matches!(Crowd::new().remove(stays), Err(Error::WrongKind)));
}

#[test]
fn the_next_update_names_what_a_removal_ended() {
    let (mut crowd, mut step) = (Crowd::new(), Step::new());
    let kind = crowd.add_compiled(&named("puppet"));
    let (id, swing) =
        (spawn(&mut crowd, kind, 1)[0], crowd.library().montage(kind, "swing").unwrap());
    crowd.character_mut(id).unwrap().play(swing).unwrap();
    crowd.update(0.3, &mut step).unwrap();
    crowd.remove(kind).unwrap();

    let mut restored = Crowd::new();
    restored.restore(&crowd.snapshot()).unwrap();
    for crowd in [&mut crowd, &mut restored] {
        crowd.update(0.1, &mut step).unwrap();
        let told: Vec<_> =
            step.events().map(|event| (event.character, event.kind, event.name)).collect();
        assert!(told.contains(&(id, EventKind::WindowEnd, "damage")), "{told:?}");
        assert!(told.contains(&(id, EventKind::MontageInterrupted, "swing")), "{told:?}");
    }
}

/// The removal falls between an update and its root motion, and moves the others' blocks.
#[test]
fn the_other_characters_play_on_as_if_the_removed_kind_had_never_been() {
    let puppet = named("puppet");
    let play = |has_visitors: bool| {
        let (mut crowd, mut step, mut frame) = (Crowd::new(), Step::new(), Frame::new());
        let [visitor, resident] = [(); 2].map(|()| crowd.add_compiled(&puppet));
        spawn(&mut crowd, visitor, if has_visitors { 130 } else { 0 });
        let mut ids = spawn(&mut crowd, resident, 300);
        for tick in 0..12 {
            crowd.update(0.1, &mut step).unwrap();
            if tick == 6 && has_visitors {
                crowd.remove(visitor).unwrap();
            }
            crowd.apply_root_motion(&step);
            ids.extend(spawn(&mut crowd, resident, 2));
            crowd.write_frame(&Detail::default(), &mut frame).unwrap();
        }
        assert!(frame == frame_of(&crowd) && frame.len() == ids.len());
        let arm = crowd.library().socket(resident, "arm").unwrap();
        let place = |&id| crowd.character(id).unwrap().socket(arm).unwrap();
        ids.iter().map(place).collect::<Vec<_>>()
    };
    let undisturbed = play(false);
    assert!(undisturbed[0].translation.z > 0.5);
    assert_eq!(play(true), undisturbed);
}

#[test]
fn a_crowd_with_gaps_among_its_kinds_replays_from_a_snapshot() {
    let (mut crowd, puppet) = (Crowd::new(), named("puppet"));
    let kinds = [(); 3].map(|()| crowd.add_compiled(&puppet));
    run(&mut crowd, 30, 0..5);
    crowd.remove(kinds[0]).unwrap();
    let saved = crowd.snapshot();
    let first = run(&mut crowd, 30, 5..15);
    // This namesake takes the lowest index, but comes last among them.
    let late = crowd.add_compiled(&puppet);
    crowd.restore(&saved).unwrap();
    assert!(crowd.characters().all(|character| character.kind() != late));
    crowd.remove(late).unwrap();
    assert!(first == run(&mut crowd, 30, 5..15));
}

#[test]
fn removing_a_kind_frees_it_once_the_frame_is_written_again() {
    let (mut crowd, mut frame, mut evaluator) = (Crowd::new(), Frame::new(), cpu::Evaluator::new());
    let gone = crowd.add_compiled(&named("gone"));
    crowd.add_compiled(&named("stays"));
    tick(&mut crowd, 10, 0);
    crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    let asset = Arc::downgrade(crowd.remove(gone).unwrap().asset());
    let vertices = Outputs::default().with_vertices();
    assert!(evaluator.evaluate(&frame, vertices).unwrap().len() > crowd.len());
    crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    assert!(asset.upgrade().is_none());
    assert_eq!(evaluator.evaluate(&frame, vertices).unwrap().len(), crowd.len());
}
