// SPDX-License-Identifier: GPL-2.0-only

/** Stands in for a busy service: it counts primes until it is ended. */
public class Primes {
    static volatile int answer;

    static boolean isPrime(int number) {
        for (int divisor = 2; divisor < number; divisor++)
            if (number % divisor == 0)
                return false;
        return true;
    }

    static int countPrimes(int limit) {
        int count = 0;
        for (int number = 2; number < limit; number++)
            if (isPrime(number))
                count++;
        return count;
    }

    public static void main(String[] arguments) {
        while (true)
            answer = countPrimes(5000);
    }
}
