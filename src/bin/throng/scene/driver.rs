//! Plays any source: stands its characters in a field, varies their variables over the ranges that
//! their graphs use, and starts their montages, each character on its own seeded timing.

use std::collections::HashMap;

use throng::glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use throng::program::HeightField;
use throng::{
    CharacterId, Crowd, EventKind, Kind, Library, Montage, Placement, Spawn, Step, Variant,
};

use super::whims::{Glide, Whims};
use super::{Director, Orbit, Random, Stature};
use crate::failure::Outcome;

/// How long a variable takes to reach a new value, in seconds.
const GLIDE_TIME: f32 = 0.5;
/// How long a character lies in a state that it cannot leave, before another takes its place.
const AFTERLIFE: f32 = 4.0;
/// How fast a character that root motion has carried off turns for home, in radians a second.
const TURN_RATE: f32 = 2.5;
/// Where the camera starts, in degrees round from the front.
const VIEW_YAW: f32 = 20.0;

/// One kind of character.
struct Role {
    kind: Kind,
    whims: Whims,
    stature: Stature,
    variants: Vec<Variant>,
}

impl Role {
    fn of(library: &Library, kind: Kind) -> Outcome<Self> {
        let variants = library.info(kind)?.variants.iter().map(|name| library.variant(kind, name));
        Ok(Self {
            kind,
            whims: Whims::of(library, kind)?,
            stature: Stature::of(library.asset(kind)?)?,
            variants: variants.collect::<Result<_, _>>()?,
        })
    }
}

/// One character. Its times count down, in seconds.
struct Actor {
    id: CharacterId,
    role: usize,
    home: Vec2,
    random: Random,
    until_change: f32,
    until_montage: f32,
    until_replaced: f32,
    /// How many dead ends it is in. It gets out of one when that one's machine stops running.
    dead_ends: u32,
    gliding_for: f32,
    glides: Vec<Glide>,
    /// A montage that goes on until it is stopped.
    holding: Option<Montage>,
}

pub struct Driver {
    roles: Vec<Role>,
    center: Vec2,
    /// Where the camera looks, on the ground.
    focus: Vec3,
    /// Between neighbours, in metres.
    spacing: f32,
    actors: Vec<Actor>,
    actor_of: HashMap<CharacterId, usize>,
}

impl Driver {
    /// A driver of `kinds` in equal numbers, around `center` (x and z).
    pub fn new(crowd: &Crowd, kinds: &[Kind], center: Vec2) -> Outcome<Self> {
        let role = |&kind: &Kind| Role::of(crowd.library(), kind);
        let roles: Vec<Role> = kinds.iter().map(role).collect::<Outcome<_>>()?;
        let width =
            |role: &Role| role.stature.size.xz().max_element().max(role.stature.size.y * 0.8);
        Ok(Self {
            spacing: roles.iter().map(width).sum::<f32>() / roles.len() as f32 * 1.25,
            center,
            focus: Vec3::ZERO,
            roles,
            actors: Vec::new(),
            actor_of: HashMap::new(),
        })
    }

    /// The place of the character with this number, in a sunflower's spiral, which is even at any size.
    fn home(&self, index: usize, random: &mut Random) -> Vec2 {
        const GOLDEN_TURN: f64 = 0.381_966_011_250_105;
        let angle = (index as f64 * GOLDEN_TURN).fract() as f32 * std::f32::consts::TAU;
        let jitter = Vec2::new(random.range(-0.2..0.2), random.range(-0.2..0.2)) * self.spacing;
        self.center + Vec2::from_angle(angle) * self.radius(index) + jitter
    }

    fn spawn(
        &self,
        crowd: &mut Crowd,
        ground: &HeightField,
        role: usize,
        home: Vec2,
        mut random: Random,
    ) -> Outcome<Actor> {
        let Role { kind, stature, variants, .. } = &self.roles[role];
        let placement = Placement::new(Vec3::new(home.x, 0.0, home.y), random.range(-1.0..1.0));
        let mut spawn = Spawn::at(stature.stand(placement, ground)).seed(random.bits());
        if let Some(&variant) = variants.get(random.below(variants.len())) {
            spawn = spawn.variant(variant);
        }
        Ok(Actor {
            id: crowd.spawn(*kind, spawn)?,
            role,
            home,
            until_change: random.range(0.0..1.2),
            until_montage: random.range(0.0..4.0),
            until_replaced: f32::INFINITY,
            dead_ends: 0,
            gliding_for: 0.0,
            glides: Vec::new(),
            holding: None,
            random,
        })
    }

    fn replace_the_dead(&mut self, crowd: &mut Crowd, ground: &HeightField) -> Outcome {
        for index in 0..self.actors.len() {
            let Actor { id, role, home, until_replaced, ref random, .. } = self.actors[index];
            if until_replaced <= 0.0 {
                crowd.despawn(id)?;
                self.actors[index] = self.spawn(crowd, ground, role, home, random.clone())?;
                self.actor_of.remove(&id);
                self.actor_of.insert(self.actors[index].id, index);
            }
        }
        Ok(())
    }
}

