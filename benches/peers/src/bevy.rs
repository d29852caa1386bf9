//! bevy_animation as a peer, on one thread: its own systems, transform propagation, then palettes.

#[path = "../../versus/protocol.rs"]
mod protocol;
mod serve;

use std::collections::HashMap;
use std::time::Instant;

use bevy_animation::prelude::*;
use bevy_animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_math::{Affine3A, Mat4, Quat, Vec3};
use bevy_transform::prelude::*;
use protocol::{Answer, Clip, Figure, Play, Turn};
use serve::{Outcome, Peer};

/// The mask group of the joints that the upper layer leaves alone.
const LOWER_BODY: u32 = 0;

/// A graph of just the clips that a character plays, with the node of each.
type Graph = (Handle<AnimationGraph>, Vec<AnimationNodeIndex>);

struct Bevy {
    figure: Figure,
    app: App,
    clips: Vec<Handle<AnimationClip>>,
    graphs: HashMap<[Vec<usize>; 3], Graph>,
    inverse_binds: Vec<Affine3A>,
    players: Vec<Entity>,
    joints: Vec<Entity>,
    palettes: Vec<Affine3A>,
}

fn target(joint: usize) -> AnimationTargetId {
    AnimationTargetId::from_name(&Name::new(format!("j{joint}")))
}

fn animation(clip: &Clip) -> Outcome<AnimationClip> {
    let times =
        |count: usize| (0..count).map(move |key| key as f32 / (count - 1) as f32 * clip.duration);
    let mut animation = AnimationClip::default();
    for (joint, (translations, rotations)) in
        clip.translations.iter().zip(&clip.rotations).enumerate()
    {
        let keys = AnimatableKeyframeCurve::new(
            times(rotations.len()).zip(rotations.iter().map(|&key| Quat::from_array(key))),
        )?;
        animation.add_curve_to_target(
            target(joint),
            AnimatableCurve::new(animated_field!(Transform::rotation), keys),
        );
        if !translations.is_empty() {
            let keys = AnimatableKeyframeCurve::new(
                times(translations.len()).zip(translations.iter().map(|&key| Vec3::from(key))),
            )?;
            animation.add_curve_to_target(
                target(joint),
                AnimatableCurve::new(animated_field!(Transform::translation), keys),
            );
        }
    }
    Ok(animation)
}

impl Peer for Bevy {
    fn new(figure: Figure) -> Outcome<Self> {
        let mut app = App::new();
        app.add_plugins((
            TaskPoolPlugin::default(),
            AssetPlugin::default(),
            bevy_time::TimePlugin,
            TransformPlugin,
            bevy_animation::AnimationPlugin,
        ));
        let mut assets = app.world_mut().resource_mut::<Assets<AnimationClip>>();
        let clips = figure
            .clips
            .iter()
            .map(|clip| Ok(assets.add(animation(clip)?)))
            .collect::<Outcome<_>>()?;
        let inverse_binds = figure
            .joints
            .iter()
            .map(|joint| Affine3A::from_mat4(Mat4::from_cols_array(&joint.inverse_bind)))
            .collect();
        Ok(Self {
            figure,
            app,
            clips,
            inverse_binds,
            graphs: HashMap::new(),
            players: Vec::new(),
            joints: Vec::new(),
            palettes: Vec::new(),
        })
    }

