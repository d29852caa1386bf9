//! Leg IK. The measurements here also serve the corpus's rigs.

use std::sync::Arc;

use throng::Placement;
use throng::asset::{Animation, Interpolation, Model, Track, Values};
use throng::glam::{Quat, Vec2};
use throng::program::{HeightField, Plane};

use super::models::{ANKLE, LEG, biped, quadruped};
use super::*;

/// Rises along +X, through the origin.
pub fn slope(degrees: f32) -> Arc<HeightField> {
    let rise = 500.0 * degrees.to_radians().tan();
    Arc::new(
        HeightField::new(Vec2::splat(-500.0), 1000.0, 2, vec![-rise, rise, -rise, rise]).unwrap(),
    )
}

/// A rig with a walking clip.
pub struct Walker {
    pub model: Model,
    pub clip: &'static str,
    /// Each leg's hip, knee and ankle.
    pub legs: Vec<[String; 3]>,
}

impl Walker {
    fn of_boxes(model: Model, sides: &[&str]) -> Self {
        let leg = |side| ["thigh", "shin", "foot"].map(|joint| format!("{joint}_{side}"));
        Self { model, clip: "walk", legs: sides.iter().map(leg).collect() }
    }

    /// With a step that has these keys, and as it was animated.
    fn actors(&self, keys: &str) -> [Actor; 2] {
        let plain = format!("layers = [{{ pose = {:?} }}]\n", self.clip);
        let planted = format!("{plain}steps = [{{ type = 'legs', legs = {:?}{keys} }}]", self.legs);
        [planted, plain].map(|text| Actor::of(&text, self.model.clone()))
    }

    fn leg_length(&self, actor: &Actor) -> f32 {
        let [hip, knee, ankle] = self.legs[0].each_ref().map(|joint| actor.position(joint));
        hip.distance(knee) + knee.distance(ankle)
    }

    /// Each ankle's positions over two seconds of the clip.
    fn paths(&self, actor: &mut Actor) -> Vec<Vec<Vec3>> {
        let mut paths = vec![Vec::new(); self.legs.len()];
        for _ in 0..120 {
            actor.step(DT);
            paths
                .iter_mut()
                .zip(&self.legs)
                .for_each(|(path, leg)| path.push(actor.position(&leg[2])));
        }
        paths
    }

    /// Which way a knee points, in its hip's space, if it is bent at all.
    fn knee_side(actor: &Actor, leg: &[String; 3]) -> Option<Vec3> {
        let [hip, knee, ankle] = leg.each_ref().map(|joint| actor.position(joint));
        let bend = (knee - hip).reject_from(ankle - hip);
        let own = actor.matrix(&leg[0]).inverse().transform_vector3(bend);
        (bend.length() > 0.03 * knee.distance(hip)).then(|| own.normalize())
    }

    /// The worst height of a planted foot over or under `ground`, as a share of a leg's length.
    /// `ground` prepares an actor and gives the plane under each foot. No knee may flip.
    fn worst_gap(&self, yaw: f32, ground: impl Fn(&mut Actor) -> Vec<Plane>) -> f32 {
        let [mut planted, mut plain] = self.actors("");
        let lowest = |path: &Vec<Vec3>| path.iter().map(|at| at.y).fold(f32::MAX, f32::min);
        let floors: Vec<f32> = self.paths(&mut plain).iter().map(lowest).collect();
        let planes = ground(planted.place(Placement::new(Vec3::ZERO, yaw)));
        let (length, mut worst) = (self.leg_length(planted.run(2.0)), 0.0_f32);
        for _ in 0..60 {
            for (index, leg) in self.legs.iter().enumerate() {
                let (animated, plane) = (plain.position(&leg[2]).y, planes[index]);
                if animated < floors[index] + 0.02 * length {
                    let height = (planted.position(&leg[2]) - plane.point).dot(plane.normal);
                    worst = worst.max((height - animated).abs() / length);
                }
                let sides = Self::knee_side(&planted, leg).zip(Self::knee_side(&plain, leg));
                assert!(
                    sides.is_none_or(|(now, animated)| now.dot(animated) > 0.0),
                    "{leg:?} flipped"
                );
            }
            planted.step(DT);
            plain.step(DT);
        }
        worst
    }