impl Actor {
    fn act(&mut self, crowd: &mut Crowd, whims: &Whims, dt: f32) -> Outcome {
        self.until_change -= dt;
        self.until_montage -= dt;
        self.until_replaced -= dt;
        let is_due =
            self.until_change <= 0.0 || self.until_montage <= 0.0 || self.gliding_for > 0.0;
        if !is_due || self.until_replaced.is_finite() {
            return Ok(());
        }
        let mut character = crowd.character_mut(self.id)?;
        if self.until_change <= 0.0 {
            whims.change(&mut character, &mut self.random, &mut self.glides)?;
            self.until_change = self.random.range(2.0..6.0);
            self.gliding_for = GLIDE_TIME;
        }
        if self.gliding_for > 0.0 {
            let share = (dt / self.gliding_for).min(1.0);
            self.glides.iter().try_for_each(|glide| glide.advance(&mut character, share))?;
            self.gliding_for -= dt;
        }
        if self.until_montage <= 0.0 {
            self.until_montage = self.random.range(1.5..5.0);
            if let Some(held) = self.holding.take() {
                character.stop(held)?;
            }
            if let Some(&(montage, endless)) =
                whims.montages.get(self.random.below(whims.montages.len()))
            {
                character.play(montage)?;
                self.holding = endless.then_some(montage);
            }
        }
        Ok(())
    }

    /// `placement`, turned a little if travelling by `moved` takes it more than `leash` from home.
    fn steer(&self, placement: Placement, moved: Vec2, leash: f32, dt: f32) -> Placement {
        let to_home = self.home - placement.position.xz();
        if to_home.length() < leash || moved.length() < 1e-4 {
            return placement;
        }
        // Angles in the x-z plane run against those about +Y.
        let turn = -moved.angle_to(to_home).clamp(-TURN_RATE * dt, TURN_RATE * dt);
        Placement {
            rotation: (Quat::from_rotation_y(turn) * placement.rotation).normalize(),
            ..placement
        }
    }
}

impl Director for Driver {
    fn radius(&self, count: usize) -> f32 {
        (count as f32 / std::f32::consts::PI).sqrt() * self.spacing
    }

    fn populate(
        &mut self,
        crowd: &mut Crowd,
        ground: &HeightField,
        count: usize,
        seed: u64,
    ) -> Outcome {
        // A large crowd is seen from its edge, so that the nearest are near enough to make out.
        let towards_edge = (self.radius(count) - self.spacing * 3.5).max(0.0);
        let focus = self.center + Vec2::from_angle((90.0 - VIEW_YAW).to_radians()) * towards_edge;
        self.focus = Vec3::new(focus.x, ground.height_at(focus.x, focus.y), focus.y);
        self.actors.clear();
        self.actor_of.clear();
        let mut seeds = Random::new(seed);
        for index in 0..count {
            let home = self.home(index, &mut seeds);
            let role = index % self.roles.len();
            let actor = self.spawn(crowd, ground, role, home, Random::new(seeds.bits()))?;
            self.actor_of.insert(actor.id, index);
            self.actors.push(actor);
        }
        Ok(())
    }

    fn direct(&mut self, crowd: &mut Crowd, dt: f32) -> Outcome {
        self.actors
            .iter_mut()
            .try_for_each(|actor| actor.act(crowd, &self.roles[actor.role].whims, dt))
    }

    fn react(&mut self, crowd: &mut Crowd, step: &Step, ground: &HeightField, dt: f32) -> Outcome {
        for (id, motion) in step.root_motions() {
            let Some(actor) = self.actor_of.get(&id).map(|&index| &self.actors[index]) else {
                continue;
            };
            let mut character = crowd.character_mut(id)?;
            let from = character.as_ref().placement();
            let to = motion.apply(from);
            let to = actor.steer(to, (to.position - from.position).xz(), self.spacing, dt);
            character.set_placement(self.roles[actor.role].stature.stand(to, ground))?;
        }
        for event in step.events() {
            let change = match event.kind {
                EventKind::StateEntered => 1,
                EventKind::StateExited => -1,
                _ => continue,
            };
            let Some(&index) = self.actor_of.get(&event.character) else { continue };
            let actor = &mut self.actors[index];
            if self.roles[actor.role].whims.is_dead_end(event.detail, event.name) {
                actor.dead_ends = actor.dead_ends.saturating_add_signed(change);
                actor.until_replaced = match actor.dead_ends {
                    0 => f32::INFINITY,
                    _ => actor.until_replaced.min(AFTERLIFE),
                };
            }
        }
        self.replace_the_dead(crowd, ground)
    }

    fn refresh(&mut self, crowd: &Crowd) -> Outcome {
        for role in &mut self.roles {
            *role = Role::of(crowd.library(), role.kind)?;
        }
        for actor in &mut self.actors {
            let montages = &self.roles[actor.role].whims.montages;
            actor.holding.take_if(|held| montages.iter().all(|montage| montage.0 != *held));
            actor.glides.clear();
        }
        Ok(())
    }

    fn viewpoint(&self) -> Orbit {
        let height = self.roles.iter().map(|role| role.stature.size.y).fold(0.0, f32::max);
        let radius = self.radius(self.actors.len().saturating_sub(1));
        let distance = (radius * 1.7).min(self.spacing * 6.0) + height.max(self.spacing) * 2.2;
        Orbit { target: self.focus + Vec3::Y * height * 0.55, yaw: VIEW_YAW, pitch: 14.0, distance }
    }
}
