//! The parts of glTF's JSON that we read, with the specification's names and defaults.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::import::text::{Whole, or_default};

/// Declares objects whose fields may all be absent.
macro_rules! objects {
    ($(struct $name:ident { $($(#[$meta:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub(super) struct $name { $($(#[$meta])* pub $field: $kind),* }
    )*};
}

/// Accessors, by the name of the attribute that each holds.
pub(super) type Attributes = BTreeMap<String, Whole>;

objects! {
    struct Header { asset: Option<Asset> }
    struct Asset { version: Value }
    struct Document {
        asset: Option<Asset>,
        extensions_required: Vec<String>,
        scene: Option<Whole>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        skins: Vec<Skin>,
        meshes: Vec<Mesh>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        animations: Vec<Animation>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
        extensions: Value,
    }
    struct Scene { nodes: Vec<Whole> }
    struct Node {
        #[serde(deserialize_with = "or_default")]
        name: String,
        children: Vec<Whole>,
        matrix: Option<[f32; 16]>,
        translation: [f32; 3],
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        mesh: Option<Whole>,
        skin: Option<Whole>,
        weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
        #[serde(rename = "VRMC_node_constraint")]
        constraint: Option<serde::de::IgnoredAny>,
    }
    struct Visibility { visible: Option<bool> }
    struct Skin { joints: Vec<Whole>, inverse_bind_matrices: Option<Whole> }
    struct Mesh {
        #[serde(deserialize_with = "or_default")]
        name: String,
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
        extras: Value,
    }
    struct Primitive {
        attributes: Attributes,
        indices: Option<Whole>,
        material: Option<Whole>,
        mode: Option<Whole>,
        // UniVRM writes -1 for an attribute that a target lacks, and puts `extra` beside them.
        targets: Vec<BTreeMap<String, Value>>,
        extensions: PrimitiveExtensions,
        extras: Value,
    }
    struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
    }
    struct Material {
        #[serde(deserialize_with = "or_default")]
        name: String,
        pbr_metallic_roughness: Surface,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: [f32; 3],
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        glossy: Option<Surface>,
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emissive_strength: EmissiveStrength,
        #[serde(rename = "VRMC_materials_mtoon")]
        mtoon: Option<serde::de::IgnoredAny>,
    }
    struct EmissiveStrength { emissive_strength: Option<f32> }
    struct Surface {
        #[serde(alias = "diffuseFactor")]
        base_color_factor: Option<[f32; 4]>,
        #[serde(alias = "diffuseTexture")]
        base_color_texture: Option<TextureUse>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        glossiness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureUse>,
    }
    struct TextureUse {
        // Some exporters write -1 for a map that a material lacks.
        #[serde(deserialize_with = "texture_index")]
        index: Whole,
        tex_coord: Whole,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureUseExtensions,
    }
    struct TextureUseExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    struct TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<Whole>,
    }
    struct Texture { source: Option<Whole>, sampler: Option<Whole>, extensions: TextureExtensions }
    struct TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: TextureSource,
    }
    struct TextureSource { source: Option<Whole> }
    struct Sampler { mag_filter: Whole, wrap_s: Whole, wrap_t: Whole }
    struct Image { uri: Option<String>, buffer_view: Option<Whole> }
    struct Animation {
        #[serde(deserialize_with = "or_default")]
        name: String,
        channels: Vec<Channel>,
        samplers: Vec<Keys>,
    }
    struct Target { node: Option<Whole>, path: String, extensions: Value }
    struct ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression")]
        ext: Option<Meshopt>,
        #[serde(rename = "KHR_meshopt_compression")]
        khr: Option<Meshopt>,
    }
    struct Buffer { uri: Option<String> }
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub sampler: Whole,
    pub target: Target,
}

#[derive(Deserialize)]
pub(super) struct Keys {
    pub input: Whole,
    pub output: Whole,
    pub interpolation: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    pub buffer_view: Option<Whole>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub component_type: Whole,
    #[serde(default)]
    pub normalized: bool,
    pub count: Whole,
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub(super) struct Sparse {
    pub count: Whole,
    pub indices: SparseArray,
    pub values: SparseArray,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparseArray {
    pub buffer_view: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    #[serde(default)]
    pub component_type: Whole,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub buffer: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    #[serde(default)]
    pub byte_stride: Whole,
    #[serde(default)]
    pub extensions: ViewExtensions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Meshopt {
    pub buffer: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    pub byte_stride: Whole,
    pub count: Whole,
    pub mode: String,
    pub filter: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Draco {
    pub buffer_view: Whole,
    /// Each attribute's id in the compressed stream.
    pub attributes: Attributes,
}

impl Header {
    pub fn version(&self) -> Option<String> {
        self.asset.as_ref()?.version()
    }
}

impl Asset {
    pub fn version(&self) -> Option<String> {
        let number = || self.version.as_number().map(ToString::to_string);
        self.version.as_str().map(str::to_owned).or_else(number)
    }
}

impl Mesh {
    pub fn morph_target_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
    }
}

impl Material {
    pub fn surface(&self) -> &Surface {
        self.extensions.glossy.as_ref().unwrap_or(&self.pbr_metallic_roughness)
    }

    /// The metal-roughness, normal, occlusion and emissive maps.
    pub fn maps(&self) -> [Option<&TextureUse>; 4] {
        let metallic_roughness = &self.surface().metallic_roughness_texture;
        [metallic_roughness, &self.normal_texture, &self.occlusion_texture, &self.emissive_texture]
            .map(|map| map.as_ref().filter(|map| map.index != NO_TEXTURE))
    }
}

const NO_TEXTURE: Whole = Whole(u32::MAX as usize);

fn texture_index<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Whole, D::Error> {
    Ok(index(&Value::deserialize(deserializer)?).unwrap_or(NO_TEXTURE))
}

/// The index in a loosely typed place, where a negative number means none.
pub(super) fn index(value: &Value) -> Option<Whole> {
    Whole::deserialize(value).ok()
}
