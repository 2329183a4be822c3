// SPDX-License-Identifier: GPL-2.0-only
/*
 * capture-profile [-e EVENTS] [-g MODE] [-j THREADS] [-n TICKS] [-w] COMMAND...
 * Captures a command straight into a profile, with no file, and prints it as folded stacks. At
 * each tick it prints the number of samples in the profile so far to standard error.
 *
 *   -g  The mode of record's --call-graph.
 *   -n  Stop after this many ticks, even if the command still runs.
 *   -w  Also capture waits, as record's --off-cpu does, and print their nanoseconds.
 */
#include <unistd.h>

#include "util/capture/attr.h"
#include "util/capture/capture.h"
#include "util/export/export.h"
#include "util/import/builder.h"
#include "util/sample/reader.h"

struct live_request {
	struct capture_options capture;
	struct read_options read;
	u64 max_ticks;
};

static bool parse_arguments(struct live_request *request, int argc, char **argv, GError **err)
{
	for (int option; (option = getopt(argc, argv, "+e:g:j:n:w")) >= 0;) {
		if (option == 'g')
			request->capture.call_graph = call_graph__parse(optarg);
		else if (option == 'j')
			request->read.threads = strtoul(optarg, NULL, 10);
		else if (option == 'n')
			request->max_ticks = strtoull(optarg, NULL, 10);
		else if (option == 'w')
			request->capture.off_cpu = true;
		else if (option != 'e')
			return fail(err, "unknown option");
		else if (!event_specs__parse(&request->capture.specs, optarg, err))
			return false;
	}
	request->capture.command = argv + optind;
	return optind < argc || fail(err, "no command was given");
}

static u64 count_samples(const struct profile *profile)
{
	u64 count = 0;

	vec__for_each(metric, &profile->metrics)
		count += metric->restated ? 0 : metric->total_samples;
	return count;
}

static bool build(struct profile *profile, struct sample_reader *reader,
		  const struct live_request *request, GError **err)
{
	const struct import_options options = { &request->read };
	struct stream *stream = sample_reader__stream(reader);
	AUTO(profile_builder) *builder = profile_builder__new(profile, stream, &options, err);
	u64 ticks = 0;

	if (!builder)
		return false;
	for (const struct resolved *next; (next = sample_reader__next(reader, err));) {
		if (!resolved__is_tick(next)) {
			if (!profile_builder__add(builder, next, err))
				return false;
			continue;
		}
		if (!profile_builder__update(builder, err))
			return false;
		fprintf(stderr, "tick %" PRIu64 "\n", count_samples(profile));
		if (++ticks == request->max_ticks)
			return profile_builder__finish(builder, err);
	}
	return !stream__failed(stream) && profile_builder__finish(builder, err);
}

static bool read_capture(struct profile *profile, struct capture *capture,
			 const struct live_request *request, GError **err)
{
	const struct stream_options options = { read_options__for_objects(&request->read),
						request->read.threads, STREAM_TICKS };
	struct stream *stream = capture__open(capture, &options, err);
	AUTO(sample_reader) *reader =
		stream ? sample_reader__new(stream, &request->read, err) : NULL;

	return reader && build(profile, reader, request, err);
}

static bool run(const struct live_request *request, struct capture_stats *stats, GError **err)
{
	const struct export_options options = {
		.selection = &request->read.selection,
		.event = request->capture.off_cpu ? METRIC_OFF_CPU : NULL,
		.weight = request->capture.off_cpu ? EXPORT_WEIGHT_PERIOD : EXPORT_WEIGHT_SAMPLES,
	};
	struct capture *capture = capture__new(&request->capture, err);
	AUTO(profile) *profile = profile__new();
	bool captured;

	if (!capture)
		return false;
	captured = read_capture(profile, capture, request, err);
	capture__finish(capture, stats);
	return captured && export__write(&folded_exporter, profile, &options, stdout, err);
}

int main(int argc, char **argv)
{
	struct live_request request = { { .clock = CLOCK_MONOTONIC, .spare_stdout = true } };
	struct capture_stats stats = {};
	g_autoptr(GError) err = NULL;
	bool ok = parse_arguments(&request, argc, argv, &err) && run(&request, &stats, &err);

	event_specs__release(&request.capture.specs);
	if (!ok)
		fprintf(stderr, "capture-profile: %s\n", err->message);
	return ok ? stats.exit_status : 1;
}
