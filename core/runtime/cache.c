#include "core/runtime/cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/runtime/profile.h"
#include "core/runtime/script.h"
#include "core/runtime/specialise.h"

enum { MAX_ENTRIES = 4096 };

const pk_source pk_glue = {"<glue>", ""};

static _Atomic int64_t last_number;

static void key_add_string(pk_text *key, const char *string) {
    pk_text_add(key, string, strlen(string) + 1);
}

static void key_add_formula(pk_text *key, const pk_formula *formula) {
    const uint64_t counts[] = {formula->is_statements, formula->rank, formula->name_count, formula->borrowed.id};
    pk_text_add(key, counts, sizeof counts);
    key_add_string(key, formula->source.text);
    for (int i = 0; i < formula->name_count; i++)
        key_add_string(key, formula->names[i]);
}

/* Takes the device's lock. The entry that gives way, if one does, is for the caller to release. */
static void *remember(pk_device *device, pk_table *table, const pk_text *key, void *value) {
    pthread_mutex_lock(&device->lock);
    void *dropped = pk_table_find(table, key->data, key->length);
    if (!pk_table_put(table, key->data, key->length, value))
        dropped = value;
    else if (table->count > MAX_ENTRIES)
        dropped = pk_table_take_oldest(table);
    pthread_mutex_unlock(&device->lock);
    return dropped;
}

/* Takes the device's lock, and retains what it finds: variants and binaries both start with their count. */
static void *recall(pk_device *device, pk_table *table, const pk_text *key) {
    pthread_mutex_lock(&device->lock);
    atomic_int *found = pk_table_find(table, key->data, key->length);
    if (found)
        ++*found;
    pthread_mutex_unlock(&device->lock);
    return found;
}

static pk_status find_facts(pk_queue *queue, const pk_formula *formula, const pk_spec *operands,
                            pk_formula_facts *facts) {
    pk_device *device = queue->device;
    pk_text *key = &queue->key;
    pk_text_clear(key);
    key_add_formula(key, formula);
    for (int i = 0; i < formula->name_count; i++)
        pk_text_add(key, (const uint8_t[]){operands[i].role, operands[i].type, operands[i].keeps_type}, 3);
    if (key->failed)
        return pk_out_of_memory();

    pthread_mutex_lock(&device->lock);
    const pk_formula_facts *known = pk_table_find(&device->formulas, key->data, key->length);
    if (known)
        *facts = *known;
    pthread_mutex_unlock(&device->lock);
    if (known)
        return PK_OK;

    PK_TRY(pk_formula_check(formula, operands, pk_queue_traits(queue), facts));
    pk_formula_facts *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = *facts;
        free(remember(device, &device->formulas, key, kept));
    }
    return PK_OK;
}

pk_status pk_formula_lookup(pk_queue *queue, const pk_formula *formula, const pk_spec *operands,
                            pk_formula_facts *facts) {
    if (!pk_is_following_script(queue))
        PK_TRY(find_facts(queue, formula, operands, facts));
    return pk_decide(queue, "another kernel", facts, sizeof *facts);
}

int pk_tuning_recall(pk_device *device, const pk_text *key) {
    pthread_mutex_lock(&device->lock);
    const int *known = pk_table_find(&device->tunings, key->data, key->length), winner = known ? *known : -1;
    pthread_mutex_unlock(&device->lock);
    return winner;
}

void pk_tuning_remember(pk_device *device, const pk_text *key, int winner) {
    int *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = winner;
        free(remember(device, &device->tunings, key, kept));
    }
}

static void release_binary(pk_device *device, pk_binary *binary) {
    if (!binary || --binary->references > 0)
        return;
    device->backend->unload(device->context, binary->kernel);
    free(binary);
}

void pk_variant_release(pk_device *device, pk_variant *variant) {
    if (!variant || --variant->references > 0)
        return;
    release_binary(device, variant->binary);
    pk_generated_free(&variant->generated);
    free(variant);
}

void pk_cache_empty(pk_device *device) {
    for (pk_variant *variant; (variant = pk_table_take_oldest(&device->variants));)
        pk_variant_release(device, variant);
    for (pk_binary *binary; (binary = pk_table_take_oldest(&device->binaries));)
        release_binary(device, binary);
    while (device->formulas.count > 0)
        free(pk_table_take_oldest(&device->formulas));
    while (device->tunings.count > 0)
        free(pk_table_take_oldest(&device->tunings));
    pk_table *tables[] = {&device->variants, &device->binaries, &device->formulas, &device->tunings};
    for (size_t i = 0; i < PK_LENGTH(tables); i++)
        pk_table_free(tables[i]);
}