    /// The worst gap going up, down and across slopes of up to 30 degrees.
    pub fn gap_on_slopes(&self) -> f32 {
        let gap = |(degrees, yaw): (f32, f32)| {
            self.worst_gap(yaw, |actor| {
                actor.crowd.set_ground(Some(slope(degrees)));
                vec![
                    Plane { point: Vec3::ZERO, normal: slope(degrees).normal_at(0.0, 0.0) };
                    self.legs.len()
                ]
            })
        };
        let gaps = [(15.0, 0.8), (30.0, 0.0), (30.0, 1.57), (30.0, -1.57), (30.0, 2.3)].map(gap);
        println!("{} on slopes: {gaps:?}", self.clip);
        gaps.into_iter().fold(0.0, f32::max)
    }

    /// The worst gap with the first half of its legs a step higher or lower, or the first alone.
    pub fn gap_on_steps(&self) -> f32 {
        let gap = |(raised, height): (usize, f32)| {
            self.worst_gap(0.4, |actor| {
                let step = Vec3::Y * height * self.leg_length(actor);
                let plane = |leg| Plane { point: step * f32::from(leg < raised), normal: Vec3::Y };
                let planes: Vec<Plane> = (0..self.legs.len()).map(plane).collect();
                actor.character_mut().set_foot_planes(&planes).unwrap();
                planes
            })
        };
        let gaps = [(self.legs.len() / 2, 0.25), (self.legs.len() / 2, -0.25), (1, 0.15)].map(gap);
        println!("{} on steps: {gaps:?}", self.clip);
        gaps.into_iter().fold(0.0, f32::max)
    }
}

fn walkers() -> [Walker; 2] {
    [
        Walker::of_boxes(biped(), &["l", "r"]),
        Walker::of_boxes(quadruped(), &["fl", "fr", "br", "bl"]),
    ]
}

#[test]
fn planted_feet_of_a_biped_and_a_quadruped_rest_on_slopes() {
    assert!(walkers().iter().all(|walker| walker.gap_on_slopes() < 0.01));
}

#[test]
fn planted_feet_of_a_biped_and_a_quadruped_rest_on_steps() {
    assert!(walkers().iter().all(|walker| walker.gap_on_steps() < 0.01));
}

const STANDING: &str = r#"
variables = { airborne = false, speed = 1.0, course = 0.0 }
layers = [{ pose = "stand" }]
steps = [{ type = "legs", weight = "!airborne", stride = "stride_scale(speed, 1)", direction = "course" }]
"#;

#[test]
fn legs_are_found_in_the_rig_and_only_a_quadruped_leans() {
    for (model, ankle, tilt) in [(biped(), "foot_l", 0.0), (quadruped(), "foot_bl", 20.0)] {
        let mut actor = Actor::of(STANDING, model);
        actor.crowd.set_ground(Some(slope(20.0)));
        let up = actor.step(DT).character().drawn_placement().rotation * Vec3::Y;
        assert!((up.angle_between(Vec3::Y).to_degrees() - tilt).abs() < 0.1, "{up}");
        let normal = slope(20.0).normal_at(0.0, 0.0);
        assert!((actor.position(ankle).dot(normal) - ANKLE).abs() < 0.002);
        assert_close(actor.matrix(ankle).transform_vector3(Vec3::Y), normal, 0.01);
        assert_eq!(actor.character().placement(), Placement::IDENTITY);
    }
}

#[test]
fn a_teleported_character_stands_on_its_new_ground_at_once() {
    let mut actor = Actor::of(STANDING, quadruped());
    actor.crowd.set_ground(Some(slope(20.0)));
    actor.place(Placement::new(Vec3::Y * 50.0, 0.0)).run(1.0);
    actor.character_mut().teleport(Placement::new(Vec3::ZERO, 1.0)).unwrap();
    let normal = slope(20.0).normal_at(0.0, 0.0);
    assert_close(actor.character().drawn_placement().rotation * Vec3::Y, normal, 1e-3);
    assert_eq!(actor.character().trace().steps[0].weight, 1.0);
}

#[test]
fn a_lifted_foot_stays_lifted() {
    let mut actor = Actor::new(&STANDING.replace("stand", "walk"));
    let planes = [Plane { point: Vec3::Y * 0.1, normal: Vec3::Y }; 2];
    actor.character_mut().set_foot_planes(&planes).unwrap();
    assert_close(actor.run(0.25).position("foot_r"), [-0.15, 0.1 + ANKLE + 0.15, 0.0], 0.002);
}

