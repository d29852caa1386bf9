//! Throng's crowds in Bevy.
//!
//! Each character has a full animation graph, is posed on the GPU, and is drawn by Bevy's own PBR
//! pipeline. There are no joint entities, and nothing is read back.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_throng::{ApplyRootMotion, InCrowd, Throng, ThrongCharacter, ThrongPlugin};
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     let knight = ThrongCharacter::new(assets.load("knight.toml"));
//!     commands.spawn((knight, Transform::from_xyz(0.0, 0.0, -5.0), ApplyRootMotion));
//! }
//!
//! fn march(mut throng: ResMut<Throng>, knights: Query<Entity, Added<InCrowd>>) -> Result {
//!     for knight in &knights {
//!         throng.set(knight, "speed", 1.5)?;
//!     }
//!     Ok(())
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, ThrongPlugin))
//!     .add_systems(Startup, spawn)
//!     .add_systems(Update, march)
//!     .run();
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | load a blueprint, a cooked file or a bare model | [`ThrongKind`] |
//! | spawn a character | [`ThrongCharacter`] |
//! | set variables, play montages and cast rays | [`Throng`] |
//! | hear of footsteps, damage windows and ended montages | [`ThrongMessage`] |
//! | let clips move the `Transform` | [`ApplyRootMotion`] |
//! | put a child in a hand, or a rider on a saddle | [`OnSocket`] |
//! | spend more or less on far characters | [`ThrongSettings`], [`ThrongFocus`] |

mod character;
mod crowd;
mod draw;
mod kind;
mod loader;
mod placement;
mod settings;
mod sockets;
mod update;

use bevy::asset::AssetEventSystems;
use bevy::prelude::*;
use bevy::render::RenderApp;
pub use character::ThrongCharacter;
pub use crowd::{InCrowd, Throng};
pub use draw::{Skinning, ThrongMaterial};
pub use kind::ThrongKind;
pub use settings::{ThrongFocus, ThrongSettings};
pub use sockets::OnSocket;
/// The library, whose types the plugin's API uses.
pub use throng;
pub use update::{ApplyRootMotion, ThrongMessage};

/// Animates and draws every [`ThrongCharacter`]. Add it after Bevy's own plugins.
///
/// An app with no renderer gets everything but the drawing. It needs Bevy's time, asset and
/// transform plugins.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThrongPlugin;

/// The plugin's steps, which run in this order in `PostUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongSystems {
    /// Adds and reloads kinds, and gives [`InCrowd`] to the entities whose kinds have loaded.
    Join,
    /// Runs the graphs, writes each [`ThrongMessage`], and applies root motion.
    Update,
    /// Moves each [`OnSocket`]. Bevy then propagates transforms.
    FollowSockets,
    /// Puts each character where its entity is, and sets update periods.
    Place,
    /// Describes the poses to the renderer.
    Draw,
}

impl Plugin for ThrongPlugin {
    fn build(&self, app: &mut App) {
        use ThrongSystems::{Draw, FollowSockets, Join, Place, Update};

        let is_drawn = app.get_sub_app(RenderApp).is_some();
        let server = app.world().resource::<AssetServer>().clone();
        app.init_asset::<ThrongKind>()
            .register_asset_loader(loader::KindLoader { server, is_drawn })
            .init_resource::<Throng>()
            .init_resource::<ThrongSettings>()
            .add_message::<ThrongMessage>()
            .add_observer(character::leave)
            .add_observer(character::disable)
            .configure_sets(
                PostUpdate,
                (
                    (Join, Update, FollowSockets).chain().before(TransformSystems::Propagate),
                    (Place, Draw).chain().after(TransformSystems::Propagate),
                    // A new kind's meshes and materials then reach the renderer in the same frame.
                    Join.before(AssetEventSystems),
                ),
            )
            .add_systems(
                PostUpdate,
                (
                    (kind::follow_assets, character::join).chain().in_set(Join),
                    (update::update, update::apply_root_motion).chain().in_set(Update),
                    (sockets::attach_riders, sockets::follow).chain().in_set(FollowSockets),
                    (placement::place, settings::set_periods).chain().in_set(Place),
                ),
            );
        if is_drawn {
            draw::add_to(app);
        }
    }
}
