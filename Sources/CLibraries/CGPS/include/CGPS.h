// libgps's parser. The types, names and layout in <gps.h> change with each release, so Swift sees only these.
#include <stdbool.h>
#include <time.h>

// libgps gives NaN for a number that it lacks.
struct locationd_gps_fix {
    struct timespec time;
    bool has_position;
    // The number that gpsd's protocol gives as "status".
    int status;
    double latitude, longitude, altitude, ellipsoidal_altitude, speed, track, eph, epv, eps, epd, correction_age;
};

struct locationd_gps_satellite {
    int gnssid, svid, prn;
    double elevation, azimuth, snr;
    bool is_used;
};

struct locationd_gps_sky {
    int satellite_count;
    double hdop, vdop, pdop;
};

// Standard deviations, in metres.
struct locationd_gps_errors {
    struct timespec time;
    double latitude, longitude, altitude, major_axis, minor_axis;
};

struct locationd_gps_attitude {
    double heading, pitch, roll;
};

struct locationd_gps;

#pragma clang assume_nonnull begin

struct locationd_gps *locationd_gps_create(void);
void locationd_gps_destroy(struct locationd_gps *gps);
// False if the line told libgps nothing. Otherwise the functions below give what it said.
bool locationd_gps_unpack(struct locationd_gps *gps, char *line);

const char *locationd_gps_device(const struct locationd_gps *gps);
struct locationd_gps_fix locationd_gps_get_fix(const struct locationd_gps *gps);
struct locationd_gps_sky locationd_gps_get_sky(const struct locationd_gps *gps);
struct locationd_gps_satellite locationd_gps_get_satellite(const struct locationd_gps *gps, int index);
struct locationd_gps_errors locationd_gps_get_errors(const struct locationd_gps *gps);
struct locationd_gps_attitude locationd_gps_get_attitude(const struct locationd_gps *gps);

#pragma clang assume_nonnull end
