//! Reads a `.body` recipe: a skeleton, and the shapes that hang on it.

use std::collections::HashMap;
use std::f32::consts::PI;

use glam::{Affine3A, Vec2, Vec3};

use super::recipe::{self, File, MIRROR, Parsed, Term, opposite, rotation};
use super::skeleton::Skeleton;
use super::surface::{Paint, Point, Section, Surface, smoothed};
use crate::error::Result;
use crate::math::rotation_about;

/// The part that shapes join until a recipe names another. It is always shown.
pub(super) const MAIN_PART: &str = "body";

pub(super) struct Body {
    pub skeleton: Skeleton,
    pub shapes: Vec<Shape>,
}

pub(super) struct Shape {
    /// The mesh that it belongs to, which a blueprint can hide.
    pub part: String,
    pub surface: Surface,
    /// Each morph target that moves it, with an offset for each of its points.
    pub morphs: Vec<(String, Vec<Vec3>)>,
}

impl Shape {
    fn mirrored(&self, skeleton: &Skeleton) -> Self {
        let mirror = |(name, offsets): &(String, Vec<Vec3>)| {
            (opposite(name), offsets.iter().map(|&offset| offset * MIRROR).collect())
        };
        let morphs = self.morphs.iter().map(mirror).collect();
        Self { part: opposite(&self.part), surface: self.surface.mirrored(skeleton), morphs }
    }
}

impl Body {
    pub fn read(files: &[File]) -> Result<Self> {
        let body = Self { skeleton: Skeleton::new(), shapes: Vec::new() };
        let mut builder = BodyBuilder { body, paints: HashMap::new(), part: MAIN_PART };
        recipe::read(files, |verb, terms| builder.execute(verb, terms))?;
        Ok(builder.body)
    }
}

struct BodyBuilder<'a> {
    body: Body,
    paints: HashMap<&'a str, Paint>,
    part: &'a str,
}

impl<'a> BodyBuilder<'a> {
    fn execute(&mut self, verb: &Term<'a>, terms: &[Term<'a>]) -> Parsed {
        let skeleton = &mut self.body.skeleton;
        match (verb.word, terms) {
            ("joint", _) => skeleton.add_joint(terms)?,
            ("chain", _) => skeleton.add_chain(terms)?,
            ("leg", _) => skeleton.legs.extend(skeleton.limbs(terms)?),
            ("arm", _) => skeleton.arms.extend(skeleton.limbs(terms)?),
            ("paint" | "dye" | "glow", _) => {
                self.paints.extend(terms.iter().map(|t| (t.word, paint(t, verb.word))));
            }
            ("part", [name]) => self.part = name.word,
            ("pair", [verb, terms @ ..]) => {
                for shape in self.shapes(verb, terms)? {
                    self.body.shapes.extend([shape.mirrored(&self.body.skeleton), shape]);
                }
            }
            _ => self.body.shapes.extend(self.shapes(verb, terms)?),
        }
        Ok(())
    }

    fn shapes(&self, verb: &Term, terms: &[Term]) -> Parsed<Vec<Shape>> {
        let (morphs, terms): (Vec<_>, Vec<_>) = terms.iter().partition(|t| t.word.starts_with(':'));
        let marks = self.marks(&terms)?;
        let path: Vec<Point> = marks.iter().map(|(point, _)| point.clone()).collect();
        let count = |index, default| verb.number(index, default) as usize;
        let each = marks.iter();
        let surfaces = match (verb.word, path.len()) {
            ("tube", 2..) => {
                vec![Surface::loft(&smoothed(&path, count(1, 1.0)), Section::Round(count(0, 8.0)))]
            }
            ("bar", 2..) => vec![Surface::loft(&path, Section::Bevelled)],
            ("sheet", 4..) => {
                vec![sheet(&path, count(0, 2.0), count(1, 1.0), verb.number(2, 0.01))]
            }
            ("ball", _) => each.map(|(centre, term)| ball(centre, term, count(0, 8.0))).collect(),
            ("box", _) => each.map(|(centre, term)| block(centre, term)).collect(),
            ("spike", _) => each.map(|(base, term)| spike(base, term, count(0, 5.0))).collect(),
            _ => return Err("not a statement, or a shape with too few points".into()),
        };
        let shape = |surface: Surface| Shape {
            part: self.part.into(),
            morphs: morphs.iter().map(|m| (m.word[1..].into(), morph(&surface, m))).collect(),
            surface,
        };
        Ok(surfaces.into_iter().map(shape).collect())
    }

    /// The point of each `JOINT[+JOINT...] x y z width depth`, in the paint named last before it.
    /// It lies at that offset from the first joint, and the joints share it equally.
    fn marks<'t>(&self, terms: &[&'t Term<'t>]) -> Parsed<Vec<(Point, &'t Term<'t>)>> {
        let (skeleton, mut paint, mut marks) = (&self.body.skeleton, Paint::default(), Vec::new());
        for &term in terms {
            if let Some(named) = self.paints.get(term.word) {
                paint = *named;
                continue;
            }
            let joints: Vec<_> =
                term.word.split('+').map(|j| skeleton.find(j)).collect::<Parsed<_>>()?;
            let width = term.number(3, 0.0);
            let point = Point {
                position: skeleton.joints[joints[0]].position + term.vector(0),
                radii: Vec2::new(width, term.number(4, width)),
                paint,
                weights: joints.iter().map(|&joint| (joint, 1.0 / joints.len() as f32)).collect(),
            };
            marks.push((point, term));
        }
        Ok(marks)
    }
}

