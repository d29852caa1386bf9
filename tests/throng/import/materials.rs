//! What glTF's materials, samplers, tangents and visibility become.

use serde_json::{Value, json};
use throng::asset::Wrap;
use throng::glam::{Vec2, Vec4};

use super::builder::{Gltf, U16, assert_mentions, image};
use super::posed::Stage;

/// Two squares side by side that face +Z and share an edge. Their first coordinates are mirrored
/// about that edge. There is one texture.
fn mirrored_squares(material: Value) -> Gltf {
    let mut file = Gltf::new(json!([{ "mesh": 0 }]));
    let corners = [-1.0_f32, 0.0, 1.0].map(|x| [[x, 0.0, 0.0], [x, 1.0, 0.0]]).concat();
    let uvs: Vec<[f32; 2]> = corners.iter().map(|[x, y, _]| [x.abs(), 1.0 - y]).collect();
    let attributes = json!({
        "POSITION": file.floats("VEC3", corners.as_flattened()),
        "NORMAL": file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(6)),
        "TEXCOORD_0": file.floats("VEC2", uvs.as_flattened()),
        "TEXCOORD_1": file.floats("VEC2", &[0.25, 0.75].repeat(6)),
        "COLOR_0": file.floats("VEC3", &[0.0; 18]),
    });
    let indices = file.accessor("SCALAR", U16, &[0_u16, 2, 3, 0, 3, 1, 2, 4, 5, 2, 5, 3]);
    file.push(
        "meshes",
        json!({ "primitives": [{ "attributes": attributes, "indices": indices, "material": 0 }] }),
    );
    let view = file.view(&image("png", [1, 1], [128, 128, 255]));
    file.json["images"] = json!([{ "bufferView": view }]);
    file.json["textures"] = json!([{ "source": 0, "sampler": 0 }]);
    file.json["samplers"] = json!([{}]);
    file.json["materials"] = json!([material]);
    file
}

#[test]
fn a_material_keeps_its_name_maps_and_factors() {
    let scaled = |scale: f32| json!({ "KHR_texture_transform": { "scale": [scale, scale] } });
    let model = mirrored_squares(json!({
        "name": "mail",
        "pbrMetallicRoughness": {
            "baseColorTexture": { "index": 0, "extensions": scaled(2.0) },
            "roughnessFactor": 0.25,
            "metallicRoughnessTexture": { "index": 0, "extensions": scaled(6.0) },
        },
        "normalTexture": { "index": 0, "scale": 0.5 },
        "occlusionTexture": { "index": 0, "texCoord": 1, "strength": 0.75 },
        "emissiveTexture": { "index": 0 },
        "emissiveFactor": [1, 0.5, 0],
        "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": 4 } },
    }))
    .load()
    .model;
    let (found, mesh) = (&model.materials[0], &model.meshes[0]);
    assert_eq!((&*found.name, found.emissive, model.textures.len()), ("mail", [4.0, 2.0, 0.0], 1));
    let factors = [found.metallic, found.roughness, found.normal_scale, found.occlusion_strength];
    assert_eq!(factors, [1.0, 0.25, 0.5, 0.75]);
    // The file has (1, 1) at the first vertex, and (0.25, 0.75) in its second set.
    let maps =
        [found.metallic_roughness_map, found.normal_map, found.occlusion_map, found.emissive_map];
    let sampled = maps.map(Option::unwrap).map(|map| {
        map.transform.transform_point2(if map.uses_second_uvs {
            mesh.second_uvs[0]
        } else {
            mesh.uvs[0]
        })
    });
    assert_eq!(sampled, [Vec2::splat(6.0), Vec2::ONE, Vec2::new(0.25, 0.75), Vec2::ONE]);
}

#[test]
fn missing_tangents_follow_the_texture_and_split_a_mirrored_seam() {
    let mesh = &mirrored_squares(json!({ "normalTexture": { "index": 0 } })).load().model.meshes[0];
    assert_eq!((mesh.positions.len(), mesh.colors.len(), mesh.positions[4].x), (8, 8, 1.0));
    for (corner, &vertex) in mesh.indices.iter().enumerate() {
        // u grows away from the seam, and the top of the image is +Y on both sides.
        let side = if corner < 6 { -1.0 } else { 1.0 };
        let tangent = mesh.tangents[vertex as usize];
        assert!(tangent.abs_diff_eq(Vec4::new(side, 0.0, 0.0, side), 1e-5), "{corner}: {tangent}");
    }
}

