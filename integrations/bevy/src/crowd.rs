//! The crowd as a resource, and which entity each of its characters belongs to.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng::{
    Character, CharacterId, CharacterMut, Crowd, Error, Hit, Kind, Ray, RequestId, Result, Step,
    Tag, Value,
};

use crate::ThrongKind;
use crate::draw::{Look, ThrongMaterial};

/// The plugin adds this to a [`ThrongCharacter`](crate::ThrongCharacter) once its kind has loaded.
/// From then on [`Throng`] knows the entity.
#[derive(Component, Debug)]
#[component(immutable, clone_behavior = Ignore)]
pub struct InCrowd(pub(crate) CharacterId);

impl InCrowd {
    /// Its id in [`Throng::crowd`].
    pub fn id(&self) -> CharacterId {
        self.0
    }
}

/// The crowd that has every character, addressed by entity.
///
/// An entity that is not [`InCrowd`] gives an error, and so does a name that its kind lacks.
#[derive(Resource, Debug, Default)]
pub struct Throng {
    pub(crate) crowd: Crowd,
    pub(crate) step: Step,
    pub(crate) roster: Roster,
    pub(crate) kinds: HashMap<AssetId<ThrongKind>, Kind>,
    /// By [`Kind::index`].
    pub(crate) looks: Vec<Option<(Kind, Arc<Look>)>>,
    /// Those to teleport once they have been placed.
    pub(crate) teleports: Vec<CharacterId>,
}

/// The characters that have entities.
#[derive(Debug, Default)]
pub(crate) struct Roster {
    ids: EntityHashMap<CharacterId>,
    /// By [`CharacterId::index`].
    members: Vec<Option<Member>>,
    /// Those that have left since the last update, which will tell of what that ended.
    pub departed: HashMap<CharacterId, Entity>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    id: CharacterId,
    pub entity: Entity,
    /// False while its transform has no size or is not finite.
    pub is_placed: bool,
}

impl Roster {
    pub fn insert(&mut self, entity: Entity, id: CharacterId, is_placed: bool) {
        self.ids.insert(entity, id);
        self.members.resize(self.members.len().max(id.index() + 1), None);
        self.members[id.index()] = Some(Member { id, entity, is_placed });
    }

    #[inline]
    pub fn member(&self, id: CharacterId) -> Option<&Member> {
        self.members.get(id.index())?.as_ref().filter(|member| member.id == id)
    }

    #[inline]
    pub fn member_mut(&mut self, id: CharacterId) -> Option<&mut Member> {
        self.members.get_mut(id.index())?.as_mut().filter(|member| member.id == id)
    }
}

impl Throng {
    /// Sets a variable. `T` is `f32`, `i32`, `bool` or `Vec3`, as the blueprint declares it.
    pub fn set<T: Value>(&mut self, entity: Entity, variable: &str, value: T) -> Result<()> {
        let (id, kind) = self.id_and_kind(entity)?;
        let variable = self.crowd.library().variable(kind, variable)?;
        self.crowd.character_mut(id)?.set(variable, value)
    }

    /// Sets a tag variable.
    pub fn set_tag(&mut self, entity: Entity, variable: &str, tag: &str) -> Result<()> {
        let tag = self.crowd.library().tag(self.id_and_kind(entity)?.1, tag)?;
        self.set::<Tag>(entity, variable, tag)
    }

    /// A variable's value.
    pub fn get<T: Value>(&self, entity: Entity, variable: &str) -> Result<T> {
        let character = self.character(entity)?;
        character.get(self.crowd.library().variable(character.kind(), variable)?)
    }

    /// Makes a trigger true for the next update.
    pub fn fire(&mut self, entity: Entity, trigger: &str) -> Result<()> {
        let (id, kind) = self.id_and_kind(entity)?;
        let trigger = self.crowd.library().variable(kind, trigger)?;
        self.crowd.character_mut(id)?.fire(trigger)
    }

    /// Asks for a montage. The next update grants or refuses it, with a message.
    pub fn play(&mut self, entity: Entity, montage: &str) -> Result<RequestId> {
        let (id, kind) = self.id_and_kind(entity)?;
        let montage = self.crowd.library().montage(kind, montage)?;
        self.crowd.character_mut(id)?.play(montage)
    }

