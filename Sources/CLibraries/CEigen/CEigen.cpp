#include "CEigen.h"

#define EIGEN_NO_DEBUG
#include <eigen3/Eigen/Cholesky>

using namespace Eigen;

bool locationd_least_squares(const double *rows, int count, int unknowns, double *solution, double *doubts) {
    using Column = Matrix<double, Dynamic, 1, 0, 11, 1>;
    using Square = Matrix<double, Dynamic, Dynamic, 0, 11, 11>;
    Square normal = Square::Zero(unknowns, unknowns);
    Column target = Column::Zero(unknowns);
    for (const double *row = rows; row < rows + count * (unknowns + 1); row += unknowns + 1) {
        Map<const Column> coefficients(row, unknowns);
        normal += coefficients.lazyProduct(coefficients.transpose());
        target += coefficients * row[unknowns];
    }
    LLT<Square> factors(normal);
    if (factors.info() != Success) return false;
    Map<Column> solved(solution, unknowns);
    solved = factors.solve(target);
    for (int index = 0; index < unknowns; index++) {
        Map<Column>(doubts + index * unknowns, unknowns) = factors.matrixU().solve(Column::Unit(unknowns, index));
    }
    return solved.allFinite();
}
