//! The random inputs that the driver gives a kind of character, chosen from its blueprint.

use std::ops::Range;

use throng::blueprint::{KindInfo, Node, StateMachine, VariableInfo, VariableType};
use throng::glam::{Quat, Vec3};
use throng::{CharacterMut, Kind, Library, Montage, Tag, Trigger, Variable};

use super::Random;
use crate::failure::Outcome;
use crate::transitions::leaves;

/// The chance that a number is put back to 0, where graphs keep their idle.
const RESTING: f32 = 0.15;
/// The chance that a flag is raised. Flags are things like `dead`, so they are raised rarely.
const RAISED: f32 = 0.03;

/// A variable, with the values worth giving it.
enum RandomInput {
    Float(Variable<f32>, Range<f32>),
    Int(Variable<i32>, Range<f32>),
    /// The second field is its default, which it has most of the time.
    Flag(Variable<bool>, bool),
    Trigger(Variable<Trigger>),
    /// A velocity over the ground, up to this speed.
    Vector(Variable<Vec3>, f32),
    Tag(Variable<Tag>, Vec<Tag>),
}

/// A number or a vector on its way to a new value.
#[derive(Clone, Copy)]
pub enum Tween {
    Float(Variable<f32>, f32),
    Vector(Variable<Vec3>, Vec3),
}

impl Tween {
    /// Goes `share` of the remaining way.
    pub fn advance(self, character: &mut CharacterMut, share: f32) -> Outcome {
        match self {
            Self::Float(variable, goal) => {
                let value = character.as_ref().get(variable)?;
                character.set(variable, value * (1.0 - share) + goal * share)?;
            }
            Self::Vector(variable, goal) => {
                let value = character.as_ref().get(variable)?;
                character.set(variable, value.lerp(goal, share))?;
            }
        }
        Ok(())
    }
}

pub struct RandomInputs {
    variables: Vec<RandomInput>,
    /// Each montage, with whether it loops until it is stopped.
    pub montages: Vec<(Montage, bool)>,
    /// Each machine and state that no transition leads out of, such as death.
    dead_ends: Vec<(String, String)>,
}

impl RandomInputs {
    pub fn of(library: &Library, kind: Kind) -> Outcome<Self> {
        let info = library.info(kind)?;
        let driven = info.variables.iter().filter(|variable| !variable.derived);
        let montages = (info.montages.iter())
            .map(|montage| Ok((library.montage(kind, &montage.name)?, montage.endless)));
        Ok(Self {
            variables: driven
                .map(|variable| random_input(library, kind, variable))
                .collect::<Outcome<_>>()?,
            montages: montages.collect::<Outcome<_>>()?,
            dead_ends: dead_ends(info),
        })
    }

    pub fn is_dead_end(&self, machine: &str, state: &str) -> bool {
        self.dead_ends.iter().any(|end| end.0 == machine && end.1 == state)
    }

    /// Gives the character new values: some at once, and the rest as `tweens`.
    pub fn change(
        &self,
        character: &mut CharacterMut,
        random: &mut Random,
        tweens: &mut Vec<Tween>,
    ) -> Outcome {
        tweens.clear();
        for random_input in &self.variables {
            match *random_input {
                RandomInput::Float(variable, ref range) => {
                    let rests = range.start <= 0.0 && range.end >= 0.0 && random.chance(RESTING);
                    tweens.push(Tween::Float(
                        variable,
                        if rests { 0.0 } else { random.range(range.clone()) },
                    ));
                }
                RandomInput::Vector(variable, fastest) => {
                    let speed =
                        if random.chance(RESTING) { 0.0 } else { random.range(0.0..fastest) };
                    let heading = Quat::from_rotation_y(random.range(0.0..std::f32::consts::TAU));
                    tweens.push(Tween::Vector(variable, heading * Vec3::Z * speed));
                }
                RandomInput::Int(variable, ref range) => {
                    character
                        .set(variable, random.range(range.start..range.end + 1.0).floor() as i32)?;
                }
                RandomInput::Flag(variable, usual) => {
                    character.set(variable, usual ^ random.chance(RAISED))?
                }
                RandomInput::Trigger(trigger) if random.chance(0.2) => character.fire(trigger)?,
                RandomInput::Tag(variable, ref tags) if !tags.is_empty() && random.chance(0.5) => {
                    character.set(variable, tags[random.below(tags.len())])?;
                }
                RandomInput::Trigger(_) | RandomInput::Tag(..) => {}
            }
        }
        Ok(())
    }
}

fn random_input(library: &Library, kind: Kind, info: &VariableInfo) -> Outcome<RandomInput> {
    let name = &info.name;
    Ok(match info.ty {
        VariableType::Float => RandomInput::Float(library.variable(kind, name)?, span(info)),
        VariableType::Int => RandomInput::Int(library.variable(kind, name)?, span(info)),
        VariableType::Trigger => RandomInput::Trigger(library.variable(kind, name)?),
        VariableType::Vector => RandomInput::Vector(library.variable(kind, name)?, 4.0),
        VariableType::Tag => {
            let tags = info.tags.iter().map(|tag| library.tag(kind, tag));
            RandomInput::Tag(library.variable(kind, name)?, tags.collect::<Result<_, _>>()?)
        }
        _ => {
            let declared = library.info(kind)?.blueprint.variables.get(name);
            let usual = matches!(declared, Some(throng::blueprint::Variable::Bool(true)));
            RandomInput::Flag(library.variable(kind, name)?, usual)
        }
    })
}

/// The range that the graph uses, widened to both sides of each value that a rule compares with.
fn span(info: &VariableInfo) -> Range<f32> {
    let margin = |value: f32| match info.ty {
        VariableType::Int => f32::from(info.range.is_none()),
        _ => value.abs().max(0.1),
    };
    let around = info.thresholds.iter().map(|&value| {
        let covered = info.range.is_some_and(|[low, high]| low < value && value < high);
        if covered { [value; 2] } else { [value - margin(value), value + margin(value)] }
    });
    let ranges = info.range.into_iter().chain(around);
    let [low, high] = ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0]);
    low.max(f32::MIN)..high.min(f32::MAX)
}

fn dead_ends(info: &KindInfo) -> Vec<(String, String)> {
    let machines = info.blueprint.nodes.iter().filter_map(|(name, node)| match node {
        Node::StateMachine(machine) if machine.states.len() > 1 => Some((name, machine)),
        _ => None,
    });
    let ends = machines.flat_map(|(name, machine)| {
        let states = machine.states.keys().filter(move |state| !can_leave(machine, state));
        states.map(move |state| (name.clone(), state.clone()))
    });
    ends.collect()
}

fn can_leave(machine: &StateMachine, state: &str) -> bool {
    machine.transitions.iter().any(|way| way.to != state && leaves(machine, way, state))
}
