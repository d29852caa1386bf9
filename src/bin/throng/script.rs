//! Runs one character from time 0 through the actions given with `--at`.

use std::str::FromStr;

use throng::blueprint::VariableType;
use throng::glam::Vec3;
use throng::{
    Character, CharacterId, CharacterMut, Crowd, Kind, Library, Placement, Spawn, Step, Value,
};

use crate::failure::{Failure, Outcome, printable};

/// Times this near, as a share of a step, are the same time.
const SAME_TIME: f64 = 1e-4;

/// How a blueprint is run.
#[derive(clap::Args)]
#[group(id = "script")]
pub struct Args {
    /// The length of a step, in seconds [default: 1/60]
    #[arg(long, value_name = "SECONDS", value_parser = step_length)]
    dt: Option<f64>,
    /// Decides the character's random picks and timings
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Applies each step's root motion to the character's placement, as a game would
    #[arg(long)]
    pub follow: bool,
    #[command(flatten)]
    cues: Cues,
}

/// Who the character is, and what it is told to do.
#[derive(clap::Args, Default)]
pub struct Cues {
    /// TIME:set:VARIABLE=VALUE, TIME:play:MONTAGE_OR_SET, TIME:stop:MONTAGE or TIME:variant:NAME
    #[arg(long, value_name = "ACTION")]
    at: Vec<Written>,
    /// The character's variant
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// The character's profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The character's update period: its graph may be stepped only every N updates [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=throng::limits::UPDATE_PERIOD as i64))]
    period: Option<u32>,
}

impl Args {
    /// Whether it asks for anything that only a graph can give.
    pub fn has_cues(&self) -> bool {
        !self.cues.is_empty() || self.follow
    }

    /// The length of a step, in seconds.
    pub fn dt(&self) -> f64 {
        self.dt.unwrap_or(1.0 / 60.0)
    }
}

impl Cues {
    /// Whether none was given.
    pub fn is_empty(&self) -> bool {
        self.at.is_empty()
            && self.variant.is_none()
            && self.profile.is_none()
            && self.period.is_none()
    }

    /// Each action with its time, the earliest first.
    pub fn actions(&self, library: &Library, kind: Kind) -> Outcome<Vec<(f64, Action)>> {
        let actions =
            self.at.iter().map(|written| Ok((written.time, action(library, kind, written)?)));
        let mut actions = actions.collect::<Outcome<Vec<_>>>()?;
        actions.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(actions)
    }

    /// A character at the origin, with the variant, profile and period asked for.
    pub fn spawn(&self, library: &Library, kind: Kind) -> Outcome<Spawn> {
        let mut spawn = Spawn::at(Placement::IDENTITY).update_period(self.period.unwrap_or(1));
        if let Some(name) = &self.variant {
            spawn = spawn.variant(library.variant(kind, name)?);
        }
        if let Some(name) = &self.profile {
            spawn = spawn.profile(library.profile(kind, name)?);
        }
        Ok(spawn)
    }
}

/// A placement in words, with its yaw in degrees.
pub fn whereabouts(placement: Placement) -> String {
    let (Vec3 { x, y, z }, forward) = (placement.position, placement.rotation * Vec3::Z);
    format!("at x {x:.3} y {y:.3} z {z:.3} yaw {:.1}", forward.x.atan2(forward.z).to_degrees())
}

/// Parses a time that is not negative, for clap.
pub fn seconds(text: &str) -> Result<f64, String> {
    let fraction =
        |(over, under): (&str, &str)| Some(over.parse::<f64>().ok()? / under.parse::<f64>().ok()?);
    let value = text.split_once('/').map_or(text.parse().ok(), fraction);
    let value = value.filter(|value| (0.0..=f32::MAX.into()).contains(value));
    value.ok_or_else(|| "expected a finite number of seconds that is not negative".into())
}

fn step_length(text: &str) -> Result<f64, String> {
    let dt = seconds(text)?;
    if dt >= 1e-6 { Ok(dt) } else { Err("expected at least 0.000001 seconds".into()) }
}

/// An action whose names have not been looked up.
#[derive(Clone)]
struct Written {
    time: f64,
    verb: Verb,
    name: String,
}

#[derive(Clone)]
enum Verb {
    Set(String),
    Play,
    Stop,
    Variant,
}

impl FromStr for Written {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (time, verb, name) = match text.splitn(3, ':').collect::<Vec<_>>()[..] {
            [time, "play", name] => (time, Verb::Play, name),
            [time, "stop", name] => (time, Verb::Stop, name),
            [time, "variant", name] => (time, Verb::Variant, name),
            [time, "set", rest] if let Some((name, value)) = rest.split_once('=') => {
                (time, Verb::Set(value.trim().into()), name.trim())
            }
            _ => {
                return Err(
                    "expected TIME:set:VARIABLE=VALUE, TIME:play:NAME, TIME:stop:NAME or TIME:variant:NAME".into()
                );
            }
        };
        Ok(Self { time: seconds(time)?, verb, name: name.into() })
    }
}

