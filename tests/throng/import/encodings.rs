//! Accessors, compression, textures and extensions.

use serde_json::json;
use throng::glam::Vec2;

use super::builder::{F32, Gltf, I16, TRIANGLE, U8, U16, assert_mentions, image};
use super::posed::assert_near;

fn bare_triangle() -> Gltf {
    let mut file = Gltf::new(json!([{ "mesh": 0 }]));
    file.triangle();
    file
}

#[test]
fn quantised_positions_may_be_strided() {
    let mut file = bare_triangle();
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let positions =
        file.normalized("VEC3", I16, &[-32768_i16, 0, 0, 9, 0, 16384, 0, 9, 0, 0, 32767, 9]);
    file.json["accessors"][positions]["count"] = 3.into();
    file.json["bufferViews"][positions]["byteStride"] = 8.into();
    file.primitive()["attributes"]["POSITION"] = positions.into();
    let posed = file.at(0.0);
    assert_near(posed.vertex(0), [-1.0, 0.0, 0.0]);
    assert_near(posed.vertex(1), [0.0, 0.5, 0.0]);
    assert_near(posed.vertex(2), [0.0, 0.0, 1.0]);
}

#[test]
fn an_accessor_with_no_view_is_zeros_with_its_sparse_values() {
    let mut file = bare_triangle();
    file.json["accessors"][0] = json!({ "componentType": F32, "count": 3, "type": "VEC3" });
    assert_near(file.at(0.0).vertex(2), [0.0; 3]);
    let indices = json!({ "bufferView": file.view(&[2]), "componentType": U8 });
    file.json["accessors"][0]["sparse"] =
        json!({ "count": 1, "indices": indices, "values": { "bufferView": 0 } });
    assert_near(file.at(0.0).vertex(2), [1.0, 0.0, 0.0]);
}

#[test]
fn whole_numbers_may_be_written_with_a_point() {
    let mut file = bare_triangle();
    file.json["accessors"][0]["count"] = json!(3.0);
    file.json["nodes"][0]["mesh"] = json!(0.0);
    assert_eq!(file.at(0.0).vertices.len(), 3);
}

/// A triangle whose positions and indices are compressed by `extension`.
pub fn meshopt_triangle(extension: &str) -> Gltf {
    let mut file = bare_triangle();
    let indices = file.accessor("SCALAR", U16, &[0_u16, 2, 1]);
    file.primitive()["indices"] = indices.into();
    let corners: &[[f32; 3]] = bytemuck::cast_slice(&TRIANGLE);
    let streams = [
        (meshopt::encode_vertex_buffer(corners).unwrap(), "ATTRIBUTES", 12),
        (meshopt::encode_index_buffer(&[0, 2, 1], 3).unwrap(), "TRIANGLES", 2),
    ];
    file.bin.clear();
    for (view, (stream, mode, stride)) in streams.into_iter().enumerate() {
        let stream = file.view(&stream);
        let mut packed = file.json["bufferViews"][stream].clone();
        (packed["mode"], packed["count"], packed["byteStride"]) =
            (mode.into(), 3.into(), stride.into());
        file.json["bufferViews"][view]["extensions"] = json!({ extension: packed });
    }
    file.json["extensionsRequired"] = json!([extension]);
    file
}

#[test]
fn meshopt_is_decoded_under_both_its_names() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let mesh = &meshopt_triangle(extension).load().model.meshes[0];
        assert_eq!(bytemuck::cast_slice::<_, f32>(&mesh.positions), TRIANGLE);
        assert_eq!(mesh.indices, [0, 2, 1]);
    }
}

#[test]
fn what_meshopt_would_assert_on_is_refused_first() {
    let edits = [
        (0, "byteStride", json!(260)),
        (0, "byteStride", json!(6)),
        (0, "byteStride", json!(0)),
        (0, "filter", json!("QUATERNION")),
        (0, "count", json!(4_000_000_000_u32)),
        (0, "byteLength", json!(5)),
        (1, "byteStride", json!(3)),
        (1, "count", json!(4)),
    ];
    for (view, key, value) in edits {
        let mut file = meshopt_triangle("EXT_meshopt_compression");
        file.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"][key] = value;
        assert_mentions(&file.refusal(), &[&format!("buffer view {view}"), "meshopt"]);
    }
}

