// SPDX-License-Identifier: GPL-2.0-only
#include "util/bpf/tables.h"

#include <bpf/libbpf.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "arch/arch.h"
#include "util/base/background.h"
#include "util/base/vec.h"
#include "util/bpf/cache.h"
#include "util/bpf/rows.h"
#include "util/bpf/shapes.h"
#include "util/process/maps.h"
#include "util/process/proc.h"

/* Every walk has ended after this time, because a walk is short and cannot be preempted. */
#define WALKS_ENDED_US 100000
/* An allocation may fail for a moment, until the kernel refills its free list. */
#define ALLOCATION_ATTEMPTS 100
#define SWEEP_INTERVAL_MS 1000
/* A container's files are out of reach between its processes, so one miss is not enough. */
#define MISSES_TO_UNLOAD 10

struct loaded_file {
	struct file_key key;
	char *path;
	/* The nodes of its table are those from @first_node up to @end_node. */
	u32 first_node, end_node;
	/* The number of sweeps in a row that have not found the file. */
	u32 missed;
};

struct bpf_tables {
	struct bpf_code *code;
	struct diag *diag;
	struct ring_buffer *requests;
	int stop;
	pthread_t thread;
	bool thread_started;
	struct bpf_shapes shapes;

	/* The lock guards the fields below, and all changes to the maps. */
	GMutex lock;
	VEC(struct loaded_file) loaded;
	u32 nr_nodes, next_node;
};

static bool is_loaded(const struct bpf_tables *tables, const struct file_key *key)
{
	return bpf_code__change(tables->code, MAP_FILES, MAP_LOOK_UP, key, NULL);
}

static void free_nodes(struct bpf_tables *tables, struct loaded_file *file)
{
	for (u32 node = file->first_node; node != file->end_node; node++)
		bpf_code__change(tables->code, MAP_NODES, MAP_DELETE, &node, NULL);
	tables->nr_nodes -= file->end_node - file->first_node;
	g_free(file->path);
}

static void unload_all(struct bpf_tables *tables)
{
	vec__for_each(file, &tables->loaded)
		bpf_code__change(tables->code, MAP_FILES, MAP_DELETE, &file->key, NULL);
	vec__for_each(file, &tables->loaded)
		free_nodes(tables, file);
	tables->loaded.nr = 0;
	/* The kernel reuses a deleted element at once, even if a walk is still reading it. */
	g_usleep(WALKS_ENDED_US);
}

/* The file is deleted only if the path that its process knew leads nowhere for us either. */
static bool is_deleted(const struct loaded_file *file)
{
	const char *root =
		g_str_has_prefix(file->path, "/proc/") ? strstr(file->path, "/root/") : NULL;

	return !file_key__is_at(&file->key, file->path) &&
	       !(root && file_key__is_at(&file->key, root + strlen("/root")));
}

/* The nodes go one round after the key, when no walk can be reading them. */
static void unload_deleted(struct bpf_tables *tables)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&tables->lock);
	u32 nr_kept = 0;

	vec__for_each(file, &tables->loaded) {
		if (file->missed == MISSES_TO_UNLOAD) {
			free_nodes(tables, file);
			continue;
		}
		file->missed = file->key.inode && is_deleted(file) ? file->missed + 1 : 0;
		if (file->missed == MISSES_TO_UNLOAD)
			bpf_code__change(tables->code, MAP_FILES, MAP_DELETE, &file->key, NULL);
		tables->loaded.at[nr_kept++] = *file;
	}
	tables->loaded.nr = nr_kept;
}

static bool upload_node(struct bpf_tables *tables, const struct node *node)
{
	for (int attempt = 0; attempt < ALLOCATION_ATTEMPTS; attempt++) {
		if (bpf_code__change(tables->code, MAP_NODES, MAP_ADD, &tables->next_node, node))
			return ++tables->next_node;
		sched_yield();
	}
	diag__warn(
		tables->diag,
		"cannot load an unwind table into the kernel: %s; stacks through that code are unwound from copies",
		g_strerror(errno));
	return false;
}

/* Uploads a level and those above it. */
static bool upload_tree(struct bpf_tables *tables, const struct bpf_rows *level,
			struct table *table)
{
	struct bpf_rows above = {};
	bool ok;

	table->root = tables->next_node;
	table->levels++;
	for (u32 i = 0; i < level->nodes.nr; i++)
		if (!upload_node(tables, &level->nodes.at[i]))
			return false;
	ok = level->nodes.nr == 1 ||
	     (bpf_rows__index(&above, level, table->root) && upload_tree(tables, &above, table));
	bpf_rows__release(&above);
	return ok;
}

/* If @leaves is NULL, this notes that the file has no table, so that the program stops asking. */
static void publish(struct bpf_tables *tables, const struct keyed_file *file,
		    const struct bpf_rows *leaves)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&tables->lock);
	u32 count = leaves ? leaves->nodes.nr : 0;
	struct loaded_file loaded = { file->key, .first_node = tables->next_node };
	struct table table = {};

	if (is_loaded(tables, &file->key) || !vec__reserve(&tables->loaded, tables->loaded.nr + 1))
		return;
	count += count / NODE_ROWS + MAX_TABLE_LEVELS;
	if (tables->loaded.nr == MAX_LOADED_FILES || tables->nr_nodes + count > MAX_LOADED_NODES)
		unload_all(tables);
	if (leaves && !upload_tree(tables, leaves, &table))
		table = (struct table){};
	bpf_code__change(tables->code, MAP_FILES, MAP_ADD, &file->key, &table);
	loaded.path = g_strdup(object__image(file->object)->path);
	loaded.end_node = tables->next_node;
	tables->nr_nodes += loaded.end_node - loaded.first_node;
	tables->loaded.at[tables->loaded.nr++] = loaded;
}

