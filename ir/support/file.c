#include "ir/support/file.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void descriptor_close(const int *descriptor) {
  int cause = errno;
  if (*descriptor >= 0) close(*descriptor);
  errno = cause;
}

int create_memory_file(const char *name) {
  SCOPED_DESCRIPTOR lowest = memfd_create(name, MFD_CLOEXEC);
  return lowest < 0 ? -1 : fcntl(lowest, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

bool descriptor_read(int descriptor, Text *contents) {
  char buffer[1 << 16];
  ssize_t size;
  while ((size = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer))) > 0)
    text_add_bytes(contents, buffer, (size_t)size);
  return size == 0;
}

bool descriptor_write(int descriptor, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written =
        TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, size - done));
    if (written < 0) return false;
    done += (size_t)written;
  }
  return true;
}

bool descriptor_map(int descriptor, Bytes *mapping) {
  struct stat status;
  if (fstat(descriptor, &status) != 0) return false;
  void *start = mmap(nullptr, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start != MAP_FAILED) *mapping = (Bytes){start, (size_t)status.st_size};
  return start != MAP_FAILED;
}

void bytes_unmap(Bytes *mapping) {
  if (mapping->bytes) munmap((void *)mapping->bytes, mapping->size);
  *mapping = (Bytes){};
}

void advise_huge_pages(void *start, size_t size) {
  enum { HUGE_PAGE_BYTES = 2 << 20 };
  size_t padding = -(uintptr_t)start % HUGE_PAGE_BYTES;
  if (size >= padding + HUGE_PAGE_BYTES)
    madvise((char *)start + padding, size - padding, MADV_HUGEPAGE);
}
