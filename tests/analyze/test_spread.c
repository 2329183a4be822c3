// SPDX-License-Identifier: GPL-2.0-only
/* How often the test of pairs is wrong, on simulated machines. */
#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

#include "util/analyze/diff/spread.h"

#define COMPARISONS 20000

struct simulated_machine {
	/* A run's standard deviation as a share, and the chances that a run or a pair is slow. */
	double deviation, slow_run, slow_pair;
};

static double run_cost(GRand *chance, struct simulated_machine machine)
{
	double radius = sqrt(-2 * log(1 - g_rand_double(chance)));
	double cost = exp(machine.deviation * radius * cos(2 * M_PI * g_rand_double(chance)));

	return g_rand_double(chance) < machine.slow_run ? 1.4 * cost : cost;
}

static double share_of_alarms(struct simulated_machine machine, double slowdown)
{
	const struct spread_test test = spread_test__of_pairs(MIN_PAIRS);
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);
	int alarms = 0;

	for (int i = 0; i < COMPARISONS; i++) {
		struct spread before = {}, after = {};
		struct pairs pairs = {};
		double change = 0;

		while (pairs.nr < MIN_PAIRS) {
			double spell = g_rand_double(chance) < machine.slow_pair ? 1.5 : 1;

			spread__add(&before, spell * run_cost(chance, machine));
			spread__add(&after, spell * slowdown * run_cost(chance, machine));
			pairs__add(&pairs, before.latest, after.latest);
			change += (after.latest - before.latest) / MIN_PAIRS;
		}
		alarms += change > MAX(0, spread_test__margin(&test, &before, &after, &pairs));
	}
	return (double)alarms / COMPARISONS;
}

Test(spread, pairs_raise_a_false_alarm_less_than_once_in_a_hundred)
{
	static const struct simulated_machine machines[] = {
		{ 0.02 }, { 0.1 }, { 0.02, 0.1 }, { 0.02, 0, 0.35 }, { 0.05, 0.1, 0.35 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
		cr_expect_lt(share_of_alarms(machines[i], 1), 0.01, "machine %zu", i);
}

Test(spread, pairs_catch_a_fifth_more_whatever_the_slow_spells)
{
	cr_expect_gt(share_of_alarms((struct simulated_machine){ 0.02 }, 1.2), 0.999);
	cr_expect_gt(share_of_alarms((struct simulated_machine){ 0.02, 0, 0.35 }, 1.2), 0.999);
}
