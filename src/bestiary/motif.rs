//! Reads a `.moves` recipe: motifs, and the clips that are sums of them.
//!
//! A motif is a named set of curves over a clip's length, from 0 to 1. A curve drives a control, or
//! the weight of an earlier motif. So `crouch+walk+left` is a posture, a gait and a heading.

use std::f32::consts::TAU;

use glam::Vec3;

use super::controls::{Control, Controls};
use super::recipe::{self, File, Parsed, Term};
use super::skeleton::Skeleton;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Motif {
    pub name: String,
    /// 0 for a still pose.
    pub seconds: f32,
    pub loops: bool,
    /// Whether it, or a motif in it, has the body meet the ground.
    pub falls: bool,
    curves: Vec<(Target, Curve)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Target {
    drives: CurveTarget,
    mirrored: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum CurveTarget {
    Control(Control),
    /// The curve's x is the motif's weight, and its y a delay within the loop.
    Motif(usize),
}

enum Curve {
    Constant(Vec3),
    Wave { amplitude: Vec3, cycles: f32, peak: f32 },
    Keys(Vec<(f32, Vec3)>),
}

impl Curve {
    fn at(&self, time: f32) -> Vec3 {
        match *self {
            Self::Constant(value) => value,
            Self::Wave { amplitude, cycles, peak } => {
                amplitude * libm::cosf(TAU * cycles * (time - peak))
            }
            Self::Keys(ref keys) => through_keys(keys, time),
        }
    }
}

/// A monotone cubic, which keeps its speed through a middle key and eases into an extreme one.
fn through_keys(keys: &[(f32, Vec3)], time: f32) -> Vec3 {
    let next = keys.partition_point(|key| key.0 <= time);
    if next == 0 || next == keys.len() {
        return keys[next.saturating_sub(1)].1;
    }
    let slope = |span: usize| (keys[span + 1].1 - keys[span].1) / (keys[span + 1].0 - keys[span].0);
    let tangent = |key: usize| {
        if key == 0 || key + 1 == keys.len() {
            return Vec3::ZERO;
        }
        let (before, after) = (slope(key - 1), slope(key));
        let product = before * after;
        Vec3::select(product.cmpgt(Vec3::ZERO), 2.0 * product / (before + after), Vec3::ZERO)
    };
    let ((start, from), (end, to)) = (keys[next - 1], keys[next]);
    let t = (time - start) / (end - start);
    let s = 1.0 - t;
    from.lerp(to, t * t * (3.0 - 2.0 * t))
        + (tangent(next - 1) * s - tangent(next) * t) * (s * t * (end - start))
}

/// A monster's motifs and clips.
#[derive(Default)]
pub(super) struct MotionSet {
    motifs: Vec<Motif>,
    pub clips: Vec<Motif>,
}

impl MotionSet {
    pub fn read(files: &[File], skeleton: &Skeleton) -> Result<Self> {
        let mut motions = Self::default();
        recipe::read(files, |head, terms| {
            if head.word == "clips" {
                return terms.iter().try_for_each(|term| motions.add_clips(term.word));
            }
            let motif = motions.motif(head, terms, skeleton)?;
            motions.motifs.push(motif);
            Ok(())
        })?;
        Ok(motions)
    }

    /// Adds `weight` of `motif`, as it is at `time`, to `controls`.
    pub fn apply(
        &self,
        motif: &Motif,
        time: f32,
        weight: f32,
        flip: bool,
        controls: &mut Controls,
    ) {
        for (Target { drives, mirrored }, curve) in &motif.curves {
            let (value, flip) = (curve.at(time), flip != *mirrored);
            match *drives {
                CurveTarget::Control(control) => controls.add(control, value * weight, flip),
                CurveTarget::Motif(_) if value.x == 0.0 => {}
                CurveTarget::Motif(inner) => {
                    let time = if value.y == 0.0 { time } else { (time - value.y).rem_euclid(1.0) };
                    self.apply(&self.motifs[inner], time, weight * value.x, flip, controls);
                }
            }
        }
    }

    /// The latest motif of that name, so that a monster can redefine a shared one.
    fn find(&self, name: &str) -> Parsed<usize> {
        let index = self.motifs.iter().rposition(|motif| motif.name == name);
        index.ok_or_else(|| format!("`{name}` is neither a control nor a motif"))
    }

    /// A clip for each sum in `pattern`. A motif in brackets is left out of the clip's name.
    fn add_clips(&mut self, pattern: &str) -> Parsed {
        for sum in recipe::expand(pattern) {
            let named: Vec<&str> = sum.split('+').filter(|word| !word.starts_with('(')).collect();
            let mut clip = Motif { name: named.join("_"), ..Motif::default() };
            for word in sum.split('+') {
                let drives = CurveTarget::Motif(self.find(word.trim_matches(['(', ')']))?);
                clip.curves.push((Target { drives, mirrored: false }, Curve::Constant(Vec3::X)));
            }
            self.clips.push(self.timed(clip));
        }
        Ok(())
    }

    /// Gives a motif with no length of its own that of the last motif in it that has one. It falls
    /// if any of them does.
    fn timed(&self, mut motif: Motif) -> Motif {
        let mut inner = motif.curves.iter().rev().filter_map(|(target, _)| match target.drives {
            CurveTarget::Motif(index) => Some(&self.motifs[index]),
            CurveTarget::Control(_) => None,
        });
        motif.falls |= inner.clone().any(|inner| inner.falls);
        match inner.find(|inner| inner.seconds > 0.0 && motif.seconds == 0.0) {
            Some(&Motif { seconds, loops, .. }) => Motif { seconds, loops, ..motif },
            None => motif,
        }
    }

    /// `NAME [seconds] [loops] [stays] [falls] CONSTANTS... [wave cycles peak TERMS...] [at time TERMS...]`
    fn motif(&self, head: &Term, terms: &[Term], skeleton: &Skeleton) -> Parsed<Motif> {
        let has = |flag| terms.iter().any(|term| term.word == flag);
        let (name, seconds) = (head.word.into(), head.number(0, 0.0));
        let mut motif =
            Motif { name, seconds, loops: has("loops"), falls: has("falls"), curves: Vec::new() };
        let mut section = head;
        for term in terms {
            match term.word {
                "loops" | "stays" | "falls" => {}
                "at" | "wave" => section = term,
                word => {
                    for target in self.targets(word, skeleton)? {
                        let value = if term.numbers.is_empty() { Vec3::X } else { term.vector(0) };
                        motif.set(target, value, section);
                    }
                }
            }
        }
        if !has("stays") {
            motif.return_to_start();
        }
        Ok(self.timed(motif))
    }

    /// What a word drives: `~` mirrors it, and `_lr` in its name stands for both sides.
    fn targets(&self, word: &str, skeleton: &Skeleton) -> Parsed<Vec<Target>> {
        let name = word.trim_start_matches('~').replace("_lr", "_l");
        let drives = match Control::find(skeleton, &name) {
            Some(control) => CurveTarget::Control(control),
            None => CurveTarget::Motif(self.find(&name)?),
        };
        let sides =
            if word.contains("_lr") { vec![false, true] } else { vec![word.starts_with('~')] };
        Ok(sides.into_iter().map(|mirrored| Target { drives, mirrored }).collect())
    }
}

impl Motif {
    fn set(&mut self, target: Target, value: Vec3, section: &Term) {
        let (first, second) = (section.number(0, 0.0), section.number(1, 0.0));
        let keyed = self.curves.iter_mut().find_map(|(known, curve)| match curve {
            Curve::Keys(keys) if *known == target => Some(keys),
            _ => None,
        });
        let curve = match (section.word, keyed) {
            ("at", Some(keys)) => return keys.push((first, value)),
            ("at", None) if first == 0.0 => Curve::Keys(vec![(0.0, value)]),
            ("at", None) => Curve::Keys(vec![(0.0, Vec3::ZERO), (first, value)]),
            ("wave", _) => Curve::Wave { amplitude: value, cycles: first, peak: second },
            _ => Curve::Constant(value),
        };
        self.curves.push((target, curve));
    }

    /// Ends each keyed curve where it began, unless it has a key at the very end.
    fn return_to_start(&mut self) {
        for (_, curve) in &mut self.curves {
            match curve {
                Curve::Keys(keys) if keys[keys.len() - 1].0 < 1.0 => keys.push((1.0, keys[0].1)),
                _ => {}
            }
        }
    }
}
