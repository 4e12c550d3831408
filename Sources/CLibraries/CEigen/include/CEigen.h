// The linear algebra of compass calibration. Matrices are stored by rows.
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Each of the rows holds `unknowns` coefficients, at most 9, and then its target. False if they fix no solution.
bool locationd_least_squares(const double *rows, int count, int unknowns, double *solution);

// The symmetric square root of a 3×3 matrix, and the ratio of its largest to its smallest eigenvalue.
// False unless the matrix is positive definite.
bool locationd_square_root(const double *matrix, double *root, double *stretch);

#ifdef __cplusplus
}
#endif
