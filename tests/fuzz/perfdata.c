// SPDX-License-Identifier: GPL-2.0-only
/* A recording, through ordering, unwinding and naming to a profile. */
#include "tests/fuzz/fuzz.h"
#include "util/import/import.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* Nothing on this machine is opened, whatever paths the input makes up. */
	struct read_options read = { .threads = 1,
				     .symfs = "/dev/null",
				     .buildid_dir = "/dev/null" };
	struct import_options options = {
		.read = &read, .timeline = true, .jumps = true, .by_waker = true, .processes = true
	};
	AUTO(source) *source = source__from_memory("input", (struct bytes){ data, size }, NULL);
	AUTO(profile) *profile = profile__new();

	if (source && perf_importer.recognise(source->head))
		perf_importer.load(profile, source, &options, NULL);
	fuzz__goal("the live heap", profile->live_heap.nr);
	fuzz__goal("processes", profile->processes.nr);
	return 0;
}
