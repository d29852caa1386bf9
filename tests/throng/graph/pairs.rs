//! Paired moves.

use throng::blueprint::{Blueprint, Source};
use throng::{
    CharacterId, CharacterMut, Crowd, Error, EventKind, Kind, Montage, Request, Spawn, Step,
};

use super::*;

const FIGHTER: &str = "format = 1
    layers = [{ pose = 'A' }, { slot = 'body' }, { slot = 'arms', weight = 0.5 }]
    variables = { health = 1.0, dead = false, armored = false, grips = true }
    event_graph.update = ['dead = health <= 0']
    clips.D.notifies = [{ name = 'bite', at = 0.55 }]
    [montages]
    grab = { clip = 'D', slot = 'body', while = 'grips', blend_out = 0.1 }
    held = { clip = 'B', slot = 'body', blocked_by = 'armored' }
    wave = { clip = 'E', slot = 'arms' }
    dodge = { clip = 'C', slot = 'body', priority = 1 }
    die = { clip = 'E', slot = 'body', priority = 9, when = 'dead' }";

fn source(text: &str) -> Source {
    Source::new("fighter", Blueprint::parse(text, "test.toml").unwrap(), model()).unwrap()
}

struct Brawl {
    crowd: Crowd,
    kind: Kind,
    ids: Vec<CharacterId>,
    step: Step,
}

impl Brawl {
    fn new(count: u64, period: u32) -> Self {
        let mut crowd = Crowd::new();
        let kind = crowd.add(source(FIGHTER)).unwrap();
        let spawn =
            |seed| crowd.spawn(kind, Spawn::default().seed(seed).update_period(period)).unwrap();
        let ids = (0..count).map(spawn).collect();
        let mut brawl = Self { crowd, kind, ids, step: Step::new() };
        brawl.run(3);
        brawl
    }

    /// The first has held the second for 0.5 s.
    fn grappling(period: u32) -> Self {
        let mut brawl = Self::new(3, period);
        assert_eq!(
            brawl.pair(0, 1).run(5),
            ["0 montage_started grab D", "1 montage_started held B"]
        );
        brawl
    }

    fn montage(&self, name: &str) -> Montage {
        self.crowd.library().montage(self.kind, name).unwrap()
    }

    fn pair(&mut self, attacker: usize, victim: usize) -> &mut Self {
        let (grab, held) = (self.montage("grab"), self.montage("held"));
        self.crowd.play_paired((self.ids[attacker], grab), (self.ids[victim], held)).unwrap();
        self
    }

    fn one(&mut self, index: usize) -> CharacterMut<'_> {
        self.crowd.character_mut(self.ids[index]).unwrap()
    }

    fn play(&mut self, index: usize, name: &str) -> &mut Self {
        let montage = self.montage(name);
        self.one(index).play(montage).unwrap();
        self
    }

    fn set<T: throng::Value>(&mut self, index: usize, name: &str, value: T) -> &mut Self {
        let variable = self.crowd.library().variable(self.kind, name).unwrap();
        self.one(index).set(variable, value).unwrap();
        self
    }

    /// The events of so many steps of 0.1 s, sorted within each.
    fn run(&mut self, steps: u32) -> Vec<String> {
        let mut events = Vec::new();
        for _ in 0..steps {
            self.crowd.update(0.1, &mut self.step).unwrap();
            let first = events.len();
            events.extend(self.step.events().map(|own| {
                format!(
                    "{} {} {} {}",
                    own.character.index(),
                    own.kind.as_str(),
                    own.name,
                    own.detail
                )
                .trim()
                .to_owned()
            }));
            events[first..].sort();
        }
        events
    }
}

#[test]
fn both_start_in_one_update_and_each_plays_to_its_own_end() {
    for period in [1, 16] {
        let events = Brawl::grappling(period).run(20);
        assert_eq!(events, ["0 notify bite D", "0 montage_ended grab", "1 montage_ended held"]);
    }
}

