// SPDX-License-Identifier: GPL-2.0-only
#include <criterion/criterion.h>

#include "util/perfdata/chains.h"

Test(sample, words_after_odd_aux_data_are_read_as_written)
{
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_AUX };
	const u64 woven = 0x0123456789abcdef;
	const struct sample sample = { .aux = { (const u8 *)"abc", 3 },
				       .nr_woven = 1,
				       .woven = &woven };
	g_autofree union perf_event *raw = g_malloc(MAX_RECORD_SIZE);
	AUTO(recording) *recording = recording__new();
	struct record record;

	recording->chains_version = CHAINS_VERSION;
	cr_assert(recording__add_event(recording, &attr, "event", NULL));
	cr_assert(sample__encode(&sample, &attr, 0, raw));
	cr_assert(record__parse(&record, recording, raw));
	cr_assert_eq(record.sample.aux.size, 3);
	cr_assert_eq(record.sample.nr_woven, 1);
	cr_assert_eq(*record.sample.woven, woven);
}
