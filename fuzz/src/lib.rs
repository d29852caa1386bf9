//! What the fuzz targets share.

use throng::asset::{AssetBuilder, ClipOptions};
use throng::import::Loaded;

/// Packs whatever loaded, since a model that passes its checks must be safe to use.
pub fn pack(loaded: throng::Result<Loaded>) {
    let Ok(mut builder) = loaded.and_then(|loaded| AssetBuilder::new(loaded.model)) else { return };
    for animation in 0..builder.model().animations.len() {
        builder.add_clip(animation, ClipOptions::default()).expect("the animation exists");
    }
    let _ = builder.build();
}
