import LocationModel
import Positioning

/// Joins the GSV groups of every system and signal, and GSA's lists, into one view of the sky.
struct SkyAssembler {
    private struct Group: Equatable {
        let talker: Talker
        let signal: UInt8?
    }

    private struct Name: Equatable {
        let id: Int
        let system: Satellite.System
    }

    private static let mostSatellites = 512
    private static let mostSentencesInGroup = 32
    private static let systemsByID: [Satellite.System?] = [nil, .gps, .glonass, .galileo, .beidou, .qzss, .navic]

    private var unfinished: (talker: Talker, nextPart: Int, satellites: [Satellite])?
    private var satellites: [Satellite] = []
    /// Each group once. They are few, so hashing would cost more than it saves.
    private var groups: [Group] = []
    private var usualGroups: [Group] = []
    private var used: [Name] = []
    private var isReadingUsed = false

    var isOpen: Bool { !groups.isEmpty }

    /// Any other sentence ends a run of GSA.
    mutating func endUsedList() { isReadingUsed = false }

    mutating func addUsed(_ sentence: Sentence) {
        var fields = sentence.fields
        let count = fields.remaining
        fields.skip(2)
        let listed = count == 18 ? 12 : max(count - 5, 0)
        var last = fields
        last.skip(listed + 3)
        let stated = last.integer().flatMap { Self.systemsByID.indices.contains($0) ? Self.systemsByID[$0] : nil }
        let system = stated ?? sentence.talker.system
        if !isReadingUsed || used.count > Self.mostSatellites { used.removeAll(keepingCapacity: true) }
        isReadingUsed = true
        for _ in 0..<listed {
            if let number = fields.integer() { used.append(Self.name(number, in: system)) }
        }
    }

    mutating func addInView(_ sentence: Sentence, to reports: inout [ReceiverReport]) {
        var fields = sentence.fields
        guard let parts = fields.integer(), let part = fields.integer(), parts <= Self.mostSentencesInGroup else {
            return
        }
        if part == 1 {
            unfinished = (sentence.talker, 1, [])
            unfinished?.satellites.reserveCapacity(4 * parts)
        }
        guard var group = unfinished.take(), group.talker == sentence.talker, group.nextPart == part else { return }
        fields.skip()
        let system = sentence.talker.system
        for _ in 0..<fields.remaining / 4 {
            let (number, elevation) = (fields.integer(), fields.number(in: -90...90))
            let (azimuth, strength) = (fields.number(in: 0...360), fields.number(in: Plausible.signalInDecibelHertz))
            guard let number, number > 0 else { continue }
            let name = Self.name(number, in: system)
            group.satellites.append(
                Satellite(
                    system: name.system, id: name.id, elevation: elevation, azimuth: azimuth, snr: strength, used: false
                ))
        }
        guard part >= parts else {
            unfinished = (group.talker, part + 1, group.satellites)
            return
        }
        let finished = Group(talker: group.talker, signal: fields.remaining == 1 ? fields.field().first : nil)
        if groups.contains(finished) || max(satellites.count, groups.count) > Self.mostSatellites {
            flush(to: &reports)
        }
        groups.append(finished)
        satellites.reserveCapacity(satellites.count + group.satellites.count)
        for satellite in group.satellites { satellites.merge(satellite) }
        if groups.count == usualGroups.count, groups.allSatisfy(usualGroups.contains) { flush(to: &reports) }
    }

    mutating func flush(to reports: inout [ReceiverReport]) {
        guard isOpen else { return }
        for index in satellites.indices {
            satellites[index].used = used.contains(Name(id: satellites[index].id, system: satellites[index].system))
        }
        reports.append(.satellites(satellites))
        (usualGroups, groups, satellites) = (groups, [], [])
    }

    private static func name(_ number: Int, in system: Satellite.System?) -> Name {
        let (system, id) = Satellite.identify(number, in: system)
        return Name(id: id, system: system)
    }
}

extension [Satellite] {
    /// Adds one signal of a satellite. The strongest is kept.
    package mutating func merge(_ satellite: Satellite) {
        guard let index = firstIndex(where: { $0.id == satellite.id && $0.system == satellite.system }) else {
            return append(satellite)
        }
        if let strength = satellite.snr, strength > self[index].snr ?? 0 { self[index].snr = strength }
        if satellite.used { self[index].used = true }
    }
}

extension Satellite {
    /// NMEA gives each system a range of numbers, which receivers use under any talker.
    package static func identify(_ number: Int, in system: System?) -> (system: System, id: Int) {
        switch (system ?? .gps, number) {
        case (.gps, 1...32): (.gps, number)
        case (.gps, 33...64): (.sbas, number + 87)
        case (.gps, 120...158): (.sbas, number)
        case (.gps, 65...96), (.glonass, 65...96): (.glonass, number - 64)
        case (.gps, 193...200), (.qzss, 193...202): (.qzss, number - 192)
        case (.gps, 201...263), (.beidou, 201...263): (.beidou, number - 200)
        case (.gps, 301...336), (.galileo, 301...336): (.galileo, number - 300)
        case (.gps, 401...463), (.beidou, 401...463): (.beidou, number - 400)
        case (.galileo, 101...136), (.beidou, 101...163): (system ?? .unknown, number - 100)
        case (.gps, _): (.unknown, number)
        case (let system, _): (system, number)
        }
    }
}