#[test]
fn it_fades_out_by_its_weight_and_when_the_character_leaves_the_ground() {
    let leave: [fn(&mut Actor) -> &mut Actor; 2] = [
        |actor| actor.set("airborne", true),
        |actor| actor.place(Placement::new(Vec3::Y * LEG, 0.0)),
    ];
    for leave in leave {
        let mut actor = Actor::new(STANDING);
        actor.crowd.set_ground(Some(slope(30.0)));
        leave(actor.step(DT)).run(0.1);
        assert!((actor.character().trace().steps[0].weight - 0.5).abs() < 1e-3);
        actor.run(0.15);
        assert!((actor.position("foot_l").y - actor.position("foot_r").y).abs() < 1e-5);
    }
}

#[test]
fn unreachable_and_degenerate_ground_gives_no_nan_and_bad_planes_are_refused() {
    let mut actor = Actor::of(STANDING, quadruped());
    let wall = Plane { point: Vec3::X, normal: Vec3::X };
    let far = |y: f32| Plane { point: Vec3::Y * y, normal: Vec3::Y };
    for planes in [
        [far(0.0), far(-1e30), far(1e30), wall],
        [wall; 4],
        [Plane { normal: Vec3::NEG_Y, ..wall }; 4],
    ] {
        actor.character_mut().set_foot_planes(&planes).unwrap();
        assert!(actor.set("speed", 1e30).run(0.3).positions().iter().all(|at| at.is_finite()));
    }
    for planes in [&[wall; 3][..], &[far(f32::NAN); 4], &[Plane { normal: Vec3::ZERO, ..wall }; 4]]
    {
        assert!(actor.character_mut().set_foot_planes(planes).is_err());
    }
    actor.character_mut().set_foot_planes(&[]).unwrap();
    assert_close(actor.set("speed", 1.0).run(2.0).position("foot_fl"), [0.3, ANKLE, 0.8], 1e-3);
}

/// The biped with its knees bent by `rest` degrees, and clips that hold them at `held` and, unless
/// it is 0, bend them to `flexed`. Positive is a knee that points forwards.
fn knees(rest: f32, held: f32, flexed: f32) -> Model {
    let mut model = biped();
    let turns = |bend: f32| [-bend / 2.0, bend].map(|own| Quat::from_rotation_x(own.to_radians()));
    let joints = [["thigh_l", "shin_l"], ["thigh_r", "shin_r"]]
        .map(|leg| leg.map(|joint| models::node(&model, joint)));
    let posed = |bend| joints.into_iter().flat_map(move |leg| leg.into_iter().zip(turns(bend)));
    posed(rest).for_each(|(node, turn)| model.nodes[node].rest.rotation = turn);
    let clip = |name, bend| {
        let key = |(node, turn)| {
            Track::new(node, Interpolation::Step, vec![0.0], Values::Rotation(vec![turn]))
        };
        Animation::new(name, posed(bend).map(key).collect())
    };
    model.animations = vec![clip("held", held), clip("flexed", flexed)];
    model
}

#[test]
fn a_knee_bends_the_way_its_clips_bend_it_and_never_jumps() {
    let text = "layers = [{ pose = 'held' }, { slot = 'all' }]\nsteps = [{ type = 'legs' }]
        montages.flex = { clip = 'flexed', slot = 'all' }";
    // The last has a bird's knees.
    let rigs = [
        (0.0, -5.0, 0.0),
        (-5.0, -5.0, 0.0),
        (-20.0, 0.0, 70.0),
        (0.0, -12.0, 70.0),
        (0.0, 5.0, -70.0),
    ];
    for (rest, held, flexed) in rigs {
        let mut actor = Actor::of(text, knees(rest, held, flexed));
        let animated = ["shin_l", "foot_l"].map(|joint| actor.step(DT).position(joint));
        let mut knee = animated[0];
        for step in 0..=400 {
            let rise = 0.2 * (step as f32 / 400.0).powi(3);
            let plane = Plane { point: Vec3::Y * rise, normal: Vec3::Y };
            actor.character_mut().set_foot_planes(&[plane; 2]).unwrap();
            let last = std::mem::replace(&mut knee, actor.position("shin_l"));
            assert_close(knee, last, if step == 0 { 1e-4 } else { 0.006 });
            assert_close(actor.position("foot_l"), animated[1] + Vec3::Y * rise, 0.01 * LEG);
        }
        // A leg of 0.9 folded to 0.7 has its knee 0.28 off its axis.
        let forwards = if flexed < 0.0 { -0.28 } else { 0.28 };
        assert!((knee.z - forwards).abs() < 0.01, "{knee} for {rest}, {held}, {flexed}");
    }
}
