// SPDX-License-Identifier: GPL-2.0-only
#include "util/top/session.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/output.h"
#include "util/capture/capture.h"
#include "util/export/export.h"
#include "util/top/live-profile.h"
#include "util/ui/tui/tui.h"

#define DEFAULT_ENTRIES 20
/* The heading, the notes and the headers take about this many lines of a terminal. */
#define HEADING_LINES 12
#define IDLE_WAIT_MS 100
#define NR_STANDARD_FDS 3

struct top_session {
	const struct top_options *options;
	const struct import_options *import;
	enum decay decay;
	struct capture *capture;
	struct live_profile *live;
	char title[64];
	/* The terminal, and the file that holds the command's output. Either may be -1. */
	int keyboard, spool;
};

static u32 parts_kept(enum decay decay)
{
	return decay == DECAY_SLOWLY ? DECAY_KEPT : decay == DECAY_NEVER ? DECAY_WHOLE : 0;
}

static struct profile *take(void *context, GError **err)
{
	struct top_session *session = context;

	if (live_profile__has_ended(session->live))
		g_strlcpy(session->title, "ended", sizeof(session->title));
	else
		g_snprintf(session->title, sizeof(session->title), "%.0f samples/s",
			   live_profile__rate(session->live));
	return live_profile__take(session->live, err);
}

static enum live_state follow(void *context, GError **err)
{
	struct top_session *session = context;

	if (live_profile__has_ended(session->live))
		poll(&(struct pollfd){ session->keyboard, POLLIN }, 1, IDLE_WAIT_MS);
	else if (!live_profile__follow(session->live, err))
		return LIVE_OVER;
	if (capture__was_told_to_stop(session->capture))
		return LIVE_OVER;
	return live_profile__has_news(session->live) ? LIVE_NEWS : LIVE_QUIET;
}

static const char *change_decay(void *context)
{
	static const char *const texts[NR_DECAYS] = {
		[DECAY_SLOWLY] = "Old samples fade.",
		[DECAY_AT_ONCE] = "Only the last interval is shown.",
		[DECAY_NEVER] = "Samples add up from now on.",
	};
	struct top_session *session = context;
	enum decay *decay = &session->decay;

	*decay = (*decay + 1) % NR_DECAYS;
	live_profile__keep(session->live, parts_kept(*decay));
	return texts[*decay];
}

static bool print_report(struct report_view *view, struct profile *profile, FILE *out, GError **err)
{
	return report_view__prepare(view, profile, err) &&
	       report_view__print(view, profile, out, err);
}

static bool write_shown(const struct top_session *session, struct profile *profile,
			const struct exporter *exporter, FILE *out, GError **err)
{
	const struct export_options options = { .read = session->import->read,
						.title = "perf-sf top" };

	return exporter ? export__write(exporter, profile, &options, out, err) :
			  print_report(session->options->view, profile, out, err);
}

static bool save(void *context, struct profile *profile, GString *path, GError **err)
{
	struct top_session *session = context;
	bool is_text = !path->len || g_str_has_suffix(path->str, ".txt");
	const struct exporter *exporter = is_text ? NULL : exporter__by_path(path->str, err);
	AUTO(output) *output = NULL;

	if (!is_text && !exporter)
		return false;
	if (g_file_test(path->str, G_FILE_TEST_EXISTS))
		return fail(err, "%s exists: choose another name", path->str);
	for (u32 number = 0; !path->len || g_file_test(path->str, G_FILE_TEST_EXISTS); number++)
		g_string_printf(path, "perf.hist.%u", number);
	output = output__open(path->str, 0666, NULL, err);
	return output && write_shown(session, profile, exporter, output->file, err) &&
	       output__commit(output, err);
}

/* A capture answers SIGUSR2 with a tick, so a key need not wait for the next regular one. */
static bool watch_keyboard(struct top_session *session, GError **err)
{
	int fd = session->keyboard = open("/dev/tty", O_RDONLY | O_CLOEXEC);

	return (fd >= 0 && !fcntl(fd, F_SETOWN, getpid()) && !fcntl(fd, F_SETSIG, SIGUSR2) &&
		!fcntl(fd, F_SETFL, O_ASYNC)) ||
	       fail_errno(err, "cannot watch /dev/tty");
}

static struct profile *await_snapshot(struct top_session *session, GError **err)
{
	while (!live_profile__has_news(session->live))
		if (!live_profile__follow(session->live, err))
			return NULL;
	return take(session, err);
}

