//! Generates the gRPC code with protox, so that no `protoc` is needed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=skerry");
    let files = ["skerry/v1/coordinator.proto", "skerry/internal/workers.proto"];
    let descriptors = protox::compile(files, ["."])?;
    tonic_prost_build::configure().build_transport(false).bytes(".").compile_fds(descriptors)?;
    Ok(())
}
