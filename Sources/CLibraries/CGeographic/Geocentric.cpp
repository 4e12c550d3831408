#include <GeographicLib/Geocentric.hpp>

#include "CGeographic.h"

void locationd_geocentric_reverse(double x, double y, double z, double *latitude, double *longitude, double *height) {
    GeographicLib::Geocentric::WGS84().Reverse(x, y, z, *latitude, *longitude, *height);
}
