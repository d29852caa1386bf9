//! Plays any source: stands its characters in a field, varies their variables over the ranges that
//! their graphs use, and starts their montages, each character on its own seeded timing.

use std::collections::HashMap;

use throng::glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use throng::program::HeightField;
use throng::{
    CharacterId, Crowd, EventKind, Kind, Library, Montage, Placement, Spawn, Step, Variant,
};

use super::random_inputs::{RandomInputs, Tween};
use super::{Controller, ModelBounds, Orbit, Random};
use crate::failure::Outcome;

/// How long a variable takes to reach a new value, in seconds.
const TWEEN_TIME: f32 = 0.5;
/// How long a character lies in a state that it cannot leave, before it is replaced.
const RESPAWN_DELAY: f32 = 4.0;
/// How fast a character that root motion has carried off turns for home, in radians a second.
const TURN_RATE: f32 = 2.5;
/// Where the camera starts, in degrees round from the front.
const VIEW_YAW: f32 = 20.0;

/// One kind of character.
struct DrivenKind {
    kind: Kind,
    random_inputs: RandomInputs,
    model_bounds: ModelBounds,
    variants: Vec<Variant>,
}

impl DrivenKind {
    fn of(library: &Library, kind: Kind) -> Outcome<Self> {
        let variants = library.info(kind)?.variants.iter().map(|name| library.variant(kind, name));
        Ok(Self {
            kind,
            random_inputs: RandomInputs::of(library, kind)?,
            model_bounds: ModelBounds::of(library.asset(kind)?)?,
            variants: variants.collect::<Result<_, _>>()?,
        })
    }
}

/// One character. The `until_` fields count down, in seconds.
struct Agent {
    id: CharacterId,
    driven_kind: usize,
    home: Vec2,
    random: Random,
    until_change: f32,
    until_montage: f32,
    until_replaced: f32,
    /// How many states with no way out it is in. Such a state also ends when its machine stops running.
    dead_ends: u32,
    tweening_for: f32,
    tweens: Vec<Tween>,
    /// A montage that goes on until it is stopped.
    holding: Option<Montage>,
}

pub struct Driver {
    driven_kinds: Vec<DrivenKind>,
    center: Vec2,
    /// Where the camera looks, on the ground.
    focus: Vec3,
    /// Between neighbours, in metres.
    spacing: f32,
    agents: Vec<Agent>,
    agent_of: HashMap<CharacterId, usize>,
}

impl Driver {
    /// A driver of `kinds` in equal numbers, around `center` (x and z).
    pub fn new(crowd: &Crowd, kinds: &[Kind], center: Vec2) -> Outcome<Self> {
        let driven_kind = |&kind: &Kind| DrivenKind::of(crowd.library(), kind);
        let driven_kinds: Vec<DrivenKind> =
            kinds.iter().map(driven_kind).collect::<Outcome<_>>()?;
        let width = |driven_kind: &DrivenKind| {
            driven_kind
                .model_bounds
                .size
                .xz()
                .max_element()
                .max(driven_kind.model_bounds.size.y * 0.8)
        };
        Ok(Self {
            spacing: driven_kinds.iter().map(width).sum::<f32>() / driven_kinds.len() as f32 * 1.25,
            center,
            focus: Vec3::ZERO,
            driven_kinds,
            agents: Vec::new(),
            agent_of: HashMap::new(),
        })
    }

    /// The place of the character with this number, on a Fermat spiral, which is evenly filled at any size.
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
        driven_kind: usize,
        home: Vec2,
        mut random: Random,
    ) -> Outcome<Agent> {
        let DrivenKind { kind, model_bounds, variants, .. } = &self.driven_kinds[driven_kind];
        let placement = Placement::new(Vec3::new(home.x, 0.0, home.y), random.range(-1.0..1.0));
        let mut spawn = Spawn::at(model_bounds.stand(placement, ground)).seed(random.bits());
        if let Some(&variant) = variants.get(random.below(variants.len())) {
            spawn = spawn.variant(variant);
        }
        Ok(Agent {
            id: crowd.spawn(*kind, spawn)?,
            driven_kind,
            home,
            until_change: random.range(0.0..1.2),
            until_montage: random.range(0.0..4.0),
            until_replaced: f32::INFINITY,
            dead_ends: 0,
            tweening_for: 0.0,
            tweens: Vec::new(),
            holding: None,
            random,
        })
    }

    fn replace_the_dead(&mut self, crowd: &mut Crowd, ground: &HeightField) -> Outcome {
        for index in 0..self.agents.len() {
            let Agent { id, driven_kind, home, until_replaced, ref random, .. } =
                self.agents[index];
            if until_replaced <= 0.0 {
                crowd.despawn(id)?;
                self.agents[index] =
                    self.spawn(crowd, ground, driven_kind, home, random.clone())?;
                self.agent_of.remove(&id);
                self.agent_of.insert(self.agents[index].id, index);
            }
        }
        Ok(())
    }
}