/// `NAME r g b [underside r g b] [mottle]`, in sRGB bytes.
fn paint(term: &Term, verb: &str) -> Paint {
    let linear = |first| (term.vector(first) / 255.0).map(|part| libm::powf(part, 2.2));
    let underside = linear(if term.numbers.len() > 3 { 3 } else { 0 });
    let (dye, glows) = (f32::from(verb == "dye"), verb == "glow");
    Paint { top: linear(0), underside, mottle: term.number(6, 0.0), dye, glows }
}

/// The half-sizes and placing of `JOINT x y z, width [height depth], [pitch yaw roll]`.
fn solid(centre: &Point, term: &Term) -> (Vec3, Affine3A) {
    let half = centre.radii.extend(term.number(5, centre.radii.x));
    (half, Affine3A::from_rotation_translation(rotation(term.vector(6)), centre.position))
}

fn ball(centre: &Point, term: &Term, sides: usize) -> Surface {
    let (half, placing) = solid(centre, term);
    let bands = sides / 2 + 1;
    let ring = |band: usize| {
        let (girth, height) = libm::sincosf(PI * band as f32 / bands as f32);
        centre.at(Vec3::Y * -height * half.y, Vec2::new(half.x, half.z) * girth)
    };
    let mut ball = Surface::loft(&(1..bands).map(ring).collect::<Vec<_>>(), Section::Round(sides));
    for (pole, height) in ball.points.iter_mut().rev().zip([half.y, -half.y]) {
        pole.position.y = height;
    }
    Surface { bulk: vec![(Vec3::ZERO, half.min_element())], ..ball }.transformed(placing)
}

fn block(centre: &Point, term: &Term) -> Surface {
    let (half, placing) = solid(centre, term);
    let ends = [-half.z, half.z].map(|z| centre.at(Vec3::Z * z, half.truncate()));
    let block = Surface::loft(&ends, Section::Bevelled);
    Surface { bulk: vec![(Vec3::ZERO, half.min_element())], ..block }.transformed(placing)
}

/// `JOINT x y z, radius, to x y z, [bowed by x y z]`
fn spike(base: &Point, term: &Term, sides: usize) -> Surface {
    let (length, bow) = (term.vector(4), term.vector(7));
    let spans = if bow == Vec3::ZERO { 1 } else { 4 };
    let ring = |span: u8| {
        let t = f32::from(span) / f32::from(spans);
        let position = base.position + length * t + bow * 4.0 * t * (1.0 - t);
        base.at(position, Vec2::splat(base.radii.x * (1.0 - 0.92 * libm::powf(t, 1.4))))
    };
    Surface::loft(&(0..=spans).map(ring).collect::<Vec<_>>(), Section::Round(sides))
}

fn sheet(points: &[Point], width: usize, steps: usize, thickness: f32) -> Surface {
    let rows: Vec<Vec<Point>> =
        points.chunks_exact(width).map(|row| smoothed(row, steps)).collect();
    let column = |index: usize| rows.iter().map(|row| row[index].clone()).collect::<Vec<_>>();
    Surface::sheet((0..rows[0].len()).map(|i| smoothed(&column(i), steps)).collect(), thickness)
}

/// The offsets of `:NAME x y z, [scale x y z], [roll]`, about the middle of the surface.
fn morph(surface: &Surface, term: &Term) -> Vec<Vec3> {
    let positions = || surface.points.iter().map(|point| point.position);
    let middle = positions().sum::<Vec3>() / surface.points.len() as f32;
    let scale = Vec3::from_array([3, 4, 5].map(|index| term.number(index, 1.0)));
    let roll = rotation_about(Vec3::Z, term.number(6, 0.0).to_radians());
    positions().map(|at| middle + term.vector(0) + roll * ((at - middle) * scale) - at).collect()
}
