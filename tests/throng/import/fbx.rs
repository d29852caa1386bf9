//! FBX, on text files that the tests write.

use base64::Engine;
use tempfile::{TempDir, tempdir};
use throng::asset::Wrap;
use throng::blueprint::Source;
use throng::import::{self, Loaded};

use super::builder::{assert_mentions, image, write};
use super::posed::{Posed, Stage, assert_near};

/// FBX's ticks in a second.
const SECOND: i64 = 46_186_158_000;

/// In centimetres with +Z up: a square whose first three corners follow a bone a metre up, and
/// whose fourth has no weight. From 1 s to 2 s the bone rises a metre, and a blend shape with an
/// in-between comes on, which moves the first corner along Y and then along X instead.
fn square(texture: &str) -> String {
    let (start, end) = (SECOND, 2 * SECOND);
    let curve = |id: u32, from: u32, to: u32| {
        format!(
            r#"AnimationCurve: {id}, "AnimCurve::", "" {{
        KeyTime: *2 {{ a: {start},{end} }}
        KeyValueFloat: *2 {{ a: {from},{to} }}
        KeyAttrFlags: *1 {{ a: 4 }}
        KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}
        KeyAttrRefCount: *1 {{ a: 2 }}
    }}"#
        )
    };
    let (rise, weight) = (curve(23, 100, 200), curve(25, 0, 100));
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
    FBXVersion: 7400
}}
GlobalSettings: {{
    Properties70: {{
        P: "UpAxis", "int", "Integer", "",2
        P: "UpAxisSign", "int", "Integer", "",1
        P: "FrontAxis", "int", "Integer", "",1
        P: "FrontAxisSign", "int", "Integer", "",-1
        P: "CoordAxis", "int", "Integer", "",0
        P: "CoordAxisSign", "int", "Integer", "",1
        P: "UnitScaleFactor", "double", "Number", "",1
    }}
}}
Objects: {{
    Model: 1, "Model::bone", "LimbNode" {{
        Properties70: {{
            P: "Lcl Translation", "Lcl Translation", "", "A",0,0,100
        }}
    }}
    Model: 2, "Model::cloth", "Mesh" {{
    }}
    Geometry: 3, "Geometry::", "Mesh" {{
        Vertices: *12 {{ a: 0,0,0,100,0,0,100,0,100,0,0,100 }}
        PolygonVertexIndex: *4 {{ a: 0,1,2,-4 }}
        LayerElementUV: 0 {{
            MappingInformationType: "ByPolygonVertex"
            ReferenceInformationType: "Direct"
            UV: *8 {{ a: 0,0,1,0,1,1,0,1 }}
        }}
    }}
    Deformer: 4, "Deformer::", "Skin" {{
    }}
    Deformer: 5, "SubDeformer::", "Cluster" {{
        Indexes: *3 {{ a: 0,1,2 }}
        Weights: *3 {{ a: 1,1,1 }}
        Transform: *16 {{ a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,-100,1 }}
        TransformLink: *16 {{ a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,100,1 }}
    }}
    Deformer: 6, "Deformer::face", "BlendShape" {{
    }}
    Deformer: 7, "SubDeformer::face.pull", "BlendShapeChannel" {{
        FullWeights: *2 {{ a: 50,100 }}
    }}
    Geometry: 8, "Geometry::half", "Shape" {{
        Indexes: *1 {{ a: 0 }}
        Vertices: *3 {{ a: 0,100,0 }}
    }}
    Geometry: 9, "Geometry::full", "Shape" {{
        Indexes: *1 {{ a: 0 }}
        Vertices: *3 {{ a: 100,0,0 }}
    }}
    Material: 10, "Material::linen", "" {{
        ShadingModel: "phong"
    }}
    Texture: 11, "Texture::weave", "" {{
        Properties70: {{
            P: "WrapModeU", "enum", "", "",1
        }}
        RelativeFilename: "C:\art\weave.tga"
    }}
    Video: 12, "Video::weave", "Clip" {{
        RelativeFilename: "C:\art\weave.tga"
        {texture}
    }}
    AnimationStack: 19, "AnimStack::Take 001", "" {{
    }}
    AnimationStack: 20, "AnimStack::mixamo.com", "" {{
        Properties70: {{
            P: "LocalStart", "KTime", "Time", "",{start}
            P: "LocalStop", "KTime", "Time", "",{end}
        }}
    }}
    AnimationLayer: 21, "AnimLayer::", "" {{
    }}
    AnimationCurveNode: 22, "AnimCurveNode::T", "" {{
    }}
    {rise}
    AnimationCurveNode: 24, "AnimCurveNode::DeformPercent", "" {{
    }}
    {weight}
}}
Connections: {{
    C: "OO",1,0
    C: "OO",2,0
    C: "OO",3,2
    C: "OO",4,3
    C: "OO",5,4
    C: "OO",1,5
    C: "OO",6,3
    C: "OO",7,6
    C: "OO",8,7
    C: "OO",9,7
    C: "OO",10,2
    C: "OP",11,10, "DiffuseColor"
    C: "OP",11,10, "NormalMap"
    C: "OO",12,11
    C: "OO",21,20
    C: "OO",22,21
    C: "OP",22,1, "Lcl Translation"
    C: "OP",23,22, "d|Z"
    C: "OO",24,21
    C: "OP",24,7, "DeformPercent"
    C: "OP",25,24, "d|DeformPercent"
}}
"#
    )
}