impl Agent {
    fn act(&mut self, crowd: &mut Crowd, random_inputs: &RandomInputs, dt: f32) -> Outcome {
        self.until_change -= dt;
        self.until_montage -= dt;
        self.until_replaced -= dt;
        let is_due =
            self.until_change <= 0.0 || self.until_montage <= 0.0 || self.tweening_for > 0.0;
        if !is_due || self.until_replaced.is_finite() {
            return Ok(());
        }
        let mut character = crowd.character_mut(self.id)?;
        if self.until_change <= 0.0 {
            random_inputs.change(&mut character, &mut self.random, &mut self.tweens)?;
            self.until_change = self.random.range(2.0..6.0);
            self.tweening_for = TWEEN_TIME;
        }
        if self.tweening_for > 0.0 {
            let share = (dt / self.tweening_for).min(1.0);
            self.tweens.iter().try_for_each(|tween| tween.advance(&mut character, share))?;
            self.tweening_for -= dt;
        }
        if self.until_montage <= 0.0 {
            self.until_montage = self.random.range(1.5..5.0);
            if let Some(held) = self.holding.take() {
                character.stop(held)?;
            }
            if let Some(&(montage, endless)) =
                random_inputs.montages.get(self.random.below(random_inputs.montages.len()))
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

impl Controller for Driver {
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
        self.agents.clear();
        self.agent_of.clear();
        let mut seeds = Random::new(seed);
        for index in 0..count {
            let home = self.home(index, &mut seeds);
            let driven_kind = index % self.driven_kinds.len();
            let agent = self.spawn(crowd, ground, driven_kind, home, Random::new(seeds.bits()))?;
            self.agent_of.insert(agent.id, index);
            self.agents.push(agent);
        }
        Ok(())
    }

    fn direct(&mut self, crowd: &mut Crowd, dt: f32) -> Outcome {
        self.agents.iter_mut().try_for_each(|agent| {
            agent.act(crowd, &self.driven_kinds[agent.driven_kind].random_inputs, dt)
        })
    }

    fn react(&mut self, crowd: &mut Crowd, step: &Step, ground: &HeightField, dt: f32) -> Outcome {
        for (id, motion) in step.root_motions() {
            let Some(agent) = self.agent_of.get(&id).map(|&index| &self.agents[index]) else {
                continue;
            };
            let mut character = crowd.character_mut(id)?;
            let from = character.as_ref().placement();
            let to = motion.apply(from);
            let to = agent.steer(to, (to.position - from.position).xz(), self.spacing, dt);
            character.set_placement(
                self.driven_kinds[agent.driven_kind].model_bounds.stand(to, ground),
            )?;
        }
        for event in step.events() {
            let change = match event.kind {
                EventKind::StateEntered => 1,
                EventKind::StateExited => -1,
                _ => continue,
            };
            let Some(&index) = self.agent_of.get(&event.character) else { continue };
            let agent = &mut self.agents[index];
            if self.driven_kinds[agent.driven_kind]
                .random_inputs
                .is_dead_end(event.detail, event.name)
            {
                agent.dead_ends = agent.dead_ends.saturating_add_signed(change);
                agent.until_replaced = match agent.dead_ends {
                    0 => f32::INFINITY,
                    _ => agent.until_replaced.min(RESPAWN_DELAY),
                };
            }
        }
        self.replace_the_dead(crowd, ground)
    }

    fn refresh(&mut self, crowd: &Crowd) -> Outcome {
        for driven_kind in &mut self.driven_kinds {
            *driven_kind = DrivenKind::of(crowd.library(), driven_kind.kind)?;
        }
        for agent in &mut self.agents {
            let montages = &self.driven_kinds[agent.driven_kind].random_inputs.montages;
            agent.holding.take_if(|held| montages.iter().all(|montage| montage.0 != *held));
            agent.tweens.clear();
        }
        Ok(())
    }

    fn viewpoint(&self) -> Orbit {
        let height = self
            .driven_kinds
            .iter()
            .map(|driven_kind| driven_kind.model_bounds.size.y)
            .fold(0.0, f32::max);
        let radius = self.radius(self.agents.len().saturating_sub(1));
        let distance = (radius * 1.7).min(self.spacing * 6.0) + height.max(self.spacing) * 2.2;
        Orbit { target: self.focus + Vec3::Y * height * 0.55, yaw: VIEW_YAW, pitch: 14.0, distance }
    }
}
