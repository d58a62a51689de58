/* The kernel language's front end. It parses source into a module, and specialises one kernel of a module to
 * given kinds of arguments, as source for a vendor's compiler. It knows no device, only traits. */
#ifndef PK_LANG_H
#define PK_LANG_H

#include "core/base/embedded.h"
#include "core/base/text.h"
#include "core/base/traits.h"

enum {
    PK_MAX_SOURCE_BYTES = 4 << 20,
    PK_MAX_NESTING = 256,
    PK_MAX_PARTS = PK_MAX_RANK + 4,
    PK_MAX_CHUNK = 16 /* elements in one load_wide */
};

/* A program's sources, after those of the programs that it uses. */
typedef struct pk_sources {
    const pk_source **items;
    int count;
    uint64_t id; /* never reused; 0 for no program */
} pk_sources;

/* A map's statements, or a reduction's expression. In a module it becomes a helper named `helper`, with one
 * parameter for each name and then one for each axis whose position() it uses. */
typedef struct pk_formula {
    const char *helper;
    pk_source source;
    bool is_statements;
    int rank; /* of the operands' shape */
    int name_count;
    const char *const *names;
    pk_sources borrowed; /* whose helpers, constants and types it may use; the same for all formulas that have any */
} pk_formula;

/* Never changes once parsed, so threads may share it. */
typedef struct pk_module pk_module;

/* Later sources see the names of the formulas and of earlier sources. All text must outlive the module. */
pk_status pk_module_parse(pk_module **module, const pk_formula *formulas, int formula_count,
                          const pk_source *const *sources, int source_count);
void pk_module_free(pk_module *module);

typedef enum pk_role { PK_ROLE_NUMBER, PK_ROLE_ARRAY, PK_ROLE_CONSTANT, PK_ROLE_TYPE } pk_role;

typedef struct pk_parameter {
    const char *name;
    const char *type_text, *default_text; /* as written; NULL where there is none */
    pk_role role;
    pk_dtype type; /* if it is one type of number, whatever the arguments */
    int rank;
    bool is_written;  /* an array that is not const */
    bool is_index;    /* a number of type `index` */
    bool is_required; /* constants with defaults are not, nor are types */
} pk_parameter;

/* A kernel's own parameters in order, then its generics, then the externs and generics declared before it. */
typedef struct pk_signature {
    const char *name;
    const pk_parameter *own, *shared;
    int count, own_count, positional_count;
    int group_rank;   /* 0 unless it declares its group */
    bool uses_chunks; /* whether alignment matters to it */
} pk_signature;

static inline const pk_parameter *pk_parameter_at(const pk_signature *signature, int k) {
    return k < signature->own_count ? &signature->own[k] : &signature->shared[k - signature->own_count];
}

pk_status pk_module_signature(const pk_module *module, const char *kernel, pk_signature *signature);

/* Gives every kernel's signature, in order, and returns their count. */
int pk_module_signatures(const pk_module *module, const pk_signature **signatures);

/* How one axis of an array is addressed. */
enum {
    PK_PART_STRIDED,
    PK_PART_UNIT,
    PK_PART_ZERO,
    PK_PART_LIST32,
    PK_PART_LIST64,
    PK_PART_KIND = 7,
    PK_PART_JOINED = 8,   /* the kernel sees this axis and the one before as one */
    PK_PART_SHORT = 16,   /* it is joined, and may have just one entry */
    PK_PART_HOLES = 32,   /* its list has -1 for an entry that is absent */
    PK_PART_OPTIONAL = 64 /* its list may not be there */
};

/* All that generated code may depend on in an argument. Equal bytes, up to the last part, mean equal code. */
typedef struct pk_spec {
    uint16_t type; /* a pk_dtype; none stands for whatever the kernel declares */
    uint8_t role;  /* a pk_role */
    uint8_t is_flipped;
    uint8_t keeps_type;                /* a host number that does not adapt */
    uint8_t is_counter;                /* has no memory: an element's value is its own offset */
    uint8_t is_unaliased;              /* no other argument writes to its memory */
    uint8_t is_padded;                 /* the aligned 16 bytes around any element can be read */
    uint8_t is_streamed;               /* see pk_pass_stream */
    uint8_t even_chunk, aligned_chunk; /* see core/layout/arrange.h */
    uint8_t part_count;
    uint8_t parts[PK_MAX_PARTS];
} pk_spec;

typedef struct pk_named_spec {
    const char *name;
    int64_t constant;
    pk_spec spec;
} pk_named_spec;

/* What a formula does with its operands. Bit k stands for name k. */
typedef struct pk_formula_facts {
    uint64_t reads, writes;
    int position_count;
    uint8_t position_axes[PK_MAX_RANK];
    pk_dtype result; /* of an expression */
    int cost;        /* roughly, instructions for one element */
} pk_formula_facts;

/* Checks a formula. `operands` has a role and a type for each name. */
pk_status pk_formula_check(const pk_formula *formula, const pk_spec *operands, const pk_traits *traits,
                           pk_formula_facts *facts);