/// A triangle in Draco 2.2's sequential form, with its positions stored plainly.
pub fn draco_triangle() -> Gltf {
    let (header, one_face) = (b"DRACO\x02\x02\x01\x00\x00\x00", [1, 3, 1, 0, 2, 1]);
    let float_positions_with_id_7 = [1, 1, 0, 9, 3, 0, 7, 0];
    let stream =
        [&header[..], &one_face, &float_positions_with_id_7, bytemuck::cast_slice(&TRIANGLE)];
    let mut file = bare_triangle();
    file.json["accessors"][0]["bufferView"].take();
    let draco =
        json!({ "bufferView": file.view(&stream.concat()), "attributes": { "POSITION": 7 } });
    file.primitive()["extensions"] = json!({ "KHR_draco_mesh_compression": draco });
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    file
}

#[test]
fn draco_is_decoded_and_a_cut_stream_is_refused() {
    let mut file = draco_triangle();
    let mesh = &file.load().model.meshes[0];
    assert_eq!(bytemuck::cast_slice::<_, f32>(&mesh.positions), TRIANGLE);
    assert_eq!(mesh.indices, [0, 2, 1]);
    file.json["bufferViews"][1]["byteLength"] = 30.into();
    assert_mentions(&file.refusal(), &["node 0, primitive 0", "Draco"]);
}

pub fn textured(bytes: &[u8]) -> Gltf {
    let mut file = Gltf::rising();
    let view = file.view(bytes);
    file.push("images", json!({ "bufferView": view }));
    file.push("textures", json!({ "source": 0 }));
    file.push(
        "materials",
        json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }),
    );
    file.primitive()["material"] = 0.into();
    file
}

#[test]
fn png_jpeg_and_webp_are_decoded() {
    for format in ["png", "jpg", "webp"] {
        let mut file = textured(&image(format, [8, 4], [200, 100, 50]));
        if format == "webp" {
            file.json["textures"][0] =
                json!({ "extensions": { "EXT_texture_webp": { "source": 0 } } });
        }
        let model = file.load().model;
        let texture = &model.textures[model.materials[0].texture.unwrap()];
        assert_eq!((texture.width, texture.height), (8, 4));
        assert!(
            texture
                .rgba
                .iter()
                .zip([200, 100, 50, 255])
                .all(|(got, wanted)| got.abs_diff(wanted) < 4)
        );
    }
}

#[test]
fn a_missing_broken_or_huge_texture_is_only_a_warning() {
    let mut missing = textured(&[]);
    missing.json["images"][0] = json!({ "uri": "gone.png" });
    let cut = textured(&image("png", [8, 8], [0; 3])[..50]);
    for file in [missing, cut, textured(b"no image"), textured(&image("png", [9000, 1], [0; 3]))] {
        let posed = file.at(0.5);
        assert_near(posed.vertex(0), [1.0, 1.0, 0.0]);
        assert_mentions(&posed.warnings, &["test.glb", "texture 0"]);
    }
}

#[test]
fn a_texture_transform_moves_the_coordinates_of_its_own_set() {
    let mut file = textured(&image("png", [1, 1], [0; 3]));
    let uvs = file.floats("VEC2", &[1.0, 0.0].repeat(3));
    file.primitive()["attributes"]["TEXCOORD_1"] = uvs.into();
    let transform =
        json!({ "offset": [0.5, 1], "scale": [2, 2], "rotation": std::f32::consts::FRAC_PI_2 });
    let used =
        json!({ "index": 0, "texCoord": 1, "extensions": { "KHR_texture_transform": transform } });
    let glossy = json!({ "KHR_materials_pbrSpecularGlossiness": { "diffuseTexture": used } });
    file.json["materials"][0] = json!({ "extensions": glossy });
    assert!(file.load().model.meshes[0].uvs[0].abs_diff_eq(Vec2::new(0.5, -1.0), 1e-6));
}

#[test]
fn required_extensions_matter_only_if_they_could_change_shape_or_motion() {
    let mut file = Gltf::rising();
    file.json["extensionsRequired"] =
        json!(["KHR_lights_punctual", "KHR_materials_sheen", "KHR_texture_basisu"]);
    assert_near(file.at(0.5).vertex(0), [1.0, 1.0, 0.0]);
    file.push("extensionsRequired", "ACME_mesh_squeezing".into());
    assert_mentions(&file.refusal(), &["ACME_mesh_squeezing"]);
}
