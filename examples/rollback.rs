//! Rollback: a client guesses an input, learns the truth late, and replays to agree with the server.
//!
//! `cargo run --example rollback`

mod common;

use throng::blueprint::{Blueprint, Source};
use throng::glam::Vec3;
use throng::program::Frame;
use throng::{
    CharacterId, Checkpoint, Crowd, Detail, Montage, Placement, Result, Spawn, Step, Variable,
};

#[derive(Clone, Copy, Default)]
struct Input {
    walk: bool,
    punch: bool,
}

struct Game {
    crowd: Crowd,
    step: Step,
    player: CharacterId,
    walking: Variable<bool>,
    punch: Montage,
}

impl Game {
    fn new() -> Result<Self> {
        let mut crowd = Crowd::new();
        let blueprint = Blueprint::parse(include_str!("common/boxer.toml"), "boxer.toml")?;
        let boxer = crowd.add(Source::new("boxer", blueprint, common::model())?)?;
        for seed in 1..100 {
            let placement = Placement::new(Vec3::X * seed as f32, 0.0);
            crowd.spawn(boxer, Spawn::at(placement).seed(seed))?;
        }
        Ok(Self {
            player: crowd.spawn(boxer, Spawn::at(Placement::IDENTITY))?,
            walking: crowd.library().variable(boxer, "walking")?,
            punch: crowd.library().montage(boxer, "punch")?,
            step: Step::new(),
            crowd,
        })
    }

    fn tick(&mut self, input: Input) -> Result<()> {
        let mut player = self.crowd.character_mut(self.player)?;
        player.set(self.walking, input.walk)?;
        if input.punch {
            player.play(self.punch)?;
        }
        self.crowd.update(1.0 / 60.0, &mut self.step)?;
        for (id, motion) in self.step.root_motions() {
            let mut character = self.crowd.character_mut(id)?;
            character.set_placement(motion.apply(character.as_ref().placement()))?;
        }
        Ok(())
    }

    fn frame(&self) -> Result<Frame> {
        let mut frame = Frame::new();
        self.crowd.write_frame(&Detail::default(), &mut frame)?;
        Ok(frame)
    }
}

fn main() -> Result<()> {
    const HISTORY: usize = 8;
    const LAST_HEARD: usize = 32;
    let truth: Vec<_> = (0..40).map(|tick| Input { walk: tick < 34, punch: tick == 35 }).collect();
    let (mut server, mut client) = (Game::new()?, Game::new()?);
    truth.iter().try_for_each(|&input| server.tick(input))?;

    // Past the last input that it has heard, the client guesses that nothing changes.
    let mut history: [Checkpoint; HISTORY] = Default::default();
    for tick in 0..truth.len() {
        client.crowd.save_checkpoint(&mut history[tick % HISTORY]);
        client.tick(truth[tick.min(LAST_HEARD)])?;
    }
    assert!(client.frame()? != server.frame()?, "the guess was wrong");

    // The missing inputs arrive. Ids and handles are as good after a restore as before it.
    client.crowd.restore_checkpoint(&history[LAST_HEARD % HISTORY])?;
    truth[LAST_HEARD..].iter().try_for_each(|&input| client.tick(input))?;
    assert!(client.frame()? == server.frame()?, "the replay is exact");

    println!("rolled {} characters back and replayed them exactly", client.crowd.len());
    Ok(())
}
