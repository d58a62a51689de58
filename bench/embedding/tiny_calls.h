/* What each way of calling costs the host, beside a bare launch. */
#ifndef BENCH_EMBEDDING_TINY_CALLS_H
#define BENCH_EMBEDDING_TINY_CALLS_H

enum { TINY = 64 /* the side of the matrix */, TINY_CALLS = 64 /* that are timed as one */ };

void report_tiny_calls(const char *backend);

#endif
