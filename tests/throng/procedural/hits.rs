//! Sweeps, overlaps and batches, and every query against brute force over all capsules.

use std::sync::Arc;

use throng::glam::{Quat, Vec2};
use throng::program::HeightField;
use throng::*;

use super::*;
use crate::support::random::Random;

/// A post of radius 0.5, from a height of 1 to one of 2.
const POST: &str = "layers = [{ pose = '' }]
capsules = [{ joint = 'root', from = [0, 1, 0], to = [0, 2, 0], radius = 0.5 }]";

/// Posts at these places along X. The first is at 0.
fn posts(places: &[f32]) -> (Actor, Vec<CharacterId>) {
    let mut actor = Actor::new(POST);
    let mut ids = vec![actor.id];
    for &x in places {
        ids.push(
            actor.crowd.spawn(actor.kind, Spawn::at(Placement::new(Vec3::X * x, 0.0))).unwrap(),
        );
    }
    (actor, ids)
}

#[test]
fn a_swept_sphere_touches_what_its_ray_passes() {
    let (actor, _) = posts(&[]);
    let ray = Ray::new(Vec3::new(0.6, 1.5, -5.0), Vec3::Z);
    assert_eq!(actor.crowd.raycast(ray), None);
    // The centers are 1 apart when they touch, which makes a triangle of 0.6, 0.8 and 1.
    let hit = actor.crowd.raycast(ray.with_radius(0.5)).unwrap();
    assert!((hit.distance - 4.2).abs() < 1e-5, "{hit:?}");
    assert_close(hit.point, [0.3, 1.5, -0.4], 1e-5);
    assert_close(hit.normal, [0.6, 0.0, -0.8], 1e-5);
    for radius in [0.09, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(actor.crowd.raycast(ray.with_radius(radius)), None, "{radius}");
    }
}

#[test]
fn every_hit_along_a_ray_comes_nearest_first() {
    let ((actor, ids), mut hits) = (posts(&[9.0, -4.0, 3.0, 30.0]), Vec::new());
    actor.crowd.raycast_all(Ray::new(Vec3::new(-2.0, 1.5, 0.0), Vec3::X).within(20.0), &mut hits);
    let found: Vec<_> = hits.iter().map(|hit| (hit.character, hit.distance)).collect();
    assert_eq!(found, [(ids[0], 1.5), (ids[3], 4.5), (ids[1], 10.5)]);
}

#[test]
fn an_overlap_gives_each_characters_nearest_point() {
    let ((actor, ids), mut hits) = (posts(&[3.0, 6.0]), Vec::new());
    let found = |hits: &[Hit]| -> Vec<_> {
        hits.iter().map(|hit| (hit.character, hit.distance, hit.point)).collect()
    };
    actor.crowd.overlap_sphere(Vec3::new(2.0, 1.5, 0.0), 3.0, &mut hits);
    let expected =
        [(ids[1], 0.5, Vec3::new(2.5, 1.5, 0.0)), (ids[0], 1.5, Vec3::new(0.5, 1.5, 0.0))];
    assert_eq!(found(&hits), expected);
    actor.crowd.overlap_capsule(Vec3::new(2.0, 3.0, 0.0), Vec3::new(5.0, 3.0, 0.0), 0.6, &mut hits);
    assert_eq!(found(&hits), [(ids[1], 0.5, Vec3::new(3.0, 2.5, 0.0))]);
    let inside = Vec3::new(6.25, 1.5, 0.0);
    actor.crowd.overlap_sphere(inside, 0.0, &mut hits);
    assert_eq!(found(&hits), [(ids[2], 0.0, inside)]);
    for (to, radius) in
        [(Vec3::NAN, 1.0), (Vec3::INFINITY, 1.0), (inside, -1.0), (inside, f32::NAN)]
    {
        actor.crowd.overlap_capsule(inside, to, radius, &mut hits);
        assert_eq!(hits, []);
    }
}

