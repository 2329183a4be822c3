// SPDX-License-Identifier: GPL-2.0-only
/*
 * compare-unwinders SAMPLES COMMAND...
 * Runs a command on one CPU, unwinds each sample both in the kernel and from its stack copy, and
 * prints counts as JSON. Chains that are not the same go to standard error. The command is killed
 * once that many samples have been compared.
 *
 *   same       The addresses, the sources of the rules and the reason for stopping are equal.
 *   deeper     The walk of the copy agrees as far as it goes, but it had less to read.
 *   different  Any other result.
 *
 * These samples have only one chain, so they are not compared:
 *
 *   no_copy    The copy is empty, as it is during a page fault on the stack.
 *   only_user  The kernel left the walk to user space.
 */
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "util/base/file.h"
#include "util/object/object.h"
#include "util/bpf/unwinder.h"
#include "util/bpf/kernel/shared.h"
#include "util/stream/batch-queue.h"

#define RING_SIZE (64 << 20)
#define LARGEST_COPY 65528
#define WORDS_IN_RECORD (MAX_RECORD_SIZE / sizeof(u64) + 1)

struct comparison {
	struct recording *recording;
	struct resolver *resolver;
	/* The record that the resolver reads next, or NULL. */
	const struct record *unread;
	/* The sample that the next stack copy belongs to, if it has a chain. */
	struct sample finished;
	u64 chain[WORDS_IN_RECORD];
	u64 record[WORDS_IN_RECORD];
	u64 only_user, no_copy, same, deeper, different, lost;
};

static void require(bool ok, const char *what, GError *const *err)
{
	if (ok)
		return;
	fprintf(stderr, "%s: %s\n", what, err && *err ? (*err)->message : g_strerror(errno));
	exit(1);
}

static void print_chain(const char *title, const struct resolved *at, const struct sample *sample)
{
	fprintf(stderr, "%s, %s:", title, walk_stop__name(sample->walk.stop));
	for (u32 i = 0; i < sample->nr_callchain; i++) {
		const struct mapping *map = address_space__find(at->user, sample->callchain[i]);

		fprintf(stderr, " %s+%" PRIx64, map ? map->object->name : "",
			map ? mapping__offset_of(map, sample->callchain[i]) : sample->callchain[i]);
	}
	fputc('\n', stderr);
}

/* The walk ran out of its copy, or it reached a file that had been overwritten by then. */
static bool had_less_to_read(enum walk_stop stop)
{
	return stop == WALK_COPY_TOO_SMALL || stop == WALK_UNTOUCHED_PAGE ||
	       stop == WALK_OTHER_STACK || stop == WALK_NO_USER_STATE || stop == WALK_NO_FILE;
}

static void compare(struct comparison *run, const struct resolved *resolved)
{
	const struct sample *user = &resolved->record.sample, *kernel = &run->finished;
	bool is_prefix =
		user->nr_callchain <= kernel->nr_callchain && user->ip == kernel->ip &&
		user->tid == kernel->tid && user->period == kernel->period &&
		user->id == kernel->id && user->cpumode == kernel->cpumode &&
		!memcmp(user->callchain, kernel->callchain, user->nr_callchain * sizeof(u64));

	if (!kernel->nr_callchain) {
		run->only_user++;
	} else if (is_prefix && user->nr_callchain == kernel->nr_callchain &&
		   walk_status__encode(&user->walk) == walk_status__encode(&kernel->walk)) {
		run->same++;
	} else if (is_prefix && !user->stack.size) {
		run->no_copy++;
	} else {
		if (is_prefix && had_less_to_read(user->walk.stop))
			run->deeper++;
		else
			run->different++;
		print_chain("kernel", resolved, kernel);
		print_chain("user", resolved, user);
	}
}

static bool read_record(void *context, struct raw_batch *input, struct record *record, GError **err)
{
	const struct record *unread = g_steal_pointer(&((struct comparison *)context)->unread);

	if (unread)
		*record = *unread;
	return unread;
}

/* Each record gets a batch of its own, so that it is unwound at once. */
static const struct resolved *resolve(struct comparison *run, const struct record *record)
{
	struct batch_queue *queue = resolver__queue(run->resolver);
	const struct resolved *resolved;
	GError *err = NULL;

	run->unread = record;
	batch_queue__submit(queue, batch_queue__new_input(queue));
	resolved = resolver__pull(run->resolver, &err);
	run->unread = NULL;
	require(resolved, "resolving", &err);
	return resolved;
}

