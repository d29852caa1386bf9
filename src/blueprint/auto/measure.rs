//! Replaces each `"auto"` with what it measures, and each curve of a joint with its keys.

use std::cell::{LazyCell, OnceCell};

use glam::{Vec3, Vec3Swizzles};

use super::roles::{self, Roles};
use super::{clip_name, masks};
use crate::asset::{Animation, Model};
use crate::blueprint::format::animation_of;
use crate::blueprint::report::{Report, child, item};
use crate::blueprint::{
    BlendSpace, Blueprint, Clip, ClipCurve, Mark, Marks, Measure, Named, Names, Node, Position,
    State,
};
use crate::import::analysis::{self, Gait, Leg, Path, Skeleton};
use crate::import::mirror::Mirror;

const AUTO: &str = "auto";

pub(super) fn fill(blueprint: &mut Blueprint, model: &Model, report: &mut Report) {
    let skeleton = Skeleton::new(model);
    let legs = LazyCell::new(|| analysis::legs(&skeleton));
    let mut filler =
        Filler { skeleton: &skeleton, legs: &|| legs.clone(), mirror: OnceCell::new(), report };
    for (name, mask) in &mut blueprint.masks {
        filler.mask(name, &mut mask.from);
    }
    let is_taken = blueprint.nodes.contains_key(AUTO) || blueprint.clips.contains_key(AUTO);
    if !is_taken && model.animations.iter().all(|clip| clip.name != AUTO) {
        filler.roles(blueprint);
    }
    for (name, node) in &mut blueprint.nodes {
        if let Node::BlendSpace(space) = node {
            filler.samples(&child("nodes", name), space, &blueprint.clips);
        }
    }
    for (name, clip) in &mut blueprint.clips {
        filler.clip(name, clip);
    }
}

/// Rounds to three significant figures, which hides the noise of measuring.
pub(super) fn rounded(value: f32) -> f32 {
    format!("{value:.2e}").parse::<f32>().unwrap_or(value) + 0.0
}

/// A gait's direction, snapped to a multiple of 45 degrees if it is within 8 of one.
pub(super) fn direction(gait: &Gait) -> f32 {
    let (measured, eighth) = (gait.direction(), (gait.direction() / 45.0).round() * 45.0);
    let degrees = if (measured - eighth).abs() < 8.0 { eighth } else { measured.round() };
    if degrees == -180.0 { 180.0 } else { degrees + 0.0 }
}

fn hundredths(time: f32) -> f32 {
    (time * 100.0).floor() / 100.0
}

/// One `left` and one `right`, from the front legs: those are in the same order in every gait.
pub(super) fn markers(gait: &Gait, legs: &[Leg]) -> Vec<Mark> {
    let of_side = |side: &str| {
        let mut legs = legs.iter().filter(|leg| leg.name.contains(side));
        let (time, _) =
            legs.find_map(|leg| gait.footfalls.iter().find(|(_, name)| *name == leg.name))?;
        Some(Mark::new(side, hundredths(*time)))
    };
    let mut markers: Vec<Mark> = ["left", "right"].into_iter().filter_map(of_side).collect();
    markers.dedup_by_key(|marker| marker.at);
    markers.sort_by(|a, b| a.at.total_cmp(&b.at));
    markers
}

pub(super) fn steps(gait: &Gait) -> Vec<Mark> {
    let mut steps: Vec<_> =
        gait.footfalls.iter().map(|(time, _)| Mark::new("step", hundredths(*time))).collect();
    steps.dedup();
    steps
}

struct Filler<'a, 'r> {
    skeleton: &'a Skeleton<'a>,
    legs: &'a dyn Fn() -> Vec<Leg>,
    mirror: OnceCell<Mirror<'a>>,
    report: &'a mut Report<'r>,
}

