//! How MinIO divides a pool into erasure sets, and so how many servers the pool can lose.

use super::{validate::invalid, variables::Variables};
use crate::api::Pool;

/// The size of the pool's sets: the largest that divides the drives and spreads evenly over the
/// servers, unless the user has chosen one.
pub fn set_size(pool: &Pool, chosen: Option<i32>) -> Option<i32> {
    let drives = pool.servers.checked_mul(pool.volumes_per_server).filter(|drives| *drives > 0)?;
    let is_even = |size: &i32| drives % size == 0 && (pool.servers % size == 0 || size % pool.servers == 0);
    let mut sizes = (2..=16).rev().filter(is_even);
    if drives == 1 { Some(1) } else { sizes.find(|size| chosen.is_none_or(|chosen| chosen == *size)) }
}

pub fn chosen_set_size(variables: &Variables) -> Option<i32> {
    variables.get("MINIO_ERASURE_SET_DRIVE_COUNT")?.parse().ok()
}

fn default_parity(set_size: i32) -> i32 {
    match set_size {
        ..=1 => 0,
        2..=3 => 1,
        4..=5 => 2,
        6..=7 => 3,
        _ => 4,
    }
}

/// For each pool, how many servers can be down while it still takes writes.
pub fn spare_servers(pools: &[&Pool], variables: &Variables) -> Result<Vec<i32>, common::reconcile::Failure> {
    let chosen_size = chosen_set_size(variables);
    let mut parity = variables
        .get("MINIO_STORAGE_CLASS_STANDARD")
        .and_then(|class| class.strip_prefix("EC:")?.parse::<u8>().ok())
        .map(i32::from);
    let spare = |pool: &&Pool| {
        let refuse = |fix: String| invalid(&format!("pool {}", pool.name), fix);
        let size = set_size(pool, chosen_size).ok_or_else(|| {
            refuse("MINIO_ERASURE_SET_DRIVE_COUNT does not divide its drives evenly".to_owned())
        })?;
        // The first pool sets the default for all.
        let parity = *parity.get_or_insert(default_parity(size));
        if size > 1 && size < 2 * parity {
            return Err(refuse(format!(
                "its erasure sets have {size} drives, and the tenant's parity of {parity} needs {}; give it more",
                2 * parity
            )));
        }
        let data = size - parity;
        let write_quorum = if data == parity { data + 1 } else { data };
        Ok((size - write_quorum).max(0).min(size - 1) / (size / pool.servers).max(1))
    };
    pools.iter().map(spare).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spare(shapes: &[(i32, i32)], env: &str) -> Result<Vec<i32>, String> {
        let pools: Vec<_> = shapes
            .iter()
            .map(|&(servers, volumes_per_server)| Pool { servers, volumes_per_server, ..Pool::default() })
            .collect();
        spare_servers(&Vec::from_iter(&pools), &Variables::parse(env.as_bytes()).unwrap())
            .map_err(|failure| failure.message)
    }

    #[test]
    fn spare_servers_follow_the_write_quorum() {
        for (shape, expected) in [
            ((1, 1), 0),
            ((1, 4), 0),
            ((2, 2), 0),
            ((3, 2), 1),
            ((4, 1), 1),
            ((4, 4), 1),
            ((8, 1), 3),
            ((16, 1), 4),
            ((32, 4), 4),
        ] {
            assert_eq!(spare(&[shape], ""), Ok(vec![expected]), "{shape:?}");
        }
        assert_eq!(spare(&[(4, 4)], "MINIO_STORAGE_CLASS_STANDARD=EC:2"), Ok(vec![0]));
    }

    #[test]
    fn a_new_pool_must_fit_the_first_pools_parity() {
        assert_eq!(spare(&[(4, 1), (8, 1)], ""), Ok(vec![1, 2]));
        assert!(spare(&[(4, 4), (4, 1)], "").unwrap_err().contains("parity of 4 needs 8"));
    }
}