    /// Interrupts a montage.
    pub fn stop(&mut self, entity: Entity, montage: &str) -> Result<()> {
        let (id, kind) = self.id_and_kind(entity)?;
        let montage = self.crowd.library().montage(kind, montage)?;
        self.crowd.character_mut(id)?.stop(montage)
    }

    /// Says that this frame's change to its `Transform` is a jump, so that it leaves no motion
    /// vector and its feet are on the new ground at once.
    pub fn teleport(&mut self, entity: Entity) -> Result<()> {
        self.teleports.push(self.id(entity)?);
        Ok(())
    }

    /// Where a socket or a joint is, in world space.
    pub fn socket(&self, entity: Entity, socket: &str) -> Result<GlobalTransform> {
        let character = self.character(entity)?;
        let socket = self.crowd.library().socket(character.kind(), socket)?;
        character.socket(socket).map(GlobalTransform::from)
    }

    /// The first entity whose hit capsules `ray` meets.
    pub fn raycast(&self, ray: Ray) -> Option<(Entity, Hit)> {
        self.raycast_among(ray, |_| true)
    }

    /// The same, passing through the entities for which `can_hit` is false.
    pub fn raycast_among(
        &self,
        ray: Ray,
        mut can_hit: impl FnMut(Entity) -> bool,
    ) -> Option<(Entity, Hit)> {
        let can_hit = |character: Character| {
            let member = self.roster.member(character.id());
            member.is_some_and(|member| member.is_placed && can_hit(member.entity))
        };
        let hit = self.crowd.raycast_among(ray, can_hit)?;
        Some((self.entity(hit.character)?, hit))
    }

    /// An entity's character, with everything that can be read of it.
    pub fn character(&self, entity: Entity) -> Result<Character<'_>> {
        self.crowd.character(self.id(entity)?)
    }

    /// An entity's character, to change by handles. Move it by its `Transform`, and not here.
    pub fn character_mut(&mut self, entity: Entity) -> Result<CharacterMut<'_>> {
        self.crowd.character_mut(self.id(entity)?)
    }

    /// The entity of a character, such as the one in a [`Hit`].
    pub fn entity(&self, id: CharacterId) -> Option<Entity> {
        self.roster.member(id).map(|member| member.entity)
    }

    /// The kind that an asset has become, once it has loaded. It stays the same across reloads.
    pub fn kind(&self, asset: impl Into<AssetId<ThrongKind>>) -> Option<Kind> {
        self.kinds.get(&asset.into()).copied()
    }

    /// The materials that a kind is drawn with, which can be changed. A reload replaces them.
    pub fn materials(&self, kind: Kind) -> impl Iterator<Item = &Handle<ThrongMaterial>> {
        self.look(kind).into_iter().flat_map(|look| &look.surfaces).map(|own| &own.material)
    }

    /// The events and root motion of the last update.
    pub fn step(&self) -> &Step {
        &self.step
    }

    /// The crowd itself, for handles, overlaps and snapshots.
    pub fn crowd(&self) -> &Crowd {
        &self.crowd
    }

    /// The crowd itself, for the ground, paired moves and changes to everyone.
    ///
    /// The plugin updates it. Kinds come and go with their assets, and characters with their entities.
    pub fn crowd_mut(&mut self) -> &mut Crowd {
        &mut self.crowd
    }

    #[inline]
    pub(crate) fn look(&self, kind: Kind) -> Option<&Arc<Look>> {
        self.looks.get(kind.index())?.as_ref().filter(|own| own.0 == kind).map(|own| &own.1)
    }

    /// Despawns the entity's character, and says whether it had one.
    pub(crate) fn remove(&mut self, entity: Entity) -> bool {
        let Some(id) = self.roster.ids.remove(&entity) else { return false };
        self.roster.members[id.index()].take_if(|member| member.id == id);
        self.roster.departed.insert(id, entity);
        // The host may have despawned it already.
        _ = self.crowd.despawn(id);
        true
    }

    fn id(&self, entity: Entity) -> Result<CharacterId> {
        self.roster.ids.get(&entity).copied().ok_or_else(|| {
            let mend = "it needs a `ThrongCharacter` whose kind has loaded: filter by `InCrowd`";
            Error::Argument(format!("entity {entity} is not in the crowd ({mend})"))
        })
    }

    fn id_and_kind(&self, entity: Entity) -> Result<(CharacterId, Kind)> {
        self.character(entity).map(|character| (character.id(), character.kind()))
    }
}
