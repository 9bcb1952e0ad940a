//! Exchanges of a token for credentials, one at a time and each on a new connection.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::report::{Measured, percentile};
use crate::{
    cluster::Mode,
    contents::{add_tenant, policy_binding},
    https,
    wait::eventually,
    world::{TENANTS, World},
};

pub const NAME: &str = "sts";
pub const USUAL_SIZE: usize = 100;

pub fn run(size: usize) -> Result<Vec<Measured>> {
    let mut world = World::new(Mode::WithNode)?;
    world.run(TENANTS, &["--sts=on"])?;
    add_tenant(&world, 1, 1)?;
    world.apply_all([&policy_binding("default", &["readonly"])])?;
    let token = world.token_of("default", "default", &["sts.min.io"])?;
    let form = format!("Version=2011-06-15&Action=AssumeRoleWithWebIdentity&WebIdentityToken={token}");
    let exchange = || {
        let (started, ca) = (Instant::now(), world.cluster.ca_certificate());
        let (status, reply) = https::post(
            &world.cluster,
            "127.0.0.1:4223",
            "sts.ballast-system.svc",
            "/sts/default",
            ca,
            &form,
        )?;
        ensure!(status == 200 && reply.contains("<SessionToken>"), "{reply}");
        Ok(started.elapsed())
    };
    eventually(exchange)?;
    let mut times = (0..size).map(|_| exchange()).collect::<Result<Vec<_>>>()?;
    let figures = [("median", 50), ("p99", 99)].into_iter();
    Ok(figures
        .filter_map(|(phase, rank)| Some(Measured::time(phase, percentile(&mut times, rank)?)))
        .collect())
}
