//! Stride warping. The measurement of slide also serves the corpus's rigs.

use throng::asset::{Model, Values};
use throng::glam::{Quat, Vec3Swizzles};
use throng::{Placement, Spawn};

use super::models::{Gait, biped, quadruped};
use super::*;

/// A blueprint with no steps that walks a model along a course.
pub struct Walk<'a> {
    pub model: &'a Model,
    pub text: &'a str,
    pub legs: &'a [[String; 3]],
    /// The joints of the feet.
    pub points: &'a [&'a str],
    /// Each is planted while it is within this share of a leg of its lowest.
    pub band: f32,
    /// In degrees to the right of forward.
    pub course: f32,
    /// The clips' own.
    pub speed: f32,
}

impl Walk<'_> {
    /// Compares each point's mean speed over the ground while it is planted: in the clips at their own
    /// speed, and warped at `scale` times that.
    #[track_caller]
    pub fn assert_slides_no_more(&self, scale: f32) {
        let Self { text, legs, course, speed, .. } = *self;
        let heading = Quat::from_rotation_y(-course.to_radians()) * Vec3::Z;
        let in_place = self.paths(text, Vec3::ZERO);
        let planted = |paths: &[Vec<Vec3>], point: usize| -> Vec<Vec3> {
            let (path, animated) = (&paths[point], &in_place[point]);
            let top =
                animated.iter().map(|at| at.y).fold(f32::MAX, f32::min) + self.band * self.leg();
            let down = (1..path.len()).filter(|&i| animated[i].y.max(animated[i - 1].y) < top);
            down.map(|i| (path[i] - path[i - 1]) / DT).collect()
        };
        let all = (0..self.points.len()).flat_map(|point| planted(&in_place, point));
        let mut speeds: Vec<f32> = all.map(|velocity| -velocity.dot(heading)).collect();
        speeds.sort_by(f32::total_cmp);
        let median = speeds[speeds.len() / 2];
        assert!((median / speed - 1.0).abs() < 0.15, "planted feet go back at {median}");

        let step =
            format!("type = 'legs', legs = {legs:?}, stride = {scale}, direction = {course}");
        let warped = format!("steps = [{{ {step} }}]\n{text}");
        let paths = [(text, speed), (&warped, scale * speed)]
            .map(|(text, speed)| self.paths(text, heading * speed));
        let of_point = |point: usize| {
            paths.each_ref().map(|paths| {
                let velocities = planted(paths, point);
                velocities.iter().map(|own| own.xz().length()).sum::<f32>()
                    / velocities.len() as f32
            })
        };
        let slides: Vec<[f32; 2]> = (0..self.points.len()).map(of_point).collect();
        let [authored, warped] = [0, 1]
            .map(|which| slides.iter().map(|own| own[which]).sum::<f32>() / slides.len() as f32);
        println!("{text}: at {speed:.3} it slides {authored:.4}, and at x{scale} {warped:.4}");
        let holds = |&[authored, warped]: &[f32; 2]| warped <= authored;
        assert!(slides.iter().all(holds), "{:?} slide {slides:?}", self.points);
    }

    fn leg(&self) -> f32 {
        let actor = Actor::of("layers = [{ pose = '' }]", self.model.clone());
        let [hip, knee, ankle] = self.legs[0].each_ref().map(|joint| actor.position(joint));
        hip.distance(knee) + knee.distance(ankle)
    }

    /// Each point's way through the world over four seconds.
    fn paths(&self, text: &str, velocity: Vec3) -> Vec<Vec<Vec3>> {
        let mut actor = Actor::of(text, self.model.clone());
        let mut paths = vec![Vec::new(); self.points.len()];
        for frame in 0..=240 {
            actor.place(Placement::new(velocity * DT * frame as f32, 0.0)).step(DT);
            for (path, point) in paths.iter_mut().zip(self.points) {
                path.push(actor.position(point));
            }
        }
        paths
    }
}

const TWO: &[&str] = &["l", "r"];
const FOUR: &[&str] = &["fl", "fr", "br", "bl"];
const SLIPPING: Gait = Gait { slip: 0.4, ..Gait::WALK };

/// `gait` has the course and speed that `text` comes to.
#[track_caller]
fn assert_walks(model: &Model, sides: &[&str], text: &str, gait: Gait, scale: f32) {
    let leg = |side| ["thigh", "shin", "foot"].map(|joint| format!("{joint}_{side}"));
    let legs: Vec<_> = sides.iter().map(leg).collect();
    let points: Vec<&str> = legs.iter().map(|leg| leg[2].as_str()).collect();
    let Gait { course, speed, .. } = gait;
    let walk = Walk { model, text, legs: &legs, points: &points, band: 0.01, course, speed };
    walk.assert_slides_no_more(scale);
}

#[test]
fn feet_that_do_not_slide_in_the_clip_do_not_when_warped() {
    for (model, sides) in [(biped(), TWO), (quadruped(), FOUR)] {
        assert_walks(&model, sides, "layers = [{ pose = 'walk' }]", Gait::WALK, 1.5);
    }
}

