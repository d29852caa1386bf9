//! The CPU time that a crowd adds to a Bevy frame, animated by Bevy and by the plugin.
//!
//! `scripts/bevy bench -- [COUNT]...` runs it on Linux, and `docs/performance.md` has the method and the figures.

mod cpu_time;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::camera::RenderTarget;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{DynamicSkinnedMeshBounds, NoCpuCulling, VisibilityClass};
use bevy::gltf::{Gltf, GltfMaterialName, GltfMeshExtras, GltfMeshName, GltfSceneName};
use bevy::light::DirectionalLightShadowMap;
use bevy::log::LogPlugin;
use bevy::mesh::Indices;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{PipelineCache, TextureFormat};
use bevy::render::renderer::RenderDevice;
use bevy::render::{RenderApp, RenderPlugin};
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_throng::*;
use throng::blueprint::{Blueprint, Source};
use throng::{bestiary, import, wgpu};

const WARM_FRAMES: usize = 10;
const FRAMES: usize = 41;
/// The plugin must add at most this share of what Bevy's own animation adds.
const TARGET: f64 = 1.0 / 20.0;

const CLIPS: [&str; 2] = ["stand_walk_front", "stand_jog_front"];
const BLUEPRINT: &str = "
    format = 1
    root_motion = { joint = 'root' }
    variables = { jog = 0.0 }
    layers = [{ pose = 'move' }]
    [nodes.move]
    type = 'blend_space'
    start = 'random'
    axes = [{ input = 'jog' }]
    samples = [{ clip = 'stand_walk_front', at = 0 }, { clip = 'stand_jog_front', at = 1 }]";

/// A character's number.
#[derive(Component)]
struct Walker(usize);

/// The share of the jog in a character's blend, which changes in every frame.
fn jog(walker: &Walker, time: &Time) -> f32 {
    0.3 + 0.4 * ((walker.0 as f32 * 0.618 + time.elapsed_secs() * 0.2).fract() * 2.0 - 1.0).abs()
}

/// They stand 1.5 m apart, in a wedge that the camera sees all of.
fn start(index: usize) -> Transform {
    let rank = (index as f32).sqrt().floor();
    let file = index as f32 - rank * rank - rank;
    Transform::from_xyz(file * 1.5, 0.0, -rank * 3.0)
}

fn walk(time: Res<Time>, mut walkers: Query<&mut Transform, With<Walker>>) {
    walkers.iter_mut().for_each(|mut own| own.translation.z += 2.0 * time.delta_secs());
}

/// The scene with no characters: a camera, a sun with four cascades, and the ground.
fn stage(assets: &Path, with_plugin: bool) -> App {
    let mut app = App::new();
    let file_path = assets.to_string_lossy().into();
    let no_window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let plugins = (DefaultPlugins.set(no_window))
        .set(AssetPlugin { file_path, watch_for_changes_override: Some(false), ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<LogPlugin>()
        .disable::<WinitPlugin>()
        .disable::<PipelinedRenderingPlugin>();
    app.add_plugins(plugins)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60))
        .insert_resource(DirectionalLightShadowMap { size: 256 });
    if with_plugin {
        app.add_plugins(ThrongPlugin);
    }
    app.finish();
    app.cleanup();
    let world = app.world_mut();
    let target =
        world.add_asset(Image::new_target_texture(640, 360, TextureFormat::Rgba8UnormSrgb, None));
    let eye = Transform::from_xyz(0.0, 5.0, 15.0).looking_at(Vec3::NEG_Z * 20.0, Vec3::Y);
    world.spawn((Camera3d::default(), RenderTarget::Image(target.into()), Msaa::Off, eye));
    let sun = DirectionalLight { shadow_maps_enabled: true, ..default() };
    world.spawn((sun, Transform::from_xyz(1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y)));
    let ground = world.add_asset::<Mesh>(Plane3d::new(Vec3::Y, Vec2::splat(500.0)));
    let material = world.add_asset::<StandardMaterial>(Color::WHITE);
    world.spawn((Mesh3d(ground), MeshMaterial3d(material)));
    app
}

