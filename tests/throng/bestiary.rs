//! The built-in monsters have the figures that they are meant to, and nothing in them is padding.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use throng::blueprint::{AnimationUse, KindInfo, Node, VariableType};
use throng::glam::Vec3;
use throng::{CharacterId, Crowd, Kind, Placement, Spawn, Step, bestiary};

/// Baking is the slow part, so the tests share one crowd.
fn monsters() -> MutexGuard<'static, (Crowd, [Kind; 6])> {
    static MONSTERS: LazyLock<Mutex<(Crowd, [Kind; 6])>> = LazyLock::new(|| {
        let mut crowd = Crowd::new();
        let kinds = std::array::from_fn(|i| {
            crowd.add(bestiary::source(bestiary::NAMES[i]).unwrap()).unwrap()
        });
        Mutex::new((crowd, kinds))
    });
    MONSTERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn count(info: &KindInfo, test: impl Fn(&AnimationUse) -> bool) -> usize {
    info.animations.iter().filter(|animation| test(animation)).count()
}

fn additive_percent(info: &KindInfo) -> f32 {
    (100.0 * count(info, |a| a.additive) as f32 / info.animations.len() as f32).round()
}

#[test]
fn every_monster_is_of_a_real_size_and_loads_without_a_warning() {
    let (crowd, kinds) = &*monsters();
    for &kind in kinds {
        let (info, asset) =
            (crowd.library().info(kind).unwrap(), crowd.library().asset(kind).unwrap());
        let name = &info.name;
        assert_eq!(info.warnings, [], "{name}");
        assert!(asset.rig().len() >= 20 && info.animations.len() >= 20, "{name}");
        assert!(info.layers.len() >= 6 && !info.blend_spaces.is_empty(), "{name}");
        assert!(info.variants.len() >= 2, "{name}");
        assert_eq!(count(info, |a| a.clips.is_empty()), 0, "{name} has unused animations");
        let single = count(info, |animation| animation.layers.len() == 1);
        assert!(100 * single >= 97 * info.animations.len(), "{name}: {single} serve one layer");
        let model = bestiary::source(name).unwrap().model;
        assert!(
            model.meshes.iter().map(|mesh| mesh.positions.len()).sum::<usize>() >= 2000,
            "{name}"
        );
    }
}

#[test]
fn each_monster_has_its_own_figures() {
    let (crowd, kinds) = &*monsters();
    let joints = |kind: usize| crowd.library().asset(kinds[kind]).unwrap().rig().len();
    let [infantry, _, charger, flyer, corrupted, _] =
        kinds.map(|kind| crowd.library().info(kind).unwrap());
    assert_eq!((joints(0), joints(1)), (67, 112));

    let references = infantry.blueprint.nodes.values().map(|node| match node {
        Node::BlendSpace(space) => space.samples.len(),
        _ => 0,
    });
    assert_eq!((infantry.layers.len(), infantry.blend_spaces.len()), (17, 41));
    assert_eq!((infantry.animations.len(), references.sum::<usize>()), (339, 302));
    assert_eq!(count(infantry, |a| a.one_off && !a.blend_sample), 135);
    assert_eq!(count(infantry, |a| a.blend_sample && !a.one_off), 202);
    assert_eq!(additive_percent(infantry), 4.0);

    assert_eq!(additive_percent(charger), 28.0);
    assert_eq!(
        (flyer.layers.len(), flyer.animations.len(), additive_percent(flyer)),
        (12, 50, 36.0)
    );
    assert_eq!((corrupted.layers.len(), corrupted.animations.len()), (6, 263));
}

#[test]
fn an_unknown_monster_is_refused_with_the_names_of_the_known() {
    let message = bestiary::glb("goblin").unwrap_err().to_string();
    assert!(message.contains("goblin") && message.contains("corrupted"), "{message}");
}

/// A linear congruential generator, which gives numbers from 0 to 1.
struct Dice(u64);

impl Dice {
    fn roll(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[(self.roll() * choices.len() as f32) as usize]
    }
}

