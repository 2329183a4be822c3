// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/kcore.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/output.h"
#include "util/object/internal.h"

#define COPY_SIZE (1 << 20)

struct kcore {
	const char *path;
	int fd;
	Elf64_Ehdr header;
	char *kallsyms, *modules;
	struct build_id id;
	/* The segments to copy, with their offsets in the original. */
	VEC(Elf64_Phdr) code;
};

static void kcore__release(struct kcore *kcore)
{
	if (kcore->fd >= 0)
		close(kcore->fd);
	g_free(kcore->kallsyms);
	g_free(kcore->modules);
	vec__release(&kcore->code);
}

static bool read_beside(const char *path, const char *name, char **text, size_t *size, GError **err)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *other = g_canonicalize_filename(name, directory);

	return g_file_get_contents(other, text, size, err);
}

static bool open_kcore(struct kcore *kcore, GError **err)
{
	g_autofree char *notes = NULL;
	const Elf64_Ehdr *header = &kcore->header;
	size_t size;

	kcore->fd = open(kcore->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (kcore->fd < 0)
		return fail_errno(err, "%s", kcore->path);
	if (read(kcore->fd, &kcore->header, sizeof(*header)) != sizeof(*header) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_type != ET_CORE)
		return fail(err, "%s is not the memory of a 64-bit kernel", kcore->path);
	if (!read_beside(kcore->path, "kallsyms", &kcore->kallsyms, NULL, err) ||
	    !read_beside(kcore->path, "../sys/kernel/notes", &notes, &size, err))
		return false;
	/* A kernel that cannot load modules has no list of them. */
	if (!read_beside(kcore->path, "modules", &kcore->modules, NULL, NULL))
		kcore->modules = g_strdup("");
	kcore->id = build_id__from_notes((struct bytes){ (const u8 *)notes, size }, false);
	return kcore->id.size || fail(err, "the kernel of %s has no build-id", kcore->path);
}

static u64 address_of(const char *kallsyms, const char *symbol)
{
	g_autofree char *ending = g_strdup_printf(" %s\n", symbol);
	const char *line = strstr(kallsyms, ending);

	while (line && line > kallsyms && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 0;
}

static bool add_code(struct kcore *kcore, u64 start, u64 end, GError **err)
{
	Elf64_Phdr segment;

	for (u32 i = 0; i < kcore->header.e_phnum; i++) {
		if (pread(kcore->fd, &segment, sizeof(segment),
			  kcore->header.e_phoff + i * sizeof(segment)) != sizeof(segment))
			return fail(err, "%s is cut short", kcore->path);
		if (segment.p_type != PT_LOAD || start - segment.p_vaddr >= segment.p_filesz)
			continue;
		segment.p_offset += start - segment.p_vaddr;
		segment.p_filesz = MIN(end - start, segment.p_vaddr + segment.p_filesz - start);
		segment.p_memsz = segment.p_filesz;
		segment.p_vaddr = start;
		segment.p_align = 1;
		return vec__push(&kcore->code, segment) || fail_memory(err);
	}
	return fail(err, "%s has no code at %#" PRIx64, kcore->path, start);
}

/* The fields of a module's line are the name, size, use count, users, state and address. */
static bool find_code(struct kcore *kcore, GError **err)
{
	u64 start = address_of(kcore->kallsyms, "_stext"),
	    end = address_of(kcore->kallsyms, "_etext");
	g_auto(GStrv) lines = g_strsplit(kcore->modules, "\n", 0);

	if (!start || end <= start)
		return fail(err, "the addresses in kallsyms are hidden: run this as root");
	if (!add_code(kcore, start, end, err))
		return false;
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", 0);

		start = g_strv_length(fields) > 5 ? strtoull(fields[5], NULL, 16) : 0;
		if (start && !add_code(kcore, start, start + strtoull(fields[1], NULL, 10), err))
			return false;
	}
	return true;
}

static bool copy_segment(const struct kcore *kcore, const Elf64_Phdr *segment, FILE *out,
			 GError **err)
{
	g_autofree u8 *buffer = g_malloc(COPY_SIZE);

	for (u64 done = 0; done < segment->p_filesz;) {
		ssize_t got = pread(kcore->fd, buffer, MIN(COPY_SIZE, segment->p_filesz - done),
				    segment->p_offset + done);

		if (got <= 0)
			return got ? fail_errno(err, "cannot read %s", kcore->path) :
				     fail(err, "%s is cut short", kcore->path);
		fwrite(buffer, 1, got, out);
		done += got;
	}
	return true;
}

static bool write_code(const struct kcore *kcore, const char *directory, GError **err)
{
	g_autofree char *path = g_build_filename(directory, "kcore", NULL);
	AUTO(output) *output = output__open(path, 0400, NULL, err);
	Elf64_Ehdr header = kcore->header;
	u64 offset = sizeof(header) + kcore->code.nr * sizeof(Elf64_Phdr);

	if (!output)
		return false;
	header.e_phoff = sizeof(header);
	header.e_phnum = kcore->code.nr;
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
	fwrite(&header, sizeof(header), 1, output->file);
	vec__for_each(segment, &kcore->code) {
		Elf64_Phdr moved = *segment;

		moved.p_offset = offset;
		offset += moved.p_filesz;
		fwrite(&moved, sizeof(moved), 1, output->file);
	}
	vec__for_each(segment, &kcore->code)
		if (!copy_segment(kcore, segment, output->file, err))
			return false;
	return output__commit(output, err);
}

static bool write_text(const char *directory, const char *name, const char *text, GError **err)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	AUTO(output) *output = output__open(path, 0600, NULL, err);

	if (output)
		fputs(text, output->file);
	return output && output__commit(output, err);
}

