// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/summary.h"

#include "util/base/text.h"

/* The commonest cause of cut stacks is always named. Others below this share are summed. */
#define NOTABLE_PERCENT 1.0

/* The result is not shown as 0 or 100 unless it is exactly that. */
static double percent(u64 part, u64 all)
{
	if (!part || part == all)
		return part ? 100 : 0;
	return CLAMP(100.0 * (double)part / (double)all, 0.01, 99.99);
}

static u64 walks(const struct record_summary *summary)
{
	u64 count = 0;

	for (int stop = WALK_WHOLE; stop < NR_WALK_STOPS; stop++)
		count += summary->cuts.counts[stop];
	return count;
}

static void append_unwinder(GString *out, const struct record_summary *summary)
{
	if (summary->capture.used_bpf)
		g_string_append_printf(
			out, ", unwinder bpf (%.2f%% finished in user space)",
			percent(summary->capture.copied,
				summary->capture.copied + summary->capture.unwound_in_kernel));
	else
		g_string_append(out, ", unwinder user");
}

static void append_figures(GString *out, const struct record_summary *summary)
{
	g_autofree char *size = g_format_size_full(summary->bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *plain_size = g_str_to_ascii(size, "C");

	g_string_append_printf(out, "perf-sf: wrote %" PRIu64 " sample%s (%s) to ",
			       summary->samples, summary->samples == 1 ? "" : "s", plain_size);
	if (summary->files > 1)
		g_string_append_printf(out, "%" PRIu64 " files, the last ", summary->files);
	text__append_printable(out, summary->name);
	g_string_append_printf(
		out, ": %.2f%% lost",
		percent(summary->capture.lost, summary->capture.lost + summary->samples));
	if (walks(summary)) {
		g_string_append_printf(out, ", %.2f%% whole stacks",
				       percent(summary->cuts.counts[WALK_WHOLE], walks(summary)));
		append_unwinder(out, summary);
	}
	g_string_append_c(out, '\n');
}

static void append_cuts(GString *out, const struct record_summary *summary)
{
	u64 left[NR_WALK_STOPS], unnamed = walks(summary) - summary->cuts.counts[WALK_WHOLE];

	memcpy(left, summary->cuts.counts, sizeof(left));
	left[WALK_UNKNOWN] = left[WALK_WHOLE] = 0;
	for (bool first = true;; first = false) {
		enum walk_stop most = WALK_UNKNOWN;
		const char *remedy;
		double share;

		for (enum walk_stop stop = 0; stop < NR_WALK_STOPS; stop++)
			most = left[stop] > left[most] ? stop : most;
		share = percent(left[most], walks(summary));
		if (!left[most] || (!first && share < NOTABLE_PERCENT))
			break;
		remedy = cuts__remedy(&summary->cuts, most, summary->setup);
		g_string_append_printf(out, "  %.2f%% cut: %s%s%s\n", share, walk_stop__cause(most),
				       remedy ? "; " : "", remedy ?: "");
		unnamed -= left[most];
		left[most] = 0;
	}
	if (unnamed)
		g_string_append_printf(
			out, "  %.2f%% cut for other causes: see perf-sf report --unwind-stats\n",
			percent(unnamed, walks(summary)));
}

static void append_notes(GString *out, const struct record_summary *summary)
{
	if (summary->capture.lost)
		g_string_append_printf(
			out, "  %" PRIu64 " samples were lost: %s\n", summary->capture.lost,
			summary->capture.overflowed ?
				"enlarge the rings with -m, or take fewer samples" :
				"they fell due faster than the kernel could take them; lower -F");
	for (enum gap gap = 0; gap < NR_GAPS; gap++) {
		g_autofree char *text = gaps__describe(&summary->capture.gaps, gap);

		if (text)
			g_string_append_printf(out, "  %c%s\n", g_ascii_tolower(*text), text + 1);
	}
	if (summary->capture.throttles)
		g_string_append_printf(
			out,
			"  the kernel paused sampling %" PRIu64
			" times: lower -F, or raise kernel.perf_event_max_sample_rate\n",
			summary->capture.throttles);
	if (summary->capture.kernel_denied)
		g_string_append(
			out,
			"  kernel time is not included: run as root, or allow it with: sudo sysctl kernel.perf_event_paranoid=1\n");
}

char *record_summary__text(const struct record_summary *summary)
{
	GString *out = g_string_new(NULL);

	append_figures(out, summary);
	if (!summary->samples) {
		g_string_append(out, "  no samples: ");
		text__append_printable(out, summary->capture.why_empty);
		g_string_append_c(out, '\n');
	}
	append_cuts(out, summary);
	append_notes(out, summary);
	return g_string_free(out, false);
}