fn until(app: &mut App, mut is_done: impl FnMut(&mut App) -> bool) {
    for _ in 0..20_000 {
        frame(app);
        if is_done(app) {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("an asset or a pipeline never became ready");
}

/// A CPU's time does not depend on triangles, and a software driver's does.
fn cut_meshes_to_one_triangle(app: &mut App) {
    let mut meshes = app.world_mut().resource_mut::<Assets<Mesh>>();
    for (_, mesh) in
        meshes.iter_mut().filter(|(_, mesh)| mesh.contains_attribute(Mesh::ATTRIBUTE_COLOR))
    {
        mesh.insert_indices(Indices::U32(vec![0, 1, 2]));
    }
}

/// A scene is spawned by reflection. Bevy's feature that registers every type would slow the build.
fn register_scene_components(app: &mut App) {
    app.register_type::<(Transform, GlobalTransform, TransformTreeChanged, ChildOf, Children, Name)>()
        .register_type::<(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass, Aabb)>()
        .register_type::<(Mesh3d, MeshMaterial3d<StandardMaterial>, SkinnedMesh)>()
        .register_type::<(AnimationPlayer, AnimationTargetId, AnimatedBy)>()
        .register_type::<(GltfSceneName, GltfMeshName, GltfMaterialName, GltfMeshExtras)>();
}

/// Bevy's glTF scene, with an `AnimationPlayer` for each character.
fn with_bevy(assets: &Path, count: usize) -> App {
    let mut app = stage(assets, false);
    register_scene_components(&mut app);
    let file: Handle<Gltf> = app.world().resource::<AssetServer>().load("infantry.glb");
    until(&mut app, |app| app.world().resource::<AssetServer>().is_loaded_with_dependencies(&file));
    cut_meshes_to_one_triangle(&mut app);
    let world = app.world_mut();
    let gltf = world.resource::<Assets<Gltf>>().get(&file).unwrap();
    let scene = gltf.scenes[0].clone();
    let (graph, nodes) =
        AnimationGraph::from_clips(CLIPS.map(|clip| gltf.named_animations[clip].clone()));
    let graph = AnimationGraphHandle(world.add_asset(graph));
    keep_only_the_body(
        &mut world.resource_mut::<Assets<WorldAsset>>().get_mut(&scene).unwrap().world,
    );
    world.spawn_batch(
        (0..count).map(|index| (WorldAssetRoot(scene.clone()), start(index), Walker(index))),
    );
    until(&mut app, |app| {
        app.world_mut().query::<&AnimationPlayer>().iter(app.world()).len() == count
    });

    let world = app.world_mut();
    let players: Vec<Entity> =
        world.query_filtered::<Entity, With<AnimationPlayer>>().iter(world).collect();
    for (index, entity) in players.into_iter().enumerate() {
        let mut player = AnimationPlayer::default();
        nodes
            .iter()
            .for_each(|&node| _ = player.play(node).repeat().seek_to((index as f32 * 0.37) % 0.7));
        world.entity_mut(entity).insert((player, graph.clone(), Blend(Walker(index))));
    }
    let skins: Vec<Entity> =
        world.query_filtered::<Entity, With<SkinnedMesh>>().iter(world).collect();
    skins.into_iter().for_each(|entity| _ = world.entity_mut(entity).insert(NoCpuCulling));

    #[derive(Component)]
    struct Blend(Walker);
    let blend = move |time: Res<Time>, mut players: Query<(&mut AnimationPlayer, &Blend)>| {
        for (mut player, Blend(walker)) in &mut players {
            for (&node, active) in player.playing_animations_mut() {
                active.set_weight(if node == nodes[1] {
                    jog(walker, &time)
                } else {
                    1.0 - jog(walker, &time)
                });
            }
        }
    };
    app.add_systems(Update, (walk, blend));
    app
}

/// Leaves Bevy no more to do than it must: one mesh, no idle nodes, and no bounds that follow the joints.
fn keep_only_the_body(scene: &mut World) {
    let mut meshes = scene.query_filtered::<(Entity, &ChildOf), With<SkinnedMesh>>();
    let nodes: Vec<Entity> = meshes.iter(scene).map(|(_, node)| node.parent()).collect();
    let is_body =
        |node: &Entity| scene.get::<Name>(*node).is_some_and(|name| name.as_str() == "body");
    let body = nodes.iter().copied().find(is_body).unwrap();
    let primitives = scene.get::<Children>(body).unwrap().to_vec();
    for entity in nodes.into_iter().filter(|&node| node != body).chain(primitives[1..].to_vec()) {
        _ = scene.try_despawn(entity);
    }
    scene.entity_mut(primitives[0]).remove::<DynamicSkinnedMeshBounds>();
}

fn with_throng(assets: &Path, count: usize, settings: ThrongSettings) -> App {
    let mut app = stage(assets, true);
    let mut model = import::load(assets.join("infantry.glb"), &default()).unwrap().model;
    model.meshes.retain(|mesh| mesh.name == "body" && mesh.primitive == 0);
    let source = Source::new("walker", Blueprint::parse(BLUEPRINT, "walker.toml").unwrap(), model);
    let kind = app.world_mut().add_asset::<ThrongKind>(ThrongKind::new(source.unwrap()).unwrap());
    frame(&mut app);
    cut_meshes_to_one_triangle(&mut app);
    let character = |index| ThrongCharacter::new(kind.clone()).seed(index as u64);
    app.world_mut()
        .spawn_batch((0..count).map(|index| (character(index), start(index), Walker(index))));

    let throng = app.world().resource::<Throng>();
    let variable = throng.crowd().library().variable(throng.kind(&kind).unwrap(), "jog").unwrap();
    let blend =
        move |time: Res<Time>, mut throng: ResMut<Throng>, walkers: Query<(&InCrowd, &Walker)>| {
            for (own, walker) in &walkers {
                throng
                    .crowd_mut()
                    .character_mut(own.id())
                    .unwrap()
                    .set(variable, jog(walker, &time))
                    .unwrap();
            }
        };
    app.insert_resource(settings).add_systems(Update, (walk, blend));
    app
}

/// Runs a frame as `App::update` does. Returns the main world's time, and the render world's with
/// extraction. Then it waits for the device.
fn frame(app: &mut App) -> [f64; 2] {
    let (apps, start) = (app.sub_apps_mut(), cpu_time::milliseconds());
    apps.main.run_default_schedule();
    let middle = cpu_time::milliseconds();
    for sub_app in apps.sub_apps.values_mut() {
        sub_app.extract(apps.main.world_mut());
        sub_app.update();
    }
    apps.main.world_mut().clear_trackers();
    let end = cpu_time::milliseconds();
    app.world().resource::<RenderDevice>().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    [middle - start, end - middle]
}

fn warm_up(app: &mut App) {
    let mut calm = 0;
    until(app, |app| {
        let cache = app.sub_app(RenderApp).world().resource::<PipelineCache>();
        calm = if cache.waiting_pipelines().next().is_some() { 0 } else { calm + 1 };
        calm == WARM_FRAMES
    });
}

/// The median time that each world of `app` takes beyond that of `empty`. The two take turns, so that
/// a change in the machine's speed reaches both.
fn measure(app: &mut App, empty: &mut App, count: usize) -> [f64; 2] {
    warm_up(app);
    let added = |_| {
        let (own, without) = (frame(app), frame(empty));
        [own[0] - without[0], own[1] - without[1]]
    };
    let times: Vec<[f64; 2]> = (0..FRAMES).map(added).collect();
    check_drawn(app, count);
    [0, 1].map(|world| {
        let mut own: Vec<f64> = times.iter().map(|time| time[world]).collect();
        own.sort_by(f64::total_cmp);
        own[FRAMES / 2]
    })
}

/// Checks that the renderer works, and that each character is in view with one mesh.
fn check_drawn(app: &mut App, count: usize) {
    assert_eq!(app.should_exit(), None, "the renderer has failed");
    let world = app.world_mut();
    let mut meshes = world.query_filtered::<&ViewVisibility, With<Mesh3d>>();
    assert_eq!(meshes.iter(world).filter(|own| own.get()).count(), count + 1);
    let mut walkers = world.query_filtered::<&Transform, With<Walker>>();
    let (camera, eye) = world.query::<(&Camera, &GlobalTransform)>().single(world).unwrap();
    let points = walkers.iter(world).filter_map(|own| camera.world_to_ndc(eye, own.translation));
    assert_eq!(points.filter(|point| point.abs().max_element() < 1.0).count(), count);
}

/// Checks that Bevy moves a joint of each character.
fn check_animated(app: &mut App) {
    let shins = |world: &mut World| -> Vec<Quat> {
        let mut joints = world.query::<(&Name, &Transform)>();
        joints
            .iter(world)
            .filter(|own| own.0.as_str() == "shin_l")
            .map(|own| own.1.rotation)
            .collect()
    };
    let before = shins(app.world_mut());
    frame(app);
    assert!(!before.is_empty() && before.iter().zip(shins(app.world_mut())).all(|(a, b)| *a != b));
}

fn main() -> ExitCode {
    // With one worker each, no thread spins while it waits for another.
    cpu_time::count_this_thread();
    let pool = TaskPoolBuilder::new().num_threads(1).on_thread_spawn(cpu_time::count_this_thread);
    ComputeTaskPool::get_or_init(|| pool.build());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.start_handler(|_| cpu_time::count_this_thread()).build_global().unwrap();
    let assets = tempfile::tempdir().unwrap();
    let assets = assets.path();
    std::fs::write(assets.join("infantry.glb"), bestiary::glb("infantry").unwrap()).unwrap();
    let counts: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();

    let mut empty = stage(assets, false);
    warm_up(&mut empty);
    println!("| characters | animated by | main world, ms | render world, ms | both, ms | share |");
    println!("| --: | --- | --: | --: | --: | --: |");
    let mut is_met = true;
    for count in if counts.is_empty() { vec![1_000, 10_000] } else { counts } {
        let mut row = |name: &str, app: &mut App, of: Option<f64>| {
            let [main, render] = measure(app, &mut empty, count);
            let both = main + render;
            let share = of.map_or(String::new(), |bevy| format!("1/{:.0}", (bevy / both).floor()));
            println!("| {count} | {name} | {main:.2} | {render:.2} | {both:.2} | {share} |");
            both
        };
        let mut app = with_bevy(assets, count);
        let bevy = row("Bevy", &mut app, None);
        check_animated(&mut app);
        app = with_throng(assets, count, ThrongSettings::full_detail());
        let full = row("the plugin, in full detail", &mut app, Some(bevy));
        assert_eq!(app.world().resource::<Throng>().step().stepped(), count);
        app = with_throng(assets, count, default());
        let usual = row("the plugin, by default", &mut app, Some(bevy));
        is_met &= full.max(usual) <= bevy * TARGET;
    }
    println!("\nThe target of a twentieth is {}.", if is_met { "met" } else { "missed" });
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