static bool has_same_layout(const struct kcore *kcore, const char *path)
{
	AUTO(image) *copy = image__open(path, NULL);

	if (!copy || copy->nr_segments != kcore->code.nr)
		return false;
	for (u32 i = 0; i < copy->nr_segments; i++)
		if (copy->segments[i].address != kcore->code.at[i].p_vaddr ||
		    copy->segments[i].memory_size != kcore->code.at[i].p_memsz)
			return false;
	return true;
}

static char *find_copy(const struct kcore *kcore, const char *entry)
{
	g_autoptr(GDir) copies = g_dir_open(entry, 0, NULL);

	for (const char *name; copies && (name = g_dir_read_name(copies));) {
		g_autofree char *path = g_build_filename(entry, name, "kcore", NULL);

		if (has_same_layout(kcore, path))
			return g_path_get_dirname(path);
	}
	return NULL;
}

/* As in perf, a copy is named for the time, to a hundredth of a second. */
static char *make_copy(const struct kcore *kcore, const char *entry, GError **err)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stamp = g_date_time_format(now, "%Y%m%d%H%M%S%f");
	g_autofree char *directory = g_strdup_printf("%s/%.16s", entry, stamp);

	if (g_mkdir_with_parents(directory, 0700)) {
		fail_errno(err, "cannot make %s", directory);
		return NULL;
	}
	if (!write_code(kcore, directory, err)) {
		rmdir(directory);
		return NULL;
	}
	if (!write_text(directory, "kallsyms", kcore->kallsyms, err) ||
	    !write_text(directory, "modules", kcore->modules, err))
		return NULL;
	return g_steal_pointer(&directory);
}

char *cache__store_kcore(struct cache *cache, const char *path, bool force, GError **err)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	__attribute__((cleanup(kcore__release))) struct kcore kcore = { absolute, -1 };
	g_autofree char *symbols = NULL, *entry = NULL;

	if (!open_kcore(&kcore, err) || !find_code(&kcore, err) ||
	    !cache__claim(cache, KERNEL_NAME, &kcore.id, err))
		return NULL;
	symbols = cache__path(cache, &kcore.id, "");
	if (!write_text(symbols, "kallsyms", kcore.kallsyms, err))
		return NULL;
	entry = g_build_filename(cache__directory(cache), KCORE_NAME, build_id__text(&kcore.id).hex,
				 NULL);
	return (force ? NULL : find_copy(&kcore, entry)) ?: make_copy(&kcore, entry, err);
}
