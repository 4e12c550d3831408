#include <GeographicLib/MGRS.hpp>
#include <GeographicLib/UTMUPS.hpp>

#include "CGeographic.h"

using namespace GeographicLib;

bool locationd_utm_reverse(int zone, bool is_north, double easting, double northing, double *latitude,
                           double *longitude) try {
    UTMUPS::Reverse(zone, is_north, easting, northing, *latitude, *longitude, true);
    return true;
} catch (const GeographicErr &) {
    return false;
}

bool locationd_mgrs_reverse(const char *reference, double *latitude, double *longitude) try {
    int zone, precision;
    bool is_north;
    double easting, northing;
    MGRS::Reverse(reference, zone, is_north, easting, northing, precision);
    UTMUPS::Reverse(zone, is_north, easting, northing, *latitude, *longitude);
    return true;
} catch (const GeographicErr &) {
    return false;
}
