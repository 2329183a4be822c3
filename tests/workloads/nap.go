// Blocks its thread in a system call.
package main

import "syscall"

//go:noinline
func nap() {
	syscall.Nanosleep(&syscall.Timespec{Nsec: 250000000}, nil)
}

func main() {
	nap()
}