    fn answer(&mut self, turn: &Turn) -> Outcome<Answer> {
        let known_graphs = self.graphs.len();
        for (character, layers) in turn.characters.iter().enumerate() {
            if character == self.players.len() {
                self.spawn();
            }
            self.cue(self.players[character], layers)?;
        }
        // A new graph is ready a frame after it is added.
        if self.graphs.len() > known_graphs {
            self.app.update();
        }
        let mut globals = self.app.world_mut().query::<&GlobalTransform>();
        self.palettes.clear();
        let start = Instant::now();
        self.app.update();
        let posed = globals.iter_many(self.app.world(), &self.joints);
        self.palettes.extend(
            posed
                .zip(self.inverse_binds.iter().cycle())
                .map(|(global, inverse_bind)| global.affine() * *inverse_bind),
        );
        let seconds = start.elapsed().as_secs_f64();

        let position = |(matrix, inverse_bind): (&Affine3A, &Affine3A)| {
            (*matrix * inverse_bind.inverse()).translation.to_array()
        };
        let checked = self.palettes.chunks(self.inverse_binds.len()).take(turn.checked);
        Ok(Answer {
            seconds,
            points: checked
                .map(|own| own.iter().zip(&self.inverse_binds).map(position).collect())
                .collect(),
        })
    }
}

impl Bevy {
    fn spawn(&mut self) {
        let (world, first) = (self.app.world_mut(), self.joints.len());
        let player = world.spawn((AnimationPlayer::default(), Transform::IDENTITY)).id();
        for (index, joint) in self.figure.joints.iter().enumerate() {
            let parent = ChildOf(joint.parent.map_or(player, |parent| self.joints[first + parent]));
            self.joints.push(
                world
                    .spawn((
                        Transform::from_translation(joint.translation.into()),
                        target(index),
                        AnimatedBy(player),
                        parent,
                    ))
                    .id(),
            );
        }
        self.players.push(player);
    }

    fn cue(&mut self, player: Entity, layers: &[Vec<Play>; 3]) -> Outcome {
        let clips =
            layers.each_ref().map(|plays| plays.iter().map(|play| play.clip).collect::<Vec<_>>());
        if !self.graphs.contains_key(&clips) {
            let graph = self.graph(&clips);
            self.graphs.insert(clips.clone(), graph);
        }
        let (graph, nodes) = &self.graphs[&clips];
        let mut entity = self.app.world_mut().entity_mut(player);
        let mut player = entity
            .insert(AnimationGraphHandle(graph.clone()))
            .get_mut::<AnimationPlayer>()
            .ok_or("no player")?;
        player.stop_all();
        // A blend node divides by the sum of its weights, in which the base layer counts 1.
        let uncovered = 1.0 - layers[1].iter().map(|play| play.weight).sum::<f32>();
        let plays = layers
            .iter()
            .zip([1.0, uncovered.recip(), 1.0])
            .flat_map(|(plays, gain)| plays.iter().map(move |play| (play, gain)));
        for ((play, gain), &node) in plays.zip(nodes) {
            player.play(node).set_seek_time(play.time).set_weight(play.weight * gain).pause();
        }
        Ok(())
    }

    fn graph(&mut self, [base, upper, added]: &[Vec<usize>; 3]) -> Graph {
        let mut graph = AnimationGraph::new();
        let sum =
            if added.is_empty() { graph.root } else { graph.add_additive_blend(1.0, graph.root) };
        let add = |graph: &mut AnimationGraph, clips: &[usize], mask, parent| -> Vec<_> {
            clips
                .iter()
                .map(|&clip| graph.add_clip_with_mask(self.clips[clip].clone(), mask, 1.0, parent))
                .collect()
        };
        // Later children multiply from the left, and the difference belongs on the right.
        let added_nodes = add(&mut graph, added, 0, sum);
        let mix = if added.is_empty() { graph.root } else { graph.add_blend(1.0, sum) };
        let nodes = [
            add(&mut graph, base, 0, mix),
            add(&mut graph, upper, 1 << LOWER_BODY, mix),
            added_nodes,
        ]
        .concat();
        for (index, _) in self
            .figure
            .joints
            .iter()
            .enumerate()
            .filter(|(_, joint)| !joint.upper && !upper.is_empty())
        {
            graph.add_target_to_mask_group(target(index), LOWER_BODY);
        }
        (self.app.world_mut().resource_mut::<Assets<AnimationGraph>>().add(graph), nodes)
    }
}

fn main() -> Outcome {
    serve::serve::<Bevy>()
}
