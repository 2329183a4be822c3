// SPDX-License-Identifier: GPL-2.0-only
// A thread calls outer, middle and leaf.
static mut SINK: u64 = 0;

#[inline(never)]
fn leaf(n: u64) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), n * n) }
}

#[inline(never)]
fn middle(n: u64) -> u64 {
    leaf(n);
    leaf(n + 1);
    n / 3
}

#[inline(never)]
fn outer(rounds: u64) -> u64 {
    let mut total = 0;
    for n in 0..rounds {
        total += middle(n);
    }
    total
}

fn main() {
    let rounds = 30_000_000 + std::env::args().count() as u64;
    println!("{}", std::thread::spawn(move || outer(rounds) + 1).join().unwrap());
}
