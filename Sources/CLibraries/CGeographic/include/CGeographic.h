// GeographicLib for Swift. Angles are degrees and lengths metres, on WGS84.
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

void locationd_geodesic_inverse(double from_latitude, double from_longitude, double to_latitude, double to_longitude,
                                double *distance, double *bearing);
void locationd_geodesic_direct(double from_latitude, double from_longitude, double bearing, double distance,
                               double *latitude, double *longitude);
void locationd_geocentric_reverse(double x, double y, double z, double *latitude, double *longitude, double *height);

// False if the grid has no such place. An MGRS reference stands for the middle of its square.
bool locationd_utm_reverse(int zone, bool is_north, double easting, double northing, double *latitude,
                           double *longitude);
bool locationd_mgrs_reverse(const char *reference, double *latitude, double *longitude);

// The World Magnetic Model in nT.
void locationd_magnetic_field(double year, double latitude, double longitude, double height, double *east,
                              double *north, double *up);
double locationd_magnetic_epoch(void);

#ifdef __cplusplus
}
#endif
