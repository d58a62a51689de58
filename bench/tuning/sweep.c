#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
#include "bench/solvers/cases.h"
#include "bench/timing.h"
typedef struct job { char name[64]; problem p; int dense, copies; pk_array *A[32], *x, *y; } job;
static job jobs[64]; static int job_count, count, shrink;
static struct { job *j; char env[200]; int bad; } L[4000];
static atomic_int next; static pk_queue *base; static double start, limit;
static pk_queue *open_queue(int i) { char n[16]; sprintf(n, "L%d", i); prctl(PR_SET_NAME, n); pk_queue *q;
  must(pk_queue_create(&q, PK_PARAMS(pk_queue_params, .reproducible = L[i].j->dense == 'R' ? 1 : -1))); return q; }
typedef struct { job *j; pk_queue *q; } st;
static pk_status call(void *v, int n) { st *s = v; job *j = s->j;
  if (j->dense) return pk_matvec(s->q, j->y, j->A[n % j->copies], j->x, NULL);
  problem p = j->p; p.queue = s->q; return problem_call(&p, n); }
static pk_array *rnd(int rank, const int64_t *shape) { pk_array *a; must(pk_array_create(&a, base, PK_F32, rank, shape, NULL)); must(pk_random(base, a, PK_RANDOM_UNIFORM, pk_integer(1), NULL)); return a; }
static void *opener(void *v) { job *j = v; pk_queue *q; must(pk_queue_create(&q, NULL));
  for (int c = 0; c < solver_case_count; c++) if (!strcmp(solver_cases[c].name, j->name)) { problem_open(&j->p, q, &solver_cases[c], shrink); problem_spoil(&j->p); must(pk_queue_wait(q)); if (j->p.of->work != SELECT) problem_is_solved(&j->p); return NULL; }
  fprintf(stderr, "no %s\n", j->name); exit(1); }
static job *find(const char *name) { for (int i = 0; i < job_count; i++) if (!strcmp(jobs[i].name, name)) return jobs + i;
  job *j = jobs + job_count++; strcpy(j->name, name);
  if (name[1] == ':') { long r, c, t; sscanf(name + 2, "%ld,%ld,%ld", &r, &c, &t); j->dense = name[0]; if (r * c > 1 << 24) r >>= shrink; j->copies = r * c <= 1 << 20 ? 32 : r * c <= 1 << 24 ? 4 : 1;
    for (int k = 0; k < j->copies; k++) { j->A[k] = rnd(PK_SHAPE(r, c)); if (t) must(pk_array_transpose(&j->A[k], base, j->A[k])); }
    j->x = rnd(PK_SHAPE(t ? r : c)); j->y = rnd(PK_SHAPE(t ? c : r)); must(pk_queue_wait(base)); }
  return j; }
static void *warm(void *v) { for (int i; (i = next++) < count;) { int k = (int)((long)i * 7919 % count);
    if (now() - start > limit) { L[k].bad = 1; continue; }
    st s = {L[k].j, open_queue(k)}; pk_recording *r = NULL;
    must(pk_recording_begin(s.q)); if (call(&s, 0)) { L[k].bad = 1; fprintf(stderr, "%s|%s: %.150s\n", s.j->name, L[k].env, pk_last_error()); }
    pk_recording_end(&r, s.q); pk_recording_release(r); pk_queue_release(s.q); } return NULL; }
int main(int argc, char **argv) { start = now(); FILE *f = fopen(argv[1], "r"); int threads = atoi(argv[2]); shrink = atoi(argv[3]); limit = atof(argv[4]); char line[300];
  must(pk_queue_create(&base, NULL));
  while (fgets(line, sizeof line, f)) { line[strcspn(line, "\n")] = 0; char *bar = strchr(line, '|'), n[16]; *bar = 0; L[count].j = find(line); strcpy(L[count].env, bar + 1); sprintf(n, "L%d", count++); setenv(n, bar + 1, 1); }
  pthread_t t[64];
  for (int i = 0; i < job_count; i++) if (!jobs[i].dense) pthread_create(t + i, NULL, opener, jobs + i);
  for (int i = 0; i < job_count; i++) if (!jobs[i].dense) pthread_join(t[i], NULL);
  fprintf(stderr, "opened %.1f\n", now() - start);
  for (int i = 0; i < threads; i++) pthread_create(t + i, NULL, warm, NULL);
  for (int i = 0; i < threads; i++) pthread_join(t[i], NULL);
  fprintf(stderr, "warmed %.1f\n", now() - start);
  for (int i = 0; i < count; i++) { if (L[i].bad) continue; st s = {L[i].j, open_queue(i)}; job *j = s.j;
    if (!j->dense) { problem_spoil(&j->p); must(pk_queue_wait(j->p.queue)); }
    if (call(&s, 0)) continue;
    double times[3]; int n = j->copies > 1 ? 32 : !j->dense && (j->p.of->work == SORT || j->p.of->work == SORT_BY_KEY) ? 1 : 2, m = n == 1 ? 1 : 3;
    for (int k = 0; k < m; k++) times[k] = time_on_queue(s.q, call, &s, 0, n + (n == 1)) / (n + (n == 1));
    must(pk_queue_wait(s.q)); prctl(PR_SET_NAME, "main");
    printf("%s|%s|%.1f|%s\n", j->name, L[i].env, 1e6 * median_of(times, m), j->dense || problem_is_solved(&j->p) ? "ok" : "WRONG"); fflush(stdout); pk_queue_release(s.q); }
  fprintf(stderr, "timed %.1f\n", now() - start); _exit(0); }
