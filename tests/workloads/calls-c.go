// Calls C, which calls back.
package main

/*
#cgo CFLAGS: -O2 -fomit-frame-pointer
void called_back(void);
static volatile long sink;
static __attribute__((noipa)) void c_leaf(void) { for (long i = 0; i < 300000; i++) sink += i; }
static __attribute__((noipa)) void c_middle(void) { c_leaf(); sink++; }
static __attribute__((noipa)) void c_caller(void) { called_back(); sink++; }
*/
import "C"
import "time"

var sum uint64

//export called_back
func called_back() {
	for i := uint64(0); i < 300000; i++ {
		sum = sum*31 + i
	}
}

//go:noinline
func work() {
	C.c_middle()
	C.c_caller()
}

// Only the milliseconds in which it runs count, so a busy machine gives as many samples.
func main() {
	for left, last := 500, int64(0); left > 0; {
		work()
		if now := time.Now().UnixMilli(); now != last {
			left, last = left-1, now
		}
	}
}
