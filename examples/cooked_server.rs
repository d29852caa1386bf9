//! A server that loads only cooked files, and so links no importer.
//!
//! ```sh
//! throng cook infantry --server --out infantry.throng
//! cargo run --release --no-default-features --example cooked_server infantry.throng
//! ```

use std::error::Error;

use throng::glam::Vec3;
use throng::{CompiledKind, Crowd, Placement, Ray, Spawn, Step};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut crowd, mut step) = (Crowd::new(), Step::new());
    for (row, path) in std::env::args().skip(1).enumerate() {
        let kind = crowd.add_compiled(&CompiledKind::from_cooked(&std::fs::read(&path)?, &path)?);
        for seed in 0..100 {
            let position = Vec3::new(seed as f32, 0.0, row as f32) * 3.0;
            crowd.spawn(kind, Spawn::at(Placement::new(position, 0.0)).seed(seed))?;
        }
    }
    let mut events = 0;
    for _ in 0..300 {
        crowd.update(1.0 / 30.0, &mut step)?;
        crowd.apply_root_motion(&step);
        events += step.events().count();
    }
    let hit = crowd.raycast(Ray::new(Vec3::new(-5.0, 1.0, 0.0), Vec3::X));
    println!("{} characters had {events} events", crowd.len());
    println!("a shot along the first row hits {:?}", hit.map(|hit| hit.character));

    let saved = crowd.snapshot();
    crowd.restore(&saved)?;
    println!("a snapshot of them takes {} bytes", saved.len());
    Ok(())
}