static bool load_cached(struct bpf_tables *tables, const struct keyed_file *file, const char *entry)
{
	struct bpf_rows rows = {};
	struct bytes leaves;
	bool is_table;

	if (!bpf_cache__map(tables->code->cache, entry, &leaves))
		return false;
	rows.nodes.at = (struct node *)leaves.data;
	rows.nodes.nr = leaves.size / sizeof(struct node);
	is_table = leaves.size % sizeof(struct node) == 0 &&
		   leaves.size / sizeof(struct node) <= MAX_TABLE_LEAVES;
	if (is_table && keyed_file__is_unchanged(file))
		publish(tables, file, &rows);
	bpf_cache__unmap(leaves);
	return is_table;
}

static void build_table(struct bpf_tables *tables, const struct keyed_file *file)
{
	g_autofree char *entry = tables->code->cache < 0 ? NULL : bpf_cache__name(file);
	struct bpf_rows rows = {};
	bool usable;

	if (entry && load_cached(tables, file, entry))
		return;
	usable = arch__from_elf(object__image(file->object)->machine) == arch__find(NULL) &&
		 bpf_rows__compile(&rows, file->object);
	if (keyed_file__is_unchanged(file)) {
		struct bytes leaves = { (u8 *)rows.nodes.at, rows.nodes.nr * sizeof(struct node) };

		publish(tables, file, usable ? &rows : NULL);
		if (entry && usable)
			bpf_cache__write(tables->code->cache, entry, leaves);
	}
	bpf_rows__release(&rows);
}

/* Loads the table of @file, and frees @file. It may be NULL. */
static void load(struct bpf_tables *tables, struct keyed_file *file)
{
	if (!file)
		return;
	if (!is_loaded(tables, &file->key))
		build_table(tables, file);
	keyed_file__free(file);
}

void bpf_tables__load_file(struct bpf_tables *tables, const char *path)
{
	load(tables, keyed_file__open(tables->code, path));
}

void bpf_tables__load_process(struct bpf_tables *tables, pid_t pid)
{
	g_autofree char *maps = proc__read(pid, "maps", NULL);
	struct listed_mapping listed;

	for (char *rest = maps; maps__next(&rest, &listed);)
		if ((listed.protection & PROT_EXEC) && strchr(listed.path, '/'))
			load(tables,
			     keyed_file__open_mapping(tables->code, pid, listed.start, listed.end));
}

static int serve_request(void *context, void *data, size_t size)
{
	const struct bpf_request *request = data;
	struct bpf_tables *tables = context;

	if (request->shape.bits)
		bpf_shapes__serve(&tables->shapes, tables->code, request);
	else if (!is_loaded(tables, &request->file))
		load(tables, keyed_file__open_requested(tables->code, request));
	return 0;
}

static void *serve_requests(void *context)
{
	struct bpf_tables *tables = context;
	struct pollfd sources[] = {
		{ .fd = tables->stop, .events = POLLIN },
		{ .fd = tables->code->requests, .events = POLLIN },
	};
	u64 swept_at = clock__now(CLOCK_MONOTONIC);

	while (!sources[0].revents) {
		ring_buffer__consume(tables->requests);
		if (clock__now(CLOCK_MONOTONIC) - swept_at >= SWEEP_INTERVAL_MS * NSEC_PER_MSEC) {
			bpf_shapes__close_deleted(&tables->shapes);
			unload_deleted(tables);
			swept_at = clock__now(CLOCK_MONOTONIC);
		}
		poll(sources, ARRAY_SIZE(sources), SWEEP_INTERVAL_MS);
	}
	return NULL;
}

static bool start_thread(struct bpf_tables *tables, GError **err)
{
	tables->stop = eventfd(0, EFD_CLOEXEC);
	tables->requests = ring_buffer__new(tables->code->requests, serve_request, tables, NULL);
	if (tables->stop < 0 || !tables->requests)
		return fail_errno(err, "cannot listen to the BPF program");
	tables->thread_started = background__start(&tables->thread, serve_requests, tables);
	if (!tables->thread_started)
		return fail_errno(err, "cannot start a thread");
	pthread_setname_np(tables->thread, "bpf-tables");
	return true;
}

struct bpf_tables *bpf_tables__new(struct bpf_code *code, struct diag *diag, GError **err)
{
	AUTO(bpf_tables) *tables = g_new(struct bpf_tables, 1);

	/* There is no node 0, so a search that has failed at one level fails at the next too. */
	*tables = (struct bpf_tables){ .code = code, .diag = diag, .next_node = 1 };
	g_mutex_init(&tables->lock);
	if (!start_thread(tables, err))
		return NULL;
	load(tables, keyed_file__open_vdso(code));
	return g_steal_pointer(&tables);
}

void bpf_tables__free(struct bpf_tables *tables)
{
	if (tables->thread_started) {
		eventfd_write(tables->stop, 1);
		pthread_join(tables->thread, NULL);
	}
	bpf_shapes__release(&tables->shapes);
	vec__for_each(file, &tables->loaded)
		g_free(file->path);
	vec__release(&tables->loaded);
	ring_buffer__free(tables->requests);
	if (tables->stop >= 0)
		close(tables->stop);
	g_mutex_clear(&tables->lock);
	g_free(tables);
}
