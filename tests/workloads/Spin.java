// SPDX-License-Identifier: GPL-2.0-only
public class Spin {
    static long churn(long value) {
        for (int i = 0; i < 100000; i++)
            value = value * 31 + (value >> 7);
        return value;
    }

    public static void main(String[] arguments) {
        long value = 1;
        for (int i = 0; i < 1500; i++)
            value = churn(value);
        System.out.println(value);
    }
}
