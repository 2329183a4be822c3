// SPDX-License-Identifier: GPL-2.0-only
#include "util/heap/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/embed.h"

EMBED_BYTES(hook_library, HOOK_LIBRARY);

/* Every profiled program runs this code, so nobody else may be able to replace it. */
static bool is_own_folder(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (!mkdir(path, 0755))
		chmod(path, 0755);
	return !lstat(path, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	       !(status.st_mode & 022) && !statvfs(path, &mount) && !(mount.f_flag & ST_NOEXEC) &&
	       !strpbrk(path, ": ");
}

/*
 * The file stays, because the loader would complain in any program that starts after we have gone.
 */
static char *install_library(GError **err)
{
	const char *places[] = { "/tmp", "/var/tmp", "/dev/shm", g_get_home_dir() };
	size_t size = hook_library_end - hook_library;
	g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA1, hook_library, size);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		g_autofree char *folder = g_strdup_printf("%s/.perf-sf-%d", places[i], geteuid());
		g_autofree char *path = g_strdup_printf("%s/perf-sf-heap-%.12s.so", folder, digest);

		if (is_own_folder(folder) &&
		    (!utimensat(AT_FDCWD, path,
				(struct timespec[]){ { 0, UTIME_NOW }, { 0, UTIME_OMIT } }, 0) ||
		     (g_file_set_contents(path, (const char *)hook_library, (gssize)size, NULL) &&
		      !chmod(path, 0755))))
			return g_steal_pointer(&path);
	}
	fail(err,
	     "--heap needs a folder for its library that is writable and not mounted noexec: /tmp, /var/tmp, /dev/shm or the home directory");
	return NULL;
}

/* The seals keep a profiled program from shrinking the area under us. */
static bool map_area(struct heap_preload *preload, GError **err)
{
	void *mapped;

	preload->fd = memfd_create(HEAP_AREA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (preload->fd < 0 || ftruncate(preload->fd, sizeof(*preload->area)) ||
	    fcntl(preload->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) ||
	    (mapped = mmap(NULL, sizeof(*preload->area), PROT_READ | PROT_WRITE, MAP_SHARED,
			   preload->fd, 0)) == MAP_FAILED)
		return fail_errno(err,
				  "cannot make the memory that --heap shares with the command");
	preload->area = mapped;
	return true;
}

static char **make_environment(const struct heap_preload *preload, const char *library)
{
	const char *others = g_getenv("LD_PRELOAD");
	g_autofree char *libraries =
		g_strjoin(":", library, others && *others ? others : NULL, NULL);
	g_autofree char *area = g_strdup_printf("%" PRIx64 ":/proc/%d/fd/%d",
						(u64)preload->area->key, getpid(), preload->fd);
	/* AddressSanitizer would otherwise refuse to come after the hooks. */
	g_autofree char *sanitizer =
		g_strjoin(":", "verify_asan_link_order=0", g_getenv("ASAN_OPTIONS"), NULL);
	char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", libraries, true);

	environment = g_environ_setenv(environment, "ASAN_OPTIONS", sanitizer, true);
	return g_environ_setenv(environment, HEAP_VARIABLE, area, true);
}

struct heap_preload *heap_preload__new(u64 interval, clockid_t clock, GError **err)
{
	AUTO(heap_preload) *preload =
		g_memdup2(&(struct heap_preload){ .fd = -1 }, sizeof(*preload));
	g_autofree char *library = NULL, *namespace = g_file_read_link("/proc/self/ns/pid", NULL);

	if (&hook_library_end[0] == &hook_library[0]) {
		fail(err, "--heap works only on x86-64 and AArch64");
		return NULL;
	}
	library = install_library(err);
	if (!library || !map_area(preload, err))
		return NULL;
	preload->area->key = (u64)g_random_int() << 32 | g_random_int();
	preload->area->interval = interval;
	preload->area->clock = clock;
	heap_preload__beat(preload, clock__now(clock));
	g_strlcpy(preload->area->pid_namespace, namespace ?: "",
		  sizeof(preload->area->pid_namespace));
	preload->environment = make_environment(preload, library);
	return g_steal_pointer(&preload);
}

void heap_preload__free(struct heap_preload *preload)
{
	if (preload->area) {
		__atomic_store_n(&preload->area->alive_at, 0, __ATOMIC_RELEASE);
		munmap(preload->area, sizeof(*preload->area));
	}
	if (preload->fd >= 0)
		close(preload->fd);
	g_strfreev(preload->environment);
	g_free(preload);
}

/* Returns the size of the record at @offset, or 0 if a stray write has damaged it. */
static u32 take_record(const struct heap_channel *channel, u64 offset, u64 available,
		       heap_record_sink *sink, void *context)
{
	u64 room = MIN(available, HEAP_CHANNEL_SIZE - offset);
	struct heap_record record = {};

	memcpy(&record, channel->data + offset, MIN(room, sizeof(record)));
	if (record.size > room || record.size % sizeof(u64))
		return 0;
	if (record.action == HEAP_WRAPS)
		return record.size;
	if (record.size < sizeof(record) || record.action > HEAP_WRAPS)
		return 0;
	sink(context, &record,
	     (struct bytes){ channel->data + offset + sizeof(record),
			     record.size - sizeof(record) });
	return record.size;
}

/* A thread that was killed while it wrote would keep its channel for ever. */
static void free_if_abandoned(struct heap_channel *channel)
{
	s32 writer = __atomic_load_n(&channel->writer, __ATOMIC_RELAXED);

	if (writer > 0 && kill(writer, 0) && errno == ESRCH)
		__atomic_compare_exchange_n(&channel->writer, &writer, 0, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED);
}

void heap_preload__beat(struct heap_preload *preload, u64 now)
{
	__atomic_store_n(&preload->area->alive_at, now, __ATOMIC_RELEASE);
}

void heap_preload__drain(struct heap_preload *preload, u64 now, heap_record_sink *sink,
			 void *context)
{
	heap_preload__beat(preload, now);
	for (int i = 0; i < HEAP_CHANNELS; i++) {
		struct heap_channel *channel = &preload->area->channels[i];
		u64 head = __atomic_load_n(&channel->head, __ATOMIC_ACQUIRE),
		    tail = preload->tails[i];
		u32 size = 1;

		if (head == tail) {
			free_if_abandoned(channel);
			continue;
		}
		for (; size && tail != head && head - tail <= HEAP_CHANNEL_SIZE; tail += size)
			size = take_record(channel, tail % HEAP_CHANNEL_SIZE, head - tail, sink,
					   context);
		if (tail != head)
			__atomic_add_fetch(&preload->damaged, 1, __ATOMIC_RELAXED);
		preload->tails[i] = head;
		__atomic_store_n(&channel->tail, head, __ATOMIC_RELEASE);
	}
}

void heap_preload__describe(struct heap_preload *preload, pid_t pid, u64 began,
			    const struct interpreter_layout *layout)
{
	struct heap_process_slot *slot = &preload->area->processes[(u32)pid % HEAP_PROCESS_SLOTS];

	__atomic_store_n(&slot->began, 0, __ATOMIC_SEQ_CST);
	slot->layout = *layout;
	__atomic_store_n(&slot->began, began, __ATOMIC_RELEASE);
}

u64 heap_preload__lost(const struct heap_preload *preload)
{
	return __atomic_load_n(&preload->area->lost, __ATOMIC_RELAXED) +
	       __atomic_load_n(&preload->damaged, __ATOMIC_RELAXED);
}