/* The library's version stands for the options that it gives the compiler. */
static void make_disk_key(pk_text *key, const pk_device *device, const pk_text *source) {
    const pk_traits *traits = &device->description.traits;
    pk_text_print(key, "%s\n%s\n%s\n%s\n%s\n", pk_version(), device->backend->name, traits->name, traits->architecture,
                  traits->driver);
    device->backend->identify(device->context, key);
    pk_text_add(key, "", 1);
    pk_text_add(key, source->data, source->length);
}

/* Whatever goes wrong with the disk, or with what it holds, only means compiling. */
static pk_status load_or_compile(pk_binary *binary, const pk_queue *queue, const char *kernel, const pk_text *source) {
    const pk_device *device = queue->device;
    pk_text key = {0}, code = {0};
    if (queue->disk.folder)
        make_disk_key(&key, device, source);
    const bool uses_disk = key.length > 0 && !key.failed;
    pk_status status = PK_OK;
    if (uses_disk && pk_disk_cache_read(&queue->disk, &key, &code) && code.length > 0 &&
        device->backend->load(device->context, &code, &binary->kernel, &binary->limits) == PK_OK) {
        pk_log(&queue->log, "loaded %s from the disk cache", kernel);
    } else {
        pk_log(&queue->log, "compiling %s for %s, from %zu bytes of generated source", kernel, device->selector,
               source->length);
        pk_text_free(&code);
        status = device->backend->build(device->context, source->data, uses_disk ? &code : NULL, &binary->kernel,
                                        &binary->limits);
        if (status == PK_OK && code.length > 0 && !code.failed && !pk_disk_cache_write(&queue->disk, &key, &code))
            pk_log(&queue->log, "%s is not kept on disk: %s", kernel, pk_last_error());
    }
    pk_text_free(&key);
    pk_text_free(&code);
    return status;
}

static pk_status build(pk_binary *binary, const pk_queue *queue, const char *kernel, const pk_text *source) {
    const pk_device *device = queue->device;
    const pk_backend *backend = device->backend;
    PK_TRY(load_or_compile(binary, queue, kernel, source));
    for (int k = 0; k < PK_GROUP_SIZES && backend->resident_groups; k++) {
        const int size = PK_SMALLEST_GROUP << k;
        int groups = 0;
        if (size <= binary->limits.max_group_size &&
            backend->resident_groups(device->context, binary->kernel, size, &groups) == PK_OK)
            binary->residency.items[k] = groups * size;
    }
    return PK_OK;
}

static pk_status make_binary(pk_binary **binary, const pk_queue *queue, const char *kernel, const pk_text *source) {
    pk_device *device = queue->device;
    *binary = recall(device, &device->binaries, source);
    if (*binary)
        return PK_OK;
    pk_binary *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    const pk_status status = build(made, queue, kernel, source);
    if (status != PK_OK) {
        free(made);
        return pk_device_note(device, status);
    }
    atomic_init(&made->references, 2);
    made->number = ++last_number;
    *binary = made;
    release_binary(device, remember(device, &device->binaries, source, made));
    return PK_OK;
}

typedef struct pk_compiling {
    const pk_text *source;
    struct pk_compiling *next;
} pk_compiling;

static bool is_being_compiled(const pk_device *device, const pk_text *source) {
    for (const pk_compiling *other = device->compiling; other; other = other->next)
        if (strcmp(other->source->data, source->data) == 0)
            return true;
    return false;
}

/* Compiles with no lock held. Threads that want the same source take turns, so the later ones find it made. */
static pk_status get_binary(pk_binary **binary, const pk_queue *queue, const char *kernel, const pk_text *source) {
    pk_device *device = queue->device;
    pthread_mutex_lock(&device->lock);
    while (is_being_compiled(device, source))
        pthread_cond_wait(&device->has_compiled, &device->lock);
    pk_compiling own = {source, device->compiling}, **link = &device->compiling;
    device->compiling = &own;
    pthread_mutex_unlock(&device->lock);

    const pk_status status = make_binary(binary, queue, kernel, source);

    pthread_mutex_lock(&device->lock);
    while (*link != &own)
        link = &(*link)->next;
    *link = own.next;
    pthread_cond_broadcast(&device->has_compiled);
    pthread_mutex_unlock(&device->lock);
    return status;
}

static pk_status generate_from_recipe(const pk_recipe *recipe, const pk_request *request, pk_generated *generated) {
    pk_text text = {0};
    pk_source glue = pk_glue;
    const pk_source *sources[PK_MAX_SOURCES];
    int count = 0;
    for (const pk_source *const *source = recipe->sources; source < recipe->sources + PK_MAX_SOURCES; source++) {
        if (*source == &pk_glue) {
            recipe->write_glue(&text, recipe->glue_state);
            glue.text = pk_text_string(&text);
        }
        if (*source)
            sources[count++] = *source == &pk_glue ? &glue : *source;
    }
    pk_module *module = NULL;
    pk_status status = text.failed ? pk_out_of_memory()
                                   : pk_module_parse(&module, recipe->formulas, recipe->formula_count, sources, count);
    if (status == PK_OK)
        status = pk_module_generate(module, request, generated);
    pk_module_free(module);
    pk_text_free(&text);
    return status;
}

