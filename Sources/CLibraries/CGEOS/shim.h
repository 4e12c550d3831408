#define GEOS_USE_ONLY_R_API
#include <geos_c.h>
#include <stdbool.h>

static inline GEOSGeometry *locationd_geos_multipolygon(
    GEOSContextHandle_t context, GEOSGeometry **parts, unsigned count
) {
    return GEOSGeom_createCollection_r(context, GEOS_MULTIPOLYGON, parts, count);
}

static inline bool locationd_geos_is_filled_polygon(GEOSContextHandle_t context, const GEOSGeometry *geometry) {
    return GEOSGeomTypeId_r(context, geometry) == GEOS_POLYGON && GEOSisEmpty_r(context, geometry) == 0;
}

// All that any outline encloses, less the holes. NULL if that fails.
static inline GEOSGeometry *locationd_geos_repaired(GEOSContextHandle_t context, const GEOSGeometry *geometry) {
    GEOSMakeValidParams *parameters = GEOSMakeValidParams_create_r(context);
    GEOSMakeValidParams_setMethod_r(context, parameters, GEOS_MAKE_VALID_STRUCTURE);
    GEOSMakeValidParams_setKeepCollapsed_r(context, parameters, 0);
    GEOSGeometry *repaired = GEOSMakeValidWithParams_r(context, geometry, parameters);
    GEOSMakeValidParams_destroy_r(context, parameters);
    return repaired;
}
