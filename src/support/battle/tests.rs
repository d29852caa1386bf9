//! The armies' sizes, and off hands, riders and ragdolls in a small battle on flat ground.

use glam::{Vec2, Vec3};

use super::Battle;
use super::army::Armies;
use super::unit::{BodyPart, Impact, UnitType};
use super::weapons::Weapon;
use crate::program::HeightField;
use crate::support::random::Random;
use crate::{Crowd, Step};

const DT: f32 = 1.0 / 60.0;

struct Field {
    battle: Battle,
    crowd: Crowd,
    ground: HeightField,
}

impl Field {
    fn new() -> Self {
        let mut crowd = Crowd::new();
        let ground = HeightField::new(Vec2::ZERO, 1.0, 2, vec![0.0; 4]).unwrap();
        let mut battle = Battle::new(&mut crowd).unwrap();
        battle.populate(&mut crowd, &ground, 100, 3).unwrap();
        Self { battle, crowd, ground }
    }

    fn advance(&mut self) {
        let mut step = Step::new();
        self.battle.direct(&mut self.crowd, DT).unwrap();
        self.crowd.update(DT, &mut step).unwrap();
        self.battle.react(&mut self.crowd, &step, &self.ground, DT).unwrap();
    }

    /// A point in the space of one of a unit's sockets.
    fn point(&self, unit: usize, socket: &str, at: Vec3) -> Vec3 {
        let character = self.crowd.character(self.battle.units[unit].id).unwrap();
        let socket = self.crowd.library().socket(character.kind(), socket).unwrap();
        character.socket(socket).unwrap().transform_point3(at)
    }

    fn position(&self, unit: usize, socket: &str) -> Vec3 {
        self.point(unit, socket, Vec3::ZERO)
    }
}

#[test]
fn the_armies_number_exactly_what_was_asked_for() {
    for count in [0, 1, 2, 29, 30, 31, 200, 5_000, 100_001] {
        let armies = Armies::deploy(count, &mut Random::new(0));
        assert_eq!(armies.squads.iter().map(|squad| squad.members.len()).sum::<usize>(), count);
    }
}

/// Loading the monsters is the slow part, so one battle serves for all three.
#[test]
fn hands_grip_rifles_riders_keep_their_seats_and_officers_get_up() {
    let mut field = Field::new();
    field.battle.units.iter_mut().for_each(|unit| unit.health = 1e6);
    assert_riders_ride(&mut field);
    assert_rifles_are_gripped(&mut field);
    for push in [Vec3::Z, Vec3::NEG_Z, Vec3::X] {
        assert_an_officer_gets_up(&mut field, push * 5.0);
    }
}

fn assert_riders_ride(field: &mut Field) {
    let rider = field.battle.riders[0];
    let mount = field.battle.units[rider].mount.unwrap();
    for _ in 0..60 {
        field.advance();
        assert!(field.position(rider, "pelvis").distance(field.position(mount, "saddle")) < 0.2);
    }
    field.battle.units[mount].health = 0.0;
    (0..90).for_each(|_| field.advance());
    let thrown = field.crowd.character(field.battle.units[rider].id).unwrap();
    assert_eq!(field.crowd.attachment(thrown.id()).unwrap(), None);
    assert_eq!(thrown.placement().position.y, 0.0);
}

fn assert_rifles_are_gripped(field: &mut Field) {
    let mut gripping = 0;
    for _ in 0..20 {
        field.advance();
        for (index, unit) in field.battle.units.iter().enumerate() {
            let is_rifleman = unit.unit_type == UnitType::Infantry && unit.weapon == Weapon::Rifle;
            if is_rifleman && field.crowd.character(unit.id).unwrap().trace().steps[0].weight == 1.0
            {
                // This is the `light` hold of the infantry's recipe.
                let grip = field.point(index, "hand_r", Vec3::new(0.085, 0.03, 0.21));
                gripping += usize::from(field.position(index, "hand_l").distance(grip) < 1e-3);
            }
        }
    }
    assert!(gripping > 100, "{gripping}");
}

fn assert_an_officer_gets_up(field: &mut Field, push: Vec3) {
    let Field { battle, crowd, .. } = field;
    let is_standing =
        |unit: &&super::Unit| unit.unit_type == UnitType::Officer && unit.ragdoll.is_none();
    let index = battle.units.iter().position(|unit| is_standing(&unit)).unwrap();
    let (unit, behaviour) =
        (&mut battle.units[index], &battle.unit_kinds[UnitType::Officer as usize].behaviour);
    let impact = Impact { damage: 0.0, body_part: BodyPart::Chest, point: Vec3::ZERO, push };
    behaviour.on_hit(unit, &impact, &mut crowd.character_mut(unit.id).unwrap()).unwrap();
    // Nothing else is to knock it down meanwhile.
    battle.units.iter_mut().for_each(|unit| unit.until_action = 10.0);
    battle.units.iter_mut().for_each(|unit| unit.until_think = unit.until_think.max(4.5));

    let mut heads = vec![field.position(index, "head")];
    for _ in 0..255 {
        field.advance();
        heads.push(field.position(index, "head"));
    }
    let fastest =
        |heads: &[Vec3]| heads.windows(2).map(|own| own[0].distance(own[1])).fold(0.0, f32::max);
    // The graph takes over from the ragdoll after 132 updates.
    assert!(fastest(&heads) < 0.2 && fastest(&heads[125..136]) < 0.02, "{heads:?}");
    assert!((0.0..0.5).contains(&heads[125].y) && heads[255].y > 1.4, "{heads:?}");
}