fn load(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> throng::Result<Loaded> {
    import::load(write(folder, name, bytes), &Default::default())
}

fn red() -> Vec<u8> {
    image("png", [1, 1], [255, 0, 0])
}

#[test]
fn an_fbx_arrives_in_metres_with_y_up_and_its_take_starts_at_0() {
    let (folder, text) = (tempdir().unwrap(), square(""));
    let saved = [
        ("a.fbx", text.clone()),
        ("A.FBX", format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        ("a.glb", text),
    ];
    for (name, text) in saved {
        let loaded = load(&folder, name, text).unwrap();
        assert_eq!(
            Vec::from_iter(loaded.model.animations.iter().map(|own| &own.name)),
            ["mixamo.com"]
        );
        let posed = Posed::first_clip(loaded, 0.25);
        assert_eq!(posed.asset.clips().next().unwrap().1.duration(), 1.0);
        assert_near(posed.vertex(2), [1.0, 1.25, 0.0]);
        assert_near(posed.vertex(3), [0.0, 1.0, 0.0]);
        assert_near(posed.vertices[1].normal, [0.0, 0.0, 1.0]);
    }
}

#[test]
fn a_blend_shape_passes_through_its_in_between() {
    let model = load(&tempdir().unwrap(), "a.fbx", square("")).unwrap().model;
    let names: Vec<_> = model.meshes[0].morph_targets.iter().map(|own| &own.name).collect();
    assert_eq!(names, ["pull (50%)", "pull"]);
    let stage = Stage::new(model, [0]).unwrap();
    for (time, wanted) in
        [(0.25, [0.0, 0.25, -0.5]), (0.5, [0.0, 0.5, -1.0]), (0.75, [0.5, 0.75, -0.5])]
    {
        assert_near(stage.at(Some(0), time).vertex(0), wanted);
    }
}

#[test]
fn textures_are_embedded_or_found_by_name_near_the_file() {
    let embedded = format!("Content: , \"{}\"", base64::prelude::BASE64_STANDARD.encode(red()));
    let cases = [
        (&*embedded, "other.png"),
        ("", "Weave.png"),
        ("", "a.fbm/weave.png"),
        ("", "Textures/weave.png"),
    ];
    for (content, neighbour) in cases {
        let folder = tempdir().unwrap();
        write(&folder, neighbour, red());
        let Loaded { model, warnings, .. } = load(&folder, "a.fbx", square(content)).unwrap();
        let (material, texture) = (&model.materials[0], &model.textures[0]);
        assert_eq!((&*material.name, material.texture, warnings), ("linen", Some(0), vec![]));
        assert_eq!(
            (&*texture.rgba, texture.wrap),
            (&[255, 0, 0, 255][..], [Wrap::Clamp, Wrap::Repeat])
        );
        // The first corner is the image's bottom left, and u runs along +X.
        assert_eq!(model.meshes[0].uvs[0].to_array(), [0.0, 1.0]);
        assert!(material.normal_map.is_some());
        assert!(model.meshes[0].tangents[0].abs_diff_eq([1.0, 0.0, 0.0, 1.0].into(), 1e-5));
    }
}

#[test]
fn a_texture_that_is_missing_or_outside_the_folder_is_a_warning() {
    let folder = tempdir().unwrap();
    write(&folder, "weave.png", red());
    let text = square("").replace("C:\\art\\weave.tga", "..\\weave.png");
    let loaded = load(&folder, "model/a.fbx", text).unwrap();
    assert_mentions(&loaded.warnings[0].to_string(), &["a.fbx", "weave.png", "--assets"]);
    let mut options = import::LoadOptions::default();
    options.assets = Some(folder.path().to_owned());
    let allowed = import::load(folder.path().join("model/a.fbx"), &options).unwrap();
    assert_eq!([&loaded, &allowed].map(|own| own.model.textures.len()), [0, 1]);
}

#[test]
fn a_broken_or_cut_off_fbx_is_refused_by_name() {
    let (folder, text) = (tempdir().unwrap(), square(""));
    let between_sections = text.find("Connections").unwrap();
    let cuts =
        (0..text.len() - 2).step_by(13).chain([between_sections]).map(|length| &text[..length]);
    for broken in cuts.chain(["anything", "Kaydara FBX Binary  \0"]) {
        let Err(error) = load(&folder, "cut.fbx", broken) else { panic!("it loaded: {broken}") };
        assert_mentions(&error.to_string(), &["cut.fbx"]);
    }
    let pointer = load(&folder, "a.fbx", "version https://git-lfs.github.com/spec/v1");
    assert_mentions(&pointer.unwrap_err().to_string(), &["git lfs pull"]);
}

#[test]
fn an_array_that_claims_gigabytes_is_refused_within_the_budget() {
    // One `Objects/Geometry/Vertices` record, whose 500 million doubles are 8 deflated bytes.
    let record = |start: usize, name: &str, count: u32, properties: &[u8], children: &[u8]| {
        let end = start + 13 + name.len() + properties.len() + children.len();
        let header = [end as u32, count, properties.len() as u32].map(u32::to_le_bytes);
        [header.as_flattened(), &[name.len() as u8], name.as_bytes(), properties, children].concat()
    };
    let header = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &7400_u32.to_le_bytes()].concat();
    let array = [500_000_000_u32, 1, 8].map(u32::to_le_bytes);
    let array = [b"d", array.as_flattened(), b"\x78\x9c\x03\0\0\0\0\x01"].concat();
    let vertices = record(header.len() + 41, "Vertices", 1, &array, &[]);
    let geometry = record(header.len() + 20, "Geometry", 0, &[], &vertices);
    let bytes = [header.clone(), record(header.len(), "Objects", 0, &[], &geometry)].concat();
    let refusal = load(&tempdir().unwrap(), "big.fbx", bytes).unwrap_err().to_string();
    assert_mentions(&refusal, &["big.fbx", "limit of 256 MiB"]);
}

#[test]
fn a_folder_of_fbx_files_gives_a_clip_for_each_that_has_not_been_converted() {
    let (folder, text) = (tempdir().unwrap(), square(""));
    let mut converted = super::builder::Gltf::new(serde_json::json!([{ "name": "bone" }]));
    converted.turn(0, Default::default());
    write(&folder, "pack/Wave.glb", converted.glb());
    write(&folder, "pack/Wave.fbx", "never read");
    write(&folder, "pack/Idle.fbx", &text);
    for name in ["pack/Run.fbx", "pack/Walk.fbx"] {
        write(&folder, name, text.replace("mixamo.com", "Motion"));
    }
    let path =
        write(&folder, "a.toml", "format = 1\nmodel = 'pack/Idle.fbx'\nclip_files = ['pack']");
    let model = Source::load(path, &Default::default()).unwrap().model;
    let names: Vec<_> = model.animations.iter().map(|clip| &clip.name).collect();
    assert_eq!(names, ["mixamo.com", "Idle", "Run", "Walk", "Wave"]);
}