#[test]
fn neither_starts_if_one_is_refused_and_nothing_is_interrupted_for_it() {
    let mut brawl = Brawl::new(2, 16);
    brawl.play(0, "held").run(1);
    let events = brawl.set(1, "armored", true).pair(0, 1).run(1);
    assert_eq!(events, ["0 request_refused grab partner", "1 request_refused held blocked"]);
    assert!(
        brawl.crowd.character(brawl.ids[0]).unwrap().is_playing(brawl.montage("held")).unwrap()
    );

    // The event graph kills the victim in this very update.
    let events = Brawl::new(2, 1).pair(0, 1).set(1, "health", 0.0).run(1);
    assert_eq!(
        events,
        [
            "0 request_refused grab partner",
            "1 montage_started die E",
            "1 request_refused held outranked"
        ]
    );

    let mut brawl = Brawl::new(2, 1);
    let victim = brawl.pair(0, 1).ids[1];
    brawl.crowd.despawn(victim).unwrap();
    assert_eq!(brawl.run(1), ["0 request_refused grab partner", "1 request_refused held stopped"]);
}

#[test]
fn whatever_cuts_one_short_interrupts_the_other_in_the_same_update() {
    type Cut = fn(&mut Brawl);
    let cuts: [(Cut, &[&str]); 5] = [
        (
            |brawl| _ = brawl.play(1, "dodge"),
            &["1 montage_interrupted held dodge", "1 montage_started dodge C"],
        ),
        (
            |brawl| _ = brawl.set(1, "armored", true).set(1, "health", 0.0),
            &["1 montage_interrupted held die", "1 montage_started die E"],
        ),
        (|brawl| brawl.crowd.despawn(brawl.ids[1]).unwrap(), &["1 montage_interrupted held"]),
        (
            |brawl| {
                let held = brawl.montage("held");
                brawl.one(1).stop(held).unwrap();
            },
            &["1 montage_interrupted held"],
        ),
        (
            |brawl| {
                let without = source(&FIGHTER.replace("held =", "caught ="));
                brawl.crowd.reload(brawl.kind, without).unwrap();
            },
            &["1 montage_interrupted held"],
        ),
    ];
    for period in [1, 16] {
        for (cut, own) in cuts {
            let mut brawl = Brawl::grappling(period);
            cut(&mut brawl);
            // The bite is due in this update, and fires only as that of a montage on its way out.
            let mut events = brawl.run(1);
            assert!(brawl.step.events().all(|own| own.kind != EventKind::Notify || own.fading_out));
            events.retain(|event| !event.contains("notify"));
            assert_eq!(events, [&["0 montage_interrupted grab partner"], own].concat());
        }
        let events = Brawl::grappling(period).set(0, "grips", false).run(1);
        assert_eq!(events, ["0 montage_ended grab", "1 montage_interrupted held partner"]);
        let events = Brawl::grappling(period).play(1, "wave").run(1);
        assert_eq!(events, ["0 notify bite D", "1 montage_started wave E"]);
    }
}

#[test]
fn a_new_pair_that_takes_one_half_frees_the_other() {
    let mut events = Brawl::grappling(4).pair(2, 1).run(1);
    events.retain(|event| !event.contains("notify"));
    let expected = [
        "0 montage_interrupted grab partner",
        "1 montage_interrupted held held",
        "1 montage_started held B",
        "2 montage_started grab D",
    ];
    assert_eq!(events, expected);
}

#[test]
fn of_pairs_that_want_one_victim_the_best_that_can_start_does() {
    let expected = [
        "0 request_refused grab partner",
        "1 montage_started grab D",
        "2 request_refused grab blocked",
        "3 montage_started held B",
        "3 request_refused held outranked",
        "3 request_refused held partner",
    ];
    for order in [[0, 1, 2, 1], [2, 1, 0, 0]] {
        let mut brawl = Brawl::new(4, 1);
        brawl.set(2, "grips", false);
        for attacker in order {
            let grab = Request::new(brawl.montage("grab")).priority(attacker as i16);
            let held = brawl.montage("held");
            brawl.crowd.play_paired((brawl.ids[3], held), (brawl.ids[attacker], grab)).unwrap();
        }
        assert_eq!(brawl.run(1), expected);
    }
}

