/* The texelstore command: its options and its subcommands. */
#ifndef TXS_TOOL_H
#define TXS_TOOL_H

#include "codecs/arena.h"
#include "codecs/header.h"
#include "src/tool/encoded.h"

typedef enum txs_command {
    TXS_DEVICES,
    TXS_PLAN,
    TXS_GEN,
    TXS_ROUNDTRIP,
    TXS_BENCH,
    TXS_INFO,
    TXS_VERIFY,
    TXS_HELP,
    TXS_VERSION
} txs_command;

typedef struct txs_options {
    txs_arena arena;
    txs_command command;
    txs_request request;
    const char *omit, *groups, *encode, *filter; /* as in txs_schema */
    txs_access access;
    bool json;
    const char *name, *depfile;
    const char *input, *output, *save;
    txs_shape shape; /* of rank 0 without --extent */
    size_t offset;
    int device;
} txs_options;

/* Free options->arena whatever the result. */
txs_status txs_options_parse(int argc, char **argv, txs_options *options);

extern const char txs_usage[];

/* What the subcommands that take a header start from. */
typedef struct txs_subject {
    txs_header *header;
    txs_schema schema; /* with the plan options */
    txs_plan plan;
    txs_encoded encoded;
} txs_subject;

/* Refuses an output that would replace a file which the command reads, or another output. */
txs_status txs_tool_check_outputs(const txs_options *options, const txs_header *header);

txs_status txs_tool_gen(const txs_options *options, const txs_subject *subject);
txs_status txs_tool_bench(const txs_options *options, const txs_subject *subject);
txs_status txs_tool_roundtrip(const txs_options *options, const txs_subject *subject);

/* Refuses, before any work is done, a path or a record that a save would refuse. */
txs_status txs_tool_check_save(const char *path, const txs_schema *schema);
txs_status txs_tool_save(const char *path, const txs_store *store);

/* This is info and verify, whose file is options->input. */
txs_status txs_tool_inspect(const txs_options *options);

typedef struct txs_number_label {
    char text[32];
} txs_number_label;

/* Short if it can be, but always the same double when it is read back. */
txs_number_label txs_show_exactly(double x);
void txs_show_json_string(const char *text, FILE *out);

void txs_show_plan(const txs_subject *subject, FILE *out);
void txs_show_plan_json(const txs_subject *subject, FILE *out);

/* What a round trip cost each encoded member. The JSON is an array. */
void txs_show_errors(const txs_encoded *encoded, FILE *out);
void txs_show_errors_json(const txs_encoded *encoded, FILE *out);

/* "host" or "cuda:N", as --device takes it. */
typedef struct txs_device_label {
    char text[24];
} txs_device_label;

txs_device_label txs_show_device(int device);
txs_status txs_show_devices(FILE *out);

#endif