static void take_record(struct comparison *run)
{
	const union perf_event *raw = (const void *)run->record;
	const struct resolved *resolved;
	struct record record;

	require(record__parse(&record, run->recording, raw), "a damaged record", NULL);
	if (raw->header.type == PERF_RECORD_LOST)
		run->lost += raw->lost.lost;
	if (raw->header.type == PERF_RECORD_SAMPLE &&
	    bpf_unwinder__finish(&record.sample, run->chain)) {
		run->finished = record.sample;
		return;
	}
	resolved = resolve(run, &record);
	if (raw->header.type == PERF_RECORD_SAMPLE)
		compare(run, resolved);
	run->finished.nr_callchain = 0;
}

static void drain(struct comparison *run, struct perf_event_mmap_page *ring)
{
	const u8 *data = (const u8 *)ring + ring->data_offset;
	u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	while (ring->data_tail < head) {
		size_t at = ring->data_tail % RING_SIZE;
		size_t size = ((const struct perf_event_header *)(data + at))->size;
		size_t first = MIN(size, RING_SIZE - at);

		memcpy(run->record, data + at, first);
		memcpy((u8 *)run->record + first, data, size - first);
		__atomic_store_n(&ring->data_tail, ring->data_tail + size, __ATOMIC_RELEASE);
		take_record(run);
	}
}

static pid_t start_stopped(char **command, int cpu)
{
	pid_t child = fork();
	cpu_set_t only;

	require(child >= 0, "fork", NULL);
	if (child) {
		waitpid(child, NULL, WUNTRACED);
		return child;
	}
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	setpgid(0, 0);
	raise(SIGSTOP);
	execvp(command[0], command);
	_exit(127);
}

static struct perf_event_attr sampling_attr(struct bpf_unwinder *unwinder)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NSEC_PER_SEC / 4999,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = arch__find(NULL)->sample_regs,
		.sample_stack_user = LARGEST_COPY,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.exclude_callchain_user = true,
		.disabled = true,
		.enable_on_exec = true,
		.inherit = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.sample_id_all = true,
	};

	/* A clock cannot sample the vector length. */
	if (arch__find(NULL)->vector_length)
		attr.sample_regs_user &= ~(UINT64_C(1) << arch__find(NULL)->vector_length);
	bpf_unwinder__prepare(unwinder, &attr);
	attr.sig_data |= EVENT_KEEPS_COPIES;
	return attr;
}

static struct perf_event_mmap_page *open_ring(struct bpf_unwinder *unwinder,
					      struct recording *recording, pid_t child, int cpu)
{
	struct perf_event_attr attr = sampling_attr(unwinder);
	int fd = syscall(SYS_perf_event_open, &attr, child, cpu, -1, 0);
	void *ring =
		mmap(NULL, RING_SIZE + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct event *event;
	GError *err = NULL;
	u64 id;

	require(ring != MAP_FAILED, "opening the event", NULL);
	event = recording__add_event(recording, &attr, NULL, &err);
	require(event && bpf_unwinder__add_ring(unwinder, event, cpu, fd, &id, &err) &&
			bpf_unwinder__attach(unwinder, fd, &err),
		"attaching", &err);
	return ring;
}

int main(int argc, char **argv)
{
	GError *err = NULL;
	int cpu = sched_getcpu(), status = 0;
	AUTO(recording) *recording = recording__new();
	const struct object_facts facts = { .live = true, .clock = CLOCK_MONOTONIC };
	AUTO(object_set) *objects = object_set__new(NULL, &facts);
	g_autofree struct comparison *run = g_new0(struct comparison, 1);
	const struct resolver_options options = { { read_record, .context = run, .live = true },
						  .threads = 1 };
	AUTO(resolver) *resolver = resolver__new(recording, objects, &options);
	AUTO(bpf_unwinder) *unwinder = bpf_unwinder__new((struct bpf_needs){ 1 }, NULL, &err);
	struct perf_event_mmap_page *ring;
	pid_t child;

	require(unwinder && argc > 2, "starting", &err);
	file__survive_shrinking();
	run->recording = recording;
	run->resolver = resolver;
	bpf_unwinder__preload_command(unwinder, argv[2]);
	child = start_stopped(argv + 2, cpu);
	ring = open_ring(unwinder, recording, child, cpu);
	/* Keep up with the command, so that both walks see its files in the same state. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	kill(child, SIGCONT);
	for (; !waitpid(child, &status, WNOHANG); g_usleep(2000)) {
		drain(run, ring);
		if (run->same + run->deeper + run->different >= strtoull(argv[1], NULL, 10))
			kill(-child, SIGKILL);
	}
	drain(run, ring);
	printf("{\"same\": %" PRIu64 ", \"deeper\": %" PRIu64 ", \"different\": %" PRIu64
	       ", \"no_copy\": %" PRIu64 ", \"only_user\": %" PRIu64 ", \"lost\": %" PRIu64 "}\n",
	       run->same, run->deeper, run->different, run->no_copy, run->only_user, run->lost);
	return WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status) != SIGKILL;
}
