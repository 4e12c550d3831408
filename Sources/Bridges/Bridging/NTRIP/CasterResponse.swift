import LocationSupport

/// Reads what a caster sends, in either version of NTRIP: its verdict, and then the body.
///
/// Version 1 is not HTTP: `ICY 200 OK` is followed by the data at once, and `SOURCETABLE 200 OK` means no such mount.
package struct CasterResponse {
    package enum Verdict: Equatable, Sendable {
        case corrections, table, unauthorized, notFound
        case refused(status: Int)
        case malformed
    }

    private enum Stage: Equatable {
        case status, headers, body, chunkSize, ended
        case chunk(remaining: Int)
    }

    /// Of the head, and of the line that gives a chunk's size.
    package static let longestHeadInBytes = 8192

    package private(set) var verdict: Verdict?
    private var stage = Stage.status
    private var line: [UInt8] = []
    private var headBytes = 0
    private var isChunked = false
    private var isTable = false

    package init() {}

    package var hasEnded: Bool { stage == .ended }

    /// Returns what these bytes hold of the body.
    package mutating func consume(_ bytes: [UInt8]) -> [UInt8] {
        var (body, rest) = ([UInt8](), bytes[...])
        while let byte = rest.first, stage != .ended {
            switch stage {
            case .body:
                return body + Array(rest)
            case .chunk(let remaining):
                let part = rest.prefix(remaining)
                body += part
                rest.removeFirst(part.count)
                stage = part.count == remaining ? .chunkSize : .chunk(remaining: remaining - part.count)
            default:
                rest.removeFirst()
                add(toLine: byte)
            }
        }
        return body
    }

    private mutating func add(toLine byte: UInt8) {
        headBytes += 1
        guard headBytes <= Self.longestHeadInBytes else { return end(with: .malformed) }
        guard byte == 0x0A else { return line.append(byte) }
        let text = String(decoding: line, as: UTF8.self).trimmed.lowercased()
        line = []
        switch stage {
        case _ where text.isEmpty && stage != .headers: break
        case .status: read(status: text)
        case .headers: read(header: text)
        default:
            guard let size = UInt32(text.prefix { $0 != ";" }.trimmed, radix: 16) else { return end(with: .malformed) }
            (stage, headBytes) = (size == 0 ? .ended : .chunk(remaining: Int(size)), 0)
        }
    }

    private mutating func read(status text: String) {
        let words = text.split(separator: " ")
        let isHTTP = text.hasPrefix("http/1.")
        switch (words.first ?? "", words.dropFirst().first.flatMap { Int($0) }) {
        case ("icy", 200): (verdict, stage) = (.corrections, .body)
        case ("sourcetable", 200): (verdict, stage) = (.table, .body)
        case ("error", _) where words.contains("password"): end(with: .unauthorized)
        case (_, let status?) where isHTTP || words.first == "icy":
            guard status != 200 else {
                stage = .headers
                return
            }
            end(with: status == 401 ? .unauthorized : status == 404 ? .notFound : .refused(status: status))
        default: end(with: .malformed)
        }
    }

    private mutating func read(header text: String) {
        if text.hasPrefix("transfer-encoding:") { isChunked = text.hasSuffix("chunked") }
        if text.hasPrefix("content-type:") {
            isTable = ["sourcetable", "text/html"].contains { text.firstRange(of: $0) != nil }
        }
        if text.isEmpty {
            (verdict, stage, headBytes) = (isTable ? .table : .corrections, isChunked ? .chunkSize : .body, 0)
        }
    }

    private mutating func end(with last: Verdict) { (verdict, stage, line) = (last, .ended, []) }
}
