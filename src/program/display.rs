//! Programs as text, one builder call a line.

use std::fmt::{self, Display, Formatter};

use super::Program;
use super::encoding::{
    ActiveMorphs, Combine, Instruction, Layer, PackedFooting, PackedSample, Source, Step,
};
use crate::asset::{Asset, JointId, Space};
use crate::error::Printable;

impl Program {
    /// Its instructions as text, with the names of the asset that it was written for.
    pub fn display<'a>(&'a self, asset: &'a Asset) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            if self.asset != asset.id {
                return writeln!(f, "(no finished program for this asset)");
            }
            for instruction in self.instructions() {
                match instruction {
                    Instruction::Layer(layer) => write_layer(f, asset, layer)?,
                    Instruction::Inertialize(decay) => {
                        writeln!(f, "inertialize x{:.2}", decay.offset_weight)?
                    }
                    Instruction::Step(step) => write_step(f, asset, step)?,
                }
            }
            ActiveMorphs::new(&self.words[self.length..]).targets.iter().try_for_each(|active| {
                let name = Printable(&asset.morph_targets()[active.morph as usize].name);
                writeln!(f, "morph {} {name} x{:.2}", active.morph, active.weight)
            })
        })
    }
}

fn write_layer(f: &mut Formatter, asset: &Asset, layer: Layer) -> fmt::Result {
    match layer.source {
        Source::Samples(samples) => write_samples(f, asset, samples)?,
        Source::Rest => writeln!(f, "rest")?,
        Source::Identity => writeln!(f, "identity")?,
        Source::Copy(below) => writeln!(f, "copy {below} below the top")?,
        Source::Pop => {}
    }
    let verb = match layer.combine {
        Combine::Push => return Ok(()),
        Combine::Cover => "override",
        Combine::Add => "add",
    };
    write!(f, "{verb} x{:.2}", layer.weight)?;
    if let Some(mask) = layer.mask {
        write!(f, " mask {}", mask.0)?;
    }
    writeln!(f, "{}", in_space(layer.space))
}

fn write_samples(f: &mut Formatter, asset: &Asset, samples: &[PackedSample]) -> fmt::Result {
    for (index, sample) in samples.iter().enumerate() {
        let clip = &asset.clips[sample.clip as usize];
        let lead = if index == 0 { "sample" } else { "," };
        write!(f, "{lead} {} {:.2}", Printable(clip.name()), sample.position / clip.rate)?;
        if samples.len() > 1 {
            write!(f, " x{:.2}", sample.weight)?;
        }
    }
    writeln!(f)
}

fn write_step(f: &mut Formatter, asset: &Asset, step: Step) -> fmt::Result {
    let name = |joint| Printable(asset.rig().name(joint));
    match step {
        Step::Turn(turns) => {
            f.write_str("turn")?;
            for turn in turns.iter().rev() {
                let degrees = 2.0 * turn.rotation[3].abs().min(1.0).acos().to_degrees();
                write!(f, " {} {degrees:.0}°", name(JointId(turn.joint as u16)))?;
            }
            writeln!(f)
        }
        Step::Override(joint, space, target, carrier) => {
            write!(f, "override joint {} x{:.2}{}", name(joint), target.weight, in_space(space))?;
            match carrier {
                Some(above) => writeln!(f, ", carried by {}", name(JointId(above.joint as u16))),
                None => writeln!(f),
            }
        }
        Step::Reach(step) => {
            let (reach, wrist) = (step.reach, name(step.joints()[2]));
            write!(f, "reach {wrist} x{:.2} to {:.2}", reach.weight, reach.position)?;
            match reach.anchor() {
                Some(anchor) => write!(f, " on {}", name(anchor))?,
                None => f.write_str(" in the world")?,
            }
            writeln!(f, "{}", if reach.rotation_weight > 0.0 { ", turning it" } else { "" })
        }
        Step::Feet(feet) => {
            let ground = match feet.footing.ground {
                PackedFooting::FIELD => "the height field",
                PackedFooting::PLANES => "planes",
                _ => "flat ground",
            };
            let (weight, stride) = (feet.footing.weight, 1.0 + feet.footing.stretch);
            write!(f, "plant {} feet on {ground} x{weight:.2}, stride x{stride:.2}", feet.legs)?;
            match feet.shifts.iter().map(|shift| shift.length()).reduce(f32::max) {
                Some(longest) => writeln!(f, " by up to {longest:.2}"),
                None => writeln!(f),
            }
        }
    }
}

fn in_space(space: Space) -> &'static str {
    if space == Space::Mesh { " in mesh space" } else { "" }
}