static pk_status make_variant(pk_variant *variant, pk_queue *queue, const pk_call *call, const int64_t *group,
                              bool may_shrink_group) {
    pk_named_spec specs[PK_MAX_ARGUMENTS];
    for (int i = 0; i < call->arguments->count; i++)
        pk_specialise_argument(&specs[i], call, i, pk_queue_traits(queue));
    pk_request request = {
        .kernel = call->kernel,
        .arguments = specs,
        .argument_count = call->arguments->count,
        .range_rank = call->rank,
        .may_shrink_group = may_shrink_group,
        .has_wide_index = pk_needs_wide_index(call),
        .is_built_in = call->recipe != NULL,
        .is_checked = queue->is_checked,
        .rounds_products = queue->is_reproducible,
        .adds_offsets = pk_needs_offsets(call, pk_queue_traits(queue)),
        .may_be_pieces = pk_may_need_pieces(call, pk_queue_traits(queue)),
        .traits = pk_queue_traits(queue),
        .preludes = queue->device->description.preludes,
    };
    if (group)
        memcpy(request.group, group, sizeof request.group);
    PK_TRY(call->recipe ? generate_from_recipe(call->recipe, &request, &variant->generated)
                        : pk_module_generate(call->module, &request, &variant->generated));
    if (variant->generated.outcome == PK_GENERATED)
        PK_TRY(get_binary(&variant->binary, queue, call->kernel, &variant->generated.source));
    pk_text_free(&variant->generated.source);
    return PK_OK;
}

/* Each is made where it will stay, and then cut off at the word in which its parts end. */
static void key_add_specs(pk_text *key, const pk_call *call, const pk_traits *traits) {
    enum { WORD = _Alignof(pk_named_spec) };
    if (!pk_text_reserve(key, sizeof(pk_named_spec) * (size_t)(call->arguments->count + 2)))
        return;
    size_t length = key->length;
    for (int i = 0; i < call->arguments->count; i++) {
        memset(key->data + length, 0, WORD);
        length = (length + WORD - 1) / WORD * WORD;
        pk_named_spec *named = (pk_named_spec *)(key->data + length);
        pk_specialise_argument(named, call, i, traits);
        length += offsetof(pk_named_spec, spec.parts) + named->spec.part_count;
    }
    key->data[key->length = length] = '\0';
}

void pk_key_add_call(pk_text *key, const pk_queue *queue, const pk_call *call) {
    const pk_recipe *recipe = call->recipe;
    const uint64_t head[] = {call->module_id,
                             pk_needs_offsets(call, pk_queue_traits(queue)),
                             pk_may_need_pieces(call, pk_queue_traits(queue)),
                             (uint64_t)call->rank,
                             pk_needs_wide_index(call),
                             queue->is_checked,
                             queue->is_reproducible,
                             recipe ? (uint64_t)recipe->formula_count : 0,
                             (uint64_t)call->arguments->count};
    pk_text_add(key, head, sizeof head);
    key_add_string(key, call->kernel);
    if (recipe)
        pk_text_add(key, recipe->sources, sizeof recipe->sources);
    for (int i = 0; recipe && i < recipe->formula_count; i++)
        key_add_formula(key, &recipe->formulas[i]);
    key_add_specs(key, call, pk_queue_traits(queue));
}

pk_status pk_variant_get(pk_variant **variant, pk_queue *queue, const pk_call *call, const int64_t *group,
                         bool may_shrink_group) {
    pk_device *device = queue->device;
    pk_text_clear(&queue->key);
    pk_key_add_call(&queue->key, queue, call);
    if (group)
        pk_text_add(&queue->key, (const int64_t[]){group[0], group[1], group[2], may_shrink_group}, 4 * sizeof *group);
    if (queue->key.failed)
        return pk_out_of_memory();
    *variant = recall(device, &device->variants, &queue->key);
    if (*variant)
        return PK_OK;

    pk_variant *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    made->number = ++last_number;
    const int64_t began = pk_nanoseconds();
    const pk_status status = make_variant(made, queue, call, group, may_shrink_group);
    if (status != PK_OK) {
        pk_variant_release(device, made);
        return status;
    }
    pk_profile_compiled(queue, call->kernel, began);
    made->references++;
    *variant = made;
    pk_variant_release(device, remember(device, &device->variants, &queue->key, made));
    return PK_OK;
}
