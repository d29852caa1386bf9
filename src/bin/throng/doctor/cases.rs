//! The frames that are checked: one for each instruction, and some that mix them.

use std::sync::Arc;

use throng::asset::{ClipId, JointDetail, Space};
use throng::cpu::{Moments, Poser};
use throng::glam::Vec3;
use throng::program::{
    Blend, BlendMode, Footing, Frame, Ground, InertialOffsets, Instance, Plane, Program,
    ProgramBuilder, Reach, Sample,
};
use throng::support::hills;
use throng::support::random::Random;
use throng::{Placement, Result, Transform};

use super::rig::TestRig;

/// Enough to fill several workgroups, and to leave the last one part empty.
const CHARACTERS: u32 = 17;
/// Makes a rig with more joints than a workgroup has threads.
const EXTRA_JOINTS: usize = 250;

pub struct Case {
    pub name: &'static str,
    pub frame: Frame,
}

/// Adds instructions to a program that has one pose on its stack.
type Write = fn(&mut Writer, &mut ProgramBuilder);

const INSTRUCTIONS: [(&str, Write); 13] = [
    ("sample", |_, _| {}),
    ("mix", Writer::mix),
    ("step keys and scale", Writer::irregular),
    ("masked override", |it, pose| it.cover(pose, Space::Local)),
    ("additive", |it, pose| it.add(pose, it.rig.local_additive, Space::Local)),
    ("morph", |it, pose| pose.morph(0, it.random.range(-1.0..2.0))),
    ("pose stack", Writer::stack),
    ("mesh space", Writer::mesh_space),
    ("inertialize", |it, pose| pose.inertialize(&it.offsets, it.random.range(0.0..0.25))),
    ("turn", Writer::turn),
    ("override joint", Writer::override_joint),
    ("feet", Writer::feet),
    ("reach", Writer::reach),
];

/// How many of [`INSTRUCTIONS`], from the start, the leanest kernel can run.
const BASIC: usize = 6;
/// The index of the case that has every instruction.
pub const MIXED: usize = BASIC;

/// Each instruction alone, and all of them together. The mix comes before the optional
/// instructions, so that they share its kernel and do not each compile one.
pub fn all() -> Result<Vec<Case>> {
    let (mut usual, mut large) = (Writer::new(0)?, Writer::new(EXTRA_JOINTS)?);
    let everything: Write = |it, pose| INSTRUCTIONS.iter().for_each(|(_, write)| write(it, pose));
    let mut cases = Vec::new();
    for (name, write) in INSTRUCTIONS {
        cases.push(Case { name, frame: usual.frame(write, &[JointDetail::Full])? });
    }
    let details = [JointDetail::Full, JointDetail::Medium, JointDetail::Low];
    cases.insert(
        MIXED,
        Case { name: "all, at each detail", frame: usual.frame(everything, &details)? },
    );
    cases.push(Case { name: "all, on a large rig", frame: large.frame(everything, &details)? });
    Ok(cases)
}

/// Writes programs with random clips, times and weights.
struct Writer {
    rig: TestRig,
    offsets: Arc<InertialOffsets>,
    random: Random,
}

impl Writer {
    fn new(extra_joints: usize) -> Result<Self> {
        let rig = TestRig::new(extra_joints)?;
        let moments = |clip: ClipId| -> Result<[Program; 2]> {
            let mut programs = [Program::new(), Program::new()];
            for (program, time) in programs.iter_mut().zip([0.4, 0.4 + Moments::AHEAD]) {
                let mut pose = program.begin(&rig.asset);
                pose.sample(&[Sample::new(clip, time, 1.0)]);
                pose.finish()?;
            }
            Ok(programs)
        };
        let programs = [moments(rig.clips[0])?, moments(rig.clips[1])?];
        let [old, new] = programs.each_ref().map(|[now, ahead]| Moments { now, ahead });
        let mut offsets = InertialOffsets::default();
        Poser::new().capture(&rig.asset, old, new, 0.3, &mut offsets)?;
        Ok(Self { rig, offsets: Arc::new(offsets), random: Random::new(0) })
    }

