/* N bodies, with structs as elements and as an argument. */
#include "example.h"

typedef struct Body {
    float position[3], mass;
} Body;

typedef struct Rules {
    float step, softening;
} Rules;

enum { COUNT = 1500 };
static Body before[COUNT], after[COUNT];
static float at_rest[COUNT][3];

static void check_body(int i, Rules rules) {
    double total[3] = {0};
    for (const Body *other = before; other < before + COUNT; other++) {
        double gap[3], square = rules.softening;
        for (int d = 0; d < 3; d++) {
            gap[d] = other->position[d] - before[i].position[d];
            square += gap[d] * gap[d];
        }
        for (int d = 0; d < 3; d++)
            total[d] += gap[d] * other->mass / (square * sqrt(square));
    }
    for (int d = 0; d < 3; d++)
        expect(after[i].position[d], before[i].position[d] + rules.step * rules.step * total[d], 1e-5);
}

int main(void) {
    const Rules rules = {.step = 0.01f, .softening = 0.01f};
    double host_mass = 0;
    for (int i = 0; i < COUNT; i++) {
        for (int d = 0; d < 3; d++)
            before[i].position[d] = random_float();
        host_mass += before[i].mass = random_float();
    }

    pk_queue *q;
    pk_program *program;
    pk_array *bodies, *velocities;
    must(pk_queue_create(&q, NULL));
    must(pk_program_load(&program, EXAMPLES "/nbody.pk", NULL));
    must(pk_array_create(&bodies, q, PK_STRUCT(Body), PK_SHAPE(COUNT), before));
    must(pk_array_create(&velocities, q, PK_STRUCT(float[3]), PK_SHAPE(COUNT), at_rest));

    const pk_arg args[] = {PK_ARG("bodies", bodies), PK_ARG("velocities", velocities),
                           PK_ARG("rules", pk_struct_value(&rules, sizeof rules))};
    must(pk_launch(q, program, "accelerate", PK_SHAPE(COUNT), 3, args, NULL));
    must(pk_launch(q, program, "move", PK_SHAPE(COUNT), 3, args, NULL));
    must(pk_array_read(q, bodies, after, sizeof after));
    for (int i = 0; i < COUNT; i++)
        check_body(i, rules);

    pk_array *masses, *total;
    float mass;
    must(pk_array_member(&masses, q, bodies, offsetof(Body, mass), PK_F32));
    must(pk_array_create(&total, q, PK_F32, 0, NULL, NULL));
    must(pk_reduce(q, total, PK_SUM, "m", PK_ARGS(PK_ARG("m", masses)), NULL));
    must(pk_array_read(q, total, &mass, sizeof mass));
    expect(mass, host_mass, 1e-3);
    printf("A step of %d bodies matches the host.\n", COUNT);

    pk_array_release(bodies), pk_array_release(velocities), pk_array_release(masses), pk_array_release(total);
    pk_program_release(program);
    pk_queue_release(q);
    return 0;
}
