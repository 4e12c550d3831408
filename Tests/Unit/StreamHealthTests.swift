import LocationSupport
import Positioning
import Testing

/// The stream opens at second 0. A read is its time, its size, and whether it held a sentence.
@Test(
    arguments: [
        ([], 2.9, .fine), ([], 3, .silent),
        ([(1, 80, true)], 3.9, .fine), ([(1, 80, true)], 4, .silent),
        ([(1, 17, false)], 2.9, .fine), ([(1, 17, false)], 3, .notNMEA), ([(1, 16, false)], 3, .silent),
        ([(1, 9, false), (2, 8, false)], 3, .notNMEA), ([(1, 17, false)], 60, .notNMEA),
        ([(1, 99, false), (2, 80, true)], 5, .silent),
        ([(1, 80, true), (2, 17, false)], 4.9, .notNMEA), ([(1, 80, true), (2, 17, false)], 5, .silent),
    ] as [([(Double, Int, Bool)], Double, StreamHealth.Verdict)])
func aStreamIsSilentOrNoisyAfterThreeSecondsWithoutASentence(
    reads: [(Double, Int, Bool)], seconds: Double, expected: StreamHealth.Verdict
) {
    var health = StreamHealth(opened: Uptime(seconds: 0))
    for (time, bytes, hadSentence) in reads {
        health.note(bytes: bytes, hadSentence: hadSentence, at: Uptime(seconds: time))
    }
    #expect(health.verdict(at: Uptime(seconds: seconds)) == expected)
}

@Test(arguments: [(2.9, .fine), (3, .refused(.damaged)), (5, .silent)] as [(Double, StreamHealth.Verdict)])
func damagedSentencesAreNotNoise(seconds: Double, expected: StreamHealth.Verdict) {
    var health = StreamHealth(opened: Uptime(seconds: 0))
    health.noteRefusal(.damaged, at: Uptime(seconds: 2))
    #expect(health.verdict(at: Uptime(seconds: seconds)) == expected)
}
