// SPDX-License-Identifier: GPL-2.0-only
#include <boost/context/fiber.hpp>
#include <ctime>

static volatile long sink;

extern "C" __attribute__((noipa)) void leaf()
{
	for (long i = 0; i < 300000; i++)
		sink = sink + i;
}

int main()
{
	boost::context::fiber worker([](boost::context::fiber &&scheduler) {
		while (clock() < CLOCKS_PER_SEC / 4) {
			leaf();
			scheduler = std::move(scheduler).resume();
		}
		return std::move(scheduler);
	});

	while (worker)
		worker = std::move(worker).resume();
	return 0;
}