    fn frame(&mut self, write: Write, details: &[JointDetail]) -> Result<Frame> {
        let (asset, ground) = (self.rig.asset.clone(), Arc::new(hills::generate(10.0, 2.0)?));
        let (mut frame, mut program) = (Frame::new(), Program::new());
        frame.set_ground(Some(ground.clone()));
        let batch = &mut frame.begin(std::slice::from_ref(&asset), 1)[0];
        for (slot, &detail) in (0..CHARACTERS).zip(details.iter().cycle()) {
            let mut pose = program.begin(&asset);
            pose.sample(&[self.sample()]);
            write(self, &mut pose);
            pose.finish()?;
            let (mut instance, at) = (Instance::new(slot, 0), self.random.vector(8.0));
            instance.placement = Placement::new(at.with_y(ground.height_at(at.x, at.z)), at.y);
            instance.detail = detail;
            batch.push(&instance, &program)?;
        }
        Ok(frame)
    }

    fn sample(&mut self) -> Sample {
        let clip = self.random.pick(&self.rig.clips);
        Sample::new(clip, self.random.unit(), self.random.range(0.1..1.0))
    }

    fn blend(&mut self, mode: BlendMode) -> Blend {
        Blend::new(mode, self.random.range(0.3..0.9))
    }

    fn mix(&mut self, pose: &mut ProgramBuilder) {
        pose.sample(&[(); 5].map(|()| self.sample()));
        pose.blend(self.blend(BlendMode::Override));
    }

    fn irregular(&mut self, pose: &mut ProgramBuilder) {
        pose.sample(&[Sample::new(self.rig.irregular, self.random.unit(), 1.0)]);
        pose.blend(self.blend(BlendMode::Override));
    }

    fn cover(&mut self, pose: &mut ProgramBuilder, space: Space) {
        pose.sample(&[self.sample()]);
        pose.blend(self.blend(BlendMode::Override).with_mask(self.rig.mask).with_space(space));
    }

    fn add(&mut self, pose: &mut ProgramBuilder, clip: ClipId, space: Space) {
        pose.sample(&[Sample::new(clip, self.random.unit(), 1.0)]);
        pose.blend(self.blend(BlendMode::Additive).with_space(space));
    }

    fn mesh_space(&mut self, pose: &mut ProgramBuilder) {
        self.cover(pose, Space::Mesh);
        self.add(pose, self.rig.mesh_additive, Space::Mesh);
    }

    /// Fills the stack, with the rest pose, a copy and the identity among its entries.
    fn stack(&mut self, pose: &mut ProgramBuilder) {
        pose.rest();
        pose.copy(0);
        (0..4).for_each(|_| pose.sample(&[self.sample()]));
        pose.identity();
        pose.blend(self.blend(BlendMode::Additive));
        (0..6).for_each(|_| pose.blend(self.blend(BlendMode::Override)));
    }

    fn turn(&mut self, pose: &mut ProgramBuilder) {
        let Self { rig, random, .. } = self;
        pose.turn(&[(); 3].map(|()| (random.pick(&rig.joints), random.rotation(1.0))));
    }

    fn override_joint(&mut self, pose: &mut ProgramBuilder) {
        for space in [Space::Local, Space::Mesh] {
            let mut target = Transform::from_translation(self.random.vector(0.3));
            target.rotation = self.random.rotation(1.0);
            // The first joints are left alone, so that the legs still reach the ground.
            let joint = self.random.pick(&self.rig.joints[20..]);
            pose.override_joint(joint, target, space, self.random.range(0.3..1.0));
        }
        let Self { rig, random, .. } = self;
        let arm = rig.arms[0].1.map(|joint| {
            let mut target = Transform::from_translation(random.vector(0.3));
            target.rotation = random.rotation(1.0);
            (joint, target, random.range(0.3..1.0))
        });
        pose.override_joints(&arm);
    }

    /// One arm reaches for a point of the world, and the other for a point on the first one's hand.
    fn reach(&mut self, pose: &mut ProgramBuilder) {
        let Self { rig, random, .. } = self;
        let [(first, [.., hand]), (second, _)] = &rig.arms;
        let in_world = Reach::to(random.vector(8.0));
        for (arm, mut reach) in [(first, in_world), (second, Reach::on(*hand, random.vector(0.3)))]
        {
            reach.rotation = random.chance(0.5).then(|| random.rotation(1.0));
            reach.weight = random.range(0.5..1.5);
            pose.reach(arm, reach);
        }
    }

    fn feet(&mut self, pose: &mut ProgramBuilder) {
        let random = &mut self.random;
        let plane = |()| Plane { point: random.vector(0.1), normal: Vec3::Y + random.vector(0.2) };
        let planes = [(); 2].map(plane);
        let mut footing =
            Footing::on(random.pick(&[Ground::Flat, Ground::Field, Ground::Planes(&planes)]));
        footing.stride_scale = random.pick(&[1.0, 0.7, 1.3]);
        pose.plant_feet(self.rig.legs, footing);
    }
}
