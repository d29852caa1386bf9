//! `throng doctor`, run as a user runs it.

use tempfile::tempdir;

use crate::support::cli::{expect, json_lines, throng};

#[test]
fn the_test_adapter_passes_every_check() {
    let report = &json_lines(&tempdir().unwrap(), "doctor")[0];
    assert!(report["adapter"]["name"].is_string() && report["adapter"]["driver"].is_string());
    let checks = report["checks"].as_array().unwrap();
    for name in
        ["sample", "morph", "mesh space", "inertialize", "turn", "override joint", "feet", "reach"]
    {
        let check = checks.iter().find(|check| check["name"] == name).unwrap();
        // Two evaluators never agree to the last bit, so zero would mean that nothing was compared.
        assert!((1e-9..1e-4).contains(&check["max_error"].as_f64().unwrap()), "{check}");
        assert!(check["compile_ms"].is_number());
    }
    assert_eq!(report["ok"], true);
    assert_eq!(report["benchmark"]["results"][0]["backend"], "gpu");
}

#[test]
fn with_no_adapter_it_fails_and_says_what_to_install() {
    let folder = tempdir().unwrap();
    let mut command = throng(&folder, "doctor");
    expect(command.env("WGPU_BACKEND", "noop").env_remove("WGPU_ADAPTER_NAME"), 1, "install");
}