#[test]
fn a_files_own_tangents_are_kept_and_none_are_made_without_a_normal_map() {
    let mut file = mirrored_squares(json!({}));
    assert_eq!(file.load().model.meshes[0].tangents, []);
    file.primitive()["attributes"]["TANGENT"] =
        file.floats("VEC4", &[0.0, 1.0, 0.0, -1.0].repeat(6)).into();
    assert_eq!(file.load().model.meshes[0].tangents, [Vec4::new(0.0, 1.0, 0.0, -1.0); 6]);
}

#[test]
fn a_normal_map_that_can_have_no_effect_is_a_warning() {
    let mut file = mirrored_squares(json!({ "normalTexture": { "index": 0, "texCoord": 2 } }));
    assert_mentions(&file.at(0.0).warnings, &["normal map", "no texture coordinates"]);
    file.json["materials"][0]["normalTexture"]["texCoord"] = 0.into();
    file.primitive()["indices"] = file.accessor("SCALAR", U16, &[0_u16, 2, 3].repeat(2_000)).into();
    assert_mentions(&file.at(0.0).warnings, &["normal map", "too many triangles"]);
}

#[test]
fn each_axis_of_a_texture_has_its_own_wrap_mode() {
    let mut file =
        mirrored_squares(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }));
    let cases = [
        ([33648, 10497], [Wrap::MirroredRepeat, Wrap::Repeat], false),
        ([33071, 10497], [Wrap::Clamp, Wrap::Repeat], false),
        ([33071, 33071], [Wrap::Clamp; 2], true),
    ];
    for ([s, t], wrap, clamp) in cases {
        file.json["samplers"][0] = json!({ "wrapS": s, "wrapT": t });
        let texture = &file.load().model.textures[0];
        assert_eq!((texture.wrap, texture.clamp), (wrap, clamp));
    }
}

#[test]
fn mtoon_ignores_vertex_colours() {
    let mut old = mirrored_squares(json!({}));
    assert_eq!(old.load().model.meshes[0].colors.len(), 6);
    old.json["extensions"] =
        json!({ "VRM": { "materialProperties": [{ "shader": "VRM/MToon" }] } });
    let new = mirrored_squares(json!({ "extensions": { "VRMC_materials_mtoon": {} } }));
    assert_eq!([old, new].map(|file| file.load().model.meshes[0].colors.len()), [0, 0]);
}

#[test]
fn a_hidden_node_hides_the_meshes_below_it() {
    let mut file = mirrored_squares(json!({}));
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    file.json["nodes"] =
        json!([{ "children": [1], "extensions": hidden }, { "mesh": 0 }, { "mesh": 0 }]);
    file.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    assert_eq!(Vec::from_iter(file.load().model.meshes.iter().map(|mesh| mesh.node)), [2]);
}

#[test]
fn a_mesh_with_no_normals_is_flat_shaded() {
    let files = [mirrored_squares(json!({})), Gltf::rising()];
    assert_eq!(files.map(|file| file.load().model.meshes[0].flat_shaded), [false, true]);
}

#[test]
fn a_rigid_mesh_names_the_palette_entry_that_places_it() {
    let mut file = Gltf::rising();
    file.json["nodes"][1]["children"] = json!([3]);
    file.push("nodes", json!({ "mesh": 0, "translation": [0, 0, 5] }));
    let stage = Stage::new(file.load().model, None).unwrap();
    let (asset, frame) = (&stage.asset, stage.frame(&[(None, 0.0)]));
    let mut evaluator = throng::cpu::Evaluator::new();
    let poses = evaluator.evaluate(&frame, Default::default()).unwrap();
    let [skinned, rigid] = [0, 1].map(|mesh| asset.meshes()[mesh].palette_entry);
    let matrix =
        throng::glam::Affine3A::from(poses.get(0).unwrap().palette()[rigid.unwrap() as usize]);
    assert_eq!((skinned, matrix.translation.to_array()), (None, [0.0, 0.0, 5.0]));
}
