//! What a host may do from several threads.

use throng::glam::Vec3;
use throng::{Crowd, Error, Spawn, Step, asset, blueprint, cpu, program};

use super::puppet;

/// A new private field could take this away unnoticed, so it is checked as the tests compile.
const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Crowd, Step, Error, throng::Character, throng::CharacterMut)>();
    crosses_threads::<(asset::Asset, asset::AssetBuilder, blueprint::Source)>();
    crosses_threads::<(program::Frame, program::Program, cpu::Evaluator, cpu::Poser)>();
    crosses_threads::<(throng::CompiledKind, throng::import::LoadOptions)>();
    const fn survives_panics<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    survives_panics::<(asset::Asset, blueprint::Source, throng::import::LoadOptions)>();
    #[cfg(feature = "gpu")]
    crosses_threads::<throng::gpu::Evaluator>();
};

#[test]
fn a_parallel_change_reaches_everyone_and_returns_the_first_error_on_any_number_of_threads() {
    for threads in [1, 4] {
        let mut crowd = puppet::stage(puppet::BLUEPRINT);
        let kind = crowd.library().kinds().next().unwrap();
        let aim = crowd.library().variable::<f32>(kind, "aim").unwrap();
        (0..1_000).for_each(|_| _ = crowd.spawn(kind, Spawn::default()).unwrap());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let outcome = pool.install(|| {
            crowd.par_characters_mut(|mut character| match character.as_ref().id().index() {
                200 => character.set(aim, f32::NAN),
                201 | 900 => character.set_tint(Vec3::NAN.into()),
                _ => character.set(aim, 1.0),
            })
        });
        assert!(outcome.unwrap_err().to_string().contains("variable"));
        let missed = crowd.characters().filter(|character| character.get(aim).unwrap() != 1.0);
        assert!(missed.map(|character| character.id().index()).eq([200, 201, 900]));
    }
}
