// SPDX-License-Identifier: GPL-2.0-only
use std::collections::BTreeMap;

#[inline(never)]
fn tally<T: Ord + Copy>(items: &[T]) -> usize {
    let mut counts = BTreeMap::new();
    for item in items.iter().rev() {
        *counts.entry(*item).or_insert(0usize) += 1;
    }
    counts.values().map(|count| count * count).sum()
}

fn main() {
    let items: Vec<usize> = (0..std::env::args().count() * 50).map(|i| i * i % 7).collect();
    println!("{}", tally(&items));
}
