/* Random types, read by the tool and compiled in batches. The environment may set:
 *
 *   TEXELSTORE_RANDOM_FIRST  the first seed
 *   TEXELSTORE_RANDOM_COUNT  how many types
 *   TEXELSTORE_RANDOM_JOBS   how many batches run at once
 *   TEXELSTORE_RANDOM_SETUP  part of the name of the setups to use, such as "clang" or "dwarf4"
 *
 * The setup "ptx" also checks where nvcc's device code puts members, and needs no GPU. */
#ifndef TESTS_RANDOM_SUITE_H
#define TESTS_RANDOM_SUITE_H

/* As runner_run. */
int random_run(int device);

#endif
