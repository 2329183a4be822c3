// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the features about the machine that only report -I shows. */
#include "util/base/text.h"
#include "util/perfdata/features.h"
#include "util/perfdata/recording.h"
#include "util/ui/recording-info.h"

static char *take_text(struct cursor *cursor)
{
	return text__printable(feature__take_string(cursor) ?: "");
}

static void print_siblings(FILE *out, struct cursor *cursor, const char *title)
{
	for (u32 left = cursor__u32(cursor); left && cursor__left(cursor); left--) {
		g_autofree char *cpus = take_text(cursor);

		fprintf(out, "# sibling %-7s : %s\n", title, cpus);
	}
}

/* Later versions of perf have appended the ids of cores and sockets, and then the dies. */
static void print_cpus(FILE *out, struct cursor *cursor, u32 nr_cpus)
{
	struct cursor ids;

	print_siblings(out, cursor, "sockets");
	print_siblings(out, cursor, "threads");
	ids = cursor__split(cursor, (u64)nr_cpus * 2 * sizeof(u32));
	print_siblings(out, cursor, "dies");
	for (u32 cpu = 0; cursor__left(&ids); cpu++) {
		fprintf(out, "# CPU %u: Core ID %d, ", cpu, (s32)cursor__u32(&ids));
		if (cursor__left(cursor))
			fprintf(out, "Die ID %d, ", (s32)cursor__u32(cursor));
		fprintf(out, "Socket ID %d\n", (s32)cursor__u32(&ids));
	}
}

static void print_nodes(FILE *out, struct cursor *cursor)
{
	for (u32 left = cursor__u32(cursor); left && cursor__left(cursor); left--) {
		u32 node = cursor__u32(cursor);
		u64 total = cursor__u64(cursor), unused = cursor__u64(cursor);
		g_autofree char *cpus = take_text(cursor);

		fprintf(out, "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n",
			node, total, unused);
		fprintf(out, "# node%u cpu list : %s\n", node, cpus);
	}
}

static void print_pmus(FILE *out, struct cursor *cursor)
{
	u32 count = cursor__u32(cursor);

	for (u32 i = 0; i < count && cursor__left(cursor); i++) {
		u32 type = cursor__u32(cursor);
		g_autofree char *name = take_text(cursor);

		fprintf(out, "%s%s = %u", i ? ", " : "# pmu mappings: ", name, type);
	}
	fputs(count ? "\n" : "", out);
}

static void print_caches(FILE *out, struct cursor *cursor)
{
	if (cursor__u32(cursor) != 1)
		return;
	fprintf(out, "# CPU cache info:\n");
	for (u32 left = cursor__u32(cursor); left && cursor__left(cursor); left--) {
		/* The level is followed by the size of a line, the sets and the ways. */
		struct cursor numbers = cursor__split(cursor, 4 * sizeof(u32));
		g_autofree char *type = take_text(cursor);
		g_autofree char *size = take_text(cursor);
		g_autofree char *cpus = take_text(cursor);

		fprintf(out, "#  L%u %-15s %8s [%s]\n", cursor__u32(&numbers), type, size, cpus);
	}
}

static struct cursor open_feature(const struct recording *recording, enum feature feature)
{
	return cursor__make(recording->features[feature].data, recording->features[feature].size,
			    recording->swapped);
}

void recording_info__print_topology(FILE *out, const struct recording *recording)
{
	struct cursor cpus = open_feature(recording, FEATURE_CPU_TOPOLOGY);
	struct cursor nodes = open_feature(recording, FEATURE_NUMA_TOPOLOGY);
	struct cursor pmus = open_feature(recording, FEATURE_PMU_MAPPINGS);
	struct cursor caches = open_feature(recording, FEATURE_CACHE);

	if (cursor__left(&cpus))
		print_cpus(out, &cpus, recording->cpus_available);
	else
		fprintf(out, "# topology : not recorded\n");
	print_nodes(out, &nodes);
	print_pmus(out, &pmus);
	print_caches(out, &caches);
}
