//! Apps with no renderer, and what every test does with an app.

use std::path::Path;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::{Throng, ThrongCharacter, ThrongKind, ThrongMessage, ThrongPlugin};
use throng::asset::Model;
use throng::blueprint::{Blueprint, Source};

pub const BOXER: &str = include_str!("../../../../examples/common/boxer.toml");
/// The seconds of one frame.
pub const DT: f32 = 0.02;

/// Every message so far.
#[derive(Resource, Default)]
pub struct Heard(pub Vec<ThrongMessage>);

/// An app with no renderer. It watches `assets`, if that is given.
pub fn server(assets: Option<&Path>) -> App {
    let mut app = App::new();
    let file_path = assets.map_or("assets".into(), |path| path.to_str().unwrap().to_owned());
    let watch_for_changes_override = Some(assets.is_some());
    let assets = AssetPlugin { file_path, watch_for_changes_override, ..default() };
    app.add_plugins((MinimalPlugins, assets, TransformPlugin, ThrongPlugin));
    app.init_resource::<Heard>().add_systems(
        Last,
        |mut messages: MessageReader<ThrongMessage>, mut heard: ResMut<Heard>| {
            heard.0.extend(messages.read().cloned());
        },
    );
    app.start();
    app
}

pub fn kind_of(blueprint: &str, model: Model) -> ThrongKind {
    let blueprint = Blueprint::parse(blueprint, "boxer.toml").unwrap();
    ThrongKind::new(Source::new("boxer", blueprint, model).unwrap()).unwrap()
}

pub trait Game {
    fn app(&mut self) -> &mut App;

    /// Runs the first frame, which takes no time.
    fn start(&mut self) {
        let app = self.app();
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)));
        app.finish();
        app.cleanup();
        app.update();
    }

    fn throng(&mut self) -> Mut<'_, Throng> {
        self.app().world_mut().resource_mut()
    }

    fn add_kind(&mut self, kind: ThrongKind) -> Handle<ThrongKind> {
        self.app().world_mut().resource_mut::<Assets<ThrongKind>>().add(kind)
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app().world_mut().spawn(bundle).id()
    }

    fn spawn_at(&mut self, kind: &Handle<ThrongKind>, transform: Transform) -> Entity {
        self.spawn((ThrongCharacter::new(kind.clone()), transform))
    }

    fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app().world_mut().entity_mut(entity)
    }

    fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.app().update());
    }

    /// Runs frames until the asset server's threads have made `is_done` true.
    #[track_caller]
    fn until(&mut self, mut is_done: impl FnMut(&mut App) -> bool) {
        for _ in 0..12_000 {
            self.app().update();
            if is_done(self.app()) {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("it never happened");
    }
}

impl Game for App {
    fn app(&mut self) -> &mut App {
        self
    }
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 2e-3), "{found} is not {expected}");
}
