#pragma once
#include <stddef.h>
#include <stdint.h>

// Scans through nl80211. Results that are negative are an errno.

struct locationd_radio;

typedef void (*locationd_radio_reader)(
    void *context, const uint8_t *address, const uint8_t *name, size_t name_length, int32_t dbm, uint32_t age_milliseconds
);

// NULL if the kernel has no Wi-Fi, or netlink is not allowed.
struct locationd_radio *locationd_radio_open(void);
void locationd_radio_close(struct locationd_radio *radio);

// It is readable when a scan has begun or ended, whoever asked for it.
int locationd_radio_events(struct locationd_radio *radio);
// 1 if a scan has ended with results, -1 if one was called off, else 0.
int locationd_radio_take_event(struct locationd_radio *radio);

// Only listens, on the first interface that will. -ENODEV if no interface is a station.
int locationd_radio_scan(struct locationd_radio *radio);
// Gives each access point that the kernel remembers.
int locationd_radio_read(struct locationd_radio *radio, locationd_radio_reader reader, void *context);
