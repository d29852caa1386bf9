//! Takes an imported model all the way to a pose, as a host would.

use std::collections::HashMap;
use std::sync::Arc;

use throng::asset::{Asset, AssetBuilder, ClipId, ClipOptions, Model};
use throng::cpu::{self, SkinnedVertex};
use throng::glam::{Affine3A, Vec3};
use throng::import::Loaded;
use throng::program::{Frame, Instance, Outputs, Program, Sample};

/// A model packed with some of its clips, and with a socket on each node of its rig.
pub struct Stage {
    pub asset: Arc<Asset>,
    clips: HashMap<usize, ClipId>,
    sockets: Vec<Option<usize>>,
}

impl Stage {
    pub fn new(model: Model, animations: impl IntoIterator<Item = usize>) -> throng::Result<Self> {
        let mut builder = AssetBuilder::new(model)?;
        let mut clips = HashMap::new();
        for animation in animations {
            clips.insert(animation, builder.add_clip(animation, ClipOptions::default())?);
        }
        let mut sockets = Vec::new();
        for node in 0..builder.model().nodes.len() {
            let anchor = builder.rig().anchor(node);
            sockets
                .push(anchor.map(|(joint, offset)| builder.add_socket(joint, offset)).transpose()?);
        }
        Ok(Self { asset: builder.build()?, clips, sockets })
    }

    /// A character for each animation, or none for rest, and time on the file's axis.
    pub fn frame(&self, cases: &[(Option<usize>, f32)]) -> Frame {
        let (mut frame, mut program) = (Frame::new(), Program::default());
        let batch = &mut frame.begin(std::slice::from_ref(&self.asset), 1)[0];
        for (slot, &(animation, time)) in (0..).zip(cases) {
            let mut builder = program.begin(&self.asset);
            match animation.map(|animation| self.clips[&animation]) {
                Some(clip) => builder.sample(&[Sample::new(
                    clip,
                    time - self.asset.clip(clip).unwrap().start(),
                    1.0,
                )]),
                None => builder.rest(),
            };
            builder.finish().unwrap();
            batch.push(&Instance::new(slot, 0), &program).unwrap();
        }
        frame
    }

    pub fn posed(&self, pose: cpu::Pose) -> Posed {
        Posed {
            nodes: self
                .sockets
                .iter()
                .map(|entry| entry.map(|entry| pose.palette()[entry].into()))
                .collect(),
            vertices: pose.vertices().to_vec(),
            asset: self.asset.clone(),
            warnings: String::new(),
        }
    }

    pub fn at(&self, animation: Option<usize>, time: f32) -> Posed {
        let (frame, mut evaluator) = (self.frame(&[(animation, time)]), cpu::Evaluator::new());
        let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices()).unwrap();
        self.posed(poses.get(0).unwrap())
    }
}

pub struct Posed {
    nodes: Vec<Option<Affine3A>>,
    pub vertices: Vec<SkinnedVertex>,
    pub asset: Arc<Asset>,
    /// The importer's and the packer's, a line each.
    pub warnings: String,
}

impl Posed {
    pub fn first_clip(loaded: Loaded, time: f32) -> Self {
        let clip = (!loaded.model.animations.is_empty()).then_some(0);
        let posed = Stage::new(loaded.model, clip).unwrap().at(clip, time);
        let warnings = loaded.warnings.iter().chain(posed.asset.warnings());
        Self { warnings: warnings.map(|warning| format!("{warning}\n")).collect(), ..posed }
    }

    pub fn node(&self, node: usize) -> Affine3A {
        self.nodes[node].expect("the node is in the rig")
    }

    pub fn origin(&self, node: usize) -> Vec3 {
        self.node(node).translation.into()
    }

    pub fn vertex(&self, index: usize) -> Vec3 {
        self.vertices[index].position
    }
}

#[track_caller]
pub fn assert_near(found: Vec3, wanted: impl Into<Vec3>) {
    let wanted = wanted.into();
    assert!(found.abs_diff_eq(wanted, 2e-3), "{found} is not {wanted}");
}
