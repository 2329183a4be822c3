// SPDX-License-Identifier: GPL-2.0-only

// Stands in for a busy service: it counts primes until it is ended.
package main

var answer int

func isPrime(number int) bool {
	for divisor := 2; divisor < number; divisor++ {
		if number%divisor == 0 {
			return false
		}
	}
	return true
}

//go:noinline
func countPrimes(limit int) (count int) {
	for number := 2; number < limit; number++ {
		if isPrime(number) {
			count++
		}
	}
	return count
}

func main() {
	for {
		answer = countPrimes(5000)
	}
}