static bool browse(struct top_session *session, GError **err)
{
	const struct report_view *view = session->options->view;
	const struct tui_live live = { follow, take, change_decay, save, session };
	struct profile *first = await_snapshot(session, err);
	const struct tui_options options = {
		.title = session->title,
		.read = session->import->read,
		.prefix_maps = session->options->prefix_maps,
		.metric = first ? profile__find_metric(first, view->event, err) : NO_ID,
		.by_self = view->children != CHOSEN_YES,
		.bottom_up = view->children != CHOSEN_YES,
		.live = &live,
	};

	return options.metric != NO_ID && watch_keyboard(session, err) &&
	       tui__run(first, &options, err);
}

/* On a terminal, each table replaces the one before, and fits the screen. */
static void begin_table(const struct top_session *session)
{
	struct text_options *text = &session->options->view->text;
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%F %T");
	struct winsize size = {};

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		fputs("\033[H\033[2J", stdout);
	text->max_width = size.ws_col;
	text->max_entries = session->options->entries ?:
				    size.ws_row	      ? (u32)MAX(size.ws_row - HEADING_LINES, 1) :
							DEFAULT_ENTRIES;
	if (!text->quiet)
		printf("# perf-sf top: %s, %s\n", time, session->title);
}

static bool print_tables(struct top_session *session, GError **err)
{
	/* If the reader goes away, the command must still be ended. */
	signal(SIGPIPE, SIG_IGN);
	do {
		struct profile *profile = await_snapshot(session, err);

		if (!profile)
			return false;
		begin_table(session);
		if (!print_report(session->options->view, profile, stdout, err))
			return false;
	} while (!fflush(stdout) && !ferror(stdout) && !live_profile__has_ended(session->live));
	if (errno == EPIPE)
		clearerr(stdout);
	return true;
}

static struct stream *open_stream(struct capture *capture, const struct read_options *read,
				  GError **err)
{
	struct stream_options options = { read_options__for_objects(read), read->threads,
					  STREAM_TICKS | STREAM_FORGETS };

	options.objects.follows_jit_files = true;
	return capture__open(capture, &options, err);
}

static bool show(struct top_session *session, GError **err)
{
	const struct top_options *options = session->options;
	AUTO(stream) *stream = open_stream(session->capture, session->import->read, err);
	AUTO(live_profile) *live =
		stream ? live_profile__new(stream, session->import, options->interval, err) : NULL;

	if (!live)
		return false;
	session->live = live;
	live_profile__keep(live, parts_kept(session->decay));
	return (options->in_tui ? browse : print_tables)(session, err);
}

/*
 * The UI has the terminal, so the command reads nothing from it, and its output is kept for later.
 */
static struct capture *fork_away_from_terminal(struct top_session *session,
					       struct capture_options *sampling, GError **err)
{
	int saved[NR_STANDARD_FDS], nothing;
	struct capture *capture;
	g_autofree char *path = NULL;

	session->spool = g_file_open_tmp("perf-sf-top-XXXXXX", &path, err);
	if (session->spool < 0)
		return NULL;
	unlink(path);
	fcntl(session->spool, F_SETFD, FD_CLOEXEC);
	nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	for (int fd = 0; fd < NR_STANDARD_FDS; fd++) {
		saved[fd] = isatty(fd) ? fcntl(fd, F_DUPFD_CLOEXEC, NR_STANDARD_FDS) : -1;
		if (saved[fd] >= 0)
			dup2(fd == STDIN_FILENO ? nothing : session->spool, fd);
	}
	capture = capture__new(sampling, err);
	for (int fd = 0; fd < NR_STANDARD_FDS; fd++) {
		if (saved[fd] < 0)
			continue;
		dup2(saved[fd], fd);
		close(saved[fd]);
	}
	close(nothing);
	return capture;
}

static void print_what_waited(const struct top_session *session, const struct diag *diag)
{
	const GPtrArray *warnings = diag__warnings(diag);
	AUTO(diag) *printer = diag__new(true);
	struct bytes output = {};

	if (session->spool >= 0 && file__map_fd(session->spool, "the output", &output, NULL))
		file__write_all(STDOUT_FILENO, output.data, output.size);
	file__unmap(&output);
	for (guint i = 0; i < warnings->len; i++)
		diag__warn(printer, "%s", (const char *)warnings->pdata[i]);
}

bool top__run(const struct top_options *options, struct capture_options *sampling,
	      const struct import_options *import, struct capture_stats *stats, GError **err)
{
	struct top_session session = { options, import, options->decay, .keyboard = -1,
				       .spool = -1 };
	bool shown;

	session.capture = options->in_tui && sampling->command ?
				  fork_away_from_terminal(&session, sampling, err) :
				  capture__new(sampling, err);
	if (!session.capture)
		return false;
	shown = show(&session, err);
	if (session.keyboard >= 0)
		close(session.keyboard);
	capture__finish(session.capture, stats);
	if (options->in_tui)
		print_what_waited(&session, sampling->diag);
	return shown;
}
