// GeographicLib's MagneticModel reads its coefficients from a folder. Its harmonic sum takes them from
// memory, so the model is part of the program and true heading cannot be lost with a file.
#include <GeographicLib/Geocentric.hpp>
#include <GeographicLib/SphericalHarmonic1.hpp>
#include <cstdio>
#include <cstring>
#include <vector>

#include "CGeographic.h"

using namespace GeographicLib;

namespace {

const char coefficients[] =
#include "WMM.h"
    ;
constexpr int degree = 12;
constexpr int terms = (degree + 1) * (degree + 2) / 2;
constexpr double radius = 6371200;

struct Model {
    double epoch = 0;
    std::vector<double> g, h, g_rate, h_rate;

    Model() : g(terms), h(terms - degree - 1), g_rate(g), h_rate(h) {
        std::sscanf(coefficients, "%lf", &epoch);
        const char *row = std::strchr(coefficients + 1, '\n');
        for (int read = 1; read < terms; read++, row = std::strchr(row + 1, '\n')) {
            int n, m;
            double values[4];
            std::sscanf(row, "%d %d %lf %lf %lf %lf", &n, &m, values, values + 1, values + 2, values + 3);
            int index = m * degree - m * (m - 1) / 2 + n;
            g[index] = values[0];
            g_rate[index] = values[2];
            if (m == 0) continue;
            h[index - degree - 1] = values[1];
            h_rate[index - degree - 1] = values[3];
        }
    }
};

const Model &model() {
    static const Model loaded;
    return loaded;
}

}  // namespace

double locationd_magnetic_epoch(void) { return model().epoch; }

void locationd_magnetic_field(double year, double latitude, double longitude, double height, double *east,
                              double *north, double *up) {
    const Model &wmm = model();
    SphericalHarmonic1 potential(wmm.g, wmm.h, degree, wmm.g_rate, wmm.h_rate, degree, radius,
                                 SphericalHarmonic1::SCHMIDT);
    double x, y, z, gradient[3];
    std::vector<double> rotation(9);
    Geocentric::WGS84().Forward(latitude, longitude, height, x, y, z, rotation);
    potential(year - wmm.epoch, x, y, z, gradient[0], gradient[1], gradient[2]);
    double *local[] = {east, north, up};
    for (int axis = 0; axis < 3; axis++) {
        *local[axis] = -radius * (rotation[axis] * gradient[0] + rotation[3 + axis] * gradient[1] +
                                  rotation[6 + axis] * gradient[2]);
    }
}
