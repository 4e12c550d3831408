// GeographicLib for Swift. Angles are degrees and lengths metres, on WGS84.
#ifdef __cplusplus
extern "C" {
#endif

void locationd_geodesic_inverse(double from_latitude, double from_longitude, double to_latitude, double to_longitude,
                                double *distance, double *bearing);
void locationd_geodesic_direct(double from_latitude, double from_longitude, double bearing, double distance,
                               double *latitude, double *longitude);

// The World Magnetic Model in nT.
void locationd_magnetic_field(double year, double latitude, double longitude, double height, double *east,
                              double *north, double *up);
double locationd_magnetic_epoch(void);

#ifdef __cplusplus
}
#endif
