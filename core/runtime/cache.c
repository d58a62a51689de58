#include "core/runtime/cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/runtime/specialise.h"

enum { MAX_ENTRIES = 4096 };

const pk_source pk_glue = {"<glue>", ""};

static void key_add_string(pk_text *key, const char *string) {
    pk_text_add(key, string, strlen(string) + 1);
}

static void key_add_formula(pk_text *key, const pk_formula *formula) {
    const int counts[] = {formula->is_statements, formula->rank, formula->name_count};
    pk_text_add(key, counts, sizeof counts);
    key_add_string(key, formula->source.text);
    for (int i = 0; i < formula->name_count; i++)
        key_add_string(key, formula->names[i]);
}

/* Takes the device's lock. The entry that gives way, if one does, is for the caller to release. */
static void *remember(pk_device *device, pk_table *table, const pk_text *key, void *value) {
    pthread_mutex_lock(&device->lock);
    void *dropped = pk_table_find(table, key->data, key->length);
    if (!dropped && table->count >= MAX_ENTRIES)
        dropped = pk_table_take_oldest(table);
    const bool is_kept = pk_table_put(table, key->data, key->length, value);
    pthread_mutex_unlock(&device->lock);
    /* Out of memory, the new entry is the one that goes. An old one that went too is lost, but harmless. */
    return is_kept ? dropped : value;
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

pk_status pk_formula_lookup(pk_queue *queue, const pk_formula *formula, const pk_spec *operands,
                            pk_formula_facts *facts) {
    pk_device *device = queue->device;
    pk_text *key = &queue->key;
    pk_text_clear(key);
    key_add_formula(key, formula);
    for (int i = 0; i < formula->name_count; i++)
        pk_text_add(key, (const uint8_t[]){operands[i].role, operands[i].type}, 2);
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

/* Compiles with no lock held. Two threads may compile the same source; the later one's binary stays. */
static pk_status get_binary(pk_binary **binary, pk_device *device, const char *kernel, const pk_text *source) {
    *binary = recall(device, &device->binaries, source);
    if (*binary)
        return PK_OK;
    pk_log("compiling %s for %s, from %zu bytes of generated source", kernel, device->selector, source->length);
    pk_binary *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    const pk_status status = device->backend->build(device->context, source->data, &made->kernel, &made->limits);
    if (status != PK_OK) {
        free(made);
        return pk_device_note(device, status);
    }
    atomic_init(&made->references, 2);
    *binary = made;
    release_binary(device, remember(device, &device->binaries, source, made));
    return PK_OK;
}

static pk_status generate_from_recipe(const pk_recipe *recipe, const pk_request *request, pk_generated *generated) {
    pk_text text = {0};
    pk_source glue = pk_glue;
    const pk_source *sources[PK_MAX_SOURCES];
    int count = 0;
    for (; count < PK_MAX_SOURCES && recipe->sources[count]; count++) {
        sources[count] = recipe->sources[count];
        if (sources[count] == &pk_glue) {
            recipe->write_glue(&text, recipe->glue_state);
            glue.text = pk_text_string(&text);
            sources[count] = &glue;
        }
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

static pk_status make_variant(pk_variant *variant, pk_queue *queue, const pk_call *call, bool has_wide_index) {
    pk_named_spec specs[PK_MAX_ARGUMENTS];
    for (int i = 0; i < call->arguments->count; i++)
        pk_specialise_argument(&specs[i], call, i, pk_queue_traits(queue));
    const pk_request request = {
        .kernel = call->kernel,
        .arguments = specs,
        .argument_count = call->arguments->count,
        .range_rank = call->rank,
        .has_wide_index = has_wide_index,
        .traits = pk_queue_traits(queue),
        .preludes = queue->device->description.preludes,
    };
    PK_TRY(call->recipe ? generate_from_recipe(call->recipe, &request, &variant->generated)
                        : pk_module_generate(call->module, &request, &variant->generated));
    PK_TRY(get_binary(&variant->binary, queue->device, call->kernel, &variant->generated.source));
    pk_text_free(&variant->generated.source);
    return PK_OK;
}

static void make_key(pk_text *key, const pk_call *call, bool has_wide_index, const pk_traits *traits) {
    const pk_recipe *recipe = call->recipe;
    const uint64_t head[] = {call->module_id, (uint64_t)call->rank, has_wide_index,
                             recipe ? (uint64_t)recipe->formula_count : 0};
    pk_text_clear(key);
    pk_text_add(key, head, sizeof head);
    key_add_string(key, call->kernel);
    if (recipe)
        pk_text_add(key, recipe->sources, sizeof recipe->sources);
    for (int i = 0; recipe && i < recipe->formula_count; i++)
        key_add_formula(key, &recipe->formulas[i]);
    for (int i = 0; i < call->arguments->count; i++) {
        pk_named_spec named;
        pk_specialise_argument(&named, call, i, traits);
        pk_text_add(key, &named, offsetof(pk_named_spec, spec.parts) + named.spec.part_count);
    }
}

pk_status pk_variant_get(pk_variant **variant, pk_queue *queue, const pk_call *call) {
    pk_device *device = queue->device;
    const bool has_wide_index = pk_needs_wide_index(call);
    make_key(&queue->key, call, has_wide_index, pk_queue_traits(queue));
    if (queue->key.failed)
        return pk_out_of_memory();
    *variant = recall(device, &device->variants, &queue->key);
    if (*variant)
        return PK_OK;

    pk_variant *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    atomic_init(&made->references, 1);
    const pk_status status = make_variant(made, queue, call, has_wide_index);
    if (status != PK_OK) {
        pk_variant_release(device, made);
        return status;
    }
    made->references++;
    *variant = made;
    pk_variant_release(device, remember(device, &device->variants, &queue->key, made));
    return PK_OK;
}
