//! Plays any crowd at random. What it does follows only from a seed and from the crowd's state.
//!
//! Only tests use it, so it panics if the crowd refuses a call.

use glam::{Quat, Vec3};

use super::random::Random;
use crate::blueprint::{VariableInfo, VariableType};
use crate::program::{Frame, Plane};
use crate::*;

/// Everything that a host can see of one step.
#[derive(Debug, PartialEq)]
pub struct Seen {
    /// Those made after the step.
    pub requests: Vec<RequestId>,
    /// As they print.
    pub events: Vec<String>,
    /// The root motions.
    pub motions: Vec<(CharacterId, RootMotion)>,
    /// Everyone, in full detail.
    pub frame: Frame,
}

/// What [`long_replay_hash`] gives on x86-64, on every operating system, and under WebAssembly.
///
/// It changes with any change to how monsters are built or run, and is then taken anew.
pub const LONG_REPLAY_HASH: u32 = 3_340_546_926;

/// A hash of the events, root motion, joints and ray hits of the built-in monsters over 1,000 ticks.
#[cfg(feature = "bestiary")]
pub fn long_replay_hash() -> u32 {
    let (mut crowd, mut hash, mut joints) = (Crowd::new(), crc32fast::Hasher::new(), Vec::new());
    for name in bestiary::NAMES {
        crowd.add(bestiary::source(name).unwrap()).unwrap();
    }
    for seed in 0..1_000 {
        let seen = tick(&mut crowd, 24, seed);
        let character = crowd.characters().nth(seed as usize % crowd.len()).unwrap();
        character.joints(&mut joints).unwrap();
        let above = character.placement().position + Vec3::Y * 50.0;
        let hit = crowd.raycast(Ray::new(above, Vec3::NEG_Y).with_radius(0.3));
        let hit = hit.map(|hit| (hit.character, hit.joint, hit.point, hit.normal));
        hash.update(format!("{:?}", (seen.events, seen.motions, &joints, hit)).as_bytes());
    }
    hash.finalize()
}

/// Spawns and despawns about `population`, and meddles with whoever is there.
pub fn meddle(crowd: &mut Crowd, population: usize, random: &mut Random) -> Vec<RequestId> {
    let kinds: Vec<Kind> = crowd.library().kinds().collect();
    while crowd.len() < population || random.chance(0.1) {
        let kind = random.pick(&kinds);
        crowd.spawn(kind, newcomer(crowd.library(), kind, random)).unwrap();
    }
    let mut requests = Vec::new();
    for id in crowd.characters().map(|character| character.id()).collect::<Vec<_>>() {
        if random.chance(0.2) {
            requests.extend(disturb(crowd, id, random));
        }
        if random.chance(if crowd.len() > population { 0.05 } else { 0.01 }) {
            crowd.despawn(id).unwrap();
        }
    }
    requests
}

/// Takes a step, and applies its root motion.
pub fn advance(crowd: &mut Crowd, dt: f32, step: &mut Step) {
    crowd.update(dt, step).unwrap();
    for (id, motion) in step.root_motions() {
        let mut character = crowd.character_mut(id).unwrap();
        character.set_placement(motion.apply(character.as_ref().placement())).unwrap();
    }
}

/// Steps and then meddles, so that a snapshot between ticks finds requests and despawn events waiting.
pub fn tick(crowd: &mut Crowd, population: usize, seed: u64) -> Seen {
    let (random, mut step) = (&mut Random::new(seed), Step::new());
    advance(crowd, random.pick(&[0.0, 1.0 / 60.0, 1.0 / 60.0, 0.03, 0.07, 0.15]), &mut step);
    let (requests, mut frame) = (meddle(crowd, population, random), Frame::new());
    crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    Seen {
        requests,
        events: step.events().map(|event| format!("{event:?}")).collect(),
        motions: step.root_motions().collect(),
        frame,
    }
}

/// A tick for each of `seeds`.
pub fn run(crowd: &mut Crowd, population: usize, seeds: std::ops::Range<u64>) -> Vec<Seen> {
    seeds.map(|seed| tick(crowd, population, seed)).collect()
}

fn choose<'a, T>(choices: &'a [T], random: &mut Random) -> Option<&'a T> {
    choices.get(random.below(choices.len().max(1)))
}

fn newcomer(library: &Library, kind: Kind, random: &mut Random) -> Spawn {
    let placement = Placement::new(random.vector(20.0).with_y(0.0), random.range(0.0..6.0));
    let mut spawn = Spawn::at(placement).seed(random.bits()).tint([random.range(0.0..1.0); 3]);
    if let Some(name) = choose(&library.info(kind).unwrap().variants, random) {
        spawn = spawn.variant(library.variant(kind, name).unwrap());
    }
    match choose(&library.info(kind).unwrap().profiles, random).filter(|_| random.chance(0.5)) {
        Some(name) => spawn.profile(library.profile(kind, name).unwrap()),
        None => spawn,
    }
}

