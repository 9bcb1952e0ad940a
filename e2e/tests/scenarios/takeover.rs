use e2e::world::World;
crate::scenarios! { ControlPlane x, }
fn x(_: &mut World) -> anyhow::Result<()> {
    Ok(())
}
