// A syntax tree takes twenty times the memory of its text, and most of the parse time. So a long
// text is split into chunks after braces that start a line, and the chunks are parsed on several
// threads.
#include "frontend/parse/chunks.h"

#include <limits.h>
#include <stdatomic.h>

#include "frontend/parse/input_limits.h"
#include "ir/support/threads.h"

enum { CHUNK_BYTES = 1 << 16, MAX_THREADS = 8 };

typedef struct {
  VEC(Chunk) chunks;
  atomic_int truncated_index; // of a truncated chunk; INT_MAX if there is none
  atomic_long num_tokens;
  atomic_bool is_abi_unsupported;
} ParseJob;

static void parse_job_free(ParseJob *job) {
  for (int i = 0; i < job->chunks.count; i++) vec_free(&job->chunks.items[i].tokens);
  vec_free(&job->chunks);
}

static const char *find_boundary(const char *at, const char *end) {
  while ((at = memchr(at, '\n', (size_t)(end - at)))) {
    for (at++; at < end && *at == ' ';) at++;
    if (at < end && *at == '}') return at + 1;
  }
  return end;
}

// The end of the text's last `#-}`, or `start` if it has none after `start`.
static const char *find_metadata_end(const char *start, const char *end) {
  for (const char *next; (next = memmem(start, (size_t)(end - start), "#-}", 3));) start = next + 3;
  return start;
}

static void parse_chunk(void *shared, int index) {
  ParseJob *job = shared;
  if (index > job->truncated_index) return;
  Chunk chunk = job->chunks.items[index]; // a copy, to avoid false sharing
  if (!collect_leaves(&chunk)) job->is_abi_unsupported = true;
  job->num_tokens += chunk.tokens.count;
  if (chunk.is_truncated) job->truncated_index = index;
  job->chunks.items[index] = chunk;
}

static void drop_chunks_after_gap(ParseJob *job) {
  int kept = 1;
  while (kept < job->chunks.count && !job->chunks.items[kept - 1].is_truncated) kept++;
  while (job->chunks.count > kept) {
    Chunk dropped = vec_pop(&job->chunks);
    vec_free(&dropped.tokens);
  }
}

// A brace within a type or attribute is not a valid chunk boundary.
static bool are_boundaries_valid(const ParseJob *job) {
  for (int i = 0; i < job->chunks.count - 1; i++)
    if (!job->chunks.items[i].ends_among_terms) return false;
  return true;
}

static void concatenate_tokens(ParseJob *job, const char *text, int first_line, TokenVec *tokens) {
  Token last = {.line = first_line};
  vec_reserve(tokens, (int)job->num_tokens + 2);
  vec_push(tokens, (Token){});
  FOR_EACH (chunk, job->chunks) {
    Token brace = last;
    FOR_EACH (token, chunk.tokens) {
      last = token;
      last.start += (uint32_t)(chunk.text - text);
      last.line += brace.line;
      last.column += token.line ? 0 : brace.column;
      vec_push(tokens, last);
    }
    vec_free(&job->chunks.items[chunk_index].tokens);
  }
  Chunk final = LAST(job->chunks);
  vec_push(tokens,
           (Token){(uint32_t)(final.text + final.size - text), 0, last.line, MAX(last.column, 1)});
}

TokenizeStatus tokenize_in_chunks(size_t chunk_bytes, const char *text, size_t size, int first_line,
                                  TokenVec *tokens) {
  [[gnu::cleanup(parse_job_free)]] ParseJob job = {.truncated_index = INT_MAX};
  const char *start = text, *end = text + size;
  // `#-}` is a token only after `{-#`, so the two must be in one chunk.
  const char *metadata = memmem(text, size, "{-#", 3) ?: end;
  const char *metadata_end = find_metadata_end(metadata, end);
  do {
    const char *boundary = find_boundary(start + MIN(chunk_bytes, (size_t)(end - start)), end);
    if (boundary > metadata && boundary < metadata_end) boundary = find_boundary(metadata_end, end);
    if (has_more_tokens(start, (size_t)(boundary - start), MAX_CHUNK_TOKENS))
      return TOKENS_TOO_MANY;
    vec_push(&job.chunks, (Chunk){start, (size_t)(boundary - start)});
    start = boundary;
  } while (start < end);
  run_jobs(job.chunks.count, MAX_THREADS, parse_chunk, &job);
  if (job.is_abi_unsupported) return TOKENS_UNSUPPORTED_ABI;
  drop_chunks_after_gap(&job);
  if (!are_boundaries_valid(&job)) return tokenize_in_chunks(size, text, size, first_line, tokens);
  concatenate_tokens(&job, text, first_line, tokens);
  return job.truncated_index < INT_MAX ? TOKENS_FIRST : TOKENS_ALL;
}

TokenizeStatus tokenize_chunk(const char *text, size_t size, int first_line, TokenVec *tokens) {
  if (has_more_tokens(text, size, MAX_TOKENS)) return TOKENS_TOO_MANY;
  return tokenize_in_chunks(CHUNK_BYTES, text, size, first_line, tokens);
}