#[test]
fn a_character_parked_far_away_changes_nothing_for_the_others() {
    let places: Vec<f32> = (1..100).map(|index| 3.0 * index as f32).collect();
    let (mut actor, ids) = posts(&places);
    for far in [1e4, 1e7, 1e9, 1e20, f32::MAX] {
        actor.place(Placement::new(Vec3::NEG_Y * far, 0.0)).step(DT);
        for (&x, &id) in places.iter().zip(&ids[1..]) {
            let hit = actor.crowd.raycast(Ray::new(Vec3::new(x, 1.5, -1.0), Vec3::Z).within(2.0));
            assert_eq!(hit.map(|hit| (hit.character, hit.distance)), Some((id, 0.5)), "{far}");
        }
    }
}

#[test]
fn a_kept_pose_is_dropped_when_the_ground_changes_under_it() {
    let mut actor = Actor::new("layers = [{ pose = 'stand' }]\nsteps = [{ type = 'legs' }]");
    let level = |height| Arc::new(HeightField::new(Vec2::ZERO, 1.0, 2, vec![height; 4]).unwrap());
    let top =
        |actor: &Actor| actor.crowd.raycast(Ray::new(Vec3::Y * 5.0, Vec3::NEG_Y)).unwrap().point.y;
    let before = top(actor.step(DT));
    actor.crowd.set_ground(Some(level(-0.3)));
    assert!(top(&actor) < before - 0.15, "{before} to {}", top(&actor));
}

/// Characters of several kinds and sizes on hills, which do random things.
struct Scene {
    crowd: Crowd,
    kinds: [Kind; 2],
    ground: Arc<HeightField>,
    random: Random,
    /// Half the side of the square that most stand in.
    spread: f32,
}

impl Scene {
    fn new(seed: u64) -> Self {
        let (mut crowd, mut random) = (Crowd::new(), Random::new(seed));
        let walker =
            format!("{EVERYTHING}parts.plate = {{ meshes = 'plate', hidden = 'pose == 1' }}");
        let beast = "layers = [{ pose = 'walk' }]\nsteps = [{ type = 'legs', lean = 1 }]";
        let kinds = [(&walker[..], models::biped()), (beast, models::quadruped())]
            .map(|(text, model)| actor::add(&mut crowd, text, model).unwrap());
        let heights = (0..32 * 32).map(|_| random.range(-0.6..0.6)).collect();
        let ground = Arc::new(HeightField::new(Vec2::splat(-32.0), 2.0, 32, heights).unwrap());
        crowd.set_ground(Some(ground.clone()));
        let spread = [6.0, 30.0, 400.0][seed as usize % 3];
        let mut scene = Self { crowd, kinds, ground, random, spread };
        (0..150).for_each(|_| scene.spawn());
        scene
    }

    fn placement(&mut self) -> Placement {
        let random = &mut self.random;
        let at = random.vector(1.0) * self.spread;
        let at = at.with_y(self.ground.height_at(at.x, at.z) + random.range(-0.2..0.4));
        let mut placement = Placement::new(at, random.range(0.0..6.3));
        match random.below(20) {
            0 => placement.scale = random.range(2.0..8.0),
            1 => placement.scale = 0.2,
            2 => placement.rotation = random.rotation(3.0),
            3 => placement.position += random.vector(1.0) * 1e8,
            _ => {}
        }
        placement
    }

    fn spawn(&mut self) {
        let kind = self.kinds[usize::from(self.random.chance(0.2))];
        let spawn = Spawn::at(self.placement());
        self.crowd.spawn(kind, spawn).unwrap();
    }

    fn anyone(&mut self) -> CharacterId {
        self.crowd.characters().nth(self.random.below(self.crowd.len())).unwrap().id()
    }

