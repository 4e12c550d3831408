import LocationModel
import LocationProtocol
import LocationSupport
import Testing

@Test(arguments: [
    (48.1173, 9, "48.1173"), (-0.0000000004, 9, "0"), (-0.05, 3, "-0.05"), (100, 3, "100"), (179.9999999996, 9, "180"),
    (1e300, 3, "1e+300"), (0.001, 3, "0.001"), (9.9996, 3, "10"), (1e19, 0, "10000000000000000000"),
    (0x1p64, 0, "1.8446744073709552e+19"),
])
func numbersAreWrittenShort(value: Double, decimals: Int, expected: String) {
    #expect(
        String(decoding: JSONWriter.line { $0.member("n", value, decimals: decimals) }, as: UTF8.self)
            == "{\"n\":\(expected)}\n")
}

@Test(arguments: ["x", "\""]) func aLineOfAnyLengthIsWrittenWhole(character: String) {
    for length in 0..<1000 {
        let line = JSONWriter.line { json in
            json.member("a", String(repeating: character, count: length))
            json.member("b", Timestamp(milliseconds: 1))
            json.member("c", Int64.min)
        }
        let text = String(repeating: character == "x" ? "x" : #"\""#, count: length)
        let expected = #"{"a":"\#(text)","b":"1970-01-01T00:00:00.001Z","c":-9223372036854775808}"#
        #expect(String(decoding: line, as: UTF8.self) == expected + "\n")
    }
}

@Test func unknownValuesAreLeftOutAndTextIsEscaped() {
    let line = JSONWriter.line { json in
        json.member("a", Double.nan)
        json.member("b", "\"\\\n\u{1B}é")
        json.member("c", direction: 359.99999, decimals: 3)
    }
    #expect(String(decoding: line, as: UTF8.self) == #"{"b":"\"\\\u000a\u001bé","c":0}"# + "\n")
}

@Test(arguments: [
    (#"{"op":"subscribe","distance":5}"#, #"did you mean "distanceFilter""#),
    (#"{"op":"subscribe","topic":"heading","distanceFilter":5}"#, #""topic":"location""#),
    (#"{"op":"subscribe","distanceFilter":"5"}"#, #""distanceFilter" must be"#),
    (#"{"op":"subscribe","distanceFilter":null}"#, #""distanceFilter" must be"#),
    (#"{"op":"subscribe","since":1e30}"#, #""since" must be"#),
    (#"{"op":"getLocation","timeout":1e999}"#, #""timeout" must be"#),
    (#"{"op":"distance","to":{"latitude":91,"longitude":0}}"#, #""to.latitude" must be"#),
    (#"{"op":"addRegion","identifier":"a","latitude":1,"longitude":1}"#, #""radius" is missing"#),
    (#"{"op":"getStatus","id":1.5}"#, #""id" must be"#), (#"{"op":"stat"}"#, "the ops are"), ("[]", "the ops are"),
    (String(repeating: "[", count: 33), "32 deep"),
])
func badRequestsNameTheirFault(line: String, expected: String) {
    #expect { try RequestLine(Array(line.utf8)).request.get() } throws: { "\($0)".contains(expected) }
}

@Test(
    arguments: [
        (Array("é".utf8), "é"), (Array(#"\u00e9\"\n"#.utf8), "é\"\n"), (Array(#"\ud83d\ude00"#.utf8), "😀"), ([], ""),
        (Array(#"\x"#.utf8), nil), (Array(#"\u12"#.utf8), nil), (Array(#"\ud800"#.utf8), nil),
        (Array(#"\udc00a"#.utf8), nil), (Array(#"\ud800\u0041"#.utf8), nil), ([0x61, 0x01], nil), ([0xC3], nil),
    ] as [([UInt8], String?)])
func aMalformedKeyIsAnErrorAtAnyDepth(key: [UInt8], expected: String?) {
    let object = Array("{\"".utf8) + key + Array("\" : 1}".utf8)
    #expect((try? decodeJSON([String: Int].self, from: object))?.keys.first == expected)
    let nested = Array(#"{"a":["#.utf8) + object + Array("]}".utf8)
    #expect((try? decodeJSON([String: [[String: Int]]].self, from: nested))?["a"]?.first?.keys.first == expected)
}

@Test(arguments: ["-", "01", "1.", ".5", "1e", "1e+", "+1", "1e999", "-1e999", "0x10", "1.5.2", "--1", "1e5e5", "NaN"])
func aMalformedNumberIsAnError(number: String) {
    for field in [#""op":"getStatus","id""#, #""op":"getLocation","timeout""#, #""op":"listRegions","limit""#] {
        #expect(throws: LocationError.self) { try RequestLine(Array("{\(field):\(number)}".utf8)).request.get() }
    }
}

@Test func linesDoNotDependOnReads() {
    var random = Seeded(2)
    let bytes = Array("one\r\n\r\n two\n\n\nthree".utf8)
    for _ in 0..<100 {
        var (buffer, rest, lines) = (LineBuffer(), bytes[...], [String]())
        while !rest.isEmpty {
            let piece = Array(rest.prefix(.random(in: 1...6, using: &random)))
            rest.removeFirst(piece.count)
            piece.withUnsafeBufferPointer { buffer.append($0) }
            if rest.isEmpty { buffer.finish() }
            while let line = buffer.next() { lines.append(String(decoding: line, as: UTF8.self)) }
        }
        #expect(lines == ["one", " two", "three"])
    }
}
