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

// Only the milliseconds in which it runs count, so a busy machine gives as many samples.
//
//go:noinline
func repeat(job func()) {
	for left, last := 300, int64(0); left > 0; {
		job()
		if now := time.Now().UnixMilli(); now != last {
			left, last = left-1, now
		}
	}
}

func main() {
	repeat(compute)
	repeat(locate)
}