/* A generated kernel takes buffers, and then one struct of 64-bit words. A slot says what goes in each. */
typedef enum pk_slot_kind {
    PK_SLOT_FIRST_GROUP, /* `part` is the hardware's axis; always the first three words */
    PK_SLOT_RANGE,       /* `part` is the dimension */
    PK_SLOT_GROUP_COUNT,
    PK_SLOT_ZERO,    /* which the vendor's compiler cannot know */
    PK_SLOT_NUMBER,  /* `part` is 1 for the imaginary part */
    PK_SLOT_MEMBER,  /* of a struct, at the byte offset `part` */
    PK_SLOT_VARIANT, /* for a fault: a number by which the host knows this variant */
    PK_SLOT_TICKET,  /* and one that is not 0, by which it may know the launch */
    PK_SLOT_OFFSET,
    PK_SLOT_SIZE,
    PK_SLOT_STRIDE,
    PK_SLOT_HAS_LIST,
    PK_SLOT_RECIPROCAL,      /* x / size is mul_hi(x, reciprocal) >> shift, for x < 2^31 */
    PK_SLOT_WIDE_RECIPROCAL, /* the same in 64 bits, for x < 2^63 */
    PK_SLOT_SHIFT,
    PK_SLOT_DATA, /* this and the rest are buffers */
    PK_SLOT_LIST,
    PK_SLOT_FAULT /* a pk_fault */
} pk_slot_kind;

/* What a kernel does with an array. */
enum {
    PK_ACCESS_READ = 1,
    PK_ACCESS_WRITE = 2,
    PK_ACCESS_ATOMIC = 4,
    PK_ACCESS_SCATTERED = 8 /* somewhere, neighbouring items take elements that are not side by side */
};

typedef struct pk_slot {
    uint8_t kind;
    uint8_t type;   /* what a number is converted to */
    uint8_t access; /* of data */
    uint16_t part, argument;
} pk_slot;

/* With the values that each has. Kernels name them in kernels/index_set.pk and kernels/init_check.pk. */
typedef enum pk_fault_kind {
    PK_FAULT_SUBSCRIPT, /* in checked mode: axis or -1, index, extent */
    PK_FAULT_OUTSIDE,   /* in an index set: position, index, extent, base */
    PK_FAULT_COUNT,     /* count, length */
    PK_FAULT_REPEAT,    /* position, index */
    PK_FAULT_INIT,      /* the init of a min or max, which the output cannot hold */
    PK_FAULT_ARGUMENT   /* the type that a 0-d array's number does not fit */
} pk_fault_kind;

enum { PK_FAULT_VALUES = 4 };

/* Filled in by the first item that meets a fault. */
typedef struct pk_fault {
    int64_t is_taken, ticket, variant, site, kind, values[PK_FAULT_VALUES];
    int64_t item[3]; /* on the hardware's axes */
} pk_fault;

enum {
    PK_LAUNCH_WORDS = 3,
    /* Without has_wide_index, no range, array or `index` argument is larger. That is half of what 32 bits hold, so a
     * kernel can add two indices, or round one up to a whole group. */
    PK_NARROW_COUNT = 1 << 30
};

typedef struct pk_request {
    const char *kernel;
    const pk_named_spec *arguments; /* found by name; those that the kernel lacks are ignored */
    int argument_count;
    int range_rank;
    int64_t group[3]; /* for a kernel that has asked for its group; else zeros */
    bool may_shrink_group, has_wide_index, is_checked;
    bool is_built_in;     /* the kernel is the library's own, though its formulas are not */
    bool rounds_products; /* so that none is fused with a sum */
    /* Without these, a short kernel saves a tenth of its instructions. */
    bool adds_offsets;  /* else each buffer starts at its array's first element */
    bool may_be_pieces; /* else the range is one launch, which starts at group 0 */
    const pk_traits *traits;
    const pk_source *const *preludes;
} pk_request;

/* A kernel may have no source yet, but a wish for the next request. */
typedef enum pk_outcome {
    PK_GENERATED,
    PK_WANTS_DIMENSION,    /* it failed by naming one that the range lacks */
    PK_WANTS_GROUP,        /* its local arrays are sized by the group */
    PK_WANTS_SMALLER_GROUP /* and for this group they do not fit; only with may_shrink_group */
} pk_outcome;

typedef struct pk_generated {
    pk_outcome outcome;
    pk_text source;
    pk_slot *buffers, *words;
    int buffer_count, word_count;
    /* The words are too many for an argument: only the first PK_LAUNCH_WORDS are passed that way, and one more
     * buffer holds them all. */
    bool spills;
    int64_t group[3]; /* if the kernel fixes it, for each dimension; else zeros */
    bool uses_groups, uses_subgroups;
    bool has_item_loops; /* one item of the device runs each whole group */
    int64_t private_bytes, local_bytes;
    pk_text sites; /* see pk_fault_explain */
    /* Two strings for each argument of structs that the kernel declares: its name, and their layout. That is the
     * letters of core/base/dtype.h, and then ";member=offset" for each member, with dots where they nest. */
    pk_text structs;
} pk_generated;

pk_status pk_module_generate(const pk_module *module, const pk_request *request, pk_generated *generated);
void pk_generated_free(pk_generated *generated);

/* Type-checks the helpers that no call can change: those with no generics, arrays or `auto` parameters. */
pk_status pk_module_check_helpers(const pk_module *module, const pk_traits *traits);

/* Sets the message for a fault in this kernel, and returns its status. */
pk_status pk_fault_explain(const pk_fault *fault, const pk_generated *generated, const char *kernel, int range_rank);

#endif