#[test]
fn pairs_outlast_snapshots_and_reloads() {
    let (mut brawl, mut other) = (Brawl::new(3, 8), Brawl::new(3, 1));
    brawl.set(1, "armored", true).pair(0, 1);
    other.crowd.restore(&brawl.crowd.snapshot()).unwrap();
    other.crowd.reload(other.kind, source(FIGHTER)).unwrap();
    assert_eq!(other.run(1), ["0 request_refused grab partner", "1 request_refused held blocked"]);

    let snapshot = Brawl::grappling(8).crowd.snapshot();
    other.crowd.restore(&snapshot).unwrap();
    assert_eq!(other.crowd.snapshot(), snapshot);
    other.crowd.reload(other.kind, source(FIGHTER)).unwrap();
    assert!(other.play(0, "dodge").run(1).contains(&"1 montage_interrupted held partner".into()));
}

#[test]
fn a_checkpoint_brings_a_pair_back() {
    let (mut brawl, mut checkpoint) = (Brawl::grappling(8), throng::Checkpoint::new());
    brawl.crowd.save_checkpoint(&mut checkpoint);
    brawl.run(30);
    brawl.crowd.restore_checkpoint(&checkpoint).unwrap();
    assert!(brawl.play(0, "dodge").run(1).contains(&"1 montage_interrupted held partner".into()));
}

#[test]
fn a_bad_call_asks_neither() {
    let mut brawl = Brawl::new(3, 1);
    let (ids, grab) = (brawl.ids.clone(), brawl.montage("grab"));
    brawl.crowd.despawn(ids[2]).unwrap();
    let mut pair = |other: usize, speed| {
        brawl.crowd.play_paired((ids[0], grab), (ids[other], Request::new(grab).speed(speed)))
    };
    assert!(matches!(pair(0, 1.0), Err(Error::Argument(_))));
    assert!(matches!(pair(1, f32::NAN), Err(Error::Argument(_))));
    assert!(matches!(pair(2, 1.0), Err(Error::StaleHandle)));
    assert_eq!(brawl.run(1), [""; 0]);
}

#[test]
fn in_a_random_brawl_no_half_starts_or_is_cut_short_alone_on_any_number_of_threads() {
    let brawl = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let (mut brawl, mut random) =
                (Brawl::new(300, 6), throng::support::random::Random::new(1));
            let (mut pairs, mut log, mut counts) = (Vec::new(), Vec::new(), [0; 3]);
            for _ in 0..40 {
                for _ in 0..40 {
                    let [a, b] = [(); 2].map(|()| random.below(300));
                    let halves = [(a, "grab"), (b, "held")]
                        .map(|(own, name)| (brawl.ids[own], brawl.montage(name)));
                    match random.below(6) {
                        0 => _ = brawl.play(a, "dodge"),
                        1 => _ = brawl.set(a, "health", f32::from(b % 2 == 0)),
                        2 => _ = brawl.set(a, "armored", b % 2 == 0),
                        _ => pairs.extend(brawl.crowd.play_paired(halves[0], halves[1])),
                    }
                }
                log.extend(brawl.run(1));
                pairs.retain(|pair| {
                    let has = |kind| {
                        pair.map(|id| {
                            brawl
                                .step
                                .events()
                                .any(|own| own.request == Some(id) && own.kind == kind)
                        })
                    };
                    let kinds = [
                        EventKind::MontageStarted,
                        EventKind::RequestRefused,
                        EventKind::MontageInterrupted,
                    ];
                    for (kind, count) in kinds.into_iter().zip(&mut counts) {
                        assert_eq!(has(kind)[0], has(kind)[1], "{kind:?}");
                        *count += usize::from(has(kind)[0]);
                    }
                    [EventKind::MontageEnded, kinds[1], kinds[2]].map(has) == [[false; 2]; 3]
                });
            }
            assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
            (log, brawl.crowd.snapshot())
        })
    };
    assert!(brawl(1) == brawl(3));
}
