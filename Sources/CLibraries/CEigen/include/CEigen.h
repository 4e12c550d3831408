// The linear algebra of compass calibration.
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Each of the rows holds `unknowns` coefficients, at most 11, and then its target. False if they fix no solution.
// `doubts` gets `unknowns` independent changes of the solution, each of one standard deviation if the targets' is 1.
bool locationd_least_squares(const double *rows, int count, int unknowns, double *solution, double *doubts);

#ifdef __cplusplus
}
#endif
