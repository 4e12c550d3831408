import LocationProtocol
import Testing

@Test(arguments: [
    (text: #"{"a":1}"#, outside: "{:1}"),
    (text: #"["","}"]"#, outside: "[,]"),
    (text: #"["\"}"]"#, outside: "[]"),
    (text: #"["\\"]"#, outside: "[]"),
    (text: #"["\\\"]"#, outside: "["),
    (text: #"\"a"b"#, outside: #"\b"#),
])
func aStringEndsAtItsFirstQuoteThatIsNotEscaped(text: String, outside: String) {
    var strings = JSONStringTracker()
    #expect(Array(text.utf8).filter { !strings.consume($0) } == Array(outside.utf8))
}