    fn change(&mut self, id: CharacterId) {
        let (placement, library, walker) = (self.placement(), self.crowd.library(), self.kinds[0]);
        let (pose, wave) = (library.variable(walker, "pose"), library.montage(walker, "wave"));
        let [yaw, stride, limp] =
            ["yaw", "stride", "limp"].map(|name| library.variable(walker, name));
        let hand = library.socket(walker, "hand_r").unwrap();
        let (mut character, random) = (self.crowd.character_mut(id).unwrap(), &mut self.random);
        let changed = match random.below(8) {
            0 => self.crowd.despawn(id).map(|()| self.spawn()),
            _ if character.as_ref().kind() != walker => character.teleport(placement),
            1 => character.set_placement(placement),
            2 | 3 => character.set(pose.unwrap(), random.below(3) as i32),
            4 => character.play(wave.unwrap()).map(drop),
            5 => character.set(yaw.unwrap(), random.range(-90.0..90.0)),
            6 => character.set(stride.unwrap(), random.range(0.3..2.5)),
            _ => {
                let target = Transform::from_translation(random.vector(5.0));
                character.set(limp.unwrap(), 1.0).and(character.override_joint(hand, target, 1.0))
            }
        };
        changed.unwrap();
    }

    /// Every capsule of the characters that are near enough to the origin to be aimed at.
    fn capsules(&self) -> Vec<(CharacterId, Vec<HitCapsule>)> {
        let near = self.crowd.characters().filter(|own| own.placement().position.length() < 1e4);
        near.map(|character| {
            let mut capsules = Vec::new();
            character.capsules(&mut capsules).unwrap();
            (character.id(), capsules)
        })
        .collect()
    }
}

/// The path of a sphere, which brute force searches with no geometry but the distance to a segment.
#[derive(Clone, Copy, Debug)]
struct Path {
    from: Vec3,
    direction: Vec3,
    length: f32,
    radius: f32,
}

/// What rounding can decide either way, 400 from the origin.
const GRAZE: f32 = 1e-3;

fn gap(capsule: &HitCapsule, point: Vec3) -> f32 {
    let (from, axis) = (capsule.from, capsule.to - capsule.from);
    let share = ((point - from).dot(axis) / axis.length_squared().max(1e-30)).clamp(0.0, 1.0);
    point.distance(from + axis * share) - capsule.radius
}

impl Path {
    fn ray(&self) -> Ray {
        Ray::new(self.from, self.direction).within(self.length).with_radius(self.radius)
    }

    fn at(&self, distance: f32) -> Vec3 {
        self.from + self.direction * distance
    }

    /// The least gap from its center to any of `capsules`, over its first `length`.
    fn least_gap(&self, capsules: &[HitCapsule], length: f32) -> f32 {
        let of_capsule = |capsule: &HitCapsule| {
            let along = (capsule.from - self.from).dot(self.direction).clamp(0.0, length);
            let (rough, size) = (gap(capsule, self.at(along)), capsule.from.distance(capsule.to));
            if rough > size + self.radius + 0.1 {
                return rough;
            }
            // The distance to a convex shape is convex along a line.
            let (mut low, mut high) = (0.0, length);
            for _ in 0..36 {
                let [early, late] = [low + (high - low) / 3.0, high - (high - low) / 3.0];
                if gap(capsule, self.at(early)) < gap(capsule, self.at(late)) {
                    high = late
                } else {
                    low = early
                }
            }
            gap(capsule, self.at(low))
        };
        capsules.iter().map(of_capsule).fold(f32::INFINITY, f32::min)
    }

