#include "CEigen.h"

#define EIGEN_NO_DEBUG
#include <eigen3/Eigen/Cholesky>
#include <eigen3/Eigen/Eigenvalues>

using namespace Eigen;

bool locationd_least_squares(const double *rows, int count, int unknowns, double *solution) {
    using Column = Matrix<double, Dynamic, 1, 0, 9, 1>;
    using Square = Matrix<double, Dynamic, Dynamic, 0, 9, 9>;
    Square normal = Square::Zero(unknowns, unknowns);
    Column target = Column::Zero(unknowns);
    for (const double *row = rows; row < rows + count * (unknowns + 1); row += unknowns + 1) {
        Map<const Column> coefficients(row, unknowns);
        normal += coefficients.lazyProduct(coefficients.transpose());
        target += coefficients * row[unknowns];
    }
    LDLT<Square> factors(normal);
    if (!(factors.vectorD().minCoeff() > 1e-11 * factors.vectorD().maxCoeff())) return false;
    Map<Column>(solution, unknowns) = factors.solve(target);
    return true;
}

bool locationd_square_root(const double *matrix, double *root, double *stretch) {
    SelfAdjointEigenSolver<Matrix3d> solver{Map<const Matrix3d>(matrix)};
    if (solver.info() != Success || !(solver.eigenvalues()[0] > 0)) return false;
    Map<Matrix3d>{root} = solver.operatorSqrt();
    *stretch = std::sqrt(solver.eigenvalues()[2] / solver.eigenvalues()[0]);
    return true;
}
