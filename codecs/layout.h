/* A record type as one compiler lays it out: a schema, and what else is known of each member. */
#ifndef TXS_LAYOUT_H
#define TXS_LAYOUT_H

#include "codecs/arena.h"

#include <texelstore.h>

typedef enum txs_node_form {
    TXS_FORM_SCALAR, /* a standard integer, float or pointer, whose kind a compiler can test */
    TXS_FORM_OPAQUE, /* any other type that has no members in the language */
    TXS_FORM_CLASS,  /* a struct, class or union */
    TXS_FORM_ROWS    /* an array whose elements are arrays */
} txs_node_form;

/* The record, or one of the schema's members. Of an array, it describes the first element. */
typedef struct txs_node {
    txs_member *member;
    struct txs_node *parent, *children; /* `children` runs parallel to member->members */
    txs_node_form form;
    const char *type, *alias; /* the type's own name and its outermost typedef, or NULL */
    const char *path;         /* as a program spells it; set by txs_layout_name */
    size_t offset;            /* in the record; set by txs_layout_name */
    /* Members that hold no bits have no node, but an initialiser counts them. */
    size_t position, declared; /* this one's place in its class; a class's bases and members */
    const char *doubt; /* its declared name, if it may be a bit-field that begins within a byte */
    size_t line;       /* of its declaration */
    bool base, vector;
    bool reachable;        /* a program can name it by its path */
    bool constructed;      /* its class declares a constructor */
    bool copies_itself;    /* its class seems to provide a copy, a move or a destructor */
    bool known_copyable;   /* the compiler has said that it is trivially copyable, */
    bool known_uncopyable; /* or that it is not */
} txs_node;

typedef struct txs_layout {
    txs_schema schema;
    txs_node *nodes; /* the record comes first; parallel to `members` */
    txs_member *members;
    size_t count; /* of slots in use, some of them blank */
    bool by_clang;
    bool doubtful; /* some node has a `doubt` */
    bool abridged; /* the object file left out the definition of some class */
} txs_layout;

/* Source that declares what txs_layout_read looks for, given a typedef `txs_record`. */
extern const char txs_layout_probe[];

/* Reads the probe's object file. Refuses types that can never be copied as bytes, or are past a
 * limit. `name` is the record's, for the schema and for messages. */
txs_status txs_layout_read(const char *object, const char *name, txs_arena *arena,
                           txs_layout *layout);

/* Marks the members of a class that clang may have misplaced. */
void txs_layout_doubt(txs_layout *layout, const txs_node *holder);

/* Finds where the nodes in doubt begin, from clang's IR for the probe. Overwrites that text. */
txs_status txs_layout_settle(txs_layout *layout, char *ir, txs_arena *arena);

/* Makes names unique within their structs, then gives every node its path and offset. A member that
 * is in that path but not in the schema's is left with the name "". */
txs_status txs_layout_name(txs_layout *layout, txs_arena *arena);

/* The next node in declaration order, where each comes before those inside it; or NULL. */
txs_node *txs_node_next(const txs_node *node);

/* Whether the node has a path of its own, which a base class or an anonymous union does not. */
bool txs_node_stands_alone(const txs_node *node);

/* In bytes, with every element of an array. */
size_t txs_node_size(const txs_node *node);

/* "harmonic[0].a", or "" for the record. */
const char *txs_node_path(const txs_node *node, txs_arena *arena);

/* The path of an array's first element, or else the node's own. */
const char *txs_node_element(const txs_node *node, txs_arena *arena);

/* "member harmonic[0].a", "base class body" or "the type", to go in a message. */
const char *txs_node_title(const txs_node *node, txs_arena *arena);

/* The outermost node that keeps the record from being copied as bytes, or NULL. CUDA's own types
 * and the `trusted` ones are never at fault. */
const txs_node *txs_layout_blame(const txs_layout *layout, const char *const *trusted);

#endif
