#include "backend/cache/cache.h"
#include "ir/support/file.h"
#include "ir/support/vec.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum : int64_t { MAX_CACHE_BYTES = 4LL << 30, MAX_ENTRIES = 4096, LARGE_ENTRY_BYTES = 1 << 20 };

// Adds the identity of the file that this code was loaded from, so that a new build of the same
// version does not use an old one's entries.
static int hash_own_file(struct dl_phdr_info *object, size_t size, void *hash) {
  uintptr_t own = (uintptr_t)hash_own_file - object->dlpi_addr;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *part = &object->dlpi_phdr[i];
    if (part->p_type != PT_LOAD || own - part->p_vaddr >= part->p_memsz) continue;
    struct stat file;
    if (stat(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", &file) == 0) {
      int64_t facts[] = {file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
      *(uint64_t *)hash = XXH3_64bits_withSeed(facts, sizeof facts, *(uint64_t *)hash);
    }
    return 1;
  }
  return 0;
}

CacheKey cache_compute_key(const void *bytes, size_t size) {
  uint64_t build = XXH3_64bits(WEFT_VERSION, sizeof WEFT_VERSION);
  dl_iterate_phdr(hash_own_file, &build);
  XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, build);
  CacheKey key;
  snprintf(key.name, sizeof key.name, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return key;
}

static void create_directories(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
  mkdir(path, S_IRWXU);
}

// Returns -1 unless it is the user's own and closed to others, since its files are run.
static int open_directory(bool creates) {
  const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
  SCOPED_TEXT path = {};
  if (base && *base == '/')
    text_add(&path, base);
  else if (home && *home == '/')
    text_printf(&path, "%s/.cache", home);
  else
    return -1;
  text_add(&path, "/weft");
  if (creates) create_directories((char *)text_get_string(&path));
  int directory = open(text_get_string(&path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct stat facts;
  if (directory < 0 || (fstat(directory, &facts) == 0 && facts.st_uid == geteuid() &&
                        !(facts.st_mode & (S_IWGRP | S_IWOTH))))
    return directory;
  close(directory);
  return -1;
}

// In a file, each part follows its size, and the checksum follows the last part.
static uint64_t compute_checksum(CacheKey key, BytesSpan parts) {
  uint64_t sum = XXH3_64bits(&key, sizeof key);
  FOR_EACH (part, parts) sum = XXH3_64bits_withSeed(part.bytes, part.size, sum);
  return sum;
}

static bool read_parts(CacheKey key, CacheEntry *entry) {
  const char *at = entry->mapping.bytes, *end = at + entry->mapping.size;
  for (uint64_t word; (size_t)(end - at) >= sizeof word; at += word) {
    memcpy(&word, at, sizeof word);
    at += sizeof word;
    if (at == end) return entry->parts.count && word == compute_checksum(key, entry->parts.span);
    if (word > (size_t)(end - at)) return false;
    vec_push(&entry->parts, (Bytes){at, word});
  }
  return false;
}

bool cache_load(CacheKey key, CacheEntry *entry) {
  SCOPED_DESCRIPTOR directory = open_directory(false);
  SCOPED_DESCRIPTOR file = openat(directory, key.name, O_RDONLY | O_CLOEXEC);
  if (file >= 0 && descriptor_map(file, &entry->mapping) && read_parts(key, entry)) {
    futimens(file, nullptr);
    return true;
  }
  cache_entry_free(entry);
  return false;
}

void cache_entry_free(CacheEntry *entry) {
  vec_free(&entry->parts);
  bytes_unmap(&entry->mapping);
}

typedef struct {
  char name[NAME_MAX + 1];
  int64_t size, used;
} Entry;

static int compare_by_recency(const void *a, const void *b) {
  int64_t first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
  return (first < second) - (first > second);
}

static void remove_oldest(int directory) {
  DIR *listing = fdopendir(openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!listing) return;
  SCOPED VEC(Entry) entries = {};
  struct stat facts;
  for (struct dirent *item; (item = readdir(listing));) {
    if (strspn(item->d_name, "0123456789abcdef") != sizeof(CacheKey) - 1 ||
        fstatat(directory, item->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    vec_push(&entries, (Entry){"", facts.st_size,
                               facts.st_mtim.tv_sec * 1000 + facts.st_mtim.tv_nsec / 1000000});
    memcpy(LAST(entries).name, item->d_name, strlen(item->d_name));
  }
  closedir(listing);
  if (entries.count) qsort(entries.items, entries.count, sizeof(Entry), compare_by_recency);
  int64_t total = 0;
  FOR_EACH (entry, entries) {
    total += entry.size;
    if (total > MAX_CACHE_BYTES || entry_index >= MAX_ENTRIES) unlinkat(directory, entry.name, 0);
  }
}

void cache_store(CacheKey key, BytesSpan parts) {
  SCOPED_DESCRIPTOR directory = open_directory(true);
  if (directory < 0) return;
  SCOPED_TEXT draft = {};
  text_printf(&draft, "%s.%d", key.name, gettid());
  SCOPED_DESCRIPTOR file = openat(directory, text_get_string(&draft),
                                  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  uint64_t sum = compute_checksum(key, parts), total_size = 0;
  bool is_written = true;
  FOR_EACH (part, parts) {
    is_written = is_written && descriptor_write(file, &(uint64_t){part.size}, sizeof(uint64_t)) &&
                 descriptor_write(file, part.bytes, part.size);
    total_size += part.size;
  }
  if (!is_written || !descriptor_write(file, &sum, sizeof sum) ||
      renameat(directory, draft.bytes, directory, key.name) != 0)
    unlinkat(directory, draft.bytes, 0);
  // Listing the directory takes longer than a small compile, so one store in 16 does it.
  if (key.name[0] == '0' || total_size > LARGE_ENTRY_BYTES) remove_oldest(directory);
}
