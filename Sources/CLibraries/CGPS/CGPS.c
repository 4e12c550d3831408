#include "CGPS.h"

#include <gps.h>
#include <stdlib.h>

struct locationd_gps {
    struct gps_data_t data;
};

struct locationd_gps *locationd_gps_create(void) {
    struct locationd_gps *gps = calloc(1, sizeof *gps);
    if (!gps) abort();
    return gps;
}

void locationd_gps_destroy(struct locationd_gps *gps) { free(gps); }

bool locationd_gps_unpack(struct locationd_gps *gps, char *line) {
    gps->data.set = 0;
    gps->data.dev.path[0] = 0;
    return gps_unpack(line, &gps->data) == 0 && gps->data.set != 0;
}

const char *locationd_gps_device(const struct locationd_gps *gps) { return gps->data.dev.path; }

struct locationd_gps_fix locationd_gps_get_fix(const struct locationd_gps *gps) {
    const struct gps_fix_t *fix = &gps->data.fix;
    return (struct locationd_gps_fix){
        .time = fix->time,
        .has_position = fix->mode >= MODE_2D,
        .status = fix->status,
        .latitude = fix->latitude,
        .longitude = fix->longitude,
        .altitude = fix->altMSL,
        .ellipsoidal_altitude = fix->altHAE,
        .speed = fix->speed,
        .track = fix->track,
        .eph = fix->eph,
        .epv = fix->epv,
        .eps = fix->eps,
        .epd = fix->epd,
        .correction_age = fix->dgps_age,
    };
}

struct locationd_gps_sky locationd_gps_get_sky(const struct locationd_gps *gps) {
    int count = gps->data.satellites_visible, room = sizeof gps->data.skyview / sizeof *gps->data.skyview;
    return (struct locationd_gps_sky){
        .satellite_count = count < 0 ? 0 : count > room ? room : count,
        .hdop = gps->data.dop.hdop,
        .vdop = gps->data.dop.vdop,
        .pdop = gps->data.dop.pdop,
    };
}

struct locationd_gps_satellite locationd_gps_get_satellite(const struct locationd_gps *gps, int index) {
    const struct satellite_t *seen = &gps->data.skyview[index];
    return (struct locationd_gps_satellite){
        .gnssid = seen->gnssid,
        .svid = seen->svid,
        .prn = seen->PRN,
        .elevation = seen->elevation,
        .azimuth = seen->azimuth,
        .snr = seen->ss,
        .is_used = seen->used,
    };
}

struct locationd_gps_errors locationd_gps_get_errors(const struct locationd_gps *gps) {
    const struct gst_t *gst = &gps->data.gst;
    return (struct locationd_gps_errors){
        .time = gst->utctime,
        .latitude = gst->lat_err_deviation,
        .longitude = gst->lon_err_deviation,
        .altitude = gst->alt_err_deviation,
        .major_axis = gst->smajor_deviation,
        .minor_axis = gst->sminor_deviation,
    };
}

struct locationd_gps_attitude locationd_gps_get_attitude(const struct locationd_gps *gps) {
    const struct attitude_t *attitude = &gps->data.attitude;
    return (struct locationd_gps_attitude){
        .heading = attitude->heading,
        .pitch = attitude->pitch,
        .roll = attitude->roll,
    };
}
