// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/heap-probes.h"

#include <bpf/libbpf.h>
#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "util/bpf/program.h"
#include "util/object/elf-symbols.h"
#include "util/process/proc.h"
#include "util/process/maps.h"
#include "util/base/embed.h"

EMBED_BYTES(heap_object, HEAP_BPF_OBJECT);

static const struct {
	const char *name;
	enum probed_function kind;
} functions[] = {
	{ "free", PROBED_FREE },
	{ "munmap", PROBED_MUNMAP },
	{ "malloc", PROBED_MALLOC },
	{ "calloc", PROBED_CALLOC },
	{ "realloc", PROBED_REALLOC },
	{ "valloc", PROBED_MALLOC },
	{ "pvalloc", PROBED_MALLOC },
	{ "memalign", PROBED_MEMALIGN },
	{ "aligned_alloc", PROBED_MEMALIGN },
	{ "posix_memalign", PROBED_POSIX_MEMALIGN },
	{ "mmap", PROBED_MMAP },
};

struct heap_probes {
	struct bpf_object *object;
	struct ring_buffer *ring;
	struct heap_probe_state *state;
	GPtrArray *links;
	heap_record_sink *sink;
	void *context;
};

static int take_record(void *context, void *data, size_t size)
{
	const struct heap_probes *probes = context;
	const struct heap_record *record = data;

	probes->sink(probes->context, record,
		     (struct bytes){ (const u8 *)(record + 1), record->size - sizeof(*record) });
	return 0;
}

static void destroy_link(void *link)
{
	bpf_link__destroy(link);
}

struct heap_probes *heap_probes__new(u64 interval, GError **err)
{
	AUTO(heap_probes) *probes = g_new0(struct heap_probes, 1);
	void *state;

	probes->links = g_ptr_array_new_with_free_func(destroy_link);
	probes->object = bpf_code__open(heap_object, heap_object_end, NULL);
	if (!probes->object || bpf_object__load(probes->object) ||
	    !(probes->ring =
		      ring_buffer__new(bpf_object__find_map_fd_by_name(probes->object, "records"),
				       take_record, probes, NULL)) ||
	    (state = mmap(NULL, sizeof(*probes->state), PROT_READ | PROT_WRITE, MAP_SHARED,
			  bpf_object__find_map_fd_by_name(probes->object, "state"), 0)) ==
		    MAP_FAILED) {
		bpf_code__explain_refusal(err);
		return NULL;
	}
	probes->state = state;
	probes->state->interval = interval;
	return g_steal_pointer(&probes);
}

void heap_probes__free(struct heap_probes *probes)
{
	g_ptr_array_unref(probes->links);
	if (probes->state)
		munmap(probes->state, sizeof(*probes->state));
	ring_buffer__free(probes->ring);
	bpf_object__close(probes->object);
	g_free(probes);
}

struct heap_probe_state *heap_probes__state(const struct heap_probes *probes)
{
	return probes->state;
}

struct probe_place {
	pid_t pid;
	const char *path;
	u64 offset;
	enum probed_function kind;
};

static bool attach(struct heap_probes *probes, const char *program, struct probe_place place,
		   GError **err)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = (u64)place.pid << 32 | place.kind,
		    .retprobe = !strcmp(program, "perfsf_return"));
	struct bpf_link *link = bpf_program__attach_uprobe_opts(
		bpf_object__find_program_by_name(probes->object, program), place.pid, place.path,
		place.offset, &options);

	if (!link)
		return fail_errno(err, "cannot set a uprobe in %s", place.path);
	g_ptr_array_add(probes->links, link);
	return true;
}

static u64 offset_of(const struct image *image, const char *name)
{
	struct elf_symbol symbol = image__find_symbol(image, ".dynsym", name);
	u64 offset;

	symbol = symbol.value ? symbol : image__find_symbol(image, ".symtab", name);
	return ELF64_ST_TYPE(symbol.info) == STT_FUNC &&
			       image__offset_of(image, symbol.value, &offset) ?
		       offset :
		       0;
}

/* Frees and returns are probed first, so that no call is seen in part. Aliases get one probe. */
static bool add_file(struct heap_probes *probes, pid_t pid, const char *path, GError **err)
{
	AUTO(image) *image = image__open(path, NULL);
	u64 offsets[ARRAY_SIZE(functions)];

	if (!image || !image->is_64_bit || !offset_of(image, "malloc"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		struct probe_place place = { pid, path, offset_of(image, functions[i].name),
					     functions[i].kind };
		bool is_new = place.offset;

		offsets[i] = place.offset;
		for (size_t earlier = 0; earlier < i; earlier++)
			is_new &= offsets[earlier] != place.offset;
		if (is_new && !(place.kind >= PROBED_FREE ?
					attach(probes, "perfsf_release", place, err) :
					attach(probes, "perfsf_return", place, err) &&
						attach(probes, "perfsf_enter", place, err)))
			return false;
	}
	return true;
}

/* From Linux 6.11 to 6.13 a return probe makes a system call, for which a filter may kill. */
static bool check_safety(pid_t pid, GError **err)
{
	g_autofree char *filter = proc__status(pid, "Seccomp");
	struct utsname system = {};

	uname(&system);
	if (filter && strtol(filter, NULL, 10) && strverscmp(system.release, "6.11") >= 0 &&
	    strverscmp(system.release, "6.14") < 0)
		return fail(
			err,
			"process %d has a seccomp filter, so on this kernel a uprobe could crash it",
			pid);
	return true;
}

static bool check_found(const struct heap_probes *probes, guint before, const char *what,
			GError **err)
{
	return probes->links->len > before ||
	       fail(err, "%s has no symbol malloc: it is stripped, or has a private allocator",
		    what);
}

bool heap_probes__add_program(struct heap_probes *probes, pid_t pid, const char *path, GError **err)
{
	guint before = probes->links->len;

	return check_safety(pid, err) && add_file(probes, pid, path, err) &&
	       check_found(probes, before, path, err);
}

/* These links open even a file that is deleted, or in another mount namespace. */
bool heap_probes__add_process(struct heap_probes *probes, pid_t pid, GError **err)
{
	g_autofree char *maps = proc__read(pid, "maps", NULL),
			*name = g_strdup_printf("process %d", pid);
	guint before = probes->links->len;
	struct listed_mapping listed;

	if (!check_safety(pid, err))
		return false;
	for (char *rest = maps; maps__next(&rest, &listed);) {
		g_autofree char *path = maps__link(pid, listed.start, listed.end);

		if (listed.protection == (PROT_READ | PROT_EXEC) && listed.flags == MAP_PRIVATE &&
		    !add_file(probes, pid, path, err))
			return false;
	}
	return check_found(probes, before, name, err);
}

void heap_probes__drain(struct heap_probes *probes, heap_record_sink *sink, void *context)
{
	probes->sink = sink;
	probes->context = context;
	ring_buffer__consume(probes->ring);
}
