//! One character, driven by name.

use throng::cpu::Poser;
use throng::glam::Affine3A;
use throng::program::Program;
use throng::trace::Trace;
use throng::*;

use super::model;

pub struct Solo {
    pub crowd: Crowd,
    pub kind: Kind,
    pub id: CharacterId,
    pub step: Step,
    /// Where its root motion has carried it.
    pub placement: Placement,
    /// The kind and name of each event since the log was last read.
    log: Vec<(EventKind, String)>,
}

/// Adds a blueprint for the tests' model. The text needs no `format`, and starts on line 2.
pub fn add(crowd: &mut Crowd, text: &str) -> Result<Kind> {
    crate::support::crowds::add(crowd, text, model())
}

impl Solo {
    #[track_caller]
    pub fn new(text: &str) -> Self {
        Self::spawned(text, |_, _, spawn| spawn)
    }

    #[track_caller]
    pub fn seeded(text: &str, seed: u64) -> Self {
        Self::spawned(text, |_, _, spawn| spawn.seed(seed))
    }

    #[track_caller]
    pub fn spawned(text: &str, how: impl FnOnce(&Library, Kind, Spawn) -> Spawn) -> Self {
        let mut crowd = Crowd::new();
        let kind = add(&mut crowd, text).unwrap_or_else(|error| panic!("{error}"));
        let spawn = how(crowd.library(), kind, Spawn::at(Placement::IDENTITY));
        Self::of(crowd, kind, spawn)
    }

    pub fn of(mut crowd: Crowd, kind: Kind, spawn: Spawn) -> Self {
        let id = crowd.spawn(kind, spawn).unwrap();
        Self { crowd, kind, id, step: Step::new(), placement: Placement::IDENTITY, log: Vec::new() }
    }

    /// Replaces it with a new character, which is quicker than compiling again.
    pub fn respawn(&mut self, seed: u64) -> &mut Self {
        self.crowd.despawn(self.id).unwrap();
        self.step(0.0).log.clear();
        self.id = self.crowd.spawn(self.kind, Spawn::at(Placement::IDENTITY).seed(seed)).unwrap();
        self.placement = Placement::IDENTITY;
        self
    }

    pub fn character(&self) -> Character<'_> {
        self.crowd.character(self.id).unwrap()
    }

    pub fn character_mut(&mut self) -> CharacterMut<'_> {
        self.crowd.character_mut(self.id).unwrap()
    }

    pub fn variable<T: VariableValue>(&self, name: &str) -> Variable<T> {
        self.crowd.library().variable(self.kind, name).unwrap()
    }

    pub fn set<T: Value>(&mut self, name: &str, value: T) -> &mut Self {
        let variable = self.variable(name);
        self.character_mut().set(variable, value).unwrap();
        self
    }

    pub fn set_tag(&mut self, name: &str, tag: &str) -> &mut Self {
        self.set(name, self.crowd.library().tag(self.kind, tag).unwrap())
    }

    pub fn get<T: Value>(&self, name: &str) -> T {
        self.character().get(self.variable(name)).unwrap()
    }

    pub fn fire(&mut self, trigger: &str) -> &mut Self {
        let trigger = self.variable(trigger);
        self.character_mut().fire(trigger).unwrap();
        self
    }

    pub fn montage(&self, name: &str) -> Montage {
        self.crowd.library().montage(self.kind, name).unwrap()
    }

    pub fn request(&mut self, name: &str, terms: impl FnOnce(Request) -> Request) -> RequestId {
        let request = terms(Request::new(self.montage(name)));
        self.character_mut().play(request).unwrap()
    }

    pub fn play(&mut self, name: &str) -> &mut Self {
        self.request(name, |request| request);
        self
    }

    pub fn stop(&mut self, name: &str) -> &mut Self {
        let montage = self.montage(name);
        self.character_mut().stop(montage).unwrap();
        self
    }

    pub fn is_playing(&self, name: &str) -> bool {
        self.character().is_playing(self.montage(name)).unwrap()
    }

    pub fn step(&mut self, dt: f32) -> &mut Self {
        self.crowd.update(dt, &mut self.step).unwrap();
        self.log.extend(self.step.events().map(|event| (event.kind, event.name.to_owned())));
        self.placement =
            self.step.root_motions().fold(self.placement, |at, (_, motion)| motion.apply(at));
        self
    }

    /// Takes steps of a hundredth of a second.
    pub fn run(&mut self, seconds: f32) -> &mut Self {
        (0..(seconds * 100.0).round() as u32).fold(self, |solo, _| solo.step(0.01))
    }

    /// The names of the events of one kind since the log was last read.
    pub fn heard(&mut self, kind: EventKind) -> Vec<String> {
        self.log.drain(..).filter(|event| event.0 == kind).map(|event| event.1).collect()
    }

    /// Each event since the log was last read, as `kind name`.
    pub fn events(&mut self) -> Vec<String> {
        self.log.drain(..).map(|(kind, name)| format!("{} {name}", kind.as_str())).collect()
    }

    /// The first event of one kind in the last step.
    #[track_caller]
    pub fn event(&self, kind: EventKind) -> Event<'_> {
        self.step
            .events()
            .find(|event| event.kind == kind)
            .expect("the last step had such an event")
    }

    pub fn trace(&self) -> Trace<'_> {
        self.character().trace()
    }

    pub fn clips(&self) -> Vec<&str> {
        self.trace().clips.iter().map(|clip| clip.clip).collect()
    }

    pub fn weight(&self, clip: &str) -> f32 {
        self.trace().clips.iter().filter(|own| own.clip == clip).map(|own| own.weight).sum()
    }

    #[track_caller]
    pub fn time(&self, clip: &str) -> f64 {
        self.trace().clips.iter().rfind(|own| own.clip == clip).expect("the clip is playing").time
    }

    /// The state of its outermost machine.
    pub fn state(&self) -> &str {
        self.trace().states[0].state
    }

    pub fn curve(&self, name: &str) -> f32 {
        self.character().curve(self.crowd.library().curve(self.kind, name).unwrap()).unwrap()
    }

    fn written(&self) -> Program {
        let mut program = Program::new();
        self.character().write_program(&mut program).unwrap();
        program
    }

    /// Its pose program as text.
    pub fn program(&self) -> String {
        self.written().display(self.crowd.library().asset(self.kind).unwrap()).to_string()
    }

    /// A joint's matrix in model space.
    pub fn joint(&self, name: &str) -> Affine3A {
        let asset = self.crowd.library().asset(self.kind).unwrap();
        let joint = asset.rig().find(name).unwrap();
        Poser::new().joints(asset, &self.written(), Placement::IDENTITY, None, &[joint]).unwrap()[0]
    }

    /// How far a joint is lifted above its parent.
    pub fn lift(&self, name: &str) -> f32 {
        let rig = self.crowd.library().asset(self.kind).unwrap().rig();
        let parent = rig.joint(rig.find(name).unwrap()).unwrap().parent.unwrap();
        (self.joint(rig.joint(parent).unwrap().name).inverse() * self.joint(name)).translation.y
    }

    /// Checks the lifts of legs, spine, chest and arm.
    #[track_caller]
    pub fn assert_lifts(&self, expected: [f32; 4]) {
        let found = ["legs", "spine", "chest", "arm"].map(|joint| self.lift(joint));
        let is_near =
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 5e-3);
        assert!(is_near, "lifts are {found:?}, not {expected:?}, from\n{}", self.program());
    }
}
