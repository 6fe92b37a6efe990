#include "libpack/plugin/binary.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LABEL_SIZE = 250, COMPARED_AT_ONCE = 16 << 10 };

#if UINTPTR_MAX > UINT32_MAX
typedef Elf64_Ehdr elf_header;
typedef Elf64_Phdr elf_segment;
#else
typedef Elf32_Ehdr elf_header;
typedef Elf32_Phdr elf_segment;
#endif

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

bool binary_open(struct binary *binary, const char *label, const void *bytes, size_t size,
                 pack_error *error)
{
	if (!binary_check(bytes, size, error))
		return false;
	char name[LABEL_SIZE];
	const char *refusal;
	snprintf(name, sizeof name, "plugin:%s", label);
	binary->size = size;
	if (os_library_open(&binary->library, name, bytes, size, &refusal))
		return true;
	return refusal ? error_set(error, PACK_ERROR_DAMAGED, "%s", refusal)
	               : error_errno(error, "cannot make a private copy of it");
}

bool binary_equals(const struct binary *binary, const void *bytes, size_t size)
{
	char chunk[COMPARED_AT_ONCE];
	if (size != binary->size)
		return false;
	for (size_t done = 0; done < size;) {
		const ssize_t length = pread(binary->library.fd, chunk, sizeof chunk, (off_t)done);
		if (length <= 0 || memcmp(chunk, (const char *)bytes + done, (size_t)length) != 0)
			return false;
		done += (size_t)length;
	}
	return true;
}
