// Works on the goroutine's stack, and on the system stack for it.
package main

import (
	"runtime"
	"time"
)

var sum uint64
var callers [32]uintptr

func mix(x uint64) uint64 {
	for i := uint64(0); i < 100000; i++ { // mix
		x = x*31 + i ^ x>>7 // mix
	}
	return x // mix
}

//go:noinline
func compute() { sum += mix(sum) }

//go:noinline
func locate() {
	for i := 0; i < 100; i++ {
		runtime.Callers(0, callers[:])
	}
}

//go:noinline
func repeat(job func()) {
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		job()
	}
}

func main() {
	repeat(compute)
	repeat(locate)
}