#[test]
fn feet_that_slide_in_the_clip_slide_no_more_at_any_scale_or_course() {
    for (model, sides) in [(biped(), TWO), (quadruped(), FOUR)] {
        for (course, scale) in [(0.0, 1.5), (180.0, 1.5), (90.0, 1.5), (-40.0, 2.0), (0.0, 0.6)] {
            let (mut model, gait) = (model.clone(), Gait { course, ..SLIPPING });
            gait.add_to(&mut model, "slip", sides);
            assert_walks(&model, sides, "layers = [{ pose = 'slip' }]", gait, scale);
        }
    }
}

#[test]
fn a_blend_space_slides_no_more_than_it_does_at_its_own_speed() {
    let text = "layers = [{ pose = 'go' }]
        nodes.go = { type = 'blend_space', axes = [{ input = 0.5 }], samples = [{ clip = 'one', at = 0 }, { clip = 'other', at = 1 }] }";
    let gait = |speed, course| Gait { speed, course, ..SLIPPING };
    for (other, mix) in [(gait(0.5, 0.0), gait(0.75, 0.0)), (gait(1.0, 60.0), gait(1.0, 30.0))] {
        let mut model = biped();
        SLIPPING.add_to(&mut model, "one", TWO);
        other.add_to(&mut model, "other", TWO);
        assert_walks(&model, TWO, text, mix, 1.5);
    }
}

const WARPED: &str = r#"
variables = { pose = { int = 0 }, scale = 1.5, course = 0.0, over = 0.0 }
masks = { left = { from = "thigh_l" } }
layers = [{ pose = "base" }, { pose = "stand", mask = "left", weight = "over" }]
nodes.base = { type = "select", input = "pose", inertialize = 0.3, cases = { 0 = "walk", 1 = "stand", 2 = "slip" } }
steps = [{ type = "legs", stride = "scale", direction = "course" }]
"#;

fn warped() -> Actor {
    let mut model = biped();
    Gait { speed: 0.7, ..SLIPPING }.add_to(&mut model, "slip", TWO);
    Actor::of(WARPED, model)
}

#[test]
fn a_stride_is_scaled_about_its_middle_and_only_along_its_direction() {
    let mut actor = warped();
    // A tenth of a second after it lands, the clip has the foot 0.15 ahead.
    for (scale, course, expected) in [
        (1.5, 0.0, 0.225),
        (1.5, 180.0, 0.225),
        (1.5, 90.0, 0.15),
        (0.5, 0.0, 0.075),
        (1.0, 0.0, 0.15),
        (1.001, 0.0, 0.15),
    ] {
        actor.respawn(Spawn::default()).set("scale", scale).set("course", course).step(0.1);
        let found = actor.position("foot_l").z;
        assert!((found - expected).abs() < 1e-3, "{found} at x{scale} toward {course}");
    }
}

#[test]
fn a_foot_that_stands_is_left_alone_even_under_a_mask() {
    let mut actor = warped();
    actor.set("over", 1.0).step(0.1);
    assert_close(actor.position("foot_l"), [0.15, 0.1, 0.0], 1e-3);
    assert_close(actor.step(0.5).position("foot_r"), [-0.15, 0.1, 0.225], 1e-3);
    assert_close(actor.set("pose", 1).run(0.5).position("foot_r"), [-0.15, 0.1, 0.0], 1e-3);
}

#[test]
fn a_clip_that_does_not_loop_has_its_own_travel_scaled() {
    let mut model = biped();
    Gait::WALK.add_to(&mut model, "half", TWO);
    for track in &mut model.animations.last_mut().unwrap().tracks {
        track.times.truncate(31);
        match &mut track.values {
            Values::Rotation(keys) => keys.truncate(31),
            Values::Translation(keys) => keys.truncate(31),
            _ => unreachable!(),
        }
    }
    let text = "layers = [{ pose = 'half' }]\nsteps = [{ type = 'legs', stride = 1.5 }]";
    let mut actor = Actor::of(text, model);
    assert_close(actor.step(0.1).position("foot_l"), [0.15, 0.1, 0.225], 1e-3);
    assert!((actor.position("foot_r").z + 0.225).abs() < 1e-3);
}

#[test]
fn a_warped_foot_never_jumps() {
    for (pose, speed) in [(0, 1.0), (2, 0.7)] {
        let mut actor = warped();
        let mut before = actor.set("pose", pose).step(0.0).position("foot_l").z;
        for _ in 0..1100 {
            let now = actor.step(0.002).position("foot_l").z;
            assert!((now - before).abs() < 0.002 * 5.0 * speed, "from {before} to {now}");
            before = now;
        }
    }
}

#[test]
fn an_inertialized_switch_carries_a_warped_stride_on_and_a_snapshot_keeps_it() {
    let (mut actor, mut unswitched) = (warped(), warped());
    actor.step(0.0).step(0.045);
    for pose in [1, 2, 0, 2, 1, 0] {
        unswitched.crowd.restore(&actor.crowd.snapshot()).unwrap();
        assert_eq!(actor.positions(), unswitched.positions());
        actor.set("pose", pose).step(DT);
        unswitched.step(DT);
        for foot in ["foot_l", "foot_r"] {
            assert_close(actor.position(foot), unswitched.position(foot), 1e-4);
            assert_close(actor.velocity(foot).linear, unswitched.velocity(foot).linear, 0.05);
        }
        actor.run(0.05);
    }
}
