// SPDX-License-Identifier: GPL-2.0-only
// Uses Rust's default allocator, and prints an account as heap.c does.
fn used<T>(pointer: *mut T) -> *mut T {
    unsafe { std::ptr::read_volatile(&pointer) }
}

#[no_mangle]
#[inline(never)]
pub fn boxes() {
    for _ in 0..100 {
        drop(unsafe { Box::from_raw(used(Box::into_raw(Box::new([1u8; 72])))) });
        used(vec![0u64; 50].leak().as_mut_ptr());
    }
}

fn main() {
    boxes();
    println!("boxes 200 {} 40000", 100 * (72 + 400));
}
