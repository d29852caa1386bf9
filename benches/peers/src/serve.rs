//! A peer's main loop.

use std::error::Error;

use crate::protocol::{Answer, Figure, Turn};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub trait Peer: Sized {
    fn new(figure: Figure) -> Outcome<Self>;
    fn answer(&mut self, turn: &Turn) -> Outcome<Answer>;
}

pub fn serve<P: Peer>() -> Outcome {
    let mut lines = std::io::stdin().lines();
    let mut peer = P::new(serde_json::from_str(&lines.next().ok_or("no figure was sent")??)?)?;
    for line in lines {
        println!("{}", serde_json::to_string(&peer.answer(&serde_json::from_str(&line?)?)?)?);
    }
    Ok(())
}
