#include <GeographicLib/Geodesic.hpp>

#include "CGeographic.h"

using GeographicLib::Geodesic;

void locationd_geodesic_inverse(double from_latitude, double from_longitude, double to_latitude, double to_longitude,
                                double *distance, double *bearing) {
    double final_bearing;
    Geodesic::WGS84().Inverse(from_latitude, from_longitude, to_latitude, to_longitude, *distance, *bearing,
                              final_bearing);
}

void locationd_geodesic_direct(double from_latitude, double from_longitude, double bearing, double distance,
                               double *latitude, double *longitude) {
    Geodesic::WGS84().Direct(from_latitude, from_longitude, bearing, distance, *latitude, *longitude);
}
