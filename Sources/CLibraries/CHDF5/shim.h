#include <hdf5/serial/hdf5.h>
#include <stdbool.h>
#include <stdint.h>

// Negative if it is no HDF5 file.
static inline hid_t locationd_hdf5_open(const char *path) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
}

typedef herr_t (*locationd_hdf5_visitor)(hid_t file, const char *name, const H5L_info_t *link, void *context);

static inline void locationd_hdf5_list(hid_t file, locationd_hdf5_visitor visit, void *context) {
    H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit, context);
}

// False unless the list has that attribute, and it is one number.
static inline bool locationd_hdf5_attribute(hid_t file, const char *list, const char *name, double *value) {
    hid_t attribute = H5Aopen_by_name(file, list, name, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0) return false;
    hid_t space = H5Aget_space(attribute);
    bool is_read = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, H5T_NATIVE_DOUBLE, value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return is_read;
}

// These are macros, which Swift does not import.
static inline hid_t locationd_hdf5_uint16(void) { return H5T_NATIVE_UINT16; }
static inline hid_t locationd_hdf5_int32(void) { return H5T_NATIVE_INT32; }

// The list's length, or -1.
static inline int64_t locationd_hdf5_count(hid_t file, const char *name) {
    hid_t list = H5Dopen2(file, name, H5P_DEFAULT);
    if (list < 0) return -1;
    hid_t space = H5Dget_space(list);
    int64_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    H5Dclose(list);
    return count;
}

// False unless the list has `count` values from `start` on.
static inline bool locationd_hdf5_read(hid_t file, const char *name, hid_t type, hsize_t start, hsize_t count, void *values) {
    hid_t list = H5Dopen2(file, name, H5P_DEFAULT);
    if (list < 0) return false;
    hid_t part = H5Dget_space(list), room = H5Screate_simple(1, &count, NULL);
    bool is_read = H5Sget_simple_extent_ndims(part) == 1
        && H5Sselect_hyperslab(part, H5S_SELECT_SET, &start, NULL, &count, NULL) >= 0
        && H5Dread(list, type, room, part, H5P_DEFAULT, values) >= 0;
    H5Sclose(room);
    H5Sclose(part);
    H5Dclose(list);
    return is_read;
}
