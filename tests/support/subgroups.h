/* Sub-groups 64 wide, as on AMD's data-centre GPUs, but on a CPU, through the PoCL 7 in PK_TEST_CONDA. Users' devices
 * never get these: they are slower than none, and serve only to run the code that such a GPU would get. */
#ifndef TESTS_SUBGROUPS_H
#define TESTS_SUBGROUPS_H

/* Makes that the device under test, with the kernels for GPUs. Call it before anything loads OpenCL. */
void choose_wide_subgroups(void);

/* Fails unless the kernels of `q` see a size of 64, and exchange values among just that many items. */
void check_wide_subgroups(void);

/* For Oclgrind: gives the chosen device sub-groups of 32, made of barriers. */
void emulate_subgroups(void);

#endif
