// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/refusal.h"

#include <errno.h>

#define MAX_MAINLINE_PARANOIA 2

s64 kernel_setting(const char *name, s64 fallback)
{
	g_autofree char *path = g_strconcat("/proc/sys/kernel/", name, NULL);
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10) :
							      fallback;
}

/* The highest perf_event_paranoid at which an ordinary user may open the event. */
static int paranoia_allowed(const struct perf_event_attr *attr, enum refused_target target)
{
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return -1;
	if (target == REFUSED_CPU)
		return 0;
	return attr->exclude_kernel && !(attr->sample_type & PERF_SAMPLE_PHYS_ADDR) ? 2 : 1;
}

char *refusal__paranoia_remedy(s64 level, int allowed)
{
	/* Debian and Ubuntu added the levels above 2, at which they ask for CAP_SYS_ADMIN. */
	return g_strdup_printf(
		"run as root%s, or allow it with: sudo sysctl kernel.perf_event_paranoid=%d",
		level > MAX_MAINLINE_PARANOIA ? " (above 2, CAP_PERFMON may not be enough)" :
						" or with CAP_PERFMON",
		allowed);
}

static char *denial(const struct perf_event_attr *attr, enum refused_target target)
{
	s64 level = kernel_setting("perf_event_paranoid", -1);
	int allowed = paranoia_allowed(attr, target);
	g_autofree char *remedy = refusal__paranoia_remedy(level, allowed);

	if (target == REFUSED_OTHER_TASK && level <= MAX_MAINLINE_PARANOIA)
		return g_strdup(
			"the process is another user's, or forbids tracing: run as its owner or as root");
	if (level > allowed)
		return g_strdup_printf("kernel.perf_event_paranoid is %" PRId64 ": %s%s", level,
				       remedy,
				       target == REFUSED_OTHER_TASK ?
					       "; only root may record another user's process" :
					       "");
	return g_strdup(
		"permission denied: run as root; in a container, allow perf_event_open with --cap-add PERFMON");
}

static char *lack_of_support(const struct perf_event_attr *attr, int code)
{
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return g_strdup(
			"this CPU records no such branch stacks for it: leave out -b, -j and --call-graph lbr");
	if (attr->precise_ip)
		return g_strdup("this CPU cannot sample it that precisely: use fewer :p");
	if (code == EINVAL)
		return g_strdup("the kernel does not take it with these options");
	return g_strdup("this machine cannot sample it: see perf-sf list, or use -e cpu-clock");
}

static char *cause(const struct perf_event_attr *attr, enum refused_target target, int code)
{
	switch (code) {
	case EACCES:
	case EPERM:
		return denial(attr, target);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
	case EINVAL:
		return lack_of_support(attr, code);
	case EMFILE:
		return g_strdup(
			"each event needs a descriptor for each thread and CPU: raise ulimit -Hn, or use -G");
	case EOVERFLOW:
		return g_strdup_printf(
			"too many frames: allow them with: sudo sysctl kernel.perf_event_max_stack=%u",
			attr->sample_max_stack);
	case ENOSYS:
		return g_strdup("this kernel was built without CONFIG_PERF_EVENTS");
	default:
		return g_strdup(g_strerror(code));
	}
}

bool refusal__explain(GError **err, const char *event, const struct perf_event_attr *attr,
		      enum refused_target target, int code)
{
	g_autofree char *text = cause(attr, target, code);

	g_set_error(err, SYSTEM_ERROR, code, "cannot record %s: %s", event, text);
	return false;
}