pub type Action = Box<dyn Fn(&mut CharacterMut) -> throng::Result<()> + Send>;

/// One character, and the actions still to come.
pub struct Script {
    pub crowd: Crowd,
    pub character: CharacterId,
    /// The latest first.
    actions: Vec<(f64, Action)>,
    step: Step,
    dt: f64,
    time: f64,
    follows: bool,
}

impl Script {
    /// Spawns a character of `kind`. Every action's names are checked now, however late it comes.
    pub fn new(mut crowd: Crowd, kind: Kind, args: &Args) -> Outcome<Self> {
        let mut actions = args.cues.actions(crowd.library(), kind)?;
        actions.reverse();
        let spawn = args.cues.spawn(crowd.library(), kind)?.seed(args.seed);
        let (character, dt) = (crowd.spawn(kind, spawn)?, args.dt());
        Ok(Self {
            crowd,
            character,
            actions,
            step: Step::new(),
            dt,
            time: 0.0,
            follows: args.follow,
        })
    }

    /// Steps until `end`, shortening the last step to land on it, and reports after each.
    pub fn advance_to(
        &mut self,
        end: f64,
        mut report: impl FnMut(f64, Character, &Step) -> Outcome,
    ) -> Outcome {
        let (start, slack) = (self.time, self.dt * SAME_TIME);
        for count in 1_u64.. {
            if self.time >= end {
                break;
            }
            while let Some((_, action)) =
                self.actions.pop_if(|(time, _)| *time <= self.time + slack)
            {
                action(&mut self.crowd.character_mut(self.character)?)?;
            }
            let full = start + count as f64 * self.dt;
            let next = if full < end - slack { full } else { end };
            self.crowd.update((next - self.time) as f32, &mut self.step)?;
            if self.follows {
                self.crowd.apply_root_motion(&self.step);
            }
            self.time = next;
            report(next, self.crowd.character(self.character)?, &self.step)?;
        }
        Ok(())
    }
}

fn action(library: &Library, kind: Kind, written: &Written) -> Outcome<Action> {
    if let Verb::Set(value) = &written.verb {
        return Assignment { library, kind, name: &written.name, value }.action();
    }
    if let Verb::Variant = written.verb {
        let variant = library.variant(kind, &written.name)?;
        return Ok(Box::new(move |character| character.set_variant(variant)));
    }
    let montage = library.montage(kind, &written.name)?;
    Ok(match written.verb {
        Verb::Play => Box::new(move |character| character.play(montage).map(drop)),
        _ => Box::new(move |character| character.stop(montage)),
    })
}

struct Assignment<'a> {
    library: &'a Library,
    kind: Kind,
    name: &'a str,
    value: &'a str,
}

impl Assignment<'_> {
    fn action(&self) -> Outcome<Action> {
        let Self { library, kind, name, value } = *self;
        let declared = library.info(kind)?.variables.iter().find(|variable| variable.name == name);
        let number =
            |text: &str| text.trim().parse::<f32>().ok().filter(|number| number.is_finite());
        let truth =
            ["false", "0", "true", "1"].iter().position(|word| *word == value).map(|at| at > 1);
        match declared.map(|variable| (variable.ty, &variable.tags)) {
            Some((VariableType::Bool, _)) => self.set(truth, "true or false"),
            Some((VariableType::Int, _)) => {
                let whole =
                    value.parse::<f64>().ok().filter(|&number| number == f64::from(number as i32));
                self.set(whole.map(|whole| whole as i32), "a whole number")
            }
            Some((VariableType::Vector, _)) => {
                let axes = value.trim_matches(['[', ']', '(', ')']).split(',').map(number);
                let axes = axes.collect::<Option<Vec<_>>>().and_then(|axes| axes.try_into().ok());
                self.set(axes.map(Vec3::from_array), "three numbers, as in 0,0,1.5")
            }
            Some((VariableType::Tag, tags)) => {
                let tag = tags.iter().find(|tag| *tag == value.trim_matches(['\'', '"']));
                let tag = tag.map(|tag| library.tag(kind, tag)).transpose()?;
                self.set(tag, &format!("one of {}", tags.join(", ")))
            }
            Some((VariableType::Trigger, _)) => {
                let (trigger, fires) =
                    (library.variable(kind, name)?, truth.ok_or_else(|| self.needs("true"))?);
                Ok(Box::new(move |character| if fires { character.fire(trigger) } else { Ok(()) }))
            }
            _ => self.set(number(value), "a finite number"),
        }
    }

    fn set<T: Value + Send + 'static>(&self, value: Option<T>, wanted: &str) -> Outcome<Action> {
        let variable = self.library.variable::<T>(self.kind, self.name)?;
        let value = value.ok_or_else(|| self.needs(wanted))?;
        Ok(Box::new(move |character| character.set(variable, value)))
    }

    fn needs(&self, wanted: &str) -> Failure {
        Failure::Run(printable(&format!(
            "`{}` cannot be set to `{}` (write {wanted})",
            self.name, self.value
        )))
    }
}
