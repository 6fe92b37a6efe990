/* Linux only: memfd_create() and /proc. A BSD port would use fdlopen(). */
#include "libpack/plugin/binary.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATH_SIZE = 64, LABEL_SIZE = 250, COMPARED_AT_ONCE = 16 << 10 };

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;

static const struct {
	unsigned number;
	const char *name;
} machines[] = {
	{ EM_386, "x86" },       { EM_X86_64, "x86-64" }, { EM_ARM, "Arm" },
	{ EM_AARCH64, "Arm64" }, { EM_RISCV, "RISC-V" },  { EM_PPC64, "PowerPC" },
};

static void describe_machine(const elf_header *header, char *text, size_t size)
{
	const unsigned char *bytes = (const unsigned char *)&header->e_machine;
	const bool big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
	const unsigned number = (unsigned)bytes[!big_endian] << 8 | bytes[big_endian];
	const char *name = "another machine";
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (machines[i].number == number)
			name = machines[i].name;
	snprintf(text, size, "%s (%d-bit%s)", name,
	         header->e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32,
	         big_endian ? ", big-endian" : "");
}

static bool check_machine(const elf_header *header, pack_error *error)
{
	Dl_info self;
	if (!dladdr(machines, &self))
		return error_set(error, PACK_ERROR_IO,
		                 "a statically linked host cannot open plugins");
	const elf_header *own = self.dli_fbase;
	if (header->e_ident[EI_CLASS] == own->e_ident[EI_CLASS] &&
	    header->e_ident[EI_DATA] == own->e_ident[EI_DATA] &&
	    header->e_machine == own->e_machine)
		return true;
	char theirs[64], ours[64];
	describe_machine(header, theirs, sizeof theirs);
	describe_machine(own, ours, sizeof ours);
	return error_set(error, PACK_ERROR_VERSION,
	                 "it was built for the architecture %s, and this host runs on %s", theirs,
	                 ours);
}

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
	return offset <= size && length <= size - offset;
}

static bool is_whole(const elf_header *header, const char *bytes, size_t size)
{
	if (!lies_within(header->e_phoff, header->e_phnum * sizeof(elf_segment), size) ||
	    !lies_within(header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize, size))
		return false;
	for (size_t i = 0; i < header->e_phnum; i++) {
		elf_segment segment;
		memcpy(&segment, bytes + header->e_phoff + i * sizeof segment, sizeof segment);
		if (!lies_within(segment.p_offset, segment.p_filesz, size))
			return false;
	}
	return true;
}

bool binary_check(const void *bytes, size_t size, pack_error *error)
{
	elf_header header;
	if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return error_set(error, PACK_ERROR_DAMAGED, "it is not an ELF shared object");
	memcpy(&header, bytes, sizeof header);
	if (!check_machine(&header, error))
		return false;
	if (header.e_type != ET_DYN)
		return error_set(error, PACK_ERROR_DAMAGED,
		                 "it is not a shared object; link it with -shared");
	return is_whole(&header, bytes, size) ||
	       error_set(error, PACK_ERROR_DAMAGED, "the file is cut short");
}

/* By process id, because a debugger would read "self" as itself. */
static void name_descriptor(int fd, char *path)
{
	char process[24] = "";
	if (readlink("/proc/self", process, sizeof process - 1) <= 0)
		snprintf(process, sizeof process, "self");
	snprintf(path, PATH_SIZE, "/proc/%s/fd/%d", process, fd);
}

static bool is_resident(const char *path)
{
	void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (handle)
		dlclose(handle);
	return handle != NULL;
}

/* The loader knows libraries by path, and would answer with any that once had this number. */
static bool find_unused_path(int *fd, char *path)
{
	for (name_descriptor(*fd, path); is_resident(path); name_descriptor(*fd, path)) {
		const int higher = fcntl(*fd, F_DUPFD_CLOEXEC, *fd + 1);
		if (higher < 0)
			return false;
		close(*fd);
		*fd = higher;
	}
	return true;
}

static bool fill_and_seal(int fd, const void *bytes, size_t size)
{
	/* A write to memory is short only for want of room, and then sets no errno. */
	errno = ENOSPC;
	return write(fd, bytes, size) == (ssize_t)size &&
	       !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL);
}

static bool load(struct binary *binary, const char *path, pack_error *error)
{
	binary->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (binary->handle)
		return true;
	/* The loader's message starts with our path, which means nothing to an author. */
	const char *cause = dlerror();
	const size_t length = strlen(path);
	if (cause && !strncmp(cause, path, length) && !strncmp(cause + length, ": ", 2))
		cause += length + 2;
	return error_set(error, PACK_ERROR_DAMAGED, "%s", cause ? cause : "the loader refused it");
}

bool binary_open(struct binary *binary, const char *label, const void *bytes, size_t size,
                 pack_error *error)
{
	if (!binary_check(bytes, size, error))
		return false;
	char name[LABEL_SIZE], path[PATH_SIZE];
	snprintf(name, sizeof name, "plugin:%s", label);
	binary->size = size;
	binary->fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (binary->fd < 0 || !fill_and_seal(binary->fd, bytes, size) ||
	    !find_unused_path(&binary->fd, path))
		error_format_errno(error, "cannot copy it into memory");
	else if (load(binary, path, error))
		return true;
	if (binary->fd >= 0)
		close(binary->fd);
	return false;
}

bool binary_equals(const struct binary *binary, const void *bytes, size_t size)
{
	char chunk[COMPARED_AT_ONCE];
	if (size != binary->size)
		return false;
	for (size_t done = 0; done < size;) {
		const ssize_t length = pread(binary->fd, chunk, sizeof chunk, (off_t)done);
		if (length <= 0 || memcmp(chunk, (const char *)bytes + done, (size_t)length) != 0)
			return false;
		done += (size_t)length;
	}
	return true;
}

void binary_close(struct binary *binary)
{
	if (!binary->handle)
		return;
	dlclose(binary->handle);
	binary->handle = NULL;
	/* One linked with -z nodelete never leaves, so its path must never name another file. */
	char path[PATH_SIZE];
	name_descriptor(binary->fd, path);
	if (!is_resident(path))
		close(binary->fd);
}
