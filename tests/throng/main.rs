//! The integration tests, in one binary so that they link once.
#[cfg(feature = "cli")]
mod bench;
#[cfg(feature = "bestiary")]
mod bestiary;
mod corpus;
#[cfg(feature = "cli")]
mod doctor;
mod embedding;
mod evaluators;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod files;
mod graph;
mod import;
mod procedural;
#[cfg(all(feature = "render", feature = "bestiary"))]
mod render;
mod support;

// `tests/wgpu_31`, which compiles some of these tests again, has its own.
#[cfg(all(feature = "render", feature = "bestiary"))]
use throng::support::picture::texture;
