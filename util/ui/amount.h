/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_UI_AMOUNT_H
#define PERFSF_UI_AMOUNT_H

struct amount {
	char text[32];
};

/*
 * Formats a cost in a metric's unit, to four digits: "12.34 ms", "1.500 GiB", "123456", "1.235 M".
 */
struct amount amount_of(double value, const char *unit);

#endif
