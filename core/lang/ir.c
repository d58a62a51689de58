#include "core/lang/ir.h"

#include <string.h>

int pk_ir_word(ir_program *program, pk_slot slot) {
    for (int i = 0; i < program->word_count; i++) {
        const pk_slot *word = &program->words[i];
        if (word->kind == slot.kind && word->part == slot.part && word->argument == slot.argument &&
            word->type == slot.type)
            return i;
    }
    if (program->word_count == program->word_capacity) {
        program->word_capacity = 2 * program->word_capacity + 32;
        pk_slot *words = PK_NEW_ARRAY(program->arena, pk_slot, program->word_capacity);
        if (program->word_count)
            memcpy(words, program->words, sizeof slot * (size_t)program->word_count);
        program->words = words;
    }
    program->words[program->word_count] = slot;
    return program->word_count++;
}

bool pk_ir_has_holes(const ir_array *array) {
    for (int part = 0; array->space == IR_GLOBAL && part < array->spec->part_count; part++)
        if (array->spec->parts[part] & PK_PART_HOLES)
            return true;
    return false;
}

int pk_ir_first_part(const ir_array *array, int axis) {
    int part = 0;
    for (; part < array->spec->part_count; part++)
        if (!(array->spec->parts[part] & PK_PART_JOINED) && axis-- == 0)
            break;
    return part;
}

int64_t pk_ir_type_bytes(ir_type type) {
    return type.record ? type.record->bytes : pk_element_bytes(type.dtype);
}

int64_t pk_ir_type_alignment(ir_type type) {
    return type.record ? type.record->alignment : pk_element_bytes(pk_real_type(type.dtype));
}

const char *pk_ir_type_name(ir_type type) {
    if (type.record)
        return type.record->name;
    return type.is_index ? "index" : type.dtype ? pk_dtype_name(type.dtype) : "void";
}
