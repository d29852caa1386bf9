//! What the fuzz targets share.

use throng::asset::{AssetBuilder, ClipOptions};
use throng::glam::Vec3;
use throng::import::Loaded;
use throng::program::{Frame, Outputs};
use throng::{CompiledKind, Crowd, Detail, Placement, Ray, Spawn, Step, cpu};

/// Packs whatever loaded, since a model that passes its checks must be safe to use.
pub fn pack(loaded: throng::Result<Loaded>) {
    let Ok(mut builder) = loaded.and_then(|loaded| AssetBuilder::new(loaded.model)) else { return };
    for animation in 0..builder.model().animations.len() {
        builder.add_clip(animation, ClipOptions::default()).expect("the animation exists");
    }
    let _ = builder.build();
}

/// Runs one character for a moment, through each of its montages in turn.
pub fn play(compiled: &CompiledKind) -> throng::Result<()> {
    let (mut crowd, mut step, mut frame) = (Crowd::new(), Step::new(), Frame::new());
    let (kind, info) = (crowd.add_compiled(compiled), compiled.info());
    let character = crowd.spawn(kind, Spawn::at(Placement::IDENTITY))?;
    // A variable called `velocity` makes most blueprints walk.
    if let Ok(velocity) = crowd.library().variable(kind, "velocity") {
        crowd.character_mut(character)?.set(velocity, Vec3::Z * 2.0)?;
    }
    for (round, dt) in [0.0, 0.016, 0.3, 0.016, 2.5, 0.1].into_iter().enumerate() {
        if let Some(montage) = info.montages.get(round % info.montages.len().max(1)) {
            let montage = crowd.library().montage(kind, &montage.name)?;
            crowd.character_mut(character)?.play(montage)?;
        }
        crowd.update(dt, &mut step)?;
        crowd.raycast(Ray::new(Vec3::new(0.0, 1.0, -5.0), Vec3::Z));
        crowd.write_frame(&Detail::default(), &mut frame).expect("what compiled can be posed");
        for mut evaluator in [cpu::Evaluator::new(), cpu::Evaluator::reference()] {
            evaluator.evaluate(&frame, Outputs::default().with_vertices().with_bounds())?;
        }
    }
    Ok(())
}
