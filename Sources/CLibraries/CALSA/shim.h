#include <alsa/asoundlib.h>

// The library would print a screenful for each attempt on a device that is not there.
static inline void locationd_sound_ignore(const char *file, int line, const char *function, int code, const char *format, ...) {}

// Opens it for one channel of 16-bit samples. Returns a negative errno if it fails.
static inline int locationd_sound_open(snd_pcm_t **device, const char *name, unsigned rate, unsigned latency_in_us) {
    snd_lib_error_set_handler(locationd_sound_ignore);
    // A device that is busy would block the opening.
    int status = snd_pcm_open(device, name, SND_PCM_STREAM_PLAYBACK, SND_PCM_NONBLOCK);
    if (status < 0) return status;
    status = snd_pcm_nonblock(*device, 0);
    if (status >= 0) status = snd_pcm_set_params(*device, SND_PCM_FORMAT_S16, SND_PCM_ACCESS_RW_INTERLEAVED, 1, rate, 1, latency_in_us);
    if (status < 0) snd_pcm_close(*device);
    return status;
}
