//! Places a machine's boxes on a grid so that straight arrows between them are short, seldom cross,
//! and keep clear of other boxes.
//!
//! It anneals: boxes swap cells at random, and a swap for the worse is kept less and less often.
//! The seed is fixed, so a machine always looks the same.

use egui::{Pos2, Vec2, pos2, vec2};

use crate::support::random::Random;

/// From one cell to the next.
pub const CELL: Vec2 = vec2(150.0, 86.0);
/// About how many tests of one arrow against another or a box a layout may take.
const EFFORT: usize = 1_500_000;

const THROUGH_A_BOX: f32 = 12.0;
const CROSSING: f32 = 2.5;

/// The middle of each of `count` boxes. The first is the entry, which is drawn to the top left.
pub fn lay_out(count: usize, arrows: &[[usize; 2]]) -> Vec<Pos2> {
    let mut arrows: Vec<_> =
        arrows.iter().filter(|[a, b]| a != b).map(|&[a, b]| [a.min(b), a.max(b)]).collect();
    arrows.sort_unstable();
    arrows.dedup();
    let columns = ((count as f32 * 1.8).sqrt().ceil() as usize).max(1);
    let cells = (count * 3 / 2).next_multiple_of(columns);
    let cell = |index: usize| pos2((index % columns) as f32, (index / columns) as f32);
    // Boxes have the first cells of the list, and the rest are free.
    let mut places: Vec<Pos2> = (0..cells).map(cell).collect();
    let rounds = (EFFORT / (1 + arrows.len() * (arrows.len() / 2 + count))).min(count * 600);
    let mut random = Random::new(1);
    let mut cost = untidiness(&places[..count], &arrows);
    let mut best = (cost, places.clone());
    for round in 0..rounds {
        let (first, second) = (random.below(count), random.below(cells));
        places.swap(first, second);
        let (new, heat) = (
            untidiness(&places[..count], &arrows),
            3.0 * (1.0 - round as f32 / rounds as f32).powi(2),
        );
        if new - cost < -heat * random.unit().ln() {
            cost = new;
        } else {
            places.swap(first, second);
        }
        if cost < best.0 {
            best = (cost, places.clone());
        }
    }
    best.1[..count].iter().map(|at| (at.to_vec2() * CELL).to_pos2()).collect()
}

fn untidiness(places: &[Pos2], arrows: &[[usize; 2]]) -> f32 {
    let mut cost = places.first().map_or(0.0, |entry| entry.x * 2.0 + entry.y * 0.2);
    for (index, ends) in arrows.iter().enumerate() {
        let line = ends.map(|end| places[end]);
        let others = places.iter().enumerate().filter(|(other, _)| !ends.contains(other));
        let crossed =
            arrows[..index].iter().filter(|other| crosses(line, other.map(|end| places[end])));
        cost += line[0].distance(line[1])
            + THROUGH_A_BOX * others.filter(|(_, at)| grazes(line, **at)).count() as f32
            + CROSSING * crossed.count() as f32;
    }
    cost
}

fn grazes([from, to]: [Pos2; 2], point: Pos2) -> bool {
    let along = ((point - from).dot(to - from) / from.distance_sq(to)).clamp(0.0, 1.0);
    from.lerp(to, along).distance_sq(point) < 0.46 * 0.46
}

fn crosses(first: [Pos2; 2], second: [Pos2; 2]) -> bool {
    let splits = |[from, to]: [Pos2; 2], ends: [Pos2; 2]| {
        let [a, b] = ends.map(|end| (to - from).rot90().dot(end - from));
        a * b < 0.0
    };
    splits(first, second) && splits(second, first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffled_ring_is_untangled() {
        let order = [0, 5, 2, 7, 4, 1, 6, 3];
        let ring: Vec<_> = (0..8).map(|index| [order[index], order[(index + 1) % 8]]).collect();
        let places = lay_out(8, &ring);
        let lines: Vec<_> = ring.iter().map(|ends| ends.map(|end| places[end])).collect();
        assert!(lines.iter().all(|&line| lines.iter().all(|&other| !crosses(line, other))));
        assert!(lines.iter().all(|[from, to]| (1.0..=CELL.length()).contains(&from.distance(*to))));
    }
}
