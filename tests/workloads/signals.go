// SPDX-License-Identifier: GPL-2.0-only
// Spends much of its time in the runtime's signal handler, which has a stack of its own.
package main

import (
	"os"
	"syscall"
)

func main() {
	pid := os.Getpid()
	for i := 0; i < 300000; i++ {
		syscall.Kill(pid, syscall.SIGURG)
	}
}
