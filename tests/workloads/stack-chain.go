// SPDX-License-Identifier: GPL-2.0-only
// main calls outer, middle and leaf. The leaf has no frame, and all three are mostly prologue.
package main

var sink int

//go:noinline
func leaf(n int) int { return n*n + 1 }

//go:noinline
func middle(n int) int { return leaf(n) + leaf(n+1) }

//go:noinline
func outer(n int) int { return middle(n) + 1 }

func main() {
	for i := 0; i < 20000000; i++ {
		sink += outer(i)
	}
}
