//! The JSON of `.blockymodel` and `.blockyanim`.

use glam::{Quat, Vec2, Vec3};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};

use crate::asset::Key as _;
use crate::import::text::or_default;

#[derive(Deserialize)]
pub(super) struct ModelFile {
    pub nodes: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub name: String,
    pub position: Components,
    pub orientation: Components,
    #[serde(deserialize_with = "or_default")]
    pub shape: Shape,
    #[serde(deserialize_with = "or_default")]
    pub children: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Shape {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub offset: Components,
    pub stretch: Components,
    pub settings: Settings,
    pub visible: Option<bool>,
    pub double_sided: bool,
    pub shading_mode: String,
    pub texture_layout: IndexMap<String, Face>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Box,
    Quad,
    #[default]
    None,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    pub size: Components,
    pub normal: Option<String>,
    pub is_piece: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Face {
    pub offset: Components,
    pub mirror: Mirror,
    pub angle: f32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mirror {
    pub x: bool,
    pub y: bool,
}

/// A vector or a quaternion. What an absent component means depends on which.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of x, y, z")]
pub(super) struct Components {
    #[serde(alias = "u", alias = "X", deserialize_with = "number")]
    x: Option<f32>,
    #[serde(alias = "v", alias = "Y", deserialize_with = "number")]
    y: Option<f32>,
    #[serde(alias = "Z", deserialize_with = "number")]
    z: Option<f32>,
    #[serde(alias = "W", deserialize_with = "number")]
    w: Option<f32>,
}

/// `null` is how JavaScript writes NaN, so it must not pass for an absent number.
fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f32>, D::Error> {
    f32::deserialize(deserializer).map(Some)
}

impl Components {
    pub fn vector(self) -> Vec3 {
        [self.x, self.y, self.z].map(|part| part.unwrap_or(0.0)).into()
    }

    pub fn texels(self) -> Vec2 {
        self.vector().truncate()
    }

    pub fn factors(self) -> Vec3 {
        [self.x, self.y, self.z].map(|part| part.unwrap_or(1.0)).into()
    }

    pub fn rotation(self) -> Quat {
        let rotation = Quat::from_vec4(self.vector().extend(self.w.unwrap_or(1.0)));
        if rotation.is_finite() { rotation.normalized() } else { rotation }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ClipFile {
    pub format_version: Option<f32>,
    pub duration: f32,
    #[serde(default)]
    pub hold_last_keyframe: bool,
    pub node_animations: IndexMap<String, Tracks>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Tracks {
    #[serde(deserialize_with = "or_default")]
    pub position: Vec<Key<Components>>,
    #[serde(deserialize_with = "or_default")]
    pub orientation: Vec<Key<Components>>,
    #[serde(deserialize_with = "or_default")]
    pub shape_stretch: Vec<Key<Components>>,
    #[serde(deserialize_with = "or_default")]
    pub shape_visible: Vec<Key<bool>>,
    #[serde(deserialize_with = "or_default")]
    pub shape_uv_offset: Vec<Key<Components>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Key<T> {
    /// In frames.
    pub time: f32,
    pub delta: T,
    pub interpolation_type: Option<String>,
}

impl Tracks {
    /// The first interpolation in them that is neither `linear` nor `smooth`.
    pub fn odd_interpolation(&self) -> Option<&str> {
        let keys = [&self.position, &self.orientation, &self.shape_stretch].into_iter().flatten();
        let mut named = keys.filter_map(|key| key.interpolation_type.as_deref());
        named.find(|name| !["linear", "smooth"].contains(name))
    }

    pub fn key_count(&self) -> usize {
        let Self { position, orientation, shape_stretch, shape_visible, shape_uv_offset } = self;
        let moves = position.len() + orientation.len() + shape_stretch.len();
        moves + shape_visible.len() + shape_uv_offset.len()
    }
}