impl<'a> Filler<'a, '_> {
    /// A name that fits nothing is left for the compiler to report.
    fn animation(&self, name: &str) -> Option<&'a Animation> {
        let model = self.skeleton.model;
        Some(&model.animations[model.find_animation(name)?])
    }

    fn gait(&self, clip: &Animation) -> Gait {
        Gait::of(self.skeleton, &(self.legs)(), clip)
    }

    fn mask(&mut self, name: &str, from: &mut Names) {
        if from.as_slice() != [AUTO] || masks::joint(self.skeleton, AUTO).is_some() {
            return;
        }
        *from = masks::tops(self.skeleton, name).into_iter().collect();
        if from.as_slice().is_empty() {
            let mend = "name its joints, or call it upper, lower, head, arms, left_arm or tail";
            let cause = format!("no part of the rig looks like `{name}`");
            self.report.error(&child(&child("masks", name), "from"), cause, mend);
        }
    }

    /// A clip given as `"auto"` is guessed from the name of the state, node or montage.
    fn roles(&mut self, blueprint: &mut Blueprint) {
        let mut wanted: Vec<(String, &String, &mut String)> = Vec::new();
        for (name, node) in &mut blueprint.nodes {
            let place = child("nodes", name);
            match node {
                Node::Clip(player) => {
                    wanted.extend(only(&mut player.clip).map(|clip| (place, name, clip)))
                }
                Node::StateMachine(machine) => {
                    for (name, state) in &mut machine.states {
                        let pose = match state {
                            State::Pose(pose) => pose,
                            State::Table(table) => &mut table.pose,
                        };
                        wanted.push((child(&child(&place, "states"), name), name, pose));
                    }
                }
                _ => {}
            }
        }
        for (name, montage) in &mut blueprint.montages {
            wanted
                .extend(only(&mut montage.clip).map(|clip| (child("montages", name), name, clip)));
        }
        let model = self.skeleton.model;
        let roles = LazyCell::new(|| Roles::new(model));
        for (place, name, clip) in wanted.into_iter().filter(|(.., clip)| *clip == AUTO) {
            match roles::named(name).and_then(|role| roles.best(role)) {
                Some(found) => *clip = clip_name(model, found),
                None => {
                    self.report.error(&place, format!("no clip looks like `{name}`"), "name one")
                }
            }
        }
    }

    /// An axis that wraps is the direction, and any other is the speed.
    fn samples(&mut self, place: &str, space: &mut BlendSpace, clips: &Named<Clip>) {
        let is_direction: Vec<bool> = space.axes.iter().map(|axis| axis.wrap.is_some()).collect();
        for (index, sample) in space.samples.iter_mut().enumerate() {
            if !matches!(sample.at, Position::Auto(_)) {
                continue;
            }
            if is_direction.len() == 2 && is_direction[0] == is_direction[1] {
                let cause = "\"auto\" needs one axis for speed, and one that wraps for direction";
                self.report.error(
                    &item(place, "samples", index),
                    cause,
                    "add `wrap = [-180, 180]`",
                );
            }
            let (name, is_mirrored) = animation_of(clips, &sample.clip);
            let mut gait = self.animation(name).map(|clip| self.gait(clip));
            if let Some(gait) = gait.as_mut().filter(|_| is_mirrored) {
                gait.velocity.x = -gait.velocity.x;
            }
            let (degrees, speed) = gait.map_or((0.0, 0.0), |gait| (direction(&gait), gait.speed()));
            let on_axis =
                |&wraps| if wraps { degrees } else { rounded(speed * sample.speed.abs()) };
            sample.at = Position::Axes(is_direction.iter().map(on_axis).collect());
        }
    }

    fn clip(&mut self, name: &str, clip: &mut Clip) {
        let Some(animation) = self.animation(clip.animation.as_deref().unwrap_or(name)) else {
            return;
        };
        let place = child("clips", name);
        for (key, marks) in [("markers", &mut clip.markers), ("notifies", &mut clip.notifies)] {
            if matches!(marks, Marks::Auto(_)) {
                let gait = self.gait(animation);
                *marks =
                    if key == "markers" { markers(&gait, &(self.legs)()) } else { steps(&gait) }
                        .into();
                if marks.as_slice().is_empty() {
                    self.report.warn(
                        &child(&place, key),
                        "no foot lands in this clip",
                        "list the times",
                    );
                }
            }
        }
        // Markers change sides when they are compiled, but a curve names a joint of the image.
        let measures = clip.curves.values().any(|curve| matches!(curve, ClipCurve::Motion { .. }));
        let image = (clip.mirror && measures).then(|| {
            self.mirror.get_or_init(|| Mirror::new(self.skeleton.model)).apply(animation).ok()
        });
        let animation = image.iter().flatten().next().unwrap_or(animation);
        for (name, curve) in &mut clip.curves {
            let ClipCurve::Motion { joint, measure } = curve else { continue };
            let skeleton = self.skeleton;
            let named =
                || skeleton.order.iter().copied().find(|&node| skeleton.name(node) == joint);
            *curve = match masks::joint(skeleton, joint).or_else(named) {
                Some(node) => {
                    keys(&Path::of(skeleton, animation, node, Vec3::ZERO), *measure).into()
                }
                None => {
                    let known = skeleton.order.iter().map(|&node| skeleton.name(node));
                    self.report.unknown(
                        &child(&child(&place, "curves"), name),
                        "joint",
                        joint,
                        known,
                    );
                    vec![[0.0; 2]].into()
                }
            };
        }
    }
}

fn only(names: &mut Names) -> Option<&mut String> {
    match names {
        Names::One(name) => Some(name),
        Names::Many(_) => None,
    }
}

fn keys(path: &Path, measure: Measure) -> Vec<[f32; 2]> {
    let lifts = path.lifts();
    let highest = lifts.iter().copied().fold(0.0, f32::max);
    let mut distance = 0.0;
    let key = |(index, point): (usize, &Vec3)| {
        distance += point.xz().distance(path.points[index.saturating_sub(1)].xz());
        let value = match measure {
            Measure::X => point.x,
            Measure::Y => point.y,
            Measure::Z => point.z,
            Measure::Height => lifts[index],
            Measure::Contact => f32::from(lifts[index] <= 0.2 * highest),
            Measure::Speed => path.velocity(index).length(),
            Measure::Distance => distance,
        };
        [(index as f32 * path.step).min(path.duration), value]
    };
    path.points.iter().enumerate().map(key).collect()
}