fn disturb(crowd: &mut Crowd, id: CharacterId, random: &mut Random) -> Option<RequestId> {
    let (library, kind) = (crowd.library(), crowd.character(id).unwrap().kind());
    let info = library.info(kind).unwrap();
    let montage = choose(&info.montages, random)?;
    let slot = library.slot(kind, &montage.slot).unwrap();
    let montage = library.montage(kind, &montage.name).unwrap();
    let (scale, seconds) = (random.range(0.0..2.0), random.range(0.0..0.5));
    let done = match random.below(16) {
        0..=2 => {
            let request = terms(library, kind, Request::new(montage), random);
            return Some(crowd.character_mut(id).unwrap().play(request).unwrap());
        }
        3 => crowd.character_mut(id).unwrap().stop(montage),
        4 if random.chance(0.5) => crowd.character_mut(id).unwrap().slow(scale, seconds),
        4 => crowd.character_mut(id).unwrap().slow_slot(slot, scale, seconds),
        5 => crowd.character_mut(id).unwrap().teleport(Placement::new(Vec3::X * scale, seconds)),
        6 | 7 if info.name == "puppet" => handle_puppet(crowd, id, kind, random),
        _ => {
            let variable = choose(&info.variables, random)?.clone();
            set(crowd, id, kind, &variable, random)
        }
    };
    done.unwrap();
    None
}

fn terms(library: &Library, kind: Kind, request: Request, random: &mut Random) -> Request {
    let (mask, flag) = (|| library.mask(kind, "arm"), || library.variable(kind, "talking"));
    match random.below(8) {
        0 => request.speed(-1.5).repeat(2).cause(7),
        1 => request.weight(0.6).priority(-2).start(0.1),
        2 => request.duration(0.3).root_motion(blueprint::RootMotionPolicy::Own),
        3 => mask().map_or(request, |mask| request.mask(mask)),
        4 => flag().map_or(request, |flag| request.during(flag)),
        _ => request,
    }
}

fn set(
    crowd: &mut Crowd,
    id: CharacterId,
    kind: Kind,
    info: &VariableInfo,
    random: &mut Random,
) -> Result<()> {
    fn to<T: Value>(crowd: &mut Crowd, id: CharacterId, name: &str, value: T) -> Result<()> {
        let variable = crowd.library().variable(crowd.character(id)?.kind(), name)?;
        crowd.character_mut(id)?.set(variable, value)
    }
    let ([least, most], name) = (info.range.unwrap_or([-3.0, 3.0]), &info.name);
    match info.ty {
        VariableType::Float => to(crowd, id, name, random.range(least..most)),
        VariableType::Int => to(crowd, id, name, random.below(4) as i32),
        VariableType::Bool => to(crowd, id, name, random.chance(0.4)),
        VariableType::Vector => to(crowd, id, name, random.vector(1.0) * random.pick(&[0.0, 4.0])),
        VariableType::Tag => {
            let tag = crowd.library().tag(kind, &info.tags[random.below(info.tags.len())])?;
            to(crowd, id, name, tag)
        }
        _ => {
            let trigger = crowd.library().variable(kind, name)?;
            crowd.character_mut(id)?.fire(trigger)
        }
    }
}

/// What only a host that knows the puppet can do to it.
fn handle_puppet(
    crowd: &mut Crowd,
    id: CharacterId,
    kind: Kind,
    random: &mut Random,
) -> Result<()> {
    let library = crowd.library();
    let (plate, arm) = (library.part(kind, "plate")?, library.socket(kind, "arm")?);
    let happy = library.expression(kind, "happy")?;
    let mut puppet = crowd.character_mut(id)?;
    let point = puppet.as_ref().placement().position + random.vector(0.1);
    let planes = [Plane { point, normal: Vec3::Y + random.vector(0.2) }; 2];
    let target =
        Transform { translation: Vec3::Y, rotation: Quat::from_rotation_z(1.0), scale: Vec3::ONE };
    match random.below(5) {
        0 => puppet.set_hidden(plate, random.chance(0.6)),
        1 => puppet.set_foot_planes(&planes[..random.pick(&[0, 2])]),
        2 => puppet.override_joint(arm, target, random.pick(&[0.0, 0.7])),
        3 => puppet.express(happy, random.range(0.0..1.0)).map(drop),
        _ => puppet.set_visemes([random.pick(&[0.0, 0.5]), 0.0, 0.0, 0.0, 0.0]).map(drop),
    }
}
