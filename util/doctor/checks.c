// SPDX-License-Identifier: GPL-2.0-only
/* Settings alone do not decide what is allowed, so each check tries the operation if it can. */
#include "util/doctor/checks.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/bpf/program.h"
#include "util/event/refusal.h"
#include "util/tracepoint/tracefs.h"

#define NAME_WIDTH 19
#define VERDICT_WIDTH 4
/* Smaller rings lose stack copies at high rates. */
#define WANTED_RING_KIB 4096
#define WANTED_SAMPLE_RATE 10000
#define KERNEL_SYMBOLS_TO_READ 1000

static void __printf(4, 5)
	verdict(FILE *out, const char *name, bool allowed, const char *format, ...)
{
	va_list arguments;

	fprintf(out, "%-*s %-*s ", NAME_WIDTH, name, VERDICT_WIDTH, allowed ? "yes" : "no");
	va_start(arguments, format);
	vfprintf(out, format, arguments);
	va_end(arguments);
	fputc('\n', out);
}

static void remedy(FILE *out, const char *text)
{
	fprintf(out, "%*s %s\n", NAME_WIDTH + 1 + VERDICT_WIDTH, "", text);
}

/* Returns 0 or an errno value. The event is never enabled. */
static int try_event(struct perf_event_attr attr, bool whole_cpu)
{
	int fd;

	attr.size = sizeof(attr);
	attr.disabled = attr.exclude_hv = true;
	attr.sample_period = NSEC_PER_SEC;
	fd = syscall(SYS_perf_event_open, &attr, whole_cpu ? -1 : 0,
		     whole_cpu ? sched_getcpu() : -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? errno : close(fd);
}

/* @level is the highest perf_event_paranoid at which anybody may do it. */
static bool check_sampling(FILE *out, const char *name, const char *use, bool kernel,
			   bool whole_cpu, int level)
{
	long paranoid = kernel_setting("perf_event_paranoid", 0);
	int error = try_event((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							.config = PERF_COUNT_SW_CPU_CLOCK,
							.exclude_kernel = !kernel },
			      whole_cpu);
	g_autofree char *lower = refusal__paranoia_remedy(paranoid, level);

	if (!error) {
		verdict(out, name, true, "%s (perf_event_paranoid is %ld)", use, paranoid);
	} else if (error == EACCES && paranoid > level) {
		verdict(out, name, false, "perf_event_paranoid is %ld", paranoid);
		remedy(out, lower);
	} else {
		verdict(out, name, false, "perf_event_open: %s", g_strerror(error));
		remedy(out,
		       "the kernel needs CONFIG_PERF_EVENTS, and a container or security module must allow the call");
	}
	return !error;
}

static void check_hardware(FILE *out)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE, .exclude_kernel = true };
	int error = try_event(cycles, false);

	verdict(out, "hardware counters", !error, "%s",
		!error				  ? "cycles and the other PMU events" :
		error == EACCES || error == EPERM ? "not permitted" :
						    "no PMU can take samples; cpu-clock is used");
	if (error && error != EACCES && error != EPERM)
		remedy(out, "in a virtual machine, have the host expose its PMU (QEMU: -cpu host)");
	cycles.sample_type = PERF_SAMPLE_BRANCH_STACK;
	cycles.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	error = try_event(cycles, false);
	verdict(out, "branch stacks", !error, "%s",
		error ? "they take a PMU that records branches" : "record -b and -j");
}

/* A few symbols have the address 0 even for root. */
static bool kernel_addresses_visible(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	u64 address = 0;

	if (!symbols)
		return false;
	for (int i = 0; i < KERNEL_SYMBOLS_TO_READ && !address; i++)
		if (fscanf(symbols, "%" SCNx64 "%*[^\n]", &address) != 1)
			break;
	fclose(symbols);
	return address;
}

/* An ordinary user sees addresses only if both settings allow it. */
static void check_kernel_symbols(FILE *out)
{
	long restricted = kernel_setting("kptr_restrict", 0);
	long paranoid = kernel_setting("perf_event_paranoid", 0);
	bool visible = kernel_addresses_visible();
	g_autofree char *lower =
		g_strconcat("sudo sysctl", restricted ? " kernel.kptr_restrict=0" : "",
			    paranoid > 1 ? " kernel.perf_event_paranoid=1" : "", NULL);

	if (!visible && !restricted && paranoid > 1)
		verdict(out, "kernel symbols", false,
			"/proc/kallsyms hides addresses (perf_event_paranoid is %ld)", paranoid);
	else
		verdict(out, "kernel symbols", visible,
			"/proc/kallsyms %s addresses (kptr_restrict is %ld)",
			visible ? "shows" : "hides", restricted);
	if (!visible)
		remedy(out,
		       restricted || paranoid > 1 ?
			       lower :
			       "the kernel needs CONFIG_KALLSYMS, and a container must not mask the file");
}

static void check_bpf(FILE *out)
{
	g_autoptr(GError) err = NULL;
	AUTO(bpf_code) *code = bpf_code__load((struct bpf_needs){ 1 }, &err);

	verdict(out, "in-kernel unwinder", code, "%s",
		code ? "the BPF program loads" : err->message);
	if (!code)
		remedy(out, "without it, stacks are unwound from copies of at most 64 KiB");
}

static void check_tracepoints(FILE *out)
{
	g_autoptr(GError) err = NULL;
	u64 id;
	bool readable = tracefs__id("sched:sched_switch", &id, &err);

	verdict(out, "tracepoints", readable, "%s",
		readable ? "tracefs is readable" : err->message);
}

static bool may_lock_any_amount(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return kernel_setting("perf_event_paranoid", 0) < 0 ||
	       (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK));
}

static void check_locked_memory(FILE *out)
{
	long allowance = kernel_setting("perf_event_mlock_kb", 0);
	struct rlimit limit = {};
	u64 each;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_max == RLIM_INFINITY || may_lock_any_amount()) {
		verdict(out, "locked memory", true, "rings may have any size");
		return;
	}
	each = allowance + limit.rlim_max / 1024 / sysconf(_SC_NPROCESSORS_ONLN);
	verdict(out, "locked memory", each > WANTED_RING_KIB,
		"%" PRIu64 " KiB of rings a CPU (perf_event_mlock_kb is %ld, ulimit -Hl is %" PRIu64
		")",
		each, allowance, (u64)limit.rlim_max / 1024);
	if (each <= WANTED_RING_KIB)
		remedy(out, "to lose fewer samples: sudo sysctl kernel.perf_event_mlock_kb=4200");
}

static void check_sample_rate(FILE *out)
{
	long rate = kernel_setting("perf_event_max_sample_rate", 0);

	verdict(out, "high sample rates", rate >= WANTED_SAMPLE_RATE,
		"up to %ld Hz (perf_event_max_sample_rate)", rate);
	if (rate < WANTED_SAMPLE_RATE)
		remedy(out, "sudo sysctl kernel.perf_event_max_sample_rate=100000");
}

bool doctor__check_machine(FILE *out)
{
	bool can_record =
		check_sampling(out, "own processes", "record COMMAND and -p", false, false, 2);

	check_sampling(out, "kernel time", "samples in the kernel", true, false, 1);
	check_sampling(out, "whole machine", "record -a, -C and -G", false, true, 0);
	check_hardware(out);
	check_kernel_symbols(out);
	check_bpf(out);
	check_tracepoints(out);
	check_locked_memory(out);
	check_sample_rate(out);
	return can_record;
}