    /// Checks every query along it, and returns how many characters it touches.
    fn check(&self, crowd: &Crowd, everyone: &[(CharacterId, Vec<HitCapsule>)]) -> usize {
        let (mut swept, mut overlapped, radius) = (Vec::new(), Vec::new(), self.radius);
        let first = crowd.raycast(self.ray());
        crowd.raycast_all(self.ray(), &mut swept);
        crowd.overlap_capsule(
            self.from,
            self.from + self.direction * self.length,
            self.radius,
            &mut overlapped,
        );
        assert_eq!(first.as_ref(), swept.first(), "{self:?}");
        let second =
            crowd.raycast_among(self.ray(), |own| Some(own.id()) != first.map(|hit| hit.character));
        assert_eq!(second.as_ref(), swept.get(1), "{self:?}");
        for hits in [&swept, &overlapped] {
            assert!(hits.is_sorted_by_key(|hit| hit.distance));
            assert!(hits.iter().all(|hit| everyone.iter().any(|own| own.0 == hit.character)));
        }
        for (id, capsules) in everyone {
            let least = self.least_gap(capsules, self.length);
            let [swept, overlapped] = [&swept, &overlapped].map(|hits| {
                let count = hits.iter().filter(|hit| hit.character == *id).count();
                let is_right =
                    count == usize::from(least < radius) || (least - radius).abs() < GRAZE;
                assert!(is_right, "{count} hits on {id:?}, which is {least} from {self:?}");
                let hit = hits.iter().find(|hit| hit.character == *id)?;
                let mut own =
                    capsules.iter().filter(|own| (own.joint, own.part) == (hit.joint, hit.part));
                assert!(own.any(|own| gap(own, hit.point) < GRAZE), "{hit:?}");
                Some(hit)
            });
            if let Some(hit) = swept {
                let gap_so_far = self.least_gap(capsules, hit.distance) - radius;
                assert!(
                    gap_so_far < GRAZE && (hit.distance == 0.0 || gap_so_far > -GRAZE),
                    "{hit:?}"
                );
            }
            if let Some(hit) = overlapped {
                assert!((hit.distance - least.max(0.0)).abs() < GRAZE, "{hit:?}, not {least}");
            }
        }
        swept.len()
    }
}

/// A path that passes near a random capsule.
fn aim(random: &mut Random, everyone: &[(CharacterId, Vec<HitCapsule>)]) -> Path {
    let capsules = &everyone[random.below(everyone.len())].1;
    let target = capsules[random.below(capsules.len())].to + random.vector(0.2);
    let slanted = random.rotation(6.3) * Quat::from_rotation_y(random.range(0.0..6.3)) * Vec3::Z;
    let level = (slanted * Vec3::new(1.0, 0.05, 1.0)).normalize();
    let direction = random.pick(&[slanted.normalize(), level, level, Vec3::X, Vec3::NEG_Y]);
    let length = random.pick(&[0.0, 0.3, 4.0, 100.0]);
    let radius = random.pick(&[0.0, 0.0, 0.1, 3.0]);
    Path { from: target - direction * length * random.range(0.0..1.0), direction, length, radius }
}

#[test]
fn every_query_gives_what_brute_force_gives_as_random_crowds_change() {
    let mut touched = 0;
    for seed in 0..3 {
        let mut scene = Scene::new(seed);
        for round in 0..9 {
            // A few changes leave the index standing, and many replace it.
            for _ in 0..[100, 4, 12][round % 3] {
                let id = scene.anyone();
                scene.change(id);
            }
            if round % 3 == 0 {
                scene.crowd.update(scene.random.range(0.01..0.2), &mut Step::new()).unwrap();
            }
            let everyone = scene.capsules();
            for _ in 0..25 {
                touched += aim(&mut scene.random, &everyone).check(&scene.crowd, &everyone);
            }
        }
    }
    assert!(touched > 2_000, "only {touched} hits were checked");
}

#[test]
fn a_batch_on_many_threads_gives_the_bits_of_single_rays() {
    let mut scene = Scene::new(3);
    scene.crowd.update(0.1, &mut Step::new()).unwrap();
    let (everyone, saved) = (scene.capsules(), scene.crowd.snapshot());
    let rays: Vec<Ray> = (0..300).map(|_| aim(&mut scene.random, &everyone).ray()).collect();
    let can_hit = |ray: usize, other: Character| !(ray + other.id().index()).is_multiple_of(3);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let (mut all, mut some) = (Vec::new(), Vec::new());
    pool.install(|| {
        scene.crowd.raycast_batch(&rays, &mut all);
        scene.crowd.raycast_batch_among(&rays, can_hit, &mut some);
    });
    // A restore discards the kept poses, and the other order keeps other ones first.
    scene.crowd.restore(&saved).unwrap();
    for (index, &ray) in rays.iter().enumerate().rev() {
        assert_eq!(some[index], scene.crowd.raycast_among(ray, |other| can_hit(index, other)));
        assert_eq!(all[index], scene.crowd.raycast(ray));
    }
    assert!(all.iter().flatten().count() > 150 && all != some);
}