/// Sets one of the variables that a game sets, or asks for a montage.
fn meddle(
    crowd: &mut Crowd,
    id: CharacterId,
    info: &KindInfo,
    dice: &mut Dice,
) -> throng::Result<()> {
    let (kind, library) = (crowd.character(id)?.kind(), crowd.library());
    if dice.roll() < 0.12 {
        let montage = dice.pick(&info.montages);
        let (handle, stops) = (library.montage(kind, &montage.name)?, montage.endless);
        let mut character = crowd.character_mut(id)?;
        return if stops { character.stop(handle) } else { character.play(handle).map(drop) };
    }
    let variable = dice.pick(&info.variables);
    let name = variable.name.as_str();
    let number = match name {
        "speed" => (dice.roll() * 11.0 - 4.0).clamp(-1.0, 7.0),
        "climb" => dice.roll() * 24.0 - 16.0,
        _ if name.contains("_leg_") || name.contains("_armour_") => dice.roll(),
        _ if name.ends_with("direction") || name == "turn" => dice.roll() * 360.0 - 180.0,
        _ => dice.roll() * 120.0 - 60.0,
    };
    macro_rules! set {
        ($value:expr) => {{
            let (handle, value) = (library.variable(kind, name)?, $value);
            crowd.character_mut(id)?.set(handle, value)
        }};
    }
    match variable.ty {
        _ if variable.derived => Ok(()),
        VariableType::Float => set!(if dice.roll() < 0.25 { 0.0 } else { number }),
        VariableType::Int => set!(number as i32),
        VariableType::Bool => set!(dice.roll() < if name == "dead" { 0.15 } else { 0.35 }),
        VariableType::Vector if name == "normal" => {
            set!(Vec3::new(dice.roll() - 0.5, 0.8, number / 90.0))
        }
        VariableType::Vector => set!(Vec3::new(0.0, number / 6.0, dice.roll() * 22.0)),
        VariableType::Tag => set!(library.tag(kind, dice.pick(&variable.tags).as_str())?),
        _ => {
            let trigger = library.variable(kind, name)?;
            crowd.character_mut(id)?.fire(trigger)
        }
    }
}

#[test]
fn every_clip_layer_and_blend_space_shows_in_play() {
    let (crowd, kinds) = &mut *monsters();
    let (mut dice, mut step) = (Dice(7), Step::new());
    for &kind in &*kinds {
        let info = crowd.library().info(kind).unwrap().clone();
        let clips = info.animations.iter().map(|animation| &animation.name);
        let mut unseen: BTreeSet<&str> =
            clips.chain(&info.blend_spaces).map(String::as_str).collect();
        let mut unseen_layers: BTreeSet<usize> = (0..info.layers.len()).collect();
        let spawn = |seed| {
            let variant =
                crowd.library().variant(kind, dice.pick(&info.variants).as_str()).unwrap();
            crowd.spawn(kind, Spawn::at(Placement::IDENTITY).seed(seed).variant(variant)).unwrap()
        };
        let ids: Vec<_> = (0..300).map(spawn).collect();
        for _ in 0..3000 {
            for (number, &id) in ids.iter().enumerate() {
                // Some are left in peace for long enough to fidget.
                if dice.roll() < [0.8, 0.3, 0.03][number % 3] {
                    meddle(crowd, id, &info, &mut dice).unwrap();
                }
            }
            crowd.update(0.1, &mut step).unwrap();
            let played = crowd.characters().flat_map(|character| character.trace().clips);
            for clip in played.filter(|clip| clip.visible && clip.weight > 0.25) {
                unseen.remove(clip.clip);
                unseen.remove(clip.source);
                unseen_layers.remove(&clip.layer);
            }
            if unseen.is_empty() && unseen_layers.is_empty() {
                break;
            }
        }
        ids.into_iter().try_for_each(|id| crowd.despawn(id)).unwrap();
        assert_eq!((unseen, unseen_layers), Default::default(), "{}", info.name);
    }
}
