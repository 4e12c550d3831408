import CExpat
import LocationSupport

/// A fault in a user's file.
package struct FileFault: Error, Equatable, CustomStringConvertible {
    package let line: Int?
    package let message: String

    package init(line: Int? = nil, _ message: String) {
        self.line = line
        self.message = message
    }

    /// To follow the file's name and a colon.
    package var description: String { (line.map { "\($0):" } ?? "") + " " + message }
}

/// Streams XML through expat in bounded memory. Names come in lower case and without their prefix.
final class XMLReader {
    enum Event {
        case start(name: String, attributes: [String: String])
        /// `text` is what stood after the element's last child.
        case end(name: String, text: String)
    }

    private static let deepestNesting = 64
    /// Bytes of text that one element may have.
    private static let usualLongestText = 1 << 20

    /// The elements that are open, outermost first, without the one that the event is about.
    private(set) var ancestors: [String] = []
    private let parser = locationd_xml_create()
    private let longestText: Int
    private var text: [UInt8] = []
    private var handle: (Event) throws(FileFault) -> Void = { _ in }
    private var fault: FileFault?
    private var bytesSinceEvent = 0
    private var hasStarted = false
    private var leadingLines = 0

    init(longestText: Int = XMLReader.usualLongestText) {
        self.longestText = longestText
        locationd_xml_set_handlers(
            parser, Unmanaged.passUnretained(self).toOpaque(), { XMLReader.owner($0)?.start($1, attributes: $2) },
            { context, _ in XMLReader.owner(context)?.end() },
            { context, characters, count in
                guard let reader = XMLReader.owner(context), reader.text.count <= reader.longestText else { return }
                reader.text += UnsafeRawBufferPointer(start: characters, count: Int(count))
            })
    }

    deinit { locationd_xml_destroy(parser) }

    var line: Int { Int(clamping: locationd_xml_line(parser)) + leadingLines }

    /// Nil ends the file.
    func consume(_ bytes: UnsafeBufferPointer<UInt8>?, _ handle: @escaping (Event) throws(FileFault) -> Void)
        throws(FileFault)
    {
        self.handle = handle
        defer { self.handle = { _ in } }
        var rest = (bytes ?? UnsafeBufferPointer(start: nil, count: 0))[...]
        // XML forbids blank lines before its declaration, but pasted files have them.
        while !hasStarted, let first = rest.first {
            hasStarted = ![0x09, 0x0A, 0x0D, 0x20].contains(first)
            if !hasStarted { leadingLines += rest.removeFirst() == 0x0A ? 1 : 0 }
            if hasStarted, Self.declaresUnicode(rest) { locationd_xml_use_utf8(parser) }
        }
        bytesSinceEvent += rest.count
        let piece = UnsafeBufferPointer(rebasing: rest)
        let cause = locationd_xml_parse(parser, piece.baseAddress, Int32(clamping: piece.count), bytes == nil)
            .map { String(cString: $0) }
        if let fault { throw fault }
        guard hasStarted || bytes != nil else { throw FileFault("the file is empty; export it again") }
        if let cause {
            throw FileFault(
                line: line,
                "broken XML (\(bytes == nil ? "it ends too early" : cause)); mend that line, or export the file again")
        }
        guard bytesSinceEvent <= longestText else {
            throw FileFault(line: line, "one element is longer than the limit of \(longestText) bytes")
        }
    }

    /// .NET declares UTF-16 and saves UTF-8. A declaration that reads as ASCII cannot be in UTF-16.
    private static func declaresUnicode(_ start: some Collection<UInt8>) -> Bool {
        let declaration = String(decoding: start.prefix(128).prefix { $0 != UInt8(ascii: ">") }, as: UTF8.self)
        return declaration.firstRange(of: "<?xml") != nil && declaration.lowercased().firstRange(of: "utf") != nil
    }

    private static func owner(_ context: UnsafeMutableRawPointer?) -> XMLReader? {
        context.map { Unmanaged<XMLReader>.fromOpaque($0).takeUnretainedValue() }
    }

    private static func plain(_ name: UnsafePointer<CChar>?) -> String {
        name.flatMap { String(cString: $0).split(separator: ":").last }?.lowercased() ?? ""
    }

    private func start(_ name: UnsafePointer<CChar>?, attributes list: UnsafeMutablePointer<UnsafePointer<CChar>?>?) {
        var attributes: [String: String] = [:]
        var index = 0
        while let key = list?[index], let value = list?[index + 1] {
            attributes[Self.plain(key)] = String(cString: value)
            index += 2
        }
        let name = Self.plain(name)
        emit(.start(name: name, attributes: attributes))
        ancestors.append(name)
        if ancestors.count > Self.deepestNesting {
            fail(FileFault(line: line, "nested deeper than the limit of \(Self.deepestNesting)"))
        }
    }

    private func end() {
        guard let name = ancestors.popLast() else { return }
        emit(.end(name: name, text: String(decoding: text, as: UTF8.self).trimmed))
    }

    private func emit(_ event: Event) {
        bytesSinceEvent = 0
        text.removeAll(keepingCapacity: true)
        guard fault == nil else { return }
        do { try handle(event) } catch { fail(error) }
    }

    private func fail(_ found: FileFault) {
        fault = fault ?? found
        locationd_xml_stop(parser)
    }
}

/// The name of a document's outermost element. Nil if the XML breaks before that.
package func rootElement(of bytes: [UInt8]) -> String? {
    let reader = XMLReader(longestText: bytes.count)
    var root: String?
    bytes.withUnsafeBufferPointer { whole in
        try? reader.consume(whole) { event throws(FileFault) in
            if case .start(let name, _) = event { root = name }
            throw FileFault("the rest is not needed")
        }
    }
    return root
}
